"""The passes that know the PicoBlaze coprocessor, in order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...diagnostics import Span
from ...fields import Field
from ...isa import CoprocessorTarget
from ...isa.picoblaze.commands import Opcode
from .. import overflow, planned
from ..backend import Compiled, Draft, Interface, Level, Observer, Pass, Traits, run_passes
from ..deadcode import remove_dead_code
from ..flags import lower_bits
from ..ir import LOOPS, Function, Kind, Type
from ..plan import Plan
from ..retiming import retime_swaps
from ..simplify import simplify
from ..speculate import speculate
from .allocation import allocate, spell_out_copies
from .audit import audit_allocation, audit_controller
from .emission import addresses, assembly
from .liveness import Liveness
from .selection import select_commands
from .sequencing import sequence


class CoprocessorBackend:
    PASSES = (*planned.PASSES, "flatten", "flags", "emit")

    def __init__(self, target: CoprocessorTarget, field: Field, span: Span, level: Level) -> None:
        target.require_field(field, span)
        self._target = target
        self._field = field
        self._level: Level = level
        self.traits = Traits(
            name=target.name,
            words=target.program.depth * target.controller.count,
            add_cycles=target.latency(Opcode.SUB),
            multiply_cycles=target.latency(Opcode.MUL),
            slot_bits=field.bits,
            integer_modulus=field.size,
            multiplies_integers=False,
            converts_below=field.size,
            shares_squarings=False,
        )

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        draft = partial(self._draft, interfaces)
        return planned.best_code(main, self._field, self.traits, self._level, draft, observe)

    def _passes(self, plan: Plan) -> list[Pass]:
        field = self._field

        def flatten(main: Function) -> Function:
            main = speculate(main, field, can_pad=False)
            if not plan.optimises:
                return main
            swaps = any(op.kind is Kind.SWAP for op in main.walk())
            loops = any(op.kind in LOOPS for op in main.walk())
            if swaps and loops and _agrees(plan, "retime"):
                main = retime_swaps(main, field, merges=True)
            return remove_dead_code(simplify(main, field))

        def flags(main: Function) -> Function:
            return remove_dead_code(lower_bits(main, field), keep_field_work=not plan.optimises)

        return [("flatten", flatten), ("flags", flags)]

    def _draft(
        self, interfaces: Sequence[Interface], main: Function, plan: Plan, observe: Observer
    ) -> Draft:
        target, depth = self._target, self._target.program.depth
        made = (op for op in main.walk() if op.kind in (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SELECT))
        least = sum(op.results[0].type is Type.FIELD for op in made) // target.controller.count
        if least > 2 * depth:  # hopeless, and it must rank below all that is laid out
            error = overflow.too_many_words(least, [], main.span, target.name, depth)
            return Draft(least, least, excess=16 * least, why_not=error)
        main = run_passes(self._passes(plan), main, observe)
        reorders = plan.optimises and _agrees(plan, "reorder")
        spends_registers = _agrees(plan, "residents")
        code = select_commands(main, interfaces, target, reorders, spends_registers)
        liveness, room = Liveness(code), target.datapath.registers - 1
        numbers = allocate(code, liveness, room)
        if (excess := max(numbers.values()) - room) > 0:
            error = overflow.too_many_values(
                sorted(liveness.peak[0], key=numbers.__getitem__),
                liveness.peak[1],
                target.name,
                room=room,
                excess=excess,
                place="register",
                others="the status, constants, and the values of callers",
                remedy="use fewer constants",
            )
            return Draft(least, least, excess * depth, error)
        audit_allocation(code, numbers)
        for body in code.bodies:
            spell_out_copies(body, numbers)
        programs = sequence(code, numbers, target)
        words, levels = addresses(programs)[-1], programs.return_levels
        if levels > target.return_levels:
            have, remedy = target.return_levels, "make them shorter"
            error = overflow.too_many_levels(levels, main.span, target.name, have, remedy)
            return Draft(words, programs.cycles, (levels - have) * depth, error)
        if words > depth:
            own = (line for part in programs.entries for line in part if not line.controller)
            spans = [line.span for line in own if line.span]
            error = overflow.too_many_words(words, spans, main.span, target.name, depth)
            return Draft(words, programs.cycles, words - depth, error)
        draft = Draft(words, programs.cycles, operations=round(programs.commands))

        def finish() -> Draft:
            for controller in range(target.controller.count):
                audit_controller(programs.entries, controller)
            text = assembly(code, numbers, programs, interfaces, target)
            observe("emit", lambda: text)
            return replace(draft, assembly=text)

        return replace(draft, finish=finish)


def _agrees(plan: Plan, question: str) -> bool:
    return plan.choose(question, (True, False), plain=True, fast=True, small=True)
