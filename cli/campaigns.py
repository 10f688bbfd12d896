"""What the commands that run campaigns share: their options, and how progress is shown."""

import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, argument, option

from ..diagnostics import printable
from . import options

if TYPE_CHECKING:
    from ..api.experiments import Experiment

Listener = Callable[[int, int], None]

_MOST_LINES, _FEWEST_CHUNKS = 20, 16
"""Where there is no terminal: the lines of progress, and the chunks from one to the next."""

jobs = option(
    "-j",
    "--jobs",
    type=IntRange(min=1),
    metavar="N",
    help="So many processes.",
    show_default="one for each core",
)
scheduler = option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")


def experiment(command: options.Command) -> options.Command:
    """What says which job to experiment on, and who does the work."""
    for decorate in (
        options.as_json,
        scheduler,
        jobs,
        options.max_cycles,
        option(
            "--seed", type=options.integer, default=0, metavar="N", help="Of all that is drawn."
        ),
        option("--mode", metavar="MODE", help="The coprocessor's: normal, split, verify or both."),
        option("--entry", metavar="NAME", help="Where to start.", show_default="the first entry"),
        argument("values", nargs=-1, metavar="[NAME=VALUE]..."),
        argument("folder", type=Path, metavar="DIR"),
    ):
        command = decorate(command)
    return command


def set_up(folder: Path, inputs: Mapping[str, str], settings: Mapping[str, Any]) -> "Experiment":
    """`settings` are the options that say which job it is."""
    from ..api import load
    from ..api.experiments import Experiment

    return Experiment(load(folder), inputs, warn=note, **settings)


def names(given: Iterable[str]) -> list[str]:
    """Of an option that may be repeated, or have commas."""
    return [name.strip() for each in given for name in each.split(",")]


def note(text: str) -> None:
    print(printable(f"note: {text}"), file=sys.stderr)


def print_table(rows: Sequence[Sequence[str]], alignments: str, indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{a}{w}}" for cell, a, w in zip(row, alignments, widths, strict=True))
        print(printable(indent + "  ".join(cells).rstrip()))


@contextmanager
def campaign_display(doing: str) -> Generator[Listener]:
    """A bar on a terminal, and lines elsewhere."""
    with ExitStack() as stack:
        shown: list[Listener] = []

        def listen(done: int, chunks: int) -> None:
            if not shown:
                if done:
                    note(f"resuming with {done / chunks:.0%} done")
                is_terminal = sys.stderr.isatty()
                shown.append(stack.enter_context(_bar(doing)) if is_terminal else _lines(doing))
            shown[0](done, chunks)

        yield listen


@contextmanager
def _bar(doing: str) -> Generator[Listener]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(doing)
        yield lambda done, chunks: progress.update(task, completed=done, total=chunks)


def _lines(doing: str) -> Listener:
    def listen(done: int, chunks: int) -> None:
        if done and done % max(chunks // _MOST_LINES, _FEWEST_CHUNKS) == 0:
            print(f"{doing}, {done / chunks:.0%} done", file=sys.stderr)

    return listen
