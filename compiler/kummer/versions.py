"""Chooses the form in which an entry is compiled: its formulas, and the loop that stays a loop.

The chooser takes an entry's IR, and gives its versions with the best first. What a choice is worth
shows only in cycles and words, so each is lowered to a graph and given a quick schedule.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ...diagnostics import UserError
from ...fields import Field
from ...isa.kummer.target import KummerTarget
from ..backend import Interface, LaneCrossing, Level, Observer, Rewrite, ignore
from ..formulas.optimiser import FormulaOptimiser
from ..ir import Function, Kind, made_by
from .candidates import (
    KummerCandidate,
    Scheduler,
    in_fewest_words,
    in_source_order,
    list_scheduled,
    round_by_round,
)
from .dependences import problem_of
from .graph import DataflowGraph
from .refusals import cannot
from .scheduling.bounds import lower_bound
from .shaping import LoopChoice, Shaper

_SCHEDULERS: dict[Level, Sequence[Scheduler]] = {
    "0": (in_source_order, list_scheduled, in_fewest_words),
    "1": (list_scheduled, round_by_round, in_source_order, in_fewest_words),
    "2": (list_scheduled, round_by_round, in_source_order, in_fewest_words),
    "s": (in_fewest_words, in_source_order, list_scheduled),
}
"""The schedulers to try at each `-O` level.

The first whose code fits is taken. At `-O s`, all are tried, and the fewest words win.
"""


class Version(NamedTuple):
    """An entry with its formulas as they are written, or as the formula search found them."""

    optimiser: FormulaOptimiser | None
    """The formula search, or None for the formulas as they are written."""
    rewrites: Sequence[Rewrite]
    prepared: Function
    """The IR before any loop is unrolled."""
    loop_choice: LoopChoice
    candidate: KummerCandidate


class VersionChooser:
    def __init__(self, target: KummerTarget, field: Field, shaper: Shaper, level: Level) -> None:
        self._target = target
        self._field = field
        self._shaper = shaper
        self._level: Level = level

    def versions(
        self,
        main: Function,
        interface: Interface,
        optimiser: FormulaOptimiser | None,
        observe: Observer,
    ) -> list[Version]:
        """The versions of an entry that the machine can run, the best first.

        There are at most two: the *optimised* version has the formulas that the search found, and
        the *written* version has those of the source. The written version is listed even if it is
        worse, since a stored schedule may be for it. If neither can run, the written one's error is
        raised.
        """
        optimised = self._optimised(main, interface, optimiser) if optimiser else None
        try:
            prepared, _ = self._shaper.prepared(main, None, ignore)
            written = Version(None, (), prepared, *self._best_loop(prepared, interface))
        except UserError:
            if optimised:
                return [optimised]
            self._shaper.prepared(main, None, observe)  # a dump may show why
            raise
        if optimised and self._estimated_cost(optimised) < self._estimated_cost(written):
            return [optimised, written]
        return [written]

    def _optimised(
        self, main: Function, interface: Interface, optimiser: FormulaOptimiser
    ) -> Version | None:
        """The version from the formula search, or None if that finds nothing that can run."""
        with suppress(UserError):
            prepared, rewrites = self._shaper.prepared(main, optimiser, ignore)
            if rewrites:
                return Version(optimiser, rewrites, prepared, *self._best_loop(prepared, interface))
        return None

    def _estimated_cost(self, version: Version) -> tuple[int, int]:
        graph, code = version.candidate.graph, version.candidate.code
        if self._level == "s":
            return code.words, code.cycles
        # A search would end somewhere between the quick schedule's cycles and the lower bound, so
        # versions are compared by the sum of the two.
        bound = lower_bound(problem_of(graph, graph.main_part, self._target))
        return code.cycles + bound * max(1, graph.rounds), code.words

    def _best_loop(
        self, main: Function, interface: Interface
    ) -> tuple[LoopChoice, KummerCandidate]:
        """The best choice of loop. If none will do, the most promising one's error is raised."""
        self._require_readable_outputs(main, interface)
        loops = self._shaper.loops(main)
        choices = [LoopChoice(loop) for loop in loops]
        choices += [LoopChoice(loop, stretches=True) for loop in loops if loop]
        errors: list[UserError] = []
        found: list[tuple[LoopChoice, KummerCandidate]] = []
        for choice in choices:
            # Stretching makes the host repeat the key's bits, so it is the last resort.
            if choice.stretches and found:
                break
            try:
                graph = self._shaper.graph(main, choice, interface.inputs, ignore)
                found.append((choice, self._quickly_scheduled(graph)))
            except UserError as error:
                errors.append(error)
        if not found:
            # After a LaneCrossing, the caller can still compile the program without lanes.
            raise next((error for error in errors if isinstance(error, LaneCrossing)), errors[0])
        if self._level == "s":
            return min(found, key=lambda pair: (pair[1].code.words, pair[1].code.cycles))
        return min(found, key=lambda pair: pair[1].code.cycles)

    def _quickly_scheduled(self, graph: DataflowGraph) -> KummerCandidate:
        """A candidate that fits the memories. If none does, the shortest one's error is raised."""
        candidates: list[KummerCandidate] = []
        for scheduler in _SCHEDULERS[self._level]:
            candidate = scheduler(graph, self._target)
            if self._level != "s" and candidate.fits:
                return candidate
            candidates.append(candidate)
        fitting = [candidate for candidate in candidates if candidate.fits]
        shortest = min(fitting or candidates, key=lambda candidate: candidate.code.words)
        if shortest.fit_error:
            raise shortest.fit_error
        return shortest

    def _require_readable_outputs(self, main: Function, interface: Interface) -> None:
        """Refuses a scalar output that its residue modulo p does not determine."""
        for port, result in zip(interface.outputs, main.body.results, strict=False):
            is_element = made_by(result, Kind.TO_INTEGER)
            if port.value_count(self._field) > self._field.size and not is_element:
                what = (
                    f"give the scalar `{port.name}`: it computes modulo p, and that may be larger"
                )
                raise cannot(self._target, what, main.span, "make it a `field`, or narrower")
