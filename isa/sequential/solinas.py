"""Fast reduction (Solinas) as a table of commands that the ALU reads from data memory.

A *limb* is 32 bits, and a *word* is the width of data memory: a limb, or a half or quarter of one.
With t = 2^32, a prime of m limbs is a polynomial p = f(t) with small coefficients. For P-192, p =
t^6 - t^2 - 1, so t^6 = t^2 + 1 modulo p. Such a rule for t^m folds each upper limb of a product
into the lower m limbs. Every word of the result is then a short sum of words of the product, some
of them negated.

The commands compute those sums from the lowest word up, in an accumulator that keeps the carry. The
carry out of the top word is the *leftover* v, which may be negative. Data memory holds the
*correction* v * t^m mod p for each v, and one modular addition of it ends the reduction.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from math import ceil
from typing import NamedTuple

from ..refusals import Fault, UnsupportedField
from .tables import SequentialTables

LIMB_BITS = 32
_LIMB = 1 << LIMB_BITS
_LARGEST_COEFFICIENT = 64
"""A prime is refused if folding a limb needs a coefficient of greater magnitude than this."""


class ReductionCommand(NamedTuple):
    """One step of a reduction, which adds the product's words `i` and `ii` to the accumulator.

    Each word counts only if its `use_` bit is set, and `subtract_ii` negates the second. With
    `end_of_word`, the accumulator's low word is then emitted as the next word of the result.
    """

    i: int = 0
    ii: int = 0
    use_i: int = 0
    use_ii: int = 0
    subtract_ii: int = 0
    end_of_word: int = 0
    end_of_table: int = 0

    def encode(self, target: SequentialTables) -> int:
        fields, values = target.command_fields, self._asdict()
        if "upper" in fields:
            lower = lower_words(target)
            is_upper = max(self.i, self.ii) >= lower
            values |= {"i": self.i % lower, "ii": self.ii % lower, "upper": int(is_upper)}
        return sum(fields[name].place(value) for name, value in values.items())

    @staticmethod
    def decode(word: int, target: SequentialTables) -> "ReductionCommand":
        values = {name: field.extract(word) for name, field in target.command_fields.items()}
        if values.pop("upper", 0):
            values["i"] += lower_words(target)
            values["ii"] += lower_words(target)
        return ReductionCommand(**values)


@dataclass(frozen=True)
class Table:
    """All that the ALU reads to reduce modulo one prime."""

    commands: tuple[ReductionCommand, ...]
    corrections: dict[int, int]
    """The correction v * t^m mod p for each value v that may be left in the accumulator."""

    def fold(self, product: int, word_bits: int) -> tuple[int, int]:
        """Runs the commands, and gives the words that they emit and what is left over."""
        mask = (1 << word_bits) - 1
        accumulator = emitted = position = 0
        for command in self.commands:
            if command.use_i:
                accumulator += (product >> (command.i * word_bits)) & mask
            if command.use_ii:
                second = (product >> (command.ii * word_bits)) & mask
                accumulator += -second if command.subtract_ii else second
            if command.end_of_word:
                emitted |= (accumulator & mask) << position
                accumulator >>= word_bits
                position += word_bits
        return emitted, accumulator

    def correction(self, leftover: int) -> int:
        if leftover not in self.corrections:
            raise Fault(
                f"the reduction needs correction {leftover}, which data memory does not hold: "
                "an operand is not below the modulus, or the table is wrong"
            )
        return self.corrections[leftover]


def derive(prime: int, target: SequentialTables) -> Table:
    """The table for `prime`, which is checked to be right for every product below prime^2.

    Raises `UnsupportedField` if there is no such table, or the target has no room for it.
    """
    rows = _rows(prime)
    limbs = len(rows[0])
    commands = commands_for(prime, target)
    corrections = {v: (v << (limbs * LIMB_BITS)) % prime for v in leftovers(target)}
    room = len(target.areas["commands"]) * target.words_per_slot
    if len(commands) > room:
        raise UnsupportedField(f"it needs {len(commands)} reduction commands, and {room} fit")
    last_word = 2 * limbs * LIMB_BITS // target.data_word_bits - 1
    nameable_words = lower_words(target)
    if "upper" in target.command_fields:
        nameable_words *= 2
    if last_word >= nameable_words:
        raise UnsupportedField(f"a reduction command cannot name word {last_word} of a product")
    needed = _leftover_bounds(prime, rows)
    if not all(v in corrections for v in needed):
        raise UnsupportedField(f"it needs the corrections {needed[0]} to {needed[-1]}")
    if _LIMB**limbs + max(corrections[v] for v in needed) > 2 * prime:
        raise UnsupportedField("one final subtraction would not always be enough")
    return Table(commands, corrections)


def leftovers(target: SequentialTables) -> range:
    """The values left in the accumulator for which the target stores a correction."""
    assert target.reduction
    lowest = target.reduction.lowest_correction
    return range(lowest, lowest + len(target.areas["corrections"]))


def lower_words(target: SequentialTables) -> int:
    """How many words of a product a command can name without its `upper` bit."""
    return 1 << min(target.command_fields[name].width for name in ("i", "ii"))


def _rows(prime: int) -> list[list[int]]:
    """The matrix that folds a product: row i has the coefficients of t^i mod f(t).

    So limb i of the product is added `rows[i][j]` times to limb j of the result.
    """
    limbs = ceil(prime.bit_length() / LIMB_BITS)
    # The rule for t^m is t^m - p, written in signed digits so that its coefficients are small.
    rule: list[int] = []
    rest = _LIMB**limbs - prime
    for _ in range(limbs):
        rule.append((rest + _LIMB // 2) % _LIMB - _LIMB // 2)
        rest = (rest - rule[-1]) // _LIMB
    rows = [[1] + [0] * (limbs - 1)]
    while len(rows) < 2 * limbs:
        *lower, top = rows[-1]  # times t, the top coefficient becomes a multiple of the rule
        rows.append([below + top * r for below, r in zip([0, *lower], rule, strict=True)])
        if rest or max(map(abs, rule + rows[-1])) > _LARGEST_COEFFICIENT:
            raise UnsupportedField("it is not a short sum of powers of 2^32")
    return rows


def commands_for(prime: int, target: SequentialTables) -> tuple[ReductionCommand, ...]:
    """The commands that reduce modulo `prime`, whether or not the target has room for them."""
    parts, lower = LIMB_BITS // target.data_word_bits, lower_words(target)
    commands: list[ReductionCommand] = []
    for column in zip(*_rows(prime), strict=True):
        for part in range(parts):
            terms = [(limb * parts + part, times) for limb, times in enumerate(column)]
            # The two words of a command share its `upper` bit, so both are lower or both upper.
            commands += _summing([(word, times) for word, times in terms if word < lower])
            commands += _summing([(word, times) for word, times in terms if word >= lower])
            commands[-1] = commands[-1]._replace(end_of_word=1)
    commands[-1] = commands[-1]._replace(end_of_table=1)
    return tuple(commands)


def _summing(terms: Sequence[tuple[int, int]]) -> Iterator[ReductionCommand]:
    """The commands for a sum, whose terms are each a word's index and its signed coefficient."""
    added = [word for word, times in terms for _ in range(times)]
    subtracted = [word for word, times in terms for _ in range(-times)]
    # Only the second word of a command can be subtracted, so each such word gets a command.
    partners, others = added[: len(subtracted)], added[len(subtracted) :]
    pairs = [(i, ii, 1) for i, ii in zip_longest(partners, subtracted)]
    pairs += [(i, ii, 0) for i, ii in zip_longest(others[::2], others[1::2])]
    for i, ii, subtract in pairs:
        yield ReductionCommand(i or 0, ii or 0, int(i is not None), int(ii is not None), subtract)


def _leftover_bounds(prime: int, rows: Sequence[Sequence[int]]) -> range:
    """A range that holds every leftover of a product below prime^2.

    Each end assumes the worst case, in which every limb of the product is either 0 or its greatest.
    """
    # Limb i of the product adds its value times weights[i] to the folded sum.
    weights = [sum(c * _LIMB**j for j, c in enumerate(row)) for row in rows]
    largest = [min(_LIMB - 1, prime**2 >> (i * LIMB_BITS)) for i in range(len(rows))]
    terms = [weight * limb for weight, limb in zip(weights, largest, strict=True)]
    shift = len(rows[0]) * LIMB_BITS
    lowest, highest = sum(t for t in terms if t < 0), sum(t for t in terms if t > 0)
    return range(lowest >> shift, (highest >> shift) + 1)
