"""The source's interpreter on terms. Both arms of an `if` run, and a choice joins them.

A counted loop runs round by round. Any other runs once as it is, and once more from symbols that
stand for its variables at the start of its last round.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

from ...fields import PrimeField
from ...isa import Status
from ...language import tree as t
from ...language.interpreter import Interpreter, Variables
from ...language.tree import Operator
from ...language.types import (
    FIELD,
    INTEGER,
    Residue,
    assemble,
    filled,
    flatten,
    leaves,
    value_count,
)
from ..symbolic.algebra import Division
from ..symbolic.serial import euclid
from ..symbolic.terms import (
    Bounds,
    Condition,
    Decision,
    LinearTerm,
    Product,
    Symbol,
    Term,
    Value,
    bounds_of,
    is_below,
)
from .invariants import Carried, invariant_of, models_of, starts_of
from .machine import SymbolicMachine

_DEEPEST_BIT = 6
"""The diagram of a bit that each round hands to the next could grow without end."""
_ON_RESIDUES = {
    Operator.ADD,
    Operator.SUBTRACT,
    Operator.MULTIPLY,
    Operator.POWER,
    Operator.CONVERT,
}


class OpenLoop(NamedTuple):
    entered: Condition
    """When it runs for more than one round."""
    reached: Condition
    """The same, but for the `reject`s on the way."""
    carried: list[Carried]
    invariant: Condition
    continues: Condition


class SourceMeaning(NamedTuple):
    status: Value
    outputs: dict[str, Value]
    loops: list[OpenLoop]
    refused: Condition
    """The inputs that it rejects before any loop."""
    needless: dict[Value, Division]
    """Remainders that equal their dividends where they stand. A ROM may still compute them."""


class _Rounds(NamedTuple):
    """A `for` or a `while`."""

    goes_on: Callable[[Variables], Value]
    body: Callable[[Variables], None]
    changed: Sequence[t.Variable]


def meaning_of(
    routine: t.Routine, inputs: Mapping[str, Value], machine: SymbolicMachine
) -> SourceMeaning:
    """For inputs within their ports' widths. Of equal terms, it takes the machine's likeliest."""
    source, inputs, prover = _Source(machine), dict(inputs), machine.prover
    for name, type in (leaf for each in routine.inputs for leaf in leaves(each.type, each.name)):
        if isinstance(type, Residue):
            inputs[name] = source.residue_input(inputs[name], type.modulus)
    arguments = [
        assemble(each.type, (inputs[name] for name in names_of([each]))) for each in routine.inputs
    ]
    results = flatten(source.call(routine, arguments))
    status = prover.algebra.choice(source.rejected, int(Status.REJECTED), source.status)
    outputs = dict(zip(names_of(routine.outputs), results, strict=True))
    refused = source.rejected if source.refused is None else source.refused
    return SourceMeaning(status, outputs, source.loops, refused, source.needless)


def names_of(parameters: Iterable[t.Parameter]) -> list[str]:
    return [name for each in parameters for name, _ in leaves(each.type, each.name)]


class _Source(Interpreter):
    def __init__(self, machine: SymbolicMachine) -> None:
        super().__init__(machine.algebra)
        prover = machine.prover
        self._has_multiplier = machine.has_multiplier
        self._slot_bits = machine.image.target.slot_bits
        self.rejected: Condition = 0
        self.status: Value = int(Status.OK)
        self.loops: list[OpenLoop] = []
        self.refused: Condition | None = None
        self.needless: dict[Value, Division] = {}
        self._prover = prover
        self._algebra = prover.algebra
        self._when: Condition = 1
        self._after_loops: Condition = 1
        self._halves: dict[Value, Value] = {}

    def residue_input(self, number: Value, modulus: int) -> Value:
        """A port holds any number of its width, and the program rejects those beyond."""
        self._reject(self._algebra.greater(number, modulus - 1))
        self._algebra.ring(modulus)
        return self._remainder(number, modulus)

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        algebra, truth = self._algebra, self._algebra.truth
        match node.operator:
            case operator if node.type is FIELD or operator is Operator.GATHER:
                return super()._apply(node, a, b, *rest)
            case operator if isinstance(node.type, Residue) and operator in _ON_RESIDUES:
                return self._on_residues(operator, a, b, algebra.ring(node.type.modulus))
            case Operator.ADD if type(b) is Decision and a in self._halves:
                return algebra.shifted_in(self._halves[a], b)
            case Operator.ADD | Operator.SUBTRACT:
                return algebra.sum([(a, 1), (b, 1 if node.operator is Operator.ADD else -1)], None)
            case Operator.MULTIPLY:
                product = algebra.product([(a, 1), (b, 1)], None)
                if 2 in (a, b):
                    self._halves[product] = b if a == 2 else a
                return product
            case Operator.REMAINDER:
                assert isinstance(b, int)
                return self._remainder(a, b)
            case Operator.EQUAL:
                return reduce(algebra.both, map(algebra.equal, flatten(a), flatten(b)))
            case Operator.GREATER:
                return algebra.greater(a, b)
            case Operator.NOT:
                return algebra.negation(truth(a))
            case Operator.AND:
                return algebra.both(truth(a), truth(b))
            case Operator.OR:
                return algebra.either(truth(a), truth(b))
            case Operator.XOR:
                return algebra.differ(truth(a), truth(b))
            case Operator.BIT:
                return self._bit(a, b)
            case Operator.SLICE:
                return algebra.slice(a, b, rest[0])
            case Operator.BELOW:  # where it does not hold, the source has no meaning
                return a
            case _:
                return super()._apply(node, a, b, *rest)

    def _bit(self, whole: Value, position: Value) -> Condition:
        """A ROM that is to read beyond a slot reads its top bit, if that is 0 too."""
        algebra, top = self._algebra, self._slot_bits - 1
        if isinstance(whole, Term) and isinstance(position, int) and position > top:
            if self._prover.implies(self._is_running, algebra.within(whole, 1 << top)):
                return algebra.bit(whole, top)
            if self._prover.implies(self._is_running, algebra.within(whole, 2 << top)):
                return 0
        return algebra.bit(whole, position)

    def _on_residues(self, operator: Operator, a: Value, b: Any, ring: PrimeField) -> Value:
        algebra = self._algebra
        match operator:
            case Operator.CONVERT:
                return self._remainder(a, ring.size)
            case Operator.MULTIPLY:
                return algebra.product([(a, 1), (b, 1)], ring)
            case Operator.POWER if b < 0:
                return algebra.product([(self._inverse(a, ring), -b)], ring)
            case Operator.POWER:
                return algebra.product([(a, b)], ring) if b else 1
            case _:
                total = algebra.sum([(a, 1), (b, 1 if operator is Operator.ADD else -1)], None)
                return algebra.residue(total, ring.size)

    def _inverse(self, a: Value, ring: PrimeField) -> Value:
        """A ROM uses Fermat's theorem if it can, and otherwise Euclid's algorithm."""
        algebra, modulus = self._algebra, ring.size
        if not isinstance(a, Term):
            return ring.power(a, -1)
        if ring.is_field() and self._has_multiplier(modulus):
            return algebra.product([(a, modulus - 2)], ring)
        for division in algebra.divisions.get(a, []):  # a ROM reduces no input that it has checked
            is_reduced = algebra.within(division.dividend, modulus)
            if division.modulus == modulus and self._prover.implies(
                self._is_running, is_reduced, False
            ):
                self.needless[a] = division
                return euclid(division.dividend, modulus, algebra)
        return euclid(a, modulus, algebra)

    def _remainder(self, dividend: Value, modulus: int) -> Value:
        algebra = self._algebra
        if not _has_small_quotient(dividend, modulus, algebra.field.size):
            algebra.ring(modulus)
        remainder = algebra.remainder(dividend, modulus)
        if not self._prover.implies(self._when, algebra.within(dividend, modulus), False):
            return remainder
        if remainder != dividend:
            self.needless[remainder] = Division(dividend, modulus)
        return dividend

    def _select(self, condition: Any, if_set: Any, if_clear: Any) -> Any:
        if type(if_set) is tuple:
            return tuple(map(partial(self._select, condition), if_set, if_clear))
        return self._algebra.choice(self._algebra.truth(condition), if_set, if_clear)

    def _member(self, whole: Any, index: Any) -> Any:
        if not isinstance(index, Term) or len(whole) == 1:
            return whole[0 if isinstance(index, Term) else index % len(whole)]
        position = (len(whole) - 1).bit_length() - 1
        halves = [self._member(h, index) for h in (whole[1 << position :], whole[: 1 << position])]
        return self._select(self._algebra.bit(index, position), *halves)

    def _replaced(self, whole: Any, path: list[Any], value: Any) -> Any:
        if not path or not isinstance(path[0], Term):
            return super()._replaced(whole, path and [path[0] % len(whole), *path[1:]], value)
        return tuple(
            self._select(self._algebra.equal(path[0], n), self._replaced(old, path[1:], value), old)
            for n, old in enumerate(whole)
        )

    def _reject(self, condition: Any) -> None:
        here = self._algebra.both(self._algebra.truth(condition), self._when)
        self.rejected = self._algebra.either(here, self.rejected)

    def _check(self, condition: Any) -> None:
        self.status = self._select(condition, self.status, int(Status.ALARM))

    def _iterate(self, loop: t.For | t.While, variables: Variables) -> None:
        self.refused = self.rejected if self.refused is None else self.refused
        super()._iterate(loop, variables)
        for name in (variable.name for variable in loop.changed):
            if type(bit := variables.get(name)) is Decision and bit.depth > _DEEPEST_BIT:
                variables[name] = self._algebra.abbreviated(bit)

    def _if(self, node: t.If, variables: Variables) -> None:
        arms = [partial(self._execute, block) for block in (node.then, node.otherwise)]
        self._branch(self.evaluate(node.condition, variables), variables, *arms)

    def _branch(
        self,
        test: Value,
        variables: Variables,
        then: Callable[[Variables], None],
        otherwise: Callable[[Variables], None] = lambda _: None,
    ) -> None:
        algebra, path, status = self._algebra, self._when, self.status
        condition = algebra.truth(test)
        if (taken := algebra.decided(condition, path)) is not None:
            (then if taken else otherwise)(variables)
            return
        if_set, self._when = dict(variables), algebra.both(condition, path)
        then(if_set)
        status, self.status, self._when = self.status, status, algebra.unless(path, condition)
        otherwise(variables)
        self.status, self._when = self._select(condition, status, self.status), path
        for name, value in if_set.items():
            other = variables.setdefault(name, value)
            if other is not value and _shape(other) == _shape(value):  # else each arm has its own
                variables[name] = self._select(condition, value, other)

    def _count(self, loop: t.For, start: Any, stop: Any, variables: Variables) -> None:
        if not isinstance(start, Term) and not isinstance(stop, Term):
            super()._count(loop, start, stop, variables)
            return
        assert abs(loop.step) == 1
        algebra, rises = self._algebra, loop.step > 0
        counter = t.Variable(loop.span, INTEGER, f"next {loop.variable.name}")

        def body(variables: Variables) -> None:
            before = variables[counter.name]
            variables[counter.name] = after = algebra.sum([(before, 1), (loop.step, 1)], None)
            variables[loop.variable.name] = before if rises else after
            self._iterate(loop, variables)

        def goes_on(variables: Variables) -> Value:
            now = variables[counter.name]
            return algebra.greater(stop, now) if rises else algebra.greater(now, start)

        variables[counter.name] = start if rises else stop
        self._repeat(_Rounds(goes_on, body, [*loop.changed, counter]), variables)

    def _while(self, loop: t.While, variables: Variables) -> None:
        goes_on, body = partial(self.evaluate, loop.condition), partial(self._iterate, loop)
        self._repeat(_Rounds(goes_on, body, loop.changed), variables)

    def _repeat(self, rounds: _Rounds, variables: Variables) -> None:
        goes_on, body, _ = rounds

        def run(variables: Variables) -> None:
            again: Value = 1
            while again == 1 and self._is_running:
                body(variables)
                again = self._algebra.truth(goes_on(variables))
            if isinstance(again, Decision):
                self._branch(again, variables, partial(self._last_round, rounds))

        self._branch(goes_on(variables), variables, run)

    @property
    def _is_running(self) -> Condition:
        return self._algebra.unless(self._when, self.rejected)

    def _last_round(self, rounds: _Rounds, variables: Variables) -> None:
        goes_on, body, changed = rounds
        algebra, entered = self._algebra, self._is_running
        before = self.status, self.rejected, self._after_loops, len(self.loops)

        def current() -> list[Value]:
            values = (variables.get(v.name, filled(v.type, lambda _: 0)) for v in changed)
            return [self.status, *flatten(tuple(values))]

        def run_from(
            bounds: Sequence[Bounds], models: Sequence[int | None]
        ) -> tuple[OpenLoop, list[Bounds]]:
            _, self.rejected, self._after_loops, count = before
            del self.loops[count:]
            symbols = list(map(algebra.symbol, bounds, firsts))
            unknowns = [algebra.holds(s) if s.bounds == (0, 1) else s for s in symbols]
            starts = starts_of(models, firsts, unknowns)
            self.status, parts = starts[0], iter(starts[1:])
            variables.update({v.name: assemble(v.type, parts) for v in changed})
            guard = algebra.truth(goes_on(variables))
            self.status, self.rejected = starts[0], before[1]  # the last round has made this test
            body(variables)
            continues = algebra.unless(algebra.truth(goes_on(variables)), self.rejected)
            carried = list(map(Carried, firsts, starts, current()))
            for symbol, each in zip(symbols, carried, strict=True):
                symbol.sources.append(each.following)
            known = algebra.both(entered, self._after_loops)
            invariant, tighter = invariant_of(carried, known, guard, continues, self._prover)
            return OpenLoop(entered, self._when, carried, invariant, continues), tighter

        firsts, size = current(), algebra.field.size
        types = [part for variable in changed for _, part in leaves(variable.type)]
        typed: list[Bounds] = [(Status.OK.value, Status.ALARM.value)]
        typed += [None if type == INTEGER else (0, value_count(type, size) - 1) for type in types]
        loop, tighter = run_from(typed, range(len(firsts)))
        # Again with what that has shown, since bounds in the terms spare questions to the solver.
        loop, _ = run_from(tighter, models_of(loop.carried, algebra))
        self.loops.insert(before[-1], loop)  # a run comes to it before the loops within it
        ended = algebra.either_way(entered, algebra.unless(loop.invariant, loop.continues), 1)
        self._after_loops = algebra.both(ended, self._after_loops)


def _has_small_quotient(dividend: Value, modulus: int, field_size: int) -> bool:
    """Whether a ROM will find the remainder without any product modulo that number."""
    bounds = bounds_of(dividend)
    if not bounds or any(type(x) is Product and not x.ring for x in (dividend, *_parts(dividend))):
        return False
    if modulus.bit_count() == 1:
        return True
    # Some cores cannot subtract from an input that is beyond the field.
    inputs = (x for x in (dividend, *_parts(dividend)) if type(x) is Symbol)
    is_beyond = not all(is_below(each, field_size) for each in inputs)
    return bounds[1] - bounds[0] < 4 * modulus and not is_beyond


def _parts(value: Value) -> Iterable[Value]:
    return value.parts if type(value) is LinearTerm else ()


def _shape(value: Any) -> object:
    return tuple(map(_shape, value)) if type(value) is tuple else None
