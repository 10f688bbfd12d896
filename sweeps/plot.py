"""Time against area: a panel for each scale of area, and one for the points that have none.

A *scale* is a device, a unit and a tool, such as LUTs on an ECP5 by Yosys. A *place* is a pair of
area and time. A *heading* names a setting of the sweep, such as `target` or `-D w`.
"""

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
"""Matplotlib's settings: `$` in a name starts no mathematics, and an SVG's ids are repeatable."""
_NO_STAMPS: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": {"Creator": None, "Date": None},
    "pdf": {"Creator": None, "Producer": None, "CreationDate": None},
}
"""Metadata without dates and versions, so that the same points give the same file."""
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#7F3C8D")
_MARKERS = "osD^vP<>"
_WIDTH, _PANEL_HEIGHT, _LINE_HEIGHT = 9.0, 5.4, 0.15
_MOST_LABELS, _MOST_BARS = 60, 30
_WIDE_RANGE = 12
"""An axis whose values differ by more than this factor is logarithmic."""


def plotted(points: Sequence[DesignPoint], kind: str) -> bytes:
    """The plot as the content of a `png`, `svg` or `pdf` file."""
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
        file = BytesIO()
        figure.savefig(file, format=kind, metadata=_NO_STAMPS[kind])
    return file.getvalue()


def _height(scale: Scale | None, points: Sequence[DesignPoint]) -> float:
    return _PANEL_HEIGHT if scale else 1.0 + 0.22 * min(len(points), _MOST_BARS)


def _scatter(
    axes: Axes, scale: Scale, points: Sequence[DesignPoint], headings: Sequence[str]
) -> list[tuple[str, Place]]:
    """Draw one panel of time against area. Returns its labels, the most important first."""
    settings = [settings_of(point) for point in points]
    ours = [at for point in points if (at := place_of(point))]
    coloured, labelled = _roles(settings, headings)
    is_a_range = len(labelled) == 1 and all(each[labelled[0]].isdecimal() for each in settings)
    has_papers = any(map(_papers_place, points))
    _series(axes, names_of(settings, coloured), ours, is_joined=is_a_range, has_papers=has_papers)
    _front(axes, ours, label=" Pareto front", color="0.15")
    theirs = _papers(axes, points)
    kinds = " or ".join(dict.fromkeys(str(point.area_kind) for point in points))
    axes.set_xlabel(printable(f"area in {scale.unit} on {scale.device} ({kinds})"))
    axes.set_ylabel(_time_label(points))
    axes.set_title(_title(points))
    axes.margins(0.08)
    _set_scale(axes.xaxis, [area for area, _ in ours])
    _set_scale(axes.yaxis, [time for _, time in [*ours, *theirs]])
    axes.grid(color="0.92")
    axes.legend(loc="best", fontsize=8)
    return _labels(names_of(settings, labelled), ours, points)


def _series(
    axes: Axes, names: Sequence[str], places: Sequence[Place], is_joined: bool, has_papers: bool
) -> None:
    """Draw our points, with a colour and a marker for each of their distinct names."""
    for name, colour, marker in zip(dict.fromkeys(names), cycle(_COLOURS), cycle(_MARKERS)):
        own = [at for at, each in zip(places, names, strict=True) if each == name]
        label = name or "ours"
        if name and has_papers:
            label = f"ours: {name}"
        axes.plot(
            *zip(*own, strict=True),
            label=f" {label}",  # the legend would hide a label that starts with `_`
            zorder=3,
            color=colour,
            marker=marker,
            markersize=5.5,
            linewidth=0.6 if is_joined else 0,
        )


def _labels(
    names: Sequence[str], places: Sequence[Place], points: Sequence[DesignPoint]
) -> list[tuple[str, Place]]:
    """The labels of the points on the front, and then those of the others if they are few."""
    on_front: list[tuple[str, Place]] = []
    others: list[tuple[str, Place]] = []
    for name, at, point in zip(names, places, points, strict=True):
        if name and point.on_front:
            on_front.append((name, at))
        elif name and len(points) <= _MOST_LABELS:
            others.append((name, at))
    return (on_front + others)[:_MOST_LABELS]


def _roles(settings: Sequence[Settings], headings: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split the headings into those that colours show, and those that labels show.

    If there are several headings, the one with the fewest values gets the colours, provided that
    there is a colour for each value.
    """
    headings = varying(settings) or list(headings)
    counts = {name: len({each[name] for each in settings}) for name in reversed(headings)}
    fewest = min(counts, key=lambda name: counts[name], default="")
    if len(headings) < 2 or not 1 < counts[fewest] <= len(_COLOURS):
        return [], headings
    return [fewest], [name for name in headings if name != fewest]


def _papers_place(point: DesignPoint) -> Place | None:
    """The place of the paper's cycles, if the area and the clock are the paper's too."""
    if not (point.published_cycles and point.area and point.clock_mhz):
        return None
    is_theirs = point.area_kind == point.clock_kind == "published"
    return (point.area, point.published_cycles / point.clock_mhz) if is_theirs else None


def _papers(axes: Axes, points: Sequence[DesignPoint]) -> list[Place]:
    """Draw the papers' results, each joined to ours. Returns their places."""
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
    """Draw the panel for points without an area: a bar for each of the fastest."""
    fastest = sorted(points, key=lambda point: point.microseconds or 0)[:_MOST_BARS]
    settings = list(map(settings_of, fastest))
    names = names_of(settings, varying(settings) or headings)
    times = [point.microseconds or 0 for point in fastest]
    bars = axes.barh(range(len(times)), times, 0.6, tick_label=names, color="0.6")
    axes.bar_label(bars, [f"{time:,.2f}" for time in times], padding=3, fontsize=8)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.xaxis.set_major_formatter(FuncFormatter(_number))
    which = f", the fastest {_MOST_BARS} of {len(points):,}" if len(points) > _MOST_BARS else ""
    axes.set(title=f"Without an area{which}: {_title(fastest)}", xlabel=_time_label(points))


def _title(points: Sequence[DesignPoint]) -> str:
    """A panel's title, which says what all its points share."""
    entries = _distinct(point.entry for point in points)
    curves = _distinct(point.curve for point in points)
    targets = _distinct(point.target for point in points)
    title = " and ".join(entries) if len(entries) <= 2 else plural(len(entries), "program")
    if len(curves) == 1:
        title += f" on {curves[0]}"
    if len(targets) == 1 and not points[0].overrides:
        title += f" for {targets[0]}"
    return title


def _distinct(names: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(shortened(name or "") for name in names))


def _time_label(points: Sequence[DesignPoint]) -> str:
    clocks = {point.clock_mhz for point in points}
    kinds = " or ".join(dict.fromkeys(str(point.clock_kind) for point in points))
    clock = f"{points[0].clock_mhz:g} MHz" if len(clocks) == 1 else "each machine's clock"
    what = "time" if points[0].datapaths is None else "time for each result"
    return f"{what} in µs, at {clock} ({kinds})"


def _set_scale(axis: Axis, values: Sequence[float]) -> None:
    least, most = min(values), max(values)
    if most > _WIDE_RANGE * least:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # pyright: ignore[reportAttributeAccessIssue]
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if most < 1e4 * least else (1,)))
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(FuncFormatter(_number))


def _number(value: float, _: object) -> str:
    return f"{value:,.10g}"


def _caption(points: Sequence[DesignPoint], timed: Sequence[DesignPoint]) -> list[str]:
    """The lines under the panels, which say where the figures come from."""
    with_bus = "" if points[0].datapaths is None else ", in one batch with the host's bus"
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
