"""Lays one input out in the key register, and says at which moment each of its bits is current.

The register shows one bit at a time, from the top, and the loop ends when the last has gone by.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...diagnostics import Span, UserError, plural
from ...isa import Location, Port
from ...isa.kummer.target import KEY, KummerTarget
from ..ir import Const, Function, Kind, Op, Operand, Value, carried, integer, made_by
from .building import Moment
from .graph import KeyPort, Part


class Parity(NamedTuple):
    """A bit that is the XOR of some bits of the key."""

    moments: frozenset[Moment]
    flipped: bool = False


class _Position(NamedTuple):
    first: int
    stride: int = 0
    """What each round of the loop adds."""


class Key:
    def __init__(
        self, main: Function, loop: Op | None, ports: Sequence[Port], target: KummerTarget
    ) -> None:
        self.port: KeyPort | None = None
        self._target = target
        self._loop = loop
        self._rounds: int = loop.detail.rounds if loop else 0
        self._parities: dict[Operand, Parity | None] = {}
        number, self._reads = self._find_reads(main, ports)
        width = 0 if number is None else ports[number].bits
        for op, position in list(self._reads.items()):
            if not position.stride and position.first >= width:
                self._parities[op.results[0]] = Parity(frozenset())
                del self._reads[op]
        self._lowest = self._highest = self._address = 0
        self.advances = self._stride()
        """In each round."""
        if number is not None and self._reads:
            self._place(number, ports[number])
        self.skipped = self._plan_loop(loop) if loop else 0
        """The advances before the loop."""

    def parity(self, bit: Operand) -> Parity | None:
        if isinstance(bit, Const):
            return Parity(frozenset(), bool(bit.value))
        if bit not in self._parities:
            self._parities[bit] = None  # which is the answer for a bit that depends on itself
            self._parities[bit] = self._analyse(bit)
        return self._parities[bit]

    def at_first_round(self, epoch: int) -> Moment | None:
        """The bit that a negative epoch of the loop means at first; None if that is a zero."""
        moment = Moment(Part.BEFORE, self.skipped + epoch)
        return moment if self.is_loaded(moment) else None

    def is_loaded(self, moment: Moment) -> bool:
        """The rest of the register holds zeros, and so does all that is above and below it."""
        if moment.part is not Part.BEFORE:
            return moment.part is Part.LOOP or moment.epoch < 0
        is_within = self._epoch_of(self._highest) <= moment.epoch <= self._epoch_of(self._lowest)
        return self.port is not None and is_within

    def _analyse(self, bit: Value) -> Parity | None:
        if bit.op in self._reads:
            return Parity(frozenset([self._moment(self._reads[bit.op])]))
        if bit.op and bit.op.kind in (Kind.NOT, Kind.XOR):
            moments, flipped = frozenset[Moment](), bit.op.kind is Kind.NOT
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
        return Parity(frozenset(Moment(part, epoch) for epoch in epochs), parity.flipped)

    def _moment(self, position: _Position) -> Moment:
        epoch = self._epoch_of(position.first)
        if position.stride:
            return Moment(Part.LOOP, epoch - self.skipped)
        if self._loop and epoch >= self.skipped:
            return Moment(Part.AFTER, epoch - self._target.key.bits)
        return Moment(Part.BEFORE, epoch)

    def _epoch_of(self, position: int) -> int:
        return self._target.key.bits - 1 - (position - self._lowest + self._address)

    def _find_reads(
        self, main: Function, ports: Sequence[Port]
    ) -> tuple[int | None, dict[Op, _Position]]:
        """The input whose bits are read, or else the first that is a bit."""
        inputs, ops = list[Operand](main.body.params), list(main.walk())
        if not (reads := [op for op in ops if op.kind is Kind.BIT]):
            for number, (value, port) in enumerate(zip(inputs, ports, strict=True)):
                tests = [op for op in ops if op.kind is Kind.GREATER and op.operands[0] is value]
                if port.type == "bit" and tests and all(t.operands[1] == integer(0) for t in tests):
                    return number, dict.fromkeys(tests, _Position(0))
            return None, {}
        for op in reads:
            scalar = op.operands[0]
            if scalar not in inputs or ports[inputs.index(scalar)].type != "scalar":
                hint = "let the host compute the scalar, and make it an input"
                raise self._cannot("read the bits of anything but an input", op.span, hint)
            if scalar is not reads[0].operands[0]:
                hint = "it has one key register; join the scalars into one input"
                raise self._cannot("read the bits of a second scalar", op.span, hint)
        positions = {op: self._position(op.operands[1], op.span) for op in reads}
        return inputs.index(reads[0].operands[0]), positions

    def _position(self, position: Operand, span: Span) -> _Position:
        if isinstance(position, Const):
            return _Position(position.value)
        if self._loop and position is self._loop.regions[0].params[0]:
            return _Position(self._loop.detail.first, self._loop.detail.step)
        for kind, sign in ((Kind.ADD, 1), (Kind.SUB, -1), (Kind.MUL, 0)):
            if op := made_by(position, kind):
                a, b = (self._position(operand, span) for operand in op.operands)
                if sign:
                    return _Position(a.first + sign * b.first, a.stride + sign * b.stride)
                if not (a.stride and b.stride):
                    return _Position(a.first * b.first, a.first * b.stride + b.first * a.stride)
        hint = "take them in turn, as `for bit in k` does"
        raise self._cannot("pick a bit of its key at run time", span, hint)

    def _stride(self) -> int:
        moving = {op: -position.stride for op, position in self._reads.items() if position.stride}
        for op, stride in moving.items():
            if stride < 0 or stride != max(moving.values()):
                hint = "go through it once from the top, as `for bit in k` does"
                raise self._cannot("read its key in this order", op.span, hint)
        return max(moving.values(), default=0)

    def _place(self, number: int, port: Port) -> None:
        """At the bottom if the loop reads it, so that both end together; otherwise at the top."""
        reads = self._reads.values()
        lasts = [position.first + position.stride * (self._rounds - 1) for position in reads]
        self._lowest = min(lasts)
        self._highest = min(max(position.first for position in reads), port.bits - 1)
        length, room = self._highest - self._lowest + 1, self._target.key.bits
        if (needed := max(length, self.advances * self._rounds)) > room:
            what = f"read {needed} bits of `{port.name}`: its key register has {room}"
            hint = f"widen the register, with -p key.bits={needed}"
            raise self._cannot(what, next(iter(self._reads)).span, hint)
        self._address = 0 if self.advances else room - length
        self.port = KeyPort(number, Location(KEY, self._address, length), self._lowest)

    def _plan_loop(self, loop: Op) -> int:
        """A loop that reads no bits counts its rounds on what is left of the register."""
        room = self._address if self.port else self._target.key.bits
        self.advances = self.advances or room // self._rounds
        if not self.advances:
            what = f"count {plural(self._rounds, 'round')}: its only counter is the key's"
            needed = self._target.key.bits - room + self._rounds
            raise self._cannot(what, loop.span, f"widen the register, with -p key.bits={needed}")
        return self._target.key.bits - self.advances * self._rounds

    def _cannot(self, what: str, span: Span, hint: str) -> UserError:
        return UserError(f"target {self._target.name} cannot {what}", span, hint)
