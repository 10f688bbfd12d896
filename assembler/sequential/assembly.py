"""Assembles the instructions of a sequential core."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

from ...diagnostics import Span, UserError, brief
from ...isa import SequentialTarget
from ...isa.sequential.checks import is_modulus
from ...isa.sequential.expressions import WordOperator, constant, substituted
from ...isa.sequential.instructions import Instruction, Opcode, Operand, Role, Slot
from ..assembly import Assembly, Encoder, Resolver
from ..expansion import operands
from ..parser import OperandTerm, Statement
from ..symbols import Literal, SymbolScope
from .slots import BankedMemory, Place, slot_of

if TYPE_CHECKING:
    from ...language import Curve


class SequentialAssembly(Assembly[BankedMemory]):
    DATA: ClassVar[Callable[[Any], BankedMemory]] = BankedMemory
    """The class of its data memory."""

    def __init__(self, target: SequentialTarget, curve: Curve | None) -> None:
        super().__init__(type(self).DATA(target), curve)
        self._opcodes = {name.upper(): each for name, each in target.instruction_set.items()}
        self._has_named_second = False
        if target.stores_second_modulus:
            self._directives[".second_modulus"] = self._second_modulus

    def _set_curve(self, curve: Curve, span: Span | None) -> None:
        """Sets the curve, whose order is the second modulus unless the program names another."""
        super()._set_curve(curve, span)
        data = self._data
        is_open = data.target.stores_second_modulus and data.second_modulus is None
        if is_open and curve.order and is_modulus(curve.order, data.target):
            data.second_modulus = curve.order

    def _second_modulus(self, statement: Statement, scope: SymbolScope) -> None:
        (term,) = operands(statement, 1, 1, "MODULUS")
        modulus, data = scope.integer(term), self._data
        if not is_modulus(modulus, data.target):
            hint = "it must be odd, at least 3, and fit a slot"
            raise UserError(f"{brief(modulus)} cannot be the second modulus", term.span, hint)
        if self._has_named_second and modulus != data.second_modulus:
            hint = "data memory holds one; leave out the other `.second_modulus`"
            raise UserError("the second modulus is named already", term.span, hint)
        data.second_modulus = modulus
        self._has_named_second = True

    def _read_instruction(self, statement: Statement, scope: SymbolScope) -> Resolver:
        assert statement.operation
        name = statement.keyword.upper()
        if opcode := self._opcodes.get(name):
            terms = operands(statement, len(opcode.operands), len(opcode.operands), opcode.usage)
        elif name == "MOV" and (opcode := self._copier):
            result, source = operands(statement, 2, 2, "result, a")
            given = {opcode.results[0]: result, opcode.sources[0]: source}
            zero = OperandTerm(statement.span, "number", Literal(0))
            terms = tuple(given.get(operand, zero) for operand in opcode.operands)
        else:
            known = ["MOV", *self._opcodes] if self._copier else self._opcodes
            raise self._unknown(statement.operation, known)
        return partial(self._resolve, opcode, terms, scope, statement.span, self._address)

    @cached_property
    def _copier(self) -> Opcode | None:
        """The instruction that MOV stands for, or None if the target has none that will do.

        Its result must equal its first source when all other operands are 0. A plain copy is
        preferred to a field addition of 0.
        """
        in_field: Opcode | None = None
        for opcode in self._opcodes.values():
            if len(opcode.meaning.results) > 1 or not (opcode.results and opcode.sources):
                continue
            source, (result,) = opcode.sources[0], opcode.results
            if result in opcode.sources:
                continue
            others = {each.name: constant(0) for each in opcode.operands if each is not source}
            (value,) = substituted(opcode.meaning.results.values(), others)
            if value.detail == source.name:
                return opcode
            if value.operator is WordOperator.SUM:
                first, second, _ = value.operands
                if first.detail == source.name and second.value == 0 and not opcode.meaning.moduli:
                    in_field = in_field or opcode
        return in_field

    def _resolve(
        self,
        opcode: Opcode,
        terms: Sequence[OperandTerm],
        scope: SymbolScope,
        span: Span,
        address: int,
    ) -> Encoder:
        """Evaluates an instruction's operands. Reserved slots get their numbers only later."""
        target = self._data.target
        given = dict(zip(opcode.operands, terms, strict=True))
        slots = {each: term for each, term in given.items() if each.role is Role.SLOT}
        values: dict[Operand, Place | int] = {}
        values |= self._data.operands(opcode, slots, scope, span)
        for operand, term in given.items():
            if operand.role is Role.IMMEDIATE:
                values[operand] = _immediate(operand, term, scope)
            elif operand.role is Role.TARGET:
                values[operand] = self._target_value(opcode, address, term, scope)

        def encode() -> int:
            placed: list[Slot | int] = []
            for operand in opcode.operands:
                value = values[operand]
                placed.append(value if isinstance(value, int) else slot_of(value))
            return target.encode(Instruction(opcode, tuple(placed)))

        return encode

    def _target_value(
        self, opcode: Opcode, address: int, term: OperandTerm, scope: SymbolScope
    ) -> int:
        """The operand with which the jump at `address` reaches the address that `term` gives."""
        target, destination = self._data.target, self._program_address(term, scope)
        if destination in target.forbidden_destinations(max(self._words)):
            hint = "`branches.forbidden` rules it out; move the code, or add a word at its end"
            raise UserError(f"the core cannot jump to address {destination}", term.span, hint)
        value = target.target_value(opcode, address, destination)
        if value is None:
            assert opcode.target
            reach = opcode.target.values
            hint = f"its distance runs from {reach.start} to {reach.stop - 1}; go by way of a jump"
            raise UserError(f"{opcode.name} cannot reach address {destination}", term.span, hint)
        return value


def _immediate(operand: Operand, term: OperandTerm, scope: SymbolScope) -> int:
    """The value of an immediate operand, which may be written with or without `#`."""
    value = scope.evaluate(term)
    value = value.value if isinstance(value, Literal) else scope.integer(term)
    if value not in operand.values:
        hint = f"`{operand.name}` holds 0 to {brief(operand.values.stop - 1)}"
        raise UserError(f"{brief(value)} does not fit the instruction", term.span, hint)
    return value
