"""Injects faults into one run at a time, and judges what comes of it.

A job runs in *stages*. Most jobs have only one. A job whose scalar is split between two datapaths
has three: the two parts, and the *join* that adds their points. Each stage counts cycles from 0.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import Literal, NamedTuple

from ...isa.refusals import Fault
from ...simulator import Result, probe_for
from ...simulator.fetching import Endless
from ...simulator.probing import ProbedStep, Storage
from ..subjects import CampaignSubject, Job
from .models import DOUBLE, MODELS, PERMANENT, Bench, Strike, index_and_level, stuck_variants
from .permanent import FirstUse, StuckBit, first_uses
from .reference import GoldenRun
from .secrecy import follow_secrets

Outcome = Literal["detected", "harmless", "silent", "hung"]

_OTHER_KEYS = 4
"""The number of other keys with which a harmless fault is repeated, to find a safe error."""
_MOST_DRAWS = 32
"""The most random keys that are tried to get `_OTHER_KEYS` which the program accepts."""
_BROKEN = Strike("the instruction breaks a rule of the machine")
"""What a trial reports as its strike if the injection itself raises `Fault`."""


class FaultPosition(NamedTuple):
    """Where and how one fault strikes."""

    model: str
    stage: int
    """The index of a stage of the golden run."""
    cycle: int
    variant: int
    """Which of the model's faults at that instruction it is, such as which result is hit."""


class SecondFault(NamedTuple):
    """The later fault of a double fault."""

    position: FaultPosition
    """The position, whose cycle is counted in the run that the first fault has changed."""
    address: int
    strike: Strike


@dataclass(frozen=True)
class Trial:
    """One faulty run, and what came of it."""

    position: FaultPosition
    address: int
    strike: Strike
    outcome: Outcome
    result: Result | None
    """The run's result, or None if it hung."""
    broken_rule: str | None = None
    """The machine's rule that stopped the simulator, if one did.

    Hardware would go on, so the true outcome is unknown.
    """
    witness: tuple[Job, Outcome] | None = None
    """The evidence of a safe error, or None.

    It is other values for the secret inputs, with which the same fault in the same cycle does harm,
    and the outcome that the fault then has.
    """
    second: SecondFault | None = None

    @property
    def is_chance(self) -> bool:
        """Whether a fault had no effect by mere chance, so that no safe error is looked for."""
        return self.strike.is_chance or bool(self.second and self.second.strike.is_chance)


