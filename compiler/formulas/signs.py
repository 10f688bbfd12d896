"""Turns a graph into a circuit, by choosing the sign with which each gate makes its value.

A difference can make either sign, and so can an operation with a constant. A sum and a product take
theirs from their operands. An output that ends up with the wrong sign costs a negation.
"""

from .circuit import CircuitBuilder
from .graph import Gate, GateGraph
from .task import Found

_ATTEMPTS = 6
Signs = dict[int, bool]
"""For each key, whether its negative is what is made."""


def signed(graph: GateGraph) -> Found:
    """A freedom may take the sign that its outputs come with, since -1 is a scale too."""
    graph = graph.changed({})
    best = _signed(graph)
    for index in range(len(graph.scales)):
        if best.cost > graph.cost:
            flipped = _flipped(graph, index)
            if (found := _signed(flipped)).cost < best.cost:
                graph, best = flipped, found
    return best


def _flipped(graph: GateGraph, index: int) -> GateGraph:
    """The graph with the opposite scale for one freedom."""
    freedom, negate = graph.context.task.freedoms[index], graph.context.prints.negate
    inputs, outputs, scales = list(graph.inputs), list(graph.outputs), list(graph.scales)
    scales[index] = negate(scales[index])
    for number in freedom.inputs:
        inputs[number] = negate(inputs[number])
    for number, weight in freedom.weights:
        if weight % 2:
            outputs[number] = negate(outputs[number])
    return GateGraph(graph.context, inputs, graph.gates, outputs, scales)


def _signed(graph: GateGraph) -> Found:
    """The best of a few attempts."""
    chooser = _Chooser(graph)
    best, least = Signs(), float("inf")
    for _ in range(_ATTEMPTS):
        signs = chooser.attempt()
        if (penalty := chooser.penalty(signs)) < least:
            best, least = signs, penalty
        if least <= chooser.unavoidable:
            break
    return chooser.found(best, graph.cost + least)


