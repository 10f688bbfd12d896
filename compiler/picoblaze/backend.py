"""The steps that follow the shared passes on the PicoBlaze coprocessor, in order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...isa import CoprocessorTarget
from ...isa.picoblaze.commands import CommandOpcode
from ...isa.picoblaze.coprocessor import CONTROLLER, DATA
from ...language import Curve
from .. import operations, overflow
from ..backend import CodeCandidate, Compiled, Interface, Level, Observer, Traits
from ..formulas.task import Prices
from ..ir import Function, Kind, Type
from ..machine.audit import audit_allocation
from ..machine.liveness import Liveness
from ..machine.naming import check_marks
from ..passes import PASSES, SharedPasses
from ..plan import Plan
from ..request import Request
from ..search import best_code
from .allocation import allocate, spell_out_copies
from .audit import audit_controller
from .emission import PicoblazeEmitter, addresses
from .ordering import Orderer
from .selection import select_commands
from .sequencing import sequence
from .wiping import add_wiping

_OPERATIONS = {operations.BRANCH, operations.CALL, operations.SELECT, operations.ELEMENT_PORTS}
_OPERATIONS |= {operations.LOOP, operations.EQUAL, operations.GREATER, operations.BIT}
_CYCLES_OF_A_COMMAND = 2
"""What a controller needs for an OUTPUT."""
_SHARE_OF_LOADS = 0.4
_TIE = 0.1


class CoprocessorBackend:
    PASSES = (*PASSES, "emit")

    def __init__(self, target: CoprocessorTarget, curve: Curve, request: Request) -> None:
        field, placement = curve.field, request.placement
        target.require_field(field, curve.field_span)
        self._target = target
        self._field = field
        self._level: Level = request.level
        self._placement = placement
        self._request = request
        self._orderer = Orderer()
        self._room = target.program.depth - placement.origin
        self._reserved = {
            memory: {place.address for place in placement.reserved if place.memory == memory}
            for memory in (DATA, CONTROLLER)
        }
        taken = {*placement.reserved, *placement.pins.values()}
        free = [place.address for place in target.usable_slots() if place not in taken]
        self._places = free[1:]  # the status has the first
        self.traits = Traits(
            name=target.name,
            words=self._room * target.controller.count,
            add_cycles=target.latency(CommandOpcode.SUB),
            multiply_cycles=target.latency(CommandOpcode.MUL),
            slot_bits=field.bits,
            integer_modulus=field.size,
            converts_below=field.size,
            operations=_OPERATIONS,
            prices=partial(_prices, target),
            slots=target.datapath.registers - 1,
        )

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        optimiser = self._request.optimiser(self._field, self.traits, interfaces)
        shared = SharedPasses(main, self._field, self.traits, optimiser)
        draft = partial(self._draft, interfaces, shared)
        return best_code(main, self._level, self.traits, draft, observe)

    def _draft(
        self,
        interfaces: Sequence[Interface],
        shared: SharedPasses,
        plan: Plan,
        observe: Observer,
    ) -> CodeCandidate:
        target, depth, main = self._target, self._room, shared.lowered(plan, observe)
        made = (op for op in main.walk() if op.kind in (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SELECT))
        least = sum(op.results[0].type is Type.FIELD for op in made) // target.controller.count
        if least > 2 * depth:  # hopeless, and it must rank below all that is laid out
            error = overflow.too_many_words(least, [], main.span, target, depth)
            return CodeCandidate(least, least, excess=16 * least, why_not=error)
        orderer = self._orderer if plan.optimises and _agrees(plan, "reorder") else None
        spends_registers = _agrees(plan, "residents")
        code = select_commands(main, interfaces, target, orderer, spends_registers, self._places)
        liveness, highest = Liveness(code), target.datapath.registers - 1
        numbers = allocate(code, liveness, highest, self._reserved[DATA])
        if (excess := max(numbers.values(), default=0) - highest) > 0:
            alive, span = max(liveness.live_sets, key=lambda entry: len(entry[0] & numbers.keys()))
            error = overflow.too_many_values(
                sorted(alive & numbers.keys(), key=numbers.__getitem__),
                span,
                target.name,
                room=highest - len(self._reserved[DATA]),
                excess=excess,
                place="register",
                others="the status, the constants and defaults of all entries, and callers' values",
                remedy="reserve fewer"
                if self._reserved[DATA]
                else "use fewer constants or entries",
            )
            return CodeCandidate(least, least, excess * depth, error)
        audit_allocation(code, numbers)
        check_marks(code, numbers)
        for body in code.bodies:
            spell_out_copies(body, numbers)
        add_wiping(code, numbers)
        programs = sequence(code, numbers, target, len(self._reserved[CONTROLLER]))
        words, levels = addresses(programs, 0)[-1], programs.return_levels
        if levels > (have := target.return_levels - self._placement.levels):
            error = overflow.too_many_levels(levels, main.span, target.name, have, "reserve fewer")
            return CodeCandidate(words, programs.cycles, (levels - have) * depth, error)
        if words > depth:
            own = (line for part in programs.entries for line in part if not line.controller)
            spans = [line.span for line in own if line.span]
            error = overflow.too_many_words(words, spans, main.span, target, depth)
            return CodeCandidate(words, programs.cycles, words - depth, error)
        draft = CodeCandidate(words, programs.cycles, operations=round(programs.commands))

        def finish() -> CodeCandidate:
            for controller in range(target.controller.count):
                audit_controller(programs.entries, controller)
            emitter = PicoblazeEmitter(numbers, target, self._reserved[CONTROLLER])
            text = emitter.assembly(code, programs, self._placement.origin)
            observe("emit", lambda: text)
            return replace(draft, assembly=text)

        return replace(draft, finish=finish)


def _prices(target: CoprocessorTarget, in_words: bool) -> Prices:
    """A square needs no load of the accumulator. A product or a sum often does."""
    if in_words:
        return Prices(add=1.4, double=1.4, multiply=1.5, square=1)
    command = _CYCLES_OF_A_COMMAND / target.controller.count
    add = command * (1 + _SHARE_OF_LOADS)
    multiply = max(command, target.latency(CommandOpcode.MUL)) + command * _SHARE_OF_LOADS
    return Prices(add, add, multiply + _TIE, square=command)


def _agrees(plan: Plan, question: str) -> bool:
    return plan.choose(question, (True, False), plain=True, fast=True, small=True)
