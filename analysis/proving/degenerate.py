"""Writes down where a formula divides by zero, or gives a point with a zero denominator."""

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
_SHORT, _MOST_TERMS, _HIGHEST_DEGREE = 4, 24, 12


def described_zeros(
    domain: Functions,
    routine: t.Routine,
    geometry: Geometry,
    instance: Instance,
    values: Iterable[RationalFunction],
) -> list[str]:
    """Without the scale of an input, such as `P.Z`, which is zero only at infinity."""
    parameters = routine.inputs + routine.ghosts
    scaled = [p for p in parameters if isinstance(p.type, Point) and p.type != geometry.point_type]
    scales = {name for p in scaled for name, _ in leaves(p.type, p.name)}
    affine = {
        stored: f"{p.name}.{coordinate}"
        for p in parameters
        if p.type == geometry.point_type
        for (stored, _), coordinate in zip(
            leaves(p.type, p.name), geometry.coordinates, strict=True
        )
    }
    names = [affine.get(name, name) for name in domain.polynomials.names]
    inputs = {
        number: name
        for name, value in reversed(by_name(parameters, instance.variables).items())
        if isinstance(value, RationalFunction)
        for number, power in value.factors
        if power > 0 and len(domain.factors[number]) > _SHORT
    }
    numbers = {n for value in values for n, power in value.factors if power > 0}
    texts = {text for number in numbers - inputs.keys() for text in _factors(domain, number, names)}
    texts = texts - scales | {inputs[number] for number in numbers & inputs.keys()}
    return sorted(texts, key=lambda text: (len(text), text))


def _factors(domain: Functions, number: int, names: list[str]) -> list[str]:
    f, modulus = domain.factors[number], domain.polynomials.modulus
    if len(f) > _MOST_TERMS:
        return [f"a polynomial of {len(f):,} terms"]
    used = sorted((name, i) for i, name in enumerate(names) if any(p[i] for p in f))
    terms = tuple(
        (tuple(powers[i] for _, i in used), int(c - modulus if 0 < modulus < 2 * c else c))
        for powers, c in f.items()
    )
    can_split = not modulus and 1 < max(map(sum, f)) <= _HIGHEST_DEGREE  # sympy needs integers
    names = [name for name, _ in used]
    return [_written(each, names) for each in (_split(terms) if can_split else [terms])]


@cache
def _split(terms: Terms) -> list[Terms]:
    gens = symbols(f"s:{len(terms[0][0])}")
    _, factors = Poly.from_dict(dict(terms), gens).factor_list()
    return [tuple((powers, int(c)) for powers, c in factor.terms()) for factor, _ in factors]


def _written(terms: Terms, names: list[str]) -> str:
    ordered = sorted(terms, key=lambda term: (sum(term[0]), term[0]), reverse=True)
    text = ""
    for powers, c in ordered:
        parts = [f"{n}^{e}" if e > 1 else n for n, e in zip(names, powers, strict=True) if e]
        number = [str(abs(c))] if abs(c) != 1 or not parts else []
        sign = " + " if (c > 0) == (ordered[0][1] > 0) else " - "
        text += sign + "*".join(number + parts)
    return text[3:]
