"""Instruction selection: IR to machine code on registers.

This is also where a Montgomery ALU gets its form: constants are scaled, and the conversions at
the ports become products. Integers stay as they are.
"""

from collections.abc import Iterable, Sequence

from ...diagnostics import Span
from ...isa import Port, Status
from ...isa.microecc.instructions import Opcode
from ...isa.microecc.target import slot_at
from ..backend import Interface
from ..ir import (
    Block,
    Const,
    Function,
    Kind,
    Note,
    Op,
    Operand,
    Timing,
    Type,
    Value,
    made_by,
    reads_index,
)
from ..naming import Postponed
from ..plan import Plan
from ..ports import PortRegisters
from .code import (
    Branch,
    Call,
    Code,
    Constant,
    Copy,
    Entry,
    Mark,
    Named,
    Node,
    Register,
    Reject,
    Repeat,
    Routine,
    Source,
    Squarings,
    Step,
    copies_in_turn,
)
from .machine import Machine

_IN_FIELD = {Kind.ADD: Opcode.ADD, Kind.SUB: Opcode.SUB, Kind.MUL: Opcode.MUL}
_ON_INTEGERS = {Kind.ADD: Opcode.IADD, Kind.SUB: Opcode.ISUB}
_TESTS = {Kind.EQUAL: Opcode.CEQ, Kind.GREATER: Opcode.CGT, Kind.BIT: Opcode.BIT}
_GUESSED_ROUNDS = 16


def select_instructions(
    main: Function, interfaces: Sequence[Interface], machine: Machine, plan: Plan
) -> Code:
    return _Selector(machine, plan, main.span).code(main, interfaces)


def _port_register(interface: Interface, port: Port, value: Operand) -> Register:
    pin = port.location and slot_at(port.location)
    return Register(getattr(value, "name", None), interface.span, pin)


