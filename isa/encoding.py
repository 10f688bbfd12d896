"""Table-driven instruction words. One table gives the encoder and the decoder."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from msgspec import structs

from .description import Conflict, Section

Bits = str | int
"""A bit field, as a target file writes it."""


@dataclass(frozen=True)
class BitField:
    key: str
    """Where the target file sets it."""
    high: int
    low: int

    @staticmethod
    def parse(key: str, text: Bits, word_key: str, word_bits: int) -> "BitField":
        match = re.fullmatch(r"\s*(\d{1,4})\s*(?::\s*(\d{1,4})\s*)?", str(text))
        if not match or int(match[1]) < int(match[2] or 0):
            hint = 'write one bit as "31", or several as "30:27", highest first'
            raise Conflict(f"`{key}` is not a range of bits", hint, key)
        field = BitField(key, int(match[1]), int(match[2] or match[1]))
        if field.high >= word_bits:
            message = f"`{key}` uses bit {field.high}, but the word has {word_bits} bits"
            raise Conflict(message, "move the field, or widen the word", key, word_key)
        return field

    @property
    def width(self) -> int:
        return self.high - self.low + 1

    @property
    def mask(self) -> int:
        return (1 << self.high + 1) - (1 << self.low)

    def holds(self, value: int) -> bool:
        return 0 <= value < 1 << self.width

    def place(self, value: int) -> int:
        assert self.holds(value), f"{value} does not fit {self.key}"
        return value << self.low

    def extract(self, word: int) -> int:
        return (word & self.mask) >> self.low

    def require(self, value: int, what: str, key: str) -> None:
        if not self.holds(value):
            message = f"{what} does not fit the {self.width}-bit field `{self.key}`"
            hint = f"it needs {value.bit_length()} bits: widen the field, or lower `{key}`"
            raise Conflict(message, hint, key, self.key)

    def __str__(self) -> str:
        return str(self.low) if self.width == 1 else f"{self.high}:{self.low}"


def bit_fields(
    table: Section, key: str, word_key: str, word_bits: int, absent: Collection[str] = ()
) -> dict[str, BitField]:
    """Those that the table at `key` gives, by the names that the file has for them."""
    names = zip(table.__struct_encode_fields__, structs.astuple(table), strict=True)
    return {
        name: BitField.parse(f"{key}.{name}", bits, word_key, word_bits)
        for name, bits in names
        if name not in absent
    }


def require_disjoint(fields: Sequence[BitField], where: str) -> None:
    for first, second in combinations(fields, 2):
        if shared := first.mask & second.mask:
            raise Conflict(
                f"`{first.key}` ({first}) and `{second.key}` ({second}) overlap "
                f"at bit {shared.bit_length() - 1} of {where}",
                "move one of them",
                first.key,
                second.key,
            )


@dataclass(frozen=True)
class Encoding:
    """One instruction's word: fields that identify it, fields for operands, zeros elsewhere."""

    mnemonic: str
    key: str
    fixed: Mapping[BitField, int]
    operands: Sequence[BitField]

    @cached_property
    def pattern(self) -> int:
        return sum(field.place(value) for field, value in self.fixed.items())

    @cached_property
    def fixed_mask(self) -> int:
        return sum(field.mask for field in self.fixed)

    @cached_property
    def operand_mask(self) -> int:
        return sum(field.mask for field in self.operands)


class EncodingTable:
    def __init__(self, encodings: Sequence[Encoding], selectors: Sequence[str] = ()) -> None:
        """`selectors` are further keys of the target that tell instructions apart."""
        for encoding in encodings:
            require_disjoint([*encoding.fixed, *encoding.operands], encoding.mnemonic)
        for first, second in combinations(encodings, 2):
            if not (first.pattern ^ second.pattern) & first.fixed_mask & second.fixed_mask:
                raise Conflict(
                    f"{first.mnemonic} and {second.mnemonic} overlap: they have the same opcode",
                    "give each instruction a number of its own",
                    first.key,
                    second.key,
                    *selectors,
                )
        self.encodings = {encoding.mnemonic: encoding for encoding in encodings}

    def encode(self, mnemonic: str, values: Sequence[int]) -> int:
        encoding = self.encodings[mnemonic]
        operands = zip(encoding.operands, values, strict=True)
        return encoding.pattern | sum(field.place(value) for field, value in operands)

    def decode(self, word: int) -> tuple[str, list[int]] | None:
        for encoding in self.encodings.values():
            if word & ~encoding.operand_mask == encoding.pattern:
                return encoding.mnemonic, [field.extract(word) for field in encoding.operands]
        return None
