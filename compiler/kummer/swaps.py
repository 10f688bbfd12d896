"""What CSWAP can do with the key: swap at the right moment, or make a field element of a bit."""

from functools import cache, reduce

from ...diagnostics import Span
from ...isa.kummer.instructions import UnitKind, UnitMode
from .building import Carry, GraphBuilder, KeyEpoch, Site
from .graph import Cell, Part
from .key import KeyState, Parity

_MOST_IN_A_ROW = 2


class Swaps:
    def __init__(self, builder: GraphBuilder, key: KeyState, span: Span) -> None:
        """A bit's field element serves many lines, so `span` stands for them all."""
        self._span = span
        self._builder = builder
        self._key = key
        self._version = builder.target.units.cswap
        self._bit = cache(self._bit)
        self._earlier_bit = cache(self._earlier_bit)
        self._running_pair = cache(self._running_pair)

    def swap(self, parity: Parity, a: Cell, b: Cell, site: Site) -> tuple[Cell, ...] | None:
        """By V1 or V2, if the key shows that parity once the operands are there."""
        ready = self._builder.ready((a, b), site)
        if self._version == "v3" or not (epochs := self._epochs(parity, ready)):
            return None
        pair = a, b
        for epoch in epochs:
            pair = self._swap(pair, KeyEpoch(ready.part, epoch), site)
        return pair[::-1] if parity.flipped else pair

    def exchange(self, parity: Parity, cell: Cell, site: Site) -> Cell | None:
        """By V3: the clusters trade values if the parity, not counting its flip, is odd."""
        ready = self._builder.ready((cell,), site)
        epochs = self._epochs(parity, ready)
        for epoch in epochs:
            cell = self._half((UnitMode.CS1,), cell, KeyEpoch(ready.part, epoch), site)
        return cell if epochs else None

    def broadcast(self, parity: Parity, cell: Cell, site: Site) -> Cell | None:
        """By V3: both clusters get the value of the one that a bit of the key names."""
        ready = self._builder.ready((cell,), site)
        epochs = self._epochs(parity, ready)
        return (
            self._half((), cell, KeyEpoch(ready.part, epochs[0]), site)
            if len(epochs) == 1
            else None
        )

    def spread(self, cell: Cell, site: Site) -> Cell:
        """By V3: both clusters get the value of cluster 0, whatever the bit."""
        now = self._builder.ready((cell,), site)
        return self._half((), self._half((UnitMode.CS1,), cell, now, site), now, site)

    def mask(self, parity: Parity, site: Site) -> Cell:
        """The bit as 0 or 1 in the field."""
        builder = self._builder
        zero, one = builder.constant(0), builder.constant(1)
        if len(parity.moments) > 1 and (pair := self.swap(parity, zero, one, site)):
            return pair[0]
        bits = [self._bit(builder.reachable(m, site)) for m in sorted(parity.moments)]
        total = reduce(lambda a, b: self.differ(a, b, site), bits) if bits else zero
        return builder.subtract(one, total, site) if parity.flipped else total

    def differ(self, a: Cell, b: Cell, site: Site) -> Cell:
        difference = self._builder.subtract(a, b, site)
        return self._builder.multiply(difference, difference, site)

    def _epochs(self, parity: Parity, ready: KeyEpoch) -> list[int]:
        """Swaps in these epochs add up to the parity. There are none if it is too late for that."""
        part, epochs = ready.part, sorted(moment.epoch for moment in parity.moments)
        if not epochs or any(moment.part is not part for moment in parity.moments):
            return []
        if self._version != "v2":
            return epochs if epochs[0] >= ready.epoch and len(epochs) <= _MOST_IN_A_ROW else []
        for epoch in (epochs[-1], epochs[-1] + 1):
            seen = [e for e in (epoch - 1, epoch) if self._key.is_loaded(KeyEpoch(part, e))]
            is_in_round = part is not Part.LOOP or epoch < self._key.advances
            if seen == epochs and epoch >= ready.epoch and is_in_round:
                return [epoch]
        return []

    def _bit(self, moment: KeyEpoch) -> Cell:
        builder, site = self._builder, Site(moment.part, self._span)
        if moment.epoch < 0:
            carry = self._earlier_bit(moment.epoch)
            return carry.current if moment.part is Part.LOOP else carry.final
        if self._version == "v3":
            return self._half((), builder.constant(0, 1), moment, site)
        if self._version == "v2":
            return self._running_pair(moment)[0]
        return self._swap((builder.constant(0), builder.constant(1)), moment, site)[0]

    def _earlier_bit(self, epoch: int) -> Carry:
        moment = self._key.at_first_round(epoch)
        first = self._bit(moment) if moment else self._builder.constant(0)
        later = KeyEpoch(Part.LOOP, epoch + self._key.advances)
        return self._builder.carry(first, lambda: self._bit(later), self._span)

    def _running_pair(self, moment: KeyEpoch) -> tuple[Cell, ...]:
        """(0, 1), swapped by V2 at every bit so far: the changes add up to the bit itself."""
        builder, key, (part, epoch) = self._builder, self._key, moment
        if part is Part.LOOP and epoch < 0:
            firsts = self._running_pair(KeyEpoch(Part.BEFORE, key.skipped - 1))
            last = KeyEpoch(Part.LOOP, key.advances - 1)
            return tuple(
                builder.carry(first, lambda n=n: self._running_pair(last)[n], self._span).current
                for n, first in enumerate(firsts)
            )
        if not key.is_loaded(moment):
            return builder.constant(0), builder.constant(1)
        before = self._running_pair(KeyEpoch(part, epoch - 1))
        return self._swap(before, moment, Site(part, self._span))

    def _swap(self, pair: tuple[Cell, ...], moment: KeyEpoch, site: Site) -> tuple[Cell, ...]:
        site = site._replace(part=moment.part)
        return self._builder.operation(UnitKind.CSWAP, (), pair, site, moment.epoch)

    def _half(self, modes: tuple[UnitMode, ...], cell: Cell, moment: KeyEpoch, site: Site) -> Cell:
        site = site._replace(part=moment.part)
        return self._builder.operation(UnitKind.CSWAP, modes, (cell,), site, moment.epoch)[0]
