"""Seeded inputs that meet a routine's `requires`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import cycle, product
from math import prod
from random import Random

from msgspec.structs import replace

from ...language import tree as t
from ...language.geometry import Geometry
from ...language.types import FIELD, INTEGER, leaves, value_count
from .assumptions import SolvedRequires, assumptions
from .breaches import meets_requires
from .domains import Meaningless
from .edges import extreme_scalars
from .evaluator import Evaluator
from .field_evaluator import Instance, Refused
from .numbers import Numbers

_SEED = 0x0EC
_MOST_CASES = 16
_WITHOUT_WIDTH = 1 << 8


def _integer_counts(routine: t.Routine) -> dict[str, int]:
    """How many values each bit and scalar takes."""
    parts = (part for p in routine.inputs + routine.ghosts for part in leaves(p.type, p.name))
    return {
        name: _WITHOUT_WIDTH if type == INTEGER else value_count(type, 0)
        for name, type in parts
        if type is not FIELD
    }


def integer_cases(routine: t.Routine) -> list[dict[str, int]] | None:
    """All values of its bits and scalars, if they are few."""
    counts = _integer_counts(routine)
    if prod(counts.values()) > _MOST_CASES:
        return None
    return [dict(zip(counts, case, strict=True)) for case in product(*map(range, counts.values()))]


class InputSampler:
    def __init__(self, routine: t.Routine, geometry: Geometry) -> None:
        self._routine = routine
        self._geometry = geometry
        self._random = Random(_SEED)
        self._counts = _integer_counts(routine)
        cases = integer_cases(routine)
        self._cases: Iterator[dict[str, int]] | None = cycle(cases) if cases else None
        self._edges = {name: cycle(self._edges_of(n)) for name, n in self._counts.items()}
        self._assumptions: dict[tuple[object, ...], SolvedRequires | None] = {}

    def draw(
        self,
        given: Mapping[str, int] | None = None,
        odd_scalars: bool = False,
        odd_elements: bool = False,
        aim: t.Apply | None = None,
        assuming: Sequence[t.Expression] = (),
    ) -> Instance | None:
        """One attempt. What is not `given` is random, or else at the edges of its range.

        `assuming` has further claims for the inputs to meet.
        """
        integers = next(self._cases) if self._cases else self.random_integers(odd_scalars)
        values = integers | dict(given or {})
        if (key := (aim, *assuming, *values.items())) not in self._assumptions:
            routine = replace(self._routine, requires=(*assuming, *self._routine.requires))
            self._assumptions[key] = assumptions(routine, self._geometry, values, aim=aim)
        numbers = Numbers(self._geometry.field, self._random, edges=0.6 * odd_elements)
        with suppress(Meaningless, Refused):
            if assumed := self._assumptions[key] if self._cases else self._assumptions.pop(key):
                instance = assumed.solved(numbers)
                if meets_requires(self._routine, Evaluator(self._geometry, numbers, instance)):
                    return instance
        return None

    def evaluator(self, instance: Instance, max_iterations: int) -> Evaluator:
        numbers = Numbers(self._geometry.field, self._random)
        return Evaluator(self._geometry, numbers, instance, max_iterations)

    def random_integers(self, at_edges: bool = False) -> dict[str, int]:
        """A scalar that is as long as the group's order is drawn below it."""
        order, random = self._geometry.order or 0, self._random
        values = {
            name: random.randrange(order if order < count <= 2 * order else count)
            for name, count in self._counts.items()
        }
        for name in values if at_edges else ():
            if len(values) == 1 or random.random() < 0.7:
                values[name] = next(self._edges[name])
        return values

    def _edges_of(self, count: int) -> list[int]:
        size = self._geometry.field.size
        around_p = (value % count for value in (size - 1, size, size + 1))
        return list(dict.fromkeys([*extreme_scalars(count, self._geometry.order), *around_p]))
