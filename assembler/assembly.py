"""Assembles text into an image, in three passes.

The first reads the lines, and settles names, addresses and the field. The second evaluates the
operands, so that a line may use a name from further down. The third lays out data memory and
encodes the words, since only then does each variable and literal have its slot.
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
"""Gives an instruction word. It is called once data memory is laid out."""
Resolver = Callable[[], Encoder]
"""Evaluates an instruction's operands. It is called once every name is known."""


@dataclass
class _Word:
    """A word that has its address, and is still to be encoded."""

    span: Span
    origin: Origin
    encoder: Encoder | None = None
    names: tuple[DebugName, ...] = ()

    def resolve(self, resolver: Resolver) -> None:
        self.encoder = resolver()


class Assembly(Declarations[D], ABC):
    """The assembler of ucurve's own language. An engine adds its instructions and its memory."""

    def __init__(self, data: D, curve: Curve | None) -> None:
        super().__init__(data, curve)
        self._memories = data.target.blank_memories()
        self._program = self._memories[PROGRAM]
        self._expander = Expander(self._take, self._problems)
        self._words: dict[int, _Word] = {}
        self._labels: dict[str, int] = {}
        self._names_after = NameReader(data.target).after
        """Reads the debug names in the comment after an instruction."""
        self._origins: dict[Source, Origin] = {}
        """The last `.loc` of each file."""
        self._directives |= {".org": self._org, ".word": self._raw_words, ".loc": self._location}

    @property
    def sources(self) -> list[Source]:
        """The files that were read, the included ones among them."""
        return self._expander.sources

    def assemble(self, source: Source) -> Image:
        """The image of a program. Raises one `UserError` with the errors of a whole pass."""
        with limits.room_for_nesting():
            self._expander.expand(source, self._file)
            self._problems.raise_any()
            self._require_fit(source)
            self._finish_waiting()
        return self._image()

    def _take(self, statement: Statement, scope: SymbolScope) -> None:
        """Handles one label or one operation, as the expander hands them on."""
        if statement.label:
            self._label(statement.label, scope)
        elif directive := self._directives.get(statement.keyword):
            directive(statement, scope)
        else:
            self._instruction(statement, scope)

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
        """`.loc` gives the source line behind the words that follow it."""
        file, line = operands(statement, 2, 2, '"FILE", LINE')
        beside(file)  # refuses anything but a quoted name
        if not 0 < scope.integer(line) < 1 << 32:
            raise UserError("this is not a line's number", line.span, "lines count from 1")
        self._origins[statement.span.source] = Origin(file.value, scope.integer(line))

    def _new_word(self, span: Span) -> _Word:
        """Places a word at the current address, and moves on to the next."""
        if other := self._words.get(self._address):
            hint = f"the word from {other.span} is there; check `.org`"
            raise UserError(f"address {self._address} is used twice", span, hint)
        word = _Word(span, self._origins.get(span.source) or Origin(span.source.name, span.line))
        following = self._next_address(span)
        self._words[self._address] = word
        self._address = following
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

    def _read_word(self, statement: Statement, scope: SymbolScope) -> Resolver:
        """Reads the line of one word. An engine whose words are bundles overrides this."""
        if statement.parallel:
            message = f"a word of {self._target.name} holds only one instruction"
            raise UserError(message, statement.parallel[0].span, "give this a line of its own")
        return self._read_instruction(statement, scope)

    @abstractmethod
    def _read_instruction(self, statement: Statement, scope: SymbolScope) -> Resolver:
        """Checks an instruction's mnemonic and the number of its operands."""

    def _unknown(self, name: OperandTerm, known: Iterable[str]) -> UserError:
        """The error for an operation that is no directive, no macro, and none of the `known`."""
        if name.value.startswith("."):
            hint = did_you_mean(name.value, [*DIRECTIVES, *self._directives.keys() - {"="}])
            return UserError(f"unknown directive `{name.value}`", name.span, hint)
        hint = did_you_mean(name.value.upper(), [*known, *map(str.upper, self._expander.macros)])
        message = f"target {self._target.name} has no instruction `{name.value}`"
        return UserError(message, name.span, hint)

    def _require_fit(self, source: Source) -> None:
        """Checks that the words fit program memory, and that each entry has one."""
        if not self._words:
            raise UserError(
                "there are no instructions", Span(source, 0, 0), "a program needs at least one"
            )
        self._require_within_program()
        for entry in self._entries:
            if not entry.span:  # the program has no `.entry`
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
            assert word.encoder
            self._program.write(address, 1, word.encoder())
        entries = [entry.finish(self._data) for entry in self._entries]
        words = sorted(self._words.items())
        return Image(
            self._target,
            self._data.field,
            self._memories,
            entries,
            self._labels,
            origins={address: word.origin for address, word in words},
            names={address: word.names for address, word in words if word.names},
            variables=self._variables_placed(),
        )
