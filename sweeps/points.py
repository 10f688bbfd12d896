"""The rows of a sweep, and their Pareto front: the rows that no other beats in area and time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from .implementations import Kind, Scale


@dataclass(frozen=True, kw_only=True)
class DesignPoint:
    """One row of a sweep. Its fields are the keys of `--json`, and what is not known is None."""

    source: str
    entry: str | None = None
    target: str
    curve: str | None
    overrides: dict[str, object]
    parameters: dict[str, object]
    datapaths: int | None
    status: Literal["ok", "refused", "error"]
    """`error` is a fault in ucurve, such as a failed self-check."""
    error: str | None = None
    warnings: tuple[str, ...] = ()
    words: int | None = None
    cycles: float | None = None
    cycles_vary: bool | None = None
    """Whether the cycles depend on the inputs. `cycles` are then those of the given ones."""
    published_cycles: int | None = None
    clock_mhz: float | None = None
    clock_kind: Kind | None = None
    clock_source: str | None = None
    microseconds: float | None = None
    area: float | None = None
    area_unit: str | None = None
    area_kind: Kind | None = None
    area_source: str | None = None
    """Where the area comes from, or why there is none."""
    device: str | None = None
    tool: str | None = None
    flip_flops: int | None = None
    dsps: int | None = None
    brams: int | None = None
    on_front: bool | None = None


def scale_of(point: DesignPoint) -> Scale | None:
    if point.area is None:
        return None
    return Scale(point.device or "", point.area_unit or "", point.tool)


def front_of(places: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """The Pareto front of some (area, time) pairs, from the smallest area to the largest."""
    front: list[tuple[float, float]] = []
    fastest = inf
    for area, time in sorted(places):
        if time < fastest:
            front.append((area, time))
            fastest = time
    return front


def place_of(point: DesignPoint) -> tuple[float, float] | None:
    """A point's area and time, if it has both."""
    if point.area is None or point.microseconds is None:
        return None
    return point.area, point.microseconds


def with_fronts(points: Sequence[DesignPoint]) -> list[DesignPoint]:
    """The points with `on_front` set. Each scale of area has a Pareto front of its own."""
    fronts = {
        scale: front_of([at for p in points if scale_of(p) == scale and (at := place_of(p))])
        for scale in set(map(scale_of, points))
    }
    return [
        replace(point, on_front=at in fronts[scale_of(point)]) if (at := place_of(point)) else point
        for point in points
    ]


def settings_of(point: DesignPoint) -> dict[str, str]:
    """The settings that tell a point from the others, by their headings in a table."""
    settings = {
        "source": point.source,
        "entry": point.entry,
        "target": point.target,
        "curve": point.curve,
        **{f"-p {key}": value for key, value in point.overrides.items()},
        **{f"-D {name}": value for name, value in point.parameters.items()},
        "datapaths": point.datapaths,
    }
    return {heading: "" if value is None else str(value) for heading, value in settings.items()}
