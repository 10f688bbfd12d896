"""Assembly text to image.

Names, addresses and the field are settled while the lines go by. Everything else waits for the
end, so that a line may use a name from further down.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ..diagnostics import Source, Span, UserError, brief, did_you_mean, limits, plural
from ..isa import PROGRAM, DebugName, Image, Origin
from .comments import NameReader
from .declarations import D, Declarations
from .expansion import DIRECTIVES, Expander, beside, operands
from .parser import OperandTerm, Statement
from .symbols import SymbolScope

if TYPE_CHECKING:
    from ..language import Curve

Encoder = Callable[[], int]
"""Gives a word, once data memory is laid out."""


@dataclass
class _Word:
    span: Span
    origin: Origin
    encoder: Encoder = int
    names: tuple[DebugName, ...] = ()

    def resolve(self, operands: Callable[[], Encoder]) -> None:
        self.encoder = operands()


class Assembly(Declarations[D], ABC):
    """A family adds its instructions, and its kind of data memory."""

    def __init__(self, data: D, curve: Curve | None) -> None:
        super().__init__(data, curve)
        self._memories = data.target.blank_memories()
        self._program = self._memories[PROGRAM]
        self._expander = Expander(self._take, self._problems)
        self._words: dict[int, _Word] = {}
        self._labels: dict[str, int] = {}
        self._names_after = NameReader(data.target).after
        self._origins: dict[Source, Origin] = {}
        """The last `.loc` of each file."""
        self._directives |= {".org": self._org, ".word": self._raw_words, ".loc": self._location}

    @property
    def sources(self) -> list[Source]:
        return self._expander.sources

    def assemble(self, source: Source) -> Image:
        with limits.room_for_nesting():
            self._expander.expand(source, self._file)
            self._problems.raise_any()
            self._require_fit(source)
            self._finish_waiting()
        return self._image()

    def _take(self, statement: Statement, scope: SymbolScope) -> None:
        if statement.label:
            self._label(statement.label, scope)
        else:
            self._directives.get(statement.keyword, self._instruction)(statement, scope)

    def _label(self, name: OperandTerm, scope: SymbolScope) -> None:
        scope.define(name, self._address)
        if scope is self._file:
            self._labels[name.value] = self._address

    def _org(self, statement: Statement, scope: SymbolScope) -> None:
        self._address = self._program_address(operands(statement, 1, 1, "ADDRESS")[0], scope)

    def _program_address(self, term: OperandTerm, scope: SymbolScope) -> int:
        address, depth = scope.integer(term), len(self._program.words)
        if not 0 <= address < depth:
            hint = f"addresses run from 0 to {depth - 1}"
            raise UserError(f"address {brief(address)} is outside the program", term.span, hint)
        return address

    def _location(self, statement: Statement, scope: SymbolScope) -> None:
        file, line = operands(statement, 2, 2, '"FILE", LINE')
        beside(file)
        if not 0 < scope.integer(line) < 1 << 32:
            raise UserError("this is not a line's number", line.span, "lines count from 1")
        self._origins[statement.span.source] = Origin(file.value, scope.integer(line))

    def _new_word(self, span: Span) -> _Word:
        if other := self._words.get(self._address):
            hint = f"the word from {other.span} is there; check `.org`"
            raise UserError(f"address {self._address} is used twice", span, hint)
        word = _Word(span, self._origins.get(span.source) or Origin(span.source.name, span.line))
        following = self._next_address(span)
        self._words[self._address], self._address = word, following
        return word

    def _next_address(self, span: Span) -> int:
        """The address after that of the word which is being placed."""
        return self._address + 1

    def _raw_words(self, statement: Statement, scope: SymbolScope) -> None:
        def resolve(term: OperandTerm) -> Encoder:
            word, bits = scope.integer(term), self._program.width
            if not 0 <= word < 1 << bits:
                hint = f"an instruction word has {bits} bits"
                raise UserError(f"{brief(word)} does not fit a word", term.span, hint)
            return lambda: word

        for term in operands(statement, 1, None, "VALUE, ..."):
            self._later(scope, self._new_word(term.span).resolve, partial(resolve, term))

    def _instruction(self, statement: Statement, scope: SymbolScope) -> None:
        resolve = self._read_word(statement, scope)
        word = self._new_word(statement.span)
        word.names = self._names_after(statement.span, word.origin)
        self._later(scope, word.resolve, resolve)

    def _read_word(self, statement: Statement, scope: SymbolScope) -> Callable[[], Encoder]:
        if statement.parallel:
            message = f"a word of {self._target.name} holds only one instruction"
            raise UserError(message, statement.parallel[0].span, "give this a line of its own")
        return self._read_instruction(statement, scope)

    @abstractmethod
    def _read_instruction(self, statement: Statement, scope: SymbolScope) -> Callable[[], Encoder]:
        """Checks the mnemonic. What it returns is called once every name is known."""

    def _unknown(self, name: OperandTerm, known: Iterable[str]) -> UserError:
        if name.value.startswith("."):
            hint = did_you_mean(name.value, [*DIRECTIVES, *self._directives.keys() - {"="}])
            return UserError(f"unknown directive `{name.value}`", name.span, hint)
        hint = did_you_mean(name.value.upper(), [*known, *map(str.upper, self._expander.macros)])
        message = f"target {self._target.name} has no instruction `{name.value}`"
        return UserError(message, name.span, hint)

    def _require_fit(self, source: Source) -> None:
        if not self._words:
            raise UserError(
                "there are no instructions", Span(source, 0, 0), "a program needs at least one"
            )
        self._require_within_program()
        for entry in self._entries:
            if not entry.span:
                entry.address = min(self._words)
            elif entry.address not in self._words:
                hint = "put `.entry` just before its first instruction"
                raise UserError(f"no instruction follows entry `{entry.name}`", entry.span, hint)

    def _require_within_program(self) -> None:
        depth = len(self._program.words)
        if beyond := [address for address in self._words if address >= depth]:
            message = f"the program does not fit: it is {plural(len(beyond), 'word')} too long"
            hint = f"program memory has {depth} words; this is the first beyond them"
            raise UserError(message, self._words[min(beyond)].span, hint)

    def _image(self) -> Image:
        self._data.lay_out(self._memories)
        for address, word in self._words.items():
            self._program.write(address, 1, word.encoder())
        entries = [entry.finish(self._data) for entry in self._entries]
        words = sorted(self._words.items())
        origins = {address: word.origin for address, word in words}
        names = {address: word.names for address, word in words if word.names}
        parts = self._memories, entries, self._labels, origins, names, self._variables_placed()
        return Image(self._target, self._data.field, *parts)
