"""The Kummer back end: chooses the loop, comes by a schedule, checks it, and emits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from textwrap import shorten
from typing import NamedTuple

from ...diagnostics import Diagnostic, InternalError, UserError, limits
from ...isa import Port
from ...isa.kummer.instructions import UnitKind
from ...isa.kummer.target import KummerTarget
from ...isa.text import wiring_text
from ...language import Curve
from .. import operations
from ..backend import Compiled, Interface, LaneCrossing, Level, Observer, Rewrite, Traits, ignore
from ..formulas.optimiser import FormulaOptimiser
from ..formulas.task import Prices
from ..ir import Block, Function, Kind, made_by
from ..overflow import Overflow
from ..plan import Preset
from ..request import Request
from .audit import violation
from .candidates import (
    KummerCandidate,
    in_fewest_words,
    in_source_order,
    list_scheduled,
    round_by_round,
)
from .dependences import problem_of
from .emission import KummerEmitter
from .graph import Cell, DataflowGraph, Part
from .improving import recalled, searched
from .linking import Linked, link
from .refusals import cannot
from .schedule import Schedule, digest
from .scheduling.bounds import lower_bound, tightened
from .scheduling.problem import Resource
from .shaping import LoopChoice, Shaper

Scheduler = Callable[[DataflowGraph, KummerTarget], KummerCandidate]

_SCHEDULERS: dict[Level, Sequence[Scheduler]] = {
    "0": (in_source_order, list_scheduled, in_fewest_words),
    "1": (list_scheduled, round_by_round, in_source_order, in_fewest_words),
    "2": (list_scheduled, round_by_round, in_source_order, in_fewest_words),
    "s": (in_fewest_words, in_source_order, list_scheduled),
}
"""The first whose code fits is taken; at `s`, the one whose code is shortest."""
_INTERRUPTED = Diagnostic(
    "the search was interrupted; this is the best schedule so far", severity="warning"
)


class _Version(NamedTuple):
    """An entry with its formulas as they are written, or as the formula search found them."""

    optimiser: FormulaOptimiser | None
    rewrites: Sequence[Rewrite]
    main: Function
    shape: LoopChoice
    draft: KummerCandidate


class _Scheduled(NamedTuple):
    draft: KummerCandidate
    lower_bound: int
    is_stored: bool
    rewrites: Sequence[Rewrite]

    def shrunk(self, scheduler: Scheduler) -> KummerCandidate:
        """The scheduler's draft, if that is shorter. A stored schedule stays as it is."""
        if self.is_stored:
            return self.draft
        other = scheduler(self.draft.graph, self.draft.target)
        is_shorter = not other.why_not and other.code.words < self.draft.code.words
        return _audited(other) if is_shorter else self.draft


def _audited(draft: KummerCandidate) -> KummerCandidate:
    if reason := violation(draft.graph, draft.timetables, draft.target):
        raise InternalError(f"the scheduler broke a rule: {reason}")
    return draft


