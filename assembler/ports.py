"""What tells a host how to use a program: `.entry`, `.input`, `.output`, `.status`."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from ..diagnostics import Span, UserError, did_you_mean
from ..isa import Entry, Port
from .data import DataMemory, Place
from .expansion import operands
from .parser import OperandTerm, Statement
from .symbols import SymbolScope

_NAME = re.compile(r"[A-Za-z_][\w.\[\]]*", re.ASCII)


@dataclass
class DeclaredPort:
    statement: Statement
    port: Port
    place: Place | None

    @property
    def is_input(self) -> bool:
        return self.statement.keyword == ".input"


@dataclass
class DeclaredEntry:
    name: str = "main"
    address: int = 0
    span: Span | None = None
    ports: list[DeclaredPort] = field(default_factory=list[DeclaredPort])
    status: Place | None = None
    returns: bool = False

    def add(self, declared: DeclaredPort) -> None:
        for other in self.ports:
            hint = f"the other is at {other.statement.span}"
            if (other.port.name, other.is_input) == (declared.port.name, declared.is_input):
                message = f"`{other.port.name}` is declared twice"
                raise UserError(message, declared.statement.span, hint)
            if other.is_input and declared.is_input and other.place == declared.place is not None:
                raise UserError("two inputs share one slot", declared.statement.span, hint)
        self.ports.append(declared)

    def finish(self, data: DataMemory) -> Entry:
        def ports(inputs: bool) -> tuple[Port, ...]:
            return tuple(
                d.port if d.place is None else data.placed(d.port, d.place, d.statement.span)
                for d in self.ports
                if d.is_input == inputs
            )

        status = self.status and data.location(self.status)
        return Entry(self.name, self.address, ports(True), ports(False), status, self.returns)


def name_in(term: OperandTerm) -> str:
    """A plain name also becomes a symbol; a quoted one does not."""
    if term.kind not in ("name", "string") or not _NAME.fullmatch(term.value):
        raise UserError("expected a name", term.span, "use letters, digits and `_`")
    return term.value


def read_port(
    statement: Statement, scope: SymbolScope, data: DataMemory, place: Place | None
) -> DeclaredPort:
    name, _, *rest = operands(statement, 2, None, "NAME, PLACE [, TYPE] [, FLAG]...")
    usual_bits, most_bits = data.scalar_widths(place)
    port = Port(name_in(name), "field", data.field.bits if data.field else usual_bits, None)
    flags = data.INPUT_FLAGS if statement.keyword == ".input" else ("montgomery",)
    for term in rest:
        word, changes = str(term.value).lower() if term.kind != "number" else "", dict[str, Any]()
        match term.kind, word:
            case "name", "field":
                pass
            case "name", "bit":
                changes = {"type": "bit", "bits": 1}
            case (("name" | "index"), "scalar"):
                bits = scope.integer(term.parts[0]) if term.parts else usual_bits
                if not 1 <= bits <= most_bits:
                    hint = f"it must lie between 1 and {most_bits}"
                    raise UserError("this width does not fit a slot", term.span, hint)
                changes = {"type": "scalar", "bits": bits}
            case "name", "montgomery" if data.is_montgomery and data.field:
                changes = {"encoding": "montgomery"}
            case "name", "montgomery":
                hint = "it needs a Montgomery ALU, and `.curve` or `.prime`"
                raise UserError("there is no Montgomery form here", term.span, hint)
            case "name", ("big_endian" | "little_endian"):
                changes = {"byte_order": word.removesuffix("_endian")}
            case "name", ("secret" | "random" | "checked") if word in flags:
                changes = {word: True} | ({"secret": True} if word == "random" else {})
            case "setting", "default" if word in flags:
                changes = {"default": data.storable(scope.integer(term.parts[0]), term.span)}
            case "setting", _ if word in data.SETTINGS:
                place = data.refined(place, term, scope.evaluate(term.parts[0]))
            case _:
                words = ("field", "scalar", "bit", "big_endian", "little_endian", *flags)
                settings = ("default", *data.SETTINGS)
                spelt = [w + " = VALUE" * (w in settings) for w in (*words, *data.SETTINGS)]
                hint = did_you_mean(word, spelt)
                raise UserError("this is neither a type nor a flag", term.span, hint)
        port = replace(port, **changes)
    if port.secret and port.default is not None:
        raise UserError("a secret has no default", statement.span, "give it with each job")
    return DeclaredPort(statement, port, place)
