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
    """Why the source ends with `status` on these inputs.

    The answer is None if the source ends otherwise, as it may once the words have been edited.
    """
    try:
        outcome, reason = explained_run(program, inputs)
    except UserError:
        return None
    return reason if outcome.status == status else None


def _points_with_defaults(program: Program) -> list[set[str]]:
    """The groups of inputs that are one point, and so take their defaults together.

    Inputs are one point if they are one parameter, if their defaults come from one point, or if the
    contract treats them as one.

    A job must give all of a group or none: its own x with the default y would hardly be on the
    curve.
    """
    groups: dict[object, set[str]] = {}
    for parameter in program.routine.inputs:
        if parameter.default is not None:
            names = {name for name, _ in leaves(parameter.type, parameter.name)}
            groups.setdefault(parameter.default_point or parameter.name, set()).update(names)
    points = list(groups.values())
    if program.written.ensures:
        suffixes = ("[0]", "[1]") if program.curve.extension else ("",)
        for point in input_points(program.written, program.curve.geometry):
            points.append({name + suffix for name in point.names for suffix in suffixes})
    return points
