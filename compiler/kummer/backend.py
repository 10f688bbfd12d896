"""The Kummer back end: chooses the loop, comes by a schedule, checks it, and emits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from textwrap import shorten

from ...diagnostics import Diagnostic, InternalError, Span, UserError, limits
from ...fields import Field
from ...isa.kummer.instructions import UnitKind
from ...isa.kummer.target import KummerTarget
from ...isa.text import wiring_text
from ..backend import Compiled, Interface, LaneCrossing, Level, Observer, Traits, ignore
from ..ir import Function, Kind, made_by
from ..plan import Preset
from .audit import objection
from .dependences import problem_of
from .drafts import Draft, in_fewest_words, in_source_order, list_scheduled
from .emission import Emitter
from .graph import Graph, Part
from .schedule import Key, Schedule, Scheduling
from .scheduling.bounds import lower_bound
from .scheduling.problem import Resource
from .scheduling.search import Search
from .shaping import Shape, Shaper

Scheduler = Callable[[Graph, KummerTarget], Draft]

_SCHEDULERS: dict[Level, Sequence[Scheduler]] = {
    "0": (in_source_order, list_scheduled, in_fewest_words),
    "1": (list_scheduled, in_source_order, in_fewest_words),
    "2": (list_scheduled, in_source_order, in_fewest_words),
    "s": (in_fewest_words, in_source_order),
}
"""The later ones are for code that does not fit."""
_EFFORT_WITHOUT_LOOP = 0.25
_EFFORT_AROUND_LOOP = 0.1


class KummerBackend:
    PASSES = ("inline", "simplify", "strength", "unroll", "retime", "graph", "emit")

    def __init__(
        self, target: KummerTarget, field: Field, span: Span, level: Level, scheduling: Scheduling
    ) -> None:
        target.require_field(field, span)
        self.traits = _traits(target)
        self._target = target
        self._field = field
        self._level: Level = level
        self._scheduling = scheduling
        self._shaper = Shaper(
            target, field, self.traits, Preset.PLAIN if level == "0" else Preset.FAST
        )
        self._warnings: list[Diagnostic] = []

    def generate(self, main: Function, interface: Interface, observe: Observer) -> Compiled:
        target = self._target
        main = self._shaper.prepared(main, observe)
        self._require_readable_outputs(main, interface)
        shape, draft = self._best_shape(main, interface)
        if observe is not ignore:
            self._shaper.graph(main, shape, interface.inputs, observe)
        graph = draft.graph
        focus = Part.LOOP if graph.rounds else Part.BEFORE
        bound = lower_bound(problem_of(graph, focus, target))
        if self._level == "2":
            draft = self._recalled(graph) or self._searched(draft, focus, bound)
        if reason := objection(graph, draft.timetables, target):
            raise InternalError(f"the scheduler broke a rule: {reason}")
        assembly = Emitter(graph, draft.slots, target, self._field, interface).assembly(draft.code)
        observe("emit", lambda: assembly)
        return Compiled(
            assembly,
            draft.code.cycles,
            warnings=[*_wiring_warnings(graph), *self._warnings],
            period=draft.timetables[Part.LOOP].length if graph.rounds else None,
            lower_bound=bound if graph.rounds else bound + 1,  # for the END
            schedule=Schedule.of(graph, target, draft.timetables) if self._level == "2" else None,
        )

    def _require_readable_outputs(self, main: Function, interface: Interface) -> None:
        for port, result in zip(interface.outputs, main.body.results, strict=True):
            if port.value_count(self._field) > self._field.size and not made_by(
                result, Kind.TO_INTEGER
            ):
                raise UserError(
                    f"target {self._target.name} cannot give the scalar `{port.name}`: "
                    "it computes modulo p, and the scalar may be larger",
                    main.span,
                    "make it a `field`, or a narrower scalar",
                )

    def _best_shape(self, main: Function, interface: Interface) -> tuple[Shape, Draft]:
        """If no shape will do, raises the error of the most promising."""
        errors: list[UserError] = []
        drafts: list[tuple[Shape, Draft]] = []
        loops = self._shaper.loops(main)
        for shape in [*map(Shape, loops), *(Shape(loop, stretches=True) for loop in loops if loop)]:
            if shape.stretches and drafts:
                break
            try:
                graph = self._shaper.graph(main, shape, interface.inputs, ignore)
                drafts.append((shape, self._fitting(graph)))
            except UserError as error:
                errors.append(error)
        if not drafts:
            raise next((error for error in errors if isinstance(error, LaneCrossing)), errors[0])
        for_size = self._level == "s"
        return min(drafts, key=lambda pair: (for_size * pair[1].code.words, pair[1].code.cycles))

    def _fitting(self, graph: Graph) -> Draft:
        misfits: list[Draft] = []
        for scheduler in _SCHEDULERS[self._level]:
            if not (draft := scheduler(graph, self._target)).why_not:
                return draft
            misfits.append(draft)
        raise min(misfits, key=lambda draft: draft.code.words).why_not or AssertionError

    def _recalled(self, graph: Graph) -> Draft | None:
        def why_not(schedule: Schedule) -> str | None:
            if reason := objection(graph, schedule.timetables, self._target):
                return reason
            misfit = Draft(graph, self._target, schedule.timetables).why_not
            return misfit and misfit.diagnostics[0].message

        schedule = self._scheduling.recall(Key.of(graph, self._target), why_not)
        return schedule and Draft(graph, self._target, schedule.timetables)

    def _searched(self, start: Draft, focus: Part, bound: int) -> Draft:
        """Ctrl-C ends the search, and not the build."""
        searches: dict[Part, Search] = {}
        try:
            for part, search, effort in self._searches(start, focus, bound):
                searches[part] = search
                search.run(effort, uses_solver=part is focus)
        except KeyboardInterrupt:
            message = "the search was interrupted; this is the best schedule so far"
            self._warnings.append(Diagnostic(message, severity="warning"))
        best = start
        for part, search in searches.items():
            draft = replace(best, timetables={**best.timetables, part: search.best})
            if not draft.why_not and draft.code.cycles < best.code.cycles:
                best = draft
        return best

    def _searches(
        self, start: Draft, focus: Part, bound: int
    ) -> Iterator[tuple[Part, Search, float]]:
        graph, effort, progress = start.graph, self._scheduling.effort, self._scheduling.progress
        for part in sorted(Part, key=lambda part: part is not focus):
            if not graph.sections[part].operations:
                continue
            problem, first = problem_of(graph, part, self._target), start.timetables[part]
            if part is focus:
                share = 1 if graph.rounds else _EFFORT_WITHOUT_LOOP
                search = Search(
                    problem, first, bound, lambda done, best: progress(done, best, bound)
                )
                yield part, search, share * effort
            else:
                search = Search(problem, first, lower_bound(problem), lambda *_: None)
                yield part, search, _EFFORT_AROUND_LOOP * min(effort, 1)


def _wiring_warnings(graph: Graph) -> Iterator[Diagnostic]:
    for port in graph.in_key.values():
        if port.wiring:
            bits = shorten(wiring_text(port.wiring), 40, placeholder=" ...")
            message = f"the host must not load `{port.name}` whole: the key takes its bits {bits}"
            hint = "the manifest gives the `wiring`; a loop over a whole key needs none"
            yield Diagnostic(message, graph.span, hint, severity="warning")


def _traits(target: KummerTarget) -> Traits:
    def cost(kind: UnitKind) -> int:
        resource = Resource.of(kind, target)
        return max(resource.hold // resource.threads, resource.read + resource.write)

    return Traits(
        name=target.name,
        words=target.program.depth,
        add_cycles=cost(UnitKind.ADDSUB),
        multiply_cycles=cost(UnitKind.MULT),
        slot_bits=limits.CONSTANT_BITS,  # no scalar is stored as such
        integer_modulus=1 << limits.CONSTANT_BITS,
        multiplies_integers=True,
        converts_below=1 << limits.CONSTANT_BITS,
        shares_squarings=False,
        can_reject=False,
        lanes=target.clusters,
    )
