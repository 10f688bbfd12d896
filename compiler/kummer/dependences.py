"""A section of the graph as a scheduling problem."""

from itertools import pairwise, product

from ...isa.kummer.target import KummerTarget
from .graph import DataflowGraph, Part
from .scheduling.problem import Edge, Resource, SchedulingProblem


def problem_of(
    graph: DataflowGraph,
    part: Part,
    target: KummerTarget,
    overlaps: bool = True,
    as_written: bool = False,
) -> SchedulingProblem:
    section, is_loop = graph.sections[part], part is Part.LOOP
    operations, epochs, read = section.operations, section.epochs, target.words_per_slot
    writers = {cell: index for index, op in enumerate(operations) for cell in op.results}
    flow, shape = set[Edge](), set[Edge]()
    for reader, op in enumerate(operations):
        for writer in (writers[cell] for cell in op.operands if cell in writers):
            resource, rounds = Resource.of(operations[writer].kind, target), int(writer >= reader)
            flow.add(Edge(writer, reader, resource.duration, rounds))
            if is_loop and writer != reader:  # the read must end before the next write begins
                shape.add(Edge(reader, writer, read - resource.latency, 1 - rounds))
    for earlier, later in pairwise(epochs):
        flow.update(Edge(a, b, read) for a, b in product(earlier, later))
    ordered = [index for index, op in enumerate(operations) if op.is_ordered or as_written]
    shape.update(Edge(a, b, read) for a, b in pairwise(ordered))
    pinned: set[int] = set()
    if is_loop:
        flow.update(Edge(a, b, read, 1) for a, b in product(epochs[-1], epochs[0]))
        shape.update(Edge(ordered[-1], first, read, 1) for first in ordered[:1])
        pinned = {epochs[0][-1], *ordered, *(writers[c] for c in graph.carried if c in writers)}
    kinds = [op.kind for op in operations]
    return SchedulingProblem(
        target, kinds, sorted(flow), sorted(shape), is_loop, overlaps, frozenset(pinned)
    )
