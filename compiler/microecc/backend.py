"""The passes that know the MicroECC family, in order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...diagnostics import Span, plural
from ...fields import Field
from ...isa.microecc.target import MicroeccTarget
from .. import overflow, planned
from ..backend import Compiled, Draft, Interface, Level, Observer, Pass, run_passes
from ..deadcode import remove_dead_code
from ..flags import lower_bits
from ..ir import Function, Kind
from ..plan import Plan
from .allocation import allocate, slots_short
from .audit import audit_allocation
from .balancing import balance
from .code import Code, Copy, Squarings
from .emission import Emitter
from .layout import lay_out
from .lines import Listing, words_of
from .machine import Machine
from .pressure import Pressure
from .renaming import branch_on_selections
from .schedule import schedule
from .selection import select_instructions
from .squarings import use_squaring_routine

_ONE_WORD_EACH = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SELECT, Kind.SWAP, Kind.CALL)
_RUN_LENGTHS = (16, 2, 4, 8, 32, 64)
_WORD_PRICE = 1000


class MicroeccBackend:
    PASSES = (*planned.PASSES, "flags", "schedule", "rename", "emit")

    def __init__(self, target: MicroeccTarget, field: Field, span: Span, level: Level) -> None:
        self._machine = Machine(target, field, span)
        self.traits = self._machine.traits
        self._target = target
        self._level: Level = level

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        (interface,) = interfaces
        draft = partial(self._draft, interface)
        return planned.best_code(
            main, self._machine.field, self.traits, self._level, draft, observe
        )

    def _draft(self, interface: Interface, main: Function, plan: Plan, observe: Observer) -> Draft:
        least = sum(op.kind in _ONE_WORD_EACH for op in main.walk())
        if least > 2 * self.traits.words:  # hopeless, and it must rank below all that is laid out
            error = overflow.too_many_words(
                least, [], main.span, self._target.name, self.traits.words
            )
            return Draft(least, least, excess=4 * least, why_not=error)
        main = run_passes(self._passes(plan), main, observe)
        code = select_instructions(main, self._machine, plan)
        pressure = Pressure(code, self._price_of_a_copy)
        run_length = _RUN_LENGTHS[0]
        if any(isinstance(node, Squarings) for node in pressure.prices):
            run_length = plan.choose("run length", _RUN_LENGTHS, plain=16, fast=16, small=8)

        draft, _ = self._measure(_sketch(code, pressure), run_length)
        if (excess := slots_short(code, pressure, self._machine)) > 0:
            draft = self._crowded(draft, pressure, excess)
        finish = partial(self._finish, code, pressure, run_length, draft, interface, observe)
        return draft if draft.excess else replace(draft, finish=finish)

    def _passes(self, plan: Plan) -> list[Pass]:
        def flags(main: Function) -> Function:
            return remove_dead_code(lower_bits(main, self._machine.field), not plan.optimises)

        def ordered(main: Function, inside_balanced: bool = True) -> Function:
            return schedule(main, inside_balanced) if plan.optimises else main

        def rename(main: Function) -> Function:
            branched = branch_on_selections(main, plan, self.traits.words)
            return ordered(branched, inside_balanced=False)

        return [("flags", flags), ("schedule", ordered), ("rename", rename)]

    def _price_of_a_copy(self, often: float) -> float:
        return _WORD_PRICE + min(often, _WORD_PRICE / 2) if self._level == "s" else often

    def _measure(self, code: Code, run_length: int) -> tuple[Draft, Listing]:
        balance(code, self._machine)
        listing, levels = lay_out(code, self._machine, run_length)
        lines, limits, span = words_of(listing), self._target.program, code.main.span
        cycles = sum(self._machine.cycles[line.opcode] * line.often for line in lines)
        excess, why_not, name = max(0, len(lines) - limits.depth), None, self._target.name
        if levels > limits.return_levels:
            excess += (levels - limits.return_levels) * limits.depth
            remedy = "raise `program.return_levels` or `program.depth`"
            why_not = overflow.too_many_levels(levels, span, name, limits.return_levels, remedy)
        elif excess:
            spans = [line.span for line in lines]
            why_not = overflow.too_many_words(len(lines), spans, span, name, limits.depth)
        return Draft(len(lines), cycles, excess, why_not), listing

    def _crowded(self, draft: Draft, pressure: Pressure, excess: int) -> Draft:
        constants = plural(len(pressure.constants), "constant")
        error = overflow.too_many_values(
            *pressure.peak,
            self._target.name,
            room=2 * len(self._target.general_slots),
            excess=excess,
            place="slot",
            others=f"{constants}, zeros, and copies for the bank rule",
            remedy="raise `data.slots`",
        )
        return replace(draft, excess=draft.excess + excess, why_not=error)

    def _finish(
        self,
        code: Code,
        pressure: Pressure,
        run_length: int,
        sketch: Draft,
        interface: Interface,
        observe: Observer,
    ) -> Draft:
        allocation = allocate(code, pressure, self._machine)
        if allocation is None:
            return self._crowded(sketch, pressure, 1)
        code, slots = allocation.code, allocation.slots
        audit_allocation(code, slots)
        code.remove(
            lambda node: isinstance(node, Copy) and slots[node.result] == slots[node.source]
        )
        draft, listing = self._measure(code, run_length)
        assembly = Emitter(self._machine, allocation, interface).assembly(listing)
        observe("emit", lambda: assembly)
        return replace(draft, assembly=assembly)


def _sketch(code: Code, pressure: Pressure) -> Code:
    """The code as it would be if the bank rule forced no copy."""
    sketch = code.clone()
    use_squaring_routine(sketch, {})
    unavoidable = {copy for copy in pressure.copies if not pressure.removes(copy)}
    sketch.remove(lambda node: isinstance(node, Copy) and node not in unavoidable)
    return sketch
