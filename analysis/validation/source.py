"""Runs the source on terms: the specification's side of translation validation.

It takes a routine and symbolic inputs, and gives terms for the status and the outputs. It is the
language's own interpreter with other arithmetic, and shares nothing with the compiler. Both arms of
an `if` run, and a choice merges them. A loop whose trip count is known is unrolled.

Any other loop is *uncounted*. Its first round runs as ordinary code. Then one more round runs on
fresh symbols for the variables that the loop changes. That round stands for any later round, and so
also for the last: the code after the loop goes on from its results. `induction.py` proves that the
ROM's loop keeps in step with it.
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
    INTEGERS,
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
"""The depth at which a loop-carried bit is abbreviated, or its diagram could grow without end."""
_ON_RESIDUES = {
    Operator.ADD,
    Operator.SUBTRACT,
    Operator.MULTIPLY,
    Operator.POWER,
    Operator.CONVERT,
}


class UncountedLoop(NamedTuple):
    """A source loop whose trip count depends on the inputs, summarised by one round."""

    entered: Condition
    """The condition that the loop runs for more than one round."""
    reached: Condition
    """The same condition as `entered`, but without regard to the `reject`s on the way."""
    carried: list[Carried]
    """The status, and then each variable that the loop changes."""
    invariant: Condition
    """What holds of the `current` values."""
    continues: Condition
    """The condition that another round follows."""


class SourceMeaning(NamedTuple):
    """What a routine computes, as terms in its inputs."""

    status: Value
    outputs: dict[str, Value]
    loops: list[UncountedLoop]
    rejected_early: Condition
    """The condition that the routine rejects its inputs before any loop."""
    redundant_remainders: dict[Value, Division]
    """The terms `x % m` for which x is proved to be in range, so that the source uses x instead.

    A ROM may still compute such a remainder, which the matcher then replaces by x too.
    """


class _Loop(NamedTuple):
    """A `for` or a `while`: its test, its body, and the variables that it changes."""

    goes_on: Callable[[Variables], Value]
    body: Callable[[Variables], None]
    changed: Sequence[t.Variable]


class _LoopEntry(NamedTuple):
    """The interpreter's state before an uncounted loop's second round.

    `_any_round` runs twice, and starts from this state each time.
    """

    entered: Condition
    firsts: list[Value]
    rejected: Condition
    after_loops: Condition
    loop_count: int


def meaning_of(
    routine: t.Routine, inputs: Mapping[str, Value], machine: SymbolicMachine
) -> SourceMeaning:
    """The routine's results, for inputs within their ports' widths.

    Where a value has several equal terms, it takes the one that this machine is likeliest to make.
    """
    source = _Source(machine)
    values = dict(inputs)
    for parameter in routine.inputs:
        for name, type in leaves(parameter.type, parameter.name):
            if isinstance(type, Residue):
                values[name] = source.residue_input(values[name], type.modulus)
    arguments = [
        assemble(each.type, (values[name] for name in names_of([each]))) for each in routine.inputs
    ]
    results = flatten(source.call(routine, arguments))
    return SourceMeaning(
        status=machine.algebra.choice(source.rejected, int(Status.REJECTED), source.status),
        outputs=dict(zip(names_of(routine.outputs), results, strict=True)),
        loops=source.loops,
        rejected_early=source.rejected if source.rejected_early is None else source.rejected_early,
        redundant_remainders=source.redundant_remainders,
    )


def names_of(parameters: Iterable[t.Parameter]) -> list[str]:
    """The names of the ports that the parameters flatten to."""
    return [name for each in parameters for name, _ in leaves(each.type, each.name)]


class _Source(Interpreter):
    """The interpreter on terms. A `reject` does not stop it, but adds to `rejected`."""

    def __init__(self, machine: SymbolicMachine) -> None:
        super().__init__(machine.algebra)
        prover = machine.prover
        self._has_multiplier = machine.has_multiplier
        self._slot_bits = machine.image.target.slot_bits
        self.rejected: Condition = 0
        self.status: Value = int(Status.OK)
        """The status of a job that is not rejected."""
        self.loops: list[UncountedLoop] = []
        self.rejected_early: Condition | None = None
        """What `rejected` was when the first loop began, or None until then."""
        self.redundant_remainders: dict[Value, Division] = {}
        self._prover = prover
        self._algebra = prover.algebra
        self._path_condition: Condition = 1
        """The conditions of the enclosing branches."""
        self._after_loops: Condition = 1
        """What is known because the uncounted loops so far have ended."""
        self._halves: dict[Value, Value] = {}
        """The operand x of each product 2*x, so that `2*x + bit` is seen as a shift."""

    def residue_input(self, number: Value, modulus: int) -> Value:
        """The residue in a port, which holds any number of its width. Larger ones are rejected."""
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
                return algebra.sum(
                    [(a, 1), (b, 1 if node.operator is Operator.ADD else -1)], INTEGERS
                )
            case Operator.MULTIPLY:
                product = algebra.product([(a, 1), (b, 1)], INTEGERS)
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
            # BELOW asserts a bound. The source is undefined where that fails, so nothing is
            # checked.
            case Operator.BELOW:
                return a
            case _:
                return super()._apply(node, a, b, *rest)

    def _bit(self, whole: Value, position: Value) -> Condition:
        """A bit of an integer, as the term that a ROM would give it.

        A ROM cannot read a position beyond a slot's width. If the slot's top bit is known to be 0,
        the ROM reads that bit instead, and so does this method. If the integer is only known to fit
        the slot, the result is the constant 0.
        """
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
                total = algebra.sum([(a, 1), (b, 1 if operator is Operator.ADD else -1)], INTEGERS)
                return algebra.residue(total, ring.size)

    def _inverse(self, a: Value, ring: PrimeField) -> Value:
        """An inverse as a ROM finds it: by Fermat's theorem if it can, else by Euclid's method."""
        algebra, modulus = self._algebra, ring.size
        if not isinstance(a, Term):
            return ring.power(a, -1)
        if ring.is_field() and self._has_multiplier(modulus):
            return algebra.product([(a, modulus - 2)], ring)
        # If a is `x % modulus` for an x that has passed a range check, the ROM inverts x itself.
        for division in algebra.divisions.get(a, []):
            is_reduced = algebra.within(division.dividend, modulus)
            if division.modulus != modulus:
                continue
            if self._prover.implies(self._is_running, is_reduced, tries_hard=False):
                self.redundant_remainders[a] = division
                return euclid(division.dividend, modulus, algebra)
        return euclid(a, modulus, algebra)

    def _remainder(self, dividend: Value, modulus: int) -> Value:
        """The term for `dividend % modulus`: the dividend itself, if that is proved in range."""
        algebra = self._algebra
        if not _has_small_quotient(dividend, modulus, algebra.field.size):
            algebra.ring(modulus)
        remainder = algebra.remainder(dividend, modulus)
        is_reduced = algebra.within(dividend, modulus)
        if not self._prover.implies(self._path_condition, is_reduced, tries_hard=False):
            return remainder
        if remainder != dividend:
            self.redundant_remainders[remainder] = Division(dividend, modulus)
        return dividend

    def _select(self, condition: Any, if_set: Any, if_clear: Any) -> Any:
        if type(if_set) is tuple:
            return tuple(map(partial(self._select, condition), if_set, if_clear))
        return self._algebra.choice(self._algebra.truth(condition), if_set, if_clear)

    def _member(self, whole: Any, index: Any) -> Any:
        """A member of a compound value. An unknown index selects it bit by bit, from the top."""
        if not isinstance(index, Term):
            return whole[index % len(whole)]
        if len(whole) == 1:
            return whole[0]
        position = (len(whole) - 1).bit_length() - 1
        upper = self._member(whole[1 << position :], index)
        lower = self._member(whole[: 1 << position], index)
        return self._select(self._algebra.bit(index, position), upper, lower)

    def _replaced(self, whole: Any, path: list[Any], value: Any) -> Any:
        if not path:
            return super()._replaced(whole, path, value)
        if not isinstance(path[0], Term):
            return super()._replaced(whole, [path[0] % len(whole), *path[1:]], value)
        return tuple(
            self._select(self._algebra.equal(path[0], n), self._replaced(old, path[1:], value), old)
            for n, old in enumerate(whole)
        )

    def _reject(self, condition: Any) -> None:
        here = self._algebra.both(self._algebra.truth(condition), self._path_condition)
        self.rejected = self._algebra.either(here, self.rejected)

    def _check(self, condition: Any) -> None:
        self.status = self._select(condition, self.status, int(Status.ALARM))

    def _iterate(self, loop: t.For | t.While, variables: Variables) -> None:
        if self.rejected_early is None:
            self.rejected_early = self.rejected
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
        """Runs the arm that the path decides; or else both, and merges their variables."""
        algebra, path, status_before = self._algebra, self._path_condition, self.status
        condition = algebra.truth(test)
        if (taken := algebra.decided(condition, path)) is not None:
            arm = then if taken else otherwise
            arm(variables)
            return

        if_set = dict(variables)
        self._path_condition = algebra.both(condition, path)
        then(if_set)
        status_if_set = self.status

        self.status = status_before
        self._path_condition = algebra.unless(path, condition)
        otherwise(variables)

        self.status = self._select(condition, status_if_set, self.status)
        self._path_condition = path
        for name, value in if_set.items():
            other = variables.setdefault(name, value)
            # Values of different structure belong to variables that are local to each arm.
            if other is not value and _structure(other) == _structure(value):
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
            variables[counter.name] = after = algebra.sum([(before, 1), (loop.step, 1)], INTEGERS)
            variables[loop.variable.name] = before if rises else after
            self._iterate(loop, variables)

        def goes_on(variables: Variables) -> Value:
            now = variables[counter.name]
            return algebra.greater(stop, now) if rises else algebra.greater(now, start)

        variables[counter.name] = start if rises else stop
        self._repeat(_Loop(goes_on, body, [*loop.changed, counter]), variables)

    def _while(self, loop: t.While, variables: Variables) -> None:
        goes_on, body = partial(self.evaluate, loop.condition), partial(self._iterate, loop)
        self._repeat(_Loop(goes_on, body, loop.changed), variables)

    def _repeat(self, loop: _Loop, variables: Variables) -> None:
        """Unrolls a loop for as long as its test is a constant, and summarises the rest."""

        def run(variables: Variables) -> None:
            again: Value = 1
            while again == 1 and self._is_running:
                loop.body(variables)
                again = self._algebra.truth(loop.goes_on(variables))
            if isinstance(again, Decision):
                self._branch(again, variables, partial(self._last_round, loop))

        self._branch(loop.goes_on(variables), variables, run)

    @property
    def _is_running(self) -> Condition:
        """The condition that a job comes here and has not been rejected."""
        return self._algebra.unless(self._path_condition, self.rejected)

    def _last_round(self, loop: _Loop, variables: Variables) -> None:
        """Runs the last round of an uncounted loop from unknown values, and records the loop."""
        algebra = self._algebra
        entry = _LoopEntry(
            entered=self._is_running,
            firsts=self._carried_values(loop, variables),
            rejected=self.rejected,
            after_loops=self._after_loops,
            loop_count=len(self.loops),
        )
        typed = _typed_bounds(loop.changed, algebra.field.size)
        summary, tighter = self._any_round(loop, variables, entry, typed, range(len(typed)))
        # Run the round again, with the bounds and the equal variables that the first try has found.
        # Bounds on the symbols themselves save queries to the solver.
        models = models_of(summary.carried, algebra)
        summary, _ = self._any_round(loop, variables, entry, tighter, models)

        self.loops.insert(entry.loop_count, summary)  # a run comes to it before its inner loops
        has_stopped = algebra.unless(summary.invariant, summary.continues)
        ended = algebra.if_then_else(entry.entered, has_stopped, 1)
        self._after_loops = algebra.both(ended, self._after_loops)

    def _any_round(
        self,
        loop: _Loop,
        variables: Variables,
        entry: _LoopEntry,
        bounds: Sequence[Bounds],
        models: Sequence[int | None],
    ) -> tuple[UncountedLoop, list[Bounds]]:
        """Runs a round from fresh symbols with these bounds.

        Variables with the same model (see `models_of`) share one symbol. Gives the loop's summary,
        and the tighter bounds that its invariant shows.
        """
        algebra = self._algebra
        self.rejected = entry.rejected
        self._after_loops = entry.after_loops
        del self.loops[entry.loop_count :]

        symbols = list(map(algebra.symbol, bounds, entry.firsts))
        unknowns = [algebra.holds(s) if s.bounds == (0, 1) else s for s in symbols]
        starts = starts_of(models, entry.firsts, unknowns)
        self.status = starts[0]
        parts = iter(starts[1:])
        variables.update({v.name: assemble(v.type, parts) for v in loop.changed})

        guard = algebra.truth(loop.goes_on(variables))
        # The round before has made this test, so its effects do not count again.
        self.status = starts[0]
        self.rejected = entry.rejected
        loop.body(variables)
        continues = algebra.unless(algebra.truth(loop.goes_on(variables)), self.rejected)

        carried = list(map(Carried, entry.firsts, starts, self._carried_values(loop, variables)))
        for symbol, each in zip(symbols, carried, strict=True):
            symbol.sources.append(each.following)
        known = algebra.both(entry.entered, self._after_loops)
        invariant, tighter = invariant_of(carried, known, guard, continues, self._prover)
        return UncountedLoop(
            entry.entered, self._path_condition, carried, invariant, continues
        ), tighter

    def _carried_values(self, loop: _Loop, variables: Variables) -> list[Value]:
        """The status, and the parts of the variables that the loop changes. An unset one is 0."""
        values = (variables.get(v.name, filled(v.type, lambda _: 0)) for v in loop.changed)
        return [self.status, *flatten(tuple(values))]


def _typed_bounds(changed: Sequence[t.Variable], field_size: int) -> list[Bounds]:
    """The bounds that their types give to the status, and to each part of the variables."""
    bounds: list[Bounds] = [(Status.OK.value, Status.ALARM.value)]
    for variable in changed:
        for _, type in leaves(variable.type):
            bounds.append(None if type == INTEGER else (0, value_count(type, field_size) - 1))
    return bounds


def _has_small_quotient(dividend: Value, modulus: int, field_size: int) -> bool:
    """Whether a ROM will find the remainder by masking or by a few subtractions.

    If not, the ROM may multiply modulo that number, and the algebra needs a ring for it.
    """
    bounds = bounds_of(dividend)
    terms = [dividend, *_addends(dividend)]
    if not bounds or any(type(term) is Product and not term.ring for term in terms):
        return False
    if modulus.bit_count() == 1:
        return True
    # Some cores cannot subtract from an input that is beyond the field.
    inputs = (term for term in terms if type(term) is Symbol)
    is_beyond = not all(is_below(each, field_size) for each in inputs)
    return bounds[1] - bounds[0] < 4 * modulus and not is_beyond


def _addends(value: Value) -> Iterable[Value]:
    return value.parts if type(value) is LinearTerm else ()


def _structure(value: Any) -> object:
    """The nesting of a compound value, without its leaves."""
    return tuple(map(_structure, value)) if type(value) is tuple else None
