"""Decides which bit of which input the host puts in each bit of the key register.

The register shows one bit at a time, from the top, and the loop ends when the last has gone by. So
it holds the bits in the order in which the program needs them; for `for bit in k`, that is k.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import NamedTuple

from ...diagnostics import Span, plural
from ...isa import Location, Port
from ...isa.kummer.target import KummerTarget
from ...isa.memory import KEY
from ..ir import Const, Function, Kind, Op, Operand, integer, made_by
from .building import KeyEpoch
from .graph import Part
from .refusals import cannot

_RECENT_BITS = 3
"""So many of the loop's last bits are cheap to hand on to the code after it."""

Bit = tuple[int, int]
"""The number of an input, and a position in it."""


class _Read(NamedTuple):
    input: int
    first: int
    stride: int = 0
    """What each round of the loop adds to the position."""

    def rounds_behind(self, leader: "_Read", rounds: int) -> int | None:
        """How much later it meets the leader's bits, if it ever does."""
        behind, rest = divmod(leader.first - self.first, self.stride)
        is_alike = (self.input, self.stride, rest) == (leader.input, leader.stride, 0)
        return behind if is_alike and 0 <= behind < rounds else None


class Wiring:
    """With `stretches`, a loop that is shorter than the register gets each bit several times."""

    def __init__(
        self,
        main: Function,
        loop: Op | None,
        ports: Sequence[Port],
        target: KummerTarget,
        stretches: bool,
    ) -> None:
        self._ports = ports
        self._target = target
        self._loop = loop
        self._rounds: int = loop.detail.rounds if loop else 0
        reads = self._find_reads(main)
        self._leaders = _leaders([read for read in reads.values() if read.stride], self._rounds)
        self.advances = len(self._leaders) or int(bool(loop))
        """The epochs of a round. A loop that reads no bits still counts its rounds on the key."""
        self.moments: dict[Op, KeyEpoch | None] = {
            op: self._in_loop(read) for op, read in reads.items() if read.stride
        }
        """For each operation that reads a bit; None if that is a zero."""
        self._require_room(0, (loop or main).span)
        looped = [self._bit_at(epoch) for epoch in range(self.advances * self._rounds)]
        earliest = min((moment.epoch for moment in self.moments.values() if moment), default=0)
        # What the first round finds where later ones find the bits of earlier rounds.
        history = [self._bit_at(epoch) for epoch in range(min(earliest, 0), 0)]
        fixed = {op: self._bit(read, 0) for op, read in reads.items() if not read.stride}
        before = [*self._early_bits(main, fixed, history, looped), *history]
        before = list(dropwhile(lambda bit: not bit, before))  # zeros come before it anyway
        self._require_room(len(before), (loop or main).span)

        room, stretches = target.key.bits - len(before), stretches or not self._leaders
        self.repeats = room // len(looped) if looped and stretches else 1
        self.skipped = target.key.bits - len(looped) * self.repeats if loop else len(before)
        """The advances before the loop."""
        self.register = [*[None] * (self.skipped - len(before)), *before]
        self.register += [bit for bit in looped for _ in range(self.repeats)]
        for op, bit in fixed.items():
            if bit and bit not in before:
                self.moments[op] = KeyEpoch(Part.AFTER, -1 - looped[::-1].index(bit))
            else:
                self.moments[op] = bit and KeyEpoch(Part.BEFORE, self.register.index(bit))

    def placed_ports(self) -> dict[int, Port]:
        """The inputs that it holds, by their numbers."""
        top, ports = self._target.key.bits - 1, dict[int, Port]()
        for number in dict.fromkeys(bit[0] for bit in self.register if bit):
            own = {
                top - n: bit[1] for n, bit in enumerate(self.register) if bit and bit[0] == number
            }
            port, addresses = self._ports[number], range(min(own), max(own) + 1)
            wiring = tuple(map(own.get, addresses))
            location = Location(KEY, addresses.start, len(addresses))
            is_straight = wiring == tuple(range(port.bits))
            ports[number] = replace(port, location=location, wiring=() if is_straight else wiring)
        return ports

    def _in_loop(self, read: _Read) -> KeyEpoch:
        lags = [read.rounds_behind(leader, self._rounds) for leader in self._leaders]
        behind, turn = min((lag, turn) for turn, lag in enumerate(lags) if lag is not None)
        return KeyEpoch(Part.LOOP, turn - behind * self.advances)

    def _early_bits(
        self,
        main: Function,
        fixed: dict[Op, Bit | None],
        history: Sequence[Bit | None],
        looped: Sequence[Bit | None],
    ) -> list[Bit]:
        """A bit that the loop has too is wired twice, if it is far off and there is room."""
        ops = main.body.ops
        late = ops[ops.index(self._loop) :] if self._loop else []
        recent = looped[-_RECENT_BITS - self.advances :]
        wanted = {op: bit for op, bit in fixed.items() if bit and bit not in history}
        own = dict.fromkeys(bit for bit in wanted.values() if bit not in looped)
        both = dict.fromkeys(b for op, b in wanted.items() if op not in late or b not in recent)
        has_room = len(both) + len(history) + len(looped) <= self._target.key.bits
        return list(both if has_room else own)

    def _bit_at(self, epoch: int) -> Bit | None:
        round, turn = divmod(epoch, self.advances)
        return self._bit(self._leaders[turn], round) if self._leaders else None

    def _bit(self, read: _Read, round: int) -> Bit | None:
        position = read.first + read.stride * round
        return (read.input, position) if 0 <= position < self._ports[read.input].bits else None

    def _require_room(self, before: int, span: Span) -> None:
        if (needed := before + self.advances * self._rounds) > (room := self._target.key.bits):
            what = f"read {plural(needed, 'bit')}: its key register has {room}"
            if self._loop and not self._leaders:
                what = f"count {plural(self._rounds, 'round')}: its only counter is the key's"
            raise cannot(self._target, what, span, f"widen the register, with -p key.bits={needed}")

    def _find_reads(self, main: Function) -> dict[Op, _Read]:
        """Without a loop or a scalar to make way for, inputs that are bits go to the key too."""
        numbers: dict[Operand, int] = {value: n for n, value in enumerate(main.body.params)}
        reads: dict[Op, _Read] = {}
        for op in (op for op in main.walk() if op.kind is Kind.BIT):
            number = numbers.get(op.operands[0])
            if number is None or self._ports[number].type != "scalar":
                hint = "let the host compute the scalar, and make it an input"
                raise cannot(self._target, "read the bits of anything but an input", op.span, hint)
            reads[op] = _Read(number, *self._position(op.operands[1], op.span))
        if reads or self._loop:
            return reads
        tests = (
            op for op in main.walk() if op.kind is Kind.GREATER and op.operands[1] == integer(0)
        )
        inputs = {op: numbers[op.operands[0]] for op in tests if op.operands[0] in numbers}
        return {op: _Read(n, 0) for op, n in inputs.items() if self._ports[n].type == "bit"}

    def _position(self, position: Operand, span: Span) -> tuple[int, int]:
        """Its value in the first round, and its stride."""
        if isinstance(position, Const):
            return position.value, 0
        if self._loop and position is self._loop.regions[0].params[0]:
            return self._loop.detail.first, self._loop.detail.step
        for kind, sign in ((Kind.ADD, 1), (Kind.SUB, -1), (Kind.MUL, 0)):
            if op := made_by(position, kind):
                (a, a_stride), (b, b_stride) = (self._position(x, span) for x in op.operands)
                if sign:
                    return a + sign * b, a_stride + sign * b_stride
                if not (a_stride and b_stride):
                    return a * b, a * b_stride + b * a_stride
        hint = "take them in turn, as `for bit in k` does"
        raise cannot(self._target, "pick a bit of its key at run time", span, hint)


def _leaders(reads: Sequence[_Read], rounds: int) -> list[_Read]:
    """The reads that meet their bits first. An input's higher bits come first in a round."""
    leaders: list[_Read] = []
    for read in sorted(reads, key=lambda read: -read.first * read.stride):
        if all(read.rounds_behind(leader, rounds) is None for leader in leaders):
            leaders.append(read)
    inputs = [read.input for read in reads]
    return sorted(leaders, key=lambda read: (inputs.index(read.input), -read.first))
