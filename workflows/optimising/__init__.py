"""The `optimise` workflow: a long search for cheaper formulas, whose result is a source again.

A build must keep every value of a formula. This search may also rescale outputs and rely on the
`requires`, as far as the formula's contract allows. So it finds more, and each result needs a
proof.

These terms are used throughout the folder:

- The *written* formula is the one in the user's source, and a *found* one comes from the search.
- A *circuit* is a formula as a graph of additions, subtractions and multiplications, its *gates*.
- A *freedom* is a group of outputs that may be scaled together without breaking the contract. A
  Jacobian point (X, Y, Z) may become (s^2*X, s^3*Y, s*Z) for any s but 0. The exponents are the
  freedom's *weights*, and s is its *scale*.
- A *licence* says whether a run of the search may rescale outputs, and may rely on the `requires`.

Start with `optimise_source` below, whose steps each have a module: `subjects.py` picks the
formulas, `searching.py` searches, `formatting.py` and `editing.py` turn a result into text,
`checking.py` proves that text, and `choosing.py` takes what `measuring.py` finds to be faster.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ...analysis.campaigns import Workers
from ...compiler import traits_for
from ...diagnostics import limits
from ...files import StrPath
from ...files.outputs import OutputFile
from ...isa import Target
from ...language import Program
from ...language.frontend import parameter_texts
from ..building import BuildOptions, build_contents, require_effort
from ..targets import find_target
from .checking import Workspace
from .choosing import OPTIMISED_SOURCE, Change, Chooser, Gain
from .searching import FormulaSearch, Progress
from .subjects import entries_of, formulas_of


@dataclass(frozen=True)
class OptimiseOptions:
    """The options of `ucurve optimise`."""

    source: StrPath
    target: StrPath | Target
    output: Path
    curve: StrPath | None = None
    programs: Sequence[str] = ()
    routines: Sequence[str] = ()
    parameters: Mapping[str, object] = field(default_factory=dict[str, object])
    overrides: Mapping[str, object] = field(default_factory=dict[str, object])
    effort: float = 1
    jobs: int | None = 1
    """The processes that share the search; None is one for each core."""


@dataclass
class Optimised:
    """The formulas that `optimise` has replaced, what each entry gains, and remarks."""

    changes: list[Change] = field(default_factory=list[Change])
    gains: list[Gain] = field(default_factory=list[Gain])
    notices: list[str] = field(default_factory=list[str])


def optimise_source(options: OptimiseOptions, progress: Progress) -> Optimised:
    """Search for cheaper formulas, and write the source with them. Ctrl-C ends only the search."""
    require_effort(options.effort)
    target = find_target(options.target, options.overrides)
    workers = Workers(options.jobs)
    curve_name = None if options.curve is None else os.fspath(options.curve)
    entries = entries_of(
        os.fspath(options.source),
        curve_name,
        options.programs,
        options.routines,
        options.parameters,
    )
    notices: list[str] = []
    files_read = [*target.files, *(each.path for each in entries[0].sources if each.path)]
    destination = OutputFile(options.output, OPTIMISED_SOURCE, files_read, notices.append)
    _require_buildable(entries, target, options)

    curve = entries[0].curve
    traits = traits_for(target, curve)
    with limits.room_for_nesting(entries[0].routine.span), TemporaryDirectory() as folder:
        settings = parameter_texts(options.parameters)
        workspace = Workspace(Path(folder, "source.uc"), entries, curve_name, settings)
        formulas, remarks = formulas_of(entries, traits)
        notices += remarks
        search = FormulaSearch(formulas, curve.field, traits.prices(False))
        try:
            search.run(options.effort, workers, progress)
        except KeyboardInterrupt:
            notices.append("the search was interrupted; these are the best formulas so far")

        chooser = Chooser(search, workspace, target, notices)
        steps = len(formulas) + 1  # the last step is the measuring
        for done, formula in enumerate(formulas):
            progress("checking", done / steps, search.summary())
            chooser.choose_for(formula)
        progress("checking", len(formulas) / steps, search.summary())
        # Write a first result now: the measuring takes long, and can only drop formulas.
        chooser.write(destination)
        gains = chooser.drop_slower()
        chooser.write(destination)
    return Optimised(chooser.changes, gains, notices)


def _require_buildable(
    entries: Sequence[Program], target: Target, options: OptimiseOptions
) -> None:
    """Build each entry quickly, so that an error comes at once and points into the user's file."""
    for entry in entries:
        curve = options.curve or entry.curve.name
        quick = BuildOptions(
            options.source, target, curve, level="1", parameters=options.parameters
        )
        build_contents(quick.for_entry(entry.routine))
