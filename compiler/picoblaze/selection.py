"""IR to commands. Every value lives in the datapath, but for the counters of loops."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ...diagnostics import Span
from ...isa import CoprocessorTarget, Port, Status
from ...isa.picoblaze.commands import Opcode
from ..backend import Interface
from ..ir import Block, Const, Count, Function, Kind, Note, Op, Operand, Type, Value, integer
from .accumulator import Held, Operation, spelt
from .code import (
    Branch,
    Byte,
    Call,
    Code,
    Copies,
    Counter,
    Entry,
    Loop,
    Mark,
    Named,
    Node,
    Register,
    Reject,
    Routine,
    Source,
    Step,
)
from .naming import Waiting, positions
from .ordering import Orderer

_BEAM, _BEAM_IN_LOOPS = 8, 48
_BYTES = range(0x100)

_Test = tuple[Operation, bool]
"""And the flag that it gives if the condition holds."""


def select_commands(
    main: Function,
    interfaces: Sequence[Interface],
    target: CoprocessorTarget,
    orderer: Orderer | None,
    spends_registers: bool,
) -> Code:
    """With `spends_registers`, small constants keep registers as large ones do."""
    return _Selection(target, main.span, orderer, spends_registers).code(main, interfaces)


class _Selection:
    def __init__(
        self, target: CoprocessorTarget, span: Span, orderer: Orderer | None, spends_registers: bool
    ) -> None:
        self._target = target
        self._span = span
        self._orderer = orderer
        self._spends_registers = spends_registers
        self._small = self._resident if spends_registers else None
        self._status = Register(span, "status", is_resident=True)
        self._residents: dict[tuple[str | None, int], Register] = {}
        self._pinned: dict[int, Register] = {}
        self._routines: dict[Function, Routine] = {}
        self._sources: dict[Value, Source] = {}
        self._tests: dict[Operand, _Test] = {}
        self._nodes: list[Node] = []
        self._waiting: list[Operation] = []
        self._names: list[Waiting] = []
        self._held = Held()
        self._loops = 0

    def code(self, main: Function, interfaces: Sequence[Interface]) -> Code:
        entries = list(map(self._entry, main.entries, interfaces))
        rejections = {
            returns: self._region(partial(self._end, Byte(Status.REJECTED), returns))
            for returns in dict.fromkeys(e.interface.returns for e in entries if e.has_status)
        }
        return Code(entries, list(self._routines.values())[::-1], rejections, self._status)

    def _entry(self, block: Block, interface: Interface) -> Entry:
        self._span = span = interface.span
        params, outputs = self._ports(block, interface)
        kinds = block.kinds()
        checks = Kind.CHECK in kinds
        has_status = checks or Kind.REJECT in kinds or not interface.returns

        def fill() -> None:
            self._copy([self._status] * checks, [integer(Status.OK)] * checks)
            self._fill(block, outputs)
            if checks and interface.wipes:  # the outputs of a run that raised the alarm must go too
                is_ok = Operation(Opcode.BIT, Byte(0), self._status, None, span)
                for output in outputs:
                    self._spell(Operation(Opcode.SELECT, Byte(0), output, output, span, is_ok))

        body, status = self._region(fill), self._status if checks else Byte(Status.OK)
        ending = self._region(partial(self._end, status, interface.returns)) if has_status else []
        results = outputs + [r for r in params if interface.keeps_inputs and r not in outputs]
        parts = interface.name, span, params, results, body
        return Entry(*parts, interface=interface, has_status=has_status, ending=ending)

    def _ports(self, block: Block, interface: Interface) -> tuple[list[Register], list[Register]]:
        """One register stands for a pinned one, and one for an input and its update."""
        named: dict[str, Register] = {}

        def register(port: Port) -> Register:
            fresh = Register(interface.span, port.name)
            if port.location:
                fresh.pin = port.location.address
                return self._pinned.setdefault(fresh.pin, fresh)
            if port.default is not None:
                return self._resident(port.default, port.name)
            return named.setdefault(port.name, fresh)

        params = list(map(register, interface.inputs))
        self._sources.update(zip(block.params, params, strict=True))
        return params, list(map(register, interface.outputs))

    def _subroutine(self, function: Function) -> Routine:
        if function not in self._routines:
            block, span = function.body, self._span
            params = list(map(self._register, block.params))
            results = [Register(span, getattr(result, "name", None)) for result in block.results]
            body = self._region(partial(self._fill, block, results))
            self._routines[function] = Routine(function.name, span, params, results, body)
        return self._routines[function]

    def _end(self, status: Source, returns: bool) -> None:
        self._spell(Operation(Opcode.LOAD, None, status, self._status, self._span))
        last = self._nodes[-1]
        assert isinstance(last, Step)
        last.stops = not returns

    def _region(self, fill: Callable[[], object]) -> list[Node]:
        self._flush()
        outer, span = self._nodes, self._span
        self._nodes, self._held = [], Held()
        fill()
        nodes, self._nodes, self._held, self._span = self._nodes, outer, Held(), span
        return nodes

    def _fill(self, block: Block, results: Sequence[Register]) -> None:
        self._operations(block)
        self._copy(results, block.results)

    def _operations(self, block: Block) -> None:
        span = self._span
        for op in block.ops:
            self._span, before = op.span, len(self._waiting)
            self._note(op.notes, before)
            if op.regions or op.kind in (Kind.CALL, Kind.REJECT):
                self._control(op)
            elif op.results and op.results[0].type is Type.BIT:
                self._tests[op.results[0]] = self._condition(op)
            else:
                self._arithmetic(op)
                for operation in self._waiting[before:]:
                    operation.is_ordered = op.has_effect
            named = [Note(result, result.bindings) for result in op.results if result.bindings]
            self._note(named, None if len(self._waiting) > before else len(self._waiting))
        self._note(block.notes, len(self._waiting))
        self._span = span

    def _note(self, notes: Iterable[Note], position: int | None) -> None:
        for operand, bindings in notes:
            holder = operand.value if isinstance(operand, Const) else self._sources.get(operand)
            if isinstance(holder, Byte):
                holder = (
                    None if holder.number and holder.counter else holder.counter or holder.number
                )
            if holder is not None:
                self._names.append((position, Named(holder, bindings)))

    def _arithmetic(self, op: Op) -> None:
        if op.kind is Kind.CHECK:
            self._select(op.operands[0], self._status, Byte(Status.ALARM), self._status)
            return
        (result,), (a, b) = op.results, (op.operands[0], op.operands[-1])
        if op.kind is Kind.SELECT:
            self._select(a, self._source(op.operands[1]), self._source(b), self._register(result))
        elif op.kind in (Kind.TO_FIELD, Kind.TO_INTEGER):
            self._sources[result] = self._source(a)
        elif result.type is Type.INTEGER:
            self._sources[result] = self._integer_sum(op.kind, a, b, result.name)
        elif op.kind is Kind.MUL and a == b:
            self._add(Opcode.SQUARE, None, self._source(a), self._register(result))
        else:
            opcode = Opcode.MUL if op.kind is Kind.MUL else Opcode.ADD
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
            first, second = self._source(b), self._add(Opcode.SUB, Byte(0), first)
        return self._add(Opcode.SUB, first, second, Register(self._span, name))

    def _shifted_index(self, index: Source, step: int) -> Byte | None:
        if not isinstance(index, Byte) or not index.counter:
            return None
        offset, count = index.number + step, index.counter.count
        fits = count.first + offset in _BYTES and count.last + offset in _BYTES
        return Byte(offset, index.counter) if fits and offset in self._target.offsets else None

    def _select(
        self, condition: Operand, if_set: Source, if_clear: Source, result: Register
    ) -> None:
        test, sense = self._test(condition)
        taken, kept = (if_set, if_clear) if sense else (if_clear, if_set)
        if test.opcode is Opcode.BIT and (taken, kept) == (Byte(1), Byte(0)):
            self._add(Opcode.BIT, test.accumulator, test.source, result)
            self._names.append((None, Named(result, test.flag_names)))
        else:
            self._waiting.append(Operation(Opcode.SELECT, kept, taken, result, self._span, test))

    def _condition(self, op: Op) -> _Test:
        if op.kind is Kind.NOT:
            test, sense = self._test(op.operands[0])
            return test, not sense
        a, b = map(self._source, op.operands)
        a, b = (b, a) if op.kind is Kind.EQUAL and a == Byte(0) else (a, b)
        opcode = {Kind.BIT: Opcode.BIT, Kind.EQUAL: Opcode.ADD, Kind.GREATER: Opcode.SUB}[op.kind]
        if b == Byte(0) and op.kind is not Kind.BIT:
            opcode, b = Opcode.LOAD, None
        sense = op.kind is not Kind.EQUAL
        names = op.results[0].bindings if sense else ()
        return Operation(opcode, b, a, None, op.span, flag_names=names), sense

    def _test(self, condition: Operand) -> _Test:
        if isinstance(condition, Const):
            return Operation(Opcode.LOAD, None, Byte(condition.value), None, self._span), True
        return self._tests[condition]

    def _raise_flag(self, condition: Operand, replaces: dict[Register, Register]) -> bool:
        """Gives the flag that means yes."""
        test, sense = self._test(condition)
        self._flush(replaces)
        if self._held.flag is not test:
            self._spell(test)
        return sense

    def _control(self, op: Op) -> None:
        if op.kind is Kind.REJECT:
            sense = self._raise_flag(op.operands[0], {})
            self._nodes.append(Reject(sense, op.span))
        elif op.kind is Kind.IF:
            sense = self._raise_flag(op.operands[0], {})
            results = list(map(self._register, op.results))
            arms = [self._region(partial(self._fill, region, results)) for region in op.regions]
            self._nodes.append(Branch(arms[not sense], arms[sense], op.span))
        elif op.kind is Kind.CALL:
            routine = self._subroutine(op.detail)
            self._copy(routine.params, op.operands)
            results = dict(zip(map(self._register, op.results), routine.results, strict=True))
            self._nodes += [Call(routine, op.span), Copies({**results}, op.span)]
        else:
            self._loop(op)

    def _loop(self, op: Op) -> None:
        (body,), is_counted = op.regions, op.kind is Kind.LOOP
        currents = list(map(self._register, body.params[is_counted:]))
        self._sources.update(zip(op.results, currents, strict=True))
        firsts, followings = list(op.operands), body.results[: len(currents)]
        loop, wide_index = Loop([], True, op.span), None
        if is_counted:
            count, index = op.detail, body.params[0]
            is_read = index in Block([], body.ops, body.results).captured()
            if is_read and count.first in _BYTES and count.last in _BYTES:
                loop.goes_on = Counter(count)
                self._sources[index] = Byte(0, loop.goes_on)
            else:
                loop.goes_on = Counter(Count(count.rounds - 1, -1, count.rounds))
                if is_read:
                    wide_index = index
                    currents, firsts = (
                        [*currents, self._register(index)],
                        [*firsts, integer(count.first)],
                    )

        def fill() -> None:
            self._operations(body)
            if wide_index:
                followings.append(stepped := Value(Type.INTEGER))
                step = integer(op.detail.step)
                self._sources[stepped] = self._integer_sum(Kind.ADD, wide_index, step, None)
            if not is_counted:
                replaces = self._replacements(currents, followings)
                loop.goes_on = self._raise_flag(body.results[-1], replaces)
            self._copy(currents, followings)

        self._copy(currents, firsts)
        self._loops += 1
        loop.body = self._region(fill)
        self._loops -= 1
        self._nodes.append(loop)

    def _copy(self, registers: Sequence[Register], values: Sequence[Operand]) -> None:
        self._flush(self._replacements(registers, values))
        sources = dict(zip(registers, map(self._source, values), strict=True))
        self._nodes.append(Copies(sources, self._span))
        self._held = Held()

    def _replacements(
        self, registers: Sequence[Register], values: Sequence[Operand]
    ) -> dict[Register, Register]:
        pairs = zip(map(self._source, values), registers, strict=True)
        return {source: register for source, register in pairs if isinstance(source, Register)}

    def _add(
        self, opcode: Opcode, first: Source | None, source: Source, result: Register | None = None
    ) -> Register:
        result = result or Register(self._span)
        self._waiting.append(Operation(opcode, first, source, result, self._span))
        return result

    def _flush(self, replaces: dict[Register, Register] | None = None) -> None:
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

    def _mark(self, names: list[Named]) -> None:
        step = self._nodes[-1] if self._nodes else None
        if isinstance(step, Step):
            names = [Named(step, n.bindings) if n.holder is step.destination else n for n in names]
        self._nodes += [Mark(names)] if names else []

    def _spell(self, operation: Operation) -> None:
        steps, self._held = spelt(operation, self._held, self._small)
        self._nodes += steps

    def _register(self, value: Value) -> Register:
        register = self._sources.setdefault(value, Register(self._span, value.name))
        assert isinstance(register, Register)
        return register

    def _source(self, operand: Operand) -> Source:
        if isinstance(operand, Value):
            return self._sources[operand]
        value = operand.value % self._target.field.size
        return Byte(value) if value in _BYTES else self._resident(value)

    def _resident(self, value: int, port: str | None = None) -> Register:
        """A constant; or an input with a default, which all entries then share."""
        return self._residents.setdefault((port, value), Register(self._span, port, True, value))
