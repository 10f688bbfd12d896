"""Dependence analysis: takes a section of the graph, and gives its scheduling problem.

Each cell has one address, in every round: there is no modulo variable expansion. So besides the
flow of data, a loop has anti-dependences, which keep a value until its last read.
"""

from itertools import pairwise, product

from ...isa.kummer.target import KummerTarget
from .graph import DataflowGraph, Part
from .scheduling.problem import Edge, Resource, SchedulingProblem


def problem_of(
    graph: DataflowGraph,
    part: Part,
    target: KummerTarget,
    overlaps: bool = True,
    keeps_order: bool = False,
) -> SchedulingProblem:
    """The problem of one section. With `keeps_order`, every operation counts as `ordered`."""
    section, is_loop = graph.sections[part], part is Part.LOOP
    operations, epochs = section.operations, section.epochs
    # The cycles of a READ. Two READs cannot overlap on the bus, so an edge with this lag says only
    # that one operation starts before the other.
    read = target.words_per_slot
    writers = {cell: index for index, op in enumerate(operations) for cell in op.results}
    flow, artificial = set[Edge](), set[Edge]()

    for reader, op in enumerate(operations):
        for writer in (writers[cell] for cell in op.operands if cell in writers):
            resource = Resource.of(operations[writer].kind, target)
            rounds = 0 if writer < reader else 1  # a later writer's value is the previous round's
            flow.add(Edge(writer, reader, resource.duration, rounds))
            if is_loop and writer != reader:  # the read must end before the next write begins
                artificial.add(Edge(reader, writer, read - resource.latency, 1 - rounds))

    for earlier, later in pairwise(epochs):
        flow.update(Edge(a, b, read) for a, b in product(earlier, later))
    ordered = [index for index, op in enumerate(operations) if op.is_ordered or keeps_order]
    artificial.update(Edge(a, b, read) for a, b in pairwise(ordered))

    non_speculative: set[int] = set()
    if is_loop:
        flow.update(Edge(a, b, read, rounds=1) for a, b in product(epochs[-1], epochs[0]))
        if ordered:
            artificial.add(Edge(ordered[-1], ordered[0], read, rounds=1))
        # The next round may begin before the jump has decided whether there is one. Such
        # speculative work must not advance the key, be `ordered`, or overwrite a loop-carried
        # value.
        non_speculative.add(epochs[0][-1])
        non_speculative.update(ordered)
        non_speculative.update(writers[cell] for cell in graph.carried if cell in writers)

    return SchedulingProblem(
        target,
        kinds=[op.kind for op in operations],
        flow=sorted(flow),
        artificial=sorted(artificial),
        is_loop=is_loop,
        overlaps=overlaps,
        non_speculative=frozenset(non_speculative),
    )
