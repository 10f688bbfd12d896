"""The building blocks for simulated annealing over an order of operations.

They use only `Random.random` and basic arithmetic, so the results are the same on every platform.
"""

from collections.abc import Callable, Collection, Sequence

Draw = Callable[[], float]
"""Gives a random number from 0 up to 1."""


class Precedence:
    """The dependences. `before` has, for each operation, those that must come earlier."""

    def __init__(self, before: Sequence[Collection[int]]) -> None:
        self._before = [set(each) for each in before]
        self._after: list[set[int]] = [set() for _ in before]
        for op, earlier in enumerate(before):
            for other in earlier:
                self._after[other].add(op)

    def random_step(self, order: Sequence[int], step: int, draw: Draw) -> int:
        """A random position for `order[step]` that respects the dependences. It may be `step`."""
        before, after = self._before[order[step]], self._after[order[step]]
        low, high = step, step + 1
        while low and order[low - 1] not in before:
            low -= 1
        while high < len(order) and order[high] not in after:
            high += 1
        return low + int(draw() * (high - low))


def moved(order: list[int], step: int, destination: int) -> list[int]:
    """A copy of the order, with the operation at `step` moved to `destination`."""
    order = order[:]
    order.insert(destination, order.pop(step))
    return order


def accepts(rise: float, temperature: float, draw: Draw) -> bool:
    """Metropolis's rule, for a move that changes the cost by `rise`."""
    if rise <= 0:
        return True
    # About exp(-rise / temperature). The library's exp may differ between platforms in a bit.
    chance = 1 / (1 + rise / temperature / 16)
    for _ in range(4):
        chance *= chance
    return draw() < chance
