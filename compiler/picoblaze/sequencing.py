"""Structured code to the controllers' programs. Both take every jump, one cycle apart."""

import collections
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from ...diagnostics import Span, UserError
from ...isa import CoprocessorTarget, Location, names
from ...isa.picoblaze.commands import FLAG, Command, CommandOpcode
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
"""By whether it returns."""
_SPARE_REGISTERS = 2
"""For the bytes that no loop keeps loaded."""


@dataclass
class Programs:
    entries: list[list[ControllerLine]] = field(default_factory=list[list[ControllerLine]])
    """The lines of each entry. The subroutines follow the last."""
    cycles: float = 0
    commands: float = 0
    return_levels: int = 0


def sequence(
    code: ControllerCode, numbers: Numbers, target: CoprocessorTarget, reserved: int
) -> Programs:
    """It leaves so many of the controllers' registers alone, from s1 on."""
    if reserved > (most := SCRATCH - 1 - _SPARE_REGISTERS):
        hint = f"reserve {most} at most"
        raise UserError("the code needs more of the controllers' registers", hint=hint)
    return _Sequencer(numbers, target, reserved).programs(code)


@dataclass
class _Context:
    """How a routine is reached: how often, how deep in calls, and within how many counters."""

    frequency: float = 0
    level: int = 0
    counters: int = 0


