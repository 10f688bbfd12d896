"""Moves swaps across a loop's seam, into the form that suits the machine.

A pair of carried values may be carried swapped by the round's bit. That adds a swap at the end of
the round, one at the start of the next, and one after the loop, and `simplify` merges them with
those that are there. It turns `cswap; step; cswap` into one swap by the XOR of two bits, and back.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..fields import Field
from .building import Rewriter
from .ir import Function, Kind, Op, Operand, Type, Value, bit, carried, made_by


class _Pair(NamedTuple):
    first: int
    second: int
    condition: Operand
    swap: Op


def retime_swaps(main: Function, field: Field, merges: bool) -> Function:
    """With `merges`, a round ends in no swap; without, it starts with none by an earlier bit."""
    return _Retimer(main, field, merges).run()


def _trailing(loop: Op) -> Iterator[_Pair]:
    followings = [following for _, _, following, _ in carried(loop)]
    for op in loop.regions[0].ops:
        if op.kind is Kind.SWAP and not op.is_ordered and all(r in followings for r in op.results):
            first, second = map(followings.index, op.results)
            yield _Pair(first, second, op.operands[0], op)


def _leading(loop: Op) -> Iterator[_Pair]:
    currents: list[Operand] = [current for _, current, _, _ in carried(loop)]
    for op in loop.regions[0].ops:
        is_swap = op.kind is Kind.SWAP and not op.is_ordered
        both = is_swap and made_by(op.operands[0], Kind.XOR)
        if both and all(operand in currents for operand in op.operands[1:]):
            first, second = map(currents.index, op.operands[1:])
            for condition, earlier in (both.operands, both.operands[::-1]):
                if earlier in currents and _echo(loop, condition) == currents.index(earlier):
                    yield _Pair(first, second, condition, op)


def _echo(loop: Op, condition: Operand) -> int | None:
    """The carried value that holds the last round's `condition`, and 0 at first."""
    rows = enumerate(carried(loop))
    return next((n for n, row in rows if (row[0], row[2]) == (bit(0), condition)), None)


class _Retimer(Rewriter):
    def __init__(self, main: Function, field: Field, merges: bool) -> None:
        super().__init__(main, field)
        self._find = _trailing if merges else _leading

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is not Kind.LOOP:
            return super().rewrite(op, operands)
        pairs: list[_Pair] = []
        for pair in self._find(op):
            if not any({pair.first, pair.second} & {other.first, other.second} for other in pairs):
                pairs.append(pair)
        (body,), conditions = op.regions, list(dict.fromkeys(pair.condition for pair in pairs))
        fresh = [condition for condition in conditions if _echo(op, condition) is None]
        echoes = {
            c: len(operands) + fresh.index(c) if c in fresh else _echo(op, c) for c in conditions
        }

        def swapped(values: Sequence[Operand]) -> list[Operand]:
            values = list(values)
            for first, second, condition, swap in pairs:
                self.span, echo = swap.span, values[echoes[condition] or 0]
                values[first], values[second] = self.swap(echo, values[first], values[second])
            return values

        params = [Value(p.type, p.name) for p in body.params] + [Value(Type.BIT) for _ in fresh]

        def fill() -> list[Operand]:
            index, *currents = params
            followings = self.splice(body, [index, *swapped(currents)[: len(operands)]])
            return swapped([*followings, *self.replaced(fresh)])

        firsts, types = [*operands, *[bit(0)] * len(fresh)], [param.type for param in params[1:]]
        finals = self.append(op.kind, firsts, types, op.detail, [self.region(params, fill)])
        return swapped(finals)[: len(operands)]
