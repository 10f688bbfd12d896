"""The pass `residues`: expands the arithmetic on residues that the target has no instruction for.

The bit-serial methods here need only sums, comparisons and bit tests, and run in constant time:
every `if` is balanced. `analysis/symbolic/serial.py` knows them, so that `verify` can follow them.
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
"""The operations whose expansions are long enough to share as subroutines."""


def expand_residues(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    if not any(map(_needs_expansion, main.walk())):
        return main
    return _Serial(main, field, traits, plan).run()


def _needs_expansion(op: Op) -> bool:
    """Whether an operation is one on residues that no instruction does."""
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
        if not _needs_expansion(op):
            return super().rewrite(op, operands)
        if all(isinstance(operand, Const) for operand in operands):
            return [self.emit(op.kind, *operands, detail=op.detail)]
        if not self._is_shared(op):
            return [self._expanded(op, operands)]
        key = op.kind, op.detail
        if key not in self._routines:
            params = [Value(Type.INTEGER) for _ in operands]
            body = self.region(params, lambda: [self._expanded(op, params)])
            self._routines[key] = Function(op.kind.name.lower(), op.span, body)
        return self.append(
            Kind.CALL, operands, [Type.INTEGER], self._routines[key], is_ordered=op.is_ordered
        )

    def _is_shared(self, op: Op) -> bool:
        if self._uses[op.kind, op.detail] < 2 or operations.CALL not in self._traits.operations:
            return False
        question = ("share", op.kind, op.detail)
        return self._plan.choose(question, (True, False), plain=True, fast=True, small=True)

    def _expanded(self, op: Op, operands: Sequence[Operand]) -> Operand:
        m = op.detail.value
        a, b = operands[0], operands[-1]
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
        """Emits a balanced `if` whose arms give integers."""
        if isinstance(condition, Const):
            return then() if condition.value else otherwise()
        arms = [self.region([], arm) for arm in (then, otherwise)]
        types = [Type.INTEGER] * len(arms[0].results)
        return self.append(Kind.IF, [condition], types, Timing.BALANCED, arms)

    def _loop(
        self, rounds: int, firsts: Sequence[Operand], body: Callable[..., Sequence[Operand]]
    ) -> list[Value]:
        """Emits a loop that counts down to 0. `body` takes the index and the carried values."""
        traits = self._traits
        if operations.LOOP not in traits.operations or 2 * rounds + 2 >= traits.integer_modulus:
            hint = "it has no multiplier for this modulus, and cannot count through its bits"
            raise UserError(f"target {traits.name} cannot compute this", self.span, hint)
        params = [Value(Type.INTEGER) for _ in range(1 + len(firsts))]
        region = self.region(params, lambda: body(*params))
        count = LoopCount.down_to_zero(rounds)
        return self.append(Kind.LOOP, firsts, [Type.INTEGER] * len(firsts), count, [region])

    def _gap(self, b: Operand, m: int) -> Operand:
        """Emits m - b, the least addend that takes b to the modulus."""
        return self.emit(Kind.SUB, integer(m), b)

    def _sum(self, a: Operand, b: Operand, gap: Operand, m: int) -> Operand:
        """Emits (a + b) % m. It compares a with `gap`, m - b, since a + b may wrap around."""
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
        """Emits a * b % m, by Horner's rule over the `width` bits of b."""
        gap = self._gap(a, m)

        def step(position: Value, total: Value) -> Sequence[Operand]:
            doubled = self._double(total, m)
            is_set = self.emit(Kind.BIT, b, position)
            return self._if(is_set, lambda: [self._sum(doubled, a, gap, m)], lambda: [doubled])

        return self._loop(width, [integer(0)], step)[0]

    def _inverse(self, a: Operand, m: int) -> Operand:
        """Emits the inverse of a modulo m, or 0 if there is none.

        The method is Euclid's algorithm with left shifts only, after Lórencz, since few cores can
        halve a number. The loop carries five values:

        - u and v are Euclid's two remainders, each shifted left by some number of bits. They start
          as a and m, and v always stays above m/2.
        - r and s are their cofactors: u = r*a*top and v = s*a*top modulo m, where `top` is the
          highest power of two that is at most m.
        - `lead` is the shift of u minus the shift of v, plus the offset `even`, which keeps it from
          becoming negative.

        Each round doubles u. If u is above m/2, a subtraction comes first: the remainder with the
        smaller shift is moved into u, and is replaced by |u - v|.

        A remainder cannot be doubled `bits` times unless it is 0, so in the end v is the gcd times
        a power of two. If the gcd is 1, then v is `top`, and so s is the inverse of a.
        """
        bits = m.bit_length()
        top = 1 << (bits - 1)
        even = 2 * bits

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
