"""Finds which bits of the program are XORs of bits of the key, and when those are current.

The analysis takes a bit of the IR and gives its `Parity`, if it has one. CSWAP can swap by such a
bit directly, where any other bit costs a product.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...graphs import post_order
from ..ir import Const, Kind, Op, Operand, Value, carried
from .building import KeyEpoch
from .graph import Part
from .wiring import Wiring


class Parity(NamedTuple):
    """A bit that is the XOR of some bits of the key, and of 1 if it is `flipped`."""

    moments: frozenset[KeyEpoch]
    """The bits of the key, each named by the moment at which it is current."""
    flipped: bool = False


class KeyState:
    """What the key register shows at each moment, and which bits of the IR follow from that."""

    def __init__(self, wiring: Wiring, loop: Op | None) -> None:
        self.advances = wiring.advances
        self.skipped = wiring.skipped
        self._wiring = wiring
        self._loop = loop
        self._parities: dict[Operand, Parity | None] = {
            op.results[0]: Parity(_without_zeros([moment])) for op, moment in wiring.moments.items()
        }

    def parity(self, bit: Operand) -> Parity | None:
        """The bit as an XOR of bits of the key, or None if it is not known to be one."""
        if isinstance(bit, Const):
            return Parity(frozenset(), bool(bit.value))
        if bit not in self._parities:
            for each in post_order(bit, self._enter):
                self._parities[each] = self._analyse(each)
        return self._parities[bit]

    def _enter(self, bit: Value) -> Iterator[Value]:
        """Marks a bit as under analysis, and yields the new bits that it is the XOR or NOT of."""
        # None also ends the recursion for a loop-carried bit that depends on itself.
        self._parities[bit] = None
        if not bit.op or bit.op.kind not in (Kind.NOT, Kind.XOR):
            return
        for operand in bit.op.operands:
            if isinstance(operand, Value) and operand not in self._parities:
                yield operand

    def at_first_round(self, epoch: int) -> KeyEpoch | None:
        """The bit that a negative epoch of the loop means in its first round; None for a zero."""
        moment = KeyEpoch(Part.BEFORE, self.skipped + epoch)
        return moment if self.is_loaded(moment) else None

    def is_loaded(self, moment: KeyEpoch) -> bool:
        """Whether the key may show a bit of an input at this moment. Otherwise it shows a zero."""
        if moment.part is Part.LOOP:
            return True
        if moment.part is Part.AFTER:
            return moment.epoch < 0
        register = self._wiring.register
        return 0 <= moment.epoch < len(register) and register[moment.epoch] is not None

    def _analyse(self, bit: Value) -> Parity | None:
        if bit.op and bit.op.kind in (Kind.NOT, Kind.XOR):
            return self._of_xor(bit.op.operands, flipped=bit.op.kind is Kind.NOT)
        if self._loop:
            for first, current, following, final in carried(self._loop):
                if bit is current:
                    return self._of_current(first, following)
                if bit is final:
                    return self._a_round_later(following, Part.AFTER)
        return None

    def _of_xor(self, operands: Iterable[Operand], flipped: bool) -> Parity | None:
        moments = frozenset[KeyEpoch]()
        for operand in operands:
            parity = self.parity(operand)
            if parity is None:
                return None
            moments ^= parity.moments
            flipped ^= parity.flipped
        return Parity(moments, flipped)

    def _of_current(self, first: Operand, following: Operand) -> Parity | None:
        """The parity of a loop-carried bit at the start of a round, or None.

        The bit is the previous round's `following`. In the first round it is `first` instead, so
        `first` must equal the same XOR, taken over the bits that went by just before the loop.
        """
        parity = self._a_round_later(following, Part.LOOP)
        if parity is None:
            return None
        at_first = _without_zeros(self.at_first_round(moment.epoch) for moment in parity.moments)
        return parity if self.parity(first) == Parity(at_first, parity.flipped) else None

    def _a_round_later(self, bit: Operand, part: Part) -> Parity | None:
        """The parity of a round's bit, as the next round or the code after the loop sees it."""
        parity = self.parity(bit)
        if parity is None or any(moment.part is not Part.LOOP for moment in parity.moments):
            return None
        moments = (KeyEpoch(part, moment.epoch - self.advances) for moment in parity.moments)
        return Parity(frozenset(moments), parity.flipped)


def _without_zeros(moments: Iterable[KeyEpoch | None]) -> frozenset[KeyEpoch]:
    return frozenset(moment for moment in moments if moment is not None)
