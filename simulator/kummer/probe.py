"""The probe of a Kummer core."""

from bisect import bisect_left
from collections import deque
from collections.abc import Mapping, Set
from functools import cache

from ...isa import Entry, Image, Location
from ...isa.kummer.instructions import KummerInstruction, KummerOpcode, UnitKind, UnitMode
from ...isa.kummer.target import KummerTarget
from ...isa.memory import KEY
from ..fetching import Fetcher
from ..probing import Access, Checkpoint, Probe, ProbedStep, Storage, powered_up
from .controller import RunTiming, Transfer, timing_of
from .core import KummerCore

_KEY = Storage(KEY)


class _Timeline:
    """A `RunTiming` with the indexes that let a probe stop and resume in any cycle."""

    def __init__(self, timing: RunTiming, skipped: Set[int] = frozenset()) -> None:
        self.timing = timing
        self.skipped = skipped
        """The cycles of the skipped instructions that changed the controller's course."""
        self.transfer_at = {transfer.cycle: transfer for transfer in timing.transfers}
        self._transfer_cycles = list(self.transfer_at)
        self._boundaries = [*timing.steps, timing.cycles]
        swaps = [
            t for t in timing.transfers if t.unit.kind is UnitKind.CSWAP and t.modes is not None
        ]
        self.first_uses = {swap.advances: swap for swap in reversed(swaps)}
        """The first swap that uses each bit of the key, by the advances before that bit."""

    def boundary(self, cycle: int) -> int:
        """The first cycle at or after `cycle` in which an instruction starts, or the run's end."""
        return self._boundaries[bisect_left(self._boundaries, min(cycle, self.timing.cycles))]

    def between(self, start: int, end: int) -> list[Transfer]:
        cycles = self._transfer_cycles
        return self.timing.transfers[bisect_left(cycles, start) : bisect_left(cycles, end)]


class KummerProbe(KummerCore, Probe):
    def __init__(self, image: Image[KummerTarget]) -> None:
        super().__init__(powered_up(image))
        self.presets = frozenset(
            Storage(name, address)
            for name in self._memories
            for address in image.memories[name].written
        )
        self._rom = Fetcher[KummerInstruction](image)
        self._timeline_from = cache(lambda address: _Timeline(self.timing(address)))
        self._is_missteered = False
        self.load_job(Entry("", image.entries[0].address), {})

    def load_job(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self._load_all(entry, inputs)
        self._entry = entry
        self._timeline = self._timeline_from(entry.address)
        self._cycle = 0

    @property
    def cycle(self) -> int:
        return self._cycle

    @property
    def has_ended(self) -> bool:
        return self._cycle == self._timeline.timing.cycles and not self._timeline.timing.fault

    @property
    def point(self) -> tuple[int, object]:
        return self._timeline.timing.steps.get(self._cycle, 0), ()

    @property
    def control(self) -> tuple[object, ...]:
        in_flight = list(map(tuple, self._pipelines.values()))
        return self._timeline, self._cycle, self._key, in_flight

    def checkpoint(self) -> Checkpoint:
        return self.control, self._entry, [memory.contents for memory in self._clusters]

    def restore(self, checkpoint: Checkpoint) -> None:
        control, self._entry, contents = checkpoint
        self._timeline, self._cycle, self._key, in_flight = control
        self._pipelines = dict(zip(self._pipelines, map(deque, in_flight), strict=True))
        for memory, saved in zip(self._clusters, contents, strict=True):
            memory.contents = saved

    def run_until(self, cycle: int) -> None:
        timeline, start = self._timeline, self._cycle
        self._cycle = timeline.boundary(max(cycle, start))
        for transfer in timeline.between(start, self._cycle):
            self._carry_out(transfer)
        if cycle > timeline.timing.cycles and timeline.timing.fault:
            raise timeline.timing.fault.with_traceback(None)

    def step(self) -> ProbedStep:
        cycle, address = self._cycle, self.point[0]
        transfer = self._timeline.transfer_at.get(cycle)
        reads = self._accesses(transfer) if transfer and transfer.modes is not None else ()
        self.run_until(cycle + 1)
        if not transfer:
            return ProbedStep(cycle, address)
        if not reads:
            return ProbedStep(cycle, address, writes=self._accesses(transfer))
        is_first = self._timeline.first_uses.get(transfer.advances) is transfer
        bit_of = _KEY if is_first and transfer.advances < self._target.key.bits else None
        steered_by = _KEY if transfer.unit.kind is UnitKind.CSWAP else None
        return ProbedStep(cycle, address, reads, bit_of=bit_of, steered_by=steered_by)

    def skip(self) -> None:
        """Skips an instruction. A unit whose READ is skipped gives zeros."""
        form = self._rom.fetch(self.point[0]).form
        if form.unit and form.opcode is KummerOpcode.READ:
            self._pipelines[form.unit].append([(0, 0)] * len(self._clusters))
        elif form.unit:
            self._pipelines[form.unit].popleft()
        if form.opcode in (KummerOpcode.JUMP, KummerOpcode.END) or UnitMode.ADVANCE in form.modes:
            # The controller takes another course from here. The timing is worked out from the
            # start of the run, so it must know of earlier skips too.
            skipped = self._timeline.skipped | {self._cycle}
            timing = timing_of(self._image, self._entry.address, skipped=skipped)
            self._timeline = _Timeline(timing, skipped)
        self._cycle = self._timeline.boundary(self._cycle + 1)

    def misread(self, step: ProbedStep) -> None:
        """Flips the bit in the key register, so that it is wrong for all the swaps that use it."""
        advances = self._timeline.transfer_at[step.cycle].advances
        self._key ^= 1 << (self._target.key.bits - 1 - advances)
        self.step()

    def missteer(self, step: ProbedStep) -> None:
        self._is_missteered = True
        try:
            self.step()
        finally:
            self._is_missteered = False

    def inspect(self, place: Storage) -> int:
        if place.number is None:
            return self._key
        return self._memories[place.memory].load(place.number) or 0

    def alter(self, place: Storage, value: int) -> None:
        assert place.number is not None
        self._memories[place.memory].store(place.number, value)

    def width(self, place: Storage) -> int:
        return self._target.slot_bits

    def place_at(self, location: Location) -> Storage:
        return _KEY if location.memory == KEY else Storage(location.memory, location.address)

    def _outputs(self) -> dict[str, int]:
        return {port.name: self._collect(port) for port in self._entry.outputs}

    def _key_bits(self, advances: int) -> int:
        bits = super()._key_bits(advances)
        return bits ^ 1 if self._is_missteered else bits

    def _accesses(self, transfer: Transfer) -> list[Access]:
        places = [Storage(name, address) for name in self._memories for address in transfer.places]
        return [(place, self.inspect(place)) for place in places]
