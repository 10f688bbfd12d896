"""A campaign of many trials, in chunks that workers can run on their own.

Only the counts of the outcomes are kept, by model and by address.
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from ..subjects import CampaignSubject
from .lab import FaultPosition, Lab, Trial
from .reference import Moment

OUTCOMES = ("detected", "harmless", "silent", "hung")
SAFE, UNDEFINED = "safe", "undefined"
"""Two kinds of run within the outcomes: a safe error, and a hung run that broke a machine's rule.
"""
KINDS = (*OUTCOMES, SAFE, UNDEFINED)

CHUNK = 64


class OutcomeCount(Struct, frozen=True):
    """The number of runs of each kind."""

    kinds: dict[str, int] = {}
    first: dict[str, Moment] = {}
    """The moment of the earliest fault of each kind."""

    @property
    def runs(self) -> int:
        return sum(self.kinds.get(outcome, 0) for outcome in OUTCOMES)

    def __add__(self, other: "OutcomeCount") -> "OutcomeCount":
        first = dict(other.first)
        for kind, moment in self.first.items():
            first[kind] = min(moment, first.get(kind, moment))
        return OutcomeCount(dict(Counter(self.kinds) + Counter(other.kinds)), first)


Tally = dict[str, dict[int, OutcomeCount]]
"""The counts by model, and then by the address of the instruction that was hit."""


def merged(total: Tally, part: Tally) -> Tally:
    """The sum of two tallies, which leaves both unchanged."""
    total = dict(total)
    for model, counts in part.items():
        known = total.get(model, {})
        total[model] = known | {at: known.get(at, OutcomeCount()) + n for at, n in counts.items()}
    return total


def kinds_of(trial: Trial) -> list[str]:
    """The kinds that a trial counts as: its outcome, and perhaps `SAFE` or `UNDEFINED`."""
    if trial.witness:
        return [trial.outcome, SAFE]
    if trial.broken_rule:
        return [trial.outcome, UNDEFINED]
    return [trial.outcome]


class FaultCampaign:
    """The `Work` of trying each model at all of its positions, or at a seeded `sample` of them."""

    def __init__(
        self,
        subject: CampaignSubject,
        models: Sequence[str],
        sample: int | None = None,
        bit: int | None = None,
        chunk: int = CHUNK,
    ) -> None:
        self._settings = subject, tuple(models), sample, bit, chunk
        self._runs_per_chunk = chunk
        self.identity = subject.fingerprint(*self._settings[1:])
        self.lab = Lab(subject, bit)
        found = {model: _PositionList(model) for model in models}
        for position in self.lab.positions(models):
            found[position.model].append(position)
        self.positions = {model: len(each) for model, each in found.items()}
        """The number of positions of each model, whether they are sampled or not."""
        self._plan: list[tuple[_PositionList, Sequence[int]]] = []
        """Each model's positions, with the indexes of those to try."""
        for model, each in found.items():
            chosen: Sequence[int] = range(len(each))
            if sample is not None and sample < len(each):
                chosen = array("q", sorted(subject.random("sample", model).sample(chosen, sample)))
            self._plan.append((each, chosen))
        self.runs = sum(len(chosen) for _, chosen in self._plan)
        self.chunks = -(-self.runs // chunk)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles only the settings. A worker makes its own checkpoints."""
        return FaultCampaign, self._settings

    def run(self, number: int) -> Tally:
        tally: Tally = {}
        for position in self._positions(
            number * self._runs_per_chunk, (number + 1) * self._runs_per_chunk
        ):
            trial, moment = self.lab.trial(position), Moment(position.stage, position.cycle)
            kinds, counts = kinds_of(trial), tally.setdefault(position.model, {})
            count = OutcomeCount(dict.fromkeys(kinds, 1), dict.fromkeys(kinds, moment))
            counts[trial.address] = counts.get(trial.address, OutcomeCount()) + count
        return tally

    def _positions(self, start: int, stop: int) -> Iterable[FaultPosition]:
        """The positions of the runs from `start` up to `stop`.

        The runs of all models are numbered in one sequence, a model after another.
        """
        for positions, chosen in self._plan:
            yield from map(positions.__getitem__, chosen[max(start, 0) : max(stop, 0)])
            start, stop = start - len(chosen), stop - len(chosen)


class _PositionList:
    """The positions of one model. There may be very many, so each field has a compact array."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._stages = array("B")
        self._cycles = array("Q")
        self._variants = array("H")

    def append(self, position: FaultPosition) -> None:
        self._stages.append(position.stage)
        self._cycles.append(position.cycle)
        self._variants.append(position.variant)

    def __len__(self) -> int:
        return len(self._cycles)

    def __getitem__(self, index: int) -> FaultPosition:
        stage, cycle, variant = self._stages[index], self._cycles[index], self._variants[index]
        return FaultPosition(self._model, stage, cycle, variant)
