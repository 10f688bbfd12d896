"""The steps of a sweep, in their order. What can be refused is refused before the first build."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar, cast

from ..analysis.campaigns import Workers, parts_of
from ..diagnostics import UserError, listed
from ..files import StrPath
from ..files.outputs import OutputFile, OutputKind
from ..hardware.synthesis import DEVICE, SynthesisInput, find_yosys
from ..jobs.job import Given
from .area_files import SHIPPED, read_areas, synthesise_into
from .builds import Builds, Built, Failure
from .choices import choices_of
from .grid import Variant, grid_of
from .implementations import require_device
from .points import DesignPoint
from .rows import Figures, points_of
from .spreadsheet import spreadsheet

T = TypeVar("T")
Progress = Callable[[str, int, int], object]
Outcomes = Sequence[tuple[Variant, Built | Failure]]

_PICTURES = (".png", ".svg", ".pdf")
_MOST_ERRORS = 3
_TABLE = OutputKind("table", rb'\A"source","entry","target",', "give --csv another name")
_PLOT = OutputKind("plot", rb"\A\x89PNG|\A%PDF-|<svg\s", "give --plot another name")


def explore(
    source: StrPath | Sequence[StrPath],
    target: StrPath | Sequence[StrPath],
    *,
    curve: StrPath | None = None,
    program: str | Sequence[str] = (),
    routine: str | Sequence[str] = (),
    level: int | str = 2,
    parameters: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    datapaths: int | str | Sequence[int] | None = None,
    values: Mapping[str, Given] | None = None,
    device: str | None = None,
    synthesise: StrPath | None = None,
    published: bool = False,
    csv: StrPath | None = None,
    plot: StrPath | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = lambda *_: None,
) -> list[DesignPoint]:
    """Build every combination, and give a point for each in the order asked.

    `datapaths`, and each of `parameters` and `overrides`, is a sequence of values, one value, or a
    text such as "1,2,4..8". `progress` hears the step, its finished tasks, and their total.
    """
    workers = Workers(jobs, scheduler)
    programs, routines, counts = _several(program), _several(routine), _counts(datapaths)
    rows_a_build = len(counts) * max(1, len(programs) + len(routines))
    settings = overrides or {}, parameters or {}
    grid = grid_of(_several(source), _several(target), curve, *settings, rows_a_build)
    inputs = list(map(Path, grid.copies))
    inputs += {file for variant in grid.variants for file in variant.target.files}
    _require_writable([csv, plot, synthesise], inputs)
    outputs: list[tuple[OutputFile, Callable[[Sequence[DesignPoint]], bytes]]] = []
    if csv is not None:
        outputs.append((OutputFile(Path(csv), _TABLE, inputs), spreadsheet))
    if plot is not None:
        draw = _plotter(Path(plot))
        outputs.append((OutputFile(Path(plot), _PLOT, inputs), draw))
    area_file = SHIPPED if synthesise is None else Path(synthesise)
    if synthesise is not None and device is not None:
        raise UserError(f"--synthesise is for {DEVICE} alone", hint="leave --device out")
    if synthesise is not None and not read_areas(area_file) and scheduler is None:
        find_yosys()
    if device is not None:
        require_device(device, (variant.target for variant in grid.variants))

    builds = Builds(grid, programs, routines, level, values or {}, counts)
    done = _counted("building", builds.chunks, parts_of(builds, workers), progress)
    outcomes = list(zip(grid.variants, done, strict=True))
    _require_a_build(outcomes)
    failed = {} if synthesise is None else _synthesise(outcomes, area_file, workers, progress)
    figures = Figures(read_areas(area_file), failed, synthesise is not None, device, published)
    points = points_of(outcomes, counts, figures)
    if all(point.status == "refused" for point in points):
        raise UserError(str(points[0].error))
    for output, content_of in outputs:
        output.write(content_of(points))
    return points


def _several(given: T | Sequence[T]) -> list[T]:
    if isinstance(given, Sequence) and not isinstance(given, str):
        return list(dict.fromkeys(given))
    return [cast("T", given)]


def _counts(datapaths: object) -> list[int | None]:
    if datapaths is None:
        return [None]
    counts: list[int | None] = []
    for count in choices_of("--datapaths", datapaths):
        if not isinstance(count, int) or count < 1:
            hint = "give whole numbers from 1, as in 1,2,4 or 1..8"
            raise UserError(f"the number of datapaths cannot be `{count}`", hint=hint)
        counts.append(count)
    return counts


def _require_writable(outputs: Sequence[StrPath | None], inputs: Sequence[Path]) -> None:
    taken = set(map(os.path.realpath, inputs))
    for output in (each for each in outputs if each is not None):
        path = os.path.realpath(output)
        if path in taken:
            raise UserError(f"{output} has another use in this sweep", hint="choose another name")
        if os.path.isdir(path):
            raise UserError(f"cannot write {output}: it is a folder", hint="name a file")
        if not (os.path.isdir(folder := os.path.dirname(path)) and os.access(folder, os.W_OK)):
            raise UserError(f"cannot write {output}", hint="check its folder")
        taken.add(path)


def _plotter(path: Path) -> Callable[[Sequence[DesignPoint]], bytes]:
    if (suffix := path.suffix.lower()) not in _PICTURES:
        hint = f"end its name with one of {listed(_PICTURES)}"
        raise UserError(f"cannot tell what kind of picture {path} is to be", hint=hint)
    try:
        from .plot import plotted
    except ImportError:
        hint = "install it with `pip install 'ucurve[plot]'`"
        raise UserError("--plot needs matplotlib, which is not installed", hint=hint) from None
    return lambda points: plotted(points, suffix[1:])


def _counted(doing: str, count: int, parts: Iterator[T], progress: Progress) -> list[T]:
    done: list[T] = []
    progress(doing, 0, count)
    for part in parts:
        done.append(part)
        progress(doing, len(done), count)
    return done


def _require_a_build(outcomes: Outcomes) -> None:
    """If nothing builds, the mistake is in the command, and gets the usual message."""
    errors = [each.error for _, each in outcomes if isinstance(each, Failure) and each.error]
    if len(errors) == len(outcomes):
        different = {error.diagnostics[0].message: error for error in reversed(errors)}
        raise UserError.of_all(list(different.values())[::-1][:_MOST_ERRORS])


def _synthesise(
    outcomes: Outcomes, file: Path, workers: Workers, progress: Progress
) -> dict[str, str]:
    """Each circuit that the file lacks, once. Gives the reasons for those that failed."""
    known, missing = read_areas(file), dict[str, tuple[str, SynthesisInput]]()
    for variant, built in outcomes:
        if isinstance(built, Built) and built.circuit and built.circuit.digest not in known:
            options = "".join(f" -p {key}={value}" for key, value in variant.overrides.items())
            missing.setdefault(built.circuit.digest, (variant.target.name + options, built.circuit))
    if not missing:
        return {}
    parts = synthesise_into(file, list(missing.values()), workers)
    reasons = _counted("synthesising", len(missing), parts, progress)
    return {digest: reason for digest, reason in zip(missing, reasons, strict=True) if reason}
