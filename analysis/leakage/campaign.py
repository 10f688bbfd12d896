"""Traces, as work for a campaign. Even rows have the fixed job, and odd rows a random one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy
from msgspec import Struct
from numpy.typing import NDArray

from ...diagnostics import UserError
from ...isa import Entry
from ...isa.refusals import Fault
from ...simulator import Result, probe_for
from ...simulator.fetching import still_running
from ...simulator.probing import ProbedStep
from ..subjects import CampaignSubject, Job
from .models import MODELS

SAMPLE = numpy.dtype("<f4")
_PILOT_ROWS = 16
"""The longest of these decides how many samples every trace has."""
_CHUNK_ROWS, _CHUNK_SAMPLES = 16, 1 << 20


class Census(Struct, frozen=True):
    """Of the rows so far."""

    rows: int = 0
    shortest: int = 1 << 62
    longest: int = 0
    cut: int = 0
    refused: int = 0
    """Those whose status is not `ok`."""

    def __add__(self, other: "Census") -> "Census":
        lengths = min(self.shortest, other.shortest), max(self.longest, other.longest)
        counts = self.cut + other.cut, self.refused + other.refused
        return Census(self.rows + other.rows, *lengths, *counts)


class Batch(NamedTuple):
    traces: NDArray[numpy.float32]
    census: Census


class LeakageCampaign:
    def __init__(
        self,
        subject: CampaignSubject,
        model: str,
        varied: Sequence[str],
        noise: float,
        rows: int,
        samples: int | None = None,
    ) -> None:
        self.subject, self.rows = subject, rows
        self._model, self._varied, self._noise = model, tuple(varied), noise
        self.identity = subject.fingerprint(model, self._varied, noise, rows)
        self._fixed = subject.job()
        self._probe = probe_for(subject.image)
        self._blank = self._probe.checkpoint()
        pilots = range(min(rows, _PILOT_ROWS))
        self.samples = samples or max(len(self.addresses(row)) for row in pilots)
        self._chunk = max(1, min(_CHUNK_ROWS, _CHUNK_SAMPLES // self.samples))
        self.chunks = -(-rows // self._chunk)

    def __reduce__(self) -> tuple[Any, ...]:
        settings = self._model, self._varied, self._noise, self.rows, self.samples
        return LeakageCampaign, (self.subject, *settings)

    def job(self, row: int) -> Job:
        """The `random` inputs are new in every row, unless they were given."""
        subject = self.subject
        fresh = [p.name for p in subject.ports if p.random and p.name not in subject.given]
        return subject.redrawn(
            self._fixed, [*fresh, *self._varied * (row % 2)], subject.random(row)
        )

    def addresses(self, row: int) -> list[int]:
        """Of the instruction behind each sample."""
        parts, join, _ = self._follow(row, lambda steps: (step.address for step in steps))
        return max(parts, key=len) + join

    def run(self, number: int) -> Batch:
        rows = range(self.rows)[number * self._chunk : (number + 1) * self._chunk]
        traces, census = numpy.zeros((len(rows), self.samples), SAMPLE), Census()
        for trace, row in zip(traces, rows, strict=True):
            parts, join, result = self._follow(row, MODELS[self._model].samples)
            clean = [*map(sum, zip_longest(*parts, fillvalue=0)), *join]  # the parts run at once
            trace[: len(clean)] = clean[: self.samples]
            generator = numpy.random.default_rng(self.subject.random("noise", row).getrandbits(128))
            trace += generator.normal(0, self._noise, self.samples).astype(SAMPLE)
            is_cut, is_refused = len(clean) > self.samples, result.status != "ok"
            census += Census(1, len(clean), len(clean), int(is_cut), int(is_refused))
        return Batch(traces, census)

    def _follow(
        self, row: int, measure: Callable[[Iterable[ProbedStep]], Iterable[int]]
    ) -> tuple[list[list[int]], list[int], Result]:
        """The measures of each datapath, those of the join if there is one, and the result."""
        subject, probe = self.subject, self._probe
        parts, results = list[list[int]](), list[Result]()
        for inputs in reversed(subject.parts(self.job(row))):  # the first goes on to the join
            probe.restore(self._blank)
            parts.insert(0, list(measure(self._steps(subject.entry, inputs, row))))
            results.insert(0, probe.result())
        if isinstance(sequel := subject.joining(results), Result):
            return parts, [], sequel
        assert subject.splitting
        return (
            parts,
            list(measure(self._steps(subject.splitting.join, sequel, row))),
            probe.result(),
        )

    def _steps(self, entry: Entry, inputs: Job, row: int) -> Iterator[ProbedStep]:
        probe, limit = self._probe, self.subject.max_cycles
        probe.load_job(entry, inputs)
        try:
            while not probe.has_ended:
                if probe.cycle >= limit:
                    raise still_running(limit)
                yield probe.step()
            probe.result()
        except Fault as fault:
            hint = "the program must run to its end for any value of the inputs that vary"
            raise UserError(f"the job of trace {row} fails: {fault}", hint=hint) from None
