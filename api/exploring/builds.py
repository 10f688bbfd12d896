"""A worker's part of a sweep: builds one variant, and finds its cycles."""

import signal
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from ...analysis.samples import ordinary_job
from ...diagnostics import InternalError, UserError, limits, printable, reading_copies
from ...hardware.synthesis import Circuit
from ...isa import Entry, Target
from ..building import build
from ..contents import Contents
from ..jobs import Given, Job
from ..modes import Mode
from ..rom import Rom, contents_of
from .grid import Grid

_LONGEST_HINT = 120
_one_build_at_a_time = threading.Lock()
"""The compiler sets the interpreter's recursion limit, which a Dask worker's threads share."""


@dataclass(frozen=True)
class Timing:
    entry: str
    datapaths: int | None
    cycles: float | None
    varies: bool
    error: str | None = None


@dataclass(frozen=True)
class Built:
    target: Target
    curve: str | None
    field_bits: int
    words: int
    timings: list[Timing]
    circuit: Circuit | None
    """Our Verilog for the target. It cannot be built for every one."""
    why_no_circuit: str | None
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    message: str
    """On one line."""
    error: UserError | None
    """None if ucurve itself is at fault."""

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
    grid: Grid
    programs: Sequence[str]
    routines: Sequence[str]
    level: int | str
    values: Mapping[str, Given]
    datapaths: Sequence[int | None]

    @property
    def given_secrets(self) -> list[str]:
        """Which inputs are secret is not known before the builds, so all count."""
        return list(self.values)

    @property
    def chunks(self) -> int:
        return len(self.grid.variants)

    def run(self, number: int) -> Built | Failure:
        with _one_build_at_a_time, reading_copies(self.grid.copies):
            try:
                return self._measured(self._rom(number))
            except Exception as error:  # whatever it is, the other builds go on
                return Failure.of(error)

    def _rom(self, number: int) -> Rom:
        variant = self.grid.variants[number]
        with _no_interrupt_lost():
            return build(
                variant.source,
                variant.target,
                curve=variant.curve,
                program=self.programs,
                routine=self.routines,
                level=self.level,
                parameters=variant.parameters,
                overrides=variant.overrides,
            )

    def _measured(self, rom: Rom) -> Built:
        contents = contents_of(rom)
        image = contents.image
        entries = image.entries if self.programs or self.routines else image.entries[:1]
        timings = [
            self._timing(contents, entry, count) for entry in entries for count in self.datapaths
        ]
        try:
            circuit, why_not = Circuit.of(image), None
        except UserError as error:
            circuit, why_not = None, error.diagnostics[0].message
        bits = image.field.bits if image.field else 0
        return Built(
            image.target, rom.curve, bits, rom.words, timings, circuit, why_not, tuple(rom.warnings)
        )

    def _timing(self, contents: Contents, entry: Entry, datapaths: int | None) -> Timing:
        constant = contents.surveyed.constant_cycles(entry)
        varies = constant is None
        try:
            if datapaths is None and not (varies and self.values):
                cycles = constant
            else:
                cycles = _simulated(contents, entry, self._job(contents, entry, varies), datapaths)
        except UserError as error:
            return Timing(entry.name, datapaths, None, varies, Failure.of(error).message)
        return Timing(entry.name, datapaths, cycles, varies)

    def _job(self, contents: Contents, entry: Entry, varies: bool) -> Job:
        """Where the time depends on the inputs, only the `random` ones are drawn for the user."""
        drawn = ordinary_job(contents.image, entry, contents.order, Random(0))
        inputs = {port.name: drawn[port.name] for port in entry.inputs if port.random or not varies}
        maker = contents.job_maker(entry)
        given = {maker.require(name, None) for name in self.values}
        for port in entry.inputs:
            if port.default is None and port.name not in {*inputs, *given}:
                raise UserError(f"the input `{port.name}` has no value", hint="set it with --input")
        return maker.plain_job(self.values, inputs)


def _simulated(contents: Contents, entry: Entry, job: Job, datapaths: int | None) -> float:
    """With datapaths: the cycles for each result of one batch, the bus included."""
    if datapaths is None:
        result = contents.core.run(entry, job.inputs, limits.MAX_CYCLES)
    else:
        system = Mode(contents.image, entry, contents.made.recipe.curve, None, datapaths)
        *_, (_, result) = system.run([job] * datapaths, limits.MAX_CYCLES)
    if result.status != "ok":
        message = f"the job that was to be timed ended as `{result.status}`"
        raise UserError(message, hint=result.error or "give other values with --input")
    return result.cycles if datapaths is None else (result.delivered_at or 0) / datapaths


@contextmanager
def _no_interrupt_lost() -> Generator[None]:
    """A build takes Ctrl-C as the end of its search and goes on, but a sweep must end."""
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
