"""Writes a run as a value change dump (VCD).

The times and the top-level signal names are the same as in the Verilog test bench.
"""

import heapq
from collections.abc import Iterable, Mapping
from itertools import count
from typing import IO, Any

from vcd import VCDWriter

from ...isa import Entry
from ...simulator.following import Follower, Observer
from ...simulator.tracing import Executed
from .code import CodeMap
from .values import Known, VariableWatcher

_TOP = "ucurve_bench"
_CYCLE_BITS = 64
_CONTROLLER_SUFFIXES = ("", "_1")


class Waves(Observer):
    """Writes a run to a file as it goes.

    Cycle n begins at n clock periods. `places` are those that the run will touch, as `Touched`
    finds them.
    """

    def __init__(
        self,
        file: IO[str],
        follower: Follower,
        code: CodeMap,
        values: VariableWatcher,
        places: Iterable[str],
    ) -> None:
        self._file, self._follower, self._code, self._values = file, follower, code, values
        image = follower.image
        self._half_period = image.target.half_period_ps
        self._writer = VCDWriter(file, timescale="1 ps", date="", version="ucurve")
        self._clock = self._signal("clk", 1, init=1)
        self._busy = self._signal("busy", 1, init=1)
        self._counter = self._signal("cycle", _CYCLE_BITS, init=0)
        self._depth = len(image.program.words)
        self._controllers = [
            (
                self._signal("pc" + suffix, max(2, (self._depth - 1).bit_length())),
                self._signal("instruction" + suffix),
                self._signal("line" + suffix),
            )
            for suffix in _CONTROLLER_SUFFIXES[: len(image.target.programs)]
        ]
        wanted = set(places)
        self._places = {
            place: self._signal(place, width, "places")
            for place, width in follower.widths.items()
            if place in wanted
        }
        self._names: dict[tuple[str, str], Any] = {}
        self._pending: list[tuple[int, int, Any, int | str | None]] = []
        """A heap of the changes to come, each as its cycle, a serial number, its signal and its
        value. A result may settle after later instructions have begun, but a dump must be in order.
        """
        self._serials = count()
        self._now = 0

    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        image = self._follower.image
        keys = {(name.scope, name.name) for names in image.names.values() for name in names}
        widths = dict.fromkeys(keys, image.target.slot_bits)
        if self._code.is_compiled:
            for port in entry.inputs:
                widths[entry.name, port.name] = max(port.bits, image.target.slot_bits)
        for (scope, name), width in sorted(widths.items()):
            self._names[scope, name] = self._signal(name, width, "names", scope)
        for place, signal in self._places.items():
            self._change(0, signal, self._follower.peek(place))
        self._change_names(0, self._values.fresh)

    def before(self, step: Executed) -> None:
        code = self._code
        controller, pc = divmod(step.address, self._depth)
        instruction = " ".join(code.instruction(step.address, step.command).split())
        line = code.origin_text(code.image.origins.get(step.address))
        signals = self._controllers[controller]
        for signal, value in zip(signals, (pc, instruction, line), strict=True):
            self._change(step.cycle, signal, value)
        self._change_names(step.cycle, self._values.fresh)
        self._write_up_to(step.cycle)

    def after(self, step: Executed) -> None:
        for place, value in step.writes.items():
            self._change(step.settled, self._places[place], value)
        self._change_names(step.settled, self._values.fresh)

    def end(self, cycles: int) -> None:
        self._change(max(cycles, self._now), self._busy, 0)
        self._write_up_to(max(cycle for cycle, *_ in self._pending))
        self._writer.change(self._clock, (2 * self._now + 1) * self._half_period, 0)
        self._writer.close()

    def _signal(self, name: str, width: int | None = None, *scopes: str, init: Any = None) -> Any:
        """Declares a signal, which holds text if it has no width."""
        # A viewer would read brackets as a choice of bits.
        name = name.translate(str.maketrans("[].", "()_"))
        kind = "wire" if width else "string"
        return self._writer.register_var((_TOP, *scopes), name, kind, width, init)

    def _change_names(self, cycle: int, fresh: Iterable[Known]) -> None:
        """Shows the new values of the source's names. A name in two lanes shows the first."""
        for known in fresh:
            signal = self._names.get(known.key)
            if signal and known is self._values.known[known.key][0]:
                fits = 0 <= known.value < 1 << signal.size
                self._change(cycle, signal, known.value if fits else None)

    def _change(self, cycle: int, signal: Any, value: int | str | None) -> None:
        heapq.heappush(self._pending, (cycle, next(self._serials), signal, value))

    def _write_up_to(self, last: int) -> None:
        while self._pending and self._pending[0][0] <= last:
            cycle, _, signal, value = heapq.heappop(self._pending)
            if cycle > self._now:
                self._tick_until(cycle)
            self._writer.change(
                signal, 2 * self._now * self._half_period, "x" if value is None else value
            )

    def _tick_until(self, cycle: int) -> None:
        """Writes the clock and the cycle counter up to the start of a cycle.

        The cycles between change nothing else, and go straight to the file: `VCDWriter`
        takes ten times as long.
        """
        writer, half, clock, counter = self._writer, self._half_period, self._clock, self._counter
        writer.change(clock, (2 * self._now + 1) * half, 0)
        self._file.writelines(
            f"#{2 * n * half}\n1{clock.ident}\nb{n:b} {counter.ident}\n"
            f"#{(2 * n + 1) * half}\n0{clock.ident}\n"
            for n in range(self._now + 1, cycle)
        )
        writer.change(clock, 2 * cycle * half, 1)
        writer.change(counter, 2 * cycle * half, cycle)
        self._now = cycle


class Touched(Observer):
    """Finds the places of a run, since a dump must declare them before it begins."""

    def __init__(self, follower: Follower) -> None:
        self.places: set[str] = set()
        self._follower = follower

    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        image = self._follower.image
        slots = map(image.target.name_of, image.target.usable_slots())
        self.places.update(p for p in (*slots, "key") if self._follower.peek(p) is not None)

    def after(self, step: Executed) -> None:
        self.places.update(step.writes)
