"""Sorts out what a formula's `assume` lines do."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...language import syntax as s
from .expressions import mentioned, solved
from .parsing import Equation
from .reading import DatabaseFormula


@dataclass(frozen=True)
class AssumeLines:
    definitions: list[s.Constant]
    """Of the parameters that follow from the curve's, each after those that it needs."""
    restrictions: list[Equation]
    """On the curve."""
    free: list[str]
    """Parameters that no line can be solved for. They become inputs."""
    conditions: list[Equation]
    """On the inputs."""

    def needed_by(self, equations: Iterable[Equation]) -> set[str]:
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
    """A root comes last, since another line may say which of the two is meant."""
    found = [
        (line, name, value)
        for line in lines
        for name in parameters
        if mentioned(line) - known == {name} and (value := solved(line, name))
    ]
    rivals = [each for each in found if each[1] == found[0][1]]
    return min(rivals, key=lambda each: isinstance(each[2], s.Call), default=None)
