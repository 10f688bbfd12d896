"""Noninterference at the ends of a run: whether a value there follows from the public inputs.

The value is split into cases at its choices. It is independent of the secrets if each case is a
public term, and the public inputs alone decide which case applies. For example, `0 if c else 1` is
independent if c is public, and not if c is a key bit. `rejection.py` judges the time of a rejection
in this way, and `wiping.py` the contents of a place.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce

from ...graphs import post_order
from ...isa import Status
from ..symbolic.algebra import Algebra
from ..symbolic.terms import (
    INTEGERS,
    Choice,
    Condition,
    Decision,
    LinearTerm,
    Symbol,
    Term,
    Value,
    secret_among,
    undone_nodes,
)
from .machine import SymbolicState
from .merging import Aspect
from .runs import SymbolicRun

_MOST_CASES = 256
"""The most cases into which one value at one exit is split."""


def exits_with(run: SymbolicRun, status: Status) -> Iterator[SymbolicState]:
    """The run's ends, each narrowed to the jobs that give this status."""
    algebra = run.algebra
    for end in run.ends:
        run.machine.state = end = end.copy()
        has_status = algebra.equal(run.machine.status(run.entry), int(status))
        end.path = algebra.both(has_status, end.path)
        if end.path:
            yield end


class Projection:
    """Existential quantification: what a condition says of some atoms, whatever the others are."""

    def __init__(self, algebra: Algebra, keeps: Callable[[Term], bool]) -> None:
        self._algebra = algebra
        self._keeps = keeps
        self._projected: dict[Decision, Condition] = {}

    def of(self, condition: Condition) -> Condition:
        """The condition with every atom that `keeps` refuses quantified away."""
        if not isinstance(condition, Decision):
            return condition
        algebra = self._algebra
        for node in undone_nodes(condition, self._projected):
            if_set, if_clear = self.of(node.if_set), self.of(node.if_clear)
            if self._keeps(node.atom):
                result = algebra.if_then_else(algebra.holds(node.atom), if_set, if_clear)
            else:
                result = algebra.either(if_set, if_clear)
            self._projected[node] = result
        return self._projected[condition]


class PublicView:
    """A run as it looks to someone who knows only the public inputs."""

    def __init__(self, run: SymbolicRun) -> None:
        self._run = run
        self._algebra = run.algebra
        self._inputs = set(run.symbols.values())
        self._is_public: dict[Term, bool] = {}
        self._projection = Projection(run.algebra, self.is_public)

    def is_public(self, value: Value) -> bool:
        """Whether the value is built from public inputs and constants alone."""
        if not isinstance(value, Term):
            return True
        if value not in self._is_public:
            for term in post_order(value, self._unjudged_parts):
                self._is_public[term] = self._has_public_parts(term)
        return self._is_public[value]

    def _unjudged_parts(self, term: Term) -> list[Term]:
        terms = (part for part in term.parts if isinstance(part, Term))
        return [part for part in terms if part not in self._is_public]

    def secret_dependence(self, outcomes: Iterable[tuple[Value, Condition]]) -> list[Condition]:
        """The paths on which a secret may change a value; none if that is proved impossible.

        `outcomes` pairs each term that the value can be with the path on which it is that term. The
        result is one path whose term is not shown to be public, or two paths with different terms
        that the same public inputs may reach.
        """
        algebra = self._algebra
        cases: dict[Value, list[Condition]] = {}
        for outcome, whole_path in outcomes:
            for count, (value, path) in enumerate(self._cases(outcome, whole_path)):
                if count == _MOST_CASES:
                    return [whole_path]
                if self.is_public(value):
                    cases.setdefault(value, []).append(path)
                elif self._is_possible(path):
                    return [path]
        if len(cases) < 2:
            return []

        earlier: list[Condition] = []
        covered: Condition = 0  # the public inputs that can lead to one of the earlier paths
        for paths in cases.values():
            for path in paths:
                overlaps = algebra.both(self._projection.of(path), covered)
                if overlaps and (pair := self._confusable(path, earlier)):
                    return pair
            earlier += paths
            covered = reduce(algebra.either, map(self._projection.of, paths), covered)
        return []

    def _confusable(self, path: Condition, others: Iterable[Condition]) -> list[Condition]:
        """The path and one of the others, narrowed to public inputs that can lead to both."""
        algebra, projection = self._algebra, self._projection
        for other in others:
            shared = algebra.both(projection.of(path), projection.of(other))
            pair = [algebra.both(shared, path), algebra.both(shared, other)]
            if all(map(self._is_possible, pair)):
                return pair
        return []

    def _is_possible(self, path: Condition) -> bool:
        return not self._run.prover.is_impossible(path, tries_hard=False)

    def _cases(self, value: Value, path: Condition) -> Iterator[tuple[Value, Condition]]:
        """Splits the choices in a value until it is public, or has none left to split."""
        algebra = self._algebra
        if not path:
            return
        if self.is_public(value):
            yield value, path
        elif isinstance(value, Decision):
            yield from self._cases(1, algebra.both(value, path))
            yield from self._cases(0, algebra.unless(path, value))
        elif isinstance(value, Choice):
            yield from self._cases(value.if_set, algebra.both(value.condition, path))
            yield from self._cases(value.if_clear, algebra.unless(path, value.condition))
        elif isinstance(value, LinearTerm) and value.ring is None:
            part = next(part for part in value.coefficients if not self.is_public(part))
            for case, narrower in self._cases(part, path):
                if self.is_public(case):
                    addends = [(case if p is part else p, c) for p, c in value.coefficients.items()]
                    total = algebra.sum([(value.constant, 1), *addends], INTEGERS)
                    yield from self._cases(total, narrower)
                else:
                    yield value, narrower
        else:
            yield value, path

    def _has_public_parts(self, term: Term) -> bool:
        if isinstance(term, Symbol):
            if term.secret or term in self._inputs:
                return not term.secret
            # Any other symbol is no input: it stands for a loop's variable or for the loop's time.
            return self._has_public_loops and term not in self._secret
        return all(map(self.is_public, term.parts))

    @cached_property
    def _secret(self) -> set[Term]:
        return secret_among(self._algebra.all_terms)

    @cached_property
    def _has_public_loops(self) -> bool:
        """Whether no secret changes the length of an uncounted loop.

        If a secret does, any of the loop's variables may reveal it, as a counter would.
        """
        return not any(
            suspect.cause in self._secret
            and suspect.aspect is Aspect.CYCLES
            and not suspect.is_summed
            for suspect in self._run.explorer.suspects
        )
