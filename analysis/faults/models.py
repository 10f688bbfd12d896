"""The kinds of fault: where each can strike, and what it does there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from ...simulator.probing import Probe, ProbedStep, Storage


class Strike(NamedTuple):
    description: str
    is_chance: bool = False
    """It changed nothing, only because one bit of a larger number had that value."""


@dataclass(frozen=True)
class Bench:
    """A probe that has a job loaded, with what the models need to know of it."""

    probe: Probe
    constants: frozenset[Storage]
    field_size: int | None
    bit: int | None
    """The one to hit; otherwise it is drawn."""

    def size(self, place: Storage) -> int:
        """How many values a place takes in the normal course of things."""
        size = 1 << self.probe.width(place)
        return min(size, self.field_size or size)

    def has_bit(self, place: Storage) -> bool:
        return (self.bit or 0) < self.probe.width(place)

    def chosen_bit(self, place: Storage, random: Random) -> int:
        bits = (self.size(place) - 1).bit_length()
        return random.randrange(bits) if self.bit is None else self.bit


class FaultModel:
    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        """A number for each fault that it has for this step."""
        return (0,)

    def signal(self, step: ProbedStep) -> Storage | None:
        """What must be secret for the step to be of interest."""
        return None

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        """The probe stands before `step`, and may be left before or after it."""
        raise NotImplementedError


@dataclass(frozen=True)
class _WrongResult(FaultModel):
    change: Callable[[int, int, Random], int]
    """Of the right value, and of how many values there are."""

    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return range(len(step.writes))

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        place, value = step.writes[variant]
        wrong = self.change(value, bench.size(place), random)
        return Strike(_replace_result(step, variant, wrong, bench.probe))


class _Flip(FaultModel):
    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return [n for n, (place, _) in enumerate(step.writes) if bench.has_bit(place)]

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        place, value = step.writes[variant]
        bit = bench.chosen_bit(place, random)
        change = _replace_result(step, variant, value ^ 1 << bit, bench.probe)
        return Strike(f"bit {bit} flips, and {change}")


class _Stuck(_Flip):
    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return [2 * n + level for n in super().variants(step, bench) for level in (0, 1)]

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        index, level = divmod(variant, 2)
        place, value = step.writes[index]
        bit = bench.chosen_bit(place, random)
        wrong = value & ~(1 << bit) | level << bit
        change = _replace_result(step, index, wrong, bench.probe)
        return Strike(f"bit {bit} is stuck at {level}, and {change}", wrong == value > 1)


class _Skip(FaultModel):
    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        bench.probe.skip()
        return Strike("the instruction does nothing")


class _KeyBit(FaultModel):
    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return (0,) if step.bit_of else ()

    def signal(self, step: ProbedStep) -> Storage | None:
        return step.bit_of

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        bench.probe.misread(step)
        return Strike(f"the bit of {step.bit_of} reads as its opposite")


class _SwapSignal(FaultModel):
    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return (0,) if step.steered_by else ()

    def signal(self, step: ProbedStep) -> Storage | None:
        return step.steered_by

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        bench.probe.missteer(step)
        return Strike("the instruction goes the other way")


class _Constant(FaultModel):
    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return range(len(self._exposed(step, bench)))

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        place = self._exposed(step, bench)[variant]
        bit = bench.chosen_bit(place, random)
        bench.probe.alter(place, bench.probe.inspect(place) ^ 1 << bit)
        return Strike(f"bit {bit} of the constant in {place} flips, and stays so")

    def _exposed(self, step: ProbedStep, bench: Bench) -> list[Storage]:
        places = [place for place, _ in step.reads if place in bench.constants]
        places += bench.probe.settings if step.cycle == 0 else ()
        return list(filter(bench.has_bit, dict.fromkeys(places)))


def _another(value: int, size: int, random: Random) -> int:
    return (value + random.randrange(1, size)) % size


def _replace_result(step: ProbedStep, index: int, wrong: int, probe: Probe) -> str:
    place, value = step.writes[index]
    probe.run_until(step.cycle + 1)
    for each in [place, *(step.copies if index == 0 else ())]:
        probe.alter(each, wrong)
    return f"{place} gets {wrong:#x}" + (" as it should" if wrong == value else f" for {value:#x}")


MODELS: dict[str, FaultModel] = {
    "flip": _Flip(),
    "stuck": _Stuck(),
    "zero": _WrongResult(lambda *_: 0),
    "random": _WrongResult(_another),
    "skip": _Skip(),
    "key": _KeyBit(),
    "swap": _SwapSignal(),
    "constant": _Constant(),
}
"""The single faults, each of which strikes at one instruction. A campaign has these by default."""

PERMANENT, DOUBLE = "permanent", "double"
MODEL_NAMES = (*MODELS, PERMANENT, DOUBLE)
