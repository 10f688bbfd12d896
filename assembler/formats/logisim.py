"""Logisim's memory images: hexadecimal words under a line such as `v2.0 raw`."""

import re
from collections.abc import Iterator

from ...isa import Memory
from . import readmem
from .contents import FileContents, blanked, tokens

HEADER = re.compile(
    r"\A(?:\s|(?:#|//)[^\n]*+)*+(v[23]\.0[ \t]+(?:raw|hex|binary|ascii)\b[^\n#]*)", re.I
)
_READABLE = ("v2.0 raw", "v3.0 hex words plain", "v3.0 hex words addressed")
_COMMENT = re.compile(r"#[^\n]*")


def write(memory: Memory) -> Iterator[str]:
    yield _READABLE[0]
    yield from readmem.write_hex(memory)


def read(contents: FileContents) -> None:
    """Reads words, addresses such as `1f:`, and repeats such as `8*ff`."""
    text = contents.source.text
    header = HEADER.match(text)
    if not header or " ".join(header[1].lower().split()) not in _READABLE:
        hint = f"it must begin with one of: {', '.join(_READABLE)}"
        raise contents.error(
            "this is no image of words from Logisim", next(tokens(text), None), hint
        )
    for token in tokens(blanked(text, _COMMENT), header.end()):
        count, star, word = token[0].rpartition("*")
        if token[0].endswith(":"):
            contents.address = contents.number(token, 16, token[0].removesuffix(":"))
        elif not star:
            contents.add(contents.word(token, 16), token)
        elif repeats := contents.number(token, 10, count):
            last = contents.address + repeats - 1
            contents.fill(last, [contents.word(token, 16, word)], token)
            contents.address = last + 1
