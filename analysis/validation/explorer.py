"""Runs a machine on terms. It forks where a branch depends on them, and merges where ways meet."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial, reduce

from ...isa import Entry
from ...isa.refusals import Fault
from ..symbolic.terms import Condition, Value, depth_of
from .flow import Flow
from .forks import Fork, Forks, shared_forks
from .induction import Induction
from .machine import Lost, OpenObligation, SymbolicMachine, SymbolicState, Undecided
from .merging import Suspect, merged
from .source import OpenLoop

_MOST_STEPS = 1_000_000
_DEEPEST_PATH = 16
_CROWD = 4
_MOST_TERMS = 1_500_000


class Explorer:
    """`loops` are the source's, if the ROM's are to be matched with them.

    With `prunes` it asks at each fork whether the integers allow both ways, which is slow.
    """

    def __init__(
        self,
        machine: SymbolicMachine,
        start: int,
        loops: Sequence[OpenLoop] | None,
        prunes: bool = False,
    ) -> None:
        self.machine = machine
        self.suspects: list[Suspect] = []
        self.survivors: list[Condition] = []
        """The paths on which an open loop goes round again."""
        self.obstacles: list[OpenObligation] = []
        """Where it could not follow a run to its end."""
        self._prunes = prunes
        self._flow = Flow(start, machine.successors)
        self._rank = cache(self._flow.rank)
        self._is_last_stretch = cache(self._flow.is_last_stretch)
        self._induction = Induction(self, loops)
        self._steps = 0

    def ends(
        self, entry: Entry, inputs: Mapping[str, Value], path: Condition = 1
    ) -> list[SymbolicState]:
        """Of the jobs whose inputs meet `path`."""
        try:
            start = self.machine.start(entry, inputs)
        except Lost as reason:
            self.machine.address = entry.address
            return self.give_up(self.machine.state, f"in loading the inputs, {reason}")
        start.path = path
        return self.explore([start] if path else [])

    def explore(
        self, states: Iterable[SymbolicState], limit: tuple[int, ...] | None = None
    ) -> list[SymbolicState]:
        """Gives the states that have ended, or have reached the rank `limit`."""
        finished: list[SymbolicState] = []
        waiting: dict[tuple[int, ...], list[SymbolicState]] = {}
        ranks: list[tuple[int, ...]] = []
        while True:
            for state in states:
                if state.has_ended or (limit and state.rank >= limit):
                    finished.append(self._with_whole_path(state))
                elif state.rank in waiting:
                    waiting[state.rank].append(state)
                else:
                    waiting[state.rank] = [state]
                    heapq.heappush(ranks, state.rank)
            if not ranks:
                return finished
            group = waiting.pop(heapq.heappop(ranks))
            group = group if self._are_leaving(group) else self.merged(group)
            states = [following for state in group for following in self._advanced(state)]

    def merged(self, states: list[SymbolicState]) -> list[SymbolicState]:
        """The latest forks close first."""
        if len(states) == 1:
            return states
        if any(state.passed != states[0].passed for state in states):
            states = list(map(self._with_whole_path, states))
        alike: dict[object, list[SymbolicState]] = {}
        for state in states:
            alike.setdefault(state.control, []).append(state)
        return [self._joined(group) for group in alike.values()]

    def stepped(self, state: SymbolicState) -> list[SymbolicState]:
        machine = self.machine
        before, machine.has_asked = machine.position(state), False
        states = self._outcomes(state)
        for state in states:
            if not state.has_ended:
                state.rank = self._rank(before, machine.position(state))
                if before[-1] in self._flow.exits and not machine.has_asked:
                    state.counted |= self._flow.exits[before[-1]]
        return states

    def give_up(self, state: SymbolicState, reason: str) -> list[SymbolicState]:
        self.machine.state = state
        if self.machine.doubt(reason):
            self.obstacles.append(self.machine.doubts[-1])
        return []

    def _with_whole_path(self, state: SymbolicState) -> SymbolicState:
        state.path, state.passed = self.machine.algebra.both(state.path, state.passed), 1
        return state

    def _are_leaving(self, group: list[SymbolicState]) -> bool:
        """Many rejected runs may share their last words, and are not worth merging."""
        if len(group) <= _CROWD:
            return False
        position = self.machine.position(group[0])
        return all(
            map(self._is_last_stretch, [*(call + 1 for call in position[:-1]), position[-1]])
        )

    def _joined(self, states: list[SymbolicState]) -> SymbolicState:
        if len(states) == 1:
            return states[0]
        shared, ways = (
            shared_forks(state.forks for state in states),
            dict[Forks, list[SymbolicState]](),
        )
        for state in states:
            ways.setdefault(state.forks.first(len(shared) + 1), []).append(state)
        unforked = ways.pop(shared, [])
        parts = [self._joined(way) for way in ways.values()] + unforked
        return reduce(partial(merged, self.machine, self.suspects), parts)

    def _advanced(self, state: SymbolicState) -> list[SymbolicState]:
        self._steps += 1
        steps = self._steps + self.machine.skipped_steps
        if steps > _MOST_STEPS or len(self.machine.algebra.made) > _MOST_TERMS:
            return [] if self.obstacles else self.give_up(state, "the run is too long to follow")
        if state.rank and (head := self._flow.heads.get(state.rank[-1])) is not None:
            # A loop that has tested a counter may still be left sooner, by another exit.
            has_other_exits = self._flow.exit_counts[head] > 1
            if head not in state.counted or (has_other_exits and self._induction.is_due(state)):
                return self._induction.exits(self._with_whole_path(state))
            state.counted -= {head}
            if depth_of(state.path) > _DEEPEST_PATH:  # or each fork would have to copy it
                state.passed = self.machine.algebra.both(state.path, state.passed)
                state.path = self.machine.algebra.on_integers(state.path)
        return self.stepped(state)

    def _outcomes(self, state: SymbolicState) -> list[SymbolicState]:
        machine, algebra = self.machine, self.machine.algebra
        machine.state = state
        try:
            machine.step()
        except Undecided as undecided:
            sides = undecided.condition, algebra.negation(undecided.condition)
        except (Fault, Lost) as fault:
            return self.give_up(state, str(fault))
        else:
            return [state]
        forks = [Fork(machine.address, state.path, side) for side in sides]
        outcomes: list[SymbolicState] = []
        for fork, each in zip(forks, (state.copy(), state), strict=True):
            each.path, each.forks = algebra.both(fork.condition, each.path), Forks(each.forks, fork)
            if not (self._prunes and machine.prover.is_impossible(each.path)):
                outcomes += self._outcomes(each)
        return outcomes
