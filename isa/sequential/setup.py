"""The data that sets the ALU up for a field, and the banks that it is read from."""

from ...diagnostics import brief
from ...fields import BinaryField, Field, PrimeField
from ..refusals import UnsupportedField
from . import montgomery, solinas
from .instructions import Instruction, Slot
from .tables import SequentialTables


def setup_banks(target: SequentialTables, instruction: Instruction | None) -> tuple[str, str]:
    """The bank from which the ALU reads its modulus, and the bank from which it reads its tables.

    The modulus comes from the bank that the instruction's operands use least, since that memory has
    a port to spare. The tables come from a bank that the result does not go to.
    """
    banks = target.data.banks
    if target.alu == "ideal" or instruction is None:
        return banks[0], banks[0]
    named = [slot.bank for slot in instruction.slots]
    written = [cell.bank for cell in instruction.written if isinstance(cell, Slot)]
    return min(banks, key=named.count), min(banks, key=written.count)


def setup_violation(field: Field, target: SequentialTables) -> str | None:
    """Why there is no `setup_data` for `field`, if there is none."""
    try:
        setup_data(field, target)
    except UnsupportedField as reason:
        if isinstance(field, BinaryField):
            return f"cannot work in GF(2^{field.bits}): {reason}"
        return f"cannot reduce modulo {brief(field.modulus)}: {reason}"
    return None


def second_setup_data(modulus: int, target: SequentialTables) -> dict[int, int]:
    """What every bank must hold, by slot number, for `p2` to be this odd number."""
    inverse = montgomery.inverse_word(PrimeField(modulus), target.data_word_bits)
    return {target.areas["second_modulus"][0]: modulus, target.areas["second_inverse"][0]: inverse}


def setup_data(field: Field, target: SequentialTables) -> dict[int, int]:
    """What every bank must hold, by slot number, for the ALU to work in `field`."""
    areas, element_bits = target.areas, target.data.element_bits
    binary = isinstance(field, BinaryField)
    if field.bits > element_bits:
        raise UnsupportedField(f"an element has {field.bits} bits, and a slot holds {element_bits}")
    if field.modulus % 2 == 0:
        raise UnsupportedField("the modulus is even")
    if target.alu == "ideal":
        if target.modulus and (binary or field.modulus != target.modulus):
            raise UnsupportedField(f"it is built for the modulus {brief(target.modulus)}")
        if (kind := "binary" if binary else "prime") not in target.arithmetic.kinds:
            raise UnsupportedField(f'"{kind}" is not among its `arithmetic.kinds`')
        return {}
    data = {areas["modulus"][0]: field.modulus % (1 << element_bits)}
    if target.alu == "montgomery":
        data[areas["inverse"][0]] = montgomery.inverse_word(field, target.data_word_bits)
        data[areas["degree"][0]] = field.bits if binary else 0
        return data
    if binary:
        raise UnsupportedField("its ALU has prime fields only")
    return data | _reduction_data(field.modulus, target)


def _reduction_data(prime: int, target: SequentialTables) -> dict[int, int]:
    """The corrections and the commands of fast reduction, by slot number."""
    table = solinas.derive(prime, target)
    areas, element_bits = target.areas, target.data.element_bits
    data = dict(zip(areas["corrections"], table.corrections.values(), strict=True))
    packed = sum(
        command.encode(target) << (index * target.data_word_bits)
        for index, command in enumerate(table.commands)
    )
    for index, number in enumerate(areas["commands"]):
        data[number] = (packed >> (index * element_bits)) % (1 << element_bits)
    return data
