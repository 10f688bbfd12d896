"""What CSWAP can do with the key: swap at the right moment, or make a field element of a bit.

The unit comes in three versions. V1 swaps its operands if the key's current bit is 1, and V2 if
that bit differs from the one before. V3 works between two clusters, on each operand separately: it
*exchanges* the clusters' values if the bit is 1, or it *broadcasts* the value of the cluster that
the bit names. An exchange or a broadcast of one operand is built here as *half* a swap, and
`sequencing.py` pairs the halves into words.

A swap's condition is given as a `Parity`, which is an XOR of bits of the key.
"""

from functools import cache, partial

from ...diagnostics import Span
from ...isa.kummer.instructions import UnitKind, UnitMode
from .building import Carry, GraphBuilder, KeyEpoch, Site
from .graph import Cell, Part
from .key import KeyState, Parity

_MOST_IN_A_ROW = 2
"""The most key bits in a parity that V1 or V3 swaps by. Each bit costs a swap of its own."""


class Swaps:
    """Builds operations of the CSWAP unit. A method returns None if the unit cannot do its job.

    The operations that turn a bit of the key into a field element are shared by all its uses. They
    belong to no one line of the source, and get `span`.
    """

    def __init__(self, builder: GraphBuilder, key: KeyState, span: Span) -> None:
        self._span = span
        self._builder = builder
        self._key = key
        self._version = builder.target.units.cswap
        # A second call of these would add a second carry for the same value.
        self._bit = cache(self._bit)
        self._earlier_bit = cache(self._earlier_bit)
        self._running_pair = cache(self._running_pair)

    def swap(self, parity: Parity, a: Cell, b: Cell, site: Site) -> tuple[Cell, ...] | None:
        """Swaps two cells by V1 or V2, unless the parity's bits go by before both are ready."""
        ready = self._builder.ready((a, b), site)
        epochs = self._epochs(parity, ready)
        if self._version == "v3" or not epochs:
            return None
        pair = a, b
        for epoch in epochs:
            pair = self._swap(pair, KeyEpoch(ready.part, epoch), site)
        return pair[::-1] if parity.flipped else pair

    def exchange(self, parity: Parity, cell: Cell, site: Site) -> Cell | None:
        """Exchanges the clusters' values by V3, if the XOR of the parity's key bits is 1.

        `parity.flipped` is left to the caller.
        """
        ready = self._builder.ready((cell,), site)
        epochs = self._epochs(parity, ready)
        for epoch in epochs:
            cell = self._half((UnitMode.CS1,), cell, KeyEpoch(ready.part, epoch), site)
        return cell if epochs else None

    def broadcast(self, parity: Parity, cell: Cell, site: Site) -> Cell | None:
        """Gives both clusters, by V3, the value of the one that a single bit of the key names."""
        ready = self._builder.ready((cell,), site)
        epochs = self._epochs(parity, ready)
        if len(epochs) != 1:
            return None
        return self._half((), cell, KeyEpoch(ready.part, epochs[0]), site)

    def spread(self, cell: Cell, site: Site) -> Cell:
        """Gives both clusters, by V3, the value of cluster 0, whatever the key's bit.

        The exchange puts that value in the cluster that the bit names, and the broadcast follows.
        """
        now = self._builder.ready((cell,), site)
        exchanged = self._half((UnitMode.CS1,), cell, now, site)
        return self._half((), exchanged, now, site)

    def mask(self, parity: Parity, site: Site) -> Cell:
        """The parity as 0 or 1 in the field."""
        builder = self._builder
        zero, one = builder.constant(0), builder.constant(1)
        if len(parity.moments) > 1 and (pair := self.swap(parity, zero, one, site)):
            return pair[0]
        bits: list[Cell] = []
        for moment in sorted(parity.moments):
            builder.require_reachable(moment, site)
            bits.append(self._bit(moment))
        total = bits[0] if bits else zero
        for bit in bits[1:]:
            total = self.xor(total, bit, site)
        return builder.subtract(one, total, site) if parity.flipped else total

    def xor(self, a: Cell, b: Cell, site: Site) -> Cell:
        """The XOR of two elements that are 0 or 1, as the square of their difference."""
        difference = self._builder.subtract(a, b, site)
        return self._builder.multiply(difference, difference, site)

    def _epochs(self, parity: Parity, ready: KeyEpoch) -> list[int]:
        """The epochs in which to swap, so that the swaps together amount to one by the parity.

        No epoch may be before `ready`. The list is empty if there are no such epochs.
        """
        part, epochs = ready.part, sorted(moment.epoch for moment in parity.moments)
        if not epochs or any(moment.part is not part for moment in parity.moments):
            return []
        if self._version != "v2":
            return epochs if epochs[0] >= ready.epoch and len(epochs) <= _MOST_IN_A_ROW else []
        # V2 swaps by the XOR of an epoch's bit and the bit before. So the parity must be of two
        # neighbouring bits, or of one bit whose neighbour is known to be 0.
        for epoch in (epochs[-1], epochs[-1] + 1):
            seen = [e for e in (epoch - 1, epoch) if self._key.is_loaded(KeyEpoch(part, e))]
            is_in_round = part is not Part.LOOP or epoch < self._key.advances
            if seen == epochs and epoch >= ready.epoch and is_in_round:
                return [epoch]
        return []

    def _bit(self, moment: KeyEpoch) -> Cell:
        """A bit of the key as 0 or 1 in the field."""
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
        """The carry that brings the bit of a negative epoch over from the previous round."""
        moment = self._key.at_first_round(epoch)
        first = self._bit(moment) if moment else self._builder.constant(0)
        later = KeyEpoch(Part.LOOP, epoch + self._key.advances)
        return self._builder.carry(first, lambda: self._bit(later), self._span)

    def _running_pair(self, moment: KeyEpoch) -> tuple[Cell, ...]:
        """The pair (bit, 1 - bit) at a moment, by V2.

        V2 cannot swap by a bit itself, but only by its change. So the pair starts as (0, 1), and
        goes through CSWAP in every epoch. It has been exchanged an odd number of times exactly when
        the current bit is 1.
        """
        builder, key = self._builder, self._key
        part, epoch = moment
        if part is Part.LOOP and epoch < 0:
            return self._carried_pair()
        if not key.is_loaded(moment):
            return builder.constant(0), builder.constant(1)
        before = self._running_pair(KeyEpoch(part, epoch - 1))
        return self._swap(before, moment, Site(part, self._span))

    def _carried_pair(self) -> tuple[Cell, ...]:
        """The running pair at the start of a round, as two loop-carried values."""
        firsts = self._running_pair(KeyEpoch(Part.BEFORE, self._key.skipped - 1))

        def following(index: int) -> Cell:
            return self._running_pair(KeyEpoch(Part.LOOP, self._key.advances - 1))[index]

        return tuple(
            self._builder.carry(first, partial(following, index), self._span).current
            for index, first in enumerate(firsts)
        )

    def _swap(self, pair: tuple[Cell, ...], moment: KeyEpoch, site: Site) -> tuple[Cell, ...]:
        site = site._replace(part=moment.part)
        return self._builder.operation(UnitKind.CSWAP, (), pair, site, moment.epoch)

    def _half(self, modes: tuple[UnitMode, ...], cell: Cell, moment: KeyEpoch, site: Site) -> Cell:
        """Half a swap of V3: an exchange with the mode CS1, and otherwise a broadcast."""
        site = site._replace(part=moment.part)
        return self._builder.operation(UnitKind.CSWAP, modes, (cell,), site, moment.epoch)[0]
