"""Finds the ways in which a formula's outputs can be scaled without breaking its contract.

A Jacobian point, say, may be scaled by (s^2, s^3, s). It uses one sample, and proves nothing.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from math import gcd
from random import Random
from typing import Any

from ...diagnostics import UserError
from ...language import tree as t
from ...language.geometry import Geometry
from ...language.types import assemble, flatten
from .breaches import judge
from .domains import Meaningless, Unsupported
from .evaluator import Evaluator, NotAPoint
from .field_evaluator import Instance
from .numbers import Numbers
from .trials import Trials

Weights = dict[int, int]
"""By the number of a simple output, the power of s by which it is scaled."""

_HIGHEST_WEIGHT = 4
_MOST_EVALUATIONS = 2_000


def free_scalings(routine: t.Routine, geometry: Geometry) -> list[Weights]:
    """The routine gives only field elements. One that the contract ignores has no freedom."""
    with suppress(Unsupported, Meaningless, NotAPoint, UserError):
        trials = Trials(routine, geometry)
        if routine.ensures and not trials.at_random(1) and trials.example:
            finder = _Finder(routine, geometry, trials.example)
            return [each for group in finder.groups() for each in finder.scalings(group)]
    return []


class _Comparing(Evaluator):
    """Notes each comparison of two elements. Given an earlier run's, it takes that run's path."""

    def __init__(self, geometry: Geometry, instance: Instance, earlier: list[bool] | None) -> None:
        fresh = replace(instance, elements=dict(instance.elements), sums=dict(instance.sums))
        super().__init__(geometry, Numbers(geometry.field, Random(0)), fresh)
        self.answers: list[bool] = []
        self._earlier = earlier

    def _all_equal(self, pairs: Iterable[tuple[Any, Any]]) -> int:
        start = len(self.answers)
        self.answers += [self._coincide([pair]) for pair in list(pairs)]
        return int(all((self._earlier or self.answers)[start : len(self.answers)]))


class _Finder:
    def __init__(self, routine: t.Routine, geometry: Geometry, instance: Instance) -> None:
        self._routine = routine
        self._geometry = geometry
        self._instance = instance
        self._scale = Random(0).randrange(2, geometry.field.size)
        self._evaluations = 0
        variables = _Comparing(geometry, instance, None).outcome(routine)
        self._outputs = flatten(tuple(variables[output.name] for output in routine.outputs))
        self._usual = self._answers({}, None)
        self._reads: dict[int, set[int]] = {}
        """For each comparison, the outputs that it depends on."""
        for output in range(len(self._outputs)):
            for comparison in self._upset_by({output: 1}):
                self._reads.setdefault(comparison, set()).add(output)

    def groups(self) -> list[list[int]]:
        """The outputs that comparisons tie together."""
        groups: list[set[int]] = []
        for outputs in self._reads.values():
            joined = outputs.union(*(group for group in groups if group & outputs))
            groups = [group for group in groups if not group & outputs] + [joined]
        return sorted(sorted(group) for group in groups)

    def scalings(self, group: list[int]) -> list[Weights]:
        """The smallest ones, from which the others follow."""
        # With the most read outputs first, a wrong weight shows soonest.
        order = sorted(group, key=lambda n: -sum(n in read for read in self._reads.values()))
        solutions = sorted(islice(self._solutions(order, {}), 64), key=lambda w: sum(w.values()))
        basic: list[Weights] = []
        for weights in solutions:
            is_compound = any(all(weights[n] >= w for n, w in each.items()) for each in basic)
            if gcd(*weights.values()) == 1 and not is_compound:
                basic.append({number: weights[number] for number in group if weights[number]})
        return basic

    def _solutions(self, group: list[int], chosen: Weights) -> Iterator[Weights]:
        """Backtracking: a comparison must hold as soon as all its outputs have their weights."""
        if len(chosen) == len(group):
            if not self._upset_by(chosen):
                yield chosen
            return
        for weight in range(_HIGHEST_WEIGHT + 1):
            more = chosen | {group[len(chosen)]: weight}
            if self._evaluations < _MOST_EVALUATIONS:
                upset = self._upset_by(more)
                if not any(self._reads.get(each, set()) <= more.keys() for each in upset):
                    yield from self._solutions(group, more)

    def _upset_by(self, weights: Mapping[int, int]) -> list[int]:
        pairs = zip(self._usual, self._answers(weights, self._usual), strict=False)
        return [number for number, (usual, answer) in enumerate(pairs) if usual != answer]

    def _answers(self, weights: Mapping[int, int], earlier: list[bool] | None) -> list[bool]:
        field, routine = self._geometry.field, self._routine
        self._evaluations += 1
        scaled = (
            field.multiply(value, field.power(self._scale, weights.get(number, 0)))
            for number, value in enumerate(self._outputs)
        )
        results = [assemble(output.type, scaled) for output in routine.outputs]
        evaluator = _Comparing(self._geometry, self._instance, earlier)
        judge(routine, evaluator, evaluator.on_exit(routine, results))
        return evaluator.answers
