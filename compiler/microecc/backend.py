"""The passes that know the MicroECC family, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ...diagnostics import Source as SourceFile
from ...diagnostics import UserError
from ...isa import Entry, Port, Status
from ...isa.microecc.memory import location_of
from ..backend import Draft, Observer
from ..deadcode import remove_dead_code
from ..ir import Function, Kind
from ..plan import Plan
from ..printing import ir_text
from . import overflow
from .allocation import RESERVED_PER_BANK, Allocation, Pressure, allocate, use_squaring_routine
from .audit import audit_allocation
from .balancing import balance
from .code import Branch, Code, Constant, Copy, Register, Source, Squarings
from .emission import Emitter
from .flags import lower_bits
from .layout import lay_out
from .lines import Listing, words_of
from .machine import Machine
from .renaming import branch_on_selections
from .schedule import schedule
from .selection import select_instructions

PASSES = ("flags", "schedule", "rename", "emit")

_ONE_WORD_EACH = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SELECT, Kind.SWAP, Kind.CALL)
_RUN_LENGTHS = (16, 2, 4, 8, 32, 64)
_WORD_WEIGHT = 1000


class MicroeccBackend:
    def __init__(
        self,
        machine: Machine,
        inputs: Sequence[Port],
        outputs: Sequence[Port],
        file_name: Callable[[SourceFile], str],
        for_size: bool,
    ) -> None:
        self._machine = machine
        self.traits = machine.traits
        self._target = machine.target
        self._inputs, self._outputs = inputs, outputs
        self._file_name = file_name
        self._for_size = for_size

    def draft(self, main: Function, plan: Plan, observe: Observer) -> Draft:
        least = sum(op.kind in _ONE_WORD_EACH for op in main.walk())
        if least > 2 * self.traits.words:
            error = overflow.too_many_words(least, [], main.span, self._target)
            return Draft(least, least, 4 * least, error)
        for name, run in self._passes(plan):
            main = run(main)
            observe(name, partial(ir_text, main))
        code = select_instructions(main, self._machine, plan)
        pressure = Pressure(code, self._price_of_a_copy)
        run_length = _RUN_LENGTHS[0]
        if any(isinstance(node, Squarings) for node in pressure.weights):
            run_length = plan.choose("run length", _RUN_LENGTHS, plain=16, fast=16, small=8)

        sketch, groups = code.clone(), pressure.groups
        use_squaring_routine(sketch, {})
        unavoidable = {copy for copy in pressure.copies if not groups.removes(copy)}
        sketch.transform(lambda n: [n] if not isinstance(n, Copy) or n in unavoidable else [])
        draft, _ = self._measure(sketch, run_length)
        if (excess := self._slots_short(code, pressure)) > 0:
            draft = self._crowded(draft, pressure, excess)
        finish = partial(self._finish, code, pressure, run_length, draft, observe)
        return draft if draft.excess else replace(draft, finish=finish)

    def _passes(self, plan: Plan) -> list[tuple[str, Callable[[Function], Function]]]:
        def flags(main: Function) -> Function:
            return remove_dead_code(lower_bits(main, self._machine.field), not plan.optimises)

        def ordered(main: Function, inside_balanced: bool) -> Function:
            return schedule(main, inside_balanced) if plan.optimises else main

        return [
            ("flags", flags),
            ("schedule", lambda main: ordered(main, True)),
            (
                "rename",
                lambda main: ordered(branch_on_selections(main, plan, self.traits.words), False),
            ),
        ]

    def _price_of_a_copy(self, often: float) -> float:
        return _WORD_WEIGHT + min(often, _WORD_WEIGHT / 2) if self._for_size else often

    def _measure(self, code: Code, run_length: int) -> tuple[Draft, Listing]:
        balance(code, self._machine)
        listing, levels = lay_out(code, self._machine, run_length)
        lines, limits, span = words_of(listing), self._target.program, code.main.span
        cycles = sum(self._machine.cycles[line.opcode] * line.often for line in lines)
        extra_words = max(0, len(lines) - limits.depth)
        extra_levels = max(0, levels - limits.return_levels)
        why_not: UserError | None = None
        if extra_levels:
            why_not = overflow.too_many_levels(levels, span, self._target)
        elif extra_words:
            why_not = overflow.too_many_words(len(lines), lines, span, self._target)
        return Draft(
            len(lines), cycles, extra_words + extra_levels * limits.depth, why_not
        ), listing

    def _extra_places(self, code: Code) -> tuple[Register | None, Constant | None]:
        """Where padding writes, and where the host reads the status of a program that has none."""
        pads = any(isinstance(node, Branch) and node.is_balanced for node, _ in code.weighted())
        return Register(None, code.main.span) if pads else None, None if code.status else Constant(
            Status.OK
        )

    def _slots_short(self, code: Code, pressure: Pressure) -> int:
        scratch, success = self._extra_places(code)
        constants = pressure.constants | ({success.value} if success else set[int]())
        room = 2 * (len(self._target.general_slots) - RESERVED_PER_BANK)
        return len(pressure.peak[0]) + len(constants) + bool(scratch) - room

    def _crowded(self, draft: Draft, pressure: Pressure, excess: int) -> Draft:
        alive, span = pressure.peak
        error = overflow.too_many_slots(alive, len(pressure.constants), excess, span, self._target)
        return replace(draft, excess=draft.excess + excess, why_not=error)

    def _finish(
        self, code: Code, pressure: Pressure, run_length: int, sketch: Draft, observe: Observer
    ) -> Draft:
        scratch, success = self._extra_places(code)
        allocation = allocate(code, pressure, self._machine, [e for e in (scratch, success) if e])
        if allocation is None:
            return self._crowded(sketch, pressure, 1)
        code, slots = allocation.code, allocation.slots
        audit_allocation(code, slots)
        code.transform(
            lambda n: [] if isinstance(n, Copy) and slots[n.result] == slots[n.source] else [n]
        )
        draft, listing = self._measure(code, run_length)
        assembly = self._emit(allocation, listing, scratch, code.status or success)
        observe("emit", lambda: assembly)
        return replace(draft, assembly=assembly)

    def _emit(
        self,
        allocation: Allocation,
        listing: Listing,
        scratch: Register | None,
        status: Source | None,
    ) -> str:
        emitter = Emitter(self._machine, allocation, scratch and allocation.extra[scratch])
        main = allocation.code.main

        def placed(ports: Sequence[Port], registers: Sequence[Register]) -> tuple[Port, ...]:
            locations = (
                location_of(emitter.slot(register), self._target) for register in registers
            )
            return tuple(replace(p, location=at) for p, at in zip(ports, locations, strict=False))

        inputs, outputs = placed(self._inputs, main.params), placed(self._outputs, main.results)
        entry = Entry(
            main.name,
            0,
            inputs,
            outputs,
            status and location_of(emitter.slot(status), self._target),
        )
        return emitter.assembly(entry, listing, self._file_name)
