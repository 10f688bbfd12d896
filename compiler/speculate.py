"""Runs both arms of a secret `if` and selects the results, where padding could not balance them.

On a target that cannot branch, it does so for every `if`.
"""

from collections.abc import Callable, Sequence

from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import Function, Kind, Op, Operand, Timing

_CANNOT_BE_PADDED = {Kind.LOOP, Kind.CALL, Kind.SQUARINGS}


def speculate(main: Function, field: Field, traits: Traits) -> Function:
    def needs_it(op: Op) -> bool:
        if op.kind is not Kind.IF:
            return False
        if op.detail is not Timing.BALANCED:
            return operations.BRANCH not in traits.operations
        inside = (inner.kind for region in op.regions for inner in region.walk())
        can_pad = operations.PADDING in traits.operations
        return not can_pad or not _CANNOT_BE_PADDED.isdisjoint(inside)

    return _Speculation(main, field, needs_it).run() if any(map(needs_it, main.walk())) else main


class _Speculation(Rewriter):
    def __init__(self, main: Function, field: Field, needs_it: Callable[[Op], bool]) -> None:
        super().__init__(main, field)
        self._needs_it = needs_it
        self._guards: list[Operand] = []
        arms = (arm for op in main.walk() if needs_it(op) for arm in op.regions)
        called = (op.detail for arm in arms for op in arm.walk() if op.kind is Kind.CALL)
        self._nameless = {function for callee in called for function in callee.with_callees()}

    def function(self, old: Function) -> Function:
        was_naming, self.is_naming = self.is_naming, old not in self._nameless
        new = super().function(old)
        self.is_naming = was_naming
        return new

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if self._needs_it(op):
            arms: list[list[Operand]] = []
            guards = (operands[0], self.emit(Kind.NOT, operands[0]))
            for region, guard in zip(op.regions, guards, strict=True):
                self._guards.append(guard)
                arms.append(self.speculated(region))
                self._guards.pop()
            return [self.emit(Kind.SELECT, operands[0], *pair) for pair in zip(*arms, strict=True)]
        for guard in self._guards:
            if op.kind is Kind.REJECT:
                operands = [self.emit(Kind.AND, guard, operands[0])]
            elif op.kind is Kind.CHECK:
                operands = [self.emit(Kind.OR, self.emit(Kind.NOT, guard), operands[0])]
        return super().rewrite(op, operands)
