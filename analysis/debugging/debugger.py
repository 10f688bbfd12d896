"""Runs a job, and stops wherever it is told to.

The simulator keeps control, as it does in a plain run. So a stop is a call of `pause`, which
returns once its user has said how to go on.
"""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, Literal, NamedTuple

from ...isa import Entry, Origin
from ...simulator import Result
from ...simulator.following import Follower, Observer
from ...simulator.tracing import Executed
from .code import CodeMap
from .lookup import Lookup
from .stops import AtLine, Stop, Watch
from .values import VariableWatcher

Motion = Literal["stepi", "step", "next", "finish", "continue"]


class RunPosition(NamedTuple):
    """Before an instruction. After a broken rule, before the one that broke it."""

    step: Executed
    origin: Origin | None


class Debugger(Observer):
    def __init__(
        self,
        new_follower: Callable[[], Follower],
        code: CodeMap,
        entry: Entry,
        inputs: Mapping[str, Any],
        max_cycles: int,
    ) -> None:
        self.code = code
        self.entry = entry
        self.stops: dict[int, Stop] = {}
        self.is_interrupted = False
        """Set it from anywhere, to stop at the next instruction."""
        self._new_follower = new_follower
        self._job = entry, inputs, max_cycles
        self._numbers = count(1)

    def run(self, pause: Callable[[list[int]], None]) -> Result:
        """On a new core. `pause` is given the numbers of the stops that were hit."""
        self.follower = follower = self._new_follower()
        self._values = VariableWatcher(follower)
        self.lookup = Lookup(follower, self.code, self._values, self.entry)
        self._pause, self._visited, self._serial = pause, set[int](), 0
        self.position: RunPosition | None = None
        self._motion, self._times = "stepi", 1
        result = follower.run(*self._job, [self._values, self.lookup, self])
        self.lookup.has_ended, self.has_failed = result.status == "ok", result.status == "error"
        if result.address is not None:
            calls = follower.calls
            self.position = RunPosition(
                Executed(result.cycles, result.address, {}, 0, calls), result.origin
            )
        return result

    @property
    def scope(self) -> str:
        """The formula or the program at hand."""
        origin = self.position and not self.lookup.has_ended and self.position.origin
        return self.code.routine_at(origin or None) or self.entry.name

    def add(self, stop: Stop) -> int:
        self.stops[number := next(self._numbers)] = stop
        stop.reset()
        if self.position and not isinstance(stop, Watch):
            stop.hits += stop.is_hit(self.position.step, self._serial)
        return number

    def go(self, motion: Motion, times: int = 1) -> None:
        """Takes effect when `pause` returns."""
        assert self.position
        self._motion, self._times, self.is_interrupted = motion, times, False
        self._start_from(self.position.step)

    def changed_watches(self) -> list[int]:
        """At the end of the run, where no instruction follows the last."""
        step = Executed(0, 0, {}, 0)
        watches = {n: stop for n, stop in self.stops.items() if isinstance(stop, Watch)}
        return [number for number, stop in watches.items() if self._stops_at(stop, step)]

    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        for stop in self.stops.values():
            stop.reset()

    def before(self, step: Executed) -> None:
        if line := self.code.line_of(step):
            if step.address in self._visited:
                self._visited, self._serial = set(), self._serial + 1
            self._visited.add(step.address)
        hit = [number for number, stop in self.stops.items() if self._stops_at(stop, step)]
        if hit if self._motion == "continue" else self._has_arrived(step, line):
            self._times -= 1
            self._start_from(step)
        if self._times <= 0 or self.is_interrupted or (hit and self._motion != "continue"):
            lines = [stop.origin for n in hit if isinstance(stop := self.stops[n], AtLine)]
            origin = lines[0] if lines else self.code.image.origins.get(step.address)
            self.position = RunPosition(step, origin)
            self._pause(hit)

    def after(self, step: Executed) -> None:
        for stop in self.stops.values():
            stop.note(step, self._values.fresh)

    def _stops_at(self, stop: Stop, step: Executed) -> bool:
        stop.hits += (is_hit := stop.is_hit(step, self._serial))
        return is_hit and stop.hits >= stop.first_hit

    def _start_from(self, step: Executed) -> None:
        self._from, self._line = step, self.code.image.origins.get(step.address)

    def _has_arrived(self, step: Executed, line: Origin | None) -> bool:
        if self._motion == "stepi" or not self.code.image.origins:
            return self._motion in ("stepi", "step") or self._is_out(step)
        if self._motion == "finish":
            return self._is_out(step)
        is_new = line is not None and (line != self._line or step.address == self._from.address)
        return is_new and (self._motion == "step" or self._is_out(step))

    def _is_out(self, step: Executed) -> bool:
        """Of any call that began since; for `finish`, of the one at hand too."""
        return len(step.calls) + (self._motion == "finish") <= len(self._from.calls)
