"""Shows progress on standard error: a bar on a terminal, and lines elsewhere."""

import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from functools import partial
from time import monotonic

from .printing import note

_MOST_LINES = 20
"""About how many lines one step prints, where there is no terminal."""
_FEWEST_TASKS = 16
"""The fewest tasks between two such lines."""
_SECONDS_TO_A_BAR = 1
_SECONDS_TO_A_LINE = 10

_ShowBar = Callable[[str, float, str], None]
"""A function that shows a step's bar, with the share that is done and a remark."""

Listener = Callable[[str, int, int], None]
"""A function that is told what is being done, how many tasks are finished, and their total."""


@contextmanager
def build_display() -> Generator[tuple[Callable[[float, int, int], None], Listener]]:
    """The two listeners of a build: for the search for a schedule, and for the tests."""
    seen: set[int] = set()

    def listen(done: float, best: int, bound: int) -> None:
        status = f"{best:,} cycles, lower bound {bound:,}"
        if sys.stderr.isatty():
            show_bar("scheduling", done, f"{status} (Ctrl-C keeps this)")
        elif best not in seen:
            seen.add(best)
            print(f"scheduling, {done:.0%} done: {status}", file=sys.stderr)

    with _bars() as show_bar:
        yield listen, _late_listener(show_bar)


@contextmanager
def search_display() -> Generator[Callable[[str, float, str], None]]:
    """The listener of the formula search.

    Without a terminal, it prints a line for each better result, and for each tenth of the work.
    """
    seen: set[tuple[str, int, str]] = set()

    def listen(doing: str, done: float, best: str) -> None:
        if sys.stderr.isatty():
            remark = " (Ctrl-C keeps this)" if doing == "searching" else ""
            show_bar(doing, done, best + remark)
        elif (news := (doing, int(10 * done), best)) not in seen:
            seen.add(news)
            print(f"{doing}, {done:.0%} done: {best}", file=sys.stderr)

    with _bars() as show_bar:
        yield listen


@contextmanager
def checks_display() -> Generator[Listener]:
    """The listener of checks that are usually quick, and then show nothing."""
    with _bars() as show_bar:
        yield _late_listener(show_bar)


def _late_listener(show_bar: _ShowBar) -> Listener:
    """A listener that stays silent until the work has taken a while."""
    last_news = monotonic()

    def listen(doing: str, done: int, tasks: int) -> None:
        nonlocal last_news
        waited = monotonic() - last_news
        if sys.stderr.isatty() and waited > _SECONDS_TO_A_BAR:
            show_bar(doing, done / tasks, "")
        elif waited > _SECONDS_TO_A_LINE:
            print(f"{doing}, {done / tasks:.0%} done", file=sys.stderr)
            last_news = monotonic()

    return listen


@contextmanager
def steps_display() -> Generator[Listener]:
    """The listener of work in steps, each with a known number of tasks."""
    begun: set[str] = set()

    def listen(doing: str, done: int, tasks: int) -> None:
        if done and doing not in begun:
            note(f"resuming with {done / tasks:.0%} done")
        begun.add(doing)
        if sys.stderr.isatty():
            show_bar(doing, done / (tasks or 1), "")
        elif done and done % max(tasks // _MOST_LINES, _FEWEST_TASKS) == 0:
            print(f"{doing}, {done / tasks:.0%} done", file=sys.stderr)

    with _bars() as show_bar:
        yield listen


@contextmanager
def campaign_display(doing: str) -> Generator[Callable[[int, int], None]]:
    """The listener of a campaign, which is a single step."""
    with steps_display() as listen:
        yield partial(listen, doing)


@contextmanager
def _bars() -> Generator[_ShowBar]:
    """Give a function that shows bars. A step's bar replaces that of the step before."""
    updates: dict[str, Callable[..., None]] = {}

    def show(doing: str, share: float, remark: str) -> None:
        if doing not in updates:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

            shown.close()
            columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), "{task.description}"
            bar = Progress(
                doing,
                *columns,
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            shown.enter_context(bar)
            updates[doing] = partial(bar.update, bar.add_task("", total=1))
        updates[doing](completed=share, description=remark)

    with ExitStack() as shown:
        yield show
