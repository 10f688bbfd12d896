"""Tests a ROM's results against its program's `ensures`."""

from collections.abc import Callable

from ...diagnostics import plural
from ...language import Program
from ...simulator import Result
from ..contracts import ContractTest
from .findings import Finding, Job


def ensures_on_the_words(program: Program, simulate: Callable[[Job], Result]) -> Finding:
    """Tests the ROM, through `simulate`, on the jobs on which `build` and `prove` test a source."""
    written = program.written
    if not written.has_promise:
        return Finding(None, "the source has no `ensures`")
    test = ContractTest(written, program.curve.geometry)
    for job in test.jobs:
        loaded = program.on_machine(written.inputs, job)
        result = simulate(loaded)
        if result.error:
            reason = f"a job ends in an error: {result.error}"
            return Finding(None, reason, result.address, [loaded])
        is_ok = result.status == "ok"
        outputs = program.as_written(written.outputs, result.outputs) if is_ok else None
        if breach := test.breach(job, outputs):
            reason = "; ".join([f"{breach.span}: {breach.problem}", *breach.wrong_values()])
            return Finding(False, reason, None, [loaded])
    if not test.passes:
        reason = "no job was found that meets `requires` and gives a result"
        return Finding(None, test.obstacle or reason)
    return Finding(True, f"tested on {plural(test.passes, 'job')}")
