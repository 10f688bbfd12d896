"""Interval analysis: which values each integer can take where it is used."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..diagnostics import limits
from .ir import MODULAR, Block, Const, Function, Kind, Op, Operand, Type, Value, carried, made_by

_EXACT_STEPS = 100_000
"""Operations to spend on following loops round by round, before guessing at bounds."""
_EXACT_OPEN_ROUNDS = 16


class Range(NamedTuple):
    """Both ends belong to it."""

    low: int
    high: int

    def within(self, limit: int) -> bool:
        return self.low >= 0 and self.high < limit


Bounds = Range | None
"""None says nothing."""
Facts = dict[Value, Bounds]


class Ranges:
    """`at[op]` holds the bounds of an operation's operands, and `at[block]` those of its results.

    Code that cannot be reached has no entry.
    """

    def __init__(
        self, main: Function, inputs: Sequence[Range], field_size: int, usual: Range
    ) -> None:
        self.at: dict[Op | Block, list[Bounds]] = {}
        self.of: Facts = {}
        """The bounds of each value, where it is made."""
        self._field_size = field_size
        self._usual = usual
        self._steps = 0
        self._calls: dict[Function, tuple[list[Bounds], list[Bounds] | None]] = {}
        for entry in main.entries:
            self._block(entry, _of_integers(main.inputs, inputs))

    def _block(self, block: Block, facts: Facts) -> list[Bounds] | None:
        """The bounds of the results, or None if the end is never reached."""
        self.of |= {param: facts.get(param) for param in block.params}
        for op in block.ops:
            self._steps += 1
            self.at[op] = operands = [_bounds(operand, facts) for operand in op.operands]
            results = self._results(op, operands, facts)
            if results is None:
                return None
            facts |= (made := _of_integers(op.results, results))
            self.of |= made
        self.at[block] = [_bounds(result, facts) for result in block.results]
        return self.at[block]

    def _results(self, op: Op, operands: list[Bounds], facts: Facts) -> list[Bounds] | None:
        match op.kind:
            case Kind.REJECT:
                return [] if _assume(op.operands[0], False, facts) else None
            case Kind.IF:
                return self._branch(op, facts)
            case Kind.LOOP | Kind.REPEAT:
                return self._loop(op, operands, facts)
            case Kind.CALL:
                return self._call(op.detail, operands)
            case Kind.SWAP:
                return [_union(*operands[1:])] * 2
            case Kind.SELECT if op.results[0].type is Type.INTEGER:
                return [_selected(op, facts)]
            case Kind.TO_INTEGER:
                return [Range(0, self._field_size - 1)]
            case Kind.SLICE:
                whole = operands[0]
                most = whole.high if whole and whole.low >= 0 else 1 << op.detail
                most >>= max(operands[1].low, 0) if whole and operands[1] and whole.low >= 0 else 0
                return [Range(0, min(most, (1 << op.detail) - 1))]
            case Kind.REMAINDER:
                (dividend,) = operands
                is_reduced = dividend is not None and dividend.within(op.detail)
                return [dividend if is_reduced else Range(0, op.detail - 1)]
            case kind if kind in MODULAR:
                return [Range(0, op.detail.value - 1)]
            case Kind.ADD | Kind.SUB | Kind.MUL:
                return [_arithmetic(op.kind, *operands)]
            case _:
                return []

    def _call(self, callee: Function, arguments: list[Bounds]) -> list[Bounds] | None:
        """Its last visit covers the arguments of every call so far."""
        known, _ = self._calls.get(callee, (arguments, None))
        if (grown := list(map(_union, known, arguments))) != known or callee not in self._calls:
            results = self._block(callee.body, _of_integers(callee.body.params, grown))
            self._calls[callee] = grown, results
        return self._calls[callee][1]

    def _branch(self, op: Op, facts: Facts) -> list[Bounds] | None:
        ends: list[list[Bounds]] = []
        for region, truth in zip(op.regions, (True, False), strict=True):
            inside = dict(facts)
            if _assume(op.operands[0], truth, inside):
                results = self._block(region, inside)
                ends += [] if results is None else [results]
        return list(map(_union, ends[0], ends[-1])) if ends else None

    def _loop(self, op: Op, firsts: list[Bounds], facts: Facts) -> list[Bounds] | None:
        """Grow `state` until it covers what every round starts from; the last visit is kept."""
        state, is_exact, visit = firsts, True, 0
        patience = op.detail.rounds if op.kind is Kind.LOOP else _EXACT_OPEN_ROUNDS
        while True:
            visit += 1
            finals, following = self._round(op, state, facts)
            grown = list(map(_union, state, following))
            if grown == state or (op.kind is Kind.LOOP and visit == op.detail.rounds):
                break
            is_exact = is_exact and visit < patience and self._steps < _EXACT_STEPS
            state = grown if is_exact else list(map(self._widened, state, grown))
        # A guess was too wide if the loop's own condition gives less.
        if not is_exact and (tighter := list(map(_union, firsts, following))) != state:
            finals, _ = self._round(op, tighter, facts)
        return finals

    def _round(
        self, loop: Op, state: list[Bounds], facts: Facts
    ) -> tuple[list[Bounds] | None, list[Bounds]]:
        """The bounds with which one round may end the loop, and may start another."""
        (body,) = loop.regions
        self._steps += 1
        inside = facts | {c: s for (_, c, _, _), s in zip(carried(loop), state, strict=True)}
        if loop.kind is Kind.LOOP:
            inside[body.params[0]] = Range(*sorted((loop.detail.first, loop.detail.last)))
        results = self._block(body, inside)
        if results is None:
            return None, state
        if loop.kind is Kind.REPEAT and not _assume(body.results[-1], True, inside):
            return results[:-1], state
        return results[: len(state)], [_bounds(r, inside) for r in body.results[: len(state)]]

    def _widened(self, before: Bounds, grown: Bounds) -> Bounds:
        if before is None or grown is None or before == grown:
            return grown
        low = before.low if grown.low == before.low else self._usual.low
        high = before.high if grown.high == before.high else self._usual.high
        return Range(low, high) if low <= grown.low and grown.high <= high else None


def _of_integers(values: Sequence[Value], bounds: Sequence[Bounds]) -> Facts:
    return {v: b for v, b in zip(values, bounds, strict=False) if v.type is Type.INTEGER}


def _bounds(operand: Operand, facts: Facts) -> Bounds:
    if isinstance(operand, Value):
        return facts.get(operand)
    return Range(operand.value, operand.value) if operand.type is Type.INTEGER else None


def _union(a: Bounds, b: Bounds) -> Bounds:
    return a and b and Range(min(a.low, b.low), max(a.high, b.high))


def _arithmetic(kind: Kind, a: Bounds, b: Bounds) -> Bounds:
    if a is None or b is None:
        return None
    if kind is Kind.MUL:
        corners = [x * y for x in a for y in b]
    else:
        corners = [x + y if kind is Kind.ADD else x - y for x in a for y in b]
    too_wide = any(corner.bit_length() > limits.CONSTANT_BITS for corner in corners)
    return None if too_wide else Range(min(corners), max(corners))


def _selected(op: Op, facts: Facts) -> Bounds:
    """Each choice is taken only where the condition allows, as in select(k < n, k, k - n)."""
    condition, *choices = op.operands
    possible: list[Bounds] = []
    for choice, truth in zip(choices, (True, False), strict=True):
        given = dict(facts)
        if _assume(condition, truth, given):
            step = choice.op if isinstance(choice, Value) else None
            if step and step.kind in (Kind.ADD, Kind.SUB, Kind.MUL):
                again = _arithmetic(step.kind, *(_bounds(x, given) for x in step.operands))
                _narrow(choice, again, given)
            possible.append(_bounds(choice, given))
    return _union(possible[0], possible[-1]) if possible else None


def _assume(condition: Operand, truth: bool, facts: Facts) -> bool:
    """Narrow `facts` by what the condition says. False means that it cannot be so."""
    if isinstance(condition, Const):
        return bool(condition.value) == truth
    if negation := made_by(condition, Kind.NOT):
        return _assume(negation.operands[0], not truth, facts)
    if both := made_by(condition, Kind.AND if truth else Kind.OR):
        return all(_assume(part, truth, facts) for part in both.operands)
    test = made_by(condition, Kind.GREATER) or made_by(condition, Kind.EQUAL)
    if not test:
        return True
    x, y = test.operands
    a, b = _bounds(x, facts), _bounds(y, facts)
    if a is None or b is None:
        return True
    if test.kind is Kind.GREATER and truth:
        new_a, new_b = Range(b.low + 1, a.high), Range(b.low, a.high - 1)
    elif test.kind is Kind.GREATER:
        new_a, new_b = Range(a.low, b.high), Range(a.low, b.high)
    else:
        new_a, new_b = (b, a) if truth else (_without(a, b), _without(b, a))
    return _narrow(x, new_a, facts) and _narrow(y, new_b, facts)


def _without(bounds: Range, excluded: Range) -> Range:
    if excluded.low != excluded.high:
        return bounds
    return Range(
        bounds.low + (bounds.low == excluded.low), bounds.high - (bounds.high == excluded.low)
    )


def _narrow(operand: Operand, to: Bounds, facts: Facts) -> bool:
    old = _bounds(operand, facts)
    new = Range(max(old.low, to.low), min(old.high, to.high)) if old and to else old or to
    if new and new.low > new.high:
        return False
    if isinstance(operand, Value):
        facts[operand] = new
    return True
