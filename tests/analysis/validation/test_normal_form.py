"""Terms against Python's own arithmetic, and the room that long programs take."""

import tracemalloc
from random import Random

import pytest
from support import sampled
from ucurve import api
from ucurve.analysis.symbolic.algebra import Algebra
from ucurve.analysis.symbolic.sampling import SAMPLES, TermSampler
from ucurve.analysis.validation.verdicts import Verdicts
from ucurve.fields import BinaryField, PrimeField
from ucurve.language import load_program

FIELDS = [PrimeField(1009), BinaryField(0x805)]


class Values:
    """Terms, each beside what it should come to on the samples."""

    def __init__(self, algebra, count, random):
        self.sampler, self.pairs = TermSampler(), []
        for _ in range(count):
            symbol = algebra.symbol((0, algebra.field.size - 1))
            numbers = [random.randrange(algebra.field.size) for _ in range(SAMPLES)]
            self.sampler.assign(symbol, numbers)
            self.pairs.append((symbol, numbers))

    def check(self, term, numbers):
        assert list(self.sampler.of(term)) == numbers
        self.pairs.append((term, numbers))


@pytest.mark.parametrize("field", FIELDS, ids=["prime", "binary"])
def test_long_sums_of_elements_keep_their_values(field):
    algebra, random = Algebra(field), Random(0)
    values = Values(algebra, 60, random)
    for _ in range(600):
        (a, xs), (b, ys) = random.choice(values.pairs[-4:]), random.choice(values.pairs)
        factor = random.randrange(2, field.size)
        values.check(algebra.scaled(b, factor), [field.multiply(y, factor) for y in ys])
        name = random.choice(["add", "add", "subtract", "subtract", "subtract"])
        values.check(getattr(algebra, name)(a, b), list(map(getattr(field, name), xs, ys)))
    assert any(len(list(part.parts)) > 16 for term in algebra.all_terms for part in term.parts)


def test_remainders_and_bits_of_integers_keep_their_values():
    algebra, random = Algebra(FIELDS[0]), Random(0)
    values = Values(algebra, 40, random)
    for _ in range(600):
        (a, xs), (b, ys) = random.choice(values.pairs[-4:]), random.choice(values.pairs)
        factor, constant = random.randint(-3, 3), random.choice([0, 0, 3, 8, -16, 64])
        total = algebra.sum([(a, 1), (b, factor), (constant, 1)], None)
        sums = [x + factor * y + constant for x, y in zip(xs, ys, strict=True)]
        values.check(algebra.flattened(total), sums)
        values.check(total, sums)
        modulus, position = random.choice([3, 4, 6, 12, 16, 64, 1009]), random.randrange(7)
        remainder, remainders = algebra.residue(total, modulus), [x % modulus for x in sums]
        if random.random() < 0.3:
            values.check(remainder, remainders)
        for whole, numbers in ((total, sums), (remainder, remainders)):
            bits = values.sampler.of(algebra.bit(whole, position))
            assert list(bits) == [number >> position & 1 for number in numbers]


def test_long_sums_in_another_order_cancel_when_flattened():
    algebra = Algebra(FIELDS[0])
    symbols, total = [algebra.symbol((0, 1)) for _ in range(100)], 7
    for sign in (1, -1):
        for symbol in symbols:
            total = algebra.sum([(total, 1), (symbol, sign)], None)
    assert algebra.flattened(total) == 7


LINES = {
    "products": "r, y = r * r * r + y, r",
    "sums": "y = y * y + x; r = r + y",
    "choices": "if k[3] { r = r * y } else { y = y^2 + r }; r = r + y^2",
    "rejects": "r = r * x + y; reject if r == 0",
}


@pytest.mark.parametrize("shape", sampled(LINES, ["sums"], pytest.mark.long))
def test_memory_grows_no_faster_than_the_program(write, brief_self_check, shape):
    """If each sum held all its addends, it would grow with the square of the rounds."""

    def peak(rounds):
        head = "program f(k: scalar[4], x: field, y: field) -> (r: field)"
        path = write("f.uc", f"{head} {{ r = x; for i in 0..{rounds} {{ {LINES[shape]} }} }}")
        image = api.build(path, "microecc32", curve="p192", level=0)._image
        verdicts = Verdicts(image, [load_program(path, "p192")], 10**7)
        tracemalloc.start()
        try:
            assert verdicts.equivalent(image.entries[0]).holds
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # imports the solver
    assert peak(480) < 5 * peak(120)
