"""Runs the stages of the sequential back end in order.

The search for a plan (`compiler/search.py`) asks for many candidates, and finishes only a few. So a
candidate is first measured on a sketch: the code without register allocation, and without the
copies that the bank rule may force. The candidate's `finish` then allocates and emits it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ...diagnostics import Span, UserError
from ...isa import SequentialTarget
from ...language import Curve
from .. import operations, overflow
from ..backend import CodeCandidate, Compiled, Interface, Level, Observer, Pass, ignore, run_passes
from ..ir import Function, Kind
from ..machine.code import MachineCode
from ..passes import PASSES, SharedPasses
from ..plan import Plan, Preset
from ..request import Request
from ..search import best_code
from . import any_curve
from .allocation import finished_allocation, slots_short, with_slot_overflow
from .balancing import balance
from .code import Squarings
from .constants import Recipes
from .counters import Counters
from .emission import SequentialEmitter
from .layout import lay_out, sketch_of
from .lines import Listing, check_flags, words_of
from .machine import InstructionSet
from .overlap.effort import effort_for
from .overlap.moves import Moves
from .overlap.packing import packed_listing
from .overlap.problem import Room
from .overlap.reordering import reordered
from .pressure import Pressure
from .reach import bring_within_reach
from .renaming import branch_on_selections
from .schedule import schedule
from .selection import Selector
from .slots import Allocation

_ONE_WORD_EACH = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.CALL)
"""The operations by which the size of a program is estimated before it is selected."""
_RUN_LENGTHS = (16, 2, 4, 8, 32, 64)
"""The lengths to try for the subroutine that all runs of squarings share, in squarings. A longer
one takes more words, and a run needs fewer calls of it."""
_WORD_PRICE = 1000
"""The price of a copy when optimising for size, where every copy costs one word. The copy's
frequency adds at most half as much again, so that it mainly breaks ties."""
_PACKING_SHARE = 0.1
"""The effort of the scheduler's run after allocation, as a share of that of its run before."""


@dataclass
class Version:
    """A program for one curve, with all that is needed to select its instructions."""

    machine: InstructionSet
    shared: SharedPasses
    interfaces: Sequence[Interface]

    def code(self, plan: Plan, observe: Observer = ignore) -> MachineCode:
        """Runs the passes under `plan`, and selects instructions on virtual registers."""
        main = run_passes(self._passes(plan), self.shared.lowered(plan, observe), observe)
        selector = Selector(self.machine, self._recipes, self._counters, plan, main.span)
        return selector.code(main, self.interfaces)

    @cached_property
    def _recipes(self) -> Recipes:
        return Recipes(self.machine)

    @cached_property
    def _counters(self) -> Counters:
        return Counters(self.machine)

    def _passes(self, plan: Plan) -> list[Pass]:
        """The two passes on the IR that this back end runs after the shared ones."""
        machine = self.machine

        def ordered(main: Function, inside_balanced: bool = True) -> Function:
            if not plan.optimises:
                return main
            shares_tests = machine.selects_by_flag and plan.choose(
                "share tests", (True, False), plain=False, fast=True, small=True
            )
            return schedule(main, inside_balanced, shares_tests)

        def rename(main: Function) -> Function:
            if machine.selects:
                return main
            can_nest = operations.PADDING in machine
            branched = branch_on_selections(main, plan, machine.traits.words, can_nest)
            return ordered(branched, inside_balanced=False)

        return [("schedule", ordered), ("rename", rename)]


class SequentialBackend:
    """The `Backend` of sequential cores. It can also compile one program for several curves."""

    PASSES = (*PASSES, "schedule", "rename", "emit")

    def __init__(self, target: SequentialTarget, curve: Curve, request: Request) -> None:
        self._machine = InstructionSet(target, curve.field, curve.field_span, request)
        self.traits = self._machine.traits
        self._request = request
        self._level: Level = request.level

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        return self.generate_for_all([self.version(main, interfaces)], 0, observe)

    def version(self, main: Function, interfaces: Sequence[Interface]) -> Version:
        field = self._machine.field
        optimiser = self._request.optimiser(field, self.traits, interfaces)
        return Version(self._machine, SharedPasses(main, field, self.traits, optimiser), interfaces)

    def difference(self, one: Version, other: Version) -> Span | None:
        """The first place at which two versions differ in more than a constant, if any."""
        preset = Preset.PLAIN if self._level == "0" else Preset.FAST
        return any_curve.first_difference(one.code(Plan(preset)), other.code(Plan(preset)))

    def generate_for_all(
        self, versions: Sequence[Version], own: int, observe: Observer
    ) -> Compiled:
        """Compiles one program that serves all the versions.

        The code is the best for the first version, and the data are those of `versions[own]`.
        """
        candidate = _CandidateBuilder(versions, own, self._request).candidate
        return best_code(versions[own].shared.main, self._level, self.traits, candidate, observe)


