"""The kinds of fault: where each can strike, and what it does there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from ...simulator.probing import Probe, ProbedStep, Storage


class Strike(NamedTuple):
    """What one fault did."""

    description: str
    is_chance: bool = False
    """Whether a stuck bit changed nothing, because it had that level anyway in a value above 1.

    Such a run is harmless by chance, and does not count as a safe error.
    """


@dataclass(frozen=True)
class Bench:
    """A probe that has a job loaded, with what the models need to know of it."""

    probe: Probe
    constants: frozenset[Storage]
    """The places that the image gives a value, other than the inputs."""
    field_size: int | None
    bit: int | None
    """The bit that faults hit, or None if each fault draws one."""

    def size(self, place: Storage) -> int:
        """How many values a place normally takes: 2 ** width, but at most `field_size`."""
        size = 1 << self.probe.width(place)
        return min(size, self.field_size or size)

    def has_bit(self, place: Storage) -> bool:
        """Whether a place is wide enough to have the bit that faults hit."""
        return (self.bit or 0) < self.probe.width(place)

    def chosen_bit(self, place: Storage, random: Random) -> int:
        bits = (self.size(place) - 1).bit_length()
        return random.randrange(bits) if self.bit is None else self.bit


class FaultModel:
    """One kind of fault that strikes at a single instruction."""

    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        """A number for each distinct fault of this kind that can strike the step."""
        return (0,)

    def signal(self, step: ProbedStep) -> Storage | None:
        """The place that must hold a secret for the step to be struck, or None if none must."""
        return None

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        """Strikes the step. The probe stands before it, and may be left before or after it."""
        raise NotImplementedError


@dataclass(frozen=True)
class _WrongResult(FaultModel):
    """A whole result is replaced."""

    change: Callable[[int, int, Random], int]
    """The wrong value, as a function of the right one and of the number of possible values."""

    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return range(len(step.writes))

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        place, value = step.writes[variant]
        wrong = self.change(value, bench.size(place), random)
        return Strike(_replace_result(step, variant, wrong, bench.probe))


class _Flip(FaultModel):
    """One bit of a result flips."""

    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return [n for n, (place, _) in enumerate(step.writes) if bench.has_bit(place)]

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        place, value = step.writes[variant]
        bit = bench.chosen_bit(place, random)
        change = _replace_result(step, variant, value ^ 1 << bit, bench.probe)
        return Strike(f"bit {bit} flips, and {change}")


class _Stuck(_Flip):
    """One bit of a result is forced to 0 or to 1."""

    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return [each for index in super().variants(step, bench) for each in stuck_variants(index)]

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        index, level = index_and_level(variant)
        place, value = step.writes[index]
        bit = bench.chosen_bit(place, random)
        wrong = value & ~(1 << bit) | level << bit
        change = _replace_result(step, index, wrong, bench.probe)
        # If a stuck bit leaves a flag unchanged, an attacker learns the flag's whole value, which
        # may be a key bit. From a larger number, the attacker learns only one bit of many.
        is_chance = wrong == value and value > 1
        return Strike(f"bit {bit} is stuck at {level}, and {change}", is_chance)


class _Skip(FaultModel):
    """An instruction takes its time, and does nothing."""

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        bench.probe.skip()
        return Strike("the instruction does nothing")


class _KeyBit(FaultModel):
    """A bit that is picked out of a secret reads as its opposite."""

    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return (0,) if step.bit_of else ()

    def signal(self, step: ProbedStep) -> Storage | None:
        return step.bit_of

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        bench.probe.misread(step)
        return Strike(f"the bit of {step.bit_of} reads as its opposite")


class _SwapSignal(FaultModel):
    """A jump, a selection or a swap that a secret steers goes the other way."""

    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return (0,) if step.steered_by else ()

    def signal(self, step: ProbedStep) -> Storage | None:
        return step.steered_by

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        bench.probe.missteer(step)
        return Strike("the instruction goes the other way")


class _Constant(FaultModel):
    """One bit of a stored constant flips, and stays so for the rest of the job."""

    def variants(self, step: ProbedStep, bench: Bench) -> Sequence[int]:
        return range(len(self._exposed(step, bench)))

    def inject(self, step: ProbedStep, variant: int, bench: Bench, random: Random) -> Strike:
        place = self._exposed(step, bench)[variant]
        bit = bench.chosen_bit(place, random)
        bench.probe.alter(place, bench.probe.inspect(place) ^ 1 << bit)
        return Strike(f"bit {bit} of the constant in {place} flips, and stays so")

    def _exposed(self, step: ProbedStep, bench: Bench) -> list[Storage]:
        """The constants that a fault can hit at this step, which are those that it reads.

        No step reads the ALU's settings, such as the modulus, so those are hit at the first step.
        """
        places = [place for place, _ in step.reads if place in bench.constants]
        if step.cycle == 0:
            places += bench.probe.settings
        return list(filter(bench.has_bit, dict.fromkeys(places)))


def stuck_variants(index: int) -> tuple[int, int]:
    """The variants in which a bit of the place with this index is stuck at 0, and at 1."""
    return 2 * index, 2 * index + 1


def index_and_level(variant: int) -> tuple[int, int]:
    """The inverse of `stuck_variants`."""
    return divmod(variant, 2)


def _another(value: int, size: int, random: Random) -> int:
    """A random value below `size`, other than this one."""
    return (value + random.randrange(1, size)) % size


def _replace_result(step: ProbedStep, index: int, wrong: int, probe: Probe) -> str:
    """Runs the step, overwrites one of its results, and describes the change."""
    place, value = step.writes[index]
    probe.run_until(step.cycle + 1)
    probe.alter(place, wrong)
    if index == 0:
        for copy in step.copies:
            probe.alter(copy, wrong)
    if wrong == value:
        return f"{place} gets {wrong:#x} as it should"
    return f"{place} gets {wrong:#x} for {value:#x}"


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
