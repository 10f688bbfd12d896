"""The keys of a sequential core's target file, and what follows from them alone.

That is the layout of the slots, the constants, the moduli and the bank rule. The instructions,
their words and the ALU's set-up are built from these tables, and `target.py` puts them together.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import Annotated, Literal

from msgspec import UNSET, Meta

from ...diagnostics import brief
from ...fields import Field
from ..description import Conflict, Description, Natural
from ..encoding import BitField, Bits, bit_fields
from .embedded import number_in
from .generation import FIELD_SIZE
from .instructions import Opcode, Role, Slot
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

ABSENT = "none"
"""The value of an opcode or a bit field that the core lacks."""
_AREAS_OF_ALU = {
    "ideal": (),
    "solinas": ("modulus", "scratch", "corrections", "commands"),
    "montgomery": ("modulus", "scratch", "inverse", "degree"),
}

BankChoice = dict[str, str]
"""A bank for each of an instruction's slots, by the operand's name."""


class SequentialTables(Description, frozen=True, kw_only=True, dict=True):
    """The part of a `SequentialTarget` that needs no instruction's `does` to be read."""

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
    """The rules for instruction selection, which only the compiler reads."""
    map: MemoryMap | None = None
    reduction: Reduction | None = None
    cycles: dict[str, Cost | None]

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
        """The names that a constant expression of the description may use, with their values."""
        names = {"width": self.slot_bits}
        if self.modulus:
            names[FIELD_SIZE] = self.modulus
        if self.fixed_second_modulus:
            names["p2"] = self.fixed_second_modulus
        return names

    @cached_property
    def fixed_slots(self) -> dict[tuple[int, str], Slot]:
        """The reverse of `fixed_values`: the first slot for each pair of a value and a bank."""
        return {(value, slot.bank): slot for slot, value in reversed(self.fixed_values.items())}

    @cached_property
    def fixed_values(self) -> dict[Slot, int]:
        """The constants that the hardware provides, in tables or in slots of data memory."""
        values: dict[Slot, int] = {}
        for name, given in self.constants.items():
            key = f"constants.{name}"
            for slot, number in self._constants_by_slot(name, given, key).items():
                values[slot] = self.slot_value(number, key)
        return values

    def _constants_by_slot(
        self, name: str, given: Number | list[Number], key: str
    ) -> dict[Slot, Number]:
        """One entry of `constants`, which is either a whole table or a single slot."""
        if isinstance(given, list):
            if not re.fullmatch("[A-Z]", name) or name in self.data.banks:
                hint = "call it by a capital letter that no bank has"
                raise Conflict(f"a table cannot be called `{name[:50]}`", hint, key)
            return {Slot(name, number): each for number, each in enumerate(given)}
        slot = self.slot_named(name)
        if slot is None or not self._is_general(slot):
            hint = "name a slot, as in R0 = 0, or give a table, as in K = [0, 1]"
            raise Conflict(f"`{name[:50]}` is no free slot of data memory", hint, key)
        return {slot: given}

    def slot_value(self, given: Number, key: str) -> int:
        """The value of the constant at `key`. Raises `Conflict` if it does not fit a slot."""
        value = number_in(given, key, self.named_numbers)
        if not 0 <= value < 1 << self.slot_bits:
            raise Conflict(f"{brief(value)} does not fit a slot", None, key)
        return value

    @cached_property
    def areas(self) -> dict[str, range]:
        """The numbers of the slots that the ALU keeps for itself in every bank, by their use."""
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
        """The numbers of all the slots in `areas`."""
        return frozenset(number for area in self.areas.values() for number in area)

    @cached_property
    def memory_slots(self) -> list[Slot]:
        """Every slot of data memory."""
        return [Slot(bank, number) for bank in self.data.banks for number in range(self.data.slots)]

    @cached_property
    def general_slots(self) -> list[Slot]:
        """The slots that a program may use."""
        return [s for s in self.memory_slots if self._is_general(s) and s not in self.fixed_values]

    def _is_general(self, slot: Slot) -> bool:
        """Whether a slot lies in data memory, and outside the ALU's areas."""
        is_in_memory = slot.bank in self.data.banks and slot.number < self.data.slots
        return is_in_memory and slot.number not in self.alu_numbers

    def slot_named(self, name: str) -> Slot | None:
        """The slot that a name such as `A3` stands for. Only its bank need exist."""
        match = re.fullmatch(r"([A-Za-z])(\d{1,6})", name)
        if match and match[1].upper() in self.all_banks:
            return Slot(match[1].upper(), int(match[2]))
        return None

    # Arithmetic

    @cached_property
    def modulus(self) -> int | None:
        """The prime that the hardware is built for; None if it takes any."""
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
    def montgomery_radix(self) -> int:
        """What an ideal ALU divides its products by."""
        return number_in(self.arithmetic.radix, "arithmetic.radix", {"width": self.slot_bits})

    @property
    def is_montgomery(self) -> bool:
        return self.alu == "montgomery" or self.montgomery_radix != 1

    def radix(self, field: Field) -> int:
        return field.element(self.montgomery_radix) if self.alu == "ideal" else super().radix(field)

    @cached_property
    def command_fields(self) -> dict[str, BitField]:
        """The bit fields of a command of fast reduction, by name."""
        assert self.reduction
        absent = ["upper"] if self.reduction.fields.upper is UNSET else []
        return bit_fields(
            self.reduction.fields, "reduction.fields", "data.word_bits", self.data_word_bits, absent
        )

    # Instruction words

    def number_of(self, name: str) -> int | str | None:
        """An instruction's opcode; `ABSENT` if the core lacks it; None if it has no opcode."""
        return self.opcodes.get(name, self.instructions[name].opcode)

    @property
    def dispatch_cycles(self) -> int:
        """The cycles that every word takes beside those of its instructions."""
        cycles = self.cycles.get("dispatch")
        return cycles if isinstance(cycles, int) else 0

    @cached_property
    def word_fields(self) -> dict[str, BitField]:
        """The bit fields of an instruction word, by name."""
        return {
            name: BitField.parse(
                f"fields.{name}",
                bits,
                "program.word_bits",
                self.program.word_bits,
                may_be_split=True,
            )
            for name, bits in self.fields.items()
            if bits != ABSENT
        }

    # What is legal

    def bank_choices(self, opcode: Opcode) -> list[BankChoice]:
        """Every choice of banks for an opcode's slots that its fields and the bank rule allow."""
        slots = [operand for operand in opcode.operands if operand.role is Role.SLOT]
        names = [operand.name for operand in slots]
        every = product(*(operand.banks for operand in slots))
        choices = (dict(zip(names, banks, strict=True)) for banks in every)
        return [choice for choice in choices if not self.bank_violation(opcode, choice)]

    def bank_violation(self, opcode: Opcode, banks: Mapping[str, str]) -> str | None:
        """Why an opcode's slots cannot lie in these banks, if they cannot."""
        if opcode.pairs:
            return self._pair_bank_violation(opcode, banks)
        for operand in opcode.operands:
            if operand.role is Role.SLOT and banks[operand.name] not in operand.banks:
                return f"the operand `{operand.name}` cannot name bank {banks[operand.name]}"
        for operand in opcode.results:
            if banks[operand.name] not in self.data.banks:
                return f"bank {banks[operand.name]} is a table of constants"
        return self._pattern_violation(opcode, banks)

    def _pattern_violation(self, opcode: Opcode, banks: Mapping[str, str]) -> str | None:
        """Why the bank rule forbids these banks, if it does; see `BankPattern`.

        An allowed pattern restricts only the instructions that have as many results and sources as
        it has. So allowing only "ABB" says nothing about an instruction with one source.
        """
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
        """Checks the banks of an operation from `units.py` against its start and its store.

        The banks must suit every unit that can do the operation, since the scheduler may choose
        any.
        """
        result, *others = (banks.get(operand.name, "") for operand in whole.operands)
        for start, store in whole.pairs:
            sources = {each.name: bank for each, bank in zip(start.operands, others, strict=True)}
            stored = {store.operands[0].name: result}
            if reason := self.bank_violation(start, sources) or self.bank_violation(store, stored):
                return reason
        return None

    def slot_violation(self, slot: Slot, is_written: bool = False) -> str | None:
        """Why an instruction cannot read that slot, or write it, if it cannot."""
        if slot in self.fixed_values:
            return f"{slot} is a constant" if is_written else None
        if slot.bank not in self.data.banks:
            return f"the table {slot.bank} has no entry {slot.number}"
        if not 0 <= slot.number < self.data.slots:
            return f"there is no slot {slot}: a bank has {self.data.slots} slots"
        if slot.number in self.areas.get("scratch", ()):
            return f"slot {slot} is the ALU's scratch space"
        return None
