"""Decides which bit of which input the host puts in each bit of the key register.

The wiring takes the IR with at most one loop. It gives the register's contents, and for each read
of a bit the moment at which the register shows that bit.

The register shows one bit at a time, from the top, and the loop ends when the last has gone by. So
it holds the bits in the order in which the program needs them; for `for bit in k`, that is k. From
the top, it has zeros, the bits that are needed outside the loop, and the bits of each round.

In the loop, the position of a read moves by a fixed stride in each round. Two reads may then meet
the same bits: while i counts down, `k[i + 1]` gets the bit that `k[i]` got a round earlier. The
read that meets the bits first, here `k[i]`, is a *leader*. Only leaders get bits of the register,
one each in every round. The other reads refer back to a leader's bit by a negative epoch.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import NamedTuple

from ...diagnostics import Span, plural
from ...isa import Location, Port
from ...isa.kummer.target import KummerTarget
from ...isa.memory import KEY
from ..ir import Const, Function, Kind, Op, Operand, integer
from .building import KeyEpoch
from .graph import Part
from .refusals import cannot

_RECENT_BITS = 3
"""The last round's bits count as *recent*, and so do this many bits before them.

Code after the loop can get a recent bit cheaply from loop-carried values, and needs no second copy
of it in the register.
"""


class InputBit(NamedTuple):
    """A bit of an input. Where None takes its place, the bit is a zero."""

    input: int
    position: int


class _Read(NamedTuple):
    """A read of an input's bit, at the position `first + stride * round`."""

    input: int
    first: int
    stride: int = 0

    def rounds_behind(self, leader: "_Read", rounds: int) -> int | None:
        """How many rounds after `leader` this read meets the same bits; None if never."""
        if (self.input, self.stride) != (leader.input, leader.stride):
            return None
        behind, rest = divmod(leader.first - self.first, self.stride)
        return behind if rest == 0 and 0 <= behind < rounds else None


