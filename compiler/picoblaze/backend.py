"""Runs the stages of the PicoBlaze coprocessor's back end in order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from ...diagnostics import Span, UserError
from ...isa import CoprocessorTarget, require_field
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
from .allocation import Numbers, allocate, expand_copies
from .audit import audit_controller
from .emission import PicoblazeEmitter, addresses
from .ordering import Orderer
from .selection import select_commands
from .sequencing import Programs, sequence
from .wiping import add_wiping

_OPERATIONS = {operations.BRANCH, operations.CALL, operations.SELECT, operations.ELEMENT_PORTS}
_OPERATIONS |= {operations.LOOP, operations.EQUAL, operations.GREATER, operations.BIT}
_CYCLES_OF_A_COMMAND = 2
"""The cycles that one controller takes for the OUTPUT that gives a command."""
_SHARE_OF_LOADS = 0.4
"""The share of the sums and products that must first load the accumulator."""
_TIE = 0.1
"""A little more on the price of a product, to break ties."""


class CoprocessorBackend:
    """The `Backend` of the PicoBlaze coprocessor."""

    PASSES = (*PASSES, "emit")

    def __init__(self, target: CoprocessorTarget, curve: Curve, request: Request) -> None:
        field, placement = curve.field, request.placement
        require_field(target, field, curve.field_span)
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
        """The numbers of the reserved registers: the datapath's, and the controllers'."""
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
        candidate = partial(self._candidate, interfaces, shared)
        return best_code(main, self._level, self.traits, candidate, observe)

    def _candidate(
        self,
        interfaces: Sequence[Interface],
        shared: SharedPasses,
        plan: Plan,
        observe: Observer,
    ) -> CodeCandidate:
        """Compiles under one plan. Only the last audit and the text are left to `finish`."""
        target, depth = self._target, self._room
        main = shared.lowered(plan, observe)
        least = _field_operations(main) // target.controller.count
        if least > 2 * depth:
            # This is too long to be worth selecting. The excess is inflated, so that the search
            # prefers the candidates that were really measured.
            error = overflow.too_many_words(least, [], main.span, target, depth)
            return CodeCandidate(least, least, excess=16 * least, why_not=error)
        orderer = self._orderer if plan.optimises and _agrees(plan, "reorder") else None
        spends_registers = _agrees(plan, "residents")
        code = select_commands(main, interfaces, target, orderer, spends_registers, self._places)

        liveness, highest = Liveness(code), target.datapath.registers - 1
        numbers = allocate(code, liveness, highest, self._reserved[DATA])
        missing = max(numbers.values(), default=0) - highest
        if missing > 0:
            error = self._too_many_values(liveness, numbers, missing)
            return CodeCandidate(least, least, missing * depth, error)
        audit_allocation(code, numbers)
        check_marks(code, numbers)
        for body in code.bodies:
            expand_copies(body, numbers)
        add_wiping(code, numbers)

        programs = sequence(code, numbers, target, len(self._reserved[CONTROLLER]))
        candidate = self._measured(programs, main.span)
        if candidate.why_not:
            return candidate

        def finish() -> CodeCandidate:
            for controller in range(target.controller.count):
                audit_controller(programs.entries, controller)
            emitter = PicoblazeEmitter(numbers, target, self._reserved[CONTROLLER])
            text = emitter.assembly(code, programs, self._placement.origin)
            observe("emit", lambda: text)
            return replace(candidate, assembly=text)

        return replace(candidate, finish=finish)

    def _too_many_values(self, liveness: Liveness, numbers: Numbers, missing: int) -> UserError:
        """The error for code that needs more of the datapath's registers, at its fullest point."""
        alive, span = max(liveness.live_sets, key=lambda entry: len(entry[0] & numbers.keys()))
        reserved = self._reserved[DATA]
        return overflow.too_many_values(
            sorted(alive & numbers.keys(), key=numbers.__getitem__),
            span,
            self._target.name,
            room=self._target.datapath.registers - 1 - len(reserved),
            excess=missing,
            place="register",
            others="the status, the constants and defaults of all entries, and callers' values",
            remedy="reserve fewer" if reserved else "use fewer constants or entries",
        )

    def _measured(self, programs: Programs, span: Span) -> CodeCandidate:
        """The size and time of the programs, with an error if they do not fit the stack or ROM."""
        target, depth = self._target, self._room
        words, levels = addresses(programs, 0)[-1], programs.return_levels
        available = target.return_levels - self._placement.levels
        if levels > available:
            error = overflow.too_many_levels(levels, span, target.name, available, "reserve fewer")
            return CodeCandidate(words, programs.cycles, (levels - available) * depth, error)
        if words > depth:
            lines = chain.from_iterable(programs.entries)
            spans = [line.span for line in lines if line.span and line.controller == 0]
            error = overflow.too_many_words(words, spans, span, target, depth)
            return CodeCandidate(words, programs.cycles, words - depth, error)
        return CodeCandidate(words, programs.cycles, operations=round(programs.commands))


def _field_operations(main: Function) -> int:
    """How many operations of the IR need at least one command each."""
    kinds = Kind.ADD, Kind.SUB, Kind.MUL, Kind.SELECT
    return sum(1 for op in main.walk() if op.kind in kinds and op.results[0].type is Type.FIELD)


def _prices(target: CoprocessorTarget, in_words: bool) -> Prices:
    """The prices of field operations, for the formula search.

    A square needs no load of the accumulator. A product or a sum often does.
    """
    if in_words:
        return Prices(add=1.4, double=1.4, multiply=1.5, square=1)
    command = _CYCLES_OF_A_COMMAND / target.controller.count
    add = command * (1 + _SHARE_OF_LOADS)
    multiply = max(command, target.latency(CommandOpcode.MUL)) + command * _SHARE_OF_LOADS
    return Prices(add, add, multiply + _TIE, square=command)


def _agrees(plan: Plan, question: str) -> bool:
    """Asks the plan a question whose usual answer is yes."""
    return plan.choose(question, (True, False), plain=True, fast=True, small=True)
