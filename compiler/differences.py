"""Computes the XOR of all of a scalar's neighbouring bits at once, as k xor 2k.

A ladder whose swaps are merged needs k[i] xor k[i + 1] in each round. That is bit i + 1 of
k xor 2k, so the loop tests one bit and carries none. The first round has no bit before it, and is
peeled off.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

from ..fields import Field
from .building import Rewriter
from .ir import Function, Kind, LoopCount, Op, Operand, Value, carried, integer, made_by
from .operations import linear_in


class _Neighbours(NamedTuple):
    scalar: Operand
    offset: int
    """From the loop's index to the bit's position."""
    echo: int
    """Which of the carried values holds the bit of the round before."""
    difference: Op


def has_bit_differences(main: Function) -> bool:
    return any(map(_neighbours, main.walk()))


def share_bit_differences(main: Function, field: Field, must_shift: bool) -> Function:
    """`must_shift` says that the target reaches a low bit only by shifting it to the top."""
    return _Differences(main, field, must_shift).run()


def _neighbours(loop: Op) -> _Neighbours | None:
    if loop.kind is not Kind.LOOP or loop.detail.step != -1 or loop.detail.rounds < 3:
        return None
    (body,) = loop.regions
    for echo, (_, previous, following, _) in enumerate(carried(loop)):
        test = made_by(following, Kind.BIT)
        position = test and linear_in(body.params[0], test.operands[1])
        if test and position and position.scale == 1 and test.operands[0] in body.captured():
            for op in body.ops:
                if op.kind is Kind.XOR and set(op.operands) == {previous, following}:
                    return _Neighbours(test.operands[0], position.offset, echo, op)
    return None


class _Differences(Rewriter):
    def __init__(self, main: Function, field: Field, must_shift: bool) -> None:
        super().__init__(main, field)
        self._must_shift = must_shift
        self._known: dict[Op, Operand] = {}

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op in self._known:
            return [self._known.pop(op)]
        if (found := _neighbours(op)) is None:
            return super().rewrite(op, operands)
        (body,), count, (scalar,) = op.regions, op.detail, self.replaced([found.scalar])
        firsts = self.splice(body, [integer(count.first), *operands])
        differences = self.emit(Kind.WORD_XOR, scalar, self.emit(Kind.ADD, scalar, scalar))
        params = [Value(param.type, param.name) for param in body.params]

        def fill() -> list[Operand]:
            arguments: list[Operand] = list(params)
            above = self.emit(Kind.ADD, params[0], integer(found.offset + 1))
            arguments[1 + found.echo] = self.emit(Kind.BIT, scalar, above)
            self._known[found.difference] = self.emit(Kind.BIT, differences, above)
            return self.splice(body, arguments)

        rest, types = LoopCount(count.first - 1, -1, count.rounds - 1), [r.type for r in op.results]
        region = self.region(params, fill)
        finals: list[Operand] = [*self.append(Kind.LOOP, firsts, types, rest, [region])]
        last = count.last + found.offset
        finals[found.echo] = self.emit(Kind.BIT, scalar, integer(last))
        if self._must_shift and 2 * last < count.rounds:
            # These come next out of the shifted differences, and their XOR is the same bit.
            bits = [self.emit(Kind.BIT, differences, integer(n)) for n in range(last, -1, -1)]
            finals[found.echo] = reduce(partial(self.emit, Kind.XOR), bits)
        return finals
