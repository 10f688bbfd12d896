"""Whether a secret can change an entry's cycles, its opcodes or its addresses.

It compares runs that have the same public inputs and are not rejected.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice
from random import Random
from typing import NamedTuple

from ...isa import Port, Status
from ...simulator import core_for
from ..symbolic.terms import secret_among
from .findings import Finding, Job
from .machine import History, State
from .merging import Aspect, Suspect
from .runs import Run, ends_of, machine_for

_LEAKS_TRIED = 3
_USUAL_JOBS_TRIED = 2
_MOST_CYCLES = 5_000_000


class _Observation(NamedTuple):
    cycles: int
    opcodes: list[object]
    addresses: list[tuple[int, object]]


def constant_time(run: Run, usual: Sequence[Job]) -> dict[Aspect, Finding]:
    """`usual` are jobs that the entry accepts, if any are known."""
    leaks, accepts = _leaks(run)
    findings = dict.fromkeys(
        Aspect, Finding(True) if accepts else Finding(None, "it rejects every job")
    )
    for doubt in run.explorer.obstacles[:1]:
        findings = dict.fromkeys(Aspect, Finding(None, doubt.reason, doubt.address))
    for leak in reversed(leaks):
        reason = "this branch depends on a secret, but no inputs were found that show a difference"
        findings[leak.aspect] = Finding(None, reason, leak.address)
    unsettled = {aspect for aspect in Aspect if not findings[aspect].holds}
    for jobs, (one, other) in _pairs(run, leaks, usual) if unsettled else ():
        for aspect in [each for each in unsettled if getattr(one, each) != getattr(other, each)]:
            places = [leak.address for leak in leaks if leak.aspect is aspect]
            address = places[0] if places else _parting(one, other)
            findings[aspect] = Finding(False, _difference(aspect, one, other), address, jobs)
            unsettled.remove(aspect)
        if not unsettled:
            break
    return findings


def _leaks(run: Run) -> tuple[list[Suspect], bool]:
    """The first few of each kind. It also says whether any job is accepted."""
    algebra, explorer, accepted = run.algebra, run.explorer, list[State]()
    for end in run.ends:
        run.machine.state = end = end.copy()
        status = run.machine.status(run.entry)
        end.path = algebra.unless(end.path, algebra.equal(status, Status.REJECTED))
        end.control, end.cells = None, {}
        accepted += [end] if end.path else []
    finals = explorer.merged(accepted)
    times = [run.prover.simplified(final.varying_cycles, final.path) for final in finals]
    alive = reduce(algebra.either, [*explorer.survivors, *(final.path for final in finals)], 0)
    secret = secret_among(algebra.made)
    is_time_secret = not secret.isdisjoint(times)

    def is_leak(suspect: Suspect) -> bool:
        is_secret = suspect.cause in secret and (is_time_secret or not suspect.is_summed)
        return is_secret and all(algebra.both(path, alive) for path in suspect.paths)

    groups = ([each for each in explorer.suspects if each.aspect is aspect] for aspect in Aspect)
    leaks = [leak for group in groups for leak in islice(filter(is_leak, group), _LEAKS_TRIED)]
    if is_time_secret and not any(leak.aspect is Aspect.CYCLES for leak in leaks):
        leaks.append(Suspect(Aspect.CYCLES, finals[0].last_address, 0, ()))
    return leaks, bool(finals)


def _pairs(
    run: Run, leaks: Sequence[Suspect], usual: Sequence[Job]
) -> Iterator[tuple[list[Job], list[_Observation]]]:
    """Accepted jobs that differ only in their secrets."""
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
        first: tuple[Job, _Observation] | None = None
        for job in group:
            job = {**first[0], **{name: job[name] for name in secrets}} if first else job
            if (first and job == first[0]) or not (observation := _observed(run, job)):
                continue
            if first:
                yield [first[0], job], [first[1], observation]
            first = first or (job, observation)


def _observed(run: Run, job: Job) -> _Observation | None:
    image = run.machine.image
    if core_for(image).run(run.entry, job, _MOST_CYCLES).cycles > _MOST_CYCLES:
        return None
    machine = machine_for(image)
    ends = ends_of(machine, run.entry, job)
    if len(ends) != 1:
        return None
    (end,) = ends
    machine.state = end
    if machine.status(run.entry) == Status.REJECTED:
        return None
    return _Observation(end.cycles, _listed(end.opcodes), _listed(end.addresses))


def _listed(history: History) -> list:
    events = []
    while history:
        history, event = history
        events.append(event)
    return events[::-1]


def _first_difference(one: Sequence[object], other: Sequence[object]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _parting(one: _Observation, other: _Observation) -> int:
    return one.addresses[max(0, _first_difference(one.addresses, other.addresses) - 1)][0]


def _difference(aspect: Aspect, one: _Observation, other: _Observation) -> str:
    if aspect is Aspect.CYCLES:
        return f"two secrets take {one.cycles:,} and {other.cycles:,} cycles"
    step = _first_difference(getattr(one, aspect), getattr(other, aspect))
    return f"for two secrets, the {aspect} differ from step {step + 1:,} of the run"
