"""Algebraic simplification and common subexpressions. No rule assumes that a value is non-zero."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..fields import BinaryField, Field
from .building import Rewriter
from .ir import (
    COMMUTATIVE,
    LOOPS,
    Block,
    Const,
    Function,
    Kind,
    Op,
    Operand,
    Timing,
    Type,
    Value,
    bit,
    carried,
    made_by,
)


def simplify(main: Function, field: Field) -> Function:
    return _Simplifier(main, field).run()


class _Simplifier(Rewriter):
    shares_field_work = True

    def __init__(self, main: Function, field: Field) -> None:
        super().__init__(main, field)
        self._reads = _reads_in(main)
        self._lone_negations = _lone_negations(main, self._reads)

    def emit(self, kind: Kind, *operands: Operand, detail: Any = None) -> Operand:
        if not self.in_ordered_block and not all(
            isinstance(operand, Const) for operand in operands
        ):
            if kind in COMMUTATIVE and isinstance(operands[0], Const):
                operands = operands[::-1]
            if simpler := self._simpler(kind, operands, detail):
                return simpler
        return super().emit(kind, *operands, detail=detail)

    def _simpler(self, kind: Kind, operands: Sequence[Operand], detail: Any) -> Operand | None:
        if pushed := self._into_choice(kind, operands, detail):
            return pushed
        match kind:
            case Kind.ADD:
                return self._sum(*operands)
            case Kind.SUB:
                return self._difference(*operands)
            case Kind.MUL:
                return self._product(*operands)
            case Kind.POWER:
                return self._power(operands[0], detail)
            case Kind.SELECT:
                return self._selection(*operands)
            case Kind.NOT:
                return _negated_bit(operands[0])
            case Kind.AND | Kind.OR | Kind.XOR:
                return self._logic(kind, *operands)
            case Kind.EQUAL | Kind.GREATER if operands[0] == operands[1]:
                return bit(kind is Kind.EQUAL)
            case _:
                return None

    def _into_choice(self, kind: Kind, operands: Sequence[Operand], detail: Any) -> Operand | None:
        """f(select(c, K1, K2), K) is select(c, f(K1, K), f(K2, K)), which folds."""
        unknown = [operand for operand in operands if isinstance(operand, Value)]
        choice = made_by(unknown[0], Kind.SELECT) if len(unknown) == 1 else None
        if kind is Kind.SELECT or not choice:
            return None
        condition, *constants = choice.operands
        if not all(isinstance(constant, Const) for constant in constants):
            return None
        cases = [[k if x is unknown[0] else x for x in operands] for k in constants]
        folded = [self.emit(kind, *case, detail=detail) for case in cases]
        return self.emit(Kind.SELECT, condition, *folded)

    def _sum(self, a: Operand, b: Operand) -> Operand | None:
        if _is(b, 0):
            return a
        if a == b and a.type is Type.FIELD and isinstance(self.field, BinaryField):
            return Const(a.type, 0)
        if isinstance(b, Const) and (inner := _with_constant(a, Kind.ADD)):
            return self.emit(Kind.ADD, inner[0], self.emit(Kind.ADD, inner[1], b))
        for kept, other in ((a, b), (b, a)):
            if negated := _negated(other):
                return self.emit(Kind.SUB, kept, negated)
        return None

    def _difference(self, a: Operand, b: Operand) -> Operand | None:
        if a == b:
            return Const(a.type, 0)
        if a.type is Type.FIELD and isinstance(self.field, BinaryField):
            return self.emit(Kind.ADD, a, b)
        if isinstance(b, Const):
            return self.emit(Kind.ADD, a, self._minus(b))
        if negated := _negated(b):
            return self.emit(Kind.ADD, a, negated)
        if _is(a, 0) and (inner := made_by(b, Kind.SUB)):
            return self.emit(Kind.SUB, *inner.operands[::-1])
        return None

    def _product(self, a: Operand, b: Operand) -> Operand | None:
        if _is(b, 0) or _is(b, 1):
            return b if _is(b, 0) else a
        if isinstance(b, Const) and (inner := _with_constant(a, Kind.MUL)):
            return self.emit(Kind.MUL, inner[0], self.emit(Kind.MUL, inner[1], b))
        if (first := _negated(a)) and (
            second := self._minus(b) if isinstance(b, Const) else _negated(b)
        ):
            return self.emit(Kind.MUL, first, second)
        return None

    def _power(self, base: Operand, exponent: int) -> Operand | None:
        if exponent in (0, 1):
            return base if exponent else Const(Type.FIELD, 1)
        if exponent == 2:
            return self.emit(Kind.MUL, base, base)
        if exponent < -1:  # so that 1/Z, 1/Z^2 and 1/Z^3 share one inversion
            return self.emit(Kind.POWER, self.emit(Kind.POWER, base, detail=-1), detail=-exponent)
        if exponent == -1 and (root := _as_power(base)):
            return self.emit(Kind.POWER, root[0], detail=-root[1])
        return None

    def _selection(self, condition: Operand, a: Operand, b: Operand) -> Operand | None:
        if opposite := _negated_bit(condition):
            return self.emit(Kind.SELECT, opposite, b, a)
        known = _given(a, condition, True), _given(b, condition, False)
        if known != (a, b):
            return self.emit(Kind.SELECT, condition, *known)
        if a == b:
            return a
        if a.type is Type.BIT and isinstance(a, Const) and isinstance(b, Const):
            return condition if a.value else self.emit(Kind.NOT, condition)
        return None

    def _logic(self, kind: Kind, a: Operand, b: Operand) -> Operand | None:
        if a == b:
            return bit(0) if kind is Kind.XOR else a
        if isinstance(b, Const):
            if kind is Kind.XOR:
                return self.emit(Kind.NOT, a) if b.value else a
            return a if b.value == (kind is Kind.AND) else b
        for kept, other in ((a, b), (b, a)) if kind is Kind.XOR else ():
            if opposite := _negated_bit(other):
                return self.emit(Kind.NOT, self.emit(Kind.XOR, kept, opposite))
            if (inner := made_by(other, Kind.XOR)) and kept in inner.operands:
                return inner.operands[inner.operands[0] == kept]
        return None

    def _minus(self, constant: Const) -> Operand:
        return self.emit(Kind.SUB, Const(constant.type, 0), constant)

    def swap(self, condition: Operand, a: Operand, b: Operand) -> Sequence[Operand]:
        if self.in_ordered_block:
            return super().swap(condition, a, b)
        if a == b:
            return a, b
        if opposite := _negated_bit(condition):
            return self.swap(opposite, b, a)
        if (earlier := made_by(a, Kind.SWAP)) and b in earlier.results:
            first_condition, x, y = earlier.operands
            x, y = (x, y) if a is earlier.results[0] else (y, x)
            return self.swap(self.emit(Kind.XOR, first_condition, condition), x, y)
        return super().swap(condition, a, b)

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is Kind.CALL:
            callee = self.function(op.detail)
            return self.shared(op.kind, operands, [result.type for result in op.results], callee)
        if op.kind is Kind.MUL and not op.is_ordered and (product := self._sign_last(op, operands)):
            return [product]
        if self._is_further_step(op, operands):
            return self.shared(op.kind, operands, [Type.INTEGER])
        if op.kind is Kind.REJECT and self._merges_into_earlier(operands[0]):
            return []
        if op.kind is Kind.IF and isinstance(operands[0], Value):
            return self._branch(op, operands[0])
        if op.kind in LOOPS:
            return self._loop(op, operands)
        return super().rewrite(op, operands)

    def _is_further_step(self, op: Op, operands: list[Operand]) -> bool:
        """Whether it adds a constant to an integer that is such a sum itself, and is needed too.

        Adding the two constants first would save nothing, and take a slot for their sum.
        """
        if op.kind is not Kind.ADD or op.results[0].type is not Type.INTEGER:
            return False
        is_step = isinstance(operands[1], Const) and _with_constant(operands[0], Kind.ADD)
        return bool(is_step) and not _is(operands[1], 0) and self._reads[op.operands[0]] > 1

    def _sign_last(self, product: Op, operands: list[Operand]) -> Operand | None:
        """(-a) * b is -(a * b), whose sign a later sum may absorb."""
        for old, other in zip(product.operands, operands[::-1], strict=True):
            absorbs_it = isinstance(other, Const) or _negated(other)
            if old in self._lone_negations and not absorbs_it and (negated := _negated(old)):
                unsigned = self.emit(Kind.MUL, *self.replaced([negated]), other)
                return self.emit(Kind.SUB, Const(old.type, 0), unsigned)
        return None

    def _merges_into_earlier(self, condition: Operand) -> bool:
        """Of two upper limits on one value, only the lower is tested, in the earlier place."""
        if condition == bit(0):
            return True
        if self.in_ordered_block or not (limit := _upper_limit(condition)):
            return False
        for place in reversed(range(len(self.ops))):
            earlier = self.ops[place]
            if earlier.regions or earlier.is_ordered:
                break
            other = _upper_limit(earlier.operands[0]) if earlier.kind is Kind.REJECT else None
            if other and other[0] is limit[0]:
                exceeds = Value(Type.BIT)
                test = Op(Kind.GREATER, [limit[0], min(limit[1], other[1])], [exceeds], self.span)
                self.ops[place : place + 1] = test, Op(Kind.REJECT, [exceeds], [], self.span)
                return True
        return False

    def _branch(self, op: Op, condition: Operand) -> Sequence[Operand]:
        regions = [self.block(region) for region in op.regions]
        pairs = list(zip(*(region.results for region in regions), strict=True))
        if op.detail is Timing.BALANCED and not any(region.ops for region in regions):
            return [self.emit(Kind.SELECT, condition, *pair) for pair in pairs]
        results = self.append(
            op.kind, [condition], [r.type for r in op.results], op.detail, regions
        )
        return [a if a == b else result for result, (a, b) in zip(results, pairs, strict=True)]

    def _loop(self, op: Op, firsts: list[Operand]) -> Sequence[Operand]:
        """A value that every round hands on unchanged is read from outside the loop."""
        (body,) = op.regions
        params = [Value(param.type, param.name) for param in body.params]
        leading = len(params) - len(firsts)
        fixed = [following in (first, current) for first, current, following, _ in carried(op)]
        inside = params[:leading] + _either(fixed, firsts, params[leading:])
        region: Block = self.region(params, lambda: self.splice(body, inside))
        results = self.append(op.kind, firsts, [r.type for r in op.results], op.detail, [region])
        return _either(fixed, firsts, results)


def _blocks_in(main: Function) -> list[Block]:
    bodies = [function.body for function in main.with_callees()]
    return bodies + [region for op in main.walk() for region in op.regions]


def _reads_in(main: Function) -> Counter[Operand]:
    reads = Counter(operand for op in main.walk() for operand in op.operands)
    reads.update(result for block in _blocks_in(main) for result in block.results)
    return reads


def _lone_negations(main: Function, reads: Counter[Operand]) -> set[Operand]:
    """Negations with one reader, in their own block: moving them can add no work."""
    lone: set[Operand] = set()
    for block in _blocks_in(main):
        negations = {r for op in block.ops for r in op.results if reads[r] == 1 and _negated(r)}
        lone.update(x for op in block.ops for x in op.operands if x in negations)
    return lone


def _either(
    mask: list[bool], if_set: Sequence[Operand], others: Sequence[Operand]
) -> list[Operand]:
    return [a if chosen else b for chosen, a, b in zip(mask, if_set, others, strict=True)]


def _is(operand: Operand, value: int) -> bool:
    return isinstance(operand, Const) and operand.value == value


def _with_constant(operand: Operand, kind: Kind) -> tuple[Operand, Const] | None:
    op = made_by(operand, kind)
    return (op.operands[0], op.operands[1]) if op and isinstance(op.operands[1], Const) else None


def _upper_limit(condition: Operand) -> tuple[Operand, Const] | None:
    return _with_constant(condition, Kind.GREATER)


def _negated(operand: Operand) -> Operand | None:
    op = made_by(operand, Kind.SUB)
    return op.operands[1] if op and _is(op.operands[0], 0) else None


def _negated_bit(operand: Operand) -> Operand | None:
    op = made_by(operand, Kind.NOT)
    return op.operands[0] if op else None


def _as_power(operand: Operand) -> tuple[Operand, int] | None:
    if (square := made_by(operand, Kind.MUL)) and square.operands[0] is square.operands[1]:
        return square.operands[0], 2
    power = made_by(operand, Kind.POWER)
    return (power.operands[0], power.detail) if power else None


def _given(operand: Operand, condition: Operand, truth: bool) -> Operand:
    """What `operand` is where the condition is known."""
    if (inner := made_by(operand, Kind.SELECT)) and inner.operands[0] == condition:
        return inner.operands[1 if truth else 2]
    if (inner := made_by(operand, Kind.SWAP)) and inner.operands[0] == condition:
        return inner.operands[1 + ((operand is inner.results[0]) == truth)]
    return operand
