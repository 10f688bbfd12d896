"""The machine on names of values: turns a run of instructions into one Python function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...isa.picoblaze.instructions import REGISTERS, Controller, PicoblazeInstruction
from ...isa.picoblaze.meaning import Value, execute
from ...isa.picoblaze.target import CLOCKS, PicoblazeTarget

ZERO, CARRY = REGISTERS, REGISTERS + 1
"""The flags follow the active bank, in the list that the code calls `state`."""


def _operator(sign: str, neutral: int | None = None) -> tuple[Any, Any]:
    """The method, and its reflection."""

    def forwards(a: _Term, b: Value) -> Value:
        return a if b == neutral else _Term(f"{{}} {sign} {{}}", (a, b))

    return forwards, lambda b, a: _Term(f"{{}} {sign} {{}}", (a, b))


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


class PicoblazeBlockWriter:
    """Values are worked out only when an effect needs them, so most flags never are."""

    def __init__(self, target: PicoblazeTarget, address: int) -> None:
        self.controller: Controller = target.controller.kind
        self.hwbuild = target.controller.hwbuild
        self.cycles = 0
        self.is_closed = False
        self.address = address
        self._last = (1 << target.address_bits) - 1
        self._cells = target.controller.scratchpad - 1
        self._lines: list[str] = []
        self._names: dict[_Term, str] = {}
        self._loaded = [_Term(f"state[{index}]") for index in range(CARRY + 1)]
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
        self.address, self.cycles = self._following, self.cycles + CLOCKS

    def function(self, scope: dict[str, Any]) -> Callable[[int], int]:
        """It takes the cycle, and gives the next address; ~address after a jump to itself."""
        if not self.is_closed:
            self._close(1, f"{self.address}")
        return _compiled(self._lines, scope)

    def footprint(self) -> tuple[list[int], list[int]]:
        """The indices in `state` that its instructions read, and those that they write."""
        if not self.is_closed:
            self._close(1, f"{self.address}")
        reads = [n for n, term in enumerate(self._loaded) if term in self._names]
        return reads, [n for n, term in enumerate(self._loaded) if self._state[n] is not term]

    def flags_function(
        self, instruction: PicoblazeInstruction, scope: dict[str, Any]
    ) -> Callable[[int], int]:
        """Does nothing of the instruction but set the flags."""
        execute(instruction, self)
        self._lines, self._names, self._state[:ZERO] = [], {}, self._loaded[:ZERO]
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
        return self._now(_Term("scratchpad[{}]", (address & self._cells,)))

    def store(self, address: Value, value: Value) -> None:
        self._effect("scratchpad[{}] = {}", address & self._cells, value)

    def input(self, port: Value) -> Value:
        return self._now(_Term(f"core.read({{}}, {self._strobe()})", (port,)))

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
        return self.address + 1 & self._last

    def _strobe(self) -> str:
        return f"cycle + {self.cycles + 1}"

    def _close(self, condition: Value, destination: str) -> None:
        """Stores what has changed, once every old value that is needed has been read."""
        test = self._name(condition)
        changed = [(n, v) for n, v in enumerate(self._state) if v is not self._loaded[n]]
        self._lines += [
            f"state[{n}] = {name}" for n, name in [(n, self._name(v)) for n, v in changed]
        ]
        otherwise = f" if {test} else {self._following}" * (condition != 1)
        self._lines.append(f"return {destination}{otherwise}")
        self.is_closed = True

    def _effect(self, text: str, *parts: Value) -> None:
        self._lines.append(text.format(*map(self._name, parts)))

    def _now(self, term: _Term) -> _Term:
        self._name(term)
        return term

    def _name(self, value: Value) -> str:
        if not isinstance(value, _Term):
            return str(value)
        if value not in self._names:
            text = value.text.format(*map(self._name, value.parts))
            self._names[value] = f"v{len(self._names)}"
            self._lines.append(f"{self._names[value]} = {text}")
        return self._names[value]


def _compiled(lines: list[str], scope: dict[str, Any]) -> Callable[[int], int]:
    """The text holds nothing of the user's but numbers."""
    made: dict[str, Any] = {}
    head = f"def block(cycle, {', '.join(f'{name}={name}' for name in scope)}):"  # locals are quick
    exec("\n    ".join([head, *lines]), dict(scope), made)
    return made["block"]
