"""The one definition of what each instruction does, over any kind of value."""

import operator
from typing import Any, Protocol

from .instructions import SHIFTS, Controller, Keyword, OperandField, PicoblazeInstruction

Value = Any
"""Anything with Python's integer operators. A flag is 0 or 1."""

_LOGIC = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}
_ONLY_FLAGS = ("TEST", "TESTCY", "COMPARE", "COMPARECY")


class PicoblazeActions(Protocol):
    """What an instruction can ask of a controller, whose program counter names the next word.

    `resume` returns from a call. `jump`, `call` and `resume` act only if their `condition` is 1.
    """

    controller: Controller
    hwbuild: int
    zero: Value
    carry: Value

    def get(self, register: int) -> Value: ...
    def set(self, register: int, value: Value) -> None: ...
    def set_in_other_bank(self, register: int, value: Value) -> None: ...
    def select_bank(self, bank: int) -> None: ...
    def is_zero(self, byte: Value) -> Value: ...
    def parity(self, byte: Value) -> Value: ...
    def fetch(self, address: Value) -> Value: ...
    def store(self, address: Value, value: Value) -> None: ...
    def input(self, port: Value) -> Value: ...
    def output(self, port: Value, value: Value) -> None: ...
    def output_constant(self, port: int, value: int) -> None: ...
    def jump(self, condition: Value, target: Value) -> None: ...
    def call(self, condition: Value, target: Value) -> None: ...
    def resume(self, condition: Value) -> None: ...
    def leave_interrupt(self, enables: bool) -> None: ...
    def allow_interrupts(self, enables: bool) -> None: ...


def execute(instruction: PicoblazeInstruction, machine: PicoblazeActions) -> None:
    """Carries out an instruction on a machine, whose values may be numbers or symbols."""
    (mnemonic, keyword, roles), numbers = instruction
    values = [
        machine.get(number) if role.is_register else number
        for role, number in zip(roles, numbers, strict=True)
    ]
    match mnemonic:
        case "LOAD":
            machine.set(numbers[0], values[1])
        case "STAR":
            machine.set_in_other_bank(numbers[0], values[1])
        case "FETCH":
            machine.set(numbers[0], machine.fetch(values[1]))
        case "STORE":
            machine.store(values[1], values[0])
        case "INPUT":
            machine.set(numbers[0], machine.input(values[1]))
        case "OUTPUT":
            machine.output(values[1], values[0])
        case "OUTPUTK":
            machine.output_constant(numbers[1], numbers[0])
        case "JUMP" | "JUMP@" | "CALL" | "CALL@":
            if roles == (OperandField.ADDRESS,):
                target = values[0]
            else:
                high, low = values
                target = (high & 0xF) << 8 | low
            go = machine.jump if mnemonic.startswith("JUMP") else machine.call
            go(_condition(keyword, machine), target)
        case "LOAD&RETURN":
            machine.set(numbers[0], values[1])
            machine.resume(1)
        case "RETURN":
            machine.resume(_condition(keyword, machine))
        case "RETURNI":
            machine.leave_interrupt(keyword is Keyword.ENABLE)
        case "ENABLE" | "DISABLE":
            machine.allow_interrupts(mnemonic == "ENABLE")
        case "REGBANK":
            machine.select_bank(int(keyword is Keyword.B))
        case _:
            result, machine.carry = _calculate(mnemonic, machine, *values)
            # On KCPSM6, an instruction with carry sets the zero flag only if the flag was set
            # already, so that the flag speaks for a whole number of several bytes.
            is_chained = mnemonic.endswith("CY") and machine.controller == "kcpsm6"
            is_zero = machine.is_zero(result)
            machine.zero = is_zero & machine.zero if is_chained else is_zero
            if mnemonic not in _ONLY_FLAGS:
                machine.set(numbers[0], result)


def _condition(keyword: Keyword | None, machine: PicoblazeActions) -> Value:
    """The bit that says whether a branch with that condition is taken."""
    if keyword is None:
        return 1
    flag = machine.zero if keyword in (Keyword.Z, Keyword.NZ) else machine.carry
    return flag ^ 1 if keyword in (Keyword.NZ, Keyword.NC) else flag


def _calculate(
    mnemonic: str, machine: PicoblazeActions, a: Value, b: Value = 0
) -> tuple[Value, Value]:
    """The result of an instruction that sets the flags, and the new carry."""
    carry = machine.carry if mnemonic.endswith("CY") else 0
    if mnemonic in _LOGIC:
        return _LOGIC[mnemonic](a, b), 0
    if mnemonic in SHIFTS:
        return _shifted(SHIFTS[mnemonic], a, machine.carry)
    if mnemonic == "HWBUILD":
        return machine.hwbuild, 1
    if mnemonic.startswith("TEST"):
        result = a & b
        return result, machine.parity(result) ^ carry
    total = a + b + carry if mnemonic.startswith("ADD") else a - b - carry
    return total & 0xFF, total >> 8 & 1


def _shifted(code: int, byte: Value, carry: Value) -> tuple[Value, Value]:
    """The result of the shift with that code in `SHIFTS`, and the bit that it shifts out."""
    low, high = byte & 1, byte >> 7
    incoming = {0: carry, 2: high, 4: low, 6: 0, 7: 1}[code & 0b111]
    is_right = code & 0b1000
    if is_right:
        return (byte >> 1) | (incoming << 7), low
    return ((byte << 1) & 0xFF) | incoming, high
