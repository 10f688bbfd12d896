"""Runs the assembled words against the interpreter of the source, on one data memory."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice

from ..analysis.leftovers import Leftovers
from ..analysis.samples import sample_jobs
from ..compiler import Compiled
from ..diagnostics import Diagnostic, InternalError, UserError, assignments
from ..isa import Entry, Image
from ..language import Program
from ..simulator import Core, Result

_USUAL_JOBS = 9
_MOST_JOBS = 90
_SMALL_PROGRAM_CYCLES, _SMALL_PROGRAM_STEPS = 20_000, 2_000
"""A program this short gets all the jobs; a longer one only until both outcomes were seen."""
_OPERATIONS = 60_000
"""Where their number is known, a program gets more than the usual jobs if this allows."""
_OPEN_LOOP_CYCLES = 2_000_000
_FEW_ITERATIONS = 20_000
"""Rounds and calls that are enough for a scalar multiplication."""
_SPARE_ITERATIONS = 1_000_000


def check_against_source(
    image: Image,
    core: Core,
    programs: Sequence[Program],
    compiled: Compiled,
    max_cycles: int,
    wiping: Collection[str],
) -> list[Diagnostic]:
    """Raises `InternalError` at the first difference, and warns of what it could not reach."""
    check = partial(_check_entry, image, core, compiled, max_cycles, wiping)
    return [warning for warnings in map(check, image.entries, programs) for warning in warnings]


def _check_entry(
    image: Image,
    core: Core,
    compiled: Compiled,
    max_cycles: int,
    wiping: Collection[str],
    entry: Entry,
    program: Program,
) -> list[Diagnostic]:
    span, estimate = program.routine.span, compiled.estimated_cycles
    too_long = UserError(
        f"the self-check cannot finish a job within the limit of {max_cycles:,} cycles",
        span,
        "check the loops' bounds, or raise the limit with --max-cycles",
    )
    if compiled.is_balanced and estimate > 2 * max_cycles:
        raise too_long
    limit = min(max_cycles, max(_OPEN_LOOP_CYCLES, round(4 * estimate)))
    seen, durations, unfinished = set[str](), set[int](), 0
    wanted = {"ok", "rejected"} if program.routine.rejects else {"ok"}
    usual_jobs = max(_USUAL_JOBS, _OPERATIONS // (compiled.operations or _OPERATIONS))
    is_long = estimate > _SMALL_PROGRAM_CYCLES or (compiled.operations or 0) > _SMALL_PROGRAM_STEPS
    leftovers = Leftovers(image, core, entry, program.routine, entry.name in wiping)
    for number, inputs in enumerate(islice(sample_jobs(image, entry, program.curve), _MOST_JOBS)):
        is_extra = number >= usual_jobs and is_long
        if (is_extra and wanted <= seen) or unfinished >= _USUAL_JOBS:
            break
        before = leftovers.contents()
        result = core.run(entry, inputs, limit)
        if result.cycles > limit and _ends_soon(program, inputs, _FEW_ITERATIONS):
            limit = min(max_cycles, 4 * limit)  # the estimate only guessed at an open loop's length
            result = core.run(entry, inputs, limit)
        if result.cycles > limit and not _ends_soon(program, inputs, int(limit // (2 * estimate))):
            unfinished += 1
        elif not is_extra or result.status not in seen:
            _compare(program, inputs, result)
            for flaw in leftovers.flaws(before, inputs, result.status):
                raise InternalError(f"the self-check failed on {assignments(inputs)}\n  {flaw}")
            seen.add(result.status)
            durations |= {result.cycles} if result.status != "rejected" else set()
    if not seen:
        raise too_long
    claimed = core.constant_cycles(entry)
    durations |= {claimed} if claimed else set()
    durations.update(compiled.exact_cycles[image.entries.index(entry) :][:1])
    if len(durations) > 1 and (compiled.is_balanced or claimed):
        raise InternalError(f"the ROM's time is not constant: it takes {sorted(durations)} cycles")
    hint = "run the ROM on inputs of your own, with their expected outputs"
    return [
        Diagnostic(
            f"none of the self-check's inputs gave `{status}`", span, hint, severity="warning"
        )
        for status in sorted(wanted - seen)
    ]


def _ends_soon(program: Program, inputs: dict[str, int], rounds: int) -> bool:
    """Whether the source ends in so few rounds that the ROM has no excuse to be still running."""
    try:
        program.run(inputs, rounds - 1)
    except UserError:
        return False
    return rounds > 0


def _compare(program: Program, inputs: dict[str, int], result: Result) -> None:
    expected = program.run(inputs, _SPARE_ITERATIONS + result.cycles)
    if (result.status, result.outputs) != (expected.status, expected.outputs):
        raise InternalError(
            f"the self-check failed on {assignments(inputs)}\n"
            f"  the source gives {expected.status} {assignments(expected.outputs)}\n"
            f"  the ROM gives {result.status} {result.error or assignments(result.outputs)}"
        )
