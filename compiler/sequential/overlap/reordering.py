"""Scheduling before allocation: orders straight-line code while its registers are still virtual.

After allocation, the reuse of slots adds false dependences, which leave few operations free to
move. This pass only chooses the order and each start's `Style`; `packing.py` makes the words.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby

from ....isa.sequential.instructions import Opcode
from ...machine.code import Branch, MachineCode, Mark, Node, Register, inner_blocks, registers_in
from ...scheduling.topological import in_order
from ..code import Copy, Jump, Step
from ..pressure import Pressure
from .effort import Effort
from .moves import Moves
from .packing import other_places
from .problem import Access, OverlapProblem, Predecessors, Room, dependences_of
from .search import Stuck, best_schedule


def reordered(
    code: MachineCode, pressure: Pressure, moves: Moves, effort: Effort, room: Room
) -> MachineCode:
    """The code in a better order. Each copy that coalescing could remove can still be removed."""
    code = code.clone()
    frequencies = dict(code.weighted())
    blocks = [block for routine in code.routines for block in _blocks_in(routine.body)]
    runs = [[list(run) for _, run in groupby(block, _is_straight)] for block in blocks]
    straight = [run for run in chain.from_iterable(runs) if _is_straight(run[0])]
    budgets = effort.shared([(len(run), frequencies[run[0]]) for run in straight])
    for run, trials in zip(straight, budgets, strict=True):
        run[:] = _reordered_run(run, pressure, moves, trials, room)
    for block, each in zip(blocks, runs, strict=True):
        block[:] = [node for run in each for node in run]
    return code


def _blocks_in(block: list[Node]) -> Iterator[list[Node]]:
    """A block and all those within it.

    Balanced branches are left out, since their arms must keep their sequence of opcodes.
    """
    yield block
    for node in block:
        if not (isinstance(node, Branch) and node.is_balanced):
            for inner in inner_blocks(node):
                yield from _blocks_in(inner)


def _is_straight(node: Node) -> bool:
    return isinstance(node, Step | Copy | Mark) and not isinstance(node, Jump)


def _reordered_run(
    run: Sequence[Node], pressure: Pressure, moves: Moves, trials: int, room: Room
) -> list[Node]:
    """One basic block in a better order.

    Only the nodes that take a word are scheduled. The others then come as early as they can.
    """
    run = [part for node in run for part in _taken_apart(node)]
    opcodes = [_opcode_of(node, pressure, moves) for node in run]
    accesses = [_access(node, opcode, pressure) for node, opcode in zip(run, opcodes, strict=True)]
    dependences = dependences_of(accesses)
    timed = [position for position, opcode in enumerate(opcodes) if opcode]
    if not any(opcode and opcode.pairs for opcode in opcodes):
        return list(run)
    problem = OverlapProblem(list(filter(None, opcodes)), _among(timed, dependences), room)
    try:
        schedule = best_schedule(problem, moves, trials)
    except Stuck:
        # `packing.py` will meet the same problem, and report it.
        return list(run)

    nodes, priorities = list(run), [-1] * len(run)
    for step, op in enumerate(schedule.order):
        priorities[timed[op]] = step
        node = run[timed[op]]
        if isinstance(node, Step):
            nodes[timed[op]] = replace(node, style=schedule.styles[op])
    pairs = [(earlier, n) for n, each in enumerate(dependences) for earlier in each.follows]
    order = in_order(priorities, pairs)
    assert order is not None
    return [nodes[position] for position in order]


def _taken_apart(node: Node) -> list[Node]:
    """Splits a mark into one for each name, so that each can follow its own value."""
    if isinstance(node, Mark):
        return [Mark([named], node.span) for named in node.named]
    return [node]


def _opcode_of(node: Node, pressure: Pressure, moves: Moves) -> Opcode | None:
    """The instruction that a node will become, or None if it will take no word."""
    if isinstance(node, Step):
        return node.opcode
    if isinstance(node, Copy) and not pressure.removes(node):
        return moves.machine.copies[0].opcode
    return None


def _access(node: Node, opcode: Opcode | None, pressure: Pressure) -> Access:
    """What a node reads and writes.

    Beside its registers, a node accesses a pseudo-place for each register's coalescing group. The
    dependences on those keep the live ranges within a group apart, so that its registers can still
    share a slot in the new order.
    """

    def slots(registers: Sequence[Register]) -> list[Hashable]:
        return [("slot", pressure.groups.leader.get(each, each)) for each in registers]

    if isinstance(node, Mark):
        return Access(registers_in(named.holder for named in node.named), ())
    if isinstance(node, Copy):
        reads, writes, is_ordered = registers_in([node.source]), [node.result], False
    else:
        assert isinstance(node, Step)
        reads, writes = registers_in(node.read()), registers_in(node.written())
        is_ordered = node.is_ordered
    if opcode is None:
        return Access([*reads, *slots(reads)], writes)
    others = other_places(opcode, is_ordered)
    return Access([*reads, *slots(reads), *others.reads], [*writes, *slots(writes), *others.writes])


def _among(timed: Sequence[int], dependences: Sequence[Predecessors]) -> list[Predecessors]:
    """The dependences among the nodes that take a word, whose positions are `timed`.

    The result numbers those nodes from 0. A dependence that leads through other nodes, such as a
    copy that will vanish, becomes a direct one.
    """
    numbers = {position: op for op, position in enumerate(timed)}
    # For each node, the timed nodes that a dependence on it amounts to: the node itself if it is
    # timed, and else its own predecessors.
    passed_on: list[Predecessors] = []
    found: list[Predecessors] = []
    for position, (follows, needs) in enumerate(dependences):
        own = Predecessors(
            frozenset().union(*(passed_on[each].follows for each in follows)),
            frozenset().union(*(passed_on[each].needs for each in needs)),
        )
        if position in numbers:
            found.append(own)
            own = Predecessors(frozenset([numbers[position]]), frozenset([numbers[position]]))
        passed_on.append(own)
    return found
