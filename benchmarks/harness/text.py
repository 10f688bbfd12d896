"""Markdown."""

from collections.abc import Iterable


def table(head: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """Integers get their thousands separated."""
    names = list(head)
    return "\n".join(map(_row, [names, ["---"] * len(names), *rows]))


def _row(cells: Iterable[object]) -> str:
    return f"| {' | '.join(f'{c:,}' if isinstance(c, int) else str(c) for c in cells)} |"
