"""A job, and the comparison of a run's result with what the job expects."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ..diagnostics import Span, UserError
from ..isa import Port
from ..simulator import Result

STATUS = "status"
"""The name under which a job gives the status that it expects."""


Given = int | str | bytes | Sequence[int]
"""A value as the user gives it. Only a PicoBlaze's input port takes a sequence."""
Cell = tuple[str, Given, Span | None]
"""A name as the user wrote it, its value, and its place in a job file."""
Explanation = Callable[[Mapping[str, int], str], str | None]
"""A function that says why the source ends with a status on some inputs, if it does."""


@dataclass
class Job:
    """The inputs of one run, and the outputs and the status that are expected of it."""

    inputs: dict[str, Any] = field(default_factory=dict[str, Any])
    expected: dict[str, int] = field(default_factory=dict[str, int])
    expected_status: str | None = None
    line: int | None = None
    """The job's line in its job file, if it comes from one."""
    violation: str | None = None
    """The assumption of the program that the inputs break. The outputs then mean nothing."""
    outputs: Sequence[Port] = ()
    """The entry's output ports, which `judged` passes on to the result."""
    explain: Explanation = lambda *_: None


@dataclass(frozen=True)
class JobAssumptions:
    """What a program asks of a job, beyond the types of its ports."""

    points: Sequence[set[str]] = ()
    """The groups of inputs that take their defaults together, or not at all."""
    broken_by: Callable[[Mapping[str, int]], str | None] = lambda _: None
    """A function that describes the `requires` that some inputs break, if any."""
    explain: Explanation = lambda *_: None
    optional: Collection[str] = ()
    """Inputs that a job may leave without a value."""


@dataclass(frozen=True)
class JobResult:
    """The result of one job, compared with what the job expected."""

    line: int | None
    result: Result
    mismatches: dict[str, int | str]
    """The expected value of each output, or of the status, that came out otherwise."""
    passed: bool
    """Whether nothing mismatched, and the status is the expected one, by default `ok`."""
    warnings: Sequence[str] = ()
    """How the job breaks the contract. Only `evaluate` gives these."""


def judged(job: Job, result: Result) -> JobResult:
    """Compare a result with what its job expects.

    A job that breaks the program's assumptions ends as an error, even if the ROM accepted it.
    """
    result = replace(result, ports=job.outputs)
    if result.status in ("rejected", "alarm") and not result.reason:
        result = replace(result, reason=job.explain(job.inputs, result.status))
    if job.violation and result.status == "ok":
        result = replace(result, status="error", outputs={}, error=job.violation)
    mismatches: dict[str, int | str] = {
        name: value for name, value in job.expected.items() if result.outputs.get(name) != value
    }
    if job.expected_status is not None and job.expected_status != result.status:
        mismatches[STATUS] = job.expected_status
    passed = not mismatches and result.status == (job.expected_status or "ok")
    return JobResult(job.line, result, mismatches, passed)


def only_job(jobs: Iterable[Job]) -> Job:
    """The one job of a run that can show no more than one."""
    first_two = list(islice(jobs, 2))
    if len(first_two) != 1:
        raise UserError("a waveform shows one job", hint="give its inputs as NAME=VALUE")
    return first_two[0]
