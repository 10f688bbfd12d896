"""What lowering must know about a piece of the checked tree before it starts on it."""

from collections.abc import Iterator

from ..language import tree as t
from ..language.types import FIELD, Array, leaves


class TreeSurvey:
    def __init__(self) -> None:
        self._plain: dict[t.Routine, bool] = {}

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
        if isinstance(node, t.For):
            return isinstance(node.start, t.Constant) and isinstance(node.stop, t.Constant)
        return not isinstance(node, t.Reject | t.Check | t.Ordered | t.While)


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
