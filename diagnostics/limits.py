"""The sizes beyond which input is refused."""

import sys
from collections.abc import Generator
from contextlib import contextmanager

from .errors import UserError
from .spans import Span

MEGABYTE = 1 << 20

SOURCE_BYTES = 4 * MEGABYTE
DATA_BYTES = 256 * MEGABYTE
NESTING = 200
STACK_FRAMES = 8_000
INCLUDE_DEPTH = 32
OPERATIONS = 200_000
CONSTANT_BITS = 65_536
FIELD_BITS = 2_048
MAX_CYCLES = 50_000_000
MEMORY_WORDS = 1 << 24
MEMORY_BITS = 1 << 29
BLANK_WORDS = 1 << 21
"""The most words that a memory file may declare, beyond one for each of its characters.

This keeps a short file with a huge depth or address from filling the computer's memory.
"""

FAR_ADDRESS_HINT = "check the depth and the addresses; `ihex` and `xilinx-mem` take a `base`"


class PastLimit(UserError):
    """An error for input that is too large. No further errors are looked for in that input."""


class OutOfStack(PastLimit):
    """An error for nesting that exhausts the stack, though no one kind of it exceeds its limit."""


def out_of_stack(span: Span | None) -> UserError:
    message = "this is nested too deeply, with its brackets, blocks, calls and operators together"
    return OutOfStack(message, span, "give the inner parts names of their own")


def too_deep(span: Span) -> UserError:
    message = f"this is nested deeper than the limit of {NESTING} levels"
    return PastLimit(message, span, "give the inner parts names of their own")


def too_many_operations(span: Span) -> UserError:
    message = f"the program has more than the limit of {OPERATIONS:,} operations after inlining"
    return PastLimit(message, span, "write repeated work as a loop")


def require_memory(depth: int, width: int, span: Span | None = None) -> None:
    """Refuses a memory whose depth or width is out of range."""
    if not 1 <= width <= CONSTANT_BITS:
        raise UserError(f"a word's width must lie between 1 and {CONSTANT_BITS:,} bits", span)
    if depth < 1:
        raise UserError("a memory's depth must be at least 1", span)
    if depth > MEMORY_WORDS or depth * width > MEMORY_BITS:
        most = f"{MEMORY_WORDS:,} words or {MEMORY_BITS // 8 // MEGABYTE} MB"
        raise UserError(f"this memory is larger than the limit of {most}", span, FAR_ADDRESS_HINT)


@contextmanager
def room_for_nesting(place: Span | None = None) -> Generator[None]:
    """Lets recursive code use `STACK_FRAMES` frames, and blames `place` if that is not enough.

    Python's usual limit of 1,000 frames is too low for `NESTING` levels, since a level takes
    several frames. Only nesting may be walked recursively: what grows with the length of a
    program, such as a sum or a chain of dependent values, needs a loop.
    """
    previous = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous, STACK_FRAMES))
    try:
        yield
    except RecursionError:
        raise out_of_stack(place) from None
    finally:
        sys.setrecursionlimit(previous)
