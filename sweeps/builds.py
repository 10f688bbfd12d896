"""A worker's part of a sweep: builds one variant, and finds its cycles."""

import signal
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from ..analysis.samples import ordinary_job
from ..build_folder.contents import RomContents
from ..diagnostics import InternalError, UserError, limits, printable
from ..hardware.synthesis import SynthesisInput
from ..isa import Entry, Target
from ..jobs.job import Given, Job
from ..workflows.building import BuildOptions, build_contents
from ..workflows.modes import CoprocessorMode
from .grid import Grid

_LONGEST_HINT = 120
_one_build_at_a_time = threading.Lock()
"""Keeps the threads of a Dask worker from building at once.

A build raises and restores Python's recursion limit, which all threads share.
"""


@dataclass(frozen=True)
class EntryTiming:
    """The cycles of one entry on one number of datapaths, or why it could not be timed."""

    entry: str
    datapaths: int | None
    cycles: float | None
    varies: bool
    error: str | None = None


@dataclass(frozen=True)
class Built:
    """What a sweep keeps of a build."""

    target: Target
    curve: str | None
    field_bits: int
    words: int
    timings: list[EntryTiming]
    circuit: SynthesisInput | None
    """Our Verilog for the target, if there is any for it."""
    why_no_circuit: str | None
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    """A build that has failed."""

    message: str
    """The error on one line."""
    error: UserError | None
    """The error itself, or None if ucurve is at fault."""

    @staticmethod
    def of(error: Exception) -> "Failure":
        if not isinstance(error, UserError):
            what = " ".join(str(error).split()) if isinstance(error, InternalError) else repr(error)
            return Failure(printable(f"internal error: {what}"), None)
        first = error.diagnostics[0]
        place = f"{first.span}: " if first.span and first.span.source.path else ""
        hint = f"; {first.hint}" if first.hint and len(first.hint) <= _LONGEST_HINT else ""
        return Failure(printable(place + first.message + hint), error)


@dataclass(frozen=True)
class Builds:
    """The variants of a grid as work in chunks, one build each."""

    grid: Grid
    programs: Sequence[str]
    routines: Sequence[str]
    level: str
    values: Mapping[str, Given]
    datapaths: Sequence[int | None]

    @property
    def given_secrets(self) -> list[str]:
        """The inputs that must not reach a cluster in the clear (see `campaigns/cluster.py`).

        All given inputs count, because only a build shows which are secret.
        """
        return list(self.values)

    @property
    def chunks(self) -> int:
        return len(self.grid.variants)

    def run(self, number: int) -> Built | Failure:
        with _one_build_at_a_time:
            try:
                return self._measured(self._build(number))
            except Exception as error:  # whatever it is, the other builds go on
                return Failure.of(error)

    def _build(self, number: int) -> RomContents:
        variant = self.grid.variants[number]
        options = BuildOptions(
            variant.source,
            variant.target,
            variant.curve,
            programs=self.programs,
            routines=self.routines,
            level=self.level,
            parameters=variant.parameters,
            overrides=variant.overrides,
            overlay=self.grid.copies,
        )
        with _no_interrupt_lost():
            return build_contents(options)

    def _measured(self, contents: RomContents) -> Built:
        image = contents.image
        entries = image.entries if self.programs or self.routines else image.entries[:1]
        timings = [
            self._timing(contents, entry, count) for entry in entries for count in self.datapaths
        ]
        try:
            circuit, why_not = SynthesisInput.of(image), None
        except UserError as error:
            circuit, why_not = None, error.diagnostics[0].message
        bits = image.field.bits if image.field else 0
        curve = contents.provenance.recipe.curve
        return Built(
            target=image.target,
            curve=curve.name if curve else None,
            field_bits=bits,
            words=image.words,
            timings=timings,
            circuit=circuit,
            why_no_circuit=why_not,
            warnings=tuple(contents.warnings),
        )

    def _timing(self, contents: RomContents, entry: Entry, datapaths: int | None) -> EntryTiming:
        constant = contents.surveyed.constant_cycles(entry)
        varies = constant is None
        try:
            if datapaths is None and not (varies and self.values):
                cycles = constant
            else:
                cycles = _simulated(contents, entry, self._job(contents, entry, varies), datapaths)
        except UserError as error:
            return EntryTiming(entry.name, datapaths, None, varies, Failure.of(error).message)
        return EntryTiming(entry.name, datapaths, cycles, varies)

    def _job(self, contents: RomContents, entry: Entry, varies: bool) -> Job:
        """The job to time.

        If the entry's cycles are fixed, any inputs will do, and those not given are drawn. If they
        vary, only the `random` inputs are drawn, and the others must be given or have defaults.
        """
        drawn = ordinary_job(contents.image, entry, contents.order, Random(0))
        inputs = {port.name: drawn[port.name] for port in entry.inputs if port.random or not varies}
        maker = contents.job_maker(entry)
        given = {maker.require(name, None) for name in self.values}
        for port in entry.inputs:
            if port.default is None and port.name not in {*inputs, *given}:
                raise UserError(f"the input `{port.name}` has no value", hint="set it with --input")
        return maker.plain_job(self.values, inputs)


def _simulated(contents: RomContents, entry: Entry, job: Job, datapaths: int | None) -> float:
    """The cycles of a job, by simulation.

    With `datapaths`, each datapath gets a copy of the job. The answer is then the cycle in which
    the host's bus delivers the last result, divided by the number of datapaths.
    """
    if datapaths is None:
        result = contents.core.run(entry, job.inputs, limits.MAX_CYCLES)
    else:
        system = CoprocessorMode(
            contents.image, entry, contents.provenance.recipe.curve, None, datapaths
        )
        *_, (_, result) = system.run([job] * datapaths, limits.MAX_CYCLES)
    if result.status != "ok":
        message = f"the job that was to be timed ended as `{result.status}`"
        raise UserError(message, hint=result.error or "give other values with --input")
    return result.cycles if datapaths is None else (result.delivered_at or 0) / datapaths


@contextmanager
def _no_interrupt_lost() -> Generator[None]:
    """Raise `KeyboardInterrupt` after the block if Ctrl-C was pressed within it.

    A build takes Ctrl-C as the end of its search and goes on, but a sweep must end.
    """
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if interrupted.is_set():
            raise KeyboardInterrupt
