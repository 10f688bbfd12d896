"""Roots of polynomials in one variable. A polynomial lists its coefficients, lowest first."""

from collections.abc import Sequence
from functools import cache
from itertools import count, zip_longest
from random import Random

from .binary import BinaryField
from .prime import PrimeField
from .quadratic import QuadraticField

Field = PrimeField | BinaryField | QuadraticField
Polynomial = list[int]


def square_root(field: Field, square: int) -> int | None:
    """The smaller of an element's two square roots, or None if it is no square."""
    if field.characteristic == 2 or square == 0:
        return field.power(square, field.size // 2)
    if isinstance(field, QuadraticField):
        root = _root_in_extension(field, square)
    else:
        root = _root_modulo(field.size, square)
    return None if root is None else min(root, field.subtract(0, root))


def _root_modulo(prime: int, square: int) -> int | None:
    from Cryptodome.Math.Numbers import Integer  # slow to import

    try:
        return int(Integer(square % prime).sqrt(prime))
    except ValueError:
        return None


def _root_in_extension(field: QuadraticField, square: int) -> int | None:
    """A square root in GF(p^2), from square roots modulo p.

    A root x satisfies x^2 - trace(x) x + norm(x) = 0, so x = (square + norm(x)) / trace(x). Here
    norm(x)^2 = norm(square), and trace(x)^2 = trace(square) + 2 norm(x).
    """
    p = field.modulus
    conjugate = field.power(square, p)
    either_norm = _root_modulo(p, field.multiply(square, conjugate))
    if either_norm is None:
        return None
    for norm in (either_norm, -either_norm % p):
        if trace := _root_modulo(p, field.add(square, conjugate) + 2 * norm):
            return field.multiply(field.add(square, norm), pow(trace, -1, p))
    # The root's trace is 0, so the root is a multiple of this element, whose square lies in GF(p).
    traceless = field.from_coefficients(field.linear, 2)
    factor = _root_modulo(p, square * pow(field.multiply(traceless, traceless), -1, p))
    assert factor is not None
    return field.multiply(factor, traceless)


@cache
def non_square(field: Field) -> int:
    """The least element that is no square, in a field of odd size."""
    first = field.root if isinstance(field, QuadraticField) else 2
    return next(n for n in count(first) if field.power(n, field.size // 2) != 1)


def roots(field: Field, coefficients: Sequence[int]) -> list[int]:
    """The distinct roots in the field, in order, of a polynomial that is not zero."""
    f = _monic(field, list(coefficients))
    if len(f) <= 2:
        return [field.subtract(0, constant) for constant in f[:-1]]
    if len(f) == 3 and (field.characteristic > 2 or field.bits % 2):
        return sorted(_quadratic_roots(field, f[1], f[0]))
    # Every element is a root of x^size - x, so the gcd with that has just the linear factors.
    frobenius = _power(field, [0, 1], field.size, f)
    return sorted(_split(field, _gcd(field, f, _minus(field, frobenius, [0, 1])), Random(0)))


def _quadratic_roots(field: Field, b: int, c: int) -> set[int]:
    """The roots of x^2 + bx + c. A binary field must have an odd degree, for the half-trace."""
    if field.characteristic > 2:
        centre = field.multiply(b, field.characteristic // 2)  # -b/2
        root = square_root(field, field.subtract(field.multiply(centre, centre), c))
        return set() if root is None else {field.add(centre, root), field.subtract(centre, root)}
    if b == 0:
        return {field.power(c, field.size // 2)}
    # With x = by, the equation is y^2 + y = u, where u = c / b^2. If there is a solution, the
    # half-trace u + u^4 + u^16 + ... is one, and the other is that plus 1.
    half_trace = u = field.multiply(c, field.power(b, -2))
    for _ in range(field.bits // 2):
        square = field.multiply(half_trace, half_trace)
        half_trace = field.multiply(square, square) ^ u
    if field.multiply(half_trace, half_trace ^ 1) != u:
        return set()
    return {field.multiply(b, half_trace), field.multiply(b, half_trace ^ 1)}


def _split(field: Field, f: Polynomial, random: Random) -> list[int]:
    """The roots of a product of distinct linear factors, by Cantor and Zassenhaus's method.

    Each attempt draws a polynomial, `halving`, that is zero at about half of the field's elements.
    Its gcd with `f` then has about half of the roots.
    """
    if len(f) <= 2:
        return roots(field, f)
    while True:
        if field.characteristic > 2:
            shifted = [random.randrange(field.size), 1]
            halving = _minus(field, _power(field, shifted, field.size // 2, f), [1])
        else:
            # The trace of rx for a random r, which is 0 or 1 at every element.
            halving = scaled = [0, random.randrange(field.size)]
            for _ in range(field.size.bit_length() - 2):
                halving = _minus(field, _product(field, halving, halving, f), scaled)
        factor = _gcd(field, f, halving)
        if 1 < len(factor) < len(f):
            rest = _divide(field, f, factor)[0]
            return _split(field, factor, random) + _split(field, rest, random)


def _monic(field: Field, f: Polynomial) -> Polynomial:
    """The polynomial without leading zeros, divided by its leading coefficient."""
    while f and not f[-1]:
        f = f[:-1]
    inverse = field.power(f[-1], -1) if f else 0
    return [field.multiply(coefficient, inverse) for coefficient in f]


def _minus(field: Field, f: Polynomial, g: Polynomial) -> Polynomial:
    return [field.subtract(a, b) for a, b in zip_longest(f, g, fillvalue=0)]


def _divide(field: Field, f: Polynomial, monic: Polynomial) -> tuple[Polynomial, Polynomial]:
    """The quotient and the remainder."""
    rest, quotient = list(f), list[int]()
    while len(rest) >= len(monic):
        leading = rest.pop()
        quotient.append(leading)
        for index, coefficient in enumerate(monic[:-1], len(rest) + 1 - len(monic)):
            rest[index] = field.subtract(rest[index], field.multiply(leading, coefficient))
    return quotient[::-1], rest


def _gcd(field: Field, monic: Polynomial, g: Polynomial) -> Polynomial:
    while g := _monic(field, g):
        monic, g = g, _divide(field, monic, g)[1]
    return monic


def _product(field: Field, f: Polynomial, g: Polynomial, modulus: Polynomial) -> Polynomial:
    product = [0] * (len(f) + len(g) - 1)
    for i, a in enumerate(f):
        for j, b in enumerate(g):
            # In a square in characteristic 2, the terms (i, j) and (j, i) cancel.
            if i == j or f is not g or field.characteristic > 2:
                product[i + j] = field.add(product[i + j], field.multiply(a, b))
    return _divide(field, product, modulus)[1]


def _power(field: Field, f: Polynomial, exponent: int, modulus: Polynomial) -> Polynomial:
    result = [1]
    for bit in f"{exponent:b}":
        result = _product(field, result, result, modulus)
        if bit == "1":
            result = _product(field, result, f, modulus)
    return result
