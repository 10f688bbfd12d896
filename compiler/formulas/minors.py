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


def cross_product_forms(graph: GateGraph) -> Iterator[GateGraph]:
    """The graph with one cross product rewritten, in each way that there is."""
    for a, b in _cross_products(graph):
        targets = [graph.context.prints.key(minor) for minor in _minors(a, b, graph)]
        others = [graph.without(target) for target in targets]
        gates = {key: gate for key, gate in others[0].items() if all(key in o for o in others)}
        builder = GateBuilder(graph.context, graph.leaves, gates)
        if len(set(targets)) == len(targets) and all(map(builder.has, (*a, *b))):
            _build(a, b, builder)
            yield graph.changed(builder.gates)


def _build(a: Vector, b: Vector, builder: GateBuilder) -> None:
    (a1, a2, a3), (b1, b2, b3) = a, b
    times, minus = builder.multiply, builder.subtract
    left, right, corner = minus(a1, a2), builder.add(b2, b3), times(a1, b3)
    shared = minus(times(left, right), corner)
    minus(times(b2, minus(left, a3)), shared)  # a2*b3 - a3*b2
    minus(times(a3, b1), corner)
    minus(shared, times(a2, minus(b1, right)))  # a1*b2 - a2*b1


def _minors(a: Vector, b: Vector, graph: GateGraph) -> list[int]:
    prints = graph.context.prints
    return [
        prints.add(prints.multiply(a[i], b[j]), prints.negate(prints.multiply(a[j], b[i])))
        for i, j in ((1, 2), (2, 0), (0, 1))
    ]


def _cross_products(graph: GateGraph) -> Iterator[tuple[Vector, Vector]]:
    """The pairs of vectors whose three minors are all gates, up to sign."""
    prints = graph.context.prints
    cofactors: dict[int, list[int]] = {}
    for gate in graph.gates.values():
        if gate.is_product:
            cofactors.setdefault(gate.left_key, []).extend((gate.right, prints.negate(gate.right)))
            cofactors.setdefault(gate.right_key, []).extend((gate.left, prints.negate(gate.left)))
    for gate in graph.gates.values():
        if gate.is_product:
            continue
        # The gate is to be a1*b2 - a2*b1.
        for first, second in ((gate.left, gate.right), (gate.right, gate.left)):
            halves = _factors(first, graph), _factors(prints.negate(second), graph)
            for (a1, b2), (a2, b1) in product(*halves):
                for a3, b3 in product(cofactors[prints.key(b1)], cofactors[prints.key(a1)]):
                    a, b = (a1, a2, a3), (b1, b2, b3)
                    if all(prints.key(minor) in graph.gates for minor in _minors(a, b, graph)):
                        yield a, b


def _factors(value: int, graph: GateGraph) -> list[tuple[int, int]]:
    """Those of a product that nothing else reads, in both orders."""
    prints = graph.context.prints
    key = prints.key(value)
    gate = graph.gates.get(key)
    if not gate or not gate.is_product or graph.uses[key] > 1:
        return []
    left = gate.left if key == value else prints.negate(gate.left)
    return [(left, gate.right), (gate.right, left)]
