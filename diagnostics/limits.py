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
INCLUDE_DEPTH = 32
OPERATIONS = 200_000
CONSTANT_BITS = 65_536
FIELD_BITS = 2_048
MAX_CYCLES = 50_000_000
MEMORY_WORDS = 1 << 24
MEMORY_BITS = 1 << 29
BLANK_WORDS = 1 << 21

FAR_ADDRESS_HINT = "check the depth and the addresses; `ihex` and `xilinx-mem` take a `base`"


class PastLimit(UserError):
    """The input is too large, so it is not searched for further errors."""


def too_deep(span: Span) -> UserError:
    message = f"this is nested deeper than the limit of {NESTING} levels"
    return PastLimit(message, span, "give the inner parts names of their own")


def too_many_operations(span: Span) -> UserError:
    message = f"the program has more than the limit of {OPERATIONS:,} operations after inlining"
    return PastLimit(message, span, "write repeated work as a loop")


def require_memory(depth: int, width: int, span: Span | None = None) -> None:
    if not 1 <= width <= CONSTANT_BITS:
        raise UserError(f"a word's width must lie between 1 and {CONSTANT_BITS:,} bits", span)
    if depth < 1:
        raise UserError("a memory's depth must be at least 1", span)
    if depth > MEMORY_WORDS or depth * width > MEMORY_BITS:
        most = f"{MEMORY_WORDS:,} words or {MEMORY_BITS // 8 // MEGABYTE} MB"
        raise UserError(f"this memory is larger than the limit of {most}", span, FAR_ADDRESS_HINT)


@contextmanager
def room_for_nesting() -> Generator[None]:
    """Make room to walk any tree within the limits; a long sum is a tree as deep as it is long."""
    previous = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous, 4 * OPERATIONS))
    try:
        yield
    finally:
        sys.setrecursionlimit(previous)
