"""Runs the compiler's formula search many times over, on all cores, and keeps the best results.

The search is simulated annealing with restarts. The runs come in rounds, so that later ones can go
on from the best circuit so far.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, inf
from typing import NamedTuple

from ...analysis.campaigns import Workers, parts_of
from ...compiler.formulas.annealing import search
from ...compiler.formulas.circuit import Circuit
from ...compiler.formulas.task import Found, Prices, SearchTask
from ...fields import Field
from .subjects import OptimisableFormula

_ROUNDS = 4
_RUNS = 12
"""The runs for each formula, round and unit of effort. They do not depend on the cores."""
_TRIALS_FOR_A_GATE = 75

Progress = Callable[[str, float, str], object]
"""A function that is told what is being done, the share that is done, and the best so far."""


class Licence(NamedTuple):
    """The liberties that a result may take. One that takes fewer is right in more places."""

    scales: bool
    """Whether the outputs whose scale the contract leaves free may be rescaled."""
    assumes: bool
    """Whether the inputs may be assumed to meet the `requires`, and to lie on the curve."""

    def covers(self, other: "Licence") -> bool:
        """Whether this licence allows all that the other does."""
        return (self.scales or not other.scales) and (self.assumes or not other.assumes)


class Candidate(NamedTuple):
    """A circuit for a formula. Candidates sort by cost, and then the narrower licence first."""

    cost: float
    """The search's cost, which is infinite until a run has improved on the circuit."""
    licence: Licence
    circuit: Circuit
    scales: tuple[int, ...]
    """The factor of each freedom against the formula's `reduced` circuit, if it may rescale."""


@dataclass(frozen=True)
class _Runs:
    """Search tasks as work in chunks. Each gives its best result, if it has any."""

    tasks: Sequence[SearchTask]

    @property
    def chunks(self) -> int:
        return len(self.tasks)

    def run(self, number: int) -> list[Found]:
        return search(self.tasks[number])[:1]


class FormulaSearch:
    """A search that keeps each formula's best circuit under each licence. It may be cut short."""

    def __init__(
        self, formulas: Sequence[OptimisableFormula], field: Field, prices: Prices
    ) -> None:
        self._field = field
        self._prices = prices
        self._starts = {formula: self._starts_of(formula) for formula in formulas}
        self._best = {formula: dict(starts) for formula, starts in self._starts.items()}

    def run(self, effort: float, workers: Workers, progress: Progress) -> None:
        """Run all rounds. Half the runs start afresh, and half from the best that they may use."""
        runs = ceil(effort * _RUNS)
        for turn in range(_ROUNDS):
            plans = [
                (formula, *self._plan(formula, seed=turn * runs + number))
                for number in range(runs)
                for formula in self._best
            ]
            results = parts_of(_Runs([task for *_, task in plans]), workers)
            for done, ((formula, start, _), found) in enumerate(zip(plans, results, strict=True)):
                for each in found:
                    self._note(formula, start, each)
                progress("searching", (turn + (done + 1) / len(plans)) / _ROUNDS, self.summary())

    def candidates(self, formula: OptimisableFormula) -> list[Candidate]:
        """The circuits that are cheaper than the written one, the best first."""
        # Where two licences have the same circuit, the better candidate comes later, and stays.
        found = {each.circuit: each for each in sorted(self._best[formula].values(), reverse=True)}
        return sorted(each for each in found.values() if each.circuit != formula.written.circuit)

    def counts(self, circuit: Circuit) -> str:
        return circuit.counts(self._prices.square < self._prices.multiply)

    def _starts_of(self, formula: OptimisableFormula) -> dict[Licence, Candidate]:
        """The circuit that a fresh run starts from, for each licence that the formula allows."""
        may_scale = (False, True) if formula.freedoms else (False,)
        may_assume = (False, True) if formula.point else (False,)
        starts: dict[Licence, Candidate] = {}
        for scales, assumes in product(may_scale, may_assume):
            licence = Licence(scales, assumes)
            if scales:
                ones = (1,) * len(formula.freedoms)
                starts[licence] = Candidate(inf, licence, formula.reduced, ones)
            else:
                starts[licence] = Candidate(inf, licence, formula.written.circuit, ())
        return starts

    def _plan(self, formula: OptimisableFormula, seed: int) -> tuple[Candidate, SearchTask]:
        """The start and the task of one run. An odd `seed` goes on from the best so far.

        The widest licence gets most runs. The others are for when its result cannot be used.
        """
        licences = sorted(self._starts[formula], reverse=True)
        turns = [licences[0], *licences]
        licence = turns[seed // 2 % len(turns)]
        start = self._starts[formula][licence]
        if seed % 2:
            results = self._best[formula].values()
            best = min(each for each in results if self._serves(formula, each, licence))
            start = best._replace(licence=licence, scales=best.scales or start.scales)
        task = SearchTask(
            start.circuit,
            self._field,
            self._prices,
            _TRIALS_FOR_A_GATE * len(start.circuit.gates),
            freedoms=formula.freedoms if licence.scales else (),
            point=formula.point if licence.assumes else None,
            seed=seed,
        )
        return start, task

    def _serves(self, formula: OptimisableFormula, candidate: Candidate, licence: Licence) -> bool:
        """Whether a run with that licence can start from the candidate."""
        if formula.is_reduced and candidate.licence.scales != licence.scales:
            return False
        return licence.covers(candidate.licence)

    def _note(self, formula: OptimisableFormula, start: Candidate, found: Found) -> None:
        """Keep a run's result if it is the best so far under its licence."""
        scales = tuple(map(self._field.multiply, start.scales, found.scales))
        candidate = Candidate(found.cost, start.licence, found.circuit, scales)
        if candidate.cost < self._best[formula][start.licence].cost:
            self._best[formula][start.licence] = candidate

    def summary(self) -> str:
        """The best of each formula so far."""
        best = {formula: min(each.values()).circuit for formula, each in self._best.items()}
        return ", ".join(f"{each.routine.name} {self.counts(best[each])}" for each in best)
