"""The probe of a PicoBlaze alone. It has no peripheral but the job's values, and no interrupt."""

from collections.abc import Mapping, Sequence
from zlib import crc32

from ...isa import Entry, Image, Location, PicoblazeTarget
from ...isa.picoblaze.target import CLOCKS
from ..probing import Checkpoint, Probe, ProbedStep, Storage
from .core import PicoblazeCore
from .footprints import ControllerFootprints
from .peripheral import Peripheral
from .ports import fed_values

WRITES = "writes"
"""The name of an extra output: the CRC-32 of all that the ports were given, in order."""


class PicoblazeProbe(PicoblazeCore, Probe):
    def __init__(self, image: Image[PicoblazeTarget]) -> None:
        super().__init__(image)
        self._footprints = ControllerFootprints(self, image.target)
        self.read = self._read
        self.write = lambda port, value, _: self._write(f"out_{port:02X}", value)
        self.write_constant = lambda port, value, _: self._write(f"outk_{port:X}", value)
        self.load_job(image.entries[0], {})

    def load_job(self, entry: Entry, inputs: Mapping[str, int | Sequence[int]]) -> None:
        self.reset(entry)
        self._entry, self._cycle = entry, 0
        self._fed = fed_values(inputs)
        self._taken: dict[int, int] = {}
        """How many values each port has given."""
        self._written = {WRITES: 0}

    @property
    def cycle(self) -> int:
        return self._cycle

    @property
    def has_ended(self) -> bool:
        return self.pc < 0

    @property
    def point(self) -> tuple[int, object]:
        return self.pc, self.calls

    @property
    def control(self) -> tuple[object, ...]:
        return self.contents, self._cycle, dict(self._taken), dict(self._written)

    def checkpoint(self) -> Checkpoint:
        return self.control, self._entry, self._fed

    def restore(self, checkpoint: Checkpoint) -> None:
        control, self._entry, self._fed = checkpoint
        self.contents, self._cycle, taken, written = control
        self._taken, self._written = dict(taken), dict(written)

    def run_until(self, cycle: int) -> None:
        no_peripheral = Peripheral()
        while not self.has_ended and self._cycle < cycle:
            self._run_blocks(no_peripheral, cycle)
            if not self.has_ended and self._cycle < cycle:
                self._run_one()

    def step(self) -> ProbedStep:
        return self._footprints.step(self._cycle, self.pc % len(self._words), self._run_one)

    def skip(self) -> None:
        self.pass_over()
        self._cycle += CLOCKS

    def inspect(self, place: Storage) -> int:
        return self._footprints.inspect(place)

    def alter(self, place: Storage, value: int) -> None:
        self._footprints.alter(place, value)

    def width(self, place: Storage) -> int:
        return self._footprints.width(place)

    def place_at(self, location: Location) -> Storage:
        return Storage(location.memory, location.address)

    def _outputs(self) -> dict[str, int]:
        return dict(sorted(self._written.items()))

    def _run_one(self) -> None:
        self.pc = self.steps[self.pc][0](self._cycle)
        self._cycle += CLOCKS

    def _read(self, port: int, cycle: int) -> int:
        values, taken = self._fed.get(port, [0]), self._taken.get(port, 0)
        if taken + 1 < len(values):
            self._taken[port] = taken + 1
        return values[taken]

    def _write(self, name: str, value: int) -> None:
        self._written[name] = value
        self._written[WRITES] = crc32(f"{name}={value};".encode(), self._written[WRITES])
