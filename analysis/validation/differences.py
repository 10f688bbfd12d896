"""Runs a job on the simulator and on the source, and compares the results."""

from collections.abc import Mapping

from ...diagnostics import UserError
from ...isa import Entry, Image
from ...language import Program
from ...simulator import Result, core_for
from .culprit import culprit_of
from .findings import Finding, Job

_MOST_ROUNDS = 20_000
"""The interpreter's limit on iterations. A job that needs more is not compared."""


class Comparer:
    """Compares a ROM with its source, on one simulator whose memory lasts from job to job."""

    def __init__(self, image: Image, programs: Mapping[str, Program], max_cycles: int) -> None:
        self.unfinished: dict[Entry, Finding] = {}
        """The job of each entry that hit the limit of cycles, which may explain a failed proof."""
        self._image = image
        self._programs = programs
        self._core = core_for(image)
        self._max_cycles = max_cycles

    def simulated(self, entry: Entry, job: Job) -> Result:
        return self._core.run(entry, job, self._max_cycles)

    def difference(self, entry: Entry, job: Job) -> Finding | None:
        """A refutation if the job's results differ. A job that is too long shows nothing."""
        program = self._programs[entry.name]
        if entry in self.unfinished:
            return None
        try:
            expected = program.run(job, _MOST_ROUNDS)
        except UserError:
            return None
        result = self.simulated(entry, job)
        if result.error and result.cycles > self._max_cycles:
            self.unfinished[entry] = Finding(None, result.error, result.address, [job])
            return None
        if result.error:
            return Finding(False, result.error, result.address, [job])
        if (result.status, result.outputs) == (expected.status, expected.outputs):
            return None
        if result.status != expected.status:
            name = ""
            reason = f"the status is `{result.status}`, and `{expected.status}`"
        else:
            wrong = [n for n, value in result.outputs.items() if expected.outputs.get(n) != value]
            name = wrong[0]
            reason = f"`{name}` is {result.outputs[name]:#x}, and {expected.outputs[name]:#x}"
        address = culprit_of(self._image, entry, program, job, name)
        return Finding(False, f"{reason} in the source", address, [job])
