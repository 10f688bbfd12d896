"""Gives the instructions between two labels their cycles, and so their controllers.

The first controller begins an instruction in each even cycle, and the second in each odd one. A
command's byte must be in a register of whichever has the turn, so registers serve as a cache, and
are loaded in turns that would otherwise be idle.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

from ...diagnostics import Span
from ...isa.picoblaze.instructions import REGISTERS
from ...isa.picoblaze.target import CLOCKS
from .code import ByteCounter
from .lines import SCRATCH, ZERO, ControllerLine, Places, jump

_MOST_PADDING = 3
_LONGEST_WAIT = 1 + 2 * 0xFF
"""The turns of a LOAD, and of the SUBs and JUMPs that count its byte down."""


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

    def copy(self) -> "Cache":
        return Cache(dict(self.bytes), self.fixed)

    def only_fixed(self) -> "Cache":
        return Cache({r: byte for r, byte in self.bytes.items() if r in self.fixed}, self.fixed)


class Timeline:
    def __init__(self, caches: Sequence[Cache]) -> None:
        self.caches = [cache.copy() for cache in caches]
        self.free_at = 0
        """The first cycle in which an OUTPUT or INPUT may begin."""
        self._lines: dict[int, ControllerLine] = {}
        self.last_command: int | None = None
        self._first_names: Places = ()
        self._used_at = [[-1] * REGISTERS for _ in caches]

    def command(self, output: ControllerLine, latency: int) -> None:
        """Unless the line has a register, it is given one with the byte that it `holds`."""
        for cycle in self._turns():
            controller, register = cycle % CLOCKS, output.register
            if register is None and (register := self._loaded_by(cycle, output)) is None:
                continue
            self._lines[cycle] = output._replace(register=register, controller=controller)
            self._used_at[controller][register] = cycle
            self.last_command, self.free_at = cycle, cycle + latency
            return

    def mark(self, places: Places) -> None:
        """They hold their names once the commands so far are done."""
        if self.last_command is None:
            self._first_names += places
        else:
            line = self._lines[self.last_command]
            self._lines[self.last_command] = line._replace(after=line.after + places)

    def _loaded_by(self, cycle: int, output: ControllerLine) -> int | None:
        byte = output.holds
        assert isinstance(byte, int)
        cache = self.caches[controller := cycle % CLOCKS]
        if (register := cache.holder(byte)) is None:
            register = cache.victim()
            idle = self._idle(controller, self._used_at[controller][register] + 1, cycle)
            if (earlier := next(idle, None)) is None:
                return None
            self._load(earlier, ControllerLine("LOAD", register, byte, byte, span=output.span))
        cache.bytes[register] = cache.bytes.pop(register)
        return register

    def preload(
        self,
        controller: int,
        register: int,
        byte: int,
        span: Span,
        counter: ByteCounter | None = None,
    ) -> None:
        """For the code after the next label, or for all that follows if nothing has gone before."""
        first = self._used_at[controller][register] + 1
        idle = self._idle(controller, first, max(self.free_at, first))
        later = (c for c in count(first) if c % CLOCKS == controller and c not in self._lines)
        self._load(
            next(idle, next(later)),
            ControllerLine("LOAD", register, byte, counter or byte, span=span),
        )

    def last_use(self, registers: Sequence[int]) -> list[int]:
        return [max(used[register] for register in registers) for used in self._used_at]

    def close(self, tail: Sequence[ControllerLine], span: Span, after: Sequence[int] = ()) -> int:
        """Ends each controller's part with the same instructions, and gives the cycles.

        Only the last of them need come after all else; the others come `after` the given cycles.
        """
        firsts = [cycle + 1 for cycle in after or [-1] * len(self.caches)]
        end = max(self.free_at, max(self._lines, default=-1) + 1)
        end += end % CLOCKS
        while tail:
            turns = [list(islice(self._idle(n, at, end), len(tail))) for n, at in enumerate(firsts)]
            if all(len(own) == len(tail) and own[0] >= end - CLOCKS for own in turns):
                for own in turns:
                    for cycle, line in zip(reversed(own), tail, strict=True):
                        self._lines[cycle] = line._replace(controller=cycle % CLOCKS, span=span)
                break
            end += CLOCKS
        return end

    def lines(self, cycles: int, labels: Iterator[str]) -> Iterator[ControllerLine]:
        """In the order in which they begin, with idle turns padded or counted down."""
        lines = dict(self._lines)
        for controller in range(len(self.caches)):
            start = controller
            busy = sorted(cycle for cycle in self._lines if cycle % CLOCKS == controller)
            for cycle in (*busy, cycles + controller):
                for turn, line in enumerate(_waiting((cycle - start) // CLOCKS, labels)):
                    lines[start + CLOCKS * turn] = line._replace(controller=controller)
                start = cycle + CLOCKS
        if lines:
            lines[0] = lines[0]._replace(before=self._first_names)
        return (lines[cycle] for cycle in sorted(lines))

    def _turns(self) -> Iterator[int]:
        cycles = count(self.free_at)
        return (c for c in cycles if c % CLOCKS < len(self.caches) and c not in self._lines)

    def _idle(self, controller: int, first: int, end: int) -> Iterator[int]:
        """The latest first."""
        last = end - 1 - (end - 1 - controller) % CLOCKS
        return (cycle for cycle in range(last, first - 1, -CLOCKS) if cycle not in self._lines)

    def _load(self, cycle: int, line: ControllerLine) -> None:
        assert line.register is not None
        cache = self.caches[controller := cycle % CLOCKS]
        self._lines[cycle] = line._replace(controller=controller)
        self._used_at[controller][line.register] = cycle
        cache.bytes.pop(line.register, None)
        if isinstance(line.holds, int):
            cache.bytes[line.register] = line.holds


def _waiting(turns: int, labels: Iterator[str]) -> list[ControllerLine]:
    padding = ControllerLine("LOAD", ZERO)
    if turns <= _MOST_PADDING:
        return [padding] * turns
    if turns > _LONGEST_WAIT + 1:
        return _waiting(_LONGEST_WAIT, labels) + _waiting(turns - _LONGEST_WAIT, labels)
    (rounds, spare), label = divmod(turns - 1, 2), next(labels)
    counting = [
        ControllerLine("LOAD", SCRATCH, rounds),
        ControllerLine("SUB", SCRATCH, 1, label=label),
    ]
    return [*counting, jump(label, "NZ"), *[padding] * spare]
