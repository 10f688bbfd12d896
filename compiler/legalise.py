"""Spells out the tests that a target has no rule for, in those that it has. It knows no target.

A comparison becomes a subtraction and a test of the top bit. A bit is shifted up to a position
that can be tested; in a loop that walks down a scalar, one shift register serves all rounds.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import Block, Const, Function, Kind, LoopCount, Op, Operand, Type, Value, integer
from .operations import forms_of, linear_in

_TESTS = (Kind.EQUAL, Kind.GREATER, Kind.BIT)
_SHIFTS_A_ROUND = 8


def legalise_tests(main: Function, field: Field, traits: Traits) -> Function:
    """What it cannot spell out stays, and instruction selection names the rule that is missing."""
    legaliser = _Legaliser(main, field, traits)
    tests = (op for op in main.walk() if op.kind in _TESTS)
    return (
        main if all(legaliser.is_legal(op.kind, op.operands) for op in tests) else legaliser.run()
    )


class _Stream(NamedTuple):
    """The tests in a loop that read one scalar from the top down."""

    scalar: Operand
    shift: int
    """Before the first round."""
    stride: int
    position: int
    """Where the highest bit of a round then lies."""
    lags: dict[Op, int]
    """How far below that each test's bit lies."""


class _Legaliser(Rewriter):
    def __init__(self, main: Function, field: Field, traits: Traits) -> None:
        super().__init__(main, field)
        self._traits = traits
        self._top = traits.slot_bits - 1
        self._shifted: dict[tuple[Operand, int], Operand] = {}
        """The multiples by powers of two that are at hand."""
        self._streamed: dict[Op, tuple[Value, _Stream]] = {}

    def is_legal(self, kind: Kind, operands: list[Operand]) -> bool:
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
            spell = {Kind.EQUAL: self._equal, Kind.GREATER: self._greater, Kind.BIT: self._bit}
            if spelt := spell[kind](*operands):
                return spelt
        return super().emit(kind, *operands, detail=detail)

    def _equal(self, a: Operand, b: Operand) -> Operand | None:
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
        """The difference has the right sign, unless the top bits differ."""
        if self._top not in self._traits.testable_bits():
            return None
        numbers = a, b, self.emit(Kind.SUB, b, a)
        high_a, high_b, is_negative = (self.emit(Kind.BIT, x, integer(self._top)) for x in numbers)
        if isinstance(high_b, Const):
            return self.emit(Kind.AND if high_b.value else Kind.OR, high_a, is_negative)
        return self.emit(Kind.SELECT, self.emit(Kind.XOR, high_a, high_b), high_a, is_negative)

    def _bit(self, scalar: Operand, position: Operand) -> Operand | None:
        testable = self._traits.testable_bits()
        if not isinstance(position, Const):
            return self._searched_bit(scalar, position) if self._top in testable else None
        above = [each for each in testable if each > position.value]
        if not above:
            return None
        shifted = self._shift(scalar, min(above) - position.value)
        return self.emit(Kind.BIT, shifted, integer(min(above)))

    def _searched_bit(self, scalar: Operand, position: Operand) -> Operand:
        """All bits pass the top in turn, and the wanted one is kept."""
        index, register, found = Value(Type.INTEGER), Value(Type.INTEGER), Value(Type.BIT)

        def fill() -> list[Operand]:
            is_due = self.emit(Kind.EQUAL, index, position)
            passing = self.emit(Kind.BIT, register, integer(self._top))
            return [self._shift(register, 1), self.emit(Kind.SELECT, is_due, passing, found)]

        firsts, count = [scalar, Const(Type.BIT, 0)], LoopCount(self._top, -1, self._top + 1)
        body = self.region([index, register, found], fill)
        return self.append(Kind.LOOP, firsts, [Type.INTEGER, Type.BIT], count, [body])[1]

    def _shift(self, scalar: Operand, distance: int) -> Operand:
        if isinstance(scalar, Const):
            return integer((scalar.value << distance) % self._traits.integer_modulus)
        done = next((n for n in range(distance, 0, -1) if (scalar, n) in self._shifted), 0)
        value = self._shifted.get((scalar, done), scalar)
        rounds = (distance - done) // _SHIFTS_A_ROUND
        if rounds > 2 and operations.LOOP in self._traits.operations:
            index, current = Value(Type.INTEGER), Value(Type.INTEGER)
            body = self.region([index, current], lambda: [self._shift(current, _SHIFTS_A_ROUND)])
            count = LoopCount(rounds - 1, -1, rounds)
            (value,) = self.append(Kind.LOOP, [value], [Type.INTEGER], count, [body])
            done += rounds * _SHIFTS_A_ROUND
            self._shifted[scalar, done] = value
        for shift in range(done + 1, distance + 1):
            value = self._shifted[scalar, shift] = self.emit(Kind.ADD, value, value)
        return value

    def _streams(self, loop: Op) -> list[_Stream]:
        (body,), count, outside = loop.regions, loop.detail, set(loop.regions[0].captured())
        offsets = defaultdict[tuple[Operand, int], dict[Op, int]](dict)
        for op in body.walk():
            if op.kind is Kind.BIT and not self.is_legal(op.kind, op.operands):
                scalar, position = op.operands[0], linear_in(body.params[0], op.operands[1])
                is_invariant = isinstance(scalar, Const) or scalar in outside
                if is_invariant and position and position.scale * count.step < 0:
                    offsets[scalar, position.scale][op] = position.offset
        streams: list[_Stream] = []
        for (scalar, scale), tests in offsets.items():
            highest = max(tests.values())
            first, lags = (
                scale * count.first + highest,
                {op: highest - n for op, n in tests.items()},
            )
            position = next((n for n in self._traits.testable_bits() if n >= first), None)
            if position is not None:
                (scalar,), stride = self.replaced([scalar]), -scale * count.step
                streams.append(_Stream(scalar, position - first, stride, position, lags))
        return streams

    def _loop_with(self, streams: list[_Stream], loop: Op, firsts: list[Operand]) -> list[Value]:
        (body,), registers = loop.regions, [Value(Type.INTEGER) for _ in streams]
        params = [Value(param.type, param.name) for param in body.params]
        pairs = list(zip(registers, streams, strict=True))
        for register, stream in pairs:
            self._streamed |= dict.fromkeys(stream.lags, (register, stream))

        def fill() -> list[Operand]:
            followings = self.splice(body, params)
            return followings + [self._shift(register, each.stride) for register, each in pairs]

        starts = firsts + [self._shift(stream.scalar, stream.shift) for stream in streams]
        region = self.region(params + registers, fill)
        finals = self.append(Kind.LOOP, starts, [x.type for x in starts], loop.detail, [region])
        for stream, final in zip(streams, finals[len(firsts) :], strict=True):
            self._shifted[stream.scalar, stream.shift + stream.stride * loop.detail.rounds] = final
        return finals[: len(firsts)]
