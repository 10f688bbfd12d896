"""Selects the commands of straight-line code. They wait for its end, and are then put in order."""

from collections.abc import Callable, Iterable, Sequence

from ...diagnostics import Span
from ...isa import CoprocessorTarget, Status
from ...isa.picoblaze.commands import CommandOpcode
from ..ir import Const, Kind, Note, Op, Operand, Type, Value, integer
from ..machine.code import Mark, Node, Register, RegisterNames
from .accumulator import AccumulatorOperation, AccumulatorState, spelt
from .code import Byte, Cell, CommandStep, Copies, Resident, Source
from .naming import Waiting, positions
from .ordering import Orderer

_BEAM, _BEAM_IN_LOOPS = 8, 48
BYTES = range(0x100)

_Test = tuple[AccumulatorOperation, bool]
"""And the flag that it gives if the condition holds."""


class StraightSelector:
    def __init__(
        self, target: CoprocessorTarget, span: Span, orderer: Orderer | None, spends_registers: bool
    ) -> None:
        self._target = target
        self._span = span
        self._orderer = orderer
        self._spends_registers = spends_registers
        self._small = self._resident if spends_registers else None
        self._status = Resident("status", span)
        self._residents: dict[tuple[str | None, int], Resident] = {}
        self._sources: dict[Value, Source] = {}
        self._tests: dict[Operand, _Test] = {}
        self._nodes: list[Node] = []
        self._waiting: list[AccumulatorOperation] = []
        self._names: list[Waiting] = []
        self._held = AccumulatorState()
        self._loops = 0

    def _region(self, fill: Callable[[], object]) -> list[Node]:
        self._flush()
        outer, span = self._nodes, self._span
        self._nodes, self._held = [], AccumulatorState()
        fill()
        nodes, self._nodes, self._held, self._span = self._nodes, outer, AccumulatorState(), span
        return nodes

    def _note(self, notes: Iterable[Note], position: int | None) -> None:
        for operand, bindings in notes:
            holder = operand.value if isinstance(operand, Const) else self._sources.get(operand)
            if isinstance(holder, Byte):
                holder = (
                    None if holder.number and holder.counter else holder.counter or holder.number
                )
            if holder is not None:
                self._names.append((position, RegisterNames(holder, bindings)))

    def _arithmetic(self, op: Op) -> None:
        if op.kind is Kind.CHECK:
            self._select(op.operands[0], self._status, self._resident(Status.ALARM), self._status)
            return
        (result,), (a, b) = op.results, (op.operands[0], op.operands[-1])
        if op.kind is Kind.SELECT:
            self._select(a, self._source(op.operands[1]), self._source(b), self._register(result))
        elif op.kind in (Kind.TO_FIELD, Kind.TO_INTEGER):
            self._sources[result] = self._source(a)
        elif result.type is Type.INTEGER:
            self._sources[result] = self._integer_sum(op.kind, a, b, result.name)
        elif op.kind is Kind.MUL and a == b:
            self._add(CommandOpcode.SQUARE, None, self._source(a), self._register(result))
        else:
            opcode = CommandOpcode.MUL if op.kind is Kind.MUL else CommandOpcode.ADD
            self._add(opcode, self._source(a), self._source(b), self._register(result))

    def _integer_sum(self, kind: Kind, a: Operand, b: Operand, name: str | None) -> Source:
        """There is only a subtractor."""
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
        if second is None:
            first, second = self._source(b), self._add(CommandOpcode.SUB, Byte(0), first)
        return self._add(CommandOpcode.SUB, first, second, Register(name, self._span))

    def _shifted_index(self, index: Source, step: int) -> Byte | None:
        if not isinstance(index, Byte) or not index.counter:
            return None
        offset, count = index.number + step, index.counter.count
        fits = count.first + offset in BYTES and count.last + offset in BYTES
        return Byte(offset, index.counter) if fits and offset in self._target.offsets else None

    def _select(self, condition: Operand, if_set: Source, if_clear: Source, result: Cell) -> None:
        test, sense = self._test(condition)
        taken, kept = (if_set, if_clear) if sense else (if_clear, if_set)
        if test.opcode is CommandOpcode.BIT and (taken, kept) == (Byte(1), Byte(0)):
            self._add(CommandOpcode.BIT, test.accumulator, test.source, result)
            self._names.append((None, RegisterNames(result, test.flag_names)))
        else:
            self._waiting.append(
                AccumulatorOperation(CommandOpcode.SELECT, kept, taken, result, self._span, test)
            )

    def _condition(self, op: Op) -> _Test:
        if op.kind is Kind.NOT:
            test, sense = self._test(op.operands[0])
            return test, not sense
        if op.kind is Kind.IS_SET:
            source, names = self._source(op.operands[0]), op.results[0].bindings
            return AccumulatorOperation(
                CommandOpcode.LOAD, None, source, None, op.span, flag_names=names
            ), True
        a, b = map(self._source, op.operands)
        a, b = (b, a) if op.kind is Kind.EQUAL and a == Byte(0) else (a, b)
        opcode = {
            Kind.BIT: CommandOpcode.BIT,
            Kind.EQUAL: CommandOpcode.ADD,
            Kind.GREATER: CommandOpcode.SUB,
        }[op.kind]
        if b == Byte(0) and op.kind is not Kind.BIT:
            opcode, b = CommandOpcode.LOAD, None
        sense = op.kind is not Kind.EQUAL
        names = op.results[0].bindings if sense else ()
        return AccumulatorOperation(opcode, b, a, None, op.span, flag_names=names), sense

    def _test(self, condition: Operand) -> _Test:
        if isinstance(condition, Const):
            return AccumulatorOperation(
                CommandOpcode.LOAD, None, Byte(condition.value), None, self._span
            ), True
        return self._tests[condition]

    def _raise_flag(self, condition: Operand, replaces: dict[Cell, Cell]) -> bool:
        """Gives the flag that means yes."""
        test, sense = self._test(condition)
        self._flush(replaces)
        if self._held.flag is not test:
            self._spell(test)
        return sense

    def _copy(self, registers: Sequence[Cell], values: Sequence[Operand]) -> None:
        self._flush(self._replacements(registers, values))
        sources = dict(zip(registers, map(self._source, values), strict=True))
        self._nodes.append(Copies(sources, self._span))
        self._held = AccumulatorState()

    def _replacements(
        self, registers: Sequence[Cell], values: Sequence[Operand]
    ) -> dict[Cell, Cell]:
        pairs = zip(map(self._source, values), registers, strict=True)
        return {source: register for source, register in pairs if isinstance(source, Cell)}

    def _add(
        self,
        opcode: CommandOpcode,
        first: Source | None,
        source: Source,
        result: Cell | None = None,
    ) -> Cell:
        result = result or Register(None, self._span)
        self._waiting.append(AccumulatorOperation(opcode, first, source, result, self._span))
        return result

    def _flush(self, replaces: dict[Cell, Cell] | None = None) -> None:
        operations = written = self._waiting
        if self._orderer and len(written) > 1:
            width = _BEAM_IN_LOOPS if self._loops else _BEAM
            operations = self._orderer.ordered(
                written, self._held, replaces or {}, self._small, width
            )
        marks = positions(self._names, written, operations)
        self._waiting, self._names = [], []
        for number, operation in enumerate(operations):
            self._mark(marks.get(number, []))
            self._spell(operation)
        self._mark(marks.get(len(operations), []))

    def _mark(self, names: list[RegisterNames]) -> None:
        step = self._nodes[-1] if self._nodes else None
        if isinstance(step, CommandStep):
            names = [
                RegisterNames(step, n.bindings) if n.holder is step.destination else n
                for n in names
            ]
        self._nodes += [Mark(names, self._span)] if names else []

    def _spell(self, operation: AccumulatorOperation) -> None:
        steps, self._held = spelt(operation, self._held, self._small)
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
        """A constant; or an input with a default, which all entries then share."""
        return self._residents.setdefault((port, value), Resident(port, self._span, value))
