"""Permanent stuck-at faults: one bit of one cell has a fixed level for the whole job.

A *cell* is a slot, a register or a flag. The fault belongs to no one instruction, so it is listed
under the instruction that first uses the cell.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...simulator.probing import Probe, Storage
from .reference import GoldenRun, Stage


class FirstUse(NamedTuple):
    """An instruction, with the cells that no earlier one on its datapath has read or written."""

    address: int
    cells: Sequence[Storage]


@dataclass(frozen=True)
class StuckBit:
    """A probe on which one bit of one cell is held at `level`."""

    probe: Probe
    cell: Storage
    bit: int
    level: int

    def run_until(self, cycle: int) -> None:
        """Runs as the probe does, but forces the bit at the start and after each instruction."""
        probe = self.probe
        self._force()
        while not probe.has_ended and probe.cycle < cycle:
            probe.run_until(probe.cycle + 1)
            self._force()

    def _force(self) -> None:
        value = self.probe.inspect(self.cell)
        if (value >> self.bit) & 1 != self.level:
            self.probe.alter(self.cell, value ^ (1 << self.bit))


def first_uses(reference: GoldenRun, probe: Probe) -> list[dict[int, FirstUse]]:
    """The instructions that first use a cell: one table for each stage, by cycle."""
    seen_on_datapath = defaultdict[int, set[Storage]](set)
    return [
        _first_uses(stage, probe, seen_on_datapath[reference.datapath_of(number)])
        for number, stage in enumerate(reference.stages)
    ]


def _first_uses(stage: Stage, probe: Probe, seen: set[Storage]) -> dict[int, FirstUse]:
    # A read counts as a first use only if the place was loaded before the run. That leaves out the
    # elements of an input stream, which belong to the host.
    inputs = {probe.place_at(port.location) for port in stage.entry.inputs if port.location}
    loaded = probe.presets | inputs
    found: dict[int, FirstUse] = {}
    probe.restore(stage.start)
    while not probe.has_ended:
        step = probe.step()
        used = [place for place, _ in step.reads if place in loaded] + step.written
        if step.cycle == 0:
            used += probe.settings
        if cells := [place for place in dict.fromkeys(used) if place not in seen]:
            found[step.cycle] = FirstUse(step.address, cells)
            seen.update(cells)
    return found
