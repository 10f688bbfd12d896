"""The steps that follow the shared passes on a described core, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ...diagnostics import Span, UserError, plural
from ...isa import SequentialTarget
from ...language import Curve
from .. import operations, overflow
from ..backend import Compiled, Draft, Interface, Level, Observer, Pass, ignore, run_passes
from ..ir import Function, Kind
from ..machine.audit import audit_allocation
from ..machine.code import Code
from ..machine.naming import check_marks
from ..passes import PASSES, SharedPasses
from ..plan import Plan, Preset
from ..request import Request
from ..search import best_code
from . import any_curve
from .allocation import allocate, slots_short, stored_constants
from .balancing import balance
from .code import Copy, Squarings
from .constants import Recipes
from .counters import Counters
from .emission import Emitter
from .layout import lay_out
from .lines import Listing, check_flags, words_of
from .machine import Machine
from .pressure import Pressure
from .reach import bring_within_reach
from .renaming import branch_on_selections
from .schedule import schedule
from .selection import Selector
from .slots import Allocation
from .squarings import use_squaring_routine

_ONE_WORD_EACH = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.CALL)
_RUN_LENGTHS = (16, 2, 4, 8, 32, 64)
_WORD_PRICE = 1000
_HOPELESS = 1.25


@dataclass
class Version:
    """A program for one curve, on its way to instructions."""

    machine: Machine
    shared: SharedPasses
    interfaces: Sequence[Interface]

    def code(self, plan: Plan, observe: Observer = ignore) -> Code:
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
        self._machine = Machine(target, curve.field, curve.field_span, request)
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
        draft = _Drafter(versions, own, self._level).draft
        return best_code(versions[own].shared.main, self._level, self.traits, draft, observe)


class _Drafter:
    def __init__(self, versions: Sequence[Version], own: int, level: Level) -> None:
        self._versions = versions
        self._own = own
        self._level = level
        self._machine = versions[0].machine
        self._name = self._machine.target.name

    def draft(self, plan: Plan, observe: Observer) -> Draft:
        machine = self._machine
        main, room = self._versions[0].shared.under(plan), machine.traits.words
        least = sum(op.kind in _ONE_WORD_EACH for op in main.walk())
        if least > 2 * room:  # hopeless, and it must rank below all that is laid out
            error = overflow.too_many_words(least, [], main.span, machine.target, room)
            return Draft(least, least, excess=4 * least, why_not=error)
        try:
            code = self._code(plan, observe)
        except UserError as error:  # another plan may do without what the target lacks
            return Draft(least, least, excess=16 * room, why_not=error)
        pressure = Pressure(code, self._price_of_a_copy)

        run_length = _RUN_LENGTHS[0]
        if any(isinstance(node, Squarings) for node in pressure.prices):
            run_length = plan.choose("run length", _RUN_LENGTHS, plain=16, fast=16, small=8)
        to_wipe = len(pressure.peak[0]) if code.wipes else 0
        draft, _ = self._measure(self._sketch(code, pressure), run_length, None, to_wipe)
        if (excess := slots_short(code, pressure, machine)) > 0:
            draft = self._crowded(draft, pressure, excess)
        finish = partial(self._finish, code, pressure, run_length, draft, observe)
        return draft if draft.excess else replace(draft, finish=finish)

    def _code(self, plan: Plan, observe: Observer) -> Code:
        codes = [
            version.code(plan, observe if number == self._own else ignore)
            for number, version in enumerate(self._versions)
        ]
        for span in filter(None, (any_curve.first_difference(codes[0], c) for c in codes[1:])):
            raise UserError("this compiles differently for each curve", span, "try another -O")
        return any_curve.unified(codes, self._machine.traits.slot_bits)

    def _price_of_a_copy(self, often: float) -> float:
        return _WORD_PRICE + min(often, _WORD_PRICE / 2) if self._level == "s" else often

    def _sketch(self, code: Code, pressure: Pressure) -> Code:
        """The code as it would be if the bank rule forced no copy."""
        sketch = code.clone()
        use_squaring_routine(sketch, {}, self._machine)
        unavoidable = {copy for copy in pressure.copies if not pressure.removes(copy)}
        sketch.remove(lambda node: isinstance(node, Copy) and node not in unavoidable)
        return sketch

    def _measure(
        self, code: Code, run_length: int, allocation: Allocation | None, more_words: int = 0
    ) -> tuple[Draft, Listing]:
        machine, span = self._machine, code.routines[0].span
        balance(code, machine)
        listing, levels = lay_out(code, machine, run_length, allocation)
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
        return Draft(words, cycles, excess, why_not), listing

    def _crowded(self, draft: Draft, pressure: Pressure, excess: int) -> Draft:
        machine = self._machine
        stored, room = stored_constants(pressure, machine), sum(map(len, machine.slots.values()))
        constants = plural(len(stored), "constant")
        # A plan changes counters and bit positions, but hardly the constants that fill a slot.
        is_hopeless = sum(value >> 64 > 0 for value in stored) > _HOPELESS * room
        rule = " for the bank rule" if len(machine.slots) > 1 else ""
        error = overflow.too_many_values(
            *pressure.peak,
            self._name,
            room=room,
            excess=excess,
            place="slot",
            others=f"{constants}, zeros, and copies{rule}",
            remedy="reserve fewer slots" if machine.placement.reserved else "raise `data.slots`",
        )
        return replace(draft, excess=draft.excess + excess, why_not=error, is_hopeless=is_hopeless)

    def _finish(
        self, code: Code, pressure: Pressure, run_length: int, sketch: Draft, observe: Observer
    ) -> Draft:
        allocation = allocate(code, pressure, self._machine)
        if allocation is None:
            return self._crowded(sketch, pressure, 1)
        code, slots = allocation.code, allocation.slots
        audit_allocation(code, slots)
        check_marks(code, slots)
        code.remove(
            lambda node: isinstance(node, Copy) and slots[node.result] == slots[node.source]
        )
        draft, listing = self._measure(code, run_length, allocation)
        check_flags(listing, self._machine)
        own = self._versions[self._own]
        assembly = Emitter(own.machine, allocation, own.interfaces, self._own).assembly(listing)
        observe("emit", lambda: assembly)
        return replace(draft, assembly=assembly)
