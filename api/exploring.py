"""The public form of `ucurve explore`."""

from collections.abc import Mapping, Sequence
from typing import TypeVar, cast

from ..analysis.campaigns import Workers
from ..files import StrPath
from ..jobs.job import Given
from ..sweeps import DesignPoint, FigureOptions, Progress, SweepOptions, datapath_counts, run_sweep

T = TypeVar("T")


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
    text such as "1,2,4..8". `progress` is called with the name of the current step, the number of
    its finished tasks, and their total.
    """
    workers = Workers(jobs, scheduler)
    options = SweepOptions(
        _distinct(source),
        _distinct(target),
        curve,
        programs=_distinct(program),
        routines=_distinct(routine),
        level=str(level),
        parameters=parameters or {},
        overrides=overrides or {},
        datapaths=datapath_counts(datapaths),
        values=values or {},
        figures=FigureOptions(device, synthesise, published),
        csv=csv,
        plot=plot,
    )
    return run_sweep(options, workers, progress)


def _distinct(given: T | Sequence[T]) -> list[T]:
    """The distinct values of an argument that may be one value or a sequence."""
    if isinstance(given, Sequence) and not isinstance(given, str):
        return list(dict.fromkeys(given))
    return [cast("T", given)]
