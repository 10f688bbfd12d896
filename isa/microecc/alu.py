"""The ALU, bit for bit."""

import operator
from collections.abc import Callable
from functools import partial

from ...diagnostics import Span, brief
from ...fields import BinaryField, Field, PrimeField
from ..refusals import Fault, Unsupported
from . import montgomery, solinas
from .instructions import Form, Instruction, Opcode, Slot
from .setup import setup_banks, setup_data
from .target import MicroeccTarget

Operation = Callable[[int, int], int]

NAMED_PRIMES = {
    2**192 - 2**64 - 1: "p192",
    2**224 - 2**96 + 1: "p224",
    2**256 - 2**224 + 2**192 + 2**96 - 1: "p256",
    2**384 - 2**128 - 2**96 + 2**32 - 1: "p384",
}


class Alu:
    """The operations of a core whose data memory is seen through `read`.

    Each operation is built from the modulus and tables that memory holds at the time, so an
    `Alu` must be replaced when they change. In GF(p), `number` gives the results their type.
    """

    def __init__(
        self,
        target: MicroeccTarget,
        read: Callable[[Slot], int | None],
        number: Callable[[int], int] = int,
    ) -> None:
        self._target = target
        self._read = read
        self._number = number
        self._mask = (1 << target.data.element_bits) - 1
        self._operations: dict[tuple[Opcode, int, int], Operation] = {}
        self._cycles: dict[tuple[Opcode, int, int], int] = {}

    @staticmethod
    def for_field(field: Field, target: MicroeccTarget, span: Span | None = None) -> "Alu":
        data = setup_data(field, target, span)
        return Alu(target, lambda slot: data[slot.number])

    def operation(self, instruction: Instruction) -> Operation:
        key = _variant(instruction)
        if key not in self._operations:
            self._operations[key] = self._build(*key)
        return self._operations[key]

    def cycles(self, instruction: Instruction) -> int:
        key = _variant(instruction)
        if key not in self._cycles:
            self._cycles[key] = self._target.cycles.dispatch + self._latency(*key)
        return self._cycles[key]

    def _latency(self, opcode: Opcode, modulus_bank: int, table_bank: int) -> int:
        cycles = self._target.cycles
        if opcode.form.is_control:
            return 0
        if opcode.form is not Form.ARITHMETIC:
            return cycles.test if opcode.form is Form.TEST else cycles.io
        if opcode in (Opcode.IADD, Opcode.ISUB):
            return cycles.integer or 0
        cost = cycles.mul if opcode is Opcode.MUL else cycles.add
        if isinstance(cost, int):
            return cost
        field = self._field(modulus_bank)
        if self._target.alu == "montgomery":
            return cost["binary" if isinstance(field, BinaryField) else "prime"]
        if (name := NAMED_PRIMES.get(field.modulus, "")) in cost:
            return cost[name]
        return cost["base"] + (len(self._table(table_bank).commands) if opcode is Opcode.MUL else 0)

    def _build(self, opcode: Opcode, modulus_bank: int, table_bank: int) -> Operation:
        mask = self._mask
        match opcode:
            case Opcode.CGT:
                return operator.gt
            case Opcode.CEQ:
                return lambda a, b: not a ^ b
            case Opcode.BIT:
                index_mask = (1 << max(8, (self._target.data.element_bits - 1).bit_length())) - 1
                return lambda a, b: a >> (b & index_mask) & 1
            case Opcode.IADD:
                return lambda a, b: a + b & mask
            case Opcode.ISUB:
                return lambda a, b: a - b & mask
            case Opcode.MUL if self._target.alu == "solinas":
                return self._solinas_product(self._field(modulus_bank).modulus, table_bank)
            case Opcode.MUL:
                return self._montgomery_product(self._field(modulus_bank), table_bank)
            case _:
                return self._sum(self._field(modulus_bank), opcode)

    def _sum(self, field: Field, opcode: Opcode) -> Operation:
        p, mask = self._number(field.modulus), self._number(self._mask)
        if isinstance(field, BinaryField):
            return operator.xor
        if opcode is Opcode.ADD:
            return lambda a, b: total if (total := a + b) < p else total - p & mask
        return lambda a, b: a - b if a >= b else a - b + p & mask

    def _solinas_product(self, p: int, bank: int) -> Operation:
        table, word_bits = self._table(bank), self._target.data.word_bits
        add, mask = self._sum(PrimeField(p), Opcode.ADD), self._mask

        def by_table(product: int) -> int:
            emitted, leftover = table.fold(product, word_bits)
            return add(emitted & mask, table.correction(leftover))

        try:
            is_standard = p > 1 and table == solinas.derive(p, self._target)
        except Unsupported:
            is_standard = False
        modulus = self._number(p)
        shortcut_below = modulus * modulus if is_standard else 0
        return lambda a, b: c % modulus if (c := a * b) < shortcut_below else by_table(int(c))

    def _montgomery_product(self, field: Field, bank: int) -> Operation:
        target = self._target
        inverse = self._setting("inverse", bank) % (1 << target.data.word_bits)
        is_standard = (
            field.modulus % 2 == 1
            and field.size > 1
            and inverse == montgomery.inverse_word(field, target.data.word_bits)
        )
        word_by_word = partial(montgomery.multiply, field=field, inverse=inverse, target=target)
        if not is_standard:
            return word_by_word
        if isinstance(field, PrimeField):
            return montgomery.in_one_step(field, target, self._number)
        size, form = field.size, field.spread_form
        unscale = form.spread(field.power(target.radix(field), -1))

        def product(a: int, b: int) -> int:
            if a < size > b:
                scaled = form.multiply(form.spread(a), form.spread(b))
                return form.gather(form.multiply(scaled, unscale))
            return word_by_word(a, b)

        return product

    def _field(self, bank: int) -> Field:
        modulus = self._setting("modulus", bank)
        degree = self._setting("degree", bank) if self._target.alu == "montgomery" else 0
        if degree > self._target.data.element_bits:
            raise Fault(f"the degree slot holds {brief(degree)}, more than a slot's width")
        return BinaryField(modulus | 1 << degree) if degree else PrimeField(modulus)

    def _table(self, bank: int) -> solinas.Table:
        target, bits = self._target, self._target.data.word_bits
        stored = [self._read(Slot(bank, number)) for number in target.areas["corrections"]]
        pairs = zip(solinas.leftovers(target), stored, strict=True)
        corrections = {leftover: value for leftover, value in pairs if value is not None}
        commands: list[solinas.Command] = []
        for offset in range(len(target.areas["commands"])):
            packed = self._setting("commands", bank, offset)
            for position in range(0, target.data.element_bits, bits):
                commands.append(solinas.Command.decode(packed >> position, target))
                if commands[-1].end_of_table:
                    return solinas.Table(tuple(commands), corrections)
        raise Fault("the reduction commands have no end-of-table mark")

    def _setting(self, area: str, bank: int, offset: int = 0) -> int:
        slot = Slot(bank, self._target.areas[area][offset])
        value = self._read(slot)
        if value is None:
            raise Fault(
                f"the ALU reads its {area} from {slot}, which was never written: "
                "name the field with `.curve` or `.prime`"
            )
        return value


def _variant(instruction: Instruction) -> tuple[Opcode, int, int]:
    if instruction.opcode.form is not Form.ARITHMETIC:
        return instruction.opcode, 0, 0
    return instruction.opcode, *setup_banks(*[slot.bank for slot in instruction.slots])
