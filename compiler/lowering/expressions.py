"""Lowers expressions. A call becomes a subroutine where it can, and is inlined otherwise."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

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
    types_of,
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


class _Subroutine(NamedTuple):
    function: Function
    size: int
    """The operations that each call would add if it were inlined."""


class ExpressionLowering(ValueBuilder):
    """The layer for expressions. Their values are operands, or nested tuples of operands."""

    def __init__(self, field: Field, traits: Traits, span: Span, survey: TreeSurvey) -> None:
        super().__init__(field, span)
        self._traits = traits
        self._survey = survey
        self._variables = self._new_variables("")
        self._lanes = traits.lanes
        """How many lanes the current code may use."""
        self._branch_depth = 0
        """How many run-time branches enclose the current code."""
        self._subroutines: dict[t.Routine, _Subroutine] = {}

    def _new_variables(self, scope: str) -> Variables:
        return Variables(self, scope, self._traits.modulus)

    def _block(self, block: t.Block) -> None:
        """Lowers statements. The next layer provides it."""
        raise NotImplementedError

    def _expression(self, node: t.Expression) -> Any:
        match node:
            case t.Variable():
                return self._variables.read(node)
            case t.Let():
                for binding in node.bindings:
                    self._variables.set(binding.variable, self._expression(binding.value))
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
            modulus = self._traits.modulus(node.type.modulus)
            if node.operator is Operator.POWER:
                return self._residue_power(first, last.value, modulus)
            return self.emit(_ON_RESIDUES[node.operator], *operands, detail=modulus)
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
        """Takes a residue out of the machine's form. Any other value stays as it is."""
        if isinstance(type, types.Residue):
            return self.from_residue(value, self._traits.modulus(type.modulus))
        return value

    def _residue_power(self, base: Operand, exponent: int, modulus: Modulus) -> Operand:
        """A power of a residue, as an inversion, a power with a positive exponent, or both."""
        if exponent == 0:
            return integer(modulus.stored(1))
        is_reduced = 0 < exponent < modulus.value
        uses_fermat = not is_reduced and PrimeField(modulus.value).is_field()
        if exponent < 0 and not (uses_fermat and modulus.has_multiplier):
            inverse = self.emit(Kind.MOD_INVERSE, self.from_residue(base, modulus), detail=modulus)
            base, exponent = self.to_form(inverse, modulus), -exponent
        if uses_fermat:  # the reduced exponent is never 0, so that 0 stays 0
            exponent = (exponent - 1) % (modulus.value - 1) + 1
        if exponent == 1:
            return base
        return self.emit(Kind.MOD_POWER, base, integer(exponent), detail=modulus)

    def _call(self, routine: t.Routine, arguments: Sequence[Operand]) -> Sequence[Operand]:
        """Lowers a call, to a CALL or in line. Arguments and results are flat lists of parts."""
        if self._must_inline(routine):
            return self._body(routine, arguments)
        if routine not in self._subroutines:
            self._subroutines[routine] = self._subroutine(routine)
        function, size = self._subroutines[routine]
        self._grow(size)
        return self.append(Kind.CALL, arguments, types_of(function.body.results), function)

    def _must_inline(self, routine: t.Routine) -> bool:
        is_in_lane = self._lanes != self._traits.lanes
        if self.in_ordered_block or is_in_lane:
            return True
        rejects_in_a_branch = routine.rejects and self._branch_depth > 0
        is_shared = self._survey.is_shared(routine) and not rejects_in_a_branch
        return not is_shared and not self._survey.can_be_subroutine(routine)

    def _subroutine(self, routine: t.Routine) -> _Subroutine:
        """Lowers a routine as a function. Its size counts at each call, and not here."""
        size_before = self._size
        params = fresh(routine.inputs)
        body = self.region(params, lambda: self._body(routine, params))
        size = self._size - size_before
        self._size = size_before
        return _Subroutine(Function(routine.name, routine.span, body), size)

    def _body(self, routine: t.Routine, arguments: Sequence[Operand]) -> list[Operand]:
        """Lowers a routine's body into the current block, and gives the parts of its outputs."""
        outer = self._variables
        self._variables = self._new_variables(routine.name)
        self._variables.bind(routine.inputs, arguments)
        self._block(routine.body)
        results = self._variables.parts(routine.outputs)
        self._variables = outer
        return results

    def _in_lanes(self, node: t.Lanes) -> Any:
        """Lowers `lanes f(...)`, which calls a routine once for each member of its arrays.

        Each such call is a lane. If the machine has several datapaths in lock-step, and the routine
        is pure arithmetic, one copy of the routine serves as many lanes as there are datapaths.
        Each remaining lane becomes an ordinary call.
        """
        routine = node.routine
        arguments = [self._expression(argument) for argument in node.arguments]
        waiting = [flatten(lane) for lane in zip(*arguments, strict=True)]
        outer_lanes = self._lanes
        width = outer_lanes if self._survey.can_be_subroutine(routine) else 1
        self._lanes = 1  # a lane has no lanes of its own
        results: list[Sequence[Operand]] = []
        while waiting:
            self._grow(1)
            self.span = node.span
            if 1 < width <= len(waiting):
                results += self._in_lock_step(node, waiting[:width])
                del waiting[:width]
            else:
                lane = waiting.pop(0)
                self._note_arguments(routine, lane, node.span)
                results.append(self._call(routine, lane))
        self._lanes = outer_lanes
        outputs = types.Tuple(tuple(output.type for output in routine.outputs))
        return tuple(zip(*(assemble(outputs, result) for result in results), strict=True))

    def _in_lock_step(self, node: t.Lanes, lanes: list[list[Operand]]) -> list[list[Operand]]:
        """Lowers the routine once, on packed arguments, and gives the results of each lane."""
        arguments = [self.emit(Kind.PACK, *parts) for parts in zip(*lanes, strict=True)]
        self._note_arguments(node.routine, arguments, node.span)
        packed = self._body(node.routine, arguments)
        self.span = node.span
        return [
            [self.emit(Kind.LANE, value, detail=lane) for value in packed]
            for lane in range(len(lanes))
        ]

    def _note_arguments(
        self, routine: t.Routine, arguments: Sequence[Operand], call: Span | None
    ) -> None:
        """Names the arguments after the routine's inputs. `call` is None for an entry's own."""
        self._new_variables(routine.name).note(routine.inputs, arguments, call)
