"""The public face of a finished ROM. Each method hands its contents to a workflow."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..build_folder.contents import RomContents
from ..build_folder.loading import load_contents
from ..build_folder.saving import save_build
from ..diagnostics import limits
from ..files import StrPath
from ..jobs.job import Given, JobResult
from ..simulator import Peripheral, Result
from ..workflows.running import RunOptions, run_job, run_jobs
from ..workflows.verifying import DEFAULT_TIMEOUT, Verification, VerifyOptions, verify

if TYPE_CHECKING:
    from ..simulator.picoblaze.core import PicoblazeCore


class Rom:
    """A finished ROM, made by `build`, `asm` or `load`.

    Its data memory lasts from one run to the next.
    """

    def __init__(self, contents: RomContents) -> None:
        self._contents = contents
        self._image, self._recipe = contents.image, contents.provenance.recipe

    @property
    def warnings(self) -> list[str]:
        return self._contents.warnings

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
        """The cycles of the first entry for every input that it accepts; None if they vary."""
        return self._contents.cycles

    @property
    def entries(self) -> dict[str, int | None]:
        """The `cycles` of each entry, by its name."""
        core = self._contents.surveyed
        return {entry.name: core.constant_cycles(entry) for entry in self._image.entries}

    @property
    def curves(self) -> list[str]:
        """The curves that the program serves, each with its own data, if built for any curve."""
        return list(self._recipe.curves)

    @property
    def cycles_per_iteration(self) -> int | None:
        """The period of the loop, if the compiler scheduled one."""
        return self._recipe.schedule and self._recipe.schedule.cycles_per_iteration

    @property
    def lower_bound(self) -> int | None:
        """A lower bound on the cycles of an iteration, or without a loop on those of a run."""
        return self._recipe.schedule and self._recipe.schedule.lower_bound

    @property
    def rewrites(self) -> list[str]:
        """What the formula search found, such as `double: 10M + 15A -> 8M + 10A`."""
        return list(map(str, self._recipe.rewrites))

    @property
    def assembly(self) -> str:
        return self._contents.assembly

    def attach(self, peripheral: Peripheral | None) -> None:
        """Connect hardware to a PicoBlaze's ports, for all runs from now on."""
        self._contents.require_ports()
        cast("PicoblazeCore", self._contents.core).peripheral = peripheral

    def run(
        self,
        inputs: Mapping[str, Given] | None = None,
        *,
        entry: str | None = None,
        max_cycles: int = limits.MAX_CYCLES,
        mode: str | int | None = None,
    ) -> Result:
        """Simulate one job. Inputs that are left out take their defaults."""
        return run_job(self._contents, inputs or {}, RunOptions(entry, max_cycles, mode))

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
        options = RunOptions(entry, max_cycles, mode, datapaths)
        return run_jobs(self._contents, file, values, options)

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
        """Run jobs as `run_jobs` does, on a new Verilog core beside a new simulator.

        A difference between the two is an error.
        """
        from ..workflows.cosimulating import CosimOptions, cosimulate_jobs

        options = CosimOptions(entry, max_cycles, interrupts, simulator, rtl)
        return cosimulate_jobs(self._contents, file, values, options)

    def verify(
        self,
        *,
        max_cycles: int = limits.MAX_CYCLES,
        timeout: float | None = DEFAULT_TIMEOUT,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Verification:
        """Prove that the words compute what the source says, and all else that a host relies on.

        Checks that are still open after `timeout` seconds are undecided; None waits for them.
        `progress` is told what is being checked, how many checks are done, and how many there are.
        """
        return verify(self._contents, VerifyOptions(max_cycles, timeout), progress)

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
        from ..workflows.experiments import Experiment, ExperimentOptions
        from ..workflows.faulting import FaultOptions, inject_faults

        job = ExperimentOptions(values or {}, entry, mode, seed, max_cycles)
        experiment = Experiment(self._contents, job)
        options = FaultOptions(_names(models), sample, bit)
        report = inject_faults(experiment, options, Workers(jobs, scheduler))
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
        from ..workflows.experiments import Experiment, ExperimentOptions
        from ..workflows.leaking import LeakageOptions, trace_leakage

        job = ExperimentOptions(values or {}, entry, mode, seed, max_cycles)
        experiment = Experiment(self._contents, job)
        options = LeakageOptions(Path(output), model, traces, noise, _names(vary))
        return trace_leakage(experiment, options, Workers(jobs, scheduler)).record()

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
        depfile_path = None if depfile is None else Path(depfile)
        self.warnings.extend(save_build(self._contents, Path(folder), formats, name, depfile_path))

    def save_rtl(self, folder: StrPath, *, bus: str | None = None) -> None:
        """Write a Verilog core with these memories in it, and a test bench.

        `bus`, "axi4-lite" or "wishbone", adds a wrapper through which no secret can be read.
        """
        from ..workflows.rtl import write_rtl

        self.warnings.extend(write_rtl(self._contents, Path(folder), bus))


def load(folder: StrPath) -> Rom:
    """Open a build folder. The words come from its `.mem` files, edited or not."""
    return Rom(load_contents(Path(folder)))


def contents_of(rom: Rom) -> RomContents:
    """The contents behind a `Rom`. This is for ucurve's own use, and is not public."""
    return rom._contents


def _names(given: Iterable[str]) -> list[str]:
    """The names of an argument that may also be one name."""
    return [given] if isinstance(given, str) else list(given)
