"""Runs a job, and stops it at breakpoints, at watches, and after single steps.

The simulator runs the whole job in one call, and the debugger is one of its observers. To stop, the
debugger calls a `pause` function, which returns once the user has said how to go on.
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
"""How the user lets the run go on. The names are those of GDB's commands."""


class RunPosition(NamedTuple):
    """The instruction that is about to run.

    If the run has failed, it is the instruction that broke a rule of the target.
    """

    step: Executed
    origin: Origin | None


class Debugger(Observer):
    """The debugger's engine: one job, its stops, and the motion that the user asked for."""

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
        """A flag that anyone may set, to stop the run at the next instruction."""
        self._new_follower = new_follower
        self._job = entry, inputs, max_cycles
        self._numbers = count(1)

    def run(self, pause: Callable[[list[int]], None]) -> Result:
        """Runs the job on a new core, and pauses before its first instruction.

        `pause` gets the numbers of the stops that were hit.
        """
        self.follower = follower = self._new_follower()
        self._values = VariableWatcher(follower)
        self.lookup = Lookup(follower, self.code, self._values, self.entry)
        self.position: RunPosition | None = None
        self._pause = pause
        self._lap = 0
        """The number of the current lap: a stretch of the run in which no address repeats.

        A lap is roughly one iteration of a loop. Only addresses with a source line count.
        """
        self._visited: set[int] = set()
        """The addresses of the current lap so far."""
        self._motion = "stepi"
        self._moves_left = 1
        """How many more times the motion must complete before the run pauses, as in `step 3`."""
        result = follower.run(*self._job, [self._values, self.lookup, self])
        self.lookup.has_ended = result.status == "ok"
        self.has_failed = result.status == "error"
        if result.address is not None:
            step = Executed(result.cycles, result.address, writes={}, calls=follower.calls)
            self.position = RunPosition(step, result.origin)
        return result

    @property
    def scope(self) -> str:
        """The name of the formula or program in which the run stands."""
        if not self.position or self.lookup.has_ended:
            return self.entry.name
        return self.code.routine_at(self.position.origin) or self.entry.name

    def add(self, stop: Stop) -> int:
        """Adds a stop, and returns its number.

        A breakpoint at the present position counts as hit.
        """
        number = next(self._numbers)
        self.stops[number] = stop
        stop.reset()
        if self.position and not isinstance(stop, Watch):
            self._count_hit(stop, self.position.step)
        return number

    def go(self, motion: Motion, times: int = 1) -> None:
        """Says how the run is to go on when `pause` returns."""
        assert self.position
        self._motion = motion
        self._moves_left = times
        self.is_interrupted = False
        self._start_from(self.position.step)

    def changed_watches(self) -> list[int]:
        """The numbers of the watches that the run's last instruction has hit.

        Watches are normally checked before the next instruction. The last one has no next, so call
        this when the run has ended.
        """
        step = Executed(0, 0, {}, 0)
        watches = {n: stop for n, stop in self.stops.items() if isinstance(stop, Watch)}
        return [number for number, stop in watches.items() if self._stops_at(stop, step)]

    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        for stop in self.stops.values():
            stop.reset()

    def before(self, step: Executed) -> None:
        line = self.code.line_of(step)
        if line:
            if step.address in self._visited:
                self._visited.clear()
                self._lap += 1
            self._visited.add(step.address)
        hit = [number for number, stop in self.stops.items() if self._stops_at(stop, step)]
        is_continuing = self._motion == "continue"
        ends_move = bool(hit) if is_continuing else self._has_arrived(step, line)
        if ends_move:
            self._moves_left -= 1
            self._start_from(step)
        if self._moves_left <= 0 or self.is_interrupted or (hit and not is_continuing):
            self.position = RunPosition(step, self._origin_to_show(step, hit))
            self._pause(hit)

    def after(self, step: Executed) -> None:
        for stop in self.stops.values():
            stop.note(step, self._values.fresh)

    def _origin_to_show(self, step: Executed, hit: list[int]) -> Origin | None:
        """The line of the first line breakpoint that was hit, or else the instruction's own."""
        for number in hit:
            stop = self.stops[number]
            if isinstance(stop, AtLine):
                return stop.origin
        return self.code.image.origins.get(step.address)

    def _count_hit(self, stop: Stop, step: Executed) -> bool:
        """Returns whether the step hits the stop, and counts the hit."""
        is_hit = stop.is_hit(step, self._lap)
        if is_hit:
            stop.hits += 1
        return is_hit

    def _stops_at(self, stop: Stop, step: Executed) -> bool:
        return self._count_hit(stop, step) and stop.hits >= stop.first_hit

    def _start_from(self, step: Executed) -> None:
        self._start_step, self._start_line = step, self.code.image.origins.get(step.address)

    def _has_arrived(self, step: Executed, line: Origin | None) -> bool:
        """Whether one move of `stepi`, `step`, `next` or `finish` ends before this step."""
        if self._motion == "stepi" or not self.code.image.origins:
            return self._motion in ("stepi", "step") or self._is_out(step)
        if self._motion == "finish":
            return self._is_out(step)
        # A line is new if it is another line, or if a loop has come back to the same instruction.
        is_new = line is not None and (
            line != self._start_line or step.address == self._start_step.address
        )
        return is_new and (self._motion == "step" or self._is_out(step))

    def _is_out(self, step: Executed) -> bool:
        """Whether every call that began during this move has returned.

        For `finish`, the call in which the move began must have returned too.
        """
        if self._motion == "finish":
            return len(step.calls) < len(self._start_step.calls)
        return len(step.calls) <= len(self._start_step.calls)
