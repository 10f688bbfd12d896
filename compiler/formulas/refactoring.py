"""The move that multiplies out a few gates, and factors the polynomial again at random.

The move finds forms that differ by distributivity, by regrouping, or by Karatsuba's trick: for
example, a*b + a*c becomes a*(b + c). The factoring prefers values that the graph has already, since
those are free.

The probabilities in this file were tuned on the benchmark. Their exact values matter little, as
long as every choice remains possible.
"""

from .gates import GateBuilder
from .graph import GateGraph
from .polynomials import Monomial, Polynomial, PolynomialRing, common_factor, quotient

_MOST_EXPANSIONS = 7
_MOST_SHIFTS = 2
"""The most changes of variable (`_shifted`) in one move."""
_MOST_TERMS = 12
_HIGHEST_DEGREE = 8
_MOST_TRICKS = 2
"""How often one move may use Karatsuba's trick, which could go on for ever."""


def refactor(graph: GateGraph, target: int, allowance: float) -> GateGraph | None:
    """The graph with the gate `target` computed anew, or None if the factoring gives no such gate.

    The new gates may cost up to `allowance` more than the gates that they replace. Beyond that,
    `OverBudget` is raised.
    """
    context = graph.context
    ring = PolynomialRing(context.constants)
    builder = GateBuilder(context, graph.leaves, graph.without(target))
    builder.budget = graph.price_of_cone(target) + allowance
    polynomial = _expanded(graph, target, ring)
    for _ in range(_MOST_SHIFTS):
        if not context.chance(0.3):
            break
        polynomial = _shifted(graph, polynomial, builder, ring)
    _Factoriser(builder, ring).build(polynomial)
    if target not in builder.gates:
        return None
    return graph.changed(builder.gates)


def _expanded(graph: GateGraph, target: int, ring: PolynomialRing) -> Polynomial:
    """The target as a polynomial, with a few of the gates below it multiplied out at random."""
    context = graph.context
    polynomial = _definition(graph, target, ring)
    is_product = graph.gates[target].is_product
    regroups = context.chance(0.5)
    most = 1 + context.index(_MOST_EXPANSIONS)  # two draws, so that few expansions are likelier
    for _ in range(1 + context.index(most)):
        keys = list(dict.fromkeys(key for monomial in polynomial for key in monomial))
        inner = [key for key in keys if key in graph.gates]
        # Prefer sums within a sum, or products within a product, which only changes the grouping.
        if regroups:
            inner = [key for key in inner if graph.gates[key].is_product == is_product] or inner
        # Usually prefer gates with a single use, which disappear once they are multiplied out.
        if not context.chance(0.4):
            inner = [key for key in inner if graph.uses[key] == 1] or inner
        if not inner:
            break
        key = context.pick(inner)
        larger = ring.substituted(polynomial, key, _definition(graph, key, ring))
        if len(larger) > _MOST_TERMS or max(map(len, larger), default=0) > _HIGHEST_DEGREE:
            break
        polynomial = larger
    return polynomial


def _shifted(
    graph: GateGraph, polynomial: Polynomial, builder: GateBuilder, ring: PolynomialRing
) -> Polynomial:
    """Changes a variable: if the polynomial has x and y, and d = x - y exists, x becomes y + d."""
    context, one = graph.context, graph.context.constants.one
    keys = {key for monomial in polynomial for key in monomial}
    sums = [
        key
        for key, gate in builder.gates.items()
        if not gate.is_product and gate.left_key != gate.right_key
        if gate.left_key in keys and gate.right_key in keys
    ]
    if not sums:
        return polynomial
    total = context.pick(sums)
    old, other = context.shuffled([builder.gates[total].left, builder.gates[total].right])

    def signed(value: int) -> Polynomial:
        key = context.fingerprints.key(value)
        return {(key,): one if key == value else context.constants.minus_one}

    old_key = context.fingerprints.key(old)
    difference = ring.sum({(total,): one}, signed(context.fingerprints.negate(other)))
    if old != old_key:
        difference = ring.product(difference, {(): context.constants.minus_one})
    larger = ring.substituted(polynomial, old_key, difference)
    return larger if len(larger) <= _MOST_TERMS else polynomial


