"""Carries the source's names to the places that hold their values, for the debugger and the report.

A value has the `bindings` of the statement that made it. Any other name, such as an argument, is
a note between two operations. A note is no use of its value, so it never changes the code.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Literal

from ..diagnostics import Source
from ..isa import DebugName, Location, Origin
from ..isa.names import When
from .ir import Bindings, Block, Const, Function, Note, Op, Operand, Value


def without(block: Block, gone: Callable[[Op], bool]) -> tuple[list[Op], tuple[Note, ...]]:
    """The operations that stay, and the last notes. Those that go leave their notes behind."""
    ops, left = list[Op](), list[Note]()
    for op in block.ops:
        if gone(op):
            left += op.notes
            op.notes = ()
            continue
        if left:
            op.notes, left = (*left, *op.notes), []
        ops.append(op)
    return ops, (*left, *block.notes)


def about(notes: tuple[Note, ...], values: Container[Value]) -> tuple[Note, ...]:
    """Those on constants, and on these values."""
    return tuple([n for n in notes if isinstance(n.operand, Const) or n.operand in values])


def forget(main: Function, values: set[Value]) -> None:
    """Takes their names away, in place."""
    for value in values:
        value.bindings = ()
    blocks = [function.body for function in main.with_callees()]
    for each in (*blocks, *main.walk(), *(r for op in main.walk() for r in op.regions)):
        each.notes = tuple(note for note in each.notes if note.operand not in values)


class Postponed:
    """A scheduler may move a note ahead of its value. It then waits until the value is made."""

    def __init__(self, made: Container[Value]) -> None:
        self._made = made
        self._waiting: defaultdict[Operand, Bindings] = defaultdict(tuple)

    def due(self, notes: Iterable[Note]) -> Iterator[Note]:
        for note in notes:
            if isinstance(note.operand, Const) or note.operand in self._made:
                yield note
            else:
                self._waiting[note.operand] += note.bindings

    def of_results(self, op: Op) -> Iterator[Note]:
        for result in op.results:
            if bindings := result.bindings + self._waiting.pop(result, ()):
                yield Note(result, bindings)


def placed(
    bindings: Bindings,
    place: Location | int,
    file_name: Callable[[Source], str],
    is_scaled: bool = False,
    when: When = "after",
) -> list[DebugName]:
    encoding: Literal["plain", "montgomery"] = "montgomery" if is_scaled else "plain"
    return [
        DebugName(
            scope, name, Origin(file_name(span.source), span.line), place, encoding, when, modulus
        )
        for scope, name, span, modulus in bindings
    ]


def latest(names: Sequence[DebugName]) -> list[DebugName]:
    """Of what one instruction says of a name at one moment, only the last can ever be seen."""
    last = {(name.scope, name.name, name.when): name for name in names}
    return [name for name in dict.fromkeys(names) if last[name.scope, name.name, name.when] == name]
