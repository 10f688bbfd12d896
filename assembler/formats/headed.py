"""Words under a header of `#Key=Value` lines: Lattice's `.mem` and Gowin's `.mi`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...diagnostics import plural
from ...isa import Memory
from . import readmem
from .contents import FileContents, Token, blanked, tokens


class HeaderKeys(NamedTuple):
    """What one vendor calls the three settings of the header."""

    format: str
    depth: str
    width: str


LATTICE = HeaderKeys("Format", "Depth", "Width")
GOWIN = HeaderKeys("File_format", "Address_depth", "Data_width")
_RADICES = {"bin": 2, "hex": 16, "addrhex": 16}
_COMMENT = re.compile(r"(?:#|//)[^\n]*")
_ITEM = re.compile(r"(?P<address>[^\s:]++)[ \t]*:|[^\s:]+|:")


def setting(key: str) -> re.Pattern[str]:
    """The pattern for a header line with that key. Its one group is the value."""
    return re.compile(rf"^[ \t]*#[ \t]*{key}[ \t]*=[ \t]*(\w+)", re.IGNORECASE | re.MULTILINE)


def write_lattice(memory: Memory) -> Iterator[str]:
    yield from _header(LATTICE, memory)
    yield from ("#AddrRadix=3", "#DataRadix=3", "#Data")
    yield from readmem.write_hex(memory)


def write_gowin(memory: Memory) -> Iterator[str]:
    yield from _header(GOWIN, memory)
    yield from readmem.write_hex(memory)


def read_lattice(contents: FileContents) -> None:
    # `#AddrRadix` and `#DataRadix` are ignored: they say only how Diamond's editor shows words.
    _read(contents, "lattice-mem", LATTICE)


def read_gowin(contents: FileContents) -> None:
    _read(contents, "gowin-mi", GOWIN)


def _header(keys: HeaderKeys, memory: Memory) -> list[str]:
    values = "Hex", len(memory.words), memory.width
    return [f"#{key}={value}" for key, value in zip(keys, values, strict=True)]


def _read(contents: FileContents, name: str, keys: HeaderKeys) -> None:
    if not (layout := _value(contents, keys.format)):
        hint = "read bare words with --from memh or --from memb"
        first = next(tokens(contents.source.text), None)
        raise contents.error(f"the file has no `#{keys.format}=` line", first, hint)
    if not (radix := _RADICES.get(layout[0].lower())):
        raise contents.error("the format must be Bin, Hex or AddrHex", layout)
    if width := _value(contents, keys.width):
        contents.declare_width(contents.number(width, 10), width)
    if depth := _value(contents, keys.depth):
        contents.declare_depth(contents.number(depth, 10), depth)
    has_addresses = layout[0].lower() == "addrhex"
    waiting = None  # an address whose word has not yet come
    for token in _ITEM.finditer(blanked(contents.source.text, _COMMENT)):
        if has_addresses and token["address"] and not waiting:
            contents.address = contents.number(token, 16, token["address"])
            waiting = token
        else:
            contents.add(contents.word(token, radix), token)
            waiting = None
    if waiting:
        raise contents.error("this address has no word", waiting, "the file may be cut short")
    if not contents.sizes:
        raise contents.error("there are no words in this file", None, "it may be cut short")
    contents.require_whole_last_word()
    is_short = not has_addresses and contents.address < len(contents.words)
    if is_short and not contents.given_depth:
        given = f"{contents.address:,} of its {plural(len(contents.words), 'word')}"
        option = f"--from {name}:depth={len(contents.words)}"
        hint = f"copy it again; if it is whole, {option} adds words of 0"
        raise contents.error(f"the file gives only {given}: it is cut short", None, hint)


def _value(contents: FileContents, key: str) -> Token | None:
    """The value that the header gives to a key, if any. It may repeat, but not differ."""
    text = contents.source.text
    values = [next(tokens(text, *match.span(1))) for match in setting(key).finditer(text)]
    for value in values[1:]:
        if value[0] != values[0][0]:
            raise contents.error(f"#{key} is given twice", value, "keep one of the values")
    return values[0] if values else None
