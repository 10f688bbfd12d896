"""A circuit as the search holds it: a graph of gates, identified by fingerprints up to sign.

In this form, a *value* is a fingerprint (`fingerprints.py`). The *key* of a value x is one of x and
-x, and is the same for both. Gates are stored by key, so two gates that compute the same value, or
opposite values, are one gate, and a move can look up whether a value exists already.

Signs are ignored because they are usually free: b - a costs the same as a - b. `signs.py` chooses
them at the end, when a graph is turned back into a circuit.
"""

from __future__ import annotations

from functools import cache, cached_property
from random import Random
from typing import NamedTuple

from .circuit import most_live
from .fingerprints import Constants, fingerprints_in, stand_in_for
from .task import SearchTask

_PRICE_OF_A_LACKING_CONSTANT = 2
"""What a gate pays for a constant that the machine lacks, in products."""
_LARGEST_MULTIPLE = 1 << 10
"""The largest constant for which a multiplication may be replaced by sums."""


class Gate(NamedTuple):
    """A sum or a product of the signed values `left` and `right`.

    The result is exactly the key under which the gate is stored. A difference is a sum with a
    negated operand. `left_key` and `right_key` are the operands' keys, by which their gates are
    found. `is_invariant` says that the gate can be moved out of the loop.
    """

    is_product: bool
    left: int
    right: int
    left_key: int
    right_key: int
    price: float
    is_invariant: bool


Gates = dict[int, Gate]
"""Gates by their keys."""


class Multiple(NamedTuple):
    """A value written as `factor * base`: 3x has the factor 3 and the base x.

    `factor` is the fingerprint of a constant. `base` is the key of an input, a constant, or a gate
    that is not in `GateGraph.multiples`.
    """

    factor: int
    base: int


