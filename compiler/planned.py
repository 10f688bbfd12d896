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

Drafting = Callable[[Function, Plan, Observer], Draft]


def best_code(
    main: Function, field: Field, traits: Traits, level: Level, draft: Drafting, observe: Observer
) -> Compiled:
    best = best_attempt(level, _Drafter(main, field, traits, draft, ignore).draft)
    if observe is not ignore:
        finish = _Drafter(main, field, traits, draft, observe).draft(best.plan).finish
        if finish:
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
        ("inline", lambda main: inline(main, field, plan, traits.words)),
        ("simplify", optimise),
        (
            "strength",
            lambda main: tidy(speculate(reduce_strength(main, field, traits, plan), field)),
        ),
    ]


class _Drafter:
    """Many plans differ only in the back end, and share the work of the passes before it."""

    def __init__(
        self, main: Function, field: Field, traits: Traits, draft: Drafting, observe: Observer
    ) -> None:
        self._main = main
        self._field = field
        self._traits = traits
        self._draft = draft
        self._observe = observe
        self._done: list[tuple[Plan, Function]] = []

    def draft(self, plan: Plan) -> Draft:
        main = next((main for earlier, main in self._done if plan.adopt(earlier)), None)
        if main is None:
            shared = Plan(plan.preset, plan.answers)
            main = run_passes(_passes(self._field, self._traits, shared), self._main, self._observe)
            self._done.append((shared, main))
            plan.adopt(shared)
        return self._draft(main, plan, self._observe)
