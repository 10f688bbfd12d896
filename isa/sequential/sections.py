"""The tables of a sequential core's target file. Its family's file gives what has no default."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from ..description import Natural, Section
from ..encoding import Bits

Area = tuple[Natural, Natural]
"""A range of slots, as the numbers of its first and its last."""
Number = Natural | str
"""A number, or a constant expression such as "2^255 - 19"."""
Cost = Natural | dict[str, Natural]
"""A number of cycles, or one for each kind of field."""
Cycles = Annotated[int, Meta(ge=1, le=4096)]
BankPattern = Annotated[str, Meta(pattern="^[A-Z-][A-Z]*$")]
"""The bank of an instruction's result, or `-` if it has none, and then those of its sources."""


class ProgramSection(Section, frozen=True):
    word_bits: Annotated[int, Meta(ge=1, le=256)]
    depth: Annotated[int, Meta(ge=1, le=1 << 16)]
    return_levels: Annotated[int, Meta(ge=0, le=64)]
    ignored_bits: Bits
    parity: Literal["none", "even", "odd"]
    host_gives_length: bool
    word_price: Annotated[float, Meta(ge=0, le=0.01)]


class DataSection(Section, frozen=True, kw_only=True):
    element_bits: Annotated[int, Meta(ge=8, le=2048)]
    word_bits: Annotated[int, Meta(ge=8, le=2048)] | UnsetType = UNSET
    slots: Annotated[int, Meta(ge=1, le=1024)]
    banks: Annotated[str, Meta(pattern="^[A-Z]{1,4}$")]
    forbidden_banks: list[BankPattern]
    allowed_banks: list[BankPattern]
    preloaded: bool


class ArithmeticSection(Section, frozen=True):
    modulus: Number
    radix: Number
    kinds: list[Literal["prime", "binary"]]
    second_modulus: Number | UnsetType = UNSET


class Branches(Section, frozen=True):
    relative: list[str]
    counted_from: Annotated[int, Meta(ge=0, le=8)]
    forbidden: list[Natural | Literal["last"]]


class Definition(Section, frozen=True, kw_only=True, omit_defaults=True):
    """One instruction, as the `instructions` table gives it."""

    opcode: Natural | Literal["none"] | None = None
    class_: str = field(name="class", default="")
    sets: dict[str, Natural] = {}
    operands: str = ""
    does: str
    requires: str = ""
    exactly: str = ""
    beyond: str = ""
    cycles: Natural | str = 0
    taken: Natural = 0


class UnitTiming(Section, frozen=True, kw_only=True, omit_defaults=True):
    """A functional unit that one instruction starts, and whose result another stores."""

    latency: Cycles
    interval: Cycles | UnsetType = UNSET
    spacing: Cycles | UnsetType = UNSET
    result: Literal["held", "exact"] = "held"
    interlocked: bool = False


class MemoryMap(Section, frozen=True):
    """The slots in which the ALU keeps its set-up and its scratch values."""

    modulus: Natural
    scratch: Area
    corrections: Area | None = None
    commands: Area | None = None
    inverse: Natural | None = None
    degree: Natural | None = None
    second_modulus: Natural | UnsetType = UNSET
    second_inverse: Natural | UnsetType = UNSET


class CommandFields(Section, frozen=True):
    """The bit fields of a command of fast reduction; see `solinas.py`."""

    i: Bits
    ii: Bits
    use_i: Bits
    use_ii: Bits
    subtract_ii: Bits
    end_of_word: Bits
    end_of_table: Bits
    upper: Bits | UnsetType = UNSET
    """One more bit of both `i` and `ii`, above their own."""


class Reduction(Section, frozen=True):
    lowest_correction: int
    fields: CommandFields