class SearchContext:
    """What all the graphs of one search share."""

    def __init__(self, task: SearchTask) -> None:
        self.task = task
        self.prices = task.prices
        self.random = Random(task.seed)
        stand_in = task.field if task.point else stand_in_for(task.field)
        self.fingerprints = fingerprints_in(stand_in)
        self.constants = Constants(task.field, stand_in, self.fingerprints, self.random)
        self.has_multiples = task.field.characteristic != 2
        """Whether sums can make multiples, which they cannot in a binary field."""
        self.usual_factors = [self.constants.one]
        """The small factors by which formulas often multiply a term."""
        if self.has_multiples:
            self.usual_factors += map(self.constants.integer, (2, 3, 4))
        self.price_by_sums = cache(self.price_by_sums)
        self.free_constants: set[int] | None = None
        """The constants that cost nothing, with their signs. None means that all are free."""
        if task.prices.constants is not None:
            own = [node.left for node in task.circuit.nodes if node.operation == "constant"]
            self.free_constants = set(map(self.constants.of, (*own, *task.prices.constants)))

    def leaves(self, inputs: list[int]) -> dict[int, bool]:
        """The keys of the inputs, and whether each is invariant."""
        invariants = self.task.invariants
        return {self.fingerprints.key(value): n in invariants for n, value in enumerate(inputs)}

    def chance(self, probability: float) -> bool:
        """Draws True with this probability."""
        return self.random.random() < probability

    def index(self, count: int) -> int:
        """A random number below `count`.

        Of the methods of `Random`, only `random()` gives the same numbers in every Python version.
        """
        return int(self.random.random() * count)

    def pick(self, options: list[int]) -> int:
        return options[self.index(len(options))]

    def shuffled(self, options: list[int]) -> list[int]:
        return sorted(options, key=lambda _: self.random.random())

    def price_by_sums(self, size: int) -> float:
        """The price of computing `size * x` by doublings, and by adding or subtracting x."""
        if size == 1:
            return 0
        if not self.has_multiples or size > _LARGEST_MULTIPLE:
            return float("inf")
        if size % 2 == 0:
            return self.price_by_sums(size // 2) + self.prices.double
        return min(self.price_by_sums(size - 1), self.price_by_sums(size + 1)) + self.prices.add

    def surcharge(self, key: int) -> float:
        """What a gate pays for this operand, if it is a constant that the machine lacks."""
        if self.free_constants is None or key not in self.constants.real:
            return 0
        if key in self.free_constants or self.fingerprints.negate(key) in self.free_constants:
            return 0
        return _PRICE_OF_A_LACKING_CONSTANT * self.prices.multiply

    def is_small(self, constant: int) -> bool:
        """Whether multiplying by this constant is cheaper with sums than with a product."""
        size = self.fingerprints.key(constant)
        return size <= _LARGEST_MULTIPLE and self.price_by_sums(size) < self.prices.multiply


class GateGraph:
    """One state of the search, with its `cost`. A move makes a new graph and never changes the old.

    The graph keeps only those of the given gates that the outputs need, in topological order.
    `inputs` and `outputs` are signed values. `scales` has, for each of the task's freedoms, the
    constant by which that group of outputs is currently scaled (see `task.Freedom`).
    """

    def __init__(
        self,
        context: SearchContext,
        inputs: list[int],
        gates: Gates,
        outputs: list[int],
        scales: list[int],
    ) -> None:
        self.context = context
        self.inputs = inputs
        self.outputs = outputs
        self.scales = scales
        self.gates: Gates = {}
        for output in outputs:
            key = context.fingerprints.key(output)
            if key in gates and key not in self.gates:
                _collect(key, gates, self.gates)
        self.cost = sum([gate.price for gate in self.gates.values()])
        prices = context.prices
        if prices.can_fuse:
            self.cost -= sum(self._saving(key) for key in self.fusions)
        if any(prices.latencies):
            self.cost += self._longest_path()
        if context.task.most_live:
            excess = max(0, self._pressure() - context.task.most_live)
            self.cost += excess * prices.multiply * 2

    @cached_property
    def leaves(self) -> dict[int, bool]:
        return self.context.leaves(self.inputs)

    @cached_property
    def uses(self) -> dict[int, int]:
        """How often each key is read. An output counts as a use."""
        counts: dict[int, int] = {}
        for key in map(self.context.fingerprints.key, self.outputs):
            counts[key] = counts.get(key, 0) + 1
        for gate in self.gates.values():
            counts[gate.left_key] = counts.get(gate.left_key, 0) + 1
            counts[gate.right_key] = counts.get(gate.right_key, 0) + 1
        return counts

    @cached_property
    def fusions(self) -> dict[int, int]:
        """Maps each gate that can be fused with one of its operands to that operand's key.

        A sum fuses with a product, as in x*y + z, or a product with a sum, as in (x + y) * z. The
        operand must have no other use, and must not be fused with an operand of its own.
        """
        gates, prices = self.gates, self.context.prices
        fuses_sums, fuses_products = any(prices.fused), prices.fused_factor != 0
        found: dict[int, int] = {}
        for key, gate in gates.items():
            can_fuse = fuses_products if gate.is_product else fuses_sums
            if not can_fuse:
                continue
            for operand in (gate.left_key, gate.right_key):
                inner = gates.get(operand)
                if inner is None or inner.is_product == gate.is_product:
                    continue
                if self.uses[operand] == 1 and operand not in found:
                    found[key] = operand
        return found

    @cached_property
    def multiples(self) -> dict[int, Multiple]:
        """The gates that only multiply another value by a constant, as 2x + x does."""
        constants = self.context.constants
        found: dict[int, Multiple] = {}
        for key, gate in self.gates.items():
            if gate.is_product:
                if gate.left_key in constants.real:
                    factor, base = _as_multiple(gate.right, found, self.context)
                    found[key] = Multiple(constants.multiply(gate.left, factor), base)
            elif gate.left_key == gate.right_key or found.keys() & (gate.left_key, gate.right_key):
                left = _as_multiple(gate.left, found, self.context)
                right = _as_multiple(gate.right, found, self.context)
                if left.base == right.base:
                    found[key] = Multiple(constants.add(left.factor, right.factor), left.base)
        return found

    def as_multiple(self, value: int) -> Multiple:
        """A value as a multiple of its base. One that is no multiple has the factor 1 or -1."""
        return _as_multiple(value, self.multiples, self.context)

    def without(self, key: int) -> Gates:
        """The gates less this one and all that depend on it.

        A move can compute the value anew from the remaining gates without making a cycle.
        """
        gone = {key}
        others: Gates = {}
        for other, gate in self.gates.items():
            if gate.left_key in gone or gate.right_key in gone:
                gone.add(other)
            elif other != key:
                others[other] = gate
        return others

    def price_of_cone(self, key: int) -> float:
        """The price of a gate and of all gates that only it needs: what removing it would save."""
        uses_left: dict[int, int] = {}
        pending = [key]
        price = 0.0
        while pending:
            gate = self.gates[pending.pop()]
            price += gate.price
            for operand in (gate.left_key, gate.right_key):
                if operand in self.gates:
                    uses_left[operand] = uses_left.get(operand, self.uses[operand]) - 1
                    if uses_left[operand] == 0:
                        pending.append(operand)
        return price

    def changed(self, gates: Gates) -> GateGraph:
        """The graph in which these gates replace those with the same keys."""
        merged = self.gates | gates
        for key in merged.keys() & self.context.constants.real.keys():
            # The gate's terms cancel, so its value is a constant. That constant may have been
            # recorded only after the gate was made.
            del merged[key]
        return GateGraph(self.context, self.inputs, merged, self.outputs, self.scales)

    def _saving(self, key: int) -> float:
        """What a gate saves at best by sharing an instruction with its operand."""
        prices = self.context.prices
        return prices.fused_factor if self.gates[key].is_product else max(prices.fused)

    def _pressure(self) -> int:
        context = self.context
        constants = [key for key in self.uses if key in context.constants.real]
        gates = [(key, gate.left_key, gate.right_key) for key, gate in self.gates.items()]
        return most_live(gates, [*map(context.fingerprints.key, self.outputs), *constants])

    def _longest_path(self) -> float:
        """The latency of the critical path, on which invariant gates do not count."""
        sum_latency, product_latency = self.context.prices.latencies
        ready: dict[int, float] = {}
        for key, gate in self.gates.items():
            if not gate.is_invariant:
                start = max(ready.get(gate.left_key, 0), ready.get(gate.right_key, 0))
                ready[key] = start + (product_latency if gate.is_product else sum_latency)
        return max(ready.values(), default=0)


def _collect(key: int, gates: Gates, needed: Gates) -> None:
    """Adds a gate to `needed`, after the gates that it depends on."""
    gate = gates[key]
    if gate.left_key in gates and gate.left_key not in needed:
        _collect(gate.left_key, gates, needed)
    if gate.right_key in gates and gate.right_key not in needed:
        _collect(gate.right_key, gates, needed)
    needed[key] = gate


def _as_multiple(value: int, multiples: dict[int, Multiple], context: SearchContext) -> Multiple:
    key = context.fingerprints.key(value)
    factor, base = multiples.get(key) or (context.constants.one, key)
    return Multiple(factor if value == key else context.fingerprints.negate(factor), base)
