"""How many trials the scheduler may spend on each block."""

from collections.abc import Sequence
from typing import NamedTuple

from ...backend import Level


class Effort(NamedTuple):
    """A budget of trials for the annealer.

    Both numbers are for a block that accounts for the whole run time. `shared` scales them down for
    other blocks.
    """

    trials_for_an_operation: int
    """The trials for each operation of the block."""
    most_trials: int
    """The limit on the block's trials, however many operations it has."""

    def shared(self, blocks: Sequence[tuple[int, float]]) -> list[int]:
        """The trials for each block, in proportion to its share of the operations that run.

        Each of `blocks` is a pair: its number of operations, and its frequency.
        """
        total = sum(size * frequency for size, frequency in blocks) or 1
        trials: list[int] = []
        for size, frequency in blocks:
            share = size * frequency / total
            trials.append(round(share * min(size * self.trials_for_an_operation, self.most_trials)))
        return trials

    def times(self, factor: float) -> "Effort":
        return Effort(*(round(factor * each) for each in self))


def effort_for(level: Level, factor: float) -> Effort | None:
    """The effort at a level: None at -O 0, where nothing overlaps. `factor` is --effort."""
    if level == "0":
        return None
    return _QUICK if level == "1" else _THOROUGH.times(factor)


_QUICK = Effort(100, 10_000)
_THOROUGH = Effort(2_500, 200_000)
