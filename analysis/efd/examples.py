"""Tests a curve against a formula's assumptions, and makes an example curve that meets them."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from ...fields import BinaryField, Field, PrimeField
from ...language import syntax as s
from .assumptions import AssumeLines
from .expressions import evaluate, mentioned, solved
from .reading import DatabaseShape

_ATTEMPTS = 64


@dataclass(frozen=True)
class NamedField:
    """A field, with the text that declares it in the language."""

    text: str
    field: Field


@dataclass(frozen=True)
class Example:
    """The field and the parameters of an example curve."""

    field: str
    drawn: dict[str, int]
    """The random parameters, large enough that the compiler treats them like any other constant."""
    derived: dict[str, s.Expression]
    """The parameters that the formula's restrictions determine, in order of dependence."""


# NIST's fields suit most targets. P-256's has no square root of -1, and P-224's has one.
_PRIME = (
    NamedField(
        "GF(2^256 - 2^224 + 2^192 + 2^96 - 1)", PrimeField(2**256 - 2**224 + 2**192 + 2**96 - 1)
    ),
    NamedField("GF(2^224 - 2^96 + 1)", PrimeField(2**224 - 2**96 + 1)),
)
_BINARY = (
    NamedField("GF(2^163, z^163 + z^7 + z^6 + z^3 + 1)", BinaryField(1 << 163 | 0b11001001)),
)


def example_fields(shape: DatabaseShape) -> tuple[NamedField, ...]:
    return _BINARY if shape.is_binary else _PRIME


def meets(assumptions: AssumeLines, parameters: Mapping[str, int], field: Field) -> bool:
    """Whether a curve with these parameters meets the restrictions.

    The answer is also False if a defined parameter does not exist, such as a missing square root.
    """
    values = dict(parameters)
    try:
        for definition in assumptions.definitions:
            values[definition.name.text] = evaluate(definition.value, values, field)
        return not any(evaluate(line, values, field) for line in assumptions.restrictions)
    except ArithmeticError:
        return False


def example_curve(shape: DatabaseShape, assumptions: AssumeLines) -> Example | None:
    """Draws parameters until they meet the assumptions. The result is None if none do."""
    derived = _restricted(shape, assumptions)
    for named in example_fields(shape):
        random = Random(0xEFD)
        for _ in range(_ATTEMPTS):
            values = {name: random.getrandbits(32) | 1 << 31 for name in shape.parameters}
            drawn = {name: value for name, value in values.items() if name not in derived}
            try:
                for name, value in derived.items():
                    values[name] = evaluate(value, values, named.field)
            except ArithmeticError:
                continue
            if meets(assumptions, values, named.field):
                return Example(named.text, drawn, derived)
    return None


def _restricted(shape: DatabaseShape, assumptions: AssumeLines) -> dict[str, s.Expression]:
    """Solves each restriction for a parameter that no earlier restriction mentions.

    So a solution never changes a value that an earlier one has used. A restriction that cannot be
    solved is left out, and `meets` still tests it.
    """
    derived: dict[str, s.Expression] = {}
    unmentioned = list(shape.parameters)
    for line in sorted(assumptions.restrictions, key=lambda line: len(mentioned(line))):
        if mentioned(line) <= set(shape.parameters):
            for name in reversed(unmentioned):
                if value := solved(line, name):
                    derived[name] = value
                    break
            unmentioned = [name for name in unmentioned if name not in mentioned(line)]
    return derived
