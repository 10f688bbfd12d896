"""Products and inverses of residues, as a ROM computes them without a multiplier."""

from collections import defaultdict
from typing import NamedTuple

from ...fields import PrimeField
from .algebra import Algebra
from .prover import Prover
from .terms import Bit, Choice, Condition, Decision, Term, Value, has_few_values

_LONGEST_TABLE = 8
"""Modulo a small number every round has few values, whose conditions would grow and grow."""


class _Round(NamedTuple):
    """A value that is `factor` times the bits of `scanned` from `top` down to `position`."""

    factor: Value
    scanned: Value
    top: int
    position: int
    ring: PrimeField


class Horner:
    """Recognises Horner's rule: each round doubles a total, and adds a factor if a bit is set.

    From each round's value it makes the next, and waits for the ROM to make the same term.
    """

    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._algebra = prover.algebra
        self._expected = defaultdict[Value, dict[_Round, None]](dict)
        """Until a total reaches the smallest modulus, it is the same in every ring."""

    def recognised(self, value: Value, path: Condition) -> Value:
        """The product, if the value is that of the last round; else one that equals the value."""
        rounds, algebra = list(self._expected.get(value, ())), self._algebra
        if not rounds:
            self._begin(value)
            return value
        for factor, scanned, top, position, ring in rounds:
            if position == 0 and self._prover.implies(path, algebra.within(scanned, 2 << top)):
                product = algebra.product([(factor, 1), (scanned, 1)], None)
                return algebra.residue(product, ring.size)
        factor, scanned, top, position, ring = first = rounds[0]
        if isinstance(value, Term) and has_few_values(value) and top - position > _LONGEST_TABLE:
            value = algebra.opaque(first, (0, ring.size - 1), factor, scanned)
        for each in rounds:
            if each.position:
                self._expect_after(value, each)
        return value

    def _begin(self, value: Value) -> None:
        """Any value that is something or 0, by one bit, may be the first round's."""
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
    bits, choice, greater = modulus.bit_length(), algebra.choice, algebra.greater
    top, level = 1 << bits - 1, 2 * bits

    def plus(x: Value, y: Value, sign: int = 1) -> Value:
        return algebra.sum([(x, 1), (y, sign)], None)

    def named(value: Value, low: int, high: int) -> Value:
        if not isinstance(value, Term):
            assert low <= value <= high
            return value
        return algebra.cuts.setdefault(value, algebra.opaque(euclid, (low, high), value))

    u, r, v, s, lead = a, pow(top, -1, modulus), modulus, 0, level
    for number in range(2 * bits - 1):
        if number:
            u, v = named(u, 0, modulus), named(v, modulus // 2 + 1, modulus)
            r, s = named(r, 0, modulus - 1), named(s, 0, modulus - 1)
            lead = named(lead, 0, 2 * level)
        is_high, turns = greater(u, modulus // 2), greater(lead, level)
        x, y = choice(turns, v, u), choice(turns, u, v)
        x_factor, y_factor = choice(turns, s, r), choice(turns, r, s)
        is_above = greater(x, y)
        distance = choice(is_above, plus(x, y, -1), plus(y, x, -1))
        minuend = choice(is_above, x_factor, y_factor)
        subtrahend = choice(is_above, y_factor, x_factor)
        factor = algebra.residue(plus(minuend, subtrahend, -1), modulus)

        u, r = choice(is_high, distance, u), choice(is_high, factor, r)
        v, s = choice(is_high, y, v), choice(is_high, y_factor, s)
        lead = choice(is_high, choice(turns, plus(2 * level, lead, -1), lead), lead)
        u, r, lead = plus(u, u), algebra.residue(plus(r, r), modulus), plus(lead, 1)
    return named(choice(algebra.equal(v, top), s, 0), 0, modulus - 1)
