"""A MicroECC core does one thing at a time."""

from ...isa.microecc.instructions import Form, Opcode
from ...isa.microecc.target import MicroeccTarget
from ...simulator.probing import Step
from .activity import Activity, Task

_SEQUENCER, _MULTIPLIER = "sequencer", "multiplier"
_UNITS = {
    Form.ARITHMETIC: "adder",
    Form.TEST: "comparator",
    Form.RECEIVE: "host bus",
    Form.SEND: "host bus",
}


class MicroeccActivity(Activity[MicroeccTarget]):
    BOTTLENECK = "the ALU"

    @property
    def units(self) -> list[str]:
        return [_SEQUENCER, _MULTIPLIER, *dict.fromkeys(_UNITS.values())]

    def add(self, step: Step, text: str) -> None:
        instruction = self._image.target.decode(self._image.program.words[step.address])
        assert instruction
        opcode = instruction.opcode
        unit = _MULTIPLIER if opcode is Opcode.MUL else _UNITS.get(opcode.form, _SEQUENCER)
        task = Task(unit, step.cycle, self._probe.cycle, step.address, text)
        self.instructions.append(task)
        if opcode.form.is_control:
            self.others.append(task)
        else:
            self._add_operation(task, step)
