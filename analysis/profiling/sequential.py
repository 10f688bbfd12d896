"""A described core does one thing at a time."""

from ...isa import SequentialTarget
from ...isa.sequential.expressions import is_product
from ...isa.sequential.instructions import Opcode
from ...simulator.probing import Step
from .activity import Activity, Task

_SEQUENCER, _MULTIPLIER, _ADDER = "sequencer", "multiplier", "adder"
_COMPARATOR, _BUS = "comparator", "host bus"


class SequentialActivity(Activity[SequentialTarget]):
    BOTTLENECK = "the ALU"

    @property
    def units(self) -> list[str]:
        present = set(map(_unit_of, self._image.target.instruction_set.values()))
        return [u for u in (_SEQUENCER, _MULTIPLIER, _ADDER, _COMPARATOR, _BUS) if u in present]

    def add(self, step: Step, text: str) -> None:
        instruction = self._image.target.decode(self._image.program.words[step.address])
        assert instruction
        unit = _unit_of(instruction.opcode)
        task = Task(unit, step.cycle, self._probe.cycle, step.address, text)
        self.instructions.append(task)
        if unit == _SEQUENCER:
            self.others.append(task)
        else:
            self._add_operation(task, step)


def _unit_of(opcode: Opcode) -> str:
    """A description names no units, so they are told apart by what the instructions do."""
    meaning = opcode.meaning
    if opcode.control:
        return _SEQUENCER
    if opcode.uses_stream:
        return _BUS
    if any(map(is_product, meaning.parts)):
        return _MULTIPLIER
    return _COMPARATOR if all(meaning.results[name].is_bit for name in meaning.writes) else _ADDER
