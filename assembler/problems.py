"""Collects errors, so that one run reports them all."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from ..diagnostics import Span, UserError

Item = TypeVar("Item")


class Problems:
    """The errors so far. As soon as there are `most` of them, they are raised together."""

    def __init__(self, most: int = 20) -> None:
        self._errors: list[UserError] = []
        self._most = most

    @contextmanager
    def caught(self, expanded_at: Sequence[Span] = ()) -> Generator[None]:
        """Collects an error from the block. `expanded_at` are the macro calls around it."""
        try:
            yield
        except UserError as error:
            if expanded_at:
                note = f"in the expansion at {expanded_at[0]}"
                error.diagnostics = [replace(d, notes=(note,)) for d in error.diagnostics]
            self.add(error)

    def add(self, error: UserError) -> None:
        self._errors.append(error)
        if len(self._errors) >= self._most:
            self.raise_any()

    def raise_any(self, by_place: bool = False) -> None:
        """Raises the errors as one, if there are any: as they came, or sorted by place."""
        if self._errors:
            errors = sorted(self._errors, key=_place) if by_place else self._errors
            raise UserError.of_all(errors) from None


def map_all(work: Callable[[Item], int], items: Iterable[Item]) -> list[int]:
    """Applies `work` to every item, and raises the errors of all of them together."""
    problems = Problems()
    results: list[int] = []
    for item in items:
        try:
            results.append(work(item))
        except UserError as error:
            problems.add(error)
    problems.raise_any()
    return results


def _place(error: UserError) -> tuple[str, int]:
    span = error.diagnostics[0].span
    return (span.source.name, span.start) if span else ("", 0)
