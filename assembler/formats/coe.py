"""Xilinx's coefficient file.

A `;` has two meanings in this format: it starts a comment, and it ends the list of words.
"""

import re
from collections.abc import Iterator

from ...diagnostics import UserError, limits
from ...isa import Memory
from . import readmem
from .contents import FileContents, Token, blanked, tokens
from .radix import radix_of

_VECTOR = "memory_initialization_vector"
_RADIX = "memory_initialization_radix"
_MOST_DECIMAL_BITS = limits.FIELD_BITS  # str() may be set to refuse longer numbers
_FOREIGN_COMMENT = re.compile(r"(?P<own>;[^\n]*)|(?://|#|--)[^\n]*")
_SETTING = re.compile(
    rf"\s*+(?:;[^\n]*|(?P<vector>{_VECTOR})\s*=|(?P<key>\w++)\s*=\s*(?P<value>[^;\n]*)"
    rf"(?:;(?=[ \t]*memory_initialization_\w+\s*=))?)",
    re.IGNORECASE,
)
_ITEM = re.compile(r";[^\n]*|,|[^\s,;]+")
_NO_WORD = re.compile(r";[^\n]*|,")


def write(memory: Memory, radix: str = "16") -> Iterator[str]:
    if radix == "10" and memory.width > _MOST_DECIMAL_BITS:
        message = f"decimal words may have {_MOST_DECIMAL_BITS:,} bits at most"
        raise UserError(message, hint="leave out `radix`")
    writers = {"16": readmem.write_hex, "2": readmem.write_binary}
    words = writers[radix](memory) if radix in writers else map(str, memory.words)
    yield f"{_RADIX}={radix};"
    yield f"{_VECTOR}="
    for count, word in enumerate(words, 1):
        yield word + (";" if count == len(memory.words) else ",")


def read(contents: FileContents, radix: str | None = None) -> None:
    # Other languages' comments are blanked. A `;` stays, since it may also end the words.
    text = _FOREIGN_COMMENT.sub(lambda m: m["own"] or " " * len(m[0]), contents.source.text)
    start, stated = _header(contents, text)
    if stated and radix not in (None, stated[0]):
        raise contents.error(f"the file states its radix, and it is not {radix}", stated)
    if stated:
        base = int(stated[0])
    elif radix:
        base = int(radix)
    else:
        hint = "it states no radix; give one, as in --from coe:radix=16"
        base = radix_of(contents, blanked(text[start:], _NO_WORD), may_be_decimal=True, hint=hint)
    _vector(contents, text, start, base)
    if base == 2 and len(contents.sizes) == 1:
        contents.width = contents.width or max(contents.sizes)


def _header(contents: FileContents, text: str) -> tuple[int, Token | None]:
    """The offset of the words, and the stated radix. Old cores' other keywords are skipped."""
    position, radix, has_keywords = 0, None, False
    while setting := _SETTING.match(text, position):
        position, key = setting.end(), (setting["key"] or "").lower()
        if setting["vector"]:
            return position, radix
        value = next(tokens(text, *setting.span("value")), None) if key else None
        if key == "coefdata":
            hint = f"a memory's file has {_VECTOR}"
            raise contents.error("this is a filter's table of coefficients", value, hint)
        if key == _RADIX:
            if not value or setting["value"].strip() not in ("2", "8", "10", "16"):
                raise contents.error("the radix must be 2, 10 or 16", value or setting)
            if radix and radix[0] != value[0]:
                raise contents.error("the file states two radices", value)
            radix = value
        if key not in ("", _RADIX):
            has_keywords = True
    if has_keywords:
        place = next(tokens(text, position), None)
        raise contents.error(f"expected `{_VECTOR} =`", place, "the file may be cut short")
    return position, radix


def _vector(contents: FileContents, text: str, start: int, radix: int) -> None:
    """Reads the words from `start` on, up to the `;` that ends them."""
    last = ","  # the last word or comma
    end: Token | None = None  # the first `;` since then
    is_final = False  # whether a `;` has certainly ended the words
    for token in _ITEM.finditer(text, start):
        item = token[0]
        if item[0] == ";":
            # A `;` ends the words if it follows a word on the same line. After a comma, or on a
            # line of its own, it may be just a comment.
            line = text[text.rfind("\n", 0, token.start()) + 1 : token.start()]
            end = end or token
            if last != "," and line.strip():
                is_final = True
            continue
        if is_final:
            hint = "part the words with commas, and put the vector last"
            raise contents.error("this follows the `;` that ends the words", token, hint)
        if end:
            contents.warn("this is read as a comment, but Vivado may end the words here", end)
        if item == "," and last == ",":
            raise contents.error("a word is missing before this comma", token)
        if item != ",":
            contents.add(contents.word(token, radix), token)
        last, end = item, None
    is_only_a_comment = end is not None and last == "," and bool(end[0][1:].strip())
    if end is None or is_only_a_comment:
        contents.require_whole_last_word()
        is_bare_list = not text[:start].strip() and last != ","
        if not is_bare_list:
            hint = "copy it again; if it is whole, put a `;` after the last word"
            raise contents.error("no `;` ends the words: the file is cut short", None, hint)
        contents.warn("no `;` ends the words: the file may be cut short", None)
