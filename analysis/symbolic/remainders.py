"""Recognises `%` in a ROM, which has only comparisons and subtractions to compute it with.

A value equals `x % m` if it is congruent to x and lies in [0, m). The normal form of sums shows
the congruence, however long the history of x is. The solver is asked only about the range, which
follows from the last comparison.
"""

from ...fields import PrimeField
from .algebra import Algebra, has_product
from .prover import Prover
from .terms import INTEGERS, Bit, Choice, Condition, Decision, LinearTerm, Value, has_few_values


def as_remainder(value: Value, path: Condition, prover: Prover) -> Value:
    """Rewrites a conditional subtraction, such as `x - m if x >= m else x`, as `x % m`.

    The rewrite needs a proof that each arm lies in [0, m) on this path. Without one, the value is
    returned unchanged. m may be one of the source's moduli or the field's, times a power of two, as
    in the steps of a long division.
    """
    algebra = prover.algebra
    if type(value) is not Choice or has_few_values(value):
        return value
    if_set, if_clear = algebra.uncut(value.if_set), algebra.uncut(value.if_clear)
    if has_product(if_set) or has_product(if_clear):
        return value
    when_set = algebra.both(value.condition, path)
    when_clear = algebra.unless(path, value.condition)
    for one in [if_set, *algebra.unwrapped(if_set)]:
        for other in [if_clear, *algebra.unwrapped(if_clear)]:
            difference = algebra.sum([(one, 1), (other, -1)], INTEGERS)
            if not isinstance(difference, int) or difference == 0:
                continue
            step = abs(difference)
            known_moduli = (*algebra.moduli, *algebra.rings, algebra.field.size)
            moduli = [modulus for modulus in known_moduli if _is_shifted(step, modulus)]
            if (
                moduli
                and _is_reduced(if_set, one, step, when_set, prover)
                and _is_reduced(if_clear, other, step, when_clear, prover)
            ):
                return _remainder(one, step, moduli, algebra)
    return value


def _remainder(dividend: Value, step: int, moduli: list[int], algebra: Algebra) -> Value:
    """The term for `dividend % step`, where `step` is a multiple of each of the moduli."""
    ring = PrimeField(step)
    remainder = algebra.sum([(dividend, 1)], algebra.field if ring == algebra.field else ring)
    for modulus in moduli:
        # Called only to record the rest of the long division in `algebra.divisions`.
        algebra.residue(remainder, modulus)
    return algebra.bit(dividend, 0) if step == 2 else remainder


def _is_shifted(step: int, modulus: int) -> bool:
    """Whether the step is the modulus times a power of two."""
    return step % modulus == 0 and (step // modulus).bit_count() == 1


def _is_reduced(arm: Value, integer: Value, modulus: int, path: Condition, prover: Prover) -> bool:
    """Whether the arm equals the integer, and lies in [0, modulus).

    The arm is the integer itself, or its remainder by the machine's own modulus.
    """
    limit = modulus
    if arm != integer:
        assert isinstance(arm, LinearTerm) and arm.ring
        limit = min(modulus, arm.ring.size)
    # Some cores compare by testing a bit, and only the solver's full query defines bits.
    has_bit = isinstance(path, Decision) and type(path.atom) is Bit
    return prover.implies(path, prover.algebra.within(integer, limit), tries_hard=has_bit)
