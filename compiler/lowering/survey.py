"""What lowering must know about a piece of the checked tree before it starts on it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from ...language import tree as t
from ...language.types import BIT, FIELD, Array, leaves
from .. import operations
from ..backend import Traits


def checks_inputs(entry: t.Routine, traits: Traits) -> bool:
    """Whether it rejects a value outside its type."""
    return entry.is_program and operations.BRANCH in traits.operations


class TreeSurvey:
    def __init__(self, entries: Sequence[t.Routine]) -> None:
        self._plain: dict[t.Routine, bool] = {}
        self._nodes = cache(lambda routine: list(_descendants(routine.body)))
        users = Counter(routine for entry in entries for routine in self._reached_from(entry))
        may_reject = all(entry.is_program for entry in entries)  # a routine must unwind its stack
        self._shared = {
            routine
            for routine, count in users.items()
            if count > 1
            and (not routine.rejects or (routine.is_program and may_reject))
            and self._stands_alone(routine)
        }

    def is_shared(self, routine: t.Routine) -> bool:
        """Several entries need it, and it can be a subroutine although it is not pure."""
        return routine in self._shared

    def _reached_from(self, routine: t.Routine) -> list[t.Routine]:
        found = [routine]
        for caller in found:
            calls = (n for n in self._nodes(caller) if isinstance(n, t.Call | t.Lanes))
            found += dict.fromkeys(call.routine for call in calls if call.routine not in found)
        return found

    def _stands_alone(self, routine: t.Routine) -> bool:
        parts = [type for port in routine.inputs + routine.outputs for _, type in leaves(port.type)]
        nodes = (node for each in self._reached_from(routine) for node in self._nodes(each))
        return BIT not in parts and not any(map(_needs_its_caller, nodes))

    def can_be_subroutine(self, routine: t.Routine) -> bool:
        """Anything but a pure function of field elements is inlined, and analysed in its caller."""
        if routine not in self._plain:
            ports = routine.inputs + routine.outputs
            in_field = all(type is FIELD for port in ports for _, type in leaves(port.type))
            self._plain[routine] = in_field and all(map(self._is_pure, _descendants(routine.body)))
        return self._plain[routine]

    def longest_array_indexed(self, loop: t.For) -> int:
        """A loop that walks along an array is unrolled, because a slot has no run-time address."""
        longest = 0
        for node in _descendants(loop.body):
            if isinstance(node, t.Apply) and node.operator is t.Operator.MEMBER:
                whole, indexes = node.operands[0].type, node.operands[1:]
            elif isinstance(node, t.Place):
                whole, indexes = node.variable.type, node.indexes
            else:
                continue
            for index in indexes:
                if isinstance(whole, Array):
                    names = (n.name for n in _descendants(index) if isinstance(n, t.Variable))
                    longest = max(longest, whole.length if loop.variable.name in names else 0)
                    whole = whole.member
        return longest

    def _is_pure(self, node: t.Node) -> bool:
        if isinstance(node, t.Call | t.Lanes):
            return self.can_be_subroutine(node.routine)
        return not isinstance(node, t.Reject) and not _needs_its_caller(node)


def _needs_its_caller(node: t.Node) -> bool:
    if isinstance(node, t.For):
        return not (isinstance(node.start, t.Constant) and isinstance(node.stop, t.Constant))
    return isinstance(node, t.Check | t.Ordered | t.While)


def _descendants(root: object) -> Iterator[t.Node]:
    """Every node under `root`, without entering the routines that it calls."""
    pending = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, t.Node) and not isinstance(item, t.Routine):
            yield item
            pending += [getattr(item, name) for name in item.__struct_fields__]