class KummerBackend:
    PASSES = ("inline", "simplify", "formulas", "strength", "unroll", "retime", "graph", "emit")

    def __init__(self, target: KummerTarget, curve: Curve, request: Request) -> None:
        field, level = curve.field, request.level
        target.require_field(field, curve.field_span)
        self.traits = _traits(target)
        self._target = target
        self._field = field
        self._level: Level = level
        self._placement = request.placement
        self._request = request
        self._scheduling = request.scheduling
        preset = {"0": Preset.PLAIN, "s": Preset.SMALL}.get(level, Preset.FAST)
        self._shaper = Shaper(target, field, self.traits, preset)

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        """Each entry has a schedule of its own. The period and the bound are the first one's."""
        warnings: list[Diagnostic] = []
        functions = map(_on_its_own, main.entries, interfaces)
        scheduled = [
            self._scheduled(f, i, warnings, observe)
            for f, i in zip(functions, interfaces, strict=True)
        ]
        target, (drafts, linked, slots) = self._target, self._linked(interfaces, scheduled)
        assembly = KummerEmitter(slots, target, self._field).assembly(
            linked, self._placement.origin
        )
        observe("emit", lambda: assembly)
        first, bound = drafts[0], scheduled[0].lower_bound
        cycles = [entry.code.cycles for entry in linked]
        return Compiled(
            assembly,
            sum(cycles),
            warnings=warnings,
            operations=sum(draft.graph.operations_run for draft in drafts),
            period=first.timetables[Part.LOOP].length if first.graph.rounds else None,
            lower_bound=bound if first.graph.rounds else bound + 1,  # for the END
            schedules=[
                Schedule.of(draft, self._source_digest(interface))
                for draft, interface in zip(drafts, interfaces, strict=True)
                if self._level == "2"
            ],
            exact_cycles=cycles,
            rewrites=[rewrite for each in scheduled for rewrite in each.rewrites],
        )

    def _linked(
        self, interfaces: Sequence[Interface], scheduled: Sequence[_Scheduled]
    ) -> tuple[list[KummerCandidate], list[Linked], dict[Cell, int]]:
        """Entries that fit alone may not fit together, or with their wiping. Then they shrink."""

        def attempt(
            scheduler: Scheduler | None, for_size: bool
        ) -> tuple[list[KummerCandidate], list[Linked], dict[Cell, int]]:
            drafts = [each.shrunk(scheduler) if scheduler else each.draft for each in scheduled]
            entries = list(zip(interfaces, drafts, strict=True))
            return drafts, *link(entries, self._target, self._placement, for_size)

        with suppress(Overflow):
            return attempt(None, for_size=self._level == "s")
        for scheduler in (None, round_by_round):
            with suppress(Overflow):
                return attempt(scheduler, for_size=True)
        return attempt(in_fewest_words, for_size=True)

    def _scheduled(
        self, main: Function, interface: Interface, warnings: list[Diagnostic], observe: Observer
    ) -> _Scheduled:
        """Adds to `warnings`."""
        target, versions = self._target, self._versions(main, interface, observe)
        version, stored = versions[0], None
        if self._level == "2":
            drafts, source = [each.draft for each in versions], self._source_digest(interface)
            stored = recalled(drafts, interface.inputs, source, self._scheduling)
        if stored:
            version = next((v for v in versions if v.draft.graph is stored.graph), versions[-1])
        if observe is not ignore:
            self._shaper.prepared(main, version.optimiser, observe)
            self._shaper.graph(version.main, version.shape, interface.inputs, observe)
        draft = stored or version.draft
        graph = draft.graph
        warnings += _wiring_warnings(graph)
        problem = problem_of(graph, graph.main_part, target)
        bound = lower_bound(problem)
        if self._level == "2" and not stored and _INTERRUPTED not in warnings:
            draft, was_interrupted = searched(draft, bound, self._scheduling)
            warnings += [_INTERRUPTED] * was_interrupted
        draft = _audited(draft)
        if self._level == "2" and _INTERRUPTED not in warnings:
            bound = tightened(problem, bound, draft.timetables[graph.main_part].length)
        return _Scheduled(draft, bound, stored is not None, version.rewrites)

    def _versions(self, main: Function, interface: Interface, observe: Observer) -> list[_Version]:
        """The best first. The written one is last, since a stored schedule may be for that."""
        optimiser = self._request.optimiser(self._field, self.traits, [interface])
        found: list[_Version] = []
        if optimiser:
            with suppress(UserError):
                prepared, rewrites = self._shaper.prepared(main, optimiser, ignore)
                if rewrites:
                    shape, draft = self._best_shape(prepared, interface)
                    found.append(_Version(optimiser, rewrites, prepared, shape, draft))
        try:
            prepared, _ = self._shaper.prepared(main, None, ignore)
            written = _Version(None, (), prepared, *self._best_shape(prepared, interface))
        except UserError:
            if found:
                return found
            self._shaper.prepared(main, None, observe)  # a dump may show why
            raise
        return [*(each for each in found if self._merit(each) < self._merit(written)), written]

    def _merit(self, version: _Version) -> tuple[int, int]:
        """A search for a schedule ends between the list scheduler's cycles and the bound."""
        graph, code = version.draft.graph, version.draft.code
        if self._level == "s":
            return code.words, code.cycles
        bound = lower_bound(problem_of(graph, graph.main_part, self._target))
        return code.cycles + bound * max(1, graph.rounds), code.words

    def _source_digest(self, interface: Interface) -> str:
        """A digest of all that decides what an entry's graph must compute."""
        kept = [port.name for port in _kept_inputs(interface)]
        return digest([self._scheduling.source, interface.name, kept])

    def _require_readable_outputs(self, main: Function, interface: Interface) -> None:
        for port, result in zip(interface.outputs, main.body.results, strict=False):
            is_element = made_by(result, Kind.TO_INTEGER)
            if port.value_count(self._field) > self._field.size and not is_element:
                what = (
                    f"give the scalar `{port.name}`: it computes modulo p, and that may be larger"
                )
                raise cannot(self._target, what, main.span, "make it a `field`, or narrower")

    def _best_shape(
        self, main: Function, interface: Interface
    ) -> tuple[LoopChoice, KummerCandidate]:
        """If no shape will do, raises the error of the most promising."""
        self._require_readable_outputs(main, interface)
        errors: list[UserError] = []
        drafts: list[tuple[LoopChoice, KummerCandidate]] = []
        loops = self._shaper.loops(main)
        for shape in [
            *map(LoopChoice, loops),
            *(LoopChoice(loop, stretches=True) for loop in loops if loop),
        ]:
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

    def _fitting(self, graph: DataflowGraph) -> KummerCandidate:
        drafts: list[KummerCandidate] = []
        for scheduler in _SCHEDULERS[self._level]:
            drafts.append(scheduler(graph, self._target))
            if self._level != "s" and not drafts[-1].why_not:
                return drafts[-1]
        best = min(drafts, key=lambda draft: (bool(draft.why_not), draft.code.words))
        if best.why_not:
            raise best.why_not
        return best


