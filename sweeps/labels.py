"""What a plot calls its points, and where each label goes."""

from collections.abc import Mapping, Sequence
from itertools import product

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import Bbox

from ..diagnostics import printable

Settings = Mapping[str, str]
"""A point's settings by their column headings, such as `target` or `-D w`: see `settings_of`."""
Place = tuple[float, float]

_LONGEST = 40
_SIDES = ((1, 0), (-1, -1), (-1, 0), (1, 1), (1, -1), (0, -1), (0, 1), (-1, 1))
"""The directions in which a label may lie, as steps right and up; the best first."""
# These lengths are in typographic points.
_GAPS = (4.5, 7)
_MARKER_RADIUS = 3.5
_DESCENT = 2


def varying(settings: Sequence[Settings]) -> list[str]:
    """The headings whose values differ among the points.

    `source` is left out if each entry comes from only one source, as it then adds nothing.
    """
    if not settings:
        return []
    headings = [name for name in settings[0] if len({each[name] for each in settings}) > 1]
    if len({(s["source"], s["entry"]) for s in settings}) == len({s["entry"] for s in settings}):
        return [name for name in headings if name != "source"]
    return headings


def names_of(settings: Sequence[Settings], headings: Sequence[str]) -> list[str]:
    """A brief name for each point, from its values under `headings`."""
    columns = [_briefly(heading, [each[heading] for each in settings]) for heading in headings]
    return [", ".join(column[row] for column in columns) for row in range(len(settings))]


def _briefly(heading: str, values: Sequence[str]) -> list[str]:
    if heading == "target":
        family = values[0].partition("-")[0] + "-"
        if all(value.startswith(family) for value in values):
            values = [value.removeprefix(family) for value in values]
    elif heading == "datapaths":
        values = ["1 datapath" if value == "1" else f"{value} datapaths" for value in values]
    elif heading.startswith("-"):  # `-p datapath.digit` becomes `digit`
        values = [f"{heading[3:].rpartition('.')[2]} {value}" for value in values]
    return [shortened(value) for value in values]


def shortened(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def place_labels(axes: Axes, labels: Sequence[tuple[str, Place]]) -> None:
    """Put each label where it covers no marker or earlier label, and crosses the fewest lines.

    A label without such a place is left out. The figure's layout must be final.
    """
    renderer = FigureCanvasAgg(axes.figure).get_renderer()  # pyright: ignore[reportArgumentType]
    point, frame = axes.figure.dpi / 72, axes.get_window_extent(renderer)
    visible = (
        line for line in axes.lines if line.get_linewidth() and line.get_linestyle() != "None"
    )
    lines = [line.get_path().transformed(axes.transData) for line in visible]
    marked = (line.get_xydata() for line in axes.lines if line.get_marker() != "None")
    marks = [at for places in marked for at in axes.transData.transform(places)]
    taken = [Bbox([at, at]).padded(_MARKER_RADIUS * point) for at in marks]
    if legend := axes.get_legend():
        taken.append(legend.get_window_extent(renderer))

    def is_free(box: Bbox) -> bool:
        is_inside = frame.contains(*box.min) and frame.contains(*box.max)
        return is_inside and not box.count_overlaps(taken)

    def crossings(box: Bbox) -> int:
        return sum(path.intersects_bbox(box.padded(point), filled=False) for path in lines)

    for text, at in labels:
        label = axes.annotate(text, at, (0, 0), textcoords="offset points", fontsize=8)
        written = label.get_window_extent(renderer)
        width, height = written.width / point, written.height / point
        offsets = [
            (right * gap + (right - 1) * width / 2, up * gap + (up - 1) * height / 2 + _DESCENT)
            for gap, (right, up) in product(_GAPS, _SIDES)
        ]
        boxes = {offset: written.translated(*(point * n for n in offset)) for offset in offsets}
        if free := [offset for offset in offsets if is_free(boxes[offset])]:
            label.xyann = best = min(free, key=lambda offset: crossings(boxes[offset]))
            taken.append(boxes[best].padded(point))
        else:
            label.remove()
