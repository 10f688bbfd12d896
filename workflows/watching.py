"""Runs that someone watches: `run --trace`, `run --vcd` and `debug`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from io import TextIOWrapper
from pathlib import Path

from ..analysis.debugging.code import CodeMap
from ..analysis.debugging.debugger import Debugger
from ..analysis.debugging.values import Known, VariableWatcher
from ..build_folder.contents import RomContents
from ..files.outputs import OutputFile, OutputKind, require_outside
from ..jobs.job import Given, Job, JobResult, judged, only_job
from ..jobs.job_files import jobs_in
from ..simulator import Peripheral, Result, follower_for
from ..simulator.following import Follower, Observer
from ..simulator.picoblaze.peripheral import ScheduledInterrupts
from ..simulator.tracing import Executed

Tracer = Callable[[CodeMap, Executed, Sequence[Known]], None]
"""Is told of each instruction, with the names of what it wrote."""
_WAVES = OutputKind("waveform", rb"\$scope\s+module\s+\w*ucurve_bench\s", "give --vcd another name")


class Watched:
    """One entry of a ROM, on cores of its own."""

    def __init__(
        self, contents: RomContents, entry: str | None, max_cycles: int, interrupts: Sequence[int]
    ) -> None:
        if interrupts:
            contents.require_ports()
        self._contents, self._image, self._entry = contents, contents.image, contents.entry(entry)
        self._max_cycles, self._interrupts = max_cycles, interrupts
        self._maker = contents.job_maker(self._entry)
        self._code = CodeMap(self._image, contents.disassembly.rows(), contents.made.sources)

    def run_jobs(
        self,
        file: Path | None,
        values: Mapping[str, Given],
        peripheral: Peripheral | None,
        tracer: Tracer | None,
        vcd: Path | None,
    ) -> Iterator[JobResult]:
        follower = follower_for(self._image, peripheral)
        named = VariableWatcher(follower)
        observers = [named, *([_Tracing(tracer, self._code, named)] if tracer else [])]
        jobs = jobs_in(self._maker, file, values)
        if not vcd:
            for job in jobs:
                yield self.judged(
                    job, follower.run(self._entry, job.inputs, self._max_cycles, observers)
                )
            return
        from ..analysis.debugging.waves import Touched, Waves

        job = only_job(jobs)
        run = self._entry, job.inputs, self._max_cycles
        with self._waves_output(vcd, [file] if file else []).open() as stream:
            rehearsal = follower_for(self._image, ScheduledInterrupts(self._interrupts))
            rehearsal.run(*run, [touched := Touched(rehearsal)])
            text = TextIOWrapper(stream, "utf-8", newline="\n")
            waves = Waves(text, follower, self._code, named, touched.places)
            result = follower.run(*run, [*observers, waves])
            waves.end(result.cycles)
            text.detach()
        yield self.judged(job, result)

    def cosim(
        self,
        file: Path | None,
        values: Mapping[str, Given],
        simulator: str | None,
        rtl: Path | None,
        vcd: Path,
    ) -> JobResult:
        """As `Rom.cosim`, with the Verilog's own waves."""
        from ..hardware.cosim import cosimulate
        from .rtl import verilog

        image, job = self._image, only_job(jobs_in(self._maker, file, values))
        design = verilog(image, self._contents.made.name, rtl)
        limits = self._max_cycles, simulator
        inputs = [file] if file else []
        if rtl:
            inputs += [rtl / name for name in design.files]
        with self._waves_output(vcd, inputs).open() as stream:
            (result,) = cosimulate(
                image, design, self._entry, [job.inputs], *limits, self._interrupts, stream
            )
        return self.judged(job, result)

    def debugger(
        self, values: Mapping[str, Given]
    ) -> tuple[Debugger, Callable[[Result], JobResult]]:
        """With what judges the result. A random input stays the same from run to run."""
        job = only_job(jobs_in(self._maker, None, values))

        def new_follower() -> Follower:
            return follower_for(self._image, ScheduledInterrupts(self._interrupts))

        debugger = Debugger(new_follower, self._code, self._entry, job.inputs, self._max_cycles)
        return debugger, partial(self.judged, job)

    def judged(self, job: Job, result: Result) -> JobResult:
        return judged(job, self._contents.located(result))

    def _waves_output(self, vcd: Path, inputs: Sequence[Path]) -> OutputFile:
        made = self._contents.made
        secrets = [port.name for port in self._entry.inputs if port.secret or port.random]
        require_outside(made.folder, vcd, secrets, "give --vcd a file outside it")
        return OutputFile(vcd, _WAVES, [*made.read, *inputs])


class _Tracing(Observer):
    def __init__(self, tracer: Tracer, code: CodeMap, values: VariableWatcher) -> None:
        self._tracer, self._code, self._values = tracer, code, values

    def after(self, step: Executed) -> None:
        written = [known for known in self._values.fresh if known.place in step.writes]
        self._tracer(self._code, step, written)
