"""Instruction selection: takes the IR, and gives the datapath's commands on virtual registers.

This module selects entries, subroutines and control flow, and `straight.py` the code between. Every
value lives in the datapath, but for the counters of loops.
"""

from collections.abc import Hashable, Sequence
from functools import partial

from ...diagnostics import Span
from ...isa import CoprocessorTarget, Port, Status
from ...isa.picoblaze.commands import CommandOpcode
from ..backend import Interface
from ..ir import (
    Block,
    Function,
    Kind,
    LoopCount,
    Note,
    Op,
    Operand,
    Type,
    Value,
    integer,
    reads_index,
)
from ..machine.code import Branch, MachineCall, MachineRoutine, Register
from ..machine.ports import PortRegisters
from .accumulator import AccumulatorOperation
from .code import (
    Byte,
    ByteCounter,
    Cell,
    CommandStep,
    ControllerCode,
    ControllerEntry,
    ControllerLoop,
    ControllerReject,
    Copies,
    Source,
)
from .ordering import Orderer
from .straight import BYTES, StraightSelector

_GUESSED_ROUNDS = 8
"""The trip count that the estimate of cycles assumes for a loop whose count is unknown."""


def select_commands(
    main: Function,
    interfaces: Sequence[Interface],
    target: CoprocessorTarget,
    orderer: Orderer | None,
    spends_registers: bool,
    places: Sequence[int],
) -> ControllerCode:
    """Selects the code of one ROM. Without an `orderer`, operations keep their order.

    A constant of more than a byte is always preloaded into a register. With `spends_registers`, so
    is a one-byte constant that a command needs as its source. `places` are the standard places of a
    program's ports.
    """
    return _Selector(target, main.span, orderer, spends_registers, places).code(main, interfaces)


