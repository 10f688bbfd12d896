"""Tests a ROM's results against its program's `ensures`."""

from collections.abc import Callable

from ...diagnostics import plural
from ...language import Program
from ...simulator import Result
from ..contracts import ContractTest
from .findings import Finding, Job


def ensures_on_the_words(program: Program, simulate: Callable[[Job], Result]) -> Finding:
    """On the jobs on which `build` and `prove` test the source."""
    if not program.routine.ensures:
        return Finding(None, "the source has no `ensures`")
    test = ContractTest(program.routine, program.curve.geometry)
    for job in test.jobs:
        result = simulate(job)
        if result.error:
            return Finding(None, f"a job ends in an error: {result.error}", result.address, [job])
        if result.status == "ok" and (breach := test.breach(job, result.outputs)):
            reason = "; ".join([f"{breach.span}: {breach.problem}", *breach.wrong_values()])
            return Finding(False, reason, None, [job])
    if not test.passes:
        reason = "no job was found that meets `requires` and gives a result"
        return Finding(None, test.obstacle or reason)
    return Finding(True, f"tested on {plural(test.passes, 'job')}")
