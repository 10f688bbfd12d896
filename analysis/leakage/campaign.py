"""Simulates the power traces of a leakage campaign, in chunks that can run in parallel.

A *row* is one trace, from one job. Even rows have the fixed job, and odd rows a random one.

A coprocessor may *split* a job: two datapaths each run a *part* of the scalar, and then a further
entry, the *join*, adds their results. Any other job has one part and no join.
"""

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
"""How many rows are run first. The longest of them decides how many samples every trace has."""
_CHUNK_ROWS, _CHUNK_SAMPLES = 16, 1 << 20
"""The most rows and the most samples in a chunk. A chunk still has at least one row."""


class Census(Struct, frozen=True):
    """Counts over a set of traces, and the range of their lengths before any was cut or padded."""

    rows: int = 0
    shortest: int = 1 << 62
    longest: int = 0
    cut: int = 0
    """The number of runs that were longer than a trace."""
    refused: int = 0
    """The number of runs whose status was not `ok`."""

    def __add__(self, other: "Census") -> "Census":
        return Census(
            rows=self.rows + other.rows,
            shortest=min(self.shortest, other.shortest),
            longest=max(self.longest, other.longest),
            cut=self.cut + other.cut,
            refused=self.refused + other.refused,
        )


class Batch(NamedTuple):
    """The traces of one chunk."""

    traces: NDArray[numpy.float32]
    census: Census


class _Measured(NamedTuple):
    """One job's run, with a number for each instruction: its noiseless sample, or its address."""

    parts: list[list[int]]
    """The numbers of each datapath. The datapaths run at the same time."""
    join: list[int]
    """The numbers of the join that follows a split job. Other jobs have none."""
    result: Result


class LeakageCampaign:
    """Makes `rows` traces, with Gaussian noise whose standard deviation is `noise`.

    `varied` names the inputs that are drawn anew in each odd row. The class implements the protocol
    `campaigns.work.Work`, so `run` takes the number of a chunk.
    """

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
        self._rows_per_chunk = max(1, min(_CHUNK_ROWS, _CHUNK_SAMPLES // self.samples))
        self.chunks = -(-rows // self._rows_per_chunk)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles only the settings. A worker makes its own probe, the core that it steps."""
        settings = self._model, self._varied, self._noise, self.rows, self.samples
        return LeakageCampaign, (self.subject, *settings)

    def job(self, row: int) -> Job:
        """The job of a row. The `random` inputs are new in every row, unless they were given."""
        subject = self.subject
        redrawn = [p.name for p in subject.ports if p.random and p.name not in subject.given]
        if row % 2 == 1:
            redrawn += self._varied
        return subject.redrawn(self._fixed, redrawn, subject.random(row))

    def addresses(self, row: int) -> list[int]:
        """The address of the instruction behind each sample of a row."""
        run = self._measure(row, lambda steps: (step.address for step in steps))
        return max(run.parts, key=len) + run.join

    def run(self, number: int) -> Batch:
        """Simulates the traces of one chunk, cut or padded to `samples`, and adds the noise."""
        rows = range(self.rows)[number * self._rows_per_chunk : (number + 1) * self._rows_per_chunk]
        traces, census = numpy.zeros((len(rows), self.samples), SAMPLE), Census()
        for trace, row in zip(traces, rows, strict=True):
            run = self._measure(row, MODELS[self._model].samples)
            # The datapaths draw power at the same time, so their samples add up.
            clean = [sum(at_once) for at_once in zip_longest(*run.parts, fillvalue=0)] + run.join
            trace[: len(clean)] = clean[: self.samples]
            generator = numpy.random.default_rng(self.subject.random("noise", row).getrandbits(128))
            trace += generator.normal(0, self._noise, self.samples).astype(SAMPLE)
            census += Census(
                rows=1,
                shortest=len(clean),
                longest=len(clean),
                cut=1 if len(clean) > self.samples else 0,
                refused=0 if run.result.status == "ok" else 1,
            )
        return Batch(traces, census)

    def _measure(
        self, row: int, measure: Callable[[Iterable[ProbedStep]], Iterable[int]]
    ) -> _Measured:
        """Runs a row's job, and applies `measure` to the steps of each part and of the join."""
        subject, probe = self.subject, self._probe
        parts: list[list[int]] = []
        results: list[Result] = []
        # The first part runs last, because the join goes on with what that part left in the probe.
        for inputs in reversed(subject.parts(self.job(row))):
            probe.restore(self._blank)
            parts.insert(0, list(measure(self._steps(subject.entry, inputs, row))))
            results.insert(0, probe.result())
        # `sequel` is the job's final result, or else the inputs of the join.
        sequel = subject.joining(results)
        if isinstance(sequel, Result):
            return _Measured(parts, [], sequel)
        assert subject.splitting
        join = list(measure(self._steps(subject.splitting.join, sequel, row)))
        return _Measured(parts, join, probe.result())

    def _steps(self, entry: Entry, inputs: Job, row: int) -> Iterator[ProbedStep]:
        probe, limit = self._probe, self.subject.max_cycles
        probe.load_job(entry, inputs)
        try:
            while not probe.has_ended:
                if probe.cycle >= limit:
                    raise still_running(limit)
                yield probe.step()
            probe.result()  # reading the outputs may raise a `Fault` too
        except Fault as fault:
            hint = "the program must run to its end for any value of the inputs that vary"
            raise UserError(f"the job of trace {row} fails: {fault}", hint=hint) from None
