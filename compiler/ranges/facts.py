"""What is known of the integers at one point of a program: their bounds, and linear relations.

Intervals alone cannot show that `u - v` is not negative after a test of `u >= v`. So each
comparison also records a *relation*: a linear form that is known not to be negative, here u - v. A
lower bound for another form is then found by a few steps of Fourier-Motzkin elimination.

A *choice* is a selection, a swap or an `if`. A value that comes from a choice is analysed once for
each outcome of the condition, and each such analysis is a *case*. For example, if 0 <= k < 2n, then
`select(k < n, k, k - n)` lies from 0 to n - 1 in both cases.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Sequence

from ..ir import Const, Kind, Op, Operand, Type, Value, made_by
from .intervals import FROM_OPERANDS, Bounds, Interval, intersection, result_of, union
from .linear import LinearForm, difference, linear

# These limit the work of one query. Higher limits could give tighter bounds, but the results are
# sound with any.
_RECOMPUTED_LEVELS = 3
_CHAINED_RELATIONS = 3
_RELATIONS_TRIED = 6
_RELATIONS_REMEMBERED = 256
_NESTED_CASES = 2

_CHOICES = (Kind.SELECT, Kind.SWAP, Kind.IF)


class Facts:
    """The abstract state at one point. Every answer is sound, but need not be the tightest."""

    def __init__(self) -> None:
        self._bounds = ChainMap[Value, Bounds]()
        self._relations: tuple[LinearForm, ...] = ()
        """The forms that are known not to be negative."""
        self._arms: dict[Op, dict[bool, Facts]] = {}
        """For each `if`, the facts at the end of its arms. All `Facts` of a function share this."""
        self._chosen: tuple[tuple[Operand, bool], ...] = ()
        """The conditions that this case assumes, with their outcomes. Empty outside a case."""
        self._up_to_date: set[Value] = set()
        """The values whose stored bounds need no recomputing, since nothing new has been learnt."""

    def inner(self) -> Facts:
        """A copy of the facts for a nested region. What the copy learns stays in the copy."""
        inner = Facts()
        inner._bounds, inner._relations = self._bounds.new_child(), self._relations
        inner._arms = self._arms
        return inner

    def knows(self, value: Value) -> bool:
        """Whether an integer is defined here or in a region around here."""
        return value in self._bounds

    def define(self, values: Sequence[Value], bounds: Sequence[Bounds]) -> None:
        """Records the bounds of new values. Those that are no integers are ignored."""
        for value, its_bounds in zip(values, bounds, strict=False):
            if value.type is Type.INTEGER:
                self._bounds[value] = its_bounds
                self._up_to_date.discard(value)

    def define_arms(self, branch: Op, arms: dict[bool, Facts]) -> None:
        """Records the facts at the end of each arm of an `if` that a run can complete.

        If there is only one such arm, its facts hold after the `if` too.
        """
        self._arms[branch] = arms
        if len(arms) == 1:
            self._adopt(*arms.values())

    def bounds(self, operand: Operand) -> Bounds:
        """An operand's bounds here. They may be narrower than where it was computed."""
        if operand.type is not Type.INTEGER:
            return None
        bounds = self._recomputed(operand, _RECOMPUTED_LEVELS)
        if isinstance(operand, Value):
            self._bounds[operand] = bounds
            self._up_to_date.add(operand)
        return bounds

    def proves(self, form: LinearForm) -> bool:
        """Whether the form cannot be negative."""
        least = self._least(form)
        return least is not None and least >= 0

    def relate(self, form: LinearForm) -> None:
        """Records that the form is not negative from here on."""
        self._relations = (*self._relations[-_RELATIONS_REMEMBERED:], form)
        self._up_to_date.clear()

    def assume(self, condition: Operand, truth: bool) -> bool:
        """Records that a condition has this truth. Gives False if that is impossible."""
        if isinstance(condition, Const):
            return bool(condition.value) == truth
        return all(self._assume_test(*test) for test in implied_tests(condition, truth))

    def _assume_test(self, test: Op, truth: bool) -> bool:
        """Records the outcome of a comparison. Gives False if that is impossible."""
        x, y = test.operands
        if self._chosen:  # working out the bounds anew would open further cases
            a, b = self._stored(x), self._stored(y)
        else:
            a, b = self.bounds(x), self.bounds(y)
        if a is None or b is None:
            return True
        gap = difference(x, y)
        if test.kind is Kind.GREATER and truth:  # x > y
            new_a, new_b = Interval(b.low + 1, a.high), Interval(b.low, a.high - 1)
            relations = [gap.minus(1)]
        elif test.kind is Kind.GREATER:  # x <= y
            new_a, new_b = Interval(a.low, b.high), Interval(a.low, b.high)
            relations = [gap.times(-1)]
        elif truth:  # x == y
            new_a, new_b = b, a
            relations = [gap, gap.times(-1)]
        else:  # x != y, which makes a known x >= y or x <= y strict
            new_a, new_b = _without(a, b), _without(b, a)
            relations = [form.minus(1) for form in (gap, gap.times(-1)) if self._is_implied(form)]
        # If a single value is compared with a constant, its new bounds say all that a relation
        # would.
        if gap.terms not in ({x: 1}, {y: -1}):
            for relation in relations:
                # The outcome is impossible if the form is already known to be -1 or less.
                if self._is_implied(relation.times(-1).minus(1)):
                    return False
                self.relate(relation)
        return self._narrow(x, new_a) and self._narrow(y, new_b)

    def _is_implied(self, form: LinearForm) -> bool:
        """Whether the form cannot be negative. Unlike `proves`, this does not split into cases."""
        least = self._least(form, splits=False)
        return least is not None and least >= 0

    def _narrow(self, operand: Operand, to: Bounds) -> bool:
        """Intersects an operand's bounds with `to`. Gives False if nothing is left."""
        bounds = intersection(self._stored(operand), to)
        if bounds and bounds.is_empty:
            return False
        if isinstance(operand, Value):
            self._bounds[operand] = bounds
            self._up_to_date.clear()
        return True

    def _adopt(self, arm: Facts) -> bool:
        """Takes in what a nested region has learnt. False if that contradicts what is known."""
        known = set(map(id, self._relations))
        for relation in arm._relations:
            if id(relation) not in known:
                self.relate(relation)
        return all(self._narrow(*item) for item in arm._bounds.maps[0].items())

    def _stored(self, operand: Operand) -> Bounds:
        """An operand's bounds as they were last recorded."""
        if isinstance(operand, Const):
            return Interval(operand.value, operand.value)
        return self._bounds.get(operand)

    def _recomputed(self, operand: Operand, levels: int) -> Bounds:
        """An operand's bounds, worked out anew from so many levels of its definition.

        A condition that was met after the definition may have narrowed the operands.
        """
        bounds = stored = self._stored(operand)
        if isinstance(operand, Const) or operand in self._up_to_date or not levels:
            return stored
        op = operand.op
        if op and op.kind in FROM_OPERANDS:
            operands = [self._recomputed(each, levels - 1) for each in op.operands]
            bounds = intersection(bounds, result_of(op, operands))
        elif op and op.kind is Kind.SELECT:  # as in select(k < n, k, k - n)
            choices = [case._recomputed(x, levels - 1) for case, (x,) in self._cases(op)]
            bounds = intersection(bounds, union(choices[0], choices[-1]) if choices else None)
        form = linear(operand)
        if self._relations or form.terms != {operand: 1}:
            splits = levels == _RECOMPUTED_LEVELS
            low, negated_high = self._least(form, splits), self._least(form.times(-1), splits)
            if low is not None and negated_high is not None:
                bounds = intersection(bounds, Interval(low, -negated_high))
        # Contradictory facts mean that this place is never reached, so any bounds are right.
        return stored if bounds and bounds.is_empty else bounds

    def _least(self, form: LinearForm, splits: bool = True) -> int | None:
        """A lower bound of the form. With `splits`, the cases of a choice are tried too."""
        least = self._least_by_relations(form, _CHAINED_RELATIONS)
        if not splits or not (choice := self._choice_in(form)):
            return least
        by_case: list[int] = []
        for case, results in self._cases(choice):
            chosen = zip(choice.results, results, strict=True)
            forms = {value: linear(result) for value, result in chosen if value in form.terms}
            if (bound := case._least(form.substituted(forms))) is None:
                return least
            by_case.append(bound)
        if not by_case:
            return least
        return min(by_case) if least is None else max(least, min(by_case))

    def _choice_in(self, form: LinearForm) -> Op | None:
        """A choice that defines a term of the form, and whose cases may give a tighter bound.

        Cases can help if the choice's condition implies a comparison, also decides another term, or
        is already assumed.
        """
        if len(form.terms) < 2 or len(self._chosen) >= _NESTED_CASES:
            return None
        choices = [value.op for value in form.terms if value.op and value.op.kind in _CHOICES]
        conditions = [choice.operands[0] for choice in choices]
        for choice, condition in zip(choices, conditions, strict=True):
            is_shared = conditions.count(condition) > 1 or condition in dict(self._chosen)
            if is_shared or implied_tests(condition, True) or implied_tests(condition, False):
                return choice
        return None

    def _least_by_relations(self, form: LinearForm, chain: int) -> int | None:
        """A lower bound of the form, by Fourier-Motzkin elimination with up to `chain` relations.

        Each step subtracts a multiple of a relation, so that one value cancels.
        """
        least = self._least_by_bounds(form)
        if chain == 0:
            return least
        for relation, value in self._helpful(form):
            scale = abs(relation.terms[value])
            rest = form.times(scale).plus(relation, -abs(form.terms[value]))
            if (scaled := self._least_by_relations(rest, chain - 1)) is not None:
                rounded_up = -(-scaled // scale)
                least = rounded_up if least is None else max(least, rounded_up)
        return least

    def _helpful(self, form: LinearForm) -> list[tuple[LinearForm, Value]]:
        """The latest relations that can cancel one of the form's values, each with that value."""
        found: list[tuple[LinearForm, Value]] = []
        for relation in reversed(self._relations):
            shared = (v for v, c in form.terms.items() if c * relation.terms.get(v, 0) > 0)
            if value := next(shared, None):
                found.append((relation, value))
            if len(found) == _RELATIONS_TRIED:
                break
        return found

    def _least_by_bounds(self, form: LinearForm) -> int | None:
        """A lower bound of the form, from the recorded bounds of its values alone."""
        total = form.constant
        for value, coefficient in form.terms.items():
            if (bounds := self._stored(value)) is None:
                return None
            total += coefficient * (bounds.low if coefficient > 0 else bounds.high)
        return total

    def _cases(self, choice: Op) -> Iterator[tuple[Facts, Sequence[Operand]]]:
        """Each way through a choice that is possible from here: its facts, and its results."""
        condition = choice.operands[0]
        for truth in (True, False):
            if (condition, not truth) in self._chosen:
                continue
            case = self.inner()
            case._chosen = (*self._chosen, (condition, truth))
            if choice.kind is Kind.IF:
                arm = self._arms[choice].get(truth)
                if arm and case._adopt(arm):
                    if_set, if_clear = choice.regions
                    yield case, if_set.results if truth else if_clear.results
            elif case.assume(condition, truth):
                first, second = choice.operands[1:]
                if choice.kind is Kind.SELECT:
                    yield case, [first if truth else second]
                else:
                    yield case, [second, first] if truth else [first, second]


def implied_tests(condition: Operand, truth: bool) -> list[tuple[Op, bool]]:
    """The comparisons whose outcomes follow from the condition's, with those outcomes."""
    tests: list[tuple[Op, bool]] = []
    seen: set[tuple[Operand, bool]] = set()
    pending = [(condition, truth)]  # depth first, so that the tests come in the source's order
    while pending:
        claim = pending.pop()
        if claim in seen:
            continue
        seen.add(claim)
        bit, holds = claim
        if negation := made_by(bit, Kind.NOT):
            pending.append((negation.operands[0], not holds))
        elif both := made_by(bit, Kind.AND if holds else Kind.OR):
            pending += [(part, holds) for part in reversed(both.operands)]
        elif test := made_by(bit, Kind.GREATER) or made_by(bit, Kind.EQUAL):
            tests.append((test, holds))
    return tests


def _without(bounds: Interval, excluded: Interval) -> Interval:
    """The bounds, less an end that is the one value of `excluded`."""
    low, high = bounds
    if excluded.low == excluded.high:
        if low == excluded.low:
            low += 1
        if high == excluded.low:
            high -= 1
    return Interval(low, high)
