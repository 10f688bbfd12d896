"""Finds which registers are alive together, and drops the stores that nothing reads."""

from collections.abc import Collection, Iterable, Sequence

from ...diagnostics import Span
from .code import Branch, Call, Code, Copies, Loop, Node, Register, Routine, Source, Step, walk

Live = frozenset[Register]


def _variables(sources: Iterable[Source | None]) -> Live:
    return frozenset(s for s in sources if isinstance(s, Register) and not s.is_resident)


class Liveness:
    """Resident registers take no part."""

    def __init__(self, code: Code) -> None:
        self.conflicts: dict[Register, set[Register]] = {}
        self.peak: tuple[Live, Span] = frozenset(), code.status.span
        self._written: dict[Routine, Live] = {}
        self._exposed: dict[Loop, Live] = {}
        for routine in (*reversed(code.subroutines), *code.entries):
            at_start = self._before(routine.body, _variables(routine.results), records=True)
            params = _variables(routine.params)
            self._note(routine.params, at_start | params, routine.span)
            self._written[routine] = params.union(*map(self._writes, walk(routine.body)))

    def _writes(self, node: Node) -> Live:
        match node:
            case Step():
                return _variables([node.destination])
            case Copies():
                return _variables(node.sources)
            case _:
                return self._written[node.routine] if isinstance(node, Call) else frozenset()

    def _before(self, nodes: Sequence[Node], live: Live, records: bool) -> Live:
        for node in reversed(nodes):
            if records:
                self._record(node, live)
            match node:
                case Step():
                    live = live - {node.destination} | _variables([node.source])
                case Copies():
                    live = live - node.sources.keys() | _variables(node.sources.values())
                case Call():
                    live = live.difference(node.routine.results).union(node.routine.params)
                case Branch():
                    arms = (
                        self._before(arm, live, records) for arm in (node.if_set, node.if_clear)
                    )
                    live = frozenset[Register]().union(*arms)
                case Loop():
                    if node not in self._exposed:
                        self._exposed[node] = self._before(node.body, frozenset(), records=False)
                    live = self._before(node.body, live | self._exposed[node], records)
        return live

    def _record(self, node: Node, live: Live) -> None:
        def is_needed(register: Register | None) -> bool:
            return register is not None and (register.is_resident or register in live)

        match node:
            case Step():
                node.destination = node.destination if is_needed(node.destination) else None
                self._note([node.destination], live, node.span)
            case Copies():
                node.sources = {r: source for r, source in node.sources.items() if is_needed(r)}
                for register, source in node.sources.items():
                    twin = () if source in node.sources else {source}  # it has the same value
                    self._note([register], live.difference(twin), node.span)
            case Call():
                across = live.difference(node.routine.results)
                self._note(self._written[node.routine], across, node.span)

    def _note(self, written: Collection[Register | None], live: Live, span: Span) -> None:
        self.peak = max(self.peak, (live, span), key=lambda peak: len(peak[0]))
        for register in _variables(written):
            others = live - {register}
            self.conflicts.setdefault(register, set()).update(others)
            for other in others:
                self.conflicts.setdefault(other, set()).add(register)
