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
    SLOT = auto()
    IMMEDIATE = auto()
    TARGET = auto()


class Operand(NamedTuple):
    name: str
    role: Role
    banks: str = ""
    """The banks that the operand can name, in the order of their codes."""
    values: range = range(0)
    """What the field of an immediate or a target holds. A relative target is signed."""

    @property
    def is_relative(self) -> bool:
        return self.values.start < 0


@dataclass(frozen=True, eq=False)
class Opcode:
    """One instruction of the description."""

    name: str
    operands: tuple[Operand, ...]
    meaning: Meaning
    """What it ought to do."""
    exact: Meaning
    """What the hardware does. Without an erratum, that is the same."""
    cycles: int | Mapping[str, int]
    """Beside the dispatch: one number, or one for each kind of field."""
    taken_cycles: int
    starts: str = ""
    """The unit that it starts, if it does."""
    stores: str = ""
    """The unit whose result it stores, if it does."""
    pairs: tuple[tuple["Opcode", "Opcode"], ...] = ()
    """Only of a whole operation that the compiler sees: a start and a store, for each unit."""

    @property
    def unit(self) -> str:
        return self.starts or self.stores

    @property
    def control(self) -> Control | None:
        return self.meaning.control

    @cached_property
    def results(self) -> list[Operand]:
        return [each for each in self.operands if each.name in self.meaning.writes]

    @cached_property
    def sources(self) -> list[Operand]:
        """The slots that it reads. A result that also depends on its old value is one of them."""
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
        """Whether it reads a slot that it writes."""
        return not set(self.results).isdisjoint(self.sources)

    @property
    def uses_stream(self) -> bool:
        return RECEIVED in self.meaning.reads or SENT in self.meaning.results

    @property
    def falls_through(self) -> bool:
        """Whether the next word can follow it, at once or after a return."""
        return self.control in (None, Control.CALL) or self.meaning.is_conditional

    @cached_property
    def commutes(self) -> bool:
        """Whether its first two sources can change places."""
        if len(self.sources) < 2 or set(self.sources[:2]) & set(self.results):
            return False
        results = list(self.meaning.results.values())
        variables = {each.detail: each for each in variables_in(results)}
        first, second = (each.name for each in self.sources[:2])
        exchanged = substituted(results, {first: variables[second], second: variables[first]})
        return all(map(are_alike, results, exchanged))

    @property
    def usage(self) -> str:
        names = (f"#{o.name}" if o.role is Role.IMMEDIATE else o.name for o in self.operands)
        return ", ".join(names)


@dataclass(frozen=True)
class Instruction:
    opcode: Opcode
    operands: tuple[Slot | int, ...] = ()
    """A target is as the word has it, so a relative one is a distance."""

    def operand(self, name: str) -> Cell | int:
        """What a name in its meaning stands for: an operand, or else the register of that name."""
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
        """As assembly writes it, with an address or a label for its target."""
        texts: list[str] = []
        for operand, given in zip(self.opcode.operands, self.operands, strict=True):
            if operand.role is Role.TARGET and target is not None:
                texts.append(str(target))
            else:
                texts.append(f"#{given}" if operand.role is Role.IMMEDIATE else str(given))
        return f"{self.opcode.name:<4} {', '.join(texts)}".rstrip()