class Wiring:
    """The contents of the key register for one program.

    The loop ends only when the register is used up. If the loop has fewer bits than the register,
    the spare bits must go by before it starts, and each costs an idle swap in the ROM. With
    `stretches`, the host loads each of the loop's bits several times in a row, so that fewer bits
    are spare.
    """

    advances: int
    """How many bits of the register a round uses, if the repeats of a bit count as one."""
    repeats: int
    """How many times in a row the register holds each of the loop's bits."""
    skipped: int
    """How many bits of the register go by before the loop, or in all if there is no loop."""
    register: list[InputBit | None]
    """The bits in the order in which they become current."""
    moments: dict[Op, KeyEpoch | None]
    """The moment of each operation that reads a bit, or None if that bit is a zero."""

    def __init__(
        self,
        main: Function,
        loop: Op | None,
        ports: Sequence[Port],
        target: KummerTarget,
        stretches: bool,
    ) -> None:
        self._main = main
        self._loop = loop
        self._ports = ports
        self._target = target
        self._rounds: int = loop.detail.rounds if loop else 0

        reads = self._find_reads()
        moving = {op: read for op, read in reads.items() if read.stride}
        fixed = {op: self._bit(read, round=0) for op, read in reads.items() if not read.stride}
        self._leaders = _leaders(list(moving.values()), self._rounds)
        # A loop that reads no bits still counts its rounds on the key.
        self.advances = max(1, len(self._leaders)) if loop else 0
        self.moments = {op: self._moment_in_loop(read) for op, read in moving.items()}

        # This check comes first, since a loop may have too many bits even to list them.
        self._require_room(0)
        in_loop = [self._bit_at(epoch) for epoch in range(self.advances * self._rounds)]
        before = self._bits_before_loop(fixed, in_loop)
        self._require_room(len(before))
        self._fill_register(before, in_loop, stretches)
        for op, bit in fixed.items():
            self.moments[op] = self._moment_of_fixed(bit, before, in_loop)

    def placed_ports(self) -> dict[int, Port]:
        """The inputs that are in the register, by their numbers, with their places and wirings."""
        top = self._target.key.bits - 1
        positions: dict[int, dict[int, int]] = {}  # by input, and by address in the register
        for index, bit in enumerate(self.register):
            if bit:
                positions.setdefault(bit.input, {})[top - index] = bit.position
        ports: dict[int, Port] = {}
        for number, position_at in positions.items():
            port = self._ports[number]
            addresses = range(min(position_at), max(position_at) + 1)
            wiring = tuple(position_at.get(address) for address in addresses)
            location = Location(KEY, addresses.start, len(addresses))
            is_straight = wiring == tuple(range(port.bits))
            ports[number] = replace(port, location=location, wiring=() if is_straight else wiring)
        return ports

    def _moment_in_loop(self, read: _Read) -> KeyEpoch:
        """The moment at which the read's bit was current: the latest at which a leader met it."""
        lags = [read.rounds_behind(leader, self._rounds) for leader in self._leaders]
        behind, turn = min((lag, turn) for turn, lag in enumerate(lags) if lag is not None)
        return KeyEpoch(Part.LOOP, turn - behind * self.advances)

    def _moment_of_fixed(
        self,
        bit: InputBit | None,
        before: Sequence[InputBit | None],
        in_loop: Sequence[InputBit | None],
    ) -> KeyEpoch | None:
        if bit is None:
            return None
        if bit in before:
            return KeyEpoch(Part.BEFORE, self.register.index(bit))
        epochs_after_it = in_loop[::-1].index(bit)
        return KeyEpoch(Part.AFTER, -1 - epochs_after_it)

    def _bits_before_loop(
        self, fixed: dict[Op, InputBit | None], in_loop: Sequence[InputBit | None]
    ) -> list[InputBit | None]:
        """The bits that go by before the loop: those at fixed positions, and then the history.

        A read with a negative epoch wants a bit of an earlier round, and the first round has no
        earlier one. The *history* is the bits that such reads want then. It lies just before the
        loop's bits, so that the same negative epochs reach it.
        """
        earliest = min((moment.epoch for moment in self.moments.values() if moment), default=0)
        history = [self._bit_at(epoch) for epoch in range(earliest, 0)]
        bits = [*self._early_bits(fixed, history, in_loop), *history]
        return list(dropwhile(lambda bit: bit is None, bits))  # zeros come before them anyway

    def _early_bits(
        self,
        fixed: dict[Op, InputBit | None],
        history: Sequence[InputBit | None],
        in_loop: Sequence[InputBit | None],
    ) -> list[InputBit]:
        """The bits at fixed positions that get a place before the history.

        A bit that the loop does not read is `needed` here. A bit that the loop reads too is merely
        `useful` here, and the register holds it twice if there is room for all such bits. The
        exception is a recent bit (see `_RECENT_BITS`) that has no fixed read until after the loop.
        """
        ops = self._main.body.ops
        after_loop = ops[ops.index(self._loop) :] if self._loop else []
        recent = in_loop[-(_RECENT_BITS + self.advances) :]
        wanted = {op: bit for op, bit in fixed.items() if bit and bit not in history}
        needed = dict.fromkeys(bit for bit in wanted.values() if bit not in in_loop)
        useful = dict.fromkeys(
            bit for op, bit in wanted.items() if not (op in after_loop and bit in recent)
        )
        has_room = len(useful) + len(history) + len(in_loop) <= self._target.key.bits
        return list(useful if has_room else needed)

    def _fill_register(
        self, before: Sequence[InputBit | None], in_loop: Sequence[InputBit | None], stretches: bool
    ) -> None:
        """Sets `repeats`, `skipped` and `register`. A loop's bits must end with the register."""
        size = self._target.key.bits
        self.repeats = 1
        # A loop without leaders has only zeros, and the host need do nothing to repeat those.
        if in_loop and (stretches or not self._leaders):
            self.repeats = (size - len(before)) // len(in_loop)
        self.skipped = size - len(in_loop) * self.repeats if self._loop else len(before)
        zeros = [None] * (self.skipped - len(before))
        self.register = [*zeros, *before]
        for bit in in_loop:
            self.register += [bit] * self.repeats

    def _bit_at(self, epoch: int) -> InputBit | None:
        """The bit of an epoch that counts from the start of the loop's first round."""
        if not self._leaders:
            return None
        round, turn = divmod(epoch, self.advances)
        return self._bit(self._leaders[turn], round)

    def _bit(self, read: _Read, round: int) -> InputBit | None:
        """The bit that a read takes in one round, or None if that lies outside its input."""
        position = read.first + read.stride * round
        if 0 <= position < self._ports[read.input].bits:
            return InputBit(read.input, position)
        return None

    def _require_room(self, bits_before: int) -> None:
        needed, room = bits_before + self.advances * self._rounds, self._target.key.bits
        if needed <= room:
            return
        if self._loop and not self._leaders:
            what = f"count {plural(self._rounds, 'round')}: its only counter is the key's"
        else:
            what = f"read {plural(needed, 'bit')}: its key register has {room}"
        span = (self._loop or self._main).span
        raise cannot(self._target, what, span, f"widen the register, with -p key.bits={needed}")

    def _find_reads(self) -> dict[Op, _Read]:
        """The operations that the key register serves: those that read a bit of a scalar input.

        If there are none and no loop either, the register is free to take the inputs of type `bit`.
        """
        main = self._main
        numbers: dict[Operand, int] = {value: n for n, value in enumerate(main.body.params)}
        reads: dict[Op, _Read] = {}
        for op in main.walk():
            if op.kind is not Kind.BIT:
                continue
            scalar, position = op.operands
            number = numbers.get(scalar)
            if number is None or self._ports[number].type != "scalar":
                hint = "let the host compute the scalar, and make it an input"
                raise cannot(self._target, "read the bits of anything but an input", op.span, hint)
            reads[op] = _Read(number, *self._position(position, op.span))
        if reads or self._loop:
            return reads
        for op in main.walk():
            if op.kind is Kind.GREATER and op.operands[1] == integer(0):  # how a `bit` is tested
                number = numbers.get(op.operands[0])
                if number is not None and self._ports[number].type == "bit":
                    reads[op] = _Read(number, first=0)
        return reads

    def _position(self, position: Operand, span: Span) -> tuple[int, int]:
        """A position's value in the first round, and its stride. It must be affine in the index."""
        if isinstance(position, Const):
            return position.value, 0
        if self._loop and position is self._loop.regions[0].params[0]:
            return self._loop.detail.first, self._loop.detail.step
        op = position.op
        if op and op.kind in (Kind.ADD, Kind.SUB, Kind.MUL) and not op.is_ordered:
            a, a_stride = self._position(op.operands[0], span)
            b, b_stride = self._position(op.operands[1], span)
            if op.kind is Kind.ADD:
                return a + b, a_stride + b_stride
            if op.kind is Kind.SUB:
                return a - b, a_stride - b_stride
            if a_stride == 0 or b_stride == 0:
                return a * b, a * b_stride + b * a_stride
        hint = "take them in turn, as `for bit in k` does"
        raise cannot(self._target, "pick a bit of its key at run time", span, hint)


def _leaders(reads: Sequence[_Read], rounds: int) -> list[_Read]:
    """The reads that meet their bits before any other read does, in the order of their epochs.

    Each leader has an epoch of the round. An input's higher bits come first.
    """
    leaders: list[_Read] = []
    for read in sorted(reads, key=lambda read: -read.first * read.stride):  # furthest ahead first
        if all(read.rounds_behind(leader, rounds) is None for leader in leaders):
            leaders.append(read)
    inputs = [read.input for read in reads]
    return sorted(leaders, key=lambda read: (inputs.index(read.input), -read.first))
