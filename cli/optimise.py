"""The command that searches for cheaper formulas, and writes them as a source."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, argument, command, option

from .. import api
from ..diagnostics import listed, printable
from . import options
from .options import examples
from .printing import note
from .progress import search_display

if TYPE_CHECKING:
    from ..workflows.optimising.choosing import Change, Gain


@command(
    epilog=examples(
        "optimise examples/textbook.uc -t microecc16 -c p256 -o found.uc",
        "optimise examples/ladder.uc -t dualfield --effort 0.5 -o ladder.uc",
    )
)
@argument("source")
@options.target
@options.curve
@option("-o", "--output", type=Path, required=True, metavar="FILE", help="The source to write.")
@option("--program", multiple=True, metavar="NAME", help="A program to serve.", show_default="all")
@option("--routine", multiple=True, metavar="FORMULA", help="A formula, as an entry of its own.")
@options.parameters
@options.overrides
@option("--effort", default=1.0, show_default=True, metavar="N", help="How long to search.")
@option(
    "--jobs", type=IntRange(min=1), metavar="N", help="Processes.", show_default="one for each core"
)
@options.as_json
def optimise(output: Path, as_json: bool, **as_in_api: Any) -> None:
    """Write a source again, with cheaper formulas that are proved.

    SOURCE is a .uc file, or a library program. Ctrl-C ends the search, and keeps its best.
    """
    with search_display() as progress:
        result = api.optimise(output=output, progress=progress, **as_in_api)
    for notice in result.notices:
        note(notice)
    if as_json:
        changes = [change._asdict() for change in result.changes]
        gains = [_record(gain) for gain in result.gains]
        print(json.dumps({"file": str(output), "formulas": changes, "entries": gains}))
        return
    lines = [line for change in result.changes for line in _change_lines(change)]
    lines = lines or ["no formula was replaced"]
    lines += [line for gain in result.gains for line in _gain_lines(gain)]
    print(*map(printable, [*lines, f"-> {output}"]), sep="\n")


def _change_lines(change: Change) -> list[str]:
    lines = [f"{change.formula}: {change.before} -> {change.after}, proved"]
    if change.scaled:
        lines.append(f"  with another scale: {listed(change.scaled)}")
    if change.requires:
        lines.append(f"  it now requires {', '.join(change.requires)}")
    return lines


def _gain_lines(gain: Gain) -> list[str]:
    entry, written, built, found = gain
    lines = [f"{entry}: {written.cycles:,} -> {found.cycles:,} cycles"]
    if written.cycles_per_iteration and found.cycles_per_iteration:
        lines[0] += f", {written.cycles_per_iteration} -> {found.cycles_per_iteration} an iteration"
    if built != written:
        lines.append(f"  a build of the old source reaches {built.cycles:,} by itself")
    return lines


def _record(gain: Gain) -> dict[str, Any]:
    measures = {name: getattr(gain, name)._asdict() for name in ("written", "built", "found")}
    return {"entry": gain.entry, **measures}
