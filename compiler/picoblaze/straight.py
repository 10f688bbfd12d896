"""Selects the commands of straight-line code.

Operations are not expanded as they are met. They wait until their basic block ends, and are then
put in order and expanded into commands.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...diagnostics import Span
from ...isa import CoprocessorTarget, Status
from ...isa.picoblaze.commands import CommandOpcode
from ..ir import Const, Kind, Note, Op, Operand, Type, Value, integer
from ..machine.code import Mark, Node, Register, RegisterNames
from .accumulator import AccumulatorOperation, AccumulatorState, expand
from .code import Byte, Cell, CommandStep, Copies, Resident, Source
from .naming import PendingName, positions
from .ordering import Orderer

_BEAM, _BEAM_IN_LOOPS = 8, 48
"""The widths of the beam search for an order, which is wider in code that runs often."""
BYTES = range(0x100)
_TESTING_COMMANDS = {
    Kind.BIT: CommandOpcode.BIT,
    Kind.EQUAL: CommandOpcode.ADD,
    Kind.GREATER: CommandOpcode.SUB,
}


class _Test(NamedTuple):
    """The operation that tests a condition."""

    operation: AccumulatorOperation
    flag_if_true: bool
    """The flag that the operation gives if the condition holds."""


class StraightSelector:
    """The lower layer of selection: operands, arithmetic, tests and copies."""

    def __init__(
        self, target: CoprocessorTarget, span: Span, orderer: Orderer | None, spends_registers: bool
    ) -> None:
        self._target = target
        self._span = span
        self._orderer = orderer
        self._spends_registers = spends_registers
        self._small_resident = self._resident if spends_registers else None
        self._status = Resident("status", span)
        self._residents: dict[tuple[str | None, int], Resident] = {}
        self._sources: dict[Value, Source] = {}
        """Where each value of the IR is: in a register of the datapath, or in a byte to send."""
        self._tests: dict[Operand, _Test] = {}
        """The test for each bit of the IR. A bit is not stored, but tested where it is used."""
        self._nodes: list[Node] = []
        self._waiting: list[AccumulatorOperation] = []
        """The operations of the current basic block, as written."""
        self._names: list[PendingName] = []
        self._held = AccumulatorState()
        """What the accumulator and the flag hold after the commands so far."""
        self._loops = 0
        """How many loops surround the current block."""

    def _region(self, fill: Callable[[], object]) -> list[Node]:
        """Runs `fill` in a new region, and gives the nodes that it appends.

        The accumulator and the flag are unknown at both ends.
        """
        self._flush()
        outer, span = self._nodes, self._span
        self._nodes, self._held = [], AccumulatorState()
        fill()
        nodes = self._nodes
        self._nodes, self._span = outer, span
        self._held = AccumulatorState()
        return nodes

    def _note(self, notes: Iterable[Note], position: int | None) -> None:
        """Queues the source's names for these values. See `PendingName` for `position`."""
        for operand, bindings in notes:
            holder = operand.value if isinstance(operand, Const) else self._sources.get(operand)
            if isinstance(holder, Byte):
                if holder.counter and holder.number:
                    continue  # no register holds a counter plus an offset
                holder = holder.counter or holder.number
            if holder is not None:
                self._names.append(PendingName(position, RegisterNames(holder, bindings)))

    def _arithmetic(self, op: Op) -> None:
        if op.kind is Kind.CHECK:
            self._select(op.operands[0], self._status, self._resident(Status.ALARM), self._status)
            return
        (result,) = op.results
        if op.kind is Kind.SELECT:
            condition, a, b = op.operands
            self._select(condition, self._source(a), self._source(b), self._register(result))
            return
        if op.kind in (Kind.TO_FIELD, Kind.TO_INTEGER):
            self._sources[result] = self._source(op.operands[0])
            return
        a, b = op.operands
        if result.type is Type.INTEGER:
            self._sources[result] = self._integer_sum(op.kind, a, b, result.name)
        elif op.kind is Kind.MUL and a == b:
            self._add(CommandOpcode.SQUARE, None, self._source(a), self._register(result))
        else:  # in GF(2^m), a difference is a sum
            opcode = CommandOpcode.MUL if op.kind is Kind.MUL else CommandOpcode.ADD
            self._add(opcode, self._source(a), self._source(b), self._register(result))

    def _integer_sum(self, kind: Kind, a: Operand, b: Operand, name: str | None) -> Source:
        """Selects an integer sum or difference.

        The datapath can only subtract, so a + b is a - (-b).
        """
        if kind is Kind.ADD and isinstance(a, Const):
            a, b = b, a
        first, second = self._source(a), None
        if isinstance(b, Const):
            step = b.value if kind is Kind.ADD else -b.value
            if shifted := self._shifted_index(first, step):
                return shifted
            if step < 0 or self._spends_registers or kind is Kind.SUB:
                second = self._source(integer(-step))
        elif kind is Kind.SUB:
            second = self._source(b)
        if second is None:  # compute b - (0 - a)
            first, second = self._source(b), self._add(CommandOpcode.SUB, Byte(0), first)
        return self._add(CommandOpcode.SUB, first, second, Register(name, self._span))

    def _shifted_index(self, index: Source, step: int) -> Byte | None:
        """A counter plus a constant, as a byte that a controller can send, if it is one."""
        if not isinstance(index, Byte) or not index.counter:
            return None
        offset, count = index.number + step, index.counter.count
        fits = count.first + offset in BYTES and count.last + offset in BYTES
        return Byte(offset, index.counter) if fits and offset in self._target.offsets else None

    def _select(self, condition: Operand, if_set: Source, if_clear: Source, result: Cell) -> None:
        test, flag_if_true = self._test(condition)
        taken, otherwise = (if_set, if_clear) if flag_if_true else (if_clear, if_set)
        if test.opcode is CommandOpcode.BIT and (taken, otherwise) == (
            Byte(1),
            Byte(0),
        ):  # the bit itself
            self._add(CommandOpcode.BIT, test.accumulator, test.source, result)
            self._names.append(PendingName(None, RegisterNames(result, test.flag_names)))
        else:
            self._waiting.append(
                AccumulatorOperation(
                    CommandOpcode.SELECT, otherwise, taken, result, self._span, test
                )
            )

    def _condition(self, op: Op) -> _Test:
        """The test for an operation that gives a bit. It is not yet part of the code."""
        if op.kind is Kind.NOT:
            operation, flag_if_true = self._test(op.operands[0])
            return _Test(operation, not flag_if_true)
        if op.kind is Kind.IS_SET:
            opcode, a, b = CommandOpcode.LOAD, self._source(op.operands[0]), None
        else:
            opcode = _TESTING_COMMANDS[op.kind]
            a, b = map(self._source, op.operands)
            if op.kind is Kind.EQUAL and a == Byte(0):
                a, b = b, a
            if b == Byte(0) and op.kind is not Kind.BIT:  # loading a value compares it with 0
                opcode, b = CommandOpcode.LOAD, None
        flag_if_true = op.kind is not Kind.EQUAL
        names = op.results[0].bindings if flag_if_true else ()
        return _Test(
            AccumulatorOperation(opcode, b, a, None, op.span, flag_names=names), flag_if_true
        )

    def _test(self, condition: Operand) -> _Test:
        if isinstance(condition, Const):
            source = Byte(condition.value)
            load = AccumulatorOperation(CommandOpcode.LOAD, None, source, None, self._span)
            return _Test(load, flag_if_true=True)
        return self._tests[condition]

    def _test_into_flag(self, condition: Operand, replaces: dict[Cell, Cell]) -> bool:
        """Ends the basic block with a condition in the flag. Gives the flag that means it holds."""
        test, flag_if_true = self._test(condition)
        self._flush(replaces)
        if self._held.flag is not test:
            self._emit(test)
        return flag_if_true

    def _copy(self, registers: Sequence[Cell], values: Sequence[Operand]) -> None:
        """Ends the basic block with a parallel copy of the values to the registers."""
        self._flush(self._replacements(registers, values))
        sources = dict(zip(registers, map(self._source, values), strict=True))
        self._nodes.append(Copies(sources, self._span))
        self._held = AccumulatorState()

    def _replacements(
        self, registers: Sequence[Cell], values: Sequence[Operand]
    ) -> dict[Cell, Cell]:
        """Maps the cell of each value to the register to which it is about to be copied.

        This is the `replaces` of `Orderer.ordered`.
        """
        pairs = zip(map(self._source, values), registers, strict=True)
        return {source: register for source, register in pairs if isinstance(source, Cell)}

    def _add(
        self,
        opcode: CommandOpcode,
        first: Source | None,
        source: Source,
        result: Cell | None = None,
    ) -> Cell:
        """Queues an operation, and gives the cell of its result."""
        result = result or Register(None, self._span)
        self._waiting.append(AccumulatorOperation(opcode, first, source, result, self._span))
        return result

    def _flush(self, replaces: dict[Cell, Cell] | None = None) -> None:
        """Orders the waiting operations, and appends their commands with the names among them."""
        operations = written = self._waiting
        if self._orderer and len(written) > 1:
            width = _BEAM_IN_LOOPS if self._loops else _BEAM
            operations = self._orderer.ordered(
                written, self._held, replaces or {}, self._small_resident, width
            )
        marks = positions(self._names, written, operations)
        self._waiting, self._names = [], []
        for number, operation in enumerate(operations):
            self._mark(marks.get(number, []))
            self._emit(operation)
        self._mark(marks.get(len(operations), []))

    def _mark(self, names: list[RegisterNames]) -> None:
        """Appends a mark with debug names.

        A name for the last command's result refers to that command, and not to its destination.
        Allocation may yet drop the store, and the value is then only in the accumulator.
        """
        if not names:
            return
        step = self._nodes[-1] if self._nodes else None
        if isinstance(step, CommandStep):
            names = [
                RegisterNames(step, named.bindings) if named.holder is step.destination else named
                for named in names
            ]
        self._nodes.append(Mark(names, self._span))

    def _emit(self, operation: AccumulatorOperation) -> None:
        """Appends an operation's commands at once, without queueing it."""
        steps, self._held = expand(operation, self._held, self._small_resident)
        self._nodes += steps

    def _register(self, value: Value) -> Register:
        register = self._sources.setdefault(value, Register(value.name, self._span))
        assert isinstance(register, Register)
        return register

    def _source(self, operand: Operand) -> Source:
        if isinstance(operand, Value):
            return self._sources[operand]
        value = operand.value % self._target.field.size
        return Byte(value) if value in BYTES else self._resident(value)

    def _resident(self, value: int, port: str | None = None) -> Resident:
        """The resident for a constant; or for an input with a default, which all entries share."""
        return self._residents.setdefault((port, value), Resident(port, self._span, value))
