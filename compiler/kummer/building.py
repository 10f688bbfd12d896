"""Makes a graph in SSA form: folds constants, and reuses what is already computed."""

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
    """Where an operation is wanted."""

    part: Part
    span: Span
    is_ordered: bool = False


class KeyEpoch(NamedTuple):
    """The time for which one bit of the key is current, or that bit.

    A negative epoch lies in an earlier round; after the loop, in the last rounds.
    """

    part: Part
    epoch: int = 0


@dataclass(eq=False)
class Carry:
    """A value that the loop hands on. `following` is asked for once the rest is built."""

    first: Cell
    current: Cell
    following: Callable[[], Cell]
    final: Cell
    span: Span


class GraphBuilder:
    def __init__(self, target: KummerTarget, field: Field) -> None:
        self.target = target
        self.sections = {part: GraphSection() for part in Part}
        self.carries: list[Carry] = []
        self.field = field
        self._constants: dict[tuple[int, ...], Cell] = {}
        self._values: dict[Cell, tuple[int, ...]] = {}
        self._available: dict[object, tuple[Cell, ...]] = {}
        self._ready: dict[Cell, KeyEpoch] = {}
        self._last_kept: tuple[Cell, ...] = ()

    def constant(self, *values: int) -> Cell:
        """One value for all clusters, or one for each."""
        values = tuple(map(self.field.element, values * (self.target.clusters // len(values))))
        if values not in self._constants:
            self._constants[values] = Cell(contents=values)
            self._values[self._constants[values]] = values
        return self._constants[values]

    def add(self, a: Cell, b: Cell, site: Site) -> Cell:
        simpler = self._folded(self.field.add, a, b, site) or self._unless(0, a, b, site)
        return simpler or self.operation(UnitKind.ADDSUB, (), (a, b), site)[0]

    def subtract(self, a: Cell, b: Cell, site: Site) -> Cell:
        simpler = self._folded(self.field.subtract, a, b, site)
        if not site.is_ordered and b is self.constant(0):
            return a
        return simpler or self.operation(UnitKind.ADDSUB, (UnitMode.SUB,), (a, b), site)[0]

    def multiply(self, a: Cell, b: Cell, site: Site) -> Cell:
        simpler = self._folded(self.field.multiply, a, b, site) or self._unless(1, a, b, site)
        return simpler or self.operation(UnitKind.MULT, (), (a, b), site)[0]

    def operation(
        self,
        kind: UnitKind,
        modes: tuple[UnitMode, ...],
        operands: tuple[Cell, ...],
        site: Site,
        epoch: int = 0,
    ) -> tuple[Cell, ...]:
        """A swap has a result for each operand; V3's halves are paired later."""
        ready = max(self.ready(operands, site), KeyEpoch(site.part, epoch))
        key = (ready.part, kind, modes, operands, epoch)
        if site.is_ordered or key not in self._available:
            results = tuple(Cell() for _ in operands[: kind.results])
            self._available[key] = results
            self._last_kept = results if site.is_ordered else self._last_kept
            self._ready |= dict.fromkeys(results, ready)
            operation = Operation(kind, modes, operands, results, site.span, site.is_ordered, epoch)
            self.sections[ready.part].operations.append(operation)
        return self._available[key]

    def ready(self, cells: Sequence[Cell], site: Site) -> KeyEpoch:
        """The first moment at or after `site` at which all the cells can have their values."""
        waits_for = [*cells, *(self._last_kept if site.is_ordered else ())]
        return self.reachable(max(KeyEpoch(site.part), *map(self._ready_at, waits_for)), site)

    def reachable(self, moment: KeyEpoch, site: Site) -> KeyEpoch:
        if site.part is Part.LOOP and moment.part is Part.AFTER:
            what = "look ahead in its key, and the loop needs one of its own bits out of turn"
            hint = "leave that bit out of the loop's slice, or widen `key.bits` to hold it twice"
            raise cannot(self.target, what, site.span, hint)
        return moment

    def carry(self, first: Cell, following: Callable[[], Cell], span: Span) -> Carry:
        self.ready([first], Site(Part.LOOP, span))
        carry = Carry(first, Cell(), following, Cell(), span)
        self._ready |= {carry.current: KeyEpoch(Part.LOOP), carry.final: KeyEpoch(Part.AFTER)}
        self.carries.append(carry)
        return carry

    def _ready_at(self, cell: Cell) -> KeyEpoch:
        return self._ready.get(cell, KeyEpoch(Part.BEFORE))

    def _folded(self, work: Callable[[int, int], int], a: Cell, b: Cell, site: Site) -> Cell | None:
        if site.is_ordered or a not in self._values or b not in self._values:
            return None
        return self.constant(*map(work, self._values[a], self._values[b]))

    def _unless(self, neutral: int, a: Cell, b: Cell, site: Site) -> Cell | None:
        """The other operand, if one is `neutral`."""
        return None if site.is_ordered else {a: b, b: a}.get(self.constant(neutral))
