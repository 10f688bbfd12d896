"""Decides how far counted loops are unrolled."""

from collections.abc import Sequence
from functools import cache

from ..diagnostics import UserError
from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import Block, Function, Kind, LoopCount, Op, Operand, Value, integer
from .plan import Plan

_HOPELESS = 8
"""So many times the ROM's words, in operations, cannot be simplified to fit it."""


def unroll(main: Function, field: Field, plan: Plan, traits: Traits) -> Function:
    unroller = _Unroller(main, field, plan, traits)
    factors = [unroller.factor(op) for op in main.walk() if op.kind is Kind.LOOP]
    return unroller.run() if max(factors, default=1) > 1 else main


class _Unroller(Rewriter):
    def __init__(self, main: Function, field: Field, plan: Plan, traits: Traits) -> None:
        super().__init__(main, field)
        self._plan = plan
        self._traits = traits
        self._can_loop = operations.LOOP in traits.operations
        self._size = cache(self._size)

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is Kind.LOOP and (factor := self.factor(op)) > 1:
            return self._unroll(op, operands, factor)
        return super().rewrite(op, operands)

    def factor(self, loop: Op) -> int:
        rounds, size = loop.detail.rounds, self._size(loop.regions[0]) + 1
        traits, question = self._traits, ("unroll", loop.span)
        if not self._can_loop:
            if rounds * size > _HOPELESS * traits.words:
                message = f"target {traits.name} cannot branch, and this loop is too long to unroll"
                hint = "compile its body with --routine, and let the core's controller repeat that"
                raise UserError(message, loop.span, hint)
            return rounds + 1
        # Once the search has chosen a factor, it may try that one's neighbours.
        chosen = self._plan.answers.get(question, 1)
        nearby = {chosen, chosen + 1, chosen + 2, 2 * chosen} if 2 < chosen < rounds else set[int]()
        factors = [f for f in sorted({2, 4, rounds} | nearby) if f <= rounds]
        factors = [f for f in factors if f * size <= traits.words]
        if not factors or not self._plan.optimises or traits.is_generic:
            return 1
        whole = rounds if rounds * (size - 1) <= size + 3 else 1  # no longer than the loop
        return self._plan.choose(question, (1, *factors), plain=1, fast=whole, small=whole)

    def _unroll(self, loop: Op, values: Sequence[Operand], factor: int) -> Sequence[Operand]:
        (body,), (first, step, rounds) = loop.regions, loop.detail
        looped = rounds // factor if rounds >= 2 * factor else 0
        if looped:
            params = [Value(param.type, param.name) for param in body.params]

            def fill() -> Sequence[Operand]:
                index, *current = params
                for turn in range(factor):
                    shifted = self.emit(Kind.ADD, index, integer(turn * step)) if turn else index
                    current = self.splice(body, [shifted, *current])
                return current

            types, count = [value.type for value in values], LoopCount(first, step * factor, looped)
            values = self.append(Kind.LOOP, values, types, count, [self.region(params, fill)])
        for turn in range(looped * factor, rounds):
            values = self.splice(body, [integer(first + turn * step), *values])
        return values

    def _size(self, block: Block) -> int:
        """The block's operations, with those of its subroutines."""
        size = 0
        for op in block.ops:
            inner = [op.detail.body] if op.kind is Kind.CALL else op.regions
            rounds = op.detail.rounds if op.kind is Kind.LOOP and not self._can_loop else 1
            size += rounds * sum(map(self._size, inner))
            if op.kind is not Kind.CALL:
                size += 1
        return size
