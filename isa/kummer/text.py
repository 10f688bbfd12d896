"""How the compiler and the disassembler spell places and initial values."""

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
    """`values` has one for each cluster."""
    is_common = len(set(values)) == 1
    for cluster, value in enumerate(values[:1] if is_common else values):
        if value is not None:
            settings = [] if is_common else _in_cluster(target, cluster)
            yield data_line(address, value, *settings, comment=comment)


def _in_cluster(target: KummerTarget, cluster: int) -> list[str]:
    return [f"cluster = {cluster}"] if target.clusters > 1 else []
