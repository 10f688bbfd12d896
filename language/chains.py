"""Keeps the checked tree shallow where the source has a long chain of operators.

`a + b + c + ...` parses as a tree that is as deep as the sum is long, and the passes over the
checked tree are recursive. So a long chain is cut into segments, which one `Let` holds side by
side. Each segment begins with the value of the one before it:

    let u = a + b + ... + f, v = u + g + ... + m in v + n

The operations and their order stay as they are written, so the cuts change no ROM.
"""

from collections.abc import Callable

from . import tree as t
from .types import NUMBER

SEGMENT_LENGTH = 32
"""The most operations in one segment."""


class ChainBuilder:
    """Builds a left-associative chain of operations, one at a time."""

    def __init__(
        self, first: t.Expression, new_temporary: Callable[[t.Expression], t.Variable]
    ) -> None:
        self._value = first
        self._new_temporary = new_temporary
        self._bindings: list[t.Binding] = []
        self._length = 0
        """The number of operations in the current segment."""

    def extend(self, operation: Callable[[t.Expression], t.Expression]) -> None:
        """Applies an operation to the value so far."""
        value = self._value
        # Only an operation adds depth. A chain of untyped literals (`NUMBER`) cannot go into a
        # temporary yet; `ValueBuilder.coerce` cuts that chain when it gives the chain a type.
        can_cut = isinstance(value, t.Apply) and value.type is not NUMBER
        if self._length >= SEGMENT_LENGTH and can_cut:
            temporary = self._new_temporary(value)
            self._bindings.append(t.Binding(value.span, temporary, value))
            value, self._length = temporary, 0
        self._value = operation(value)
        self._length += 1

    def result(self) -> t.Expression:
        value = self._value
        if not self._bindings:
            return value
        return t.Let(value.span, value.type, tuple(self._bindings), value)
