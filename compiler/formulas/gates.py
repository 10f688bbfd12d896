"""Makes the gates of a graph: for a move, or from the task's circuit."""

from .fingerprints import small_fraction
from .graph import Gate, GateGraph, Gates, SearchContext

_INVARIANT_SHARE = 0.05
"""The share of its price that a gate pays if it can be moved out of the loop."""


class OverBudget(Exception):
    """A move has made so many gates that it cannot be accepted."""


class GateBuilder:
    """Adds gates to `gates`, but none for a value that exists already.

    The methods take and give fingerprints with their signs, and not keys. `leaves` maps the key of
    each input to whether that input is loop-invariant.
    """

    def __init__(self, context: SearchContext, leaves: dict[int, bool], gates: Gates) -> None:
        self.context = context
        self.leaves = leaves
        self.gates = gates
        self.budget = float("inf")
        """What new gates may still cost. Beyond it, `OverBudget` is raised."""
        self._fingerprints = context.fingerprints
        self._constants = context.constants

    def has(self, value: int) -> bool:
        """Whether a value or its negative exists, as a gate, an input or a constant."""
        key = self._fingerprints.key(value)
        return key in self.gates or key in self.leaves or key in self._constants.real

    def is_invariant(self, key: int) -> bool:
        """Whether a value is the same in every round of the loop, as any constant is."""
        if gate := self.gates.get(key):
            return gate.is_invariant
        return self.leaves.get(key, True)

    def add(self, a: int, b: int) -> int:
        fingerprints, real = self._fingerprints, self._constants.real
        if a in real and b in real:
            return self._constants.add(a, b)
        total = fingerprints.add(a, b)
        if not self.has(total):
            # A gate computes its key. If the key is -total, both operands are negated.
            if fingerprints.key(total) != total:
                a, b = fingerprints.negate(a), fingerprints.negate(b)
            prices = self.context.prices
            self._append(total, False, a, b, prices.double if a == b else prices.add)
        return total

    def subtract(self, a: int, b: int) -> int:
        return self.add(a, self._fingerprints.negate(b))

    def multiply(self, a: int, b: int) -> int:
        if a in self._constants.real:
            return self.times(a, b)
        if b in self._constants.real:
            return self.times(b, a)
        return self._product(a, b)

    def price_of_multiple(self, constant: int, a: int) -> float:
        """About what `times` would spend."""
        context, key = self.context, self._fingerprints.key
        if self.has(self._fingerprints.multiply(constant, a)):
            return 0
        price = context.prices.multiply
        if context.is_small(constant):
            price = context.price_by_sums(key(constant))
        return price * _INVARIANT_SHARE if self.is_invariant(key(a)) else price

    def times(self, constant: int, a: int) -> int:
        """Makes `constant * a`: from another multiple if there is one, by sums, or by a product."""
        context, fingerprints, constants = self.context, self._fingerprints, self._constants
        if a in constants.real:
            return constants.multiply(constant, a)
        multiple = fingerprints.multiply(constant, a)
        if self.has(multiple):
            return multiple
        if not context.has_multiples:
            return self._product(constant, a)
        half = fingerprints.multiply(multiple, fingerprints.inverse(constants.two))
        if self.has(half):
            return self.add(half, half)
        for step in (a, fingerprints.negate(a)):
            rest = fingerprints.add(multiple, fingerprints.negate(step))
            if self.has(rest):
                return self.add(rest, step)
        if not context.is_small(constant):
            return self._product(constant, a)
        # The key of a small integer is its absolute value.
        size = fingerprints.key(constant)
        if size != constant:
            a = fingerprints.negate(a)
        if size % 2 == 0:
            half = self.times(constants.integer(size // 2), a)
            return self.add(half, half)
        if context.price_by_sums(size - 1) <= context.price_by_sums(size + 1):
            return self.add(self.times(constants.integer(size - 1), a), a)
        return self.subtract(self.times(constants.integer(size + 1), a), a)

    def _product(self, a: int, b: int) -> int:
        fingerprints, prices = self._fingerprints, self.context.prices
        product = fingerprints.multiply(a, b)
        if not self.has(product):
            if fingerprints.key(product) != product:
                a = fingerprints.negate(a)
            is_square = fingerprints.key(a) == fingerprints.key(b)
            self._append(product, True, a, b, prices.square if is_square else prices.multiply)
        return product

    def _append(self, value: int, is_product: bool, a: int, b: int, price: float) -> None:
        """Adds a gate, and charges its price to the budget."""
        key = self._fingerprints.key
        left, right = key(a), key(b)
        price += self.context.surcharge(left) + self.context.surcharge(right)
        is_invariant = self.is_invariant(left) and self.is_invariant(right)
        if is_invariant:
            price *= _INVARIANT_SHARE
        self.budget -= price
        if self.budget < 0:
            raise OverBudget
        self.gates[key(value)] = Gate(is_product, a, b, left, right, price, is_invariant)


def graph_of(context: SearchContext) -> GateGraph:
    """The graph of the task's circuit."""
    task, fingerprints = context.task, context.fingerprints
    point = task.point or [context.random.getrandbits(60) for _ in range(task.circuit.inputs)]
    inputs = [fingerprints.of(element) for element in point]
    for element in task.point or ():
        # A random element is hardly ever a small fraction. So an assumed equation, such as Z = 1,
        # has fixed this input, and the search may treat it as a constant.
        if small_fraction(element, task.field):
            context.constants.of(element)
    scales = [context.constants.one for _ in task.freedoms]
    builder = GateBuilder(context, context.leaves(inputs), {})
    values = list(inputs)
    functions = {"add": builder.add, "sub": builder.subtract, "mul": builder.multiply}
    for operation, left, right in task.circuit.nodes[task.circuit.inputs :]:
        if operation == "constant":
            values.append(context.constants.of(left))
        else:
            values.append(functions[operation](values[left], values[right]))
    outputs = [values[output] for output in task.circuit.outputs]
    return GateGraph(context, inputs, builder.gates, outputs, scales)
