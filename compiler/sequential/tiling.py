"""Covers a block's arithmetic with the cheapest rules, some of which do two operations at once."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from ..ir import COMMUTATIVE, Block, Const, Kind, Op, Operand, Type, Value
from .machine import InstructionSet
from .rules.goals import ARITHMETIC, Pattern
from .rules.rule import Rule

_KINDS = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.WORD_XOR)
_PRICE_OF_A_SLOT = 0.001
"""A slot's price in cycles. Between equals, it decides for an immediate."""
Inputs = dict[str, Operand]


class Tile(NamedTuple):
    rule: Rule
    inputs: Inputs
    inner: tuple[Op, ...]
    """The other operations that it takes care of."""
    cost: float


class Tiler:
    """`stored` gives a constant as the machine holds it, and `price` what it costs to get that."""

    def __init__(
        self, machine: InstructionSet, stored: Callable[[Const], int], price: Callable[[int], float]
    ) -> None:
        self._machine = machine
        self._stored = stored
        self._price = price
        self._general: dict[tuple[str, Kind], Tile] = {}
        """The best tile for an operation on two different values, which most are."""
        self._patterns: dict[tuple[str, Kind], list[tuple[str, Pattern]]] = {}
        for name, pattern in ARITHMETIC.items():
            assert isinstance(pattern, tuple)
            if machine.book.plausible(machine.book.goals.arithmetic(name)):
                self._patterns.setdefault((name.split(".")[0], pattern[0]), []).append(
                    (name, pattern)
                )
        self._fuses = any(
            isinstance(part, tuple)
            for patterns in self._patterns.values()
            for _, pattern in patterns
            if isinstance(pattern, tuple)
            for part in pattern
        )

    def cover(self, block: Block, may_fuse: bool) -> dict[Op, Tile | None]:
        """For each operation of arithmetic its tile, or None if it lies inside another's."""
        loose: set[Operand] = set()
        if may_fuse and self._fuses:
            reads = Counter[Operand](x for op in block.ops for x in op.operands)
            reads.update(x for op in block.ops for inner in op.regions for x in inner.captured())
            reads.update(block.results)
            loose = {
                r for op in block.ops if not op.is_ordered for r in op.results if reads[r] == 1
            }
        tiles: dict[Op, Tile | None] = {}
        for op in reversed(block.ops):
            if op.kind in _KINDS and op not in tiles:
                tiles[op] = tile = self.best(op, set() if op.is_ordered else loose)
                tiles |= dict.fromkeys(tile.inner)
        return tiles

    def best(self, op: Op, loose: set[Operand]) -> Tile:
        """`loose` are the values that need not be made, if their one reader can do without."""
        a, b = op.operands
        is_general = a is not b and all(isinstance(x, Value) and x not in loose for x in (a, b))
        if known := is_general and self._general.get((self._ring(op), op.kind)):
            return known._replace(inputs={"x": a, "y": b})
        if tile := min(self._tiles(op, loose), key=lambda tile: tile.cost, default=None):
            if is_general:
                self._general[self._ring(op), op.kind] = tile
            return tile
        name = f"{self._ring(op)}.{op.kind.name.lower().removeprefix('word_')}"
        remedy = f'an instruction that does that, or `rules."{name}"`'
        raise self._machine.lacks(f"carry out `{name}`", op.span, remedy)

    def _ring(self, op: Op) -> str:
        in_field = op.results[0].type is Type.FIELD or self._machine.counts_in_field
        return "field" if in_field else "integer"

    def _tiles(self, op: Op, loose: set[Operand]) -> Iterator[Tile]:
        machine = self._machine
        for kind, operands in _spellings(op, machine):
            for name, pattern in self._patterns.get((self._ring(op), kind), ()):
                for inputs, inner in _matches(pattern, kind, operands, loose):
                    constants = {
                        n: self._stored(x) for n, x in inputs.items() if isinstance(x, Const)
                    }
                    if rule := machine.rule(name, constants):
                        in_slots = (v for n, v in constants.items() if n not in rule.immediates)
                        cost = machine.book.cost(rule) + sum(
                            self._price(v) + _PRICE_OF_A_SLOT for v in in_slots
                        )
                        saved = sum(self._alone(each) for each in inner)
                        yield Tile(rule, inputs, inner, cost - saved)

    def _alone(self, op: Op) -> float:
        return min((tile.cost for tile in self._tiles(op, set())), default=float("inf"))


def _spellings(op: Op, machine: InstructionSet) -> Iterator[tuple[Kind, list[Operand]]]:
    """As it is written; and with a constant, as the opposite operation."""
    yield op.kind, op.operands
    a, b = op.operands
    if op.kind in (Kind.ADD, Kind.SUB) and isinstance(b, Const):
        minus = machine.field.subtract(0, b.value) if b.type is Type.FIELD else -b.value
        yield Kind.SUB if op.kind is Kind.ADD else Kind.ADD, [a, Const(b.type, minus)]


def _matches(
    pattern: Pattern, kind: Kind, operands: list[Operand], loose: set[Operand]
) -> Iterator[tuple[Inputs, tuple[Op, ...]]]:
    """Each way to lay the pattern over an operation: its inputs, and the operations inside."""
    if not isinstance(pattern, tuple) or pattern[0] is not kind:
        return
    for order in (operands, operands[::-1]) if kind in COMMUTATIVE else (operands,):
        sides = [
            _at(part, operand, loose) for part, operand in zip(pattern[1:], order, strict=True)
        ]
        for (left, first), (right, second) in product(*sides):
            if all(left[name] == right[name] for name in left.keys() & right.keys()):
                yield left | right, first + second


def _at(
    pattern: Pattern, operand: Operand, loose: set[Operand]
) -> list[tuple[Inputs, tuple[Op, ...]]]:
    if isinstance(pattern, str):
        return [({pattern: operand}, ())]
    if isinstance(pattern, int):
        return [({}, ())] if operand == Const(operand.type, pattern) else []
    if not isinstance(operand, Value) or not operand.op or operand not in loose:
        return []
    op = operand.op
    return [
        (inputs, (op, *inner)) for inputs, inner in _matches(pattern, op.kind, op.operands, loose)
    ]
