"""The `.mem` of Xilinx's updatemem and data2mem. Its layout must match the design's memory map."""

from collections.abc import Iterator
from math import ceil

from ...diagnostics import UserError
from ...isa import Memory
from . import raw, readmem
from .contents import FileContents

_NIBBLES = {
    "plain": bytes(range(256)),
    "swapped": bytes((byte >> 4) | ((byte << 4) & 0xF0) for byte in range(256)),
}


def write(
    memory: Memory,
    addresses: str = "word",
    order: raw.Order = "big",
    nibbles: str = "plain",
    base: int = 0,
) -> Iterator[str]:
    size = raw.bytes_per_word(memory.width)
    if (addresses, order, nibbles) == ("word", "big", "plain"):
        words = readmem.write_hex(memory)
    else:
        words = (w.translate(_NIBBLES[nibbles]).hex().upper() for w in raw.write(memory, order))
    if addresses == "word":
        yield f"@{base:08X}"
        yield from words
    else:
        yield from (f"@{base + index * size:08X} {word}" for index, word in enumerate(words))


def read(
    contents: FileContents,
    addresses: str | None = None,
    order: raw.Order = "big",
    nibbles: str = "plain",
    base: int = 0,
) -> None:
    if addresses is None:
        require_word_addresses(contents)
    if addresses == "byte" or (order, nibbles) != ("big", "plain"):
        raw.read_chunks(contents, _chunks(contents, addresses == "byte", nibbles, base), order)
        return
    readmem.read_words(contents, 16, base)
    if addresses is None and readmem.are_bytes(contents):
        message = f"{contents.source.name} is ambiguous: its bytes may be words or parts of words"
        raise UserError(message, hint="add addresses=word, or addresses=byte and an `order`")


def require_word_addresses(contents: FileContents) -> None:
    """Refuses a file whose `@` addresses seem to count bytes, and not words.

    A block is an address and the values after it. The addresses seem to count bytes if each block
    begins right after the bytes of the block before, as in `@0 AABB @2 CCDD @4 EEFF`.
    """
    blocks = 0
    in_bytes = in_words = 0  # the address that the values have come to, counted in each way
    for token in readmem.words_and_addresses(contents):
        if not token[0].startswith("@"):
            in_bytes += ceil(len(token[0]) / 2)
            in_words += 1
            continue
        address = readmem.address_in(contents, token, 0)
        if blocks and (address != in_bytes or address == in_words):
            return
        blocks += 1
        in_bytes = in_words = address
    hint = "use --from xilinx-mem:addresses=byte,order=little or big; --from memh leaves gaps"
    if blocks > 2:
        message = f"{contents.source.name} is ambiguous: its addresses seem to count bytes"
        raise UserError(message, hint=hint)
    if blocks == 2:  # which may well be chance
        contents.warn("the addresses are read as counting words, but may count bytes", None, hint)


def _chunks(contents: FileContents, in_bytes: bool, nibbles: str, base: int) -> Iterator[raw.Chunk]:
    """The values as pieces of a stream of bytes. An odd number of digits gains a leading 0."""
    step = 1 if in_bytes else raw.bytes_per_word(contents.width or 0)
    address = 0
    for token in readmem.words_and_addresses(contents):
        if token[0].startswith("@"):
            address = step * readmem.address_in(contents, token, base)
            continue
        digits = token[0].lower().removeprefix("0x").replace("_", "")
        size = ceil(len(digits) / 2)
        chunk = contents.number(token, 16).to_bytes(size, "big")
        yield address, chunk.translate(_NIBBLES[nibbles]), token
        address += size
