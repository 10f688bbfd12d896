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
from .ir import Function, Kind, LoopCount, Op, Operand, carried, integer, made_by, types_of
from .operations import linear_in


class _Neighbours(NamedTuple):
    """How a loop computes the XOR of each bit of a scalar with the bit of the round before."""

    scalar: Operand
    offset: int
    """The bit's position minus the loop's index."""
    previous_bit: int
    """The position, among the loop-carried values, of the one that holds the previous round's bit.
    """
    difference: Op
    """The XOR."""


def has_bit_differences(main: Function) -> bool:
    """Whether `share_bit_differences` would change any loop."""
    return any(map(_neighbours, main.walk()))


def share_bit_differences(main: Function, field: Field, must_shift: bool) -> Function:
    """Rewrites each loop that takes the XOR of neighbouring bits of a scalar.

    `must_shift` says that the target reaches a low bit only by shifting it to the top.
    """
    return _Differences(main, field, must_shift).run()


def _neighbours(loop: Op) -> _Neighbours | None:
    """Finds the pattern in a loop that counts down, or gives None."""
    if loop.kind is not Kind.LOOP or loop.detail.step != -1 or loop.detail.rounds < 3:
        return None
    (body,) = loop.regions
    for number, variable in enumerate(carried(loop)):
        test = made_by(variable.following, Kind.BIT)
        if test is None:
            continue
        scalar, position = test.operands[0], linear_in(body.params[0], test.operands[1])
        if position is None or position.scale != 1 or scalar not in body.captured():
            continue
        for op in body.ops:
            if op.kind is Kind.XOR and set(op.operands) == {variable.current, variable.following}:
                return _Neighbours(scalar, position.offset, number, op)
    return None


class _Differences(Rewriter):
    def __init__(self, main: Function, field: Field, must_shift: bool) -> None:
        super().__init__(main, field)
        self._must_shift = must_shift
        self._precomputed: dict[Op, Operand] = {}
        """The XORs of the loop that is being copied, each with the bit test that replaces it."""

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op in self._precomputed:
            return [self._precomputed.pop(op)]
        if found := _neighbours(op):
            return self._loop(op, operands, found)
        return super().rewrite(op, operands)

    def _loop(self, loop: Op, firsts: list[Operand], found: _Neighbours) -> list[Operand]:
        """Emits the first round on its own, and a loop of the others that tests k xor 2k."""
        (body,) = loop.regions
        count: LoopCount = loop.detail
        scalar = self.replacement_of(found.scalar)
        after_first_round = self.splice(body, [integer(count.first), *firsts])
        differences = self.emit(Kind.WORD_XOR, scalar, self.emit(Kind.ADD, scalar, scalar))
        params = body.fresh_params()

        def fill() -> list[Operand]:
            index = params[0]
            currents: list[Operand] = list(params[1:])
            above = self.emit(Kind.ADD, index, integer(found.offset + 1))
            currents[found.previous_bit] = self.emit(Kind.BIT, scalar, above)
            self._precomputed[found.difference] = self.emit(Kind.BIT, differences, above)
            return self.splice(body, [index, *currents])

        rest = LoopCount(count.first - 1, -1, count.rounds - 1)
        region = self.region(params, fill)
        types = types_of(loop.results)
        finals: list[Operand] = [*self.append(Kind.LOOP, after_first_round, types, rest, [region])]

        # The last bit is read again after the loop, so that the loop need not carry it.
        last = count.last + found.offset
        finals[found.previous_bit] = self.emit(Kind.BIT, scalar, integer(last))
        if self._must_shift and 2 * last < count.rounds:
            # Testing the scalar itself would need a long shift. The loop has already shifted the
            # differences this far, and the XOR of their bits `last` to 0 is the same bit, because
            # the scalar's lower bits cancel in pairs.
            bits = [self.emit(Kind.BIT, differences, integer(n)) for n in range(last, -1, -1)]
            finals[found.previous_bit] = reduce(partial(self.emit, Kind.XOR), bits)
        return finals
