"""Decides tests on small scalars that are made of a few bits, by trying every case.

The machine cannot compare. But `T[a + 2*b]` or `digit == 3` is only a function of those bits. This
pass takes the IR, and replaces each such test by a decision tree of selections on the bits.
"""

from collections.abc import Mapping, Sequence

from ...fields import Field
from ...graphs import post_order
from ..building import Rewriter
from ..ir import Const, Function, Kind, Op, Operand, Type, Value

_MOST_BITS = 5
_TESTS = (Kind.BIT, Kind.EQUAL, Kind.GREATER)

_Case = Mapping[Operand, bool]
"""A value for each of some bits."""


def by_cases(main: Function, field: Field) -> Function:
    return _Cases(main, field).run()


class _Cases(Rewriter):
    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        is_test = op.kind in _TESTS and operands[0].type is Type.INTEGER
        if is_test and (bits := _steering_bits(operands)):
            return [self._decision_tree(op.kind, operands, bits, {})]
        return super().rewrite(op, operands)

    def _decision_tree(
        self, kind: Kind, operands: list[Operand], bits: list[Operand], case: _Case
    ) -> Operand:
        """The test's result as selections on `bits`, where `case` has decided the other bits."""
        if not bits:
            known: dict[Operand, Operand] = {}
            return self.emit(kind, *(self._value(operand, case, known) for operand in operands))
        bit, *rest = bits
        if_set = self._decision_tree(kind, operands, rest, {**case, bit: True})
        if_clear = self._decision_tree(kind, operands, rest, {**case, bit: False})
        if if_set == if_clear:
            return if_set
        return self.emit(Kind.SELECT, bit, if_set, if_clear)

    def _value(self, operand: Operand, case: _Case, known: dict[Operand, Operand]) -> Operand:
        """The constant that the operand folds to in this case. `known` has those found so far."""

        def used(value: Operand) -> list[Operand]:
            """The operands that give a value in this case; none if it is known."""
            if not isinstance(value, Value) or not value.op or value in known:
                return []
            if value.op.kind is Kind.SELECT:
                condition, if_set, if_clear = value.op.operands
                return [if_set if case[condition] else if_clear]
            return value.op.operands

        for value in post_order(operand, used):
            if isinstance(value, Value) and value.op and value not in known:
                parts = [known.get(part, part) for part in used(value)]
                is_selection = value.op.kind is Kind.SELECT
                known[value] = parts[0] if is_selection else self.emit(value.op.kind, *parts)
        return known.get(operand, operand)


def _steering_bits(operands: Sequence[Operand]) -> list[Operand] | None:
    """The conditions of the selections from which the operands are computed.

    The result is None if there are more than `_MOST_BITS`, or if the operands are not made of
    constants, sums, differences, products and selections alone. The search is depth-first, and the
    order in which it meets the bits shapes the decision tree.
    """
    bits: dict[Operand, None] = {}
    pending, seen = list(operands), set[Operand]()
    while pending:
        operand = pending.pop()
        if isinstance(operand, Const) or operand in seen:
            continue
        seen.add(operand)
        op = operand.op
        if not op or op.kind not in (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SELECT):
            return None
        if op.kind is Kind.SELECT:
            bits[op.operands[0]] = None
        pending += op.operands[-2:]
    return list(bits) if len(bits) <= _MOST_BITS else None
