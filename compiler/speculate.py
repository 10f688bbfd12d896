"""The pass `flatten`: if-conversion, which runs both arms of an `if` and selects the results.

A balanced `if` usually keeps its branch, and the back end pads the quicker arm. This pass takes
those that padding cannot balance. On a target that cannot branch, it takes the other `if`s too.
"""

from collections.abc import Sequence

from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import Function, Kind, Op, Operand, Timing

_CANNOT_BE_PADDED = {Kind.LOOP, Kind.CALL, Kind.SQUARINGS}


def speculate(main: Function, field: Field, traits: Traits) -> Function:
    branches = {op for op in main.walk() if _must_be_flattened(op, traits)}
    return _Speculation(main, field, branches).run() if branches else main


def _must_be_flattened(op: Op, traits: Traits) -> bool:
    if op.kind is not Kind.IF:
        return False
    if op.detail is not Timing.BALANCED:
        return operations.BRANCH not in traits.operations
    if operations.PADDING not in traits.operations:
        return True
    return any(inner.kind in _CANNOT_BE_PADDED for arm in op.regions for inner in arm.walk())


class _Speculation(Rewriter):
    def __init__(self, main: Function, field: Field, branches: set[Op]) -> None:
        super().__init__(main, field)
        self._branches = branches
        self._guards: list[Operand] = []
        """The conditions under which the source would run the current operation."""
        self._speculated_functions: set[Function] = set()
        """The functions that may run although the source would not call them."""
        for branch in branches:
            for arm in branch.regions:
                for callee in arm.callees():
                    self._speculated_functions.update(callee.with_callees())

    def function(self, old: Function) -> Function:
        was_naming = self.is_naming
        self.is_naming = old not in self._speculated_functions
        new = super().function(old)
        self.is_naming = was_naming
        return new

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op in self._branches:
            return self._flattened(op, operands[0])
        # A `reject` or a `check` must not fail in an arm that the source does not take.
        for guard in self._guards:
            if op.kind is Kind.REJECT:
                operands = [self.emit(Kind.AND, guard, operands[0])]
            elif op.kind is Kind.CHECK:
                operands = [self.emit(Kind.OR, self.emit(Kind.NOT, guard), operands[0])]
        return super().rewrite(op, operands)

    def _flattened(self, branch: Op, condition: Operand) -> list[Operand]:
        results: list[list[Operand]] = []
        guards = (condition, self.emit(Kind.NOT, condition))
        for arm, guard in zip(branch.regions, guards, strict=True):
            self._guards.append(guard)
            results.append(self.speculated(arm))
            self._guards.pop()
        return [self.emit(Kind.SELECT, condition, *pair) for pair in zip(*results, strict=True)]
