"""Divides a common factor out of outputs that may be scaled together (`task.Freedom`).

For example, the projective point (X*t, Y*t, Z*t) becomes (X, Y, Z). This is safe: the old outputs
are multiples of the new ones, so a new output is zero only where the old one was zero too.
Multiplying by a factor could add inputs for which the formula fails, and is never tried.
"""

from collections.abc import Sequence
from functools import cache

from ...fields import Field
from .circuit import Circuit, CircuitBuilder
from .identity import agreeing_nodes
from .task import Found, Freedom, Prices, SearchTask


def without_common_factors(circuit: Circuit, field: Field, freedoms: Sequence[Freedom]) -> Circuit:
    """Divides the outputs of each freedom by common factors, until no more are found.

    A factor is found only if it is a node of the circuit, and if it shows in the gates without
    multiplying out: a product has the factor if one operand does, and a sum if both do.
    """
    for freedom in freedoms:
        while smaller := _divided_once(circuit, field, freedom):
            circuit = smaller
    return circuit


def _divided_once(circuit: Circuit, field: Field, freedom: Freedom) -> Circuit | None:
    """The circuit with one common factor taken out of a freedom's outputs, or None."""
    for factor, node in enumerate(circuit.nodes):
        if node.operation == "constant":
            continue
        builder = CircuitBuilder(field, circuit.inputs)
        numbers = builder.copy(circuit, range(circuit.inputs))
        outputs = [numbers[output] for output in circuit.outputs]
        if not (quotients := _quotients(builder, outputs, numbers[factor], freedom)):
            continue
        # The checker must agree that multiplying back gives the old outputs.
        products = list(quotients)
        for number, weight in freedom.weights:
            for _ in range(weight):
                products[number] = builder.gate("mul", products[number], numbers[factor])
        claim = SearchTask(circuit, field, Prices(1, 1, 1, 1), trials=0)
        if agreeing_nodes(claim, Found(builder.circuit(products), (), 0)) is not None:
            return builder.circuit(quotients)
    return None


def _quotients(
    builder: CircuitBuilder, outputs: list[int], factor: int, freedom: Freedom
) -> list[int] | None:
    """The outputs, each divided by the factor as often as its weight says, or None."""
    one = builder.constant(1)

    @cache
    def divided(number: int) -> int | None:
        """A node that is this one divided by the factor, or None."""
        node = builder.nodes[number]
        operation, left, right = node
        if number == factor:
            return one
        if not node.is_gate:
            return None
        a, b = divided(left), divided(right)
        if operation != "mul":
            if builder.constant_at(left) == 0:  # a negation
                a = left
            return None if a is None or b is None else builder.gate(operation, a, b)
        for quotient, other in ((a, right), (b, left)):
            if quotient is not None:
                return other if quotient == one else builder.gate("mul", quotient, other)
        return None

    quotients = list(outputs)
    for number, weight in freedom.weights:
        for _ in range(weight):
            if (quotient := divided(quotients[number])) is None:
                return None
            quotients[number] = quotient
    return quotients
