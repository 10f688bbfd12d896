"""Turns a gate graph into a circuit, by choosing for each gate whether it computes x or -x.

The graph knows its values only up to sign. Some gates can give either sign at the same price: a
difference, by exchanging its operands, and an operation with a constant, by negating the constant.
The sign of any other sum or product follows from the signs of its operands. An output that ends up
with the wrong sign costs a negation. So the signs that the outputs need are propagated backwards
through the gates, and the best of a few random attempts is taken.

A sign is a bool here: False if the circuit computes the key itself, and True if it computes the
key's negative.
"""

from .circuit import CircuitBuilder
from .graph import Gate, GateGraph
from .task import Found

_ATTEMPTS = 6
Signs = dict[int, bool]
"""For each key, whether the circuit computes its negative."""


def choose_signs(graph: GateGraph) -> Found:
    """The circuit of a graph, with the cheapest signs that a few attempts find.

    If the signs add to the cost, the scale of each freedom (`task.Freedom`) is also tried negated,
    since the outputs may have the right signs for that.
    """
    graph = graph.changed({})  # drops the gates that have turned out to be constants
    best = _best_attempt(graph)
    for index in range(len(graph.scales)):
        if best.cost > graph.cost:
            flipped = _flipped(graph, index)
            found = _best_attempt(flipped)
            if found.cost < best.cost:
                graph, best = flipped, found
    return best


def _flipped(graph: GateGraph, index: int) -> GateGraph:
    """The graph with the opposite scale for one freedom."""
    freedom = graph.context.task.freedoms[index]
    negate = graph.context.fingerprints.negate
    inputs, outputs, scales = list(graph.inputs), list(graph.outputs), list(graph.scales)
    scales[index] = negate(scales[index])
    for number in freedom.inputs:
        inputs[number] = negate(inputs[number])
    for number, weight in freedom.weights:
        if weight % 2:
            outputs[number] = negate(outputs[number])
    return GateGraph(graph.context, inputs, graph.gates, outputs, scales)


def _best_attempt(graph: GateGraph) -> Found:
    chooser = _Chooser(graph)
    best: Signs = {}
    least_penalty = float("inf")
    for _ in range(_ATTEMPTS):
        signs = chooser.attempt()
        penalty = chooser.penalty(signs)
        if penalty < least_penalty:
            best, least_penalty = signs, penalty
        if least_penalty <= chooser.unavoidable_penalty:
            break
    return chooser.found(best, graph.cost + least_penalty)


