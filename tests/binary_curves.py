"""Independent references for the binary curves."""

from functools import cache

ORDERS = {
    "k163": 0x4000000000000000000020108A2E0CC0D99F8A5EF,
    "b163": 0x40000000000000000000292FE77E70C12A4234C33,
}
TOY_ORDER, TOY_GENERATOR = 1009, (23, 1330)


def times(a, b):
    """The product in GF(2^11), a bit at a time."""
    product = 0
    for position in range(11):
        product ^= a * (b >> position & 1)
        a = a << 1 ^ 0x805 * (a >> 10)
    return product


@cache
def inverse(a):
    return next(b for b in range(2048) if times(a, b) == 1)


@cache
def toy_multiples():
    """The generator's multiples by the schoolbook law, on y^2 + xy = x^3 + x^2 + 22."""
    (x1, y1), points = TOY_GENERATOR, [None, TOY_GENERATOR]
    while len(points) < TOY_ORDER:
        x2, y2 = points[-1]
        slope = x1 ^ times(y1, inverse(x1)) if x1 == x2 else times(y1 ^ y2, inverse(x1 ^ x2))
        x = times(slope, slope) ^ slope ^ x1 ^ x2 ^ 1
        points.append((x, times(slope, x1 ^ x) ^ x ^ y1))
    return points
