"""Spells out powers as products, and products by small constants as sums where that is cheaper."""

from collections import Counter
from collections.abc import Callable, Sequence

from ..fields import BinaryField, Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .chains import Chain, binary_chain, length, short_chain
from .ir import Const, Count, Function, Kind, Op, Operand, Timing, Type, Value, integer
from .plan import Plan

_LONG_CHAIN = 12
"""Products beyond which a loop or a subroutine may be worth its overhead."""
_LONG_RUN = 5
_SQUARINGS_A_ROUND = 4
_SMALL_POWERS = range(2, 1 << _LONG_RUN)


def reduce_strength(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    return _Strength(main, field, traits, plan).run()


def reduce_small_strength(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    """Spells out only what formulas are made of: small powers and multiples of field elements."""
    return _SmallStrength(main, field, traits, plan).run()


class _Strength(Rewriter):
    def __init__(self, main: Function, field: Field, traits: Traits, plan: Plan) -> None:
        super().__init__(main, field)
        self._traits = traits
        self._plan = plan
        self._can_branch = operations.BRANCH in traits.operations
        self._uses = Counter(op.detail for op in main.walk() if op.kind is Kind.POWER)
        self._routines: dict[int, Function] = {}

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is Kind.POWER:
            return [self._power_or_call(operands[0], op.detail)]
        if op.kind is Kind.MUL:
            value, factor = sorted(operands, key=lambda operand: isinstance(operand, Const))
            if isinstance(factor, Const) and (multiple := self._multiple(value, factor)):
                return [multiple]
        return super().rewrite(op, operands)

    def _power_or_call(self, base: Operand, written: int) -> Operand:
        if written == 0:
            return Const(Type.FIELD, 1)
        exponent = (written - 1) % (self.field.size - 1) + 1  # never 0, so that 0 stays 0
        is_shared = (
            self._uses[written] > 1
            and exponent.bit_length() > _LONG_CHAIN
            and not self.keeping
            and operations.CALL in self._traits.operations
            and self._plan.choose(
                ("share", written), (False, True), plain=False, fast=True, small=True
            )
        )
        if not is_shared:
            return self._power(base, exponent)
        if exponent not in self._routines:
            param = Value(Type.FIELD)
            body = self.region([param], lambda: [self._power(param, exponent)])
            self._routines[exponent] = Function("power", self.span, body)
        return self.append(Kind.CALL, [base], [Type.FIELD], self._routines[exponent])[0]

    def _power(self, base: Operand, exponent: int) -> Operand:
        can_branch = self._can_branch
        if can_branch and exponent.bit_length() + exponent.bit_count() > _LONG_CHAIN:
            question, ways = ("power", exponent), ("chain", "loop")[self._traits.is_generic :]
            if (
                self._plan.choose(question, ways, plain="loop", fast="chain", small="loop")
                == "loop"
            ):
                return self._square_and_multiply(base, exponent)
        chain = (
            short_chain(exponent)
            if self._plan.optimises or not can_branch
            else binary_chain(exponent)
        )
        return self._follow(chain, base, Kind.MUL, self._squarings)

    def _follow(
        self, chain: Chain, one: Operand, kind: Kind, double: Callable[[Operand, int], Operand]
    ) -> Operand:
        made, value = {1: one}, one
        for link in chain:
            value = double(made[link.base], link.doublings)
            value = self.emit(kind, value, made[link.addend]) if link.addend else value
            made[link.value] = value
        return value

    def _doubled(self, kind: Kind, value: Operand, times: int) -> Operand:
        for _ in range(times):
            value = self.emit(kind, value, value)
        return value

    def _squarings(self, value: Operand, count: int) -> Operand:
        if count < _LONG_RUN:
            return self._doubled(Kind.MUL, value, count)
        needs = {"subroutine": operations.SQUARINGS, "loop": operations.LOOP}
        ways = [*(way for way, need in needs.items() if need in self._traits.operations), "inline"]
        way = self._plan.choose("squarings", ways, plain=ways[0], fast=ways[0], small=ways[0])
        if way == "subroutine":
            return self.emit(Kind.SQUARINGS, value, detail=count)
        if way == "loop" and count > 2 * _SQUARINGS_A_ROUND:
            rounds, count = divmod(count, _SQUARINGS_A_ROUND)
            value = self._loop(
                value, rounds, lambda _, x: self._doubled(Kind.MUL, x, _SQUARINGS_A_ROUND)
            )
        return self._doubled(Kind.MUL, value, count)

    def _square_and_multiply(self, base: Operand, exponent: int) -> Operand:
        """The exponent is public, so this branch leaks nothing."""

        def step(position: Value, value: Value) -> Operand:
            square = self.emit(Kind.MUL, value, value)
            is_set = self.emit(Kind.BIT, integer(exponent), position)
            arms = [
                self.region([], lambda: [self.emit(Kind.MUL, square, base)]),
                self.region([], lambda: [square]),
            ]
            return self.append(Kind.IF, [is_set], [Type.FIELD], Timing.PUBLIC, arms)[0]

        return self._loop(base, exponent.bit_length() - 1, step)

    def _loop(
        self, first: Operand, rounds: int, step: Callable[[Value, Value], Operand]
    ) -> Operand:
        index, value = Value(Type.INTEGER), Value(Type.FIELD)
        body = self.region([index, value], lambda: [step(index, value)])
        return self.append(Kind.LOOP, [first], [Type.FIELD], Count(rounds - 1, -1, rounds), [body])[
            0
        ]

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
        is_free = self._plan.optimises and not self.keeping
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
        total = self._follow(chain, value, Kind.ADD, lambda x, n: self._doubled(Kind.ADD, x, n))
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
        if is_small and op.results[0].type is Type.FIELD and not op.kept:
            return super().rewrite(op, operands)
        return Rewriter.rewrite(self, op, operands)
