"""What tells a host how to use a program: `.entry`, `.input`, `.output`, `.status`."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from ...diagnostics import Span, UserError, did_you_mean
from ...isa import Entry, Port, Target
from ...isa.microecc.instructions import BANKS
from ...isa.microecc.memory import location_of
from ..expansion import operands
from ..parser import Statement, Term
from ..symbols import Scope
from .slots import DataMemory, Place, slot_of

_INPUT_FLAGS = ("secret", "random", "checked", "montgomery", "default")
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

    def add(self, declared: DeclaredPort) -> None:
        for other in self.ports:
            hint = f"the other is at {other.statement.span}"
            if other.port.name == declared.port.name:
                message = f"`{other.port.name}` is declared twice"
                raise UserError(message, declared.statement.span, hint)
            if other.is_input and declared.is_input and other.place == declared.place is not None:
                raise UserError("two inputs share one slot", declared.statement.span, hint)
        self.ports.append(declared)

    def finish(self, target: Target) -> Entry:
        def ports(inputs: bool) -> tuple[Port, ...]:
            return tuple(
                replace(d.port, location=d.place and location_of(slot_of(d.place), target))
                for d in self.ports
                if d.is_input == inputs
            )

        status = self.status and location_of(slot_of(self.status), target)
        return Entry(self.name, self.address, ports(True), ports(False), status)


def name_in(term: Term) -> str:
    """A plain name also becomes a symbol; a quoted one does not."""
    if term.kind not in ("name", "string") or not _NAME.fullmatch(term.value):
        raise UserError("expected a name", term.span, "use letters, digits and `_`")
    return term.value


def bank_in(term: Term) -> int | None:
    is_bank = term.kind == "name" and term.value.upper() in tuple(BANKS)
    return BANKS.index(term.value.upper()) if is_bank else None


def is_stream(term: Term) -> bool:
    return term.kind == "name" and term.value.lower() == "stream"


def read_port(statement: Statement, scope: Scope, data: DataMemory, target: Target) -> Port:
    """All that a port's directive says, but for its place."""
    name, _, *rest = operands(statement, 2, None, "NAME, PLACE [, TYPE] [, FLAG]...")
    slot_bits = target.data.element_bits
    port = Port(name_in(name), "field", data.field.bits if data.field else slot_bits, None)
    flags = _INPUT_FLAGS if statement.keyword == ".input" else ("montgomery",)
    for term in rest:
        word, changes = str(term.value).lower() if term.kind != "number" else "", dict[str, Any]()
        match term.kind, word:
            case "name", "field":
                pass
            case "name", "bit":
                changes = {"type": "bit", "bits": 1}
            case (("name" | "index"), "scalar"):
                bits = scope.integer(term.parts[0]) if term.parts else slot_bits
                if not 1 <= bits <= slot_bits:
                    hint = f"it must lie between 1 and {slot_bits}"
                    raise UserError("this width does not fit a slot", term.span, hint)
                changes = {"type": "scalar", "bits": bits}
            case "name", "montgomery" if target.alu == "montgomery" and data.field:
                changes = {"encoding": "montgomery"}
            case "name", "montgomery":
                hint = "it needs a Montgomery ALU, and `.curve` or `.prime`"
                raise UserError("there is no Montgomery form here", term.span, hint)
            case "name", ("secret" | "random" | "checked") if word in flags:
                changes = {word: True} | ({"secret": True} if word == "random" else {})
            case "setting", "default" if word in flags:
                changes = {"default": data.storable(scope.integer(term.parts[0]), term.span)}
            case _:
                words = ("field", "scalar", "bit", *flags)
                hint = did_you_mean(word, [w + " = VALUE" * (w == "default") for w in words])
                raise UserError("this is neither a type nor a flag", term.span, hint)
        port = replace(port, **changes)
    if port.secret and port.default is not None:
        raise UserError("a secret has no default", statement.span, "give it with each job")
    return port
