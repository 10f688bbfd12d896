"""Builds a version of the source, to see what its entries really take."""

from collections.abc import Sequence
from typing import NamedTuple

from ...isa import Target
from ..building import BuildOptions, build_contents
from ..sample_runs import runs_of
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
        curve = space.curve or entry.curve.name
        options = BuildOptions(
            space.file, target, curve, parameters=space.settings, keep_formulas=keep_formulas
        )
        built = build_contents(options.for_entry(entry.routine))
        cycles = built.cycles or runs_of(built, {})[0].result.cycles
        schedule = built.made.recipe.schedule
        measures[entry.routine.name] = Measure(cycles, schedule and schedule.cycles_per_iteration)
    return measures
