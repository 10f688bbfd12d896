"""What a plot calls its points, and where each label goes."""

from collections.abc import Mapping, Sequence
from itertools import product

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import Bbox

from ...diagnostics import printable

Settings = Mapping[str, str]
Place = tuple[float, float]

_LONGEST = 40
_SIDES = ((1, 1), (1, 0), (-1, -1), (-1, 0), (1, -1), (0, 1), (0, -1), (-1, 1))
_DISTANCES = (4, 9, 16)
"""In points. From the last, a line leads to the label."""
_MARKER_RADIUS = 4


def varying(settings: Sequence[Settings]) -> list[str]:
    """The headings whose values differ. An entry that only repeats its source is left out."""
    headings = [name for name in settings[0] if len({each[name] for each in settings}) > 1]
    if len({(s["source"], s["entry"]) for s in settings}) == len({s["entry"] for s in settings}):
        return [name for name in headings if name != "source"]
    return headings


def names_of(settings: Sequence[Settings], headings: Sequence[str]) -> list[str]:
    """For each point, its values under `headings`, as briefly as tells them apart."""
    columns = [_briefly(heading, [each[heading] for each in settings]) for heading in headings]
    return [", ".join(column[row] for column in columns) for row in range(len(settings))]


def _briefly(heading: str, values: Sequence[str]) -> list[str]:
    if heading == "target":
        family = values[0].partition("-")[0] + "-"
        if all(value.startswith(family) for value in values):
            values = [value.removeprefix(family) for value in values]
    elif heading == "datapaths":
        values = [f"{value} datapath" + "s" * (value != "1") for value in values]
    elif heading.startswith("-"):
        values = [f"{heading[3:].rpartition('.')[2]} {value}" for value in values]
    return [shortened(value) for value in values]


def shortened(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def place_labels(axes: Axes, labels: Sequence[tuple[str, Place]], marks: Sequence[Place]) -> None:
    """Each where it covers no marker and no earlier label. One that finds no room is left out.

    The layout must be final.
    """
    renderer = FigureCanvasAgg(axes.figure).get_renderer()  # pyright: ignore[reportArgumentType]
    radius, frame = renderer.points_to_pixels(_MARKER_RADIUS), axes.get_window_extent(renderer)
    taken = [Bbox([at, at]).padded(radius) for at in axes.transData.transform(marks)]
    taken += [legend.get_window_extent(renderer)] if (legend := axes.get_legend()) else []
    for text, at in labels:
        for distance, (right, up) in product(_DISTANCES, _SIDES):
            reach = distance if right and up else distance + 2
            label = axes.annotate(
                text,
                at,
                (right * reach, up * reach),
                textcoords="offset points",
                ha=("center", "left", "right")[right],
                va=("center", "bottom", "top")[up],
                fontsize=8,
                in_layout=False,
            )
            box = label.get_window_extent(renderer)
            is_inside = frame.contains(*box.min) and frame.contains(*box.max)
            if is_inside and not any(box.overlaps(other) for other in taken):
                taken.append(box.padded(1))
                if distance == _DISTANCES[-1]:
                    line = {"arrowstyle": "-", "linewidth": 0.5, "color": "0.4", "shrinkB": 4}
                    axes.annotate("", at, label.xyann, textcoords="offset points", arrowprops=line)
                break
            label.remove()
