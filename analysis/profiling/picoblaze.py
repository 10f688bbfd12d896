"""A PicoBlaze alone, and the coprocessor's controllers with their datapath."""

from typing import cast

from ...isa import CoprocessorTarget, PicoblazeTarget
from ...isa.picoblaze.commands import CommandOpcode
from ...isa.picoblaze.target import CLOCKS
from ...simulator.picoblaze.coprocessor_probe import CoprocessorProbe
from ...simulator.probing import ProbedStep
from .activity import Activity, BusySpan

_PORTS = "port bus"
_UNITS = {
    CommandOpcode.MUL: "multiplier",
    CommandOpcode.SQUARE: "squarer",
    CommandOpcode.ADD: "adder",
}
_REST = "moves and tests"


class PicoblazeActivity(Activity[PicoblazeTarget]):
    bottleneck = "the controller, without its jumps"

    @property
    def units(self) -> list[str]:
        return ["sequencer", "controller", _PORTS]

    def add(self, step: ProbedStep, text: str) -> None:
        if _uses_port(text):
            unit = _PORTS
        elif step.writes:
            unit = "controller"
        else:
            unit = "sequencer"
        task = BusySpan(unit, step.cycle, step.cycle + CLOCKS, step.address, text)
        self.instructions.append(task)
        if unit == "sequencer":
            self.others.append(task)
        else:
            self._add_operation(task, step)


class CoprocessorActivity(Activity[CoprocessorTarget]):
    bottleneck = "the datapath"

    @property
    def units(self) -> list[str]:
        controllers = map(_controller, range(self._image.target.controller.count))
        return [*controllers, _PORTS, *_UNITS.values(), _REST]

    def add(self, step: ProbedStep, text: str) -> None:
        target = self._image.target
        strobe = step.cycle + 1  # a port is used in the instruction's second cycle
        unit = _controller(step.address // target.program.depth)
        task = BusySpan(unit, step.cycle, step.cycle + CLOCKS, step.address, text)
        self.instructions.append(task)
        self.others.append(task)
        if _uses_port(text):
            self.others.append(task._replace(unit=_PORTS, start=strobe))
        if text.startswith("OUTPUT "):
            command = cast(CoprocessorProbe, self._probe).last_command
            end, unit = strobe + target.latency(command.opcode), _UNITS.get(command.opcode, _REST)
            self._add_operation(BusySpan(unit, strobe, end, step.address, str(command)), step)


def _controller(number: int) -> str:
    return f"controller {number + 1}"


def _uses_port(text: str) -> bool:
    return text.startswith(("INPUT", "OUTPUT"))
