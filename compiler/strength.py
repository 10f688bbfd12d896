"""The pass `strength`: strength reduction of powers and of products by constants.

No target has an instruction for a power, so each becomes products: an addition chain, or a
square-and-multiply loop. A product by a small constant becomes sums, if that is cheaper or if the
target cannot multiply integers. Where the ways differ in size and speed, the plan chooses.
"""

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
"""The number of products beyond which a loop or a subroutine may be worth its overhead."""
_LONG_RUN = 5
"""A shorter run of squarings is always written out."""
_SQUARINGS_A_ROUND = 4
_SMALL_POWERS = range(2, 1 << _LONG_RUN)

Operation = Callable[[Operand, Operand], Operand]


def reduce_strength(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    return _Strength(main, field, traits, plan).run()


def reduce_small_strength(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    """Expands only what formulas are made of: small powers and multiples of field elements."""
    return _SmallStrength(main, field, traits, plan).run()


class _Strength(Rewriter):
    """Expands powers and multiples. A `modulus` of None stands for the field."""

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
        """Emits a power in place, or a call of the subroutine that all its uses share."""
        if written == 0:
            return Const(Type.FIELD, 1)
        exponent = written
        if modulus is None:
            # By Fermat's theorem. The reduced exponent is never 0, so that 0 stays 0.
            exponent = (written - 1) % (self.field.size - 1) + 1
        can_be_shared = (
            self._uses[written, modulus] > 1
            and exponent.bit_length() > _LONG_CHAIN
            and not self.in_ordered_block
            and operations.CALL in self._traits.operations
        )
        is_shared = can_be_shared and self._plan.choose(
            ("share", written), (False, True), plain=False, fast=True, small=True
        )
        if not is_shared:
            return self._power(base, exponent, modulus)
        if (exponent, modulus) not in self._routines:
            param = Value(base.type)
            body = self.region([param], lambda: [self._power(param, exponent, modulus)])
            self._routines[exponent, modulus] = Function("power", self.span, body)
        return self.append(Kind.CALL, [base], [base.type], self._routines[exponent, modulus])[0]

    def _power(self, base: Operand, exponent: int, modulus: Modulus | None) -> Operand:
        """Emits a power with a positive exponent, as a loop or as a chain."""
        times = partial(self.emit, Kind.MOD_MUL if modulus else Kind.MUL, detail=modulus)
        if self._can_branch and exponent.bit_length() + exponent.bit_count() > _LONG_CHAIN:
            ways = ("loop",) if self._traits.is_generic else ("chain", "loop")
            way = self._plan.choose(
                ("power", exponent), ways, plain="loop", fast="chain", small="loop"
            )
            if way == "loop":
                return self._square_and_multiply(base, exponent, times)
        if self._plan.optimises or not self._can_branch:
            chain = short_chain(exponent)
        else:
            chain = binary_chain(exponent)
        return _follow(chain, base, times, partial(self._squarings, times))

    def _squarings(self, times: Operation, value: Operand, count: int) -> Operand:
        """Squares a value `count` times: by the shared subroutine, by a loop, or written out."""
        if count < _LONG_RUN:
            return _doubled(times, value, count)
        in_field = value.type is Type.FIELD
        ways: list[str] = []
        if in_field and operations.SQUARINGS in self._traits.operations:
            ways.append("subroutine")
        if operations.LOOP in self._traits.operations:
            ways.append("loop")
        ways.append("inline")
        question = "squarings" if in_field else "squarings of residues"
        way = self._plan.choose(question, ways, plain=ways[0], fast=ways[0], small=ways[0])
        if way == "subroutine":
            return self.emit(Kind.SQUARINGS, value, detail=count)
        if way == "loop" and count > 2 * _SQUARINGS_A_ROUND:
            rounds, count = divmod(count, _SQUARINGS_A_ROUND)
            value = self._loop(value, rounds, lambda _, x: _doubled(times, x, _SQUARINGS_A_ROUND))
        return _doubled(times, value, count)

    def _square_and_multiply(self, base: Operand, exponent: int, times: Operation) -> Operand:
        """Emits a loop over the exponent's bits. They are public, so its branch leaks nothing."""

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
        """Emits a loop that counts down to 0. `step` takes the index and the one carried value."""
        index, value = Value(Type.INTEGER), Value(first.type)
        body = self.region([index, value], lambda: [step(index, value)])
        count = LoopCount.down_to_zero(rounds)
        return self.append(Kind.LOOP, [first], [first.type], count, [body])[0]

    def _multiple(self, value: Operand, factor: Const) -> Operand | None:
        """Emits `value` times `factor` as additions, or gives None if a product is better."""
        traits, times = self._traits, factor.value
        if factor.type is Type.FIELD:
            if isinstance(self.field, BinaryField):
                return None
            times = min(times, times - self.field.size, key=abs)
        if factor.type is Type.INTEGER and operations.INTEGER_PRODUCT not in traits.operations:
            return self._by_additions(value, times, factor.type)
        if self._plan.optimises and not self.in_ordered_block and self._prefers_additions(times):
            return self._by_additions(value, times, factor.type)
        return None

    def _prefers_additions(self, times: int) -> bool:
        """Whether additions are quicker than a product, and the plan accepts their words."""
        affordable = (self._traits.multiply_cycles - 1) // self._traits.add_cycles
        if abs(times) > 1 << affordable:  # no addition does more than double
            return False
        if times == 0:
            return True
        additions = min(_additions_directly(times), _additions_by_overshoot(times))
        if additions > affordable:
            return False
        if additions <= 1:
            return True
        return self._plan.choose("multiples", (True, False), plain=False, fast=True, small=False)

    def _by_additions(self, value: Operand, times: int, type: Type) -> Operand:
        zero = Const(type, 0)
        if times == 0:
            return zero
        plus = partial(self.emit, Kind.ADD)
        doubled = partial(_doubled, plus)
        if _additions_directly(times) <= _additions_by_overshoot(times):
            total = _follow(short_chain(abs(times)), value, plus, doubled)
            return total if times > 0 else self.emit(Kind.SUB, zero, total)
        overshot = _follow(short_chain(abs(times) + 1), value, plus, doubled)
        if times > 0:
            return self.emit(Kind.SUB, overshot, value)
        return self.emit(Kind.SUB, value, overshot)


class _SmallStrength(_Strength):
    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        is_small = op.kind is Kind.MUL or (op.kind is Kind.POWER and op.detail in _SMALL_POWERS)
        if is_small and op.results[0].type is Type.FIELD and not op.is_ordered:
            return super().rewrite(op, operands)
        return Rewriter.rewrite(self, op, operands)


def _additions_directly(times: int) -> int:
    """The cost of a multiple by the chain to |times|, and a negation if `times` is negative."""
    additions = length(short_chain(abs(times)))
    return additions + 1 if times < 0 else additions


def _additions_by_overshoot(times: int) -> int:
    """The cost of a multiple by the chain to |times| + 1 and a subtraction, as in 7x = 8x - x.

    A negative multiple costs no more, since -7x = x - 8x.
    """
    return length(short_chain(abs(times) + 1)) + 1


def _power_in(op: Op) -> tuple[int, Modulus | None] | None:
    """The exponent and the modulus, if the operation is a power."""
    if op.kind is Kind.MOD_POWER:
        assert isinstance(op.operands[1], Const)
        return op.operands[1].value, op.detail
    return (op.detail, None) if op.kind is Kind.POWER else None


def _follow(
    chain: Chain, one: Operand, combine: Operation, double: Callable[[Operand, int], Operand]
) -> Operand:
    """Emits the steps of a chain. `one` is the value that the chain's 1 stands for."""
    made, value = {1: one}, one
    for link in chain:
        value = double(made[link.base], link.doublings)
        if link.addend:
            value = combine(value, made[link.addend])
        made[link.value] = value
    return value


def _doubled(combine: Operation, value: Operand, count: int) -> Operand:
    """Combines a value with itself `count` times over: doublings, or squarings."""
    for _ in range(count):
        value = combine(value, value)
    return value
