"""The errors that say what the machine cannot do, or by how much a program does not fit."""

from collections import Counter

from ...diagnostics import Span, UserError, plural
from ...isa.kummer.target import KummerTarget
from ..overflow import Overflow, origin_hint
from .graph import DataflowGraph, Part

_NO_SECOND_LOOP = "it has no calls and only one loop, so all else is written out"


def cannot(target: KummerTarget, what: str, span: Span, hint: str) -> UserError:
    return UserError(f"target {target.name} cannot {what}", span, hint)


def too_many_operations(count: int, span: Span, target: KummerTarget) -> UserError:
    return UserError(
        f"the program does not fit: it has about {plural(count, 'operation')}, "
        f"and {target.name} has {plural(target.program.depth, 'word')}",
        span,
        _NO_SECOND_LOOP,
    )


def too_many_words(
    words: int | None, graph: DataflowGraph, target: KummerTarget, room: int | None = None
) -> UserError:
    """The error for a program that is longer than `room`, which by default is the whole ROM.

    `words` is None if the graph was not even scheduled, because its READs and WRITEs alone overflow
    the ROM.
    """
    spans = [op.span for op in graph.operations]
    depth = room or target.program.depth
    needed = words or 2 * len(spans) + 1  # a READ and a WRITE for each operation, and the END
    busiest = Counter(f"{span.source.name}:{span.line}" for span in spans).most_common(3)
    notes = [f"{place} has {plural(count, 'operation')}" for place, count in busiest]
    hint = f"{_NO_SECOND_LOOP}; leave an inversion to the host, or raise `program.depth`"
    skipped = graph.sections[Part.BEFORE].advances
    if graph.rounds and skipped > len(spans) // 4:
        notes.append(f"the loop ends with the key, so {skipped} bits must go by before it starts")
        hint = f"shorten the key register, with -p key.bits={target.key.bits - skipped}"
    return Overflow(
        f"the program does not fit: it needs {'' if words else 'at least '}"
        f"{plural(needed, 'word')}, {needed - depth:,} more than the {depth:,} of {target.name}",
        graph.span,
        origin_hint(target, depth) + hint,
        notes,
    )


def too_many_slots(slots: int, room: int, graph: DataflowGraph, target: KummerTarget) -> UserError:
    return UserError(
        f"the program does not fit: it needs {plural(slots, 'element')} of data memory, "
        f"{slots - room:,} more than the {room:,} of {target.name}",
        graph.span,
        "use values sooner after they are made, or raise `data.depth`",
    )
