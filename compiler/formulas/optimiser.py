"""The pass `formulas`: replaces each region by a cheaper circuit, if the search finds one."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ...diagnostics import Span
from ...fields import Field
from ..backend import Rewrite, Traits
from ..deadcode import remove_dead_code
from ..ir import Function
from ..plan import Plan, Preset
from ..simplify import simplify
from ..strength import reduce_small_strength
from .identity import agreeing_nodes
from .protection import cancels_an_input, protected_operations
from .regions import Region, regions_of
from .replacement import Replacer
from .task import Found, Prices, SearchTask

_TRIALS_FOR_A_GATE = 300
_TRIALS_FOR_A_COLD_GATE = 30
_HOT_SHARE = 1 / 16
"""A region is hot if it has this share of all the arithmetic, in time or for size in words."""
_MOST_WORK_FOR_A_REGION, _MOST_WORK = 1_200_000, 1_800_000
"""In trials times gates, since a trial's time grows with the graph. The second is for a build.
A remembered result counts as much as a search, so that it changes nothing but the time."""
_FEWEST_GATES = 3
_AS_WRITTEN = "as written"


class Searcher(Protocol):
    def __call__(self, task: SearchTask, /) -> Sequence[Found]:
        """Circuits that are cheaper than the task's, the cheapest first. They are not trusted."""
        ...


class _Checked(NamedTuple):
    found: Found
    agreeing: dict[int, int]


class FormulaOptimiser:
    """Serves all the plans of one build. `masks` are the positions of the random inputs."""

    def __init__(
        self, field: Field, traits: Traits, search: Searcher, for_size: bool, masks: Sequence[int]
    ) -> None:
        self._field = field
        self._traits = traits
        self._search = search
        self._for_size = for_size
        self._masks = masks
        self._results: dict[SearchTask, list[_Checked]] = {}
        self._work_left = _MOST_WORK

    def run(self, main: Function, plan: Plan) -> Function:
        """Gives `main` itself if nothing is replaced. The plan judges each circuit by its code."""
        copy = spelt_out(main, self._field, self._traits, self._for_size)
        protected = protected_operations(copy, [copy.inputs[number] for number in self._masks])
        regions = regions_of(copy, self._field, protected)
        regions = [region for region in regions if len(region.ops) >= _FEWEST_GATES]
        replacer, is_changed = Replacer(copy), False
        for region, task in self._tasks(regions):
            options = {self._described(region, each.found): each for each in self._cheaper(task)}
            if not options:
                continue
            # The curves that one program serves must first compile alike.
            usual = _AS_WRITTEN if self._traits.is_generic else next(iter(options))
            question = ("formula", region.ops[0].span, len(region.ops))
            rewrite = plan.choose(
                question, (*options, _AS_WRITTEN), plain=_AS_WRITTEN, fast=usual, small=usual
            )
            if isinstance(rewrite, Rewrite):
                replacer.replace(region, *options[rewrite])
                is_changed = True
        return replacer.finish() if is_changed else main

    def _tasks(self, regions: Sequence[Region]) -> list[tuple[Region, SearchTask]]:
        """The weightiest first, since the budget may run out."""
        if not regions:
            return []
        prices = self._traits.prices(self._for_size)
        weights = {region: self._weight(region, prices) for region in regions}
        hot = _HOT_SHARE * sum(weights.values())
        tasks: list[tuple[Region, SearchTask]] = []
        for region in sorted(regions, key=weights.__getitem__, reverse=True):
            each = _TRIALS_FOR_A_GATE if weights[region] >= hot else _TRIALS_FOR_A_COLD_GATE
            trials = min(each * len(region.ops), _MOST_WORK_FOR_A_REGION // len(region.ops))
            task = SearchTask(region.circuit, self._field, prices, trials)
            invariants = () if self._for_size else region.invariants
            tasks.append((region, task._replace(invariants=invariants, freedoms=region.freedoms)))
        return tasks

    def _weight(self, region: Region, prices: Prices) -> float:
        gates = region.circuit.gates
        once = sum(prices.multiply if gate.operation == "mul" else prices.add for gate in gates)
        return once if self._for_size else once * region.frequency

    def _cheaper(self, task: SearchTask) -> list[_Checked]:
        """The cheapest circuit; and if that may not fit, the cheapest that needs no more slots."""
        found = self._best(task)
        written, slots = task.circuit.pressure(), self._traits.slots
        if found and slots and found[0].found.circuit.pressure() > max(written, slots // 2):
            return found + self._best(task._replace(most_live=written))
        return found

    def _best(self, task: SearchTask) -> list[_Checked]:
        if task not in self._results:
            self._results[task] = []
            work = task.trials * len(task.circuit.gates)
            if work <= self._work_left and not cancels_an_input(task.circuit, task.field):
                self._work_left -= work
                for found in self._searched(task):
                    if (agreeing := agreeing_nodes(task, found)) is not None:
                        self._results[task] = [_Checked(found, agreeing)]
                        break
        return self._results[task]

    def _searched(self, task: SearchTask) -> Sequence[Found]:
        if task.prices.hides_sums:
            from .parts import searched_in_parts  # networkx is slow to import

            return searched_in_parts(task, self._search)
        return self._search(task)

    def _described(self, region: Region, found: Found) -> Rewrite:
        prices = self._traits.prices(False)
        names_squares = prices.square < prices.multiply
        before, after = (
            each.counts(names_squares, region.invariants)
            for each in (region.circuit, found.circuit)
        )
        return Rewrite(*_place(region), before, after, found.circuit.pressure())


def spelt_out(main: Function, field: Field, traits: Traits, for_size: bool) -> Function:
    """A copy with the sums and products that `main` would be compiled to without a search."""

    def tidy(function: Function) -> Function:
        return remove_dead_code(simplify(function, field))

    plan = Plan(Preset.SMALL if for_size else Preset.FAST)
    return tidy(reduce_small_strength(tidy(tidy(main)), field, traits, plan))


def _place(region: Region) -> tuple[tuple[str, ...], Span]:
    """The formulas in which the region's operations are written, and its first line."""
    # The formulas behind operators, as in GF(p^2), have names that begin with `_`.
    firsts = (
        min((binding.scope for binding in value.bindings), key=lambda name: name.startswith("_"))
        for value in region.values.values()
        if value.bindings
    )
    names = tuple(dict.fromkeys(firsts))
    return tuple(name for name in names if not name.startswith("_")) or names, region.ops[0].span
