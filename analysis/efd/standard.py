"""The shapes and coordinate systems that a `coords` line can name, in the database's format.

The pyecsca toolkit keeps formulas from cryptographic libraries in one folder, without the files
that describe a shape and a coordinate system. This module stands in for those files.
"""

from typing import NamedTuple

from ...diagnostics import Source, Span, UserError, did_you_mean


class StandardSystem(NamedTuple):
    """A shape and a system by name, with the two files that the database would have for them."""

    shape: str
    system: str
    coordinates: Source
    variables: Source


_SHAPES = {
    "shortw": """
        name Weierstrass curves
        parameter a
        parameter b
        satisfying y^2 = x^3 + a*x + b
        negation x = x1
        negation y = -y1
        addition x = ((y1 - y2) / (x1 - x2))^2 - x1 - x2
        addition y = (y1 - y2) / (x1 - x2) * (2*x1 + x2 - ((y1 - y2) / (x1 - x2))^2) - y1
        doubling x = ((3*x1^2 + a) / (2*y1))^2 - 2*x1
        doubling y = (3*x1^2 + a) / (2*y1) * (3*x1 - ((3*x1^2 + a) / (2*y1))^2) - y1
    """,
    "montgom": """
        name Montgomery curves
        parameter a
        parameter b
        satisfying b*y^2 = x^3 + a*x^2 + x
        negation x = x1
        negation y = -y1
        addition x = b * ((y1 - y2) / (x1 - x2))^2 - a - x1 - x2
        addition y = (y1 - y2) / (x1 - x2) * (2*x1 + x2 + a - b * ((y1 - y2) / (x1 - x2))^2) - y1
        doubling x = (x1*(3*x1 + 2*a) + 1)^2 / (4*b*y1^2) - a - 2*x1
        doubling y = (x1*(3*x1 + 2*a) + 1) / (2*b*y1) * \
(3*x1 + a - (x1*(3*x1 + 2*a) + 1)^2 / (4*b*y1^2)) - y1
    """,
    "twisted": """
        name twisted Edwards curves
        parameter a
        parameter d
        satisfying a*x^2 + y^2 = 1 + d*x^2*y^2
        neutral x = 0
        neutral y = 1
        negation x = -x1
        negation y = y1
        addition x = (x1*y2 + x2*y1) / (1 + d*x1*y1*x2*y2)
        addition y = (y1*y2 - a*x1*x2) / (1 - d*x1*y1*x2*y2)
        doubling x = 2*x1*y1 / (1 + d*(x1*y1)^2)
        doubling y = (y1^2 - a*x1^2) / (1 - d*(x1*y1)^2)
    """,
}

_PROJECTIVE = "X Y Z", "x = X/Z", "y = Y/Z"
_JACOBIAN = "X Y Z", "x = X/Z^2", "y = Y/Z^3"
_XZ = "X Z", "x = X/Z"
_SYSTEMS = {
    ("montgom", "xz"): _XZ,
    ("shortw", "projective"): _PROJECTIVE,
    ("shortw", "jacobian"): _JACOBIAN,
    ("shortw", "modified"): ("X Y Z T", *_JACOBIAN[1:], "T = a*Z^4"),
    ("shortw", "xyzz"): ("X Y ZZ ZZZ", "x = X/ZZ", "y = Y/ZZZ", "ZZ^3 = ZZZ^2"),
    ("shortw", "xz"): _XZ,
    ("twisted", "projective"): _PROJECTIVE,
    ("twisted", "extended"): ("X Y Z T", *_PROJECTIVE[1:], "x*y = T/Z"),
    ("twisted", "inverted"): ("X Y Z", "x = Z/X", "y = Z/Y"),
}
"""The variables of each system, and then its relations.

Where two shapes have a system of the same name, the likelier shape is first.
"""
_VARIANTS = {"shortw": {"-0": 0, "-1": -1, "-3": -3}, "twisted": {"-1": -1}}
"""A suffix, as in `jacobian-3`, fixes the parameter a."""


def systems_named(name: Span) -> list[StandardSystem]:
    """The systems that a name such as `xz` or `montgom/xz` may mean."""
    found: list[StandardSystem] = []
    known: list[str] = []
    for shape, base in _SYSTEMS:
        for suffix in ("", *_VARIANTS.get(shape, {})):
            system = base + suffix
            known.append(system)
            if name.text.lower() in (system, f"{shape}/{system}"):
                found.append(_standard_system(shape, base, suffix))
    if not found:
        hint = did_you_mean(name.text, known)
        raise UserError(f"unknown coordinates `{name.text[:40]}`", name, hint)
    return found


def _standard_system(shape: str, base: str, suffix: str) -> StandardSystem:
    variables, *relations = _SYSTEMS[shape, base]
    lines = [f"variable {variable}" for variable in variables.split()]
    lines += [f"satisfying {relation}" for relation in relations]
    if suffix:
        lines.append(f"assume a = {_VARIANTS[shape][suffix]}")
    system = base + suffix
    coordinates = Source(shape, f"coordinate x\ncoordinate y{_SHAPES[shape]}")
    return StandardSystem(shape, system, coordinates, Source(system, "\n".join(lines)))
