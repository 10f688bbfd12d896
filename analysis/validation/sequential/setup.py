"""Checks that what the ALU reads from data memory makes it compute in the field.

It does not derive the tables again: any that work will pass.
"""

from collections.abc import Iterator, Mapping, Sequence

from ....fields import BinaryField, Field, carryless_product
from ....isa import SequentialTarget
from ....isa.sequential.instructions import Slot
from ....isa.sequential.solinas import ReductionCommand, leftovers


def flaws_in(
    slots: Mapping[Slot, int],
    target: SequentialTarget,
    field: Field,
    uses: Sequence[tuple[bool, str, str]],
) -> list[str]:
    """Each of `uses` is an instruction that runs: whether it multiplies, and its `setup_banks`."""
    checks = [_modulus(slots, target, field, bank) for bank in {use[1] for use in uses}]
    multiplier = _inverse if target.alu == "montgomery" else _reduction
    tables = {bank for multiplies, _, bank in uses if multiplies}
    checks += [multiplier(slots, target, field, bank) for bank in tables]
    return sorted(flaw for check in checks for flaw in check)


def flaws_of_second_modulus(slots: Mapping[Slot, int], target: SequentialTarget) -> list[str]:
    """The validator takes `p2` from the first bank, so all must agree with that."""
    (number,), (inverse,) = target.areas["second_modulus"], target.areas["second_inverse"]
    first = Slot(target.data.banks[0], number)
    modulus, flaws = slots.get(first, 0), list[str]()
    for bank in target.data.banks:
        if slots.get(Slot(bank, number)) != modulus:
            flaws.append(f"{Slot(bank, number)} and {first} do not hold one second modulus")
        if (slots.get(Slot(bank, inverse), 0) * modulus + 1) % (1 << target.data_word_bits):
            flaws.append(f"{Slot(bank, inverse)} does not hold -1/p2")
    return flaws


def _modulus(
    slots: Mapping[Slot, int], target: SequentialTarget, field: Field, bank: str
) -> Iterator[str]:
    degree = field.bits if isinstance(field, BinaryField) else 0
    slot = Slot(bank, target.areas["modulus"][0])
    if slots.get(slot, 0) | (degree and 1 << degree) != field.modulus:
        yield f"{slot} does not hold the field's modulus"
    if target.alu == "montgomery":
        if slots.get(slot := Slot(bank, target.areas["degree"][0])) != degree:
            yield f"{slot} does not hold {degree}, which selects the field"
    elif degree:
        yield "the ALU has no binary fields"


def _inverse(
    slots: Mapping[Slot, int], target: SequentialTarget, field: Field, bank: str
) -> Iterator[str]:
    slot = Slot(bank, target.areas["inverse"][0])
    word = slots.get(slot, 0)
    is_binary = isinstance(field, BinaryField)
    rest = carryless_product(word, field.modulus) ^ 1 if is_binary else word * field.modulus + 1
    if rest % (1 << target.data_word_bits):
        yield f"{slot} does not hold -1/modulus"


def _reduction(
    slots: Mapping[Slot, int], target: SequentialTarget, field: Field, bank: str
) -> Iterator[str]:
    """The commands give a linear form in the product's words, which must equal it modulo p."""
    p, bits, area = field.modulus, target.data_word_bits, target.areas["commands"]
    commands = f"the reduction commands in {bank}{area[0]} to {bank}{area[-1]}"
    weights, position = dict[int, int](), 0
    for command in _commands(slots, target, bank):
        for word, sign in (
            (command.i, command.use_i),
            (command.ii, command.use_ii * (1 - 2 * command.subtract_ii)),
        ):
            weights[word] = weights.get(word, 0) + (sign << position)
        position += bits * command.end_of_word
        if command.end_of_table:
            break
    else:
        yield f"{commands} have no end"
        return
    words = range(-(-((p - 1) ** 2).bit_length() // bits))
    if position > target.slot_bits or any((weights.get(w, 0) - (1 << w * bits)) % p for w in words):
        yield f"{commands} do not reduce modulo p"
        return
    extremes = [weights[w] * min((1 << bits) - 1, (p - 1) ** 2 >> w * bits) for w in words]
    lowest, highest = sum(x for x in extremes if x < 0), sum(x for x in extremes if x > 0)
    places = dict(zip(leftovers(target), target.areas["corrections"], strict=True))
    for leftover in range(lowest >> position, (highest >> position) + 1):
        if leftover not in places:
            yield f"{commands} may need correction {leftover}, which has no slot"
            return
        correction = slots.get(slot := Slot(bank, places[leftover]), 2 * p)
        if (correction - (leftover << position)) % p or (1 << position) + correction > 2 * p:
            yield f"{slot} does not hold correction {leftover} of the reduction"


def _commands(
    slots: Mapping[Slot, int], target: SequentialTarget, bank: str
) -> Iterator[ReductionCommand]:
    for number in target.areas["commands"]:
        for position in range(0, target.slot_bits, target.data_word_bits):
            yield ReductionCommand.decode(slots.get(Slot(bank, number), 0) >> position, target)
