"""Generates the jobs on which `build`, `prove` and `verify` test a program's contract.

The jobs are seeded, and follow from the program's inputs, its contract and its curve alone. Random
jobs miss the cases in which curve code usually fails, so most jobs are directed: special points,
scalars at their edges, and sums whose terms are equal or opposite.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from random import Random

from ...language import tree as t
from ...language.tree import Operator
from ...language.types import FIELD, GROUP, assemble, leaves, value_count
from .acceptance import Acceptance
from .breaches import by_name, leaf_types, meets_requires
from .domains import Meaningless, Unsupported
from .edges import edge_scalars, extreme_scalars
from .evaluator import NotAPoint
from .field_evaluator import Instance, Refused
from .kummer import Coordinates
from .multiples import Multiples, QuickEvaluator
from .points import InputPoint, as_input_point, input_points
from .sampling import InputSampler

RANDOM_JOBS = 200
_SOLVED_JOBS = 12
"""How many of the random jobs get their points by solving the curve's equation.

Such a point may be anywhere on the curve or the twist. The other random jobs use known multiples of
the generator, for which the expected results are far quicker to compute.
"""
_ODD_ELEMENT_JOBS = 32
"""How many jobs favour field elements that are 0, 1, -1, or equal to one another."""
_ELEMENTS_TRIED = 8
"""How many of the input points, and of the input elements, get special values."""
_SWEEPS = 4
"""The most sweeps. A *sweep* is a series of jobs in which a scalar takes its edge values.

If a program has more scalars than this, several share a sweep.
"""
_MOST_SWEPT = 2000
"""The most jobs of all sweeps, in a field of 256 bits. A larger field gets fewer, slower jobs."""
_ATTEMPTS = 4
_MOST_FAILURES = 100
_MULTIPLES = 1 << 20
"""The bound on the random multiples of the generator.

A small multiple is quick to find, and its coordinates look like any others.
"""
_EVALUATION_FAILURES = (Meaningless, NotAPoint, Refused, Unsupported)


class GeneratedJob(dict[str, int]):
    """A job's inputs by name, with the `instance` behind them, which also has the ghosts."""

    instance: Instance
    is_covered: bool
    """Whether it meets the program's `accepts`."""


def contract_jobs(routine: t.Routine, multiples: Multiples) -> list[GeneratedJob]:
    """Distinct jobs that meet `requires`. There are none if no way to meet it is found."""
    jobs: dict[tuple[int, ...], GeneratedJob] = {}
    acceptance = Acceptance(routine, multiples)
    instances = _JobGenerator(routine, multiples).instances()
    if acceptance.definitions:
        instances = _mostly_accepted(instances, acceptance)
    for instance in instances:
        job = GeneratedJob(by_name(routine.inputs, instance.variables))
        job.instance, job.is_covered = instance, acceptance.covers(instance)
        key = tuple(by_name(routine.inputs + routine.ghosts, instance.variables).values())
        jobs.setdefault(key, job)
    return list(jobs.values())


def _mostly_accepted(instances: Iterable[Instance], acceptance: Acceptance) -> Iterator[Instance]:
    """Changes the jobs so that most are accepted, or only just miss being accepted.

    In each group of four, two are made to meet `accepts`, a third misses it by one bit, and the
    fourth is left unchanged.
    """
    random = Random(0)
    for instance, change in zip(instances, cycle(("meet", "meet", "miss", "none"))):
        changed = None if change == "none" else acceptance.made_acceptable(instance)
        if changed and change == "miss":
            changed = acceptance.with_flipped_bit(changed, random)
        yield changed or instance


