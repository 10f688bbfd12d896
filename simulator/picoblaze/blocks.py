"""Compiles a basic block of PicoBlaze instructions into one Python function.

`isa/picoblaze/meaning.py` defines each instruction by what it does to an abstract machine. The
writer is such a machine, whose registers hold Python expressions instead of numbers. So running the
instructions on it gives their code, and no second definition is needed. An expression is emitted
only when something uses it, so a flag that is overwritten unread costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...isa.picoblaze.instructions import REGISTERS, Controller, PicoblazeInstruction
from ...isa.picoblaze.meaning import Value, execute
from ...isa.picoblaze.target import CLOCKS, PicoblazeTarget

ZERO, CARRY = REGISTERS, REGISTERS + 1
"""The indices of the flags in a controller's `state`. They follow the active bank's registers."""


def _operator(sign: str, neutral: int | None = None) -> tuple[Any, Any]:
    """The method of `_Term` for a binary operator, and its reflected form.

    `neutral` is a right operand that changes nothing, such as the 0 in `a + 0`, and is left out.
    """

    def forwards(a: _Term, b: Value) -> Value:
        return a if b == neutral else _Term(f"{{}} {sign} {{}}", (a, b))

    def reflected(b: _Term, a: Value) -> Value:
        return _Term(f"{{}} {sign} {{}}", (a, b))

    return forwards, reflected


@dataclass(frozen=True, eq=False)
class _Term:
    """A Python expression, with a `{}` for each part."""

    text: str
    parts: tuple[Value, ...] = ()

    __add__, __radd__ = _operator("+", 0)
    __sub__, __rsub__ = _operator("-", 0)
    __and__, __rand__ = _operator("&")
    __or__, __ror__ = _operator("|", 0)
    __xor__, __rxor__ = _operator("^", 0)
    __lshift__, __rlshift__ = _operator("<<")
    __rshift__, __rrshift__ = _operator(">>")


class Footprint(NamedTuple):
    """The indices in a controller's `state` that some instructions read, and that they write."""

    reads: list[int]
    writes: list[int]


