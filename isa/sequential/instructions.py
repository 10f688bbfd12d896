"""The instructions of a described core, and their operands."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from .expressions import are_alike, substituted, variables_in
from .meaning import RECEIVED, SENT, Control, Meaning


class Slot(NamedTuple):
    """The place of one element in a bank, which a capital letter names."""

    bank: str
    number: int

    def __str__(self) -> str:
        return f"{self.bank}{self.number}"


Cell = Slot | str
"""A slot, or the name of one of the core's registers, such as its flag."""


class Role(Enum):
    """What an operand is: a slot, a number in the word, or the address of a jump."""

    SLOT = auto()
    IMMEDIATE = auto()
    TARGET = auto()


class Operand(NamedTuple):
    """An operand as the description declares it."""

    name: str
    role: Role
    banks: str = ""
    """The banks that the operand can name, in the order of their codes."""
    values: range = range(0)
    """The numbers that an immediate or a jump target can be. A relative target may be negative."""

    @property
    def is_relative(self) -> bool:
        return self.values.start < 0


@dataclass(frozen=True, eq=False)
class Opcode:
    """An instruction as the description declares it, without values for its operands."""

    name: str
    operands: tuple[Operand, ...]
    meaning: Meaning
    """What the instruction ought to do."""
    exact: Meaning
    """What the hardware does. This is `meaning`, unless there is an `exactly` or a `beyond`."""
    cycles: int | Mapping[str, int]
    """The latency without the dispatch: one number, or one for each kind of field."""
    taken_cycles: int
    """The cycles that a conditional branch adds when it is taken."""
    starts: str = ""
    """The unit that the instruction starts, if any."""
    stores: str = ""
    """The unit whose result the instruction stores, if any."""
    pairs: tuple[tuple["Opcode", "Opcode"], ...] = ()
    """For an operation from `units.py`, the start and the store on each unit that has it.

    It is empty for a real instruction.
    """

    @property
    def unit(self) -> str:
        return self.starts or self.stores

    @property
    def control(self) -> Control | None:
        return self.meaning.control

    @cached_property
    def results(self) -> list[Operand]:
        """The operands that are written."""
        return [each for each in self.operands if each.name in self.meaning.writes]

    @cached_property
    def sources(self) -> list[Operand]:
        """The slot operands that are read, including any that is also written."""
        slots = (each for each in self.operands if each.role is Role.SLOT)
        return [each for each in slots if each.name in self.meaning.reads]

    @cached_property
    def result_positions(self) -> list[int]:
        return [self.operands.index(each) for each in self.results]

    @cached_property
    def source_positions(self) -> list[int]:
        return [self.operands.index(each) for each in self.sources]

    @cached_property
    def target(self) -> Operand | None:
        return next((each for each in self.operands if each.role is Role.TARGET), None)

    @cached_property
    def registers_read(self) -> list[str]:
        own = {RECEIVED, *(each.name for each in self.operands)}
        return [name for name in self.meaning.reads if name not in own]

    @cached_property
    def registers_written(self) -> list[str]:
        own = {each.name for each in self.operands}
        return [name for name in self.meaning.writes if name not in own]

    @property
    def works_in_place(self) -> bool:
        """Whether one operand is both read and written."""
        return not set(self.results).isdisjoint(self.sources)

    @property
    def uses_stream(self) -> bool:
        """Whether the instruction receives from the host, or sends to it."""
        return RECEIVED in self.meaning.reads or SENT in self.meaning.results

    @property
    def falls_through(self) -> bool:
        """Whether the next word can run after this instruction, at once or after a return."""
        return self.control in (None, Control.CALL) or self.meaning.is_conditional

    @cached_property
    def commutes(self) -> bool:
        """Whether the first two sources can change places."""
        if len(self.sources) < 2 or set(self.sources[:2]) & set(self.results):
            return False
        results = list(self.meaning.results.values())
        variables = {each.detail: each for each in variables_in(results)}
        first, second = (each.name for each in self.sources[:2])
        exchanged = substituted(results, {first: variables[second], second: variables[first]})
        return all(map(are_alike, results, exchanged))

    @property
    def usage(self) -> str:
        """The operands as a hint shows them, such as `d, a, #n`."""
        names = [
            f"#{each.name}" if each.role is Role.IMMEDIATE else each.name for each in self.operands
        ]
        return ", ".join(names)


@dataclass(frozen=True)
class Instruction:
    """An opcode with values for its operands."""

    opcode: Opcode
    operands: tuple[Slot | int, ...] = ()
    """The operands as the word holds them, so that a relative target is a distance."""

    def operand(self, name: str) -> Cell | int:
        """What a name in the meaning stands for: an operand, or else the register of that name."""
        for operand, given in zip(self.opcode.operands, self.operands, strict=True):
            if operand.name == name:
                return given
        return name

    @property
    def slots(self) -> list[Slot]:
        return [each for each in self.operands if isinstance(each, Slot)]

    @property
    def written(self) -> list[Cell]:
        cells = map(self.operand, self.opcode.meaning.writes)
        return [cell for cell in cells if not isinstance(cell, int)]

    @property
    def read(self) -> list[Cell]:
        names = [*(each.name for each in self.opcode.sources), *self.opcode.registers_read]
        return [cell for cell in map(self.operand, names) if not isinstance(cell, int)]

    def text(self, target: object = None) -> str:
        """The instruction as assembly writes it. `target` is an address or a label to jump to."""
        texts: list[str] = []
        for operand, given in zip(self.opcode.operands, self.operands, strict=True):
            if operand.role is Role.TARGET and target is not None:
                texts.append(str(target))
            else:
                texts.append(f"#{given}" if operand.role is Role.IMMEDIATE else str(given))
        return f"{self.opcode.name:<4} {', '.join(texts)}".rstrip()
