"""Word-serial Montgomery multiplication in GF(p) and GF(2^m), with R = 2^(element bits)."""

from collections.abc import Callable

from ...fields import BinaryField, Field, PrimeField, carryless_product
from .tables import SequentialTables


def inverse_word(field: Field, word_bits: int) -> int:
    """-1/modulus in one word: the factor that clears the accumulator's low word."""
    if isinstance(field, BinaryField):
        inverse = 1
        for bit in range(1, word_bits):
            inverse |= carryless_product(field.modulus, inverse) & (1 << bit)
        return inverse
    return -pow(field.modulus, -1, 1 << word_bits) % (1 << word_bits)


def multiply(a: int, b: int, field: Field, inverse: int, target: SequentialTables) -> int:
    """The product as the datapath computes it, whether or not `inverse` suits the modulus."""
    bits, modulus = target.data_word_bits, field.modulus
    mask, total = (1 << bits) - 1, 0
    for position in range(0, target.data.element_bits, bits):
        word = (b >> position) & mask
        if isinstance(field, BinaryField):
            total ^= carryless_product(a, word)
            quotient = carryless_product(total & mask, inverse) & mask
            total = (total ^ carryless_product(modulus, quotient)) >> bits
        else:
            total += a * word
            quotient = (total * inverse) & mask
            total = (total + modulus * quotient) >> bits
    if not isinstance(field, BinaryField) and total >= modulus:
        total -= modulus
    return total & ((1 << target.data.element_bits) - 1)


def in_one_step(
    field: PrimeField, target: SequentialTables, number: Callable[[int], int] = int
) -> Callable[[int, int], int]:
    """A faster function for `multiply`, which gives the same bits if `inverse` suits the modulus.

    The function finds the whole quotient at once, and not word by word.
    """
    bits = target.data.element_bits
    p, mask, inverse = map(number, (field.modulus, (1 << bits) - 1, inverse_word(field, bits)))

    def product(a: int, b: int) -> int:
        total = a * b
        quotient = ((total & mask) * inverse) & mask
        total = (total + quotient * p) >> bits
        return total if total < p else (total - p) & mask

    return product
