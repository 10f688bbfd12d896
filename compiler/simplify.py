"""Algebraic simplification and common-subexpression elimination.

It takes a function, and gives a copy in which each operation has been tried against local rules as
it is emitted. Constants go to the right of commutative operations, negations move to where a sum
absorbs them, and swaps of swaps merge. What the rules make useless stays, for `deadcode.py`.

No rule assumes that a value is non-zero, and none touches an ordered operation.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..fields import BinaryField, Field
from .building import Rewriter
from .ir import (
    COMMUTATIVE,
    LOOPS,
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
    choice_of,
    made_by,
    types_of,
)


def simplify(main: Function, field: Field) -> Function:
    return _Simplifier(main, field).run()


class _Simplifier(Rewriter):
    """The rules. Each gives a simpler operand for an operation, or None if it knows none."""

    shares_field_work = True

    def __init__(self, main: Function, field: Field) -> None:
        super().__init__(main, field)
        self._reads = _reads_in(main)
        self._lone_negations = _lone_negations(main, self._reads)

    def emit(self, kind: Kind, *operands: Operand, detail: Any = None) -> Operand:
        is_constant = all(isinstance(operand, Const) for operand in operands)
        if not self.in_ordered_block and not is_constant:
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
            case Kind.AND:
                return self._and(*operands)
            case Kind.OR:
                return self._or(*operands)
            case Kind.XOR:
                return self._xor(*operands)
            case Kind.EQUAL | Kind.GREATER if operands[0] == operands[1]:
                return bit(kind is Kind.EQUAL)
            case _:
                return None

    def _into_choice(self, kind: Kind, operands: Sequence[Operand], detail: Any) -> Operand | None:
        """Turns f(select(c, K1, K2), K) into select(c, f(K1, K), f(K2, K)), which folds."""
        unknowns = [operand for operand in operands if isinstance(operand, Value)]
        if kind is Kind.SELECT or len(unknowns) != 1:
            return None
        selection = made_by(unknowns[0], Kind.SELECT)
        if selection is None:
            return None
        condition, *outcomes = selection.operands
        if not all(isinstance(outcome, Const) for outcome in outcomes):
            return None
        folded: list[Operand] = []
        for outcome in outcomes:
            constants = [outcome if operand is unknowns[0] else operand for operand in operands]
            folded.append(self.emit(kind, *constants, detail=detail))
        return self.emit(Kind.SELECT, condition, *folded)

    def _sum(self, a: Operand, b: Operand) -> Operand | None:
        if _is(b, 0):
            return a
        if a == b and a.type is Type.FIELD and isinstance(self.field, BinaryField):
            return Const(a.type, 0)
        if isinstance(b, Const) and (inner := _with_constant(a, Kind.ADD)):
            return self.emit(Kind.ADD, inner.value, self.emit(Kind.ADD, inner.constant, b))
        for one, other in ((a, b), (b, a)):
            if negated := _negated(other):
                return self.emit(Kind.SUB, one, negated)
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
        if _is(b, 0):
            return b
        if _is(b, 1):
            return a
        if isinstance(b, Const) and (inner := _with_constant(a, Kind.MUL)):
            return self.emit(Kind.MUL, inner.value, self.emit(Kind.MUL, inner.constant, b))
        if minus_a := _negated(a):
            minus_b = self._minus(b) if isinstance(b, Const) else _negated(b)
            if minus_b:
                return self.emit(Kind.MUL, minus_a, minus_b)
        return None

    def _power(self, base: Operand, exponent: int) -> Operand | None:
        if exponent == 0:
            return Const(Type.FIELD, 1)
        if exponent == 1:
            return base
        if exponent == 2:
            return self.emit(Kind.MUL, base, base)
        if exponent < -1:  # so that 1/Z, 1/Z^2 and 1/Z^3 share one inversion
            return self.emit(Kind.POWER, self.emit(Kind.POWER, base, detail=-1), detail=-exponent)
        if exponent == -1 and (power := _as_power(base)):
            root, inner_exponent = power
            return self.emit(Kind.POWER, root, detail=-inner_exponent)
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

    def _and(self, a: Operand, b: Operand) -> Operand | None:
        if isinstance(b, Const):
            return a if b.value else b
        return a if a == b else None

    def _or(self, a: Operand, b: Operand) -> Operand | None:
        if isinstance(b, Const):
            return b if b.value else a
        return a if a == b else None

    def _xor(self, a: Operand, b: Operand) -> Operand | None:
        if a == b:
            return bit(0)
        if isinstance(b, Const):
            return self.emit(Kind.NOT, a) if b.value else a
        for one, other in ((a, b), (b, a)):
            if opposite := _negated_bit(other):
                return self.emit(Kind.NOT, self.emit(Kind.XOR, one, opposite))
            if inner := made_by(other, Kind.XOR):  # x xor (x xor y) is y
                left, right = inner.operands
                if one == left:
                    return right
                if one == right:
                    return left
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
            if a is not earlier.results[0]:
                x, y = y, x
            return self.swap(self.emit(Kind.XOR, first_condition, condition), x, y)
        return super().swap(condition, a, b)

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is Kind.CALL:
            callee = self.function(op.detail)
            return self.shared(op.kind, operands, types_of(op.results), callee)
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
        """Whether `op` is (x + K1) + K2 on integers, where x + K1 has another reader too.

        Adding the two constants first would then save nothing, and take a slot for their sum.
        """
        if op.kind is not Kind.ADD or op.results[0].type is not Type.INTEGER:
            return False
        base, step = operands
        if not isinstance(step, Const) or step.value == 0:
            return False
        return _with_constant(base, Kind.ADD) is not None and self._reads[op.operands[0]] > 1

    def _sign_last(self, product: Op, operands: list[Operand]) -> Operand | None:
        """Turns (-a) * b into -(a * b), whose sign a later sum may absorb."""
        for old, other in zip(product.operands, operands[::-1], strict=True):
            absorbs_it = isinstance(other, Const) or _negated(other)
            if old in self._lone_negations and not absorbs_it and (negated := _negated(old)):
                unsigned = self.emit(Kind.MUL, self.replacement_of(negated), other)
                return self.emit(Kind.SUB, Const(old.type, 0), unsigned)
        return None

    def _merges_into_earlier(self, condition: Operand) -> bool:
        """Tries to do without a `reject` on this condition, and says whether that succeeded.

        `reject if x > 9` followed by `reject if x > 5` becomes one test, x > 5, where the first
        stood. A `reject` whose condition is always false is dropped.
        """
        if condition == bit(0):
            return True
        limit = _with_constant(condition, Kind.GREATER)
        if self.in_ordered_block or limit is None:
            return False
        for place in reversed(range(len(self.ops))):
            earlier = self.ops[place]
            if earlier.regions or earlier.is_ordered:
                break
            if earlier.kind is not Kind.REJECT:
                continue
            other = _with_constant(earlier.operands[0], Kind.GREATER)
            if other and other.value is limit.value:
                exceeds = Value(Type.BIT)
                lower = min(limit.constant, other.constant)
                test = Op(Kind.GREATER, [limit.value, lower], [exceeds], self.span)
                self.ops[place : place + 1] = test, Op(Kind.REJECT, [exceeds], [], self.span)
                return True
        return False

    def _branch(self, op: Op, condition: Operand) -> Sequence[Operand]:
        """Copies an `if`. Where both arms give the same operand, that operand replaces the result.

        A balanced `if` whose arms compute nothing becomes selections.
        """
        regions = [self.block(region) for region in op.regions]
        pairs = list(zip(*(region.results for region in regions), strict=True))
        if op.detail is Timing.BALANCED and not any(region.ops for region in regions):
            return [self.emit(Kind.SELECT, condition, *pair) for pair in pairs]
        results = self.append(op.kind, [condition], types_of(op.results), op.detail, regions)
        return [a if a == b else result for result, (a, b) in zip(results, pairs, strict=True)]

    def _loop(self, op: Op, firsts: list[Operand]) -> Sequence[Operand]:
        """Copies a loop. A carried value that no round changes is replaced by its initial value."""
        (body,) = op.regions
        params = body.fresh_params()
        index_count = len(params) - len(firsts)
        is_fixed = [each.following in (each.first, each.current) for each in carried(op)]
        arguments = params[:index_count] + _either(is_fixed, firsts, params[index_count:])
        region = self.region(params, lambda: self.splice(body, arguments))
        finals = self.append(op.kind, firsts, types_of(op.results), op.detail, [region])
        return _either(is_fixed, firsts, finals)


def _reads_in(main: Function) -> Counter[Operand]:
    """How often each operand is read, by an operation or as a block's result."""
    reads = Counter(operand for op in main.walk() for operand in op.operands)
    reads.update(result for block in main.blocks() for result in block.results)
    return reads


