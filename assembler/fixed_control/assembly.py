"""Assembly for a core under a fixed controller: bundles, routines and commands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ...diagnostics import Source, Span, UserError, brief, did_you_mean
from ...fields import PrimeField
from ...isa import KEY, Entry, FixedControlTarget, Image, Port
from ...isa.fixed_control.target import KEPT
from ...isa.fixed_control.text import IDLE
from ..assembly import Encoder, Resolver
from ..expansion import operands
from ..parser import Statement
from ..ports import name_in
from ..sequential.assembly import SequentialAssembly
from ..symbols import SymbolScope
from .places import SlotsAndKey

if TYPE_CHECKING:
    from ...language import Curve


class _Part(NamedTuple):
    """One statement of a bundle."""

    mask: int
    """The bits of the word that the statement decides."""
    encoder: Encoder
    span: Span


class FixedControlAssembly(SequentialAssembly):
    DATA = SlotsAndKey

    def __init__(self, target: FixedControlTarget, curve: Curve | None) -> None:
        super().__init__(target, curve)
        self._controlled = target
        self._directives[".routine"] = self._routine
        self._room: list[int] | None = None
        """The unused addresses of the current `.routine`, or None outside a routine."""
        self._routine_name = ""

    def _routine(self, statement: Statement, _: SymbolScope) -> None:
        """`.routine` puts the following words at that routine's addresses, which may have gaps."""
        (term,) = operands(statement, 1, 1, "NAME")
        name, routines = name_in(term), self._controlled.routines
        if name not in routines:
            raise UserError(
                f"there is no routine `{name}`", term.span, did_you_mean(name, routines)
            )
        self._routine_name, self._room = name, self._controlled.addresses_of(name)
        self._address = self._room[0]

    def _org(self, statement: Statement, scope: SymbolScope) -> None:
        super()._org(statement, scope)
        self._room = None

    def _next_address(self, span: Span) -> int:
        if self._room is None:
            return super()._next_address(span)
        if not self._room:
            size = len(self._controlled.addresses_of(self._routine_name))
            self._room = None  # one error is enough
            hint = f"it has {size} words, and this is the first beyond them"
            raise UserError(f"the routine `{self._routine_name}` is too long", span, hint)
        self._room.pop(0)
        return self._room[0] if self._room else self._address + 1

    def _entry(self, statement: Statement, scope: SymbolScope) -> None:
        """`.entry` names a command, and the entry begins where that command's route does."""
        term = operands(statement, 1, 1, "COMMAND")[0]
        name, commands = name_in(term), self._controlled.commands
        if name not in commands:
            raise UserError(
                f"there is no command `{name}`", term.span, did_you_mean(name, commands)
            )
        super()._entry(statement, scope)
        self._entries[-1].address = self._controlled.start_of(name)

    # Bundles

    def _read_word(self, statement: Statement, scope: SymbolScope) -> Resolver:
        if not self._controlled.has_bundles:
            return super()._read_word(statement, scope)
        parts = [self._read_part(each, scope) for each in (statement, *statement.parallel)]
        return lambda: partial(self._bundle, [resolve() for resolve in parts])

    def _read_part(self, statement: Statement, scope: SymbolScope) -> Callable[[], _Part]:
        if statement.keyword == "=":
            return partial(self._setting, statement, scope)
        if statement.keyword.upper() == IDLE:
            operands(statement, 0, 0, "")
            return lambda: _Part(0, lambda: 0, statement.span)
        resolve = self._read_instruction(statement, scope)
        encoding = self._controlled.words.encodings[self._opcodes[statement.keyword.upper()].name]
        mask = encoding.fixed_mask | encoding.operand_mask
        return lambda: _Part(mask, resolve(), statement.span)

    def _setting(self, statement: Statement, scope: SymbolScope) -> _Part:
        """The part of a bundle that sets a field by name, as in `a = 3`."""
        (name, term), fields = statement.operands, self._controlled.word_fields
        if name.value not in fields:
            hint = did_you_mean(name.value, fields)
            raise UserError(f"the word has no field `{name.value}`", name.span, hint)
        field, value = fields[name.value], scope.integer(term)
        if not field.holds(value):
            hint = f"it has {field.width} bits"
            raise UserError(f"{brief(value)} does not fit `{name.value}`", term.span, hint)
        return _Part(field.mask, partial(field.place, value), statement.span)

    def _bundle(self, parts: Sequence[_Part]) -> int:
        """Joins the parts into one word. They must agree on the bits that they share."""
        word = decided = 0
        for mask, encode, span in parts:
            bits = encode()
            if clash := (word ^ bits) & decided & mask:
                fields = self._controlled.word_fields.items()
                name = next(name for name, field in fields if field.mask & clash)
                hint = "the instructions of a word share their fields; give this a word of its own"
                raise UserError(f"this needs another value in the field `{name}`", span, hint)
            word |= bits
            decided |= mask
        return word

    # The image

    def _require_fit(self, source: Source) -> None:
        """Checks that the words fit, and makes the unwritten words of each routine 0."""
        target = self._controlled
        if not self._words:
            super()._require_fit(source)
        for routine in target.routines:
            for address in target.addresses_of(routine):
                self._program.write(address, 1, 0)
        self._require_within_program()

    def _image(self) -> Image:
        target = self._controlled
        if self._data.field is None and target.modulus:
            self._data.field = PrimeField(target.modulus)
        image = super()._image()
        for address in target.controller.zero_words:
            if image.program.words[address]:
                hint = "the controller rests there"
                raise UserError(f"word {address} must be 0", self._words[address].span, hint)
        if self._entries[0].span:
            return image
        # A program without any `.entry` gets one for each of the target's commands.
        if ports := self._entries[0].ports:
            hint = f"name one before it, as in `.entry {next(iter(target.commands))}`"
            raise UserError("this port belongs to no command", ports[0].statement.span, hint)
        image.entries = [_entry_of(target, name) for name in target.commands]
        return image


def _entry_of(target: FixedControlTarget, name: str) -> Entry:
    """The entry for a command, with the ports that its host knows, as plain numbers."""

    def ports(places: dict[str, str]) -> tuple[Port, ...]:
        found: list[Port] = []
        for port, place in places.items():
            if place == KEY:
                location = target.key_place(target.key_rounds(name))
                found.append(Port(port, "scalar", location.words, location, secret=True))
            # A `kept` port stays inside the core between commands, so the host has no place for it.
            elif place != KEPT:
                location = target.location(target.general_slot(place, ""))
                found.append(Port(port, "scalar", target.slot_bits, location))
        return tuple(found)

    command = target.commands[name]
    return Entry(name, target.start_of(name), ports(command.inputs), ports(command.outputs))
