"""Recognises what a few instructions compute together, such as a sum in the field or a selection.

A core may take three instructions on words for one such operation, and terms for what lies between
would hide it. So the latest instructions behind a result are put together into one expression,
its shape. Samples suggest an operation that equals the shape, and `compare` proves that, once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

from ....isa.refusals import Fault
from ....isa.sequential.alu import ModularAlu
from ....isa.sequential.equivalence import compare
from ....isa.sequential.expressions import (
    IN_FIELD,
    Expression,
    Tolerance,
    WordOperator,
    apply,
    constant,
    evaluated,
    negation,
    nonzero,
    substituted,
    variable,
    variables_in,
)
from ....isa.sequential.samples import samples
from ...symbolic.terms import Condition, Term, Value, is_below
from ..machine import SymbolicMachine

_MOST_INSTRUCTIONS = 8
_MOST_CUTS = 64
_MOST_LEAVES = 5
_SAMPLES = 24


class Made(NamedTuple):
    """How an instruction has made a value: its expression, and the operands by their names."""

    expression: Expression
    operands: Mapping[str, Value]


@dataclass(eq=False, slots=True)
class _Step:
    """An instruction that has run, with the steps that made its operands, where they are known."""

    made: Made
    earlier: Mapping[str, _Step]
    path: Condition
    """Elsewhere its value may be another's, since values are matched path by path."""


class _Shape(NamedTuple):
    expression: Expression
    leaves: tuple[Expression, ...]
    """The expression's variables, and the constants that its instructions read."""


