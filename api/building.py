"""The `build` workflow: compile, assemble, and check the result against the source."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..assembler import assembly_for
from ..diagnostics import Diagnostic, InternalError, Source, UserError, did_you_mean, limits
from ..isa import KummerTarget
from .manifest import Recipe, ScheduleRecord, curve_record
from .rom import Rom, StrPath
from .sources import SCHEDULE, folder_names
from .targets import find_target

_MOST_EFFORT = 10_000


def build(
    source: StrPath,
    target: StrPath,
    *,
    curve: StrPath | None = None,
    program: str | Sequence[str] | None = None,
    level: int | str = 2,
    parameters: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    max_cycles: int = limits.MAX_CYCLES,
    dump: Mapping[str, Callable[[str], object]] | None = None,
    schedule: StrPath | None = None,
    locked: bool = False,
    reschedule: bool = False,
    effort: float = 1,
    progress: Callable[[float, int, int], object] | None = None,
) -> Rom:
    """Compile a `.uc` file or a library program. Nothing but `schedule` is written until `save`.

    `level`, `parameters` and `overrides` are `-O`, `-D` and `-p`. `dump` maps the names of passes
    to functions that take their output. A search for a schedule tells `progress` the share of its
    budget that is spent, the best cycles so far, and their lower bound.
    """
    # Imported here, so that `asm` and `run` start without them.
    from ..compiler import Scheduling, compile_programs, passes_for
    from ..language import load_programs
    from .schedules import ScheduleStore, text_of
    from .selfcheck import check_against_source

    chosen, listeners = str(level).lower(), dump or {}
    if chosen not in ("0", "1", "2", "s"):
        raise UserError(f"unknown optimisation level `{level}`", hint="choose from 0, 1, 2, s")
    if not 0 <= effort <= _MOST_EFFORT:
        raise UserError(f"the effort cannot be {effort}", hint=f"give 0 to {_MOST_EFFORT:,}")
    machine = find_target(target, overrides)
    for name in sorted(listeners.keys() - set(passes := passes_for(machine))):
        raise UserError(f"unknown pass `{name}`", hint=did_you_mean(name, passes))

    def observe(name: str, text: Callable[[], str]) -> None:
        if name in listeners:
            listeners[name](text())

    curve_name = None if curve is None else os.fspath(curve)
    wanted = list(dict.fromkeys([program] if isinstance(program, str) else program or ()))
    takes_all = machine.HOLDS_SEVERAL_PROGRAMS
    if len(wanted) > 1 and not takes_all:
        message = f"a ROM for {machine.name} holds one program"
        raise UserError(message, hint="build each into a folder of its own")
    programs = load_programs(os.fspath(source), curve_name, wanted, parameters, takes_all)
    checked = programs[0]
    names, main = folder_names(checked.sources), checked.sources[0]
    if locked and isinstance(machine, KummerTarget) and chosen != "2":
        raise UserError(
            f"-O {chosen} uses no stored schedule, so it cannot be --locked", hint="use -O 2"
        )
    settings = "".join(f" -D {name}={value}" for name, value in checked.parameters.items())
    label = f"{checked.routine.name} -c {checked.curve.name}{settings}"
    store = ScheduleStore(label, None if schedule is None else Path(schedule), locked, reschedule)
    compiled = compile_programs(
        programs,
        machine,
        chosen,
        lambda file: names.get(file, names[main]),
        Scheduling(store.recall, effort, progress or (lambda *_: None)),
        observe if dump else None,
    )
    if compiled.schedule:
        store.remember(compiled.schedule)  # now, so that nothing that follows can lose the search
    try:
        image = assembly_for(machine).assemble(Source(machine.ASSEMBLY, compiled.assembly))
    except UserError as error:
        raise InternalError(f"the assembler refused the compiler's output:\n{error}") from None
    warnings = [*checked.warnings, *check_against_source(image, programs, compiled, max_cycles)]
    recipe = Recipe(
        curve_record(checked.curve.name, checked.curve.numbers), checked.parameters, chosen
    )
    if compiled.lower_bound:
        recipe.schedule = ScheduleRecord(compiled.period, compiled.lower_bound)
    sources = {name: file for file, name in names.items()}
    read_from = [file.path for file in checked.sources if file.path]
    if compiled.schedule:
        sources[SCHEDULE] = Source(SCHEDULE, text_of([compiled.schedule]))
        read_from += [] if schedule is None else [Path(schedule)]
        if store.was_recalled and effort != 1:
            message = "a stored schedule was used, so --effort did nothing; --reschedule searches"
            warnings.append(Diagnostic(message, severity="notice"))
    elif schedule is not None or locked or reschedule or effort != 1:
        message = "the options for schedules are ignored: they are for -O 2 on a Kummer target"
        warnings.append(Diagnostic(message, severity="warning"))
    texts = list(map(str, [*warnings, *store.notices, *compiled.warnings]))
    return Rom(image, recipe, sources, compiled.assembly, texts, read_from)
