"""Tests a formula's contract on seeded random inputs.

The test takes a routine and a curve, and gives a counterexample if it finds one. It is quick enough
for every build, and the prover runs it before it tries a proof.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...diagnostics import UserError, limits
from ...language import Program
from ...language import tree as t
from ...language.geometry import Geometry
from .breaches import Breach, judge
from .domains import Meaningless, Unsupported
from .field_evaluator import Instance, Refused
from .sampling import InputSampler, integer_cases

_SPARE_ATTEMPTS = 40
"""The attempts that `at_random` gets on top of four for each input, since draws can fail."""
_LARGE_FIELD = 1 << 48
"""The size of field from which random inputs are never degenerate by chance."""
_FAIR_FIELD, _FAIR_COUNT = 1 << 8, 24
"""In a field of at least this size, this many degenerate breaches and no pass are not chance."""
_BUILD_ITERATIONS = 20_000


@dataclass
class Trials:
    """Runs a routine on seeded inputs. It finds a breach only if the formula is surely wrong."""

    routine: t.Routine
    geometry: Geometry
    max_iterations: int = limits.OPERATIONS
    check_deadline: Callable[[], object] = lambda: None
    """A callback that runs before each input but the first. It may raise, to end the test."""

    def __post_init__(self) -> None:
        self.passes = 0
        """The number of inputs that met the contract."""
        self.work = 0
        """The interpreter's iterations on those inputs, as a measure of their cost."""
        self.example: Instance | None = None
        """An input that the routine accepted."""
        self._sampler = InputSampler(self.routine, self.geometry)
        self._attempts = 0

    def at_random(self, count: int) -> Breach | None:
        """Tests random inputs until `count` more have passed, or the attempts run out.

        If the bits and scalars have few combinations, the count is at least their number. In a
        small field a degenerate breach may be chance, so it counts only if there are many and no
        input passes.
        """
        count = max(count, len(integer_cases(self.routine) or ()))
        size = self.geometry.field.size
        wanted = self.passes + count
        degenerate: list[Breach] = []
        for _ in range(4 * count + _SPARE_ATTEMPTS):
            if breach := self._try():
                if size >= _LARGE_FIELD or not breach.is_degenerate:
                    return breach
                degenerate.append(breach)
            if self.passes >= wanted:
                break
        is_vacuous = not self.passes and size >= _FAIR_FIELD and len(degenerate) >= _FAIR_COUNT
        return degenerate[0] if is_vacuous else None

    def at_edges(self, attempts: int, excuses: bool = True, **kind: Any) -> Breach | None:
        """Tests special inputs.

        `kind` has the options of `InputSampler.draw` that choose them. With `excuses`, a degenerate
        breach is passed over.
        """
        for _ in range(attempts):
            breach = self._try(**kind)
            if breach and not (excuses and breach.is_degenerate):
                return breach
        return None

    def _try(self, **kind: Any) -> Breach | None:
        """Draws one input, runs the routine on it, and judges the result."""
        if self._attempts:
            self.check_deadline()
        self._attempts += 1
        if not (instance := self._sampler.draw(None, **kind)):
            return None
        evaluator = self._sampler.evaluator(instance, self.max_iterations)
        try:
            variables = evaluator.outcome(self.routine)
        except (Refused, Meaningless):
            return None
        except UserError as error:
            if evaluator.iterations > self.max_iterations:
                raise Unsupported("it runs for too long") from error
            # An index was out of range. Callers may never pass such an input, so it is no breach.
            return None
        self.example = self.example or instance
        with suppress(Refused, Meaningless):
            if breach := judge(self.routine, evaluator, variables):
                return breach
            self.passes += 1
            self.work += evaluator.iterations
        return None


def require_contracts(programs: Iterable[Program]) -> None:
    """Raises an error if a formula that the programs reach fails its contract on their curve."""
    reached = {f: p.curve.geometry for p in programs for f in t.reached(p.written)}
    for formula, geometry in reached.items():
        if formula.ensures and not formula.is_program:
            trials, breach = Trials(formula, geometry, _BUILD_ITERATIONS), None
            # What cannot be tested is for `ucurve prove` to report.
            with limits.room_for_nesting(formula.span), suppress(Unsupported, UserError):
                breach = trials.at_random(1 if geometry.field.size >= _LARGE_FIELD else 8)
            if breach:
                raise breach.error()
