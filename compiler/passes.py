"""The passes on the IR, in order, for every back end that trades words against cycles.

They take the IR that `entries.py` gives, and leave only operations that the back end can select
instructions for. A pass asks `Traits` what the target can do, and asks a `Plan` wherever it has a
choice. `search.py` runs them under many plans.
"""

from collections.abc import Sequence

from ..fields import Field
from . import operations
from .backend import Observer, Traits, ignore, run_passes, telling_rewrites
from .deadcode import remove_dead_code
from .differences import has_bit_differences, share_bit_differences
from .flags import lower_bits
from .formulas.optimiser import FormulaOptimiser
from .hoist import hoist_invariants
from .indexing import share_bit_index
from .inline import inline
from .ir import Function, Kind
from .legalise import legalise_tests
from .plan import Plan
from .residues.serial import expand_residues
from .retiming import retime_swaps
from .simplify import simplify
from .sinking import count_selections, sink_selections
from .speculate import speculate
from .strength import reduce_strength
from .unroll import unroll

PASSES = (
    "inline",
    "formulas",
    "swaps",
    "unroll",
    "simplify",
    "index",
    "strength",
    "residues",
    "legalise",
    "flatten",
    "flags",
)


class _Passes:
    """The passes under one plan, with a method for each of `PASSES`."""

    def __init__(
        self, field: Field, traits: Traits, optimiser: FormulaOptimiser | None, plan: Plan
    ) -> None:
        self._field = field
        self._traits = traits
        self._optimiser = optimiser
        self._plan = plan

    def inline(self, main: Function) -> Function:
        return inline(main, self._field, self._plan, self._traits)

    def formulas(self, main: Function) -> Function:
        return self._optimiser.run(main, self._plan) if self._optimiser else main

    def swaps(self, main: Function) -> Function:
        """Merges the swaps of neighbouring rounds, and drops those before symmetric arithmetic."""
        if not self._plan.optimises or not any(op.kind is Kind.SWAP for op in main.walk()):
            return main
        field, available = self._field, self._traits.operations
        # Where a selection is a branch, its cost hardly depends on how many values it selects.
        selects = operations.SELECT in available
        if selects and self._agrees("retime", fast=True, small=True):
            main = self._tidy(retime_swaps(self._tidy(main), field, merges=True))
        sunk = remove_dead_code(sink_selections(main, field))
        is_better = count_selections(sunk) < count_selections(main)
        if is_better and self._agrees("sink", fast=selects, small=selects):
            main = sunk
        can_share = operations.WORD_XOR in available and has_bit_differences(main)
        if can_share and self._agrees("differences", fast=True, small=False):
            must_shift = operations.BIT not in available
            main = self._tidy(share_bit_differences(main, field, must_shift))
        return main

    def unroll(self, main: Function) -> Function:
        return unroll(main, self._field, self._plan, self._traits)

    def simplify(self, main: Function) -> Function:
        if not self._plan.optimises:
            return main
        return hoist_invariants(self._tidy(self._tidy(main)), self._plan)

    def index(self, main: Function) -> Function:
        if not self._plan.optimises:
            return main
        return share_bit_index(main, self._field, self._traits, self._plan)

    def strength(self, main: Function) -> Function:
        return reduce_strength(main, self._field, self._traits, self._plan)

    def residues(self, main: Function) -> Function:
        return expand_residues(main, self._field, self._traits, self._plan)

    def legalise(self, main: Function) -> Function:
        return legalise_tests(main, self._field, self._traits)

    def flatten(self, main: Function) -> Function:
        return self._tidy(speculate(main, self._field, self._traits))

    def flags(self, main: Function) -> Function:
        return lower_bits(main, self._field, self._traits, self._plan)

    def _tidy(self, main: Function) -> Function:
        """Simplifies if the plan optimises, and removes dead code."""
        if self._plan.optimises:
            return remove_dead_code(simplify(main, self._field))
        return remove_dead_code(main, keep_field_work=True)

    def _agrees(self, question: str, fast: bool, small: bool) -> bool:
        """Asks the plan a question of yes or no. `fast` and `small` are the presets' answers."""
        return self._plan.choose(question, (True, False), plain=False, fast=fast, small=small)


class SharedPasses:
    """Runs the passes under many plans, and reuses the result for plans that answer alike.

    Many plans differ only in their answers to the back end.
    """

    def __init__(
        self, main: Function, field: Field, traits: Traits, optimiser: FormulaOptimiser | None
    ) -> None:
        self.main = main
        self._field = field
        self._traits = traits
        self._optimiser = optimiser
        self._done: list[tuple[Plan, Function]] = []
        """Each result so far, with a plan that records only the questions that these passes asked.

        Any plan that gives the same answers can reuse the result.
        """

    def under(self, plan: Plan, observe: Observer = ignore) -> Function:
        """The IR before the last pass. Other plans share it, so it must not be changed."""
        main = next((main for earlier, main in self._done if plan.adopt(earlier)), None)
        if main is None or observe is not ignore:
            answers = Plan(plan.preset, plan.answers)
            main = self._run(PASSES[:-1], self.main, answers, observe)
            self._done.append((answers, main))
            plan.adopt(answers)
        return main

    def lowered(self, plan: Plan, observe: Observer) -> Function:
        """The IR after the last pass: a copy that the back end may change."""
        return self._run(PASSES[-1:], self.under(plan, observe), plan, observe)

    def _run(self, names: Sequence[str], main: Function, plan: Plan, observe: Observer) -> Function:
        methods = _Passes(self._field, self._traits, self._optimiser, plan)
        passes = [(name, getattr(methods, name)) for name in names]
        return run_passes(passes, main, telling_rewrites(observe, plan))
