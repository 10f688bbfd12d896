"""What lowering must know about a piece of the checked tree before it starts on it."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from ...language import tree as t
from ...language.types import BIT, FIELD, Array, Residue, leaves
from .. import operations
from ..backend import Traits


def checks_inputs(entry: t.Routine, traits: Traits) -> bool:
    """Whether it rejects a value outside its type."""
    return entry.is_program and operations.BRANCH in traits.operations


class TreeSurvey:
    def __init__(self, entries: Sequence[t.Routine]) -> None:
        self._plain: dict[t.Routine, bool] = {}
        self._nodes = cache(lambda routine: list(t.descendants(routine.body)))
        users = Counter(routine for entry in entries for routine in t.called_at_run_time(entry))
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

    def _stands_alone(self, routine: t.Routine) -> bool:
        parts = [type for port in routine.inputs + routine.outputs for _, type in leaves(port.type)]
        nodes = (node for each in t.called_at_run_time(routine) for node in self._nodes(each))
        return BIT not in parts and not any(map(_needs_its_caller, nodes))

    def can_be_subroutine(self, routine: t.Routine) -> bool:
        """Anything but a pure function of elements or residues is inlined, and analysed there."""
        if routine not in self._plain:
            ports = routine.inputs + routine.outputs
            parts = (type for port in ports for _, type in leaves(port.type))
            in_field = all(type is FIELD or isinstance(type, Residue) for type in parts)
            self._plain[routine] = in_field and all(map(self._is_pure, t.descendants(routine.body)))
        return self._plain[routine]

    def longest_array_indexed(self, loop: t.For) -> int:
        """A loop that walks along an array is unrolled, because a slot has no run-time address."""
        longest = 0
        for node in t.descendants(loop.body):
            if isinstance(node, t.Apply) and node.operator is t.Operator.MEMBER:
                whole, indexes = node.operands[0].type, node.operands[1:]
            elif isinstance(node, t.Place):
                whole, indexes = node.variable.type, node.indexes
            else:
                continue
            for index in indexes:
                if isinstance(whole, Array):
                    names = (n.name for n in t.descendants(index) if isinstance(n, t.Variable))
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
