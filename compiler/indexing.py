"""The pass `index`: lets several rounds of a ladder share one bit index.

Stepping the index costs cycles in every round. This pass groups the rounds, so that the index steps
once for each group. Round j of a group tests a copy of the scalar k that is shifted left by j. So a
group of four tests bit i of k, 2k, 4k and 8k, which are the bits i to i - 3 of k.

The loop's body becomes a subroutine, which receives the outcome of the test in a flag.
"""

from collections.abc import Sequence

from ..fields import Field
from . import operations
from .backend import Traits
from .building import Rewriter
from .ir import (
    Block,
    Function,
    Kind,
    LoopCount,
    Op,
    Operand,
    Timing,
    Type,
    Value,
    integer,
    types_of,
)
from .plan import Late, Plan

_GROUP_SIZES = (1, 4, 8)
"""The numbers of rounds that may share an index."""
_FEWEST_ROUNDS = 64
_ARITHMETIC_AND_CHOICES = {Kind.ADD, Kind.SUB, Kind.MUL, Kind.SWAP, Kind.SELECT}


def share_bit_index(main: Function, field: Field, traits: Traits, plan: Plan) -> Function:
    if traits.is_generic or operations.FLAG_ARGUMENTS not in traits.operations:
        return main
    sizes: dict[Op, int] = {}
    for entry in main.entries:
        for loop in filter(_test_of, entry.ops):
            question = Late(("shared index", loop.span))
            size = plan.choose(question, _GROUP_SIZES, plain=1, fast=1, small=1)
            if size > 1:
                sizes[loop] = size
    return _Sharer(main, field, traits, sizes).run() if sizes else main


def _test_of(loop: Op) -> Op | None:
    """The bit test of a ladder, or None if the operation is no ladder.

    A ladder is a long loop that walks down a scalar to bit 0, and otherwise only does arithmetic.
    """
    if loop.kind is not Kind.LOOP or loop.has_effect:
        return None
    (body,) = loop.regions
    count: LoopCount = loop.detail
    if count.rounds < _FEWEST_ROUNDS or count.step != -1 or count.last != 0:
        return None
    others = [op for op in body.ops if op.kind not in _ARITHMETIC_AND_CHOICES]
    if len(others) != 1 or others[0].kind is not Kind.BIT:
        return None
    test, index = others[0], body.params[0]
    scalar, position = test.operands
    rest = Block([], [op for op in body.ops if op is not test], body.results)
    if position is not index or index in rest.captured():
        return None
    # The copies are made by doubling, so the scalar must be a computed value. An input may be too
    # large for the adder (see `integers.py`).
    if not isinstance(scalar, Value) or scalar.op is None or scalar not in body.captured():
        return None
    if Type.BIT in types_of([*body.params, *body.captured()]):
        return None
    return test


class _Sharer(Rewriter):
    def __init__(self, main: Function, field: Field, traits: Traits, sizes: dict[Op, int]) -> None:
        super().__init__(main, field)
        self._modulus = traits.integer_modulus
        self._sizes = sizes
        """The ladders to rewrite, each with the number of rounds in a group."""

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op not in self._sizes:
            return super().rewrite(op, operands)
        size, rounds = self._sizes[op], op.detail.rounds
        test = _test_of(op)
        assert test
        scalar = self.replacement_of(test.operands[0])
        step, invariants = self._subroutine(op, test)
        types = types_of(operands)

        def one_round(values: Sequence[Operand], copy: Operand, position: Operand) -> list[Value]:
            bit = self.emit(Kind.BIT, copy, position)
            return self.append(Kind.CALL, [bit, *values, *invariants], types, step)

        copies, width = self._copies(scalar, size)
        groups = min(rounds, width) // size
        values: Sequence[Operand] = operands
        for position in reversed(range(groups * size, rounds)):  # the top bits are in no group
            values = one_round(values, scalar, integer(position))
        params = op.regions[0].fresh_params()

        def fill() -> Sequence[Operand]:
            index, *current = params
            for copy in copies:
                current = one_round(current, copy, index)
            return current

        count = LoopCount(groups * size - 1, -size, groups)
        return self.append(Kind.LOOP, values, types, count, [self.region(params, fill)])

    def _copies(self, scalar: Operand, count: int) -> tuple[list[Operand], int]:
        """Gives the scalar shifted left by 0 to `count - 1`, and how many low bits are kept."""
        width = (self._modulus - 1).bit_length()
        low = scalar
        if self._modulus.bit_count() > 1:
            # The adder's modulus is not a power of two, so a doubling that wraps around would
            # change the low bits. Clearing the top bits first keeps the doublings from wrapping.
            for _ in range(count):
                width -= 1
                low = self._without_bit(low, width)
        copies = [low]
        while len(copies) < count:
            copies.append(self.emit(Kind.ADD, copies[-1], copies[-1]))
        return copies, width

    def _without_bit(self, scalar: Operand, position: int) -> Operand:
        """Clears one bit of a scalar, in constant time."""
        is_set = self.emit(Kind.BIT, scalar, integer(position))
        if_set = self.region([], lambda: [self.emit(Kind.SUB, scalar, integer(1 << position))])
        arms = if_set, self.region([], lambda: [scalar])
        return self.append(Kind.IF, [is_set], [Type.INTEGER], Timing.BALANCED, arms)[0]

    def _subroutine(self, loop: Op, test: Op) -> tuple[Function, list[Operand]]:
        """Makes one round a function of its bit, the carried values and the loop's invariants.

        Gives the function, and the invariants to pass to it.
        """
        (body,) = loop.regions
        (bit,) = test.results
        ops = [op for op in body.ops if op is not test]
        own = [bit, *body.params[1:]]
        invariants = list(dict.fromkeys(Block(own, ops, body.results).captured()))
        block = Block([*own, *invariants], ops, body.results, body.notes)
        given = self.replaced(invariants)
        function = self.function(Function("round", test.span, block))
        # Copying the function has mapped the invariants to its parameters.
        self.replacements.update(zip(invariants, given, strict=True))
        return function, given
