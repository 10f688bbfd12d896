"""The pass `inline`: replaces calls by the bodies of their formulas.

Inlining saves the cycles of the call and its copies, and lets later passes work across it. A
subroutine saves words, so the plan decides for each formula that is called more than once.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import Block, Function, Kind, Op, Operand
from .plan import Plan

_WORTH_SHARING = 32
"""The number of operations from which a formula is worth sharing in a ROM of several entries.

Such a formula stays a subroutine under every preset, if that saves words.
"""


def inline(main: Function, field: Field, plan: Plan, traits: Traits) -> Function:
    return _Inliner(main, field, plan, traits).run()


class _Inliner(Rewriter):
    def __init__(self, main: Function, field: Field, plan: Plan, traits: Traits) -> None:
        super().__init__(main, field)
        self._plan = plan
        self._traits = traits
        self._calls = Counter(op.detail for op in main.walk() if op.kind is Kind.CALL)
        self._size = cache(self._size)

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is Kind.CALL and not self._stays_subroutine(op.detail):
            return self.splice(op.detail.body, operands)
        return super().rewrite(op, operands)

    def _stays_subroutine(self, callee: Function) -> bool:
        calls, size = self._calls[callee], self._size(callee.body)
        if calls == 1 or operations.CALL not in self._traits.operations:
            return False
        overhead = 1 + (len(callee.body.params) + len(callee.body.results)) // 2
        saves_words = calls * overhead + size + 1 < calls * size
        is_common = size >= _WORTH_SHARING and len(self.main.entries) > 1
        needs_the_room = saves_words and (is_common or calls * size > self._traits.words)
        question = ("subroutine", callee.span)
        return self._plan.choose(
            question, (False, True), plain=needs_the_room, fast=needs_the_room, small=saves_words
        )

    def _size(self, block: Block) -> int:
        """The number of operations that a block has when all its calls are inlined."""
        return sum(self._size(op.detail.body) if op.kind is Kind.CALL else 1 for op in block.walk())