class Lab:
    """One job's golden run, and the probe on which its faulty runs are made.

    `bit` is the bit that faults hit. Without it, each fault draws one.
    """

    def __init__(self, subject: CampaignSubject, bit: int | None = None) -> None:
        self.subject = subject
        self._bit = bit
        self._probe = probe_for(subject.image)
        self._blank = self._probe.checkpoint()
        """The probe's state at power-up, from which every golden run starts."""
        self._bench = cache(self._bench)
        self.reference = self._reference(subject.job())

    def positions(self, models: Sequence[str]) -> Iterator[FaultPosition]:
        """Yields every position of these models, with each model's in the order of time.

        The iterator runs the probe, so no trial may be made until it is exhausted.
        """
        if PERMANENT in models:
            yield from self._permanent_positions()
        singles = [name for name in MODELS if name in models or DOUBLE in models]
        if singles:
            for position in self._single_positions(singles):
                if position.model in models:
                    yield position
                if DOUBLE in models:
                    yield _as_double(position)

    def trial(self, position: FaultPosition) -> Trial:
        """Makes the run with this fault. If it is harmless, it is repeated with other keys."""
        if position.model == PERMANENT:
            attempt = partial(self._attempt_permanent, position)
        elif position.model == DOUBLE:
            attempt = partial(self._attempt, position, self._pair(position))
        else:
            attempt = partial(self._attempt, position, [position])
        trial = attempt(self.reference)
        assert trial
        if trial.outcome == "harmless" and not trial.is_chance:
            for other in self._other_key_runs:
                again = attempt(other)
                if again and again.outcome != "harmless":
                    keys = {name: other.job[name] for name in self.subject.keys}
                    return replace(trial, witness=(keys, again.outcome))
        return trial

    def _permanent_positions(self) -> Iterator[FaultPosition]:
        """The positions of both stuck levels of each cell, at the cell's first use."""
        for stage, uses in enumerate(self._first_uses):
            for cycle, use in uses.items():
                for index, cell in enumerate(use.cells):
                    if self._bench(stage).has_bit(cell):
                        for variant in stuck_variants(index):
                            yield FaultPosition(PERMANENT, stage, cycle, variant)

    def _single_positions(self, models: Sequence[str]) -> Iterator[FaultPosition]:
        probe = self._probe
        for number, stage in enumerate(self.reference.stages):
            probe.restore(stage.start)
            secrets: list[Storage] = [
                probe.place_of(port)
                for port in stage.entry.inputs
                if port.secret and not port.random
            ]
            for step, secret in follow_secrets(probe, secrets):
                for name in models:
                    model = MODELS[name]
                    signal = model.signal(step)
                    if signal is None or signal in secret:
                        for variant in model.variants(step, self._bench(number)):
                            yield FaultPosition(name, number, step.cycle, variant)

    def _attempt(
        self, position: FaultPosition, faults: Sequence[FaultPosition], reference: GoldenRun
    ) -> Trial | None:
        """Makes a run with one or two single faults.

        The result is None if the first fault has nothing to strike in `reference`, as can happen
        with another key.
        """
        first, *later = faults
        step = reference.stages[first.stage].seek(first.cycle)
        if not step or not self._can_strike(first, step):
            return None
        # The trial is filled in as the run goes, since a `Fault` may end it at any point.
        trial = Trial(position, step.address, _BROKEN, "hung", None)
        try:
            trial = replace(trial, strike=self._inject(first, step))
            for fault in later:
                step = self._step_from(fault.cycle)
                if step and self._can_strike(fault, step):
                    trial = replace(trial, second=SecondFault(fault, step.address, _BROKEN))
                    strike = self._inject(fault, step)
                    trial = replace(trial, second=SecondFault(fault, step.address, strike))
            return _judged(trial, reference.finish(first.stage), reference.result)
        except Fault as error:
            return _stopped(trial, error)

    def _attempt_permanent(self, position: FaultPosition, reference: GoldenRun) -> Trial:
        use = self._first_uses[position.stage][position.cycle]
        index, level = index_and_level(position.variant)
        cell = use.cells[index]
        bit = self._bench(position.stage).chosen_bit(cell, self.subject.random(*position))
        strike = Strike(f"bit {bit} of {cell} is stuck at {level} for the whole job")
        trial = Trial(position, use.address, strike, "hung", None)
        stuck = StuckBit(self._probe, cell, bit, level)
        try:
            result = reference.repeat(reference.datapath_of(position.stage), stuck.run_until)
        except Fault as error:
            return _stopped(trial, error)
        return _judged(trial, result, reference.result)

    def _pair(self, position: FaultPosition) -> list[FaultPosition]:
        """The two faults of a double fault. The second is drawn at random.

        The run is first made with the first fault alone, and the second is drawn from the cycles
        before that run stops. A fault after a failed check has stopped the run would be wasted.
        There is no second fault if the first leaves no instruction to strike.
        """
        first, probe = _first_of(position), self._probe
        stage, random = self.reference.stages[first.stage], self.subject.random(*position)
        step = stage.seek(first.cycle)
        assert step
        with suppress(Fault):
            self._inject(first, step)
            start, struck = probe.cycle, probe.checkpoint()
            end = stage.end_of_faulty_run()
            while start < end:
                probe.restore(struck)
                cycle = random.randrange(start, end)
                if step := self._step_from(cycle):
                    return [first, random.choice(self._faults_at(step, first.stage))]
                end = cycle
        return [first]

    def _faults_at(self, step: ProbedStep, stage: int) -> list[FaultPosition]:
        return [
            FaultPosition(name, stage, step.cycle, variant)
            for name, model in MODELS.items()
            for variant in model.variants(step, self._bench(stage))
        ]

    def _step_from(self, cycle: int) -> ProbedStep | None:
        """Moves the probe before the first instruction that begins in that cycle or later.

        The result is what that instruction will do, or None if the run has ended.
        """
        probe = self._probe
        probe.run_until(cycle)
        if probe.has_ended:
            return None
        before, step = probe.checkpoint(), probe.step()
        probe.restore(before)
        return step

    def _can_strike(self, fault: FaultPosition, step: ProbedStep) -> bool:
        return fault.variant in MODELS[fault.model].variants(step, self._bench(fault.stage))

    def _inject(self, fault: FaultPosition, step: ProbedStep) -> Strike:
        bench, random = self._bench(fault.stage), self.subject.random(*fault)
        return MODELS[fault.model].inject(step, fault.variant, bench, random)

    @cached_property
    def _first_uses(self) -> list[dict[int, FirstUse]]:
        return first_uses(self.reference, self._probe)

    @cached_property
    def _other_key_runs(self) -> list[GoldenRun]:
        """Golden runs of the same job with other keys.

        There are none if the job does not end `ok`.
        """
        subject = self.subject
        if not subject.keys or self.reference.result.status != "ok":
            return []
        random = subject.random("other keys")
        jobs = (
            subject.redrawn(self.reference.job, subject.keys, random) for _ in range(_MOST_DRAWS)
        )
        accepted = (job for job in jobs if subject.plain_result(job).status == "ok")
        others = map(self._reference, islice(accepted, _OTHER_KEYS))
        return [other for other in others if len(other.stages) == len(self.reference.stages)]

    def _reference(self, job: Job) -> GoldenRun:
        return GoldenRun(self.subject, job, self._probe, self._blank)

    def _bench(self, stage: int) -> Bench:
        probe, field = self._probe, self.subject.image.field
        ports = self.reference.stages[stage].entry.inputs
        inputs = {probe.place_at(port.location) for port in ports if port.location}
        return Bench(probe, probe.presets - inputs, field and field.size, self._bit)


def _as_double(first: FaultPosition) -> FaultPosition:
    """The position of the double fault that begins with this fault.

    A position has only one model, so the first fault's model is folded into the variant.
    """
    variant = first.variant * len(MODELS) + list(MODELS).index(first.model)
    return first._replace(model=DOUBLE, variant=variant)


def _first_of(double: FaultPosition) -> FaultPosition:
    """The inverse of `_as_double`."""
    variant, index = divmod(double.variant, len(MODELS))
    return double._replace(model=list(MODELS)[index], variant=variant)


def _judged(trial: Trial, result: Result, expected: Result) -> Trial:
    """The trial with its outcome, given the golden run's result."""
    if (result.status, result.outputs) == (expected.status, expected.outputs):
        return replace(trial, outcome="harmless", result=result)
    outcome = "silent" if result.status == "ok" else "detected"
    return replace(trial, outcome=outcome, result=result)


def _stopped(trial: Trial, error: Fault) -> Trial:
    """The trial of a run that did not end, because it took too long or broke a rule."""
    return replace(trial, broken_rule=None if isinstance(error, Endless) else str(error))
