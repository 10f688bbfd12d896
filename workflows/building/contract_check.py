"""The part of `build` that tests a program's source: on its contract, and on the user's vectors."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...analysis.contracts import Breach, ContractTest, SourceRunner
from ...diagnostics import Diagnostic, UserError, assignments, did_you_mean
from ...files import StrPath
from ...isa import Entry, Image
from ...jobs.assumptions import assumptions_of
from ...jobs.job import Job, JobResult, judged
from ...jobs.job_files import jobs_in
from ...jobs.making import job_maker
from ...language import Program
from ...language.interpreter import Outcome
from ...simulator import Result
from .source_digest import source_digest

Progress = Callable[[str, int, int], object]
"""A function that is told what is being tested, how many jobs are done, and their total."""
Vector = tuple[Path, Job]
"""A test vector: a job of the user's, with the file that it comes from."""

_JOBS_FOR_THE_ROM = 32
"""About how many of the contract's jobs the self-check also runs on the ROM.

`verify` runs them all.
"""


class KnownJob(NamedTuple):
    """A job whose outcome in the source is known, for the self-check to run on the ROM."""

    name: str
    """What a message calls the job, since the inputs of a user's job may be secret."""
    inputs: dict[str, int]
    outcome: Outcome


@dataclass
class SourceTestResult:
    jobs: list[KnownJob] = field(default_factory=list)
    """Jobs for the self-check, each with what the source gives."""
    warnings: list[Diagnostic] = field(default_factory=list)


class _Passed(NamedTuple):
    """The outcome of testing a program on jobs that are generated from its contract."""

    passes: int
    """The number of jobs on which the contract was found to hold."""
    obstacle: str | None
    """Why the contract could not be tested, if something prevented that."""
    jobs: list[KnownJob]


_passed: dict[tuple[str, str], _Passed] = {}
"""The programs that have met their contracts, by source digest and entry.

A sweep builds one program for many machines, and need test it only once.
"""


def entry_and_file(given: StrPath) -> tuple[str | None, str]:
    """The two parts of `--inputs [ENTRY=]FILE`. A file's own name may contain `=`."""
    text = os.fspath(given)
    if "=" not in text or os.path.exists(text):
        return None, text
    entry, file = text.split("=", 1)
    return entry, file


def read_vectors(
    files: Sequence[StrPath], image: Image, programs: Sequence[Program]
) -> dict[str, list[Vector]]:
    """The vectors of each entry. A file is for every entry that can read it, or for `ENTRY=`."""
    makers = {
        entry.name: job_maker(image, entry, assumptions_of(program))
        for entry, program in zip(image.entries, programs, strict=True)
    }
    vectors = {name: list[Vector]() for name in makers}
    for given in files:
        named, file = entry_and_file(given)
        if named is not None and named not in makers:
            raise UserError(f"there is no entry `{named}`", hint=did_you_mean(named, makers))
        names = list(makers) if named is None else [named]
        errors: list[UserError] = []
        for name in names:
            try:
                vectors[name] += [(Path(file), job) for job in jobs_in(makers[name], file, None)]
            except UserError as error:
                errors.append(error)
        if len(errors) == len(names):
            raise max(errors, key=_line_of)  # the entry that got furthest is the one meant
    return vectors


def check_source(
    program: Program, entry: Entry, vectors: Sequence[Vector], progress: Progress
) -> SourceTestResult:
    """Test a program on the user's vectors and on its contract. A failure is a `UserError`."""
    routine, geometry = program.written, program.curve.geometry
    test, source = ContractTest(routine, geometry), SourceRunner(routine, geometry)
    tested = SourceTestResult()
    for done, (file, job) in enumerate(vectors):
        progress(f"testing {entry.name} on your jobs", done, len(vectors))
        inputs = program.as_written(routine.inputs, job.inputs)
        written = source.outcome(inputs)
        outcome = program.outcome_on_machine(written)
        verdict = judged(job, Result(outcome.status, outcome.outputs, 0))
        if not verdict.passed:
            raise _failure(entry, file, verdict)
        if verdict.result.status == "ok" and (breach := test.breach(inputs, written.outputs)):
            raise _without_secrets(breach, entry).error(file, job.line)
        tested.jobs.append(KnownJob(f"the job at {file}:{job.line}", job.inputs, outcome))
    if not (routine.is_program and routine.has_promise):
        return tested

    key = source_digest(program), routine.name
    if key not in _passed:
        _passed[key] = _test_contract(program, progress)
    generated = _passed[key]
    tested.jobs += generated.jobs
    if not (test.passes or generated.passes):
        reason = generated.obstacle or "no job was found that it accepts"
        message = f"the contract of `{routine.name}` is not tested: {reason}"
        hint = None if generated.obstacle else "give jobs of your own with --inputs FILE"
        tested.warnings.append(Diagnostic(message, routine.span, hint, severity="warning"))
    return tested


def _test_contract(program: Program, progress: Progress) -> _Passed:
    """Test a program on jobs generated from its contract, and pick some for the self-check."""
    routine, geometry = program.written, program.curve.geometry
    test, source = ContractTest(routine, geometry), SourceRunner(routine, geometry)
    if breach := test.first_breach(source, partial(progress, f"testing {routine.name}")):
        raise breach.error()
    stride = max(1, len(source.outcomes) // _JOBS_FOR_THE_ROM)
    if stride % 2 == 0:
        stride += 1  # kinds of jobs take turns, so an even stride could miss a kind
    jobs: list[KnownJob] = []
    for job, outcome in source.outcomes[::stride]:
        loaded = program.on_machine(routine.inputs, job)
        jobs.append(KnownJob(assignments(loaded), loaded, program.outcome_on_machine(outcome)))
    return _Passed(test.passes, test.obstacle, jobs)


def _failure(entry: Entry, file: Path, verdict: JobResult) -> UserError:
    result = verdict.result
    notes = [text for text in (result.error, result.reason) if text]
    if result.status != "ok" or "status" in verdict.mismatches:
        notes.append(
            f"the status is `{result.status}`, not `{verdict.mismatches.get('status', 'ok')}`"
        )
    for name, value in result.outputs.items():
        if name in verdict.mismatches:
            notes.append(f"{name} is {value:#x}, not {verdict.mismatches[name]:#x}")
    hint = "correct the program or the job; if the file is for another entry, write ENTRY=FILE"
    return UserError(f"`{entry.name}` fails the job at {file}:{verdict.line}", None, hint, notes)


def _without_secrets(breach: Breach, entry: Entry) -> Breach:
    secrets = {port.name for port in entry.inputs if port.secret}
    return replace(breach, inputs={n: v for n, v in breach.inputs.items() if n not in secrets})


def _line_of(error: UserError) -> int:
    span = error.diagnostics[0].span
    return span.line if span else 0
