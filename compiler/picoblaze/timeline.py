"""Gives the instructions between two labels their cycles, and so their controllers.

The first controller begins an instruction in each even cycle, and the second in each odd one. A
command's byte must be in a register of whichever has the turn, so registers serve as a cache, and
are loaded in turns that would otherwise be idle.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ...diagnostics import Span
from ...isa.picoblaze.instructions import REGISTERS
from ...isa.picoblaze.target import CLOCKS

ZERO, SCRATCH = 0, REGISTERS - 1
"""One register always holds 00, and another serves for waiting and for the flag."""
_MOST_PADDING = 3


class Line(NamedTuple):
    controller: int
    text: str
    span: Span | None = None
    comment: str = ""
    label: str = ""


@dataclass
class Cache:
    """One controller's registers."""

    bytes: dict[int, int] = field(default_factory=lambda: {ZERO: 0})
    """By register, the least recently used first."""
    fixed: frozenset[int] = frozenset((ZERO, SCRATCH))

    def holder(self, byte: int) -> int | None:
        return next((register for register, held in self.bytes.items() if held == byte), None)

    def victim(self) -> int:
        empty = (register for register in range(REGISTERS) if register not in self.bytes)
        return next(register for register in (*empty, *self.bytes) if register not in self.fixed)

    def only_fixed(self) -> "Cache":
        return Cache({r: byte for r, byte in self.bytes.items() if r in self.fixed}, self.fixed)


class Timeline:
    def __init__(self, caches: Sequence[Cache]) -> None:
        self.caches = [Cache(dict(cache.bytes), cache.fixed) for cache in caches]
        self.free_at = 0
        """The first cycle in which an OUTPUT or INPUT may begin."""
        self._lines: dict[int, Line] = {}
        self._used_at = [[-1] * REGISTERS for _ in caches]

    def command(self, port: int, byte: int, latency: int, span: Span, comment: str) -> None:
        for cycle in self._turns():
            cache = self.caches[controller := cycle % CLOCKS]
            if (register := cache.holder(byte)) is None:
                register = cache.victim()
                idle = self._idle(controller, self._used_at[controller][register] + 1, cycle)
                if (earlier := next(idle, None)) is None:
                    continue
                self._load(earlier, register, byte, span)
            cache.bytes[register] = cache.bytes.pop(register)
            self._output(cycle, register, port, latency, span, comment)
            return

    def send_register(self, port: int, register: int, span: Span, comment: str) -> None:
        self._output(next(self._turns()), register, port, 1, span, comment)

    def preload(self, controller: int, register: int, byte: int, span: Span) -> None:
        """For the code after the next label, or for all that follows if nothing has gone before."""
        first = self._used_at[controller][register] + 1
        idle = self._idle(controller, first, max(self.free_at, first))
        later = (c for c in count(first) if c % CLOCKS == controller and c not in self._lines)
        self._load(next(idle, next(later)), register, byte, span)

    def last_use(self, registers: Sequence[int]) -> list[int]:
        return [max(used[register] for register in registers) for used in self._used_at]

    def close(self, tail: Sequence[str], span: Span, after: Sequence[int] = ()) -> int:
        """Ends each controller's part with the same instructions, and gives the cycles.

        Only the last of them need come after all else; the others come `after` the given cycles.
        """
        controllers = range(len(self.caches))
        end = max(self.free_at, max(self._lines, default=-1) + 1)
        for end in count(end + end % CLOCKS, CLOCKS):  # noqa: B020
            turns = [
                list(self._idle(n, after[n] + 1 if after else 0, end))[: len(tail)]
                for n in controllers
            ]
            if all(len(own) == len(tail) and (not own or own[0] >= end - CLOCKS) for own in turns):
                for own in turns:
                    for cycle, text in zip(reversed(own), tail, strict=True):
                        self._lines[cycle] = Line(cycle % CLOCKS, text, span)
                break
        return end

    def lines(self, cycles: int, labels: Iterator[str]) -> Iterator[Line]:
        """In the order in which they begin, with idle turns padded or counted down."""
        lines = dict(self._lines)
        for controller in range(len(self.caches)):
            start = controller
            busy = sorted(cycle for cycle in self._lines if cycle % CLOCKS == controller)
            for cycle in (*busy, cycles + controller):
                waiting = _waiting(controller, (cycle - start) // CLOCKS, labels)
                lines.update(zip(count(start, CLOCKS), waiting))
                start = cycle + CLOCKS
        return (lines[cycle] for cycle in sorted(lines))

    def _turns(self) -> Iterator[int]:
        cycles = count(self.free_at)
        return (c for c in cycles if c % CLOCKS < len(self.caches) and c not in self._lines)

    def _idle(self, controller: int, first: int, end: int) -> Iterator[int]:
        """The latest first."""
        last = end - 1 - (end - 1 - controller) % CLOCKS
        return (cycle for cycle in range(last, first - 1, -CLOCKS) if cycle not in self._lines)

    def _load(self, cycle: int, register: int, byte: int, span: Span) -> None:
        controller = cycle % CLOCKS
        self._lines[cycle] = Line(controller, f"LOAD s{register:X}, {byte:02X}", span)
        self._used_at[controller][register] = cycle
        self.caches[controller].bytes[register] = byte

    def _output(
        self, cycle: int, register: int, port: int, latency: int, span: Span, comment: str
    ) -> None:
        controller = cycle % CLOCKS
        self._lines[cycle] = Line(controller, f"OUTPUT s{register:X}, {port:02X}", span, comment)
        self._used_at[controller][register] = cycle
        self.free_at = cycle + latency


def _waiting(controller: int, turns: int, labels: Iterator[str]) -> list[Line]:
    padding = Line(controller, f"LOAD s{ZERO:X}, s{ZERO:X}")
    if turns <= _MOST_PADDING:
        return [padding] * turns
    (rounds, spare), label = divmod(turns - 1, 2), next(labels)
    return [
        Line(controller, f"LOAD s{SCRATCH:X}, {rounds:02X}"),
        Line(controller, f"SUB s{SCRATCH:X}, 01", label=label),
        Line(controller, f"JUMP NZ, {label}"),
        *[padding] * spare,
    ]
