"""Spreads a memory over a grid of a vendor's block RAMs.

A *lane* is a column of the grid, and holds one slice of every word's bits. A *row* holds one range
of addresses. For example, 2,048 words of 36 bits in blocks of 1,024 by 18 take two rows of two
lanes.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import ceil, prod
from typing import NamedTuple, Protocol

from ...diagnostics import UserError
from .modules import HdlModule
from .rendering import rendered

_MOST_BLOCKS = 4096


class Signals(NamedTuple):
    """What one block is connected to, in Verilog. Its data wires are in the order of its pins."""

    read_address: str
    write_address: str
    write: str
    data_in: str
    data_out: str


class BlockShape(Protocol):
    """A primitive, set to one width."""

    @property
    def primitive(self) -> str: ...

    @property
    def address_bits(self) -> int: ...

    @property
    def pin_count(self) -> int:
        """The number of data pins, which a lane need not all use."""
        ...

    @property
    def wiring(self) -> Sequence[int]:
        """The data pin of each bit of a lane."""
        ...

    def parameters(self, words: Sequence[int]) -> Mapping[str, object]:
        """The parameters of a block that holds these words."""
        ...

    def pins(self, signals: Signals) -> Mapping[str, str]:
        """The Verilog expression on each pin of a block."""
        ...


class _Block(NamedTuple):
    name: str
    parameters: Mapping[str, object]
    pins: Mapping[str, str]


def write_blocks(module: HdlModule, shapes: Sequence[BlockShape]) -> Iterator[bytes]:
    """Writes a module of block RAMs, in the first of the shapes that takes the fewest."""

    def grid(shape: BlockShape) -> tuple[int, int]:
        rows = ceil(module.depth / (1 << shape.address_bits))
        lanes = ceil(module.width / len(shape.wiring))
        return rows, lanes

    shape = min(shapes, key=lambda shape: prod(grid(shape)))
    rows, lanes = grid(shape)
    width = len(shape.wiring)
    if rows * lanes > _MOST_BLOCKS:
        raise UserError(f"this memory needs more than the limit of {_MOST_BLOCKS:,} block RAMs")
    # The bits of a word that each lane holds.
    held = [range(low, min(low + width, module.width)) for low in range(0, module.width, width)]

    def data_in(bits: range) -> str:
        sources = dict(zip(shape.wiring, bits, strict=False)) if module.is_ram else {}
        return _gathered("write_data", [sources.get(pin) for pin in range(shape.pin_count)])

    def data_out(row: int, lane: int) -> str:
        return _gathered(f"out_{row}_{lane}", shape.wiring[: len(held[lane])])

    blocks = (_block(module, shape, row, lane) for row in range(rows) for lane in range(lanes))
    return rendered(
        "blocks.v",
        module=module,
        shape=shape,
        rows=range(rows),
        lanes=held,
        blocks=blocks,
        data_in=data_in,
        data_out=data_out,
    )


def packed(values: Sequence[int], bits: int) -> int:
    """Joins values of so many bits into one number, with the first in the lowest bits."""
    return sum(value << (index * bits) for index, value in enumerate(values))


def sliced(value: int, bits: int, count: int) -> list[str]:
    """Cuts a number into `count` pieces of so many bits, in hexadecimal, the lowest first."""
    mask = (1 << bits) - 1
    return [f"{(value >> (index * bits)) & mask:0{bits // 4}X}" for index in range(count)]


def _block(module: HdlModule, shape: BlockShape, row: int, lane: int) -> _Block:
    bits, width = shape.address_bits, len(shape.wiring)
    words = module.memory.words[row << bits : (row + 1) << bits]
    write = "write" if module.is_ram else "1'b0"
    if module.is_ram and module.address_bits > bits:
        top = module.address_bits - 1
        write = f"write && write_address[{top}:{bits}] == {top + 1 - bits}'d{row}"
    signals = Signals("read_at", "write_at", write, f"in_{lane}", f"out_{row}_{lane}")
    mask = (1 << width) - 1
    parameters = shape.parameters([(word >> (lane * width)) & mask for word in words])
    return _Block(f"block_{row}_{lane}", parameters, shape.pins(signals))


def _gathered(wire: str, bits: Sequence[int | None]) -> str:
    """A Verilog concatenation of these bits of a wire, which are listed from the lowest up.

    None stands for 0. Neighbours are merged: [0, 1, 2, None] gives `{1'b0, wire[2:0]}`.
    """

    def run_of(item: tuple[int, int | None]) -> int | None:
        position, bit = item
        return None if bit is None else bit - position  # constant along ascending bits

    parts: list[str] = []
    for _, items in groupby(enumerate(bits), run_of):
        run = [bit for _, bit in items]
        if run[0] is None:
            parts.append(f"{len(run)}'b0")
        elif len(run) == 1:
            parts.append(f"{wire}[{run[0]}]")
        else:
            parts.append(f"{wire}[{run[-1]}:{run[0]}]")
    if len(parts) == 1:
        return parts[0]
    return "{" + ", ".join(reversed(parts)) + "}"
