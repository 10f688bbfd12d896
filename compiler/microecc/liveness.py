"""Which registers are alive together, and so cannot share a slot."""

from collections.abc import Iterable, Sequence

from ...diagnostics import Span
from .code import (
    Branch,
    Call,
    Code,
    Copy,
    Node,
    Register,
    Reject,
    Repeat,
    Routine,
    Squarings,
    Step,
    walk,
    writes,
)

Live = frozenset[Register]


class Liveness:
    def __init__(self, code: Code) -> None:
        self.conflicts: dict[Register, set[Register]] = {}
        """Its keys are all registers, in an order that depends on the code alone."""
        self.dead_copies: set[Copy] = set()
        self.crowds: list[tuple[Live, Span]] = []
        """All that needs a slot at one time, for each place in the code."""
        self._written: dict[Routine, list[Register]] = {}
        self._busiest: dict[Routine, Live] = {}
        self._around: dict[Repeat, Live] = {}
        self._is_recording = False
        for routine in reversed(code.routines):
            written = (r for node, _ in walk(routine.body) for r in self._writes(node))
            self._written[routine] = list(dict.fromkeys(written))
        for routine in code.routines:
            for register in [*routine.params, *self._written[routine]]:
                self.conflicts.setdefault(register, set())
        for routine in reversed(code.routines):
            self._routine(routine)

    def _writes(self, node: Node) -> list[Register]:
        return self._written[node.routine] if isinstance(node, Call) else writes(node)

    def _routine(self, routine: Routine) -> None:
        """First let the loops settle, then walk once more to record."""
        self._is_recording, settled, first = False, None, len(self.crowds)
        while settled != self._around:
            settled = dict(self._around)
            self._block(routine.body, frozenset(routine.results))
        self._is_recording = True
        at_start = self._block(routine.body, frozenset(routine.results)) | set(routine.params)
        self._note(routine.params, at_start, routine.span)
        self._busiest[routine] = max((crowd for crowd, _ in self.crowds[first:]), key=len)

    def _block(self, nodes: Sequence[Node], live: Live) -> Live:
        for node in reversed(nodes):
            live = self._before(node, live)
        return live

    def _before(self, node: Node, live: Live) -> Live:
        match node:
            case Step():
                self._note(self._writes(node), live, node.span)
                return live - {node.result} | {s for s in node.sources if isinstance(s, Register)}
            case Copy() if node.result not in live:
                if self._is_recording:
                    self.dead_copies.add(node)
                return live
            case Copy():
                self._note([node.result], live, node.span, same_value=node.source)
                return live - {node.result} | (
                    {node.source} if isinstance(node.source, Register) else set()
                )
            case Squarings():
                self._note(self._writes(node), live, node.span)
                return live - {node.result} | {node.source}
            case Branch():
                live = self._block(node.if_set, live) | self._block(node.if_clear, live)
                return self._before(node.test, live) if node.test else live
            case Reject():
                return self._before(node.test, live) if node.test else live
            case Repeat():
                self._around[node] = self._block(
                    node.body, live | self._around.get(node, frozenset())
                )
                return self._around[node]
            case Call():
                across = live - set(node.routine.results)
                inside = self._busiest[node.routine]
                self._note(self._written[node.routine], across, node.span, at_once=inside)
                return across | set(node.routine.params)
            case _:
                return live

    def _note(
        self,
        written: Iterable[Register],
        live: Live,
        span: Span,
        same_value: object = None,
        at_once: Live | None = None,
    ) -> None:
        if not self._is_recording:
            return
        for register in written:
            for other in live:
                if other is not register and other is not same_value:
                    self.conflicts[register].add(other)
                    self.conflicts[other].add(register)
        self.crowds.append(
            (live.union(written if at_once is None else at_once) - {same_value}, span)
        )
