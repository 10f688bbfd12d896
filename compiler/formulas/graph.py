"""A circuit as the search holds it: gates named by their fingerprints, up to sign.

A value is a fingerprint, and its key is the one fingerprint that it shares with its negative. Equal
values merge by themselves, and a move can ask whether a value exists already. Signs are chosen
last, by `signs.py`, since a difference gives either sign for the same price.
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
"""The largest factor by which sums may multiply."""


class Gate(NamedTuple):
    """A sum or a product of the values `left` and `right`, which comes to the gate's own key."""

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
    """A value as a constant times a key that is no multiple itself."""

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
        """A random number below `count`. Only `random()` is the same in every Python."""
        return int(self.random.random() * count)

    def pick(self, options: list[int]) -> int:
        return options[self.index(len(options))]

    def shuffled(self, options: list[int]) -> list[int]:
        return sorted(options, key=lambda _: self.random.random())

    def price_by_sums(self, size: int) -> float:
        """The price of a multiple, by doubling and by adding or taking away the value."""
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
        """Whether sums make a multiple by it more cheaply than a product does."""
        size = self.fingerprints.key(constant)
        return size <= _LARGEST_MULTIPLE and self.price_by_sums(size) < self.prices.multiply


class GateGraph:
    """One state of the search, with its `cost`. A move makes a new graph and leaves the old.

    It holds those of the given gates that the outputs need, with operands before their users.
    `scales` has the scale of each of the task's freedoms.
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
        """The gates that share an instruction with an operand, each with that operand's key."""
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
        """The gates that do not depend on this one, and so could help to make it."""
        gone = {key}
        others: Gates = {}
        for other, gate in self.gates.items():
            if gate.left_key in gone or gate.right_key in gone:
                gone.add(other)
            elif other != key:
                others[other] = gate
        return others

    def price_of_cone(self, key: int) -> float:
        """The price of the gate, and of those that nothing else needs."""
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
            del merged[key]  # its terms cancel, which has only now come to light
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
