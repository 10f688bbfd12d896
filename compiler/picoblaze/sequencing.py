"""Turns the datapath's nested commands into the programs of the controllers.

Each command becomes an OUTPUT of one controller, and `timeline.py` chooses which. Both controllers
take every jump, one cycle apart, so between two labels they take the same time.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from ...diagnostics import Span, UserError
from ...isa import CoprocessorTarget, Location, names
from ...isa.picoblaze.commands import ACCUMULATOR, FLAG, Command, CommandOpcode
from ...isa.picoblaze.coprocessor import CONTROLLER
from ..machine.code import Branch, MachineCall, MachineRoutine, Mark, Node
from .allocation import Numbers
from .code import (
    Byte,
    ByteCounter,
    Cell,
    CommandStep,
    ControllerCode,
    ControllerLoop,
    ControllerReject,
    nodes_in,
)
from .lines import SCRATCH, ZERO, ControllerLine, jump
from .timeline import Cache, Timeline

_REJECTED = {False: "rejected", True: "rejected_call"}
"""The label of the code that rejects, by whether its entries return."""
_SPARE_REGISTERS = 2
"""How many registers are kept from loops' counters and preloaded bytes, so that the other bytes can
still be loaded."""


@dataclass
class Programs:
    """The lines of both controllers, with the cycles and the commands of an average run."""

    entries: list[list[ControllerLine]] = field(default_factory=list[list[ControllerLine]])
    """The lines of each entry. The subroutines follow the last."""
    cycles: float = 0
    commands: float = 0
    return_levels: int = 0


def sequence(
    code: ControllerCode, numbers: Numbers, target: CoprocessorTarget, reserved: int
) -> Programs:
    """Makes the programs. They leave `reserved` registers of each controller unused, from s1 on."""
    most = SCRATCH - 1 - _SPARE_REGISTERS
    if reserved > most:
        hint = f"reserve {most} at most"
        raise UserError("the code needs more of the controllers' registers", hint=hint)
    return _Sequencer(numbers, target, reserved).programs(code)


@dataclass
class _Context:
    """How a routine is reached: its frequency, its depth in calls, and the counters in use."""

    frequency: float = 0
    level: int = 0
    """How many levels of the return stack are in use, at the deepest call of the routine."""
    counters: int = 0
    """How many registers the counters of the surrounding loops take."""


class _Sequencer:
    """Puts each basic block on a timeline, and appends its lines to the programs when it closes."""

    def __init__(self, numbers: Numbers, target: CoprocessorTarget, reserved: int) -> None:
        self._numbers = numbers
        self._target = target
        self._controllers = range(target.controller.count)
        self._reserved = reserved
        self._programs = Programs()
        self._returns = False
        """Whether the current entry ends by returning, and not by stopping."""
        self._rejections: set[bool] = set()
        """The keys of `_REJECTED` that some jump has used."""
        self._serials = count(1)
        self._waits = (f"wait_{serial}" for serial in count(1))
        """Fresh labels for the loops that only wait."""
        self._callees: dict[MachineRoutine, tuple[str, _Context]] = {}
        self._counters: dict[ByteCounter, list[int]] = {}
        """The registers of each counter, the lowest byte first."""
        self._context = _Context()
        self._timeline = Timeline([])

    def programs(self, code: ControllerCode) -> Programs:
        for entry in code.programs:
            self._programs.entries.append([])
            self._begin("", _Context(frequency=1))
            self._returns = entry.interface.returns
            for controller in self._controllers:
                self._timeline.preload(controller, ZERO, 0, entry.span)
            if entry.has_check:
                self._confirm_first_bytes(code.status, entry.span)
            self._nodes([*entry.body, *entry.ending])
            self._leave(entry.span)
        self._returns = False
        for routine in code.subroutines:
            self._begin(*self._callees[routine])
            self._nodes(routine.body)
            self._close([ControllerLine("RETURN")], routine.span)
        for returns in sorted(self._rejections):
            self._returns = returns
            self._begin(_REJECTED[self._returns], _Context())
            self._nodes(code.rejections[self._returns])
            self._leave(code.status.span)
        return self._programs

    def _confirm_first_bytes(self, status: Cell, span: Span) -> None:
        """Makes each controller check its first two bytes, and loop for ever if either is wrong.

        The bytes are 00 and that of a command which stores to the status. An entry with a `check`
        begins by clearing the status with those. If a fault set the `stop` bit in one, the run
        could end with the previous job's status still in place.
        """
        _, byte = self._encoded(CommandStep(CommandOpcode.LOAD, None, span, status))
        register = self._timeline.caches[0].victim()
        for controller in self._controllers:
            self._timeline.preload(controller, register, byte, span)
        self._close([], span)
        label = f"confirm_{next(self._serials)}"
        self._label(label, self._timeline.caches)
        for held, expected in ((ZERO, 0), (register, byte)):
            self._close([ControllerLine("COMPARE", held, expected), jump(label, "NZ")], span)

    def _begin(self, label: str, context: _Context) -> None:
        """Begins a routine, which must spare the reserved registers and its callers' counters."""
        self._context = context
        counters = range(SCRATCH - context.counters, SCRATCH)
        fixed = Cache().fixed.union(range(self._reserved + 1), counters)
        self._label(label, [Cache(fixed=fixed) for _ in self._controllers])

    def _leave(self, span: Span) -> None:
        if self._returns:
            self._timeline.free_at += 1  # a host that is the caller may then read the results
            self._close([ControllerLine("RETURN")], span)
        else:
            self._halt(span)

    def _halt(self, span: Span) -> None:
        """Appends a jump to itself, in which the controllers stay after the run."""
        self._close([], span)
        label = f"stop_{next(self._serials)}"
        self._label(label, self._timeline.caches)
        self._close([jump(label)], span)

    def _label(self, label: str, caches: Sequence[Cache]) -> None:
        """Begins a block in which the registers hold `caches`. An empty label is not written."""
        if label:
            lines = [ControllerLine(controller=n, label=label) for n in self._controllers]
            self._programs.entries[-1] += lines
        self._timeline = Timeline(caches)

    def _close(self, tail: Sequence[ControllerLine], span: Span, after: Sequence[int] = ()) -> None:
        """Ends the block with `tail`, as `Timeline.close` does, and begins the next."""
        cycles = self._timeline.close(tail, span, after)
        self._programs.entries[-1] += self._timeline.lines(cycles, self._waits)
        self._programs.cycles += cycles * self._context.frequency
        self._timeline = Timeline(self._timeline.caches)

    def _jump_on_flag(self, flag: bool, label: str, span: Span) -> None:
        """Ends the block with a jump that is taken if the datapath's flag equals `flag`."""
        # The INPUT must wait for the last command to finish, or it would read the old flag.
        tail = [ControllerLine("INPUT", SCRATCH, 0), ControllerLine("TEST", SCRATCH, FLAG)]
        tail.append(jump(label, "NZ" if flag else "Z"))
        self._close(tail, span, [self._timeline.free_at - 1 for _ in self._controllers])

    def _nodes(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            match node:
                case CommandStep():
                    self._step(node)
                case ControllerReject():
                    self._rejections.add(self._returns)
                    self._jump_on_flag(node.if_flag, _REJECTED[self._returns], node.span)
                case Branch():
                    self._branch(node)
                case ControllerLoop():
                    self._loop(node)
                case MachineCall():
                    self._call(node)
                case Mark():
                    self._mark(node)

    def _mark(self, mark: Mark) -> None:
        places = ((self._place(named.holder), named.bindings) for named in mark.named)
        self._timeline.mark(tuple((at, bindings) for at, bindings in places if at is not None))

    def _place(self, holder: Cell | ByteCounter | CommandStep | int) -> Location | int | None:
        """The place of a named value for the debugger; a number for a constant, or else None."""
        if isinstance(holder, ByteCounter):  # after a command, it may have been stepped already
            is_sure = self._timeline.last_command is None
            return Location(CONTROLLER, self._counters[holder][0], 1) if is_sure else None
        if isinstance(holder, CommandStep):
            return self._place(holder.destination) if holder.destination else names.ACCUMULATOR
        if isinstance(holder, int):
            return holder
        return self._target.location(self._numbers[holder]) if holder in self._numbers else None

    def _step(self, step: CommandStep) -> None:
        source, target = step.source, self._target
        self._programs.commands += self._context.frequency
        if isinstance(source, Byte) and source.counter:
            register, port = self._counters[source.counter][0], target.byte_port(source.number)
            comment = "BYTE counter"
            if source.number:
                comment += f" {source.number:+}"
            output = ControllerLine("OUTPUT", register, port, source.counter)
        else:
            known = [r.name for r in (source, step.destination) if isinstance(r, Cell) and r.name]
            comment = str(self._command(step))
            if known:
                comment += f"  ({', '.join(known)})"
            port, byte = self._encoded(step)
            output = ControllerLine("OUTPUT", operand=port, holds=byte)
        output = output._replace(span=step.span, comment=comment)
        self._timeline.command(output, target.latency(step.opcode))
        if step.flag_names:
            self._timeline.mark(((names.FLAG, step.flag_names),))

    def _command(self, step: CommandStep) -> Command:
        source, numbers = step.source, self._numbers
        if isinstance(source, Byte):
            return Command(step.opcode, source.number)
        read = numbers[source] if source else ACCUMULATOR
        written = numbers[step.destination] if step.destination else ACCUMULATOR
        return Command(step.opcode, read, written, step.tests, step.stops)

    def _encoded(self, step: CommandStep) -> tuple[int, int]:
        """The port and the byte of the OUTPUT that gives a command."""
        if not isinstance(step.source, Byte):
            return self._target.encode_command(self._command(step))
        number = step.source.number
        offset = number if number in self._target.offsets else 0
        return self._target.byte_port(offset), number - offset

    def _branch(self, branch: Branch) -> None:
        """Sequences both arms. If just one is empty, the other comes first and needs no jump."""
        serial, span = next(self._serials), branch.span
        otherwise, end = f"else_{serial}", f"endif_{serial}"
        clear_comes_first = bool(branch.if_clear) and not branch.if_set
        first, second = branch.if_set, branch.if_clear
        if clear_comes_first:
            first, second = second, first
        self._jump_on_flag(clear_comes_first, otherwise if second else end, span)
        before = [cache.copy() for cache in self._timeline.caches]
        past_second = [jump(end)] if second else []
        self._repeated(0.5, first, lambda: self._close(past_second, span))
        after_first, after_second = self._timeline.caches, before
        if second:
            self._label(otherwise, before)
            self._repeated(0.5, second, lambda: self._close([], span))
            after_second = self._timeline.caches
        self._label(end, list(map(_common, after_first, after_second)))

    def _repeated(self, times: float, nodes: Sequence[Node], close: Callable[[], None]) -> None:
        """Sequences nodes and then calls `close`, with the frequency multiplied by `times`."""
        frequency = self._context.frequency
        self._context.frequency *= times
        self._nodes(nodes)
        close()
        self._context.frequency = frequency

    def _loop(self, loop: ControllerLoop) -> None:
        label, span, counter = f"loop_{next(self._serials)}", loop.span, loop.goes_on
        outer, depth = [cache.fixed for cache in self._timeline.caches], self._context.counters
        if isinstance(counter, ByteCounter):
            self._start_counter(counter, span)
        self._preload_for_loop(loop)
        self._close([], span)
        self._label(label, [cache.only_fixed() for cache in self._timeline.caches])

        def close() -> None:
            if isinstance(counter, ByteCounter):
                registers = self._counters[counter]
                tail = list(_counting(counter, registers, label))
                self._close(tail, span, self._timeline.last_use(registers))
            else:
                self._jump_on_flag(counter, label, span)

        self._repeated(min(loop.rounds, 1 << 64), loop.body, close)
        self._context.counters = depth
        for cache, fixed in zip(self._timeline.caches, outer, strict=True):
            cache.fixed = fixed

    def _start_counter(self, counter: ByteCounter, span: Span) -> None:
        """Gives a counter the highest free registers, and loads its first value."""
        top = SCRATCH - self._context.counters
        self._context.counters += counter.size
        if top - counter.size <= self._reserved + _SPARE_REGISTERS:
            message = f"target {self._target.name} has no register left to count this loop in"
            raise UserError(message, span, "nest loops less deeply, or reserve fewer")
        self._counters[counter] = registers = list(range(top - counter.size, top))
        first = counter.count.first.to_bytes(counter.size, "little")
        for controller, cache in enumerate(self._timeline.caches):
            for register, byte in zip(registers, first, strict=True):
                self._timeline.preload(controller, register, byte, span, counter)
            cache.fixed = cache.fixed.union(registers)

    def _preload_for_loop(self, loop: ControllerLoop) -> None:
        """Loads the commonest bytes of an innermost loop before it, and keeps them loaded."""
        inside = list(nodes_in(loop.body))
        if any(isinstance(node, ControllerLoop | MachineCall) for node in inside):
            return
        uses = Counter[int]()
        for node in inside:
            if isinstance(node, CommandStep) and not _sends_counter(node):
                _, byte = self._encoded(node)
                # The byte 0 needs no preloading, since it is always in the register ZERO.
                if byte != 0:
                    uses[byte] += 1
        for controller, cache in enumerate(self._timeline.caches):
            room = SCRATCH + 1 - len(cache.fixed)
            if len(uses) > room:
                room = max(0, room - _SPARE_REGISTERS)
            wanted = [byte for byte, _ in uses.most_common(room)]
            # The bytes that are loaded already are fixed first, so that no other evicts them.
            wanted.sort(key=lambda byte: cache.holder(byte) is None)
            for byte in wanted:
                register = cache.holder(byte)
                if register is None:
                    register = cache.victim()
                    self._timeline.preload(controller, register, byte, loop.span)
                cache.fixed |= {register}

    def _call(self, call: MachineCall) -> None:
        here, routine = self._context, call.routine
        if routine not in self._callees:
            self._callees[routine] = f"{routine.name}_sub{next(self._serials)}", _Context()
        label, there = self._callees[routine]
        there.frequency += here.frequency
        there.level = max(there.level, here.level + 1)
        there.counters = max(there.counters, here.counters)
        self._programs.return_levels = max(self._programs.return_levels, there.level)
        self._close([ControllerLine("CALL", operand=label)], call.span)
        self._timeline = Timeline([cache.only_fixed() for cache in self._timeline.caches])


def _sends_counter(step: CommandStep) -> bool:
    return isinstance(step.source, Byte) and step.source.counter is not None


def _common(first: Cache, second: Cache) -> Cache:
    """What a controller's registers hold where two paths meet."""
    same = {r: byte for r, byte in first.bytes.items() if second.bytes.get(r) == byte}
    return Cache(same, first.fixed)


def _counting(
    counter: ByteCounter, registers: Sequence[int], label: str
) -> Iterator[ControllerLine]:
    """The lines that step a counter, and jump back unless it has passed its last value."""
    (lowest, *higher), step = registers, counter.count.step
    beyond = counter.count.last + step
    yield ControllerLine("SUB" if step < 0 else "ADD", lowest, abs(step), counter)
    yield from (ControllerLine("SUBCY", register, 0, counter) for register in higher)
    if 0 < beyond <= 0xFF:
        yield ControllerLine("COMPARE", lowest, beyond, counter)
    # If `beyond` fits a byte, the loop ends when the counter equals it, and for 0 that needs no
    # COMPARE. Otherwise the loop ends when the step carries or borrows.
    yield jump(label, "NZ" if 0 <= beyond <= 0xFF else "NC")
