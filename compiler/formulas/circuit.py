"""Arithmetic circuits: straight-line sums and products, as the search takes and gives them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from ...fields import Field

Operation = Literal["input", "constant", "add", "sub", "mul"]


class CircuitNode(NamedTuple):
    """An input, a constant or a gate.

    A gate's `left` and `right` are the numbers of earlier nodes. An input has its own number in
    `left`, and a constant its value.
    """

    operation: Operation
    left: int
    right: int = 0

    @property
    def is_gate(self) -> bool:
        return self.operation not in ("input", "constant")


class Circuit(NamedTuple):
    """Nodes in topological order, and the numbers of those that are outputs.

    The first `inputs` nodes are the inputs, in order.
    """

    inputs: int
    nodes: tuple[CircuitNode, ...]
    outputs: tuple[int, ...]

    @property
    def gates(self) -> list[CircuitNode]:
        return [node for node in self.nodes if node.is_gate]

    @property
    def products(self) -> list[CircuitNode]:
        return [node for node in self.nodes if node.operation == "mul"]

    def values(self, field: Field, inputs: Sequence[int]) -> list[int]:
        """The value of every node."""
        values: list[int] = []
        for operation, left, right in self.nodes:
            if operation == "input":
                values.append(inputs[left])
            elif operation == "constant":
                values.append(left)
            else:
                values.append(_evaluate(field, operation, values[left], values[right]))
        return values

    def supports(self) -> list[frozenset[int]]:
        """For every node, the inputs that it is computed from."""
        found: list[frozenset[int]] = []
        for node in self.nodes:
            if node.is_gate:
                found.append(found[node.left] | found[node.right])
            elif node.operation == "input":
                found.append(frozenset([node.left]))
            else:
                found.append(frozenset())
        return found

    def pressure(self) -> int:
        """The most values that are live at once, constants included, in the order of the nodes."""
        constants = [n for n, node in enumerate(self.nodes) if node.operation == "constant"]
        gates = [(n, node.left, node.right) for n, node in enumerate(self.nodes) if node.is_gate]
        return most_live(gates, [*self.outputs, *constants])

    def counts(self, names_squares: bool, invariants: Collection[int] = ()) -> str:
        """The operation count in the papers' notation, such as `8M + 10A`.

        Gates that depend only on the `invariants` inputs are left out. With `names_squares`,
        squarings are counted as S and not as M.
        """
        pairs = zip(self.nodes, self.supports(), strict=True)
        gates = [node for node, read in pairs if node.is_gate and not read.issubset(invariants)]
        products = [gate for gate in gates if gate.operation == "mul"]
        squares = [gate for gate in products if names_squares and gate.left == gate.right]
        counts = {
            "M": len(products) - len(squares),
            "S": len(squares),
            "A": len(gates) - len(products),
        }
        return " + ".join(f"{count}{kind}" for kind, count in counts.items() if count) or "0M"


def _evaluate(field: Field, operation: Operation, a: int, b: int) -> int:
    if operation == "mul":
        return field.multiply(a, b)
    return field.add(a, b) if operation == "add" else field.subtract(a, b)


def most_live(gates: Sequence[tuple[int, int, int]], lasting: Iterable[int]) -> int:
    """The size of the largest live set, if the gates run in order.

    Each gate is a result and two operands. The `lasting` values are live after the last gate.
    """
    live = set(lasting)
    most = len(live)
    for result, left, right in reversed(gates):
        live.discard(result)
        live.update((left, right))
        most = max(most, len(live))
    return most


class CircuitBuilder:
    """Builds a circuit by node numbers. It folds constants, and makes each node only once."""

    def __init__(self, field: Field, inputs: int) -> None:
        self.field = field
        self._inputs = inputs
        self.nodes = [CircuitNode("input", number) for number in range(inputs)]
        self._numbers: dict[CircuitNode, int] = {}

    def constant(self, value: int) -> int:
        return self._numbered(CircuitNode("constant", value))

    def constant_at(self, number: int) -> int | None:
        """The value of a node, or None if it is no constant."""
        node = self.nodes[number]
        return node.left if node.operation == "constant" else None

    def gate(self, operation: Operation, left: int, right: int) -> int:
        a, b = self.constant_at(left), self.constant_at(right)
        if a is not None and b is not None:
            return self.constant(_evaluate(self.field, operation, a, b))
        if operation != "sub":
            left, right = sorted((left, right))
        return self._numbered(CircuitNode(operation, left, right))

    def copy(self, circuit: Circuit, inputs: Sequence[int]) -> list[int]:
        """Adds another circuit, with the nodes `inputs` as its inputs.

        Gives the number that each node of that circuit has in this builder.
        """
        numbers: list[int] = []
        for operation, left, right in circuit.nodes:
            if operation == "input":
                numbers.append(inputs[left])
            elif operation == "constant":
                numbers.append(self.constant(left))
            else:
                numbers.append(self.gate(operation, numbers[left], numbers[right]))
        return numbers

    def circuit(self, outputs: Sequence[int]) -> Circuit:
        """The circuit with just the nodes that the outputs need."""
        needed = {*range(self._inputs), *outputs}
        for number, node in reversed(list(enumerate(self.nodes))):
            if number in needed and node.is_gate:
                needed.update((node.left, node.right))
        renumbered = {old: new for new, old in enumerate(sorted(needed))}
        nodes: list[CircuitNode] = []
        for old in renumbered:
            node = self.nodes[old]
            if node.is_gate:
                node = CircuitNode(node.operation, renumbered[node.left], renumbered[node.right])
            nodes.append(node)
        return Circuit(self._inputs, tuple(nodes), tuple(renumbered[each] for each in outputs))

    def _numbered(self, node: CircuitNode) -> int:
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self._numbers[node]
