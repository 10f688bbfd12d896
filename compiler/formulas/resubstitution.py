"""The move that computes a value from others that exist, in one or two operations."""

from typing import NamedTuple

from .gates import GateBuilder
from .graph import GateGraph, SearchContext

_MOST_PAIRS = 60_000
_SHUNNING = 0.6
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
    def __init__(self, context: SearchContext) -> None:
        self._context = context
        self._paired: set[int] = set()
        self._pairs: dict[int, int] = {}
        """What one operation makes of two values that have been in a graph together, each with one
        of the two. Some can no longer be made."""
        self._factors: list[int] = []
        if context.has_multiples:
            self._factors = [context.constants.integer(factor) for factor in _SMALL_FACTORS]

    def __call__(self, graph: GateGraph, target: int, allowance: float) -> GateGraph | None:
        context = self._context
        builder = GateBuilder(context, graph.leaves, graph.without(target))
        builder.budget = graph.price_of_cone(target) + allowance
        constants = [key for key in graph.uses if key in context.constants.real]
        self._pair([*graph.leaves, *graph.gates, *constants])
        shunned = self._shunned(graph, target)
        keys = [key for key in (*graph.leaves, *builder.gates, *constants) if key not in shunned]
        if not keys or not _Finder(builder, keys, self._factors, self._pairs).make(target):
            return None
        return graph.changed(builder.gates)

    def _shunned(self, graph: GateGraph, target: int) -> set[int]:
        """Gates that would go with the target, if it does not take them up again."""
        shunned: set[int] = set()
        pending = [target]
        while pending:
            gate = graph.gates[pending.pop()]
            for operand in dict.fromkeys((gate.left_key, gate.right_key)):
                own_uses = 2 if gate.left_key == gate.right_key else 1
                is_lone = operand in graph.gates and graph.uses[operand] == own_uses
                if is_lone and self._context.chance(_SHUNNING):
                    shunned.add(operand)
                    pending.append(operand)
        return shunned

    def _pair(self, keys: list[int]) -> None:
        prints = self._context.prints
        # The keys alone make 3n^2 pairs, so a large graph needs room beyond that.
        if len(self._pairs) > max(_MOST_PAIRS, 4 * len(keys) ** 2):
            self._paired, self._pairs = set(), {}
        for key in keys:
            if key not in self._paired:
                made = prints.sums(key, keys) + prints.sums(prints.negate(key), keys)
                self._pairs.update(dict.fromkeys(made + prints.products(key, keys), key))
        self._paired = set(keys)


def reuse(graph: GateGraph, fresh: list[int]) -> GateGraph:
    """Makes other gates of these new ones, in one operation, wherever that is cheaper.

    A move that only regroups pays once its new value has a second user. Chance would seldom find
    that before the move is undone.
    """
    prints = graph.context.prints
    for key in fresh:
        if key not in graph.gates:
            continue
        keys = [*graph.leaves, *graph.gates]
        others = keys + list(map(prints.negate, keys))
        made = prints.sums(key, others) + prints.products(key, keys)
        wanted = set(others)
        for index in [index for index, value in enumerate(made) if value in wanted]:
            target = prints.key(made[index])
            way = _Way(index >= len(others), key, others[index % len(others)])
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
    """Makes values of `keys`."""

    def __init__(
        self, builder: GateBuilder, keys: list[int], factors: list[int], pairs: dict[int, int]
    ) -> None:
        self._builder = builder
        self._context = builder.context
        self._prints = prints = builder.context.prints
        self._pairs = pairs
        self._signed = keys + list(map(prints.negate, keys))
        self._available = set(self._signed)
        self._divisors = [key for key in keys if key] + factors
        self._inverses = list(map(prints.inverse, self._divisors))

    def make(self, value: int) -> bool:
        prints, pairs, available = self._prints, self._pairs, self._available
        opposite = prints.negate(value)
        ways: list[_Way] = []
        for whole in dict.fromkeys((value, opposite)):
            sums = zip(self._signed, prints.sums(whole, self._signed), strict=True)
            ways += [
                _Way(False, prints.negate(operand), rest)
                for operand, rest in sums
                if rest in pairs or rest in available
            ]
            quotients = zip(self._divisors, prints.products(whole, self._inverses), strict=True)
            ways += [
                _Way(True, operand, rest)
                for operand, rest in quotients
                if rest in pairs or rest in available
            ]
        while ways:
            way = ways.pop(self._context.index(len(ways)))
            if way.rest in (value, opposite):
                continue
            steps = [way]
            if way.rest not in available:
                if not (first := self._paired(way.rest)):
                    continue
                steps.insert(0, first)
            if sum(map(self._least_price, steps)) <= self._builder.budget:
                for step in steps:
                    step.apply(self._builder)
                return True
        return False

    def _paired(self, value: int) -> _Way | None:
        """The way to a value of the table of pairs, if its two operands are available."""
        prints, key = self._prints, self._pairs[value]
        if not key or key not in self._available:
            return None
        ways = (
            _Way(False, key, prints.add(value, prints.negate(key))),
            _Way(False, prints.negate(key), prints.add(value, key)),
            _Way(True, key, prints.multiply(value, prints.inverse(key))),
        )
        return next((way for way in ways if way.rest in self._available), None)

    def _least_price(self, way: _Way) -> float:
        context, key = self._context, self._prints.key
        if self._builder.is_invariant(key(way.operand)):  # a constant may take only sums
            return 0 if self._builder.is_invariant(key(way.rest)) else context.prices.double
        if not way.is_product:
            return context.prices.double
        is_square = key(way.operand) == key(way.rest)
        return context.prices.square if is_square else context.prices.multiply
