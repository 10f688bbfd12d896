"""Time against area: a panel for each scale of area, and one for the points that have none."""

import textwrap
import warnings
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import cycle
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..diagnostics import plural, printable
from .implementations import Scale
from .labels import Place, Settings, names_of, place_labels, shortened, varying
from .points import DesignPoint, front_of, place_of, scale_of, settings_of

_STYLE = {"text.parse_math": False, "svg.hashsalt": "ucurve", "font.size": 9}
"""Users' text stays text, and the same points give the same bytes."""
_NO_STAMPS: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": {"Creator": None, "Date": None},
    "pdf": {"Creator": None, "Producer": None, "CreationDate": None},
}
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#7F3C8D")
_MARKERS = "osD^vP<>"
_WIDTH, _PANEL_HEIGHT, _LINE_HEIGHT = 9.0, 5.4, 0.15
_MOST_LABELS, _MOST_BARS = 60, 30
_WIDE_RANGE = 12
"""An axis whose values differ by more than this factor is logarithmic."""


def plotted(points: Sequence[DesignPoint], kind: str) -> bytes:
    """A `png`, `svg` or `pdf` file."""
    timed = [point for point in points if point.microseconds is not None]
    scales = sorted(dict.fromkeys(map(scale_of, timed)), key=lambda scale: scale is None)
    panels = {scale: [point for point in timed if scale_of(point) == scale] for scale in scales}
    caption = _caption(points, timed)
    headings = varying(list(map(settings_of, timed))) or ["target"]
    heights = [_height(scale, each) for scale, each in panels.items()]
    heights.append(_LINE_HEIGHT * (len(caption) + 1))
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the picture shows a box there
        figure = Figure(figsize=(_WIDTH, sum(heights)), dpi=110, layout="constrained")
        *places, below = figure.subplots(len(heights), squeeze=False, height_ratios=heights).flat
        below.set_axis_off()
        figure.text(0.01, 0.08 / sum(heights), "\n".join(caption), fontsize=8, color="0.25")
        labels: dict[Axes, list[tuple[str, Place]]] = {}
        for axes, (scale, shown) in zip(places, panels.items(), strict=True):
            if scale:
                labels[axes] = _scatter(axes, scale, shown, headings)
            else:
                _bars(axes, shown, headings)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        for axes, wanted in labels.items():
            place_labels(axes, wanted)
        figure.savefig(file := BytesIO(), format=kind, metadata=_NO_STAMPS[kind])
    return file.getvalue()


def _height(scale: Scale | None, points: Sequence[DesignPoint]) -> float:
    return _PANEL_HEIGHT if scale else 1.0 + 0.22 * min(len(points), _MOST_BARS)


def _scatter(
    axes: Axes, scale: Scale, points: Sequence[DesignPoint], headings: Sequence[str]
) -> list[tuple[str, Place]]:
    """Gives the labels that it wants, the most important first."""
    settings, ours = list(map(settings_of, points)), [at for p in points if (at := place_of(p))]
    coloured, labelled = _roles(settings, headings)
    series = names_of(settings, coloured)
    is_a_range = len(labelled) == 1 and all(each[labelled[0]].isdecimal() for each in settings)
    for name, colour, marker in zip(dict.fromkeys(series), cycle(_COLOURS), cycle(_MARKERS)):
        own = [at for at, each in zip(ours, series, strict=True) if each == name]
        look = {"color": colour, "marker": marker, "linewidth": 0.6 * is_a_range, "markersize": 5.5}
        label = f"ours: {name}" if name and any(map(_papers_place, points)) else name or "ours"
        axes.plot(*zip(*own, strict=True), label=f" {label}", zorder=3, **look)  # `_` would hide it
    _front(axes, ours, label=" Pareto front", color="0.15")
    theirs = _papers(axes, points)
    kinds = " or ".join(dict.fromkeys(str(point.area_kind) for point in points))
    axes.set_xlabel(printable(f"area in {scale.unit} on {scale.device} ({kinds})"))
    axes.set_ylabel(_time_label(points))
    axes.set_title(_title(points))
    axes.margins(0.08)
    _set_scale(axes.xaxis, (area for area, _ in ours))
    _set_scale(axes.yaxis, (time for _, time in [*ours, *theirs]))
    axes.grid(color="0.92")
    axes.legend(loc="best", fontsize=8)
    named = sorted(
        zip(names_of(settings, labelled), ours, points, strict=True),
        key=lambda each: not each[2].on_front,
    )
    labels = [(name, at) for name, at, p in named if p.on_front or len(named) <= _MOST_LABELS]
    return [label for label in labels if label[0]][:_MOST_LABELS]


