"""Reads a build's own `.mem` files. It takes nothing that a Verilog tool would read otherwise."""

import re
from math import ceil

from ...diagnostics import Source, Span, UserError

_TOKEN = re.compile(r"//[^\n]*|/\*.*?\*/|(?P<token>(?:[^\s/]|/(?![/*]))+|/\*)", re.DOTALL)
_NUMBER = re.compile(r"@?[0-9a-fA-F][0-9a-fA-F_]*")
_FOREIGN = "check that the file belongs to this memory and this target"


def read_memh(source: Source, width: int, depth: int) -> dict[int, int]:
    """The words, by address. As for `$readmemh`, a later word replaces an earlier one."""
    words: dict[int, int] = {}
    address = 0
    digits = ceil(width / 4)
    lengths: set[int] = set()
    for match in _TOKEN.finditer(source.text):
        if not (token := match["token"]):
            continue
        span = Span(source, *match.span())
        if not _NUMBER.fullmatch(token):
            hint = "$readmemh takes bare hexadecimal words between blanks, and // comments"
            raise UserError(f"`{token[:40]}` is not a hexadecimal word", span, hint)
        value = int(token.lstrip("@").replace("_", ""), 16)
        if token.startswith("@"):
            address = value
            continue
        if value >> width:
            raise UserError(f"this word is wider than the memory's {width} bits", span, _FOREIGN)
        if address >= depth:
            raise UserError(f"this word lies beyond the memory's {depth} words", span, _FOREIGN)
        if match.end() == len(source.text) and lengths == {digits} and len(token) < digits:
            message = "the last word is shorter than the others: the file may be cut short"
            raise UserError(message, span, "if it is whole, end it with a line break")
        words[address] = value
        lengths.add(len(token))
        address += 1
    return words
