"""Gives the instructions between two labels their cycles, and so their controllers.

A PicoBlaze instruction takes two cycles. The first controller begins one in each even cycle, and
the second in each odd cycle. Those cycles are called a controller's turns.

An OUTPUT sends the byte in a register, so a command's byte must first be loaded in the controller
whose turn it is. Each controller's registers therefore serve as a cache of bytes, and are loaded in
turns that would otherwise be idle.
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
"""The most idle turns that are filled with padding. A longer wait is a counting loop."""
_LONGEST_WAIT = 1 + 2 * 0xFF
"""The most turns that one counting loop can wait: a LOAD, and 255 rounds of SUB and JUMP."""


@dataclass
class Cache:
    """One controller's registers, as a cache of bytes."""

    bytes: dict[int, int] = field(default_factory=lambda: {ZERO: 0})
    """The byte that each register is known to hold, the least recently used first."""
    fixed: frozenset[int] = frozenset((ZERO, SCRATCH))
    """The registers that must not be evicted."""

    def holder(self, byte: int) -> int | None:
        """The register that holds a byte, if any does."""
        return next((register for register, held in self.bytes.items() if held == byte), None)

    def victim(self) -> int:
        """The register to load next: an empty one, or else the least recently used."""
        empty = (register for register in range(REGISTERS) if register not in self.bytes)
        return next(register for register in (*empty, *self.bytes) if register not in self.fixed)

    def copy(self) -> "Cache":
        return Cache(dict(self.bytes), self.fixed)

    def only_fixed(self) -> "Cache":
        """What is still known after code that may have evicted all the rest."""
        return Cache({r: byte for r, byte in self.bytes.items() if r in self.fixed}, self.fixed)


