"""The formula search on circuits alone, and the checker that judges it."""

from random import Random

import pytest
from support import P256, sampled
from ucurve.compiler.formulas.annealing import search
from ucurve.compiler.formulas.circuit import Circuit, CircuitBuilder, CircuitNode
from ucurve.compiler.formulas.factors import without_common_factors
from ucurve.compiler.formulas.fingerprints import small_fraction
from ucurve.compiler.formulas.identity import agreeing_nodes
from ucurve.compiler.formulas.task import Found, Freedom, Prices, SearchTask
from ucurve.fields import BinaryField, PrimeField

PRIME = PrimeField(P256)
FIELDS = [PRIME, PrimeField(1019), PrimeField(5), BinaryField(2**163 + 0xC9), BinaryField(0x13)]
PLAIN = Prices(add=10, double=10, multiply=80, square=80)
MACHINES = [
    PLAIN,
    Prices(add=10, double=6, multiply=80, square=20, fused=(8, 8, 0), fused_factor=5),
    Prices(add=2, double=2, multiply=10, square=10, latencies=(13, 75)),
    Prices(add=1, double=1, multiply=1.1, square=1.1),
]


class Wire:
    """Lets a test write a circuit with Python's operators."""

    def __init__(self, builder, number):
        self.builder, self.number = builder, number

    def gate(self, operation, other):
        if isinstance(other, int):
            other = Wire(self.builder, self.builder.constant(self.builder.field.element(other)))
        return Wire(self.builder, self.builder.gate(operation, self.number, other.number))

    def __add__(self, other):
        return self.gate("add", other)

    def __sub__(self, other):
        return self.gate("sub", other)

    def __mul__(self, other):
        return self.gate("mul", other)


def circuit_of(function, field=PRIME):
    count = function.__code__.co_argcount
    builder = CircuitBuilder(field, count)
    outputs = function(*(Wire(builder, number) for number in range(count)))
    return builder.circuit([wire.number for wire in outputs])


def best(function, prices=PLAIN, field=PRIME, **more):
    circuit = circuit_of(function, field)
    found = search(SearchTask(circuit, field, prices, 200 * len(circuit.gates), **more))
    return found[0].circuit if found else circuit


def outputs_at(circuit, field, point):
    values = circuit.values(field, point)
    return [values[output] for output in circuit.outputs]


def random_task(seed):
    random = Random(seed)
    field, inputs = random.choice(FIELDS), random.randint(1, 5)
    builder, large = CircuitBuilder(field, inputs), random.randrange(field.size)
    constants = [0, 1, 2, 3, 4, field.subtract(0, 3), large, field.add(large, large)]
    made = list(range(inputs))
    for _ in range(random.randint(4, 22)):
        left, right = random.choice(made[-5:]), random.choice(made)
        if random.random() < 0.25:
            right = builder.constant(field.element(random.choice(constants)))
        made.append(builder.gate(random.choice(["add", "sub", "mul"]), left, right))
    circuit = builder.circuit([made[-1], made[-2], random.choice(made)])
    freedoms = random.choice([(), (), (Freedom(((0, 2), (1, 1))),)])
    invariants = tuple(number for number in range(inputs) if random.random() < 0.2)
    return SearchTask(circuit, field, random.choice(MACHINES), 400, invariants, freedoms, seed=seed)


@pytest.mark.parametrize("first", sampled(range(0, 400, 40), [0]))
def test_what_the_checker_accepts_has_the_same_values(first):
    accepted = 0
    for task in map(random_task, range(first, first + 40)):
        field, random = task.field, Random(task.seed)
        for found in search(task):
            if agreeing_nodes(task, found) is None:
                # Only in a tiny field can the search divide by what is really zero.
                assert field.size < 2**16, task.seed
                continue
            accepted += 1
            scale = found.scales[0] if found.scales else 1
            factors = [field.multiply(scale, scale), scale, 1]
            for _ in range(3):
                point = [random.randrange(field.size) for _ in range(task.circuit.inputs)]
                expected = map(field.multiply, factors, outputs_at(task.circuit, field, point))
                assert outputs_at(found.circuit, field, point) == list(expected), task.seed
    assert accepted > 20


def test_the_checker_refuses_every_wrong_gate():
    written = circuit_of(lambda a, b, c, d: [a * d + b * c, a * c, b * d])
    right = circuit_of(lambda a, b, c, d: [(a + b) * (c + d) - a * c - b * d, a * c, b * d])
    task = SearchTask(written, PRIME, PLAIN, 0)
    assert agreeing_nodes(task, Found(right, (), 0)) is not None
    for number, node in list(enumerate(right.nodes))[right.inputs :]:
        others = [node._replace(operation=each) for each in ("add", "sub", "mul")]
        for other in {*others, node._replace(left=(node.left + 1) % number)} - {node}:
            nodes = (*right.nodes[:number], other, *right.nodes[number + 1 :])
            assert agreeing_nodes(task, Found(right._replace(nodes=nodes), (), 0)) is None


