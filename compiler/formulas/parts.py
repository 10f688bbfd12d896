"""Searches the independent parts of a circuit one by one, and joins what is found.

A trial's time grows with the circuit, and a lucky find in one part would be lost with an unlucky
pass in another.
"""

from collections.abc import Callable, Sequence

from networkx.utils import UnionFind

from .circuit import Circuit, CircuitBuilder
from .task import Found, SearchTask


def searched_in_parts(
    task: SearchTask, search: Callable[[SearchTask], Sequence[Found]]
) -> list[Found]:
    """A list of the joined circuit, or an empty one if no part became cheaper.

    The outputs keep their scale, whatever freedom the task gives.
    """
    whole = task.circuit
    outputs: dict[int, int] = {}
    is_cheaper = False
    builder = CircuitBuilder(task.field, whole.inputs)
    for numbers in _independent_outputs(whole):
        part = _part(whole, numbers, task)
        trials = task.trials * len(part.gates) // len(whole.gates)
        found = search(task._replace(circuit=part, trials=trials, freedoms=()))
        if found:
            part, is_cheaper = found[0].circuit, True
        nodes = builder.copy(part, range(whole.inputs))
        outputs.update(zip(numbers, (nodes[output] for output in part.outputs), strict=True))
    if not is_cheaper:
        return []
    joined = builder.circuit([outputs[number] for number in range(len(whole.outputs))])
    return [Found(joined, (1,) * len(task.freedoms), task.prices.rough_cost(joined))]


def _independent_outputs(circuit: Circuit) -> list[list[int]]:
    """The numbers of the outputs, in groups that share no gate."""
    groups = UnionFind()
    for number, node in enumerate(circuit.nodes):
        if node.is_gate:
            groups.union(number, *(x for x in (node.left, node.right) if circuit.nodes[x].is_gate))
    found: dict[object, list[int]] = {}
    for number, output in enumerate(circuit.outputs):
        found.setdefault(groups[output], []).append(number)
    return list(found.values())


def _part(circuit: Circuit, numbers: Sequence[int], task: SearchTask) -> Circuit:
    """The circuit with only the outputs that have these numbers."""
    builder = CircuitBuilder(task.field, circuit.inputs)
    nodes = builder.copy(circuit, range(circuit.inputs))
    return builder.circuit([nodes[circuit.outputs[number]] for number in numbers])
