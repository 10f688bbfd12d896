"""Bare words: Verilog's `$readmemh` and `$readmemb`, and Libero's binary file."""

import re
from collections.abc import Iterator
from math import ceil

from ...isa import Memory
from .contents import FileContents, Token

COMMENT = r"//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)"
_TOKEN = re.compile(rf"(?P<comment>{COMMENT})|[^\s/#][^\s/#@]*|/", re.DOTALL)
_UNKNOWN_DIGITS = frozenset("xXzZ")
_UNKNOWN_AS_ZERO = str.maketrans(dict.fromkeys(_UNKNOWN_DIGITS, "0"))


def write_hex(memory: Memory) -> Iterator[str]:
    style = f"0{ceil(memory.width / 4)}X"
    return (format(word, style) for word in memory.words)


def write_binary(memory: Memory) -> Iterator[str]:
    style = f"0{memory.width}b"
    return (format(word, style) for word in memory.words)


def read_hex(contents: FileContents) -> None:
    read_words(contents, 16)
    if are_bytes(contents):
        hint = "to join bytes into words, use --from xilinx-mem:addresses=byte,order=little or big"
        contents.warn(f"each byte is read as a word of {contents.width} bits", None, hint)


def read_binary(contents: FileContents) -> None:
    read_words(contents, 2)
    if len(contents.sizes) == 1:
        contents.width = contents.width or max(contents.sizes)


def read_libero(contents: FileContents) -> None:
    """Reads binary words, which must all be as long as the first."""
    width = None
    for token in words_and_addresses(contents):
        if not width:
            width = len(token[0])
            contents.declare_width(width, token)
        word = contents.word(token, 2)
        if len(token[0]) != width:
            message = f"this word has {len(token[0])} digits, but the first has {width}"
            raise contents.error(message, token, "the file may be cut short; else use --from memb")
        contents.add(word, token)


def read_words(contents: FileContents, radix: int, base: int = 0) -> None:
    """Reads words and `@` addresses. The digits x and z, which Verilog allows, are refused."""
    for token in words_and_addresses(contents):
        text = token[0]
        if text[0] == "@":
            contents.address = address_in(contents, token, base)
            continue
        if _UNKNOWN_DIGITS.isdisjoint(text):
            contents.add(contents.word(token, radix), token)
            continue
        if radix == 16 and text[:2] in ("0x", "0X") and text[2:].strip("xX"):
            contents.warn("`0x` is skipped here, but FPGA tools misread it", token)
            text = text[2:]
        known = text.translate(_UNKNOWN_AS_ZERO)
        # Parse first, so that text which is no number at all gets that error, and not the next.
        word = contents.word(token, radix, known)
        if known != text:
            hint = "write the digits that the memory is to hold, such as 0"
            raise contents.error("the digits x and z have no value", token, hint)
        contents.add(word, token)
    contents.require_whole_last_word()


def words_and_addresses(contents: FileContents) -> Iterator[Token]:
    """The tokens of a file, without its comments."""
    for token in _TOKEN.finditer(contents.source.text):
        if not (comment := token["comment"]):
            yield token
        elif comment.startswith("#"):
            contents.warn("`#` is read as a comment here, but FPGA tools misread it", token)
        elif comment.startswith("/*") and not comment[2:].endswith("*/"):
            raise contents.error("this comment never ends", token, "the file may be cut short")


def address_in(contents: FileContents, token: Token, base: int) -> int:
    """The address in a token such as `@1F`, counted from `base`."""
    address = contents.number(token, 16, token[0][1:])
    if address < base:
        raise contents.error(f"this address lies below the base, {base:#x}", token)
    return address - base


def are_bytes(contents: FileContents) -> bool:
    """Whether the values that were read as words look like pieces of words."""
    return contents.sizes.keys() == {8} and contents.sizes[8] > 1 and (contents.width or 0) > 8
