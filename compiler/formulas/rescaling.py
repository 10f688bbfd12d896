"""The move that carries a constant factor through the graph, to where it costs less.

Multiples are seen as coefficients on the edges between the other gates. The move gives some of
those gates a scale, so that they make a multiple of what they made, and then mends every edge.
"""

from .gates import GateBuilder
from .graph import GateGraph, Gates, Multiple

_REACHES = (0.4, 0.8, 1.0, 1.0)
"""The chances that a factor goes on through a gate; each move takes one of them."""
_MOST_SWEEPS = 4
_LOOKAHEAD = 3


def rescale(graph: GateGraph) -> GateGraph | None:
    move = _Rescaling(graph)
    if not move.start():
        return None
    for _ in range(_MOST_SWEEPS):
        if not move.sweep():
            break
    return move.rebuilt()


class _Rescaling:
    def __init__(self, graph: GateGraph) -> None:
        self._graph = graph
        self._context = context = graph.context
        self._constants = context.constants
        self._one = context.constants.one
        self._freedoms = context.task.freedoms
        self._edges = {
            key: (graph.as_multiple(gate.left), graph.as_multiple(gate.right))
            for key, gate in graph.gates.items()
            if key not in graph.multiples
        }
        self._outputs = [graph.as_multiple(output) for output in graph.outputs]
        self._tied = {
            context.prints.key(graph.inputs[number]): index
            for index, freedom in enumerate(self._freedoms)
            for number in freedom.inputs
        }
        self._reach = _REACHES[context.index(len(_REACHES))]
        self._passing: dict[int, bool] = {}
        self._chosen: dict[int, int] = {}
        """The scales that are decided. The others follow from their operands."""
        self._scales: dict[int, int] = {}
        self._free_scales: dict[int, int] = {}
        self._factor = self._one

    def start(self) -> bool:
        """Takes a factor off one edge, and hands it to the gate at either end."""
        context, constants, key_of = self._context, self._constants, self._context.prints.key
        if self._freedoms and context.has_multiples and context.chance(0.15):
            half = constants.divide(self._one, constants.two)
            scale = context.pick([constants.two, half])
            self._free(context.index(len(self._freedoms)), scale)
            return True
        edges = [(user, edge) for user, pair in self._edges.items() for edge in pair]
        edges += [(None, edge) for edge in self._outputs]
        edges = [(user, edge) for user, edge in edges if key_of(edge.factor) != self._one]
        if not edges:
            return False
        user, edge = edges[context.index(len(edges))]
        factor = key_of(edge.factor)
        if context.has_multiples and context.chance(0.3):
            part = constants.integer(context.pick([2, 2, 3]))
            factor = part if context.is_small(factor) else constants.divide(factor, part)
        self._factor = constants.divide(self._one, factor)
        if edge.base in self._edges and context.chance(0.4):
            self._pull(edge.base, factor)
        elif context.chance(0.2):
            self._push(user, edge)
        else:
            for other_user, other in edges:
                if other.base == edge.base and key_of(other.factor) == key_of(edge.factor):
                    self._push(other_user, other)
        return bool(self._chosen or self._free_scales)

    def _push(self, user: int | None, edge: Multiple) -> None:
        """Lets the user of an edge do without the factor. An output has no user."""
        if user is None:
            for index, freedom in enumerate(self._freedoms):
                if any(self._outputs[number] == edge for number, _ in freedom.weights):
                    self._free(index, self._factor)
        elif self._graph.gates[user].is_product:
            self._chosen[user] = self._factor
        else:
            self._pull(user, self._factor)

    def sweep(self) -> bool:
        """Carries the scales forwards. Says whether that decided more, so that it must go again."""
        decided, scales = len(self._chosen) + len(self._free_scales), dict(self._chosen)
        self._scales = scales
        for key, edges in self._edges.items():
            if key in scales or not (edges[0].base in scales or edges[1].base in scales):
                continue
            left, right = (self._arriving(edge) for edge in edges)
            if self._graph.gates[key].is_product:
                scale = self._constants.multiply(left, right)
                is_absorbed = any(map(self._absorbs, edges)) and not self._context.chance(0.1)
                if scale != self._one and not is_absorbed and self._passes(key):
                    scales[key] = scale
            elif left == right != self._one:
                scales[key] = left
            elif left != right and self._passes(key):
                self._pull(key, left if left != self._one else right)
                scales.update(self._chosen)
        for index, freedom in enumerate(self._freedoms):
            if index not in self._free_scales:
                self._follow_outputs(index, freedom.weights)
        return len(self._chosen) + len(self._free_scales) > decided

    def _passes(self, key: int) -> bool:
        if key not in self._passing:
            self._passing[key] = self._context.chance(self._reach)
        return self._passing[key]

    def _absorbs(self, edge: Multiple) -> bool:
        """Whether any factor on this edge is free, since it is a product with a constant anyway."""
        graph = self._graph
        gate = graph.gates.get(edge.base)
        is_invariant = gate.is_invariant if gate else graph.leaves.get(edge.base, True)
        return is_invariant or not self._context.is_small(edge.factor)

    def _cancels(self, edge: Multiple, factor: int) -> bool:
        """Whether the edge would cost no more with that factor."""
        context = self._context
        if self._absorbs(edge):
            return True
        before, after = edge.factor, self._constants.multiply(edge.factor, factor)
        return context.prints.key(after) < context.prints.key(before)

    def _arriving(self, edge: Multiple) -> int:
        """The scale that reaches the user of an edge."""
        scale = self._scales.get(edge.base, self._one)
        if scale != self._one and self._cancels(edge, self._constants.divide(self._one, scale)):
            return self._one
        return scale

    def _pull(self, key: int, factor: int) -> None:
        """Decides that a gate makes so many times its value, and gets that from its operands."""
        if key in self._chosen:
            return
        if key in self._tied:
            self._free(self._tied[key], factor)
        if key not in self._edges:
            return
        self._chosen[key] = factor
        edges = list(self._edges[key])
        if not self._graph.gates[key].is_product:
            for edge in edges:
                self._pull_through(edge, factor)
        elif edges[0].base == edges[1].base:
            if root := self._square_root(factor):
                self._pull_through(edges[0], root)
        elif not any(self._is_settled(edge, factor) for edge in edges):
            edges = [edge for edge in edges if self._ends_free(edge, factor)] or edges
            self._pull_through(edges[self._context.index(len(edges))], factor)

    def _ends_free(self, edge: Multiple, factor: int, depth: int = _LOOKAHEAD) -> bool:
        """Whether a factor that is pulled through the edge soon meets constants that take it."""
        if self._cancels(edge, factor):
            return True
        if edge.base in self._tied:
            weights = self._freedoms[self._tied[edge.base]].weights
            earlier = [self._outputs[number] for number, _ in weights]
        else:
            earlier = list(self._edges.get(edge.base, ()))
        if not earlier or not depth:
            return False
        ends = (self._ends_free(each, factor, depth - 1) for each in earlier)
        gate = self._graph.gates.get(edge.base)
        return any(ends) if gate and gate.is_product else all(ends)

    def _pull_through(self, edge: Multiple, factor: int) -> None:
        if not self._is_settled(edge, factor) and self._passes(edge.base):
            self._pull(edge.base, factor)

    def _is_settled(self, edge: Multiple, factor: int) -> bool:
        return edge.base in self._scales or self._cancels(edge, factor)

    def _square_root(self, factor: int) -> int | None:
        constants = self._constants
        roots = [self._factor]
        if self._context.has_multiples:
            roots += [constants.two, constants.divide(self._one, constants.two)]
        return next((root for root in roots if constants.multiply(root, root) == factor), None)

    def _free(self, index: int, scale: int) -> None:
        """Decides the scale of a freedom."""
        if index in self._free_scales:
            return
        self._free_scales[index] = scale
        freedom = self._freedoms[index]
        for number in freedom.inputs:
            self._chosen[self._context.prints.key(self._graph.inputs[number])] = scale
        for number, weight in freedom.weights:
            edge, factor = self._outputs[number], self._constants.power(scale, weight)
            if not freedom.inputs or self._ends_free(edge, factor):
                self._pull_through(edge, factor)

    def _follow_outputs(self, index: int, weights: tuple[tuple[int, int], ...]) -> None:
        """Gives a freedom the scale with which most of its outputs arrive."""
        arriving = [
            (self._scales.get(self._outputs[number].base, self._one), weight)
            for number, weight in weights
        ]
        if all(scale == self._one for scale, _ in arriving):
            return
        candidates = [scale for scale, weight in arriving if weight == 1 and scale != self._one]
        candidates += [root for scale, _ in arriving if (root := self._square_root(scale))]

        def matches(candidate: int) -> int:
            power = self._constants.power
            return sum(power(candidate, weight) == scale for scale, weight in arriving)

        if candidates and self._context.chance(0.8):
            self._free(index, max(candidates, key=matches))

    def rebuilt(self) -> GateGraph:
        graph, context, constants = self._graph, self._context, self._constants
        scales, prints = self._scales, context.prints
        scales.update(self._chosen)
        inputs = [
            prints.multiply(value, scales.get(prints.key(value), self._one))
            for value in graph.inputs
        ]
        leaves = context.leaves(inputs)
        builder = GateBuilder(context, leaves, Gates())
        for key, gate in graph.gates.items():
            if key in graph.multiples:
                if graph.multiples[key].base not in scales:
                    self._copy(builder, key)
            elif key in scales or any(edge.base in scales for edge in self._edges[key]):
                self._remake(builder, key, gate.is_product)
            else:
                self._copy(builder, key)
        factors = [self._one for _ in graph.outputs]
        totals = list(graph.scales)
        for index, scale in self._free_scales.items():
            totals[index] = constants.multiply(totals[index], scale)
            for number, weight in self._freedoms[index].weights:
                factors[number] = constants.multiply(
                    factors[number], constants.power(scale, weight)
                )
        outputs = [
            builder.times(*self._operand(edge, factor))
            for edge, factor in zip(self._outputs, factors, strict=True)
        ]
        return GateGraph(context, inputs, builder.gates, outputs, totals)

    def _copy(self, builder: GateBuilder, key: int) -> None:
        if not builder.has(key):
            builder.gates[key] = self._graph.gates[key]

    def _operand(self, edge: Multiple, factor: int) -> Multiple:
        """So many times what the edge carried, as a multiple of what its base now makes."""
        constants, scale = self._constants, self._scales.get(edge.base, self._one)
        coefficient = constants.divide(constants.multiply(edge.factor, factor), scale)
        return Multiple(coefficient, self._context.prints.multiply(edge.base, scale))

    def _remake(self, builder: GateBuilder, key: int, is_product: bool) -> None:
        constants, scale = self._constants, self._scales.get(key, self._one)
        left, right = self._edges[key]
        if not is_product:
            builder.add(*(builder.times(*self._operand(edge, scale)) for edge in (left, right)))
            return
        a, b = self._operand(left, scale), self._operand(right, self._one)
        total = constants.multiply(a.factor, b.factor)
        # How much of the constant goes to the left operand: as before, or all to one side.
        shares = [left.factor, constants.divide(total, right.factor), self._one, total]
        shares += [a.factor, constants.divide(a.factor, scale)]

        def price(share: int) -> float:
            rest = constants.divide(total, share)
            return builder.price_of_multiple(share, a.base) + builder.price_of_multiple(
                rest, b.base
            )

        share = min(self._context.shuffled(shares), key=price)
        other = builder.times(constants.divide(total, share), b.base)
        builder.multiply(builder.times(share, a.base), other)
