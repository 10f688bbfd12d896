"""What a compiled program asks of a job, beyond the types of its ports."""

from collections.abc import Mapping
from functools import partial

from ..analysis.contracts.points import input_points
from ..analysis.contracts.preconditions import Preconditions
from ..diagnostics import UserError
from ..language import Program
from ..language.explaining import explained_run
from ..language.types import leaves
from .job import JobAssumptions


def assumptions_of(program: Program) -> JobAssumptions:
    broken_by = Preconditions(program).broken_by
    return JobAssumptions(_points_with_defaults(program), broken_by, partial(_reason, program))


def _reason(program: Program, inputs: Mapping[str, int], status: str) -> str | None:
    """None if the source ends otherwise, as it may if the words have been edited."""
    try:
        outcome, reason = explained_run(program, inputs)
    except UserError:
        return None
    return reason if outcome.status == status else None


def _points_with_defaults(program: Program) -> list[set[str]]:
    """The inputs whose defaults make up one point, by its type, its source or the contract."""
    routine = program.routine
    groups: dict[object, set[str]] = {}
    for parameter in routine.inputs:
        if parameter.default is not None:
            names = {name for name, _ in leaves(parameter.type, parameter.name)}
            groups.setdefault(parameter.default_point or parameter.name, set()).update(names)
    written = program.written
    points = input_points(written, program.curve.geometry) if written.ensures else []
    parts = ("[0]", "[1]") if program.curve.extension else ("",)
    names = ({name + part for name in point.names for part in parts} for point in points)
    return [*groups.values(), *names]
