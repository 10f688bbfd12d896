"""Which curves meet a formula's assumptions, and an example where no built-in one does."""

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
    text: str
    field: Field


@dataclass(frozen=True)
class Example:
    field: str
    drawn: dict[str, int]
    """Large enough that the compiler treats them like any other constant."""
    derived: dict[str, s.Expression]
    """The restricted parameters, each after those that it needs."""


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
    values = dict(parameters)
    try:
        for definition in assumptions.definitions:
            values[definition.name.text] = evaluate(definition.value, values, field)
        return not any(evaluate(line, values, field) for line in assumptions.restrictions)
    except ArithmeticError:
        return False


def example_curve(shape: DatabaseShape, assumptions: AssumeLines) -> Example | None:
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
    """Solves each restriction for a parameter that no earlier one mentions."""
    derived, open_names = dict[str, s.Expression](), list(shape.parameters)
    for line in sorted(assumptions.restrictions, key=lambda line: len(mentioned(line))):
        if mentioned(line) <= set(shape.parameters):
            solutions = ((name, solved(line, name)) for name in reversed(open_names))
            derived |= [(name, value) for name, value in solutions if value][:1]
            open_names = [name for name in open_names if name not in mentioned(line)]
    return derived
