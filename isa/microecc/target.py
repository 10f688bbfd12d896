"""A MicroECC-style core, as its target file describes it."""

from functools import cached_property
from itertools import combinations
from typing import Literal

from ...diagnostics import Span, did_you_mean
from ...fields import Field
from ..description import Conflict, Description, Natural
from ..encoding import BitField, Encoding, EncodingTable, bit_fields, require_disjoint
from ..memory import PROGRAM, Location, Memory
from .instructions import BANKS, Form, Instruction, Opcode, Slot
from .sections import Area, Classes, Cycles, Data, Fields, MemoryMap, Program, Reduction

ABSENT = "none"
BANK_MEMORIES = ("data_a", "data_b")
OPTIONAL_OPCODES = (Opcode.IADD, Opcode.ISUB, Opcode.IN, Opcode.OUT)
_MAP_OF_ALU = {"solinas": ("corrections", "commands"), "montgomery": ("inverse", "degree")}
_COST_CASES = {
    "solinas": (("base",), ("p192", "p224", "p256", "p384")),
    "montgomery": (("prime", "binary"), ()),
}


def slot_at(location: Location) -> Slot:
    return Slot(BANK_MEMORIES.index(location.memory), location.address // location.words)


class MicroeccTarget(Description, frozen=True, kw_only=True, dict=True):
    WIDTH_KEYS = ("data.element_bits", "data.word_bits")
    FIXED_LATENCIES = ("cycles.dispatch",)
    HAS_STREAMS = True

    alu: Literal["solinas", "montgomery"]
    program: Program
    data: Data
    fields: Fields
    classes: Classes
    opcodes: dict[str, Natural | Literal["none"]]
    map: MemoryMap
    reduction: Reduction | None = None
    cycles: Cycles

    @property
    def words_per_slot(self) -> int:
        return self.data.element_bits // self.data.word_bits

    @property
    def slot_bits(self) -> int:
        return self.data.element_bits

    def blank_memories(self) -> dict[str, Memory]:
        bank_depth = self.data.slots * self.words_per_slot
        return {
            PROGRAM: Memory(self.program.word_bits, [0] * self.program.depth),
            **{name: Memory(self.data.word_bits, [0] * bank_depth) for name in BANK_MEMORIES},
        }

    def location(self, slot: Slot) -> Location:
        words = self.words_per_slot
        return Location(BANK_MEMORIES[slot.bank], slot.number * words, words)

    def holds(self, location: Location) -> bool:
        if location.memory not in BANK_MEMORIES or not location.words:
            return False
        slot = slot_at(location)
        return self.location(slot) == location and not self.slot_objection(slot)

    def name_of(self, location: Location) -> str:
        return str(slot_at(location))

    @property
    def return_levels(self) -> int:
        return self.program.return_levels

    def usable_slots(self) -> list[Location]:
        return [self.location(Slot(bank, n)) for bank in (0, 1) for n in self.general_slots]

    def all_slots(self) -> list[Location]:
        return [self.location(Slot(bank, n)) for bank in (0, 1) for n in range(self.data.slots)]

    def require_field(self, field: Field, span: Span | None) -> None:
        from .setup import setup_data  # which needs this module

        setup_data(field, self, span)

    def has(self, opcode: Opcode) -> bool:
        return self.opcodes.get(opcode.name, ABSENT) != ABSENT

    def allows(self, result: int, a: int, b: int) -> bool:
        """The bank rule for arithmetic instructions."""
        return BANKS[result] + BANKS[a] + BANKS[b] not in self.data.forbidden_banks

    @cached_property
    def areas(self) -> dict[str, range]:
        """The slots that the ALU keeps for itself, the same in both banks."""
        areas: dict[str, range] = {}
        for name in ("modulus", "scratch", *_MAP_OF_ALU[self.alu]):
            place: int | Area | None = getattr(self.map, name)
            if place is None:
                message = f"a {self.alu} ALU needs `map.{name}`"
                raise Conflict(message, "give its place in data memory", "alu", "map")
            first, last = (place, place) if isinstance(place, int) else place
            areas[name] = range(first, last + 1)
        return areas

    @cached_property
    def general_slots(self) -> list[int]:
        reserved = {number for area in self.areas.values() for number in area}
        return [number for number in range(self.data.slots) if number not in reserved]

    @cached_property
    def command_fields(self) -> dict[str, BitField]:
        assert self.reduction
        word = "data.word_bits", self.data.word_bits
        return bit_fields(self.reduction.fields, "reduction.fields", *word)

    @cached_property
    def word_fields(self) -> dict[str, BitField]:
        absent = ["class"] if self.fields.class_ == ABSENT else []
        word = "program.word_bits", self.program.word_bits
        return bit_fields(self.fields, "fields", *word, absent)

    @cached_property
    def encodings(self) -> EncodingTable:
        encodings = [self._encoding(opcode) for opcode in Opcode if self.has(opcode)]
        return EncodingTable(encodings, ("classes", "fields.class"))

    def encode(self, instruction: Instruction) -> int:
        values = [part for slot in instruction.slots for part in slot]
        is_jump = instruction.opcode.form is Form.JUMP
        return self.encodings.encode(
            instruction.opcode.name, [instruction.target] if is_jump else values
        )

    def decode(self, word: int) -> Instruction | None:
        """The instruction that `word` spells, legal or not."""
        decoded = self.encodings.decode(word)
        if decoded is None:
            return None
        opcode, values = Opcode[decoded[0]], decoded[1]
        if opcode.form is Form.JUMP:
            return Instruction(opcode, target=values[0])
        return Instruction(opcode, tuple(map(Slot, values[::2], values[1::2])))

    def objection(self, instruction: Instruction) -> str | None:
        """Why the core cannot carry out `instruction`, if it cannot."""
        for slot in instruction.slots:
            if reason := self.slot_objection(slot):
                return reason
        if not 0 <= instruction.target < self.program.depth:
            return f"the jump leaves the {self.program.depth} words of program memory"
        banks = [slot.bank for slot in instruction.slots]
        if instruction.opcode.form is Form.ARITHMETIC and not self.allows(*banks):
            names = ", ".join(BANKS[bank] for bank in banks)
            return f"the bank rule forbids result and operands in banks {names}"
        return None

    def slot_objection(self, slot: Slot) -> str | None:
        if not 0 <= slot.number < self.data.slots:
            return f"there is no slot {slot}: a bank has {self.data.slots} slots"
        if slot.number in self.areas["scratch"]:
            return f"slot {slot} is the ALU's scratch space"
        return None

    def _encoding(self, opcode: Opcode) -> Encoding:
        fields, key = self.word_fields, f"opcodes.{opcode.name}"
        number = int(self.opcodes[opcode.name])
        fields["opcode"].require(number, f"opcode {number}", key)
        fixed = {fields["opcode"]: number}
        if "class" in fields:
            kind = "control" if opcode.form.is_control else "alu"
            fixed[fields["class"]] = getattr(self.classes, kind)
            fields["class"].require(fixed[fields["class"]], "the class", f"classes.{kind}")
        names = [
            name
            for role in opcode.form.value
            for name in ([role] if role == "target" else [f"{role}_bank", role])
        ]
        return Encoding(opcode.name, key, fixed, [fields[name] for name in names])

    def validate(self) -> None:
        self._validate_opcodes()
        self._validate_word()
        self._validate_data()
        self._validate_cycles()
        if self.alu == "solinas":
            self._validate_reduction()

    def _validate_opcodes(self) -> None:
        for name in self.opcodes:
            if name not in Opcode.__members__:
                hint = did_you_mean(name, Opcode.__members__)
                raise Conflict(f"unknown instruction `{name}`", hint, f"opcodes.{name}")
        optional = (Opcode.IN, Opcode.OUT) if self.alu == "montgomery" else OPTIONAL_OPCODES
        for opcode in Opcode:
            if opcode not in optional and not self.has(opcode):
                message = f"a core with a {self.alu} ALU needs the instruction {opcode.name}"
                raise Conflict(message, "give it a number", f"opcodes.{opcode.name}")

    def _validate_word(self) -> None:
        fields = self.word_fields
        for role in Form.ARITHMETIC.value:
            last = self.data.slots - 1
            fields[role].require(last, f"slot number {last}", "data.slots")
            bank = fields[f"{role}_bank"]
            if bank.width != 1:
                raise Conflict(f"`{bank.key}` must be one bit", "there are two banks", bank.key)
        last = self.program.depth - 1
        fields["target"].require(last, f"address {last}", "program.depth")
        _ = self.encodings

    def _validate_data(self) -> None:
        if self.data.element_bits % self.data.word_bits:
            hint = "make `data.element_bits` a multiple of `data.word_bits`"
            raise Conflict("an element is not a whole number of words", hint, *self.WIDTH_KEYS)
        for name, area in self.areas.items():
            if not area or area[-1] >= self.data.slots:
                message = f"`map.{name}` is not within the {self.data.slots} slots of a bank"
                hint = "move it; an area is written [first, last]"
                raise Conflict(message, hint, f"map.{name}", "data.slots")
        for (first, one), (second, other) in combinations(self.areas.items(), 2):
            if shared := set(one) & set(other):
                message = f"`map.{first}` and `map.{second}` overlap at slot {min(shared)}"
                raise Conflict(message, "move one of them", f"map.{first}", f"map.{second}")

    def _validate_cycles(self) -> None:
        required, optional = _COST_CASES[self.alu]
        for name, cost in (("mul", self.cycles.mul), ("add", self.cycles.add)):
            if isinstance(cost, int):
                continue
            for case in sorted(cost.keys() - {*required, *optional}):
                hint = did_you_mean(case, required + optional)
                key = f"cycles.{name}.{case}"
                raise Conflict(f"a {self.alu} ALU has no `{key}`", hint, key, "alu")
            for case in sorted(set(required) - cost.keys()):
                hint = f"add it, or give `cycles.{name}` as one number"
                raise Conflict(f"`cycles.{name}.{case}` is missing", hint, f"cycles.{name}")
        if self.cycles.integer is None and (self.has(Opcode.IADD) or self.has(Opcode.ISUB)):
            message = "IADD and ISUB have no latency"
            raise Conflict(message, "set `cycles.integer`", "opcodes.IADD", "opcodes.ISUB")

    def _validate_reduction(self) -> None:
        if self.reduction is None:
            hint = "copy it from `ucurve show microecc16`"
            raise Conflict("a solinas ALU needs a `reduction` table", hint, "alu")
        if 32 % self.data.word_bits:
            message = "fast reduction needs data words of 8, 16 or 32 bits"
            raise Conflict(message, "choose one of those widths", "data.word_bits")
        require_disjoint(list(self.command_fields.values()), "a reduction command")
