"""Edge values for scalars: those at which scalar multiplications typically go wrong."""

from random import Random

_SMALL = 64
_ALL_UP_TO = 256
_RUNS = (1, 2, 3, 4, 5, 8, 16, 32, 64)
"""The lengths of the runs of equal bits that are tried."""


def extreme_scalars(count: int, order: int | None) -> list[int]:
    """The few likeliest edge values below `count`, for a group of this order."""
    n = order or count
    values = (1, n - 1, 0, 2, n - 2, n, n // 2, n // 2 + 1, count - 1, 3, n - 3, n + 1, count // 2)
    return list(dict.fromkeys(value % count for value in values))


def edge_scalars(count: int, order: int | None, most: int) -> list[int]:
    """The edge values below `count`.

    If there are more than `most`, the result is the `extreme_scalars` and a sample of the rest.

    Small multiples meet a window's table or the point at infinity. Powers of two and runs of equal
    bits stress the search for the top bit, and the carries of a recoding.
    """
    if count <= _ALL_UP_TO:
        return list(range(count))
    n, bits = order or count, count.bit_length() - 1
    values = extreme_scalars(count, order)
    for small in range(_SMALL + 1):
        values += small, n - small
    for position in range(bits + 1):
        values += (1 << position) - 1, 1 << position, (1 << position) + 1
    for length in _RUNS:
        stripes = int(("1" * length + "0" * length) * (bits // length + 1), 2) % count
        ones_on_top = count - (count >> length)
        for pattern in (stripes, count - 1 - stripes, ones_on_top, count - (1 << length)):
            # A program rejects a scalar of n or more, so also try the pattern cut to one bit less
            # than n has.
            values += pattern, pattern % (1 << n.bit_length() - 1)
    values = [value for value in dict.fromkeys(values) if 0 <= value < count]
    extremes = len(extreme_scalars(count, order))
    if len(values) > max(extremes, most):
        values[extremes:] = Random(0).sample(values[extremes:], max(0, most - extremes))
    return values
