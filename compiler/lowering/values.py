"""Operations on whole values. A point or an array is a tuple, with operands as its leaves."""

from collections.abc import Sequence
from typing import Any

from ...diagnostics import Span, limits
from ...fields import Field
from ...language import types
from ...language.types import filled
from ..building import Builder
from ..ir import Const, Kind, Operand, Timing, Type, bit, integer, made_by


def ir_type(type: types.Type) -> Type:
    """The IR's type for a simple type. Scalars and residues are both integers."""
    if type is types.FIELD:
        return Type.FIELD
    return Type.BIT if type is types.BIT else Type.INTEGER


def zero(type: types.Type) -> Any:
    """The value of a type whose parts are all 0."""
    return filled(type, lambda leaf: Const(ir_type(leaf), 0))


class ValueBuilder(Builder):
    """The bottom layer, which works on whole values and refuses a program that is too large."""

    def __init__(self, field: Field, span: Span) -> None:
        super().__init__(field, span)
        self._size = 0
        """About how many operations there will be after inlining."""

    def shared(
        self, kind: Kind, operands: Sequence[Operand], types: Sequence[Type], detail: Any = None
    ) -> Sequence[Operand]:
        """Reuses equal operations like any builder, but never a sum or a difference.

        Each sum keeps its own source line, so that a range error can name the right one.
        """
        if kind in (Kind.ADD, Kind.SUB):
            return self.append(kind, operands, types, detail, is_ordered=self.in_ordered_block)
        return super().shared(kind, operands, types, detail)

    def _grow(self, operations: int) -> None:
        self._size += operations
        if self._size > limits.OPERATIONS:
            raise limits.too_many_operations(self.span)

    def _equal(self, a: Operand, b: Operand) -> Operand:
        if a.type is Type.BIT:
            return self.emit(Kind.NOT, self.emit(Kind.XOR, a, b))
        return self.emit(Kind.EQUAL, a, b)

    def _convert(self, value: Operand, type: Type) -> Operand:
        if value.type is type:
            return value
        if value.type is Type.BIT:
            return self.emit(Kind.SELECT, value, integer(1), integer(0))
        if type is Type.BIT:
            return self.emit(Kind.GREATER, value, integer(0))
        return self.emit(Kind.TO_FIELD if type is Type.FIELD else Kind.TO_INTEGER, value)

    def _bit(self, value: Operand, position: Operand) -> Operand:
        """Emits a test of one bit of a scalar.

        A bit of a slice, or of a number that is gathered from bits, is read where it came from. The
        slice or the number then need not be built.
        """
        while isinstance(position, Const) and position.value >= 0 and (parts := _digits(value)):
            upper_bits, low_bit = parts
            if position.value == 0:
                return low_bit
            value, position = upper_bits, integer(position.value - 1)
        while (part := made_by(value, Kind.SLICE)) and isinstance(position, Const):
            if not 0 <= position.value < part.detail:
                return bit(0)
            value, lowest = part.operands
            position = self.emit(Kind.ADD, lowest, position) if position.value else lowest
        return self.emit(Kind.BIT, value, position)

    def _select(self, condition: Operand, if_set: Any, if_clear: Any) -> Any:
        """Selects between two whole values, part by part."""
        if type(if_set) is tuple:
            return tuple(
                [self._select(condition, *pair) for pair in zip(if_set, if_clear, strict=True)]
            )
        self._grow(1)
        return if_set if if_set == if_clear else self.emit(Kind.SELECT, condition, if_set, if_clear)

    def _pick(self, members: tuple[Any, ...], index: Operand) -> Any:
        """A member of a tuple. A run-time index takes a tree of selections over its bits."""
        if isinstance(index, Const):
            return members[index.value % len(members)]  # a bad index is reported later
        if len(members) == 1:
            return members[0]
        position = (len(members) - 1).bit_length() - 1
        low, high = members[: 1 << position], members[1 << position :]
        condition = self._bit(index, integer(position))
        return self._select(condition, self._pick(high, index), self._pick(low, index))

    def _replaced(self, whole: Any, path: list[Operand], value: Any) -> Any:
        """The whole with `value` at `path`. A run-time index makes every member a selection."""
        if not path:
            return value
        index, *rest = path
        members = list(whole)
        numbers = [index.value % len(whole)] if isinstance(index, Const) else range(len(whole))
        for number in numbers:
            is_chosen = self._index_is(index, number, len(whole))
            changed = self._replaced(whole[number], rest, value)
            members[number] = self._select(is_chosen, changed, whole[number])
        return tuple(members)

    def _index_is(self, index: Operand, number: int, length: int) -> Operand:
        """Emits the test whether an index into `length` members is `number`."""
        if length != 2:
            return self.emit(Kind.EQUAL, index, integer(number))
        is_odd = self._bit(index, integer(0))
        return is_odd if number else self.emit(Kind.NOT, is_odd)

    def _reject(self, condition: Operand, leaky: bool = False) -> None:
        if condition != bit(0):
            self._grow(1)
            timing = Timing.LEAKY if leaky else None
            self.append(Kind.REJECT, [condition], detail=timing, is_ordered=self.in_ordered_block)


def _digits(number: Operand) -> tuple[Operand, Operand] | None:
    """The number z and the bit b, if a number is computed as 2*z + b."""
    total = made_by(number, Kind.ADD)
    if not total or not (low := made_by(total.operands[1], Kind.SELECT)):
        return None
    even = total.operands[0]
    condition, *choices = low.operands
    if choices != [integer(1), integer(0)]:
        return None
    if isinstance(even, Const):
        return (integer(even.value // 2), condition) if even.value % 2 == 0 else None
    product = made_by(even, Kind.MUL)
    if not product or integer(2) not in product.operands:
        return None
    first, second = product.operands
    half = second if first == integer(2) else first
    return half, condition
