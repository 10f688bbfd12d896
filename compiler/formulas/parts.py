"""Searches the independent parts of a circuit one by one, and joins the results.

Separate searches are quicker, because a trial takes longer on a larger circuit. They also keep the
best form of each part, whereas a joint search loses a gain in one part if the same pass makes
another part worse.
"""

from collections.abc import Callable, Sequence

from networkx.utils import UnionFind

from .circuit import Circuit, CircuitBuilder
from .task import Found, SearchTask


def searched_in_parts(
    task: SearchTask, search: Callable[[SearchTask], Sequence[Found]]
) -> list[Found]:
    """Gives a list with the joined circuit, or an empty list if no part became cheaper.

    The task's freedoms are not used, so no output is scaled.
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
