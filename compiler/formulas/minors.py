"""The rewrite that computes a cross product with five products in place of six.

Three sums of two products each are a cross product if they are the minors of one 2x3 matrix, as
the last step of many addition formulas is. The five products cost five more sums, so no move that
changes one gate at a time would get there.
"""

from collections.abc import Iterator
from itertools import product

from .gates import GateBuilder
from .graph import GateGraph

Vector = tuple[int, int, int]
Factors = tuple[int, int]


def cross_product_forms(graph: GateGraph) -> Iterator[GateGraph]:
    """The graph with one cross product rewritten, in each way that there is."""
    for a, b in _cross_products(graph):
        targets = [graph.context.fingerprints.key(minor) for minor in _minors(a, b, graph)]
        first, second, third = (graph.without(target) for target in targets)
        gates = {key: gate for key, gate in first.items() if key in second and key in third}
        builder = GateBuilder(graph.context, graph.leaves, gates)
        if len(set(targets)) == len(targets) and all(map(builder.has, (*a, *b))):
            _build(a, b, builder)
            yield graph.changed(builder.gates)


def _build(a: Vector, b: Vector, builder: GateBuilder) -> None:
    """Adds the gates that make the three minors of a and b, up to sign, with five products."""
    (a1, a2, a3), (b1, b2, b3) = a, b
    times, minus = builder.multiply, builder.subtract
    left, right, corner = minus(a1, a2), builder.add(b2, b3), times(a1, b3)
    shared = minus(times(left, right), corner)
    minus(times(b2, minus(left, a3)), shared)  # a2*b3 - a3*b2
    minus(times(a3, b1), corner)  # a3*b1 - a1*b3
    minus(shared, times(a2, minus(b1, right)))  # a1*b2 - a2*b1


def _minors(a: Vector, b: Vector, graph: GateGraph) -> list[int]:
    """The three components of the cross product of a and b."""
    fingerprints = graph.context.fingerprints
    return [
        fingerprints.add(
            fingerprints.multiply(a[i], b[j]),
            fingerprints.negate(fingerprints.multiply(a[j], b[i])),
        )
        for i, j in ((1, 2), (2, 0), (0, 1))
    ]


def _cross_products(graph: GateGraph) -> Iterator[tuple[Vector, Vector]]:
    """Yields the pairs of vectors whose three minors are all gates, up to sign."""
    key_of = graph.context.fingerprints.key
    cofactors = _cofactors(graph)
    for (a1, b2), (a2, b1) in _differences_of_products(graph):
        for a3, b3 in product(cofactors[key_of(b1)], cofactors[key_of(a1)]):
            a, b = (a1, a2, a3), (b1, b2, b3)
            if all(key_of(minor) in graph.gates for minor in _minors(a, b, graph)):
                yield a, b


def _cofactors(graph: GateGraph) -> dict[int, list[int]]:
    """For each key, the values that some gate multiplies it by, with both signs."""
    negate = graph.context.fingerprints.negate
    cofactors: dict[int, list[int]] = {}
    for gate in graph.gates.values():
        if gate.is_product:
            cofactors.setdefault(gate.left_key, []).extend((gate.right, negate(gate.right)))
            cofactors.setdefault(gate.right_key, []).extend((gate.left, negate(gate.left)))
    return cofactors


def _differences_of_products(graph: GateGraph) -> Iterator[tuple[Factors, Factors]]:
    """Yields (p, q) and (r, s) for each way to read a gate as p*q - r*s."""
    negate = graph.context.fingerprints.negate
    for gate in graph.gates.values():
        if not gate.is_product:
            for first, second in ((gate.left, gate.right), (gate.right, gate.left)):
                yield from product(_factors(first, graph), _factors(negate(second), graph))


def _factors(value: int, graph: GateGraph) -> list[Factors]:
    """The two factors of a value, in both orders, if it is a product with a single use."""
    fingerprints = graph.context.fingerprints
    key = fingerprints.key(value)
    gate = graph.gates.get(key)
    if not gate or not gate.is_product or graph.uses[key] > 1:
        return []
    left = gate.left if key == value else fingerprints.negate(gate.left)
    return [(left, gate.right), (gate.right, left)]
