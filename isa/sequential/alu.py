"""Bit-exact models of the ALU operations that a `does` calls `sum`, `difference` and `product`.

A target has one of three ALUs. An `ideal` ALU simply computes in the field. A `solinas` or a
`montgomery` ALU reads its *set-up*, the modulus and the constants for reduction, from data memory,
and computes wrong results if that set-up is wrong.

In this module a *unit* is a `ModularAlu`, and not one of the functional units of `pipeline.py`.
"""

import operator
from collections.abc import Callable
from functools import cached_property, partial

from ...diagnostics import Span, brief
from ...fields import BinaryField, Field, PrimeField
from ..refusals import Fault, UnsupportedField
from ..remedies import require_field
from . import montgomery, solinas
from .expressions import WordOperator
from .generation import FIELD_SIZE, SECOND_MODULUS
from .instructions import Instruction, Opcode, Slot
from .setup import second_setup_data, setup_banks, setup_data
from .target import SequentialTarget

Operation = Callable[[int, int], int]

NAMED_PRIMES = {
    2**192 - 2**64 - 1: "p192",
    2**224 - 2**96 + 1: "p224",
    2**256 - 2**224 + 2**192 + 2**96 - 1: "p256",
    2**384 - 2**128 - 2**96 + 2**32 - 1: "p384",
}
"""The primes for which a table of cycles may have an entry of its own."""


class Alu:
    """The arithmetic of a core. `read` gives the value in a slot, or None if it was never written.

    An ideal ALU works in `field`. The other kinds read their set-up when it is first needed, and
    keep it, so an `Alu` must be replaced when those slots change. `number` converts the constants
    of GF(p), so that a caller can compute with GMP's integers.
    """

    def __init__(
        self,
        target: SequentialTarget,
        field: Field | None,
        read: Callable[[Slot], int | None],
        number: Callable[[int], int] = int,
    ) -> None:
        self.target = target
        self.field = PrimeField(target.modulus) if target.modulus else field
        self.read = read
        self.number = number
        self._units: dict[tuple[str, str], ModularAlu] = {}

    @staticmethod
    def for_field(
        field: Field, target: SequentialTarget, span: Span | None = None, second_modulus: int = 3
    ) -> "Alu":
        """An ALU that is set up rightly for a field, and for `second_modulus` if it stores one."""
        require_field(target, field, span)
        data = setup_data(field, target)
        if target.stores_second_modulus:
            data |= second_setup_data(second_modulus, target)
        return Alu(target, field, lambda slot: data[slot.number])

    def unit(self, instruction: Instruction | None = None) -> "ModularAlu":
        """The ALU with the set-up that this instruction reads.

        Each bank has a copy of the set-up, and the instruction's operands decide which copies are
        read; see `setup_banks`.
        """
        banks = setup_banks(self.target, instruction)
        if banks not in self._units:
            self._units[banks] = ModularAlu(self, *banks)
        return self._units[banks]

    def cycles(self, instruction: Instruction) -> int:
        """The cycles of an instruction, without what a taken branch adds."""
        return self.unit(instruction).cycles(instruction.opcode)


