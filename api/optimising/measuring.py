"""Builds a version of the source, to see what its entries really take."""

from collections.abc import Sequence
from typing import NamedTuple

from ...isa import Target
from ..building import build
from ..reporting.runs import runs_of
from ..rom import contents_of
from .checking import Workspace
from .editing import Replacement


class Measure(NamedTuple):
    cycles: int
    """If they depend on the inputs: those of one seeded job."""
    cycles_per_iteration: int | None


def measured(
    replacements: Sequence[Replacement],
    space: Workspace,
    target: Target,
    keep_formulas: bool = False,
) -> dict[str, Measure]:
    """Each entry is built alone."""
    space.write(replacements)
    measures: dict[str, Measure] = {}
    for entry in space.entries:
        name, is_program = entry.routine.name, entry.routine.is_program
        rom = build(
            space.file,
            target,
            curve=space.curve or entry.curve.name,
            program=name if is_program else None,
            routine=None if is_program else name,
            parameters=space.settings,
            keep_formulas=keep_formulas,
        )
        cycles = rom.cycles or runs_of(contents_of(rom), {})[0].result.cycles
        measures[name] = Measure(cycles, rom.cycles_per_iteration)
    return measures
