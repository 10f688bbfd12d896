"""The `build` workflow: compile, assemble, and check the result against the source."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..assembler import assembly_for
from ..diagnostics import (
    Diagnostic,
    InternalError,
    Source,
    UserError,
    did_you_mean,
    files_read,
    limits,
    noting_reads,
)
from ..isa import KummerTarget, Target
from ..programs.byte_orders import usual_byte_order
from ..simulator import core_for
from .contents import Contents
from .manifest import Recipe, RewriteRecord, ScheduleRecord, SourceRecord, curve_record
from .names import StrPath
from .provenance import Provenance
from .rom import Rom
from .sources import SCHEDULE, detours, folder_names
from .targets import find_target

if TYPE_CHECKING:
    from ..compiler import Compiled
    from ..language import Program
    from ..language.tree import Routine

_MOST_EFFORT = 10_000


@noting_reads()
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
    """Compile a `.uc` file or a library program. Nothing but `schedule` is written until `save`.

    `level`, `parameters` and `overrides` are `-O`, `-D` and `-p`. `dump` maps the names of passes
    to functions that take their output. A search for a schedule tells `progress` the share of its
    budget that is spent, the best cycles so far, and their lower bound. The tests tell
    `test_progress` what they are at, how many jobs are done, and of how many.
    """
    # Imported here, so that `asm` and `run` start without them.
    from ..analysis.contracts import require_contracts
    from ..compiler import Placement, Request, Scheduling, compile_programs, passes_for
    from ..language import load_programs
    from ..language.frontend import parameter_texts
    from .contract_check import check_source, read_vectors
    from .eval_lines import with_eval_line
    from .fitting import first_that_fits
    from .formula_cache import remembered_search
    from .schedules import ScheduleStore, text_of
    from .selfcheck import SelfCheck
    from .source_digest import source_digest

    chosen, listeners = str(level).lower(), dump or {}
    if chosen not in ("0", "1", "2", "s"):
        raise UserError(f"unknown optimisation level `{level}`", hint="choose from 0, 1, 2, s")
    require_effort(effort)
    machine = find_target(target, overrides)
    for name in sorted(listeners.keys() - set(passes := passes_for(machine))):
        raise UserError(f"unknown pass `{name}`", hint=did_you_mean(name, passes))

    def observe(name: str, text: Callable[[], str]) -> None:
        if name in listeners:
            listeners[name](text())

    curve_name = None if curve is None else os.fspath(curve)
    load = partial(load_programs, os.fspath(source), curve_name, _names(program), _names(routine))
    programs, given = load(parameters), parameter_texts(parameters or {})
    with with_eval_line(os.fspath(source), curve_name, given):
        require_contracts(programs)
    placement = Placement.read(machine, origin, pins or {}, _names(reserve), reserve_levels)
    if locked and isinstance(machine, KummerTarget) and chosen != "2":
        raise UserError(
            f"-O {chosen} uses no stored schedule, so it cannot be --locked", hint="use -O 2"
        )
    wiping = [each.routine.name for each in programs if _wipes(each.routine, wipe)]
    if not machine.can_wipe:
        if wipe or any(each.routine.wipes for each in programs):
            hint = "its host clears the memory; leave out --wipe and `wiping`"
            raise UserError(f"a ROM for {machine.name} cannot wipe", hint=hint)
        wiping = []

    def compile_(programs: Sequence["Program"]) -> tuple["Compiled", ScheduleStore]:
        first, file = programs[0], None if schedule is None else Path(schedule)
        settings = "".join(f" -D {name}={value}" for name, value in first.parameters.items())
        store = ScheduleStore(f" -c {first.curve.name}{settings}", file, locked, reschedule)
        request = Request(
            machine,
            chosen,
            _file_namer(first),
            Scheduling(store.recall, source_digest(first), effort, progress or (lambda *_: None)),
            placement,
            _routines_return(end, bool(routine), machine),
            wiping,
            any_curve,
            None if keep_formulas else remembered_search,
        )
        request = replace(request, observe=observe) if dump else request
        return compile_programs(programs, request), store

    programs, smaller, (compiled, store) = first_that_fits(programs, parameters, load, compile_)
    checked, given = programs[0], given | smaller
    names, main = folder_names(checked.sources), checked.sources[0]
    for found in compiled.schedules:
        store.remember(found)  # now, so that nothing that follows can lose the search
    try:
        image = assembly_for(machine).assemble(Source(machine.ASSEMBLY, compiled.assembly))
    except UserError as error:
        raise InternalError(f"the assembler refused the compiler's output:\n{error}") from None
    image.settle_byte_orders(usual_byte_order(checked.curve.shape))
    core = core_for(image)
    files = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    vectors, report = read_vectors(files, image, programs), test_progress or (lambda *_: None)
    self_check, warnings = SelfCheck(image, core, compiled, max_cycles, report), list[Diagnostic]()
    for entry, each in zip(image.entries, programs, strict=True):
        with with_eval_line(os.fspath(source), curve_name, given):
            tested = check_source(each, entry, vectors[entry.name], report)
        warnings += tested.warnings
        warnings += self_check.run(entry, each, entry.name in wiping, tested.jobs)
    recipe = Recipe(curve_record(checked.curve), checked.parameters, chosen)
    recipe.curves = list(compiled.curves)
    recipe.wiping = wiping
    recipe.rewrites = [
        RewriteRecord(
            [*each.formulas],
            f"{_file_namer(checked)(each.span.source)}:{each.span.line}",
            each.before,
            each.after,
        )
        for each in compiled.rewrites
    ]
    if smaller:
        options = " ".join(f"-D {name}={value}" for name, value in smaller.items())
        message = f"the first choice of parameters does not fit {machine.name}; this has {options}"
        warnings.append(Diagnostic(message, severity="notice"))
    curve_file = names[checked.curve.declaration.span.source]
    recipe.source = SourceRecord(
        names[main], curve_file, checked.curve.name, given, detours(checked.uses, names)
    )
    if wipe and not wiping:
        message = "--wipe does nothing, because no input is `secret`"
        warnings.append(Diagnostic(message, severity="warning"))
    if compiled.lower_bound:
        recipe.schedule = ScheduleRecord(compiled.period, compiled.lower_bound)
    sources = {name: file for file, name in names.items()}
    read_from = [file.path for file in checked.sources if file.path]
    if compiled.schedules:
        sources[SCHEDULE] = Source(SCHEDULE, text_of(compiled.schedules))
        read_from += [] if schedule is None else [Path(schedule)]
        if store.was_recalled and effort != 1:
            message = "a stored schedule was used, so --effort did nothing; --reschedule searches"
            warnings.append(Diagnostic(message, severity="notice"))
    elif schedule is not None or locked or reschedule or (effort != 1 and not machine.has_units):
        message = "the options for schedules are ignored: they are for -O 2 on a Kummer target"
        warnings.append(Diagnostic(message, severity="warning"))
    texts = list(map(str, [*machine.notices(), *warnings, *store.notices, *compiled.warnings]))
    made = Provenance(recipe, sources, files_read(), read_from, compiled.assembly)
    return Rom(Contents(image, made, texts, surveyor=core))


def require_effort(effort: float) -> None:
    if not 0 <= effort <= _MOST_EFFORT:
        raise UserError(f"the effort cannot be {effort}", hint=f"give 0 to {_MOST_EFFORT:,}")


def _file_namer(program: "Program") -> Callable[[Source], str]:
    """What the build folder calls each source file."""
    names = folder_names(program.sources)
    return lambda file: names.get(file, names[program.sources[0]])


def _wipes(routine: "Routine", wipe: bool | None) -> bool:
    """A routine wipes only if asked to, since its caller goes on with what is in memory."""
    if not routine.is_program:
        return bool(wipe and routine.inputs)
    has_secret = any(parameter.secret for parameter in routine.inputs)
    return has_secret and (routine.wipes or wipe is not False)


def _names(given: str | Sequence[str] | None) -> list[str]:
    return list(dict.fromkeys([given] if isinstance(given, str) else given or ()))


def _routines_return(end: str | None, has_routines: bool, target: Target) -> bool:
    if end is None:
        return target.return_levels > 0
    if end.lower() not in ("return", "stop"):
        raise UserError(f"a routine cannot end with `{end}`", hint="choose from return, stop")
    if not has_routines:
        raise UserError("--end is for routines; a program always stops", hint="add --routine")
    return end.lower() == "return"
