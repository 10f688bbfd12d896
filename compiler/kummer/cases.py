"""Decides tests on small scalars that are made of a few bits, by trying every case.

The machine cannot compare. But `T[a + 2*b]` or `digit == 3` is only a function of those bits.
"""

from collections.abc import Mapping, Sequence

from ...fields import Field
from ..building import Rewriter
from ..ir import Const, Function, Kind, Op, Operand, Type, Value

_MOST_BITS = 5
_TESTS = (Kind.BIT, Kind.EQUAL, Kind.GREATER)


def by_cases(main: Function, field: Field) -> Function:
    return _Cases(main, field).run()


class _Cases(Rewriter):
    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        is_test = op.kind in _TESTS and operands[0].type is Type.INTEGER
        if is_test and (bits := _steering_bits(operands)):
            return [self._tree(op.kind, operands, bits, {})]
        return super().rewrite(op, operands)

    def _tree(
        self, kind: Kind, operands: list[Operand], bits: list[Operand], case: Mapping[Operand, bool]
    ) -> Operand:
        if not bits:
            known: dict[Operand, Operand] = {}
            return self.emit(kind, *(self._value(operand, case, known) for operand in operands))
        arms = [self._tree(kind, operands, bits[1:], {**case, bits[0]: b}) for b in (True, False)]
        return arms[0] if arms[0] == arms[1] else self.emit(Kind.SELECT, bits[0], *arms)

    def _value(
        self, operand: Operand, case: Mapping[Operand, bool], known: dict[Operand, Operand]
    ) -> Operand:
        if isinstance(operand, Value) and (op := operand.op) and operand not in known:
            if op.kind is Kind.SELECT:
                known[operand] = self._value(op.operands[2 - case[op.operands[0]]], case, known)
            else:
                parts = (self._value(part, case, known) for part in op.operands)
                known[operand] = self.emit(op.kind, *parts)
        return known.get(operand, operand)


def _steering_bits(operands: Sequence[Operand]) -> list[Operand] | None:
    """None unless the operands depend on a few selections, and on nothing else."""
    bits: dict[Operand, None] = {}
    pending, seen = list(operands), set[Operand]()
    while pending:
        if isinstance(operand := pending.pop(), Const) or operand in seen:
            continue
        seen.add(operand)
        if not operand.op or operand.op.kind not in (Kind.ADD, Kind.SUB, Kind.MUL, Kind.SELECT):
            return None
        *conditions, a, b = operand.op.operands
        bits |= dict.fromkeys(conditions)
        pending += a, b
    return list(bits) if len(bits) <= _MOST_BITS else None
