"""The error-detecting and error-correcting codes that Xilinx's KCPSM6 templates store."""

from collections.abc import Sequence

CRC_WORDS = 2048
ECC_ROWS = 512
ECC_WORDS_IN_A_ROW = 3

_CRC_POLYNOMIAL = 0x8005
_CRC_BIT_ORDER = (*range(8), 16, *range(8, 16), 17)
"""The order in which the template reads a word's bits: each byte, and then its parity bit."""
_ECC_WORD_STRIDE = 20
"""The distance in bits between the 18-bit words of a row."""
_HAMMING_POSITIONS = [position for position in range(3, 72) if position.bit_count() > 1]
"""The position of each data bit in the code word. The powers of two are the check bits'."""


def crc(words: Sequence[int]) -> int:
    """The CRC-16 of the words, starting from 0 and not reflected."""
    register = 0
    for word in words:
        for bit in _CRC_BIT_ORDER:
            feedback = (register >> 15) ^ (word >> bit & 1)
            register = register << 1 & 0xFFFF
            if feedback:
                register ^= _CRC_POLYNOMIAL
    return register


def ecc_row(words: Sequence[int]) -> int:
    """The 64 data bits of a row that holds these three words."""
    return sum(word << (_ECC_WORD_STRIDE * index) for index, word in enumerate(words))


def check_bits(row: int) -> int:
    """The (72, 64) Hamming code of a 7-series block RAM: a syndrome, and the overall parity."""
    syndrome = 0
    for bit, position in enumerate(_HAMMING_POSITIONS):
        if row >> bit & 1:
            syndrome ^= position
    parity = (row.bit_count() + syndrome.bit_count()) % 2
    return parity << 7 | syndrome
