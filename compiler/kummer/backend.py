"""The Kummer back end's driver: it takes the shared IR, and gives assembly text.

For each entry it chooses a version, recalls or searches for a schedule, and has that audited. It
then links the entries into one ROM.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from textwrap import shorten
from typing import NamedTuple

from ...diagnostics import Diagnostic, InternalError, limits
from ...isa import Port, require_field
from ...isa.kummer.instructions import UnitKind
from ...isa.kummer.target import KummerTarget
from ...isa.text import wiring_text
from ...language import Curve
from .. import operations
from ..backend import Compiled, Interface, Level, Observer, Rewrite, Traits, ignore
from ..formulas.task import Prices
from ..ir import Block, Function
from ..overflow import Overflow
from ..plan import Preset
from ..request import Request
from .audit import violation
from .candidates import KummerCandidate, Scheduler, in_fewest_words, round_by_round
from .dependences import problem_of
from .emission import KummerEmitter
from .graph import DataflowGraph, Part
from .improving import recalled, searched
from .linking import LinkedRom, link
from .schedule import Schedule, digest
from .scheduling.bounds import lower_bound, tightened
from .scheduling.problem import Resource
from .shaping import Shaper
from .versions import Version, VersionChooser

_INTERRUPTED = Diagnostic(
    "the search was interrupted; this is the best schedule so far", severity="warning"
)


class _ScheduledEntry(NamedTuple):
    interface: Interface
    candidate: KummerCandidate
    lower_bound: int
    """A bound on the loop's period, or on the cycles before the END if there is no loop."""
    is_stored: bool
    """Whether the schedule came from a schedule file."""
    rewrites: Sequence[Rewrite]

    def shrunk(self, scheduler: Scheduler) -> KummerCandidate:
        """The entry scheduled anew by `scheduler` if that saves words, and else as it is.

        A stored schedule is never replaced.
        """
        if self.is_stored:
            return self.candidate
        other = scheduler(self.candidate.graph, self.candidate.target)
        if other.fits and other.code.words < self.candidate.code.words:
            _audit(other)
            return other
        return self.candidate


class KummerBackend:
    PASSES = ("inline", "simplify", "formulas", "strength", "unroll", "retime", "graph", "emit")

    def __init__(self, target: KummerTarget, curve: Curve, request: Request) -> None:
        field, level = curve.field, request.level
        require_field(target, field, curve.field_span)
        self.traits = _traits(target)
        self._target = target
        self._field = field
        self._level: Level = level
        self._placement = request.placement
        self._request = request
        self._scheduling = request.scheduling
        preset = {"0": Preset.PLAIN, "s": Preset.SMALL}.get(level, Preset.FAST)
        self._shaper = Shaper(target, field, self.traits, preset)
        self._chooser = VersionChooser(target, field, self._shaper, level)

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        """Compiles each entry with its own schedule.

        The result has room for one period and one lower bound, which are those of the first entry.
        """
        warnings: list[Diagnostic] = []
        entries = [
            self._schedule(_entry_function(body, interface), interface, warnings, observe)
            for body, interface in zip(main.entries, interfaces, strict=True)
        ]
        rom = self._link(entries)
        emitter = KummerEmitter(rom.slots, self._target, self._field)
        assembly = emitter.assembly(rom.entries, self._placement.origin)
        observe("emit", lambda: assembly)

        first, bound = rom.entries[0].candidate, entries[0].lower_bound
        if first.graph.rounds:
            period = first.timetables[Part.LOOP].length
        else:
            period = None
            bound += 1  # for the END
        schedules: list[Schedule] = []
        if self._level == "2":
            for entry in rom.entries:
                schedules.append(Schedule.of(entry.candidate, self._source_digest(entry.interface)))
        cycles = [entry.code.cycles for entry in rom.entries]
        return Compiled(
            assembly,
            sum(cycles),
            warnings=warnings,
            operations=sum(entry.graph.operations_run for entry in rom.entries),
            period=period,
            lower_bound=bound,
            schedules=schedules,
            exact_cycles=cycles,
            rewrites=[rewrite for entry in entries for rewrite in entry.rewrites],
        )

    def _schedule(
        self, main: Function, interface: Interface, warnings: list[Diagnostic], observe: Observer
    ) -> _ScheduledEntry:
        """Schedules one entry, and adds to `warnings`. After Ctrl-C, no more entries search."""
        optimiser = self._request.optimiser(self._field, self.traits, [interface])
        versions = self._chooser.versions(main, interface, optimiser, observe)
        version, stored = self._recall(versions, interface)
        if observe is not ignore:  # the passes ran unobserved, so they run again for the winner
            self._shaper.prepared(main, version.optimiser, observe)
            self._shaper.graph(version.prepared, version.loop_choice, interface.inputs, observe)

        candidate = stored or version.candidate
        graph = candidate.graph
        warnings += _wiring_warnings(graph)
        problem = problem_of(graph, graph.main_part, self._target)
        bound = lower_bound(problem)
        if self._level == "2" and not stored and _INTERRUPTED not in warnings:
            candidate, was_interrupted = searched(candidate, bound, self._scheduling)
            if was_interrupted:
                warnings.append(_INTERRUPTED)
        _audit(candidate)
        if self._level == "2" and _INTERRUPTED not in warnings:
            bound = tightened(problem, bound, candidate.timetables[graph.main_part].length)
        return _ScheduledEntry(interface, candidate, bound, stored is not None, version.rewrites)

    def _recall(
        self, versions: Sequence[Version], interface: Interface
    ) -> tuple[Version, KummerCandidate | None]:
        """The version to build, and its stored schedule if `-O 2` finds one.

        A stored schedule may have been made for a graph that no version has, and then brings that
        graph along. The last version is returned with it.
        """
        if self._level != "2":
            return versions[0], None
        candidates = [version.candidate for version in versions]
        source = self._source_digest(interface)
        stored = recalled(candidates, interface.inputs, source, self._scheduling)
        if stored is None:
            return versions[0], None
        for version in versions:
            if version.candidate.graph is stored.graph:
                return version, stored
        return versions[-1], stored

    def _link(self, entries: Sequence[_ScheduledEntry]) -> LinkedRom:
        """Links the entries, and trades more and more cycles for words until they fit.

        Entries that fit alone may not fit together, or with their wiping.
        """

        def attempt(candidates: Sequence[KummerCandidate], for_size: bool) -> LinkedRom:
            pairs = [(e.interface, c) for e, c in zip(entries, candidates, strict=True)]
            return link(pairs, self._target, self._placement, for_size)

        as_scheduled = [entry.candidate for entry in entries]
        with suppress(Overflow):
            return attempt(as_scheduled, for_size=self._level == "s")
        with suppress(Overflow):
            return attempt(as_scheduled, for_size=True)
        with suppress(Overflow):
            return attempt([entry.shrunk(round_by_round) for entry in entries], for_size=True)
        return attempt([entry.shrunk(in_fewest_words) for entry in entries], for_size=True)

    def _source_digest(self, interface: Interface) -> str:
        """A digest of all that decides what an entry's graph must compute."""
        preserved = [port.name for port in _preserved_inputs(interface)]
        return digest([self._scheduling.source, interface.name, preserved])


