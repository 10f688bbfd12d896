"""A core that runs one instruction at a time, as its target file describes it."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Annotated, Literal

from msgspec import UNSET, Meta

from ...diagnostics import brief
from ...fields import Field
from ..description import Conflict, Description, Natural
from ..encoding import BitField, Bits, bit_fields
from ..memory import PROGRAM, Location, Memory
from .checks import check_target
from .definitions import number_in, read_opcode
from .expressions import variables_in
from .generation import FIELD_SIZE
from .instructions import Instruction, Opcode, Role, Slot
from .meaning import Control
from .pipeline import Pipeline
from .sections import (
    Area,
    ArithmeticSection,
    Branches,
    Cost,
    DataSection,
    Definition,
    MemoryMap,
    Number,
    ProgramSection,
    Reduction,
    UnitTiming,
)
from .units import whole_operations
from .words import WordLayout

ABSENT = "none"
_AREAS_OF_ALU = {
    "ideal": (),
    "solinas": ("modulus", "scratch", "corrections", "commands"),
    "montgomery": ("modulus", "scratch", "inverse", "degree"),
}

BankChoice = dict[str, str]
"""A bank for each of an instruction's slots, by the operand's name."""


def memory_of(bank: str) -> str:
    return f"data_{bank.lower()}"


def slot_at(location: Location) -> Slot:
    return Slot(location.memory[-1].upper(), location.address // location.words)


class SequentialTarget(Description, frozen=True, kw_only=True, dict=True):
    ENGINE = "sequential"
    HAS_STREAMS = True

    alu: Literal["ideal", "solinas", "montgomery"]
    program: ProgramSection
    data: DataSection
    arithmetic: ArithmeticSection
    registers: dict[str, Annotated[int, Meta(ge=1, le=4096)]]
    units: dict[str, UnitTiming]
    constants: dict[str, Number | list[Number]]
    branches: Branches
    fields: dict[str, Bits]
    classes: dict[str, Natural]
    opcodes: dict[str, Natural | Literal["none"]]
    instructions: dict[str, Definition]
    rules: dict[str, str | dict[str, str]]
    """Only the compiler reads them."""
    map: MemoryMap | None = None
    reduction: Reduction | None = None
    cycles: dict[str, Cost | None]

    def validate(self) -> None:
        check_target(self)

    # Storage

    @property
    def slot_bits(self) -> int:
        return self.data.element_bits

    @property
    def data_word_bits(self) -> int:
        return self.slot_bits if self.data.word_bits is UNSET else self.data.word_bits

    @property
    def words_per_slot(self) -> int:
        return self.slot_bits // self.data_word_bits

    @cached_property
    def all_banks(self) -> str:
        """The banks of data memory, and then the tables of constants."""
        tables = (name for name, values in self.constants.items() if isinstance(values, list))
        return self.data.banks + "".join(tables)

    @property
    def named_numbers(self) -> dict[str, int]:
        """What a constant of the description may name."""
        names = {"width": self.slot_bits}
        if self.modulus:
            names[FIELD_SIZE] = self.modulus
        if self.fixed_second_modulus:
            names["p2"] = self.fixed_second_modulus
        return names

    @cached_property
    def fixed_slots(self) -> dict[tuple[int, str], Slot]:
        """The first slot that holds each of the `fixed_values`, by that value and a bank."""
        return {(value, slot.bank): slot for slot, value in reversed(self.fixed_values.items())}

    @cached_property
    def fixed_values(self) -> dict[Slot, int]:
        """The constants that the hardware provides, in tables or in slots of data memory."""
        values: dict[Slot, int] = {}
        for name, given in self.constants.items():
            key = f"constants.{name}"
            if isinstance(given, list):
                if not re.fullmatch("[A-Z]", name) or name in self.data.banks:
                    hint = "call it by a capital letter that no bank has"
                    raise Conflict(f"a table cannot be called `{name[:50]}`", hint, key)
                places = {Slot(name, number): each for number, each in enumerate(given)}
            elif (slot := self.slot_named(name)) and self._is_general(slot):
                places = {slot: given}
            else:
                hint = "name a slot, as in R0 = 0, or give a table, as in K = [0, 1]"
                raise Conflict(f"`{name[:50]}` is no free slot of data memory", hint, key)
            for slot, text in places.items():
                values[slot] = value = number_in(text, key, self.named_numbers)
                if not 0 <= value < 1 << self.slot_bits:
                    raise Conflict(f"{brief(value)} does not fit a slot", None, key)
        return values

    @cached_property
    def areas(self) -> dict[str, range]:
        """The slots that the ALU keeps for itself, the same in every bank."""
        areas: dict[str, range] = {}
        names = _AREAS_OF_ALU[self.alu]
        if self.stores_second_modulus:
            names += ("second_modulus", "second_inverse")
        for name in names:
            place: int | Area | None = getattr(self.map, name, None)
            if place is None or place is UNSET:
                message = f"a {self.alu} ALU needs `map.{name}`"
                raise Conflict(message, "give its place in data memory", "alu", "map")
            first, last = (place, place) if isinstance(place, int) else place
            areas[name] = range(first, last + 1)
        return areas

    @cached_property
    def alu_numbers(self) -> frozenset[int]:
        return frozenset(number for area in self.areas.values() for number in area)

    @cached_property
    def memory_slots(self) -> list[Slot]:
        return [Slot(bank, number) for bank in self.data.banks for number in range(self.data.slots)]

    @cached_property
    def general_slots(self) -> list[Slot]:
        """The slots that a program may use."""
        return [s for s in self.memory_slots if self._is_general(s) and s not in self.fixed_values]

    def _is_general(self, slot: Slot) -> bool:
        is_in_memory = slot.bank in self.data.banks and slot.number < self.data.slots
        return is_in_memory and slot.number not in self.alu_numbers

    def slot_named(self, name: str) -> Slot | None:
        match = re.fullmatch(r"([A-Za-z])(\d{1,6})", name)
        if match and match[1].upper() in self.all_banks:
            return Slot(match[1].upper(), int(match[2]))
        return None

    def blank_memories(self) -> dict[str, Memory]:
        memories = {PROGRAM: Memory(self.program.word_bits, [0] * self.program.depth)}
        for bank in self.data.banks:
            words = [0] * (self.data.slots * self.words_per_slot)
            memories[memory_of(bank)] = Memory(self.data_word_bits, words)
        return memories

    def location(self, slot: Slot) -> Location:
        words = self.words_per_slot
        return Location(memory_of(slot.bank), slot.number * words, words)

    def holds(self, location: Location) -> bool:
        if location.memory not in map(memory_of, self.data.banks) or not location.words:
            return False
        slot = slot_at(location)
        return self.location(slot) == location and not self.slot_violation(slot, is_written=True)

    def name_of(self, location: Location) -> str:
        return str(slot_at(location))

    def usable_slots(self) -> list[Location]:
        return [self.location(slot) for slot in self.general_slots]

    def all_slots(self) -> list[Location]:
        return [self.location(slot) for slot in self.memory_slots]

    # Arithmetic

    @cached_property
    def modulus(self) -> int | None:
        """The prime that the hardware is built for, unless it takes any."""
        if self.arithmetic.modulus == "any":
            return None
        return number_in(self.arithmetic.modulus, "arithmetic.modulus", {})

    @cached_property
    def fixed_second_modulus(self) -> int | None:
        """The second modulus, if the hardware is built for one."""
        given = self.arithmetic.second_modulus
        return None if given is UNSET else number_in(given, "arithmetic.second_modulus", {})

    @property
    def stores_second_modulus(self) -> bool:
        """Whether the ALU reads a second modulus from data memory."""
        return self.map is not None and self.map.second_modulus is not UNSET

    @cached_property
    def mode_registers(self) -> frozenset[str]:
        """The core's registers that choose the modulus of an instruction, or hold it."""
        moduli = [m for opcode in self.instruction_set.values() for m in opcode.meaning.moduli]
        return frozenset(each.detail for each in variables_in(moduli)).intersection(self.registers)

    @cached_property
    def montgomery_radix(self) -> int:
        """What an ideal ALU divides its products by."""
        return number_in(self.arithmetic.radix, "arithmetic.radix", {"width": self.slot_bits})

    @property
    def is_montgomery(self) -> bool:
        return self.alu == "montgomery" or self.montgomery_radix != 1

    def radix(self, field: Field) -> int:
        return field.element(self.montgomery_radix) if self.alu == "ideal" else super().radix(field)

    def field_violation(self, field: Field) -> str | None:
        from .setup import setup_violation  # which needs this module

        return setup_violation(field, self)

    @cached_property
    def command_fields(self) -> dict[str, BitField]:
        assert self.reduction
        word = "data.word_bits", self.data_word_bits
        absent = ["upper"] if self.reduction.fields.upper is UNSET else []
        return bit_fields(self.reduction.fields, "reduction.fields", *word, absent)

    # Instructions

    def number_of(self, name: str) -> int | str | None:
        """An instruction's opcode; or `ABSENT`; or None, if other fields tell it apart."""
        return self.opcodes.get(name, self.instructions[name].opcode)

    @cached_property
    def instruction_set(self) -> dict[str, Opcode]:
        present = (name for name in self.instructions if self.number_of(name) != ABSENT)
        return {name: read_opcode(self, name) for name in present}

    @cached_property
    def operations(self) -> dict[str, Opcode]:
        """The instructions as the compiler selects them: a start and its store count as one."""
        return whole_operations(self)

    @property
    def has_units(self) -> bool:
        return bool(self.units)

    @property
    def has_bundles(self) -> bool:
        """Whether a word may hold several instructions."""
        return False

    @cached_property
    def pipeline(self) -> Pipeline:
        return self.pipeline_for(is_cautious=False)

    def pipeline_for(self, is_cautious: bool) -> Pipeline:
        return Pipeline(self.units, is_cautious=is_cautious)

    def cycles_of(self, opcodes: Sequence[Opcode]) -> int:
        """Of a word with these instructions, if it does not stall. No field may change them."""
        cycles = self.dispatch_cycles
        for opcode in opcodes:
            assert isinstance(opcode.cycles, int)
            cycles += opcode.cycles
        return cycles

    def cycles_alone(self, start: Opcode) -> int:
        """Of a word that only starts a unit."""
        return self.cycles_of([start])

    @cached_property
    def register_bits(self) -> dict[str, int]:
        """The widths of all that holds a value outside data memory."""
        return self.registers | dict.fromkeys(self.pipeline.cells, self.slot_bits)

    @property
    def return_levels(self) -> int:
        controls = {opcode.control for opcode in self.instruction_set.values()}
        return self.program.return_levels if {Control.CALL, Control.RETURN} <= controls else 0

    @property
    def can_branch(self) -> bool:
        return any(opcode.meaning.is_conditional for opcode in self.instruction_set.values())

    @property
    def host_gives_length(self) -> bool:
        return self.program.host_gives_length

    @property
    def preloads_data(self) -> bool:
        return self.data.preloaded

    @cached_property
    def host_constants(self) -> dict[Slot, int]:
        """What the host loads before the first job. Unlike a fixed value, a word can destroy it."""
        return {}

    @property
    def errata(self) -> list[str]:
        return [name for name in self.instruction_set if self.instructions[name].exactly]

    @property
    def dispatch_cycles(self) -> int:
        cycles = self.cycles.get("dispatch")
        return cycles if isinstance(cycles, int) else 0

    @cached_property
    def word_fields(self) -> dict[str, BitField]:
        word = "program.word_bits", self.program.word_bits
        return {
            name: BitField.parse(f"fields.{name}", bits, *word, may_be_split=True)
            for name, bits in self.fields.items()
            if bits != ABSENT
        }

    @cached_property
    def words(self) -> WordLayout:
        return WordLayout(self)

    def encode(self, instruction: Instruction) -> int:
        return self.words.encode(instruction)

    def decode(self, word: int) -> Instruction | None:
        return self.words.decode(word)

    def destination(self, instruction: Instruction, address: int) -> int | None:
        """Where the instruction at that address jumps, if it has a target."""
        if (operand := instruction.opcode.target) is None:
            return None
        given = instruction.operand(operand.name)
        assert isinstance(given, int)
        if operand.is_relative:
            return (address + self.branches.counted_from + given) % self.program.depth
        return given

    def target_value(self, opcode: Opcode, address: int, destination: int) -> int | None:
        """The operand with which a jump at that address gets there; None if it cannot reach."""
        assert opcode.target
        if opcode.target.is_relative:
            destination -= address + self.branches.counted_from
        return destination if destination in opcode.target.values else None

    def forbidden_destinations(self, last: int) -> set[int]:
        """The addresses that no jump may go to, if the program ends at `last`."""
        return {last if each == "last" else each for each in self.branches.forbidden}

    # What is legal

    def bank_choices(self, opcode: Opcode) -> list[BankChoice]:
        """Every way to give its slots banks that the fields can name and the bank rule allows."""
        slots = [operand for operand in opcode.operands if operand.role is Role.SLOT]
        names = [operand.name for operand in slots]
        every = product(*(operand.banks for operand in slots))
        choices = (dict(zip(names, banks, strict=True)) for banks in every)
        return [choice for choice in choices if not self.bank_violation(opcode, choice)]

    def bank_violation(self, opcode: Opcode, banks: Mapping[str, str]) -> str | None:
        if opcode.pairs:
            return self._pair_bank_violation(opcode, banks)
        for operand in opcode.operands:
            if operand.role is Role.SLOT and banks[operand.name] not in operand.banks:
                return f"the operand `{operand.name}` cannot name bank {banks[operand.name]}"
        for operand in opcode.results:
            if banks[operand.name] not in self.data.banks:
                return f"bank {banks[operand.name]} is a table of constants"
        result = banks[opcode.results[0].name] if opcode.results else "-"
        pattern = result + "".join(banks[operand.name] for operand in opcode.sources)
        same_shape = [
            allowed
            for allowed in self.data.allowed_banks
            if len(allowed) == len(pattern) and (allowed[0] == "-") == (result == "-")
        ]
        if pattern in self.data.forbidden_banks or (same_shape and pattern not in same_shape):
            what = "operands" if result == "-" else "result and operands"
            return f"the bank rule forbids {what} in banks {', '.join(pattern.lstrip('-'))}"
        return None

    def _pair_bank_violation(self, whole: Opcode, banks: Mapping[str, str]) -> str | None:
        """The scheduler may choose any of the operation's units."""
        result, *others = (banks.get(operand.name, "") for operand in whole.operands)
        for start, store in whole.pairs:
            sources = {each.name: bank for each, bank in zip(start.operands, others, strict=True)}
            stored = {store.operands[0].name: result}
            if reason := self.bank_violation(start, sources) or self.bank_violation(store, stored):
                return reason
        return None

    def violation(self, instruction: Instruction) -> str | None:
        """Why the core cannot carry out `instruction`, if it cannot."""
        opcode, banks = instruction.opcode, BankChoice()
        for operand, given in zip(opcode.operands, instruction.operands, strict=True):
            if isinstance(given, Slot):
                if reason := self.slot_violation(given, operand in opcode.results):
                    return reason
                banks[operand.name] = given.bank
            elif (
                operand is opcode.target and not operand.is_relative and given >= self.program.depth
            ):
                return f"the jump leaves the {self.program.depth} words of program memory"
        return self.bank_violation(opcode, banks)

    def slot_violation(self, slot: Slot, is_written: bool = False) -> str | None:
        if slot in self.fixed_values:
            return f"{slot} is a constant" if is_written else None
        if slot.bank not in self.data.banks:
            return f"the table {slot.bank} has no entry {slot.number}"
        if not 0 <= slot.number < self.data.slots:
            return f"there is no slot {slot}: a bank has {self.data.slots} slots"
        if slot.number in self.areas.get("scratch", ()):
            return f"slot {slot} is the ALU's scratch space"
        return None
