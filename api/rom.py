"""A finished ROM: run it, save it as a build folder, load it again."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..assembler import Disassembly, disassembly_of
from ..assembler.formats.strict_memh import read_memh
from ..diagnostics import (
    Source,
    Span,
    UserError,
    did_you_mean,
    files_read,
    limits,
    noting_reads,
    read_source,
)
from ..isa import Entry, Image, Memory, PicoblazeTarget
from ..simulator import Core, Peripheral, Result, core_for
from . import manifest
from .folder import finish_interrupted
from .job_files import jobs_in
from .jobs import Given, Job, JobMaker, JobResult, job_maker, judged
from .names import is_inside
from .provenance import Provenance
from .saving import save_build
from .sources import FOLDER
from .verifying import Verification, verify

if TYPE_CHECKING:
    from ..simulator.picoblaze.core import PicoblazeCore

StrPath = str | os.PathLike[str]


class Rom:
    """Made by `build`, `asm` and `load`. Its data memory lasts from one run to the next."""

    def __init__(
        self,
        image: Image,
        made: Provenance,
        warnings: Sequence[str] = (),
        is_by_hand: bool = False,
        surveyor: Core | None = None,
    ) -> None:
        """`surveyor` is a used core, which has already found what holds for every run."""
        self.warnings = list(warnings)
        self._image = image
        self._made = made
        self._surveyor = surveyor
        self._recipe = made.recipe
        if is_by_hand:
            self._warn_of_certain_errors()

    @property
    def name(self) -> str:
        """The name of its first entry."""
        return self._image.entries[0].name

    @property
    def target(self) -> str:
        return self._image.target.name

    @property
    def curve(self) -> str | None:
        return self._recipe.curve and self._recipe.curve.name

    @property
    def words(self) -> int:
        return self._image.words

    @property
    def cycles(self) -> int | None:
        """What the first entry takes for every input that it accepts; None if that varies."""
        return self._surveyed.constant_cycles(self._entry(None))

    @property
    def entries(self) -> dict[str, int | None]:
        """The `cycles` of each, by its name."""
        return {each.name: self._surveyed.constant_cycles(each) for each in self._image.entries}

    @property
    def curves(self) -> list[str]:
        """Those that its program serves with their own data, if it was built for any curve."""
        return list(self._recipe.curves)

    @property
    def cycles_per_iteration(self) -> int | None:
        """The period of the loop, if the compiler scheduled one."""
        return self._recipe.schedule and self._recipe.schedule.cycles_per_iteration

    @property
    def lower_bound(self) -> int | None:
        """No schedule has a shorter iteration, or without a loop a shorter run."""
        return self._recipe.schedule and self._recipe.schedule.lower_bound

    @property
    def assembly(self) -> str:
        return self._made.assembly or self._disassembly.assembly()

    def attach(self, peripheral: Peripheral | None) -> None:
        """Connect hardware to a PicoBlaze's ports, for all runs from now on."""
        self._require_ports()
        cast("PicoblazeCore", self._core).peripheral = peripheral

    @property
    def has_ports(self) -> bool:
        return type(self._image.target) is PicoblazeTarget

    def run(
        self,
        inputs: Mapping[str, Given] | None = None,
        *,
        entry: str | None = None,
        max_cycles: int = limits.MAX_CYCLES,
        mode: str | int | None = None,
    ) -> Result:
        """Simulate one job. Inputs that are left out take their defaults."""
        maker, simulate = self._simulation(entry, max_cycles, mode, None)
        job = maker.job((name, value, None) for name, value in (inputs or {}).items())
        if job.expected or job.expected_status:
            name = next(iter(job.expected), "status")
            raise UserError(f"`{name}` is not an input", hint="compare it in the result")
        ((_, result),) = simulate([job])
        return self._located(result)

    def run_jobs(
        self,
        file: StrPath | None = None,
        values: Mapping[str, Given] | None = None,
        *,
        entry: str | None = None,
        max_cycles: int = limits.MAX_CYCLES,
        mode: str | int | None = None,
        datapaths: int | None = None,
    ) -> Iterator[JobResult]:
        """Simulate each row of a job file, or one job without a file. All jobs share `values`.

        With `mode` or `datapaths`, they run on a new system of coprocessors with the host's bus.
        """
        maker, simulate = self._simulation(entry, max_cycles, mode, datapaths)
        return self._judged(simulate(jobs_in(maker, file, values)))

    def cosim(
        self,
        file: StrPath | None = None,
        values: Mapping[str, Given] | None = None,
        *,
        entry: str | None = None,
        max_cycles: int = limits.MAX_CYCLES,
        interrupts: Sequence[int] = (),
        simulator: str | None = None,
        rtl: StrPath | None = None,
    ) -> Iterator[JobResult]:
        """As `run_jobs`, on a new Verilog core and a new simulator. A difference is an error."""
        from ..hardware.cosim import cosimulate
        from .rtl import verilog

        if interrupts:
            self._require_ports()
        image, chosen = self._image, self._entry(entry)
        jobs = list(jobs_in(job_maker(image, chosen), file, values))
        design, inputs = verilog(image, self._made.name, rtl), [job.inputs for job in jobs]
        results = cosimulate(image, design, chosen, inputs, max_cycles, simulator, interrupts)
        return self._judged(zip(jobs, results, strict=False))

    def verify(self, *, max_cycles: int = limits.MAX_CYCLES) -> Verification:
        """Prove that the words compute what the source says, and decide constant time."""
        return verify(self._image, self._made, self._disassembly, max_cycles)

    def faults(
        self,
        values: Mapping[str, Given] | None = None,
        *,
        models: Iterable[str] = (),
        sample: int | None = None,
        bit: int | None = None,
        seed: int = 0,
        entry: str | None = None,
        mode: str | int | None = None,
        max_cycles: int = limits.MAX_CYCLES,
        jobs: int | None = 1,
        scheduler: str | None = None,
    ) -> dict[str, dict[str, Any]]:
        """Run a fault campaign. For each model, it gives what `faults --json` prints."""
        from ..analysis.campaigns import Workers
        from .experiments import Experiment
        from .faulting import inject_faults

        experiment = Experiment(self, values, entry, mode, seed, max_cycles)
        report = inject_faults(experiment, models, sample, bit, Workers(jobs, scheduler))
        return {model: each.record() for model, each in report.models.items()}

    def leakage(
        self,
        output: StrPath,
        values: Mapping[str, Given] | None = None,
        *,
        model: str = "data-weight",
        traces: int = 200,
        noise: float = 1.0,
        vary: Iterable[str] = (),
        seed: int = 0,
        entry: str | None = None,
        mode: str | int | None = None,
        max_cycles: int = limits.MAX_CYCLES,
        jobs: int | None = 1,
        scheduler: str | None = None,
    ) -> dict[str, Any]:
        """Write simulated traces to the folder `output`. It gives what `leakage --json` prints."""
        from ..analysis.campaigns import Workers
        from .experiments import Experiment
        from .leaking import trace_leakage

        experiment = Experiment(self, values, entry, mode, seed, max_cycles)
        workers = Workers(jobs, scheduler)
        return trace_leakage(experiment, Path(output), model, traces, noise, vary, workers).record()

    def save(
        self,
        folder: StrPath,
        formats: Sequence[str] = (),
        *,
        name: str | None = None,
        depfile: StrPath | None = None,
    ) -> None:
        """Write the build folder, with the memories in each of `formats` as well as `memh`.

        `name` prefixes the memory files and their HDL; a loaded ROM has that of its folder.
        `depfile` tells Make or Ninja what was read.
        """
        rom = self._image, self._surveyed, self._disassembly, self._made
        rules = None if depfile is None else Path(depfile)
        self.warnings += save_build(*rom, Path(folder), formats, name, rules)

    def save_rtl(self, folder: StrPath) -> None:
        """Write a Verilog core with these memories in it, and a test bench."""
        from .rtl import write_rtl

        self.warnings += write_rtl(self._image, self._recipe.curve, self._made.name, Path(folder))

    @cached_property
    def _disassembly(self) -> Disassembly:
        return disassembly_of(self._image)

    @cached_property
    def _core(self) -> Core:
        return core_for(self._image)

    @property
    def _surveyed(self) -> Core:
        return self._surveyor or self._core

    def _entry(self, name: str | None) -> Entry:
        entries = {entry.name: entry for entry in self._image.entries}
        if name is not None and name not in entries:
            raise UserError(f"there is no entry `{name}`", hint=did_you_mean(name, entries))
        return entries[name or self.name]

    def _simulation(
        self, name: str | None, max_cycles: int, mode: str | int | None, datapaths: int | None
    ) -> tuple[JobMaker, Callable[[Iterable[Job]], Iterator[tuple[Job, Result]]]]:
        entry = self._entry(name)
        if mode is None and datapaths is None:
            return job_maker(self._image, entry), lambda jobs: (
                (job, self._core.run(entry, job.inputs, max_cycles)) for job in jobs
            )
        from .modes import Mode

        system = Mode(self._image, entry, self._recipe.curve, mode, datapaths)
        return job_maker(self._image, system.entry), partial(system.run, max_cycles=max_cycles)

    def _judged(self, done: Iterable[tuple[Job, Result]]) -> Iterator[JobResult]:
        return (judged(job, self._located(result)) for job, result in done)

    def _require_ports(self) -> None:
        if not self.has_ports:
            hint = "only a PicoBlaze alone has"
            raise UserError(f"target {self.target} has no free ports", hint=hint)

    def _warn_of_certain_errors(self) -> None:
        for result in filter(None, map(self._core.certain_error, self._image.entries)):
            self.warnings.append(f"warning: every run will fail at {self._located(result).error}")

    def _located(self, result: Result) -> Result:
        if not result.error:
            return result
        place = self._disassembly.place(result.address or 0, result.origin)
        line = self._made.excerpt(result.origin)
        excerpt = f"\n    {line}" * bool(line)
        first, newline, rest = result.error.partition("\n")
        return replace(result, error=f"{place}: {first}{excerpt}{newline}{rest}")


