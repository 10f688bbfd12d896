"""Symbolic execution with state merging: follows every path through an entry at once.

It takes a symbolic machine and the entry's inputs, and gives the states in which a job can end. A
state forks where a branch depends on the inputs. States advance in the order of `flow.py`, so the
arms of a branch wait for each other and merge, and a ladder has one state and not 2^256. A loop
that a counter ends is unrolled. Any other goes to `induction.py`.
"""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial, reduce

from ...isa import Entry
from ...isa.refusals import Fault
from ..symbolic.terms import Condition, Value, depth_of
from .flow import Flow
from .forks import Fork, Forks, shared_forks
from .induction import Induction
from .machine import CannotFollow, OpenObligation, SymbolicMachine, SymbolicState, Undecided
from .merging import Suspect, merged
from .source import UncountedLoop

_MOST_STEPS = 1_000_000
_DEEPEST_PATH = 16
"""The depth of a path's decision diagram beyond which a back edge moves it to `state.passed`.

`state.path` then keeps only its tests on integers, and drops the equations on field products.
Otherwise each fork would rebuild a diagram that grows with every round.
"""
_FEW_STATES = 4
"""Up to this many states of one rank are always merged. For more, see `_are_leaving`."""
_MOST_TERMS = 1_500_000


class Explorer:
    """Drives a machine through an entry, and collects what it sees on the way.

    `loops` are the source's loops whose trip count depends on the inputs, or None if the ROM's
    loops need not match any. With `prunes`, the explorer asks the solver at each fork whether both
    ways are possible, which is slow.
    """

    def __init__(
        self,
        machine: SymbolicMachine,
        start: int,
        loops: Sequence[UncountedLoop] | None,
        prunes: bool = False,
    ) -> None:
        self.machine = machine
        self.suspects: list[Suspect] = []
        """The branches and loops that would leak if they depended on a secret."""
        self.survivors: list[Condition] = []
        """The paths on which an uncounted loop goes round again.

        `timing.py` counts these among the paths that are not rejected.
        """
        self.obstacles: list[OpenObligation] = []
        """The obligations for the paths that could not be followed to their end."""
        self._prunes = prunes
        self._flow = Flow(start, machine.successors)
        self._rank = cache(self._flow.rank)
        self._is_last_stretch = cache(self._flow.is_last_stretch)
        self._induction = Induction(self, loops)
        self._steps = 0

    def ends(
        self, entry: Entry, inputs: Mapping[str, Value], path: Condition = 1
    ) -> list[SymbolicState]:
        """The final states of the jobs whose inputs meet `path`."""
        try:
            start = self.machine.start(entry, inputs)
        except CannotFollow as reason:
            self.machine.address = entry.address
            return self.give_up(self.machine.state, f"in loading the inputs, {reason}")
        start.path = path
        return self.explore([start] if path else [])

    def explore(
        self, states: Iterable[SymbolicState], limit: tuple[int, ...] | None = None
    ) -> list[SymbolicState]:
        """Advances the states until each has ended or reached the rank `limit`, and gives those."""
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
            if not self._are_leaving(group):
                group = self.merged(group)
            states = [following for state in group for following in self._advanced(state)]

    def merged(self, states: list[SymbolicState]) -> list[SymbolicState]:
        """Merges the states that share their `control`: program counters and stacks."""
        if len(states) == 1:
            return states
        if any(state.passed != states[0].passed for state in states):
            states = list(map(self._with_whole_path, states))
        alike: dict[object, list[SymbolicState]] = {}
        for state in states:
            alike.setdefault(state.control, []).append(state)
        return [self._joined(group) for group in alike.values()]

    def stepped(self, state: SymbolicState) -> list[SymbolicState]:
        """The states after one step from this one, each with its new rank."""
        machine = self.machine
        before = machine.position(state)
        machine.has_asked = False
        states = self._outcomes(state)
        for state in states:
            if not state.has_ended:
                state.rank = self._rank(before, machine.position(state))
                # If a loop's exit test needed no symbolic condition, it tested a counter. The loop
                # can then be unrolled.
                if before[-1] in self._flow.exits and not machine.has_asked:
                    state.counted |= self._flow.exits[before[-1]]
        return states

    def give_up(self, state: SymbolicState, reason: str) -> list[SymbolicState]:
        """Abandons a state, which is an obstacle unless its path is impossible."""
        self.machine.state = state
        if self.machine.note_obligation(reason):
            self.obstacles.append(self.machine.obligations[-1])
        return []

    def _with_whole_path(self, state: SymbolicState) -> SymbolicState:
        """Moves what was set aside in `passed` back into the state's path condition."""
        state.path = self.machine.algebra.both(state.path, state.passed)
        state.passed = 1
        return state

    def _are_leaving(self, group: list[SymbolicState]) -> bool:
        """Whether these are many states with only straight-line code ahead of them.

        Many rejecting paths may jump to the same final instructions. Running those instructions
        once for each path costs less than merging the states.
        """
        if len(group) <= _FEW_STATES:
            return False
        *calls, address = self.machine.position(group[0])
        return_addresses = [call + 1 for call in calls]
        return all(map(self._is_last_stretch, [*return_addresses, address]))

    def _joined(self, states: list[SymbolicState]) -> SymbolicState:
        """Merges states with the same control. States that parted last are merged first."""
        if len(states) == 1:
            return states[0]
        shared = shared_forks(state.forks for state in states)
        ways: dict[Forks, list[SymbolicState]] = {}
        for state in states:
            ways.setdefault(state.forks.first(len(shared) + 1), []).append(state)
        unforked = ways.pop(shared, [])
        parts = [self._joined(way) for way in ways.values()] + unforked
        return reduce(partial(merged, self.machine, self.suspects), parts)

    def _advanced(self, state: SymbolicState) -> list[SymbolicState]:
        """The states after one step, or after a whole loop if that needs induction."""
        self._steps += 1
        steps = self._steps + self.machine.skipped_steps
        if steps > _MOST_STEPS or len(self.machine.algebra.all_terms) > _MOST_TERMS:
            if self.obstacles:  # the run is already known to be incomplete
                return []
            return self.give_up(state, "the run is too long to follow")
        if state.rank and (head := self._flow.heads.get(state.rank[-1])) is not None:
            # A round has ended. Unroll further if it tested a counter, and otherwise use induction.
            # A loop with a counter may still be left sooner, by another exit.
            has_other_exits = self._flow.exit_counts[head] > 1
            if head not in state.counted or (has_other_exits and self._induction.is_due(state)):
                return self._induction.exits(self._with_whole_path(state))
            state.counted -= {head}
            if depth_of(state.path) > _DEEPEST_PATH:
                state.passed = self.machine.algebra.both(state.path, state.passed)
                state.path = self.machine.algebra.on_integers(state.path)
        return self.stepped(state)

    def _outcomes(self, state: SymbolicState) -> list[SymbolicState]:
        """Takes a step, and forks as often as the machine needs the truth of a condition."""
        machine, algebra = self.machine, self.machine.algebra
        machine.state = state
        try:
            machine.step()
        except Undecided as undecided:
            sides = undecided.condition, algebra.negation(undecided.condition)
        except (Fault, CannotFollow) as fault:
            return self.give_up(state, str(fault))
        else:
            return [state]
        forks = [Fork(machine.address, state.path, side) for side in sides]
        outcomes: list[SymbolicState] = []
        for fork, each in zip(forks, (state.copy(), state), strict=True):
            each.path = algebra.both(fork.condition, each.path)
            each.forks = Forks(each.forks, fork)
            if not (self._prunes and machine.prover.is_impossible(each.path)):
                outcomes += self._outcomes(each)
        return outcomes
