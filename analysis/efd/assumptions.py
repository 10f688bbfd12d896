"""Sorts a formula's `assume` lines by what they do.

The database writes three things alike. `assume b3 = 3*b` defines a parameter, `assume a = -3`
restricts the curve, and `assume Z1 = 1` is a condition on the inputs.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from ...language import syntax as s
from .expressions import mentioned, solved
from .parsing import Equation
from .reading import DatabaseFormula


@dataclass(frozen=True)
class AssumeLines:
    """A formula's `assume` lines, sorted by their role."""

    definitions: list[s.Constant]
    """The parameters that are computed from the curve's parameters, in order of dependence."""
    restrictions: list[Equation]
    """The equations that the curve must meet."""
    free: list[str]
    """Parameters that no line can be solved for. They become inputs."""
    conditions: list[Equation]
    """The equations that the inputs must meet."""

    def needed_by(self, equations: Iterable[Equation]) -> set[str]:
        """The names that the equations mention, directly or through the definitions."""
        names = mentioned(*equations)
        for definition in reversed(self.definitions):
            if definition.name.text in names:
                names |= mentioned(definition.value)
        return names


def sort_assumptions(formula: DatabaseFormula) -> AssumeLines:
    known, pending = set(formula.system.shape.parameters), list(formula.assumptions)
    definitions: list[s.Constant] = []
    while found := _next_definition(pending, known, formula.parameters):
        line, name, value = found
        definitions.append(s.Constant(line.span, s.Name(line.span, name), value))
        known.add(name)
        pending.remove(line)
    used = mentioned(*pending, *formula.system.relations, *(step.value for step in formula.steps))
    return AssumeLines(
        definitions,
        restrictions=[line for line in pending if mentioned(line) <= known],
        free=[name for name in formula.parameters if name in used - known],
        conditions=[line for line in pending if mentioned(line) - known],
    )


def _next_definition(
    lines: list[Equation], known: set[str], parameters: list[str]
) -> tuple[Equation, str, s.Expression] | None:
    """Finds a line that can be solved for one more parameter. Returns the line, name and value.

    The line's other names must all be `known`. If several lines give the parameter, one that needs
    a square root is the last choice, because another line may say which of the two roots is meant.
    """
    found: list[tuple[Equation, str, s.Expression]] = []
    for line in lines:
        for name in parameters:
            if mentioned(line) - known == {name} and (value := solved(line, name)):
                found.append((line, name, value))
    if not found:
        return None
    _, first_name, _ = found[0]
    for line, name, value in found:
        if name == first_name and not isinstance(value, s.Call):
            return line, name, value
    return found[0]