class _Chooser:
    def __init__(self, graph: GateGraph) -> None:
        self._graph = graph
        self._context = context = graph.context
        self._real = context.constants.real
        key = context.prints.key
        self._fixed = _constants_of_one_sign(graph)
        if self._fixed:  # they count as inputs
            fixed_keys = set(map(key, self._fixed))
            self._real = {v: real for v, real in self._real.items() if key(v) not in fixed_keys}
        inputs = [v for v in reversed([*graph.inputs, *self._fixed]) if v not in self._real]
        self._inputs = {key(value): value != key(value) for value in inputs}
        self._outputs = [
            (key(value), value != key(value))
            for value in dict.fromkeys(graph.outputs)
            if value not in self._real
        ]
        self._possible = {key: {sign} for key, sign in self._inputs.items()}
        """The signs that each value could have if no other had any wishes."""
        for own, gate in graph.gates.items():
            self._possible[own] = {sign for sign in (False, True) if self._ways(gate, sign)}
        wrong = [own for own, sign in self._outputs if sign not in self._possible[own]]
        self.unavoidable = len(wrong) * context.prices.add

    def _ways(self, gate: Gate, sign: bool) -> list[tuple[bool, bool]]:
        """The signs of the operands with which the gate can make that sign."""
        lefts = self._possible.get(gate.left_key, (False, True))
        rights = self._possible.get(gate.right_key, (False, True))
        ways: list[tuple[bool, bool]] = []
        for left in sorted(lefts):
            for right in sorted(rights):
                is_possible = gate.left_key != gate.right_key or left == right
                if is_possible and _made(gate, left, right) in (sign, None):
                    ways.append((left, right))
        return ways

    def attempt(self) -> Signs:
        """Hands wishes back from the outputs, and then grants those that it can."""
        gates, context = self._graph.gates, self._context
        wishes = {key: sign for key, sign in self._outputs if sign in self._possible[key]}
        for key, gate in reversed(gates.items()):
            if key not in wishes or gate.left_key in self._real or gate.right_key in self._real:
                continue
            ways = [
                (left, right)
                for left, right in self._ways(gate, wishes[key])
                if wishes.get(gate.left_key, left) == left
                and wishes.get(gate.right_key, right) == right
            ]
            if ways:
                left, right = ways[context.index(len(ways))]
                needs_left = (not left, right) not in ways
                needs_right = not needs_left or (left, not right) not in ways
                if needs_left and gate.left_key in gates:
                    wishes[gate.left_key] = left
                if needs_right and gate.right_key in gates:
                    wishes[gate.right_key] = right
        signs = dict(self._inputs)
        for key, gate in gates.items():
            made = None
            if gate.left_key in signs and gate.right_key in signs:
                made = _made(gate, signs[gate.left_key], signs[gate.right_key])
            signs[key] = wishes.get(key, context.chance(0.5)) if made is None else made
        return signs

    def penalty(self, signs: Signs) -> float:
        """The price of the negations, and of the fused operations that these signs spoil."""
        graph, prices = self._graph, self._context.prices
        total = prices.add * sum(signs[key] != sign for key, sign in self._outputs)
        if not any(prices.fused) and not prices.fused_factor:
            return total
        for key, inner in graph.fusions.items():
            if graph.gates[key].is_product:
                if any(self._subtracted(inner, signs)):
                    total += prices.fused_factor
                continue
            product, other = self._subtracted(key, signs)
            if graph.gates[key].right_key == inner:
                product, other = other, product
            total += max(prices.fused) - prices.fused[2 if product else int(other)]
        return total

    def _subtracted(self, key: int, signs: Signs) -> tuple[bool, bool]:
        """For each operand of a sum, whether it is taken away. A constant never is."""
        gate, sign = self._graph.gates[key], signs[key]

        def is_subtracted(value: int, own: int) -> bool:
            return own in signs and (value != own) ^ signs[own] ^ sign

        return is_subtracted(gate.left, gate.left_key), is_subtracted(gate.right, gate.right_key)

    def found(self, signs: Signs, cost: float) -> Found:
        graph, prints, real = self._graph, self._context.prints, self._real
        builder = CircuitBuilder(self._context.task.field, len(graph.inputs))
        nodes = {prints.key(value): n for n, value in reversed(list(enumerate(graph.inputs)))}
        for value in self._fixed:
            nodes[prints.key(value)] = builder.constant(self._context.constants.real[value])

        def node(value: int, is_negated: bool) -> int:
            if value in real:
                return builder.constant(real[prints.negate(value) if is_negated else value])
            return nodes[prints.key(value)]

        for key, gate in graph.gates.items():
            if gate.is_product:
                # If there is a constant, it takes whatever sign is needed.
                a, b = sorted((gate.left, gate.right), key=lambda value: value not in real)
                other_sign = b not in real and (b != prints.key(b)) ^ signs[prints.key(b)]
                left, right = node(a, signs[key] ^ other_sign), node(b, False)
                nodes[key] = builder.gate("mul", left, right)
                continue
            left, right = node(gate.left, signs[key]), node(gate.right, signs[key])
            subtracts_left, subtracts_right = self._subtracted(key, signs)
            if subtracts_left:
                nodes[key] = builder.gate("sub", right, left)
            else:
                nodes[key] = builder.gate("sub" if subtracts_right else "add", left, right)
        outputs: list[int] = []
        for value in graph.outputs:
            output, key = node(value, False), prints.key(value)
            if value not in real and signs[key] != (value != key):
                output = builder.gate("sub", builder.constant(0), output)
            outputs.append(output)
        scales = tuple(self._context.constants.real[each] for each in graph.scales)
        return Found(builder.circuit(outputs), scales, cost)


def _constants_of_one_sign(graph: GateGraph) -> list[int]:
    """The graph's constants that the machine has, if it lacks their negatives."""
    at_hand, prints = graph.context.at_hand or set(), graph.context.prints
    return [
        value
        for value in sorted(at_hand)
        if prints.key(value) in graph.uses and prints.negate(value) not in at_hand
    ]


def _made(gate: Gate, left: bool, right: bool) -> bool | None:
    """The sign that a gate makes of operands with these signs. None if it can make both."""
    left ^= gate.left != gate.left_key
    right ^= gate.right != gate.right_key
    if gate.is_product:
        return left != right
    return left if left == right else None
