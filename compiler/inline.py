"""Decides which formulas stay subroutines, and how far loops are unrolled."""

from collections import Counter
from collections.abc import Sequence

from ..fields import Field
from .backend import Traits
from .building import Rewriter
from .ir import Block, Count, Function, Kind, Op, Operand, Type, Value, integer
from .plan import Plan

_WORTH_SHARING = 32
"""Operations from which the entries of a ROM share a formula, unless a search finds better."""


def inline(main: Function, field: Field, plan: Plan, traits: Traits) -> Function:
    return _Inliner(main, field, plan, traits).run()


class _Inliner(Rewriter):
    def __init__(self, main: Function, field: Field, plan: Plan, traits: Traits) -> None:
        super().__init__(main, field)
        self._plan = plan
        self._words = traits.words
        self._unrolls = plan.optimises and not traits.is_generic
        self._calls = Counter(op.detail for op in main.walk() if op.kind is Kind.CALL)
        self._sizes: dict[Block, int] = {}

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is Kind.CALL and not self._stays_subroutine(op.detail):
            return self.splice(op.detail.body, operands)
        if op.kind is Kind.LOOP and (factor := self._unrolling(op)) > 1:
            return self._unroll(op, operands, factor)
        return super().rewrite(op, operands)

    def _stays_subroutine(self, callee: Function) -> bool:
        calls, size = self._calls[callee], self._size(callee.body)
        if calls == 1:
            return False
        overhead = 1 + (len(callee.body.params) + len(callee.body.results)) // 2
        saves_words = calls * overhead + size + 1 < calls * size
        is_common = size >= _WORTH_SHARING and len(self.main.entries) > 1
        crowds = saves_words and (is_common or calls * size > self._words)
        question = ("subroutine", callee.span)
        return self._plan.choose(
            question, (False, True), plain=crowds, fast=crowds, small=saves_words
        )

    def _unrolling(self, loop: Op) -> int:
        rounds, size = loop.detail.rounds, self._size(loop.regions[0]) + 1
        factors = [f for f in sorted({2, 4, rounds}) if f <= rounds and f * size <= self._words]
        if not factors or not self._unrolls:
            return 1
        whole = rounds if rounds * (size - 1) <= size + 3 else 1  # no longer than the loop
        return self._plan.choose(
            ("unroll", loop.span), (1, *factors), plain=1, fast=whole, small=whole
        )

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

            types: list[Type] = [value.type for value in values]
            count = Count(first, step * factor, looped)
            values = self.append(Kind.LOOP, values, types, count, [self.region(params, fill)])
        for turn in range(looped * factor, rounds):
            values = self.splice(body, [integer(first + turn * step), *values])
        return values

    def _size(self, block: Block) -> int:
        if block not in self._sizes:
            self._sizes[block] = sum(
                self._size(op.detail.body) if op.kind is Kind.CALL else 1 for op in block.walk()
            )
        return self._sizes[block]
