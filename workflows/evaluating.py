"""The `eval` workflow: runs a program or a formula in the interpreter, with no ROM."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from ..analysis.contracts import ContractTest
from ..diagnostics import Diagnostic, limits
from ..files import StrPath
from ..isa import Entry, Port
from ..jobs.assumptions import assumptions_of
from ..jobs.job import Given, Job, JobResult, judged
from ..jobs.job_files import jobs_in
from ..jobs.making import JobMaker
from ..language import Program
from ..language import tree as t
from ..language.explaining import Assignment, explained_run
from ..language.frontend import load_routine
from ..language.types import BIT, FIELD, INTEGER, Type, flatten, leaves, value_count
from ..programs.byte_orders import usual_byte_order
from ..simulator import Result

_WITHOUT_WIDTH = limits.FIELD_BITS
"""The width in bits of a port whose type is `scalar` with no stated width."""


def evaluate(
    source: StrPath,
    values: Mapping[str, Given] | None = None,
    *,
    file: StrPath | None = None,
    entry: str | None = None,
    curve: StrPath | None = None,
    parameters: Mapping[str, object] | None = None,
    trace: Callable[[Assignment], object] | None = None,
) -> Iterator[JobResult]:
    """Interpret a source for each row of a job file, or for one job. All jobs share `values`.

    `entry` is a program or a formula. It runs even if it breaks its contract; the job's `warnings`
    then say so. `trace` is told of each assignment.
    """
    curve_name = None if curve is None else os.fspath(curve)
    program = load_routine(os.fspath(source), curve_name, entry, parameters)
    evaluation = _Evaluation(program, trace)
    return map(evaluation.run, jobs_in(evaluation.maker, file, values))


class _Evaluation:
    """Runs jobs in the interpreter, through ports like those that a build would make."""

    def __init__(self, program: Program, trace: Callable[[Assignment], object] | None) -> None:
        routine = program.routine
        self._program = program
        self._trace = trace
        self._contract = ContractTest(program.written, program.curve.geometry)
        inputs = self._ports(routine.inputs, is_checked=routine.is_program)
        # A ghost is a `given` value, which only the contract reads. A job may leave it out.
        ghosts, outputs = self._ports(routine.ghosts), self._ports(routine.outputs)
        entry = Entry(routine.name, 0, inputs + ghosts, outputs)
        assumptions = replace(assumptions_of(program), optional={port.name for port in ghosts})
        self.maker = JobMaker(entry, program.curve.field, limits.CONSTANT_BITS, assumptions)

    def run(self, job: Job) -> JobResult:
        outcome, reason = explained_run(self._program, job.inputs, self._trace)
        result = Result(outcome.status, outcome.outputs, 0, reason=reason)
        warnings: list[str] = []
        if outcome.status == "ok" and job.violation:
            warnings.append(f"warning: {job.violation}")
        elif outcome.status == "ok":
            warnings += self._breaches(job.inputs, outcome.outputs)
        return replace(judged(replace(job, violation=None), result), warnings=warnings)

    def _breaches(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> Iterator[str]:
        """The warning for a job whose outputs break the `ensures`, if they do."""
        program, routine = self._program, self._program.written
        given_ghosts = [
            ghost
            for ghost, on_machine in zip(routine.ghosts, program.routine.ghosts, strict=True)
            if all(name in inputs for name, _ in leaves(on_machine.type, ghost.name))
        ]
        job = program.as_written([*routine.inputs, *given_ghosts], inputs)
        if breach := self._contract.breach(job, program.as_written(routine.outputs, outputs)):
            message = f"`{routine.name}` breaks its contract: {breach.problem}"
            notes = tuple(breach.wrong_values())
            yield str(Diagnostic(message, breach.span, notes=notes, severity="warning"))

    def _ports(
        self, parameters: Sequence[t.Parameter], is_checked: bool = False
    ) -> tuple[Port, ...]:
        """The ports that a build would make, but with no places."""
        curve = self._program.curve
        ports: list[Port] = []
        for parameter in parameters:
            parts = list(leaves(parameter.type, parameter.name))
            if parameter.default is None:
                defaults = [None] * len(parts)
            else:
                defaults = flatten(parameter.default)
            for (name, type), default in zip(parts, defaults, strict=True):
                port = Port(
                    name,
                    _port_type(type),
                    _port_bits(type, curve.field.size),
                    location=None,
                    secret=parameter.secret,
                    random=parameter.random,
                    checked=is_checked,
                    default=default,
                    byte_order=parameter.byte_order or usual_byte_order(curve.shape),
                )
                ports.append(port)
        return tuple(ports)


def _port_type(type: Type) -> Literal["field", "bit", "scalar"]:
    if type == FIELD:
        return "field"
    return "bit" if type == BIT else "scalar"


def _port_bits(type: Type, field_size: int) -> int:
    if type == INTEGER:
        return _WITHOUT_WIDTH
    return (value_count(type, field_size) - 1).bit_length()
