"""What lowering must know about a piece of the checked tree before it starts on it."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from ...language import tree as t
from ...language.types import BIT, FIELD, Array, Residue, Type, leaves
from .. import operations
from ..backend import Traits


def checks_inputs(entry: t.Routine, traits: Traits) -> bool:
    """Whether an entry rejects an input that lies outside its type."""
    return entry.is_program and operations.BRANCH in traits.operations


class TreeSurvey:
    """Says which routines can be subroutines, and which loops must be unrolled.

    `entries` are those that may share routines with each other.
    """

    def __init__(self, entries: Sequence[t.Routine]) -> None:
        self._can_be_subroutine: dict[t.Routine, bool] = {}
        self._nodes = cache(lambda routine: list(t.descendants(routine.body)))
        entry_counts = Counter(
            routine for entry in entries for routine in t.called_at_run_time(entry)
        )
        # A `reject` in a subroutine leaves its return address on the stack. A program stops there
        # anyway, but an entry that is a routine may have to return to its caller.
        may_reject = all(entry.is_program for entry in entries)
        self._shared = {
            routine
            for routine, count in entry_counts.items()
            if count > 1
            and (not routine.rejects or (routine.is_program and may_reject))
            and self._stands_alone(routine)
        }

    def is_shared(self, routine: t.Routine) -> bool:
        """Whether several entries need a routine, and may share it even if it is not pure."""
        return routine in self._shared

    def _stands_alone(self, routine: t.Routine) -> bool:
        """Whether no port is a bit, and nothing in the routine or its callees must be inlined."""
        nodes = (node for each in t.called_at_run_time(routine) for node in self._nodes(each))
        return BIT not in _port_types(routine) and not any(map(_needs_its_caller, nodes))

    def can_be_subroutine(self, routine: t.Routine) -> bool:
        """Whether a routine is a pure function of field elements or residues.

        Any other routine is inlined, unless it is shared, so that it is analysed for each call.
        """
        if routine not in self._can_be_subroutine:
            parts = _port_types(routine)
            is_arithmetic = all(type is FIELD or isinstance(type, Residue) for type in parts)
            is_suitable = is_arithmetic and all(map(self._is_pure, t.descendants(routine.body)))
            self._can_be_subroutine[routine] = is_suitable
        return self._can_be_subroutine[routine]

    def longest_array_indexed(self, loop: t.For) -> int:
        """The length of the longest array that the loop's variable indexes, or 0.

        A loop that walks along an array is unrolled, because a slot has no run-time address.
        """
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
                    if loop.variable.name in names:
                        longest = max(longest, whole.length)
                    whole = whole.member
        return longest

    def _is_pure(self, node: t.Node) -> bool:
        if isinstance(node, t.Call | t.Lanes):
            return self.can_be_subroutine(node.routine)
        return not isinstance(node, t.Reject) and not _needs_its_caller(node)


def _port_types(routine: t.Routine) -> list[Type]:
    """The types of the simple parts of a routine's inputs and outputs."""
    return [type for port in routine.inputs + routine.outputs for _, type in leaves(port.type)]


def _needs_its_caller(node: t.Node) -> bool:
    """Whether a node must be compiled in line: a `check`, an ordered block or an uncounted loop."""
    if isinstance(node, t.For):
        return not (isinstance(node.start, t.Constant) and isinstance(node.stop, t.Constant))
    return isinstance(node, t.Check | t.Ordered | t.While)