class ModularAlu:
    """The ALU with one modulus, which it reads from `modulus_bank`; its tables are in `table_bank`.

    `sum`, `difference` and `product` are closures that are made once, since they are in the
    simulator's inner loop.
    """

    _inverse_area = "inverse"
    """The area of data memory that holds -1/modulus, for a Montgomery product."""

    def __init__(self, alu: Alu, modulus_bank: str, table_bank: str) -> None:
        self._alu = alu
        self._target = alu.target
        self._modulus_bank = modulus_bank
        self._table_bank = table_bank
        self._mask = (1 << alu.target.slot_bits) - 1
        self._others: dict[int, ModularAlu] = {}

    def modulo(self, modulus: int) -> "ModularAlu":
        """The unit that works modulo this number, for a `does` such as `sum(a, b, m)`."""
        if modulus not in self._others:
            self._others[modulus] = self._unit_for(int(modulus))
        return self._others[modulus]

    def _unit_for(self, modulus: int) -> "ModularAlu":
        if self._is_second(modulus) or modulus != self.field.size:
            return _ResidueUnit(self._alu, self._modulus_bank, self._table_bank, modulus)
        return self

    def _is_second(self, modulus: int) -> bool:
        return modulus == self.set_up.get(SECOND_MODULUS)

    @cached_property
    def set_up(self) -> dict[str, int]:
        """The values of the variables for `p`, and for `p2` if data memory holds it."""
        values = {FIELD_SIZE: self.field.size}
        if self._target.stores_second_modulus:
            slot = Slot(self._modulus_bank, self._target.areas["second_modulus"][0])
            if (modulus := self._alu.read(slot)) is not None:
                values[SECOND_MODULUS] = int(modulus)
        return values

    def cycles(self, opcode: Opcode) -> int:
        """The cycles of an opcode in this field, including the `cycles.dispatch` of every word."""
        cost, dispatch = opcode.cycles, self._target.dispatch_cycles
        if isinstance(cost, int):
            return dispatch + cost
        if self._target.alu != "solinas":
            return dispatch + cost["binary" if isinstance(self.field, BinaryField) else "prime"]
        if (name := NAMED_PRIMES.get(self.field.modulus, "")) in cost:
            return dispatch + cost[name]
        if WordOperator.PRODUCT in opcode.meaning.operators:
            return dispatch + cost["base"] + len(self._table.commands)
        return dispatch + cost["base"]

    @cached_property
    def field(self) -> Field:
        """The field that the ALU works in. Raises `Fault` if it is not set up for one."""
        target, bank = self._target, self._modulus_bank
        if target.alu == "ideal":
            if self._alu.field is None:
                raise Fault("the instruction needs a field: name it with `.curve` or `.prime`")
            return self._alu.field
        modulus = self._setting("modulus", bank)
        degree = self._setting("degree", bank) if target.alu == "montgomery" else 0
        if degree > target.slot_bits:
            raise Fault(f"the degree slot holds {brief(degree)}, more than a slot's width")
        return BinaryField(modulus | (1 << degree)) if degree else PrimeField(modulus)

    @cached_property
    def size(self) -> int:
        """The value of `p` in a `does`: the number of the field's elements."""
        if self.field.size == 0:
            raise Fault("the modulus is 0")
        return self._alu.number(self.field.size)

    @cached_property
    def second_modulus(self) -> int:
        """The value of `p2` in a `does`, as data memory holds it."""
        return self._alu.number(self._setting("second_modulus", self._modulus_bank))

    @cached_property
    def sum(self) -> Operation:
        if isinstance(self.field, BinaryField):
            return operator.xor
        p, mask = map(self._alu.number, (self.field.modulus, self._mask))

        def add(a: int, b: int) -> int:
            total = a + b
            return total if total < p else (total - p) & mask

        return add

    @cached_property
    def difference(self) -> Operation:
        if isinstance(self.field, BinaryField):
            return operator.xor
        p, mask = map(self._alu.number, (self.field.modulus, self._mask))
        return lambda a, b: a - b if a >= b else (a - b + p) & mask

    @cached_property
    def product(self) -> Operation:
        if self._target.alu == "solinas":
            return self._solinas_product()
        if self._target.alu == "montgomery":
            return self._montgomery_product()
        field = self.field
        unscale = field.power(self._target.radix(field), -1)
        if isinstance(field, BinaryField):

            def binary_product(a: int, b: int) -> int:
                scaled = field.multiply(field.element(int(a)), field.element(int(b)))
                return field.multiply(scaled, unscale)

            return binary_product
        p = self._alu.number(field.modulus)
        if unscale == 1:
            return lambda a, b: a * b % p
        return lambda a, b: a * b * unscale % p

    def _solinas_product(self) -> Operation:
        """The product of a `solinas` ALU: by the stored table, or by `%` where that is equal."""
        p, table, word_bits = self.field.modulus, self._table, self._target.data_word_bits
        add, mask = self.sum, self._mask

        def by_table(product: int) -> int:
            emitted, leftover = table.fold(product, word_bits)
            return add(emitted & mask, table.correction(leftover))

        try:
            is_standard = p > 1 and table == solinas.derive(p, self._target)
        except UnsupportedField:
            is_standard = False
        modulus = self._alu.number(p)
        # `derive` shows that its table reduces every product below p^2, and `%` is far faster.
        shortcut_below = modulus * modulus if is_standard else 0

        def product(a: int, b: int) -> int:
            whole = a * b
            return whole % modulus if whole < shortcut_below else by_table(int(whole))

        return product

    def _montgomery_product(self) -> Operation:
        """The product of a `montgomery` ALU.

        If the stored inverse suits the modulus, a faster method gives the same bits. Otherwise the
        datapath is followed word by word, to give the same wrong result as the hardware.
        """
        target, field = self._target, self.field
        inverse = self._setting(self._inverse_area, self._table_bank) % (1 << target.data_word_bits)
        is_standard = (
            field.modulus % 2 == 1
            and field.size > 1
            and inverse == montgomery.inverse_word(field, target.data_word_bits)
        )
        word_by_word = partial(montgomery.multiply, field=field, inverse=inverse, target=target)
        if not is_standard:
            return word_by_word
        if isinstance(field, PrimeField):
            return montgomery.in_one_step(field, target, self._alu.number)
        assert isinstance(field, BinaryField)
        size, form = field.size, field.spread_form
        unscale = form.spread(field.power(target.radix(field), -1))

        def product(a: int, b: int) -> int:
            if a < size and b < size:
                scaled = form.multiply(form.spread(a), form.spread(b))
                return form.gather(form.multiply(scaled, unscale))
            return word_by_word(a, b)

        return product

    @cached_property
    def _table(self) -> solinas.Table:
        """The table of fast reduction as data memory holds it, even if that table is wrong."""
        target, bits, bank = self._target, self._target.data_word_bits, self._table_bank
        stored = [self._alu.read(Slot(bank, number)) for number in target.areas["corrections"]]
        pairs = zip(solinas.leftovers(target), stored, strict=True)
        corrections = {leftover: value for leftover, value in pairs if value is not None}
        commands: list[solinas.ReductionCommand] = []
        for offset in range(len(target.areas["commands"])):
            packed = self._setting("commands", bank, offset)
            for position in range(0, target.slot_bits, bits):
                commands.append(solinas.ReductionCommand.decode(packed >> position, target))
                if commands[-1].end_of_table:
                    return solinas.Table(tuple(commands), corrections)
        raise Fault("the reduction commands have no end-of-table mark")

    def _setting(self, area: str, bank: str, offset: int = 0) -> int:
        """The value in a slot of one of the ALU's areas. Raises `Fault` if there is none."""
        slot = Slot(bank, self._target.areas[area][offset])
        value = self._alu.read(slot)
        if value is None:
            remedy = "name the field with `.curve` or `.prime`"
            if area.startswith("second"):
                remedy = "name it with `.curve` or `.second_modulus`"
            what = area.replace("_", " ")
            raise Fault(f"the ALU reads its {what} from {slot}, which was never written: {remedy}")
        return value


class _ResidueUnit(ModularAlu):
    """The ALU on integers modulo something other than the field's modulus."""

    _inverse_area = "second_inverse"

    def __init__(self, alu: Alu, modulus_bank: str, table_bank: str, modulus: int) -> None:
        super().__init__(alu, modulus_bank, table_bank)
        if alu.target.alu == "ideal" and (modulus < 3 or modulus % 2 == 0):
            raise Fault(f"the modulus is {brief(modulus)}, and must be odd and at least 3")
        self.field = PrimeField(modulus)
