"""Many trials, as work for a campaign. They are counted by address, and then forgotten."""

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
"""Those of the harmless runs that are safe errors, and those of the hung that broke a rule."""
KINDS = (*OUTCOMES, SAFE, UNDEFINED)

CHUNK = 64


class OutcomeCount(Struct, frozen=True):
    kinds: dict[str, int] = {}
    first: dict[str, Moment] = {}
    """The earliest of each kind."""

    @property
    def runs(self) -> int:
        return sum(self.kinds.get(outcome, 0) for outcome in OUTCOMES)

    def __add__(self, other: "OutcomeCount") -> "OutcomeCount":
        first = other.first | {k: min(m, other.first.get(k, m)) for k, m in self.first.items()}
        return OutcomeCount(dict(Counter(self.kinds) + Counter(other.kinds)), first)


Tally = dict[str, dict[int, OutcomeCount]]
"""By model, and by the address of the instruction that was hit."""


def merged(total: Tally, part: Tally) -> Tally:
    total = dict(total)
    for model, counts in part.items():
        known = total.get(model, {})
        total[model] = known | {at: known.get(at, OutcomeCount()) + n for at, n in counts.items()}
    return total


def kinds_of(trial: Trial) -> list[str]:
    if trial.witness:
        return [trial.outcome, SAFE]
    if trial.broken_rule:
        return [trial.outcome, UNDEFINED]
    return [trial.outcome]


class FaultCampaign:
    """Each model at all of its positions, or at a seeded `sample` of them."""

    def __init__(
        self,
        subject: CampaignSubject,
        models: Sequence[str],
        sample: int | None = None,
        bit: int | None = None,
        chunk: int = CHUNK,
    ) -> None:
        self._settings = subject, tuple(models), sample, bit, chunk
        self._chunk = chunk
        self.identity = subject.fingerprint(*self._settings[1:])
        self.lab = Lab(subject, bit)
        found = {model: _Positions(model) for model in models}
        for position in self.lab.positions(models):
            found[position.model].append(position)
        self.positions = {model: len(each) for model, each in found.items()}
        """How many each model has, sampled or not."""
        self._plan: list[tuple[_Positions, Sequence[int]]] = []
        for model, each in found.items():
            chosen: Sequence[int] = range(len(each))
            if sample is not None and sample < len(each):
                chosen = array("q", sorted(subject.random("sample", model).sample(chosen, sample)))
            self._plan.append((each, chosen))
        self.runs = sum(len(chosen) for _, chosen in self._plan)
        self.chunks = -(-self.runs // chunk)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker makes its own checkpoints."""
        return FaultCampaign, self._settings

    def run(self, number: int) -> Tally:
        tally: Tally = {}
        for position in self._positions(number * self._chunk, (number + 1) * self._chunk):
            trial, moment = self.lab.trial(position), Moment(position.stage, position.cycle)
            kinds, counts = kinds_of(trial), tally.setdefault(position.model, {})
            count = OutcomeCount(dict.fromkeys(kinds, 1), dict.fromkeys(kinds, moment))
            counts[trial.address] = counts.get(trial.address, OutcomeCount()) + count
        return tally

    def _positions(self, start: int, stop: int) -> Iterable[FaultPosition]:
        for positions, chosen in self._plan:
            yield from map(positions.__getitem__, chosen[max(start, 0) : max(stop, 0)])
            start, stop = start - len(chosen), stop - len(chosen)


class _Positions:
    """Those of one model, in eight bytes each."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._packed = array("Q")

    def append(self, position: FaultPosition) -> None:
        self._packed.append(position.cycle << 16 | position.variant << 2 | position.stage)

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: int) -> FaultPosition:
        packed = self._packed[index]
        return FaultPosition(self._model, packed & 3, packed >> 16, packed >> 2 & 0x3FFF)
