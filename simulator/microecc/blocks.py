"""Makes instructions quick to repeat: a hot run of ALU instructions becomes one function."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

from ...isa.microecc.alu import Alu
from ...isa.microecc.instructions import Form, Instruction, Machine, Slot, calculate, execute
from ...isa.refusals import Fault
from ..fetching import Fetcher

Banks = list[list[int | None]]


class Block(NamedTuple):
    """`run` takes both banks and the flag, and returns the flag.

    It stores nothing until all its arithmetic is done. So when it raises, on an unwritten slot or
    a fault, the same instructions can be stepped to find the guilty one.
    """

    run: Callable[..., int | None]
    cycles: int
    end: int


def compile_block(rom: Fetcher[Instruction], start: int, alu: Alu) -> Block | None:
    """The instruction at the block's end is legal, and is left to the caller."""
    writer, address, cycles = _Writer(alu), start, 0
    general = set(rom.target.general_slots)
    while (instruction := rom.peek(address)) and rom.peek(address + 1):
        changes_alu = instruction.written and instruction.written.number not in general
        if changes_alu or instruction.opcode.form not in (Form.ARITHMETIC, Form.TEST):
            break
        try:
            cycles += alu.cycles(instruction)
            calculate(instruction, writer)
        except Fault:
            return None
        address += 1
    return Block(writer.function(), cycles, address) if address > start else None


def bind(instruction: Instruction, machine: Machine[int]) -> Callable[[], None]:
    """The instruction as a function. A control instruction makes one call, which is found now."""
    if not instruction.opcode.form.is_control:
        return partial(execute, instruction, machine)
    recorder = _Recorder(machine)
    execute(instruction, cast(Machine[int], recorder))
    (call,) = recorder.calls
    return call


class _Recorder:
    def __init__(self, machine: Machine[int]) -> None:
        self._machine = machine
        self.calls: list[Callable[[], None]] = []

    def __getattr__(self, method: str) -> Callable[..., None]:
        return lambda *given: self.calls.append(partial(getattr(self._machine, method), *given))


class _Writer:
    """A datapath whose values are Python expressions, made of nothing but slot numbers."""

    def __init__(self, alu: Alu) -> None:
        self._alu = alu
        self._operations: dict[str, Any] = {}
        self._lines: list[str] = []
        self._stored: dict[Slot, str] = {}
        self._flag = "flag"

    def load(self, slot: Slot) -> str:
        return self._stored.get(slot) or _cell(slot)

    def store(self, slot: Slot, value: str) -> None:
        self._stored[slot] = value

    def compute(self, instruction: Instruction, a: str, b: str) -> str:
        number = len(self._lines)
        self._operations[f"f{number}"] = self._alu.operation(instruction)
        self._lines.append(f"v{number} = f{number}({a}, {b})")
        return f"v{number}"

    def set_flag(self, value: str) -> None:
        self._flag = value

    def function(self) -> Callable[..., int | None]:
        stores = [f"{_cell(slot)} = {value}" for slot, value in self._stored.items()]
        body = "\n    ".join([*self._lines, *stores, f"return {self._flag}"])
        exec(f"def block(bank0, bank1, flag):\n    {body}", self._operations)
        return self._operations["block"]


def _cell(slot: Slot) -> str:
    return f"bank{slot.bank:d}[{slot.number:d}]"
