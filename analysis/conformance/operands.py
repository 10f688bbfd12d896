"""Chooses the values that the instructions of a test program read."""

from random import Random

from ...fields import Field
from ...isa import SequentialTarget
from ...isa.sequential.alu import Alu
from ...isa.sequential.expressions import IN_FIELD, Expression, WordOperator, variables_in
from ...isa.sequential.generation import SECOND_MODULUS
from ...isa.sequential.instructions import Opcode, Operand, Role
from ...isa.sequential.samples import edge_values

_WORD_BOUNDARIES = (7, 8, 15, 16, 31, 32, 63, 64)
"""The positions of the bits on either side of the usual word sizes."""


class OperandValues:
    """Edge values and random values for the operands of one target in one field."""

    def __init__(self, target: SequentialTarget, field: Field, random: Random) -> None:
        self._target = target
        self._field_size = field.size
        self._random = random
        self.second_modulus = 3  # a placeholder, unless data memory holds one
        # The modulus is odd and has the slot's top bit set, so that sums overflow the slot.
        if target.stores_second_modulus:
            top = 1 << target.slot_bits
            self.second_modulus = random.randrange(top // 2 + 1, top, 2)
        self._unit = Alu.for_field(field, target, second_modulus=self.second_modulus).unit()

    def edges(self, opcode: Opcode, operand: Operand) -> list[int]:
        """The values at which the operand is most likely to show a mistake."""
        highest = self._highest(opcode, operand)
        single_bits = [1 << n for n in _WORD_BOUNDARIES if 1 << n <= highest]
        size = min(map(self._size_of, opcode.meaning.moduli), default=self._field_size)
        return list(dict.fromkeys([*edge_values(highest, size), *single_bits]))

    def draw(self, opcode: Opcode, operand: Operand, others: list[int]) -> int:
        """A random value: that of another operand, an edge value, a short one, or any."""
        random = self._random
        highest = self._highest(opcode, operand)
        others = [value for value in others if value <= highest]
        kind = random.choice(("equal", "edge", "short", "any", "any"))
        if kind == "equal" and others:
            return random.choice(others)
        if kind == "edge":
            return random.choice(self.edges(opcode, operand))
        value = random.randint(0, highest)
        if kind == "short":
            value >>= random.randrange(highest.bit_length())
        return value

    def sets_bit(self, opcode: Opcode, values: dict[str, int], name: str) -> bool:
        """Whether the instruction sets a result bit, such as `LEGAL`, on these operands.

        A bit that the instruction does not have counts as set.
        """
        meaning = opcode.meaning
        if name not in meaning.results:
            return True
        results = meaning.function(self._unit, *(values.get(each, 0) for each in meaning.reads))
        return bool(dict(zip(meaning.results, results, strict=True))[name])

    def _highest(self, opcode: Opcode, operand: Operand) -> int:
        """The highest value to give the operand.

        It is below the modulus where the ALU's result is defined only for reduced operands.
        """
        if operand.role is Role.IMMEDIATE:
            return operand.values[-1]
        for part in opcode.meaning.parts:
            needs_reduced = part.operator in IN_FIELD and part.detail.reduced_operands
            if needs_reduced and operand.name in (each.detail for each in variables_in([part])):
                return self._size_of(part.operands[-1]) - 1
        return (1 << self._target.slot_bits) - 1

    def _size_of(self, modulus: Expression) -> int:
        """The number of residues of a modulus. Of a selection between two, the smaller counts."""
        if modulus.operator is WordOperator.SELECT:
            return min(map(self._size_of, modulus.operands[1:]))
        if modulus.detail == SECOND_MODULUS:
            return self.second_modulus
        return modulus.value or self._field_size
