"""Brings the IR to the only shape that the machine has: straight code around at most one loop."""

from collections.abc import Sequence

from ...fields import Field
from ...isa.kummer.target import KummerTarget
from ..building import Rewriter
from ..ir import Block, Function, Kind, Op, Operand, Type, Value, integer
from .refusals import cannot

_REFUSED = {
    Kind.REJECT: ("`reject`", "it has no branch and no status; let the host check the inputs"),
    Kind.CHECK: ("`check`", "it has no branch and no status; let the host check the results"),
    Kind.REPEAT: ("run a loop of variable length", "give the loop a fixed number of rounds"),
}


def without_branches(main: Function, field: Field, target: KummerTarget) -> Function:
    """Inlines every call, and runs both arms of every `if`. Refuses what needs a real branch."""
    for op in main.walk():
        if op.kind in _REFUSED:
            what, hint = _REFUSED[op.kind]
            raise cannot(target, what, op.span, hint)
    return _Unbrancher(main, field).run()


def unrolled(main: Function, field: Field, kept: Op | None) -> Function:
    """Unrolls every loop but `kept`."""
    return _Unroller(main, field, kept).run()


def unrolled_size(block: Block, kept: Op | None) -> int:
    """Roughly, in operations."""
    return sum(
        (1 if op is kept else op.detail.rounds) * max(1, unrolled_size(op.regions[0], kept))
        if op.kind is Kind.LOOP
        else op.kind in (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SWAP, Kind.SELECT)
        for op in block.ops
    )


class _Unbrancher(Rewriter):
    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        # Most scalars here are positions in the key, which are never computed at all.
        self.in_ordered_block &= op.kind is not Kind.TO_FIELD and Type.FIELD in (
            r.type for r in op.results
        )
        if op.kind is Kind.CALL:
            return self.splice(op.detail.body, operands)
        if op.kind is Kind.IF and isinstance(operands[0], Value):
            pairs = zip(*map(self.speculated, op.regions), strict=True)
            return [a if a == b else self.emit(Kind.SELECT, operands[0], a, b) for a, b in pairs]
        return super().rewrite(op, operands)


class _Unroller(Rewriter):
    def __init__(self, main: Function, field: Field, kept: Op | None) -> None:
        super().__init__(main, field)
        self._kept = kept

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is not Kind.LOOP or op is self._kept:
            return super().rewrite(op, operands)
        first, step, rounds = op.detail
        for turn in range(rounds):
            operands = self.splice(op.regions[0], [integer(first + turn * step), *operands])
        return operands
