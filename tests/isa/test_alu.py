from itertools import product
from random import Random

import pytest
from support import P256, PRIMES
from ucurve.diagnostics import UserError
from ucurve.fields import BinaryField, PrimeField
from ucurve.isa import load_target, require_field
from ucurve.isa.sequential import montgomery, solinas
from ucurve.isa.sequential.alu import Alu
from ucurve.isa.sequential.setup import setup_data

TARGETS = {16: load_target("microecc16"), 32: load_target("microecc32")}
LEFTOVERS = {"p192": range(3), "p224": range(-1, 2), "p256": range(-4, 5)}


def alu_with(data, target):
    return Alu(target, None, lambda slot: data[slot.number])


def cycles(alu, name):
    return alu.unit().cycles(alu.target.instruction_set[name])


def factors_by_leftover(p, table, width):
    """Operands that lead to each correction. Very large or zero limbs reach the extremes."""
    random, found = Random(1), {}
    for _ in range(4000):
        limbs = [
            random.choice((0, 0, 2**32 - 3, 2**32 - 3, random.getrandbits(32))) for _ in range(16)
        ]
        wanted = sum(limb << 32 * i for i, limb in enumerate(limbs)) % 2 ** (2 * p.bit_length())
        a = p - 1 - random.getrandbits(200) % (p >> 50)
        if (b := wanted // a) < p:
            found.setdefault(table.fold(a * b, width)[1], []).append((a, b))
    return found


@pytest.mark.parametrize("width", TARGETS)
@pytest.mark.parametrize("name", PRIMES)
def test_each_correction_is_needed_and_right(name, width):
    p, target = PRIMES[name], TARGETS[width]
    factors = factors_by_leftover(p, solinas.derive(p, target), width)
    assert sorted(factors) == list(LEFTOVERS[name])
    for leftover, pairs in factors.items():
        data = setup_data(PrimeField(p), target)
        data[50 + 4 + leftover] += 1  # any change also turns the short cut off
        multiply = alu_with(data, target).unit().product
        assert all(multiply(a, b) == (a * b + 1) % p for a, b in pairs[:20])
        others = [pair for v, more in factors.items() if v != leftover for pair in more[:20]]
        assert all(multiply(a, b) == a * b % p for a, b in others)


@pytest.mark.parametrize(("name", "count"), [("p192", 12), ("p224", 14), ("p256", 34)])
def test_command_counts(name, count):
    assert len(solinas.derive(PRIMES[name], TARGETS[32]).commands) == count
    assert len(solinas.derive(PRIMES[name], TARGETS[16]).commands) == 2 * count


def test_the_first_word_of_p256_is_fips_186s():
    terms = []
    for command in solinas.derive(P256, TARGETS[32]).commands:
        terms += [(command.i, 1)] * command.use_i
        terms += [(command.ii, -1 if command.subtract_ii else 1)] * command.use_ii
        if command.end_of_word:
            break
    assert sorted(terms) == [(0, 1), (8, 1), (9, 1), (11, -1), (12, -1), (13, -1), (14, -1)]


@pytest.mark.parametrize(
    ("name", "width", "multiply", "add"),
    [("p224", 16, 360, 46), ("p256", 16, 401, 46), ("p224", 32, 135, 28), ("p256", 32, 157, 28)],
)
def test_latencies_are_the_papers(name, width, multiply, add):
    alu = Alu.for_field(PrimeField(PRIMES[name]), TARGETS[width])
    assert cycles(alu, "MUL") == 8 + multiply
    assert cycles(alu, "SUB") == 8 + add
    assert cycles(alu, "BIT") == 8 + add
    assert cycles(alu, "JT") == 8


@pytest.mark.parametrize("p", [2**255 - 19, 2**127 - 1, 1019, 2**256 - 2**32 - 977, 2**521 - 1])
def test_other_primes_are_refused(p):
    with pytest.raises(UserError, match="cannot reduce"):
        require_field(TARGETS[16], PrimeField(p), None)


@pytest.mark.parametrize(
    ("field", "latency"),
    [
        (PrimeField(3), 81),
        (PrimeField(2**256 - 189), 81),
        (BinaryField(2**163 + 0xC9), 41),
        (BinaryField(2**256 + 0x425), 41),
    ],
)
def test_the_word_serial_product_is_montgomerys(field, latency):
    target, random = load_target("dualfield"), Random(2)
    alu, inverse = Alu.for_field(field, target), montgomery.inverse_word(field, 64)
    assert cycles(alu, "MUL") == 8 + latency
    for a in (0, field.size - 1, 2**256 - 1, *(random.randrange(field.size) for _ in range(20))):
        b = random.randrange(field.size)
        result = montgomery.multiply(a, b, field, inverse, target)
        assert result == alu.unit().product(a, b) < field.size
        assert field.element(result << 256) == field.multiply(field.element(a), b)


def test_a_wrong_inverse_changes_montgomery_products():
    target, field = load_target("dualfield"), PrimeField(2**255 - 19)
    data = setup_data(field, target)
    right = alu_with(data, target).unit().product(3**100, 5**100)
    data[target.map.inverse] ^= 2
    assert alu_with(data, target).unit().product(3**100, 5**100) != right


def written_out(name, a, b, field):
    """MicroECC's instructions as its manual has them, with no use of `does`."""
    p, mask = field.modulus, 2**256 - 1
    if name in ("ADD", "SUB") and isinstance(field, BinaryField):
        return a ^ b
    return {
        "ADD": a + b if a + b < p else a + b - p & mask,
        "SUB": a - b if a >= b else a - b + p & mask,
        "IADD": a + b & mask,
        "ISUB": a - b & mask,
        "CGT": a > b,
        "CEQ": a == b,
        "BIT": a >> (b & 255) & 1,
    }[name]


@pytest.mark.parametrize("field", [PrimeField(P256), PrimeField(1019), BinaryField(2**163 + 0xC9)])
@pytest.mark.parametrize("name", ["ADD", "SUB", "IADD", "ISUB", "CGT", "CEQ", "BIT"])
def test_the_description_means_what_the_manual_says(name, field):
    target, random = load_target("dualfield"), Random(3)
    meaning, unit = target.instruction_set[name].exact, Alu.for_field(field, target).unit()
    values = [0, 1, 255, 256, field.size - 1, field.size, 2**255, 2**256 - 1]
    values += [random.getrandbits(256) for _ in range(4)]
    for a, b in product(values, repeat=2):
        operands = [{"a": a, "b": b}[each] for each in meaning.reads]
        assert meaning.function(unit, *operands) == (written_out(name, a, b, field),)
