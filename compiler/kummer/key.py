"""Which bits of the program are XORs of bits of the key, and at which moments those are current."""

from typing import NamedTuple

from ..ir import Const, Kind, Op, Operand, Value, carried
from .building import KeyEpoch
from .graph import Part
from .wiring import Wiring


class Parity(NamedTuple):
    """A bit that is the XOR of some bits of the key."""

    moments: frozenset[KeyEpoch]
    flipped: bool = False


class KeyState:
    def __init__(self, wiring: Wiring, loop: Op | None) -> None:
        self.advances = wiring.advances
        self.skipped = wiring.skipped
        self._wiring = wiring
        self._loop = loop
        self._parities: dict[Operand, Parity | None] = {
            op.results[0]: Parity(frozenset(filter(None, [moment])))
            for op, moment in wiring.moments.items()
        }

    def parity(self, bit: Operand) -> Parity | None:
        if isinstance(bit, Const):
            return Parity(frozenset(), bool(bit.value))
        if bit not in self._parities:
            self._parities[bit] = None  # which is the answer for a bit that depends on itself
            self._parities[bit] = self._analyse(bit)
        return self._parities[bit]

    def at_first_round(self, epoch: int) -> KeyEpoch | None:
        """The bit that a negative epoch of the loop means at first; None if that is a zero."""
        moment = KeyEpoch(Part.BEFORE, self.skipped + epoch)
        return moment if self.is_loaded(moment) else None

    def is_loaded(self, moment: KeyEpoch) -> bool:
        """The rest of the register holds zeros, and so does all that is above and below it."""
        if moment.part is not Part.BEFORE:
            return moment.part is Part.LOOP or moment.epoch < 0
        register = self._wiring.register
        return 0 <= moment.epoch < len(register) and register[moment.epoch] is not None

    def _analyse(self, bit: Value) -> Parity | None:
        if bit.op and bit.op.kind in (Kind.NOT, Kind.XOR):
            moments, flipped = frozenset[KeyEpoch](), bit.op.kind is Kind.NOT
            for parity in map(self.parity, bit.op.operands):
                if parity is None:
                    return None
                moments, flipped = moments ^ parity.moments, flipped ^ parity.flipped
            return Parity(moments, flipped)
        for first, current, following, final in carried(self._loop) if self._loop else ():
            if bit in (current, final) and (parity := self.parity(following)):
                return self._handed_on(parity, None if bit is final else first)
        return None

    def _handed_on(self, parity: Parity, first: Operand | None) -> Parity | None:
        """What the next round sees, if `first` fits the pattern; without it, what the end sees."""
        if any(moment.part is not Part.LOOP for moment in parity.moments):
            return None
        epochs = [moment.epoch - self.advances for moment in parity.moments]
        at_first = frozenset(filter(None, map(self.at_first_round, epochs)))
        if first is not None and self.parity(first) != Parity(at_first, parity.flipped):
            return None
        part = Part.AFTER if first is None else Part.LOOP
        return Parity(frozenset(KeyEpoch(part, epoch) for epoch in epochs), parity.flipped)
