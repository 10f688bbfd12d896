"""Memory files for FPGA tools. Each holds the full depth, one word to a line, in ASCII."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..diagnostics import Source, Span, UserError, did_you_mean
from ..isa import Memory

_MEMH_TOKEN = re.compile(r"//[^\n]*|/\*.*?\*/|(?P<token>(?:[^\s/]|/(?![/*]))+|/\*)", re.DOTALL)
_MEMH_NUMBER = re.compile(r"@?[0-9a-fA-F][0-9a-fA-F_]*")
_KCPSM = "\r\n", 18


class Format(NamedTuple):
    suffix: str
    description: str
    write: Callable[[Memory], list[str]]
    line_end: str = "\n"
    only_width: int | None = None

    def text(self, memory: Memory) -> str:
        return self.line_end.join([*self.write(memory), ""])


def _hex(memory: Memory) -> list[str]:
    return [f"{word:0{-(-memory.width // 4)}X}" for word in memory.words]


def _binary(memory: Memory) -> list[str]:
    return [f"{word:0{memory.width}b}" for word in memory.words]


def _coe(memory: Memory) -> list[str]:
    vector = ",\n".join(_hex(memory)) + ";"
    return ["memory_initialization_radix=16;", "memory_initialization_vector=", vector]


def _mif(memory: Memory) -> list[str]:
    return [
        f"DEPTH = {len(memory.words)};",
        f"WIDTH = {memory.width};",
        "ADDRESS_RADIX = HEX;",
        "DATA_RADIX = HEX;",
        "CONTENT BEGIN",
        *(f"{address:X} : {word};" for address, word in enumerate(_hex(memory))),
        "END;",
    ]


FORMATS = {
    "memh": Format(".mem", "Verilog $readmemh; always written", _hex),
    "memb": Format(".memb", "Verilog $readmemb", _binary),
    "coe": Format(".coe", "Xilinx coefficient file", _coe),
    "mif": Format(".mif", "Intel memory initialisation file", _mif),
    "kcpsm-hex": Format(".kcpsm.hex", "the .hex of Xilinx's PicoBlaze assemblers", _hex, *_KCPSM),
    "kcpsm-mem": Format(
        ".kcpsm.mem", "the .mem of KCPSM3.EXE", lambda m: ["@00000000", *_hex(m)], *_KCPSM
    ),
}


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise UserError(f"unknown format `{name}`", hint=did_you_mean(name, FORMATS))
    return FORMATS[name.lower()]


def read_memh(source: Source, width: int, depth: int) -> dict[int, int]:
    """The words that a `$readmemh` file gives, by address."""
    words: dict[int, int] = {}
    address = 0
    for match in _MEMH_TOKEN.finditer(source.text):
        if not (token := match["token"]):
            continue
        span = Span(source, *match.span())
        if not _MEMH_NUMBER.fullmatch(token):
            hint = "$readmemh takes bare hexadecimal words between blanks, and // comments"
            raise UserError(f"`{token[:40]}` is not a hexadecimal word", span, hint)
        value = int(token.lstrip("@").replace("_", ""), 16)
        if token.startswith("@"):
            address = value
            continue
        if value >> width:
            hint = "check that the file belongs to this memory and this target"
            raise UserError(f"this word is wider than the memory's {width} bits", span, hint)
        if address >= depth:
            hint = "check that the file belongs to this memory and this target"
            raise UserError(f"this word lies beyond the memory's {depth} words", span, hint)
        words[address] = value
        address += 1
    return words
