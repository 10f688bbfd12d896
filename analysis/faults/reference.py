"""The golden run: a job without a fault, with checkpoints at which faulty runs start and end.

A campaign makes a run for nearly every instruction, so it cannot afford whole runs. So the golden
run is saved at intervals, in checkpoints that are called *marks*. Each faulty run starts from the
last mark before its fault. It ends early if it *rejoins* the golden run: at a later mark, the
control state and every live value are the same, so the result will be too. The live sets come from
a backward liveness analysis over the steps of the golden run.
"""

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
"""The number of marks that a long stage has at most, roughly. It sets their usual distance."""
_FEWEST_STEPS = 8
"""The fewest steps from one mark to the next."""
_LONGEST_WAIT = 3
"""The distance after which a mark is set even without a jump, as a multiple of the usual one."""
_PATIENCE = 4
"""A run has hung when it has taken so many times as long as it should."""
_REJOIN_DISTANCES = (1, 2, 4, 16, 64)
"""How many marks after its fault a run is compared with the golden run.

A comparison takes time, so the later ones lie further apart.
"""


@dataclass
class _Mark:
    """A checkpoint of the golden run, with the dataflow of the steps up to the next one."""

    cycle: int
    checkpoint: Checkpoint
    control: object
    needed: set[Storage] = field(default_factory=set[Storage])
    """The places that those steps read before they write them."""
    written: set[Storage] = field(default_factory=set[Storage])
    live: dict[Storage, int] = field(default_factory=dict[Storage, int])
    """The live set: each place whose present value the rest of the job reads, with that value."""


class Stage:
    """The golden run of one entry on one datapath.

    The probe must have the job loaded. `needed_after` has the places that a later stage reads.
    """

    def __init__(self, probe: Probe, entry: Entry, needed_after: Iterable[Storage] = ()) -> None:
        self.entry = entry
        self.start = probe.checkpoint()
        self._probe = probe
        self._step_cycles = array("q")
        self._marks: list[_Mark] = []
        self._last_seek = 0, self.start
        """The cycle that `seek` last went to, and a checkpoint there.

        The next fault is usually a step or two later, so this is a nearer start than the mark.
        """
        probe.run_until(1 << 62)
        self.result, self.end = probe.result(), probe.checkpoint()
        self._set_marks()
        locations = [entry.status, *(port.location for port in entry.outputs)]
        self._find_live({*map(probe.place_at, filter(None, locations)), *needed_after})

    @property
    def needed(self) -> Iterable[Storage]:
        """The places that are live at the start."""
        return self._marks[0].live

    def seek(self, cycle: int) -> ProbedStep | None:
        """Moves the probe before the step that is under way in a cycle, and returns that step."""
        if not 0 <= cycle < self.result.cycles:
            return None
        probe, mark = self._probe, self._marks[self._mark_at(cycle)]
        start = self._step_cycles[bisect_right(self._step_cycles, cycle) - 1]
        last_cycle, last_checkpoint = self._last_seek
        probe.restore(last_checkpoint if mark.cycle < last_cycle <= start else mark.checkpoint)
        probe.run_until(start)
        before, step = probe.checkpoint(), probe.step()
        probe.restore(before)
        self._last_seek = start, before
        return step

    def rejoins(self) -> bool:
        """Runs on from a fault, and returns whether the run is seen to rejoin the golden one."""
        probe, first = self._probe, self._mark_at(self._probe.cycle)
        for distance in _REJOIN_DISTANCES:
            if first + distance >= len(self._marks):
                break
            mark = self._marks[first + distance]
            probe.run_until(mark.cycle)
            is_alike = all(probe.inspect(place) == value for place, value in mark.live.items())
            if is_alike and probe.control == mark.control:
                return True
        return False

    def end_of_faulty_run(self) -> int:
        """Runs on from a fault, and returns the cycle in which the run stops.

        The result is never later than the end of the golden run.
        """
        with suppress(Fault):
            if self.rejoins():
                return self.result.cycles
            self._probe.run_until(self.result.cycles)
        return min(self._probe.cycle, self.result.cycles)

    def _mark_at(self, cycle: int) -> int:
        """The index of the last mark at or before a cycle."""
        return bisect_right(self._marks, cycle, key=lambda mark: mark.cycle) - 1

    def _set_marks(self) -> None:
        probe, spacing = self._probe, self.result.cycles // _MOST_MARKS
        probe.restore(self.start)
        while not probe.has_ended:
            mark = _Mark(probe.cycle, probe.checkpoint(), probe.control)
            self._marks.append(mark)
            enough = len(self._step_cycles) + _FEWEST_STEPS
            while not probe.has_ended:
                step = probe.step()
                self._step_cycles.append(step.cycle)
                mark.needed.update(place for place, _ in step.reads if place not in mark.written)
                mark.written.update(step.written)
                # A mark is best set just after a jump, where a basic block begins. To stop inside a
                # block, a probe must take single steps, which are slow.
                next_address, _ = probe.point
                has_jumped = next_address != step.address + 1
                wait = spacing if has_jumped else spacing * _LONGEST_WAIT
                if len(self._step_cycles) >= enough and probe.cycle > mark.cycle + wait:
                    break

    def _find_live(self, live: set[Storage]) -> None:
        """Computes each mark's live set, backwards from the places that are live at the end."""
        for mark in reversed(self._marks):
            live = (live - mark.written) | mark.needed
            self._probe.restore(mark.checkpoint)
            mark.live = {place: self._probe.inspect(place) for place in live}