class _Chooser:
    """Chooses, prices and applies the signs of one graph."""

    def __init__(self, graph: GateGraph) -> None:
        self._graph = graph
        self._context = context = graph.context
        key_of = context.fingerprints.key
        self._fixed_constants = _constants_of_one_sign(graph)
        """The constants whose sign cannot be chosen. They count as inputs."""
        self._constants = context.constants.real
        """The real values of the other constants, which come with whichever sign is needed."""
        if self._fixed_constants:
            fixed = set(map(key_of, self._fixed_constants))
            self._constants = {
                value: real for value, real in self._constants.items() if key_of(value) not in fixed
            }
        # Of several inputs with one key, the first counts.
        self._input_signs: Signs = {
            key_of(value): value != key_of(value)
            for value in reversed([*graph.inputs, *self._fixed_constants])
            if value not in self._constants
        }
        self._output_signs = [
            (key_of(value), value != key_of(value))
            for value in dict.fromkeys(graph.outputs)
            if value not in self._constants
        ]
        self._possible = {key: {sign} for key, sign in self._input_signs.items()}
        """The signs that each key could be given, if it were the only key that mattered."""
        for key, gate in graph.gates.items():
            self._possible[key] = {sign for sign in (False, True) if self._ways(gate, sign)}
        wrong = [key for key, sign in self._output_signs if sign not in self._possible[key]]
        self.unavoidable_penalty = len(wrong) * context.prices.add

    def _ways(self, gate: Gate, sign: bool) -> list[tuple[bool, bool]]:
        """The signs of the operands with which the gate can make that sign."""
        lefts = self._possible.get(gate.left_key, (False, True))
        rights = self._possible.get(gate.right_key, (False, True))
        ways: list[tuple[bool, bool]] = []
        for left in sorted(lefts):
            for right in sorted(rights):
                is_possible = gate.left_key != gate.right_key or left == right
                if is_possible and _sign_made(gate, left, right) in (sign, None):
                    ways.append((left, right))
        return ways

    def attempt(self) -> Signs:
        """A sign for every key. A gate that has a choice makes the wanted sign, or a random one."""
        wanted = self._wanted_signs()
        signs = dict(self._input_signs)
        for key, gate in self._graph.gates.items():
            sign = None
            if gate.left_key in signs and gate.right_key in signs:
                sign = _sign_made(gate, signs[gate.left_key], signs[gate.right_key])
            if sign is None:
                random_sign = self._context.chance(0.5)
                sign = wanted.get(key, random_sign)
            signs[key] = sign
        return signs

    def _wanted_signs(self) -> Signs:
        """The signs that gates should have, found by walking backwards from the outputs.

        Where several choices of operand signs give a gate its wanted sign, one is picked at random.
        """
        gates = self._graph.gates
        wanted = {key: sign for key, sign in self._output_signs if sign in self._possible[key]}
        for key, gate in reversed(gates.items()):
            has_constant = gate.left_key in self._constants or gate.right_key in self._constants
            if key not in wanted or has_constant:
                continue
            ways = [
                (left, right)
                for left, right in self._ways(gate, wanted[key])
                if wanted.get(gate.left_key, left) == left
                and wanted.get(gate.right_key, right) == right
            ]
            if not ways:
                continue
            left, right = ways[self._context.index(len(ways))]
            # An operand is left free if either of its signs would do. At most one operand is left
            # free, since changing both signs might not do.
            needs_left = (not left, right) not in ways
            needs_right = not needs_left or (left, not right) not in ways
            if needs_left and gate.left_key in gates:
                wanted[gate.left_key] = left
            if needs_right and gate.right_key in gates:
                wanted[gate.right_key] = right
        return wanted

    def penalty(self, signs: Signs) -> float:
        """The price of the negations, and of the fused operations that these signs spoil."""
        graph, prices = self._graph, self._context.prices
        negations = sum(1 for key, sign in self._output_signs if signs[key] != sign)
        total = prices.add * negations
        if not prices.can_fuse:
            return total
        for key, inner in graph.fusions.items():
            if not graph.gates[key].is_product:
                total += max(prices.fused) - self._fused_saving(key, inner, signs)
            elif any(self._subtracted(inner, signs)):  # (x - y) * z has no instruction
                total += prices.fused_factor
        return total

    def _fused_saving(self, key: int, product: int, signs: Signs) -> float:
        """What a sum saves, with these signs, by sharing an instruction with a product."""
        product_plus, product_minus, minus_product = self._context.prices.fused
        subtracts_product, subtracts_other = self._subtracted(key, signs)
        if self._graph.gates[key].right_key == product:
            subtracts_product, subtracts_other = subtracts_other, subtracts_product
        if subtracts_product:
            return minus_product
        return product_minus if subtracts_other else product_plus

    def _subtracted(self, key: int, signs: Signs) -> tuple[bool, bool]:
        """For each operand of a sum, whether it is taken away. A constant never is."""
        gate = self._graph.gates[key]

        def is_subtracted(value: int, operand: int) -> bool:
            return operand in signs and self._is_opposite(value, signs) != signs[key]

        return is_subtracted(gate.left, gate.left_key), is_subtracted(gate.right, gate.right_key)

    def _is_opposite(self, value: int, signs: Signs) -> bool:
        """Whether what is made for a value's key is the negative of that value."""
        key = self._context.fingerprints.key(value)
        return signs[key] != (value != key)

    def found(self, signs: Signs, cost: float) -> Found:
        """The circuit in which each gate makes its sign, and the outputs are negated as needed."""
        graph, constants = self._graph, self._constants
        fingerprints, real = self._context.fingerprints, self._context.constants.real
        builder = CircuitBuilder(self._context.task.field, len(graph.inputs))
        nodes: dict[int, int] = {}
        for number, value in enumerate(graph.inputs):
            nodes.setdefault(fingerprints.key(value), number)
        for value in self._fixed_constants:
            nodes[fingerprints.key(value)] = builder.constant(real[value])

        def node(value: int, negates_constant: bool = False) -> int:
            if value not in constants:
                return nodes[fingerprints.key(value)]
            if negates_constant:
                value = fingerprints.negate(value)
            return builder.constant(constants[value])

        def product_node(key: int, gate: Gate) -> int:
            # If there is a constant, it comes first, and takes whatever sign is needed.
            a, b = gate.left, gate.right
            if b in constants and a not in constants:
                a, b = b, a
            b_is_opposite = b not in constants and self._is_opposite(b, signs)
            return builder.gate("mul", node(a, signs[key] != b_is_opposite), node(b))

        def sum_node(key: int, gate: Gate) -> int:
            left, right = node(gate.left, signs[key]), node(gate.right, signs[key])
            subtracts_left, subtracts_right = self._subtracted(key, signs)
            if subtracts_left:
                return builder.gate("sub", right, left)
            return builder.gate("sub" if subtracts_right else "add", left, right)

        for key, gate in graph.gates.items():
            nodes[key] = product_node(key, gate) if gate.is_product else sum_node(key, gate)
        outputs: list[int] = []
        for value in graph.outputs:
            output = node(value)
            if value not in constants and self._is_opposite(value, signs):
                output = builder.gate("sub", builder.constant(0), output)
            outputs.append(output)
        scales = tuple(real[scale] for scale in graph.scales)
        return Found(builder.circuit(outputs), scales, cost)


def _constants_of_one_sign(graph: GateGraph) -> list[int]:
    """The constants in the graph that the machine has with one sign only."""
    free = graph.context.free_constants or set()
    fingerprints = graph.context.fingerprints
    return [
        value
        for value in sorted(free)
        if fingerprints.key(value) in graph.uses and fingerprints.negate(value) not in free
    ]


def _sign_made(gate: Gate, left: bool, right: bool) -> bool | None:
    """The sign that a gate makes of operands with these signs, or None if it can make both."""
    left_is_opposite = left != (gate.left != gate.left_key)
    right_is_opposite = right != (gate.right != gate.right_key)
    if gate.is_product:
        return left_is_opposite != right_is_opposite
    return left_is_opposite if left_is_opposite == right_is_opposite else None
