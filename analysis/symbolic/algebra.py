"""The constructors of all terms: symbols, comparisons, bits, remainders and choices.

Each constructor takes values and gives the normal form of the result, after rewriting that holds
for all inputs. The rules are chosen so that a source and its ROM arrive at the same term. For
example, the top bit of a difference becomes the comparison that it computes. The constructors call
one another, and so are the methods of one class.

Three words recur:

- A *table* is a value that is one of a few constants, each under its own condition, such as
  `3 if c else 5`. Operations on tables are done constant by constant (`tabulated`).
- A *lookup* is a table with more than two long constants, such as the coordinates of precomputed
  points. Field arithmetic treats a lookup as one unknown, and does not tabulate it.
- The *core* of a value is the value without its constant factor, as `arithmetic.py` explains.
"""

from collections.abc import Callable, Hashable, Mapping
from math import gcd
from typing import NamedTuple, TypeGuard

from ...fields import BinaryField, Field, PrimeField
from ...graphs import post_order
from .arithmetic import TermArithmetic, Weighted
from .terms import (
    INTEGERS,
    Bit,
    Bounds,
    Cases,
    Choice,
    ComparisonTerm,
    Condition,
    Decision,
    LinearTerm,
    Opaque,
    Product,
    Ring,
    Symbol,
    Term,
    Value,
    bounds_of,
    has_few_values,
    is_below,
    undone_nodes,
)

_MOST_CASES = 16
"""The most constants in the table of a `Choice`."""
_LONG_CONSTANT = 1 << 64
_XOR = "xor"


_Row = tuple[tuple[int, ...], Condition]
"""A row of a table: a number for each operand, and the condition that the operands have them."""


class Division(NamedTuple):
    """The operands of `dividend % modulus`."""

    dividend: Value
    modulus: int