class _JobGenerator:
    """Makes the inputs of one program's jobs."""

    def __init__(self, routine: t.Routine, multiples: Multiples) -> None:
        self._routine = routine
        self._multiples = multiples
        self._geometry = geometry = multiples.geometry
        self._random = Random(0)
        self._sampler = InputSampler(routine, geometry)
        self._points = input_points(routine, geometry)
        # A `random` input gets no special values: the host has promised to draw it.
        chosen = leaf_types(p for p in routine.inputs if not p.random).items()
        drawn = leaf_types(p for p in routine.inputs if p.random).items()
        self._elements = [name for name, type in chosen if type is FIELD]
        self._coordinates = {name for point in self._points for name in point.names}
        self._scalars = {
            name: value_count(type, 0)
            for name, type in chosen
            if type is not FIELD and name not in self._coordinates
        }
        self._blinding_factors = [name for name, type in drawn if type is FIELD]
        """The `random` field elements, none of which may be zero."""

    def instances(self) -> Iterator[Instance]:
        solved = list(islice(self._solved(), _SOLVED_JOBS))
        if not solved:
            return
        usual = self._draw(self._defaults()) or solved[0]
        yield usual
        yield from solved
        for special in self._special_inputs():
            yield special
            yield from self._with_extreme_scalars(special)
        # A formula may leave equal or opposite points to its callers.
        if self._routine.is_program:
            yield from self._exceptional_sums(solved[0])
        yield from self._sweeps([solved[0], usual])
        others = self._on_the_subgroup() if self._points else self._solved()
        yield from islice(others, RANDOM_JOBS - len(solved))

    def _defaults(self) -> dict[str, int]:
        inputs = [p for p in self._routine.inputs if p.default is not None]
        return by_name(inputs, {p.name: p.default for p in inputs})

    def _solved(self) -> Iterator[Instance]:
        """Random solutions of `requires`, of the curve's equation and of the first `reject`s."""
        failures = 0
        while failures < _MOST_FAILURES:
            if instance := self._draw({}):
                failures = 0
                yield instance
            else:
                failures += _ATTEMPTS

    def _on_the_subgroup(self) -> Iterator[Instance]:
        """Random jobs whose points are multiples of the generator, as far as `requires` allows."""
        solved = self._solved()
        while True:
            places = [(p, self._multiple(self._random.randrange(_MULTIPLES))) for p in self._points]
            instance = self._with_points_at(places) or next(solved, None)
            if not instance:
                return
            yield instance

    def _special_inputs(self) -> Iterator[Instance]:
        """Jobs with the points ±G and ±2G, coordinates such as x = 0, or equal elements."""
        found: list[Instance | None] = []
        for point in self._points[:_ELEMENTS_TRIED]:
            found += [
                self._with_points_at([(point, self._multiple(times))]) for times in (1, -1, 2, -2)
            ]
        lifted = [point.names[0] for point in self._points if point.is_lifted]
        values = [1, self._geometry.field.size - 1]
        # A Kummer surface's law divides by each coordinate, so its points get no 0.
        if not (self._geometry.is_kummer and self._points):
            values.insert(0, 0)
        for name in list(dict.fromkeys(lifted + self._elements))[:_ELEMENTS_TRIED]:
            found += [self._draw({name: value}) for value in values]
        if not self._points and self._elements:
            found += [self._draw({}, odd_elements=True) for _ in range(_ODD_ELEMENT_JOBS)]
        return filter(None, found)

    def _with_extreme_scalars(self, base: Instance) -> Iterator[Instance]:
        """Variants of a job with all scalars at the same extreme, and at different extremes."""
        order = self._geometry.order
        extremes = {name: extreme_scalars(count, order) for name, count in self._scalars.items()}
        for index in range(max(map(len, extremes.values()), default=0)):
            tries = [{name: values[index % len(values)] for name, values in extremes.items()}]
            if len(extremes) > 1:
                tries.append({name: self._random.choice(each) for name, each in extremes.items()})
            yield from filter(None, (self._with_scalars(base, scalars) for scalars in tries))

    def _sweeps(self, bases: Sequence[Instance]) -> Iterator[Instance]:
        """Jobs in which each scalar goes through its edge values, while the others are random."""
        names, order = list(self._scalars), self._geometry.order
        sweeps, bits = min(_SWEEPS, len(names)), max(256, self._geometry.field.bits)
        most = _MOST_SWEPT * 256**2 // bits**2 // max(2, sweeps)
        if sweeps > 2:
            most //= 2
        for first in range(sweeps):
            edges = {n: edge_scalars(self._scalars[n], order, most) for n in names[first::_SWEEPS]}
            for index, base in zip(range(max(map(len, edges.values()))), cycle(bases)):
                scalars = {name: values[index % len(values)] for name, values in edges.items()}
                if instance := self._with_scalars(base, scalars):
                    yield instance

    def _exceptional_sums(self, base: Instance) -> Iterator[Instance]:
        """Jobs in which the two terms of a sum in `ensures` are equal, or opposite."""
        if not self._geometry.adds:
            return
        for left, right in _point_sums(self._routine.ensures):
            for start in (base, *self._with_extreme_scalars(base)):
                for term, other in ((left, right), (right, left)):
                    with suppress(*_EVALUATION_FAILURES):
                        yield from self._with_term_matching(term, other, start)

    def _with_term_matching(
        self, term: t.Expression, other: t.Expression, base: Instance
    ) -> list[Instance]:
        """Jobs in which `term` equals `other` or `-other`.

        The term must be `Q` or `u*Q` for an input point Q. The jobs are `base` with Q changed.
        """
        routine, order = self._routine, self._geometry.order
        if not t.names_in(term) | t.names_in(other) <= base.variables.keys():
            return []
        evaluator, variables = QuickEvaluator(self._multiples, base), dict(base.variables)
        inverse = 1
        if isinstance(term, t.Apply) and term.operator is Operator.MULTIPLY:
            times, term = evaluator.evaluate(term.operands[0], variables), term.operands[1]
            if not order or times % order == 0:
                return []
            inverse = pow(times, -1, order)
        if not (point := as_input_point(term, routine)):
            return []
        target = evaluator.coordinates(evaluator.evaluate(other, variables))
        values = by_name(routine.inputs, base.variables)
        others = {name: value for name, value in values.items() if name not in point.names}
        places = [(point, self._multiples.multiply(sign * inverse, target)) for sign in (1, -1)]
        return [instance for place in places if (instance := self._with_points_at([place], others))]

    def _multiple(self, times: int) -> Coordinates | None:
        """A multiple of the generator, or None if it is infinite or cannot be computed."""
        geometry = self._geometry
        if geometry.generator and (geometry.adds or geometry.is_kummer):
            with suppress(*_EVALUATION_FAILURES):
                return self._multiples.of_generator(times)
        return None

    def _with_points_at(
        self,
        places: Sequence[tuple[InputPoint, Coordinates | None]],
        others: Mapping[str, int] | None = None,
    ) -> Instance | None:
        """A job with these points at these coordinates, and with the `others` as they are."""
        given, claims = dict(others or {}), list[t.Expression]()
        for point, coordinates in places:
            if coordinates is None or not all(type(member) is int for member in coordinates):
                return None
            values, conditions = point.placed_at(coordinates, self._geometry)
            given |= values
            claims += conditions
        return self._draw(given, claims)

    def _with_scalars(self, base: Instance, scalars: Mapping[str, int]) -> Instance | None:
        """A job with these scalars, and random values for the other scalars.

        It keeps the points of `base` if they still meet `requires`, because solving for others is
        slow.
        """
        values = by_name(self._routine.inputs, base.variables)
        for name, value in self._sampler.random_integers().items():
            if name in values and name not in self._coordinates:
                values[name] = scalars.get(name, value)
        variables = base.variables | {
            p.name: assemble(p.type, (values[name] for name, _ in leaves(p.type, p.name)))
            for p in self._routine.inputs
        }
        instance = replace(base, variables=variables)
        with suppress(*_EVALUATION_FAILURES):
            if meets_requires(self._routine, QuickEvaluator(self._multiples, instance)):
                return instance
        return self._draw(scalars, attempts=1)

    def _draw(
        self,
        given: Mapping[str, int],
        claims: Sequence[t.Expression] = (),
        odd_elements: bool = False,
        attempts: int = _ATTEMPTS,
    ) -> Instance | None:
        """A random job that has the `given` values and meets the `claims`, if one is found."""
        size = self._geometry.field.size
        types = leaf_types(self._routine.inputs)
        if any(value >= value_count(types[name], size) for name, value in given.items()):
            return None
        with suppress(Unsupported):
            for _ in range(attempts):
                instance = self._sampler.draw(given, odd_elements=odd_elements, assuming=claims)
                if instance is None:
                    continue
                values = by_name(self._routine.inputs, instance.variables)
                if all(values[name] != 0 for name in self._blinding_factors):
                    return instance
        return None


def _point_sums(claims: Iterable[t.Expression]) -> Iterator[tuple[t.Expression, ...]]:
    """The operands of each sum or difference of points in the claims."""
    for claim in claims:
        for node in t.parts(claim):
            match node:
                case t.Apply(operator=Operator.ADD | Operator.SUBTRACT) if node.type is GROUP:
                    yield node.operands
