"""The pass `legalise`: expands the tests that a target has no rule for into those that it has.

A comparison becomes a subtraction and a test of the top bit. A bit is shifted up to a position that
can be tested; in a loop that walks down a scalar, one shift register serves all rounds. The pass
knows the target only by its `Traits`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import Block, Const, Function, Kind, LoopCount, Op, Operand, Type, Value, integer, types_of
from .operations import forms_of, linear_in

_TESTS = (Kind.EQUAL, Kind.GREATER, Kind.BIT)
_SHIFTS_A_ROUND = 8
"""The doublings in each round of the loop that does a long shift."""


def legalise_tests(main: Function, field: Field, traits: Traits) -> Function:
    """Expands the illegal tests. One that it cannot expand stays, for the back end to report."""
    legaliser = _Legaliser(main, field, traits)
    tests = (op for op in main.walk() if op.kind in _TESTS)
    if all(legaliser.is_legal(op.kind, op.operands) for op in tests):
        return main
    return legaliser.run()


class _Stream(NamedTuple):
    """The bit tests in a loop that read one scalar from the top down, and share a shift register.

    The register is a loop-carried copy of the scalar. Each round shifts it left, so that the next
    bits arrive at a position that the target can test.
    """

    scalar: Operand
    shift: int
    """How far the scalar is shifted before the first round."""
    stride: int
    """How far each round shifts it."""
    position: int
    """The testable position, which holds a round's highest bit when the round starts."""
    lags: dict[Op, int]
    """For each test, how far its bit lies below that position."""


