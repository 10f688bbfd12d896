"""The slots and the ALU of a sequential core, on terms. The ALU's errata are not modelled.

The ALU's *set-up* is the constants that it reads from data memory, such as the modulus.
"""

from collections.abc import Mapping
from math import prod

from ....fields import PrimeField
from ....isa import Image, Location, SequentialTarget
from ....isa.sequential.alu import Alu
from ....isa.sequential.expressions import Expression, WordOperator
from ....isa.sequential.generation import SECOND_MODULUS, SET_UP
from ....isa.sequential.instructions import Instruction, Slot
from ....isa.sequential.meaning import LEGAL
from ....isa.sequential.memory import initial_slots
from ....isa.sequential.pipeline import Action
from ....isa.sequential.target import slot_at
from ...symbolic.prover import Prover
from ...symbolic.terms import Term, Value
from ..machine import CannotFollow, Cell, SymbolicMachine
from .setup import flaws_in, flaws_of_second_modulus
from .words import WordTerms


class DatapathMachine(SymbolicMachine):
    """Computes and stores the results of instructions. A subclass adds the control."""

    def __init__(self, image: Image[SequentialTarget], prover: Prover) -> None:
        self._slots = initial_slots(image)
        super().__init__(image, prover)
        self._target = target = image.target
        self._alu = Alu(target, image.field, self._slots.get)
        self._used: set[Instruction] = set()
        """The instructions that have run and need the ALU to be set up."""
        self._some_product = self.algebra.symbol(None, secret=True)
        """What a product leaves in the ALU's scratch space, which no instruction can read."""
        if target.is_montgomery:
            self.factor = target.radix(self.algebra.field)
        self._words = WordTerms(self, self._alu.unit())

    def _initial_cells(self) -> dict[Cell, int]:
        return {**self._slots}

    def cell_at(self, location: Location) -> Cell:
        return slot_at(location)

    def has_multiplier(self, modulus: int) -> bool:
        if self._words.unit.set_up.get(SECOND_MODULUS) == modulus:
            return True
        for opcode in self._target.instruction_set.values():
            if WordOperator.PRODUCT in opcode.meaning.operators and any(
                _may_be(each, modulus) for each in opcode.meaning.moduli
            ):
                return True
        return self.algebra.field == PrimeField(modulus)

    def flaws(self) -> list[str]:
        if self._target.alu == "ideal":
            return []
        flaws = flaws_in(self._slots, self._target, self.algebra.field, self._used)
        if self._target.stores_second_modulus and any(i.opcode.meaning.moduli for i in self._used):
            flaws += flaws_of_second_modulus(self._slots, self._target)
        return flaws

    def _results(self, instruction: Instruction, operands: Mapping[str, Value]) -> dict[str, Value]:
        """An instruction's results by name. Nothing is stored yet, so the step may still fork."""
        meaning = instruction.opcode.meaning
        # The instruction only stores a unit's result, which was computed when the unit started.
        if instruction.opcode.stores:
            return dict(zip(meaning.results, operands.values(), strict=True))
        if any(isinstance(value, Term) for value in operands.values()):
            return {
                name: self._words.value(each, operands) for name, each in meaning.results.items()
            }
        numbers = meaning.function(self._alu.unit(instruction), *operands.values())
        results: dict[str, Value] = dict(zip(meaning.results, map(int, numbers), strict=True))
        return results | {
            name: self.result(results[name], *operands.values()) for name in meaning.writes
        }

    def _commit(
        self, instruction: Instruction, operands: Mapping[str, Value], results: Mapping[str, Value]
    ) -> None:
        """Stores an instruction's results, and notes an obligation for what it requires."""
        opcode = instruction.opcode
        if isinstance(instruction, Action):
            # Starting a unit moves its earlier results one stage down its pipeline.
            for older, newer in instruction.shifts:
                self.state.cells.pop(older, None)
                if newer in self.state.cells:
                    self.state.cells[older] = self.state.cells[newer]
        if LEGAL in results:
            is_illegal = self.algebra.negation(self.algebra.truth(results[LEGAL]))
            self.note_obligation(f"what {opcode.name} requires may not hold", is_illegal)
        if opcode.meaning.uses_field:
            self._use_alu(instruction, operands)
        for name, cell in zip(opcode.meaning.writes, instruction.written, strict=True):
            self._store(cell, results[name])

    def _use_alu(self, instruction: Instruction, operands: Mapping[str, Value]) -> None:
        """Notes that the instruction needs the set-up, and what it leaves in the scratch space."""
        self._used.add(instruction)
        meaning = instruction.opcode.meaning
        is_product = WordOperator.PRODUCT in meaning.operators
        on_integers = meaning.moduli or isinstance(self.algebra.field, PrimeField)
        if is_product and on_integers and "scratch" in self._target.areas:
            numbers = [value for value in operands.values() if isinstance(value, int)]
            product = prod(numbers) if len(numbers) == len(operands) else self._some_product
            self.write(Slot(instruction.slots[0].bank, self._target.areas["scratch"][0]), product)

    def _store(self, cell: Cell, value: Value) -> None:
        if isinstance(cell, Slot) and cell.number in self._target.alu_numbers:
            raise CannotFollow(f"it writes to {cell}, which sets up the ALU")
        self.write(cell, value)


def _may_be(modulus: Expression, number: int) -> bool:
    """Whether an instruction's operands can make its modulus this number.

    A modulus that comes from the ALU's set-up does not count.
    """
    if modulus.operator is WordOperator.SELECT:
        return any(_may_be(arm, number) for arm in modulus.operands[1:])
    return modulus.detail not in SET_UP and modulus.low <= number <= modulus.high
