"""Table-driven instruction words. One table gives the encoder and the decoder."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations
from operator import or_

from msgspec import structs

from .description import Conflict, Section

Bits = str | int
"""A bit field, as a target file writes it."""


@dataclass(frozen=True)
class BitField:
    """Some bits of an instruction word that hold one number. They need not be adjacent."""

    key: str
    """The dotted key that declares the field in the target file, such as `fields.opcode`."""
    parts: tuple[tuple[int, int], ...]
    """The highest and the lowest bit of each part. The first holds the top of the value."""
    is_inverted: bool = False

    @staticmethod
    def parse(
        key: str, text: Bits, word_key: str, word_bits: int, may_be_split: bool = False
    ) -> "BitField":
        """Reads a field such as "30:27", within a word whose width is set at `word_key`.

        A field that `may_be_split` has parts between commas, and is inverted if it begins with `~`.
        """
        text = str(text).strip()
        if may_be_split:
            parts = tuple(_bit_range(part, key) for part in text.removeprefix("~").split(","))
            field = BitField(key, parts, is_inverted=text.startswith("~"))
        else:
            field = BitField(key, (_bit_range(text, key),))
        if field.high >= word_bits:
            message = f"`{key}` uses bit {field.high}, but the word has {word_bits} bits"
            raise Conflict(message, "move the field, or widen the word", key, word_key)
        if field.mask.bit_count() < field.width:
            raise Conflict(f"`{key}` names a bit twice", None, key)
        return field

    @property
    def high(self) -> int:
        return max(high for high, _ in self.parts)

    @property
    def low(self) -> int:
        return min(low for _, low in self.parts)

    @cached_property
    def width(self) -> int:
        return sum(high - low + 1 for high, low in self.parts)

    @cached_property
    def mask(self) -> int:
        return reduce(or_, ((1 << (high + 1)) - (1 << low) for high, low in self.parts))

    def holds(self, value: int) -> bool:
        """Whether the value fits the field."""
        return 0 <= value < 1 << self.width

    def place(self, value: int) -> int:
        """The word that has `value` in this field, and zeros elsewhere."""
        assert self.holds(value), f"{value} does not fit {self.key}"
        word = 0
        for high, low in reversed(self.parts):
            value, part = divmod(value, 1 << (high - low + 1))
            word |= part << low
        return word ^ self.mask if self.is_inverted else word

    def extract(self, word: int) -> int:
        """The value that a word has in this field."""
        if self.is_inverted:
            word ^= self.mask
        value = 0
        for high, low in self.parts:
            size = 1 << (high - low + 1)
            value = value * size + (word >> low) % size
        return value

    def require(self, value: int, what: str, key: str, advice: str = "") -> None:
        """Raises `Conflict` unless `value` fits the field.

        `what` describes the value for the message, and `key` is the target file's key that the
        value comes from. `advice` is appended to the hint.
        """
        if not self.holds(value):
            message = f"{what} does not fit the {self.width}-bit field `{self.key}`"
            hint = f"it needs {value.bit_length()} bits: widen the field, or lower `{key}`"
            raise Conflict(message, hint + advice, key, self.key)

    def __str__(self) -> str:
        return ", ".join(str(low) if high == low else f"{high}:{low}" for high, low in self.parts)


def _bit_range(text: str, key: str) -> tuple[int, int]:
    """The highest and the lowest bit of "30:27", or of a single "31"."""
    if match := re.fullmatch(r"\s*(\d{1,4})\s*(?::\s*(\d{1,4})\s*)?", text):
        high, low = int(match[1]), int(match[2] or match[1])
        if high >= low:
            return high, low
    hint = 'write one bit as "31", or several as "30:27", highest first'
    raise Conflict(f"`{key}` is not a range of bits", hint, key)


def bit_fields(
    table: Section, key: str, word_key: str, word_bits: int, absent: Collection[str] = ()
) -> dict[str, BitField]:
    """The bit fields of the table at `key`, by their names in the file, less the `absent` ones."""
    names = zip(table.__struct_encode_fields__, structs.astuple(table), strict=True)
    return {
        name: BitField.parse(f"{key}.{name}", bits, word_key, word_bits)
        for name, bits in names
        if name not in absent
    }


def require_disjoint(fields: Sequence[BitField], where: str) -> None:
    """Raises `Conflict` if two fields share a bit. `where` names the word for the message."""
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
    """The target file's key that gives the opcode. An error about this encoding points there."""
    fixed: Mapping[BitField, int]
    """The fields that identify the instruction, such as the opcode, each with its value."""
    operands: Sequence[BitField]
    shares_bits: bool = False
    """Whether two operand fields lie in the same bits, because their values always agree.

    `EncodingTable` then skips its check for overlapping fields, so the caller must do that check.
    """

    @cached_property
    def pattern(self) -> int:
        """The instruction's word with zeros for its operands."""
        return sum(field.place(value) for field, value in self.fixed.items())

    @cached_property
    def fixed_mask(self) -> int:
        return sum(field.mask for field in self.fixed)

    @cached_property
    def operand_mask(self) -> int:
        return reduce(or_, (field.mask for field in self.operands), 0)

    def word(self, values: Sequence[int]) -> int:
        """The instruction's word with these values for its operands."""
        operands = zip(self.operands, values, strict=True)
        return reduce(or_, (field.place(value) for field, value in operands), self.pattern)


class EncodingTable:
    """The encodings of a set of instructions, checked so that no two can have the same word."""

    def __init__(
        self, encodings: Sequence[Encoding], selectors: Sequence[str] = (), ignored: int = 0
    ) -> None:
        """Checks the encodings against one another, and raises `Conflict` at an overlap.

        `selectors` are the target file's keys, beside the opcodes, whose values tell instructions
        apart; an error may point at one of them. `ignored` is a mask of the bits that may have any
        value in an instruction that does not use them.
        """
        self._ignored = ignored
        for encoding in encodings:
            if not encoding.shares_bits:
                require_disjoint([*encoding.fixed, *encoding.operands], encoding.mnemonic)
        for first, second in combinations(encodings, 2):
            fixed_in_both = first.fixed_mask & second.fixed_mask
            if first.pattern & fixed_in_both == second.pattern & fixed_in_both:
                raise Conflict(
                    f"{first.mnemonic} and {second.mnemonic} overlap: they have the same opcode",
                    "give each instruction a number of its own",
                    first.key,
                    second.key,
                    *selectors,
                )
        self.encodings = {encoding.mnemonic: encoding for encoding in encodings}

    def encode(self, mnemonic: str, values: Sequence[int]) -> int:
        return self.encodings[mnemonic].word(values)

    def decode(self, word: int) -> tuple[str, list[int]] | None:
        """The mnemonic and the operands of a word, or None if it is no instruction."""
        for encoding in self.encodings.values():
            free = encoding.operand_mask | (self._ignored & ~encoding.fixed_mask)
            if word & ~free == encoding.pattern:
                return encoding.mnemonic, [field.extract(word) for field in encoding.operands]
        return None
