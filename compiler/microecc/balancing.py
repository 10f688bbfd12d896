"""Pads the arms of balanced branches until both run the same sequence of opcodes."""

from collections.abc import Sequence
from dataclasses import replace

from ...isa.microecc.instructions import Opcode
from .code import Branch, Code, Copy, Mark, Node, Padding, Reject, Step, count_of
from .machine import Machine

Trace = tuple[Opcode, ...]


def balance(code: Code, machine: Machine) -> None:
    def padded(node: Node) -> Sequence[Node]:
        if not isinstance(node, Branch):
            return [node]
        if not count_of(node.if_set) and not count_of(node.if_clear):
            return [node.test] if node.test else []  # a later branch may read its flag
        if node.is_balanced:
            node.if_set, node.if_clear = _aligned(node.if_set, node.if_clear, machine)
        return [node]

    code.transform(padded)


def _trace(node: Node, machine: Machine) -> Trace:
    """The opcodes along every path through a node whose own branches are balanced."""
    test = (node.test.opcode,) if isinstance(node, Branch | Reject) and node.test else ()
    match node:
        case Step():
            return (node.opcode,)
        case Copy():
            return (node.opcode or machine.copies[0],)
        case Mark():
            return ()
        case Padding():
            return node.opcodes
        case Reject():
            return (*test, node.opcode)
        case Branch():
            arm = (opcode for inner in node.if_set for opcode in _trace(inner, machine))
            return (*test, Opcode.JT, *arm, Opcode.JMP)
        case _:
            raise AssertionError(f"a {type(node).__name__} at {node.span} cannot be padded")


def _aligned(
    first: list[Node], second: list[Node], machine: Machine
) -> tuple[list[Node], list[Node]]:
    """The cheapest common supersequence. A copy can stand opposite an addition or a subtraction."""
    traces = [[_trace(node, machine) for node in arm] for arm in (first, second)]
    if traces[0] == traces[1]:
        return first, second

    def common(i: int, j: int) -> Trace | None:
        pair = traces[0][i], traces[1][j]
        for node, other in ((first[i], pair[1]), (second[j], pair[0])):
            if isinstance(node, Copy) and len(other) == 1 and other[0] in machine.copies:
                return other
        return pair[0] if pair[0] == pair[1] else None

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
            pairs.append((_spelt_as(first[i], trace), _spelt_as(second[j], trace)))
            i, j = i + 1, j + 1
    return [one for one, _ in pairs], [other for _, other in pairs]


def _spelt_as(node: Node, trace: Trace) -> Node:
    return replace(node, opcode=trace[0]) if isinstance(node, Copy) else node
