"""A Kummer core's datapath, and the host that loads a job and collects its results."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from ...isa import Entry, Image, Location, Port
from ...isa.kummer.arithmetic import arithmetic, operation_name, swapped
from ...isa.kummer.instructions import Unit, UnitKind, UnitMode
from ...isa.kummer.target import KummerTarget
from ...isa.memory import KEY
from ...isa.refusals import Fault
from ..result import Result
from ..tracing import Executed, Listener
from .controller import KEY_PADDING, RunTiming, Transfer, key_shift, timing_of
from .memory import ElementMemory, Value

if TYPE_CHECKING:
    from .compiled import CompiledRun

Pairs = Sequence[Sequence[Value]]
"""The operands, or the results, of each cluster."""


def key_of(entry: Entry, inputs: Mapping[str, int]) -> int:
    """What the host loads into the key register."""
    key = 0
    for port in entry.inputs:
        if (place := port.location) and place.memory == KEY:
            bits = port.wired(inputs[port.name]) % (1 << place.words)
            key |= bits << place.address
    return key


class KummerCore:
    """A `Core` that carries out the transfers which the controller's run has listed."""

    def __init__(self, image: Image[KummerTarget]) -> None:
        self._image = image
        self._target = target = image.target
        self._memories = {
            name: ElementMemory(image.memories[name], target.words_per_slot)
            for name in target.data_memories
        }
        self._clusters = list(self._memories.values())
        self._pipelines = {unit: deque[Pairs]() for unit in target.all_units}
        """The results in flight in each unit, the oldest first."""
        self._key = 0
        self.timing = cache(partial(timing_of, image))
        self._operation = cache(self._operation)
        self._compiled = cache(self._compiled)

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, int],
        max_cycles: int,
        listener: Listener | None = None,
    ) -> Result:
        self._load_all(entry, inputs)
        timing = self.timing(entry.address)
        if timing.cycles > max_cycles:
            timing = self.timing(entry.address, max_cycles)
        if listener:
            transfers = self._followed(timing, listener)
        elif not timing.fault and self._run_compiled(entry.address):
            transfers = ()
        else:
            transfers = timing.transfers
        for transfer in transfers:
            try:
                self._carry_out(transfer)
            except Fault as fault:
                return self._error(str(fault), transfer.cycle, transfer.address)
        try:
            if timing.error:
                raise Fault(timing.error)
            return Result("ok", {p.name: self._collect(p) for p in entry.outputs}, timing.cycles)
        except Fault as fault:
            return self._error(str(fault), timing.cycles, timing.address)

    def peek(self, location: Location) -> int | None:
        memory = self._memories.get(location.memory)
        return memory.load(location.address) if memory else None

    def constant_cycles(self, entry: Entry) -> int | None:
        timing = self.timing(entry.address)
        return None if timing.error else timing.cycles

    def certain_error(self, entry: Entry) -> Result | None:
        timing = self.timing(entry.address)
        return self._error(timing.error, timing.cycles, timing.address) if timing.error else None

    def clobbered(self, entry: Entry) -> list[Location]:
        written = self.timing(entry.address).written_places
        clusters = range(self._target.clusters)
        return [self._target.location(place, cluster) for cluster in clusters for place in written]

    def _run_compiled(self, address: int) -> bool:
        """Runs the job as compiled code. Returns False, with nothing changed, if it cannot."""
        compiled = self._compiled(address)
        return compiled is not None and compiled.run(self._clusters, self._key)

    def _compiled(self, address: int) -> "CompiledRun | None":
        from .compiled import compile_run  # gmpy2 is slow to import

        return compile_run(self._image, self.timing(address))

    def _followed(self, timing: RunTiming, listener: Listener) -> Iterator[Transfer]:
        """Yields the transfers, and tells the listener of each instruction once it is done."""
        transfers = {transfer.cycle: transfer for transfer in timing.transfers}
        for cycle, address in timing.steps.items():
            if transfer := transfers.pop(cycle, None):
                yield transfer
            stored = self._stored_by(transfer) if transfer and transfer.modes is None else {}
            listener(Executed(cycle, address, stored))
        yield from transfers.values()  # of an instruction that broke a rule

    def _stored_by(self, write: Transfer) -> dict[str, Value]:
        """The values that a WRITE has stored, by the names of their places.

        If a swap writes one address twice, the name of the second place ends in `'`.
        """
        stored: dict[str, Value] = {}
        for name, memory in self._memories.items():
            for place in write.places:
                label = f"{name}[{place}]"
                if label in stored:
                    label += "'"
                stored[label] = memory.load(place)
        return stored

    def _load_all(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self._key = key_of(entry, inputs)
        for pipeline in self._pipelines.values():
            pipeline.clear()
        for port in entry.inputs:
            if (place := port.location) and place.memory != KEY:
                value = self._image.encoded(port, inputs[port.name])
                self._memories[place.memory].store(place.address, value)

    def _collect(self, port: Port) -> int:
        assert port.location
        if (value := self.peek(port.location)) is None:
            place = self._target.name_of(port.location)
            raise Fault(f"the output `{port.name}` in {place} was never given a value")
        return self._image.encoded(port, value, -1)

    def _carry_out(self, transfer: Transfer) -> None:
        _, _, unit, places, modes, advances = transfer
        if modes is None:  # a WRITE
            by_cluster = self._pipelines[unit].popleft()
            for memory, results in zip(self._clusters, by_cluster, strict=True):
                for index, place in enumerate(places):
                    memory.store(place, results[index])
            return
        pairs = [(memory.load(places[0]), memory.load(places[1])) for memory in self._clusters]
        if None in pairs[0] and None in pairs[-1]:  # one of two clusters may be idle
            place = places[pairs[0].index(None)]
            raise Fault(f"read of the element at {place}, which was never given a value")
        self._pipelines[unit].append(self._operation(unit, modes)(pairs, advances))

    def _operation(self, unit: Unit, modes: tuple[UnitMode, ...]) -> Callable[[Pairs, int], Pairs]:
        """What a READ starts: a function of the operands, and of the key's advances so far."""
        if unit.kind is UnitKind.CSWAP:
            return partial(self._swap, UnitMode.CS1 in modes)
        if not self._image.field:
            raise Fault("the units have no modulus: name one with `.curve` or `.prime`")
        functions = arithmetic(self._image.field.modulus, self._target.slot_bits)
        compute = getattr(functions, operation_name(unit.kind, modes))
        return lambda pairs, _: [
            (None if a is None or b is None else compute(a, b),) for a, b in pairs
        ]

    def _swap(self, is_cs1: bool, pairs: Pairs, advances: int) -> Pairs:
        bits = self._key_bits(advances)
        bit, previous_bit = bits & 1, (bits >> 1) & 1
        return swapped(self._target.units.cswap, is_cs1, bit, previous_bit, pairs)

    def _key_bits(self, advances: int) -> int:
        """The key's bits down to the current one, which is the lowest. Zeros follow the key."""
        return (self._key << KEY_PADDING) >> key_shift(self._target, advances)

    def _error(self, message: str, cycles: int, address: int) -> Result:
        return Result("error", {}, cycles, message, address, self._image.origins.get(address))
