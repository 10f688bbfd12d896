"""A core that runs one instruction at a time: its memories, its instructions and their timing."""

from collections.abc import Sequence
from functools import cached_property

from ...fields import Field
from ..memory import PROGRAM, Location, Memory
from .definitions import read_opcode
from .expressions import variables_in
from .instructions import Instruction, Opcode, Slot
from .meaning import Control
from .pipeline import Pipeline
from .setup import setup_violation
from .tables import ABSENT, BankChoice, SequentialTables
from .units import whole_operations
from .words import WordLayout


def memory_of(bank: str) -> str:
    """The name of the memory that is that bank."""
    return f"data_{bank.lower()}"


def slot_at(location: Location) -> Slot:
    """The slot that lies at a location in data memory."""
    return Slot(location.memory[-1].upper(), location.address // location.words)


class SequentialTarget(SequentialTables, frozen=True, kw_only=True, dict=True):
    """A target file's tables, together with the instruction set that is built from them."""

    ENGINE = "sequential"
    HAS_STREAMS = True

    # Storage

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
    def mode_registers(self) -> frozenset[str]:
        """The core's registers that choose the modulus of an instruction, or hold it."""
        moduli = [m for opcode in self.instruction_set.values() for m in opcode.meaning.moduli]
        return frozenset(each.detail for each in variables_in(moduli)).intersection(self.registers)

    def field_violation(self, field: Field) -> str | None:
        return setup_violation(field, self)

    # Instructions

    @cached_property
    def instruction_set(self) -> dict[str, Opcode]:
        """The instructions that the core has, by mnemonic."""
        present = (name for name in self.instructions if self.number_of(name) != ABSENT)
        return {name: read_opcode(self, name) for name in present}

    @cached_property
    def operations(self) -> dict[str, Opcode]:
        """The instructions as the compiler selects them: a start and its store count as one."""
        return whole_operations(self.instruction_set, self._cycles_until_store)

    @property
    def has_units(self) -> bool:
        return bool(self.units)

    @property
    def has_bundles(self) -> bool:
        """Whether a word may hold several instructions."""
        return False

    @cached_property
    def pipeline(self) -> Pipeline:
        """The timing of the functional units, as the hardware has it."""
        return self.pipeline_for(is_cautious=False)

    def pipeline_for(self, is_cautious: bool) -> Pipeline:
        """The timing of the functional units; see `Pipeline` for `is_cautious`."""
        return Pipeline(self.units, is_cautious=is_cautious)

    def cycles_of(self, opcodes: Sequence[Opcode]) -> int:
        """The cycles of a word with these instructions, if it does not stall.

        Their latencies must not depend on the field.
        """
        cycles = self.dispatch_cycles
        for opcode in opcodes:
            assert isinstance(opcode.cycles, int)
            cycles += opcode.cycles
        return cycles

    def cycles_alone(self, start: Opcode) -> int:
        """The cycles of a word that only starts a unit."""
        return self.cycles_of([start])

    def _cycles_until_store(self, start: Opcode) -> int:
        return max(self.units[start.starts].latency, self.cycles_alone(start))

    @cached_property
    def register_bits(self) -> dict[str, int]:
        """The width of everything that holds a value outside data memory, by name."""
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
        """What the host loads before the first job. Unlike a fixed value, it can be overwritten."""
        return {}

    @property
    def errata(self) -> list[str]:
        return [name for name in self.instruction_set if self.instructions[name].exactly]

    @cached_property
    def words(self) -> WordLayout:
        return WordLayout(self, self.instruction_set, self.has_bundles)

    def encode(self, instruction: Instruction) -> int:
        return self.words.encode(instruction)

    def decode(self, word: int) -> Instruction | None:
        return self.words.decode(word)

    def destination(self, instruction: Instruction, address: int) -> int | None:
        """The address that an instruction at `address` jumps to; None if it has no target."""
        if (operand := instruction.opcode.target) is None:
            return None
        given = instruction.operand(operand.name)
        assert isinstance(given, int)
        if operand.is_relative:
            return (address + self.branches.counted_from + given) % self.program.depth
        return given

    def target_value(self, opcode: Opcode, address: int, destination: int) -> int | None:
        """The operand that takes a jump at `address` to `destination`; None if that is too far."""
        assert opcode.target
        if opcode.target.is_relative:
            destination -= address + self.branches.counted_from
        return destination if destination in opcode.target.values else None

    def forbidden_destinations(self, last: int) -> set[int]:
        """The addresses that no jump may go to, if the program ends at `last`."""
        return {last if each == "last" else each for each in self.branches.forbidden}

    # What is legal

    def violation(self, instruction: Instruction) -> str | None:
        """Why the core cannot carry out `instruction`, if it cannot."""
        opcode = instruction.opcode
        banks: BankChoice = {}
        for operand, given in zip(opcode.operands, instruction.operands, strict=True):
            if isinstance(given, Slot):
                if reason := self.slot_violation(given, operand in opcode.results):
                    return reason
                banks[operand.name] = given.bank
                continue
            is_address = operand is opcode.target and not operand.is_relative
            if is_address and given >= self.program.depth:
                return f"the jump leaves the {self.program.depth} words of program memory"
        return self.bank_violation(opcode, banks)
