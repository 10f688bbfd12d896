"""Code in its final order, before it has addresses."""

from collections.abc import Set
from dataclasses import dataclass

from ...diagnostics import Span
from ...isa.microecc.instructions import Opcode
from .code import Copy, Named, Step

_LEAVING = (Opcode.JMP, Opcode.RET, Opcode.END)


@dataclass(slots=True)
class Line:
    """One word. An ALU word without `work` is padding."""

    opcode: Opcode
    span: Span
    often: float
    """How many times a run passes it, on average."""
    work: Step | Copy | None = None
    target: str | None = None
    before: tuple[Named, ...] = ()
    after: tuple[Named, ...] = ()
    is_backstop: bool = False
    """Only a fault reaches it, and it stays all the same."""


Listing = list[Line | str]
"""A string is a label."""


def words_of(listing: Listing) -> list[Line]:
    return [line for line in listing if isinstance(line, Line)]


def thread_jumps(listing: Listing, starts: Set[str]) -> Listing:
    """A JMP to a JMP, RET or END becomes that instruction.

    Whether this applies depends only on the opcodes along a path, so balanced arms stay balanced.
    """
    at: dict[str, Line] = {}
    following: Line | None = None
    for line in reversed(listing):
        if isinstance(line, Line):
            following = line
        elif following:
            at[line] = following
    for line in words_of(listing):
        while line.opcode is Opcode.JMP and (landing := at[line.target or ""]).opcode in _LEAVING:
            line.opcode, line.target = landing.opcode, landing.target
            landing.often -= line.often
    return _without_unreached(listing, starts)


def _without_unreached(listing: Listing, starts: Set[str]) -> Listing:
    targets = {line.target for line in words_of(listing)} | starts
    kept: Listing = []
    is_reached = True
    for line in listing:
        if isinstance(line, str):
            kept += [line] if line in targets else []
            is_reached |= line in targets
        elif is_reached or line.is_backstop:
            kept.append(line)
            is_reached = line.opcode not in _LEAVING
    return kept if len(kept) == len(listing) else _without_unreached(kept, starts)
