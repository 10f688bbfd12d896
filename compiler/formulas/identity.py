"""Checks what the search returns, as a polynomial identity in the real field.

The check shares no algebra with the search. Multiplying out both circuits in full would be too
slow, so it goes node by node. Values at random points (*samples*) suggest which nodes are equal up
to a constant factor, and each such guess is then proved by multiplying out. Nodes that are proved
equal share one symbol, so later proofs need not expand them.
"""

from random import Random

from ...fields import Field
from .circuit import Circuit
from .task import Found, SearchTask

_SAMPLES = 3
_WORK_FOR_A_NODE, _WORK_FOR_AN_OUTPUT = 2_000, 20_000
"""The budgets of one proof, counted in multiplications of two monomials.

`ucurve verify` must prove the same identities again, and its budget is limited too.
"""

Monomial = tuple[int, ...]
"""A product of terms (see `_Terms`), as the terms' numbers in ascending order."""
Polynomial = dict[Monomial, int]
"""The coefficient of each monomial, which is not 0."""


def agreeing_nodes(task: SearchTask, found: Found) -> dict[int, int] | None:
    """Proves that a found circuit has the task's outputs. Gives None if the proof fails.

    The result maps each node of the found circuit that equals a node of the task's circuit to that
    node.
    """
    field, written = task.field, task.circuit
    if not _is_well_formed(task, found) or not keeps_dependences(task, found):
        return None
    terms = _Terms(field)
    inputs = [terms.variable() for _ in range(written.inputs)]
    old = terms.add(written, inputs)
    factors = [1] * len(written.outputs)
    for freedom, scale in zip(task.freedoms, found.scales, strict=True):
        for number in freedom.inputs:
            inputs[number] = terms.scaled(inputs[number], scale)
        for number, weight in freedom.weights:
            factors[number] = field.multiply(factors[number], field.power(scale, weight))
    new = terms.add(found.circuit, inputs)
    for before, after, factor in zip(written.outputs, found.circuit.outputs, factors, strict=True):
        if not terms.are_equal(new[after], terms.scaled(old[before], factor), _WORK_FOR_AN_OUTPUT):
            return None
    numbers = {tuple(value.items()): number for number, value in enumerate(old)}
    agreeing = {number: numbers.get(tuple(value.items())) for number, value in enumerate(new)}
    return {number: same for number, same in agreeing.items() if same is not None}


def keeps_dependences(task: SearchTask, found: Found) -> bool:
    """Whether each output is computed only from inputs that it was computed from before.

    Any other input might not exist yet where the output is needed, or might be a secret. A task
    with a `point` is exempt.
    """
    before, after = task.circuit.supports(), found.circuit.supports()
    pairs = zip(task.circuit.outputs, found.circuit.outputs, strict=True)
    return task.point is not None or all(after[new] <= before[old] for old, new in pairs)


def _is_well_formed(task: SearchTask, found: Found) -> bool:
    """Whether a result, which may come from a damaged cache, is a circuit that fits the task."""
    written = task.circuit
    inputs, nodes, outputs = found.circuit
    if inputs != written.inputs or nodes[:inputs] != written.nodes[:inputs]:
        return False
    for number, node in enumerate(nodes[inputs:], inputs):
        limit = number if node.is_gate else task.field.size
        if node.operation == "input" or not (0 <= node.left < limit and 0 <= node.right < limit):
            return False
    return (
        len(outputs) == len(written.outputs)
        and all(0 <= output < len(nodes) for output in outputs)
        and len(found.scales) == len(task.freedoms)
        and all(0 < scale < task.field.size for scale in found.scales)
    )


