"""What the test bench does as the host: the lines of its `jobs.txt`.

Each line is a letter and two numbers, which `verilog/ucurve_bench.v` explains: W writes through the
host port, R reads, F feeds the core's own I/O, and S starts a run.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..isa import Entry, Image, KummerTarget, Location
from ..isa.memory import KEY

JOBS = "jobs.txt"
LANE_BITS = 32
# An address on the host port has three fields: the memory, the word, and the lane of that word.
WORD_SHIFT = 3
_MEMORY_SHIFT = 19
_FEED_BITS = 64
_INTERRUPT_PORT = 0x100
"""An F line with this port number gives the cycle of an interrupt, and not a value to read."""


class Lane(NamedTuple):
    """The part of a value that one transfer through the host port carries."""

    address: int
    low_bit: int
    bits: int


def results_of(entry: Entry) -> dict[str, Location]:
    """The locations that the host reads after a run, by how a message names them."""
    outputs = {f"the output `{p.name}`": p.location for p in entry.outputs if p.location}
    return ({"the status": entry.status} if entry.status else {}) | outputs


class Host:
    """Turns an image and its jobs into transfers through the core's 32-bit host port."""

    def __init__(self, image: Image) -> None:
        self._image = image
        # The Kummer core's key register is addressed as one more memory, of 1-bit words.
        self._widths = {name: memory.width for name, memory in image.memories.items()} | {KEY: 1}
        self._numbers = {name: number for number, name in enumerate(self._widths)}

    def lanes(self, location: Location) -> list[Lane]:
        """The transfers for a location.

        Lane 0, the lowest 32 bits, comes last in each word: the host port collects the upper lanes,
        and stores the whole word when lane 0 is written.
        """
        memory, first_word, words = location
        width = self._widths[memory]
        lows = range(0, width, LANE_BITS)
        lanes: list[Lane] = []
        for word in range(words):
            address = (self._numbers[memory] << _MEMORY_SHIFT) | ((first_word + word) << WORD_SHIFT)
            for number, low in reversed(list(enumerate(lows))):
                lanes.append(
                    Lane(address | number, word * width + low, min(LANE_BITS, width - low))
                )
        return lanes

    def transfers(self, letter: str, location: Location, value: int = 0) -> Iterator[str]:
        """The lines that write a value to a location, or read it, as the letter says."""
        for address, low, bits in self.lanes(location):
            yield line(letter, address, (value >> low) % (1 << bits))

    def loading(self) -> Iterator[str]:
        """The lines that load the image into memories that hold zeros."""
        for name, memory in self._image.memories.items():
            for address, word in enumerate(memory.words):
                if word:
                    yield from self.transfers("W", Location(name, address, 1), word)

    def job(
        self, entry: Entry, inputs: Mapping[str, Any], limit: int, interrupts: Sequence[int] = ()
    ) -> Iterator[str]:
        """The lines that give a job its inputs and run it. They do not read its results."""
        target = self._image.target
        key = 0
        for port in entry.inputs:
            value, location = self._image.encoded(port, inputs[port.name]), port.location
            if location is None:  # an element of the input stream
                for low in range(0, target.slot_bits, _FEED_BITS):
                    yield line("F", 0, (value >> low) % (1 << _FEED_BITS))
            elif location.memory == KEY:
                key |= (port.wired(value) % (1 << location.words)) << location.address
            else:
                yield from self.transfers("W", location, value)
        if isinstance(target, KummerTarget):
            yield from self.transfers("W", Location(KEY, 0, target.key.bits), key)
        # Any other input is the bytes for a PicoBlaze's port, whose number ends the input's name.
        for name in sorted(inputs.keys() - {port.name for port in entry.inputs}):
            yield from (line("F", int(name[-2:], 16), byte) for byte in inputs[name])
        yield from (line("F", _INTERRUPT_PORT, min(cycle, limit)) for cycle in interrupts)
        yield line("S", entry.address, limit)


def line(letter: str, first: int, second: int) -> str:
    """One line of `jobs.txt`. The second number is capped at what the bench can read."""
    return f"{letter} {first:x} {min(second, (1 << _FEED_BITS) - 1):x}\n"
