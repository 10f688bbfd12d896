"""The self-check: a differential test of the assembled words against the source's interpreter.

All jobs of a ROM run on one data memory, as on the hardware, so a job that relies on what another
left there fails. The check also covers what a job leaves in memory, and that the time is constant
where the compiler claims it. A difference is a bug in the compiler, and so an `InternalError`.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

from ...analysis.leftovers import Leftovers
from ...analysis.samples import sample_jobs
from ...compiler import Compiled
from ...diagnostics import Diagnostic, InternalError, UserError, assignments
from ...isa import Entry, Image
from ...language import Program
from ...language.interpreter import Outcome
from ...simulator import Core, Result
from .contract_check import KnownJob, Progress

_USUAL_JOBS = 9
"""The usual number of sample jobs for a long program: one round of `sample_jobs`' kinds."""
_MOST_JOBS = 90
_SMALL_PROGRAM_CYCLES, _SMALL_PROGRAM_STEPS = 20_000, 2_000
"""The most cycles, and the most operations, of a program that counts as short.

A short program gets `_MOST_JOBS` sample jobs. A long one gets the usual number, and more only until
each status has been seen.
"""
_OPERATIONS = 60_000
"""A budget of simulated operations. If it covers more than `_USUAL_JOBS` jobs, those all run."""
_OPEN_LOOP_CYCLES = 2_000_000
"""The least cycle limit for a sample job, unless the user's own limit is lower.

The limit follows the compiler's estimate, which is only a guess where a loop's trip count is
unknown.
"""
_FEW_ITERATIONS = 20_000
"""A number of loop iterations and calls that is enough for a scalar multiplication."""
_SPARE_ITERATIONS = 1_000_000
"""The interpreter's limit on iterations and calls is the ROM's cycles plus this number."""


class SelfCheck:
    """Raises `InternalError` at the first difference between the words and the source."""

    def __init__(
        self, image: Image, core: Core, compiled: Compiled, max_cycles: int, progress: Progress
    ) -> None:
        self._image = image
        self._core = core
        self._compiled = compiled
        self._max_cycles = max_cycles
        self._progress = progress

    def run(
        self, entry: Entry, program: Program, wipes: bool, known: Sequence[KnownJob]
    ) -> list[Diagnostic]:
        """Check one entry on sample jobs and on the `known` ones. Warns of a status never seen."""
        leftovers = Leftovers(self._image, self._core, entry, program.routine, wipes)
        wanted = {"ok", "rejected"} if program.routine.rejects else {"ok"}
        results = self._samples(entry, program, leftovers, wanted)
        for done, (name, inputs, outcome) in enumerate(known):
            self._progress(f"simulating {entry.name}", done, len(known))
            before = leftovers.contents()
            result = self._core.run(entry, inputs, self._max_cycles)
            if result.cycles <= self._max_cycles:
                _require(outcome, result, leftovers.flaws(before, inputs, result.status), name)
                results.append(result)
        self._require_constant_time(entry, results)
        hint = "give jobs of your own, with their expected outputs, by --inputs FILE"
        return [
            Diagnostic(
                f"none of the self-check's inputs gave `{status}`",
                program.routine.span,
                hint,
                severity="warning",
            )
            for status in sorted(wanted - {result.status for result in results})
        ]

    def _samples(
        self, entry: Entry, program: Program, leftovers: Leftovers, wanted: set[str]
    ) -> list[Result]:
        """Run seeded jobs, valid and invalid, on the ROM and in the interpreter, and compare them.

        `wanted` has the statuses that some job should end with. A job that runs too long is
        skipped, since a random input may ask for a very long loop.
        """
        compiled, core, max_cycles = self._compiled, self._core, self._max_cycles
        estimate, operations = compiled.estimated_cycles, compiled.operations
        too_long = UserError(
            f"the self-check cannot finish a job within the limit of {max_cycles:,} cycles",
            program.routine.span,
            "check the loops' bounds, or raise the limit with --max-cycles",
        )
        if compiled.is_balanced and estimate > 2 * max_cycles:
            raise too_long
        limit = min(max_cycles, max(_OPEN_LOOP_CYCLES, round(4 * estimate)))
        usual_jobs = max(_USUAL_JOBS, _OPERATIONS // operations) if operations else _USUAL_JOBS
        is_long = estimate > _SMALL_PROGRAM_CYCLES or (operations or 0) > _SMALL_PROGRAM_STEPS
        results: list[Result] = []
        unfinished = 0
        jobs = islice(sample_jobs(self._image, entry, program.curve), _MOST_JOBS)
        for number, inputs in enumerate(jobs):
            # An extra job is there only to find a status that has not been seen yet.
            is_extra = is_long and number >= usual_jobs
            seen = {each.status for each in results}
            if (is_extra and wanted <= seen) or unfinished >= _USUAL_JOBS:
                break
            before = leftovers.contents()
            result = core.run(entry, inputs, limit)
            if result.cycles > limit and _ends_soon(program, inputs, _FEW_ITERATIONS):
                # The source ends, so the estimate may have been too low. Try a higher limit.
                limit = min(max_cycles, 4 * limit)
                result = core.run(entry, inputs, limit)
            # The limit allows this many iterations even if each took twice the whole estimate. If
            # the source needs fewer and the ROM is still running, the ROM is wrong.
            rounds = int(limit // (2 * estimate))
            if result.cycles > limit and not _ends_soon(program, inputs, rounds):
                unfinished += 1
            elif not is_extra or result.status not in seen:
                outcome = program.run(inputs, _SPARE_ITERATIONS + result.cycles)
                flaws = leftovers.flaws(before, inputs, result.status)
                _require(outcome, result, flaws, assignments(inputs))
                results.append(result)
        # If the source has no `reject`, a rejected job only failed the range check of an input, and
        # so tested none of the program.
        telling = [each for each in results if each.status != "rejected" or "rejected" in wanted]
        if unfinished and not telling:
            raise too_long
        return results

    def _require_constant_time(self, entry: Entry, results: Sequence[Result]) -> None:
        durations = {result.cycles for result in results if result.status != "rejected"}
        if claimed := self._core.constant_cycles(entry):
            durations.add(claimed)
        if self._compiled.exact_cycles:
            durations.add(self._compiled.exact_cycles[self._image.entries.index(entry)])
        if len(durations) > 1 and (self._compiled.is_balanced or claimed):
            message = f"the ROM's time is not constant: it takes {sorted(durations)} cycles"
            raise InternalError(message)


def _ends_soon(program: Program, inputs: dict[str, int], rounds: int) -> bool:
    """Whether the interpreter finishes the job in fewer than `rounds` iterations and calls."""
    try:
        program.run(inputs, rounds - 1)
    except UserError:
        return False
    return rounds > 0


def _require(expected: Outcome, result: Result, flaws: Iterable[str], job: str) -> None:
    """Raise unless the ROM's result is the source's, and it left no `flaws` in memory.

    `job` is what the message calls the job.
    """
    if (result.status, result.outputs) != (expected.status, expected.outputs):
        raise InternalError(
            f"the self-check failed on {job}\n"
            f"  the source gives {expected.status} {assignments(expected.outputs)}\n"
            f"  the ROM gives {result.status} {result.error or assignments(result.outputs)}"
        )
    for flaw in flaws:
        raise InternalError(f"the self-check failed on {job}\n  {flaw}")
