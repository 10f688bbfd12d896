"""The data path, and the host that loads a job and collects its results."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from ...isa import Entry, Image, Location, Memory, Port
from ...isa.faults import Fault
from ...isa.kummer.arithmetic import Arithmetic, swapped
from ...isa.kummer.instructions import Mode, Unit, UnitKind
from ...isa.kummer.target import KEY, KummerTarget
from ..result import Result
from .controller import Transfer, trace

Value = int | None
"""None was never written, or comes from what was not. An idle cluster may compute on that."""


class _Cluster:
    def __init__(self, memory: Memory, words_per_element: int) -> None:
        self._words: list[Value] = [
            word if address in memory.written else None for address, word in enumerate(memory.words)
        ]
        self._size = words_per_element
        self._width = memory.width
        self._mask = (1 << memory.width) - 1

    def load(self, address: int) -> Value:
        value = 0
        for word in reversed(self._words[address : address + self._size]):
            if word is None:
                return None
            value = value << self._width | word
        return value

    def store(self, address: int, value: Value) -> None:
        for place in range(address, address + self._size):
            self._words[place] = value and value & self._mask
            value = value and value >> self._width


class KummerCore:
    def __init__(self, image: Image[KummerTarget]) -> None:
        self._image = image
        self._target = target = image.target
        self._arithmetic = image.field and Arithmetic(image.field.modulus, target.slot_bits)
        self._named = {
            name: _Cluster(image.memories[name], target.words_per_slot)
            for name in target.data_memories
        }
        self._clusters = list(self._named.values())
        self._key = 0
        self._trace = cache(partial(trace, image))

    def run(self, entry: Entry, inputs: Mapping[str, int], max_cycles: int) -> Result:
        self._key = 0
        for port in entry.inputs:
            self._load(port, inputs[port.name])
        timing = self._trace(entry.address)
        if timing.cycles > max_cycles:
            timing = self._trace(entry.address, max_cycles)
        pipelines: defaultdict[Unit, deque[Sequence[Sequence[Value]]]] = defaultdict(deque)
        for transfer in timing.transfers:
            if transfer.modes is None:
                for cluster, results in zip(self._clusters, pipelines[transfer.unit].popleft()):  # noqa: B905
                    for place, result in zip(transfer.places, results):  # noqa: B905
                        cluster.store(place, result)
                continue
            try:
                pipelines[transfer.unit].append(self._compute(transfer, transfer.modes))
            except Fault as fault:
                return self._error(str(fault), transfer.cycle, transfer.address)
        if timing.error:
            return self._error(timing.error, timing.cycles, timing.address)
        try:
            return Result("ok", {p.name: self._collect(p) for p in entry.outputs}, timing.cycles)
        except Fault as fault:
            return self._error(str(fault), timing.cycles, timing.address)

    def constant_cycles(self, entry: Entry) -> int | None:
        timing = self._trace(entry.address)
        return None if timing.error else timing.cycles

    def clobbered(self, entry: Entry) -> list[Location]:
        transfers = self._trace(entry.address).transfers
        written = sorted({place for t in transfers if t.modes is None for place in t.places})
        clusters = range(self._target.clusters)
        return [self._target.location(place, cluster) for cluster in clusters for place in written]

    def _load(self, port: Port, value: int) -> None:
        assert port.location
        memory, address, words = port.location
        if memory == KEY:
            self._key |= (value >> port.shift) % (1 << words) << address
        else:
            self._named[memory].store(address, self._image.encoded(port, value))

    def _collect(self, port: Port) -> int:
        assert port.location
        cluster = self._named.get(port.location.memory)
        if not cluster or (value := cluster.load(port.location.address)) is None:
            place = self._target.name_of(port.location)
            raise Fault(f"the output `{port.name}` in {place} was never given a value")
        return self._image.encoded(port, value, -1)

    def _compute(self, read: Transfer, modes: tuple[Mode, ...]) -> Sequence[Sequence[Value]]:
        first, second = read.places
        pairs = [(cluster.load(first), cluster.load(second)) for cluster in self._clusters]
        if all(None in pair for pair in pairs):
            place = read.places[pairs[0].index(None)]
            raise Fault(f"read of the element at {place}, which was never given a value")
        if read.unit.kind is UnitKind.CSWAP:
            # Below the key there are zeros, so the current bit is 0 once the key is done.
            bits = self._key << 2 >> self._target.key.bits + 1 - read.advances
            version = self._target.units.cswap
            return swapped(version, Mode.CS1 in modes, bits & 1, bits >> 1 & 1, pairs)
        operation = self._operation(read.unit.kind, modes)
        return [(None if a is None or b is None else operation(a, b),) for a, b in pairs]

    def _operation(self, kind: UnitKind, modes: tuple[Mode, ...]) -> Callable[[int, int], int]:
        if not (arithmetic := self._arithmetic):
            raise Fault("the units have no modulus: name one with `.curve` or `.prime`")
        if kind is UnitKind.MULT:
            return arithmetic.multiply
        return arithmetic.subtract if modes else arithmetic.add

    def _error(self, message: str, cycles: int, address: int) -> Result:
        return Result("error", {}, cycles, message, address, self._image.origins.get(address))
