"""Injects one fault at a time, and judges what comes of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from typing import Literal, NamedTuple

from ...isa.refusals import Fault
from ...simulator import Result, probe_for
from ...simulator.fetching import Endless
from ...simulator.probing import Place
from ..subjects import Job, Subject
from .models import MODELS, Bench, Strike
from .reference import Reference
from .secrecy import follow_secrets

Outcome = Literal["detected", "harmless", "silent", "hung"]

_OTHER_KEYS = 4
_MOST_DRAWS = 32


class Position(NamedTuple):
    model: str
    stage: int
    cycle: int
    variant: int


@dataclass(frozen=True)
class Trial:
    position: Position
    address: int
    strike: Strike
    outcome: Outcome
    result: Result | None
    """None if it has hung."""
    broken_rule: str | None = None
    """The simulator could not go on. Hardware would, so the outcome is not really known."""
    witness: tuple[Job, Outcome] | None = None
    """For a safe error: other keys, with which the same fault in the same cycle does harm."""


class Lab:
    def __init__(self, subject: Subject, bit: int | None = None) -> None:
        self.subject = subject
        self._bit = bit
        self._probe = probe_for(subject.image)
        self._blank = self._probe.checkpoint()
        self._bench = cache(self._bench)
        self.reference = self._reference(subject.job())

    def positions(self, models: Sequence[str]) -> Iterator[Position]:
        """Every one, in the order of time. No trial may come between them."""
        probe = self._probe
        for number, stage in enumerate(self.reference.stages):
            probe.restore(stage.start)
            secrets: list[Place] = [
                probe.place_of(port)
                for port in stage.entry.inputs
                if port.secret and not port.random
            ]
            for step, secret in follow_secrets(probe, secrets):
                for name in models:
                    model = MODELS[name]
                    if (signal := model.signal(step)) is None or signal in secret:
                        for variant in model.variants(step, self._bench(number)):
                            yield Position(name, number, step.cycle, variant)

    def trial(self, position: Position) -> Trial:
        trial = self._attempt(self.reference, position)
        assert trial
        if trial.outcome == "harmless" and not trial.strike.is_chance:
            for other in self._others:
                again = self._attempt(other, position)
                if again and again.outcome != "harmless":
                    keys = {name: other.job[name] for name in self.subject.keys}
                    return replace(trial, witness=(keys, again.outcome))
        return trial

    def _attempt(self, reference: Reference, position: Position) -> Trial | None:
        """None if that run has no such position."""
        name, stage, cycle, variant = position
        step = reference.stages[stage].seek(cycle)
        model, bench = MODELS[name], self._bench(stage)
        if not step or variant not in model.variants(step, bench):
            return None
        strike = Strike("the instruction breaks a rule of the machine")
        try:
            strike = model.inject(step, variant, bench, self.subject.random(*position))
            result = reference.finish(stage)
        except Fault as fault:
            rule = None if isinstance(fault, Endless) else str(fault)
            return Trial(position, step.address, strike, "hung", None, rule)
        return Trial(position, step.address, strike, _judged(result, reference.result), result)

    @cached_property
    def _others(self) -> list[Reference]:
        """The same job with other keys, if it is one that the program accepts."""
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

    def _reference(self, job: Job) -> Reference:
        return Reference(self.subject, job, self._probe, self._blank)

    def _bench(self, stage: int) -> Bench:
        probe, field = self._probe, self.subject.image.field
        ports = self.reference.stages[stage].entry.inputs
        inputs = {probe.place_at(port.location) for port in ports if port.location}
        return Bench(probe, probe.presets - inputs, field and field.size, self._bit)


def _judged(result: Result, expected: Result) -> Outcome:
    if (result.status, result.outputs) == (expected.status, expected.outputs):
        return "harmless"
    return "silent" if result.status == "ok" else "detected"
