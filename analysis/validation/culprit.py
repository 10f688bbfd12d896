"""Finds the instruction to blame for a wrong result. No verdict rests on it.

It runs the failing job on the ROM and on the source. In the backward slice of the wrong output, the
culprit is the first instruction whose result the source never computes.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from ...diagnostics import UserError
from ...isa import Entry, Image
from ...language import Program
from ...language import tree as t
from ...language.interpreter import Interpreter
from ..symbolic.terms import Value
from .findings import Job
from .runs import ends_of, machine_for

_DISTINCTIVE = 1 << 16
"""The least result that counts as evidence. A smaller one may match the source by chance."""


class _Traced(int):
    """A result that knows the instruction that made it, its operands, and its place in the run."""

    address: int
    operands: list[Self]
    number: int


class _Recorder(Interpreter):
    """An interpreter that collects the value of every expression."""

    def __init__(self, program: Program) -> None:
        super().__init__(program.curve.field)
        self.values: set[object] = {0, 1}

    def evaluate(self, expression: t.Expression, variables: dict[str, Any]) -> Any:
        value = super().evaluate(expression, variables)
        self.values.add(value)
        return value


def culprit_of(image: Image, entry: Entry, program: Program, job: Job, output: str) -> int | None:
    """The address of the first instruction that feeds a wrong value into the output.

    If `output` names no port in memory, the slice starts from the run's last few results.
    """
    machine = machine_for(image)
    results: list[_Traced] = []

    def note(value: Value, _: object, address: int, operands: Sequence[Value]) -> Value:
        if not isinstance(value, int):
            return value
        result = _Traced(value)
        result.address = address
        result.number = len(results)
        result.operands = [each for each in operands if isinstance(each, _Traced)]
        results.append(result)
        return result

    machine.refine = note
    ends = ends_of(machine, entry, job)
    if not ends:
        return None
    right = _source_values(program, job, machine.factor)
    excused = _steps_to_right_values(results, right)

    places = [port.location for port in entry.outputs if port.name == output and port.location]
    last = [ends[0].cells.get(machine.cell_at(place)) for place in places] or results[-3:]
    in_slice = {each.number for each in last if isinstance(each, _Traced)}
    culprit = results[min(in_slice)].address if in_slice else ends[0].last_address
    for result in reversed(results):
        if result.number in in_slice:
            in_slice.update(each.number for each in result.operands)
            if result not in right and result.number not in excused:
                culprit = result.address
    return culprit


def _source_values(program: Program, job: Job, factor: int) -> set[int]:
    """The numbers that the source computes in this job, both plain and times the factor."""
    field = program.curve.field
    recorder = _Recorder(program)
    with suppress(UserError):
        recorder.run(program.routine, job, field.size)
    plain = {value for value in recorder.values if isinstance(value, int) and value >= 0}
    return plain | {field.multiply(value, factor) for value in plain}


def _steps_to_right_values(results: Sequence[_Traced], right: set[int]) -> set[int]:
    """The numbers of the results from which a value of the source is later computed.

    These results are not to blame, even if the source never computes them. The intermediate powers
    of an inversion are an example.
    """
    steps: set[int] = set()
    for result in reversed(results):
        if result.number in steps or (result in right and result >= _DISTINCTIVE):
            steps.update(each.number for each in result.operands)
    return steps
