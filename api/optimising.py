"""The public form of `ucurve optimise`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..files import StrPath
from ..isa import Target
from ..workflows.optimising import Optimised, OptimiseOptions, Progress, optimise_source


def optimise(
    source: StrPath,
    target: StrPath | Target,
    output: StrPath,
    *,
    curve: StrPath | None = None,
    program: str | Sequence[str] = (),
    routine: str | Sequence[str] = (),
    parameters: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    effort: float = 1,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Optimised:
    """Write `source` to `output`, with the cheapest formulas that a search finds for the target.

    `jobs` processes share the search; None is one for each core. `progress` is called with the
    current step, the share of it that is done, and a text about the best formulas so far.
    `KeyboardInterrupt` ends only the search: the best formulas so far are still written.
    """
    options = OptimiseOptions(
        source,
        target,
        Path(output),
        curve,
        programs=[program] if isinstance(program, str) else list(program),
        routines=[routine] if isinstance(routine, str) else list(routine),
        parameters=parameters or {},
        overrides=overrides or {},
        effort=effort,
        jobs=jobs,
    )
    return optimise_source(options, progress or (lambda *_: None))