def _roles(settings: Sequence[Settings], headings: Sequence[str]) -> tuple[list[str], list[str]]:
    """Which headings the colours tell, and which the labels. The fewest values get the colours."""
    headings = varying(settings) or list(headings)
    counts = {name: len({each[name] for each in settings}) for name in reversed(headings)}
    fewest = min(counts, key=lambda name: counts[name], default="")
    if len(headings) < 2 or not 1 < counts[fewest] <= len(_COLOURS):
        return [], headings
    return [fewest], [name for name in headings if name != fewest]


def _papers_place(point: DesignPoint) -> Place | None:
    """The paper's cycles belong with its own area and clock alone."""
    if not (point.published_cycles and point.area and point.clock_mhz):
        return None
    is_theirs = point.area_kind == point.clock_kind == "published"
    return (point.area, point.published_cycles / point.clock_mhz) if is_theirs else None


def _papers(axes: Axes, points: Sequence[DesignPoint]) -> list[Place]:
    pairs = [(at, point) for point in points if (at := _papers_place(point))]
    for (area, time), point in pairs:
        axes.plot([area, area], [time, point.microseconds or 0], color="0.75", linewidth=0.7)
    if places := [at for at, _ in pairs]:
        look = {"color": "0.4", "markerfacecolor": "white", "markersize": 5.5, "zorder": 2.5}
        axes.plot(*zip(*places, strict=True), "o", label=" the paper's cycles", **look)
        _front(axes, places, label=" the paper's front", color="0.55", linestyle="--")
    return places


def _front(axes: Axes, places: Sequence[Place], **look: Any) -> None:
    axes.step(*zip(*front_of(places), strict=True), where="post", linewidth=1.1, **look)


def _bars(axes: Axes, points: Sequence[DesignPoint], headings: Sequence[str]) -> None:
    fastest = sorted(points, key=lambda point: point.microseconds or 0)[:_MOST_BARS]
    settings = list(map(settings_of, fastest))
    names = names_of(settings, varying(settings) or headings)
    times = [point.microseconds or 0 for point in fastest]
    bars = axes.barh(range(len(times)), times, 0.6, tick_label=names, color="0.6")
    axes.bar_label(bars, [f"{time:,.2f}" for time in times], padding=3, fontsize=8)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.xaxis.set_major_formatter(FuncFormatter(_number))
    which = f", the fastest {_MOST_BARS} of {len(points):,}" * (len(points) > _MOST_BARS)
    axes.set(title=f"Without an area{which}: {_title(fastest)}", xlabel=_time_label(points))


def _title(points: Sequence[DesignPoint]) -> str:
    """What all the points share."""
    entries, curves, targets = (
        list(dict.fromkeys(shortened(getattr(point, name) or "") for point in points))
        for name in ("entry", "curve", "target")
    )
    what = " and ".join(entries) if len(entries) <= 2 else plural(len(entries), "program")
    title = what + f" on {curves[0]}" * (len(curves) == 1)
    return title + f" for {targets[0]}" * (len(targets) == 1 and not points[0].overrides)


def _time_label(points: Sequence[DesignPoint]) -> str:
    clocks = {point.clock_mhz for point in points}
    kinds = " or ".join(dict.fromkeys(str(point.clock_kind) for point in points))
    clock = f"{points[0].clock_mhz:g} MHz" if len(clocks) == 1 else "each machine's clock"
    what = "time" if points[0].datapaths is None else "time for each result"
    return f"{what} in µs, at {clock} ({kinds})"


def _set_scale(axis: Axis, values: Iterable[float]) -> None:
    least, *_, most = sorted([*values] * 2)
    if most > _WIDE_RANGE * least:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # pyright: ignore[reportAttributeAccessIssue]
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if most < 1e4 * least else (1,)))
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(FuncFormatter(_number))


def _number(value: float, _: object) -> str:
    return f"{value:,.10g}"


def _caption(points: Sequence[DesignPoint], timed: Sequence[DesignPoint]) -> list[str]:
    with_bus = ", in one batch with the host's bus" * (points[0].datapaths is not None)
    remarks = [f"Our cycles are simulated{with_bus}."]
    if any(point.cycles_vary for point in timed):
        remarks.append("Some vary with the inputs, and are those of the given ones.")
    remarks += [f"Area, {p.area_kind}: {p.area_source}." for p in timed if p.area_kind]
    remarks += [f"Clock, {p.clock_kind}: {p.clock_source}." for p in timed]
    if missing := len(points) - len(timed):
        remarks.append(f"Not drawn, for want of a time: {plural(missing, 'point')}.")
    lines = (
        textwrap.wrap(printable(remark), 150, max_lines=3) for remark in dict.fromkeys(remarks)
    )
    return [line for wrapped in lines for line in wrapped]
