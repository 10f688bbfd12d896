"""Dynamic taint tracking: follows the secret inputs through a run.

It takes a probe and the places of the secrets, and gives the places that hold a secret at each
step. The fault models need that to tell reads of the key and secret swap signals from the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ...isa.refusals import Fault
from ...simulator.probing import Checkpoint, Probe, ProbedStep, Storage

_LONGEST_ARM = 2_000
"""The most steps for which an arm of a jump is followed, in search of where the arms meet."""
_MOST_LOOKS = 8
"""At how many visits to a jump its arms are compared. Later visits reuse what those found."""


class _Meeting(NamedTuple):
    """The address at which the two arms of a jump meet, and the places that then differ."""

    address: int
    differing: set[Storage]


def follow_secrets(
    probe: Probe, inputs: Iterable[Storage]
) -> Iterator[tuple[ProbedStep, Container[Storage]]]:
    """Yields each step from here on, with the places that hold a secret as it begins.

    A result is secret if an operand is. So is whatever the two arms of a secret jump leave
    different where they meet again, such as the digits of a recoded key.
    """
    secret = set(inputs)
    looks = Counter[int]()
    # For each secret jump: the places that its arms leave different, by the address of the meeting.
    meetings = defaultdict[int, dict[int, set[Storage]]](dict)
    # The places that become secret when the run next reaches an address.
    pending: dict[int, set[Storage]] = {}
    while not probe.has_ended:
        next_address, _ = probe.point
        secret |= pending.pop(next_address, set())
        before = probe.checkpoint()
        step = probe.step()
        yield step, secret
        is_secret_jump = step.steered_by in secret and not step.writes
        if is_secret_jump:
            looks[step.address] += 1
            known = meetings[step.address]
            if looks[step.address] <= _MOST_LOOKS and (met := _meeting(probe, before, step)):
                known.setdefault(met.address, set()).update(met.differing)
            for address, places in known.items():
                pending.setdefault(address, set()).update(places)
        if any(place in secret for place, _ in step.reads):
            secret.update(step.written)
        else:
            secret.difference_update(step.written)


def _meeting(probe: Probe, before: Checkpoint, jump: ProbedStep) -> _Meeting | None:
    """Runs both arms of the jump that was just taken, and finds where they meet, if they do.

    `before` is the state before the jump. The probe is left where it was.
    """
    after = probe.checkpoint()
    probe.restore(before)
    fork = probe.point
    written: set[Storage] = set()

    probe.restore(after)
    # The cycle in which the arm that the run really takes first reaches each point.
    arrivals: dict[object, int] = {}
    for point in _arm(probe, fork, written):
        arrivals.setdefault(point, probe.cycle)

    meeting = None
    with suppress(Fault):
        probe.restore(before)
        probe.missteer(jump)
        shared = next((point for point in _arm(probe, fork, written) if point in arrivals), None)
        if shared:
            other_arm = {place: probe.inspect(place) for place in written}
            probe.restore(after)
            probe.run_until(arrivals[shared])
            differing = {place for place in written if probe.inspect(place) != other_arm[place]}
            address, _ = shared
            meeting = _Meeting(address, differing)
    probe.restore(after)
    return meeting


def _arm(probe: Probe, fork: object, written: set[Storage]) -> Iterator[tuple[int, object]]:
    """Steps the probe, and yields the points that it passes until it is back at the fork.

    The places that it writes are added to `written`.
    """
    for _ in range(_LONGEST_ARM):
        if probe.has_ended:
            return
        point = probe.point
        yield point
        if point == fork:
            return
        written.update(probe.step().written)
