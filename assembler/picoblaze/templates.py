"""Fills a ROM_form template, as Xilinx's assemblers do."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import reduce
from operator import or_

from ...diagnostics import Diagnostic, Source, Span, UserError, listed
from ...isa import Memory
from . import codes
from .literals import date_parts

_BEGIN = "{begin template}"
_PLACEHOLDER = re.compile(r"\{([^{}\n]+)\}")
_BLOCK = re.compile(r"(?:\[(?P<lane>8:0|17:9)\]_)?INIT(?P<parity>P?)_(?P<index>[0-9A-F]{2})")
_PLANE = re.compile(r"INIT(?P<depth>128|256)_(?P<bit>1[0-7]|\d)")
"""A placeholder such as `INIT128_3`: bit 3 of each of the first 128 words."""
_ECC_BLOCK = re.compile(r"ECC_7S_1K5_(?:INIT_(?P<data>[0-7][0-9A-F])|INITP_(?P<check>0[0-9A-F]))")
_LANES = {None: (0, 16, 2), "8:0": (0, 8, 1), "17:9": (9, 8, 1)}
"""The part of each word that a block RAM holds, by the bit range in the placeholder's name.

Each is the lowest bit, the number of data bits, and the number of parity bits above them.
"""
_BLOCK_BITS = 256
_DATA_BITS = 0xFFFF
_COE_ROW = 16
_COE_DEPTH = re.compile(r"^[ \t]*(?:memory_)?depth(?:_a)?[ \t]*=[ \t]*(\d{1,9})\b", re.I | re.M)
_LARGER = "use a template for a larger memory, or shorten the program"


class Template:
    """A ROM_form file, whose placeholders such as `{INIT_00}` stand for parts of a program."""

    def __init__(self, source: Source, program: Memory, is_kcpsm6: bool) -> None:
        self.warnings: list[Diagnostic] = []
        self._source = source
        self._program = program
        self._is_kcpsm6 = is_kcpsm6
        self._held: dict[int, int] = {}
        """For each address, a mask of the word's bits that the placeholders so far have stored."""

    def filled(self, name: str, time: datetime, is_coe: bool, prefix: str = "") -> str:
        """The template's text with the program in it. `name` and `prefix` must be safe in HDL.

        Raises `UserError` if the template has no room for the whole program.
        """
        text, date = self._source.text, date_parts(time)
        stamp = f"{' '.join(date)} - " if self._is_kcpsm6 else f"{''.join(date)}-"
        texts = {"name": prefix + name, "psmname": name, "timestamp": f"{stamp}{time:%H:%M:%S}"}
        texts["source file"] = f"{name}.psm"  # opbasm's templates have it
        if _BEGIN not in text and not is_coe:
            message = f"this is no ROM template: it has no line with {_BEGIN}"
            raise UserError(message, Span(self._source, 0, 0), "start from Xilinx's ROM_form files")
        if _BEGIN in text:
            text = text.partition(_BEGIN)[2].partition("\n")[2]  # from the following line on

        def value(match: re.Match[str]) -> str:
            return texts.get(match[1]) or self._contents(match[1]) or match[0]

        body = _PLACEHOLDER.sub(value, text)
        if is_coe:
            self._require_depth()
            return f"{body.rstrip()}\n{_rows(self._program.words)};\n"
        self._require_room()
        return body

    def _contents(self, name: str) -> str | None:
        """The digits for a placeholder that stands for words; None for any other placeholder."""
        if block := _BLOCK.fullmatch(name):
            low, width, parity_width = _LANES[block["lane"]]
            if block["parity"]:
                low, width = low + width, parity_width
            count = _BLOCK_BITS // width
            return self._packed(int(block["index"], 16) * count, count, low, width)
        if plane := _PLANE.fullmatch(name):
            return self._packed(0, int(plane["depth"]), int(plane["bit"]), 1)
        if name == "default_jump":
            return f"{self._program.filler:018b}"
        if name == "CRC_2K":
            return f"{codes.crc(self._words(0, codes.CRC_WORDS)):016b}"
        if block := _ECC_BLOCK.fullmatch(name):
            return self._ecc_block(int(block["data"] or block["check"], 16), bool(block["check"]))
        return None

    def _ecc_block(self, index: int, is_check: bool) -> str:
        """One INIT string of the block RAM with ECC, a row of which holds words 512 apart."""
        width = 8 if is_check else 64
        count, value = _BLOCK_BITS // width, 0
        for place, first in enumerate(range(index * count, (index + 1) * count)):
            addresses = range(first, codes.ECC_ROWS * codes.ECC_WORDS_IN_A_ROW, codes.ECC_ROWS)
            row = codes.ecc_row([self._words(address, 1)[0] for address in addresses])
            value |= (codes.check_bits(row) if is_check else row) << (place * width)
            if not is_check:
                self._held |= dict.fromkeys(addresses, (1 << self._program.width) - 1)
        return f"{value:0{_BLOCK_BITS // 4}X}"

    def _words(self, first: int, count: int) -> list[int]:
        """The words from an address on. Beyond the program's memory they are its filler."""
        words = self._program.words[first : first + count]
        return words + [self._program.filler] * (count - len(words))

    def _packed(self, first: int, count: int, low: int, width: int) -> str:
        """`width` bits from bit `low` of `count` words, in hexadecimal, the first rightmost."""
        mask = (1 << width) - 1
        value = 0
        for index, word in enumerate(self._words(first, count)):
            value |= ((word >> low) & mask) << (index * width)
            self._held[first + index] = self._held.get(first + index, 0) | (mask << low)
        return f"{value:0{count * width // 4}X}"

    def _require_room(self) -> None:
        """Checks that the placeholders hold every word of the program."""
        start = Span(self._source, 0, 0)
        if not self._held:
            message = "this template has no placeholder for the program, such as {INIT_00}"
            raise UserError(message, start, "start from Xilinx's ROM_form files")
        program = self._program
        bits = reduce(or_, self._held.values())  # those that are held of any word
        for address in sorted(program.written):
            held = self._held.get(address, 0)
            # A word is lost if none of its data bits is stored, or if it has a 1 in a bit that the
            # template stores for other addresses but not for this one.
            if not held & _DATA_BITS or program.words[address] & bits & ~held:
                message = f"the program has a word at address {address:03X}"
                raise UserError(f"{message}, which this template does not hold", start, _LARGER)
        # A template may be for one slice of a memory that is several blocks wide.
        if absent := [str(bit) for bit in range(program.width) if not bits >> bit & 1]:
            message = f"this template leaves out these bits of every word: {listed(absent)}"
            self.warnings[:] = [Diagnostic(message, start, severity="warning")]

    def _require_depth(self) -> None:
        """Checks the program against any depth that a .coe template states."""
        last = max(self._program.written, default=0)
        for depth in _COE_DEPTH.finditer(self._source.text):
            if int(depth[1]) <= last:
                message = f"the program reaches address {last:03X}, beyond this depth"
                raise UserError(message, Span(self._source, *depth.span(1)), _LARGER)


def _rows(words: Sequence[int]) -> str:
    rows = (words[first : first + _COE_ROW] for first in range(0, len(words), _COE_ROW))
    return ",\n".join(", ".join(f"{word:05X}" for word in row) for row in rows)
