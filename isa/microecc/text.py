"""How the compiler and the disassembler spell the lines of assembly that they share."""

from ...diagnostics import printable
from ...fields import BinaryField, Field
from ..image import Entry, Origin, Port
from .instructions import Slot
from .memory import slot_at
from .target import MicroeccTarget

ASSEMBLY_FORMAT = 1


def header_lines(target: MicroeccTarget, field: Field | None) -> list[str]:
    lines = [f"; For target {printable(target.name)}", f".format {ASSEMBLY_FORMAT}"]
    if field:
        directive = ".polynomial" if isinstance(field, BinaryField) else ".prime"
        lines.append(f"{directive} {field.modulus:#x}")
    return lines


def data_line(slot: Slot, value: int, comment: str = "") -> str:
    return _commented(f".data {slot}, {_number(value)}", comment)


def entry_lines(entry: Entry) -> list[str]:
    return [
        f".entry {_quoted(entry.name)}",
        *(_port_line(".input", port) for port in entry.inputs),
        *(_port_line(".output", port) for port in entry.outputs),
        *([f".status {slot_at(entry.status)}"] if entry.status else []),
    ]


def origin_line(origin: Origin) -> str:
    return f"{'':<4}.loc {_quoted(origin.file)}, {origin.line}"


def instruction_line(text: str, comment: str = "") -> str:
    return _commented(f"{'':<8}{text}", comment)


def _port_line(directive: str, port: Port) -> str:
    parts = [
        _quoted(port.name),
        str(slot_at(port.location)) if port.location else "stream",
        f"scalar[{port.bits}]" if port.type == "scalar" else port.type,
        *(flag for flag in ("secret", "random", "checked") if getattr(port, flag)),
        *([port.encoding] if port.encoding != "plain" else []),
        *([f"default = {_number(port.default)}"] if port.default is not None else []),
    ]
    return f"{directive} {', '.join(parts)}"


def _number(value: int) -> str:
    return str(value) if value < 1 << 20 else hex(value)


def _quoted(text: str) -> str:
    return '"' + printable(text).replace('"', '""') + '"'


def _commented(line: str, comment: str) -> str:
    return f"{line:<31} ; {printable(comment)}" if comment else line
