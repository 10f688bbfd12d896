"""How the compiler and the disassembler spell the lines of assembly that they share."""

from collections.abc import Callable, Sequence

from ..diagnostics import printable
from ..fields import BinaryField, Field
from .description import Description
from .image import Entry, Port
from .memory import Location
from .origin import Origin, quoted

ASSEMBLY_FORMAT = 1


def header_lines(target: Description, field: Field | None) -> list[str]:
    lines = [f"; For target {printable(target.name)}", f".format {ASSEMBLY_FORMAT}"]
    if field:
        directive = ".polynomial" if isinstance(field, BinaryField) else ".prime"
        lines.append(f"{directive} {field.modulus:#x}")
    return lines


def org_lines(address: int) -> list[str]:
    return ["", f".org {address}"] if address else []


def data_line(place: object, value: int, *settings: str, comment: str = "") -> str:
    return _commented(", ".join([f".data {place}", _number(value), *settings]), comment)


def entry_lines(entry: Entry, spell: Callable[[Location], str]) -> list[str]:
    return [
        f".entry {quoted(entry.name)}" + ", returns" * entry.returns,
        *(_port_line(".input", port, spell) for port in entry.inputs),
        *(_port_line(".output", port, spell) for port in entry.outputs),
        *([f".status {spell(entry.status)}"] if entry.status else []),
    ]


def wiring_text(wiring: Sequence[int | None]) -> str:
    """As Verilog would join the bits: the top place first, and `7:4` for a run. `-` is no bit."""
    runs: list[list[int]] = []
    for bit in reversed(wiring):
        last = runs[-1] if runs else []
        if bit is not None and last and abs(bit - last[-1]) == 1 and bit not in last[-2:]:
            last.append(bit)
        else:
            runs.append([] if bit is None else [bit])
    return " ".join(":".join(map(str, run[:1] + run[1:][-1:])) or "-" for run in runs)


def origin_line(origin: Origin) -> str:
    return f"{'':<4}.loc {quoted(origin.file)}, {origin.line}"


def instruction_line(text: str, comment: str = "") -> str:
    return _commented(f"{'':<8}{text}", comment)


def _port_line(directive: str, port: Port, spell: Callable[[Location], str]) -> str:
    parts = [
        quoted(port.name),
        spell(port.location) if port.location else "stream",
        *([f'wiring = "{wiring_text(port.wiring)}"'] if port.wiring else []),
        f"scalar[{port.bits}]" if port.type == "scalar" else port.type,
        *(flag for flag in ("secret", "random", "checked") if getattr(port, flag)),
        *([port.encoding] if port.encoding != "plain" else []),
        *([f"{port.byte_order}_endian"] if port.byte_order and port.byte_count > 1 else []),
        *([f"default = {_number(port.default)}"] if port.default is not None else []),
    ]
    return f"{directive} {', '.join(parts)}"


def _number(value: int) -> str:
    return str(value) if value < 1 << 20 else hex(value)


def _commented(line: str, comment: str) -> str:
    return f"{line:<31} ; {printable(comment)}" if comment else line
