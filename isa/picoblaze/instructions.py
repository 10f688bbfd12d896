"""The instructions of both controllers, with their operands and their words."""

from enum import Enum, StrEnum
from typing import Literal, NamedTuple

Controller = Literal["kcpsm3", "kcpsm6"]

WORD_BITS = 18
REGISTERS = 16


class OperandField(Enum):
    """An operand: how the manual writes it, and its lowest bit and width in the word."""

    X = "sX", 8, 4
    Y = "sY", 4, 4
    POINTER = "(sY)", 4, 4
    BYTE = "kk", 0, 8
    PORT = "pp", 0, 8
    CELL = "ss", 0, 8
    ADDRESS = "aaa", 0, 12
    HIGH = "(sX", 8, 4
    LOW = "sY)", 4, 4
    PORT_BYTE = "kk", 4, 8
    SHORT_PORT = "p", 0, 4

    __hash__ = object.__hash__  # Enum's own is slow

    def __init__(self, notation: str, low: int, width: int) -> None:
        self.notation = notation
        self.low = low
        self.width = width
        self.is_register = "sX" in notation or "sY" in notation


class Keyword(StrEnum):
    """A word that follows the mnemonic, before any operand."""

    Z = "Z"
    NZ = "NZ"
    C = "C"
    NC = "NC"
    INTERRUPT = "INTERRUPT"
    ENABLE = "ENABLE"
    DISABLE = "DISABLE"
    A = "A"
    B = "B"


CONDITIONS = (Keyword.Z, Keyword.NZ, Keyword.C, Keyword.NC)


class PicoblazeForm(NamedTuple):
    """An instruction without values for its operands, such as `LOAD sX, kk`."""

    mnemonic: str
    keyword: Keyword | None = None
    roles: tuple[OperandField, ...] = ()

    def formatted(self, *operands: str) -> str:
        """The instruction with these operands, in the syntax of PicoBlaze assembly (PSM)."""
        parts = [self.keyword, *operands] if self.keyword else operands
        return f"{self.mnemonic} {', '.join(parts)}".rstrip()

    @property
    def usage(self) -> str:
        """The form in the manual's notation, such as `LOAD sX, kk`."""
        return self.formatted(*(role.notation for role in self.roles))


class PicoblazeInstruction(NamedTuple):
    form: PicoblazeForm
    operands: tuple[int, ...] = ()

    def __str__(self) -> str:
        return self.form.formatted(*map(_operand_text, self.form.roles, self.operands))


def _operand_text(role: OperandField, value: int) -> str:
    if role.is_register:
        return role.notation.replace("sX", "sY").replace("sY", f"s{value:X}")
    return f"{value:0{role.width // 4}X}"


_COLUMNS: dict[Controller, int] = {"kcpsm3": 0, "kcpsm6": 1}
"""Each controller's index in the pairs of the tables below. None marks a missing instruction."""

# Bits 17:12 of the form with a constant. The form with a register differs in bit 12.
_TWO_OPERANDS = {
    "LOAD": (0x00, 0x01),
    "AND": (0x0A, 0x03),
    "OR": (0x0C, 0x05),
    "XOR": (0x0E, 0x07),
    "TEST": (0x12, 0x0D),
    "TESTCY": (None, 0x0F),
    "ADD": (0x18, 0x11),
    "ADDCY": (0x1A, 0x13),
    "SUB": (0x1C, 0x19),
    "SUBCY": (0x1E, 0x1B),
    "COMPARE": (0x14, 0x1D),
    "COMPARECY": (None, 0x1F),
    "STAR": (None, 0x17),
    "INPUT": (0x04, 0x09),
    "OUTPUT": (0x2C, 0x2D),
    "FETCH": (0x06, 0x0B),
    "STORE": (0x2E, 0x2F),
}
_ADDRESSED = {
    "INPUT": OperandField.PORT,
    "OUTPUT": OperandField.PORT,
    "FETCH": OperandField.CELL,
    "STORE": OperandField.CELL,
}
"""The instructions whose second operand is an address, of a port or of a scratchpad byte."""

SHIFTS = {"SLA": 0, "RL": 2, "SLX": 4, "SL0": 6, "SL1": 7}
SHIFTS |= {"SRA": 8, "SRX": 0xA, "RR": 0xC, "SR0": 0xE, "SR1": 0xF}
"""The low bits of each shift's word. Bit 3 is set for a right shift; the others choose the bit
that comes in."""
_SHIFT_WORDS = (0x20000, 0x14000)
"""The bits that the words of all shifts share, on each controller."""

# For each controller: the word of the unconditional form, the word of the form with the condition
# Z, and the number to add to get from Z to NZ, from NZ to C, and from C to NC.
_BRANCHES = {
    "JUMP": ((0x34000, 0x35000, 0x400), (0x22000, 0x32000, 0x4000)),
    "CALL": ((0x30000, 0x31000, 0x400), (0x20000, 0x30000, 0x4000)),
    "RETURN": ((0x2A000, 0x2B000, 0x400), (0x25000, 0x31000, 0x4000)),
}
_OTHERS = {
    PicoblazeForm("DISABLE", Keyword.INTERRUPT): (0x3C000, 0x28000),
    PicoblazeForm("ENABLE", Keyword.INTERRUPT): (0x3C001, 0x28001),
    PicoblazeForm("RETURNI", Keyword.DISABLE): (0x38000, 0x29000),
    PicoblazeForm("RETURNI", Keyword.ENABLE): (0x38001, 0x29001),
    PicoblazeForm("JUMP@", None, (OperandField.HIGH, OperandField.LOW)): (None, 0x26000),
    PicoblazeForm("CALL@", None, (OperandField.HIGH, OperandField.LOW)): (None, 0x24000),
    PicoblazeForm("LOAD&RETURN", None, (OperandField.X, OperandField.BYTE)): (None, 0x21000),
    PicoblazeForm("OUTPUTK", None, (OperandField.PORT_BYTE, OperandField.SHORT_PORT)): (
        None,
        0x2B000,
    ),
    PicoblazeForm("REGBANK", Keyword.A): (None, 0x37000),
    PicoblazeForm("REGBANK", Keyword.B): (None, 0x37001),
    PicoblazeForm("HWBUILD", None, (OperandField.X,)): (None, 0x14080),
}


def patterns(controller: Controller) -> dict[PicoblazeForm, int]:
    """The word of each form, with zeros for its operands."""
    column = _COLUMNS[controller]
    found: dict[PicoblazeForm, int] = {}
    for mnemonic, codes in _TWO_OPERANDS.items():
        if (code := codes[column]) is not None:
            constant = _ADDRESSED.get(mnemonic, OperandField.BYTE)
            register = OperandField.Y if constant is OperandField.BYTE else OperandField.POINTER
            found[PicoblazeForm(mnemonic, None, (OperandField.X, constant))] = code << 12
            found[PicoblazeForm(mnemonic, None, (OperandField.X, register))] = (code ^ 1) << 12
    for mnemonic, code in SHIFTS.items():
        found[PicoblazeForm(mnemonic, None, (OperandField.X,))] = _SHIFT_WORDS[column] | code
    for mnemonic, columns in _BRANCHES.items():
        always, first, step = columns[column]
        roles = () if mnemonic == "RETURN" else (OperandField.ADDRESS,)
        found[PicoblazeForm(mnemonic, None, roles)] = always
        for number, condition in enumerate(CONDITIONS):
            found[PicoblazeForm(mnemonic, condition, roles)] = first + number * step
    for form, words in _OTHERS.items():
        if (word := words[column]) is not None:
            found[form] = word
    return found
