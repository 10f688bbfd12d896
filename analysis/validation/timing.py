"""Whether a secret can change an entry's cycles, its opcodes or its addresses.

It compares runs that have the same public inputs and are not rejected.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice, zip_longest
from random import Random

from ...isa import Port, Status
from ...simulator import core_for
from ..symbolic.terms import secret_among
from .findings import Finding, Job
from .machine import Lost, State, Undecided, items_of
from .merging import Aspect, Suspect
from .runs import Run, machine_for

_LEAKS_TRIED = 3
_USUAL_JOBS_TRIED = 2
_MOST_CYCLES = 5_000_000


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
    unsettled = [aspect for aspect in Aspect if not findings[aspect].holds]
    for jobs, cycles in _pairs(run, leaks, usual) if unsettled else ():
        for aspect in list(unsettled):
            if reason := _difference(run, aspect, jobs, cycles):
                findings[aspect] = Finding(False, reason, findings[aspect].address, jobs)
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


def _difference(run: Run, aspect: Aspect, jobs: Sequence[Job], cycles: Sequence[int]) -> str | None:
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
