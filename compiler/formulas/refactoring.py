"""The move that multiplies out a few gates, and factors the polynomial again at random.

The chances of its choices were tuned on the benchmark. None is critical, if no choice is ruled out.
"""

from collections import Counter

from .gates import GateBuilder
from .graph import GateGraph

Monomial = tuple[int, ...]
"""Keys in ascending order, each as often as its exponent says."""
Polynomial = dict[Monomial, int]
Term = tuple[Monomial, int]

_MOST_EXPANSIONS = 7
_MOST_SHIFTS = 2
_MOST_TERMS = 12
_HIGHEST_DEGREE = 8
_MOST_TRICKS = 2
"""How often one move may use Karatsuba's trick, which could go on for ever."""


def refactor(graph: GateGraph, target: int, allowance: float) -> GateGraph | None:
    context = graph.context
    builder = GateBuilder(context, graph.leaves, graph.without(target))
    builder.budget = graph.price_of_cone(target) + allowance
    factoriser = _Factoriser(builder)
    polynomial = _expanded(graph, target, factoriser)
    for _ in range(_MOST_SHIFTS):
        if not context.chance(0.3):
            break
        polynomial = _shifted(graph, polynomial, builder, factoriser)
    factoriser.build(polynomial)
    if target not in builder.gates:
        return None
    return graph.changed(builder.gates)


def _expanded(graph: GateGraph, target: int, ring: "_Factoriser") -> Polynomial:
    context, polynomial = graph.context, _definition(graph, target, ring)
    is_product = graph.gates[target].is_product
    regroups = context.chance(0.5)
    for _ in range(1 + context.index(1 + context.index(_MOST_EXPANSIONS))):
        keys = list(dict.fromkeys(key for monomial in polynomial for key in monomial))
        inner = [key for key in keys if key in graph.gates]
        if regroups:
            inner = [key for key in inner if graph.gates[key].is_product == is_product] or inner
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
    graph: GateGraph, polynomial: Polynomial, builder: GateBuilder, ring: "_Factoriser"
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
    old, kept = context.shuffled([builder.gates[total].left, builder.gates[total].right])

    def signed(value: int) -> Polynomial:
        key = context.prints.key(value)
        return {(key,): one if key == value else context.constants.minus_one}

    old_key = context.prints.key(old)
    difference = ring.sum({(total,): one}, signed(context.prints.negate(kept)))
    if old != old_key:
        difference = ring.product(difference, {(): context.constants.minus_one})
    larger = ring.substituted(polynomial, old_key, difference)
    return larger if len(larger) <= _MOST_TERMS else polynomial


