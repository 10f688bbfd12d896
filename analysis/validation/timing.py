"""Whether a secret can change an entry's cycles, its opcodes or its addresses.

It compares runs that have the same public inputs and are not rejected.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import islice

from ...isa import Status
from ..symbolic.terms import secret_among
from .findings import Finding, Job
from .machine import SymbolicState
from .merging import Aspect, Suspect
from .runs import SymbolicRun
from .witnesses import job_pairs, visible_difference

_LEAKS_TRIED = 3


def constant_time(run: SymbolicRun, usual: Sequence[Job]) -> dict[Aspect, Finding]:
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
    for jobs, cycles in job_pairs(run, leaks, usual) if unsettled else ():
        for aspect in list(unsettled):
            if reason := visible_difference(run, aspect, jobs, cycles):
                findings[aspect] = Finding(False, reason, findings[aspect].address, jobs)
                unsettled.remove(aspect)
        if not unsettled:
            break
    return findings


def _leaks(run: SymbolicRun) -> tuple[list[Suspect], bool]:
    """The first few of each kind. It also says whether any job is accepted."""
    algebra, explorer, accepted = run.algebra, run.explorer, list[SymbolicState]()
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

    steered = (Suspect(Aspect.ADDRESSES, *each, ()) for each in run.machine.steered_addresses)
    suspects = [*explorer.suspects, *steered]
    groups = ([each for each in suspects if each.aspect is aspect] for aspect in Aspect)
    leaks = [leak for group in groups for leak in islice(filter(is_leak, group), _LEAKS_TRIED)]
    if is_time_secret and not any(leak.aspect is Aspect.CYCLES for leak in leaks):
        leaks.append(Suspect(Aspect.CYCLES, finals[0].last_address, 0, ()))
    return leaks, bool(finals)
