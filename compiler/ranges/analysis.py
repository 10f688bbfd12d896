"""The abstract interpreter: walks a function, and records the bounds of its integers.

A loop is followed round by round while that is cheap, and is then widened to a fixed point. A
subroutine is analysed for the union of the arguments of all its calls.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..ir import MODULAR, Block, Function, Kind, Op, Operand, Type, Value, carried
from .facts import Facts, implied_tests
from .intervals import FROM_OPERANDS, Bounds, Interval, result_of, union
from .linear import LinearForm, difference, linear

_EXACT_STEPS = 100_000
"""How many operations the analysis may visit before it widens every loop that still grows."""
_EXACT_OPEN_ROUNDS = 16
"""How many rounds of a loop without a fixed count (REPEAT) are followed before widening."""


class _Summary(NamedTuple):
    """The bounds of a function's results, for arguments within these bounds."""

    arguments: list[Bounds]
    results: list[Bounds] | None


class Ranges:
    """The bounds of the integers in `main`, whose inputs lie in `inputs`.

    `usual` is the range of the machine's integers. A bound that keeps growing in a loop is first
    widened to the end of that range. If it grows beyond that too, the value counts as unbounded.
    """

    def __init__(
        self, main: Function, inputs: Sequence[Interval], field_size: int, usual: Interval
    ) -> None:
        self.at: dict[Op | Block, list[Bounds]] = {}
        """The bounds of an operation's operands or a block's results, if a run can get there."""
        self.of: dict[Value, Bounds] = {}
        """The bounds of each value, where it is made."""
        self._field_size = field_size
        self._usual = usual
        self._steps = 0
        self._summaries: dict[Function, _Summary] = {}
        for entry in main.entries:
            facts = Facts()
            facts.define(main.inputs, inputs)
            self._block(entry, facts)

    def _block(self, block: Block, facts: Facts) -> list[Bounds] | None:
        """The bounds of the results, or None if the end is never reached."""
        self.of |= {param: facts.bounds(param) for param in block.params}
        for op in block.ops:
            self._steps += 1
            self.at[op] = operands = [facts.bounds(operand) for operand in op.operands]
            results = self._results(op, operands, facts)
            if results is None:
                return None
            facts.define(op.results, results)
            self.of |= {v: facts.bounds(v) for v in op.results if v.type is Type.INTEGER}
        self.at[block] = [facts.bounds(result) for result in block.results]
        return self.at[block]

    def _results(self, op: Op, operands: list[Bounds], facts: Facts) -> list[Bounds] | None:
        """The bounds of an operation's results, or None if no run gets past it."""
        match op.kind:
            case Kind.REJECT:
                return [] if facts.assume(op.operands[0], False) else None
            case Kind.IF:
                return self._branch(op, facts)
            case Kind.LOOP | Kind.REPEAT:
                return self._loop(op, operands, facts)
            case Kind.CALL:
                return self._call(op.detail, operands)
            case Kind.SWAP | Kind.SELECT:
                return [union(*operands[1:])] * len(op.results)
            case Kind.TO_INTEGER:
                return [Interval(0, self._field_size - 1)]
            case kind if kind in MODULAR:
                return [Interval(0, op.detail.value - 1)]
            case kind if kind in FROM_OPERANDS:
                return [result_of(op, operands)]
            case _:
                return []

    def _call(self, callee: Function, arguments: list[Bounds]) -> list[Bounds] | None:
        """The bounds of a call's results. The callee is visited again if its arguments grow."""
        summary = self._summaries.get(callee)
        if summary:
            arguments = list(map(union, summary.arguments, arguments))
        if summary is None or arguments != summary.arguments:
            facts = Facts()
            facts.define(callee.body.params, arguments)
            summary = _Summary(arguments, self._block(callee.body, facts))
            self._summaries[callee] = summary
        return summary.results

    def _branch(self, op: Op, facts: Facts) -> list[Bounds] | None:
        ends: list[list[Bounds]] = []
        arms: dict[bool, Facts] = {}
        for region, truth in zip(op.regions, (True, False), strict=True):
            inside = facts.inner()
            if not inside.assume(op.operands[0], truth):
                continue
            if (results := self._block(region, inside)) is not None:
                ends.append(results)
                arms[truth] = inside
        facts.define_arms(op, arms)
        return list(map(union, ends[0], ends[-1])) if ends else None

    def _loop(self, op: Op, firsts: list[Bounds], facts: Facts) -> list[Bounds] | None:
        """The bounds of a loop's results, or None if the loop never ends.

        `state` has the bounds of the loop-carried values at the start of a round, and grows until
        it covers all rounds. Each visit to the body overwrites the bounds that are recorded for the
        body, so those of the last visit remain.
        """
        state = firsts
        is_exact = True
        visit = 0
        exact_rounds = op.detail.rounds if op.kind is Kind.LOOP else _EXACT_OPEN_ROUNDS
        invariants = list(_invariants(op, facts))
        while True:
            visit += 1
            finals, following = self._round(op, state, facts, invariants)
            grown = list(map(union, state, following))
            if grown == state or (op.kind is Kind.LOOP and visit == op.detail.rounds):
                break
            is_exact = is_exact and visit < exact_rounds and self._steps < _EXACT_STEPS
            state = grown if is_exact else list(map(self._widened, state, grown))
        # Narrowing: widening may have overshot, since the loop's condition can limit what a round
        # hands on. If so, the body is visited once more with the tighter bounds.
        if not is_exact and (tighter := list(map(union, firsts, following))) != state:
            finals, _ = self._round(op, tighter, facts, invariants)
        for relation in _condition_relations(op, facts, goes_on=False):
            facts.relate(_as_of(relation, op, op.results))
        return finals

    def _round(
        self, loop: Op, state: list[Bounds], facts: Facts, invariants: list[LinearForm]
    ) -> tuple[list[Bounds] | None, list[Bounds]]:
        """Analyses one round, whose loop-carried values start within `state`.

        Gives their bounds if the loop ends after this round, and their bounds if another round
        follows. The former are None if the end of the body is never reached.
        """
        (body,) = loop.regions
        self._steps += 1
        inside = facts.inner()
        inside.define([variable.current for variable in carried(loop)], state)
        for invariant in invariants:
            inside.relate(invariant)
        if loop.kind is Kind.LOOP:
            low, high = sorted((loop.detail.first, loop.detail.last))
            inside.define(body.params[:1], [Interval(low, high)])
        results = self._block(body, inside)
        if results is None:
            return None, state
        if loop.kind is Kind.REPEAT and not inside.assume(body.results[-1], True):
            return results[:-1], state
        return results[: len(state)], [inside.bounds(r) for r in body.results[: len(state)]]

    def _widened(self, before: Bounds, grown: Bounds) -> Bounds:
        """Moves each end that has grown to the machine's limit. Gives None if it is beyond that."""
        if before is None or grown is None or before == grown:
            return grown
        low = before.low if grown.low == before.low else self._usual.low
        high = before.high if grown.high == before.high else self._usual.high
        return Interval(low, high) if low <= grown.low and grown.high <= high else None


