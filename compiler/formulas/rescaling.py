"""A move of the annealing search: shifts a constant factor through the graph, to make it cheaper.

For example, (2a)(2b) may become 4(ab). A gate that only multiplies by a constant is treated as a
coefficient on an edge between the other gates. The move gives some of those gates a *scale* s, so
that they compute s times their old value. It then corrects the coefficients of their edges.

A scale spreads in two directions. It is pulled backwards, from a gate to the operands that must
supply it, and swept forwards, from operands to their users. It stops at an edge whose coefficient
can include it at no extra cost, or at random.

The outputs keep their values, except those of a *freedom* (`task.Freedom`): a group of outputs and
inputs that may be scaled together, such as the operands and results of a conditional swap. Gates
are named by *keys*, their fingerprints up to sign (`graph.py`).
"""

from .gates import GateBuilder
from .graph import GateGraph, Multiple

_REACHES = (0.4, 0.8, 1.0, 1.0)
"""The probabilities that a gate lets a scale through. Each move draws one of them."""
_MOST_SWEEPS = 4
_LOOKAHEAD = 3
"""How many gates back a pull looks for a place where its factor is free."""


def rescale(graph: GateGraph) -> GateGraph | None:
    """The graph after one random rescaling, or None if there is no factor to move."""
    move = _Rescaling(graph)
    if not move.start():
        return None
    for _ in range(_MOST_SWEEPS):
        if not move.sweep():
            break
    return move.rebuilt()


