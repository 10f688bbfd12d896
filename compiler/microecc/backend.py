"""The passes that know the MicroECC family, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...diagnostics import Span, UserError, plural
from ...isa.microecc.instructions import Opcode
from ...isa.microecc.target import MicroeccTarget
from ...language import Curve
from .. import overflow, planned
from ..backend import Compiled, Draft, Interface, Level, Observer, Pass, ignore, run_passes
from ..flags import lower_bits
from ..ir import Function, Kind
from ..plan import Plan, Preset
from ..request import Request
from . import any_curve
from .allocation import allocate, slots_short
from .audit import audit_allocation
from .balancing import balance
from .code import Code, Copy, Squarings
from .emission import Emitter
from .exits import Wiping, plan_wiping
from .layout import lay_out
from .lines import Listing, words_of
from .machine import Machine
from .naming import check_marks
from .pressure import Pressure
from .renaming import branch_on_selections
from .schedule import schedule
from .selection import select_instructions
from .squarings import use_squaring_routine

_ONE_WORD_EACH = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SELECT, Kind.SWAP, Kind.CALL)
_RUN_LENGTHS = (16, 2, 4, 8, 32, 64)
_WORD_PRICE = 1000


@dataclass
class Version:
    """A program for one curve, on its way to instructions."""

    machine: Machine
    shared: planned.SharedPasses
    interfaces: Sequence[Interface]

    def code(self, plan: Plan, observe: Observer = ignore) -> Code:
        main = run_passes(self._passes(plan), self.shared.under(plan, observe), observe)
        return select_instructions(main, self.interfaces, self.machine, plan)

    def _passes(self, plan: Plan) -> list[Pass]:
        flags = partial(lower_bits, field=self.machine.field, plan=plan)

        def ordered(main: Function, inside_balanced: bool = True) -> Function:
            return schedule(main, inside_balanced) if plan.optimises else main

        def rename(main: Function) -> Function:
            branched = branch_on_selections(main, plan, self.machine.traits.words)
            return ordered(branched, inside_balanced=False)

        return [("flags", flags), ("schedule", ordered), ("rename", rename)]


class MicroeccBackend:
    PASSES = (*planned.PASSES, "flags", "schedule", "rename", "emit")

    def __init__(self, target: MicroeccTarget, curve: Curve, request: Request) -> None:
        field, span = curve.field, curve.field_span
        self._machine = Machine(target, field, span, request.placement, request.any_curve)
        self.traits = self._machine.traits
        self._level: Level = request.level

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        return self.generate_for_all([self.version(main, interfaces)], 0, observe)

    def version(self, main: Function, interfaces: Sequence[Interface]) -> Version:
        shared = planned.SharedPasses(main, self._machine.field, self.traits)
        return Version(self._machine, shared, interfaces)

    def difference(self, one: Version, other: Version) -> Span | None:
        """Where they first differ in more than a constant."""
        preset = Preset.PLAIN if self._level == "0" else Preset.FAST
        return any_curve.first_difference(one.code(Plan(preset)), other.code(Plan(preset)))

    def generate_for_all(
        self, versions: Sequence[Version], own: int, observe: Observer
    ) -> Compiled:
        """The program that is best for the first of them, with the data of `own`."""
        drafter = _Drafter(versions, own, self._level)
        return planned.best_code(versions[own].shared.main, self._level, drafter.draft, observe)


class _Drafter:
    def __init__(self, versions: Sequence[Version], own: int, level: Level) -> None:
        self._versions = versions
        self._own = own
        self._level = level
        self._machine = versions[0].machine
        self._name = self._machine.target.name

    def draft(self, plan: Plan, observe: Observer) -> Draft:
        main, room = self._versions[0].shared.under(plan), self._machine.traits.words
        least = sum(op.kind in _ONE_WORD_EACH for op in main.walk())
        if least > 2 * room:  # hopeless, and it must rank below all that is laid out
            error = overflow.too_many_words(least, [], main.span, self._machine.target, room)
            return Draft(least, least, excess=4 * least, why_not=error)
        codes = [
            version.code(plan, observe if number == self._own else ignore)
            for number, version in enumerate(self._versions)
        ]
        for span in filter(None, (any_curve.first_difference(codes[0], c) for c in codes[1:])):
            error = UserError("this compiles differently for each curve", span, "try another -O")
            return Draft(least, least, excess=4 * room, why_not=error)
        code = any_curve.unified(codes, self._machine.traits.slot_bits)
        pressure = Pressure(code, self._price_of_a_copy)
        run_length = _RUN_LENGTHS[0]
        if any(isinstance(node, Squarings) for node in pressure.prices):
            run_length = plan.choose("run length", _RUN_LENGTHS, plain=16, fast=16, small=8)

        to_wipe = len(pressure.peak[0]) if code.wipes else 0
        draft, _ = self._measure(_sketch(code, pressure), run_length, {}, to_wipe)
        if (excess := slots_short(code, pressure, self._machine)) > 0:
            draft = self._crowded(draft, pressure, excess)
        finish = partial(self._finish, code, pressure, run_length, draft, observe)
        return draft if draft.excess else replace(draft, finish=finish)

    def _price_of_a_copy(self, often: float) -> float:
        return _WORD_PRICE + min(often, _WORD_PRICE / 2) if self._level == "s" else often

    def _measure(
        self, code: Code, run_length: int, wiping: dict[Opcode, Wiping], more_words: int = 0
    ) -> tuple[Draft, Listing]:
        machine, span = self._machine, code.routines[0].span
        balance(code, machine)
        listing, levels = lay_out(code, machine, run_length, wiping)
        lines, room = words_of(listing), machine.traits.words
        words, cycles = (
            len(lines) + more_words,
            sum(machine.cycles[x.opcode] * x.often for x in lines),
        )
        excess, why_not = max(0, words - room), None
        if levels > machine.return_levels:
            excess += (levels - machine.return_levels) * room
            remedy = "raise `program.return_levels` or `program.depth`"
            why_not = overflow.too_many_levels(
                levels, span, self._name, machine.return_levels, remedy
            )
        elif excess:
            why_not = overflow.too_many_words(
                words, [x.span for x in lines], span, self._machine.target, room
            )
        return Draft(words, cycles, excess, why_not), listing

    def _crowded(self, draft: Draft, pressure: Pressure, excess: int) -> Draft:
        constants = plural(len(pressure.constants), "constant")
        error = overflow.too_many_values(
            *pressure.peak,
            self._name,
            room=sum(map(len, self._machine.slots)),
            excess=excess,
            place="slot",
            others=f"{constants}, zeros, and copies for the bank rule",
            remedy="reserve fewer slots"
            if self._machine.placement.reserved
            else "raise `data.slots`",
        )
        return replace(draft, excess=draft.excess + excess, why_not=error)

    def _finish(
        self, code: Code, pressure: Pressure, run_length: int, sketch: Draft, observe: Observer
    ) -> Draft:
        allocation = allocate(code, pressure, self._machine)
        if allocation is None:
            return self._crowded(sketch, pressure, 1)
        code, slots = allocation.code, allocation.slots
        audit_allocation(code, slots, self._machine.slots)
        check_marks(code, slots)
        code.remove(
            lambda node: isinstance(node, Copy) and slots[node.result] == slots[node.source]
        )
        wiping = {
            last: plan_wiping([e for e in code.entries if e.last is last], slots, allocation.spares)
            for last in (Opcode.END, Opcode.RET)
        }
        draft, listing = self._measure(code, run_length, wiping)
        own = self._versions[self._own]
        assembly = Emitter(own.machine, allocation, own.interfaces, self._own).assembly(listing)
        observe("emit", lambda: assembly)
        return replace(draft, assembly=assembly)


def _sketch(code: Code, pressure: Pressure) -> Code:
    """The code as it would be if the bank rule forced no copy."""
    sketch = code.clone()
    use_squaring_routine(sketch, {})
    unavoidable = {copy for copy in pressure.copies if not pressure.removes(copy)}
    sketch.remove(lambda node: isinstance(node, Copy) and node not in unavoidable)
    return sketch
