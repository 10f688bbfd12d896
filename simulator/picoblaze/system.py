"""A host with several coprocessors on one bus, as Guo et al. have it.

The host works in batches: it loads every datapath, and then reads them in the same order.
"""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from ...isa import CoprocessorTarget, Entry, Image
from ...isa.picoblaze.coprocessor import DATA
from ..core import Core
from ..result import Result

Inputs = Mapping[str, int]


@dataclass(frozen=True)
class Splitting:
    """A way to share a scalar multiplication between two datapaths.

    The scalar k is split as k1 + k2, and each datapath multiplies the point by one part. The entry
    `join` then adds the two points.
    """

    scalar: str
    first_part: str
    """The name of the input that proposes the first part."""
    order: int
    join: Entry

    def parts(self, inputs: Inputs, draw: Callable[[int], int] | None = None) -> tuple[int, ...]:
        """Two parts that add up to the scalar, modulo the order.

        They differ, and neither is 0. If the proposed first part will not do, `draw` gives others.
        A scalar that is out of range stays whole, and is left to the ROM.
        """
        whole, first, order = inputs[self.scalar], inputs[self.first_part], self.order
        if not 0 < whole < order:
            return (whole,)
        draw = draw or secrets.randbelow
        while not 0 < first < order or first == whole or 2 * first % order == whole:
            first = draw(order)
        return first, (whole - first) % order


@dataclass
class _Datapath:
    core: Core
    known: dict[int, int]
    """The values that the host can count on finding in the datapath's registers."""


@dataclass
class _Started:
    """A job whose result the host has not read yet."""

    datapath: _Datapath
    result: Result
    ends_at: int


class CoprocessorSystem:
    """The host and its datapaths, with the clock of their bus. Datapaths are made on demand."""

    def __init__(
        self, image: Image[CoprocessorTarget], make_core: Callable[[], Core], max_cycles: int
    ) -> None:
        self.cycle = 0
        """The cycle from which the bus is free."""
        data, bus = image.memories[DATA], image.target.bus
        initial = {register: data.words[register] for register in data.written}
        self._datapath = cache(lambda number: _Datapath(make_core(), dict(initial)))
        self._operand_cycles = bus.transfer_cycles * bus.transfers
        self._max_cycles = max_cycles

    def run(self, entry: Entry, batch: Sequence[Inputs]) -> list[Result]:
        """Runs a batch, with a datapath for each job."""
        started = [self._start(self._datapath(n), entry, job) for n, job in enumerate(batch)]
        return list(map(self._collect, started))

    def run_split(self, entry: Entry, how: Splitting, batch: Sequence[Inputs]) -> list[Result]:
        """Runs a batch, with two datapaths for each job. Their points travel through the host."""
        pairs = [
            [
                self._start(self._datapath(2 * number + side), entry, {**job, how.scalar: part})
                for side, part in enumerate(how.parts(job))
            ]
            for number, job in enumerate(batch)
        ]
        joined = [self._join(how.join, pair) for pair in pairs]
        return list(map(self._collect, joined))

    def _join(self, join: Entry, pair: Sequence[_Started]) -> _Started:
        """Starts the addition of a job's two halves, on the first one's datapath."""
        if failed := next((half for half in pair if half.result.status != "ok"), None):
            return replace(failed, ends_at=max(half.ends_at for half in pair))
        if len(pair) == 1:
            return pair[0]
        values = [value for half in pair for value in self._collect(half).outputs.values()]
        inputs = dict(zip((port.name for port in join.inputs), values, strict=True))
        joining = self._start(pair[0].datapath, join, inputs)
        cycles = max(half.result.cycles for half in pair) + joining.result.cycles
        return replace(joining, result=replace(joining.result, cycles=cycles))

    def _start(self, datapath: _Datapath, entry: Entry, inputs: Inputs) -> _Started:
        """Loads and runs a job. A public input that is still in its register is not sent again."""
        sent: dict[str, int] = {}
        for port in entry.inputs:
            assert port.location
            register, value = port.location.address, inputs[port.name]
            if port.secret or datapath.known.get(register) != value:
                sent[port.name] = datapath.known[register] = value
        for location in self._datapath(0).core.clobbered(entry):
            datapath.known.pop(location.address, None)
        self.cycle += len(sent) * self._operand_cycles
        result = datapath.core.run(entry, sent, self._max_cycles)
        return _Started(datapath, result, self.cycle + result.cycles)

    def _collect(self, job: _Started) -> Result:
        """Waits for a job to end, and reads its outputs over the bus."""
        self.cycle = max(self.cycle, job.ends_at) + len(job.result.outputs) * self._operand_cycles
        return replace(job.result, delivered_at=self.cycle)
