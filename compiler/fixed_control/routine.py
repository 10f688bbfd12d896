"""Compiles one routine to fit its fixed addresses, with the parts of the sequential back end.

A routine is a single basic block. Its candidates are ranked by lower bounds on words and cycles,
and only the best few are allocated and scheduled.
"""

from dataclasses import replace
from functools import partial

from ...diagnostics import UserError, plural
from ...isa import FixedControlTarget
from ...isa.origin import quoted
from ...isa.sequential.meaning import Control
from ..backend import CodeCandidate, Observer
from ..machine.code import MachineCode
from ..plan import Plan
from ..sequential.allocation import finished_allocation, slots_short, with_slot_overflow
from ..sequential.backend import Version
from ..sequential.code import Step
from ..sequential.emission import SequentialEmitter
from ..sequential.layout import lay_out_straight, sketch_of
from ..sequential.lines import WordLine, control_line
from ..sequential.overlap.bounds import fewest_words, lower_bound
from ..sequential.overlap.effort import Effort
from ..sequential.overlap.moves import Moves
from ..sequential.overlap.packing import Packed, packed_block, problem_of
from ..sequential.overlap.problem import Room
from ..sequential.overlap.reordering import reordered
from ..sequential.pressure import Pressure
from ..sequential.slots import Allocation

_PACKING_SHARE = 0.25
"""The effort of the scheduler's run after allocation, as a share of that of its run before."""


def room_of(routine: str, target: FixedControlTarget, has_ending: bool) -> Room:
    """What the controller demands of a routine's words, on all the routes that run it.

    `has_ending` says that the core has a return or a stop, which takes one word and ends the
    routine early. Otherwise the routine runs through all its addresses.
    """
    idle_words, ending_words = target.routines[routine].idle_words, 0
    for command in target.commands_through(routine):
        route = target.route_of(command)
        for visit, following in zip(route, [*route[1:], None], strict=True):
            if visit.routine != routine:
                continue
            next_routine = following.routine if following else None
            if target.key and target.key.acts_in in (routine, next_routine):
                # Swapping begins and ends a few cycles before the loop does, so the words in those
                # cycles must not touch memory.
                idle_words = max(idle_words, target.key.acts_early)
            if following is None:
                ending_words = target.controller.ending.cycles
    words = len(target.addresses_of(routine))
    if has_ending:
        words -= 1
    return Room(words, is_padded=not has_ending, idle_words=idle_words, ending_words=ending_words)


class RoutineCompiler:
    """Builds one routine's code for each plan that the search tries.

    Without an `effort`, each operation is stored before the next starts.
    """

    def __init__(self, version: Version, moves: Moves, effort: Effort | None) -> None:
        self._version = version
        self._machine = machine = version.machine
        self._moves = moves
        self._effort = effort
        self._interface = version.interfaces[0]
        assert isinstance(machine.target, FixedControlTarget)
        self._ending = next((c for c in (Control.RETURN, Control.STOP) if machine.control(c)), None)
        """The return or stop that ends a routine, or None if the core has neither."""
        self._room = room_of(self._interface.name, machine.target, self._ending is not None)
        self._overhead = machine.target.routines[self._interface.name].cycles
        """The controller's own cycles for each run of the routine."""
        self._size = len(machine.target.addresses_of(self._interface.name))

    def candidate(self, plan: Plan, observe: Observer) -> CodeCandidate:
        """Lower bounds on the code for a plan. If it may fit, the candidate has a `finish`."""
        machine, room = self._machine, self._room
        try:
            code = self._version.code(plan, observe)
        except UserError as error:  # another plan may do without what the target lacks
            return CodeCandidate(self._size, 0, excess=16 * self._size, why_not=error)
        pressure = Pressure(code, lambda frequency: frequency)
        lines = lay_out_straight(sketch_of(code, pressure, machine), machine, None)
        problem = problem_of(lines, None, room)
        words = fewest_words(problem, self._moves)
        estimate = CodeCandidate(words, lower_bound(problem, self._moves))
        if room.words is not None and words > room.words:
            return self._too_long(estimate, words - room.words, "at least ")
        missing_slots = slots_short(code, pressure, machine)
        if missing_slots > 0:
            return with_slot_overflow(estimate, pressure, missing_slots, machine)
        return replace(estimate, finish=partial(self._finish, code, pressure, estimate, observe))

    def _finish(
        self, code: MachineCode, pressure: Pressure, estimate: CodeCandidate, observe: Observer
    ) -> CodeCandidate:
        """Allocates, schedules and emits the routine."""
        machine, effort, allocation = self._machine, self._effort, None
        if effort:
            ordered = reordered(code, pressure, self._moves, effort, self._room)
            allocation = finished_allocation(
                ordered, Pressure(ordered, lambda frequency: frequency), machine
            )
        allocation = allocation or finished_allocation(code, pressure, machine)
        if allocation is None:
            return with_slot_overflow(estimate, pressure, 1, machine)
        lines = lay_out_straight(allocation.code, machine, allocation)
        trials = None
        if effort:
            (trials,) = effort.times(_PACKING_SHARE).shared([(len(lines), 1)])
        block = packed_block(lines, self._moves, allocation, trials, self._room)
        if block.excess:
            return self._too_long(CodeCandidate(len(block.lines), block.cycles), block.excess, "")
        ending = self._last_lines(block)
        assembly = self._assembly([*block.lines, *ending], allocation)
        observe("emit", lambda: assembly)
        ending_cycles = sum(line.cycles(machine) for line in ending if line.step.opcode.control)
        cycles, bound = block.cycles + ending_cycles, lower_bound(block.problem, self._moves)
        overhead = self._overhead + ending_cycles
        loop = round(block.cycles + overhead), round(min(bound, estimate.cycles) + overhead)
        return CodeCandidate(len(block.lines), cycles, assembly=assembly, loop=loop)

    def _last_lines(self, block: Packed) -> list[WordLine]:
        """The idle words after a routine's block, and any instruction that ends the routine."""
        span, idle = self._interface.span, self._moves.idle
        count = block.idle_words if self._ending else self._size - len(block.lines)
        if count and not idle:
            remedy = 'an instruction that does nothing, with does = ""'
            raise self._machine.lacks(f"fill the routine `{self._interface.name}`", span, remedy)
        lines: list[WordLine] = []
        if idle:
            lines += [WordLine(Step(idle, (0,) * len(idle.operands), span), 1)] * count
        if self._ending:
            lines.append(control_line(self._machine, self._ending, span, 1))
        return lines

    def _assembly(self, lines: list[WordLine], allocation: Allocation) -> str:
        emitter = SequentialEmitter(self._machine, allocation, self._version.interfaces, 0)
        return "\n".join([f".routine {quoted(self._interface.name)}", *emitter.code_lines(lines)])

    def _too_long(self, candidate: CodeCandidate, excess: int, qualifier: str) -> CodeCandidate:
        """The candidate, with the error that it has `excess` words too many."""
        name, room = self._interface.name, self._room
        message = (
            f"the routine `{name}` does not fit: it is {qualifier}{plural(excess, 'word')} too long"
        )
        hint = f"the controller gives it {self._size} words"
        if reserved := max(room.idle_words, room.ending_words):
            hint += f", and up to {reserved} at the end must be idle"
        error = UserError(message, self._interface.span, f"{hint}; move work to another routine")
        return CodeCandidate(candidate.words, candidate.cycles, excess, error)
