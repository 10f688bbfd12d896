"""Merges the chunks in their order, so that the result does not depend on who ran which."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from time import monotonic
from typing import TypeVar

from .journal import Journal
from .work import Pool, Work
from .workers import Workers

Part = TypeVar("Part")
Total = TypeVar("Total")

Progress = Callable[[int, int], None]
"""A callback that gets the number of finished chunks and the number of all chunks.

It is called at the start, and after each chunk.
"""
_SAVE_SECONDS = 1.0


def run_campaign(
    work: Work[Part],
    empty: Total,
    merge: Callable[[Total, Part], Total],
    workers: Workers,
    journal: Journal[Total] | None = None,
    progress: Progress | None = None,
) -> Total:
    """Runs the chunks that the journal does not have yet, and merges their results into a total.

    `merge` must not change its arguments, because an interruption may come while it runs.
    """
    saved = journal.read() if journal else None
    done, total = saved or (0, empty)
    # One variable holds both, so that an interruption never saves a count with the wrong total.
    state = done, total
    report = progress or (lambda *_: None)
    saved_at = monotonic()
    with workers.pool(work, work.chunks - done) as pool:
        report(done, work.chunks)
        try:
            for part in _in_order(pool, range(done, work.chunks)):
                total = merge(total, part)
                done += 1
                state = done, total
                if journal and monotonic() - saved_at > _SAVE_SECONDS:
                    journal.write(done, total)
                    saved_at = monotonic()
                report(done, work.chunks)
        except BaseException:
            done, total = state
            if journal and done:
                journal.write(done, total)
            raise
    if journal:
        journal.discard()
    return total


def parts_of(work: Work[Part], workers: Workers) -> Iterator[Part]:
    """Yields the chunks' results in order, for work that is neither merged nor resumed."""
    with workers.pool(work, work.chunks) as pool:
        yield from _in_order(pool, range(work.chunks))


def _in_order(pool: Pool[Part], numbers: range) -> Iterator[Part]:
    """Yields the results of these chunks in order, and keeps the pool full meanwhile."""
    unsubmitted = iter(numbers)
    in_flight = deque[Callable[[], Part]]()
    for _ in numbers:
        vacancies = max(0, pool.capacity() - len(in_flight))
        for number in islice(unsubmitted, vacancies):
            in_flight.append(pool.submit(number))
        wait_for_result = in_flight.popleft()
        yield wait_for_result()
