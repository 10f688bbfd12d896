"""Assembly text to image.

Names, addresses and the field are settled while the lines go by. Everything else waits for the
end, so that a line may use a name from further down.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from ..diagnostics import Diagnostic, Source, Span, UserError, brief, did_you_mean, limits, plural
from ..fields import BinaryField, Field, PrimeField
from ..isa import PROGRAM, Image, Origin
from ..isa.text import ASSEMBLY_FORMAT
from .data import DataMemory, Place
from .expansion import DIRECTIVES, Expander, beside, operands
from .parser import Statement, Term
from .ports import DeclaredEntry, name_in, read_port
from .problems import Problems
from .symbols import Scope

if TYPE_CHECKING:
    from ..language import Curve

D = TypeVar("D", bound=DataMemory)

Encoder = Callable[[], int]
"""Gives a word, once data memory is laid out."""


@dataclass
class _Word:
    span: Span
    origin: Origin
    encoder: Encoder = int

    def resolve(self, operands: Callable[[], Encoder]) -> None:
        self.encoder = operands()


class Assembly(ABC, Generic[D]):
    """A family adds its instructions, and its kind of data memory."""

    def __init__(self, data: D, curve: Curve | None) -> None:
        self.curve: Curve | None = None
        self.warnings: list[Diagnostic] = []
        self._data = data
        self._target = data.target
        self._memories = data.target.blank_memories()
        self._program = self._memories[PROGRAM]
        self._problems = Problems()
        self._expander = Expander(self._take, self._problems)
        self._predefined = Scope(self._data)
        self._file = self._predefined.child()
        self._words: dict[int, _Word] = {}
        self._labels: dict[str, int] = {}
        self._entries = [DeclaredEntry()]
        self._waiting: list[tuple[Scope, Callable[[], None]]] = []
        self._address = 0
        self._origin: Origin | None = None
        self._directives: dict[str, Callable[[Statement, Scope], None]] = {
            "=": self._define,
            ".equ": self._define,
            ".format": self._format,
            ".curve": self._curve,
            ".prime": self._modulus,
            ".polynomial": self._modulus,
            ".org": self._org,
            ".word": self._raw_words,
            ".var": self._variables,
            ".const": self._variables,
            ".data": self._contents,
            ".entry": self._entry,
            ".input": self._port,
            ".output": self._port,
            ".loc": self._location,
        }
        if curve:
            self._set_curve(curve, None)

    @property
    def sources(self) -> list[Source]:
        return self._expander.sources

    def assemble(self, source: Source) -> Image:
        with limits.deep_recursion():
            self._expander.expand(source, self._file)
            self._problems.raise_any()
            self._require_fit(source)
            for scope, finish in self._waiting:
                with self._problems.caught(scope.expanded_at):
                    finish()
        self._problems.raise_any()
        return self._image()

    def _take(self, statement: Statement, scope: Scope) -> None:
        if statement.label:
            self._label(statement.label, scope)
        else:
            self._directives.get(statement.keyword, self._instruction)(statement, scope)

    def _label(self, name: Term, scope: Scope) -> None:
        scope.define(name, self._address)
        if scope is self._file:
            self._labels[name.value] = self._address

    def _define(self, statement: Statement, scope: Scope) -> None:
        name, value = operands(statement, 2, 2, "NAME, VALUE")
        scope.define_as(name, value, scope)

    def _format(self, statement: Statement, scope: Scope) -> None:
        if scope.integer(operands(statement, 1, 1, "VERSION")[0]) != ASSEMBLY_FORMAT:
            hint = "a later format needs a later ucurve"
            message = f"this assembly is not in format {ASSEMBLY_FORMAT}"
            raise UserError(message, statement.span, hint)

    def _curve(self, statement: Statement, _: Scope) -> None:
        from ..language import load_curve  # most assembly starts faster without it

        (name,) = operands(statement, 1, 1, 'NAME, or "FILE.uc"')
        wanted = name.value if name.kind == "name" else beside(name)
        self._set_curve(load_curve(wanted, name.span), name.span)

    def _set_curve(self, curve: Curve, span: Span | None) -> None:
        if self.curve and self.curve.numbers != curve.numbers:
            hint = "a program has one curve; leave out `-c` or `.curve`"
            raise UserError(f"the curve is already `{self.curve.name}`", span, hint)
        self._set_field(curve.field, span)
        self.curve = curve
        for name, value in curve.numbers.items():
            self._predefined.predefine(name, value)

    def _modulus(self, statement: Statement, scope: Scope) -> None:
        (term,) = operands(statement, 1, 1, "MODULUS")
        modulus = scope.integer(term)
        if modulus < 3:
            raise UserError("this modulus is too small", term.span, "it must be at least 3")
        kind = PrimeField if statement.keyword == ".prime" else BinaryField
        self._set_field(kind(modulus), term.span)

    def _set_field(self, field: Field, span: Span | None) -> None:
        if self._data.field not in (None, field):
            raise UserError("another field is already named", span, "a program has one field")
        self._target.require_field(field, span)
        self._data.field = field
        self._predefined.predefine("p", field.characteristic)

    def _org(self, statement: Statement, scope: Scope) -> None:
        self._address = self._program_address(operands(statement, 1, 1, "ADDRESS")[0], scope)

    def _program_address(self, term: Term, scope: Scope) -> int:
        address, depth = scope.integer(term), len(self._program.words)
        if not 0 <= address < depth:
            hint = f"addresses run from 0 to {depth - 1}"
            raise UserError(f"address {brief(address)} is outside the program", term.span, hint)
        return address

    def _location(self, statement: Statement, scope: Scope) -> None:
        file, line = operands(statement, 2, 2, '"FILE", LINE')
        beside(file)
        if not 0 < scope.integer(line) < 1 << 32:
            raise UserError("this is not a line's number", line.span, "lines count from 1")
        self._origin = Origin(file.value, scope.integer(line))

    def _new_word(self, span: Span) -> _Word:
        if other := self._words.get(self._address):
            hint = f"the word from {other.span} is there; check `.org`"
            raise UserError(f"address {self._address} is used twice", span, hint)
        word = _Word(span, self._origin or Origin(span.source.name, span.line))
        self._words[self._address] = word
        self._address += 1
        return word

    def _raw_words(self, statement: Statement, scope: Scope) -> None:
        def resolve(term: Term) -> Encoder:
            word, bits = scope.integer(term), self._program.width
            if not 0 <= word < 1 << bits:
                hint = f"an instruction word has {bits} bits"
                raise UserError(f"{brief(word)} does not fit a word", term.span, hint)
            return lambda: word

        for term in operands(statement, 1, None, "VALUE, ..."):
            self._later(scope, self._new_word(term.span).resolve, partial(resolve, term))

    def _instruction(self, statement: Statement, scope: Scope) -> None:
        resolve = self._read_instruction(statement, scope)
        self._later(scope, self._new_word(statement.span).resolve, resolve)

    @abstractmethod
    def _read_instruction(self, statement: Statement, scope: Scope) -> Callable[[], Encoder]:
        """Checks the mnemonic. What it returns is called once every name is known."""

    def _unknown(self, name: Term, known: Iterable[str]) -> UserError:
        if name.value.startswith("."):
            hint = did_you_mean(name.value, [*DIRECTIVES, *self._directives.keys() - {"="}])
            return UserError(f"unknown directive `{name.value}`", name.span, hint)
        hint = did_you_mean(name.value.upper(), [*known, *map(str.upper, self._expander.macros)])
        message = f"target {self._target.name} has no instruction `{name.value}`"
        return UserError(message, name.span, hint)

    def _variables(self, statement: Statement, scope: Scope) -> None:
        is_constant, bank_usage = statement.keyword == ".const", self._data.BANK_USAGE
        usage = bank_usage + ("NAME = VALUE, ..." if is_constant else "NAME, NAME[LENGTH], ...")
        bank, terms = self._data.split_bank(operands(statement, 1 + bool(bank_usage), None, usage))
        for term in terms:
            if term.kind not in (("setting",) if is_constant else ("name", "index")):
                hint = f"write `{statement.keyword} {usage}`"
                raise UserError("this declares no slot", term.span, hint)
            size = scope.integer(term.parts[0]) if term.kind == "index" else 1
            place = self._data.reserve(bank, size, term.span)
            scope.define(Term(term.span, "name", term.value), place)
            if is_constant:
                self._later(scope, self._fill, scope, lambda place=place: place, term.parts)

    def _contents(self, statement: Statement, scope: Scope) -> None:
        first, *values = operands(statement, 2, None, "SLOT, VALUE, ...")
        self._later(scope, self._fill, scope, lambda: self._place(first, scope), values)

    def _fill(self, scope: Scope, first: Callable[[], Place], terms: Sequence[Term]) -> None:
        data = self._data
        settings = [t for t in terms if t.kind == "setting" and t.value.lower() in data.SETTINGS]
        for distance, term in enumerate(t for t in terms if t not in settings):
            place = data.use(data.offset(first(), distance, term.span), term.span)
            for setting in settings:
                place = data.refined(place, setting, scope.evaluate(setting.parts[0]))
            data.initialise(place, scope.integer(term), term.span)

    def _place(self, term: Term, scope: Scope) -> Place:
        return self._data.use(scope.evaluate(term), term.span)

    def _entry(self, statement: Statement, scope: Scope) -> None:
        (term,) = operands(statement, 1, 1, "NAME")
        name = name_in(term)
        if self._entries[-1].span:
            if any(entry.name == name for entry in self._entries):
                raise UserError(f"there are two entries `{name}`", term.span, "rename one of them")
            self._entries.append(DeclaredEntry())
        entry = self._entries[-1]
        entry.name, entry.address, entry.span = name, self._address, term.span

    def _port(self, statement: Statement, scope: Scope) -> None:
        name, where, *_ = operands(statement, 2, None, "NAME, PLACE [, TYPE] [, FLAG]...")
        entry, reserved, is_stream = self._entries[-1], None, self._data.is_stream(where)
        if (bank := self._data.bank_in(where)) is not None:
            reserved = self._data.reserve(bank, 1, where.span)
        if name.kind == "name" and not is_stream:
            if reserved:
                scope.define(name, reserved)
            elif where.span.text != name.value:
                scope.define_as(name, where, scope)

        def finish() -> None:
            place = reserved or (None if is_stream else self._place(where, scope))
            entry.add(read_port(statement, scope, self._data, place))

        self._later(scope, finish)

    def _later(self, scope: Scope, action: Callable[..., None], *arguments: object) -> None:
        self._waiting.append((scope, lambda: action(*arguments)))

    def _require_fit(self, source: Source) -> None:
        depth = len(self._program.words)
        if not self._words:
            raise UserError("there are no instructions", Span(source, 0, 0), "a program needs END")
        if beyond := [address for address in self._words if address >= depth]:
            message = f"the program does not fit: it is {plural(len(beyond), 'word')} too long"
            hint = f"program memory has {depth} words; this is the first beyond them"
            raise UserError(message, self._words[min(beyond)].span, hint)
        for entry in self._entries:
            if not entry.span:
                entry.address = min(self._words)
            elif entry.address not in self._words:
                hint = "put `.entry` just before its first instruction"
                raise UserError(f"no instruction follows entry `{entry.name}`", entry.span, hint)

    def _image(self) -> Image:
        self._data.lay_out(self._memories)
        for address, word in self._words.items():
            self._program.write(address, 1, word.encoder())
        entries = [entry.finish(self._data) for entry in self._entries]
        origins = {address: word.origin for address, word in sorted(self._words.items())}
        return Image(self._target, self._data.field, self._memories, entries, self._labels, origins)
