"""A target and a field, as the back end needs to see them."""

from itertools import product

from ...diagnostics import Span, UserError
from ...fields import Field
from ...isa.microecc.alu import Alu
from ...isa.microecc.instructions import Form, Instruction, Opcode, Slot
from ...isa.microecc.target import MicroeccTarget, slot_at
from ..backend import Traits
from ..placement import Placement

_COMMUTATIVE = (Opcode.ADD, Opcode.MUL, Opcode.IADD)
_USUAL_RATIO = 4
"""The additions that a product is taken to cost, where the field is not to matter."""
BANK_TRIPLES = list(product((0, 1), repeat=3))


class Machine:
    def __init__(
        self,
        target: MicroeccTarget,
        field: Field,
        field_span: Span,
        placement: Placement,
        is_generic: bool,
    ) -> None:
        self.target = target
        self.field = field
        self.placement = placement
        self.return_levels = target.return_levels - placement.levels
        usable = [slot_at(at) for at in target.usable_slots() if at not in placement.reserved]
        self.slots = [[slot for slot in usable if slot.bank == bank] for bank in (0, 1)]
        alu, slots = Alu.for_field(field, target, field_span), (Slot(0, 0),) * 3
        self.cycles = {opcode: alu.cycles(Instruction(opcode, slots)) for opcode in Opcode}
        self.is_montgomery = target.alu == "montgomery"
        self.has_integers = target.has(Opcode.IADD) and target.has(Opcode.ISUB)
        self.counting = (
            (Opcode.IADD, Opcode.ISUB) if self.has_integers else (Opcode.ADD, Opcode.SUB)
        )
        self.copies = [opcode for opcode in self.counting if self._copies_anywhere(opcode)]
        """Adding or subtracting zero copies; the integer forms suit more than field elements."""
        if not self.copies:
            message = f"the bank rule of {target.name} leaves no way to copy between some banks"
            raise UserError(message, hint="the compiler needs a looser `data.forbidden_banks`")
        slot_values = 1 << target.data.element_bits
        self.traits = Traits(
            name=target.name,
            words=target.program.depth - placement.origin,
            add_cycles=self.cycles[Opcode.ADD],
            multiply_cycles=self.cycles[Opcode.ADD] * _USUAL_RATIO
            if is_generic
            else self.cycles[Opcode.MUL],
            slot_bits=target.data.element_bits,
            integer_modulus=slot_values if self.has_integers else field.modulus,
            multiplies_integers=not self.has_integers,
            converts_below=slot_values if self.is_montgomery else field.modulus,
            shares_squarings=self.return_levels > 0
            and target.allows(0, 1, 1)
            and target.allows(1, 0, 0),
            is_generic=is_generic,
        )

    def _copies_anywhere(self, opcode: Opcode) -> bool:
        return all(
            any(self.permits(opcode, (result, source, zero)) for zero in (0, 1))
            for result, source in product((0, 1), repeat=2)
        )

    def permits(self, opcode: Opcode, banks: tuple[int, ...]) -> bool:
        """Whether the bank rule allows (result, a, b), perhaps with a and b exchanged."""
        if opcode.form is not Form.ARITHMETIC:
            return True
        result, a, b = banks
        allows = self.target.allows
        return allows(result, a, b) or (opcode in _COMMUTATIVE and allows(result, b, a))

    def ordered(self, opcode: Opcode, slots: tuple[Slot, ...]) -> Instruction:
        """The instruction, with its operands exchanged if only that satisfies the bank rule."""
        if opcode in _COMMUTATIVE and not self.target.allows(*(slot.bank for slot in slots)):
            slots = slots[0], slots[2], slots[1]
        return Instruction(opcode, slots)

    def stored(self, element: int) -> int:
        """A field element as data memory holds it."""
        if not self.is_montgomery:
            return element
        return self.field.multiply(element, self.target.radix(self.field))
