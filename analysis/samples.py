"""Seeded inputs for an entry, on which a ROM is tested: likely ones, and edge cases."""

from collections.abc import Iterator
from itertools import cycle
from random import Random

from ..diagnostics import limits
from ..isa import Entry, Image, Port
from ..language import Curve
from ..language.group import Element

_SEED = 0x0EC
_ROW = 32
"""Sample points are k*G for k below the square of this number.

Each such k is a multiple of `_ROW` plus a remainder, so two small tables give all the points.
"""


def sample_jobs(image: Image, entry: Entry, curve: Curve) -> Iterator[dict[str, int]]:
    """Yields jobs without end.

    Valid jobs alternate with edge cases, so that a valid job also runs after a rejected one.
    """
    inputs = _Inputs(entry.inputs, curve, 1 << image.target.slot_bits)
    kinds = (
        inputs.likely,
        inputs.edges,
        inputs.anything,
        inputs.likely,
        inputs.zeros,
        inputs.small,
        inputs.odd_scalars,
        inputs.oversized,
        inputs.likely,
    )
    for make in cycle(kinds):
        yield make()


def ordinary_job(image: Image, entry: Entry, order: int, random: Random) -> dict[str, int]:
    """A random job that needs no source: each input has its default, or else a random value.

    Scalars are below `order`, unless that is 0.
    """
    values: dict[str, int] = {}
    for port in entry.inputs:
        count = port.value_count(image.field)
        if order and port.type == "scalar":
            count = min(count, order)
        drawn = random.randrange(count)
        values[port.name] = drawn if port.default is None else port.default
    return values


class _Inputs:
    """Draws jobs. Each public method gives one kind."""

    def __init__(self, ports: tuple[Port, ...], curve: Curve, slot_values: int) -> None:
        self._random = Random(_SEED)
        self._ports = ports
        self._curve = curve
        self._multiples: dict[int, Element] = {1: curve.generator}
        self._slot_values = slot_values
        self._of_generator = self._on_machine(curve.generator or ())
        self._counts = {port.name: port.value_count(curve.field) for port in ports}
        """The number of values that each input's type has."""

    def anything(self) -> dict[str, int]:
        return {name: self._random.randrange(count) for name, count in self._counts.items()}

    def zeros(self) -> dict[str, int]:
        return dict.fromkeys(self._counts, 0)

    def edges(self) -> dict[str, int]:
        return {name: self._edge(count) for name, count in self._counts.items()}

    def likely(self) -> dict[str, int]:
        """A job with scalars below the group's order, and elements that make up curve points."""
        job = self.anything()
        coordinates: list[int] = []
        for port in self._ports:
            if port.type == "scalar" and (order := self._curve.order):
                job[port.name] %= order
            elif port.type == "field" and not port.random:
                coordinates = coordinates or self._point()
                job[port.name] = coordinates.pop(0)
            # A default is kept, unless it is a coordinate of the generator: other points are to be
            # tested too.
            if port.default is not None and port.default not in self._of_generator:
                job[port.name] = port.default
        return job

    def odd_scalars(self) -> dict[str, int]:
        """A likely job, but with edge values for its scalars and bits."""
        scalars = (port.name for port in self._ports if port.type != "field")
        return self.likely() | {name: self._edge(self._counts[name]) for name in scalars}

    def small(self) -> dict[str, int]:
        """A job of defaults and small numbers, which also ends loops whose length is an input."""
        small = {name: self._random.randrange(1, 6) % count for name, count in self._counts.items()}
        return small | {p.name: p.default for p in self._ports if p.default is not None}

    def oversized(self) -> dict[str, int]:
        """A likely job with one input beyond its type, if the ROM is meant to notice that."""
        job = self.likely()
        room = [
            p.name for p in self._ports if p.checked and self._counts[p.name] < self._slot_values
        ]
        if room:
            name = self._random.choice(room)
            job[name] = min(job[name] + self._counts[name], self._slot_values - 1)
        return job

    def _edge(self, count: int) -> int:
        order = self._curve.order or count
        return self._random.choice((1, 2, count - 1, order - 1, order - 2, order // 2)) % count

    def _point(self) -> list[int]:
        """The coordinates of a random point, or one random element if there is no generator."""
        generator, group = self._curve.generator, self._curve.group
        if generator is None:
            return [self._random.randrange(self._curve.field.size)]
        if not group:
            return self._on_machine(generator)
        with limits.room_for_nesting():
            multiple = self._multiple(self._random.randrange(1, _ROW**2))
        return self._on_machine(multiple or generator)

    def _on_machine(self, coordinates: tuple[int, ...]) -> list[int]:
        """Coordinates as a core takes them: an element of GF(p^2) is two coefficients."""
        if extension := self._curve.extension:
            return [part for each in coordinates for part in extension.coefficients(each)]
        return list(coordinates)

    def _multiple(self, times: int) -> Element:
        """The point `times` * G, as the sum of two smaller multiples, which are cached."""
        if times not in self._multiples:
            group = self._curve.group
            assert group
            if times > _ROW and times % _ROW:
                part = times % _ROW
            elif times.bit_count() > 1:
                part = times & (times - 1)  # without its lowest set bit
            else:
                part = times // 2
            self._multiples[times] = group.add(self._multiple(part), self._multiple(times - part))
        return self._multiples[times]
