"""The steps of a sweep, in their order. What can be refused is refused before the first build."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from ..analysis.campaigns import Workers, parts_of
from ..diagnostics import UserError, listed
from ..files import StrPath
from ..files.outputs import OutputFile, OutputKind
from ..hardware.synthesis import DEVICE, SynthesisInput, find_yosys
from .area_files import SHIPPED, read_areas, synthesise_into
from .builds import Builds, Built, Failure
from .grid import Grid, Variant, grid_of
from .implementations import require_device
from .options import FigureOptions, SweepOptions
from .points import DesignPoint
from .rows import Figures, points_of
from .spreadsheet import spreadsheet

T = TypeVar("T")
Progress = Callable[[str, int, int], object]
"""A function that is told the step, its finished tasks, and their total."""
Outcomes = Sequence[tuple[Variant, Built | Failure]]

_Render = Callable[[Sequence[DesignPoint]], bytes]

_PICTURES = (".png", ".svg", ".pdf")
_MOST_ERRORS = 3
_TABLE = OutputKind("table", rb'\A"source","entry","target",', "give --csv another name")
_PLOT = OutputKind("plot", rb"\A\x89PNG|\A%PDF-|<svg\s", "give --plot another name")


def run_sweep(options: SweepOptions, workers: Workers, progress: Progress) -> list[DesignPoint]:
    """Build every combination, and give a point for each in the order asked."""
    grid = grid_of(options)
    outputs = _outputs(options, grid)
    _require_figures(options.figures, grid, workers)

    builds = Builds(
        grid, options.programs, options.routines, options.level, options.values, options.datapaths
    )
    done = _counted("building", builds.chunks, parts_of(builds, workers), progress)
    outcomes = list(zip(grid.variants, done, strict=True))
    _require_a_build(outcomes)

    figures = _figures(options.figures, outcomes, workers, progress)
    points = points_of(outcomes, options.datapaths, figures)
    if all(point.status == "refused" for point in points):
        raise UserError(str(points[0].error))
    for output, render in outputs:
        output.write(render(points))
    return points


def _outputs(options: SweepOptions, grid: Grid) -> list[tuple[OutputFile, _Render]]:
    """The table and the plot, as far as they are wanted, each with what makes its content."""
    inputs = [Path(name) for name in grid.copies]
    inputs += {file for variant in grid.variants for file in variant.target.files}
    _require_writable([options.csv, options.plot, options.figures.area_file], inputs)
    outputs: list[tuple[OutputFile, _Render]] = []
    if options.csv is not None:
        outputs.append((OutputFile(Path(options.csv), _TABLE, inputs), spreadsheet))
    if options.plot is not None:
        draw = _plotter(Path(options.plot))
        outputs.append((OutputFile(Path(options.plot), _PLOT, inputs), draw))
    return outputs


def _require_figures(wanted: FigureOptions, grid: Grid, workers: Workers) -> None:
    """Refuse a device that has no figures, and a synthesis that cannot take place."""
    if wanted.area_file is not None:
        if wanted.device is not None:
            raise UserError(f"--synthesise is for {DEVICE} alone", hint="leave --device out")
        if not read_areas(Path(wanted.area_file)) and workers.scheduler is None:
            find_yosys()  # every circuit will need it, and on this computer
    if wanted.device is not None:
        require_device(wanted.device, (variant.target for variant in grid.variants))


def _figures(
    wanted: FigureOptions, outcomes: Outcomes, workers: Workers, progress: Progress
) -> Figures:
    """Read the synthesised areas.

    With `--synthesise` they come from the user's file, to which Yosys first adds the missing
    circuits. Otherwise they come from the file that ships with ucurve.
    """
    file, failures = SHIPPED, dict[str, str]()
    if wanted.area_file is not None:
        file = Path(wanted.area_file)
        failures = _synthesise(outcomes, file, workers, progress)
    return Figures(
        synthesised=read_areas(file),
        not_synthesised=failures,
        only_synthesised=wanted.area_file is not None,
        device=wanted.device,
        published_cycles=wanted.published_cycles,
    )


def _require_writable(outputs: Sequence[StrPath | None], inputs: Sequence[Path]) -> None:
    """Refuse an output that is an input or another output, or whose folder is not writable."""
    taken = set(map(os.path.realpath, inputs))
    for output in outputs:
        if output is None:
            continue
        path = os.path.realpath(output)
        if path in taken:
            raise UserError(f"{output} has another use in this sweep", hint="choose another name")
        if os.path.isdir(path):
            raise UserError(f"cannot write {output}: it is a folder", hint="name a file")
        folder = os.path.dirname(path)
        if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
            raise UserError(f"cannot write {output}", hint="check its folder")
        taken.add(path)


def _plotter(path: Path) -> _Render:
    """The function that draws points in the format that the file's suffix names."""
    suffix = path.suffix.lower()
    if suffix not in _PICTURES:
        hint = f"end its name with one of {listed(_PICTURES)}"
        raise UserError(f"cannot tell what kind of picture {path} is to be", hint=hint)
    try:
        from .plot import plotted
    except ImportError:
        hint = "install it with `pip install 'ucurve[plot]'`"
        raise UserError("--plot needs matplotlib, which is not installed", hint=hint) from None
    return lambda points: plotted(points, suffix[1:])


def _counted(doing: str, count: int, parts: Iterator[T], progress: Progress) -> list[T]:
    """Gather `count` parts, and tell `progress` of each."""
    done: list[T] = []
    progress(doing, 0, count)
    for part in parts:
        done.append(part)
        progress(doing, len(done), count)
    return done


def _require_a_build(outcomes: Outcomes) -> None:
    """Raise the builds' errors if all were refused: the mistake is then in the command."""
    errors = [each.error for _, each in outcomes if isinstance(each, Failure) and each.error]
    if len(errors) == len(outcomes):
        different = {error.diagnostics[0].message: error for error in reversed(errors)}
        raise UserError.of_all(list(different.values())[::-1][:_MOST_ERRORS])


def _synthesise(
    outcomes: Outcomes, file: Path, workers: Workers, progress: Progress
) -> dict[str, str]:
    """Synthesise each circuit that the file lacks, once. Returns why any failed, by circuit."""
    known = read_areas(file)
    missing: dict[str, tuple[str, SynthesisInput]] = {}
    for variant, built in outcomes:
        if isinstance(built, Built) and built.circuit and built.circuit.digest not in known:
            options = "".join(f" -p {key}={value}" for key, value in variant.overrides.items())
            missing.setdefault(built.circuit.digest, (variant.target.name + options, built.circuit))
    if not missing:
        return {}
    parts = synthesise_into(file, list(missing.values()), workers)
    reasons = _counted("synthesising", len(missing), parts, progress)
    return {digest: reason for digest, reason in zip(missing, reasons, strict=True) if reason}
