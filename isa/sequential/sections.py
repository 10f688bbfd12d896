"""The tables of a sequential core's target file; docs/targets/files.md describes every key.

A field without a default here may still have one in the family's file, in `targets/families/`.
"""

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
"""A combination of banks: the result's, or `-` if there is no result, and then the sources'.

"ABB" is a result in bank A and two sources in bank B. The lists of forbidden and allowed patterns
are together called the *bank rule*.
"""


class ProgramSection(Section, frozen=True):
    word_bits: Annotated[int, Meta(ge=1, le=256)]
    depth: Annotated[int, Meta(ge=1, le=1 << 16)]
    return_levels: Annotated[int, Meta(ge=0, le=64)]
    ignored_bits: Bits
    parity: Literal["none", "even", "odd"]
    host_gives_length: bool
    word_price: Annotated[float, Meta(ge=0, le=0.01)]
    """The share of the run time that one more word must save for `-O 2` to spend that word."""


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
    """The names of the operands that hold a signed distance, and not an address."""
    counted_from: Annotated[int, Meta(ge=0, le=8)]
    """A distance counts from the branch's own address plus this number."""
    forbidden: list[Natural | Literal["last"]]
    """The addresses that no jump may go to. "last" is the program's last word."""


class Definition(Section, frozen=True, kw_only=True, omit_defaults=True):
    """One instruction, as the `instructions` table gives it."""

    opcode: Natural | Literal["none"] | None = None
    class_: str = field(name="class", default="")
    sets: dict[str, Natural] = {}
    """Fixed values for other fields of the word, such as control bits."""
    operands: str = ""
    does: str
    """The instruction's meaning, as statements of the `.uc` language."""
    requires: str = ""
    """A condition that the operands must meet, such as "a < 2*p"."""
    exactly: str = ""
    """What the hardware really does in place of `does`, if it has an erratum."""
    beyond: str = ""
    """What the hardware does for operands of which `does` promises nothing."""
    cycles: Natural | str = 0
    """The latency, or the name of an entry of the target's `cycles` table."""
    taken: Natural = 0
    """The further cycles of a conditional branch that is taken."""


class UnitTiming(Section, frozen=True, kw_only=True, omit_defaults=True):
    """A functional unit that one instruction starts, and whose result another stores."""

    latency: Cycles
    """The cycles from a start to the first cycle in which its result can be stored."""
    interval: Cycles | UnsetType = UNSET
    """The least cycles between two starts. The default is the latency."""
    spacing: Cycles | UnsetType = UNSET
    """A longer interval, which only the compiler observes."""
    result: Literal["held", "exact"] = "held"
    """A "held" result stays until the next is ready. An "exact" one lasts for one cycle."""
    interlocked: bool = False
    """Whether the hardware makes a store wait for its result, and a start for the interval."""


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
    """The lowest leftover for which data memory holds a correction; see `solinas.py`."""
    fields: CommandFields
