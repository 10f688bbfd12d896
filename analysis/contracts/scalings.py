"""Finds the ways in which a formula's outputs can be scaled without breaking its contract.

For example, the Jacobian points (X, Y, Z) and (s^2*X, s^3*Y, s*Z) are the same point for any s
other than 0. The exponents 2, 3 and 1 are the *weights* of that scaling. The formula optimiser uses
such a scaling to drop constant factors.

The search runs the formula on one sample, scales its outputs, and watches which comparisons of the
contract change. One sample proves nothing, so a formula that relies on a scaling must still be
proved.
"""

from collections import Counter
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
"""A scaling: the power of s that multiplies each simple output, by the output's number."""

_HIGHEST_WEIGHT = 4
_MOST_EVALUATIONS = 2_000
_MOST_SOLUTIONS = 64


def free_scalings(routine: t.Routine, geometry: Geometry) -> list[Weights]:
    """The basic scalings of a routine whose outputs are all field elements.

    An output that the contract ignores is never scaled.
    """
    with suppress(Unsupported, Meaningless, NotAPoint, UserError):
        trials = Trials(routine, geometry)
        if routine.ensures and not trials.at_random(1) and trials.example:
            search = _ScalingSearch(routine, geometry, trials.example)
            return [each for group in search.groups() for each in search.scalings(group)]
    return []


class _ComparisonRecorder(Evaluator):
    """An evaluator that records the answer to each comparison of two field elements.

    Given the answers of an earlier run, it follows that run's path, so that the two lists line up.
    """

    def __init__(self, geometry: Geometry, instance: Instance, earlier: list[bool] | None) -> None:
        fresh = replace(instance, elements=dict(instance.elements), sums=dict(instance.sums))
        super().__init__(geometry, Numbers(geometry.field, Random(0)), fresh)
        self.answers: list[bool] = []
        self._earlier = earlier

    def _all_equal(self, pairs: Iterable[tuple[Any, Any]]) -> int:
        start = len(self.answers)
        self.answers += [self._coincide([pair]) for pair in list(pairs)]
        return int(all((self._earlier or self.answers)[start : len(self.answers)]))


class _ScalingSearch:
    """The search for the scalings of one routine, on one instance."""

    def __init__(self, routine: t.Routine, geometry: Geometry, instance: Instance) -> None:
        self._routine = routine
        self._geometry = geometry
        self._instance = instance
        self._scale = Random(0).randrange(2, geometry.field.size)
        self._evaluations = 0
        variables = _ComparisonRecorder(geometry, instance, None).outcome(routine)
        self._outputs = flatten(tuple(variables[output.name] for output in routine.outputs))
        self._usual = self._answers({}, None)
        """The answers to the contract's comparisons when no output is scaled."""
        self._reads: dict[int, set[int]] = {}
        """The outputs that each comparison depends on."""
        for output in range(len(self._outputs)):
            for comparison in self._changed_by({output: 1}):
                self._reads.setdefault(comparison, set()).add(output)

    def groups(self) -> list[list[int]]:
        """Partitions the outputs into the groups that comparisons tie together."""
        groups: list[set[int]] = []
        for outputs in self._reads.values():
            joined = outputs.union(*(group for group in groups if group & outputs))
            groups = [group for group in groups if not group & outputs] + [joined]
        return sorted(sorted(group) for group in groups)

    def scalings(self, group: list[int]) -> list[Weights]:
        """The basic scalings of a group of outputs.

        A scaling is basic if its weights have no common divisor, and it contains no smaller basic
        one.
        """
        # With the most read outputs first, a wrong weight shows soonest.
        readers = Counter(output for outputs in self._reads.values() for output in outputs)
        order = sorted(group, key=lambda output: -readers[output])
        solutions = islice(self._solutions(order, {}), _MOST_SOLUTIONS)
        basic: list[Weights] = []
        for weights in sorted(solutions, key=lambda weights: sum(weights.values())):
            is_compound = any(all(weights[n] >= w for n, w in each.items()) for each in basic)
            if gcd(*weights.values()) == 1 and not is_compound:
                basic.append({number: weights[number] for number in group if weights[number]})
        return basic

    def _solutions(self, group: list[int], chosen: Weights) -> Iterator[Weights]:
        """Yields the scalings that extend `chosen`, by backtracking.

        A comparison must keep its answer as soon as all its outputs have their weights.
        """
        if len(chosen) == len(group):
            if not self._changed_by(chosen):
                yield chosen
            return
        for weight in range(_HIGHEST_WEIGHT + 1):
            more = chosen | {group[len(chosen)]: weight}
            if self._evaluations < _MOST_EVALUATIONS:
                changed = self._changed_by(more)
                if not any(self._reads.get(each, set()) <= more.keys() for each in changed):
                    yield from self._solutions(group, more)

    def _changed_by(self, weights: Mapping[int, int]) -> list[int]:
        """The numbers of the comparisons whose answers a scaling changes."""
        pairs = zip(self._usual, self._answers(weights, self._usual), strict=False)
        return [number for number, (usual, answer) in enumerate(pairs) if usual != answer]

    def _answers(self, weights: Mapping[int, int], earlier: list[bool] | None) -> list[bool]:
        """The answers to the contract's comparisons, with the outputs scaled."""
        field, routine = self._geometry.field, self._routine
        self._evaluations += 1
        scaled = (
            field.multiply(value, field.power(self._scale, weights.get(number, 0)))
            for number, value in enumerate(self._outputs)
        )
        results = [assemble(output.type, scaled) for output in routine.outputs]
        evaluator = _ComparisonRecorder(self._geometry, self._instance, earlier)
        judge(routine, evaluator, evaluator.on_exit(routine, results))
        return evaluator.answers
