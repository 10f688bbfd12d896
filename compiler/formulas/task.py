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
    """The latencies of a sum and a product, where operations overlap. The longest path counts."""
    hides_sums: bool = False
    """Whether sums can run while a product does, so that fewer products merit a longer search."""
    constants: tuple[int, ...] | None = None
    """The only constants that the machine has, if it can neither store nor precompute others."""

    @property
    def can_fuse(self) -> bool:
        """Whether any instruction saves by doing a sum and a product at once."""
        return any(self.fused) or self.fused_factor != 0

    def rough_cost(self, circuit: Circuit) -> float:
        """The cost of a circuit, if all products cost alike, and so do all sums."""
        return sum(self.multiply if gate.operation == "mul" else self.add for gate in circuit.gates)


class Freedom(NamedTuple):
    """Outputs that may be scaled together: each by s^weight, for any constant s that is not 0.

    `inputs` then arrive scaled by s, as the results of a swap do if its operands are.
    """

    weights: tuple[tuple[int, int], ...]
    """Pairs of an output's number and its weight."""
    inputs: tuple[int, ...] = ()


class SearchTask(NamedTuple):
    """A circuit to improve, the prices to go by, and a budget of `trials`."""

    circuit: Circuit
    field: Field
    prices: Prices
    trials: int
    invariants: tuple[int, ...] = ()
    """The inputs that no round of the loop changes. Work on them alone is nearly free."""
    freedoms: tuple[Freedom, ...] = ()
    most_live: int | None = None
    """A soft limit on the values that are live at once."""
    point: tuple[int, ...] | None = None
    """Inputs that meet some equations. The result need only be right where those hold."""
    seed: int = 0


class Found(NamedTuple):
    """A circuit that the search offers for a task, with its cost by the task's prices."""

    circuit: Circuit
    scales: tuple[int, ...]
    """The scale s that the circuit gives each of the task's freedoms."""
    cost: float
