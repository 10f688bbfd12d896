"""Shows the search for a schedule on standard error: a bar on a terminal, and lines elsewhere."""

import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager

Listener = Callable[[float, int, int], None]


@contextmanager
def search_display() -> Generator[Listener]:
    """Nothing is shown unless there is a search."""
    with ExitStack() as stack:
        shown: list[Listener] = []

        def listen(done: float, best: int, bound: int) -> None:
            if not shown:
                shown.append(stack.enter_context(_bar()) if sys.stderr.isatty() else _lines())
            shown[0](done, best, bound)

        yield listen


def _status(best: int, bound: int) -> str:
    return f"{best:,} cycles, lower bound {bound:,}"


@contextmanager
def _bar() -> Generator[Listener]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = "scheduling", BarColumn(20), TimeElapsedColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=1)
        yield lambda done, best, bound: progress.update(
            task, completed=done, description=f"{_status(best, bound)} (Ctrl-C keeps this)"
        )


def _lines() -> Listener:
    seen: set[int] = set()

    def listen(done: float, best: int, bound: int) -> None:
        if best not in seen:
            seen.add(best)
            print(f"scheduling, {done:.0%} done: {_status(best, bound)}", file=sys.stderr)

    return listen
