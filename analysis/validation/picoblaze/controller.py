"""One PicoBlaze controller on terms.

It has the methods through which `isa.picoblaze.meaning.execute` acts on a controller, so the
instructions mean here what they mean to the simulator. Nearly all its bytes are numbers, or a
choice among a few.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....isa.picoblaze.instructions import Controller as Kind
from ....isa.refusals import Fault
from ...symbolic.terms import Term, Value
from ..machine import CannotFollow, Cell
from .datapath import CoprocessorDatapath

HOST = -1
"""The address that stands for the caller on the stack, when the host has started a routine."""


class Sequencing(NamedTuple):
    """A controller's program counter, the addresses of its open calls, and its register bank."""

    pc: int
    calls: tuple[int, ...]
    bank: int = 0


class ControllersState(NamedTuple):
    """The `control` of the coprocessor's states."""

    sequences: tuple[Sequencing, ...]
    turn: int = 0
    """The number of the controller that runs next."""
    busy: int = 0
    """The cycles from the start of the next instruction until the datapath is free."""
    stops: bool = False
    """Whether the latest command had `stop`."""


def _operator(function: Callable[[int, int], int]) -> tuple[Any, Any]:
    """The special method for a binary operator of `_Unknown`, and its reflected form."""
    return lambda a, b: a.apply(function, a, b), lambda b, a: b.apply(function, a, b)


@dataclass(frozen=True, eq=False)
class _Unknown:
    """A term with the operators that an instruction's meaning uses."""

    term: Term
    apply: Callable[..., Any]

    __add__, __radd__ = _operator(operator.add)
    __sub__, __rsub__ = _operator(operator.sub)
    __and__, __rand__ = _operator(operator.and_)
    __or__, __ror__ = _operator(operator.or_)
    __xor__, __rxor__ = _operator(operator.xor)
    __lshift__, __rlshift__ = _operator(operator.lshift)
    __rshift__, __rrshift__ = _operator(operator.rshift)


Byte = int | _Unknown


class SymbolicController:
    """A view of one controller's cells in the machine's state, for one instruction at a time."""

    def __init__(self, machine: CoprocessorDatapath, number: int) -> None:
        core = machine.target.controller
        self.controller: Kind = core.kind
        self.hwbuild = core.hwbuild
        self.pc, self.calls, self.bank = Sequencing(0, ())
        self.address = 0
        self.cell_used: int | None = None
        """The scratchpad address that the current instruction has used, if any."""
        self._machine = machine
        self._number = number
        self._address_mask = (1 << machine.target.address_bits) - 1
        self._scratchpad_mask = core.scratchpad - 1
        self._zero, self._carry = self.flags = (number, "Z"), (number, "C")

    def begin(self, sequence: Sequencing) -> None:
        """Prepares for the instruction at `sequence.pc`."""
        self.address, self.calls, self.bank = sequence
        self.pc = (self.address + 1) & self._address_mask
        self.cell_used = None

    @property
    def zero(self) -> Byte:
        return self._read(self._zero)

    @zero.setter
    def zero(self, value: Byte) -> None:
        self._write(self._zero, value)

    @property
    def carry(self) -> Byte:
        return self._read(self._carry)

    @carry.setter
    def carry(self, value: Byte) -> None:
        self._write(self._carry, value)

    def get(self, register: int) -> Byte:
        return self._read((self._number, self.bank, register))

    def set(self, register: int, value: Byte) -> None:
        self._write((self._number, self.bank, register), value)

    def set_in_other_bank(self, register: int, value: Byte) -> None:
        self._write((self._number, 1 - self.bank, register), value)

    def select_bank(self, bank: int) -> None:
        self.bank = bank

    def is_zero(self, byte: Byte) -> Byte:
        return self._apply(_is_zero, byte, 0)

    def parity(self, byte: Byte) -> Byte:
        return self._apply(_parity, byte, 0)

    def fetch(self, address: Byte) -> Byte:
        return self._read(self._in_scratchpad(address))

    def store(self, address: Byte, value: Byte) -> None:
        self._write(self._in_scratchpad(address), value)

    def input(self, port: Byte) -> Byte:
        return self._byte(self._machine.status_byte())

    def output(self, port: Byte, value: Byte) -> None:
        self._machine.command(self._number_of(port), self._number_of(value))

    def output_constant(self, port: int, value: int) -> None:
        """Does nothing, since the strobe of OUTPUTK is not connected."""

    def jump(self, condition: Byte, target: Byte) -> None:
        if self._holds(condition):
            self.pc = self._number_of(target)

    def call(self, condition: Byte, target: Byte) -> None:
        if self._holds(condition):
            if len(self.calls) == self._machine.target.return_levels:
                raise Fault("stack overflow")
            self.pc, self.calls = self._number_of(target), (*self.calls, self.address)

    def resume(self, condition: Byte) -> None:
        if self._holds(condition):
            if not self.calls:
                raise Fault("stack underflow: there is no call to return from")
            self.pc = (self.calls[-1] + 1) & self._address_mask
            self.calls = self.calls[:-1]

    def leave_interrupt(self, enables: bool) -> None:
        raise CannotFollow("it returns from an interrupt, and none is connected")

    def allow_interrupts(self, enables: bool) -> None:
        """Does nothing, since no interrupt is connected."""

    def _in_scratchpad(self, address: Byte) -> Cell:
        self.cell_used = self._number_of(address) & self._scratchpad_mask
        return self._number, "scratchpad", self.cell_used

    def _read(self, cell: Cell) -> Byte:
        cells = self._machine.state.cells
        if cell not in cells:  # left from an earlier job
            cells[cell] = self._machine.algebra.symbol((0, 0xFF), secret=True)
        return self._byte(cells[cell])

    def _write(self, cell: Cell, value: Byte) -> None:
        self._machine.state.cells[cell] = _value(value)

    def _byte(self, value: Value) -> Byte:
        return _Unknown(value, self._apply) if isinstance(value, Term) else value

    def _apply(self, function: Callable[[int, int], int], a: Byte, b: Byte) -> Byte:
        """A function of two bytes: tabulated if both have few values, and else opaque."""
        algebra, operands = self._machine.algebra, (_value(a), _value(b))
        result = algebra.tabulated(function, *operands)
        return self._byte(algebra.opaque(function, None, *operands) if result is None else result)

    def _holds(self, condition: Byte) -> bool:
        if isinstance(condition, int):
            return bool(condition)
        return self._machine.decide(self._machine.algebra.truth(condition.term))

    def _number_of(self, byte: Byte) -> int:
        """The byte's value on this path. If it has several, the explorer forks for each."""
        if isinstance(byte, int):
            return byte
        for number, when in (self._machine.algebra.cases(byte.term) or {}).items():
            if self._machine.decide(when):
                return number
        raise CannotFollow("a command or an address depends on a register that may hold anything")


def _value(byte: Byte) -> Value:
    return byte if isinstance(byte, int) else byte.term


def _is_zero(byte: int, _: int) -> int:
    return int(byte == 0)


def _parity(byte: int, _: int) -> int:
    return byte.bit_count() & 1
