"""Makes the language's unbounded integers safe on a machine that counts modulo something.

Sums and products may wrap around on the way. But a value that is compared, tested or handed out
must be shown to lie within the modulus, or the program is refused. Remainders and slices are
then spelt out in simpler operations.
"""

from collections.abc import Sequence

from ..diagnostics import Span, UserError, brief
from ..fields import Field, PrimeField
from . import operations
from .backend import ScalarProduct, Traits
from .building import Rewriter
from .ir import (
    Block,
    Const,
    Function,
    Kind,
    LoopCount,
    Op,
    Operand,
    Type,
    Value,
    bit,
    integer,
    made_by,
)
from .naming import forget
from .ranges import Bounds, Interval, Ranges

_GUARD = "narrow its range first, with `reject if` or an `if`"
_READ_IN_PLACE = {Kind.EQUAL, Kind.GREATER, Kind.BIT, Kind.SLICE, Kind.BELOW, Kind.TO_FIELD}
_READ_IN_PLACE |= {Kind.TO_RESIDUE, Kind.MOD_SCAN}


def legalise_integers(
    main: Function, field: Field, traits: Traits, inputs: Sequence[Interval]
) -> Function:
    return _Legaliser(main, field, traits, inputs).run()


class _Legaliser(Rewriter):
    def __init__(
        self, main: Function, field: Field, traits: Traits, inputs: Sequence[Interval]
    ) -> None:
        super().__init__(main, field)
        self._traits = traits
        self._modulus = traits.integer_modulus
        self._inputs = {value for value in main.inputs if value.type is Type.INTEGER}
        self._entries = main.entries
        self._wholes = [main.span, *(op.span for op in main.body.ops if op.kind is Kind.ENTRY)]
        ranges = Ranges(main, inputs, field.size, Interval(0, self._modulus - 1))
        self._at, self._of = ranges.at, ranges.of
        exact = {v for v, known in ranges.of.items() if known and known.within(self._modulus)}
        forget(main, {v for v in ranges.of if v.type is Type.INTEGER} - exact - self._inputs)

    def splice(self, block: Block, arguments: Sequence[Operand] = ()) -> list[Operand]:
        results = super().splice(block, arguments)
        for result, bounds in zip(block.results, self._at.get(block, ()), strict=False):
            self._require_movable(result, bounds)
            if block in self._entries and result.type is Type.INTEGER:
                self._require(result, bounds, self._modulus, "an output")
        return results

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op not in self._at:  # never reached, so any value will do
            is_spelt_out = op.kind in (Kind.REMAINDER, Kind.SLICE, Kind.BELOW)
            if is_spelt_out or (op.kind is Kind.MUL and operands[0].type is Type.INTEGER):
                return [integer(0)] * len(op.results)
            return super().rewrite(op, operands)
        bounds = self._at[op]
        if op.kind not in _READ_IN_PLACE:
            for operand, its_bounds in zip(op.operands, bounds, strict=True):
                self._require_movable(operand, its_bounds)
        if op.kind is Kind.LOOP and op.detail.rounds > self._modulus:
            raise self._unsupported("count so many rounds", "run fewer")
        if not operands or operands[0].type is not Type.INTEGER:
            return super().rewrite(op, operands)
        match op.kind:
            case Kind.BELOW:
                self._require(op.operands[0], bounds[0], op.detail)
                return []
            case Kind.REMAINDER:
                return [self._remainder(op, operands[0], bounds[0])]
            case Kind.BIT | Kind.SLICE:
                return [self._bits(op, operands, bounds)]
            case Kind.EQUAL | Kind.GREATER:
                return [self._comparison(op, operands, bounds)]
            case Kind.TO_FIELD:
                operands = [self._convertible(op.operands[0], operands[0], bounds[0])]
            case Kind.MUL if operations.INTEGER_PRODUCT not in self._traits.operations:
                if not any(isinstance(operand, Const) for operand in operands):
                    message = f"target {self._traits.name} cannot multiply two scalars"
                    raise ScalarProduct(message, self.span, "make one of them a constant")
        return super().rewrite(op, operands)

    def _convertible(self, old: Operand, value: Operand, bounds: Bounds) -> Operand:
        """An integer that the target can take into the field, and that gives the same element."""
        self._require_exact(old, bounds)
        limit = self._traits.converts_below
        can_reduce = bounds and bounds.within(self._modulus) and isinstance(self.field, PrimeField)
        if bounds and can_reduce and not bounds.within(limit):
            return self._reduced(value, 0, bounds, self.field.size)
        self._require(old, bounds, limit, "field(...)")
        return value

    def _comparison(self, op: Op, operands: list[Operand], bounds: list[Bounds]) -> Operand:
        for operand, its_bounds in zip(op.operands, bounds, strict=True):
            if isinstance(operand, Value):
                self._require_exact(operand, its_bounds)
        a, b = bounds
        assert a and b
        if not all(side.within(1 << self._traits.slot_bits) for side in (a, b)):
            return bit(op.kind is Kind.GREATER and a.low > b.high)  # a constant beyond any slot
        is_bit = op.kind is Kind.GREATER and a.within(2) and operands[1] == integer(0)
        if is_bit and operations.SELECT in self._traits.operations:
            return self.emit(Kind.IS_SET, operands[0])
        return self.emit(op.kind, *operands)

    def _bits(self, op: Op, operands: list[Operand], bounds: list[Bounds]) -> Operand:
        (value, position), (whole, positions) = operands, bounds
        self._require_exact(op.operands[0], whole)
        self._require_exact(op.operands[1], positions)
        assert whole and positions
        width = min(
            op.detail if op.kind is Kind.SLICE else 1, whole.high.bit_length() - positions.low
        )
        if width <= 0:
            return Const(op.results[0].type, 0)
        top = self._traits.slot_bits - 1
        if op.kind is Kind.BIT and positions.high > top:
            is_beyond = self.emit(Kind.GREATER, position, integer(top))
            is_set = self.emit(
                Kind.BIT, value, self.emit(Kind.SELECT, is_beyond, integer(top), position)
            )
            if whole.within(1 << top):  # the top bit is 0, like all beyond it
                return is_set
            return self.emit(Kind.AND, self.emit(Kind.NOT, is_beyond), is_set)
        self._require(
            op.operands[1], positions, self._traits.slot_bits - width + 1, "a bit's position"
        )
        if op.kind is Kind.BIT:
            return self.emit(Kind.BIT, value, position)
        if positions.high == 0 and whole.within(min(self._modulus, 2 << width)):
            return self._reduced(value, 0, whole, 1 << width)
        return self._gathered(value, position, width)

    def _gathered(self, value: Operand, lowest: Operand, width: int) -> Operand:
        """A slice, built by Horner's rule from its top bit down."""
        index, total = Value(Type.INTEGER), Value(Type.INTEGER)

        def fill() -> list[Operand]:
            is_set = self.emit(Kind.BIT, value, self.emit(Kind.ADD, lowest, index))
            doubled = self.emit(Kind.ADD, total, total)
            sums = [self.emit(Kind.ADD, doubled, integer(digit)) for digit in (1, 0)]
            return [self.emit(Kind.SELECT, is_set, *sums)]

        body = self.region([index, total], fill)
        count = LoopCount(width - 1, -1, width)
        return self.append(Kind.LOOP, [integer(0)], [Type.INTEGER], count, [body])[0]

    def _remainder(self, op: Op, value: Operand, bounds: Bounds) -> Operand:
        modulus, old = op.detail, op.operands[0]
        if modulus == 1:
            return integer(0)
        step = made_by(old, Kind.ADD) or made_by(old, Kind.SUB)
        if step and bounds and (reduced := self._reduced_sum(step, value, bounds, modulus)):
            return reduced
        shift = -(bounds.low // modulus) * modulus if bounds and bounds.low < 0 else 0
        shifted = bounds and Interval(bounds.low + shift, bounds.high + shift)
        self._require(old, shifted, self._modulus, "`%`")
        assert shifted
        if modulus.bit_count() == 1 and shifted.high >= 2 * modulus:
            return self._gathered(self._plus(value, shift), integer(0), modulus.bit_length() - 1)
        return self._reduced(self._plus(value, shift), 0, shifted, modulus)

    def _reduced_sum(
        self, step: Op, total: Operand, bounds: Interval, modulus: int
    ) -> Operand | None:
        """Decide from the operands, because the sum itself may have wrapped around."""
        (a, b), is_sum = self.replaced(step.operands), step.kind is Kind.ADD
        if isinstance(b, Const):
            offset = b.value if is_sum else -b.value
            base = Interval(bounds.low - offset, bounds.high - offset)
            return self._reduced(a, offset, base, modulus) if base.within(self._modulus) else None
        are_reduced = all(part and part.within(modulus) for part in self._at[step])
        if not are_reduced or modulus > self._modulus or bounds.within(self._modulus):
            return None
        if is_sum:
            wraps = self.emit(Kind.GREATER, a, self.emit(Kind.SUB, integer(modulus - 1), b))
        else:
            wraps = self.emit(Kind.GREATER, b, a)
        corrected = self._plus(total, -modulus if is_sum else modulus)
        return self.emit(Kind.SELECT, wraps, corrected, total)

    def _reduced(self, value: Operand, offset: int, bounds: Interval, modulus: int) -> Operand:
        """(value + offset) % modulus, by long division: one choice for each bit of the quotient."""
        offset -= (bounds.low + offset) // modulus * modulus
        for position in reversed(range(((bounds.high + offset) // modulus).bit_length())):
            part = modulus << position
            if position and part > self._modulus:
                raise self._unsupported("take this remainder", _GUARD)
            reaches = self.emit(Kind.GREATER, value, integer(part - offset - 1))
            choices = [self.emit(Kind.ADD, value, integer(offset - less)) for less in (part, 0)]
            value, offset = self.emit(Kind.SELECT, reaches, *choices), 0
        return self._plus(value, offset)

    def _plus(self, value: Operand, offset: int) -> Operand:
        return self.emit(Kind.ADD, value, integer(offset)) if offset else value

    def _require_exact(self, operand: Operand, bounds: Bounds) -> None:
        """What its slot holds is the integer itself, and not just a residue."""
        is_untouched = isinstance(operand, Const) or operand in self._inputs
        limit = 1 << self._traits.slot_bits if is_untouched else self._modulus
        self._require(operand, bounds, limit, "a test")

    def _require_movable(self, operand: Operand, bounds: Bounds) -> None:
        """Only an input can hold more than the adder takes: all else has been through it."""
        if operand in self._inputs:
            self._require(operand, bounds, self._modulus, "arithmetic or a copy")

    def _require(self, operand: Operand, bounds: Bounds, limit: int, use: str = "") -> None:
        """`use` is what the target cannot do beyond `limit`; without one, the source set it."""
        if bounds and bounds.within(limit):
            return
        name = isinstance(operand, Value) and operand.name
        subject = f"the scalar `{name}`" if name else "this scalar"
        if bounds is None:
            reach = "has no bounds that the compiler can find"
        else:
            reach = f"may be {brief(bounds.low if bounds.low < 0 else bounds.high)}"
        need = f"{use} on {self._traits.name} takes" if use else "it must lie in"
        message = f"{subject} {reach}, but {need} 0 to {brief(limit - 1)}"
        place = self._place(operand)
        origin = self._first_negative(operand) if bounds and bounds.low < 0 else None
        if origin is None:
            raise UserError(message, place, _GUARD)
        notes = [f"line {place.line} needs it in range"] if origin.span.line != place.line else []
        raise UserError(message, origin.span if notes else place, _GUARD, notes)

    def _first_negative(self, operand: Operand) -> Op | None:
        """The arithmetic that takes a value below zero although its own operands are not."""
        seen, pending = set[Operand](), [operand]
        while pending:
            value = pending.pop()
            if value in seen or not isinstance(value, Value) or not (op := value.op):
                continue
            seen.add(value)
            sources = op.operands
            if op.regions:
                sources = [region.results[op.results.index(value)] for region in op.regions]
            negative = [x for x in sources if isinstance(x, Value) and self._may_be_negative(x)]
            if not negative and op.kind in (Kind.ADD, Kind.SUB, Kind.MUL):
                return op
            pending += reversed(negative)
        return None

    def _may_be_negative(self, value: Value) -> bool:
        bounds = self._of.get(value)
        return value.op is not None and bounds is not None and bounds.low < 0

    def _place(self, operand: Operand) -> Span:
        at_the_end = self.span in self._wholes and isinstance(operand, Value) and operand.op
        return at_the_end.span if at_the_end else self.span

    def _unsupported(self, what: str, hint: str) -> UserError:
        return UserError(f"target {self._traits.name} cannot {what}", self.span, hint)
