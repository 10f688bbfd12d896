"""Formats places and initial values, for both the compiler and the disassembler."""

from collections.abc import Iterator, Sequence

from ..memory import KEY, Location
from ..text import data_line
from .target import KummerTarget


def place_text(target: KummerTarget, location: Location) -> str:
    memory, address, _ = location
    if memory == KEY:
        return f"{KEY}[{address}]"
    return ", ".join([str(address), *_in_cluster(target, target.data_memories.index(memory))])


def data_lines(
    target: KummerTarget, address: int, values: Sequence[int | None], comment: str = ""
) -> Iterator[str]:
    """The `.data` lines for one address. `values` has a value, or None, for each cluster."""
    if len(set(values)) == 1:
        if values[0] is not None:
            yield data_line(address, values[0], comment=comment)
        return
    for cluster, value in enumerate(values):
        if value is not None:
            yield data_line(address, value, *_in_cluster(target, cluster), comment=comment)


def _in_cluster(target: KummerTarget, cluster: int) -> list[str]:
    return [f"cluster = {cluster}"] if target.clusters > 1 else []