class _Selector:
    def __init__(self, machine: Machine, plan: Plan, span: Span) -> None:
        self._machine = machine
        self._plan = plan
        self._registers: dict[Value, Register] = {}
        self._postponed = Postponed(self._registers)
        self._routines: dict[Function, Routine] = {}
        self._nodes: list[Node] = []
        self._flag: Value | None = None
        """The test whose outcome the flag holds."""
        self._tests = 0
        self._is_padded = False
        self._depth = 0
        self._alarm: Register | None = None
        self._status = Register("status", span)
        self._ports = PortRegisters(_port_register)

    def code(self, main: Function, interfaces: Sequence[Interface]) -> Code:
        entries = map(self._entry, main.entries, interfaces)
        return Code([*entries, *reversed(self._routines.values())])

    def _entry(self, body: Block, interface: Interface) -> Entry:
        span, kinds = interface.span, body.kinds()
        self._alarm = alarm = Register("alarm", span) if Kind.CHECK in kinds else None
        params, outputs, kept = self._ports.of(interface, body)
        self._registers.update(zip(body.params, params, strict=True))
        self._forget_flag()
        self._depth = 1
        nodes = [Copy(alarm, Constant(Status.OK), span)] if alarm else []
        nodes = [*nodes, *self._block(body, outputs, span)]
        if alarm and interface.wipes:  # the outputs of a run that raised the alarm must go too
            is_quiet = Step(Opcode.CEQ, None, (alarm, Constant(Status.OK)), span)
            cleared: list[Node] = [Copy(output, Constant(0), span) for output in outputs]
            # A fault may have led here, and zeros must not then pass for a result.
            cleared.append(Copy(alarm, Constant(Status.ALARM), span))
            nodes.append(Branch(is_quiet, [], cleared, True, span))
        results = outputs + kept
        status: Source | None = None if interface.is_routine else Constant(Status.OK)
        if kinds & {Kind.REJECT, Kind.CHECK}:
            nodes.append(Copy(status := self._status, alarm or Constant(Status.OK), span))
            results.append(status)
        parts = interface.name, span, params, results, nodes
        return Entry(*parts, interface=interface, status=status, has_check=bool(alarm))

    def _routine(self, function: Function) -> Routine:
        if function not in self._routines:
            body, span = function.body, function.span
            params = [self._define(param, span) for param in body.params]
            results = [Register(getattr(result, "name", None), span) for result in body.results]
            self._forget_flag()
            self._depth += 1
            nodes = self._block(body, results, span)
            self._depth -= 1
            self._routines[function] = Routine(function.name, span, params, results, nodes)
        return self._routines[function]

    def _block(self, block: Block, results: Sequence[Register], span: Span) -> list[Node]:
        outer, self._nodes = self._nodes, []
        self._ops(block)
        self._assign(results, block.results, span)
        nodes, self._nodes = self._nodes, outer
        return nodes

    def _ops(self, block: Block) -> None:
        for op in block.ops:
            self._mark(self._postponed.due(op.notes))
            if op.results and op.results[0].type is Type.BIT:
                continue  # a test is made where it is used
            match op.kind:
                case Kind.IF:
                    self._if(op)
                case Kind.LOOP | Kind.REPEAT:
                    self._loop(op)
                case Kind.CALL:
                    self._call(op)
                case Kind.REJECT:
                    self._reject(op)
                case Kind.CHECK:
                    self._check(op)
                case _:
                    self._nodes.append(self._calculation(op))
            self._mark(self._postponed.of_results(op))
        self._mark(self._postponed.due(block.notes))

    def _mark(self, notes: Iterable[Note]) -> None:
        for operand, bindings in notes:
            if isinstance(operand, Value):
                named = Named(self._registers[operand], bindings, operand.type is Type.FIELD)
            elif self._machine.traits.is_generic:
                continue  # each curve has its own constants
            else:
                named = Named(operand.value, bindings, False)
            if not (self._nodes and isinstance(mark := self._nodes[-1], Mark)):
                self._nodes.append(mark := Mark([], bindings[0].span))
            mark.named.append(named)

    def _calculation(self, op: Op) -> Node:
        machine, result = self._machine, self._define(op.results[0], op.span)
        first, *others = map(self._source, op.operands)
        if op.kind is Kind.SQUARINGS:
            if isinstance(first, Constant):
                self._nodes.append(Copy(register := Register(None, op.span), first, op.span))
                first = register
            return Squarings(result, first, op.detail, op.span)
        if op.kind in (Kind.TO_FIELD, Kind.TO_INTEGER):
            if not machine.is_montgomery:
                return Copy(result, first, op.span)
            factor = machine.stored(machine.stored(1)) if op.kind is Kind.TO_FIELD else 1
            return Step(Opcode.MUL, result, (first, Constant(factor)), op.span)
        on_integers = op.results[0].type is Type.INTEGER and machine.has_integers
        opcode = (_ON_INTEGERS if on_integers else _IN_FIELD)[op.kind]
        return Step(opcode, result, (first, others[0]), op.span)

    def _test(self, condition: Operand, span: Span) -> tuple[Step | None, bool]:
        """What sets the flag, if anything must, and which flag means that the condition holds."""
        truth = True
        while negation := made_by(condition, Kind.NOT):
            condition, truth = negation.operands[0], not truth
        if condition is self._flag and not self._is_padded:
            return None, truth
        self._tests += 1
        if isinstance(condition, Const):
            self._flag = None
            return Step(Opcode.CGT, None, (Constant(condition.value), Constant(0)), span), truth
        assert condition.op
        self._flag = condition
        a, b = (self._source(operand, is_tested=True) for operand in condition.op.operands)
        op = condition.op
        return Step(_TESTS[op.kind], None, (a, b), op.span, condition.bindings), truth

    def _if(self, op: Op) -> None:
        test, truth = self._test(op.operands[0], op.span)
        results = [self._define(result, op.span) for result in op.results]
        flag, tests, was_padded = self._flag, self._tests, self._is_padded
        self._is_padded = is_balanced = was_padded or op.detail is Timing.BALANCED
        arms: list[list[Node]] = []
        for region in op.regions if truth else op.regions[::-1]:
            self._flag = flag
            arms.append(self._block(region, results, op.span))
        self._flag, self._is_padded = flag if tests == self._tests else None, was_padded
        self._nodes.append(Branch(test, arms[0], arms[1], is_balanced, op.span))

    def _reject(self, op: Op) -> None:
        (condition,) = op.operands
        self._flag = None if op.kept else self._flag
        if not isinstance(condition, Const):
            self._nodes.append(Reject(*self._test(condition, op.span), op.span))
        elif condition.value:
            self._nodes.append(Reject(None, None, op.span))

    def _check(self, op: Op) -> None:
        assert self._alarm
        self._flag = None  # a check always tests afresh
        test, truth = self._test(op.operands[0], op.span)
        arms: list[list[Node]] = [[], [Copy(self._alarm, Constant(Status.ALARM), op.span)]]
        self._nodes.append(Branch(test, arms[not truth], arms[truth], True, op.span))

    def _call(self, op: Op) -> None:
        routine = self._routine(op.detail)
        self._assign(routine.params, op.operands, op.span)
        self._nodes.append(Call(routine, op.span))
        for result, register in zip(op.results, routine.results, strict=True):
            self._nodes.append(Copy(self._define(result, op.span), register, op.span))
        self._forget_flag()

    def _loop(self, op: Op) -> None:
        (body,), span = op.regions, op.span
        current = [self._define(param, span) for param in body.params[op.kind is Kind.LOOP :]]
        self._registers.update(zip(op.results, current, strict=True))
        self._assign(current, op.operands, span)
        outer, self._nodes = self._nodes, []
        self._forget_flag()
        if op.kind is Kind.LOOP:
            loop = self._counted(op, current, outer)
        else:
            self._ops(body)
            test, truth = self._test(body.results[-1], span)
            self._nodes += [test] if test else []
            self._assign(current, body.results[:-1], span)
            loop = Repeat(self._nodes, truth, _GUESSED_ROUNDS, span)
        outer.append(loop)
        self._nodes = outer
        self._forget_flag()

    def _counted(self, op: Op, current: list[Register], before: list[Node]) -> Repeat:
        (body,), count, span = op.regions, op.detail, op.span
        assert count.rounds > 0
        index, by_calls = body.params[0], self._rounds_are_calls(op)
        counter = self._define(index, span)
        if not by_calls or reads_index(op):
            add, subtract = self._machine.counting
            before.append(Copy(counter, self._integer(count.first - count.step), span))
            stride = Constant(abs(count.step))
            self._nodes.append(
                Step(add if count.step > 0 else subtract, counter, (counter, stride), span)
            )
        self._ops(body)
        self._assign(current, body.results, span)
        if not by_calls:
            self._nodes.append(Step(Opcode.CEQ, None, (counter, self._integer(count.last)), span))
        return Repeat(self._nodes, None if by_calls else False, count.rounds, span)

    def _rounds_are_calls(self, loop: Op) -> bool:
        """A tree of calls needs no test, but `reject` could not unwind it."""
        rejects = Kind.REJECT in loop.regions[0].kinds()
        if (
            rejects
            or self._depth > 1
            or not self._plan.optimises
            or self._machine.traits.is_generic
        ):
            return False
        question = ("call tree", loop.span, loop.detail.rounds)
        return self._plan.choose(question, (False, True), plain=False, fast=False, small=False)

    def _forget_flag(self) -> None:
        self._flag = None
        self._tests += 1

    def _assign(self, registers: Sequence[Register], values: Sequence[Operand], span: Span) -> None:
        sources = zip(registers, map(self._source, values), strict=True)
        self._nodes += copies_in_turn(dict(sources), span)

    def _define(self, value: Value, span: Span) -> Register:
        self._registers[value] = Register(value.name, span)
        return self._registers[value]

    def _source(self, operand: Operand, is_tested: bool = False) -> Source:
        if isinstance(operand, Value):
            return self._registers[operand]
        if operand.type is Type.FIELD:
            return Constant(self._machine.stored(operand.value))
        if is_tested:
            return Constant(operand.value % (1 << self._machine.traits.slot_bits))
        return self._integer(operand.value)

    def _integer(self, value: int) -> Constant:
        return Constant(value % self._machine.traits.integer_modulus)
