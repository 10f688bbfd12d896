"""Steps through one job on a probe, and records it in its engine's `Activity`."""

from collections.abc import Mapping
from contextlib import suppress

from ...isa import Entry, Image
from ...isa.engines import part_for
from ...isa.refusals import Fault
from ...simulator import probe_for
from ..subjects import Job
from .activity import Activity

MOST_INSTRUCTIONS = 300_000


def record(image: Image, entry: Entry, job: Job, until: int, texts: Mapping[int, str]) -> Activity:
    """Records the instructions that begin before the cycle `until`, up to `MOST_INSTRUCTIONS`.

    `texts` has each address's instruction.
    """
    probe = probe_for(image)
    activity = part_for(image.target, "activity")(image, probe)
    probe.load_job(entry, job)
    with suppress(Fault):  # the plain run, which gave `until`, has reported it
        for _ in range(MOST_INSTRUCTIONS):
            if probe.has_ended or probe.cycle >= until:
                break
            step = probe.step()
            activity.add(step, texts.get(step.address, ""))
    activity.operations.sort(key=lambda operation: operation.task.start)
    return activity
