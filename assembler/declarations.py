"""The directives that declare no instruction: the field, data, entries and their ports."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from ..diagnostics import Diagnostic, Span, UserError
from ..fields import BinaryField, Field, PrimeField
from ..isa import Location, Status, require_field
from ..isa.text import ASSEMBLY_FORMAT
from ..programs.curve_names import prelude_name
from .data import DataMemory, Place
from .expansion import beside, operands
from .parser import OperandTerm, Statement
from .ports import DeclaredEntry, name_in, read_port
from .problems import Problems
from .symbols import SymbolScope

if TYPE_CHECKING:
    from ..language import Curve

D = TypeVar("D", bound=DataMemory)


class Declarations(Generic[D]):
    """Handles the directives.

    A directive may use a name that is defined further down. So it queues that part of its work with
    `_later`, and `_finish_waiting` runs the queue once the whole file has been read.
    """

    def __init__(self, data: D, curve: Curve | None) -> None:
        self.curve: Curve | None = None
        self.warnings: list[Diagnostic] = []
        self._data = data
        self._target = data.target
        self._problems = Problems()
        self._predefined = SymbolScope(self._data)
        self._file = self._predefined.child()
        self._entries = [DeclaredEntry()]
        self._waiting: list[tuple[SymbolScope, Callable[[], None]]] = []
        self._address = 0
        self._members: dict[str, Place] = {}
        """The places of the members of the arrays from `.var`, by names such as `table[2]`."""
        self._directives: dict[str, Callable[[Statement, SymbolScope], None]] = {
            "=": self._define,
            ".equ": self._define,
            ".format": self._format,
            ".curve": self._curve,
            ".prime": self._modulus,
            ".polynomial": self._modulus,
            ".var": self._variables,
            ".const": self._variables,
            ".data": self._contents,
            ".entry": self._entry,
            ".input": self._port,
            ".output": self._port,
        }
        if data.HAS_STATUS:
            self._directives[".status"] = self._status
            for status in Status:
                self._predefined.predefine(status.name, status.value)
        if curve:
            self._set_curve(curve, None)

    def _finish_waiting(self) -> None:
        for scope, finish in self._waiting:
            with self._problems.caught(scope.expanded_at):
                finish()
        self._problems.raise_any()

    def _variables_placed(self) -> dict[str, Location]:
        """The locations of the file's names for places, once the data is laid out."""
        named = {
            name: symbol.value
            for name, symbol in self._file.symbols.items()
            if isinstance(symbol.value, self._data.PLACE) and f"{name}[0]" not in self._members
        }
        places = {name: self._data.location(at) for name, at in (named | self._members).items()}
        return {name: place for name, place in places.items() if self._target.holds(place)}

    def _define(self, statement: Statement, scope: SymbolScope) -> None:
        name, value = operands(statement, 2, 2, "NAME, VALUE")
        scope.define_as(name, value, scope)

    def _format(self, statement: Statement, scope: SymbolScope) -> None:
        if scope.integer(operands(statement, 1, 1, "VERSION")[0]) != ASSEMBLY_FORMAT:
            hint = "a later format needs a later ucurve"
            message = f"this assembly is not in format {ASSEMBLY_FORMAT}"
            raise UserError(message, statement.span, hint)

    def _curve(self, statement: Statement, _: SymbolScope) -> None:
        from ..language import load_curve  # most assembly starts faster without it

        (name,) = operands(statement, 1, 1, 'NAME, or "FILE.uc"')
        wanted = name.span.text  # as written, since P-256 is read as a difference
        if name.kind == "string":
            is_standard = prelude_name(name.value) and not os.path.isfile(beside(name))
            wanted = name.value if is_standard else beside(name)
        elif name.kind != "name" and not prelude_name(wanted):
            hint = "write a file's name in double quotes; `ucurve list curves` shows the others"
            raise UserError("expected the name of a curve or a file", name.span, hint)
        self._set_curve(load_curve(wanted, name.span), name.span)

    def _set_curve(self, curve: Curve, span: Span | None) -> None:
        if self.curve and self.curve.numbers != curve.numbers:
            hint = "a program has one curve; leave out `-c` or `.curve`"
            raise UserError(f"the curve is already `{self.curve.name}`", span, hint)
        self._set_field(curve.field, span)
        self.curve = curve
        for name, value in curve.numbers.items():
            self._predefined.predefine(name, value)

    def _modulus(self, statement: Statement, scope: SymbolScope) -> None:
        (term,) = operands(statement, 1, 1, "MODULUS")
        modulus = scope.integer(term)
        if modulus < 3:
            raise UserError("this modulus is too small", term.span, "it must be at least 3")
        kind = PrimeField if statement.keyword == ".prime" else BinaryField
        self._set_field(kind(modulus), term.span)

    def _set_field(self, field: Field, span: Span | None) -> None:
        if self._data.field not in (None, field):
            raise UserError("another field is already named", span, "a program has one field")
        require_field(self._target, field, span)
        self._data.field = field
        self._predefined.predefine("p", field.characteristic)

    def _variables(self, statement: Statement, scope: SymbolScope) -> None:
        """`.var` and `.const` reserve slots and name them; `.const` also fills them."""
        is_constant, bank_usage = statement.keyword == ".const", self._data.BANK_USAGE
        usage = bank_usage + ("NAME = VALUE, ..." if is_constant else "NAME, NAME[LENGTH], ...")
        kinds = ("setting",) if is_constant else ("name", "index")
        least = 2 if bank_usage else 1
        bank, terms = self._data.split_bank(operands(statement, least, None, usage))
        for term in terms:
            if term.kind not in kinds:
                hint = f"write `{statement.keyword} {usage}`"
                raise UserError("this declares no slot", term.span, hint)
            size = scope.integer(term.parts[0]) if term.kind == "index" else 1
            place = self._data.reserve(bank, size, term.span)
            scope.define(OperandTerm(term.span, "name", term.value), place)
            if scope is self._file and term.kind == "index":
                for index in range(size):
                    member = self._data.offset(place, index, term.span)
                    self._members[f"{term.value}[{index}]"] = member
            if is_constant:
                self._later(scope, self._fill, scope, lambda place=place: place, term.parts)

    def _contents(self, statement: Statement, scope: SymbolScope) -> None:
        """`.data` gives values to consecutive slots."""
        first, *values = operands(statement, 2, None, "SLOT, VALUE, ...")
        self._later(scope, self._fill, scope, lambda: self._place(first, scope), values)

    def _fill(
        self, scope: SymbolScope, first: Callable[[], Place], terms: Sequence[OperandTerm]
    ) -> None:
        """Initialises the slots from `first()` on. `terms` are their values, and any settings."""
        data = self._data
        settings = [
            term for term in terms if term.kind == "setting" and term.value.lower() in data.SETTINGS
        ]
        values = [term for term in terms if term not in settings]
        for distance, term in enumerate(values):
            place = data.use(data.offset(first(), distance, term.span), term.span)
            for setting in settings:
                place = data.refined(place, setting, scope.evaluate(setting.parts[0]))
            data.initialise(place, scope.integer(term), term.span)

    def _place(self, term: OperandTerm, scope: SymbolScope) -> Place:
        return self._data.use(scope.evaluate(term), term.span)

    def _entry(self, statement: Statement, scope: SymbolScope) -> None:
        term, *flags = operands(statement, 1, 2, "NAME [, returns]")
        name = name_in(term)
        for flag in flags:
            if str(flag.value).lower() != "returns" or not self._target.return_levels:
                hint = "the only one is `returns`, on a target that has calls"
                raise UserError("this is no flag of an entry", flag.span, hint)
        # The first `.entry` names the default entry, and so takes any ports that precede it.
        if self._entries[-1].span:
            if any(entry.name == name for entry in self._entries):
                raise UserError(f"there are two entries `{name}`", term.span, "rename one of them")
            self._entries.append(DeclaredEntry())
        entry = self._entries[-1]
        entry.name, entry.address, entry.span = name, self._address, term.span
        entry.returns = bool(flags)

    def _port(self, statement: Statement, scope: SymbolScope) -> None:
        """`.input` and `.output` add a port to the entry.

        If the port's name is not in quotes, it also becomes a symbol for the port's place.
        """
        name, where, *_ = operands(statement, 2, None, "NAME, PLACE [, TYPE] [, FLAG]...")
        entry = self._entries[-1]
        is_stream = self._data.is_stream(where)
        reserved = None
        if (bank := self._data.bank_in(where)) is not None:
            reserved = self._data.reserve(bank, 1, where.span)
        if name.kind == "name" and not is_stream:
            if reserved:
                scope.define(name, reserved)
            elif where.span.text != name.value:
                scope.define_as(name, where, scope)

        def finish() -> None:
            place = reserved
            if not reserved and not is_stream:
                place = self._data.port_place(scope.evaluate(where), where.span)
            entry.add(read_port(statement, scope, self._data, place))

        self._later(scope, finish)

    def _status(self, statement: Statement, scope: SymbolScope) -> None:
        (where,) = operands(statement, 1, 1, "SLOT")
        entry = self._entries[-1]

        def finish() -> None:
            if entry.status:
                raise UserError("this entry already has a status", where.span, "remove one")
            entry.status = self._place(where, scope)

        self._later(scope, finish)

    def _later(self, scope: SymbolScope, action: Callable[..., None], *arguments: object) -> None:
        """Puts off a call until every name is known."""
        self._waiting.append((scope, lambda: action(*arguments)))
