"""A memory as a module of HDL, with its contents inline."""

from collections.abc import Iterator
from typing import NamedTuple

from ...diagnostics import plural
from ...isa import Memory
from . import readmem
from .rendering import identifier, rendered


class HdlModule(NamedTuple):
    """A memory, with what the templates of HDL ask about it."""

    name: str
    memory: Memory
    is_ram: bool

    @staticmethod
    def of(memory: Memory, prefix: str, name: str, is_ram: bool) -> "HdlModule":
        """The module for a memory. Its name ends in `rom` or `ram`, so that it is no keyword."""
        kind = "ram" if is_ram else "rom"
        parts = [part for part in (prefix, *identifier(name).lower().split("_")) if part]
        if not parts or parts[-1] != kind:
            parts.append(kind)
        if parts[0][0].isdigit():
            parts.insert(0, kind)
        return HdlModule("_".join(parts), memory, is_ram)

    @property
    def width(self) -> int:
        return self.memory.width

    @property
    def depth(self) -> int:
        return len(self.memory.words)

    @property
    def size(self) -> str:
        return f"{plural(self.depth, 'word')} of {plural(self.width, 'bit')}"

    @property
    def address_bits(self) -> int:
        return max(1, (self.depth - 1).bit_length())


def write_verilog(module: HdlModule) -> Iterator[bytes]:
    return rendered("memory.v", module=module, words=enumerate(readmem.write_hex(module.memory)))


def write_vhdl(module: HdlModule) -> Iterator[bytes]:
    # The words are in binary, since a hexadecimal literal of VHDL-93 has a multiple of 4 bits.
    words = _not_zero(readmem.write_binary(module.memory))
    return rendered("memory.vhd", module=module, words=words)


def write_logic(module: HdlModule) -> Iterator[bytes]:
    return rendered("logic.v", module=module, words=_not_zero(readmem.write_hex(module.memory)))


def _not_zero(words: Iterator[str]) -> Iterator[tuple[int, str]]:
    return ((address, word) for address, word in enumerate(words) if word.strip("0"))
