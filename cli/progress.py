"""Shows progress on standard error: a bar on a terminal, and lines elsewhere."""

import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from functools import partial
from time import monotonic

from .printing import note

_MOST_LINES, _FEWEST_TASKS = 20, 16
"""Where there is no terminal: the lines for one step, and the tasks from one to the next."""
_SECONDS_TO_A_BAR, _SECONDS_TO_A_LINE = 1, 10

Listener = Callable[[str, int, int], None]
"""Is told what is being done, how many of its tasks are finished, and of how many."""


@contextmanager
def build_display() -> Generator[tuple[Callable[[float, int, int], None], Listener]]:
    """For a schedule's search, if there is one, and for the tests."""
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
    """For the search for formulas. Without a terminal, a line tells each gain and each tenth."""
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
    """For checks that are usually quick, and then show nothing."""
    with _bars() as show_bar:
        yield _late_listener(show_bar)


def _late_listener(show_bar: Callable[[str, float, str], None]) -> Listener:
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
def steps_display() -> Generator[Callable[[str, int, int], None]]:
    """For work in steps, each of a known number of tasks."""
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
    with steps_display() as listen:
        yield partial(listen, doing)


@contextmanager
def _bars() -> Generator[Callable[[str, float, str], None]]:
    """A step's bar appears with its first news, and gives way to the next step's."""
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
            updates[doing] = partial(shown.enter_context(bar).update, bar.add_task("", total=1))
        updates[doing](completed=share, description=remark)

    with ExitStack() as shown:
        yield show
