"""The move that computes a gate's value from other existing values, in one or two operations.

Fingerprints make this a look-up. To compute t from an existing value a, the other operand must be t
- a or t / a. If that operand exists too, one operation is enough. If it is in the *table of pairs*,
which holds the sums, differences and products of any two existing values, two operations are
enough.
"""

from typing import NamedTuple

from .gates import GateBuilder
from .graph import GateGraph, SearchContext

_MOST_PAIRS = 60_000
_CHANCE_TO_EXCLUDE = 0.6
_SMALL_FACTORS = (2, 3, 4, 8)


class _Way(NamedTuple):
    """The wanted value is `operand` plus `rest`, or `operand` times `rest`."""

    is_product: bool
    operand: int
    rest: int

    def apply(self, builder: GateBuilder) -> None:
        if self.is_product:
            builder.multiply(self.operand, self.rest)
        else:
            builder.add(self.operand, self.rest)


class Resubstitution:
    """The move, as an object that keeps its table of pairs from one trial to the next."""

    def __init__(self, context: SearchContext) -> None:
        self._context = context
        self._paired: set[int] = set()
        """The keys whose pairs are in the table."""
        self._pairs: dict[int, int] = {}
        """The table of pairs: maps the result of one operation to the key of one of its operands.

        The other operand can be worked out from those two. An entry may be stale, since its
        operands may have left the graph.
        """
        self._factors: list[int] = []
        if context.has_multiples:
            self._factors = [context.constants.integer(factor) for factor in _SMALL_FACTORS]

    def __call__(self, graph: GateGraph, target: int, allowance: float) -> GateGraph | None:
        """The graph with the gate `target` made in another way, or None if there is none."""
        context = self._context
        builder = GateBuilder(context, graph.leaves, graph.without(target))
        builder.budget = graph.price_of_cone(target) + allowance
        constants = [key for key in graph.uses if key in context.constants.real]
        self._extend_pairs([*graph.leaves, *graph.gates, *constants])
        excluded = self._excluded(graph, target)
        keys = [key for key in (*graph.leaves, *builder.gates, *constants) if key not in excluded]
        if not keys or not _Finder(builder, keys, self._factors, self._pairs).make(target):
            return None
        return graph.changed(builder.gates)

    def _excluded(self, graph: GateGraph, target: int) -> set[int]:
        """A random choice among the gates that only the target needs.

        The move may not use these, so they disappear if it succeeds.
        """
        excluded: set[int] = set()
        pending = [target]
        while pending:
            gate = graph.gates[pending.pop()]
            for operand in dict.fromkeys((gate.left_key, gate.right_key)):
                own_uses = 2 if gate.left_key == gate.right_key else 1
                is_lone = operand in graph.gates and graph.uses[operand] == own_uses
                if is_lone and self._context.chance(_CHANCE_TO_EXCLUDE):
                    excluded.add(operand)
                    pending.append(operand)
        return excluded

    def _extend_pairs(self, keys: list[int]) -> None:
        """Adds the sums, differences and products of each new key with all keys to the table."""
        fingerprints = self._context.fingerprints
        # The table is emptied when stale entries have made it too large. The n current keys alone
        # give 3n^2 entries, so the limit must grow with the graph.
        if len(self._pairs) > max(_MOST_PAIRS, 4 * len(keys) ** 2):
            self._paired, self._pairs = set(), {}
        for key in keys:
            if key not in self._paired:
                made = fingerprints.sums(key, keys) + fingerprints.sums(
                    fingerprints.negate(key), keys
                )
                self._pairs.update(dict.fromkeys(made + fingerprints.products(key, keys), key))
        self._paired = set(keys)


def reuse(graph: GateGraph, fresh: list[int]) -> GateGraph:
    """Recomputes other gates from the `fresh` ones, in one operation, wherever that is cheaper.

    A move that only regroups, such as from (a + b) + c to a + (b + c), gains nothing until a second
    gate uses the new value. Random moves would seldom find that use before the regrouping is
    undone.
    """
    fingerprints = graph.context.fingerprints
    for key in fresh:
        if key not in graph.gates:
            continue
        keys = [*graph.leaves, *graph.gates]
        others = keys + list(map(fingerprints.negate, keys))
        existing = set(others)
        sums = zip(others, fingerprints.sums(key, others), strict=True)
        products = zip(keys, fingerprints.products(key, keys), strict=True)
        ways = [(made, _Way(False, key, other)) for other, made in sums if made in existing]
        ways += [(made, _Way(True, key, other)) for other, made in products if made in existing]
        for made, way in ways:
            target = fingerprints.key(made)
            gate = graph.gates.get(target)
            if gate and key not in (gate.left_key, gate.right_key):
                graph = _cheaper(graph, target, way)
    return graph