class _Rescaling:
    """The state of one move.

    An edge is a gate's operand or an output, as a `Multiple`: a coefficient (`factor`) times the
    value of a gate or input (`base`).
    """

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
        """The two incoming edges of each gate that is not itself a multiple."""
        self._outputs = [graph.as_multiple(output) for output in graph.outputs]
        self._freedom_of_input = {
            context.fingerprints.key(graph.inputs[number]): index
            for index, freedom in enumerate(self._freedoms)
            for number in freedom.inputs
        }
        """The number of the freedom that scales an input, by the input's key."""
        self._reach = _REACHES[context.index(len(_REACHES))]
        self._passing: dict[int, bool] = {}
        """For each gate that a scale has come to, whether it lets scales through."""
        self._chosen: dict[int, int] = {}
        """The scales that are decided. The others follow from their operands."""
        self._scales: dict[int, int] = {}
        """All scales as of the last sweep: the chosen ones, and those that follow from them."""
        self._freedom_scales: dict[int, int] = {}
        """The scales that are decided for freedoms, by the freedom's number."""
        self._factor = self._one
        """The inverse of the factor that the move takes off its first edge."""

    def start(self) -> bool:
        """Takes a factor off one edge, and hands it to the gate at either end.

        Now and then it scales a freedom by 2 or 1/2 instead. Returns False if nothing is scaled.
        """
        context, constants, key_of = self._context, self._constants, self._context.fingerprints.key
        if self._freedoms and context.has_multiples and context.chance(0.15):
            half = constants.divide(self._one, constants.two)
            scale = context.pick([constants.two, half])
            self._scale_freedom(context.index(len(self._freedoms)), scale)
            return True
        edges = [(user, edge) for user, pair in self._edges.items() for edge in pair]
        edges += [(None, edge) for edge in self._outputs]
        edges = [(user, edge) for user, edge in edges if key_of(edge.factor) != self._one]
        if not edges:
            return False
        user, edge = edges[context.index(len(edges))]
        factor = key_of(edge.factor)
        if context.has_multiples and context.chance(0.3):
            # Moving only a part may pay: 2 or 3 from a small coefficient, the rest from a large.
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
        return bool(self._chosen or self._freedom_scales)

    def _push(self, user: int | None, edge: Multiple) -> None:
        """Moves the factor off an edge forwards, by scaling the edge's user with its inverse.

        `user` is None for an output, in which case the output's freedom is scaled, if it has one.
        """
        if user is None:
            for index, freedom in enumerate(self._freedoms):
                if any(self._outputs[number] == edge for number, _ in freedom.weights):
                    self._scale_freedom(index, self._factor)
        elif self._graph.gates[user].is_product:
            self._chosen[user] = self._factor
        else:
            self._pull(user, self._factor)

    def sweep(self) -> bool:
        """Carries the scales forwards. Returns whether new ones were chosen, which need a sweep."""
        decided = len(self._chosen) + len(self._freedom_scales)
        self._scales = scales = dict(self._chosen)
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
            if index not in self._freedom_scales:
                self._follow_outputs(index, freedom.weights)
        return len(self._chosen) + len(self._freedom_scales) > decided

    def _passes(self, key: int) -> bool:
        """Whether a gate lets scales through, which is drawn once for each move."""
        if key not in self._passing:
            self._passing[key] = self._context.chance(self._reach)
        return self._passing[key]

    def _absorbs(self, edge: Multiple) -> bool:
        """Whether the edge can take any factor at next to no cost.

        It can if its base is loop-invariant, or if its coefficient needs a product anyway.
        """
        graph = self._graph
        gate = graph.gates.get(edge.base)
        is_invariant = gate.is_invariant if gate else graph.leaves.get(edge.base, True)
        return is_invariant or not self._context.is_small(edge.factor)

    def _cancels(self, edge: Multiple, factor: int) -> bool:
        """Whether the edge absorbs `factor`, or gets a smaller coefficient by it."""
        context = self._context
        if self._absorbs(edge):
            return True
        before, after = edge.factor, self._constants.multiply(edge.factor, factor)
        return context.fingerprints.key(after) < context.fingerprints.key(before)

    def _arriving(self, edge: Multiple) -> int:
        """The scale that reaches an edge's user: the base's, or 1 if the edge can divide it out."""
        scale = self._scales.get(edge.base, self._one)
        if scale != self._one and self._cancels(edge, self._constants.divide(self._one, scale)):
            return self._one
        return scale

    def _pull(self, key: int, factor: int) -> None:
        """Gives a gate the scale `factor`, and passes that back to the operands that supply it."""
        if key in self._chosen:
            return
        if key in self._freedom_of_input:
            self._scale_freedom(self._freedom_of_input[key], factor)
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
        if edge.base in self._freedom_of_input:
            # Such an input is fed by the freedom's outputs, so the pull would go on there.
            weights = self._freedoms[self._freedom_of_input[edge.base]].weights
            earlier = [self._outputs[number] for number, _ in weights]
        else:
            earlier = list(self._edges.get(edge.base, ()))
        if not earlier or not depth:
            return False
        ends = (self._ends_free(each, factor, depth - 1) for each in earlier)
        gate = self._graph.gates.get(edge.base)
        # A product needs the factor in one operand, and a sum in both.
        return any(ends) if gate and gate.is_product else all(ends)

    def _pull_through(self, edge: Multiple, factor: int) -> None:
        if not self._is_settled(edge, factor) and self._passes(edge.base):
            self._pull(edge.base, factor)

    def _is_settled(self, edge: Multiple, factor: int) -> bool:
        """Whether a pull stops at an edge: its base has a scale, or it takes the factor."""
        return edge.base in self._scales or self._cancels(edge, factor)

    def _square_root(self, factor: int) -> int | None:
        """The one of `_factor`, 2 and 1/2 whose square is `factor`, or None."""
        constants = self._constants
        roots = [self._factor]
        if self._context.has_multiples:
            roots += [constants.two, constants.divide(self._one, constants.two)]
        return next((root for root in roots if constants.multiply(root, root) == factor), None)

    def _scale_freedom(self, index: int, scale: int) -> None:
        """Gives a freedom and its inputs a scale, and pulls that back from its outputs."""
        if index in self._freedom_scales:
            return
        self._freedom_scales[index] = scale
        freedom = self._freedoms[index]
        for number in freedom.inputs:
            self._chosen[self._context.fingerprints.key(self._graph.inputs[number])] = scale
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
            return sum(1 for scale, weight in arriving if power(candidate, weight) == scale)

        if candidates and self._context.chance(0.8):
            self._scale_freedom(index, max(candidates, key=matches))

    def rebuilt(self) -> GateGraph:
        """The new graph, in which every gate computes its old value times its scale."""
        graph, context = self._graph, self._context
        scales, fingerprints = self._scales, context.fingerprints
        scales.update(self._chosen)
        inputs = [
            fingerprints.multiply(value, scales.get(fingerprints.key(value), self._one))
            for value in graph.inputs
        ]
        builder = GateBuilder(context, context.leaves(inputs), {})
        for key, gate in graph.gates.items():
            if key in graph.multiples:
                # A multiple of a scaled base is dropped: its users build the ones that they need.
                if graph.multiples[key].base not in scales:
                    self._copy(builder, key)
            elif key in scales or any(edge.base in scales for edge in self._edges[key]):
                self._remake(builder, key, gate.is_product)
            else:
                self._copy(builder, key)
        total_scales, output_factors = self._scaled_freedoms()
        outputs = [
            builder.times(*self._operand(edge, factor))
            for edge, factor in zip(self._outputs, output_factors, strict=True)
        ]
        return GateGraph(context, inputs, builder.gates, outputs, total_scales)

    def _scaled_freedoms(self) -> tuple[list[int], list[int]]:
        """The new scale of each freedom, and the factor that this move gives each output."""
        constants = self._constants
        total_scales = list(self._graph.scales)
        factors = [self._one for _ in self._outputs]
        for index, scale in self._freedom_scales.items():
            total_scales[index] = constants.multiply(total_scales[index], scale)
            for number, weight in self._freedoms[index].weights:
                factor = constants.power(scale, weight)
                factors[number] = constants.multiply(factors[number], factor)
        return total_scales, factors

    def _copy(self, builder: GateBuilder, key: int) -> None:
        if not builder.has(key):
            builder.gates[key] = self._graph.gates[key]

    def _operand(self, edge: Multiple, factor: int) -> Multiple:
        """An edge's value times `factor`, as a multiple of what the edge's base now makes."""
        constants, scale = self._constants, self._scales.get(edge.base, self._one)
        coefficient = constants.divide(constants.multiply(edge.factor, factor), scale)
        return Multiple(coefficient, self._context.fingerprints.multiply(edge.base, scale))

    def _remake(self, builder: GateBuilder, key: int, is_product: bool) -> None:
        """Makes a gate anew, with its own scale, from the scaled bases of its edges."""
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
            left_price = builder.price_of_multiple(share, a.base)
            return left_price + builder.price_of_multiple(rest, b.base)

        share = min(self._context.shuffled(shares), key=price)
        other = builder.times(constants.divide(total, share), b.base)
        builder.multiply(builder.times(share, a.base), other)
