"""Seeded inputs that meet a routine's `requires`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import cycle, product
from math import prod
from random import Random

from msgspec.structs import replace

from ...language import tree as t
from ...language.geometry import Geometry
from ...language.types import FIELD, INTEGER, value_count
from .assumptions import SolvedRequires, assumptions
from .breaches import leaf_types, meets_requires
from .domains import Meaningless
from .edges import extreme_scalars
from .evaluator import Evaluator
from .field_evaluator import Instance, Refused
from .numbers import Numbers

_SEED = 0x0EC
_MOST_CASES = 16
"""Bits and scalars with no more combinations than this go through them all, in turn."""
_WITHOUT_WIDTH = 1 << 8
"""How many values are tried for an integer whose type has no width."""
_ODD_ELEMENT_SHARE = 0.6
"""The share of free elements that `odd_elements` makes 0, 1, -1 or a repeat of another."""
_EDGE_SCALAR_SHARE = 0.7
"""The share of scalars that `odd_scalars` gives an edge value, if a job has several."""


def _integer_counts(routine: t.Routine) -> dict[str, int]:
    """How many values each bit and scalar takes."""
    return {
        name: _WITHOUT_WIDTH if type == INTEGER else value_count(type, 0)
        for name, type in leaf_types(routine.inputs + routine.ghosts).items()
        if type is not FIELD
    }


def integer_cases(routine: t.Routine) -> list[dict[str, int]] | None:
    """Every combination of values of the routine's bits and scalars, or None if there are many."""
    counts = _integer_counts(routine)
    if prod(counts.values()) > _MOST_CASES:
        return None
    return [dict(zip(counts, case, strict=True)) for case in product(*map(range, counts.values()))]


class InputSampler:
    """Draws the bits and scalars of a routine's inputs, and solves for the field elements."""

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
        """Makes one attempt at inputs that meet `requires`, and returns None if it fails.

        Whatever is not `given` is random. `odd_scalars` and `odd_elements` favour edge values.
        `aim` is a comparison that is to come out equal, and `assuming` has further claims for the
        inputs to meet.
        """
        integers = next(self._cases) if self._cases else self.random_integers(odd_scalars)
        values = integers | dict(given or {})
        equations = self._equations(values, aim, assuming)
        if equations is None:
            return None
        edges = _ODD_ELEMENT_SHARE if odd_elements else 0
        numbers = Numbers(self._geometry.field, self._random, edges)
        with suppress(Meaningless, Refused):
            instance = equations.solved(numbers)
            if meets_requires(self._routine, Evaluator(self._geometry, numbers, instance)):
                return instance
        return None

    def _equations(
        self, values: Mapping[str, int], aim: t.Apply | None, assuming: Sequence[t.Expression]
    ) -> SolvedRequires | None:
        key = (aim, *assuming, *values.items())
        if key in self._assumptions:
            return self._assumptions[key]
        routine = replace(self._routine, requires=(*assuming, *self._routine.requires))
        equations = assumptions(routine, self._geometry, values, aim=aim)
        # Only enumerated cases recur, so equations for random scalars are not worth caching.
        if self._cases:
            self._assumptions[key] = equations
        return equations

    def evaluator(self, instance: Instance, max_iterations: int) -> Evaluator:
        numbers = Numbers(self._geometry.field, self._random)
        return Evaluator(self._geometry, numbers, instance, max_iterations)

    def random_integers(self, at_edges: bool = False) -> dict[str, int]:
        """Random values for the bits and scalars. With `at_edges`, most are edge values.

        A scalar that is as long as the group's order is drawn below the order.
        """
        order, random = self._geometry.order or 0, self._random
        values = {
            name: random.randrange(order if order < count <= 2 * order else count)
            for name, count in self._counts.items()
        }
        if at_edges:
            for name in values:
                if len(values) == 1 or random.random() < _EDGE_SCALAR_SHARE:
                    values[name] = next(self._edges[name])
        return values

    def _edges_of(self, count: int) -> list[int]:
        size = self._geometry.field.size
        around_p = (value % count for value in (size - 1, size, size + 1))
        return list(dict.fromkeys([*extreme_scalars(count, self._geometry.order), *around_p]))
