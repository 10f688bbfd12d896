"""Builds a version of the source, to see what its entries really take."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...isa import Target
from ...language import Program
from ..building import build
from ..names import StrPath
from ..reporting.runs import runs_of
from ..rom import Rom, contents_of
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
        rom = build_alone(
            space.file, entry, target, space.curve, space.settings, keep_formulas=keep_formulas
        )
        cycles = rom.cycles or runs_of(contents_of(rom), {})[0].result.cycles
        measures[entry.routine.name] = Measure(cycles, rom.cycles_per_iteration)
    return measures


def build_alone(
    source: StrPath,
    entry: Program,
    target: Target,
    curve: str | None,
    parameters: Mapping[str, object] | None,
    **more: Any,
) -> Rom:
    """The ROM of what the source has under the entry's name."""
    more["program" if entry.routine.is_program else "routine"] = entry.routine.name
    return build(source, target, curve=curve or entry.curve.name, parameters=parameters, **more)
