"""Merges the chunks in their order, so that the result does not depend on who ran which."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from time import monotonic
from typing import TypeVar

from .journal import Journal
from .workers import Pool, Work, Workers

Part = TypeVar("Part")
Total = TypeVar("Total")

Progress = Callable[[int, int], None]
"""Hears how many chunks are done, and of how many: first at the start, and then after each."""
_SAVE_SECONDS = 1.0


def run_campaign(
    work: Work[Part],
    empty: Total,
    merge: Callable[[Total, Part], Total],
    workers: Workers,
    journal: Journal[Total] | None = None,
    progress: Progress | None = None,
) -> Total:
    """`merge` must leave its arguments as they are, for an interruption may come in its midst."""
    done, total = state = (journal and journal.read()) or (0, empty)
    report, saved_at = progress or (lambda *_: None), monotonic()
    with workers.pool(work, work.chunks - done) as pool:
        report(done, work.chunks)
        try:
            for part in _in_order(pool, range(done, work.chunks)):
                done, total = state = done + 1, merge(total, part)
                if journal and monotonic() - saved_at > _SAVE_SECONDS:
                    journal.write(*state)
                    saved_at = monotonic()
                report(done, work.chunks)
        except BaseException:
            if journal and state[0]:
                journal.write(*state)
            raise
    if journal:
        journal.discard()
    return total


def parts_of(work: Work[Part], workers: Workers) -> Iterator[Part]:
    """Each chunk's result as it comes, for work that is not merged or resumed."""
    with workers.pool(work, work.chunks) as pool:
        yield from _in_order(pool, range(work.chunks))


def _in_order(pool: Pool[Part], numbers: range) -> Iterator[Part]:
    waiting, in_flight = iter(numbers), deque[Callable[[], Part]]()
    for _ in numbers:
        in_flight += map(pool.submit, islice(waiting, max(0, pool.room() - len(in_flight))))
        yield in_flight.popleft()()
