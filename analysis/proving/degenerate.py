"""Formats the degenerate cases of a proof for the user.

It takes the rational functions that the proof assumed not to be zero, and gives their factors as
text, in the names of the routine's inputs.
"""

from collections.abc import Iterable
from functools import cache

from sympy import Poly, symbols

from ...language import tree as t
from ...language.geometry import Geometry
from ...language.types import Point, leaves
from ..contracts.breaches import by_name
from ..contracts.field_evaluator import Instance
from .functions import Functions, RationalFunction

Terms = tuple[tuple[tuple[int, ...], int], ...]
"""A polynomial: the exponents and the coefficient of each of its terms."""
_SHORT = 4
"""A factor of an input with more terms than this is shown as that input's name."""
_MOST_TERMS = 24
"""A longer polynomial is not written out."""
_HIGHEST_DEGREE = 12
"""A polynomial of higher degree is not factored."""


def described_zeros(
    domain: Functions,
    routine: t.Routine,
    geometry: Geometry,
    instance: Instance,
    values: Iterable[RationalFunction],
) -> list[str]:
    """The factors of the values' numerators as text, the shortest first.

    A factor that is just a stored coordinate of a projective input, such as `P.Z`, is left out.
    That coordinate is the point's free scale factor, which is zero only at infinity.
    """
    parameters = routine.inputs + routine.ghosts
    scales: set[str] = set()
    affine: dict[str, str] = {}
    for parameter in parameters:
        stored = [name for name, _ in leaves(parameter.type, parameter.name)]
        if parameter.type == geometry.point_type:
            for name, coordinate in zip(stored, geometry.coordinates, strict=True):
                affine[name] = f"{parameter.name}.{coordinate}"
        elif isinstance(parameter.type, Point):
            scales.update(stored)
    names = [affine.get(name, name) for name in domain.polynomials.names]

    inputs: dict[int, str] = {}  # the first input that has each long factor
    for name, value in by_name(parameters, instance.variables).items():
        if isinstance(value, RationalFunction):
            for number in value.numerator_factors:
                if len(domain.factors[number]) > _SHORT:
                    inputs.setdefault(number, name)

    texts: set[str] = set()
    for number in {number for value in values for number in value.numerator_factors}:
        if number in inputs:
            texts.add(inputs[number])
        else:
            texts |= set(_factors(domain, number, names)) - scales
    return sorted(texts, key=lambda text: (len(text), text))


def _factors(domain: Functions, number: int, names: list[str]) -> list[str]:
    """The domain's polynomial with this number as text, in irreducible factors if that is easy."""
    f, modulus = domain.factors[number], domain.polynomials.modulus
    if len(f) > _MOST_TERMS:
        return [f"a polynomial of {len(f):,} terms"]
    used = sorted((name, i) for i, name in enumerate(names) if any(powers[i] for powers in f))
    terms = tuple(
        (tuple(powers[i] for _, i in used), _nearest_to_zero(int(coefficient), modulus))
        for powers, coefficient in f.items()
    )
    can_split = not modulus and 1 < max(map(sum, f)) <= _HIGHEST_DEGREE  # sympy needs integers
    factors = _split(terms) if can_split else [terms]
    return [_formatted(factor, [name for name, _ in used]) for factor in factors]


def _nearest_to_zero(coefficient: int, modulus: int) -> int:
    if modulus and 2 * coefficient > modulus:
        return coefficient - modulus
    return coefficient


@cache
def _split(terms: Terms) -> list[Terms]:
    gens = symbols(f"s:{len(terms[0][0])}")
    _, factors = Poly.from_dict(dict(terms), gens).factor_list()
    return [tuple((powers, int(c)) for powers, c in factor.terms()) for factor, _ in factors]


def _formatted(terms: Terms, names: list[str]) -> str:
    """A polynomial as text, the highest degree first, and negated if it begins with a minus."""
    ordered = sorted(terms, key=lambda term: (sum(term[0]), term[0]), reverse=True)
    _, leading = ordered[0]
    text = ""
    for powers, coefficient in ordered:
        parts = [f"{n}^{e}" if e > 1 else n for n, e in zip(names, powers, strict=True) if e]
        if abs(coefficient) != 1 or not parts:
            parts.insert(0, str(abs(coefficient)))
        if text:
            text += " + " if (coefficient > 0) == (leading > 0) else " - "
        text += "*".join(parts)
    return text