def read_manifest(folder: Path) -> tuple[manifest.Manifest, Source]:
    finish_interrupted(folder)
    if not (folder / manifest.NAME).is_file():
        hint = "make one with `ucurve build` or `ucurve asm`, and name the folder, not a file in it"
        raise UserError(f"{folder} is not a build folder: it has no {manifest.NAME}", hint=hint)
    source = read_source(folder / manifest.NAME, limits.DATA_BYTES)
    return manifest.parse(source), source


@noting_reads()
def load(folder: StrPath) -> Rom:
    """Open a build folder. The words come from its `.mem` files, edited or not."""
    path = Path(folder)
    record, source = read_manifest(path)
    image = manifest.restore(record, source, lambda name, memory: _fill(path / name, memory))
    sources = sources_in(path, record.files)
    return Rom(
        image, Provenance(record.recipe, sources, files_read(), name=record.name, folder=path)
    )


def sources_in(folder: Path, names: Iterable[str]) -> dict[str, Source]:
    """The copies of sources among `names` that exist; a ROM runs without them."""
    copies = (name for name in names if name.startswith(f"{FOLDER}/") and is_inside(name))
    present = [name for name in copies if os.path.isfile(folder / name)]
    return {name: read_source(folder / name) for name in present}


def _fill(path: Path, memory: Memory) -> None:
    source = read_source(path, limits.DATA_BYTES)
    words = read_memh(source, memory.width, len(memory.words))
    if missing := memory.written - words.keys():
        end = len(source.text.rstrip())
        message = f"the file gives no word for address {min(missing)}, which the program needs"
        raise UserError(message, Span(source, end, end), "it may be cut short; build again")
    for address, word in words.items():
        if word != memory.filler or address in memory.written:
            memory.write(address, 1, word)
