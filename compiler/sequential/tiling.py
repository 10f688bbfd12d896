"""Covers a block's arithmetic with the cheapest rules, by tree pattern matching.

It takes a block of the IR, and gives a tile for each operation. A tile may cover two operations,
such as a product and a sum, if nothing else reads the inner one. The cover is greedy, from the
block's end backwards.
"""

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
"""The price, in cycles, of keeping a constant in a slot. It is tiny, and only makes a rule with an
immediate win a tie."""
Inputs = dict[str, Operand]
"""The operands that the names in a pattern stand for."""


class Tile(NamedTuple):
    """A rule, laid over one operation and perhaps over those that make its operands."""

    rule: Rule
    inputs: Inputs
    inner: tuple[Op, ...]
    """The other operations that the tile covers."""
    cost: float
    """The tile's cycles, less what the inner operations would cost on their own."""


class Tiler:
    """Chooses tiles.

    `stored` gives the number that data memory holds for a constant of the IR, and `price` gives the
    cost of computing such a number.
    """

    def __init__(
        self, machine: InstructionSet, stored: Callable[[Const], int], price: Callable[[int], float]
    ) -> None:
        self._machine = machine
        self._stored = stored
        self._price = price
        self._general: dict[tuple[str, Kind], Tile] = {}
        """A cache of the best tile for the usual case, by ring and kind: the operands are two
        different values, and neither's producer can be fused in."""
        self._patterns: dict[tuple[str, Kind], list[tuple[str, Pattern]]] = {}
        """The named patterns that the target may have rules for, by ring and outermost kind."""
        self._can_fuse = False
        """Whether any pattern covers two operations, as that of a multiply-add does."""
        for name, pattern in ARITHMETIC.items():
            assert isinstance(pattern, tuple)
            if machine.book.plausible(machine.book.goals.arithmetic(name)):
                ring, _ = name.split(".")
                kind, left, right = pattern
                self._patterns.setdefault((ring, kind), []).append((name, pattern))
                if isinstance(left, tuple) or isinstance(right, tuple):
                    self._can_fuse = True

    def cover(self, block: Block, may_fuse: bool) -> dict[Op, Tile | None]:
        """The tile of each operation of arithmetic, or None for one that lies inside another's."""
        single_use: set[Operand] = set()
        if may_fuse and self._can_fuse:
            single_use = _single_use_values(block)
        tiles: dict[Op, Tile | None] = {}
        for op in reversed(block.ops):
            if op.kind in _KINDS and op not in tiles:
                tiles[op] = tile = self.best(op, set() if op.is_ordered else single_use)
                tiles |= dict.fromkeys(tile.inner)
        return tiles

    def best(self, op: Op, single_use: set[Operand]) -> Tile:
        """The cheapest tile for an operation. It may cover the producers of `single_use` values."""
        a, b = op.operands
        ring = self._ring(op)
        is_general = a is not b and all(
            isinstance(x, Value) and x not in single_use for x in (a, b)
        )
        if is_general and (ring, op.kind) in self._general:
            return self._general[ring, op.kind]._replace(inputs={"x": a, "y": b})
        tile = min(self._tiles(op, single_use), key=lambda tile: tile.cost, default=None)
        if tile is None:
            name = f"{ring}.{op.kind.name.lower().removeprefix('word_')}"
            remedy = f'an instruction that does that, or `rules."{name}"`'
            raise self._machine.lacks(f"carry out `{name}`", op.span, remedy)
        if is_general:
            self._general[ring, op.kind] = tile
        return tile

    def _ring(self, op: Op) -> str:
        """Whether an operation uses the `field` or the `integer` rules, such as `field.add`."""
        in_field = op.results[0].type is Type.FIELD or self._machine.counts_in_field
        return "field" if in_field else "integer"

    def _tiles(self, op: Op, single_use: set[Operand]) -> Iterator[Tile]:
        for kind, operands in _equivalent_forms(op, self._machine):
            for name, pattern in self._patterns.get((self._ring(op), kind), ()):
                for inputs, inner in _matches(pattern, kind, operands, single_use):
                    if tile := self._tile(name, inputs, inner):
                        yield tile

    def _tile(self, name: str, inputs: Inputs, inner: tuple[Op, ...]) -> Tile | None:
        """The tile for one match of a pattern, if a rule takes its constants."""
        constants = {key: self._stored(x) for key, x in inputs.items() if isinstance(x, Const)}
        rule = self._machine.rule(name, constants)
        if rule is None:
            return None
        in_slots = [value for key, value in constants.items() if key not in rule.immediates]
        cost = self._machine.book.cost(rule)
        cost += sum(self._price(value) + _PRICE_OF_A_SLOT for value in in_slots)
        saved = sum(self._cost_alone(op) for op in inner)
        return Tile(rule, inputs, inner, cost - saved)

    def _cost_alone(self, op: Op) -> float:
        return min((tile.cost for tile in self._tiles(op, set())), default=float("inf"))


def _single_use_values(block: Block) -> set[Operand]:
    """The block's own values that are read just once. Those of ordered operations do not count."""
    reads = Counter[Operand](block.results)
    for op in block.ops:
        reads.update(op.operands)
        for region in op.regions:
            reads.update(region.captured())
    single_use: set[Operand] = set()
    for op in block.ops:
        if not op.is_ordered:
            single_use.update(result for result in op.results if reads[result] == 1)
    return single_use


def _equivalent_forms(op: Op, machine: InstructionSet) -> Iterator[tuple[Kind, list[Operand]]]:
    """The operation as it is written; then a + c as a - (-c), or a - c as a + (-c)."""
    yield op.kind, op.operands
    a, b = op.operands
    if op.kind in (Kind.ADD, Kind.SUB) and isinstance(b, Const):
        minus = machine.field.subtract(0, b.value) if b.type is Type.FIELD else -b.value
        yield Kind.SUB if op.kind is Kind.ADD else Kind.ADD, [a, Const(b.type, minus)]


def _matches(
    pattern: Pattern, kind: Kind, operands: list[Operand], single_use: set[Operand]
) -> Iterator[tuple[Inputs, tuple[Op, ...]]]:
    """Each way to lay the pattern over an operation: its inputs, and the operations inside."""
    if not isinstance(pattern, tuple) or pattern[0] is not kind:
        return
    orders = [operands]
    if kind in COMMUTATIVE:
        orders.append(operands[::-1])
    for order in orders:
        sides = [
            _matches_at(part, operand, single_use)
            for part, operand in zip(pattern[1:], order, strict=True)
        ]
        for (left, left_ops), (right, right_ops) in product(*sides):
            if all(left[name] == right[name] for name in left.keys() & right.keys()):
                yield left | right, left_ops + right_ops


def _matches_at(
    pattern: Pattern, operand: Operand, single_use: set[Operand]
) -> list[tuple[Inputs, tuple[Op, ...]]]:
    """Each way to lay a part of a pattern over an operand."""
    if isinstance(pattern, str):
        return [({pattern: operand}, ())]
    if isinstance(pattern, int):
        return [({}, ())] if operand == Const(operand.type, pattern) else []
    if not isinstance(operand, Value) or not operand.op or operand not in single_use:
        return []
    op = operand.op
    return [
        (inputs, (op, *inner))
        for inputs, inner in _matches(pattern, op.kind, op.operands, single_use)
    ]
