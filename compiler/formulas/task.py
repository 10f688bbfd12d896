"""What the search is asked, and what it answers. Both are plain data, so they can be stored."""

from typing import NamedTuple

from ...fields import Field
from .circuit import Circuit


class Prices(NamedTuple):
    """What field operations cost on one machine, in cycles or in words."""

    add: float
    double: float
    multiply: float
    square: float
    fused: tuple[float, float, float] = (0, 0, 0)
    """What one instruction saves for x*y + z, for x*y - z, and for z - x*y."""
    fused_factor: float = 0
    """What one instruction saves for (x + y) * z."""
    latencies: tuple[float, float] = (0, 0)
    """Of a sum and of a product, where operations overlap. The longest path then counts too."""
    hides_sums: bool = False
    """Sums can run while a product does, so fewer products are worth a longer search."""
    constants: tuple[int, ...] | None = None
    """The only ones that the machine has, if it can neither store others nor make them once."""


class Freedom(NamedTuple):
    """Outputs that may be scaled together: each by s^weight, for any constant s that is not 0.

    `inputs` then arrive scaled by s, as the results of a swap do if its operands are.
    """

    weights: tuple[tuple[int, int], ...]
    """Pairs of an output's number and its weight."""
    inputs: tuple[int, ...] = ()


class SearchTask(NamedTuple):
    circuit: Circuit
    field: Field
    prices: Prices
    trials: int
    invariants: tuple[int, ...] = ()
    """The inputs that no round of the loop changes. Work on them alone is nearly free."""
    freedoms: tuple[Freedom, ...] = ()
    most_live: int | None = None
    point: tuple[int, ...] | None = None
    """Inputs that meet some equations. The result need only be right where those hold."""
    seed: int = 0


class Found(NamedTuple):
    circuit: Circuit
    scales: tuple[int, ...]
    """The s of each freedom."""
    cost: float
