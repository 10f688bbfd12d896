"""Checks the ALU's set-up: the modulus and the tables that the ALU reads from data memory.

The checks test the properties that make the ALU compute in the field. They do not compare with the
compiler's tables, so any correct tables pass.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ....fields import BinaryField, Field, carryless_product
from ....isa import SequentialTarget
from ....isa.sequential.expressions import WordOperator
from ....isa.sequential.instructions import Instruction, Slot
from ....isa.sequential.setup import setup_banks
from ....isa.sequential.solinas import ReductionCommand, leftovers


def flaws_in(
    slots: Mapping[Slot, int], target: SequentialTarget, field: Field, used: Iterable[Instruction]
) -> list[str]:
    """What is wrong with the set-up in the banks from which the `used` instructions read it."""
    modulus_banks: set[str] = set()
    table_banks: set[str] = set()
    for instruction in used:
        modulus_bank, table_bank = setup_banks(target, instruction)
        modulus_banks.add(modulus_bank)
        if WordOperator.PRODUCT in instruction.opcode.meaning.operators:
            table_banks.add(table_bank)

    table_flaws = _inverse_flaws if target.alu == "montgomery" else _reduction_flaws
    flaws: list[str] = []
    for bank in modulus_banks:
        flaws += _modulus_flaws(slots, target, field, bank)
    for bank in table_banks:
        flaws += table_flaws(slots, target, field, bank)
    return sorted(flaws)


def flaws_of_second_modulus(slots: Mapping[Slot, int], target: SequentialTarget) -> list[str]:
    """What is wrong with `p2` and its inverse. All banks must agree with the first."""
    (number,), (inverse,) = target.areas["second_modulus"], target.areas["second_inverse"]
    first = Slot(target.data.banks[0], number)
    modulus = slots.get(first, 0)
    flaws: list[str] = []
    for bank in target.data.banks:
        if slots.get(Slot(bank, number)) != modulus:
            flaws.append(f"{Slot(bank, number)} and {first} do not hold one second modulus")
        if (slots.get(Slot(bank, inverse), 0) * modulus + 1) % (1 << target.data_word_bits):
            flaws.append(f"{Slot(bank, inverse)} does not hold -1/p2")
    return flaws


def _modulus_flaws(
    slots: Mapping[Slot, int], target: SequentialTarget, field: Field, bank: str
) -> Iterator[str]:
    degree = field.bits if isinstance(field, BinaryField) else 0
    slot = Slot(bank, target.areas["modulus"][0])
    modulus = slots.get(slot, 0)
    if degree:
        modulus |= 1 << degree  # a polynomial's leading term need not be stored
    if modulus != field.modulus:
        yield f"{slot} does not hold the field's modulus"
    if target.alu == "montgomery":
        slot = Slot(bank, target.areas["degree"][0])
        if slots.get(slot) != degree:
            yield f"{slot} does not hold {degree}, which selects the field"
    elif degree:
        yield "the ALU has no binary fields"


def _inverse_flaws(
    slots: Mapping[Slot, int], target: SequentialTarget, field: Field, bank: str
) -> Iterator[str]:
    slot = Slot(bank, target.areas["inverse"][0])
    word = slots.get(slot, 0)
    if isinstance(field, BinaryField):
        rest = carryless_product(word, field.modulus) ^ 1
    else:
        rest = word * field.modulus + 1
    if rest % (1 << target.data_word_bits):
        yield f"{slot} does not hold -1/modulus"


def _reduction_flaws(
    slots: Mapping[Slot, int], target: SequentialTarget, field: Field, bank: str
) -> Iterator[str]:
    """The flaws of a Solinas reduction's commands and corrections.

    The commands give a linear form in the product's words, which must equal the product modulo p.
    Each carry that this form can leave beyond its width needs the right correction.
    """
    p, bits, area = field.modulus, target.data_word_bits, target.areas["commands"]
    commands = f"the reduction commands in {bank}{area[0]} to {bank}{area[-1]}"
    form = _linear_form(_commands(slots, target, bank), bits)
    if form is None:
        yield f"{commands} have no end"
        return
    weights, width = form
    largest_product = (p - 1) ** 2
    words = range((largest_product.bit_length() + bits - 1) // bits)
    if width > target.slot_bits or any((weights.get(w, 0) - (1 << w * bits)) % p for w in words):
        yield f"{commands} do not reduce modulo p"
        return

    extremes = [weights[w] * min((1 << bits) - 1, largest_product >> w * bits) for w in words]
    lowest, highest = sum(x for x in extremes if x < 0), sum(x for x in extremes if x > 0)
    places = dict(zip(leftovers(target), target.areas["corrections"], strict=True))
    for leftover in range(lowest >> width, (highest >> width) + 1):
        if leftover not in places:
            yield f"{commands} may need correction {leftover}, which has no slot"
            return
        slot = Slot(bank, places[leftover])
        correction = slots.get(slot, 2 * p)  # a missing one is too large
        if (correction - (leftover << width)) % p or (1 << width) + correction > 2 * p:
            yield f"{slot} does not hold correction {leftover} of the reduction"


def _linear_form(
    commands: Iterable[ReductionCommand], word_bits: int
) -> tuple[dict[int, int], int] | None:
    """The weight that the commands give each word of a product, and the result's width in bits.

    Gives None if no command ends the table.
    """
    weights: dict[int, int] = defaultdict(int)
    position = 0
    for command in commands:
        # The fields are used as numbers, since a target file may make them wider than one bit.
        sign = 1 - 2 * command.subtract_ii
        if command.use_i:
            weights[command.i] += 1 << position
        if command.use_ii:
            weights[command.ii] += sign << position
        if command.end_of_word:
            position += word_bits
        if command.end_of_table:
            return weights, position
    return None


def _commands(
    slots: Mapping[Slot, int], target: SequentialTarget, bank: str
) -> Iterator[ReductionCommand]:
    for number in target.areas["commands"]:
        for position in range(0, target.slot_bits, target.data_word_bits):
            yield ReductionCommand.decode(slots.get(Slot(bank, number), 0) >> position, target)
