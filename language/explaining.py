"""Runs a routine for a person: reports each assignment, and why a run did not end with `ok`."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from ..diagnostics import Span, brief, limits
from . import tree as t
from .frontend import Program
from .interpreter import Outcome, Rejected, Variables
from .points import BuildTimeInterpreter
from .tree import Operator
from .types import (
    FIELD,
    INTEGER,
    Compound,
    Point,
    Residue,
    Type,
    assemble,
    flatten,
    leaves,
    value_count,
)

_MOST_ROUNDS = 10_000_000


class Assignment(NamedTuple):
    """A value that a statement gives to a variable, or to a part of one."""

    span: Span
    routine: str
    depth: int
    """The number of calls between the entry and the statement."""
    name: str
    value: int


Listener = Callable[[Assignment], object]


def explained_run(
    program: Program, inputs: Mapping[str, int], listener: Listener | None = None
) -> tuple[Outcome, str | None]:
    """The outcome, and its reason unless it is `ok`. A reason holds none of the job's values."""
    routine, interpreter = program.written, _Explainer(program, listener)
    values = program.as_written(routine.inputs, inputs)
    field_size = program.curve.geometry.field.size
    arguments: list[Any] = []
    for parameter in routine.inputs:
        parts = list(leaves(parameter.type, parameter.name))
        for name, type in parts:
            if type != INTEGER and values[name] >= value_count(type, field_size):
                reason = f"{_place(parameter.span)}: the input `{name}` {_beyond(type, program)}"
                return Outcome("rejected", {}), reason
        arguments.append(assemble(parameter.type, (values[name] for name, _ in parts)))
    try:
        with limits.room_for_nesting(routine.span):
            results = interpreter.call(routine, arguments)
    except Rejected:
        return Outcome("rejected", {}), interpreter.reason
    if interpreter.reason:
        return Outcome("alarm", {}), interpreter.reason
    names = [name for output in routine.outputs for name, _ in leaves(output.type, output.name)]
    outputs = dict(zip(names, flatten(results), strict=True))
    return program.outcome_on_machine(Outcome("ok", outputs)), None


class _Explainer(BuildTimeInterpreter):
    """An interpreter that tells a listener each value that it stores, and notes why it fails."""

    def __init__(self, program: Program, listener: Listener | None) -> None:
        geometry = program.curve.geometry
        super().__init__(geometry.field, lambda: geometry)
        self.max_iterations = _MOST_ROUNDS
        self.reason: str | None = None
        """The `reject` that stopped the run, or else the first `check` that failed."""
        self._extension = program.curve.extension
        self._listener = listener
        self._routines: list[str] = []
        self._branches: list[t.If] = []

    def call(self, routine: t.Routine, arguments: Sequence[Any]) -> tuple[Any, ...]:
        self._routines.append(routine.name)
        if len(self._routines) > 1:  # the entry's inputs are the user's own
            for parameter, value in zip(routine.inputs, arguments, strict=True):
                self._tell(parameter.span, parameter.name, parameter.type, value)
        results = super().call(routine, arguments)
        self._routines.pop()
        return results

    def _execute(self, block: t.Block, variables: Variables) -> None:
        for statement in block:
            if isinstance(statement, t.Reject):
                if self.evaluate(statement.condition, variables):
                    self.reason = self._because(statement, Operator.OR, variables)
                    raise Rejected
            elif isinstance(statement, t.Check):
                if not self.evaluate(statement.condition, variables) and not self.reason:
                    self.reason = self._because(statement, Operator.AND, variables)
            else:
                super()._execute([statement], variables)

    def _if(self, node: t.If, variables: Variables) -> None:
        self._branches.append(node)
        super()._if(node, variables)
        self._branches.pop()

    def _iterate(self, loop: t.For | t.While, variables: Variables) -> None:
        if isinstance(loop, t.For):
            self._tell(loop.span, loop.variable.name, INTEGER, variables[loop.variable.name])
        super()._iterate(loop, variables)

    def _store(self, place: t.Place, path: list[Any], value: Any, variables: Variables) -> None:
        super()._store(place, path, value, variables)
        if self._listener:
            name, _ = reduce(_member, path, (place.variable.name, place.variable.type))
            self._tell(place.span, name, place.type, value)

    def _tell(self, span: Span, name: str, type: Type, value: Any) -> None:
        """Reports each simple part of a value to the listener."""
        if not self._listener or " " in name:  # the checker's own names have a space
            return
        routine, depth = self._routines[-1], len(self._routines) - 1
        for (part, part_type), number in zip(leaves(type, name), flatten(value), strict=True):
            if self._extension and part_type is FIELD:
                for index, coefficient in enumerate(self._extension.coefficients(number)):
                    self._listener(
                        Assignment(span, routine, depth, f"{part}[{index}]", coefficient)
                    )
            else:
                self._listener(Assignment(span, routine, depth, part, number))

    def _because(self, statement: t.Reject | t.Check, joint: Operator, variables: Variables) -> str:
        """The reason for a failed run: the statement's place and text, and the part that decided.

        `joint` is OR for a `reject`, where the first true operand decides, and AND for a `check`,
        where the first false operand does.
        """
        reason = f"{_place(statement.span)}: {statement.span.one_line}"
        if statement.span.text == "reject" and self._branches:
            branch = self._branches[-1].span
            return f"{reason}, in an arm of `{branch.one_line}` on line {branch.line}"
        parts = list(t.joined_by(joint, statement.condition))
        decisive = 1 if joint is Operator.OR else 0
        # The operands are evaluated a second time here, which the listener must not see.
        listener, self._listener = self._listener, None
        part = next(each for each in parts if self.evaluate(each, variables) == decisive)
        self._listener = listener
        if len(parts) == 1:
            return reason
        return f"{reason}; `{part.span.one_line}` is {'true' if decisive else 'false'}"


def _member(whole: tuple[str, Type], index: int) -> tuple[str, Type]:
    """The name and type of a member, from those of the whole."""
    name, type = whole
    assert isinstance(type, Compound)
    if isinstance(type, Point):
        return f"{name}.{type.system.stored[index].text}", type.coordinate
    return f"{name}[{index}]", type.members[index]


def _place(span: Span) -> str:
    return f"{span.source.name}:{span.line}"


def _beyond(type: Type, program: Program) -> str:
    """The end of the sentence that says that an input is too large for its type."""
    if type is FIELD:
        return f"is no field element: it must be below {brief(program.curve.field.size)}"
    if isinstance(type, Residue):
        return f"is no `{type}`: it must be below {type.text}"
    return f"does not fit its type, `{type}`"
