"""A job without a fault, with the checkpoints at which faulty runs start and end."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ...isa import Entry
from ...isa.refusals import Fault
from ...simulator import Result
from ...simulator.fetching import still_running
from ...simulator.probing import Checkpoint, Probe, ProbedStep, Storage
from ..subjects import CampaignSubject, Job

_MOST_MARKS = 512
_FEWEST_STEPS = 8
"""From one mark to the next."""
_LONGEST_WAIT = 3
"""Times the usual distance between marks."""
_PATIENCE = 4
"""A run has hung when it has taken so many times as long as it should."""


@dataclass
class _Mark:
    cycle: int
    checkpoint: Checkpoint
    control: object
    needed: set[Storage] = field(default_factory=set[Storage])
    """What the steps up to the next mark read before they write it."""
    written: set[Storage] = field(default_factory=set[Storage])
    live: dict[Storage, int] = field(default_factory=dict[Storage, int])
    """What the rest of the job reads of the values that are there now."""


class Stage:
    """One entry on one datapath. The probe comes with the job loaded."""

    def __init__(self, probe: Probe, entry: Entry, needed_after: Iterable[Storage] = ()) -> None:
        self.entry = entry
        self.start = probe.checkpoint()
        self._probe = probe
        self._starts = array("q")
        self._marks: list[_Mark] = []
        self._sought = 0, self.start
        """Where the last fault struck. The next is usually a step or two on."""
        probe.run_until(1 << 62)
        self.result, self.end = probe.result(), probe.checkpoint()
        self._set_marks()
        locations = [entry.status, *(port.location for port in entry.outputs)]
        self._find_live({*map(probe.place_at, filter(None, locations)), *needed_after})

    @property
    def needed(self) -> Iterable[Storage]:
        return self._marks[0].live

    def seek(self, cycle: int) -> ProbedStep | None:
        """Put the probe before the step that is under way in that cycle, and say what it does."""
        if not 0 <= cycle < self.result.cycles:
            return None
        probe, mark = self._probe, self._marks[self._mark_at(cycle)]
        start, (last, there) = self._starts[bisect_right(self._starts, cycle) - 1], self._sought
        probe.restore(there if mark.cycle < last <= start else mark.checkpoint)
        probe.run_until(start)
        before, step = probe.checkpoint(), probe.step()
        probe.restore(before)
        self._sought = start, before
        return step

    def rejoins(self) -> bool:
        """Run on from a fault, and look ever more rarely whether all that matters is as it was."""
        probe, first = self._probe, self._mark_at(self._probe.cycle)
        for distance in (1, 2, 4, 16, 64):
            if first + distance >= len(self._marks):
                break
            mark = self._marks[first + distance]
            probe.run_until(mark.cycle)
            is_alike = all(probe.inspect(place) == value for place, value in mark.live.items())
            if is_alike and probe.control == mark.control:
                return True
        return False

    def end_of_faulty_run(self) -> int:
        """Run on from a fault. Gives the cycle in which that run stops, or else this one's."""
        with suppress(Fault):
            if self.rejoins():
                return self.result.cycles
            self._probe.run_until(self.result.cycles)
        return min(self._probe.cycle, self.result.cycles)

    def _mark_at(self, cycle: int) -> int:
        return bisect_right(self._marks, cycle, key=lambda mark: mark.cycle) - 1

    def _set_marks(self) -> None:
        probe, spacing = self._probe, self.result.cycles // _MOST_MARKS
        probe.restore(self.start)
        while not probe.has_ended:
            self._marks.append(mark := _Mark(probe.cycle, probe.checkpoint(), probe.control))
            enough = len(self._starts) + _FEWEST_STEPS
            while not probe.has_ended:
                step = probe.step()
                self._starts.append(step.cycle)
                mark.needed.update(place for place, _ in step.reads if place not in mark.written)
                mark.written.update(step.written)
                # Wait a while for a jump: to stop inside a block, a probe must go step by step.
                wait = spacing * (1 if probe.point[0] != step.address + 1 else _LONGEST_WAIT)
                if len(self._starts) >= enough and probe.cycle > mark.cycle + wait:
                    break

    def _find_live(self, live: set[Storage]) -> None:
        for mark in reversed(self._marks):
            live = live - mark.written | mark.needed
            self._probe.restore(mark.checkpoint)
            mark.live = {place: self._probe.inspect(place) for place in live}


class Moment(NamedTuple):
    stage: int
    cycle: int


class GoldenRun:
    """Its stages are the entry alone, or the two parts of a split and their join."""

    def __init__(self, subject: CampaignSubject, job: Job, probe: Probe, blank: Checkpoint) -> None:
        self.job = job
        self._subject = subject
        self._probe = probe

        def staged(before: Checkpoint, entry: Entry, inputs: Job, *needed: Storage) -> Stage:
            probe.restore(before)
            probe.load_job(entry, inputs)
            return Stage(probe, entry, needed)

        parts = subject.parts(job)
        self.stages = [staged(blank, subject.entry, part) for part in parts]
        self._parts = [stage.result for stage in self.stages]
        sequel = subject.joining(self._parts)
        if not isinstance(sequel, Result):
            # The join runs on the first datapath, and finds there whatever a fault has left.
            assert subject.splitting
            join = staged(self.stages[0].end, subject.splitting.join, sequel)
            self.stages = [
                staged(blank, subject.entry, parts[0], *join.needed),
                self.stages[1],
                join,
            ]
            sequel = join.result
        self.result = sequel

    @property
    def cycles(self) -> int:
        joining = sum(stage.result.cycles for stage in self.stages[len(self._parts) :])
        return max(part.cycles for part in self._parts) + joining

    def datapath_of(self, stage: int) -> int:
        """A split's join runs where its first part did."""
        return stage if stage < len(self._parts) else 0

    def finish(self, stage: int) -> Result:
        """The job's result, if that stage goes on from where the probe is. Raises `Fault`."""
        if self.stages[stage].rejoins():
            return self.result
        return self._finish(stage, self._probe.run_until)

    def repeat(self, datapath: int, run_until: Callable[[int], None]) -> Result:
        """The whole job's result, if `run_until` runs that datapath. Raises `Fault`."""
        self._probe.restore(self.stages[datapath].start)
        return self._finish(datapath, run_until)

    def _finish(self, stage: int, run_until: Callable[[int], None]) -> Result:
        results = self._parts[:]
        if stage == len(results):
            return self._run_out(run_until)
        results[stage] = self._run_out(run_until)
        if isinstance(sequel := self._subject.joining(results), Result):
            return sequel
        assert self._subject.splitting
        if stage:
            self._probe.restore(self.stages[0].end)
            run_until = self._probe.run_until
        self._probe.load_job(self._subject.splitting.join, sequel)
        return self._run_out(run_until)

    def _run_out(self, run_until: Callable[[int], None]) -> Result:
        limit = self._subject.max_cycles
        if self.result.status == "ok":  # a rejected job says nothing of how long the work takes
            limit = min(limit, _PATIENCE * self.cycles)
        run_until(limit)
        if not self._probe.has_ended:
            raise still_running(limit)
        return self._probe.result()