class Moment(NamedTuple):
    """A cycle of one stage."""

    stage: int
    cycle: int


class GoldenRun:
    """A whole job without a fault.

    Its stages are the entry alone, or the two parts of a split job and their join.
    """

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
            # The join runs on the first datapath, and finds there whatever a fault has left. So
            # the first stage is made again, with the join's live set as live at its end.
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
        """The datapath on which a stage runs. A split's join runs where its first part did."""
        return stage if stage < len(self._parts) else 0

    def finish(self, stage: int) -> Result:
        """Runs the rest of the job from the probe's state in that stage, and returns the result.

        Raises `Fault` if the run hangs or breaks a rule.
        """
        if self.stages[stage].rejoins():
            return self.result
        return self._finish(stage, self._probe.run_until)

    def repeat(self, datapath: int, run_until: Callable[[int], None]) -> Result:
        """Runs the job again from the start of one datapath, and returns its result.

        `run_until` is called in place of the probe's own on that datapath, so that it can hold a
        bit stuck. Raises `Fault` if the run hangs or breaks a rule.
        """
        self._probe.restore(self.stages[datapath].start)
        return self._finish(datapath, run_until)

    def _finish(self, stage: int, run_until: Callable[[int], None]) -> Result:
        """Runs a stage to its end, and then the join if one follows.

        Other parts keep their results.
        """
        results = self._parts[:]
        if stage == len(results):
            return self._run_out(run_until)
        results[stage] = self._run_out(run_until)
        sequel = self._subject.joining(results)
        if isinstance(sequel, Result):
            return sequel
        assert self._subject.splitting
        if stage != 0:  # the join's datapath has had no fault
            self._probe.restore(self.stages[0].end)
            run_until = self._probe.run_until
        self._probe.load_job(self._subject.splitting.join, sequel)
        return self._run_out(run_until)

    def _run_out(self, run_until: Callable[[int], None]) -> Result:
        """Runs the loaded job to its end, and raises `Fault` if it hangs."""
        limit = self._subject.max_cycles
        if self.result.status == "ok":  # a rejected job says nothing of how long the work takes
            limit = min(limit, _PATIENCE * self.cycles)
        run_until(limit)
        if not self._probe.has_ended:
            raise still_running(limit)
        return self._probe.result()
