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
    """The saving of one fused instruction over two separate ones, for x*y + z, x*y - z and z - x*y.
    """
    fused_factor: float = 0
    """The saving of one fused instruction over two separate ones, for (x + y) * z."""
    latencies: tuple[float, float] = (0, 0)
    """The latencies of a sum and of a product, on a machine whose operations overlap.

    The latency of a circuit's critical path is added to its cost.
    """
    hides_sums: bool = False
    """Whether sums can run while the multiplier is busy.

    Products then decide the run time, so the search spends more effort on saving one.
    """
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
    """A group of outputs that the search may multiply by a common constant, if that saves work.

    The search picks a non-zero constant s, the *scale*, and each output of the group is multiplied
    by s^weight. For example, the Jacobian point (X, Y, Z) is the same point as (s^2 X, s^3 Y, s Z),
    so its coordinates have the weights 2, 3 and 1.

    The two operands of a conditional swap are a freedom too, if the swap's results go only back
    into the circuit. Both operands may be multiplied by s, and both results then come back
    multiplied by s.
    """

    weights: tuple[tuple[int, int], ...]
    """Pairs of an output's number and its weight."""
    inputs: tuple[int, ...] = ()
    """The numbers of the inputs that arrive multiplied by s, such as the results of that swap."""


class SearchTask(NamedTuple):
    """A circuit to improve, the prices to go by, and the number of moves (`trials`) to try."""

    circuit: Circuit
    field: Field
    prices: Prices
    trials: int
    invariants: tuple[int, ...] = ()
    """The numbers of the loop-invariant inputs.

    A gate that depends only on these can be moved out of the loop, so it is nearly free.
    """
    freedoms: tuple[Freedom, ...] = ()
    most_live: int | None = None
    """A limit on the number of values that are live at once. Exceeding it adds to the cost."""
    point: tuple[int, ...] | None = None
    """A value for each input, chosen to satisfy equations that may be assumed, such as the curve's.

    The fingerprints are then taken at these values, so the result need only be right for inputs
    that satisfy the equations. With None, the result must be right for all inputs.
    """
    seed: int = 0


class Found(NamedTuple):
    """A circuit that the search offers for a task, with its cost by the task's prices."""

    circuit: Circuit
    scales: tuple[int, ...]
    """The scale s that the circuit gives each of the task's freedoms."""
    cost: float
