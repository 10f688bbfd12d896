"""Words as bytes. Each takes a whole number of them, with zeros on top."""

from collections.abc import Iterable, Iterator
from typing import Literal

from ...diagnostics import UserError, limits, plural
from ...files import read_bytes
from ...isa import Memory
from .contents import FileContents, Token

Order = Literal["little", "big"]
Chunk = tuple[int, bytes, Token]
"""Bytes, with their address and where the file gives them."""


def bytes_per_word(width: int) -> int:
    return (width + 7) // 8


def write(memory: Memory, order: Order = "little") -> Iterator[bytes]:
    size = bytes_per_word(memory.width)
    return (word.to_bytes(size, order) for word in memory.words)


def read(contents: FileContents, order: Order = "little") -> None:
    assert contents.source.path
    width = _required_width(contents)
    _cut(contents, width, read_bytes(contents.source.path, limits.DATA_BYTES), order)


def read_chunks(contents: FileContents, chunks: Iterable[Chunk], order: Order) -> None:
    """Reads words from pieces of bytes at their addresses. A gap between pieces is zeros."""
    width = _required_width(contents)
    size = bytes_per_word(width)
    data = bytearray()
    given = bytearray()  # 1 for each byte of `data` that a chunk has given
    for start, chunk, token in chunks:
        end = start + len(chunk)
        if end > len(data):
            contents.require_room((end + size - 1) // size, token)
            gap = bytes(end - len(data))
            data += gap
            given += gap
        if any(given[start:end]) and data[start:end] != chunk:
            hint = "if its addresses count words, it is in another format"
            raise contents.error("these bytes overlap earlier ones", token, hint)
        data[start:end] = chunk
        given[start:end] = b"\1" * len(chunk)
    _cut(contents, width, bytes(data), order)


def _required_width(contents: FileContents) -> int:
    if not contents.width:
        message = f"{contents.source.name} holds bytes, and does not say how wide a word is"
        raise UserError(message, hint="give --width; 8 keeps the bytes as they are")
    return contents.width


def _cut(contents: FileContents, width: int, data: bytes, order: Order) -> None:
    """Cuts bytes into words, and adds those to the contents."""
    name, size = contents.source.name, bytes_per_word(width)
    if len(data) % size and not contents.given_depth:
        message = f"{name} holds {plural(len(data), 'byte')}, and ends within a word of {size}"
        hint = "it may be cut short, or have another width; the option `depth` fills it with zeros"
        raise UserError(message, hint=hint)
    limits.require_memory(max(1, len(data) // size), width)
    for start in range(0, len(data), size):
        word = int.from_bytes(data[start : start + size].ljust(size, b"\0"), order)
        if word >> width:
            message = f"the word at byte {start:,} of {name} is wider than {plural(width, 'bit')}"
            raise UserError(message, hint="check the width, and the option `order`")
        contents.words.append(word)
