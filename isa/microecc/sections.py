"""The tables of a MicroECC target file."""

from typing import Annotated

from msgspec import Meta, field

from ..description import Natural, Positive, Section
from ..encoding import Bits

Area = tuple[Natural, Natural]
"""First and last slot."""


class Program(Section, frozen=True):
    word_bits: Annotated[int, Meta(ge=1, le=256)]
    depth: Annotated[int, Meta(ge=1, le=1 << 16)]
    return_levels: Annotated[int, Meta(ge=0, le=64)]


class Data(Section, frozen=True):
    element_bits: Annotated[int, Meta(ge=8, le=2048)]
    word_bits: Annotated[int, Meta(ge=8, le=2048)]
    slots: Annotated[int, Meta(ge=1, le=1024)]
    forbidden_banks: list[Annotated[str, Meta(pattern="^[AB]{3}$")]]


class Fields(Section, frozen=True, kw_only=True):
    class_: Bits = field(name="class")
    opcode: Bits
    result_bank: Bits
    result: Bits
    a_bank: Bits
    a: Bits
    b_bank: Bits
    b: Bits
    target: Bits


class Classes(Section, frozen=True):
    alu: Natural
    control: Natural


class MemoryMap(Section, frozen=True):
    modulus: Natural
    scratch: Area
    corrections: Area | None = None
    commands: Area | None = None
    inverse: Natural | None = None
    degree: Natural | None = None


class CommandFields(Section, frozen=True):
    i: Bits
    ii: Bits
    use_i: Bits
    use_ii: Bits
    subtract_ii: Bits
    end_of_word: Bits
    end_of_table: Bits


class Reduction(Section, frozen=True):
    lowest_correction: int
    fields: CommandFields


class Cycles(Section, frozen=True):
    """`dispatch` is paid by every instruction, and one of the others on top of it."""

    dispatch: Positive
    mul: Natural | dict[str, Natural]
    add: Natural | dict[str, Natural]
    test: Natural
    io: Natural
    integer: Natural | None = None
