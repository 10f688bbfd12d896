"""Carries the source's names to the places that hold their values, for the debugger and the report.

A `Value` holds, as its `bindings`, the names that it gets from the statement that computes it. A
name that it gets later, as when it is passed as an argument, is a `Note` between two operations. A
note does not count as a use of the value, so names never change the generated code.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Literal

from ..diagnostics import Source
from ..isa import DebugName, Location, Origin
from ..isa.names import When
from .ir import Bindings, Block, Const, Function, Note, Op, Operand, Value


def without(block: Block, gone: Callable[[Op], bool]) -> tuple[list[Op], tuple[Note, ...]]:
    """Gives a block's operations less those that are `gone`, and the notes after the last.

    The notes of an operation that goes move to the next that stays. The caller updates the block.
    """
    ops: list[Op] = []
    orphans: list[Note] = []
    for op in block.ops:
        if gone(op):
            orphans += op.notes
            op.notes = ()
            continue
        if orphans:
            op.notes, orphans = (*orphans, *op.notes), []
        ops.append(op)
    return ops, (*orphans, *block.notes)


def notes_about(notes: tuple[Note, ...], values: Container[Value]) -> tuple[Note, ...]:
    """The notes that name a constant or one of these values."""
    return tuple([n for n in notes if isinstance(n.operand, Const) or n.operand in values])


def forget(main: Function, values: set[Value]) -> None:
    """Takes all names away from these values, in place."""
    for value in values:
        value.bindings = ()
    for holder in (*main.blocks(), *main.walk()):
        holder.notes = tuple(note for note in holder.notes if note.operand not in values)


class Postponed:
    """Holds back the notes that a scheduler has moved ahead of their values.

    `made` is the caller's collection of the values that are defined so far.
    """

    def __init__(self, made: Container[Value]) -> None:
        self._made = made
        self._waiting: defaultdict[Operand, Bindings] = defaultdict(tuple)

    def due(self, notes: Iterable[Note]) -> Iterator[Note]:
        """Yields the notes whose values exist. The others wait for `of_results`."""
        for note in notes:
            if isinstance(note.operand, Const) or note.operand in self._made:
                yield note
            else:
                self._waiting[note.operand] += note.bindings

    def of_results(self, op: Op) -> Iterator[Note]:
        """Yields a note for each named result of an operation, with the names that waited."""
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
    """The debugger's records for a value with these names, at a place or as a constant.

    `is_scaled` says that the value is a field element in Montgomery form.
    """
    encoding: Literal["plain", "montgomery"] = "montgomery" if is_scaled else "plain"
    return [
        DebugName(
            scope, name, Origin(file_name(span.source), span.line), place, encoding, when, modulus
        )
        for scope, name, span, modulus in bindings
    ]


def latest(names: Sequence[DebugName]) -> list[DebugName]:
    """Drops the records of one instruction that the debugger could never show.

    Of several records with the same scope, name and `when`, only the last is visible.
    """
    last = {(name.scope, name.name, name.when): name for name in names}
    return [name for name in dict.fromkeys(names) if last[name.scope, name.name, name.when] == name]
