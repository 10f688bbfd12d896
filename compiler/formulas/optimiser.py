"""The pass `formulas`: replaces each region by a cheaper circuit, if the search finds one.

A region is a connected piece of field arithmetic (`regions.py`). The pass divides the build's
search budget among the regions according to their cost, and checks each result. A circuit that is
cheaper by the prices may still give worse code, so the plan decides whether it is taken.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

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
"""A region is hot, and gets more trials, if it has this share of the cost of all regions."""
_MOST_WORK_FOR_A_REGION, _MOST_WORK = 1_200_000, 1_800_000
"""The search budgets of one region and of a whole build.

The unit is trials times gates, since a trial takes longer on a larger graph. A result from the
cache is charged like a search, so that the cache changes only the build time and never the ROM.
"""
_FEWEST_GATES = 3
_AS_WRITTEN = "as written"


class Searcher(Protocol):
    def __call__(self, task: SearchTask, /) -> Sequence[Found]:
        """Circuits that are cheaper than the task's, the cheapest first. They are not trusted."""
        ...


class _Checked(NamedTuple):
    """A result that is proved right. `agreeing` is what `agreeing_nodes` gave for it."""

    found: Found
    agreeing: dict[int, int]


class FormulaOptimiser:
    """The pass for all the plans of one build, which share its results and its budget.

    `masks` are the positions of the random inputs.
    """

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
        """A copy of `main` with the circuits that the plan takes, or `main` if it takes none."""
        copy = expanded_copy(main, self._field, self._traits, self._for_size)
        protected = protected_operations(copy, [copy.inputs[number] for number in self._masks])
        regions = regions_of(copy, self._field, protected)
        regions = [region for region in regions if len(region.ops) >= _FEWEST_GATES]
        replacer = Replacer(copy)
        is_changed = False
        for region, task in self._tasks(regions):
            options = {
                self._rewrite_of(region, each.found): each for each in self._alternatives(task)
            }
            if not options:
                continue
            # Under --any-curve, the IR must have the same shape for every curve. The search may
            # find different circuits for different curves, so the presets keep the written one.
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
        """A task for each region. The weightiest come first, since the budget may run out."""
        if not regions:
            return []
        prices = self._traits.prices(self._for_size)
        weights = {region: self._weight(region, prices) for region in regions}
        hot = _HOT_SHARE * sum(weights.values())
        tasks: list[tuple[Region, SearchTask]] = []
        for region in sorted(regions, key=weights.__getitem__, reverse=True):
            per_gate = _TRIALS_FOR_A_GATE if weights[region] >= hot else _TRIALS_FOR_A_COLD_GATE
            trials = min(per_gate * len(region.ops), _MOST_WORK_FOR_A_REGION // len(region.ops))
            invariants = () if self._for_size else region.invariants
            task = SearchTask(
                region.circuit, self._field, prices, trials, invariants, region.freedoms
            )
            tasks.append((region, task))
        return tasks

    def _weight(self, region: Region, prices: Prices) -> float:
        """What a region costs in words, or in cycles over a whole run."""
        once = prices.rough_cost(region.circuit)
        return once if self._for_size else once * region.frequency

    def _alternatives(self, task: SearchTask) -> list[_Checked]:
        """The circuits from which the plan may choose.

        The first is the cheapest one found. If that has so many live values that it may not fit in
        the slots, a second search is limited to as many live values as the written circuit has.
        """
        found = self._checked_results(task)
        written, slots = task.circuit.pressure(), self._traits.slots
        if found and slots and found[0].found.circuit.pressure() > max(written, slots // 2):
            return found + self._checked_results(task._replace(most_live=written))
        return found

    def _checked_results(self, task: SearchTask) -> list[_Checked]:
        """A list of the cheapest result that is proved right. It is empty if there is none."""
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

    def _rewrite_of(self, region: Region, found: Found) -> Rewrite:
        """The description of a result, which is also its name among the plan's options."""
        prices = self._traits.prices(False)
        names_squares = prices.square < prices.multiply
        return Rewrite(
            _formulas_of(region),
            region.ops[0].span,
            before=region.circuit.counts(names_squares, region.invariants),
            after=found.circuit.counts(names_squares, region.invariants),
            pressure=found.circuit.pressure(),
        )


def expanded_copy(main: Function, field: Field, traits: Traits, for_size: bool) -> Function:
    """A copy with the sums and products that `main` would be compiled to without a search."""

    def tidy(function: Function) -> Function:
        return remove_dead_code(simplify(function, field))

    plan = Plan(Preset.SMALL if for_size else Preset.FAST)
    return tidy(reduce_small_strength(tidy(tidy(main)), field, traits, plan))


def _formulas_of(region: Region) -> tuple[str, ...]:
    """The names of the formulas in which a region's operations are written."""
    names: list[str] = []
    for value in region.values.values():
        if value.bindings:
            names.append(_preferring_public([binding.scope for binding in value.bindings])[0])
    return tuple(dict.fromkeys(_preferring_public(names)))


def _preferring_public(names: list[str]) -> list[str]:
    """The names that do not begin with `_`, or all names if every one does.

    Formulas that implement operators, as for GF(p^2), have such names, which the user never wrote.
    """
    return [name for name in names if not name.startswith("_")] or names
