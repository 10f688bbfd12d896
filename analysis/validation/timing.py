"""Decides whether a secret can change an entry's cycles, its opcodes or its addresses.

The claim is about jobs that have the same public inputs and are not rejected. The explorer has
noted each branch whose arms look different. The claim is proved if none of those depends on a
secret, and refuted if two jobs on the simulator differ.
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
"""For how many suspects of each aspect a witness is sought."""


def constant_time(run: SymbolicRun, usual: Sequence[Job]) -> dict[Aspect, Finding]:
    """The finding on each aspect. `usual` are jobs that the entry accepts, if any are known."""
    finals = _accepted_ends(run)
    leaks = _leaks(run, finals)
    if obstacles := run.explorer.obstacles:
        default = Finding(None, obstacles[0].reason, obstacles[0].address)
    elif not finals:
        default = Finding(None, "it rejects every job")
    else:
        default = Finding(True)
    findings = dict.fromkeys(Aspect, default)
    for leak in reversed(leaks):  # so that the first of each aspect is the one reported
        reason = "this branch depends on a secret, but no inputs were found that show a difference"
        findings[leak.aspect] = Finding(None, reason, leak.address)

    unsettled = [aspect for aspect in Aspect if not findings[aspect].holds]
    if not unsettled:
        return findings
    for pair in job_pairs(run, leaks, usual):
        for aspect in list(unsettled):
            if reason := visible_difference(run, aspect, pair):
                findings[aspect] = Finding(False, reason, findings[aspect].address, pair.jobs)
                unsettled.remove(aspect)
        if not unsettled:
            break
    return findings


def _accepted_ends(run: SymbolicRun) -> list[SymbolicState]:
    """The ends of the jobs that are not rejected, merged so that their timing is compared."""
    algebra = run.algebra
    accepted: list[SymbolicState] = []
    for end in run.ends:
        run.machine.state = end = end.copy()
        status = run.machine.status(run.entry)
        end.path = algebra.unless(end.path, algebra.equal(status, Status.REJECTED))
        end.control = None  # so that ends at different addresses merge too
        end.cells = {}
        if end.path:
            accepted.append(end)
    return run.explorer.merged(accepted)


def _leaks(run: SymbolicRun, finals: Sequence[SymbolicState]) -> list[Suspect]:
    """The first few suspects of each aspect that depend on a secret, in jobs not rejected."""
    algebra, explorer = run.algebra, run.explorer
    times = [run.prover.simplified(final.varying_cycles, final.path) for final in finals]
    alive = reduce(algebra.either, [*explorer.survivors, *(final.path for final in finals)], 0)
    secret = secret_among(algebra.all_terms)
    is_time_secret = not secret.isdisjoint(times)

    def is_leak(suspect: Suspect) -> bool:
        # A branch whose time is summed into the total is harmless if the total is not secret.
        is_secret = suspect.cause in secret and (is_time_secret or not suspect.is_summed)
        return is_secret and all(algebra.both(path, alive) for path in suspect.paths)

    suspects = list(explorer.suspects)
    for address, condition in run.machine.steered_addresses:
        suspects.append(Suspect(Aspect.ADDRESSES, address, condition, paths=()))
    leaks: list[Suspect] = []
    for aspect in Aspect:
        found = (each for each in suspects if each.aspect is aspect and is_leak(each))
        leaks += islice(found, _LEAKS_TRIED)
    if is_time_secret and not any(leak.aspect is Aspect.CYCLES for leak in leaks):
        leaks.append(Suspect(Aspect.CYCLES, finals[0].last_address, cause=0, paths=()))
    return leaks