def _kept_inputs(interface: Interface) -> list[Port]:
    if not interface.keeps_inputs:
        return []
    updated = {port.location or port.name for port in interface.outputs}
    elements = [port for port in interface.inputs if port.type == "field"]
    return [port for port in elements if (port.location or port.name) not in updated]


def _on_its_own(body: Block, interface: Interface) -> Function:
    """The inputs that must stay follow its outputs."""
    ports = _kept_inputs(interface)
    kept = [
        param for param, port in zip(body.params, interface.inputs, strict=True) if port in ports
    ]
    return Function(interface.name, interface.span, replace(body, results=[*body.results, *kept]))


def _wiring_warnings(graph: DataflowGraph) -> Iterator[Diagnostic]:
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

    def prices(in_words: bool) -> Prices:
        if in_words:
            return Prices(add=1, double=1, multiply=1.1, square=1.1)
        adder, multiplier = (Resource.of(kind, target) for kind in (UnitKind.ADDSUB, UnitKind.MULT))
        add = adder.read + adder.write
        multiply = max(multiplier.hold / (multiplier.threads * multiplier.units), add)
        return Prices(add, add, multiply, multiply, latencies=(adder.duration, multiplier.duration))

    return Traits(
        name=target.name,
        words=target.program.depth,
        add_cycles=cost(UnitKind.ADDSUB),
        multiply_cycles=cost(UnitKind.MULT),
        slot_bits=limits.CONSTANT_BITS,  # no scalar is stored as such
        integer_modulus=1 << limits.CONSTANT_BITS,
        converts_below=1 << limits.CONSTANT_BITS,
        operations={operations.INTEGER_PRODUCT, operations.LOOP},
        prices=prices,
        lanes=target.clusters,
    )
