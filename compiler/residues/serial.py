"""Residues without a multiplier: sums, comparisons and bit tests, in constant time.

Every `if` here is balanced. `analysis/symbolic/serial.py` knows these methods, so that `verify`
can follow them.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from ...diagnostics import UserError
from ...fields import Field
from .. import operations
from ..backend import Traits
from ..building import Rewriter
from ..ir import (
    MODULAR,
    Const,
    Function,
    Kind,
    LoopCount,
    Modulus,
    Op,
    Operand,
    Timing,
    Type,
    Value,
    integer,
)
from ..plan import Plan

Arm = Callable[[], Sequence[Operand]]
_LOOPED = (Kind.MOD_MUL, Kind.MOD_INVERSE)


def spell_out_residues(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    return _Serial(main, field, traits, plan).run() if any(map(_lacks, main.walk())) else main


def _lacks(op: Op) -> bool:
    """Whether it is an operation on residues that no instruction does."""
    if op.kind in (Kind.MOD_INVERSE, Kind.MOD_SCAN):
        return True
    return op.kind in MODULAR and not op.detail.has_multiplier


class _Serial(Rewriter):
    def __init__(self, main: Function, field: Field, traits: Traits, plan: Plan) -> None:
        super().__init__(main, field)
        self._traits = traits
        self._plan = plan
        self._uses = Counter((op.kind, op.detail) for op in main.walk() if op.kind in _LOOPED)
        self._routines: dict[tuple[Kind, Modulus], Function] = {}

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if not _lacks(op):
            return super().rewrite(op, operands)
        if all(isinstance(operand, Const) for operand in operands):
            return [self.emit(op.kind, *operands, detail=op.detail)]
        if not self._is_shared(op):
            return [self._spelt_out(op, operands)]
        if (key := (op.kind, op.detail)) not in self._routines:
            params = [Value(Type.INTEGER) for _ in operands]
            body = self.region(params, lambda: [self._spelt_out(op, params)])
            self._routines[key] = Function(op.kind.name.lower(), op.span, body)
        return self.append(
            Kind.CALL, operands, [Type.INTEGER], self._routines[key], is_ordered=op.is_ordered
        )

    def _is_shared(self, op: Op) -> bool:
        if self._uses[op.kind, op.detail] < 2 or operations.CALL not in self._traits.operations:
            return False
        question = ("share", op.kind, op.detail)
        return self._plan.choose(question, (True, False), plain=True, fast=True, small=True)

    def _spelt_out(self, op: Op, operands: Sequence[Operand]) -> Operand:
        m, (a, b) = op.detail.value, (operands[0], operands[-1])
        match op.kind:
            case Kind.MOD_ADD:
                return self._sum(a, b, self._gap(b, m), m)
            case Kind.MOD_SUB:
                return self._difference(a, b, m)
            case Kind.MOD_MUL:
                return self._product(a, b, (m - 1).bit_length(), m)
            case Kind.MOD_SCAN:
                assert isinstance(b, Const)
                return self._product(integer(1), a, b.value, m)
            case _:
                return self._inverse(a, m)

    def _if(self, condition: Operand, then: Arm, otherwise: Arm) -> Sequence[Operand]:
        if isinstance(condition, Const):
            return then() if condition.value else otherwise()
        arms = [self.region([], arm) for arm in (then, otherwise)]
        types = [Type.INTEGER] * len(arms[0].results)
        return self.append(Kind.IF, [condition], types, Timing.BALANCED, arms)

    def _loop(
        self, rounds: int, firsts: Sequence[Operand], body: Callable[..., Sequence[Operand]]
    ) -> list[Value]:
        """It counts down to 0. `body` takes the count and the carried values."""
        traits = self._traits
        if operations.LOOP not in traits.operations or 2 * rounds + 2 >= traits.integer_modulus:
            hint = "it has no multiplier for this modulus, and cannot count through its bits"
            raise UserError(f"target {traits.name} cannot compute this", self.span, hint)
        params = [Value(Type.INTEGER) for _ in range(1 + len(firsts))]
        region, count = (
            self.region(params, lambda: body(*params)),
            LoopCount(rounds - 1, -1, rounds),
        )
        return self.append(Kind.LOOP, firsts, [Type.INTEGER] * len(firsts), count, [region])

    def _gap(self, b: Operand, m: int) -> Operand:
        return self.emit(Kind.SUB, integer(m), b)

    def _sum(self, a: Operand, b: Operand, gap: Operand, m: int) -> Operand:
        """`gap` is m - b. The sum itself may be more than the machine can compare."""
        if m == self._traits.integer_modulus:
            return self.emit(Kind.ADD, a, b)
        (total,) = self._if(
            self.emit(Kind.GREATER, gap, a),
            lambda: [self.emit(Kind.ADD, a, b)],
            lambda: [self.emit(Kind.SUB, a, gap)],
        )
        return total

    def _double(self, a: Operand, m: int) -> Operand:
        return self._sum(a, a, self._gap(a, m), m)

    def _difference(self, a: Operand, b: Operand, m: int) -> Operand:
        plain = self.emit(Kind.SUB, a, b)
        (difference,) = self._if(
            self.emit(Kind.GREATER, b, a),
            lambda: [self.emit(Kind.ADD, plain, integer(m))],
            lambda: [plain],
        )
        return difference

    def _product(self, a: Operand, b: Operand, width: int, m: int) -> Operand:
        """By Horner's rule over the `width` bits of b."""
        gap = self._gap(a, m)

        def step(position: Value, total: Value) -> Sequence[Operand]:
            doubled = self._double(total, m)
            is_set = self.emit(Kind.BIT, b, position)
            return self._if(is_set, lambda: [self._sum(doubled, a, gap, m)], lambda: [doubled])

        return self._loop(width, [integer(0)], step)[0]

    def _inverse(self, a: Operand, m: int) -> Operand:
        """Euclid's algorithm with left shifts alone, after Lórencz, since few cores can halve.

        u and v are its two remainders, each times a power of two, and v stays above m/2. A round
        doubles u; but if u is above m/2 too, the one that was doubled less first becomes their
        difference. Neither can be doubled `bits` times unless it is 0, so in the end v is the gcd
        times a power of two: `top`, if there is an inverse. All along, u and v are r and s times
        a*top. `lead` is `even` plus how much more often u was doubled.
        """
        bits = m.bit_length()
        top, even = 1 << bits - 1, 2 * bits

        def subtract(
            u: Operand, r: Operand, v: Operand, s: Operand, lead: Operand
        ) -> Sequence[Operand]:
            u, r, v, s, lead = self._if(
                self.emit(Kind.GREATER, lead, integer(even)),
                lambda: [v, s, u, r, self.emit(Kind.SUB, integer(2 * even), lead)],
                lambda: [u, r, v, s, lead],
            )
            difference, plus, minus = self._if(
                self.emit(Kind.GREATER, u, v),
                lambda: [self.emit(Kind.SUB, u, v), r, s],
                lambda: [self.emit(Kind.SUB, v, u), s, r],
            )
            return difference, self._difference(plus, minus, m), v, s, lead

        def step(_: Value, *state: Value) -> Sequence[Operand]:
            is_high = self.emit(Kind.GREATER, state[0], integer(m // 2))
            u, r, v, s, lead = self._if(is_high, lambda: subtract(*state), lambda: state)
            u, r = self.emit(Kind.ADD, u, u), self._double(r, m)
            return u, r, v, s, self.emit(Kind.ADD, lead, integer(1))

        firsts = a, integer(pow(top, -1, m)), integer(m), integer(0), integer(even)
        _, _, v, s, _ = self._loop(2 * bits - 1, firsts, step)
        return self.emit(Kind.SELECT, self.emit(Kind.EQUAL, v, integer(top)), s, integer(0))
