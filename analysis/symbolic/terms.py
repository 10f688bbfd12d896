"""The terms. Each stands for an integer; a field element is its usual number, and a bit 0 or 1.

`Algebra` makes each term once, so two with the same normal form are the same object.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from ...fields import Field

Bounds = tuple[int, int] | None
"""The least and the greatest value, if they are known."""
Ring = Field | None
"""None is the integers. A `PrimeField` here may have any modulus."""


@dataclass(eq=False, slots=True, repr=False)
class Term:
    bounds: Bounds
    number: int = field(default=0, init=False)
    """Greater than those of its parts."""

    @property
    def parts(self) -> Iterable[Value]:
        return ()


Value = int | Term


@dataclass(eq=False, slots=True, repr=False)
class Symbol(Term):
    """An input, or what a variable holds in some round of a loop."""

    sources: list[Value]
    """What it may have learnt from."""
    secret: bool


@dataclass(eq=False, slots=True, repr=False)
class LinearTerm(Term):
    """The constant, plus each term times its coefficient."""

    ring: Ring
    constant: int
    coefficients: dict[Term, int]

    @property
    def parts(self) -> Iterable[Value]:
        return self.coefficients


@dataclass(eq=False, slots=True, repr=False)
class Product(Term):
    """It is never multiplied out: a sum that is a factor stays one."""

    ring: Ring
    exponents: dict[Term, int]
    written: list[tuple[Term, int]]
    """The powers that first made it, which may be far fewer."""
    is_element: bool
    """Whether its ring is the field, and not the integers or those modulo another number."""

    @property
    def parts(self) -> Iterable[Value]:
        return [part for part, _ in self.written]


@dataclass(eq=False, slots=True, repr=False)
class Bit(Term):
    whole: Value
    position: Value

    @property
    def parts(self) -> Iterable[Value]:
        return self.whole, self.position


@dataclass(eq=False, slots=True, repr=False)
class ComparisonTerm(Term):
    left: Value
    right: Value
    is_equality: bool
    """Otherwise it says that the left is greater."""

    @property
    def parts(self) -> Iterable[Value]:
        return self.left, self.right


@dataclass(eq=False, slots=True, repr=False)
class Opaque(Term):
    """Some function of its operands, of which nothing more is known."""

    function: Hashable
    operands: tuple[Value, ...]

    @property
    def parts(self) -> Iterable[Value]:
        return self.operands


@dataclass(eq=False, slots=True, repr=False)
class Decision(Term):
    """A node of an ordered binary decision diagram. Later atoms are nearer to the root."""

    atom: Term
    if_set: Condition
    if_clear: Condition
    default: int
    """Its value if every atom is 0."""
    depth: int

    @property
    def parts(self) -> Iterable[Value]:
        return self.atom, self.if_set, self.if_clear


Condition = int | Decision
Cases = dict[int, Condition]
"""When each value is taken."""


@dataclass(eq=False, slots=True, repr=False)
class Choice(Term):
    condition: Decision
    if_set: Value
    if_clear: Value
    cases: Cases | None
    """If it chooses among a few constants."""

    @property
    def parts(self) -> Iterable[Value]:
        return self.condition, self.if_set, self.if_clear


def bounds_of(value: Value) -> Bounds:
    return value.bounds if isinstance(value, Term) else (value, value)


def depth_of(value: Value) -> int:
    return value.depth if type(value) is Decision else 0


def has_few_values(term: Term) -> bool:
    return type(term) is Decision or (type(term) is Choice and term.cases is not None)


def is_below(value: Value, limit: int) -> bool:
    """Whether its bounds alone put it in [0, limit)."""
    bounds = bounds_of(value)
    return bounds is not None and bounds[0] >= 0 and bounds[1] < limit


def secret_among(terms: Iterable[Term]) -> set[Term]:
    """Those that depend on a secret. `terms` come in the order of their numbers."""
    public, secret = list(terms), set[Term]()
    while True:
        for term in public:
            is_symbol = isinstance(term, Symbol)
            if (is_symbol and term.secret) or not secret.isdisjoint(
                term.sources if is_symbol else term.parts
            ):
                secret.add(term)
        public = [term for term in public if term not in secret]
        symbols = (term for term in public if isinstance(term, Symbol))
        if all(secret.isdisjoint(symbol.sources) for symbol in symbols):
            return secret
