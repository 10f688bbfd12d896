"""Retiming of swaps: moves them across a loop's back edge, into the form that suits the machine.

A round (one iteration) of a ladder is often `cswap(b); step; cswap(b)`. The last swap of one round
and the first of the next can be merged into one swap by the XOR of their bits. This module converts
between the two forms, in either direction.

The method is to carry a pair of values across the back edge swapped by the round's bit. That takes
a new swap at the end of the round, and swaps to undo it at the start of the next round and after
the loop. `simplify` then merges the new swaps with the old ones next to them.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..fields import Field
from .building import Rewriter
from .ir import Function, Kind, Op, Operand, Type, Value, bit, carried, made_by, types_of


class _Pair(NamedTuple):
    """Two loop-carried values that are to cross the back edge swapped by `condition`.

    `first` and `second` are their positions among the carried values. `swap` is the existing swap
    that the new ones will merge with.
    """

    first: int
    second: int
    condition: Operand
    swap: Op


def retime_swaps(main: Function, field: Field, merges: bool) -> Function:
    """Retimes the swaps of every counted loop. `simplify` must follow.

    With `merges`, the swap at the end of a round joins the one at the start of the next. Without
    it, a swap by the XOR of this round's bit and the last round's is split in two.
    """
    return _Retimer(main, field, merges).run()


def _trailing(loop: Op) -> Iterator[_Pair]:
    """Yields the pairs that a round swaps just before it hands them on."""
    followings = [variable.following for variable in carried(loop)]
    for swap in _movable_swaps(loop):
        if all(result in followings for result in swap.results):
            first, second = map(followings.index, swap.results)
            yield _Pair(first, second, swap.operands[0], swap)


def _leading(loop: Op) -> Iterator[_Pair]:
    """Yields the pairs that a round first swaps by the XOR of its bit and the last round's."""
    currents: list[Operand] = [variable.current for variable in carried(loop)]
    for swap in _movable_swaps(loop):
        selector, a, b = swap.operands
        xor = made_by(selector, Kind.XOR)
        if xor is None or a not in currents or b not in currents:
            continue
        for condition, earlier in (xor.operands, xor.operands[::-1]):
            if earlier in currents and _carrier_of(loop, condition) == currents.index(earlier):
                yield _Pair(currents.index(a), currents.index(b), condition, swap)


def _movable_swaps(loop: Op) -> list[Op]:
    return [op for op in loop.regions[0].ops if op.kind is Kind.SWAP and not op.is_ordered]


def _disjoint(pairs: Iterable[_Pair]) -> list[_Pair]:
    """Chooses pairs in order, and skips any that shares a value with a pair already chosen."""
    chosen: list[_Pair] = []
    taken: set[int] = set()
    for pair in pairs:
        if pair.first not in taken and pair.second not in taken:
            chosen.append(pair)
            taken.update((pair.first, pair.second))
    return chosen


def _carrier_of(loop: Op, condition: Operand) -> int | None:
    """The position of a carried value that holds the previous round's `condition`, or None.

    That value must be 0 in the first round, so that a swap by it does nothing there.
    """
    for number, variable in enumerate(carried(loop)):
        if variable.first == bit(0) and variable.following == condition:
            return number
    return None


class _Retimer(Rewriter):
    def __init__(self, main: Function, field: Field, merges: bool) -> None:
        super().__init__(main, field)
        self._find_pairs = _trailing if merges else _leading

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is not Kind.LOOP:
            return super().rewrite(op, operands)
        (body,) = op.regions
        pairs = _disjoint(self._find_pairs(op))
        count = len(operands)

        # Each condition must reach the next round. One that the loop does not carry yet is added.
        carriers: dict[Operand, int] = {}
        added: list[Operand] = []
        for condition in dict.fromkeys(pair.condition for pair in pairs):
            carrier = _carrier_of(op, condition)
            if carrier is None:
                carrier = count + len(added)
                added.append(condition)
            carriers[condition] = carrier

        def swapped(values: Sequence[Operand]) -> list[Operand]:
            values = list(values)
            for first, second, condition, swap in pairs:
                self.span = swap.span
                selector = values[carriers[condition]]
                values[first], values[second] = self.swap(selector, values[first], values[second])
            return values

        params = body.fresh_params() + [Value(Type.BIT) for _ in added]
        index, *currents = params

        def fill() -> list[Operand]:
            followings = self.splice(body, [index, *swapped(currents)[:count]])
            return swapped([*followings, *self.replaced(added)])

        firsts = operands + [bit(0) for _ in added]
        region = self.region(params, fill)
        finals = self.append(op.kind, firsts, types_of(currents), op.detail, [region])
        return swapped(finals)[:count]