class Algebra(TermArithmetic):
    """Makes every kind of term. Terms of different algebras must not be mixed."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.preferred: dict[Value, Value] = {}
        """An equal, simpler term for some terms. The validator's matcher substitutes it."""
        self.cuts: dict[Value, Value] = {}
        """The cut points: an opaque term that replaces each of these terms of the source.

        The source and the ROM both go on from the opaque term, so a proof spans only the steps
        since.
        """
        self.divisions: dict[Value, list[Division]] = {}
        """The divisions that gave each remainder.

        The normal form merges a dividend's own addends into the remainder, and so loses the
        dividend. The prover needs the dividend to rewrite `x % m` as `x - q*m`.
        """
        self.moduli: set[int] = set()
        """The numbers by which anything has been divided."""
        self._weakened: dict[Decision, Condition] = {}
        """The results of `on_integers`."""
        self._slices: dict[Value, tuple[Value, Value, int]] = {}
        """For each bit slice: the integer it was cut from, its lowest position and its width."""
        self._lookups: dict[Value, tuple[int, Term | None]] = {}
        """The results of `split` for tables of long constants."""
        self._digits: dict[Value, tuple[Value, Condition]] = {}
        """The operands of each result of `shifted_in`."""

    def symbol(self, bounds: Bounds, *sources: Value, secret: bool = False) -> Symbol:
        """A fresh unknown, which differs from every other term."""
        return self._new(object(), Symbol(bounds, list(sources), secret))

    def opaque(self, function: Hashable, bounds: Bounds, *operands: Value) -> Term:
        """An uninterpreted function of the operands. The caller vouches for the bounds."""
        key = Opaque, function, operands
        return self._known.get(key) or self._new(key, Opaque(bounds, function, operands))

    def uncut(self, value: Value) -> Value:
        """The term that a cut point replaces. Any other value is returned unchanged."""
        if type(value) is Opaque and value.operands and self.cuts.get(value.operands[0]) is value:
            return value.operands[0]
        return value

    def xor(self, a: Value, b: Value, high: int) -> Value:
        """The XOR of two words up to `high`. Only its bits can be reasoned about."""
        if a == b:
            return 0
        if a == 0:
            return b
        if b == 0:
            return a
        return self.opaque(_XOR, (0, high), a, b)

    def truth(self, value: Value) -> Condition:
        """The condition that a value is not 0."""
        if not isinstance(value, Term):
            return int(value != 0)
        return value if isinstance(value, Decision) else self.negation(self.equal(value, 0))

    def equal(self, a: Value, b: Value) -> Condition:
        """The condition `a == b`.

        An equation between elements of a ring is hash-consed by the core of their difference. So
        `x == y`, `x - y == 0` and `3*y == 3*x` are all the same atom of the decision diagrams.
        """
        if (outcome := self.tabulated(lambda x, y: int(x == y), a, b)) is not None:
            return self.truth(outcome)
        if b == 0 and type(a) is Opaque and a.function == _XOR:
            return self.equal(*a.operands)
        one, other = bounds_of(a), bounds_of(b)
        if one and other and (one[0] > other[1] or other[0] > one[1]):
            return 0
        if ring := self._ring_of(a, b):
            coefficient, difference = self.split(self.sum([(a, 1), (b, -1)], ring), ring)
            if difference is None:
                return int(coefficient == 0)
            if gcd(coefficient, ring.size) == 1:  # so that Montgomery's factor drops out
                a, b = self.sum([(difference, 1)], ring), 0
            key = ComparisonTerm, frozenset((a, b))
        elif is_below(a, self.field.size) and is_below(b, self.field.size):
            coefficient, difference = self.split(self.subtract(a, b))
            if difference is None:
                return int(coefficient == 0)
            if b == 0:
                a, b = _sides_of_equation(a)
            key = ComparisonTerm, self.field, difference
        else:
            key = ComparisonTerm, frozenset((a, b))
        if a == b:
            return 1
        return self._comparison(key, a, b, is_equality=True)

    def _comparison(self, key: Hashable, a: Value, b: Value, is_equality: bool) -> Condition:
        """The condition whose atom is the comparison with this key."""
        atom = self._known.get(key) or self._new(key, ComparisonTerm((0, 1), a, b, is_equality))
        return self.holds(atom)

    def _ring_of(self, a: Value, b: Value) -> PrimeField | None:
        """A ring among `rings`, other than the field, that holds both values by their bounds."""
        for value in (a, b):
            if not isinstance(value, LinearTerm | Product):
                continue
            ring = value.ring
            if isinstance(ring, PrimeField):
                is_other = ring.size in self.rings and ring != self.field
                if is_other and is_below(a, ring.size) and is_below(b, ring.size):
                    return ring
        return None

    def greater(self, a: Value, b: Value) -> Condition:
        """The condition `a > b`, on integers."""
        if (outcome := self.tabulated(lambda x, y: int(x > y), a, b)) is not None:
            return self.truth(outcome)
        if not isinstance(a, Term):
            return self.negation(self.greater(b, a - 1))
        if isinstance(b, int) and (is_wrapped := self._wrap_around_test(a, b)) is not None:
            return is_wrapped
        one, other = a.bounds, bounds_of(b)
        if one and other and (one[0] > other[1] or one[1] <= other[0]):
            return int(one[0] > other[1])
        if a is b:
            return 0
        # For a < 2^(k+1), the test a > 2^k - 1 is bit k of a. If a is a left shift, `bit` can trace
        # that bit back to the value that was shifted.
        if isinstance(b, int) and (b + 1).bit_count() == 1 and _is_shifted(a, 2 * b + 2):
            return self.bit(a, b.bit_length())
        return self._comparison((ComparisonTerm, a, b), a, b, is_equality=False)

    def _wrap_around_test(self, a: Term, limit: int) -> Condition | None:
        """The condition `a > limit` as a test of x for 0, or None if it is no such test.

        Two forms of `a` are recognised, where m is the modulus:

        - `-x % m`, with x < m - limit, exceeds the limit exactly when x is not 0.
        - `(x - 1) % m`, with x <= limit + 1, exceeds the limit exactly when x is 0.
        """
        if type(a) is not LinearTerm or type(a.ring) is not PrimeField or len(a.coefficients) != 1:
            return None
        ((x, coefficient),), modulus = a.coefficients.items(), a.ring.modulus
        if not has_product(x) or not 0 <= limit < modulus - 1:
            return None  # the solver does better with integers
        if (coefficient, a.constant) == (-1, 0) and is_below(x, modulus - limit):
            return self.negation(self.equal(x, 0))
        if (coefficient, a.constant) == (1, modulus - 1) and is_below(x, limit + 2):
            return self.equal(x, 0)
        return None

    def abbreviated(self, condition: Decision) -> Condition:
        """An equal condition with a single atom, which hides a deep diagram."""
        key = ComparisonTerm, condition, 0
        short = self._comparison(key, condition, 0, is_equality=False)
        self.preferred[condition] = short
        return short

    def within(self, value: Value, limit: int) -> Condition:
        """The condition that a value lies in [0, limit)."""
        return self.unless(self.greater(value, -1), self.greater(value, limit - 1))

    def bit(self, whole: Value, position: Value) -> Condition:
        """The condition that a bit of an integer is set. A bit at a negative position is clear."""
        known = self.tabulated(lambda x, n: x >> n & 1 if n >= 0 else 0, whole, position)
        if known is not None:
            return self.truth(known)
        if not isinstance(position, Term):
            if position < 0 or is_below(whole, 1 << position):
                return 0
            if whole in self._digits:
                high, low = self._digits[whole]
                return self.bit(high, position - 1) if position else low
            if whole in self._slices:
                source, lowest, width = self._slices[whole]
                return self.bit(source, self._plus(lowest, position)) if position < width else 0
        if type(whole) is Opaque and whole.function == _XOR:
            return self.differ(*(self.bit(side, position) for side in whole.operands))
        key = Bit, whole, position
        if (
            isinstance(position, int)
            and type(whole) is LinearTerm
            and _has_exact_bit(whole, position)
        ):
            # Multiples of 2^(position + 1) cannot change this bit.
            modulus = 2 << position
            addends = {term: c % modulus for term, c in whole.coefficients.items() if c % modulus}
            if not addends:
                return whole.constant >> position & 1
            # A single addend times a power of two is a left shift.
            (term, factor), *others = addends.items()
            if not others and factor.bit_count() == 1 and whole.constant % modulus == 0:
                return self.bit(term, position - factor.bit_length() + 1)
            if (borrow := self._borrow(whole, position)) is not None:
                return borrow
            key = Bit, frozenset(addends.items()), whole.constant % modulus, position
        return self.holds(self._known.get(key) or self._new(key, Bit((0, 1), whole, position)))

    def _borrow(self, difference: LinearTerm, position: int) -> Condition | None:
        """The top bit of a difference of two smaller numbers, as their comparison; else None."""
        half = 1 << position
        if not difference.ring or difference.ring.modulus != 2 * half:
            return None
        constant = (difference.constant + half) % (2 * half) - half
        addends = [*difference.coefficients.items(), (1, constant)]
        minuend = self.sum([(0, 1), *((term, c) for term, c in addends if c > 0)], INTEGERS)
        subtrahend = self.sum([(0, 1), *((term, -c) for term, c in addends if c < 0)], INTEGERS)
        if is_below(minuend, half) and is_below(subtrahend, half + 1):
            return self.greater(subtrahend, minuend)
        return None

    def shifted_in(self, high: Value, low: Condition) -> Value:
        """The integer 2*high + low, with the operands recorded so that `bit` can look into them."""
        total = self.sum([(high, 2), (low, 1)], INTEGERS)
        if isinstance(total, Term) and (isinstance(high, int) or high.number < total.number):
            self._digits[total] = high, low
        return total

    def slice(self, whole: Value, lowest: Value, width: int) -> Value:
        """The integer that `width` bits of `whole` make, from the position `lowest` up."""
        if lowest == 0 and is_below(whole, 1 << width):
            return whole
        return self._gathered(whole, lowest, width, may_be_table=True)

    def remainder(self, value: Value, modulus: int) -> Value:
        """The integer `value % modulus`."""
        if modulus.bit_count() != 1:
            return self.residue(value, modulus)
        self.moduli.add(modulus)
        # A sum stays a remainder and does not become a table of its low bits, since a ROM may
        # reduce the sum by subtracting, and never look at its bits.
        may_be_table = type(value) is not LinearTerm or modulus == 2
        return self._gathered(value, 0, modulus.bit_length() - 1, may_be_table)

    def _gathered(self, whole: Value, lowest: Value, width: int, may_be_table: bool) -> Value:
        """A slice, put together from its bits by Horner's rule.

        A slice of the lowest bits becomes a remainder instead, which the solver can work with. With
        `may_be_table`, a few low bits of a wide value stay a choice among constants.
        """
        total: Value = 0
        for position in reversed(range(width)):
            is_set = self.bit(whole, self._plus(lowest, position))
            doubled = self.sum([(total, 2)], INTEGERS)
            total = self.choice(is_set, self._plus(doubled, 1), doubled)
        is_table = may_be_table and self.cases(total) and not is_below(whole, 2 << width)
        if lowest == 0 and not is_table:
            gathered, total = total, self.residue(whole, 1 << width)
            if gathered != total:
                self.preferred[gathered] = total
        elif lowest == 0 and isinstance(total, Term):
            self.divisions.setdefault(total, []).append(Division(whole, 1 << width))
        # `bit` follows `_slices` recursively. Each entry leads to an earlier term, so the recursion
        # ends.
        if isinstance(total, Term) and (isinstance(whole, int) or whole.number < total.number):
            self._slices[total] = whole, lowest, width
        return total

    def residue(self, value: Value, modulus: int) -> Value:
        """The integer `value % modulus`, as a sum modulo that number and never as a bit slice."""
        remainder = self.sum([(value, 1)], self.rings.get(modulus) or PrimeField(modulus))
        if isinstance(remainder, Term) and remainder is not value:
            self.moduli.add(modulus)
            self.divisions.setdefault(remainder, []).append(Division(value, modulus))
        return remainder

    def unwrapped(self, value: Value) -> list[Value]:
        """A sum modulo m, rewritten in two ways as a sum of integers; [] for any other value.

        There are two ways because the constant may stand for a negative number. For example,
        `(x + 6) % 7` gives `x + 6` and `x - 1`.
        """
        if type(value) is not LinearTerm or type(value.ring) is not PrimeField:
            return []
        addends = list(value.coefficients.items())
        constants = value.constant, value.constant - value.ring.modulus
        return [self.sum([(constant, 1), *addends], INTEGERS) for constant in constants]

    def _plus(self, value: Value, constant: int) -> Value:
        return self.sum([(value, 1), (constant, 1)], INTEGERS)

    def choice(self, condition: Condition, if_set: Value, if_clear: Value) -> Value:
        """The value `if_set` where the condition holds, and `if_clear` elsewhere."""
        if not isinstance(condition, Decision) or if_set == if_clear:
            return if_set if condition else if_clear
        # Of a condition and its negation, use the one that is false when all atoms are 0. Then both
        # ways to write a choice give the same term.
        if condition.default:
            return self.choice(self.negation(condition), if_clear, if_set)
        if type(if_set) is Choice and if_set.condition is condition:
            return self.choice(condition, if_set.if_set, if_clear)
        if type(if_clear) is Choice and if_clear.condition is condition:
            return self.choice(condition, if_set, if_clear.if_clear)
        if _is_condition(if_set) and _is_condition(if_clear):
            return self.if_then_else(condition, self.truth(if_set), self.truth(if_clear))
        if (rest := self._without_top_bit(condition, if_set, if_clear)) is not None:
            return rest
        cases = self._joined_cases(condition, self.cases(if_set), self.cases(if_clear))
        if cases and len(cases) == 1:
            return next(iter(cases))
        key = (Choice, frozenset(cases.items())) if cases else (Choice, condition, if_set, if_clear)
        if not (term := self._known.get(key)):
            one, other = bounds_of(if_set), bounds_of(if_clear)
            bounds = None
            if one and other:
                bounds = min(one[0], other[0]), max(one[1], other[1])
            term = self._new(key, Choice(bounds, condition, if_set, if_clear, cases))
        return term

    def _without_top_bit(self, condition: Decision, if_set: Value, whole: Value) -> Value | None:
        """Recognises `whole - 2^k if bit k of whole is set else whole` as `whole % 2^k`.

        Bit k must be the highest bit that `whole` can have. Gives None for any other choice.
        """
        atom = condition.atom
        if (
            type(atom) is not Bit
            or not isinstance(atom.position, int)
            or not isinstance(whole, Term)
        ):
            return None
        weight, field = 1 << atom.position, self.field
        if not isinstance(field, PrimeField) or not is_below(whole, min(2 * weight, field.size)):
            return None
        if has_few_values(whole) or condition != self.bit(whole, atom.position):
            return None
        return self.residue(whole, weight) if if_set == self.subtract(whole, weight) else None

    def cases(self, value: Value) -> Cases | None:
        """The table of a value that is one of a few constants, or None for any other value."""
        if isinstance(value, Decision):
            return {1: value, 0: self.negation(value)}
        if isinstance(value, Term):
            return value.cases if isinstance(value, Choice) else None
        return {value: 1}

    def tabulated(self, function: Callable[..., Value], *operands: Value) -> Value | None:
        """Applies a function of numbers to every combination of the operands' cases.

        Gives the choice among the results, or None unless each operand is one of a few constants
        and the combinations are few.
        """
        is_constant = True
        for operand in operands:
            if isinstance(operand, Term):
                if not has_few_values(operand):
                    return None
                is_constant = False
        if is_constant:
            return function(*operands)
        rows: list[_Row] = [((), 1)]
        for cases in map(self.cases, operands):
            assert cases
            rows = self._extended_rows(rows, cases)
            if len(rows) > _MOST_CASES**2:
                return None
        outcomes: dict[Value, Condition] = {}
        for numbers, when in rows:
            outcome = function(*numbers)
            outcomes[outcome] = self.either(when, outcomes.get(outcome, 0))
        result = outcomes.popitem()[0]
        for outcome, when in outcomes.items():
            result = self.choice(when, outcome, result)
        return result

    def _extended_rows(self, rows: list[_Row], cases: Cases) -> list[_Row]:
        """The rows with one more operand, without the combinations that cannot occur."""
        extended: list[_Row] = []
        for numbers, when in rows:
            for number, also in cases.items():
                if both := self.both(when, also):
                    extended.append(((*numbers, number), both))
        return extended

    def sum(self, addends: Weighted, ring: Ring) -> Value:
        if ring is self.field and any(_is_lookup(value) for value, _ in addends):
            addends = [(value, factor) for value, factor in addends if value != 0]
            if len(addends) > 1:
                return super().sum([self._as_multiple(*addend) for addend in addends], ring)
        return self._combined(super().sum, addends, ring)

    def product(self, factors: Weighted, ring: Ring) -> Value:
        if ring is self.field and any(_is_lookup(value) for value, _ in factors):
            return super().product(factors, ring)
        return self._combined(super().product, factors, ring)

    def split(self, value: Value, ring: Field | None = None) -> tuple[int, Term | None]:
        """Splits a value into a constant factor and a core, also if the value is a lookup.

        A lookup is divided by one of its constants, chosen by its condition. So the plain form and
        the Montgomery form of a lookup have the same core.
        """
        if not _is_lookup(value) or ring not in (None, self.field):
            return super().split(value, ring)
        if value not in self._lookups:
            assert value.cases
            elements = {self.field.element(x): when for x, when in value.cases.items()}
            first = min(filter(None, elements), key=lambda x: _number_of(elements[x]), default=1)
            core = self.sum([(value, self.inverse(first))], self.field)
            self._lookups[value] = (first, core) if isinstance(core, Term) else (first * core, None)
        return self._lookups[value]

    def _as_multiple(self, value: Value, factor: int) -> tuple[Value, int]:
        """An equal addend in which a lookup is replaced by its core."""
        if not _is_lookup(value):
            return value, factor
        coefficient, core = self.split(value)
        return core or 1, self.field.multiply(coefficient, self.field.element(factor))

    def _combined(
        self, combine: Callable[[Weighted, Ring], Value], parts: Weighted, ring: Ring
    ) -> Value:
        """A sum or a product, which is tabulated if every part is one of a few constants."""
        for part, _ in parts:
            if isinstance(part, Term) and not has_few_values(part):
                return combine(parts, ring)
        values, weights = zip(*parts, strict=True)
        table = self.tabulated(
            lambda *row: combine([*zip(row, weights, strict=True)], ring), *values
        )
        return combine(parts, ring) if table is None else table

    def on_integers(self, condition: Condition) -> Condition:
        """A weaker condition without the equations on field products, which the solver cannot use.

        Those atoms are quantified existentially, so the condition implies the result.
        """
        if not isinstance(condition, Decision):
            return condition
        for node in undone_nodes(condition, self._weakened):
            atom = node.atom
            halves = self.on_integers(node.if_set), self.on_integers(node.if_clear)
            is_dropped = (
                isinstance(atom, ComparisonTerm)
                and atom.is_equality
                and any(map(has_product, atom.parts))
            )
            if is_dropped:
                self._weakened[node] = self.either(*halves)
            else:
                self._weakened[node] = self.if_then_else(self.holds(atom), *halves)
        return self._weakened[condition]

    def rebuilt(self, term: Term, new: Callable[[Value], Value]) -> Value:
        """The term's operation, applied to `new(part)` for each of its parts."""
        match term:
            case LinearTerm():
                addends = [(new(part), factor) for part, factor in term.coefficients.items()]
                return self.sum([(term.constant, 1), *addends], term.ring)
            case Product():
                return self.product([(new(p), n) for p, n in term.written], term.ring)
            case Bit():
                return self.bit(new(term.whole), new(term.position))
            case ComparisonTerm():
                compare = self.equal if term.is_equality else self.greater
                return compare(new(term.left), new(term.right))
            case Choice():
                condition = self.truth(new(term.condition))
                return self.choice(condition, new(term.if_set), new(term.if_clear))
            case Decision():
                atom = new(term.atom)
                test = self.holds(term.atom) if atom is term.atom else self.truth(atom)
                return self.choice(test, new(term.if_set), new(term.if_clear))
            case Opaque():
                return self.opaque(term.function, term.bounds, *map(new, term.operands))
            case _:
                return term

    def substitution(
        self, replacements: Mapping[Term, Value], may_change: Callable[[Term], bool]
    ) -> Callable[[Value], Value]:
        """A function that makes the replacements, looking only into terms that `may_change`."""
        done = dict(replacements)

        def pending_parts(term: Term) -> list[Term]:
            if not may_change(term):
                return []
            return [part for part in term.parts if isinstance(part, Term) and part not in done]

        def new(value: Value) -> Value:
            if not isinstance(value, Term):
                return value
            if value not in done:
                for term in post_order(value, pending_parts):
                    changes = may_change(term) and any(new(part) != part for part in term.parts)
                    done[term] = self.rebuilt(term, new) if changes else term
            return done[value]

        return new

    def _joined_cases(
        self, test: Decision, if_set: Cases | None, if_clear: Cases | None
    ) -> Cases | None:
        """The table of a choice between two tables, or None if one is missing or it is too long."""
        if not if_set or not if_clear:
            return None
        cases: Cases = {}
        for value in if_set | if_clear:
            if when := self.if_then_else(test, if_set.get(value, 0), if_clear.get(value, 0)):
                cases[value] = when
            if len(cases) > _MOST_CASES:
                return None
        return cases


