"""Looks for two jobs that show a leak."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from random import Random

from ...isa import Entry, Image, Port
from ...language import Curve
from ...simulator import core_for
from ..samples import ordinary_job
from ..symbolic.terms import Condition
from .findings import Job
from .machine import Lost, Undecided, items_of
from .merging import Aspect, Suspect
from .runs import SymbolicRun, machine_for
from .torsion import small_order_points

_USUAL_JOBS_TRIED = 2
MOST_CYCLES = 5_000_000
"""A witness that takes longer is not waited for."""
_RANDOM_KEYS = 8
_KEYS_AT_FIRST = 3
"""For each choice of public inputs. The others are tried only if one of these is rejected."""


def job_pairs(
    run: SymbolicRun, leaks: Sequence[Suspect], usual: Sequence[Job]
) -> Iterator[tuple[list[Job], list[int]]]:
    """Accepted jobs that differ only in their secrets, and their cycles on the simulator."""
    ports, field, random = run.entry.inputs, run.machine.image.field, Random(0)

    def drawn() -> Job:
        return ordinary_job(run.machine.image, run.entry, 0, random)

    def candidates(base: Job) -> Iterator[Job]:
        yield from (base, *usual[:4])
        yield from (drawn() for _ in range(4))
        for edge in (0, 1, 2, -1):
            yield {port.name: edge % port.value_count(field) for port in ports}

    bases = [*usual[:_USUAL_JOBS_TRIED], drawn()]
    groups = [candidates(base) for base in bases]
    groups[1:1] = [
        (job for path in leak.paths for job in run.examples(path, bases[0])) for leak in leaks
    ]
    secrets = {port.name for port in ports if port.secret}
    for group in groups:
        first: tuple[Job, int] | None = None
        for job in group:
            job = {**first[0], **{name: job[name] for name in secrets}} if first else job
            result = core_for(run.machine.image).run(run.entry, job, MOST_CYCLES)
            if result.status in ("ok", "alarm"):
                if first and job != first[0]:
                    yield [first[0], job], [first[1], result.cycles]
                first = first or (job, result.cycles)


def visible_difference(
    run: SymbolicRun, aspect: Aspect, jobs: Sequence[Job], cycles: Sequence[int]
) -> str | None:
    if aspect is Aspect.CYCLES:
        one, other = cycles
        return f"two secrets take {one:,} and {other:,} cycles" if one != other else None
    steps = zip_longest(*(_steps(run, aspect, job) for job in jobs))
    with suppress(Undecided, Lost):
        for number, (one, other) in enumerate(steps, 1):
            if one != other:
                return f"for two secrets, the {aspect} differ from step {number:,} of the run"
    return None


def _steps(run: SymbolicRun, aspect: Aspect, job: Job) -> Iterator[Hashable]:
    """What each step of a job shows."""
    machine = machine_for(run.machine.image)
    state = machine.start(run.entry, job)
    while not state.has_ended:
        state.opcodes = state.addresses = None
        machine.step()
        yield from items_of(getattr(state, aspect))


def examples_on(run: SymbolicRun, paths: Sequence[Condition], usual: Job) -> list[Job]:
    """Jobs that may take the paths. The solver cannot steer a product, and is slow to find that."""
    return [job for path in paths for job in run.examples(run.algebra.on_integers(path), usual)]


def edge_values(port: Port, image: Image, order: int = 0) -> list[int]:
    """Values at the ends of a port's type, of the field and of the group's order."""
    count = port.value_count(image.field)
    values = [0, 1, 2, count - 1]
    if port.type == "scalar" and image.field:
        values += [image.field.size - 1, image.field.size]
    if port.type == "scalar" and order:
        values += [order - 2, order - 1]
    return [value for value in dict.fromkeys(values) if 0 <= value < count]


class RejectionSearch:
    """Looks for public inputs that two keys make an entry reject at different times."""

    def __init__(self, image: Image, entry: Entry, is_key: Callable[[Job], bool]) -> None:
        self.jobs_run = 0
        self.had_points = False
        self._has_hung = False
        self._image = image
        self._entry = entry
        self._is_key = is_key
        self._core = core_for(image)
        self._public = [port for port in entry.inputs if not port.secret]
        self._secret = [port for port in entry.inputs if port.secret]

    def pair(
        self, usual: Sequence[Job], examples: Sequence[Job], curve: Curve | None
    ) -> tuple[list[Job], list[int]] | None:
        """Two such jobs and their cycles. The `examples` are a solver's, and the likeliest."""
        random, order = Random(0), (curve and curve.order) or 0
        drawn = [ordinary_job(self._image, self._entry, order, random) for _ in range(_RANDOM_KEYS)]
        base = usual[0] if usual else drawn[0]
        edges = [
            {**base, port.name: value}
            for port in self._secret
            for value in edge_values(port, self._image, order)
        ]
        jobs = [*drawn, *usual[:_RANDOM_KEYS], *examples, *edges]
        keys = _distinct([job for job in jobs if self._is_key(job)], self._secret)

        for public in _distinct([*examples, base], self._public):
            if found := self._pair_for(public, keys, len(keys)):
                return found
        for public in self._unusual_inputs(base, curve):
            if found := self._pair_for(public, keys, _KEYS_AT_FIRST):
                return found
        return None

    def _pair_for(
        self, public: Job, keys: Sequence[Job], patience: int
    ) -> tuple[list[Job], list[int]] | None:
        """It gives up if none of the first `patience` keys is rejected."""
        first: tuple[Job, int] | None = None
        for number, key in enumerate(keys):
            if self._has_hung or (number == patience and not first):
                break
            inputs = {**public, **key}
            job = {port.name: inputs[port.name] for port in self._entry.inputs}
            result = self._core.run(self._entry, job, MOST_CYCLES)
            self.jobs_run += 1
            self._has_hung = result.cycles > MOST_CYCLES  # each further job might take as long
            if result.status != "rejected":
                continue
            if first is None:
                first = job, result.cycles
            elif first[1] != result.cycles:
                return [first[0], job], [first[1], result.cycles]
        return None

    def _unusual_inputs(self, base: Job, curve: Curve | None) -> Iterator[Job]:
        image, ports = self._image, self._public
        yield {port.name: 0 for port in ports}
        for port in ports:
            for value in edge_values(port, image):
                yield {**base, port.name: value}
        if not curve:
            return
        # The ports do not say which of them make up a point, so one may begin at any.
        wide = [port for port in ports if port.value_count(image.field) >= curve.field.size]
        for point in small_order_points(curve) if wide else ():
            self.had_points = True
            for start in range(len(wide)):
                names = [port.name for port in wide[start:]]
                yield {**base, **dict(zip(names, point, strict=False))}


def _distinct(jobs: Sequence[Job], ports: Sequence[Port]) -> list[Job]:
    """The values that the jobs give to these ports, each combination once."""
    rows = dict.fromkeys(tuple((port.name, job[port.name]) for port in ports) for job in jobs)
    return [dict(row) for row in rows]