def _audit(candidate: KummerCandidate) -> None:
    if reason := violation(candidate.graph, candidate.timetables, candidate.target):
        raise InternalError(f"the scheduler broke a rule: {reason}")


def _preserved_inputs(interface: Interface) -> list[Port]:
    """The inputs that must still be in memory when the entry ends."""
    if not interface.keeps_inputs:
        return []
    updated = {port.location or port.name for port in interface.outputs}
    elements = [port for port in interface.inputs if port.type == "field"]
    return [port for port in elements if (port.location or port.name) not in updated]


def _entry_function(body: Block, interface: Interface) -> Function:
    """An entry as a function of its own. Its results are its outputs, then its preserved inputs."""
    ports = _preserved_inputs(interface)
    preserved = [
        param for param, port in zip(body.params, interface.inputs, strict=True) if port in ports
    ]
    body = replace(body, results=[*body.results, *preserved])
    return Function(interface.name, interface.span, body)


def _wiring_warnings(graph: DataflowGraph) -> Iterator[Diagnostic]:
    for port in graph.in_key.values():
        if port.wiring:
            bits = shorten(wiring_text(port.wiring), 40, placeholder=" ...")
            message = f"the host must not load `{port.name}` whole: the key takes its bits {bits}"
            hint = "the manifest gives the `wiring`; a loop over a whole key needs none"
            yield Diagnostic(message, graph.span, hint, severity="warning")


def _traits(target: KummerTarget) -> Traits:
    """What the shared passes may know of the target."""
    adder, multiplier = Resource.of(UnitKind.ADDSUB, target), Resource.of(UnitKind.MULT, target)

    def cycles_between_starts(resource: Resource) -> int:
        return max(resource.hold // resource.threads, resource.read + resource.write)

    def prices(in_words: bool) -> Prices:
        if in_words:
            return Prices(add=1, double=1, multiply=1.1, square=1.1)
        add = adder.read + adder.write
        multiply = max(multiplier.hold / multiplier.capacity, add)
        return Prices(add, add, multiply, multiply, latencies=(adder.duration, multiplier.duration))

    return Traits(
        name=target.name,
        words=target.program.depth,
        add_cycles=cycles_between_starts(adder),
        multiply_cycles=cycles_between_starts(multiplier),
        # Scalars are held as field elements or in the key register, so the size of a slot does not
        # limit them.
        slot_bits=limits.CONSTANT_BITS,
        integer_modulus=1 << limits.CONSTANT_BITS,
        converts_below=1 << limits.CONSTANT_BITS,
        operations={operations.INTEGER_PRODUCT, operations.LOOP},
        prices=prices,
        lanes=target.clusters,
    )
