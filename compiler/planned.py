"""For a back end that trades words against cycles: the shared passes, run under many plans."""

from collections.abc import Callable

from ..fields import Field
from .backend import Compiled, Draft, Level, Observer, Pass, Traits, ignore, run_passes
from .deadcode import remove_dead_code
from .hoist import hoist_invariants
from .inline import inline
from .ir import Function, Kind, Timing
from .plan import Plan
from .search import best_attempt
from .simplify import simplify
from .speculate import speculate
from .strength import reduce_strength

PASSES = ("inline", "simplify", "strength")

Drafting = Callable[[Plan, Observer], Draft]


def best_code(main: Function, level: Level, draft: Drafting, observe: Observer) -> Compiled:
    best = best_attempt(level, lambda plan: draft(plan, ignore))
    if observe is not ignore and (finish := draft(best.plan, observe).finish):
        finish()
    varies = any(
        op.kind is Kind.REPEAT or (op.kind is Kind.IF and op.detail is not Timing.BALANCED)
        for op in main.walk()
    )
    return Compiled(best.draft.assembly, best.draft.cycles, not varies, (), best.draft.operations)


def _passes(field: Field, traits: Traits, plan: Plan) -> list[Pass]:
    def tidy(main: Function) -> Function:
        if plan.optimises:
            return remove_dead_code(simplify(main, field))
        return remove_dead_code(main, keep_field_work=True)

    def optimise(main: Function) -> Function:
        return hoist_invariants(tidy(tidy(main)), plan) if plan.optimises else main

    return [
        ("inline", lambda main: inline(main, field, plan, traits)),
        ("simplify", optimise),
        (
            "strength",
            lambda main: tidy(speculate(reduce_strength(main, field, traits, plan), field)),
        ),
    ]


class SharedPasses:
    """Many plans differ only in the back end, and share the work of the passes before it."""

    def __init__(self, main: Function, field: Field, traits: Traits) -> None:
        self.main = main
        self._field = field
        self._traits = traits
        self._done: list[tuple[Plan, Function]] = []

    def under(self, plan: Plan, observe: Observer = ignore) -> Function:
        main = next((main for earlier, main in self._done if plan.adopt(earlier)), None)
        if main is None or observe is not ignore:
            shared = Plan(plan.preset, plan.answers)
            main = run_passes(_passes(self._field, self._traits, shared), self.main, observe)
            self._done.append((shared, main))
            plan.adopt(shared)
        return main