def _cheaper(graph: GateGraph, target: int, way: _Way) -> GateGraph:
    """The graph with the target made in that way, if that is possible and costs less."""
    prices = graph.context.prices
    if graph.price_of_cone(target) <= (prices.multiply if way.is_product else prices.add):
        return graph
    builder = GateBuilder(graph.context, graph.leaves, graph.without(target))
    if not builder.has(way.operand) or not builder.has(way.rest):
        return graph
    way.apply(builder)
    return min(graph, graph.changed(builder.gates), key=lambda each: each.cost)


class _Finder:
    """Searches for one or two operations that compute a value.

    The operands may be the values with these `keys`. A product may also have one of the constant
    `factors` as an operand.
    """

    def __init__(
        self, builder: GateBuilder, keys: list[int], factors: list[int], pairs: dict[int, int]
    ) -> None:
        self._builder = builder
        self._context = builder.context
        self._fingerprints = fingerprints = builder.context.fingerprints
        self._pairs = pairs
        self._signed = keys + list(map(fingerprints.negate, keys))
        self._available = set(self._signed)
        self._divisors = [key for key in keys if key] + factors
        self._inverses = list(map(fingerprints.inverse, self._divisors))

    def make(self, value: int) -> bool:
        """Makes the value in a random way that the budget allows. Gives False if there is none."""
        opposite = self._fingerprints.negate(value)
        ways = self._last_steps(value)
        if opposite != value:
            ways += self._last_steps(opposite)
        while ways:
            way = ways.pop(self._context.index(len(ways)))
            if way.rest in (value, opposite):
                continue
            steps = [way]
            if way.rest not in self._available:
                first = self._paired(way.rest)
                if first is None:
                    continue
                steps = [first, way]
            if sum(map(self._least_price, steps)) <= self._builder.budget:
                for step in steps:
                    step.apply(self._builder)
                return True
        return False

    def _last_steps(self, value: int) -> list[_Way]:
        """The candidates for the last operation that computes `value`.

        In each, `operand` is available, and `rest` is either available or in the table of pairs.
        """
        fingerprints, pairs, available = self._fingerprints, self._pairs, self._available
        sums = zip(self._signed, fingerprints.sums(value, self._signed), strict=True)
        ways = [
            _Way(False, fingerprints.negate(operand), rest)
            for operand, rest in sums
            if rest in pairs or rest in available
        ]
        quotients = zip(self._divisors, fingerprints.products(value, self._inverses), strict=True)
        ways += [
            _Way(True, operand, rest)
            for operand, rest in quotients
            if rest in pairs or rest in available
        ]
        return ways

    def _paired(self, value: int) -> _Way | None:
        """The way to a value of the table of pairs, if its two operands are available."""
        fingerprints, key = self._fingerprints, self._pairs[value]
        if not key or key not in self._available:
            return None
        ways = (
            _Way(False, key, fingerprints.add(value, fingerprints.negate(key))),
            _Way(False, fingerprints.negate(key), fingerprints.add(value, key)),
            _Way(True, key, fingerprints.multiply(value, fingerprints.inverse(key))),
        )
        return next((way for way in ways if way.rest in self._available), None)

    def _least_price(self, way: _Way) -> float:
        """An optimistic price of one step."""
        context, key = self._context, self._fingerprints.key
        # The operand may be a small constant, by which a doubling could be enough to multiply.
        if self._builder.is_invariant(key(way.operand)):
            return 0 if self._builder.is_invariant(key(way.rest)) else context.prices.double
        if not way.is_product:
            return context.prices.double
        is_square = key(way.operand) == key(way.rest)
        return context.prices.square if is_square else context.prices.multiply