class Shapes:
    """`is_reduced` is asked only if a shape would then be an operation of the field."""

    def __init__(
        self, machine: SymbolicMachine, unit: ModularAlu, is_reduced: Callable[[Value], bool]
    ) -> None:
        self._machine = machine
        self._unit = unit
        self._radix = machine.factor
        self._word = (1 << machine.image.target.slot_bits) - 1
        self._is_reduced = is_reduced
        self._steps: dict[Value, _Step] = {}
        self._operation = cache(self._operation)
        self._substituted = cache(self._substituted)

    def remember(self, value: Value, made: Made) -> None:
        """The value may be a step towards something that is recognised later."""
        if isinstance(value, Term):
            self._steps[value] = self._step(made)

    def _step(self, made: Made) -> _Step:
        path, decided = self._machine.state.path, self._machine.algebra.decided
        known = {name: self._steps[x] for name, x in made.operands.items() if x in self._steps}
        return _Step(made, {name: s for name, s in known.items() if decided(s.path, path)}, path)

    def recognised(self, made: Made) -> tuple[Made, bool] | None:
        """A plain operation that gives the same; and whether it is no step towards another."""
        size, last = self._unit.field.size, self._step(made)
        for inner in _cuts(last):
            shape, values = self._shape(last, inner, self._word)
            if found := self._operation(shape):
                is_whole = bool(inner) or found.operator is WordOperator.SELECT
                return Made(found, values), is_whole and not _is_mask(found)
            hopeful, _ = self._shape(last, inner, size - 1)
            found = self._operation(hopeful) if hopeful != shape else None
            if found and found.operator in IN_FIELD and all(map(self._is_reduced, values.values())):
                return Made(found, values), True
        return None

    def _shape(
        self, last: _Step, inner: Sequence[_Step], highest: int
    ) -> tuple[_Shape, dict[str, Value]]:
        """`highest` is taken for the values that are not known to be bits or elements."""
        size, leaves = self._unit.field.size, dict[Value, Expression]()
        values: dict[str, Value] = {}

        def leaf(value: Value) -> Expression:
            if isinstance(value, int):
                return leaves.setdefault(value, constant(value))
            if value not in leaves:
                high = 1 if is_below(value, 2) else size - 1 if is_below(value, size) else highest
                leaves[value] = variable(f"v{len(values)}", high)
                values[leaves[value].detail] = value
            return leaves[value]

        def whole(step: _Step) -> Expression:
            operands = [
                (name, whole(step.earlier[name]) if step.earlier.get(name) in inner else leaf(x))
                for name, x in step.made.operands.items()
            ]
            return self._substituted(step.made.expression, tuple(operands))

        return _Shape(whole(last), tuple(leaves.values())), values

    def _substituted(
        self, expression: Expression, operands: tuple[tuple[str, Expression], ...]
    ) -> Expression:
        set_up = {name: constant(value) for name, value in self._unit.set_up.items()}
        return substituted([expression], dict(operands) | set_up)[0]

    def _operation(self, shape: _Shape) -> Expression | None:
        whole, unit = shape.expression, self._unit
        if not whole.operands or len(shape.leaves) > _MOST_LEAVES:
            return None if whole.operands else whole
        variables = variables_in(shape.leaves)
        rows = list(samples(variables, unit.field.size, _SAMPLES))
        try:
            outcomes = [evaluated([whole], row, unit)[0] for row in rows]
            for guess in self._guesses(shape, is_bit=set(outcomes) <= {0, 1}):
                pairs = zip(rows, outcomes, strict=True)
                agrees = all(evaluated([guess], row, unit)[0] == outcome for row, outcome in pairs)
                if agrees and compare(whole, guess, unit.field, self._radix).is_proved:
                    return guess
        except Fault:
            pass
        return None

    def _guesses(self, shape: _Shape, is_bit: bool) -> Iterator[Expression]:
        size, leaves = self._unit.field.size, [*dict.fromkeys([*shape.leaves, constant(0)])]
        variables = [leaf for leaf in leaves if leaf.value is None]
        yield from variables
        for test in self._tests(shape, variables, leaves) if is_bit else ():
            yield from (test, negation(test))
        ideal, elements = Tolerance(0, self._word), [x for x in leaves if x.is_below(size)]
        for operator, (a, b) in product(IN_FIELD, product(elements, repeat=2)):
            yield apply(operator, a, b, constant(size), detail=ideal)
        for condition in variables:
            arms = sorted(leaves, key=lambda leaf: leaf is condition)  # a mask shows by its 0
            for test in dict.fromkeys(
                [apply(WordOperator.BIT, condition, constant(0)), nonzero(condition)]
            ):
                for a, b in permutations(arms, 2):
                    yield apply(WordOperator.SELECT, test, a, b)

    def _tests(
        self, shape: _Shape, variables: Sequence[Expression], leaves: Sequence[Expression]
    ) -> Iterator[Expression]:
        for each in variables if len(variables) == 1 else ():
            outcomes = [
                evaluated([shape.expression], {each.detail: value}, self._unit)
                for value in (0, *(1 << n for n in range(each.high.bit_length())))
            ]
            if len(odd := [n for n, o in enumerate(outcomes[1:]) if o != outcomes[0]]) == 1:
                yield apply(WordOperator.BIT, each, constant(odd[0]))
            yield apply(WordOperator.GREATER, each, constant(self._unit.field.size - 1))
        for a, b in permutations(leaves, 2):
            yield from (apply(WordOperator.EQUAL, a, b), apply(WordOperator.GREATER, a, b))


def _cuts(last: _Step) -> Iterator[Sequence[_Step]]:
    """Sets of earlier steps to look through, the smallest first."""
    cuts, seen = [list[_Step]()], set[frozenset[_Step]]()
    for inner in cuts:
        yield inner
        for step in (each for known in (last, *inner) for each in known.earlier.values()):
            wider = frozenset([*inner, step])
            has_room = len(inner) < len(wider) < _MOST_INSTRUCTIONS and len(cuts) < _MOST_CUTS
            if has_room and wider not in seen:
                seen.add(wider)
                cuts.append([*inner, step])


def _is_mask(operation: Expression) -> bool:
    return operation.operator is WordOperator.SELECT and any(
        x.value == 0 for x in operation.operands
    )
