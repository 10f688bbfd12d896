"""Finds the instruction to blame for a wrong result. No verdict rests on it."""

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

_TELLING = 1 << 16
"""A smaller value may be among the source's by chance."""


class _Traced(int):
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


def culprit_of(image: Image, entry: Entry, program: Program, job: Job, output: str) -> int | None:
    """The first instruction behind the output, or the last test, whose result leads astray."""
    machine, made = machine_for(image), list[_Traced]()

    def note(value: Value, _: object, address: int, operands: Sequence[Value]) -> Value:
        if not isinstance(value, int):
            return value
        made.append(result := _Traced(value))
        result.address, result.number = address, len(made)
        result.operands = [each for each in operands if isinstance(each, _Traced)]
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
    behind = {each.number for each in last if isinstance(each, _Traced)}
    culprit = made[min(behind) - 1].address if behind else ends[0].last_address
    for result in reversed(made):
        if result.number in behind:
            behind.update(each.number for each in result.operands)
            if result not in right and result.number not in on_the_way:
                culprit = result.address
    return culprit