class _Legaliser(Rewriter):
    def __init__(self, main: Function, field: Field, traits: Traits) -> None:
        super().__init__(main, field)
        self._traits = traits
        self._top = traits.slot_bits - 1
        self._shifted: dict[tuple[Operand, int], Operand] = {}
        """The shifted scalars that are in scope, by the scalar and the distance."""
        self._streamed: dict[Op, tuple[Value, _Stream]] = {}
        """The shift register and the stream of each test that belongs to one."""

    def is_legal(self, kind: Kind, operands: list[Operand]) -> bool:
        """Whether the target has a rule for any form of the test."""
        forms = forms_of(kind, operands, self.field.size, self._traits.slot_bits)
        return any(form.name in self._traits.operations for form in forms)

    def region(self, params: list[Value], fill: Callable[[], Sequence[Operand]]) -> Block:
        outer = dict(self._shifted)
        block = super().region(params, fill)
        self._shifted = outer
        return block

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op in self._streamed:
            register, stream = self._streamed[op]
            shifted = self._shift(register, stream.lags[op])
            return [self.emit(Kind.BIT, shifted, integer(stream.position))]
        if op.kind is Kind.LOOP and (streams := self._streams(op)):
            return self._loop_with(streams, op, operands)
        return super().rewrite(op, operands)

    def emit(self, kind: Kind, *operands: Operand, detail: Any = None) -> Operand:
        is_constant = all(isinstance(operand, Const) for operand in operands)
        if kind in _TESTS and not is_constant and not self.is_legal(kind, list(operands)):
            expand = {Kind.EQUAL: self._equal, Kind.GREATER: self._greater, Kind.BIT: self._bit}
            if expanded := expand[kind](*operands):
                return expanded
        return super().emit(kind, *operands, detail=detail)

    def _equal(self, a: Operand, b: Operand) -> Operand | None:
        """Expands a == b into a - b == 0, and x == 0 into not x > 0."""
        zero = Const(a.type, 0)
        if zero not in (a, b):
            return self.emit(Kind.EQUAL, self.emit(Kind.SUB, a, b), zero)
        if self._top not in self._traits.testable_bits():
            return None
        value = b if a == zero else a
        if value.type is Type.FIELD:
            value = self.emit(Kind.TO_INTEGER, value)
        return self.emit(Kind.NOT, self.emit(Kind.GREATER, value, integer(0)))

    def _greater(self, a: Operand, b: Operand) -> Operand | None:
        """Expands a > b. The top bit of b - a decides, unless the top bits of a and b differ."""
        if self._top not in self._traits.testable_bits():
            return None
        difference = self.emit(Kind.SUB, b, a)
        high_a = self.emit(Kind.BIT, a, integer(self._top))
        high_b = self.emit(Kind.BIT, b, integer(self._top))
        is_negative = self.emit(Kind.BIT, difference, integer(self._top))
        if isinstance(high_b, Const):
            return self.emit(Kind.AND if high_b.value else Kind.OR, high_a, is_negative)
        return self.emit(Kind.SELECT, self.emit(Kind.XOR, high_a, high_b), high_a, is_negative)

    def _bit(self, scalar: Operand, position: Operand) -> Operand | None:
        """Expands a bit test into a shift to the nearest position that can be tested."""
        testable = self._traits.testable_bits()
        if not isinstance(position, Const):
            return self._searched_bit(scalar, position) if self._top in testable else None
        above = [each for each in testable if each > position.value]
        if not above:
            return None
        shifted = self._shift(scalar, min(above) - position.value)
        return self.emit(Kind.BIT, shifted, integer(min(above)))

    def _searched_bit(self, scalar: Operand, position: Operand) -> Operand:
        """Reads a bit whose position is known only at run time.

        A loop shifts every bit through the top position, and keeps the one whose index matches.
        """
        index, register, found = Value(Type.INTEGER), Value(Type.INTEGER), Value(Type.BIT)

        def fill() -> list[Operand]:
            is_due = self.emit(Kind.EQUAL, index, position)
            passing = self.emit(Kind.BIT, register, integer(self._top))
            return [self._shift(register, 1), self.emit(Kind.SELECT, is_due, passing, found)]

        firsts = [scalar, Const(Type.BIT, 0)]
        count = LoopCount.down_to_zero(self._top + 1)
        body = self.region([index, register, found], fill)
        return self.append(Kind.LOOP, firsts, [Type.INTEGER, Type.BIT], count, [body])[1]

    def _shift(self, scalar: Operand, distance: int) -> Operand:
        """Shifts a scalar left by doubling, from the furthest shift of it that is in scope."""
        if isinstance(scalar, Const):
            return integer((scalar.value << distance) % self._traits.integer_modulus)
        done = next((n for n in range(distance, 0, -1) if (scalar, n) in self._shifted), 0)
        value = self._shifted.get((scalar, done), scalar)
        rounds = (distance - done) // _SHIFTS_A_ROUND
        if rounds > 2 and operations.LOOP in self._traits.operations:
            index, current = Value(Type.INTEGER), Value(Type.INTEGER)
            body = self.region([index, current], lambda: [self._shift(current, _SHIFTS_A_ROUND)])
            count = LoopCount.down_to_zero(rounds)
            (value,) = self.append(Kind.LOOP, [value], [Type.INTEGER], count, [body])
            done += rounds * _SHIFTS_A_ROUND
            self._shifted[scalar, done] = value
        for shift in range(done + 1, distance + 1):
            value = self._shifted[scalar, shift] = self.emit(Kind.ADD, value, value)
        return value

    def _streams(self, loop: Op) -> list[_Stream]:
        """The streams that can serve the illegal bit tests of a counted loop."""
        count: LoopCount = loop.detail
        streams: list[_Stream] = []
        for (scalar, scale), offsets in self._descending_tests(loop).items():
            highest = max(offsets.values())
            first_bit = scale * count.first + highest
            position = next((n for n in self._traits.testable_bits() if n >= first_bit), None)
            if position is None:
                continue
            stream = _Stream(
                self.replacement_of(scalar),
                shift=position - first_bit,
                stride=-scale * count.step,
                position=position,
                lags={test: highest - offset for test, offset in offsets.items()},
            )
            streams.append(stream)
        return streams

    def _descending_tests(self, loop: Op) -> dict[tuple[Operand, int], dict[Op, int]]:
        """Finds the illegal bit tests that walk down a loop-invariant scalar.

        Such a test reads bit `scale * index + offset`, and that position falls from round to round.
        Gives the offset of each test, grouped by the scalar and the scale.
        """
        (body,) = loop.regions
        outside = set(body.captured())
        offsets = defaultdict[tuple[Operand, int], dict[Op, int]](dict)
        for op in body.walk():
            if op.kind is Kind.BIT and not self.is_legal(op.kind, op.operands):
                scalar, position = op.operands[0], linear_in(body.params[0], op.operands[1])
                is_invariant = isinstance(scalar, Const) or scalar in outside
                if is_invariant and position and position.scale * loop.detail.step < 0:
                    offsets[scalar, position.scale][op] = position.offset
        return offsets

    def _loop_with(self, streams: list[_Stream], loop: Op, firsts: list[Operand]) -> list[Value]:
        """Copies a loop, with a shift register for each stream as a further carried value."""
        (body,) = loop.regions
        params = body.fresh_params()
        registers = [Value(Type.INTEGER) for _ in streams]
        pairs = list(zip(registers, streams, strict=True))
        for register, stream in pairs:
            self._streamed |= dict.fromkeys(stream.lags, (register, stream))

        def fill() -> list[Operand]:
            followings = self.splice(body, params)
            return followings + [self._shift(register, each.stride) for register, each in pairs]

        starts = firsts + [self._shift(stream.scalar, stream.shift) for stream in streams]
        region = self.region(params + registers, fill)
        finals = self.append(Kind.LOOP, starts, types_of(starts), loop.detail, [region])
        # A later test of a lower bit can go on from where the loop stopped.
        for stream, final in zip(streams, finals[len(firsts) :], strict=True):
            self._shifted[stream.scalar, stream.shift + stream.stride * loop.detail.rounds] = final
        return finals[: len(firsts)]