def test_the_checker_is_not_content_with_equal_samples():
    """x^3 and x agree everywhere in GF(3), but are different polynomials."""
    field = PrimeField(3)
    task = SearchTask(circuit_of(lambda x: [x * x * x], field), field, PLAIN, 0)
    assert agreeing_nodes(task, Found(circuit_of(lambda x: [x], field), (), 0)) is None


def test_the_checker_refuses_an_output_that_reads_another_input():
    task = SearchTask(circuit_of(lambda a, b: [a * a, b + b]), PRIME, PLAIN, 0)
    detour = circuit_of(lambda a, b: [(a + b - b) * a, b + b])
    assert agreeing_nodes(task, Found(detour, (), 0)) is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda circuit: Found(circuit._replace(outputs=(99,)), (1,), 0),
        lambda circuit: Found(circuit._replace(outputs=()), (1,), 0),
        lambda circuit: Found(
            circuit._replace(nodes=(*circuit.nodes, CircuitNode("add", 0, 9))), (1,), 0
        ),
        lambda circuit: Found(Circuit(0, (CircuitNode("constant", 0),), (0,)), (0,), 0),
        lambda circuit: Found(circuit_of(lambda x: [x - x]), (0,), 0),
        lambda circuit: Found(circuit, (), 0),
    ],
)
def test_the_checker_refuses_what_is_malformed(damage):
    task = SearchTask(
        circuit_of(lambda x: [x * x]), PRIME, PLAIN, 0, freedoms=(Freedom(((0, 1),)),)
    )
    assert agreeing_nodes(task, Found(task.circuit, (1,), 0)) is not None
    assert agreeing_nodes(task, damage(task.circuit)) is None


@pytest.mark.parametrize(
    ("function", "counts"),
    [
        (lambda a, b, c: [a * b + a * c], "1M + 1A"),
        (lambda a, b: [a * a - b * b], "1M + 2A"),
        (lambda a, b: [(a + b) * (a + b) - a * a - b * b], "1M + 1A"),
        (lambda a, b, c, d: [a * d + b * c, a * c, b * d], "3M + 4A"),
        (lambda u, v: [u * u * 1000003, u * v * 1000003], "3M"),
        (lambda a, b, c: [(a * 1000003 + b * 2000006) * c * 777777], "2M + 2A"),
    ],
)
def test_the_usual_tricks_are_found(function, counts):
    assert best(function).counts(False) == counts


def test_the_result_depends_on_the_prices():
    def function(a, b):
        product = a * b
        return [product + product, a * a, b * b]

    assert best(function).counts(True) == "1M + 2S + 1A"
    assert best(function, PLAIN._replace(square=20)).counts(True) == "3S + 3A"


def test_a_fused_sum_is_worth_a_product():
    """With a free sum after each product, and dear ones otherwise, multiplying out pays."""
    prices = Prices(add=30, double=30, multiply=20, square=20, fused=(30, 30, 30))
    assert best(lambda a, b, c: [a * (b + c)], prices).counts(False) == "2M + 1A"


def test_a_pipeline_prefers_short_paths():
    def function(a, b, c, d):
        return [a * b * c * d]

    assert best(function) == circuit_of(function)
    *_, last = best(function, MACHINES[2]).gates
    assert min(last.left, last.right) >= 4


def test_squares_are_linear_in_a_binary_field():
    field = FIELDS[3]
    assert best(lambda a, b: [a * a + b * b], field=field).counts(True) == "1S + 1A"


def test_work_on_invariants_is_nearly_free():
    found = best(lambda x, u, v: [x * u * v], invariants=(1, 2))
    assert found.counts(False, (1, 2)) == "1M"


def test_a_limit_on_live_values_is_kept():
    def function(a, b, c, d, e):
        return [a * b * c + d * e * c, (a + d) * (b + e) * e + a * b * e]

    free = best(function)
    lean = best(function, most_live=free.pressure() - 1)
    assert lean.pressure() < free.pressure()


def test_a_free_scale_takes_a_constant():
    freedoms = (Freedom(((0, 1), (1, 1))),)
    found = best(lambda a, b: [a * a * 1000003, a * b * 1000003], freedoms=freedoms)
    assert found.counts(False) == "2M"


def test_a_common_factor_goes_only_where_the_weights_allow():
    circuit = circuit_of(lambda x, y, z: [(x * z + y * z) * z, y * z])
    square, plain = [Freedom(((0, 2), (1, 1)))], [Freedom(((0, 3), (1, 1)))]
    assert outputs_at(without_common_factors(circuit, PRIME, square), PRIME, [2, 3, 5]) == [5, 3]
    assert without_common_factors(circuit, PRIME, plain) == circuit


def test_constants_are_known_as_fractions():
    assert str(small_fraction(-33 * pow(49, -1, P256) % P256, PRIME)) == "-33/49"
    assert small_fraction(3**200 % P256, PRIME) is None
    assert small_fraction(1016, PrimeField(1019)) == -3
