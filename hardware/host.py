"""What the test bench does as the host: the lines of its `jobs.txt`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..isa import Entry, Image, KummerTarget, Location
from ..isa.memory import KEY

JOBS = "jobs.txt"
LANE_BITS = 32
_FEED_BITS = 64
_INTERRUPT_PORT = 0x100


def results_of(entry: Entry) -> dict[str, Location]:
    """What the host reads after a run."""
    outputs = {f"the output `{p.name}`": p.location for p in entry.outputs if p.location}
    return ({"the status": entry.status} if entry.status else {}) | outputs


class Host:
    def __init__(self, image: Image) -> None:
        self._image = image
        self._widths = {name: memory.width for name, memory in image.memories.items()} | {KEY: 1}
        self._numbers = {name: number for number, name in enumerate(self._widths)}

    def lanes(self, location: Location) -> list[tuple[int, int, int]]:
        """For each transfer: its address, and the lowest and the number of the value's bits."""
        memory, first, words = location
        width, number = self._widths[memory], self._numbers[memory]
        return [
            (number << 19 | first + n << 3 | lane, n * width + low, min(LANE_BITS, width - low))
            for n in range(words)
            for lane, low in reversed(list(enumerate(range(0, width, LANE_BITS))))
        ]

    def transfers(self, letter: str, location: Location, value: int = 0) -> Iterator[str]:
        for address, low, bits in self.lanes(location):
            yield line(letter, address, (value >> low) % (1 << bits))

    def loading(self) -> Iterator[str]:
        """Into memories that hold zeros."""
        for name, memory in self._image.memories.items():
            for address, word in enumerate(memory.words):
                yield from self.transfers("W", Location(name, address, 1), word) if word else ()

    def job(
        self, entry: Entry, inputs: Mapping[str, Any], limit: int, interrupts: Sequence[int] = ()
    ) -> Iterator[str]:
        """Up to the end of its run."""
        target, key = self._image.target, 0
        for port in entry.inputs:
            value, location = self._image.encoded(port, inputs[port.name]), port.location
            if location is None:
                for low in range(0, target.slot_bits, _FEED_BITS):
                    yield line("F", 0, (value >> low) % (1 << _FEED_BITS))
            elif location.memory == KEY:
                key |= port.wired(value) % (1 << location.words) << location.address
            else:
                yield from self.transfers("W", location, value)
        if isinstance(target, KummerTarget):
            yield from self.transfers("W", Location(KEY, 0, target.key.bits), key)
        for name in sorted(inputs.keys() - {port.name for port in entry.inputs}):
            yield from (line("F", int(name[-2:], 16), byte) for byte in inputs[name])
        yield from (line("F", _INTERRUPT_PORT, min(cycle, limit)) for cycle in interrupts)
        yield line("S", entry.address, limit)


def line(letter: str, first: int, second: int) -> str:
    return f"{letter} {first:x} {min(second, (1 << _FEED_BITS) - 1):x}\n"
