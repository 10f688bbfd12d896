"""Lowers expressions. A call becomes a subroutine where it can, and is inlined otherwise."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from ...diagnostics import Span
from ...fields import Field, PrimeField
from ...language import tree as t
from ...language import types
from ...language.tree import Operator
from ...language.types import assemble, flatten, leaves
from ..backend import Traits
from ..ir import (
    Const,
    Function,
    Kind,
    Modulus,
    Operand,
    integer,
)
from .survey import TreeSurvey
from .values import ValueBuilder, ir_type
from .variables import Variables, fresh

_DIRECT = {
    Operator.ADD: Kind.ADD,
    Operator.SUBTRACT: Kind.SUB,
    Operator.MULTIPLY: Kind.MUL,
    Operator.GREATER: Kind.GREATER,
    Operator.NOT: Kind.NOT,
    Operator.AND: Kind.AND,
    Operator.OR: Kind.OR,
    Operator.XOR: Kind.XOR,
}
_ON_RESIDUES = {
    Operator.ADD: Kind.MOD_ADD,
    Operator.SUBTRACT: Kind.MOD_SUB,
    Operator.MULTIPLY: Kind.MOD_MUL,
    Operator.CONVERT: Kind.TO_RESIDUE,
}
_WITH_DETAIL = {
    Operator.POWER: Kind.POWER,
    Operator.REMAINDER: Kind.REMAINDER,
    Operator.SLICE: Kind.SLICE,
}


class ExpressionLowering(ValueBuilder):
    def __init__(self, field: Field, traits: Traits, span: Span, survey: TreeSurvey) -> None:
        super().__init__(field, span)
        self._traits = traits
        self._survey = survey
        self._variables = self._new_variables("")
        self._lanes = traits.lanes
        self._branches = 0
        """How many it is within."""
        self._functions: dict[t.Routine, tuple[Function, int]] = {}
        """Each with its size."""

    def _new_variables(self, scope: str) -> Variables:
        return Variables(self, scope, self._traits.modulus)

    def _block(self, block: t.Block) -> None:
        raise NotImplementedError

    def _expression(self, node: t.Expression) -> Any:
        match node:
            case t.Variable():
                return self._variables.read(node)
            case t.Let():
                self._variables.set(node.variable, self._expression(node.value))
                return self._expression(node.body)
            case t.Constant():
                pairs = zip(leaves(node.type), flatten(node.value), strict=True)
                return assemble(node.type, [self._constant(type, v) for (_, type), v in pairs])
            case t.Call():
                arguments = flatten(tuple([self._expression(item) for item in node.arguments]))
                self.span = node.span
                self._grow(1)
                self._note_arguments(node.routine, arguments, node.span)
                return assemble(node.type, self._call(node.routine, arguments))
            case t.Lanes():
                return self._in_lanes(node)
            case t.Apply():
                operands = [self._expression(operand) for operand in node.operands]
                self.span = node.span
                return self._apply(node, operands)
        raise AssertionError(f"the checker left a number at {node.span}")

    def _apply(self, node: t.Apply, operands: list[Any]) -> Any:
        if node.operator is Operator.GATHER:
            return tuple(operands)
        if node.operator is Operator.MEMBER:
            return self._pick(*operands)
        self._grow(1)
        first, last = operands[0], operands[-1]
        if isinstance(node.type, types.Residue) and node.operator is not Operator.SELECT:
            return self._on_residues(
                node.operator, self._traits.modulus(node.type.modulus), operands
            )
        match node.operator:
            case Operator.EQUAL:
                parts = map(self._equal, flatten(first), flatten(last))
                return reduce(lambda a, b: self.emit(Kind.AND, a, b), parts)
            case Operator.BIT:
                return self._bit(*operands)
            case Operator.BELOW:
                self.append(Kind.BELOW, [first], detail=last.value)
                return first
            case Operator.CONVERT:
                return self._convert(self._plain(first, node.operands[0].type), ir_type(node.type))
            case Operator.SELECT:
                return self._select(*operands)
            case operator if operator in _WITH_DETAIL:
                return self.emit(_WITH_DETAIL[operator], *operands[:-1], detail=last.value)
            case operator:
                return self.emit(_DIRECT[operator], *operands)

    def _constant(self, type: types.Type, value: int) -> Const:
        if isinstance(type, types.Residue):
            value = self._traits.modulus(type.modulus).stored(value)
        return Const(ir_type(type), value)

    def _plain(self, value: Operand, type: types.Type) -> Operand:
        """A residue as its number; any other value as it is."""
        if isinstance(type, types.Residue):
            return self.from_residue(value, self._traits.modulus(type.modulus))
        return value

    def _on_residues(self, operator: Operator, modulus: Modulus, operands: list[Any]) -> Operand:
        if operator is not Operator.POWER:
            return self.emit(_ON_RESIDUES[operator], *operands, detail=modulus)
        base, exponent = operands[0], operands[1].value
        if exponent == 0:
            return integer(modulus.stored(1))
        is_prime = not 0 < exponent < modulus.value and PrimeField(modulus.value).is_field()
        if exponent < 0 and not (is_prime and modulus.has_multiplier):
            inverse = self.emit(Kind.MOD_INVERSE, self.from_residue(base, modulus), detail=modulus)
            base, exponent = self.to_form(inverse, modulus), -exponent
        if is_prime:  # by Fermat's theorem; never 0, so that 0 stays 0
            exponent = (exponent - 1) % (modulus.value - 1) + 1
        if exponent == 1:
            return base
        return self.emit(Kind.MOD_POWER, base, integer(exponent), detail=modulus)

    def _call(self, routine: t.Routine, arguments: Sequence[Operand]) -> Sequence[Operand]:
        is_in_lane = self._lanes != self._traits.lanes
        is_shared = self._survey.is_shared(routine) and not (routine.rejects and self._branches)
        if (
            self.in_ordered_block
            or is_in_lane
            or not (is_shared or self._survey.can_be_subroutine(routine))
        ):
            return self._body(routine, arguments)
        if routine not in self._functions:
            params, before = fresh(routine.inputs), self._size
            body = self.region(params, lambda: self._body(routine, params))
            function = Function(routine.name, routine.span, body)
            self._functions[routine] = function, self._size - before
            self._size = before
        function, size = self._functions[routine]
        self._grow(size)
        return self.append(Kind.CALL, arguments, [r.type for r in function.body.results], function)

    def _body(self, routine: t.Routine, arguments: Sequence[Operand]) -> list[Operand]:
        outer, self._variables = self._variables, self._new_variables(routine.name)
        self._variables.bind(routine.inputs, arguments)
        self._block(routine.body)
        results, self._variables = self._variables.parts(routine.outputs), outer
        return results

    def _in_lanes(self, node: t.Lanes) -> Any:
        """One call serves as many lanes as the machine has, if they cannot go separate ways."""
        routine, results = node.routine, list[Any]()
        lanes = [flatten(lane) for lane in zip(*map(self._expression, node.arguments), strict=True)]
        outer, width = self._lanes, self._lanes if self._survey.can_be_subroutine(routine) else 1
        self._lanes = 1  # a lane has no lanes of its own
        while lanes:
            self._grow(1)
            self.span, count = node.span, width if len(lanes) >= width else 1
            group, lanes = lanes[:count], lanes[count:]
            if count == 1:
                self._note_arguments(routine, group[0], node.span)
                results.append(self._call(routine, group[0]))
                continue
            arguments = [self.emit(Kind.PACK, *parts) for parts in zip(*group, strict=True)]
            self._note_arguments(routine, arguments, node.span)
            packed = self._body(routine, arguments)
            self.span = node.span
            results += [
                [self.emit(Kind.LANE, value, detail=n) for value in packed] for n in range(count)
            ]
        self._lanes = outer
        outputs = types.Tuple(tuple(output.type for output in routine.outputs))
        return tuple(zip(*(assemble(outputs, result) for result in results), strict=True))

    def _note_arguments(
        self, routine: t.Routine, arguments: Sequence[Operand], call: Span | None
    ) -> None:
        self._new_variables(routine.name).note(routine.inputs, arguments, call)
