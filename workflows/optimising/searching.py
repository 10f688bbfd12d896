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
"""The runs per formula and round at effort 1. The number of cores does not change it."""
_TRIALS_FOR_A_GATE = 75
"""The length of one run: its annealing trials for each gate of the circuit that it starts from."""

Progress = Callable[[str, float, str], object]
"""A function that is told what is being done, the share that is done, and the best so far."""


class Licence(NamedTuple):
    """What a run of the search is allowed to do, beyond keeping every output's value.

    A result with a narrower licence is safe for more callers.
    """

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
    """The cost that the search gave the circuit. A starting circuit has an infinite cost."""
    licence: Licence
    circuit: Circuit
    scales: tuple[int, ...]
    """The scale of each freedom, relative to the outputs of the formula's `reduced` circuit.

    It is empty if the licence does not allow rescaling.
    """


@dataclass(frozen=True)
class _Runs:
    """Search tasks in the form that `parts_of` shares among workers.

    Each task is one chunk, and gives a list with its best result, or an empty list.
    """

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
        """Run all rounds. Half the runs start afresh, and half from the best circuit so far."""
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
        """The starting candidate and the task for one run.

        A run with an odd `seed` starts from the best candidate so far that its licence allows. The
        licences take turns, and the widest gets two turns. The narrower ones provide a fallback, in
        case the result of the widest fails its proof or breaks a caller.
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
        # With rescaling, a circuit derives from `reduced`, and without, from the written one. If
        # those two differ, their outputs differ by more than the constants that `scales` can
        # record.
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
