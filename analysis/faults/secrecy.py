"""Follows the secret inputs through a run, to tell key reads and swap signals from the rest."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

from ...isa.refusals import Fault
from ...simulator.probing import Checkpoint, Probe, ProbedStep, Storage

_LONGEST_ARM = 2_000
_MOST_LOOKS = 8
"""At the two arms of one jump. What they change is much the same each time."""


def follow_secrets(
    probe: Probe, inputs: Iterable[Storage]
) -> Iterator[tuple[ProbedStep, Container[Storage]]]:
    """Each step from here on, with the places that hold a secret as it begins.

    A result is secret if an operand is. So is whatever the two arms of a secret jump leave
    different where they meet again, such as the digits of a recoded key.
    """
    secret, looks = set(inputs), Counter[int]()
    meetings = defaultdict[int, dict[int, set[Storage]]](dict)
    pending: dict[int, set[Storage]] = {}
    while not probe.has_ended:
        secret |= pending.pop(probe.point[0], set())
        before = probe.checkpoint()
        step = probe.step()
        yield step, secret
        if step.steered_by in secret and not step.writes:
            looks[step.address] += 1
            if looks[step.address] <= _MOST_LOOKS and (met := _meeting(probe, before, step)):
                meetings[step.address].setdefault(met[0], set()).update(met[1])
            for address, places in meetings[step.address].items():
                pending[address] = pending.get(address, set()) | places
        is_secret = any(place in secret for place, _ in step.reads)
        (secret.update if is_secret else secret.difference_update)(step.written)


def _meeting(probe: Probe, before: Checkpoint, jump: ProbedStep) -> tuple[int, set[Storage]] | None:
    """Where the arms meet, and what differs there. The probe is left where it was."""
    after, met = probe.checkpoint(), None
    probe.restore(before)
    fork, written = probe.point, set[Storage]()
    probe.restore(after)
    taken: dict[object, int] = {}
    for point in _arm(probe, fork, written):
        taken.setdefault(point, probe.cycle)
    with suppress(Fault):
        probe.restore(before)
        probe.missteer(jump)
        if point := next(filter(taken.__contains__, _arm(probe, fork, written)), None):
            theirs = {place: probe.inspect(place) for place in written}
            probe.restore(after)
            probe.run_until(taken[point])
            met = point[0], {place for place in written if probe.inspect(place) != theirs[place]}
    probe.restore(after)
    return met


def _arm(probe: Probe, fork: object, written: set[Storage]) -> Iterator[tuple[int, object]]:
    """The points that a run passes until it is back at the fork. Notes what it writes."""
    for _ in range(_LONGEST_ARM):
        if probe.has_ended:
            return
        yield (point := probe.point)
        if point == fork:
            return
        written.update(probe.step().written)
