"""Says why a program does not fit, and by how much."""

from collections import Counter

from ...diagnostics import Span, UserError, listed, plural
from ...isa.microecc.target import MicroeccTarget
from .code import Register
from .lines import Line


def too_many_words(words: int, lines: list[Line], span: Span, target: MicroeccTarget) -> UserError:
    """Without `lines`, `words` is only a lower bound."""
    depth, bound = target.program.depth, "" if lines else "at least "
    busiest = Counter(f"{line.span.source.name}:{line.span.line}" for line in lines).most_common(3)
    return UserError(
        f"the program does not fit: it needs {bound}{plural(words, 'word')}, "
        f"{words - depth:,} more than the {depth:,} of {target.name}",
        span,
        "write repeated work as a loop or a formula, or raise `program.depth`",
        [f"{place} takes {plural(count, 'word')}" for place, count in busiest],
    )


def too_many_slots(
    alive: list[Register], constants: int, excess: int, span: Span, target: MicroeccTarget
) -> UserError:
    room = 2 * len(target.general_slots)
    return UserError(
        f"the program does not fit: it needs {plural(room + excess, 'slot')} here, "
        f"{excess:,} more than the {room:,} of {target.name}",
        span,
        "use values sooner after they are made, or raise `data.slots`",
        [
            f"{plural(len(alive), 'value')} alive: {listed(map(_described, alive), most=120)}",
            f"the other {room + excess - len(alive)} hold {plural(constants, 'constant')}, "
            "zeros, and copies for the bank rule",
        ],
    )


def too_many_levels(levels: int, span: Span, target: MicroeccTarget) -> UserError:
    have = target.program.return_levels
    return UserError(
        f"the program does not fit: its subroutines need {plural(levels, 'return level')}, "
        f"{levels - have} more than the {have} of {target.name}",
        span,
        "nest formulas less deeply, or raise `program.return_levels` or `program.depth`",
    )


def _described(register: Register) -> str:
    written = " ".join(register.span.text.split())
    return register.name or f"`{written[:24]}` (line {register.span.line})"