class Timeline:
    """The instructions of one basic block, by the cycle in which each begins."""

    def __init__(self, caches: Sequence[Cache]) -> None:
        self.caches = [cache.copy() for cache in caches]
        self.free_at = 0
        """The cycle in which the datapath has finished its commands, so that an OUTPUT or INPUT may
        begin."""
        self._lines: dict[int, ControllerLine] = {}
        self.last_command: int | None = None
        """The cycle of the last command so far."""
        self._first_names: Places = ()
        """The debug names that were marked before the block's first command."""
        self._used_at = [[-1] * REGISTERS for _ in caches]
        """The last cycle in which a register was loaded or read, by controller and register."""

    def command(self, output: ControllerLine, latency: int) -> None:
        """Puts an OUTPUT into the earliest possible cycle. The command takes `latency` cycles.

        A line that sends a counter names its register already. Any other gets a register that has
        the byte in the line's `holds`, which is loaded first if need be.
        """
        for cycle in self._turns():
            controller, register = cycle % CLOCKS, output.register
            if register is None:
                register = self._loaded_by(cycle, output)
            if register is None:
                continue
            self._lines[cycle] = output._replace(register=register, controller=controller)
            self._used_at[controller][register] = cycle
            self.last_command, self.free_at = cycle, cycle + latency
            return

    def mark(self, places: Places) -> None:
        """Records names that hold once the commands so far are done."""
        if self.last_command is None:
            self._first_names += places
        else:
            line = self._lines[self.last_command]
            self._lines[self.last_command] = line._replace(after=line.after + places)

    def _loaded_by(self, cycle: int, output: ControllerLine) -> int | None:
        """A register with the line's byte in the controller that has this cycle.

        If need be, the byte is loaded in an earlier idle turn. Gives None if there is no such turn.
        """
        byte = output.holds
        assert isinstance(byte, int)
        controller = cycle % CLOCKS
        cache = self.caches[controller]
        register = cache.holder(byte)
        if register is None:
            register = cache.victim()
            idle = self._idle(controller, self._used_at[controller][register] + 1, cycle)
            earlier = next(idle, None)
            if earlier is None:
                return None
            self._load(earlier, ControllerLine("LOAD", register, byte, byte, span=output.span))
        cache.bytes[register] = cache.bytes.pop(register)  # now the most recently used
        return register

    def preload(
        self,
        controller: int,
        register: int,
        byte: int,
        span: Span,
        counter: ByteCounter | None = None,
    ) -> None:
        """Loads a byte into a register, after that register's last use.

        The LOAD takes the latest idle turn before the datapath is free, or else the next free turn.
        It may therefore come after commands that are added to this block later. So the byte is
        meant for the code after the next label, unless the block is still empty.
        """
        first = self._used_at[controller][register] + 1
        idle = self._idle(controller, first, max(self.free_at, first))
        later = (c for c in count(first) if c % CLOCKS == controller and c not in self._lines)
        self._load(
            next(idle, next(later)),
            ControllerLine("LOAD", register, byte, counter or byte, span=span),
        )

    def last_use(self, registers: Sequence[int]) -> list[int]:
        """The last cycle in which each controller used any of these registers."""
        return [max(used[register] for register in registers) for used in self._used_at]

    def close(self, tail: Sequence[ControllerLine], span: Span, after: Sequence[int] = ()) -> int:
        """Ends each controller's part with the instructions `tail`, and gives the block's cycles.

        The last instruction of `tail`, such as a jump, is the controller's last in the block. The
        others may fill earlier idle turns, but only after the cycle that `after` gives for their
        controller.
        """
        firsts = [cycle + 1 for cycle in after] if after else [0] * len(self.caches)
        end = max(self.free_at, max(self._lines, default=-1) + 1)
        end += end % CLOCKS
        if not tail:
            return end
        while True:
            turns = [list(islice(self._idle(n, at, end), len(tail))) for n, at in enumerate(firsts)]
            if all(len(own) == len(tail) and own[0] >= end - CLOCKS for own in turns):
                break
            end += CLOCKS
        for own in turns:
            for cycle, line in zip(reversed(own), tail, strict=True):
                self._lines[cycle] = line._replace(controller=cycle % CLOCKS, span=span)
        return end

    def lines(self, cycles: int, labels: Iterator[str]) -> Iterator[ControllerLine]:
        """The lines in the order in which they begin, with idle turns padded or counted down."""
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
        """The cycles in which the next command could begin, the earliest first."""
        cycles = count(self.free_at)
        return (c for c in cycles if c % CLOCKS < len(self.caches) and c not in self._lines)

    def _idle(self, controller: int, first: int, end: int) -> Iterator[int]:
        """A controller's idle turns from cycle `first` and before `end`, the latest first."""
        last = end - 1 - (end - 1 - controller) % CLOCKS
        return (cycle for cycle in range(last, first - 1, -CLOCKS) if cycle not in self._lines)

    def _load(self, cycle: int, line: ControllerLine) -> None:
        assert line.register is not None
        controller = cycle % CLOCKS
        cache = self.caches[controller]
        self._lines[cycle] = line._replace(controller=controller)
        self._used_at[controller][line.register] = cycle
        cache.bytes.pop(line.register, None)
        if isinstance(line.holds, int):
            cache.bytes[line.register] = line.holds


def _waiting(turns: int, labels: Iterator[str]) -> list[ControllerLine]:
    """The lines that let so many turns pass."""
    padding = ControllerLine("LOAD", ZERO)
    if turns <= _MOST_PADDING:
        return [padding] * turns
    if turns > _LONGEST_WAIT + 1:
        return _waiting(_LONGEST_WAIT, labels) + _waiting(turns - _LONGEST_WAIT, labels)
    rounds, spare = divmod(turns - 1, 2)
    label = next(labels)
    counting = [
        ControllerLine("LOAD", SCRATCH, rounds),
        ControllerLine("SUB", SCRATCH, 1, label=label),
    ]
    return [*counting, jump(label, "NZ"), *[padding] * spare]
