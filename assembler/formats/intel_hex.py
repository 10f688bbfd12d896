"""Intel HEX. Its addresses count bytes, except for Quartus, where they count words."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from ...diagnostics import UserError, plural
from ...isa import Memory
from . import raw
from .contents import FileContents

# The types of record.
_DATA, _END, _SEGMENT, _LINEAR = 0, 1, 2, 4
_ENTRY_POINTS = 3, 5

_SHIFTS = {_SEGMENT: 4, _LINEAR: 16}
_LONGEST, _USUAL = 255, 16
"""The bytes of data in a record: the most that it can have, and what a writer puts in one."""
_SAMPLED_RECORDS = 4096
_ITEM = re.compile(r"(?P<comment>(?:#|//|;|--)[^\n]*)|\S[^\s:;#/]*")
_RECORD = re.compile(r":(?:[0-9a-fA-F]{2}){5,260}")
_BY_BYTES = "use --from ihex:order=big if a word's top byte comes first, else --from ihex"


def write_words(memory: Memory) -> Iterator[str]:
    if memory.width > 8 * _LONGEST:
        message = f"a record of Intel HEX holds a word of {8 * _LONGEST:,} bits at most"
        raise UserError(message, hint="Quartus also takes `mif`")
    return _lines(enumerate(raw.write(memory, "big")))


def write_bytes(memory: Memory, order: raw.Order = "little", base: int = 0) -> Iterator[str]:
    data = bytearray()
    for word in raw.write(memory, order):  # `join` would first hold every word as an object
        data += word
    if base + len(data) > 1 << 32:
        raise UserError("an address of Intel HEX has 32 bits", hint="lower the `base`")
    # Records are aligned, so that none crosses into the next 64 KB.
    starts = range(-(base % _USUAL), len(data), _USUAL)
    return _lines((base + max(at, 0), bytes(data[max(at, 0) : at + _USUAL])) for at in starts)


def read_bytes(contents: FileContents, order: raw.Order = "little", base: int = 0) -> None:
    def chunks() -> Iterator[raw.Chunk]:
        for address, data, token in _records(contents):
            if address < base:
                raise contents.error(f"this record lies below the base, {base:#x}", token)
            yield address - base, data, token

    raw.read_chunks(contents, chunks(), order)


def read_words(contents: FileContents) -> None:
    size = _word_size(contents)
    for address, data, token in _records(contents):
        if len(data) % size:
            message = f"this record has {plural(len(data), 'byte')}, but a word has {size}"
            raise contents.error(message, token, "check the width")
        earlier = contents.words[address : address + len(data) // size]
        if earlier.count(None) < len(earlier):
            raise contents.error("this record overlaps an earlier one", token, "check the width")
        contents.address = address
        for start in range(0, len(data), size):
            contents.add(contents.fitted(int.from_bytes(data[start : start + size]), token), token)
            contents.sizes[8 * size] += 1


def counts_words(contents: FileContents) -> bool:
    """Whether the addresses count words, as in Quartus's files.

    They do if the records would otherwise overlap. Raises `UserError` if it cannot be told.
    """
    lengths, steps = _layout(contents)
    size = raw.bytes_per_word(contents.width or 1)
    would_overlap = any(0 < step < length for length, step in steps)
    words_are_bytes = size == 1 and lengths == {1}
    if would_overlap or words_are_bytes:
        return True
    if size > 1 and lengths in ({1}, {size}):
        message = f"{contents.source.name} is ambiguous: its addresses may count bytes or words"
        raise UserError(message, hint=f"for words, use --from quartus-hex; for bytes, {_BY_BYTES}")
    return False


def _word_size(contents: FileContents) -> int:
    """The bytes of a word, in a file whose addresses count words."""
    lengths, steps = _layout(contents)
    if len(lengths) == 1 and (max(lengths), 1) in steps:
        return max(lengths)
    size = raw.bytes_per_word(contents.width or 0)
    if size != 1 and steps and all(length == step for length, step in steps):
        message = f"the addresses in {contents.source.name} count bytes, not words"
        raise UserError(message, hint=_BY_BYTES)
    if not size:
        message = f"{contents.source.name} does not show how wide a word is"
        raise UserError(message, hint="give --width")
    return size


def _layout(contents: FileContents) -> tuple[set[int], set[tuple[int, int]]]:
    """The lengths of the first data records, and the pairs of a length and an address step.

    The step is the distance to the next record's address. Consecutive records of 4 bytes give (4,
    4) if addresses count bytes, and (4, 1) if they count words of that size.
    """
    first = islice(_records(contents), _SAMPLED_RECORDS)
    records = sorted((at, len(data)) for at, data, _ in first)
    steps = {(length, following - at) for (at, length), (following, _) in pairwise(records)}
    return {length for _, length in records}, steps


def _records(contents: FileContents) -> Iterator[raw.Chunk]:
    """The data records, with their full addresses. Every record is checked on the way."""
    offset, has_ended = 0, False
    for token in _ITEM.finditer(contents.source.text):
        if token["comment"]:
            continue
        if not _RECORD.fullmatch(token[0]):
            hint = "a record is `:` and pairs of hexadecimal digits; the file may be cut short"
            raise contents.error("this is not a whole record of Intel HEX", token, hint)
        record = bytes.fromhex(token[0][1:])
        length, kind, data = record[0], record[3], record[4:-1]
        if length != len(data):
            message = f"this record announces {plural(length, 'byte')}, but has {len(data)}"
            raise contents.error(message, token, "the file may be cut short")
        if sum(record) % 256:
            message = f"the checksum should be {_checksum(record[:-1]):02X}"
            raise contents.error(message, token, "the record is damaged, or was edited")
        if has_ended and kind != _END:
            raise contents.error("this follows the end record", token, "were two files joined?")
        if kind == _DATA:
            if data:
                yield offset + int.from_bytes(record[1:3]), data, token
        elif kind in _SHIFTS and length == 2:
            offset = int.from_bytes(data) << _SHIFTS[kind]
        elif kind == _END:
            has_ended = True
        elif kind not in _ENTRY_POINTS:
            raise contents.error(f"there is no record of type {kind:02X} and this length", token)
    if not has_ended:
        hint = "the last line should be :00000001FF"
        raise contents.error("the file has no end record: it is cut short", None, hint)


def _lines(chunks: Iterable[tuple[int, bytes]]) -> Iterator[str]:
    """The records for data at these addresses, with one more wherever a new 64 KB begins."""
    page = 0
    for address, data in chunks:
        if address >> 16 != page:
            page = address >> 16
            yield _line(_LINEAR, 0, page.to_bytes(2))
        yield _line(_DATA, address & 0xFFFF, data)
    yield _line(_END, 0, b"")


def _line(kind: int, address: int, data: bytes) -> str:
    record = bytes([len(data), *address.to_bytes(2), kind]) + data
    return f":{record.hex().upper()}{_checksum(record):02X}"


def _checksum(record: bytes) -> int:
    return -sum(record) % 256
