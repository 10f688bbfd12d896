"""Values on which instructions tend to go wrong, and seeded samples that are rich in them."""

from collections.abc import Iterator, Sequence
from random import Random

from .expressions import Expression


def edge_values(high: int, size: int) -> list[int]:
    """The values up to `high` that lie around the ends, the field's `size` and powers of two."""
    bits = high.bit_length()
    centres = [0, high, size, 2 * size, size // 2, high - size, (high + 1) // 2, 1 << (bits // 2)]
    centres += [1 << size.bit_length(), 1 << max(0, size.bit_length() - 1)]
    values = (centre + offset for centre in centres for offset in (0, 1, -1, 2, -2))
    return [value for value in dict.fromkeys(values) if 0 <= value <= high]


def samples(variables: Sequence[Expression], size: int, count: int) -> Iterator[dict[str, int]]:
    """Sets of values for the variables, by name.

    The first two sets are uniformly random. Later ones favour edge values, and in every fourth the
    variables repeat one another's values.
    """
    random = Random(0)
    edges = {each: edge_values(each.high, size) for each in variables}
    for number in range(count):
        values: dict[str, int] = {}
        for each in variables:
            earlier = [value for value in values.values() if value <= each.high]
            if earlier and number % 4 == 2:
                value = random.choice(earlier)
            elif number > 1 and random.random() < 0.6:
                value = random.choice(edges[each])
            else:
                value = random.randint(0, each.high)
            values[each.detail] = max(value, each.low)
        yield values