class PicoblazeBlockWriter:
    """Writes the function of the instructions from `address` on.

    A jump, a call, a return, a change of bank, or an ENABLE or DISABLE *closes* the block: no
    instruction may be added after it.
    """

    def __init__(self, target: PicoblazeTarget, address: int) -> None:
        self.controller: Controller = target.controller.kind
        self.hwbuild = target.controller.hwbuild
        self.cycles = 0
        self.is_closed = False
        self.address = address
        self._address_mask = (1 << target.address_bits) - 1
        self._scratchpad_mask = target.controller.scratchpad - 1
        self._lines: list[str] = []
        self._names: dict[_Term, str] = {}
        """The variable of each term that has been written out."""
        self._loaded = [_Term(f"state[{index}]") for index in range(CARRY + 1)]
        """The registers and the flags at the block's start. `_state` has their latest values."""
        self._state: list[Value] = list(self._loaded)

    @property
    def zero(self) -> Value:
        return self._state[ZERO]

    @zero.setter
    def zero(self, value: Value) -> None:
        self._state[ZERO] = value

    @property
    def carry(self) -> Value:
        return self._state[CARRY]

    @carry.setter
    def carry(self, value: Value) -> None:
        self._state[CARRY] = value

    def add(self, instruction: PicoblazeInstruction) -> None:
        execute(instruction, self)
        self.address = self._following
        self.cycles += CLOCKS

    def function(self, scope: dict[str, Any]) -> Callable[[int], int]:
        """The block as a function, whose code may use the names in `scope`.

        It takes the cycle in which the block begins, and returns the next address. After a jump
        to itself, which is how a program ends, it returns the complement of that address.
        """
        if not self.is_closed:
            self._close(1, f"{self.address}")
        return _compiled(self._lines, scope)

    def footprint(self) -> Footprint:
        if not self.is_closed:
            self._close(1, f"{self.address}")
        reads = [n for n, term in enumerate(self._loaded) if term in self._names]
        return Footprint(reads, self._changed())

    def flags_function(
        self, instruction: PicoblazeInstruction, scope: dict[str, Any]
    ) -> Callable[[int], int]:
        """A function that sets the flags as the instruction would, and does nothing else."""
        execute(instruction, self)
        self._lines, self._names = [], {}
        self._state[:REGISTERS] = self._loaded[:REGISTERS]
        self._close(1, "0")
        return _compiled(self._lines, scope)

    def get(self, register: int) -> Value:
        return self._state[register]

    def set(self, register: int, value: Value) -> None:
        self._state[register] = value

    def set_in_other_bank(self, register: int, value: Value) -> None:
        self._effect(f"other_bank[{register}] = {{}}", value)

    def select_bank(self, bank: int) -> None:
        self._close(1, f"core.select_bank({bank}, {self._following})")

    def is_zero(self, byte: Value) -> Value:
        return _Term("0 if {} else 1", (byte,))

    def parity(self, byte: Value) -> Value:
        return _Term("({}).bit_count() & 1", (byte,))

    def fetch(self, address: Value) -> Value:
        return self._evaluated_now(_Term("scratchpad[{}]", (address & self._scratchpad_mask,)))

    def store(self, address: Value, value: Value) -> None:
        self._effect("scratchpad[{}] = {}", address & self._scratchpad_mask, value)

    def input(self, port: Value) -> Value:
        return self._evaluated_now(_Term(f"core.read({{}}, {self._strobe()})", (port,)))

    def output(self, port: Value, value: Value) -> None:
        self._effect(f"core.write({{}}, {{}}, {self._strobe()})", port, value)

    def output_constant(self, port: int, value: int) -> None:
        self._effect(f"core.write_constant({port}, {value}, {self._strobe()})")

    def jump(self, condition: Value, target: Value) -> None:
        name, own = self._name(target), self.address
        if isinstance(target, int):
            self._close(condition, f"{~own if target == own else target}")
        else:
            self._close(condition, f"({~own} if {name} == {own} else {name})")

    def call(self, condition: Value, target: Value) -> None:
        self._close(condition, f"core.call({self.address}, {self._name(target)})")

    def resume(self, condition: Value) -> None:
        self._close(condition, f"core.resume({self.address})")

    def leave_interrupt(self, enables: bool) -> None:
        self._close(1, f"core.leave_interrupt({self.address}, {enables})")

    def allow_interrupts(self, enables: bool) -> None:
        self._effect(f"core.interrupts_enabled = {enables}")
        self._close(1, f"{self._following}")

    @property
    def _following(self) -> int:
        return (self.address + 1) & self._address_mask

    def _strobe(self) -> str:
        """The text of the cycle in which the current instruction's port strobe is high."""
        return f"cycle + {self.cycles + 1}"

    def _close(self, condition: Value, destination: str) -> None:
        """Ends the block: it jumps to `destination` if `condition` holds, or falls through."""
        test = self._name(condition)
        # Every new value is computed before the first is stored, since it may need an old one.
        stores = [f"state[{n}] = {self._name(self._state[n])}" for n in self._changed()]
        self._lines += stores
        if condition == 1:
            self._lines.append(f"return {destination}")
        else:
            self._lines.append(f"return {destination} if {test} else {self._following}")
        self.is_closed = True

    def _changed(self) -> list[int]:
        """The indices in `state` that the block has written."""
        return [n for n, term in enumerate(self._loaded) if self._state[n] is not term]

    def _effect(self, text: str, *parts: Value) -> None:
        self._lines.append(text.format(*map(self._name, parts)))

    def _evaluated_now(self, term: _Term) -> _Term:
        """Writes a term out at once, because it has an effect or reads what may change."""
        self._name(term)
        return term

    def _name(self, value: Value) -> str:
        """The text of a number, or the variable of a term, which is written out if need be."""
        if not isinstance(value, _Term):
            return str(value)
        if value not in self._names:
            text = value.text.format(*map(self._name, value.parts))
            self._names[value] = f"v{len(self._names)}"
            self._lines.append(f"{self._names[value]} = {text}")
        return self._names[value]


def _compiled(lines: list[str], scope: dict[str, Any]) -> Callable[[int], int]:
    """The function with this body. The text holds nothing of the user's but numbers."""
    made: dict[str, Any] = {}
    defaults = ", ".join(f"{name}={name}" for name in scope)  # locals are quicker than globals
    head = f"def block(cycle, {defaults}):"
    exec("\n    ".join([head, *lines]), dict(scope), made)
    return made["block"]
