"""Spells out powers as products, and products by small constants as sums where that is cheaper."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from ..fields import BinaryField, Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .chains import Chain, binary_chain, length, short_chain
from .ir import Const, Function, Kind, LoopCount, Modulus, Op, Operand, Timing, Type, Value, integer
from .plan import Plan

_LONG_CHAIN = 12
"""Products beyond which a loop or a subroutine may be worth its overhead."""
_LONG_RUN = 5
_SQUARINGS_A_ROUND = 4
_SMALL_POWERS = range(2, 1 << _LONG_RUN)

Operation = Callable[[Operand, Operand], Operand]


def reduce_strength(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    return _Strength(main, field, traits, plan).run()


def reduce_small_strength(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    """Spells out only what formulas are made of: small powers and multiples of field elements."""
    return _SmallStrength(main, field, traits, plan).run()


class _Strength(Rewriter):
    """A power is in the field, or modulo the `Modulus` that the methods are given."""

    def __init__(self, main: Function, field: Field, traits: Traits, plan: Plan) -> None:
        super().__init__(main, field)
        self._traits = traits
        self._plan = plan
        self._can_branch = operations.BRANCH in traits.operations
        self._uses = Counter(filter(None, map(_power_in, main.walk())))
        self._routines: dict[tuple[int, Modulus | None], Function] = {}

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if power := _power_in(op):
            return [self._power_or_call(operands[0], *power)]
        if op.kind is Kind.MUL:
            value, factor = sorted(operands, key=lambda operand: isinstance(operand, Const))
            if isinstance(factor, Const) and (multiple := self._multiple(value, factor)):
                return [multiple]
        return super().rewrite(op, operands)

    def _power_or_call(self, base: Operand, written: int, modulus: Modulus | None) -> Operand:
        if written == 0:
            return Const(Type.FIELD, 1)
        # It is never 0, so that 0 stays 0.
        exponent = written if modulus else (written - 1) % (self.field.size - 1) + 1
        is_shared = (
            self._uses[written, modulus] > 1
            and exponent.bit_length() > _LONG_CHAIN
            and not self.in_ordered_block
            and operations.CALL in self._traits.operations
            and self._plan.choose(
                ("share", written), (False, True), plain=False, fast=True, small=True
            )
        )
        if not is_shared:
            return self._power(base, exponent, modulus)
        if (exponent, modulus) not in self._routines:
            param = Value(base.type)
            body = self.region([param], lambda: [self._power(param, exponent, modulus)])
            self._routines[exponent, modulus] = Function("power", self.span, body)
        return self.append(Kind.CALL, [base], [base.type], self._routines[exponent, modulus])[0]

    def _power(self, base: Operand, exponent: int, modulus: Modulus | None) -> Operand:
        can_branch = self._can_branch
        times = partial(self.emit, Kind.MOD_MUL if modulus else Kind.MUL, detail=modulus)
        if can_branch and exponent.bit_length() + exponent.bit_count() > _LONG_CHAIN:
            ways = ("loop",) if self._traits.is_generic else ("chain", "loop")
            way = self._plan.choose(
                ("power", exponent), ways, plain="loop", fast="chain", small="loop"
            )
            if way == "loop":
                return self._square_and_multiply(base, exponent, times)
        chain = (
            short_chain(exponent)
            if self._plan.optimises or not can_branch
            else binary_chain(exponent)
        )
        return _follow(chain, base, times, partial(self._squarings, times))

    def _squarings(self, times: Operation, value: Operand, count: int) -> Operand:
        if count < _LONG_RUN:
            return _doubled(times, value, count)
        needs, question = {"subroutine": operations.SQUARINGS, "loop": operations.LOOP}, "squarings"
        ways = [*(way for way, need in needs.items() if need in self._traits.operations), "inline"]
        if value.type is not Type.FIELD:  # the subroutine squares in the field
            ways, question = [way for way in ways if way != "subroutine"], "squarings of residues"
        way = self._plan.choose(question, ways, plain=ways[0], fast=ways[0], small=ways[0])
        if way == "subroutine":
            return self.emit(Kind.SQUARINGS, value, detail=count)
        if way == "loop" and count > 2 * _SQUARINGS_A_ROUND:
            rounds, count = divmod(count, _SQUARINGS_A_ROUND)
            value = self._loop(value, rounds, lambda _, x: _doubled(times, x, _SQUARINGS_A_ROUND))
        return _doubled(times, value, count)

    def _square_and_multiply(self, base: Operand, exponent: int, times: Operation) -> Operand:
        """The exponent is public, so this branch leaks nothing."""

        def step(position: Value, value: Value) -> Operand:
            square = times(value, value)
            is_set = self.emit(Kind.BIT, integer(exponent), position)
            arms = [
                self.region([], lambda: [times(square, base)]),
                self.region([], lambda: [square]),
            ]
            return self.append(Kind.IF, [is_set], [base.type], Timing.PUBLIC, arms)[0]

        return self._loop(base, exponent.bit_length() - 1, step)

    def _loop(
        self, first: Operand, rounds: int, step: Callable[[Value, Value], Operand]
    ) -> Operand:
        index, value = Value(Type.INTEGER), Value(first.type)
        body = self.region([index, value], lambda: [step(index, value)])
        count = LoopCount(rounds - 1, -1, rounds)
        return self.append(Kind.LOOP, [first], [first.type], count, [body])[0]

    def _multiple(self, value: Operand, factor: Const) -> Operand | None:
        """`value` times `factor` by additions, or None if a product is better."""
        traits, times = self._traits, factor.value
        is_forced = (
            factor.type is Type.INTEGER and operations.INTEGER_PRODUCT not in traits.operations
        )
        if factor.type is Type.FIELD:
            if isinstance(self.field, BinaryField):
                return None
            times = min(times, times - self.field.size, key=abs)
        affordable = (traits.multiply_cycles - 1) // traits.add_cycles
        is_free = self._plan.optimises and not self.in_ordered_block
        if not is_forced and (not is_free or abs(times) > 1 << affordable):
            return None
        if times == 0:
            return Const(factor.type, 0)
        # |times| itself, or one more with a subtraction that also gives the sign for nothing.
        size = abs(times)
        direct, over = length(short_chain(size)) + (times < 0), length(short_chain(size + 1)) + 1
        if not is_forced and not self._is_worth(min(direct, over), affordable):
            return None
        chain = short_chain(size if direct <= over else size + 1)
        plus = partial(self.emit, Kind.ADD)
        total = _follow(chain, value, plus, partial(_doubled, plus))
        if direct > over:
            return self.emit(Kind.SUB, *((total, value) if times > 0 else (value, total)))
        return total if times > 0 else self.emit(Kind.SUB, Const(factor.type, 0), total)

    def _is_worth(self, additions: int, affordable: int) -> bool:
        """More than one addition is quicker than a product, but longer."""
        if additions <= 1 or additions > affordable:
            return additions <= affordable
        return self._plan.choose("multiples", (True, False), plain=False, fast=True, small=False)


class _SmallStrength(_Strength):
    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        is_small = op.kind is Kind.MUL or (op.kind is Kind.POWER and op.detail in _SMALL_POWERS)
        if is_small and op.results[0].type is Type.FIELD and not op.is_ordered:
            return super().rewrite(op, operands)
        return Rewriter.rewrite(self, op, operands)


def _power_in(op: Op) -> tuple[int, Modulus | None] | None:
    """The exponent and the modulus, if the operation is a power."""
    if op.kind is Kind.MOD_POWER:
        assert isinstance(op.operands[1], Const)
        return op.operands[1].value, op.detail
    return (op.detail, None) if op.kind is Kind.POWER else None


def _follow(
    chain: Chain, one: Operand, combine: Operation, double: Callable[[Operand, int], Operand]
) -> Operand:
    made, value = {1: one}, one
    for link in chain:
        value = double(made[link.base], link.doublings)
        value = combine(value, made[link.addend]) if link.addend else value
        made[link.value] = value
    return value


def _doubled(combine: Operation, value: Operand, count: int) -> Operand:
    for _ in range(count):
        value = combine(value, value)
    return value
