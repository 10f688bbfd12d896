"""Intel's memory initialisation file."""

import re
from collections.abc import Iterator

from ...diagnostics import did_you_mean
from ...isa import Memory
from . import readmem
from .contents import FileContents, Token, blanked, tokens

COMMENT = re.compile(r"--[^\n]*|//[^\n]*|%[^%]*%")
_RADICES = {"BIN": 2, "OCT": 8, "DEC": 10, "UNS": 10, "HEX": 16}
_KEYS = "DEPTH", "WIDTH", "ADDRESS_RADIX", "DATA_RADIX"
_SETTING = re.compile(r"\s*+(\w++)\s*=\s*([^\s;]+)[\s;]*")
_BEGIN = re.compile(r"\s*+(?:CONTENT\s+BEGIN|CONTENT|BEGIN)\b", re.IGNORECASE)
_END = re.compile(r"\bEND\b[\s;]*", re.IGNORECASE)
_ENTRY = re.compile(r"[^\s;][^;]*")
_ADDRESSES = re.compile(r"(\w++)\s*:|\[\s*(\w++)\s*(?:(?:\.\.|-)\s*(\w++)\s*)?\]\s*:")
_VALUE = re.compile(r"[^\s,]+")


def write(memory: Memory) -> Iterator[str]:
    yield f"DEPTH = {len(memory.words)};"
    yield f"WIDTH = {memory.width};"
    yield from ("ADDRESS_RADIX = HEX;", "DATA_RADIX = HEX;", "CONTENT BEGIN")
    yield from (f"{address:X} : {word};" for address, word in enumerate(readmem.write_hex(memory)))
    yield "END;"


def read(contents: FileContents) -> None:
    text = blanked(contents.source.text, COMMENT)
    start, header = _header(contents, text)
    contents.declare_width(contents.number(header["WIDTH"], 10), header["WIDTH"])
    contents.declare_depth(contents.number(header["DEPTH"], 10), header["DEPTH"])
    address_radix = _radix(contents, header.get("ADDRESS_RADIX"))
    data_radix = _radix(contents, header.get("DATA_RADIX"))
    if not (end := _END.search(text, start)):
        raise contents.error("the file has no END: it is cut short", None, "copy it again")
    if extra := next(tokens(text, end.end()), None):
        raise contents.error("this follows the END", extra, "start a comment with `--`")
    for entry in _ENTRY.finditer(text, start, end.start()):
        _entry(contents, entry, address_radix, data_radix)


def _header(contents: FileContents, text: str) -> tuple[int, dict[str, Token]]:
    """The offset of the first entry, and the value of each keyword before it."""
    header: dict[str, Token] = {}
    position = 0
    while setting := _SETTING.match(text, position):
        key, value = setting[1].upper(), next(tokens(text, *setting.span(2)))
        if key not in _KEYS:
            place = next(tokens(text, *setting.span(1)))
            raise contents.error(f"unknown keyword `{key[:40]}`", place, did_you_mean(key, _KEYS))
        if header.setdefault(key, value)[0] != value[0]:
            raise contents.error(f"{key} is given twice", value, "keep one of the values")
        position = setting.end()
    place = next(tokens(text, position), None)
    if not (begin := _BEGIN.match(text, position)):
        if header:
            hint = "the file may be cut short"
        else:
            hint = "a .mif of bare binary words is Xilinx's: read it with --from memb"
        raise contents.error("expected `KEYWORD = VALUE;` or CONTENT BEGIN", place, hint)
    for key in ("DEPTH", "WIDTH"):
        if key not in header:
            raise contents.error(f"the header gives no {key}", place, f"add `{key} = N;`")
    return begin.end(), header


def _radix(contents: FileContents, token: Token | None) -> int:
    if token is None:
        contents.warn("a radix is not stated, so it is HEX, as in Quartus", None)
        return 16
    if (name := token[0].upper()) not in _RADICES:
        raise contents.error(f"unknown radix `{name[:40]}`", token, did_you_mean(name, _RADICES))
    return _RADICES[name]


def _entry(contents: FileContents, entry: Token, address_radix: int, radix: int) -> None:
    """Reads one entry: words from an address on, or a pattern that fills a range."""
    place = _ADDRESSES.match(entry.string, *entry.span())
    values = list(_VALUE.finditer(entry.string, place.end(), entry.end())) if place else []
    if not place or not values or ":" in entry.string[place.end() : entry.end()]:
        hint = "check that a `;` ends each entry"
        raise contents.error("expected `ADDRESS : WORD;` or `[FIRST..LAST] : WORD;`", entry, hint)
    single, range_start, range_end = place.groups()
    contents.address = contents.number(place, address_radix, single or range_start)
    if not range_end:
        for value in values:
            contents.add(contents.word(value, radix), value)
        return
    last = contents.number(place, address_radix, range_end)
    if last < contents.address:
        raise contents.error("this range runs backwards", place, "put the lower address first")
    if len(values) > last + 1 - contents.address:
        raise contents.error("this range has more words than addresses", place)
    contents.fill(last, [contents.word(value, radix) for value in values], place)
