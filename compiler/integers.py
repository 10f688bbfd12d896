"""The pass `integers`: makes unbounded integers safe on a machine whose integers wrap around.

Sums and products may wrap around on the way. But the range analysis must show that a value that is
compared, tested or handed out lies within the machine's modulus, or the program is refused. The
same ranges then guide the expansion of remainders and slices into simpler operations.

The machine's modulus, `Traits.integer_modulus`, may be smaller than what a slot can hold, as when
the field's adder does the integer arithmetic. The host can then load an input that is too large for
the adder. Such an input may be tested where it lies, but not used in arithmetic or copied.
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
from .ranges.intervals import is_within

_NARROWING_HINT = "narrow its range first, with `reject if` or an `if`"
_READ_IN_PLACE = {Kind.EQUAL, Kind.GREATER, Kind.BIT, Kind.SLICE, Kind.BELOW, Kind.TO_FIELD}
"""The operations that can read all of a slot, even an input that is too large for the adder."""
_READ_IN_PLACE |= {Kind.TO_RESIDUE, Kind.MOD_SCAN}
"""The operations that can read a whole slot, even if it holds more than the adder takes."""


def legalise_integers(
    main: Function, field: Field, traits: Traits, inputs: Sequence[Interval]
) -> Function:
    """Checks and expands the integer operations. `inputs` are the ranges of `main.inputs`."""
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
        self._entry_spans = [main.span, *(op.span for op in main.body.ops if op.kind is Kind.ENTRY)]
        ranges = Ranges(main, inputs, field.size, Interval(0, self._modulus - 1))
        self._bounds_at, self._bounds_of = ranges.at, ranges.of
        # The debugger would show a wrong number for a value that may have wrapped around.
        integers = {value for value in ranges.of if value.type is Type.INTEGER}
        exact = {value for value in integers if is_within(ranges.of[value], self._modulus)}
        forget(main, integers - exact - self._inputs)

    def splice(self, block: Block, arguments: Sequence[Operand] = ()) -> list[Operand]:
        results = super().splice(block, arguments)
        for result, bounds in zip(block.results, self._bounds_at.get(block, ()), strict=False):
            self._require_movable(result, bounds)
            if block in self._entries and result.type is Type.INTEGER:
                self._require(result, bounds, self._modulus, "an output")
        return results

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op not in self._bounds_at:  # never reached, so any value will do
            is_expanded = op.kind in (Kind.REMAINDER, Kind.SLICE, Kind.BELOW)
            if is_expanded or (op.kind is Kind.MUL and operands[0].type is Type.INTEGER):
                return [integer(0)] * len(op.results)
            return super().rewrite(op, operands)
        bounds = self._bounds_at[op]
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
        can_reduce = is_within(bounds, self._modulus) and isinstance(self.field, PrimeField)
        if bounds and can_reduce and not bounds.within(limit):
            return self._long_division(value, 0, bounds, self.field.size)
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
        """Rewrites a BIT or a SLICE. Bits that the value is too small to have are not read."""
        value, position = operands
        values, positions = bounds
        self._require_exact(op.operands[0], values)
        self._require_exact(op.operands[1], positions)
        assert values and positions
        written_width = op.detail if op.kind is Kind.SLICE else 1
        width = min(written_width, values.high.bit_length() - positions.low)
        if width <= 0:
            return Const(op.results[0].type, 0)
        slot_bits = self._traits.slot_bits
        if op.kind is Kind.BIT and positions.high >= slot_bits:
            return self._bit_or_zero(value, values, position)
        self._require(op.operands[1], positions, slot_bits - width + 1, "a bit's position")
        if op.kind is Kind.BIT:
            return self.emit(Kind.BIT, value, position)
        if positions.high == 0 and values.within(min(self._modulus, 2 << width)):
            return self._long_division(value, 0, values, 1 << width)  # at most one bit must go
        return self._slice_by_loop(value, position, width)

    def _bit_or_zero(self, value: Operand, bounds: Interval, position: Operand) -> Operand:
        """A bit whose position may lie beyond the slot, where all bits are 0."""
        top = self._traits.slot_bits - 1
        is_beyond = self.emit(Kind.GREATER, position, integer(top))
        clamped = self.emit(Kind.SELECT, is_beyond, integer(top), position)
        is_set = self.emit(Kind.BIT, value, clamped)
        if bounds.within(1 << top):  # the top bit is 0, like all beyond it
            return is_set
        return self.emit(Kind.AND, self.emit(Kind.NOT, is_beyond), is_set)

    def _slice_by_loop(self, value: Operand, lowest: Operand, width: int) -> Operand:
        """A slice, built by Horner's rule from its top bit down."""
        index, total = Value(Type.INTEGER), Value(Type.INTEGER)

        def fill() -> list[Operand]:
            is_set = self.emit(Kind.BIT, value, self.emit(Kind.ADD, lowest, index))
            doubled = self.emit(Kind.ADD, total, total)
            sums = [self.emit(Kind.ADD, doubled, integer(digit)) for digit in (1, 0)]
            return [self.emit(Kind.SELECT, is_set, *sums)]

        body = self.region([index, total], fill)
        count = LoopCount.down_to_zero(width)
        return self.append(Kind.LOOP, [integer(0)], [Type.INTEGER], count, [body])[0]

    def _remainder(self, op: Op, value: Operand, bounds: Bounds) -> Operand:
        """Expands `value % op.detail`."""
        modulus, old = op.detail, op.operands[0]
        if modulus == 1:
            return integer(0)
        step = made_by(old, Kind.ADD) or made_by(old, Kind.SUB)
        if step and bounds and (reduced := self._remainder_of_sum(step, value, bounds, modulus)):
            return reduced
        # A multiple of the modulus lifts a value that may be negative.
        lift = 0
        if bounds and bounds.low < 0:
            lift = -(bounds.low // modulus) * modulus
            bounds = bounds.shifted(lift)
        self._require(old, bounds, self._modulus, "`%`")
        assert bounds
        lifted = self._plus(value, lift)
        if modulus.bit_count() == 1 and bounds.high >= 2 * modulus:
            return self._slice_by_loop(lifted, integer(0), modulus.bit_length() - 1)
        return self._long_division(lifted, 0, bounds, modulus)

    def _remainder_of_sum(
        self, step: Op, total: Operand, bounds: Interval, modulus: int
    ) -> Operand | None:
        """The remainder of a sum or a difference, or None if its operands do not suit this way.

        The comparisons read the operands, because the total itself may have wrapped around.
        """
        a, b = self.replaced(step.operands)
        is_sum = step.kind is Kind.ADD
        if isinstance(b, Const):
            offset = b.value if is_sum else -b.value
            bounds_of_a = bounds.shifted(-offset)
            if not bounds_of_a.within(self._modulus):
                return None
            return self._long_division(a, offset, bounds_of_a, modulus)
        are_reduced = all(is_within(part, modulus) for part in self._bounds_at[step])
        if not are_reduced or modulus > self._modulus or bounds.within(self._modulus):
            return None
        if is_sum:
            wraps = self.emit(Kind.GREATER, a, self.emit(Kind.SUB, integer(modulus - 1), b))
            corrected = self._plus(total, -modulus)
        else:
            wraps = self.emit(Kind.GREATER, b, a)
            corrected = self._plus(total, modulus)
        return self.emit(Kind.SELECT, wraps, corrected, total)

    def _long_division(
        self, value: Operand, offset: int, bounds: Interval, modulus: int
    ) -> Operand:
        """Emits (value + offset) % modulus, with one selection for each bit of the quotient."""
        offset -= (bounds.low + offset) // modulus * modulus
        for position in reversed(range(((bounds.high + offset) // modulus).bit_length())):
            part = modulus << position
            if position and part > self._modulus:
                raise self._unsupported("take this remainder", _NARROWING_HINT)
            reaches = self.emit(Kind.GREATER, value, integer(part - offset - 1))
            reduced = self.emit(Kind.ADD, value, integer(offset - part))
            unreduced = self.emit(Kind.ADD, value, integer(offset))
            value = self.emit(Kind.SELECT, reaches, reduced, unreduced)
            offset = 0  # the first step has added it
        return self._plus(value, offset)

    def _plus(self, value: Operand, offset: int) -> Operand:
        return self.emit(Kind.ADD, value, integer(offset)) if offset else value

    def _require_exact(self, operand: Operand, bounds: Bounds) -> None:
        """Refuses an operand whose slot may hold a wrapped value and not the integer itself."""
        is_untouched = isinstance(operand, Const) or operand in self._inputs
        limit = 1 << self._traits.slot_bits if is_untouched else self._modulus
        self._require(operand, bounds, limit, "a test")

    def _require_movable(self, operand: Operand, bounds: Bounds) -> None:
        """Refuses to copy or compute with an input that may be too large for the adder.

        Only inputs need this check, since every other value has been through the adder.
        """
        if operand in self._inputs:
            self._require(operand, bounds, self._modulus, "arithmetic or a copy")

    def _require(self, operand: Operand, bounds: Bounds, limit: int, use: str = "") -> None:
        """Refuses the program unless 0 <= operand < limit.

        `use` names the operation that sets the limit, for the error message. It is empty if the
        limit comes from the source and not from the target.
        """
        if is_within(bounds, limit):
            return
        subject = "this scalar"
        if isinstance(operand, Value) and operand.name:
            subject = f"the scalar `{operand.name}`"
        if bounds is None:
            reach = "has no bounds that the compiler can find"
        else:
            reach = f"may be {brief(bounds.low if bounds.low < 0 else bounds.high)}"
        need = f"{use} on {self._traits.name} takes" if use else "it must lie in"
        message = f"{subject} {reach}, but {need} 0 to {brief(limit - 1)}"
        place = self._place(operand)
        origin = self._first_negative(operand) if bounds and bounds.low < 0 else None
        if origin and origin.span.line != place.line:
            note = f"line {place.line} needs it in range"
            raise UserError(message, origin.span, _NARROWING_HINT, [note])
        raise UserError(message, place, _NARROWING_HINT)

    def _first_negative(self, operand: Operand) -> Op | None:
        """The arithmetic that takes a value below zero although its own operands are not."""
        seen: set[Operand] = set()
        pending = [operand]  # depth first, so that the leftmost cause is blamed
        while pending:
            value = pending.pop()
            if value in seen or not isinstance(value, Value) or value.op is None:
                continue
            seen.add(value)
            op = value.op
            sources = op.operands
            if op.regions:
                sources = [region.results[op.results.index(value)] for region in op.regions]
            negative = [x for x in sources if isinstance(x, Value) and self._may_be_negative(x)]
            if not negative and op.kind in (Kind.ADD, Kind.SUB, Kind.MUL):
                return op
            pending += reversed(negative)
        return None

    def _may_be_negative(self, value: Value) -> bool:
        bounds = self._bounds_of.get(value)
        return value.op is not None and bounds is not None and bounds.low < 0

    def _place(self, operand: Operand) -> Span:
        """The place to blame: the current operation, or for an output the one that defines it."""
        if self.span in self._entry_spans and isinstance(operand, Value) and operand.op:
            return operand.op.span
        return self.span

    def _unsupported(self, what: str, hint: str) -> UserError:
        return UserError(f"target {self._traits.name} cannot {what}", self.span, hint)
