"""Liveness analysis: takes machine code, and gives its interference graph.

Two registers conflict, and cannot share a place, if one is written while the other is live. The
exception is the two ends of a copy, which hold the same value. The analysis runs backwards through
each routine, callees first, and repeats until the live sets at the loops' starts settle.
"""

from collections.abc import Iterable, Sequence

from ...diagnostics import Span
from .code import (
    Branch,
    Exit,
    Loop,
    MachineCall,
    MachineCode,
    MachineInstruction,
    MachineRoutine,
    Node,
    ParallelCopy,
    Register,
    registers_in,
    walk,
    written_by,
)

Live = frozenset[Register]


class Liveness:
    """The conflicts, the dead results and the live sets of all the code."""

    def __init__(self, code: MachineCode) -> None:
        self.conflicts: dict[Register, set[Register]] = {}
        """Each register's conflicts. The order of the keys depends on the code alone."""
        self.dead: set[tuple[Node, Register]] = set()
        """The pairs of a node and a register that the node writes but nothing reads.

        The source of such a dead copy does not count as read.
        """
        self.live_sets: list[tuple[Live, Span]] = []
        """The registers that need a place at one time, for each point of the code."""
        self._written: dict[MachineRoutine, list[Register]] = {}
        """The registers that each routine or its callees may write."""
        self._largest_live_set: dict[MachineRoutine, Live] = {}
        self._live_at_loop: dict[Loop, Live] = {}
        """The registers that are live at the start of each loop's body, as far as is known."""
        self._is_recording = False
        for routine in reversed(code.routines):
            written = (r for node, _ in walk(routine.body) for r in self._writes(node))
            self._written[routine] = list(dict.fromkeys(written))
        for routine in code.routines:
            for register in [*registers_in(routine.params), *self._written[routine]]:
                self.conflicts.setdefault(register, set())
        for routine in reversed(code.routines):
            self._routine(routine)

    def _writes(self, node: Node) -> list[Register]:
        return self._written[node.routine] if isinstance(node, MachineCall) else written_by(node)

    def _routine(self, routine: MachineRoutine) -> None:
        """Walks a routine until its loops settle, and then once more to record the results."""
        params = registers_in(routine.params)
        results = frozenset(registers_in(routine.results))
        self._is_recording = False
        while True:
            before = dict(self._live_at_loop)
            self._block(routine.body, results)
            if self._live_at_loop == before:
                break

        self._is_recording = True
        first = len(self.live_sets)
        live = self._block(routine.body, results)
        self._record_writes(params, live.union(params), routine.span)
        self._largest_live_set[routine] = max((each for each, _ in self.live_sets[first:]), key=len)

    def _block(self, nodes: Sequence[Node], live: Live) -> Live:
        for node in reversed(nodes):
            live = self._before(node, live)
        return live

    def _before(self, node: Node, live: Live) -> Live:
        """The registers that are live before a node, given those that are live after it."""
        match node:
            case MachineInstruction():
                written = written_by(node)
                if self._is_recording:
                    self.dead.update((node, each) for each in written if each not in live)
                    self._record_writes(written, live, node.span)
                return live.difference(written).union(registers_in(node.read()))
            case ParallelCopy():
                return self._before_move(node, live)
            case Branch():
                arms = self._block(node.if_set, live) | self._block(node.if_clear, live)
                return self._block(node.test, arms)
            case Exit():
                return self._block(node.test, live)
            case Loop():
                after = live | self._live_at_loop.get(node, frozenset())
                self._live_at_loop[node] = self._block(node.body, self._block(node.test, after))
                return self._live_at_loop[node]
            case MachineCall():
                across = live.difference(node.routine.results)
                inside = self._largest_live_set[node.routine]
                self._record_writes(self._written[node.routine], across, node.span, at_once=inside)
                return across.union(node.routine.params)
            case _:
                return live

    def _before_move(self, move: ParallelCopy, live: Live) -> Live:
        pairs: list[tuple[object, object]] = []
        for result, source in move.pairs():
            if result in live or not isinstance(result, Register):
                pairs.append((result, source))
            elif self._is_recording:
                self.dead.add((move, result))
        results = [result for result, _ in pairs]
        for result, source in pairs:
            # A source that this parallel copy also overwrites no longer equals the result.
            same_value = None if source in results else source
            self._record_writes(registers_in([result]), live, move.span, same_value)
        return live.difference(results).union(registers_in(source for _, source in pairs))

    def _record_writes(
        self,
        written: Iterable[Register],
        live: Live,
        span: Span,
        same_value: object = None,
        at_once: Live | None = None,
    ) -> None:
        """Records that the `written` registers conflict with the `live` ones, and adds a live set.

        `same_value` is the source of a copy, which does not conflict with its result. `at_once`
        replaces `written` in the live set. A call passes the callee's largest live set, since the
        registers that the callee writes are not all live at the same time.
        """
        if not self._is_recording:
            return
        for register in written:
            for other in live:
                if other is not register and other is not same_value:
                    self.conflicts[register].add(other)
                    self.conflicts[other].add(register)
        needed = live.union(written if at_once is None else at_once)
        self.live_sets.append((needed - {same_value}, span))
