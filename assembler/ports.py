"""What tells a host how to use a program: `.entry`, `.input`, `.output`, `.status`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..diagnostics import Span, UserError, did_you_mean
from ..isa import Entry, Port
from .data import DataMemory, Place
from .expansion import operands
from .parser import OperandTerm, Statement
from .symbols import SymbolScope

_NAME = re.compile(r"[A-Za-z_][\w.\[\]]*", re.ASCII)


@dataclass
class DeclaredPort:
    """A port whose place has no location yet."""

    statement: Statement
    port: Port
    place: Place | None

    @property
    def is_input(self) -> bool:
        return self.statement.keyword == ".input"

    def finish(self, data: DataMemory) -> Port:
        """The port with its location, once the data is laid out. A stream has none."""
        if self.place is None:
            return self.port
        return data.placed(self.port, self.place, self.statement.span)


@dataclass
class DeclaredEntry:
    """An entry while its directives are being read."""

    name: str = "main"
    address: int = 0
    span: Span | None = None
    """The place of the name in its `.entry`; None for the default entry, if there is no `.entry`.
    """
    ports: list[DeclaredPort] = field(default_factory=list[DeclaredPort])
    status: Place | None = None
    returns: bool = False

    def add(self, declared: DeclaredPort) -> None:
        """Adds a port, unless it repeats a name, or is an input in the place of another."""
        for other in self.ports:
            hint = f"the other is at {other.statement.span}"
            if (other.port.name, other.is_input) == (declared.port.name, declared.is_input):
                message = f"`{other.port.name}` is declared twice"
                raise UserError(message, declared.statement.span, hint)
            shares_place = declared.place is not None and other.place == declared.place
            if other.is_input and declared.is_input and shares_place:
                raise UserError("two inputs share one slot", declared.statement.span, hint)
        self.ports.append(declared)

    def finish(self, data: DataMemory) -> Entry:
        """The entry as an image has it, once the data is laid out."""
        status = None if self.status is None else data.location(self.status)
        inputs = tuple(each.finish(data) for each in self.ports if each.is_input)
        outputs = tuple(each.finish(data) for each in self.ports if not each.is_input)
        return Entry(self.name, self.address, inputs, outputs, status, self.returns)


def name_in(term: OperandTerm) -> str:
    """The name of an entry, a port or a routine, which may be written bare or in quotes."""
    if term.kind not in ("name", "string") or not _NAME.fullmatch(term.value):
        raise UserError("expected a name", term.span, "use letters, digits and `_`")
    return term.value


def read_port(
    statement: Statement, scope: SymbolScope, data: DataMemory, place: Place | None
) -> DeclaredPort:
    """Reads the name, the type and the flags of an `.input` or `.output` at that place."""
    name, _, *rest = operands(statement, 2, None, "NAME, PLACE [, TYPE] [, FLAG]...")
    usual_bits, most_bits = data.scalar_widths(place)
    port = Port(name_in(name), "field", data.field.bits if data.field else usual_bits, None)
    flags = data.INPUT_FLAGS if statement.keyword == ".input" else ("montgomery",)
    for term in rest:
        word = "" if term.kind == "number" else term.value.lower()
        match term.kind, word:
            case "name", "field":
                pass
            case "name", "bit":
                port = replace(port, type="bit", bits=1)
            case (("name" | "index"), "scalar"):
                bits = scope.integer(term.parts[0]) if term.parts else usual_bits
                if not 1 <= bits <= most_bits:
                    hint = f"it must lie between 1 and {most_bits}"
                    raise UserError("this width does not fit a slot", term.span, hint)
                port = replace(port, type="scalar", bits=bits)
            case "name", "montgomery" if data.is_montgomery and data.field:
                port = replace(port, encoding="montgomery")
            case "name", "montgomery":
                hint = "it needs a Montgomery ALU, and `.curve` or `.prime`"
                raise UserError("there is no Montgomery form here", term.span, hint)
            case "name", ("big_endian" | "little_endian"):
                port = replace(port, byte_order=word.removesuffix("_endian"))
            case "name", "secret" if word in flags:
                port = replace(port, secret=True)
            case "name", "random" if word in flags:
                port = replace(port, random=True, secret=True)
            case "name", "checked" if word in flags:
                port = replace(port, checked=True)
            case "setting", "default" if word in flags:
                port = replace(port, default=data.storable(scope.integer(term.parts[0]), term.span))
            case "setting", _ if word in data.SETTINGS:
                place = data.refined(place, term, scope.evaluate(term.parts[0]))
            case _:
                hint = did_you_mean(word, _choices(flags, data.SETTINGS))
                raise UserError("this is neither a type nor a flag", term.span, hint)
    if port.secret and port.default is not None:
        raise UserError("a secret has no default", statement.span, "give it with each job")
    return DeclaredPort(statement, port, place)


def _choices(flags: Sequence[str], settings: Sequence[str]) -> list[str]:
    """All that may follow a port's place, as a hint shows it."""
    words = ("field", "scalar", "bit", "big_endian", "little_endian", *flags, *settings)
    return [f"{word} = VALUE" if word in ("default", *settings) else word for word in words]
