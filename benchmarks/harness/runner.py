"""The command that runs benchmarks and writes their pieces into the pages."""

import gc
import os
import sys
import time
import traceback
from collections.abc import Sequence

from click import IntRange, UsageError, argument, command, option
from ucurve.diagnostics import did_you_mean

from .pages import all_pages, mismatches, update
from .pieces import ROOT, Piece, Unavailable, all_pieces, options


@command()
@argument("names", nargs=-1)
@option("--list", "only_list", is_flag=True, help="Name the pieces, and run nothing.")
@option("--check", is_flag=True, help="Write nothing, and fail if an exact figure is out of date.")
@option("--quick", is_flag=True, help="Write nothing, and try out the timed pieces on less work.")
@option("--jobs", type=IntRange(min=1), help="Processes for what is not timed.", show_default="all")
def main(names: Sequence[str], only_list: bool, check: bool, quick: bool, jobs: int | None) -> None:
    """Measure the figures of the README and the manual, and write them into the pages.

    Each of NAMES is a kind (exact, picture, timed, routed), a benchmark (kummer) or one of its
    pieces (kummer.fastest). Without any, all run. The exit status is 1 if one could not be made.
    """
    gc.set_threshold(50_000)  # as `ucurve` does
    options.jobs, options.quick = jobs or os.cpu_count() or 1, quick
    pieces = all_pieces()
    chosen = _chosen(pieces, names)
    if check or quick:
        chosen = [piece for piece in chosen if piece.kind == ("timed" if quick else "exact")]
        if not chosen:
            raise UsageError("--check is for exact pieces, and --quick for timed ones")
    if only_list:
        print("\n".join(f"{piece.kind:8} {piece.name}" for piece in chosen))
        problems = list(mismatches(all_pages(), pieces))
    else:
        problems = [problem for piece in chosen if (problem := _run(piece, check))]
        problems += mismatches(all_pages(), pieces)
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    sys.exit(bool(problems))


def _chosen(pieces: Sequence[Piece], names: Sequence[str]) -> list[Piece]:
    aliases = {piece: {piece.kind, piece.name, piece.name.partition(".")[0]} for piece in pieces}
    known = set[str]().union(*aliases.values())
    for name in names:
        if name not in known:
            hint = did_you_mean(name, sorted(known), "--list shows them")
            raise UsageError(f"there is no benchmark `{name}`; {hint}")
    return [piece for piece in pieces if not names or aliases[piece].intersection(names)]


def _run(piece: Piece, check: bool) -> str | None:
    """Returns what went wrong. One failure should not cost the hour that the others take."""
    print(f"{piece.name} ...", file=sys.stderr, flush=True)
    start, write = time.perf_counter(), not (check or options.quick)
    try:
        text = piece.make()
        print(f"{piece.name}:\n{text}\n", flush=True)
        changed = update(all_pages(), piece.name, text, write=write)
    except Unavailable as reason:
        print(f"{piece.name}: {reason}", file=sys.stderr)
        return f"`{piece.name}` keeps its old figures: {reason}"
    except Exception as error:
        traceback.print_exc()
        return f"`{piece.name}` failed, and keeps its old figures: {error!r}"
    pages = ", ".join(page.relative_to(ROOT).as_posix() for page in changed)
    outcome = f"; rewrote {pages}" if changed and write else ""
    print(f"{piece.name}: {time.perf_counter() - start:.0f} s{outcome}", file=sys.stderr)
    return f"`{piece.name}` is out of date in {pages}" if check and changed else None
