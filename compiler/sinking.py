"""Moves selections past the arithmetic that treats both their outcomes alike.

Suppose that (x, y) is (a, b), swapped by a condition c. Then:

- x*y equals a*b whatever c is, and needs no selection. Such a value is *invariant*.
- If both x^2 and y^2 are computed, they can be selected from a^2 and b^2, so the selection moves
  past the squarings. Such values are *mirrored*.

A ladder's differential addition then needs no selection at all, and its doubling only two.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ..fields import Field
from ..graphs import post_order
from .building import Rewriter
from .ir import COMMUTATIVE, Block, Function, Kind, Op, Operand, Value, choice_of, made_by

_ARITHMETIC = (Kind.ADD, Kind.SUB, Kind.MUL)


def sink_selections(main: Function, field: Field) -> Function:
    """Gives a copy with the selections sunk. Those left unused stay, for `deadcode.py`."""
    return _Sinker(main, field).run()


def count_selections(main: Function) -> int:
    """The number of results of selections and swaps that are used."""
    used = {operand for op in main.walk() for operand in op.operands}
    for op in main.walk():
        for region in op.regions:
            used.update(region.results)
    choices = (op for op in main.walk() if op.kind in (Kind.SELECT, Kind.SWAP))
    return sum(len(used.intersection(op.results)) for op in choices)


class _Cases(NamedTuple):
    """What a value is for each outcome of a condition: an operand, or a value number."""

    condition: Operand
    if_set: Hashable
    if_clear: Hashable


class _Symmetries:
    """Value numbering of one block's arithmetic, once for each outcome of a condition."""

    def __init__(self, block: Block) -> None:
        self.cases: dict[Operand, _Cases] = {}
        """The values that depend on the outcome of one condition."""
        self.invariant: dict[Operand, Operand] = {}
        """The values that are the same for both outcomes, each with its condition."""
        self._numbers: dict[Hashable, int] = {}
        for op in block.ops:
            for result in op.results:
                if choice := choice_of(result):
                    self.cases[result] = _Cases(*choice)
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
        """Classifies the result of an operation whose operands depend on just one condition."""
        conditions = {self.cases[x].condition for x in op.operands if x in self.cases}
        if len(conditions) != 1:
            return
        cases = _Cases(conditions.pop(), self._number(op, True), self._number(op, False))
        if cases.if_set == cases.if_clear:
            self.invariant[op.results[0]] = cases.condition
        else:
            self.cases[op.results[0]] = cases

    def _number(self, op: Op, truth: bool) -> int:
        """The value number of an operation's result, for one outcome of its condition."""

        def name(operand: Operand) -> Hashable:
            if cases := self.cases.get(operand):
                return cases.if_set if truth else cases.if_clear
            return operand

        a, b = op.operands
        key: Hashable = op.kind, name(a), name(b)
        if op.kind is Kind.MUL and a is b and (difference := made_by(a, Kind.SUB)):
            # (x - y)^2 is (y - x)^2.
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
            (result,) = op.results
            symmetries = self._symmetries
            if result in symmetries.invariant:
                return [self._computed(op, False)]
            if symmetries.is_mirrored(result):
                condition = self.replacement_of(symmetries.cases[result].condition)
                outcomes = self._value(result, True), self._value(result, False)
                return [self.emit(Kind.SELECT, condition, *outcomes)]
        return super().rewrite(op, operands)

    def _computed(self, op: Op, truth: bool) -> Operand:
        """Emits an operation on what its operands are for one outcome of their condition."""
        return self.emit(op.kind, *(self._value(operand, truth) for operand in op.operands))

    def _value(self, old: Operand, truth: bool) -> Operand:
        """The new operand for what an old one is for one outcome of its condition."""
        if not isinstance(old, Value) or not old.op or old not in self._symmetries.cases:
            return self.replacement_of(old)
        if choice := choice_of(old):
            return self.replacement_of(choice.given(truth))
        if (old, truth) not in self._given:
            for value in post_order(old, lambda value: self._uncomputed_operands(value, truth)):
                assert value.op
                self._given[value, truth] = self._computed(value.op, truth)
        return self._given[old, truth]

    def _uncomputed_operands(self, value: Value, truth: bool) -> list[Value]:
        """The operands of `value` that must still be computed for this outcome of the condition."""
        assert value.op
        cases = self._symmetries.cases
        dependent = (x for x in value.op.operands if isinstance(x, Value) and x in cases)
        return [x for x in dependent if not choice_of(x) and (x, truth) not in self._given]
