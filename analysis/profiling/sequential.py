"""The activity of a sequential core.

Such a core does one thing at a time, unless its target file describes functional units. An
operation on a unit lasts from the instruction that starts it to the one that stores its result.
"""

from ...isa import KEY, Image, SequentialTarget
from ...isa.sequential.expressions import is_product
from ...isa.sequential.instructions import Opcode
from ...isa.sequential.pipeline import cell_of
from ...simulator.probing import Probe, ProbedStep, Storage
from .activity import Activity, BusySpan, TimedOperation, places_of

_SEQUENCER, _MULTIPLIER, _ADDER = "sequencer", "multiplier", "adder"
_COMPARATOR, _BUS = "comparator", "host bus"


class SequentialActivity(Activity[SequentialTarget]):
    bottleneck = "the ALU"

    def __init__(self, image: Image[SequentialTarget], probe: Probe) -> None:
        super().__init__(image, probe)
        target = image.target
        self._started: dict[str, list[tuple[BusySpan, list[Storage]]]] = {
            unit: [] for unit in target.units
        }
        """Each unit's last starts with their operands, the latest first."""
        self._cells = {
            cell_of(unit, depth): (unit, depth)
            for unit in target.units
            for depth in range(len(target.pipeline.cells))
        }
        """For each cell of the units' result pipelines: its unit, and its depth.

        Depth 0 holds the result of the unit's latest start, and depth 1 that of the start before.
        """
        if target.units:
            self._slowest = max(target.units, key=lambda name: target.units[name].latency)
            self.bottleneck = f"the unit `{self._slowest}`"

    @property
    def units(self) -> list[str]:
        target = self._image.target
        present = {_unit_of(each) for each in target.instruction_set.values() if not each.unit}
        usual = [u for u in (_SEQUENCER, _MULTIPLIER, _ADDER, _COMPARATOR, _BUS) if u in present]
        return list(dict.fromkeys([*usual, *target.units]))

    def add(self, step: ProbedStep, text: str) -> None:
        target = self._image.target
        word = self._image.program.words[step.address]
        opcode = None if target.has_bundles else target.words.decode_bundle(word)[0].opcode
        unit = _unit_of(opcode) if opcode else _SEQUENCER
        task = BusySpan(unit, step.cycle, self._probe.cycle, step.address, text)
        self.instructions.append(task)
        if opcode is None or opcode.unit:
            self._add_starts_and_stores(task, step)
        elif unit == _SEQUENCER:
            self.others.append(task)
        elif target.units:
            self.operations.append(
                TimedOperation(task, places_of(step.reads), step.written, task.end, task.address)
            )
        else:
            self._add_operation(task, step)

    def _add_starts_and_stores(self, task: BusySpan, step: ProbedStep) -> None:
        """Notes the units that a step starts, and records an operation for each stored result."""
        reads = [place for place in places_of(step.reads) if place.memory != KEY]
        operands = [place for place in reads if place.memory not in self._cells]
        for place in step.written:
            if place.memory in self._started:
                earlier = self._started[place.memory][: len(self._cells)]
                self._started[place.memory] = [(task, operands), *earlier]
        results = [place for place in step.written if place.memory not in self._started]
        sources = [self._cells[place.memory] for place in reads if place.memory in self._cells]
        for (unit, depth), result in zip(sources, results, strict=True):
            if depth < len(self._started[unit]):
                start, operands = self._started[unit][depth]
                whole = start._replace(unit=unit, end=task.end)
                self.operations.append(
                    TimedOperation(whole, operands, [result], start.end, task.address)
                )
                if unit == self._slowest:
                    self.queued.append(whole)


def _unit_of(opcode: Opcode) -> str:
    """The chart's row for an instruction, from what the instruction does."""
    meaning = opcode.meaning
    if opcode.control or opcode.unit or not meaning.results:
        return _SEQUENCER
    if opcode.uses_stream:
        return _BUS
    if any(map(is_product, meaning.parts)):
        return _MULTIPLIER
    return _COMPARATOR if all(meaning.results[name].is_bit for name in meaning.writes) else _ADDER
