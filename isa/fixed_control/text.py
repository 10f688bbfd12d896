"""How the compiler and the disassembler spell a bundle."""

from collections.abc import Mapping, Sequence

from ..sequential.instructions import Instruction

IDLE = "NOP"
"""The bundle that holds no instruction."""


def bundle_text(instructions: Sequence[Instruction], settings: Mapping[str, int]) -> str:
    """`settings` are the fields that are not 0, although none of the instructions uses them."""
    parts = [each.text() for each in instructions] or [IDLE]
    return " || ".join([*parts, *(f"{name} = {value}" for name, value in settings.items())])