class _Selector(StraightSelector):
    def __init__(
        self,
        target: CoprocessorTarget,
        span: Span,
        orderer: Orderer | None,
        spends_registers: bool,
        places: Sequence[int],
    ) -> None:
        super().__init__(target, span, orderer, spends_registers)
        self._ports = PortRegisters(self._port_register, places)
        self._routines: dict[Function, MachineRoutine] = {}

    def code(self, main: Function, interfaces: Sequence[Interface]) -> ControllerCode:
        entries = list(map(self._entry, main.entries, interfaces))
        rejections = {
            returns: self._region(partial(self._end_rejected, returns))
            for returns in dict.fromkeys(e.interface.returns for e in entries if e.status)
        }
        return ControllerCode(
            [*entries, *reversed(self._routines.values())], rejections, self._status
        )

    def _entry(self, block: Block, interface: Interface) -> ControllerEntry:
        self._span = span = interface.span
        params, outputs, preserved = self._ports.of(interface, block)
        self._sources.update(zip(block.params, params, strict=True))
        kinds = block.kinds()
        checks = Kind.CHECK in kinds
        has_status = checks or Kind.REJECT in kinds or not interface.returns

        if checks:
            body = self._region(partial(self._fill_checked, block, outputs))
            end = partial(self._end_checked, outputs, interface.returns)
        else:
            body = self._region(partial(self._fill, block, outputs))
            end = partial(self._end_ok, interface.returns)
        ending = self._region(end) if has_status else []

        status = self._status if has_status else None
        return ControllerEntry(
            interface.name,
            span,
            params,
            outputs + preserved,
            body,
            interface=interface,
            status=status,
            has_check=checks,
            ending=ending,
        )

    def _fill_checked(self, block: Block, outputs: Sequence[Cell]) -> None:
        """Selects the body of an entry that has a `check`, which must withstand a fault to its end.

        A wrong byte in a controller can stop the run early, or send a result to an output that has
        already been checked. So the status becomes OK only with the last command, and only if the
        outputs are unchanged. For that, a checksum of the outputs is taken as soon as they exist.
        `_conclude_checks` adds it to the status, and `_end_checked` adds the outputs again. In
        GF(2^m) the two cancel, unless an output has changed in between.

        During the body, the status is 0 (REJECTED), or ALARM once a check has failed.
        """
        self._copy([self._status], [integer(Status.REJECTED)])
        producers = [n for n, op in enumerate(block.ops) if set(op.results) & set(block.results)]
        made = max(producers, default=-1) + 1
        self._operations(block.ops[:made])
        first, *others = [self._source(result) for result in block.results] or [Byte(0)]
        checksum = self._add(CommandOpcode.LOAD, None, first)
        for other in others:
            checksum = self._add(CommandOpcode.ADD, checksum, other)
        self._flush()
        self._operations(block.ops[made:], block.notes)
        self._copy(outputs, block.results)
        self._conclude_checks(outputs, checksum)

    def _conclude_checks(self, outputs: Sequence[Cell], checksum: Source) -> None:
        """Clears the outputs if a check has failed, and sets the status to its code + checksum.

        The code is OK or ALARM.
        """
        span, status = self._span, self._status

        def command(opcode: CommandOpcode, first: Source | None, source: Source) -> Register:
            result = Register(None, span)
            condition = is_quiet if opcode is CommandOpcode.SELECT else None
            self._emit(AccumulatorOperation(opcode, first, source, result, span, condition))
            return result

        # If a fault has erased the register that holds ALARM, a failed check writes 0 and goes
        # unnoticed. So OK is computed from that register, and then comes out wrong too.
        alarm = self._resident(Status.ALARM)
        ok = command(CommandOpcode.ADD, Byte(Status.OK ^ Status.ALARM), alarm)
        zero = command(CommandOpcode.ADD, ok, ok)
        # `is_quiet` sets the flag if status - OK borrows, which means that no check has failed. A
        # check of equality passes on a clear flag, so a stuck flag cannot pass both.
        is_quiet = AccumulatorOperation(CommandOpcode.SUB, status, ok, None, span)
        for output in outputs:
            # If the output is cleared, it must leave the checksum too. The two have separate
            # SELECTs, so that a fault in either makes them disagree.
            change = command(CommandOpcode.ADD, command(CommandOpcode.SELECT, zero, output), output)
            checksum = command(CommandOpcode.ADD, change, checksum)
            self._emit(
                AccumulatorOperation(CommandOpcode.SELECT, zero, output, output, span, is_quiet)
            )
        # The status is 0 if no check has failed, so status + OK is then OK. If a fault makes the
        # SELECT choose that sum after a failure, it is ALARM + OK, which is not OK.
        code = command(CommandOpcode.SELECT, alarm, command(CommandOpcode.ADD, status, ok))
        self._emit(AccumulatorOperation(CommandOpcode.ADD, code, checksum, status, span))

    def _end_checked(self, outputs: Sequence[Cell], returns: bool) -> None:
        """Adds the outputs to the status, which cancels the checksum if they have not changed."""
        status = self._status
        steps = [CommandStep(CommandOpcode.LOAD, status, self._span)]
        steps += [CommandStep(CommandOpcode.ADD, output, self._span) for output in outputs]
        steps[-1].destination, steps[-1].stops = status, not returns
        self._nodes += steps

    def _port_register(
        self, interface: Interface, port: Port, _: Operand, standard: Hashable
    ) -> Cell:
        """A port's cell: pinned, or a resident if it has a default, or in its standard place."""
        if port.location:
            return Register(port.name, interface.span, port.location.address)
        if port.default is not None:
            return self._resident(port.default, port.name)
        return Register(port.name, interface.span, standard, lends_pin=True)

    def _subroutine(self, function: Function) -> MachineRoutine:
        if function not in self._routines:
            block, span = function.body, self._span
            params = list(map(self._register, block.params))
            results = [Register(getattr(result, "name", None), span) for result in block.results]
            body = self._region(partial(self._fill, block, results))
            self._routines[function] = MachineRoutine(function.name, span, params, results, body)
        return self._routines[function]

    def _end_ok(self, returns: bool) -> None:
        self._nodes.append(CommandStep(CommandOpcode.BYTE, Byte(Status.OK), self._span))
        self._nodes.append(
            CommandStep(CommandOpcode.LOAD, None, self._span, self._status, stops=not returns)
        )

    def _end_rejected(self, returns: bool) -> None:
        """Sets the status to REJECTED, which is 0, by adding a byte to itself.

        In GF(2^m) that sum is 0 whatever the byte is. If the byte were stored directly, a fault
        that made it 1 would give the status OK.
        """
        self._nodes.append(CommandStep(CommandOpcode.BYTE, Byte(Status.REJECTED), self._span))
        self._nodes.append(
            CommandStep(CommandOpcode.ADD, None, self._span, self._status, stops=not returns)
        )

    def _fill(self, block: Block, results: Sequence[Cell]) -> None:
        """Selects a block, and copies its results to these cells."""
        self._operations(block.ops, block.notes)
        self._copy(results, block.results)

    def _operations(self, ops: Sequence[Op], notes: Sequence[Note] = ()) -> None:
        """Selects some operations of a block. `notes` follow the last of them."""
        span = self._span
        for op in ops:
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
            has_added_operations = len(self._waiting) > before
            self._note(named, None if has_added_operations else len(self._waiting))
        self._note(notes, len(self._waiting))
        self._span = span

    def _control(self, op: Op) -> None:
        if op.kind is Kind.REJECT:
            flag_if_true = self._test_into_flag(op.operands[0], {})
            self._nodes.append(ControllerReject([], op.span, flag_if_true))
        elif op.kind is Kind.IF:
            flag_if_true = self._test_into_flag(op.operands[0], {})
            results = list(map(self._register, op.results))
            then, otherwise = (
                self._region(partial(self._fill, arm, results)) for arm in op.regions
            )
            if_set, if_clear = (then, otherwise) if flag_if_true else (otherwise, then)
            self._nodes.append(Branch([], if_set, if_clear, op.span))
        elif op.kind is Kind.CALL:
            routine = self._subroutine(op.detail)
            self._copy(routine.params, op.operands)
            results = dict(zip(map(self._register, op.results), routine.results, strict=True))
            self._nodes += [MachineCall(routine, op.span), Copies({**results}, op.span)]
        else:
            self._loop(op)

    def _loop(self, op: Op) -> None:
        """Selects a LOOP or a REPEAT.

        The controllers count the rounds of a LOOP. Their counter is also the index, if that fits a
        byte. A wider index that the body reads is carried in the datapath, like any other value.
        """
        (body,) = op.regions
        is_counted = op.kind is Kind.LOOP
        carried = body.params[1:] if is_counted else body.params
        currents = list(map(self._register, carried))
        self._sources.update(zip(op.results, currents, strict=True))
        firsts, next_values = list(op.operands), body.results[: len(currents)]
        rounds = op.detail.rounds if is_counted else _GUESSED_ROUNDS
        loop = ControllerLoop([], [], rounds, op.span, goes_on=True)
        wide_index = None
        if is_counted:
            count, index = op.detail, body.params[0]
            is_read = reads_index(op)
            if is_read and count.first in BYTES and count.last in BYTES:
                loop.goes_on = ByteCounter(count)
                self._sources[index] = Byte(0, loop.goes_on)
            else:
                loop.goes_on = ByteCounter(LoopCount(count.rounds - 1, -1, count.rounds))
                if is_read:
                    wide_index = index
                    currents.append(self._register(index))
                    firsts.append(integer(count.first))

        def fill() -> None:
            self._operations(body.ops, body.notes)
            if wide_index:
                stepped, step = Value(Type.INTEGER), integer(op.detail.step)
                next_values.append(stepped)
                self._sources[stepped] = self._integer_sum(Kind.ADD, wide_index, step, None)
            if not is_counted:
                replaces = self._replacements(currents, next_values)
                loop.goes_on = self._test_into_flag(body.results[-1], replaces)
            self._copy(currents, next_values)

        self._copy(currents, firsts)
        self._loops += 1
        loop.body = self._region(fill)
        self._loops -= 1
        self._nodes.append(loop)