def _is_lookup(value: Value) -> TypeGuard[Choice]:
    """Whether a value is a table of several long constants, whose sums are not worth tabulating."""
    if type(value) is not Choice or not value.cases or len(value.cases) <= 2:
        return False
    return len([constant for constant in value.cases if constant > _LONG_CONSTANT]) > 2


def _number_of(condition: Condition) -> int:
    return condition.number if isinstance(condition, Decision) else 0


def _is_condition(value: Value) -> bool:
    return isinstance(value, Decision) or value in (0, 1)


def _has_exact_bit(whole: LinearTerm, position: int) -> bool:
    """Whether the sum's reduction by its modulus, if it has one, leaves this bit unchanged."""
    ring = whole.ring
    return ring is None or (type(ring) is PrimeField and ring.modulus % (2 << position) == 0)


def _is_shifted(value: Value, limit: int) -> bool:
    """Whether a value is another times 2, 4, 8 or so, and lies below the limit."""
    if type(value) is not LinearTerm or value.constant or len(value.coefficients) > 1:
        return False
    (factor,) = value.coefficients.values()
    is_exact = _has_exact_bit(value, limit.bit_length() - 2)
    return factor > 1 and factor.bit_count() == 1 and is_exact and is_below(value, limit)


def has_product(value: Value) -> bool:
    """Whether the value is a product in the field, or a sum with one as an addend."""
    parts = value.parts if isinstance(value, LinearTerm) else [value]
    return any(isinstance(part, Product) and part.is_element for part in parts)


def _sides_of_equation(difference: Value) -> tuple[Value, Value]:
    """The two sides of an equation that says `difference == 0`.

    In GF(2^m), `a + b == 0` becomes `a == b`, which means something for integers too.
    """
    if isinstance(difference, LinearTerm) and isinstance(field := difference.ring, BinaryField):
        parts: list[Value] = list(difference.coefficients)
        if difference.constant:
            parts.append(difference.constant)
        is_plain = set(difference.coefficients.values()) == {1}
        if len(parts) == 2 and is_plain and all(is_below(part, field.size) for part in parts):
            return parts[0], parts[1]
    return difference, 0