class _Terms:
    """The symbols in which the proofs are written, which are called terms and are numbered.

    A term is either a free variable, for an input, or an abbreviation for a polynomial in earlier
    terms, which is its definition.
    """

    def __init__(self, field: Field) -> None:
        self._field = field
        self._random = Random(0)
        self._definitions: list[Polynomial | None] = []
        self._ranks: list[tuple[int, int]] = []
        """The degree and the number of each term. A term ranks above those that define it."""
        self._samples: list[list[int]] = []
        """The values of each term at a few random points."""
        self._by_ratios: dict[tuple[int, ...], list[int]] = {}
        """The terms by their `_ratios`, to find those that may be multiples of each other."""

    def variable(self) -> Polynomial:
        samples = [self._random.randrange(self._field.size) for _ in range(_SAMPLES)]
        return {(self._new(None, 1, samples),): 1}

    def add(self, circuit: Circuit, inputs: list[Polynomial]) -> list[Polynomial]:
        """Adds a circuit, and gives each node's value: a constant, or a multiple of one term."""
        values: list[Polynomial] = []
        for operation, left, right in circuit.nodes:
            if operation == "input":
                values.append(inputs[left])
            elif operation == "constant":
                values.append({(): left} if left else {})
            elif operation == "mul":
                values.append(self._named(self._product(values[left], values[right])))
            else:
                sign = 1 if operation == "add" else self._field.subtract(0, 1)
                total = self._sum(values[left], self.scaled(values[right], sign))
                values.append(self._named(total))
        return values

    def scaled(self, polynomial: Polynomial, factor: int) -> Polynomial:
        return self._product(polynomial, {(): factor})

    def are_equal(self, a: Polynomial, b: Polynomial, work: int) -> bool:
        """Whether two polynomials can be proved equal within a budget of work.

        In their difference, the highest term is replaced by its definition until everything
        cancels.
        """
        rest = self._sum(a, self.scaled(b, self._field.subtract(0, 1)))
        unexpanded: set[int] = set()
        while rest:
            numbers = {number for monomial in rest for number in monomial} - unexpanded
            if not numbers:
                return False
            highest = max(numbers, key=self._ranks.__getitem__)
            definition = self._definitions[highest]
            if definition is None or self._cancels_unexpanded(rest, highest):
                unexpanded.add(highest)
                continue
            for monomial in [monomial for monomial in rest if highest in monomial]:
                part = {tuple([each for each in monomial if each != highest]): rest.pop(monomial)}
                for _ in range(monomial.count(highest)):
                    work -= len(part) * len(definition)
                    part = self._product(part, definition)
                if work < 0:
                    return False
                self._accumulate(rest, part)
        return True

    def _cancels_unexpanded(self, polynomial: Polynomial, number: int) -> bool:
        """Whether the polynomial seems to be zero whatever value the term `number` has.

        The monomials are grouped by their power of that term. If each group is zero at the sample
        points, expanding the term would not help the proof.
        """
        parts: dict[int, Polynomial] = {}
        for monomial, coefficient in polynomial.items():
            others = tuple([each for each in monomial if each != number])
            parts.setdefault(len(monomial) - len(others), {})[others] = coefficient
        return not any(any(self._sampled(part)) for part in sorted(parts.values(), key=len))

    def _named(self, polynomial: Polynomial) -> Polynomial:
        """A polynomial as a multiple of one term: an earlier one if possible, or a new one."""
        if len(polynomial) <= 1 and all(len(monomial) <= 1 for monomial in polynomial):
            return polynomial
        field, samples = self._field, self._sampled(polynomial)
        for number in self._by_ratios.get(self._ratios(samples), []):
            factor = field.multiply(samples[0], field.power(self._samples[number][0], -1))
            if factor and self.are_equal(polynomial, {(number,): factor}, _WORK_FOR_A_NODE):
                return {(number,): factor}
        degree = max(map(self._degree, polynomial))
        return {(self._new(polynomial, degree, samples),): 1}

    def _degree(self, monomial: Monomial) -> int:
        return sum(degree for degree, _ in map(self._ranks.__getitem__, monomial))

    def _new(self, definition: Polynomial | None, degree: int, samples: list[int]) -> int:
        number = len(self._definitions)
        self._definitions.append(definition)
        self._ranks.append((degree, number))
        self._samples.append(samples)
        self._by_ratios.setdefault(self._ratios(samples), []).append(number)
        return number

    def _ratios(self, samples: list[int]) -> tuple[int, ...]:
        """The samples divided by the first one. A term and its multiples have the same ratios."""
        inverse = self._field.power(samples[0], -1)
        return tuple(self._field.multiply(sample, inverse) for sample in samples[1:])

    def _sampled(self, polynomial: Polynomial) -> list[int]:
        """The values of a polynomial at the random points."""
        field, totals = self._field, [0] * _SAMPLES
        for monomial, coefficient in polynomial.items():
            for index in range(_SAMPLES):
                value = coefficient
                for number in monomial:
                    value = field.multiply(value, self._samples[number][index])
                totals[index] = field.add(totals[index], value)
        return totals

    def _sum(self, a: Polynomial, b: Polynomial) -> Polynomial:
        total = dict(a)
        self._accumulate(total, b)
        return total

    def _product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        total, multiply = Polynomial(), self._field.multiply
        for first, c in a.items():
            row = {tuple(sorted(first + second)): multiply(c, d) for second, d in b.items()}
            self._accumulate(total, row)
        return total

    def _accumulate(self, total: Polynomial, addend: Polynomial) -> None:
        for monomial, coefficient in addend.items():
            if result := self._field.add(total.pop(monomial, 0), coefficient):
                total[monomial] = result