def _lone_negations(main: Function, reads: Counter[Operand]) -> set[Operand]:
    """The negations that have one reader, in their own block. Moving them can add no work."""
    lone: set[Operand] = set()
    for block in main.blocks():
        defined = {result for op in block.ops for result in op.results}
        for op in block.ops:
            lone.update(x for x in op.operands if x in defined and reads[x] == 1 and _negated(x))
    return lone


def _either(
    mask: list[bool], if_set: Sequence[Operand], others: Sequence[Operand]
) -> list[Operand]:
    """Takes each operand from `if_set` where the mask is true, and from `others` elsewhere."""
    return [a if chosen else b for chosen, a, b in zip(mask, if_set, others, strict=True)]


def _is(operand: Operand, value: int) -> bool:
    return isinstance(operand, Const) and operand.value == value


class _WithConstant(NamedTuple):
    value: Operand
    constant: Const


def _with_constant(operand: Operand, kind: Kind) -> _WithConstant | None:
    """The operands that define `operand`, if an operation of that kind has a constant second."""
    op = made_by(operand, kind)
    if op and isinstance(op.operands[1], Const):
        return _WithConstant(op.operands[0], op.operands[1])
    return None


def _negated(operand: Operand) -> Operand | None:
    """The x of an operand that is 0 - x, or None."""
    op = made_by(operand, Kind.SUB)
    return op.operands[1] if op and _is(op.operands[0], 0) else None


def _negated_bit(operand: Operand) -> Operand | None:
    """The x of an operand that is `not x`, or None."""
    op = made_by(operand, Kind.NOT)
    return op.operands[0] if op else None


def _as_power(operand: Operand) -> tuple[Operand, int] | None:
    """The base and the exponent of an operand that is a square or a power, or None."""
    if (square := made_by(operand, Kind.MUL)) and square.operands[0] is square.operands[1]:
        return square.operands[0], 2
    power = made_by(operand, Kind.POWER)
    return (power.operands[0], power.detail) if power else None


def _given(operand: Operand, condition: Operand, truth: bool) -> Operand:
    """What `operand` is where the condition is known to have that truth."""
    choice = choice_of(operand)
    return choice.given(truth) if choice and choice.condition == condition else operand
