"""The instructions, their operands, and the one definition of what they do."""

from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import NamedTuple, Protocol


class KummerOpcode(Enum):
    """The opcodes, each with what it does."""

    NOP = "idle for a cycle"
    READ = "fetch the elements at a and b, and start the unit on them"
    WRITE = "store the unit's result at a; CSWAP's second result goes to b"
    WAIT = "idle for `immediate` cycles"
    JUMP = "go to `immediate`"
    END = "stop"


class UnitKind(StrEnum):
    ADDSUB = "addsub"
    MULT = "mult"
    CSWAP = "cswap"

    @property
    def results(self) -> int:
        """How many elements one operation of the unit gives."""
        return 2 if self is UnitKind.CSWAP else 1


class Unit(NamedTuple):
    kind: UnitKind
    number: int = 0

    def __str__(self) -> str:
        return self.kind if self.kind is UnitKind.CSWAP else f"{self.kind}{self.number}"


class UnitMode(StrEnum):
    """The options that an instruction's mode field can switch on.

    - SUB: AddSub subtracts. Otherwise it adds.
    - CS1: CSWAP V3 works in mode CS1. Otherwise it works in CS0; see `arithmetic.swapped`.
    - ADVANCE: after this swap, CSWAP goes on to the key's next bit.
    - UNLESS_DONE: a JUMP is not taken once all the key's bits are used. Otherwise it always is.
    """

    SUB = "sub"
    CS1 = "cs1"
    ADVANCE = "advance"
    UNLESS_DONE = "unless_done"


class KummerForm(NamedTuple):
    """An instruction without its numeric operands, such as `READ addsub0, sub`."""

    opcode: KummerOpcode
    unit: Unit | None = None
    modes: tuple[UnitMode, ...] = ()

    @property
    def roles(self) -> tuple[str, ...]:
        """The names of the fields that hold the instruction's numbers."""
        if self.unit is None:
            return ("immediate",) if self.opcode in (KummerOpcode.WAIT, KummerOpcode.JUMP) else ()
        if self.opcode is KummerOpcode.WRITE and self.unit.kind.results == 1:
            return ("a",)
        return ("a", "b")

    def formatted(self, *operands: object) -> str:
        """The instruction as assembly writes it, with these operands."""
        parts = [*operands, *self.modes]
        if self.unit:
            parts.insert(0, self.unit)
        return f"{self.opcode.name:<5} {', '.join(map(str, parts))}".rstrip()


@dataclass(frozen=True, slots=True)
class KummerInstruction:
    form: KummerForm
    operands: tuple[int, ...] = ()

    def __str__(self) -> str:
        return self.form.formatted(*self.operands)


class KummerActions(Protocol):
    """What an instruction can ask of a machine, whose program counter names the next word."""

    def start(
        self, unit: Unit, modes: tuple[UnitMode, ...], addresses: tuple[int, ...]
    ) -> None: ...
    def store(self, unit: Unit, addresses: tuple[int, ...]) -> None: ...
    def advance_key(self) -> None: ...
    def key_is_done(self) -> bool: ...
    def jump(self, target: int) -> None: ...
    def stop(self) -> None: ...


def execute(instruction: KummerInstruction, machine: KummerActions) -> None:
    """Carries out an instruction on a machine. The time that it takes is the machine's concern."""
    opcode, unit, modes = instruction.form
    if unit and opcode is KummerOpcode.READ:
        machine.start(unit, modes, instruction.operands)
        if UnitMode.ADVANCE in modes:
            machine.advance_key()
    elif unit:
        machine.store(unit, instruction.operands)
    elif opcode is KummerOpcode.JUMP:
        if not (UnitMode.UNLESS_DONE in modes and machine.key_is_done()):
            machine.jump(instruction.operands[0])
    elif opcode is KummerOpcode.END:
        machine.stop()
