"""Runs that someone watches: `run --trace`, `run --vcd` and `debug`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from io import TextIOWrapper
from pathlib import Path

from ..analysis.debugging.code import CodeMap
from ..analysis.debugging.debugger import Debugger
from ..analysis.debugging.values import Known, VariableWatcher
from ..build_folder.contents import RomContents
from ..jobs.job import Given, Job, JobResult, only_job
from ..jobs.job_files import jobs_in
from ..simulator import Peripheral, Result, follower_for
from ..simulator.following import Follower, Observer
from ..simulator.picoblaze.peripheral import ScheduledInterrupts
from ..simulator.tracing import Executed
from .waveforms import waveform_file

Tracer = Callable[[CodeMap, Executed, Sequence[Known]], None]
"""A function that is told of each executed instruction, and of the variables that it wrote."""


class Watched:
    """One entry of a ROM, run on new cores that observers follow step by step."""

    def __init__(
        self, contents: RomContents, entry: str | None, max_cycles: int, interrupts: Sequence[int]
    ) -> None:
        if interrupts:
            contents.require_ports()
        self._contents, self._image, self._entry = contents, contents.image, contents.entry(entry)
        self._max_cycles, self._interrupts = max_cycles, interrupts
        self._maker = contents.job_maker(self._entry)
        self._code = CodeMap(self._image, contents.disassembly.rows(), contents.provenance.sources)

    def run_jobs(
        self,
        file: Path | None,
        values: Mapping[str, Given],
        peripheral: Peripheral | None,
        tracer: Tracer | None,
        vcd: Path | None,
    ) -> Iterator[JobResult]:
        """Run jobs, and tell `tracer` of each step. With `vcd`, there must be exactly one job."""
        follower = follower_for(self._image, peripheral)
        variables = VariableWatcher(follower)
        observers: list[Observer] = [variables]
        if tracer:
            observers.append(_Tracing(tracer, self._code, variables))
        jobs = jobs_in(self._maker, file, values)
        if not vcd:
            for job in jobs:
                yield self._contents.judged(job, self._run(follower, job, observers))
            return
        from ..analysis.debugging.waves import Touched, Waves

        job = only_job(jobs)
        output = waveform_file(self._contents, self._entry, vcd, [file] if file else [])
        with output.open() as stream:
            # A VCD file declares its signals first, so an extra run finds the places that are used.
            rehearsal = self._new_follower()
            touched = Touched(rehearsal)
            self._run(rehearsal, job, [touched])
            text = TextIOWrapper(stream, "utf-8", newline="\n")
            waves = Waves(text, follower, self._code, variables, touched.places)
            result = self._run(follower, job, [*observers, waves])
            waves.end(result.cycles)
            text.detach()
        yield self._contents.judged(job, result)

    def debugger(
        self, values: Mapping[str, Given]
    ) -> tuple[Debugger, Callable[[Result], JobResult]]:
        """A debugger for one job, and the function that judges the result of each of its runs.

        A `random` input is drawn once, and so stays the same from run to run.
        """
        job = only_job(jobs_in(self._maker, None, values))
        debugger = Debugger(
            self._new_follower, self._code, self._entry, job.inputs, self._max_cycles
        )
        return debugger, partial(self._contents.judged, job)

    def _new_follower(self) -> Follower:
        return follower_for(self._image, ScheduledInterrupts(self._interrupts))

    def _run(self, follower: Follower, job: Job, observers: Sequence[Observer]) -> Result:
        return follower.run(self._entry, job.inputs, self._max_cycles, observers)


class _Tracing(Observer):
    def __init__(self, tracer: Tracer, code: CodeMap, values: VariableWatcher) -> None:
        self._tracer, self._code, self._values = tracer, code, values

    def after(self, step: Executed) -> None:
        written = [known for known in self._values.fresh if known.place in step.writes]
        self._tracer(self._code, step, written)
