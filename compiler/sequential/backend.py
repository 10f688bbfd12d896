"""The steps that follow the shared passes on a described core, in order."""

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
from .allocation import crowded, finished_allocation, slots_short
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
_RUN_LENGTHS = (16, 2, 4, 8, 32, 64)
_WORD_PRICE = 1000
_PACKING_SHARE = 0.1
"""Of the scheduler's effort, for after allocation."""


@dataclass
class Version:
    """A program for one curve, on its way to instructions."""

    machine: InstructionSet
    shared: SharedPasses
    interfaces: Sequence[Interface]

    def code(self, plan: Plan, observe: Observer = ignore) -> MachineCode:
        main = run_passes(self._passes(plan), self.shared.lowered(plan, observe), observe)
        return Selector(self.machine, *self._finders, plan, main.span).code(main, self.interfaces)

    @cached_property
    def _finders(self) -> tuple[Recipes, Counters]:
        return Recipes(self.machine), Counters(self.machine)

    def _passes(self, plan: Plan) -> list[Pass]:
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
        """Where they first differ in more than a constant."""
        preset = Preset.PLAIN if self._level == "0" else Preset.FAST
        return any_curve.first_difference(one.code(Plan(preset)), other.code(Plan(preset)))

    def generate_for_all(
        self, versions: Sequence[Version], own: int, observe: Observer
    ) -> Compiled:
        """The program that is best for the first of them, with the data of `own`."""
        draft = _Drafter(versions, own, self._request).draft
        return best_code(versions[own].shared.main, self._level, self.traits, draft, observe)


class _Drafter:
    def __init__(self, versions: Sequence[Version], own: int, request: Request) -> None:
        self._versions = versions
        self._own = own
        self._level = request.level
        self._machine = versions[0].machine
        self._moves = Moves(self._machine) if self._machine.target.units else None
        self._effort = effort_for(request.level, request.scheduling.effort)
        self._name = self._machine.target.name

    def draft(self, plan: Plan, observe: Observer) -> CodeCandidate:
        machine = self._machine
        main, room = self._versions[0].shared.under(plan), machine.traits.words
        least = sum(op.kind in _ONE_WORD_EACH for op in main.walk())
        if least > 2 * room:  # hopeless, and it must rank below all that is laid out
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
        to_wipe = len(pressure.peak[0]) if code.wipes else 0
        draft, _ = self._measure(sketch_of(code, pressure, machine), run_length, None, to_wipe)
        if (excess := slots_short(code, pressure, machine)) > 0:
            draft = crowded(draft, pressure, excess, machine)
        finish = partial(self._finish, code, pressure, run_length, draft, observe)
        return draft if draft.excess else replace(draft, finish=finish)

    def _code(self, plan: Plan, observe: Observer) -> MachineCode:
        codes = [
            version.code(plan, observe if number == self._own else ignore)
            for number, version in enumerate(self._versions)
        ]
        for span in filter(None, (any_curve.first_difference(codes[0], c) for c in codes[1:])):
            raise UserError("this compiles differently for each curve", span, "try another -O")
        return any_curve.unified(codes, self._machine.traits.slot_bits)

    def _price_of_a_copy(self, frequency: float) -> float:
        return _WORD_PRICE + min(frequency, _WORD_PRICE / 2) if self._level == "s" else frequency

    def _measure(
        self, code: MachineCode, run_length: int, allocation: Allocation | None, more_words: int = 0
    ) -> tuple[CodeCandidate, Listing]:
        machine, span = self._machine, code.routines[0].span
        balance(code, machine)
        listing, levels = lay_out(code, machine, run_length, allocation)
        loop = None
        if self._moves:
            effort = self._effort and self._effort.times(_PACKING_SHARE if allocation else 0)
            listing, loop = packed_listing(listing, self._moves, allocation, effort)
        why_not = bring_within_reach(listing, machine)
        lines, room = words_of(listing), machine.traits.words
        words, cycles = len(lines) + more_words, sum(line.cycles(machine) for line in lines)
        excess = max(bool(why_not), words - room)
        if levels > machine.return_levels:
            excess += (levels - machine.return_levels) * room
            remedy = "raise `program.return_levels` or `program.depth`"
            why_not = overflow.too_many_levels(
                levels, span, self._name, machine.return_levels, remedy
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
        sketch: CodeCandidate,
        observe: Observer,
    ) -> CodeCandidate:
        machine, allocation = self._machine, None
        if self._moves and self._effort:
            ordered = reordered(code, pressure, self._moves, self._effort, Room())
            in_that_order = Pressure(ordered, self._price_of_a_copy)
            allocation = finished_allocation(ordered, in_that_order, machine)
        allocation = allocation or finished_allocation(code, pressure, machine)
        if allocation is None:
            return crowded(sketch, pressure, 1, machine)
        draft, listing = self._measure(allocation.code, run_length, allocation)
        check_flags(listing, machine)
        own = self._versions[self._own]
        assembly = SequentialEmitter(own.machine, allocation, own.interfaces, self._own).assembly(
            listing
        )
        observe("emit", lambda: assembly)
        return replace(draft, assembly=assembly)
