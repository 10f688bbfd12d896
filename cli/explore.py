"""The command that compares machines."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from click import argument, command, option

from .. import api
from ..diagnostics import printable
from . import campaigns, options
from .options import pairs
from .printing import print_table, print_warnings
from .progress import steps_display
from .status import exit_with_verdict

if TYPE_CHECKING:
    from ..sweeps import DesignPoint

_EXAMPLES = """\b
Examples:
  ucurve explore hamburg_ladder -t microecc16 -t microecc32@p224 -c p256
  ucurve explore examples/kummer_f25.uc --routine H -t "kummer-a3-*" \\
      --plot H.png
  ucurve explore ld_ladder -t picoblaze-d82@b163 -p datapath.digit=4,16 \\
      --datapaths 1..4 --csv digits.csv"""


def _settings(*names: str, example: str, **more: Any) -> Callable[[Any], Any]:
    """An option that may be repeated, whose values are NAME=VALUE pairs."""
    return option(
        *names, multiple=True, callback=lambda _, __, given: pairs(given, example), **more
    )


@command(epilog=_EXAMPLES)
@argument("source", nargs=-1, required=True, metavar="SOURCE[@PATTERN]...")
@option(
    "-t",
    "--target",
    multiple=True,
    required=True,
    metavar="TARGET[@CURVE]",
    help="A target as for build, or a pattern such as 'kummer-*'. May be repeated.",
)
@options.curve
@option("-O", "level", default="2", show_default=True, metavar="0|1|2|s", help="As for build.")
@option("--program", multiple=True, metavar="NAME", help="A program to build, and to time.")
@option("--routine", multiple=True, metavar="FORMULA", help="A formula to build, and to time.")
@_settings(
    "-p",
    "--set",
    "overrides",
    example="-p datapath.digit=1,2,4",
    metavar="KEY=VALUES",
    help="Values of the target, as in 1,2,4 or 1..8 or 8..64:8.",
)
@_settings(
    "-D",
    "--define",
    "parameters",
    example="-D w=3..5",
    metavar="NAME=VALUES",
    help="Values of a `param`.",
)
@option("--datapaths", metavar="VALUES", help="So many coprocessors on one bus.")
@_settings(
    "--input",
    "values",
    example="--input k=0x1f",
    metavar="NAME=VALUE",
    help="For programs whose cycles vary.",
)
@option("--device", metavar="NAME", help="Take the areas and clocks for this device.")
@option("--synthesise", metavar="FILE", help="Take the areas from Yosys, and keep them there.")
@option("--published", is_flag=True, help="Add the papers' cycles for a scalar multiplication.")
@option("--csv", type=Path, metavar="FILE", help="Write the table.")
@option("--plot", type=Path, metavar="FILE", help="Draw time against area: .png, .svg or .pdf.")
@campaigns.jobs
@campaigns.scheduler
@options.as_json
def explore(as_json: bool, **as_in_api: Any) -> None:
    """Build for many machines, and compare their time and area.

    SOURCE is a .uc file, or a library program. With a PATTERN, it is only built for the targets
    that match.
    """
    with steps_display() as progress:
        points = api.explore(progress=progress, **as_in_api)
    print_warnings(dict.fromkeys(text for point in points for text in point.warnings))
    if as_json:
        print(*(json.dumps(asdict(point)) for point in points), sep="\n")
    else:
        _print_points(points)
    exit_with_verdict(all(point.status != "error" for point in points))


class _Footnotes:
    """The numbered notes under a table. Equal texts share a number."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def mark(self, *parts: str | None) -> str:
        """The mark for the note that is made of these parts; empty if they all are."""
        text = ": ".join(filter(None, parts))
        if not text:
            return ""
        number = self._numbers.setdefault(text, len(self._numbers) + 1)
        return f"[{number}]"

    def print(self) -> None:
        for text, number in self._numbers.items():
            print(printable(f"[{number}] {text}"))


class _Cell(NamedTuple):
    heading: str
    alignment: str
    text: str


def _print_points(points: Sequence["DesignPoint"]) -> None:
    """Print the points as a table, without the columns that are empty throughout."""
    notes = _Footnotes()
    has_one_source = len({point.source for point in points}) == 1
    entries_name_sources = all(point.entry == Path(point.source).stem for point in points)
    shows_source = not (has_one_source or entries_name_sources)
    rows = [_setting_cells(point, shows_source) + _figure_cells(point, notes) for point in points]
    columns = [column for column in zip(*rows, strict=True) if any(cell.text for cell in column)]
    headings = [column[0].heading for column in columns]
    alignments = "".join(column[0].alignment for column in columns)
    texts = [[cell.text for cell in row] for row in zip(*columns, strict=True)]
    print_table([headings, *texts], alignments)
    notes.print()
    if any(point.on_front for point in points):
        print("* on the Pareto front of its device and unit")


def _setting_cells(point: "DesignPoint", shows_source: bool) -> list[_Cell]:
    from ..sweeps.points import settings_of

    settings = settings_of(point)
    if not shows_source:
        del settings["source"]
    return [_Cell(heading, "<", value) for heading, value in settings.items()]


def _figure_cells(point: "DesignPoint", notes: _Footnotes) -> list[_Cell]:
    cycles, remark = _number(point.cycles, 1).removesuffix(".0"), notes.mark(point.error)
    if point.error:
        cycles = "none"
    elif point.cycles_vary and point.cycles is None:
        cycles, remark = "vary", notes.mark("they depend on the inputs; --input times one job")
    elif point.cycles_vary:
        remark = notes.mark("for the given inputs; others take other cycles")
    area = _number(point.area, 3).rstrip("0").removesuffix(".")
    if area:
        area += f" {point.area_unit}"
    elif not point.error:
        area = "none"
    return [
        _Cell("words", ">", _number(point.words, 0)),
        _Cell("cycles" if point.datapaths is None else "cycles a result", ">", cycles),
        _Cell("", "<", remark),
        _Cell("paper's", ">", _number(point.published_cycles, 0)),
        _Cell("MHz", ">", f"{point.clock_mhz:g}" if point.clock_mhz else ""),
        _Cell("", "<", notes.mark(point.clock_kind, point.clock_source)),
        _Cell("us", ">", _number(point.microseconds, 2)),
        _Cell("area", ">", area),
        _Cell("", "<", notes.mark(point.area_kind, point.area_source)),
        _Cell("front", "<", "*" if point.on_front else ""),
    ]


def _number(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:,.{decimals}f}"
