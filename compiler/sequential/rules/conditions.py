"""Finds the cheapest way from a condition to the branch, selection or stored bit that needs it.

form      how a condition is given: `greater` is x > y, `nonzero` is x != 0, `[flag]` is a
          flag of the core, and so on
test      a rule that turns one form into another. A compare instruction turns `greater`
          into a flag, and XOR turns `equal` into the negation of `nonzero`
carrier   a form that a test can give: a flag, or a slot that is 0 or 1, has the outcome in
          bit 0, or is zero or not
ending    the rule that finally uses the condition: a branch, a selection or a swap
route     up to two tests, and then an ending
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from ....isa.sequential.instructions import Opcode
from ...operations import BOOLEAN
from .book import RuleBook
from .goals import Goal
from .rule import Rule

_MOST_TESTS = 2


class ConditionUse(StrEnum):
    """What is to be done with a condition."""

    BRANCH = "branch"
    SELECT = "select"
    SWAP = "swap"
    STORE = "store"
    """Keep it as the integer 0 or 1."""


class Test(NamedTuple):
    """One step of a route: a rule that turns a condition into another form."""

    rule: Rule
    goal: Goal
    carrier: str
    """The form that the test gives."""
    keeps_truth: bool
    """False if the test gives the opposite of the condition."""


class ConditionRule(NamedTuple):
    """An ending: a rule that uses a condition. A branch is taken if that equals `truth`."""

    rule: Rule
    goal: Goal | None
    truth: bool = True
    opposite: Opcode | None = None
    """The branch that has the same operands, and is taken in the other case."""


class ConditionRoute(NamedTuple):
    """The tests that a condition passes through, and the rule that then takes it."""

    tests: tuple[Test, ...]
    ending: ConditionRule
    cycles: float


def seen_through(outcome: bool | None, keeps_truth: bool) -> bool | None:
    """The value that a condition's `outcome` has after a step which may negate the condition.

    The step negates it unless `keeps_truth`. None means that either outcome will do, and stays
    None.
    """
    if outcome is None or keeps_truth:
        return outcome
    return not outcome


class Conditions:
    """Finds and caches the routes of one target.

    `highest` is the greatest value that a selection must be able to move, and `jump_cycles` is the
    cost of a plain jump.
    """

    def __init__(self, book: RuleBook, highest: int, jump_cycles: int) -> None:
        self._book = book
        self._highest = highest
        self._jump_cycles = jump_cycles
        self._route = cache(self._route)
        self._endings = cache(self._endings)

    def route(
        self,
        form: str,
        use: ConditionUse,
        truth: bool | None = None,
        constants: Mapping[str, int] | None = None,
    ) -> ConditionRoute | None:
        """The cheapest proved route from a form to a use, or None if there is none.

        If `truth` is given, a branch should be taken just when the condition equals it. A route
        that branches in the other case is charged for one more plain jump. `constants` are the
        condition's inputs that are known. A route has two tests only if there is none with fewer.
        """
        return self._route(form, use, truth, tuple((constants or {}).items()))

    def ending(self, carrier: str, use: ConditionUse, truth: bool | None) -> ConditionRule | None:
        """The cheapest ending for a condition that has been tested already."""
        route = self._cheapest(self._routes(carrier, use, truth, {}, 0))
        return route.ending if route else None

    def _route(
        self,
        form: str,
        use: ConditionUse,
        truth: bool | None,
        constants: tuple[tuple[str, int], ...],
    ) -> ConditionRoute | None:
        short = self._cheapest(self._routes(form, use, truth, dict(constants), 1))
        return short or self._cheapest(self._routes(form, use, truth, dict(constants), _MOST_TESTS))

    def _cheapest(self, routes: Iterator[ConditionRoute]) -> ConditionRoute | None:
        """The cheapest route whose rules are proved. Proofs are slow, so they are made last."""
        for route in sorted(routes, key=lambda route: route.cycles):
            claims = [(each.rule, each.goal) for each in (*route.tests, route.ending) if each.goal]
            if all(self._book.is_proved(*claim) for claim in claims):
                return route
        return None

    def _routes(
        self,
        form: str,
        use: ConditionUse,
        truth: bool | None,
        constants: Mapping[str, int],
        tests: int,
    ) -> Iterator[ConditionRoute]:
        """All plausible routes with at most so many `tests`."""
        book = self._book
        for ending in self._endings(form, use):
            if ending.rule.takes(constants if use is ConditionUse.BRANCH else {}):
                # A branch that is taken in the wrong case needs a plain jump after it.
                penalty = 0 if truth in (None, ending.truth) else self._jump_cycles
                yield ConditionRoute((), ending, book.cost(ending.rule) + penalty)
        if tests == 0:
            return
        for carrier in book.carriers:
            if tests == 1 and not self._endings(carrier, use):
                continue
            for keeps_truth in (True, False):
                goal = book.goals.test(form, carrier, keeps_truth)
                wanted = seen_through(truth, keeps_truth)
                for rule in book.plausible(goal):
                    if not rule.takes(constants):
                        continue
                    test = Test(rule, goal, carrier, keeps_truth)
                    for rest in self._routes(carrier, use, wanted, {}, tests - 1):
                        cycles = book.cost(rule) + rest.cycles
                        yield ConditionRoute((test, *rest.tests), rest.ending, cycles)

    def _endings(self, form: str, use: ConditionUse) -> list[ConditionRule]:
        """The plausible rules that take a condition in this form, with no test before them."""
        book, goals = self._book, self._book.goals
        if use is ConditionUse.STORE:
            return [ConditionRule(Rule(()), None)] if form == BOOLEAN else []
        if use is not ConditionUse.BRANCH:
            if form not in book.carriers:
                return []
            goal = goals.choice(use, form, self._highest)
            return [ConditionRule(rule, goal) for rule in book.plausible(goal)]
        endings: list[ConditionRule] = []
        for truth in (True, False):
            goal, other_goal = goals.branch(form, truth), goals.branch(form, not truth)
            for rule in book.plausible(goal):
                opposites = (
                    other.opcodes[0]
                    for other in book.plausible(other_goal)
                    if _have_same_operands(rule, other) and book.is_proved(other, other_goal)
                )
                endings.append(ConditionRule(rule, goal, truth, next(opposites, None)))
        return endings


def _have_same_operands(one: Rule, other: Rule) -> bool:
    (first,), (second,) = one.steps, other.steps
    assert first.opcode and second.opcode
    return first.arguments == second.arguments and first.opcode.operands == second.opcode.operands
