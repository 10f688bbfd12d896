"""Builds a version of the source, to see what its entries really take."""

from collections.abc import Sequence
from typing import NamedTuple

from ...isa import Target
from ..building import BuildOptions, build_contents
from ..sample_runs import runs_of
from .checking import Workspace
from .editing import Replacement


class Measure(NamedTuple):
    """The time of an entry."""

    cycles: int
    """The cycles of every run, or of one seeded job if they depend on the inputs."""
    cycles_per_iteration: int | None


def measured(
    replacements: Sequence[Replacement],
    workspace: Workspace,
    target: Target,
    keep_formulas: bool = False,
) -> dict[str, Measure]:
    """Build each entry alone with these replacements, and give its time by its name."""
    workspace.write(replacements)
    measures: dict[str, Measure] = {}
    for entry in workspace.entries:
        curve = workspace.curve or entry.curve.name
        options = BuildOptions(
            workspace.file,
            target,
            curve,
            parameters=workspace.settings,
            keep_formulas=keep_formulas,
        )
        built = build_contents(options.for_entry(entry.routine))
        cycles = built.cycles or runs_of(built, {})[0].result.cycles
        schedule = built.provenance.recipe.schedule
        measures[entry.routine.name] = Measure(cycles, schedule and schedule.cycles_per_iteration)
    return measures
