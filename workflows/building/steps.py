"""The steps of a build, in order: load, compile, assemble, test, and record how it was made."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from ...analysis.contracts import require_contracts
from ...assembler import assembly_for
from ...build_folder.contents import RomContents
from ...build_folder.manifest import (
    Recipe,
    RewriteRecord,
    ScheduleRecord,
    SourceRecord,
    curve_record,
)
from ...build_folder.provenance import Provenance
from ...build_folder.schedules import ScheduleStore, text_of
from ...build_folder.sources import SCHEDULE, detours, folder_names
from ...compiler import Compiled, Placement, Request, Scheduling, compile_programs, passes_for
from ...compiler.backend import Level
from ...diagnostics import Diagnostic, InternalError, Source, UserError, did_you_mean
from ...isa import Image, KummerTarget
from ...language import Program, load_programs
from ...language.frontend import parameter_texts
from ...language.tree import Routine
from ...programs.byte_orders import usual_byte_order
from ...simulator import Core, core_for
from ..eval_lines import with_eval_line
from ..targets import find_target
from .contract_check import check_source, entry_and_file, read_vectors
from .fitting import first_that_fits
from .formula_cache import remembered_search
from .options import BuildOptions, Listeners, require_effort
from .selfcheck import SelfCheck
from .source_digest import source_digest


class Build:
    """A single build. The constructor checks the options that do not depend on the source."""

    def __init__(self, options: BuildOptions, listeners: Listeners) -> None:
        self._options, self._listeners = options, listeners
        self._source = os.fspath(options.source)
        self._curve = None if options.curve is None else os.fspath(options.curve)
        self._level: Level = _level_named(options.level)
        require_effort(options.schedule.effort)
        self._target = find_target(options.target, options.overrides, options.overlay)
        passes = passes_for(self._target)
        for name in sorted(listeners.dumps):
            if name not in passes:
                raise UserError(f"unknown pass `{name}`", hint=did_you_mean(name, passes))
        self._settings = parameter_texts(options.parameters)
        """The value of each `param` that the user has set, or that `first_that_fits` has chosen."""

    def run(self) -> RomContents:
        programs = self._load(self._options.parameters)
        with self._hinting_at_eval():
            require_contracts(programs)
        wiping = self._entries_that_wipe(programs)
        request = self._request(wiping)
        programs, fitted, (compiled, store) = first_that_fits(
            programs,
            self._options.parameters,
            self._load,
            lambda candidates: self._compile(candidates, request),
        )
        self._settings |= fitted
        for schedule in compiled.schedules:
            # Save at once, so that an error in a later step does not lose a long search.
            store.remember(schedule)

        image = self._assemble(compiled, programs[0])
        core = core_for(image)
        warnings = [
            *self._target.notices(),
            *self._test(image, core, compiled, programs, wiping),
            *self._remarks_on_options(fitted, wiping, compiled, store),
            *store.notices,
            *compiled.warnings,
        ]
        recipe = self._recipe(programs[0], compiled, wiping)
        provenance = self._provenance(recipe, programs[0], compiled)
        return RomContents(image, provenance, list(map(str, warnings)), surveyor=core)

    def _load(self, parameters: Mapping[str, object]) -> list[Program]:
        options = self._options
        return load_programs(
            self._source,
            self._curve,
            options.programs,
            options.routines,
            parameters,
            options.overlay,
        )

    def _hinting_at_eval(self) -> AbstractContextManager[None]:
        """A context that adds a `ucurve eval` command to the error for a broken contract."""
        return with_eval_line(self._source, self._curve, self._settings)

    def _request(self, wiping: Collection[str]) -> Request:
        """What the compiler is asked for, whatever parameters the programs end up with."""
        options, place = self._options, self._options.placement
        placement = Placement.read(
            self._target, place.origin, place.pins, place.reserved, place.reserved_levels
        )
        is_kummer = isinstance(self._target, KummerTarget)
        if options.schedule.locked and is_kummer and self._level != "2":
            message = f"-O {self._level} uses no stored schedule, so it cannot be --locked"
            raise UserError(message, hint="use -O 2")
        request = Request(
            self._target,
            self._level,
            placement=placement,
            routines_return=self._routines_return(),
            wiping=wiping,
            any_curve=options.any_curve,
            search=None if options.keep_formulas else remembered_search,
        )
        if self._listeners.dumps:
            return replace(request, observe=self._dump)
        return request

    def _dump(self, pass_name: str, text: Callable[[], str]) -> None:
        if pass_name in self._listeners.dumps:
            self._listeners.dumps[pass_name](text())

    def _entries_that_wipe(self, programs: Sequence[Program]) -> list[str]:
        wipe, routines = self._options.wipe, [program.routine for program in programs]
        if self._target.can_wipe:
            return [routine.name for routine in routines if _wipes(routine, wipe)]
        if wipe or any(routine.wipes for routine in routines):
            hint = "its host clears the memory; leave out --wipe and `wiping`"
            raise UserError(f"a ROM for {self._target.name} cannot wipe", hint=hint)
        return []

    def _routines_return(self) -> bool:
        """Whether the formulas that are built as entries end with a return, and not a stop."""
        end = self._options.placement.end
        if end is None:
            return self._target.return_levels > 0
        if end.lower() not in ("return", "stop"):
            raise UserError(f"a routine cannot end with `{end}`", hint="choose from return, stop")
        if not self._options.routines:
            raise UserError("--end is for routines; a program always stops", hint="add --routine")
        return end.lower() == "return"

    def _compile(
        self, programs: Sequence[Program], request: Request
    ) -> tuple[Compiled, ScheduleStore]:
        first, schedule = programs[0], self._options.schedule
        settings = "".join(f" -D {name}={value}" for name, value in first.parameters.items())
        label = f" -c {first.curve.name}{settings}"
        store = ScheduleStore(label, schedule.file, schedule.locked, schedule.reschedule)
        progress = self._listeners.schedule_progress or _ignore
        scheduling = Scheduling(store.recall, source_digest(first), schedule.effort, progress)
        request = replace(request, file_name=_file_namer(first), scheduling=scheduling)
        return compile_programs(programs, request), store

    def _assemble(self, compiled: Compiled, program: Program) -> Image:
        text = Source(self._target.ASSEMBLY, compiled.assembly)
        try:
            image = assembly_for(self._target).assemble(text)
        except UserError as error:
            raise InternalError(f"the assembler refused the compiler's output:\n{error}") from None
        image.settle_byte_orders(usual_byte_order(program.curve.shape))
        return image

    def _test(
        self,
        image: Image,
        core: Core,
        compiled: Compiled,
        programs: Sequence[Program],
        wiping: Collection[str],
    ) -> list[Diagnostic]:
        """Test each program against its contract, and the ROM against each. Returns warnings."""
        progress = self._listeners.test_progress or _ignore
        vectors = read_vectors(self._options.job_files, image, programs)
        self_check = SelfCheck(image, core, compiled, self._options.max_cycles, progress)
        warnings: list[Diagnostic] = []
        for entry, program in zip(image.entries, programs, strict=True):
            with self._hinting_at_eval():
                tested = check_source(program, entry, vectors[entry.name], progress)
            warnings += tested.warnings
            warnings += self_check.run(entry, program, entry.name in wiping, tested.jobs)
        return warnings

    def _remarks_on_options(
        self,
        fitted: Mapping[str, str],
        wiping: Collection[str],
        compiled: Compiled,
        store: ScheduleStore,
    ) -> Iterator[Diagnostic]:
        """Tell the user of parameters that were chosen, and of options that did nothing."""
        target, schedule = self._target, self._options.schedule
        if fitted:
            chosen = " ".join(f"-D {name}={value}" for name, value in fitted.items())
            message = (
                f"the first choice of parameters does not fit {target.name}; this has {chosen}"
            )
            yield Diagnostic(message, severity="notice")
        if self._options.wipe and not wiping:
            yield Diagnostic(
                "--wipe does nothing, because no input is `secret`", severity="warning"
            )
        has_effort = schedule.effort != 1
        has_storage_option = schedule.file or schedule.locked or schedule.reschedule
        if compiled.schedules:
            if store.was_recalled and has_effort:
                message = (
                    "a stored schedule was used, so --effort did nothing; --reschedule searches"
                )
                yield Diagnostic(message, severity="notice")
        elif has_storage_option or (has_effort and not target.has_units):
            message = "the options for schedules are ignored: they are for -O 2 on a Kummer target"
            yield Diagnostic(message, severity="warning")

    def _recipe(self, program: Program, compiled: Compiled, wiping: Collection[str]) -> Recipe:
        """The manifest's record of how the image was made."""
        names, file_name = folder_names(program.sources), _file_namer(program)
        curve = program.curve
        recipe = Recipe(curve_record(curve), program.parameters, self._level)
        recipe.curves = list(compiled.curves)
        recipe.wiping = list(wiping)
        for rewrite in compiled.rewrites:
            place = f"{file_name(rewrite.span.source)}:{rewrite.span.line}"
            record = RewriteRecord(list(rewrite.formulas), place, rewrite.before, rewrite.after)
            recipe.rewrites.append(record)
        recipe.source = SourceRecord(
            names[program.sources[0]],
            names[curve.declaration.span.source],
            curve.name,
            self._settings,
            detours(program.uses, names),
        )
        if compiled.lower_bound:
            recipe.schedule = ScheduleRecord(compiled.period, compiled.lower_bound)
        return recipe

    def _provenance(self, recipe: Recipe, program: Program, compiled: Compiled) -> Provenance:
        sources = {name: source for source, name in folder_names(program.sources).items()}
        originals = [source.path for source in program.sources if source.path]
        if compiled.schedules:
            sources[SCHEDULE] = Source(SCHEDULE, text_of(compiled.schedules))
            if self._options.schedule.file:
                originals.append(self._options.schedule.file)
        job_files = [entry_and_file(given)[1] for given in self._options.job_files]
        read = [*self._target.files, *originals, *map(Path, job_files)]
        return Provenance(recipe, sources, read, originals, compiled.assembly)


def _level_named(text: str) -> Level:
    level = text.lower()
    if level not in ("0", "1", "2", "s"):
        raise UserError(f"unknown optimisation level `{text}`", hint="choose from 0, 1, 2, s")
    return level


def _ignore(*_: object) -> None:
    """The listener for progress that nobody asked to hear."""


def _file_namer(program: Program) -> Callable[[Source], str]:
    """A function that gives each source file its name in the build folder."""
    names = folder_names(program.sources)
    return lambda file: names.get(file, names[program.sources[0]])


def _wipes(routine: Routine, wipe: bool | None) -> bool:
    """Whether an entry clears data memory when it ends.

    `wipe` is True for --wipe, False for --no-wipe, and None for neither. A `wiping program`
    overrides --no-wipe.
    """
    if not routine.is_program:
        # Only on request, since a routine's caller goes on with what is in memory.
        return bool(wipe and routine.inputs)
    has_secret = any(parameter.secret for parameter in routine.inputs)
    return has_secret and (routine.wipes or wipe is not False)
