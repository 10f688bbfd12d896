"""Formats the lines of assembly that both the compiler and the disassembler write."""

from collections.abc import Callable, Sequence

from ..diagnostics import printable
from ..fields import BinaryField, Field
from .description import Description
from .image import Entry, Port
from .memory import Location
from .origin import Origin, quoted

ASSEMBLY_FORMAT = 1


def header_lines(target: Description, field: Field | None) -> list[str]:
    """The first lines of a file: its target, its format, and its field if it has one."""
    lines = [f"; For target {printable(target.name)}", f".format {ASSEMBLY_FORMAT}"]
    if field:
        directive = ".polynomial" if isinstance(field, BinaryField) else ".prime"
        lines.append(f"{directive} {field.modulus:#x}")
    return lines


def org_lines(address: int) -> list[str]:
    """The lines that move to an address. Address 0 needs none."""
    return ["", f".org {address}"] if address else []


def data_line(place: object, value: int, *settings: str, comment: str = "") -> str:
    return _commented(", ".join([f".data {place}", _number(value), *settings]), comment)


def entry_lines(entry: Entry, place_text: Callable[[Location], str]) -> list[str]:
    """The directives that declare an entry, its ports and its status."""
    head = f".entry {quoted(entry.name)}"
    if entry.returns:
        head += ", returns"
    lines = [head]
    lines += [_port_line(".input", port, place_text) for port in entry.inputs]
    lines += [_port_line(".output", port, place_text) for port in entry.outputs]
    if entry.status:
        lines.append(f".status {place_text(entry.status)}")
    return lines


def wiring_text(wiring: Sequence[int | None]) -> str:
    """Formats a wiring from the top bit down, with `7:4` for a run and `-` for no bit."""
    runs: list[list[int]] = []
    for bit in reversed(wiring):
        if bit is None:
            runs.append([])
        elif runs and _continues(runs[-1], bit):
            runs[-1].append(bit)
        else:
            runs.append([bit])
    return " ".join(map(_run_text, runs))


def _continues(run: Sequence[int], bit: int) -> bool:
    """Whether `bit` is the neighbour of a run's last bit, and does not turn the run back."""
    return bool(run) and abs(bit - run[-1]) == 1 and bit not in run[-2:]


def _run_text(run: Sequence[int]) -> str:
    if not run:
        return "-"
    return f"{run[0]}:{run[-1]}" if len(run) > 1 else str(run[0])


def origin_line(origin: Origin) -> str:
    return f"    .loc {quoted(origin.file)}, {origin.line}"


def instruction_line(text: str, comment: str = "") -> str:
    return _commented(f"        {text}", comment)


def _port_line(directive: str, port: Port, place_text: Callable[[Location], str]) -> str:
    parts = [quoted(port.name), place_text(port.location) if port.location else "stream"]
    if port.wiring:
        parts.append(f'wiring = "{wiring_text(port.wiring)}"')
    parts.append(f"scalar[{port.bits}]" if port.type == "scalar" else port.type)
    parts += [flag for flag in ("secret", "random", "checked") if getattr(port, flag)]
    if port.encoding != "plain":
        parts.append(port.encoding)
    if port.byte_order and port.byte_count > 1:
        parts.append(f"{port.byte_order}_endian")
    if port.default is not None:
        parts.append(f"default = {_number(port.default)}")
    return f"{directive} {', '.join(parts)}"


def _number(value: int) -> str:
    return str(value) if value < 1 << 20 else hex(value)


def _commented(line: str, comment: str) -> str:
    return f"{line:<31} ; {printable(comment)}" if comment else line
