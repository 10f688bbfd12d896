"""Tests a program's `ensures` on jobs that run anywhere: on its source, or on a ROM."""

from collections.abc import Callable, Mapping
from functools import cached_property

from ...diagnostics import UserError, limits
from ...language import tree as t
from ...language.geometry import Geometry
from ...language.interpreter import Outcome
from ...language.translator import Translator
from ...language.types import INTEGER, assemble, leaves, value_count
from .breaches import Breach, judge, leaf_types, refusal
from .domains import Meaningless, Unsupported
from .field_evaluator import Instance, Refused
from .jobs import GeneratedJob, contract_jobs
from .multiples import Multiples, QuickEvaluator
from .sampling import InputSampler

Runner = Callable[[Mapping[str, int]], Mapping[str, int] | None]
"""A function that runs a job. It returns the outputs if the status is `ok`, and otherwise None."""
Progress = Callable[[int, int], object]
"""A callback that gets the number of finished jobs and of all jobs.

It may raise, to end the test.
"""

_SIGN_GUESSES = 16
"""The attempts at completing a user's job, whose inputs may leave the sign of a y open."""
_MOST_ROUNDS = 1_000_000
_FEW_ROUNDS = 2_000
"""The least value to which `SourceRunner` lowers its limit on rounds."""
_PATIENCE = 2
"""How many jobs may run too long before the limit on rounds drops to what the others needed."""


class ContractTest:
    """The contract of one routine on one curve."""

    def __init__(self, routine: t.Routine, geometry: Geometry) -> None:
        self.passes = 0
        """The number of jobs that ended with `ok` and met the contract."""
        self.obstacle: str | None = None
        """Why the contract could not be evaluated, if it could not."""
        self._routine = routine
        self._geometry = geometry
        self._multiples = Multiples(geometry)

    @cached_property
    def jobs(self) -> list[GeneratedJob]:
        with limits.room_for_nesting(self._routine.span):
            return contract_jobs(self._routine, self._multiples)

    def first_breach(self, run: Runner, progress: Progress) -> Breach | None:
        """Runs all the `jobs`, until one breaks the contract."""
        for done, job in enumerate(self.jobs):
            progress(done, len(self.jobs))
            if found := self.breach(job, run(job)):
                return found
        return None

    def breach(self, inputs: Mapping[str, int], outputs: Mapping[str, int] | None) -> Breach | None:
        """Judges a job, which has `outputs` if it ended with `ok`.

        A program must meet its contract on all inputs, but a formula only on those at which it
        does not degenerate. A job of which the contract says nothing does not count as passed.
        """
        routine = self._routine
        if outputs is None:
            is_covered = isinstance(inputs, GeneratedJob) and inputs.is_covered
            return refusal(routine, self._geometry, self._instance(inputs)) if is_covered else None
        if not routine.has_promise:
            return None
        results = [
            assemble(p.type, (int(outputs[name]) for name, _ in leaves(p.type, p.name)))
            for p in routine.outputs
        ]
        try:
            with limits.room_for_nesting(self._routine.span):
                evaluator = QuickEvaluator(self._multiples, self._instance(inputs))
                if not routine.is_program:
                    evaluator.outcome(routine)  # only to see whether it divides by zero
                found = judge(routine, evaluator, evaluator.on_exit(routine, results))
        except (Meaningless, Refused):
            return None
        except (Unsupported, UserError) as reason:
            self.obstacle = reason.args[0]
            return None
        if not found:
            self.passes += 1
        elif found.is_degenerate and not routine.is_program:
            return None
        return found

    def _instance(self, inputs: Mapping[str, int]) -> Instance:
        """The instance behind a job. Raises `Meaningless` if the job does not meet `requires`."""
        if isinstance(inputs, GeneratedJob):
            return inputs.instance
        types = leaf_types(self._routine.inputs)
        for name, type in leaf_types(self._routine.ghosts).items():
            if name in inputs:
                types[name] = type
        for name, type in types.items():
            if type != INTEGER and inputs[name] >= value_count(type, self._geometry.field.size):
                raise Meaningless
        sampler = InputSampler(self._routine, self._geometry)
        for _ in range(_SIGN_GUESSES):
            if instance := sampler.draw({name: inputs[name] for name in types}):
                return instance
        raise Meaningless


class SourceRunner:
    """Runs jobs on a routine's source, and remembers how each ended."""

    def __init__(self, routine: t.Routine, geometry: Geometry) -> None:
        self.outcomes: list[tuple[dict[str, int], Outcome]] = []
        self._routine = routine
        self._field = geometry.field
        self._translator = Translator(geometry.field, _MOST_ROUNDS)
        self._longest = self._unfinished = 0

    def outcome(self, job: Mapping[str, int]) -> Outcome:
        with limits.room_for_nesting(self._routine.span):
            outcome = self._translator.run(self._routine, job, self._field.size)
        outputs = {name: int(value) for name, value in outcome.outputs.items()}
        return Outcome(outcome.status, outputs)

    def __call__(self, job: Mapping[str, int]) -> Mapping[str, int] | None:
        """Runs a job as a `Runner`.

        A job that runs too long, or has an index out of range, gives None.
        """
        translator = self._translator
        try:
            outcome = self.outcome(job)
        except UserError:
            if translator.iterations > translator.max_iterations:
                self._unfinished += 1
            # Some input decides a loop's length, so many more jobs may run too long. Give up on
            # those sooner.
            if self._unfinished >= _PATIENCE:
                translator.max_iterations = max(_FEW_ROUNDS, self._longest)
            return None
        self.outcomes.append((dict(job), outcome))
        self._longest = max(self._longest, translator.iterations)
        return outcome.outputs if outcome.status == "ok" else None
