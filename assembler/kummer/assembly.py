"""The Kummer accelerator's instructions in assembly."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...diagnostics import UserError, did_you_mean, listed
from ...isa.kummer.instructions import KummerForm, KummerInstruction, KummerOpcode, Unit, UnitMode
from ...isa.kummer.target import DEFAULT_MODES, KummerTarget
from ..assembly import Assembly, Encoder, Resolver
from ..expansion import operands
from ..parser import OperandTerm, Statement
from ..symbols import SymbolScope
from .places import KummerKeyBits, Places

if TYPE_CHECKING:
    from ...language import Curve


class KummerAssembly(Assembly[Places]):
    def __init__(self, target: KummerTarget, curve: Curve | None) -> None:
        super().__init__(Places(target), curve)

    def _read_instruction(self, statement: Statement, scope: SymbolScope) -> Resolver:
        assert statement.operation
        if (name := statement.keyword.upper()) not in KummerOpcode.__members__:
            raise self._unknown(statement.operation, KummerOpcode.__members__)
        opcode, unit = KummerOpcode[name], None
        if opcode in (KummerOpcode.READ, KummerOpcode.WRITE):
            unit = self._unit(operands(statement, 1, None, "UNIT, ADDRESS, ...")[0])
        choices = self._data.target.mode_choices(opcode, unit)
        roles = KummerForm(opcode, unit).roles
        required = [str(unit), *roles] if unit else roles
        usage = ", ".join(required) + "".join(f" [, {mode}]" for mode in choices)
        terms = operands(statement, len(required), len(required) + len(choices), usage)
        form = KummerForm(opcode, unit, _modes(terms[len(required) :], choices))
        first_number = 1 if unit else 0
        return partial(self._resolve, form, terms[first_number : len(required)], scope)

    def _unit(self, term: OperandTerm) -> Unit:
        target = self._data.target
        units = {str(unit): unit for unit in target.all_units}
        if unit := units.get(term.span.text.lower()):
            return unit
        message = f"target {target.name} has no unit `{term.span.text[:40]}`"
        raise UserError(message, term.span, f"its units are {listed(units)}")

    def _resolve(
        self, form: KummerForm, terms: Sequence[OperandTerm], scope: SymbolScope
    ) -> Encoder:
        data, target = self._data, self._data.target
        if form.unit:
            locate = data.operand if form.opcode is KummerOpcode.READ else data.element
            places = [locate(scope.evaluate(term), term.span) for term in terms]
            return lambda: target.encode(KummerInstruction(form, tuple(map(data.address, places))))
        if form.opcode is KummerOpcode.JUMP:
            instruction = KummerInstruction(form, (self._program_address(terms[0], scope),))
        else:
            instruction = KummerInstruction(form, tuple(map(scope.integer, terms)))
        if reason := target.violation(instruction):
            raise UserError(reason, terms[0].span, "use several for longer, and none for less")
        return lambda: target.encode(instruction)

    def _port(self, statement: Statement, scope: SymbolScope) -> None:
        super()._port(statement, scope)
        where = statement.operands[1]

        def refuse_the_key() -> None:
            is_any_slot = self._data.bank_in(where) is not None
            if not is_any_slot and isinstance(scope.evaluate(where), KummerKeyBits):
                raise UserError("the key cannot be read back", where.span, "it is for inputs")

        if statement.keyword == ".output":
            self._later(scope, refuse_the_key)


def _modes(terms: Sequence[OperandTerm], choices: Sequence[UnitMode]) -> tuple[UnitMode, ...]:
    """The modes that the terms turn on.

    A term may also name a mode's default, which leaves it off: `add` is the default for `sub`.
    """
    words = {word: mode for mode in choices for word in (mode.value, DEFAULT_MODES[mode])}
    said: dict[UnitMode, str] = {}
    for term in terms:
        if (word := term.span.text.lower()) not in words:
            raise UserError("this is not a mode here", term.span, did_you_mean(word, words))
        if earlier := said.get(words[word]):
            raise UserError(f"the mode is already `{earlier}`", term.span, "keep one of them")
        said[words[word]] = word
    return tuple(mode for mode in choices if said.get(mode) == mode)
