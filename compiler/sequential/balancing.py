"""Pads the arms of balanced branches until both run the same sequence of opcodes.

A branch on a secret must not show in the time, nor in which instructions run. The two arms are
aligned by dynamic programming, as for a shortest common supersequence, and each node without a
partner gets padding opposite it.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...isa.sequential.instructions import Opcode
from ..machine.code import Branch, Exit, MachineCode, Mark, Node
from .code import Copy, Padding, Step, code_length
from .machine import InstructionSet
from .rules.rule import RuleStep

Trace = tuple[Opcode, ...]
"""The opcodes that some code runs, in order."""


def balance(code: MachineCode, machine: InstructionSet) -> None:
    """Pads the code in place, inner branches first. A branch with two empty arms loses its jump."""

    def padded(node: Node) -> Sequence[Node]:
        if not isinstance(node, Branch):
            return [node]
        if not code_length(node.if_set) and not code_length(node.if_clear):
            # The test stays without its jump, since a later branch may reuse the test's outcome.
            return node.test[:-1]
        if node.is_balanced:
            node.if_set, node.if_clear = _aligned(node.if_set, node.if_clear, machine)
        return [node]

    code.transform(padded)


def _opcodes(idioms: Sequence[RuleStep]) -> Trace:
    return tuple(idiom.opcode for idiom in idioms if idiom.opcode)


def _trace(nodes: Sequence[Node], machine: InstructionSet) -> Trace:
    """The opcodes that the nodes run.

    The branches among the nodes are balanced already, so every path runs the same opcodes.
    """
    jump = _opcodes(machine.jumps[:1])
    trace: list[Opcode] = []
    for node in nodes:
        match node:
            case Step():
                trace.append(node.opcode)
            case Copy():
                trace += _opcodes(node.idioms or machine.copies)[:1]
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
    """Two arms, padded to the common supersequence of their traces that takes fewest cycles."""
    first_traces = [_trace([node], machine) for node in first]
    second_traces = [_trace([node], machine) for node in second]
    if first_traces == second_traces:
        return first, second

    def common(i: int, j: int) -> Trace | None:
        """The trace that first[i] and second[j] can share. A copy can use any of its idioms."""
        one, other = first_traces[i], second_traces[j]
        for node, opposite in ((first[i], other), (second[j], one)):
            if not isinstance(node, Copy) or len(opposite) != 1:
                continue
            if opposite[0] in _opcodes(node.idioms or machine.copies):
                return opposite
        return one if one == other else None

    def using(node: Node, trace: Trace) -> Node:
        """The node; for a copy, with only the idioms that give this trace."""
        if not isinstance(node, Copy):
            return node
        idioms = node.idioms or machine.copies
        return replace(node, idioms=[idiom for idiom in idioms if idiom.opcode is trace[0]])

    # saved[i][j] is the most cycles that first[i:] and second[j:] can share.
    saved = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for i in reversed(range(len(first))):
        for j in reversed(range(len(second))):
            shared = sum(machine.cycles[opcode] for opcode in common(i, j) or ())
            saved[i][j] = max(saved[i + 1][j], saved[i][j + 1], saved[i + 1][j + 1] + shared)

    pairs: list[tuple[Node, Node]] = []
    i = j = 0
    while i < len(first) or j < len(second):
        if i < len(first) and saved[i][j] == saved[i + 1][j]:
            pairs.append((first[i], Padding(first_traces[i], first[i].span)))
            i += 1
        elif saved[i][j] == saved[i][j + 1]:
            pairs.append((Padding(second_traces[j], second[j].span), second[j]))
            j += 1
        else:
            trace = common(i, j)
            assert trace
            pairs.append((using(first[i], trace), using(second[j], trace)))
            i, j = i + 1, j + 1
    return [one for one, _ in pairs], [other for _, other in pairs]
