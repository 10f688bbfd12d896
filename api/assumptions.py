"""What a compiled program asks of a job, beyond the types of its ports."""

from ..analysis.contracts.points import input_points
from ..analysis.contracts.preconditions import Preconditions
from ..language import Program
from ..language.types import leaves
from .jobs import Assumptions


def assumptions_of(program: Program) -> Assumptions:
    return Assumptions(_points_with_defaults(program), Preconditions(program).broken_by)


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
