"""The pass `flags`: lowers bits for a machine that has no logic on them, and at most a flag.

Afterwards a value of type BIT is the result of a single test, perhaps negated, and is used only as
a condition. Any other bit is stored in memory, as the integer 0 or 1. AND, OR and swaps become
selections: for example, `a and b` becomes `select(a, b, 0)`.
"""

from collections.abc import Sequence

from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .deadcode import remove_dead_code
from .ir import Block, Const, Function, Kind, Op, Operand, Type, Value, integer, made_by
from .plan import Plan


def lower_bits(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    return remove_dead_code(_Flags(main, field, traits).run(), keep_field_work=not plan.optimises)


def _stored_type(type: Type) -> Type:
    return Type.INTEGER if type is Type.BIT else type


class _Flags(Rewriter):
    def __init__(self, main: Function, field: Field, traits: Traits) -> None:
        super().__init__(main, field)
        self._operations = traits.operations

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        match op.kind, operands:
            case Kind.SELECT, [condition, a, b]:
                return [self._select(condition, a, b)]
            case Kind.SWAP, [condition, a, b]:
                return [self._select(condition, b, a), self._select(condition, a, b)]
            case Kind.AND, [a, b]:
                return [self._select(a, b, integer(0))]
            case Kind.OR, [a, b]:
                return [self._select(a, integer(1), b)]
            case Kind.XOR, [a, b]:
                return [self._xor(a, b)]
            case ((Kind.NOT | Kind.REJECT | Kind.CHECK), [condition]):
                return super().rewrite(op, [self._test(condition)])
            case Kind.IF, [condition]:
                return self._structured(op, [self._test(condition)])
            case ((Kind.LOOP | Kind.REPEAT), _):
                return self._structured(op, list(map(self._stored, operands)))
            case _:
                return super().rewrite(op, operands)

    def _structured(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        """Copies an `if` or a loop, with integers for the bits that enter and leave it."""
        if op.kind is Kind.IF and isinstance(operands[0], Const):
            return super().rewrite(op, operands)
        regions = [self._region(region, len(op.results)) for region in op.regions]
        types = [_stored_type(result.type) for result in op.results]
        return self.append(op.kind, operands, types, op.detail, regions)

    def _region(self, old: Block, value_count: int) -> Block:
        """Copies a region. A result beyond the first `value_count` is a loop's condition."""
        params = [Value(_stored_type(param.type), param.name) for param in old.params]

        def fill() -> list[Operand]:
            results = self.splice(old, params)
            values = [self._stored(result) for result in results[:value_count]]
            conditions = [self._test(result) for result in results[value_count:]]
            return values + conditions

        return self.region(params, fill)

    def _xor(self, a: Operand, b: Operand) -> Operand:
        if operations.WORD_XOR in self._operations:
            return self.emit(Kind.WORD_XOR, self._stored(a), self._stored(b))
        if operations.EQUAL in self._operations:
            return self.emit(Kind.NOT, self.emit(Kind.EQUAL, self._stored(a), self._stored(b)))
        return self._select(a, self._select(b, integer(0), integer(1)), b)

    def _select(self, condition: Operand, a: Operand, b: Operand) -> Operand:
        """Selects between two values in stored form, by a test that is not negated."""
        condition, a, b = self._test(condition), self._stored(a), self._stored(b)
        while negation := made_by(condition, Kind.NOT):
            condition, a, b = negation.operands[0], b, a
        return self.emit(Kind.SELECT, condition, a, b)

    def _test(self, bit: Operand) -> Operand:
        """A bit in the form of a condition."""
        return bit if bit.type is Type.BIT else self.emit(Kind.IS_SET, bit)

    def _stored(self, value: Operand) -> Operand:
        """A value in the form that memory can hold: a bit becomes the integer 0 or 1."""
        if test := made_by(value, Kind.IS_SET):
            return test.operands[0]
        return self._select(value, integer(1), integer(0)) if value.type is Type.BIT else value
