"""The two ways to make a `Rom`: compile a source, or assemble a file."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..diagnostics import UserError, limits
from ..files import StrPath
from ..isa import Target
from ..workflows.assembling import assemble_contents
from ..workflows.building import (
    BuildOptions,
    Listeners,
    PlacementOptions,
    ScheduleOptions,
    build_contents,
    several,
)
from ..workflows.targets import find_target
from .rom import Rom


def build(
    source: StrPath,
    target: StrPath | Target,
    *,
    curve: StrPath | None = None,
    program: str | Sequence[str] | None = None,
    routine: str | Sequence[str] | None = None,
    level: int | str = 2,
    end: str | None = None,
    origin: int = 0,
    pins: Mapping[str, str] | None = None,
    reserve: str | Sequence[str] | None = None,
    reserve_levels: int = 0,
    wipe: bool | None = None,
    any_curve: bool = False,
    keep_formulas: bool = False,
    parameters: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    max_cycles: int = limits.MAX_CYCLES,
    dump: Mapping[str, Callable[[str], object]] | None = None,
    schedule: StrPath | None = None,
    locked: bool = False,
    reschedule: bool = False,
    effort: float = 1,
    progress: Callable[[float, int, int], object] | None = None,
    inputs: StrPath | Sequence[StrPath] = (),
    test_progress: Callable[[str, int, int], object] | None = None,
) -> Rom:
    """Compile a `.uc` file or a library program. Before `save`, only `schedule` is written.

    `level`, `parameters` and `overrides` are `-O`, `-D` and `-p`. `dump` maps the names of passes
    to functions that take their output. The search for a schedule calls `progress` with the share
    of its budget that is spent, the best cycles so far, and their lower bound. The build's tests
    call `test_progress` with the current step, the number of finished jobs, and their total.
    """
    schedule_file = None if schedule is None else Path(schedule)
    options = BuildOptions(
        source,
        target,
        curve,
        programs=several(program),
        routines=several(routine),
        level=str(level),
        wipe=wipe,
        any_curve=any_curve,
        keep_formulas=keep_formulas,
        parameters=parameters or {},
        overrides=overrides or {},
        max_cycles=max_cycles,
        job_files=[inputs] if isinstance(inputs, str | os.PathLike) else inputs,
        placement=PlacementOptions(origin, pins or {}, several(reserve), reserve_levels, end),
        schedule=ScheduleOptions(schedule_file, locked, reschedule, effort),
    )
    return Rom(build_contents(options, Listeners(dump or {}, progress, test_progress)))


def asm(
    file: StrPath,
    target: StrPath,
    *,
    curve: StrPath | None = None,
    overrides: Mapping[str, object] | None = None,
    templates: Sequence[StrPath] = (),
) -> Rom:
    """Assemble a file. `curve` does what `.curve` does, and `overrides` what `-p` does.

    `templates` are PicoBlaze ROM_form files, which `save` writes filled in.
    """
    path = Path(file)
    if path.suffix.lower() == ".uc":
        raise UserError(f"{path} is not assembly", hint="use `ucurve build`")
    chosen_curve = None
    if curve is not None:
        from ..language import load_curve  # most assembly starts faster without the language

        chosen_curve = load_curve(os.fspath(curve))
    template_files = [Path(templates)] if isinstance(templates, str) else list(map(Path, templates))
    return Rom(
        assemble_contents(path, find_target(target, overrides), chosen_curve, template_files)
    )
