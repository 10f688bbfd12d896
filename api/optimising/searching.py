"""Runs the formula search many times over, on all cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, inf
from typing import NamedTuple

from ...analysis.campaigns import Workers, parts_of
from ...compiler.formulas.annealing import search
from ...compiler.formulas.circuit import Circuit
from ...compiler.formulas.task import Found, Prices, Task
from ...fields import Field
from .subjects import Formula

_ROUNDS = 4
_RUNS = 12
"""For each formula, round and unit of effort. Their number does not depend on the cores."""
_TRIALS_FOR_A_GATE = 75

Progress = Callable[[str, float, str], object]
"""Is told what is being done, the share of it that is done, and the best formulas so far."""


class Licence(NamedTuple):
    """What a result may rely on. One that relies on less is right in more places."""

    scales: bool
    assumes: bool

    def covers(self, other: "Licence") -> bool:
        return self.scales >= other.scales and self.assumes >= other.assumes


class Candidate(NamedTuple):
    cost: float
    """Infinite until a run has improved on the circuit."""
    licence: Licence
    circuit: Circuit
    scales: tuple[int, ...]
    """If it may scale: the constant of each freedom, against the formula's `reduced` circuit."""


@dataclass(frozen=True)
class _Runs:
    tasks: Sequence[Task]

    @property
    def chunks(self) -> int:
        return len(self.tasks)

    def run(self, number: int) -> list[Found]:
        return search(self.tasks[number])[:1]


class Search:
    """Its `candidates` are valid at any moment."""

    def __init__(self, formulas: Sequence[Formula], field: Field, prices: Prices) -> None:
        self._field = field
        self._prices = prices
        self._starts = {formula: self._starts_of(formula) for formula in formulas}
        self._best = {formula: dict(starts) for formula, starts in self._starts.items()}

    def run(self, effort: float, workers: Workers, progress: Progress) -> None:
        """In each round, half the runs start afresh, and half from the best that they may use."""
        runs = ceil(effort * _RUNS)
        for turn in range(_ROUNDS):
            plans = [
                (formula, *self._plan(formula, number, seed=turn * runs + number))
                for number in range(runs)
                for formula in self._best
            ]
            results = parts_of(_Runs([task for *_, task in plans]), workers)
            for done, ((formula, start, _), found) in enumerate(zip(plans, results, strict=True)):
                for each in found:
                    self._note(formula, start, each)
                progress("searching", (turn + (done + 1) / len(plans)) / _ROUNDS, self.summary())

    def candidates(self, formula: Formula) -> list[Candidate]:
        """Those that are cheaper than what is written, the best first."""
        found = {each.circuit: each for each in sorted(self._best[formula].values(), reverse=True)}
        return sorted(each for each in found.values() if each.circuit != formula.written.circuit)

    def counts(self, circuit: Circuit) -> str:
        return circuit.counts(self._prices.square < self._prices.multiply)

    def _starts_of(self, formula: Formula) -> dict[Licence, Candidate]:
        starts: dict[Licence, Candidate] = {}
        for scales in (False, True) if formula.freedoms else (False,):
            for assumes in (False, True) if formula.point else (False,):
                circuit = formula.reduced if scales else formula.written.circuit
                ones = (1,) * len(formula.freedoms) if scales else ()
                licence = Licence(scales, assumes)
                starts[licence] = Candidate(inf, licence, circuit, ones)
        return starts

    def _plan(self, formula: Formula, number: int, seed: int) -> tuple[Candidate, Task]:
        """The widest licence gets most runs. The others are for when its result cannot be used."""
        licences = [*self._starts[formula]]
        licences += [licences[-1]] * 2 + [each for each in licences if each.scales]
        licence = licences[::-1][number // 2 % len(licences)]
        start = self._starts[formula][licence]
        if number % 2:
            start = min(
                each
                for each in self._best[formula].values()
                if self._serves(formula, each, licence)
            )
            start = start._replace(
                licence=licence, scales=start.scales or self._starts[formula][licence].scales
            )
        task = Task(
            start.circuit,
            self._field,
            self._prices,
            _TRIALS_FOR_A_GATE * len(start.circuit.gates),
            freedoms=formula.freedoms if licence.scales else (),
            point=formula.point if licence.assumes else None,
            seed=seed,
        )
        return start, task

    def _serves(self, formula: Formula, candidate: Candidate, licence: Licence) -> bool:
        """Whether a run with that licence can start from the candidate."""
        is_alike = candidate.licence.scales == licence.scales
        return licence.covers(candidate.licence) and (
            is_alike or formula.reduced == formula.written.circuit
        )

    def _note(self, formula: Formula, start: Candidate, found: Found) -> None:
        scales = tuple(map(self._field.multiply, start.scales, found.scales))
        candidate = Candidate(found.cost, start.licence, found.circuit, scales)
        if candidate.cost < self._best[formula][start.licence].cost:
            self._best[formula][start.licence] = candidate

    def summary(self) -> str:
        best = {formula: min(each.values()) for formula, each in self._best.items()}
        return ", ".join(
            f"{f.routine.name} {self.counts(each.circuit)}" for f, each in best.items()
        )
