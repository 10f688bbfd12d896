"""Looks for two jobs that show a leak."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from random import Random

from ...isa import Port
from ...simulator import core_for
from .findings import Job
from .machine import Lost, Undecided, items_of
from .merging import Aspect, Suspect
from .runs import Run, machine_for

_USUAL_JOBS_TRIED = 2
_MOST_CYCLES = 5_000_000


def job_pairs(
    run: Run, leaks: Sequence[Suspect], usual: Sequence[Job]
) -> Iterator[tuple[list[Job], list[int]]]:
    """Accepted jobs that differ only in their secrets, and their cycles on the simulator."""
    ports, field, random = run.entry.inputs, run.machine.image.field, Random(0)

    def drawn(port: Port) -> int:
        return random.randrange(port.value_count(field)) if port.default is None else port.default

    def candidates(base: Job) -> Iterator[Job]:
        yield from (base, *usual[:4])
        yield from ({port.name: drawn(port) for port in ports} for _ in range(4))
        for edge in (0, 1, 2, -1):
            yield {port.name: edge % port.value_count(field) for port in ports}

    bases = [*usual[:_USUAL_JOBS_TRIED], {port.name: drawn(port) for port in ports}]
    groups = [candidates(base) for base in bases]
    groups[1:1] = [
        (job for path in leak.paths for job in run.examples(path, bases[0])) for leak in leaks
    ]
    secrets = {port.name for port in ports if port.secret}
    for group in groups:
        first: tuple[Job, int] | None = None
        for job in group:
            job = {**first[0], **{name: job[name] for name in secrets}} if first else job
            result = core_for(run.machine.image).run(run.entry, job, _MOST_CYCLES)
            if result.status in ("ok", "alarm"):
                if first and job != first[0]:
                    yield [first[0], job], [first[1], result.cycles]
                first = first or (job, result.cycles)


def visible_difference(
    run: Run, aspect: Aspect, jobs: Sequence[Job], cycles: Sequence[int]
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


def _steps(run: Run, aspect: Aspect, job: Job) -> Iterator[Hashable]:
    """What each step of a job shows."""
    machine = machine_for(run.machine.image)
    state = machine.start(run.entry, job)
    while not state.has_ended:
        state.opcodes = state.addresses = None
        machine.step()
        yield from items_of(getattr(state, aspect))
