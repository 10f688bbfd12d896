"""Formats a bundle, for both the compiler and the disassembler."""

from collections.abc import Mapping, Sequence

from ..sequential.instructions import Instruction

IDLE = "NOP"
"""The bundle that holds no instruction."""


def bundle_text(instructions: Sequence[Instruction], settings: Mapping[str, int]) -> str:
    """A bundle's line. `settings` are the fields that no instruction uses, yet are not 0."""
    parts = [each.text() for each in instructions] or [IDLE]
    return " || ".join([*parts, *(f"{name} = {value}" for name, value in settings.items())])
