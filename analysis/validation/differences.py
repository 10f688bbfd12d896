"""Runs a job on the simulator and on the source, and finds where they part."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from ...diagnostics import UserError
from ...isa import Entry, Image
from ...language import Program
from ...language import tree as t
from ...language.interpreter import Interpreter
from ...simulator import Result, core_for
from ..symbolic.terms import Value
from .findings import Finding, Job
from .runs import ends_of, machine_for

_MOST_ROUNDS = 20_000
"""A job that takes the source longer is left to the proof."""
_TELLING = 1 << 16
"""A smaller value may be among the source's by chance."""


class Comparer:
    """Its simulator keeps its memory from job to job."""

    def __init__(self, image: Image, programs: Mapping[str, Program], max_cycles: int) -> None:
        self.accepted: dict[Entry, list[Job]] = {}
        self.unfinished: dict[Entry, Finding] = {}
        """A job at the limit of cycles shows no difference, but may explain a failed proof."""
        self._image = image
        self._programs = programs
        self._core = core_for(image)
        self._max_cycles = max_cycles

    def simulated(self, entry: Entry, job: Job) -> Result:
        result = self._core.run(entry, job, self._max_cycles)
        if result.status == "ok":
            self.accepted.setdefault(entry, []).append(job)
        return result

    def difference(self, entry: Entry, job: Job) -> Finding | None:
        program = self._programs[entry.name]
        if entry in self.unfinished:
            return None
        try:
            expected = program.run(job, _MOST_ROUNDS)
        except UserError:
            return None
        result = self.simulated(entry, job)
        if result.error and result.cycles > self._max_cycles:
            self.unfinished[entry] = Finding(None, result.error, result.address, [job])
            return None
        if result.error:
            return Finding(False, result.error, result.address, [job])
        if (result.status, result.outputs) == (expected.status, expected.outputs):
            return None
        name = next((n for n in result.outputs if expected.outputs.get(n) != result.outputs[n]), "")
        if result.status != expected.status:
            name, reason = "", f"the status is `{result.status}`, and `{expected.status}`"
        else:
            reason = f"`{name}` is {result.outputs[name]:#x}, and {expected.outputs[name]:#x}"
        address = _culprit(self._image, entry, program, job, name)
        return Finding(False, f"{reason} in the source", address, [job])


class _Made(int):
    """A result that knows where it came from."""

    address: int
    operands: list[Self]
    number: int


class _Recorder(Interpreter):
    def __init__(self, program: Program) -> None:
        super().__init__(program.curve.field)
        self.values: set[object] = {0, 1}

    def evaluate(self, expression: t.Expression, variables: dict[str, Any]) -> Any:
        self.values.add(value := super().evaluate(expression, variables))
        return value


def _culprit(image: Image, entry: Entry, program: Program, job: Job, output: str) -> int | None:
    """The first instruction behind the output, or the last test, whose result leads astray."""
    machine, made = machine_for(image), list[_Made]()

    def note(value: Value, _: object, address: int, operands: Sequence[Value]) -> Value:
        if not isinstance(value, int):
            return value
        made.append(result := _Made(value))
        result.address, result.number = address, len(made)
        result.operands = [each for each in operands if isinstance(each, _Made)]
        return result

    machine.refine = note
    if not (ends := ends_of(machine, entry, job)):
        return None
    field, recorder = program.curve.field, _Recorder(program)
    with suppress(UserError):
        recorder.run(program.routine, job, field.size)
    plain = {value for value in recorder.values if isinstance(value, int) and value >= 0}
    right = plain | {field.multiply(value, machine.factor) for value in plain}

    on_the_way: set[int] = set()  # to a right value, as a step of an inversion is
    for result in reversed(made):
        if result.number in on_the_way or (result in right and result >= _TELLING):
            on_the_way.update(each.number for each in result.operands)
    places = [port.location for port in entry.outputs if port.name == output and port.location]
    last = [ends[0].cells.get(machine.cell_at(place)) for place in places] or made[-3:]
    behind = {each.number for each in last if isinstance(each, _Made)}
    culprit = made[min(behind) - 1].address if behind else ends[0].last_address
    for result in reversed(made):
        if result.number in behind:
            behind.update(each.number for each in result.operands)
            if result not in right and result.number not in on_the_way:
                culprit = result.address
    return culprit