class _CandidateBuilder:
    """Builds the code for each plan that the search tries.

    There are several `versions` if one ROM is to serve several curves. `own` is the index of the
    version whose constants are emitted.
    """

    def __init__(self, versions: Sequence[Version], own: int, request: Request) -> None:
        self._versions = versions
        self._own = own
        self._level = request.level
        self._machine = versions[0].machine
        self._moves = Moves(self._machine) if self._machine.target.units else None
        self._effort = effort_for(request.level, request.scheduling.effort)

    def candidate(self, plan: Plan, observe: Observer) -> CodeCandidate:
        """Estimates the code for a plan. If it may fit, the candidate has a `finish`."""
        machine = self._machine
        room = machine.traits.words
        main = self._versions[0].shared.under(plan)
        least = sum(1 for op in main.walk() if op.kind in _ONE_WORD_EACH)
        if least > 2 * room:
            # This is too long to be worth selecting. The excess is inflated, so that the search
            # prefers the candidates that were really measured.
            error = overflow.too_many_words(least, [], main.span, machine.target, room)
            return CodeCandidate(least, least, excess=4 * least, why_not=error)
        try:
            code = self._code(plan, observe)
        except UserError as error:  # another plan may do without what the target lacks
            return CodeCandidate(least, least, excess=16 * room, why_not=error)
        pressure = Pressure(code, self._price_of_a_copy)

        run_length = _RUN_LENGTHS[0]
        if any(isinstance(node, Squarings) for node in pressure.prices):
            run_length = plan.choose("run length", _RUN_LENGTHS, plain=16, fast=16, small=8)
        # A sketch has no code that wipes, which will take about one word for each slot in use.
        wiping_words = len(pressure.peak.registers) if code.wipes else 0
        sketch = sketch_of(code, pressure, machine)
        estimate, _ = self._measure(sketch, run_length, None, wiping_words)
        missing_slots = slots_short(code, pressure, machine)
        if missing_slots > 0:
            estimate = with_slot_overflow(estimate, pressure, missing_slots, machine)
        if estimate.excess:
            return estimate
        finish = partial(self._finish, code, pressure, run_length, estimate, observe)
        return replace(estimate, finish=finish)

    def _code(self, plan: Plan, observe: Observer) -> MachineCode:
        """Selects every version's code, and merges them into one."""
        codes = [
            version.code(plan, observe if number == self._own else ignore)
            for number, version in enumerate(self._versions)
        ]
        for other in codes[1:]:
            if span := any_curve.first_difference(codes[0], other):
                raise UserError("this compiles differently for each curve", span, "try another -O")
        return any_curve.unified(codes, self._machine.traits.slot_bits)

    def _price_of_a_copy(self, frequency: float) -> float:
        if self._level == "s":
            return _WORD_PRICE + min(frequency, _WORD_PRICE / 2)
        return frequency

    def _measure(
        self, code: MachineCode, run_length: int, allocation: Allocation | None, more_words: int = 0
    ) -> tuple[CodeCandidate, Listing]:
        """Pads and lays out the code, and finds its size, its time and whether it fits.

        For a sketch, `allocation` is None, and `more_words` estimates the code that it still lacks.
        """
        machine = self._machine
        balance(code, machine)
        listing, levels = lay_out(code, machine, run_length, allocation)
        loop = None
        if self._moves:
            effort = self._effort
            if effort:
                effort = effort.times(_PACKING_SHARE if allocation else 0)
            listing, loop = packed_listing(listing, self._moves, allocation, effort)
        why_not = bring_within_reach(listing, machine)

        lines = words_of(listing)
        words = len(lines) + more_words
        cycles = sum(line.cycles(machine) for line in lines)
        room, span = machine.traits.words, code.routines[0].span
        excess = max(0, words - room)
        if why_not:
            excess = max(excess, 1)
        if levels > machine.return_levels:
            excess += (levels - machine.return_levels) * room
            remedy = "raise `program.return_levels` or `program.depth`"
            why_not = overflow.too_many_levels(
                levels, span, machine.target.name, machine.return_levels, remedy
            )
        elif words > room:
            spans = [line.step.span for line in lines]
            why_not = overflow.too_many_words(words, spans, span, machine.target, room)
        return CodeCandidate(words, cycles, excess, why_not, loop=loop), listing

    def _finish(
        self,
        code: MachineCode,
        pressure: Pressure,
        run_length: int,
        estimate: CodeCandidate,
        observe: Observer,
    ) -> CodeCandidate:
        """Allocates, measures and emits the code.

        On a core with units, the order that overlaps best is tried first. It may need too many
        slots, and then the code keeps the order in which it was selected.
        """
        machine, allocation = self._machine, None
        if self._moves and self._effort:
            ordered = reordered(code, pressure, self._moves, self._effort, Room())
            in_that_order = Pressure(ordered, self._price_of_a_copy)
            allocation = finished_allocation(ordered, in_that_order, machine)
        allocation = allocation or finished_allocation(code, pressure, machine)
        if allocation is None:
            return with_slot_overflow(estimate, pressure, 1, machine)
        candidate, listing = self._measure(allocation.code, run_length, allocation)
        check_flags(listing, machine)
        own = self._versions[self._own]
        emitter = SequentialEmitter(own.machine, allocation, own.interfaces, self._own)
        assembly = emitter.assembly(listing)
        observe("emit", lambda: assembly)
        return replace(candidate, assembly=assembly)
