"""Idiom recognition: finds the one operation that a few instructions compute together.

A core may take three instructions on words for a sum in the field, or for a selection. If each
instruction got a term of its own, the result would not look like the source's sum or selection. So
the last few instructions that led to a result are combined into one expression, which this module
calls a *shape* (no relation to a curve's shape). Samples suggest a single operation that equals the
shape, and `compare` proves that, once for each shape.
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
"""How many sets of earlier instructions are tried for one result."""
_MOST_LEAVES = 5
_SAMPLES = 24


class Computation(NamedTuple):
    """How an instruction has made a value: its expression, and the operands by their names."""

    expression: Expression
    operands: Mapping[str, Value]


@dataclass(eq=False, slots=True)
class _Step:
    """An instruction that has run, with the steps that made its operands, where they are known."""

    computation: Computation
    earlier: Mapping[str, _Step]
    path: Condition
    """The path on which the step ran. On other paths, the step may not equal its refined term."""


class _Shape(NamedTuple):
    """The expression that several steps make together, with variables for the terms they read."""

    expression: Expression
    leaves: tuple[Expression, ...]
    """The expression's variables, and the constants that its instructions read."""


class Recognised(NamedTuple):
    """A single operation that gives the same as several instructions."""

    computation: Computation
    is_complete: bool
    """Whether the idiom ends here. If not, a later instruction may extend it to a longer one."""


