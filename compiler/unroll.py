"""The pass `unroll`: loop unrolling, in part or in whole.

Unrolling saves the cycles of counting and branching, and lets later passes work across rounds. It
costs words, so the plan chooses the factor of each counted loop. On a target that cannot loop,
every counted loop is unrolled in whole.
"""

from collections.abc import Sequence
from functools import cache

from ..diagnostics import UserError
from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import Block, Function, Kind, LoopCount, Op, Operand, integer, types_of
from .plan import Plan

_LOOP_OVERHEAD = 4
"""About how many operations a loop takes beside its body."""
_HOPELESS = 8
"""Code with more operations than this per word of the ROM will not fit, even when simplified."""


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
        """The number of rounds to put into one. 1 leaves the loop as it is."""
        traits, rounds = self._traits, loop.detail.rounds
        body_size = self._size(loop.regions[0])
        round_size = body_size + 1
        if not self._can_loop:
            if rounds * round_size > _HOPELESS * traits.words:
                message = f"target {traits.name} cannot branch, and this loop is too long to unroll"
                hint = "compile its body with --routine, and let the core's controller repeat that"
                raise UserError(message, loop.span, hint)
            return rounds + 1  # more than 1, even for a single round
        question = ("unroll", loop.span)
        candidates = {2, 4, rounds}
        # Once the search has chosen a factor, it may try that one's neighbours.
        chosen = self._plan.answers.get(question, 1)
        if 2 < chosen < rounds:
            candidates |= {chosen, chosen + 1, chosen + 2, 2 * chosen}
        factors = [f for f in sorted(candidates) if f <= rounds and f * round_size <= traits.words]
        if not factors or not self._plan.optimises or traits.is_generic:
            return 1
        usual = rounds if rounds * body_size <= body_size + _LOOP_OVERHEAD else 1
        return self._plan.choose(question, (1, *factors), plain=1, fast=usual, small=usual)

    def _unroll(self, loop: Op, values: Sequence[Operand], factor: int) -> Sequence[Operand]:
        """Emits a loop of `factor` rounds at a time, and then the rounds that are left over."""
        (body,) = loop.regions
        first, step, rounds = loop.detail
        looped = rounds // factor if rounds >= 2 * factor else 0
        if looped:
            params = body.fresh_params()

            def fill() -> Sequence[Operand]:
                index, *current = params
                for turn in range(factor):
                    shifted = self.emit(Kind.ADD, index, integer(turn * step)) if turn else index
                    current = self.splice(body, [shifted, *current])
                return current

            count = LoopCount(first, step * factor, looped)
            region = self.region(params, fill)
            values = self.append(Kind.LOOP, values, types_of(values), count, [region])
        for turn in range(looped * factor, rounds):
            values = self.splice(body, [integer(first + turn * step), *values])
        return values

    def _size(self, block: Block) -> int:
        """The number of a block's operations, with those of its subroutines."""
        size = 0
        for op in block.ops:
            inner = [op.detail.body] if op.kind is Kind.CALL else op.regions
            rounds = op.detail.rounds if op.kind is Kind.LOOP and not self._can_loop else 1
            size += rounds * sum(map(self._size, inner))
            if op.kind is not Kind.CALL:
                size += 1
        return size
