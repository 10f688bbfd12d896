"""Runs both arms of a secret `if` and selects the results, where padding could not balance them."""

from collections.abc import Sequence

from ..fields import Field
from .building import Rewriter
from .ir import Function, Kind, Op, Operand, Timing

_CANNOT_BE_PADDED = (Kind.LOOP, Kind.CALL, Kind.SQUARINGS)


def speculate(main: Function, field: Field) -> Function:
    return _Speculation(main, field).run() if any(map(_needs_it, main.walk())) else main


def _needs_it(op: Op) -> bool:
    return op.detail is Timing.BALANCED and any(
        inner.kind in _CANNOT_BE_PADDED for region in op.regions for inner in region.walk()
    )


class _Speculation(Rewriter):
    def __init__(self, main: Function, field: Field) -> None:
        super().__init__(main, field)
        self._guards: list[Operand] = []

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if _needs_it(op):
            arms: list[list[Operand]] = []
            guards = (operands[0], self.emit(Kind.NOT, operands[0]))
            for region, guard in zip(op.regions, guards, strict=True):
                self._guards.append(guard)
                arms.append(self.splice(region))
                self._guards.pop()
            return [self.emit(Kind.SELECT, operands[0], *pair) for pair in zip(*arms, strict=True)]
        for guard in self._guards:
            if op.kind is Kind.REJECT:
                operands = [self.emit(Kind.AND, guard, operands[0])]
            elif op.kind is Kind.CHECK:
                operands = [self.emit(Kind.OR, self.emit(Kind.NOT, guard), operands[0])]
        return super().rewrite(op, operands)