def _definition(graph: GateGraph, key: int, ring: "_Factoriser") -> Polynomial:
    """One gate as a polynomial. It sees through multiples, which become coefficients."""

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
    def __init__(self, builder: GateBuilder) -> None:
        self._builder = builder
        self._context = builder.context
        self._prints = builder.context.prints
        self._constants = builder.context.constants
        self._tricks = _MOST_TRICKS

    def sum(self, a: Polynomial, b: Polynomial) -> Polynomial:
        total = dict(a)
        for monomial, coefficient in b.items():
            self._accumulate(total, monomial, coefficient)
        return total

    def product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        total, multiply = Polynomial(), self._constants.multiply
        for first, c in a.items():
            for second, d in b.items():
                self._accumulate(total, tuple(sorted(first + second)), multiply(c, d))
        return total

    def substituted(self, polynomial: Polynomial, key: int, definition: Polynomial) -> Polynomial:
        total = Polynomial()
        for monomial, coefficient in polynomial.items():
            part = {tuple([other for other in monomial if other != key]): coefficient}
            for _ in range(monomial.count(key)):
                part = self.product(part, definition)
            for term in part.items():
                self._accumulate(total, *term)
        return total

    def _accumulate(self, total: Polynomial, monomial: Monomial, coefficient: int) -> None:
        if monomial in total:
            coefficient = self._constants.add(total.pop(monomial), coefficient)
        if coefficient:
            total[monomial] = coefficient

    def _value(self, monomial: Monomial, coefficient: int) -> int:
        for key in monomial:
            coefficient = self._prints.multiply(coefficient, key)
        return coefficient

    def _total(self, polynomial: Polynomial) -> int:
        value = self._constants.zero
        for monomial, coefficient in polynomial.items():
            value = self._prints.add(value, self._value(monomial, coefficient))
        return value

    def build(self, polynomial: Polynomial) -> int:
        builder, context = self._builder, self._context
        if builder.has(value := self._total(polynomial)):
            return value
        may_pay = len(polynomial) > 1 or context.prices.square < context.prices.multiply
        is_tried = may_pay and self._tricks and context.chance(0.4)
        if is_tried and (made := self._by_karatsuba(polynomial)):
            return made
        if len(polynomial) == 1:
            ((monomial, coefficient),) = polynomial.items()
            return self._product(list(monomial), coefficient)
        shared = _common_factor(list(polynomial))
        content = self._content(polynomial)
        if (shared or content != self._constants.one) and context.chance(0.9):
            return self._factored(polynomial, shared, content)
        part = self._part(polynomial)
        rest = {monomial: c for monomial, c in polynomial.items() if monomial not in part}
        return builder.add(self.build(part), self.build(rest))

    def _factored(self, polynomial: Polynomial, shared: Monomial, content: int) -> int:
        constants = self._constants
        if shared and self._context.chance(0.2):
            content = constants.one
        if len(shared) > 1 and self._context.chance(0.3):
            shared = (self._context.pick(list(shared)),)
        rest = {
            _quotient(monomial, shared): constants.divide(coefficient, content)
            for monomial, coefficient in polynomial.items()
        }
        return self._product([*shared, self.build(rest)], content)

    def _content(self, polynomial: Polynomial) -> int:
        """A constant that is worth taking out of every term, or 1."""
        context, constants = self._context, self._constants
        sizes = [self._prints.key(coefficient) for coefficient in polynomial.values()]
        if constants.one in sizes:
            return constants.one
        for size in sorted(sizes):
            if all(context.is_small(constants.divide(other, size)) for other in sizes):
                return size
        return context.pick(sizes) if context.chance(0.2) else constants.one

    def _part(self, polynomial: Polynomial) -> Polynomial:
        """Some of the terms, to be added up first."""
        context, terms = self._context, list(polynomial.items())
        if len(terms) == 2:
            return dict(terms[:1])
        values = [self._value(*term) for term in terms]
        pairs = [
            {terms[i][0]: terms[i][1], terms[j][0]: terms[j][1]}
            for i in range(len(terms))
            for j in range(i)
            if self._builder.has(self._prints.add(values[i], values[j]))
        ]
        if pairs and context.chance(0.5):
            return pairs[context.index(len(pairs))]
        monomial, coefficient = terms[context.index(len(terms))]
        if monomial and context.chance(0.8):
            key = context.pick(list(monomial))
            part = {other: c for other, c in terms if key in other}
            if 1 < len(part) < len(terms):
                return part
        size = self._prints.key(coefficient)
        part = {other: c for other, c in terms if self._prints.key(c) == size}
        if len(part) < len(terms) and context.chance(0.7):
            return part
        other, c = terms[context.index(len(terms))]
        return {monomial: coefficient, other: c}

    def _product(self, factors: list[int], constant: int) -> int:
        """Multiplies two factors at a time, and prefers a pair whose product exists."""
        builder, context, prints = self._builder, self._context, self._prints
        if prints.key(constant) == self._constants.one:
            factors[0] = prints.multiply(factors[0], constant)
        elif len(factors) > 1 and context.chance(0.3):
            return builder.times(constant, self._product(factors, self._constants.one))
        elif context.is_small(constant) and prints.key(constant) % 4 == 0 and context.chance(0.5):
            two = self._constants.two
            factors += [two, self._constants.divide(constant, two)]
        else:
            factors.append(constant)
        while len(factors) > 1:
            pairs = [(i, j) for i in range(len(factors)) for j in range(i)]
            known = [
                (i, j) for i, j in pairs if builder.has(prints.multiply(factors[i], factors[j]))
            ]
            if known and context.chance(0.85):
                pairs = known
            i, j = pairs[context.index(len(pairs))]
            factors[j] = builder.multiply(factors[j], factors.pop(i))
        return factors[0]

    def _by_karatsuba(self, polynomial: Polynomial) -> int | None:
        """ab + cd is (a + c)(b + d) - (ad + cb). That pays if ad + cb cancels or exists.

        With c = b and d = a it turns a product into a square, and with b = a and d = -c it
        factors a difference of squares.
        """
        context, constants, prints = self._context, self._constants, self._prints
        terms = [term for term in polynomial.items() if len(term[0]) > 1]
        if not terms:
            return None
        first, scale = terms[context.index(len(terms))]
        alike = [m for m, c in terms if m != first and prints.key(c) == prints.key(scale)]
        a, b = self._halves(first)
        if alike:
            second = alike[context.index(len(alike))]
            ratio, (c, d) = constants.divide(polynomial[second], scale), self._halves(second)
            pairings = [(c, d), (d, c)]
        elif context.has_multiples and a != b:
            scale, ratio, pairings = constants.divide(scale, constants.two), constants.one, [(b, a)]
        else:
            return None
        for c, d in pairings:
            for sign in dict.fromkeys(context.shuffled([constants.one, constants.minus_one])):
                left = self.sum({a: constants.one}, {c: sign})
                right = self.sum({b: constants.one}, {d: constants.multiply(sign, ratio)})
                whole = self.product(self.product(left, right), {(): prints.negate(scale)})
                rest = self.sum(polynomial, whole)
                fresh = {m: c for m, c in rest.items() if m not in polynomial}
                if whole and self._is_at_hand(fresh, scale):
                    self._tricks -= 1
                    product = self._product([self.build(left), self.build(right)], scale)
                    return self._builder.add(product, self.build(rest))
        return None

    def _is_at_hand(self, polynomial: Polynomial, scale: int) -> bool:
        """Whether it exists, with or without the scale; or else all its monomials do."""
        has, total = self._builder.has, self._total(polynomial)
        if has(total) or has(self._prints.multiply(total, self._prints.inverse(scale))):
            return True
        return all(
            any(has(self._value(monomial, factor)) for factor in (c, *self._context.usual_factors))
            for monomial, c in polynomial.items()
        )

    def _halves(self, monomial: Monomial) -> tuple[Monomial, Monomial]:
        if len(monomial) > 2 and self._context.chance(0.5):
            return monomial[::2], monomial[1::2]
        one = (self._context.pick(list(monomial)),)
        return one, _quotient(monomial, one)


def _common_factor(monomials: list[Monomial]) -> Monomial:
    shared = list(monomials[0])
    for monomial in monomials[1:]:
        if not shared:
            break
        shared = list((Counter(shared) & Counter(monomial)).elements())
    return tuple(shared)


def _quotient(monomial: Monomial, divisor: Monomial) -> Monomial:
    keys = list(monomial)
    for key in divisor:
        keys.remove(key)
    return tuple(keys)
