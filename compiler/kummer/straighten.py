"""Brings the IR to the only shape that the machine has: straight code around at most one loop.

`without_branches` does inlining and if-conversion, and `unrolled` unrolls the other loops fully.
"""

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
"""What needs a real branch, with the words and the hint of its error."""
_COSTLY = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SWAP, Kind.SELECT)


def without_branches(main: Function, field: Field, target: KummerTarget) -> Function:
    """Inlines every call, and runs both arms of every `if`. Refuses what needs a real branch."""
    for op in main.walk():
        if op.kind in _REFUSED:
            what, hint = _REFUSED[op.kind]
            raise cannot(target, what, op.span, hint)
    return _Unbrancher(main, field).run()


def unrolled(main: Function, field: Field, spared: Op | None) -> Function:
    """Unrolls every loop but `spared`."""
    return _Unroller(main, field, spared).run()


def unrolled_size(block: Block, spared: Op | None) -> int:
    """About how many operations a block has once every loop but `spared` is unrolled."""
    size = 0
    for op in block.ops:
        if op.kind is Kind.LOOP:
            copies = 1 if op is spared else op.detail.rounds
            size += copies * max(1, unrolled_size(op.regions[0], spared))
        elif op.kind in _COSTLY:
            size += 1
    return size


class _Unbrancher(Rewriter):
    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        # An `ordered` block does not fix the order of work on scalars. Most scalars are positions
        # in the key, for which the machine computes nothing.
        gives_element = any(result.type is Type.FIELD for result in op.results)
        if op.kind is Kind.TO_FIELD or not gives_element:
            self.in_ordered_block = False
        if op.kind is Kind.CALL:
            return self.splice(op.detail.body, operands)
        if op.kind is Kind.IF and isinstance(operands[0], Value):
            pairs = zip(*map(self.speculated, op.regions), strict=True)
            return [a if a == b else self.emit(Kind.SELECT, operands[0], a, b) for a, b in pairs]
        return super().rewrite(op, operands)


class _Unroller(Rewriter):
    def __init__(self, main: Function, field: Field, spared: Op | None) -> None:
        super().__init__(main, field)
        self._spared = spared

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is not Kind.LOOP or op is self._spared:
            return super().rewrite(op, operands)
        first, step, rounds = op.detail
        for turn in range(rounds):
            operands = self.splice(op.regions[0], [integer(first + turn * step), *operands])
        return operands
