"""Pads the arms of balanced branches until both run the same sequence of opcodes."""

from collections.abc import Sequence
from dataclasses import replace

from ...isa.sequential.instructions import Opcode
from ..machine.code import Branch, Exit, MachineCode, Mark, Node
from .code import Copy, Padding, Step, count_of
from .machine import InstructionSet
from .rules.rule import RuleStep

Trace = tuple[Opcode, ...]


def balance(code: MachineCode, machine: InstructionSet) -> None:
    def padded(node: Node) -> Sequence[Node]:
        if not isinstance(node, Branch):
            return [node]
        if not count_of(node.if_set) and not count_of(node.if_clear):
            return node.test[:-1]  # a later branch may read its outcome
        if node.is_balanced:
            node.if_set, node.if_clear = _aligned(node.if_set, node.if_clear, machine)
        return [node]

    code.transform(padded)


def _opcodes(ways: Sequence[RuleStep]) -> Trace:
    return tuple(way.opcode for way in ways if way.opcode)


def _trace(nodes: Sequence[Node], machine: InstructionSet) -> Trace:
    """The opcodes along every path through nodes whose own branches are balanced."""
    trace, jump = list[Opcode](), _opcodes(machine.jumps[:1])
    for node in nodes:
        match node:
            case Step():
                trace.append(node.opcode)
            case Copy():
                trace += _opcodes(node.ways or machine.copies)[:1]
            case Padding():
                trace += node.opcodes
            case Exit():
                trace += _trace(node.test, machine) or jump
            case Branch():
                trace += _trace([*node.test, *node.if_set], machine) + jump
            case _:
                assert isinstance(node, Mark), f"a {type(node).__name__} cannot be padded"
    return tuple(trace)


def _aligned(
    first: list[Node], second: list[Node], machine: InstructionSet
) -> tuple[list[Node], list[Node]]:
    """The cheapest common supersequence. A copy can stand opposite any instruction that copies."""
    traces = [[_trace([node], machine) for node in arm] for arm in (first, second)]
    if traces[0] == traces[1]:
        return first, second

    def common(i: int, j: int) -> Trace | None:
        pair = traces[0][i], traces[1][j]
        for node, other in ((first[i], pair[1]), (second[j], pair[0])):
            if (
                isinstance(node, Copy)
                and len(other) == 1
                and other[0] in _opcodes(node.ways or machine.copies)
            ):
                return other
        return pair[0] if pair[0] == pair[1] else None

    def spelt_as(node: Node, trace: Trace) -> Node:
        if not isinstance(node, Copy):
            return node
        return replace(node, ways=[w for w in node.ways or machine.copies if w.opcode is trace[0]])

    saved = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for i in reversed(range(len(first))):
        for j in reversed(range(len(second))):
            shared = sum(machine.cycles[opcode] for opcode in common(i, j) or ())
            saved[i][j] = max(saved[i + 1][j], saved[i][j + 1], saved[i + 1][j + 1] + shared)

    pairs: list[tuple[Node, Node]] = []
    i = j = 0
    while i < len(first) or j < len(second):
        if i < len(first) and saved[i][j] == saved[i + 1][j]:
            pairs.append((first[i], Padding(traces[0][i], first[i].span)))
            i += 1
        elif saved[i][j] == saved[i][j + 1]:
            pairs.append((Padding(traces[1][j], second[j].span), second[j]))
            j += 1
        else:
            trace = common(i, j)
            assert trace
            pairs.append((spelt_as(first[i], trace), spelt_as(second[j], trace)))
            i, j = i + 1, j + 1
    return [one for one, _ in pairs], [other for _, other in pairs]
