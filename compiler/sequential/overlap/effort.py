"""How many trials the scheduler may spend on each block."""

from collections.abc import Sequence
from typing import NamedTuple

from ...backend import Level


class Effort(NamedTuple):
    trials_for_an_operation: int
    """In a block that takes all the time of a run."""
    most_trials: int

    def shared(self, blocks: Sequence[tuple[int, float]]) -> list[int]:
        """The trials of blocks, each given by its operations and by how often it runs."""
        total = sum(size * frequency for size, frequency in blocks) or 1
        return [
            round(
                size
                * frequency
                / total
                * min(size * self.trials_for_an_operation, self.most_trials)
            )
            for size, frequency in blocks
        ]

    def times(self, factor: float) -> "Effort":
        return Effort(*(round(factor * each) for each in self))


def effort_for(level: Level, factor: float) -> Effort | None:
    """At -O 0 nothing overlaps. `factor` is the user's --effort."""
    if level == "0":
        return None
    return _QUICK if level == "1" else _THOROUGH.times(factor)


_QUICK = Effort(100, 10_000)
_THOROUGH = Effort(2_500, 200_000)
