"""Builds a graph's operations in SSA form, with constant folding and value numbering.

A swap can run only while its bit of the key is current. So the builder also tracks the *moment*
(`KeyEpoch`) from which each cell has its value. An operation goes into the section that the source
has it in, or into a later one if its operands are not ready until then.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...diagnostics import Span
from ...fields import Field
from ...isa.kummer.instructions import UnitKind, UnitMode
from ...isa.kummer.target import KummerTarget
from .graph import Cell, GraphSection, Operation, Part
from .refusals import cannot


class Site(NamedTuple):
    """The place in the program that asks for an operation."""

    part: Part
    span: Span
    is_ordered: bool = False


class KeyEpoch(NamedTuple):
    """A moment of the program: a section, and an epoch in it. It also names that epoch's key bit.

    Moments compare in the order of time. Some examples:

    - `(BEFORE, 2)` is the third bit of the key register, from the top.
    - `(LOOP, 0)` is the first bit of the current round.
    - `(LOOP, -1)` is the last bit of the previous round.
    - `(AFTER, -1)` is the last bit of the last round.
    """

    part: Part
    epoch: int = 0


@dataclass(eq=False)
class Carry:
    """A loop-carried value. SSA form gives it four cells, its *forms*, which are merged later."""

    first: Cell
    """The value with which the loop begins."""
    current: Cell
    """The value at the start of a round."""
    following: Callable[[], Cell]
    """Builds the value for the next round. It is called once the rest of the graph is built."""
    final: Cell
    """The value after the loop."""
    span: Span


class GraphBuilder:
    """Adds operations to the sections. One that is `ordered` is never folded away or reused."""

    def __init__(self, target: KummerTarget, field: Field) -> None:
        self.target = target
        self.field = field
        self.sections = {part: GraphSection() for part in Part}
        self.carries: list[Carry] = []
        self._constants: dict[tuple[int, ...], Cell] = {}
        self._constant_values: dict[Cell, tuple[int, ...]] = {}
        self._available: dict[object, tuple[Cell, ...]] = {}
        """The results of each operation that has been built."""
        self._ready: dict[Cell, KeyEpoch] = {}
        """The moment from which each cell has its value. A missing cell has it from the start."""
        self._last_ordered: tuple[Cell, ...] = ()
        """The results of the latest `ordered` operation, which the next one must follow."""

    def constant(self, *values: int) -> Cell:
        """The cell of a constant, given as one value for all clusters or as one for each."""
        per_cluster = values * (self.target.clusters // len(values))
        elements = tuple(map(self.field.element, per_cluster))
        if elements not in self._constants:
            cell = Cell(contents=elements)
            self._constants[elements] = cell
            self._constant_values[cell] = elements
        return self._constants[elements]

    def add(self, a: Cell, b: Cell, site: Site) -> Cell:
        if not site.is_ordered:
            simpler = self._folded(self.field.add, a, b) or self._beside_identity(0, a, b)
            if simpler:
                return simpler
        return self.operation(UnitKind.ADDSUB, (), (a, b), site)[0]

    def subtract(self, a: Cell, b: Cell, site: Site) -> Cell:
        if not site.is_ordered:
            if b is self.constant(0):
                return a
            if folded := self._folded(self.field.subtract, a, b):
                return folded
        return self.operation(UnitKind.ADDSUB, (UnitMode.SUB,), (a, b), site)[0]

    def multiply(self, a: Cell, b: Cell, site: Site) -> Cell:
        if not site.is_ordered:
            simpler = self._folded(self.field.multiply, a, b) or self._beside_identity(1, a, b)
            if simpler:
                return simpler
        return self.operation(UnitKind.MULT, (), (a, b), site)[0]

    def operation(
        self,
        kind: UnitKind,
        modes: tuple[UnitMode, ...],
        operands: tuple[Cell, ...],
        site: Site,
        epoch: int = 0,
    ) -> tuple[Cell, ...]:
        """The results of an operation, which is added unless the section has it already.

        A swap has a result for each operand. One with a single operand is half a swap of CSWAP V3,
        and `sequencing.py` pairs the halves later.
        """
        ready = max(self.ready(operands, site), KeyEpoch(site.part, epoch))
        key = (ready.part, kind, modes, operands, epoch)
        if key in self._available and not site.is_ordered:
            return self._available[key]
        results = tuple(Cell() for _ in operands[: kind.results])
        self._available[key] = results
        if site.is_ordered:
            self._last_ordered = results
        self._ready |= dict.fromkeys(results, ready)
        operation = Operation(kind, modes, operands, results, site.span, site.is_ordered, epoch)
        self.sections[ready.part].operations.append(operation)
        return results

    def ready(self, cells: Sequence[Cell], site: Site) -> KeyEpoch:
        """The first moment at or after `site` at which all the cells can have their values."""
        awaited = list(cells)
        if site.is_ordered:
            awaited += self._last_ordered
        moment = max(KeyEpoch(site.part), *map(self._ready_at, awaited))
        self.require_reachable(moment, site)
        return moment

    def require_reachable(self, moment: KeyEpoch, site: Site) -> None:
        """Refuses a site in the loop that would have to wait for a moment after the loop."""
        if site.part is Part.LOOP and moment.part is Part.AFTER:
            what = "look ahead in its key, and the loop needs one of its own bits out of turn"
            hint = "leave that bit out of the loop's slice, or widen `key.bits` to hold it twice"
            raise cannot(self.target, what, site.span, hint)

    def carry(self, first: Cell, following: Callable[[], Cell], span: Span) -> Carry:
        """Adds a loop-carried value."""
        self.require_reachable(self._ready_at(first), Site(Part.LOOP, span))
        carry = Carry(first, Cell(), following, Cell(), span)
        self._ready[carry.current] = KeyEpoch(Part.LOOP)
        self._ready[carry.final] = KeyEpoch(Part.AFTER)
        self.carries.append(carry)
        return carry

    def _ready_at(self, cell: Cell) -> KeyEpoch:
        return self._ready.get(cell, KeyEpoch(Part.BEFORE))

    def _folded(self, compute: Callable[[int, int], int], a: Cell, b: Cell) -> Cell | None:
        """The result as a constant, or None unless both operands are constants."""
        values = self._constant_values
        if a not in values or b not in values:
            return None
        return self.constant(*map(compute, values[a], values[b]))

    def _beside_identity(self, identity: int, a: Cell, b: Cell) -> Cell | None:
        """The other operand if one is the constant `identity`, and otherwise None."""
        neutral = self.constant(identity)
        if a is neutral:
            return b
        if b is neutral:
            return a
        return None