class Idioms:
    """Remembers how values were made, and recognises the operations that they complete.

    `is_reduced` proves that a value is below the field's size. It is slow, and so is called only
    for a shape that is a field operation on reduced operands.
    """

    def __init__(
        self, machine: SymbolicMachine, unit: ModularAlu, is_reduced: Callable[[Value], bool]
    ) -> None:
        self._machine = machine
        self._unit = unit
        self._radix = machine.factor
        self._word = (1 << machine.image.target.slot_bits) - 1
        self._is_reduced = is_reduced
        self._steps: dict[Value, _Step] = {}
        self._equal_operation = cache(self._equal_operation)
        self._substituted = cache(self._substituted)

    def remember(self, value: Value, computation: Computation) -> None:
        """Notes how a value was made, since it may be a step of an idiom that ends later."""
        if isinstance(value, Term):
            self._steps[value] = self._step(computation)

    def _step(self, computation: Computation) -> _Step:
        path = self._machine.state.path
        earlier: dict[str, _Step] = {}
        for name, operand in computation.operands.items():
            step = self._steps.get(operand)
            if step and self._machine.algebra.decided(step.path, path):
                earlier[name] = step
        return _Step(computation, earlier, path)

    def recognised(self, computation: Computation) -> Recognised | None:
        """A plain operation that equals the computation together with some steps before it."""
        size, last = self._unit.field.size, self._step(computation)
        for inner in _cuts(last):
            shape, values = self._shape(last, inner, self._word)
            if found := self._equal_operation(shape):
                is_whole = bool(inner) or found.operator is WordOperator.SELECT
                return Recognised(Computation(found, values), is_whole and not _is_mask(found))
            # The shape may be an operation of the field only if its operands are elements.
            on_elements, _ = self._shape(last, inner, size - 1)
            found = self._equal_operation(on_elements) if on_elements != shape else None
            if found and found.operator in IN_FIELD and all(map(self._is_reduced, values.values())):
                return Recognised(Computation(found, values), is_complete=True)
        return None

    def _shape(
        self, last: _Step, inner: Sequence[_Step], highest: int
    ) -> tuple[_Shape, dict[str, Value]]:
        """The shape of the last step with the `inner` ones, and the value of each of its variables.

        `highest` is the limit for the values that are not known to be bits or elements.
        """
        size = self._unit.field.size
        leaves: dict[Value, Expression] = {}
        values: dict[str, Value] = {}

        def leaf(value: Value) -> Expression:
            if isinstance(value, int):
                return leaves.setdefault(value, constant(value))
            if value not in leaves:
                if is_below(value, 2):
                    high = 1
                elif is_below(value, size):
                    high = size - 1
                else:
                    high = highest
                leaves[value] = variable(f"v{len(values)}", high)
                values[leaves[value].detail] = value
            return leaves[value]

        def whole(step: _Step) -> Expression:
            operands = [
                (name, whole(step.earlier[name]) if step.earlier.get(name) in inner else leaf(x))
                for name, x in step.computation.operands.items()
            ]
            return self._substituted(step.computation.expression, tuple(operands))

        return _Shape(whole(last), tuple(leaves.values())), values

    def _substituted(
        self, expression: Expression, operands: tuple[tuple[str, Expression], ...]
    ) -> Expression:
        set_up = {name: constant(value) for name, value in self._unit.set_up.items()}
        return substituted([expression], dict(operands) | set_up)[0]

    def _equal_operation(self, shape: _Shape) -> Expression | None:
        """A single operation on the shape's leaves that is proved to equal it, if one is found."""
        whole, unit = shape.expression, self._unit
        if not whole.operands:
            return whole
        if len(shape.leaves) > _MOST_LEAVES:
            return None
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
        """The operations that a shape may be: a copy, a test, one of the field, or a selection."""
        size = self._unit.field.size
        leaves = list(dict.fromkeys([*shape.leaves, constant(0)]))
        variables = [leaf for leaf in leaves if leaf.value is None]
        yield from variables
        if is_bit:
            for test in self._tests(shape, variables, leaves):
                yield from (test, negation(test))
        ideal = Tolerance(reduced_operands=0, highest=self._word)
        elements = [leaf for leaf in leaves if leaf.is_below(size)]
        for operator, (a, b) in product(IN_FIELD, product(elements, repeat=2)):
            yield apply(operator, a, b, constant(size), detail=ideal)
        for condition in variables:
            # Try the condition as an arm last, so that a mask is found as a selection with a 0 arm.
            arms = sorted(leaves, key=lambda leaf: leaf is condition)
            lowest_bit = apply(WordOperator.BIT, condition, constant(0))
            for test in dict.fromkeys([lowest_bit, nonzero(condition)]):
                for a, b in permutations(arms, 2):
                    yield apply(WordOperator.SELECT, test, a, b)

    def _tests(
        self, shape: _Shape, variables: Sequence[Expression], leaves: Sequence[Expression]
    ) -> Iterator[Expression]:
        """The tests that a shape may be: of one bit, of a word's range, or between two leaves."""
        if len(variables) == 1:
            (word,) = variables
            at_zero, *at_each_bit = [
                evaluated([shape.expression], {word.detail: value}, self._unit)
                for value in (0, *(1 << n for n in range(word.high.bit_length())))
            ]
            positions = [n for n, outcome in enumerate(at_each_bit) if outcome != at_zero]
            if len(positions) == 1:
                yield apply(WordOperator.BIT, word, constant(positions[0]))
            yield apply(WordOperator.GREATER, word, constant(self._unit.field.size - 1))
        for a, b in permutations(leaves, 2):
            yield from (apply(WordOperator.EQUAL, a, b), apply(WordOperator.GREATER, a, b))


def _cuts(last: _Step) -> Iterator[Sequence[_Step]]:
    """The sets of earlier steps that may form an idiom with the last step, the smallest first.

    Each set is connected: every step in it makes an operand of the last step, or of another member.
    """
    cuts: list[list[_Step]] = [[]]
    seen: set[frozenset[_Step]] = set()
    for inner in cuts:  # the list grows while it is read
        yield inner
        for step in (each for known in (last, *inner) for each in known.earlier.values()):
            wider = frozenset([*inner, step])
            has_room = len(inner) < len(wider) < _MOST_INSTRUCTIONS and len(cuts) < _MOST_CUTS
            if has_room and wider not in seen:
                seen.add(wider)
                cuts.append([*inner, step])


def _is_mask(operation: Expression) -> bool:
    """Whether the operation selects between something and 0, as half of a selection does."""
    is_selection = operation.operator is WordOperator.SELECT
    return is_selection and any(operand.value == 0 for operand in operation.operands)
