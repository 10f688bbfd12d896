"""Spreads a memory over a vendor's block RAMs: lanes side by side, and rows one after another."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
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
    def pin_count(self) -> int: ...

    @property
    def wiring(self) -> Sequence[int]:
        """The data pin of each bit of a lane."""
        ...

    def parameters(self, words: Sequence[int]) -> Mapping[str, object]: ...

    def pins(self, signals: Signals) -> Mapping[str, str]: ...


class _Block(NamedTuple):
    name: str
    parameters: Mapping[str, object]
    pins: Mapping[str, str]


def write_blocks(module: HdlModule, shapes: Sequence[BlockShape]) -> Iterator[bytes]:
    """In the shape that takes the fewest blocks; of those, in the first."""

    def grid(shape: BlockShape) -> tuple[int, int]:
        return -(-module.depth >> shape.address_bits), -(-module.width // len(shape.wiring))

    shape = min(shapes, key=lambda shape: grid(shape)[0] * grid(shape)[1])
    (rows, lanes), width = grid(shape), len(shape.wiring)
    if rows * lanes > _MOST_BLOCKS:
        raise UserError(f"this memory needs more than the limit of {_MOST_BLOCKS:,} block RAMs")
    held = [range(low, min(low + width, module.width)) for low in range(0, module.width, width)]

    def data_in(bits: range) -> str:
        sources = dict(zip(shape.wiring, bits if module.is_ram else (), strict=False))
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
    """The first value is in the lowest bits."""
    return sum(value << index * bits for index, value in enumerate(values))


def sliced(value: int, bits: int, count: int) -> list[str]:
    """In hexadecimal, the lowest bits first."""
    return [f"{value >> index * bits & (1 << bits) - 1:0{bits // 4}X}" for index in range(count)]


def _block(module: HdlModule, shape: BlockShape, row: int, lane: int) -> _Block:
    bits, width = shape.address_bits, len(shape.wiring)
    words = module.memory.words[row << bits : row + 1 << bits]
    write = "write" if module.is_ram else "1'b0"
    if module.is_ram and module.address_bits > bits:
        top = module.address_bits - 1
        write = f"write && write_address[{top}:{bits}] == {top + 1 - bits}'d{row}"
    signals = Signals("read_at", "write_at", write, f"in_{lane}", f"out_{row}_{lane}")
    parameters = shape.parameters([word >> lane * width & (1 << width) - 1 for word in words])
    return _Block(f"block_{row}_{lane}", parameters, shape.pins(signals))


def _gathered(wire: str, bits: Sequence[int | None]) -> str:
    """Verilog for these bits of a wire, the lowest first. None stands for 0."""
    parts: list[str] = []
    runs = groupby(enumerate(bits), lambda pair: None if pair[1] is None else pair[1] - pair[0])
    for run in ([bit for _, bit in group] for _, group in runs):
        if run[0] is None:
            parts.insert(0, f"{len(run)}'b0")
        else:
            parts.insert(0, f"{wire}[{run[-1]}:{run[0]}]" if run[1:] else f"{wire}[{run[0]}]")
    return f"{{{', '.join(parts)}}}" if parts[1:] else parts[0]
