"""Searches for witnesses of a timing leak: two jobs that differ only in their secrets.

A failed proof does not show that a ROM leaks. These searches try the solver's examples, edge values
and random keys on the simulator, so that a refutation comes with jobs that a user can run.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from random import Random
from typing import NamedTuple

from ...isa import Entry, Image, Port
from ...language import Curve
from ...simulator import core_for
from ..samples import ordinary_job
from ..symbolic.terms import Condition
from .findings import Job
from .machine import CannotFollow, Undecided, items_of
from .merging import Aspect, Suspect
from .runs import SymbolicRun, machine_for
from .torsion import small_order_points

_USUAL_JOBS_TRIED = 2
MOST_CYCLES = 5_000_000
"""A witness that takes longer is not waited for."""
_RANDOM_KEYS = 8
_KEYS_AT_FIRST = 3
"""How many keys are tried with each unusual public input, unless one of them is rejected."""


class JobPair(NamedTuple):
    """Two jobs that differ only in their secrets, and the cycles of each on the simulator."""

    jobs: list[Job]
    cycles: list[int]


class _Timed(NamedTuple):
    job: Job
    cycles: int


def job_pairs(
    run: SymbolicRun, leaks: Sequence[Suspect], usual: Sequence[Job]
) -> Iterator[JobPair]:
    """Pairs of jobs that are not rejected, and that may show the leaks."""
    ports, field, random = run.entry.inputs, run.machine.image.field, Random(0)

    def drawn() -> Job:
        return ordinary_job(run.machine.image, run.entry, 0, random)

    def candidates(base: Job) -> Iterator[Job]:
        yield from (base, *usual[:4])
        yield from (drawn() for _ in range(4))
        for edge in (0, 1, 2, -1):
            yield {port.name: edge % port.value_count(field) for port in ports}

    bases = [*usual[:_USUAL_JOBS_TRIED], drawn()]
    likeliest, *others = [candidates(base) for base in bases]
    aimed = [(job for path in leak.paths for job in run.examples(path, bases[0])) for leak in leaks]
    secrets = {port.name for port in ports if port.secret}
    # The groups of jobs come in order of promise. Those in `aimed` are the solver's, for each leak.
    for group in (likeliest, *aimed, *others):
        # The first job that is accepted fixes the public inputs, and the rest lend their secrets.
        first: _Timed | None = None
        for job in group:
            if first:
                job = {**first.job, **{name: job[name] for name in secrets}}
            result = core_for(run.machine.image).run(run.entry, job, MOST_CYCLES)
            if result.status not in ("ok", "alarm"):
                continue
            if first is None:
                first = _Timed(job, result.cycles)
            elif job != first.job:
                yield JobPair([first.job, job], [first.cycles, result.cycles])


def visible_difference(run: SymbolicRun, aspect: Aspect, pair: JobPair) -> str | None:
    """How the two jobs differ in this aspect, or None if they are not seen to."""
    if aspect is Aspect.CYCLES:
        one, other = pair.cycles
        return f"two secrets take {one:,} and {other:,} cycles" if one != other else None
    steps = zip_longest(*(_steps(run, aspect, job) for job in pair.jobs))
    with suppress(Undecided, CannotFollow):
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
    """Jobs that may take the paths.

    The equations on field products are dropped first: the solver cannot solve them, and is slow to
    give up.
    """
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
        """Whether points of small order were among the inputs tried."""
        self._has_hung = False
        self._image = image
        self._entry = entry
        self._is_key = is_key
        self._core = core_for(image)
        self._public = [port for port in entry.inputs if not port.secret]
        self._secret = [port for port in entry.inputs if port.secret]

    def pair(
        self, usual: Sequence[Job], examples: Sequence[Job], curve: Curve | None
    ) -> JobPair | None:
        """Two jobs that are rejected at different times. The solver's `examples` come first."""
        random = Random(0)
        order = curve.order if curve and curve.order else 0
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

    def _pair_for(self, public: Job, keys: Sequence[Job], patience: int) -> JobPair | None:
        """Two jobs with these public inputs whose keys are rejected at different times, or None.

        The search stops after `patience` keys if none of them has been rejected.
        """
        first: _Timed | None = None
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
                first = _Timed(job, result.cycles)
            elif first.cycles != result.cycles:
                return JobPair([first.job, job], [first.cycles, result.cycles])
        return None

    def _unusual_inputs(self, base: Job, curve: Curve | None) -> Iterator[Job]:
        """Public inputs that are likely to be rejected: edge values and points of small order."""
        image, ports = self._image, self._public
        yield {port.name: 0 for port in ports}
        for port in ports:
            for value in edge_values(port, image):
                yield {**base, port.name: value}
        if not curve:
            return
        # The ports do not say which of them make up a point, so one may begin at any.
        wide = [port for port in ports if port.value_count(image.field) >= curve.field.size]
        if not wide:
            return
        for point in small_order_points(curve):
            self.had_points = True
            for start in range(len(wide)):
                names = [port.name for port in wide[start:]]
                yield {**base, **dict(zip(names, point, strict=False))}


def _distinct(jobs: Sequence[Job], ports: Sequence[Port]) -> list[Job]:
    """The values that the jobs give to these ports, each combination once."""
    rows = dict.fromkeys(tuple((port.name, job[port.name]) for port in ports) for job in jobs)
    return [dict(row) for row in rows]
