"""Decides whether a secret can change the time that an entry takes to reject a job.

The claim covers only *keys*, which here means secret inputs that pass the entry's range checks,
such as 0 < k < n. A secret outside that range may be rejected at once. The early rejection shows
only that the secret is invalid, and nobody uses such a secret.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

from ...diagnostics import plural
from ...isa import Status
from ...language import Curve
from ..symbolic.algebra import Algebra
from ..symbolic.terms import (
    INTEGERS,
    ComparisonTerm,
    Condition,
    Decision,
    LinearTerm,
    Symbol,
    Term,
    Value,
)
from .exits import Projection, PublicView, exits_with
from .findings import Finding, Job
from .merging import Aspect
from .runs import EntryRuns, SymbolicRun
from .witnesses import RejectionSearch, examples_on


def constant_rejection(
    runs: EntryRuns, usual: Sequence[Job], curve: Curve | None, caveat: Finding | None
) -> Finding:
    """The verdict on an entry's runs. `usual` are jobs that it accepts.

    A `caveat` says why the runs may not stand for all jobs, and rules out a proof.
    """
    keys = _Keys(runs.in_range)
    base = usual[0] if usual else dict.fromkeys(runs.in_range.symbols, 0)
    examples: list[Job] = []
    address: int | None = None  # the address of the first branch that may leak
    for run in runs:
        view, is_key = PublicView(run), keys.condition_in(run)
        if paths := view.secret_dependence(_rejection_times(run, is_key)):
            examples += examples_on(run, paths, base)
            if address is None:
                address = _branch_behind(run, view, paths[0], is_key)
    if address is None and not caveat:
        return Finding(True)

    search = RejectionSearch(runs.in_range.machine.image, runs.in_range.entry, keys.admit)
    if found := search.pair(usual, examples, curve):
        jobs, (one, other) = found
        reason = f"two secrets are rejected after {one:,} and {other:,} cycles"
        return Finding(False, reason, address, jobs)
    if caveat:
        return caveat
    tried = "edge values and points of small order" if search.had_points else "edge values"
    reason = (
        "a secret may change when a job is rejected, "
        f"but none did in {plural(search.jobs_run, 'job')} with {tried}"
    )
    return Finding(None, reason, address)


def _rejection_times(run: SymbolicRun, is_key: Condition) -> Iterator[tuple[Value, Condition]]:
    """The time of each rejection, with the path on which it happens to a key."""
    algebra = run.algebra
    for end in exits_with(run, Status.REJECTED):
        time = algebra.sum([(end.cycles, 1), (end.varying_cycles, 1)], INTEGERS)
        yield time, algebra.both(is_key, end.path)


def _branch_behind(run: SymbolicRun, view: PublicView, path: Condition, is_key: Condition) -> int:
    """The address of the last branch on a secret that the path takes. No verdict rests on it."""
    algebra = run.algebra
    end = next(end for end in exits_with(run, Status.REJECTED) if algebra.both(end.path, path))
    forks = [fork.address for fork in end.forks if not view.is_public(fork.condition)]
    if forks and isinstance(end.varying_cycles, int):
        return forks[-1]
    merged = [
        suspect.address
        for suspect in run.explorer.suspects
        if suspect.aspect is Aspect.CYCLES and not view.is_public(suspect.cause)
        if all(algebra.both(is_key, side) for side in suspect.paths)
    ]
    if merged:
        return merged[-1]
    return forks[-1] if forks else end.last_address


class _Keys:
    """The secrets that lie within their types, and that pass the range checks in some job.

    A range check compares a secret input with a constant. The condition for a key comes from the
    paths that are not rejected, with all other tests quantified away. So a failed range check
    excludes a secret only if the job is then rejected whatever those other tests give.
    """

    def __init__(self, run: SymbolicRun) -> None:
        self._run = run
        algebra, field = run.algebra, run.machine.image.field
        self._counts = {p.name: p.value_count(field) for p in run.entry.inputs if p.secret}
        self._names: dict[Term, str] = {run.symbols[name]: name for name in self._counts}
        accepted = [*exits_with(run, Status.OK), *exits_with(run, Status.ALARM)]
        ranges = Projection(algebra, self._is_range_check)
        self._in_range = reduce(algebra.either, [ranges.of(end.path) for end in accepted], 0)

    def condition_in(self, run: SymbolicRun) -> Condition:
        """The condition that the secrets of a run are keys."""
        return self._condition(run.algebra, run.symbols)

    def admit(self, job: Job) -> bool:
        """Whether the secrets of a job are keys."""
        return self._condition(self._run.algebra, job) == 1

    def _condition(self, algebra: Algebra, inputs: Mapping[str, Value]) -> Condition:
        """The condition that these inputs are keys. They may be numbers, or another run's terms."""
        done: dict[Term, Value] = {symbol: inputs[name] for symbol, name in self._names.items()}

        def translated(value: Value) -> Value:
            if not isinstance(value, Term):
                return value
            if value in done:
                return done[value]
            if isinstance(value, Decision):
                parts = [_is_set(algebra, translated(part)) for part in value.parts]
                done[value] = algebra.if_then_else(*parts)
            else:
                done[value] = algebra.rebuilt(value, translated)
            return done[value]

        condition = algebra.truth(translated(self._in_range))
        for name, count in self._counts.items():
            condition = algebra.unless(condition, algebra.greater(inputs[name], count - 1))
        return condition

    def _is_range_check(self, atom: Term) -> bool:
        """Whether the atom is a secret bit, or compares one secret input with a constant."""
        if not isinstance(atom, ComparisonTerm):
            return atom in self._names  # an input of one bit
        terms = [part for part in atom.parts if isinstance(part, Term)]
        if len(terms) != 1:
            return False
        if isinstance(terms[0], LinearTerm) and (atom.is_equality or terms[0].ring is None):
            terms = list(terms[0].coefficients)  # such as an element in Montgomery's form
        return len(terms) == 1 and terms[0] in self._names


def _is_set(algebra: Algebra, bit: Value) -> Condition:
    """The condition that a value is not 0, in the form that a run gives to an input of one bit."""
    if isinstance(bit, Symbol) and bit.bounds == (0, 1):
        return algebra.holds(bit)
    return algebra.truth(bit)