class _Sequencer:
    def __init__(self, numbers: Numbers, target: CoprocessorTarget, reserved: int) -> None:
        self._numbers = numbers
        self._target = target
        self._controllers = range(target.controller.count)
        self._reserved = reserved
        self._programs = Programs()
        self._returns = False
        self._rejections: set[bool] = set()
        self._serials = count(1)
        self._waits = (f"wait_{serial}" for serial in count(1))
        self._callees: dict[MachineRoutine, tuple[str, _Context]] = {}
        self._counters: dict[ByteCounter, list[int]] = {}
        self._context = _Context()
        self._now = Timeline([])

    def programs(self, code: ControllerCode) -> Programs:
        for entry in code.programs:
            self._programs.entries.append([])
            self._begin("", _Context(frequency=1))
            self._returns = entry.interface.returns
            for controller in self._controllers:
                self._now.preload(controller, ZERO, 0, entry.span)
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
        """Each controller waits for ever if a fault has hit its zero, or the byte for the status.

        Until that byte has cleared the status, a stray `stop` would end with the last job's.
        """
        _, byte = self._encoded(CommandStep(CommandOpcode.LOAD, None, span, status))
        register = self._now.caches[0].victim()
        for controller in self._controllers:
            self._now.preload(controller, register, byte, span)
        self._close([], span)
        self._label(label := f"confirm_{next(self._serials)}", self._now.caches)
        for held, expected in ((ZERO, 0), (register, byte)):
            self._close([ControllerLine("COMPARE", held, expected), jump(label, "NZ")], span)

    def _begin(self, label: str, context: _Context) -> None:
        self._context = context
        counters = range(SCRATCH - context.counters, SCRATCH)
        fixed = Cache().fixed.union(range(self._reserved + 1), counters)
        self._label(label, [Cache(fixed=fixed) for _ in self._controllers])

    def _leave(self, span: Span) -> None:
        if self._returns:
            self._now.free_at += 1  # a host that is the caller may then read the results
            self._close([ControllerLine("RETURN")], span)
        else:
            self._halt(span)

    def _halt(self, span: Span) -> None:
        self._close([], span)
        self._label(label := f"stop_{next(self._serials)}", self._now.caches)
        self._close([jump(label)], span)

    def _label(self, label: str, caches: Sequence[Cache]) -> None:
        self._programs.entries[-1] += [
            ControllerLine(controller=n, label=label) for n in self._controllers if label
        ]
        self._now = Timeline(caches)

    def _close(self, tail: Sequence[ControllerLine], span: Span, after: Sequence[int] = ()) -> None:
        cycles = self._now.close(tail, span, after)
        self._programs.entries[-1] += self._now.lines(cycles, self._waits)
        self._programs.cycles += cycles * self._context.frequency
        self._now = Timeline(self._now.caches)

    def _jump_on_flag(self, flag: bool, label: str, span: Span) -> None:
        tail = [ControllerLine("INPUT", SCRATCH, 0), ControllerLine("TEST", SCRATCH, FLAG)]
        tail.append(jump(label, "NZ" if flag else "Z"))
        self._close(tail, span, [self._now.free_at - 1 for _ in self._controllers])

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
                    places = ((self._place(holder), bindings) for holder, bindings, _ in node.named)
                    self._now.mark(tuple([(at, each) for at, each in places if at is not None]))

    def _place(self, holder: Cell | ByteCounter | CommandStep | int) -> Location | int | None:
        if isinstance(holder, ByteCounter):  # after a command, it may have been stepped already
            is_sure = self._now.last_command is None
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
            comment = "BYTE counter" + f" {source.number:+}" * bool(source.number)
            output = ControllerLine("OUTPUT", register, port, source.counter)
        else:
            known = [r.name for r in (source, step.destination) if isinstance(r, Cell) and r.name]
            comment = str(self._command(step)) + f"  ({', '.join(known)})" * bool(known)
            output = ControllerLine("OUTPUT", None, *self._encoded(step))
        output = output._replace(span=step.span, comment=comment)
        self._now.command(output, target.latency(step.opcode))
        if step.flag_names:
            self._now.mark(((names.FLAG, step.flag_names),))

    def _command(self, step: CommandStep) -> Command:
        source, numbers = step.source, self._numbers
        if isinstance(source, Byte):
            return Command(step.opcode, source.number)
        registers = (numbers[r] if r else 0 for r in (source, step.destination))
        return Command(step.opcode, next(registers), next(registers), step.tests, step.stops)

    def _encoded(self, step: CommandStep) -> tuple[int, int]:
        if not isinstance(step.source, Byte):
            return self._target.encode_command(self._command(step))
        number = step.source.number
        offset = number if number in self._target.offsets else 0
        return self._target.byte_port(offset), number - offset

    def _branch(self, branch: Branch) -> None:
        serial, span = next(self._serials), branch.span
        otherwise, end = f"else_{serial}", f"endif_{serial}"
        first, second = sorted((branch.if_set, branch.if_clear), key=lambda arm: not arm)
        self._jump_on_flag(first is branch.if_clear, otherwise if second else end, span)
        before = [cache.copy() for cache in self._now.caches]
        self._repeated(0.5, first, lambda: self._close([jump(end)] * bool(second), span))
        ends = self._now.caches, before
        if second:
            self._label(otherwise, before)
            self._repeated(0.5, second, lambda: self._close([], span))
            ends = ends[0], self._now.caches
        self._label(end, list(map(_common, *ends)))

    def _repeated(self, times: float, nodes: Sequence[Node], close: Callable[[], None]) -> None:
        frequency = self._context.frequency
        self._context.frequency *= times
        self._nodes(nodes)
        close()
        self._context.frequency = frequency

    def _loop(self, loop: ControllerLoop) -> None:
        label, span, counter = f"loop_{next(self._serials)}", loop.span, loop.goes_on
        outer, depth = [cache.fixed for cache in self._now.caches], self._context.counters
        if isinstance(counter, ByteCounter):
            self._start_counter(counter, span)
        self._keep_loaded(loop)
        self._close([], span)
        self._label(label, [cache.only_fixed() for cache in self._now.caches])

        def close() -> None:
            if not isinstance(counter, ByteCounter):
                return self._jump_on_flag(counter, label, span)
            registers = self._counters[counter]
            tail = list(_counting(counter, registers, label))
            return self._close(tail, span, self._now.last_use(registers))

        self._repeated(min(loop.rounds, 1 << 64), loop.body, close)
        self._context.counters = depth
        for cache, fixed in zip(self._now.caches, outer, strict=True):
            cache.fixed = fixed

    def _start_counter(self, counter: ByteCounter, span: Span) -> None:
        top = SCRATCH - self._context.counters
        self._context.counters += counter.size
        if top - counter.size <= self._reserved + _SPARE_REGISTERS:
            message = f"target {self._target.name} has no register left to count this loop in"
            raise UserError(message, span, "nest loops less deeply, or reserve fewer")
        self._counters[counter] = registers = list(range(top - counter.size, top))
        first = counter.count.first.to_bytes(counter.size, "little")
        for controller, cache in enumerate(self._now.caches):
            for register, byte in zip(registers, first, strict=True):
                self._now.preload(controller, register, byte, span, counter)
            cache.fixed = cache.fixed.union(registers)

    def _keep_loaded(self, loop: ControllerLoop) -> None:
        """An innermost loop has its commonest bytes loaded before it begins."""
        inside = list(nodes_in(loop.body))
        if any(isinstance(node, ControllerLoop | MachineCall) for node in inside):
            return
        steps = [
            n
            for n in inside
            if isinstance(n, CommandStep) and not getattr(n.source, "counter", None)
        ]
        uses = collections.Counter(byte for _, byte in map(self._encoded, steps) if byte)
        for controller, cache in enumerate(self._now.caches):
            room = SCRATCH + 1 - len(cache.fixed)
            wanted = uses.most_common(
                room if len(uses) <= room else max(0, room - _SPARE_REGISTERS)
            )
            for byte, _ in sorted(wanted, key=lambda pair: cache.holder(pair[0]) is None):
                if (register := cache.holder(byte)) is None:
                    self._now.preload(controller, register := cache.victim(), byte, loop.span)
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
        self._now = Timeline([cache.only_fixed() for cache in self._now.caches])


def _common(first: Cache, second: Cache) -> Cache:
    same = {r: byte for r, byte in first.bytes.items() if second.bytes.get(r) == byte}
    return Cache(same, first.fixed)


def _counting(
    counter: ByteCounter, registers: Sequence[int], label: str
) -> Iterator[ControllerLine]:
    """Steps the counter, and jumps back unless it has passed its last value."""
    (lowest, *higher), step = registers, counter.count.step
    beyond = counter.count.last + step
    yield ControllerLine("SUB" if step < 0 else "ADD", lowest, abs(step), counter)
    yield from (ControllerLine("SUBCY", register, 0, counter) for register in higher)
    if 0 < beyond <= 0xFF:
        yield ControllerLine("COMPARE", lowest, beyond, counter)
    yield jump(label, "NZ" if 0 <= beyond <= 0xFF else "NC")