def _invariants(loop: Op, outside: Facts) -> Iterator[LinearForm]:
    """The relations from a `while` loop's condition that hold at the start of every round.

    The condition ensures them for all rounds but the first, for which `outside` must prove them.
    """
    for relation in _condition_relations(loop, outside, goes_on=True):
        if outside.proves(_as_of(relation, loop, loop.operands)):
            yield _as_of(relation, loop, loop.regions[0].params)


def _condition_relations(loop: Op, outside: Facts, goes_on: bool) -> Iterator[LinearForm]:
    """The linear forms that a `while` loop's condition shows not to be negative.

    The forms are in terms of the values at the end of a round. `goes_on` is the condition's
    outcome: true if another round follows.
    """
    if loop.kind is not Kind.REPEAT:
        return
    *handed_on, condition = loop.regions[0].results
    for test, truth in implied_tests(condition, goes_on):
        if test.kind is Kind.GREATER:
            gap = difference(*test.operands, terms=handed_on)
            if all(value in handed_on or outside.knows(value) for value in gap.terms):
                yield gap.minus(1) if truth else gap.times(-1)


def _as_of(relation: LinearForm, loop: Op, values: Sequence[Operand]) -> LinearForm:
    """Restates a relation between the values at the end of a round for another point in time.

    `values` are the same loop-carried variables at that point: before the loop, at the start of a
    round, or after the loop.
    """
    pairs = zip(loop.regions[0].results, values, strict=False)
    return relation.substituted({old: linear(new) for old, new in pairs if isinstance(old, Value)})
