"""The kinds of symbolic term.

Every term stands for an integer: a field element for its usual number, and a bit for 0 or 1. Terms
are hash-consed. `Algebra` makes each once, so two terms with the same normal form are the same
object, and `==` compares identities.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from ...fields import Field
from ...graphs import post_order

Bounds = tuple[int, int] | None
"""The least and the greatest value of a term, or None if they are unknown."""
Ring = Field | None
"""The ring in which a sum or a product is taken. A `PrimeField` here may have any modulus."""
INTEGERS = None
"""The `Ring` of the integers."""


@dataclass(eq=False, slots=True, repr=False)
class Term:
    """A value that depends on unknown inputs: a node of a directed acyclic graph."""

    bounds: Bounds
    number: int = field(default=0, init=False)
    """The term's index in the order of creation. A term is *later* than all of its parts."""

    @property
    def parts(self) -> Iterable[Value]:
        """The term's direct operands."""
        return ()


Value = int | Term


@dataclass(eq=False, slots=True, repr=False)
class Symbol(Term):
    """An unknown: an input, or what a variable holds in some round of a loop."""

    sources: list[Value]
    """The values that may flow into the symbol. If one is secret, so is the symbol."""
    secret: bool


@dataclass(eq=False, slots=True, repr=False)
class LinearTerm(Term):
    """A sum: the constant, plus each term times its coefficient."""

    ring: Ring
    constant: int
    coefficients: dict[Term, int]

    @property
    def parts(self) -> Iterable[Value]:
        return self.coefficients


@dataclass(eq=False, slots=True, repr=False)
class Product(Term):
    """A product of powers. It is never multiplied out: a sum that is a factor stays one."""

    ring: Ring
    exponents: dict[Term, int]
    """The normal form: the exponent of each factor, with nested products flattened."""
    written: list[tuple[Term, int]]
    """The operands and exponents from which the product was first made, before flattening."""
    is_element: bool
    """Whether the ring is the field, and not the integers or those modulo another number."""

    @property
    def parts(self) -> Iterable[Value]:
        return [part for part, _ in self.written]


@dataclass(eq=False, slots=True, repr=False)
class Bit(Term):
    """The bit of an integer at a position. Position 0 is the least significant."""

    whole: Value
    position: Value

    @property
    def parts(self) -> Iterable[Value]:
        return self.whole, self.position


@dataclass(eq=False, slots=True, repr=False)
class ComparisonTerm(Term):
    """A comparison, which is 1 if it holds and 0 if not."""

    left: Value
    right: Value
    is_equality: bool
    """Whether the comparison is `left == right`. Otherwise it is `left > right`."""

    @property
    def parts(self) -> Iterable[Value]:
        return self.left, self.right


@dataclass(eq=False, slots=True, repr=False)
class Opaque(Term):
    """An uninterpreted function, applied to its operands."""

    function: Hashable
    operands: tuple[Value, ...]

    @property
    def parts(self) -> Iterable[Value]:
        return self.operands


@dataclass(eq=False, slots=True, repr=False)
class Decision(Term):
    """A node of an ordered binary decision diagram. Later atoms are nearer to the root."""

    atom: Term
    """The term that the node tests, which is 0 or 1."""
    if_set: Condition
    if_clear: Condition
    default: int
    """The diagram's value if every atom is 0."""
    depth: int
    """The number of nodes on the longest path from here to a leaf."""

    @property
    def parts(self) -> Iterable[Value]:
        return self.atom, self.if_set, self.if_clear


Condition = int | Decision
"""A truth value: 0, 1 or a decision diagram."""
Cases = dict[int, Condition]
"""The constants that a value can take, each with the condition under which it does."""


@dataclass(eq=False, slots=True, repr=False)
class Choice(Term):
    """A multiplexer: `if_set` where the condition holds, and `if_clear` elsewhere."""

    condition: Decision
    if_set: Value
    if_clear: Value
    cases: Cases | None
    """The table of values, if the choice is among a few constants."""

    @property
    def parts(self) -> Iterable[Value]:
        return self.condition, self.if_set, self.if_clear


def bounds_of(value: Value) -> Bounds:
    return value.bounds if isinstance(value, Term) else (value, value)


def depth_of(value: Value) -> int:
    """The depth of a decision diagram, and 0 for any other value."""
    return value.depth if type(value) is Decision else 0


def undone_nodes(diagram: Decision, done: Container[Decision]) -> Iterator[Decision]:
    """The nodes of a diagram that are not `done`, each after the nodes below it."""

    def children(node: Decision) -> list[Decision]:
        halves = node.if_set, node.if_clear
        return [half for half in halves if isinstance(half, Decision) and half not in done]

    if diagram not in done:
        yield from post_order(diagram, children)


def has_few_values(term: Term) -> bool:
    """Whether the term is a condition, or a choice among a few constants."""
    return type(term) is Decision or (type(term) is Choice and term.cases is not None)


def is_below(value: Value, limit: int) -> bool:
    """Whether the value's bounds alone put it in [0, limit)."""
    bounds = bounds_of(value)
    return bounds is not None and bounds[0] >= 0 and bounds[1] < limit


def secret_among(terms: Iterable[Term]) -> set[Term]:
    """The terms that depend on a secret. `terms` must come in the order of their numbers."""
    public = list(terms)
    secret: set[Term] = set()
    while True:
        for term in public:
            if isinstance(term, Symbol):
                if term.secret or not secret.isdisjoint(term.sources):
                    secret.add(term)
            elif not secret.isdisjoint(term.parts):
                secret.add(term)
        public = [term for term in public if term not in secret]
        # A loop's symbol has sources that are later than itself, so one pass may not be enough.
        symbols = (term for term in public if isinstance(term, Symbol))
        if all(secret.isdisjoint(symbol.sources) for symbol in symbols):
            return secret
