"""Lets several rounds of a ladder share one bit index, so that most rounds need not step it.

Round j of a group tests a copy of the scalar that is shifted up by j. The loop's body becomes a
subroutine, which takes the outcome of that test in the flag.
"""

from collections.abc import Sequence

from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import Block, Function, Kind, LoopCount, Op, Operand, Timing, Type, Value, integer
from .plan import Late, Plan

_GROUPS = (1, 4, 8)
_FEWEST_ROUNDS = 64
_PLAIN = {Kind.ADD, Kind.SUB, Kind.MUL, Kind.SWAP, Kind.SELECT}


def share_bit_index(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    if traits.is_generic or operations.FLAG_ARGUMENTS not in traits.operations:
        return main
    groups: dict[Op, int] = {}
    for loop in (op for entry in main.entries for op in entry.ops if _test_of(op)):
        question = Late(("shared index", loop.span))
        if (size := plan.choose(question, _GROUPS, plain=1, fast=1, small=1)) > 1:
            groups[loop] = size
    return _Sharer(main, field, traits, groups).run() if groups else main


def _test_of(loop: Op) -> Op | None:
    """The test of a loop that walks down a scalar to bit 0, and otherwise only does arithmetic."""
    if loop.kind is not Kind.LOOP or loop.has_effect:
        return None
    (body,), count = loop.regions, loop.detail
    if count.rounds < _FEWEST_ROUNDS or (count.step, count.last) != (-1, 0):
        return None
    others = [op for op in body.ops if op.kind not in _PLAIN]
    if len(others) != 1 or others[0].kind is not Kind.BIT:
        return None
    (test,), index = others, body.params[0]
    scalar, position = test.operands
    rest = Block([], [op for op in body.ops if op is not test], body.results).captured()
    # An input may hold more than the adder takes.
    is_shiftable = isinstance(scalar, Value) and scalar.op and scalar in body.captured()
    has_bits = any(value.type is Type.BIT for value in (*body.params, *body.captured()))
    return (
        test if is_shiftable and position is index and index not in rest and not has_bits else None
    )


class _Sharer(Rewriter):
    def __init__(self, main: Function, field: Field, traits: Traits, groups: dict[Op, int]) -> None:
        super().__init__(main, field)
        self._modulus = traits.integer_modulus
        self._groups = groups

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op not in self._groups:
            return super().rewrite(op, operands)
        test, size, rounds = _test_of(op), self._groups[op], op.detail.rounds
        assert test
        (scalar,) = self.replaced(test.operands[:1])
        step, invariants = self._subroutine(op, test)
        types = [value.type for value in operands]

        def one_round(values: Sequence[Operand], copy: Operand, position: Operand) -> list[Value]:
            bit = self.emit(Kind.BIT, copy, position)
            return self.append(Kind.CALL, [bit, *values, *invariants], types, step)

        copies, width = self._copies(scalar, size)
        groups = min(rounds, width) // size
        values: Sequence[Operand] = operands
        for position in reversed(range(groups * size, rounds)):
            values = one_round(values, scalar, integer(position))
        params = [Value(param.type, param.name) for param in op.regions[0].params]

        def fill() -> Sequence[Operand]:
            index, *current = params
            for copy in copies:
                current = one_round(current, copy, index)
            return current

        count = LoopCount(groups * size - 1, -size, groups)
        return self.append(Kind.LOOP, values, types, count, [self.region(params, fill)])

    def _copies(self, scalar: Operand, count: int) -> tuple[list[Operand], int]:
        """The shifted copies, and how many of the scalar's bits they have.

        Unless sums wrap around at a power of two, the highest bits must go first.
        """
        width, low = (self._modulus - 1).bit_length(), scalar
        for _ in range(count if self._modulus.bit_count() > 1 else 0):
            width -= 1
            low = self._without_bit(low, width)
        copies = [low]
        while len(copies) < count:
            copies.append(self.emit(Kind.ADD, copies[-1], copies[-1]))
        return copies, width

    def _without_bit(self, scalar: Operand, position: int) -> Operand:
        is_set = self.emit(Kind.BIT, scalar, integer(position))
        if_set = self.region([], lambda: [self.emit(Kind.SUB, scalar, integer(1 << position))])
        arms = if_set, self.region([], lambda: [scalar])
        return self.append(Kind.IF, [is_set], [Type.INTEGER], Timing.BALANCED, arms)[0]

    def _subroutine(self, loop: Op, test: Op) -> tuple[Function, list[Operand]]:
        """One round as a function of its bit, the carried values, and these invariants."""
        (body,), (bit,) = loop.regions, test.results
        ops = [op for op in body.ops if op is not test]
        own = [bit, *body.params[1:]]
        invariants = list(dict.fromkeys(Block(own, ops, body.results).captured()))
        block = Block([*own, *invariants], ops, body.results, body.notes)
        given = self.replaced(invariants)
        function = self.function(Function("round", test.span, block))
        self.replacements.update(zip(invariants, given, strict=True))
        return function, given
