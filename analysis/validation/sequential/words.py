"""Turns the expressions of an instruction's meaning into terms.

An instruction's expression works on machine words, while the source works on field elements. An
operation of the ALU equals the field's operation only if enough of its operands are reduced, that
is, below the modulus. Where that is not proved, the result is an opaque term, and an open
obligation is recorded.
"""

from collections.abc import Mapping
from functools import cache

from ....fields import BinaryField, PrimeField
from ....isa.sequential.alu import ModularAlu
from ....isa.sequential.expressions import IN_FIELD, ON_NUMBERS, Expression, WordOperator, parts_of
from ....isa.sequential.generation import FIELD_SIZE, SECOND_MODULUS
from ...symbolic.terms import INTEGERS, Condition, Term, Value, bounds_of, is_below
from ..machine import SymbolicMachine
from .idioms import Computation, Idioms

_PLAIN = {
    *IN_FIELD,
    WordOperator.CONSTANT,
    WordOperator.VARIABLE,
    WordOperator.NOT,
    WordOperator.EQUAL,
    WordOperator.GREATER,
    WordOperator.BIT,
    WordOperator.REMAINDER,
}
"""An expression with only these operators is taken as it is, and not as part of an idiom."""


class WordTerms:
    """Evaluates expressions on terms. It takes the ALU to be set up rightly: see `setup.py`."""

    def __init__(self, machine: SymbolicMachine, unit: ModularAlu) -> None:
        self.unit = unit
        self._machine = machine
        self._algebra = machine.algebra
        self._word = (1 << machine.image.target.slot_bits) - 1
        self._reduced_on: dict[tuple[Value, int], Condition] = {}
        """The paths on which a value is known to lie below a modulus."""
        self._idioms = Idioms(machine, unit, self._is_reduced)

    def value(self, expression: Expression, operands: Mapping[str, Value]) -> Value:
        """The term for one of an instruction's results."""
        plain = computation = Computation(expression, operands)
        is_complete = _is_plain(expression)
        if not is_complete and (found := self._idioms.recognised(computation)):
            plain, is_complete = found
        exact = self._term(*plain)
        if isinstance(exact, Term) and exact in operands.values():
            # A copy is not refined. A replacement that equals it only in this arm of a branch would
            # make the arms differ when they merge.
            value = exact
        else:
            value = self._machine.result(exact, *operands.values())
        is_step = not is_complete and plain.expression.operator not in IN_FIELD
        if is_step or expression.is_bit:  # a flag may carry a borrow to the next instruction
            self._idioms.remember(value, computation)
        size = self._algebra.field.size
        is_element = plain.expression.operator in IN_FIELD and is_below(exact, size)
        if is_element and not is_below(value, size):  # the matched term has wider bounds
            self._note_reduced(value, size)
        return value

    def _term(self, expression: Expression, values: Mapping[str, Value]) -> Value:
        """The term for an expression, with these values for its variables."""
        terms: dict[Expression, Value] = {}
        for part in _parts(expression):
            operands = [terms[each] for each in part.operands]
            if part.detail == SECOND_MODULUS:
                terms[part] = int(self.unit.second_modulus)
            elif part.operator is WordOperator.VARIABLE and part.detail == FIELD_SIZE:
                terms[part] = self._algebra.field.size
            elif part.operator is WordOperator.VARIABLE:
                terms[part] = values[part.detail]
            elif part.operator in IN_FIELD and self._is_in_field(part, operands[2]):
                terms[part] = self._in_field(part, operands[0], operands[1])
            elif part.operator in IN_FIELD:
                terms[part] = self._on_residues(part, *operands)
            elif part.operator is WordOperator.CONSTANT:
                terms[part] = part.low
            elif any(isinstance(each, Term) for each in operands):
                terms[part] = self._on_words(part, operands, expression.operator in IN_FIELD)
            else:
                terms[part] = int(ON_NUMBERS[part.operator](*operands))
        return terms[expression]

    def _on_words(self, part: Expression, operands: list[Value], feeds_alu: bool) -> Value:
        """The term for an operation on integers. `feeds_alu` says that the ALU takes the result."""
        algebra, operator = self._algebra, part.operator
        a, b = operands[0], operands[-1]
        match operator:
            case WordOperator.ADD | WordOperator.SUBTRACT:
                return algebra.sum(
                    [(a, 1), (b, 1 if operator is WordOperator.ADD else -1)], INTEGERS
                )
            case WordOperator.MULTIPLY:
                return algebra.product([(a, 1), (b, 1)], INTEGERS)
            case WordOperator.EQUAL:
                return algebra.equal(a, b)
            case WordOperator.GREATER:
                return algebra.greater(a, b)
            case WordOperator.NOT:
                return algebra.negation(algebra.truth(a))
            case WordOperator.SELECT:
                return algebra.choice(algebra.truth(a), operands[1], b)
            case WordOperator.BIT:
                return algebra.bit(a, self._machine.result(b, b))
            case WordOperator.REMAINDER if isinstance(b, int):
                if is_below(a, b):
                    return a
                if feeds_alu and b >= algebra.field.size and self._is_reduced(a):
                    return a
                ring = PrimeField(b)
                return algebra.sum([(a, 1)], algebra.field if ring == algebra.field else ring)
        table = algebra.tabulated(lambda *row: int(ON_NUMBERS[operator](*row)), *operands)
        if table is not None:
            return table
        if operator is WordOperator.XOR:
            is_sum = isinstance(algebra.field, BinaryField)
            if is_sum and is_below(a, algebra.field.size) and is_below(b, algebra.field.size):
                return algebra.add(a, b)
            return algebra.xor(a, b, part.high)
        is_shift = operator is WordOperator.DIVIDE and part.operands[0].low >= 0
        if is_shift and isinstance(b, int) and b.bit_count() == 1:
            return algebra.slice(a, b.bit_length() - 1, part.high.bit_length())
        return algebra.opaque(operator, (part.low, part.high), *operands)

    def _is_in_field(self, operation: Expression, modulus: Value) -> bool:
        """Whether an operation of the ALU works modulo the field's own modulus."""
        if not operation.detail.names_modulus:
            return True
        return bool(self._machine.image.field) and modulus == self._algebra.field.size

    def _are_operands_reduced(self, operation: Expression, a: Value, b: Value, size: int) -> bool:
        """Whether enough of the operands are below the modulus. If not, notes an obligation."""
        algebra, needed = self._algebra, operation.detail.reduced_operands
        if needed == 0 or (needed == 1 and (is_below(a, size) or is_below(b, size))):
            return True
        unreduced = [x for x in (a, b) if not self._is_reduced(x, size)]
        if len(unreduced) <= 2 - needed:
            return True
        excess = algebra.negation(algebra.within(unreduced[0], size))
        self._machine.note_obligation("an operand may not be below the modulus", excess)
        return False

    def _on_residues(self, part: Expression, a: Value, b: Value, modulus: Value) -> Value:
        """The term for an operation of the ALU modulo another number than the field's."""
        algebra = self._algebra
        if isinstance(modulus, Term) or modulus < 3 or modulus % 2 == 0:
            self._machine.note_obligation("the modulus is not shown to be one odd number")
        elif self._are_operands_reduced(part, a, b, modulus):
            ring = algebra.ring(modulus)
            if part.operator is WordOperator.PRODUCT:
                unscale = ring.power(self._machine.image.target.radix(ring), -1)
                return algebra.product([(a, 1), (b, 1), (unscale, 1)], ring)
            return algebra.sum([(a, 1), (b, 1 if part.operator is WordOperator.SUM else -1)], ring)
        return algebra.opaque(part.operator, (0, self._word), a, b, modulus)

    def _in_field(self, part: Expression, a: Value, b: Value) -> Value:
        """The term for an operation of the ALU in the field."""
        machine, algebra = self._machine, self._algebra
        if (
            not self._are_operands_reduced(part, a, b, algebra.field.size)
            or not machine.image.field
        ):
            return algebra.opaque(part.operator, (0, self._word), a, b)
        if part.operator is WordOperator.PRODUCT:
            if machine.factor == 1:
                return algebra.multiply(a, b)
            return algebra.product(
                [(a, 1), (b, 1), (algebra.inverse(machine.factor), 1)], algebra.field
            )
        if b == 0 or (part.operator is WordOperator.SUM and self._cannot_wrap(a, b)):
            return algebra.sum([(a, 1), (b, 1)], INTEGERS)
        return algebra.add(a, b) if part.operator is WordOperator.SUM else algebra.subtract(a, b)

    def _cannot_wrap(self, a: Value, b: Value) -> bool:
        """Whether the sum of two values in the field is their sum as integers."""
        field, one, other = self._algebra.field, bounds_of(a), bounds_of(b)
        is_small = bool(one and other and one[1] + other[1] < field.size)
        return a == 0 or (is_small and isinstance(field, PrimeField))

    def _is_reduced(self, value: Value, modulus: int | None = None) -> bool:
        """Whether the value is below the modulus, by default the field's size, on this path."""
        algebra, path = self._algebra, self._machine.state.path
        size = modulus or algebra.field.size
        if is_below(value, size) or algebra.decided(self._reduced_on.get((value, size), 0), path):
            return True
        if is_reduced := self._machine.prover.implies(path, algebra.within(value, size)):
            self._note_reduced(value, size)
        return is_reduced

    def _note_reduced(self, value: Value, size: int) -> None:
        earlier = self._reduced_on.get((value, size), 0)
        self._reduced_on[value, size] = self._algebra.either(self._machine.state.path, earlier)


@cache
def _parts(expression: Expression) -> list[Expression]:
    return parts_of([expression])


@cache
def _is_plain(expression: Expression) -> bool:
    return all(part.operator in _PLAIN for part in _parts(expression))
