"""Moves selections past the arithmetic that treats both their outcomes alike.

After a swap, a formula often does the same to both values, or combines them in a way that does not
depend on their order. Then it can work on the values as they were, and select only where it must.
A ladder's differential addition needs no selection at all, and its doubling only two.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ..fields import Field
from .building import Rewriter
from .ir import COMMUTATIVE, Block, Function, Kind, Op, Operand, Value, made_by

_ARITHMETIC = (Kind.ADD, Kind.SUB, Kind.MUL)


def sink_selections(main: Function, field: Field) -> Function:
    """Leaves the selections that are no longer needed for `deadcode` to remove."""
    return _Sinker(main, field).run()


def count_selections(main: Function) -> int:
    used = {operand for op in main.walk() for operand in op.operands}
    used.update(result for op in main.walk() for region in op.regions for result in region.results)
    choices = (op for op in main.walk() if op.kind in (Kind.SELECT, Kind.SWAP))
    return sum(result in used for op in choices for result in op.results)


class _Cases(NamedTuple):
    """What a value is for each outcome of a condition. Equal computations have equal names."""

    condition: Operand
    if_set: Hashable
    if_clear: Hashable


def _choices(value: Operand) -> tuple[Operand, Operand, Operand] | None:
    """The condition, and the operands that a selection or a swap takes if it is set and clear."""
    if op := made_by(value, Kind.SELECT):
        return op.operands[0], op.operands[1], op.operands[2]
    if op := made_by(value, Kind.SWAP):
        condition, a, b = op.operands
        return (condition, b, a) if value is op.results[0] else (condition, a, b)
    return None


class _Symmetries:
    """Finds the operations of one block that need not know the outcome of their condition."""

    def __init__(self, block: Block) -> None:
        self.cases: dict[Operand, _Cases] = {}
        self.invariant: dict[Operand, Operand] = {}
        """The values that are the same for both outcomes, each with its condition."""
        self._numbers: dict[Hashable, int] = {}
        for op in block.ops:
            for result in op.results:
                if choices := _choices(result):
                    self.cases[result] = _Cases(*choices)
            if op.kind in _ARITHMETIC and not op.is_ordered:
                self._follow(op)
        self._computed = set(self.cases.values())

    def is_mirrored(self, value: Value) -> bool:
        """Whether the block also computes what the value would be for the other outcome."""
        if value not in self.cases:
            return False
        condition, if_set, if_clear = self.cases[value]
        return _Cases(condition, if_clear, if_set) in self._computed

    def _follow(self, op: Op) -> None:
        conditions = {self.cases[x].condition for x in op.operands if x in self.cases}
        if len(conditions) != 1:
            return
        cases = _Cases(conditions.pop(), self._number(op, True), self._number(op, False))
        if cases.if_set == cases.if_clear:
            self.invariant[op.results[0]] = cases.condition
        else:
            self.cases[op.results[0]] = cases

    def _number(self, op: Op, truth: bool) -> int:
        def name(operand: Operand) -> Hashable:
            if cases := self.cases.get(operand):
                return cases.if_set if truth else cases.if_clear
            return operand

        a, b = op.operands
        key: Hashable = op.kind, name(a), name(b)
        if op.kind is Kind.MUL and a is b and (difference := made_by(a, Kind.SUB)):
            key = "squared difference", frozenset(map(name, difference.operands))
        elif op.kind in COMMUTATIVE:
            key = op.kind, frozenset((name(a), name(b)))
        return self._numbers.setdefault(key, len(self._numbers))


class _Sinker(Rewriter):
    shares_field_work = True

    def __init__(self, main: Function, field: Field) -> None:
        super().__init__(main, field)
        self._symmetries = _Symmetries(Block([], [], []))
        self._given: dict[tuple[Operand, bool], Operand] = {}

    def block(self, old: Block) -> Block:
        outer, self._symmetries = self._symmetries, _Symmetries(old)
        block = super().block(old)
        self._symmetries = outer
        return block

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind in _ARITHMETIC:
            (result,), symmetries = op.results, self._symmetries
            if result in symmetries.invariant:
                return [self._computed(op, False)]
            if symmetries.is_mirrored(result):
                (condition,) = self.replaced([symmetries.cases[result].condition])
                outcomes = self._value(result, True), self._value(result, False)
                return [self.emit(Kind.SELECT, condition, *outcomes)]
        return super().rewrite(op, operands)

    def _computed(self, op: Op, truth: bool) -> Operand:
        return self.emit(op.kind, *(self._value(operand, truth) for operand in op.operands))

    def _value(self, old: Operand, truth: bool) -> Operand:
        """What it is for that outcome of its condition."""
        if not isinstance(old, Value) or not old.op or old not in self._symmetries.cases:
            return self.replaced([old])[0]
        if choices := _choices(old):
            return self.replaced([choices[1 if truth else 2]])[0]
        if (old, truth) not in self._given:
            self._given[old, truth] = self._computed(old.op, truth)
        return self._given[old, truth]