def _definition(graph: GateGraph, key: int, ring: PolynomialRing) -> Polynomial:
    """One gate as a polynomial in its operands. An operand such as 3x becomes the term 3 * x."""

    def operand(value: int) -> Polynomial:
        if value in graph.context.constants.real:
            return {(): value}
        factor, base = graph.as_multiple(value)
        return {(base,): factor}

    gate = graph.gates[key]
    if gate.is_product:
        return ring.product(operand(gate.left), operand(gate.right))
    return ring.sum(operand(gate.left), operand(gate.right))


class _Factoriser:
    """Makes the gates for a polynomial, by a random choice of factorings."""

    def __init__(self, builder: GateBuilder, ring: PolynomialRing) -> None:
        self._ring = ring
        self._builder = builder
        self._context = builder.context
        self._fingerprints = builder.context.fingerprints
        self._constants = builder.context.constants
        self._tricks_left = _MOST_TRICKS

    def _value(self, monomial: Monomial, coefficient: int) -> int:
        """The fingerprint of one term."""
        for key in monomial:
            coefficient = self._fingerprints.multiply(coefficient, key)
        return coefficient

    def _total(self, polynomial: Polynomial) -> int:
        """The fingerprint of a polynomial."""
        value = self._constants.zero
        for monomial, coefficient in polynomial.items():
            value = self._fingerprints.add(value, self._value(monomial, coefficient))
        return value

    def build(self, polynomial: Polynomial) -> int:
        """Makes a polynomial's value, unless it exists, and gives its fingerprint."""
        builder, context = self._builder, self._context
        value = self._total(polynomial)
        if builder.has(value):
            return value
        # For a single product, the trick only gives squares in its place, so those must be cheaper.
        may_pay = len(polynomial) > 1 or context.prices.square < context.prices.multiply
        is_tried = may_pay and self._tricks_left > 0 and context.chance(0.4)
        if is_tried and (made := self._by_karatsuba(polynomial)):
            return made
        if len(polynomial) == 1:
            ((monomial, coefficient),) = polynomial.items()
            return self._product(list(monomial), coefficient)
        shared = common_factor(list(polynomial))
        content = self._content(polynomial)
        if (shared or content != self._constants.one) and context.chance(0.9):
            return self._factored(polynomial, shared, content)
        part = self._part(polynomial)
        rest = {monomial: c for monomial, c in polynomial.items() if monomial not in part}
        return builder.add(self.build(part), self.build(rest))

    def _factored(self, polynomial: Polynomial, shared: Monomial, content: int) -> int:
        """Makes a polynomial as a product, with some or all of its common factors taken out.

        `shared` is a monomial that divides every term, and `content` is a constant to take out.
        """
        constants = self._constants
        if shared and self._context.chance(0.2):
            content = constants.one
        if len(shared) > 1 and self._context.chance(0.3):
            shared = (self._context.pick(list(shared)),)
        rest = {
            quotient(monomial, shared): constants.divide(coefficient, content)
            for monomial, coefficient in polynomial.items()
        }
        return self._product([*shared, self.build(rest)], content)

    def _content(self, polynomial: Polynomial) -> int:
        """A constant that is worth taking out of every term, or 1."""
        context, constants = self._context, self._constants
        sizes = [self._fingerprints.key(coefficient) for coefficient in polynomial.values()]
        if constants.one in sizes:
            return constants.one
        for size in sorted(sizes):
            if all(context.is_small(constants.divide(other, size)) for other in sizes):
                return size
        return context.pick(sizes) if context.chance(0.2) else constants.one

    def _part(self, polynomial: Polynomial) -> Polynomial:
        """Chooses some of the terms, to be added up first.

        It tries in turn a pair whose sum exists, the terms with a common variable, those with a
        common coefficient, and any two.
        """
        context, terms = self._context, list(polynomial.items())
        if len(terms) == 2:
            return dict(terms[:1])
        values = [self._value(*term) for term in terms]
        pairs = [
            dict([terms[i], terms[j]])
            for i in range(len(terms))
            for j in range(i)
            if self._builder.has(self._fingerprints.add(values[i], values[j]))
        ]
        if pairs and context.chance(0.5):
            return pairs[context.index(len(pairs))]
        monomial, coefficient = terms[context.index(len(terms))]
        if monomial and context.chance(0.8):
            key = context.pick(list(monomial))
            part = {other: c for other, c in terms if key in other}
            if 1 < len(part) < len(terms):
                return part
        size = self._fingerprints.key(coefficient)
        part = {other: c for other, c in terms if self._fingerprints.key(c) == size}
        if len(part) < len(terms) and context.chance(0.7):
            return part
        other, c = terms[context.index(len(terms))]
        return {monomial: coefficient, other: c}

    def _product(self, factors: list[int], constant: int) -> int:
        """Makes a constant times the factors, two at a time. It prefers a pair that exists."""
        builder, context, fingerprints = self._builder, self._context, self._fingerprints
        if fingerprints.key(constant) == self._constants.one:
            factors[0] = fingerprints.multiply(factors[0], constant)  # a sign is free
        elif len(factors) > 1 and context.chance(0.3):
            return builder.times(constant, self._product(factors, self._constants.one))
        elif (
            context.is_small(constant)
            and fingerprints.key(constant) % 4 == 0
            and context.chance(0.5)
        ):
            # Splitting the constant allows 4ab to be computed as (2a)(2b).
            two = self._constants.two
            factors += [two, self._constants.divide(constant, two)]
        else:
            factors.append(constant)
        while len(factors) > 1:
            pairs = [(i, j) for i in range(len(factors)) for j in range(i)]
            known = [
                (i, j)
                for i, j in pairs
                if builder.has(fingerprints.multiply(factors[i], factors[j]))
            ]
            if known and context.chance(0.85):
                pairs = known
            i, j = pairs[context.index(len(pairs))]
            later = factors.pop(i)
            factors[j] = builder.multiply(factors[j], later)
        return factors[0]

    def _by_karatsuba(self, polynomial: Polynomial) -> int | None:
        """Makes a polynomial by Karatsuba's trick, or gives None if that would not pay.

        The trick is ab + cd = (a + c)(b + d) - (ad + cb). It saves a product if ad + cb cancels
        against other terms, or exists already. Two special cases are covered too:

        - with c = b and d = a, a product becomes a square: 2ab = (a + b)^2 - (a^2 + b^2);
        - with b = a and d = -c, a difference of squares is factored: a^2 - c^2 = (a + c)(a - c).
        """
        context, constants, fingerprints = self._context, self._constants, self._fingerprints
        terms = [term for term in polynomial.items() if len(term[0]) > 1]
        if not terms:
            return None
        first, scale = terms[context.index(len(terms))]
        alike = [
            m for m, c in terms if m != first and fingerprints.key(c) == fingerprints.key(scale)
        ]
        a, b = self._halves(first)
        if alike:
            second = alike[context.index(len(alike))]
            ratio = constants.divide(polynomial[second], scale)
            c, d = self._halves(second)
            pairings = [(c, d), (d, c)]
        elif context.has_multiples and a != b:
            scale = constants.divide(scale, constants.two)
            ratio = constants.one
            pairings = [(b, a)]
        else:
            return None
        for c, d in pairings:
            for sign in dict.fromkeys(context.shuffled([constants.one, constants.minus_one])):
                left = self._ring.sum({a: constants.one}, {c: sign})
                right = self._ring.sum({b: constants.one}, {d: constants.multiply(sign, ratio)})
                # `whole` is -scale * left * right, so `rest` is what must be added to the new
                # product, and `fresh` has the terms that the trick brings in.
                whole = self._ring.product(
                    self._ring.product(left, right), {(): fingerprints.negate(scale)}
                )
                rest = self._ring.sum(polynomial, whole)
                fresh = {m: c for m, c in rest.items() if m not in polynomial}
                if whole and self._is_available(fresh, scale):
                    self._tricks_left -= 1
                    product = self._product([self.build(left), self.build(right)], scale)
                    return self._builder.add(product, self.build(rest))
        return None

    def _is_available(self, polynomial: Polynomial, scale: int) -> bool:
        """Whether a polynomial needs few new gates.

        That is so if its value exists, perhaps divided by `scale`, or if each of its monomials
        exists, with its own coefficient or with a small one.
        """
        has, total = self._builder.has, self._total(polynomial)
        if has(total) or has(self._fingerprints.multiply(total, self._fingerprints.inverse(scale))):
            return True
        return all(
            any(has(self._value(monomial, factor)) for factor in (c, *self._context.usual_factors))
            for monomial, c in polynomial.items()
        )

    def _halves(self, monomial: Monomial) -> tuple[Monomial, Monomial]:
        """Splits a monomial into two factors at random."""
        if len(monomial) > 2 and self._context.chance(0.5):
            return monomial[::2], monomial[1::2]
        one = (self._context.pick(list(monomial)),)
        return one, quotient(monomial, one)
