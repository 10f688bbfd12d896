"""Products and inverses of residues, as a ROM computes them without a multiplier.

A bit-serial product takes hundreds of rounds, and no solver would see that they multiply. So
`Horner` recognises the rounds one by one, and replaces the last by the product. An inverse is
handled the other way round: `euclid` computes the source's inverse by the same algorithm as the
ROM, so that both sides have the same terms.
"""

from collections import defaultdict
from typing import NamedTuple

from ...fields import PrimeField
from .algebra import Algebra
from .prover import Prover
from .terms import INTEGERS, Bit, Choice, Condition, Decision, Term, Value, has_few_values

_LONGEST_TABLE = 8
"""The most rounds for which a running total is kept as a choice among constants.

Modulo a small number, the total always has few possible values, but the condition for each value
grows with every round. After this many rounds, the total becomes an opaque term.
"""


class _Round(NamedTuple):
    """One round of a bit-serial product of `factor` and `scanned`, in `ring`.

    After the round, the total is `factor` times the number formed by the bits of `scanned` from
    `top` down to `position`.
    """

    factor: Value
    scanned: Value
    top: int
    position: int
    ring: PrimeField


class Horner:
    """Recognises Horner's rule: each round doubles a total, and adds a factor if a bit is set.

    From each round's value it builds the next one's, and waits for the ROM to make the same term.
    """

    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._algebra = prover.algebra
        self._expected = defaultdict[Value, dict[_Round, None]](dict)
        """The rounds that each awaited term would be, as an ordered set.

        There may be several: until a total reaches the smallest modulus, it is the same in every
        ring.
        """

    def recognised(self, value: Value, path: Condition) -> Value:
        """The product, if the value is the total after a last round; else an equal value.

        If the value is the total after an earlier round, the next round's total is now expected.
        """
        rounds, algebra = list(self._expected.get(value, ())), self._algebra
        if not rounds:
            self._begin(value)
            return value
        for factor, scanned, top, position, ring in rounds:
            if position == 0 and self._prover.implies(path, algebra.within(scanned, 2 << top)):
                product = algebra.product([(factor, 1), (scanned, 1)], INTEGERS)
                return algebra.residue(product, ring.size)
        factor, scanned, top, position, ring = first = rounds[0]
        if isinstance(value, Term) and has_few_values(value) and top - position > _LONGEST_TABLE:
            value = algebra.opaque(first, (0, ring.size - 1), factor, scanned)
        for each in rounds:
            if each.position:
                self._expect_after(value, each)
        return value

    def _begin(self, value: Value) -> None:
        """Expects a second round if the value looks like a first: `factor if bit else 0`."""
        if type(value) is Choice and value.if_clear == 0:
            condition, factor = value.condition, value.if_set
        elif type(value) is Decision:
            condition, factor = value, 1
        else:
            return
        atom, is_plain = condition.atom, (condition.if_set, condition.if_clear) == (1, 0)
        if is_plain and type(atom) is Bit and isinstance(top := atom.position, int) and top > 0:
            for ring in self._algebra.rings.values():
                self._expect_after(value, _Round(factor, atom.whole, top, top, ring))

    def _expect_after(self, total: Value, last: _Round) -> None:
        """Awaits the round after `last`, whose value is `total`."""
        algebra, position = self._algebra, last.position - 1
        doubled = algebra.sum([(total, 2)], last.ring)
        increased = algebra.sum([(doubled, 1), (last.factor, 1)], last.ring)
        following = algebra.choice(algebra.bit(last.scanned, position), increased, doubled)
        if isinstance(following, Term):
            self._expected[following][last._replace(position=position)] = None


def euclid(a: Value, modulus: int, algebra: Algebra) -> Value:
    """The inverse of a residue, or 0, by Euclid's algorithm with left shifts.

    Each round's values get names of their own, so that the ROM is compared round by round. That
    the method is right, and keeps within these bounds, is not proved here: the tests try it on
    every residue of small moduli.
    """
    choice, greater = algebra.choice, algebra.greater
    bits = modulus.bit_length()
    top = 1 << (bits - 1)
    level = 2 * bits

    def plus(x: Value, y: Value) -> Value:
        return algebra.sum([(x, 1), (y, 1)], INTEGERS)

    def minus(x: Value, y: Value) -> Value:
        return algebra.sum([(x, 1), (y, -1)], INTEGERS)

    def named(value: Value, low: int, high: int) -> Value:
        """The cut point that stands for the value, with these bounds."""
        if not isinstance(value, Term):
            assert low <= value <= high
            return value
        return algebra.cuts.setdefault(value, algebra.opaque(euclid, (low, high), value))

    # The two remainders are u and v, and their cofactors r and s. `lead` is how many more shifts u
    # has had than v, plus the offset `level` so that it is never negative. `turns` is the condition
    # that u has had more shifts, in which case the two trade roles in a subtraction.
    u, r = a, pow(top, -1, modulus)
    v, s = modulus, 0
    lead = level
    for number in range(2 * bits - 1):
        if number:
            u, v = named(u, 0, modulus), named(v, modulus // 2 + 1, modulus)
            r, s = named(r, 0, modulus - 1), named(s, 0, modulus - 1)
            lead = named(lead, 0, 2 * level)
        is_high, turns = greater(u, modulus // 2), greater(lead, level)
        x, y = choice(turns, v, u), choice(turns, u, v)
        x_factor, y_factor = choice(turns, s, r), choice(turns, r, s)
        is_above = greater(x, y)
        distance = choice(is_above, minus(x, y), minus(y, x))
        minuend = choice(is_above, x_factor, y_factor)
        subtrahend = choice(is_above, y_factor, x_factor)
        factor = algebra.residue(minus(minuend, subtrahend), modulus)

        u, r = choice(is_high, distance, u), choice(is_high, factor, r)
        v, s = choice(is_high, y, v), choice(is_high, y_factor, s)
        lead = choice(is_high, choice(turns, minus(2 * level, lead), lead), lead)
        u, r, lead = plus(u, u), algebra.residue(plus(r, r), modulus), plus(lead, 1)
    return named(choice(algebra.equal(v, top), s, 0), 0, modulus - 1)
