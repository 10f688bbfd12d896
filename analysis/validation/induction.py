"""Follows a loop of the ROM whose trip count is unknown, by one round that stands for all.

It takes the state at the loop's head, and gives the states that leave the loop. The proof is a
simulation relation with one of the source's uncounted loops. Each cell that a round changes is
guessed to hold one of that loop's variables, or else anything at all. The guess must hold on entry,
a round must preserve it, and both loops must go round again under the same condition.

The *head* is the state after the loop's first round, which the explorer has run as ordinary code.
`invariants.Carried` describes a source variable by three terms: `first` at the head, `current` at
the start of an arbitrary round, and `following` at the end of that round.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import NamedTuple, Protocol

from ..symbolic.terms import INTEGERS, Condition, Symbol, Value, bounds_of
from .invariants import Carried, starting_from
from .machine import Cell, OpenObligation, SymbolicMachine, SymbolicState, unchanged, unique_history
from .merging import Aspect, Suspect
from .source import UncountedLoop

_MOST_GUESSES = 40
"""How many trial rounds are run, each with revised guesses, before an attempt fails."""

Guesses = dict[Cell, list[Carried]]
"""The source variables that each changing cell may hold.

The first option in a list is the present guess. An empty list means that the cell holds anything.
"""


class Exploration(Protocol):
    """What induction needs of the explorer, which runs the loop's body for it."""

    machine: SymbolicMachine
    suspects: list[Suspect]
    survivors: list[Condition]
    """The paths on which an uncounted loop goes round again."""
    obstacles: list[OpenObligation]

    def explore(
        self, states: Iterable[SymbolicState], limit: tuple[int, ...] | None = None
    ) -> list[SymbolicState]: ...
    def stepped(self, state: SymbolicState) -> list[SymbolicState]: ...
    def merged(self, states: list[SymbolicState]) -> list[SymbolicState]: ...
    def give_up(self, state: SymbolicState, reason: str) -> list[SymbolicState]: ...


class _Round(NamedTuple):
    """One round of the loop, from a state that stands for the start of any."""

    start: SymbolicState
    repeats: list[SymbolicState]
    """The states that take a back edge."""
    exits: list[SymbolicState]


class Induction:
    """Proves the ROM's uncounted loops for an explorer.

    `loops` are the source's uncounted loops. If it is None, the ROM is not compared with a source.
    """

    def __init__(self, explorer: Exploration, loops: Sequence[UncountedLoop] | None) -> None:
        self._explorer = explorer
        self._machine = explorer.machine
        self._algebra = explorer.machine.algebra
        self._prover = explorer.machine.prover
        self._loops = loops

    def is_due(self, head: SymbolicState) -> bool:
        """Whether the source, on this path, has come to one of its uncounted loops."""
        return bool(self._reached(head))

    def exits(self, head: SymbolicState) -> list[SymbolicState]:
        """The states that leave the loop. `head` has been round it once."""
        for number, loop in self._reached(head) or self._remaining(head):
            if self._prover.implies(head.path, loop.entered):
                state = head.copy()
                state.loops_done |= {number}
                state.path = self._algebra.both(loop.invariant, state.path)
                if exits := self._attempt(state, loop):
                    return exits
        if self._loops is not None:
            self._machine.state = head
            self._machine.address = self._machine.position(head)[-1]
            self._machine.note_obligation("the loop that begins here matches no loop of the source")
        exits = self._attempt(head, None)
        if exits is None:
            return self._explorer.give_up(head, "the rounds of this loop do not end alike")
        if not exits:
            return self._explorer.give_up(head, "the loop that begins here never ends")
        return exits

    def _remaining(self, head: SymbolicState) -> list[tuple[int, UncountedLoop]]:
        """The source's uncounted loops that this run has not been through, with their numbers."""
        loops = enumerate(self._loops or ())
        return [(number, loop) for number, loop in loops if number not in head.loops_done]

    def _reached(self, head: SymbolicState) -> list[tuple[int, UncountedLoop]]:
        """The remaining loops that the source reaches on this path.

        Only the conditions' BDDs are compared. The solver is not asked.
        """
        return [
            (number, loop)
            for number, loop in self._remaining(head)
            if self._algebra.decided(loop.reached, head.path)
        ]

    def _attempt(
        self, head: SymbolicState, loop: UncountedLoop | None
    ) -> list[SymbolicState] | None:
        """Revises guesses until a round preserves them. Gives the exits, or None if it fails."""
        explorer = self._explorer
        # What a round under a wrong guess adds to these lists is taken back.
        records = (
            self._machine.obligations,
            explorer.suspects,
            explorer.survivors,
            explorer.obstacles,
        )
        sizes = [len(record) for record in records]
        guesses: Guesses = {}
        second_ends: list[SymbolicState] = []  # the states after the loop's second round
        for _ in range(_MOST_GUESSES):
            trial = self._run_round(head, guesses)
            second_ends = second_ends or trial.repeats
            is_revised = False
            if all(back.control == head.control for back in trial.repeats):
                options = partial(self._ranked_options, head, second_ends, loop)
                is_revised = any(
                    self._revise(guesses, trial.start, back, options) for back in trial.repeats
                )
                if not is_revised and self._ends_alike(loop, trial):
                    self._conclude(head, trial)
                    return trial.exits
            for record, size in zip(records, sizes, strict=True):
                del record[size:]
            if not is_revised:
                break
        return None

    def _run_round(self, head: SymbolicState, guesses: Guesses) -> _Round:
        explorer, machine = self._explorer, self._machine
        start = self._generalised(head, guesses)
        refine = machine.refine
        # The first trial only finds the cells that change. Its terms are not the source's, so
        # matching them would waste time.
        if not guesses:
            machine.refine = unchanged
        states = explorer.explore(explorer.stepped(start.copy()), head.rank)
        machine.refine = refine
        # A rank is a place in the order of exploration. A state that has taken this loop's back
        # edge has the same rank as `head`.
        exits = [state for state in states if state.has_ended or state.rank != head.rank]
        repeats = [state for state in states if not state.has_ended and state.rank == head.rank]
        return _Round(start, explorer.merged(repeats), exits)

    def _generalised(self, head: SymbolicState, guesses: Guesses) -> SymbolicState:
        """The state at the start of any round, if the guesses are right."""
        start = head.copy()
        start.varying_cycles = 0
        start.opcodes = start.addresses = unique_history()
        for cell, options in guesses.items():
            if options:
                start.cells[cell] = options[0].current
            else:
                start.cells[cell] = self._machine.leftover(head.cells[cell])
        return start

    def _revise(
        self,
        guesses: Guesses,
        start: SymbolicState,
        back: SymbolicState,
        options_for: Callable[[Cell], list[Carried]],
    ) -> bool:
        """Changes the guesses that the round has not preserved, and says whether there were any."""
        changed = [cell for cell, value in start.cells.items() if back.cells.get(cell) != value]
        if fresh := [cell for cell in changed if cell not in guesses]:
            guesses |= {cell: options_for(cell) for cell in fresh}
            return True
        # A wrong guess for one cell can make the right guesses for other cells fail. So cells that
        # still have alternatives are checked first. A cell's last option is checked only once those
        # pass, and with more effort.
        several = [cell for cell, options in guesses.items() if len(options) > 1]
        last = [cell for cell, options in guesses.items() if len(options) == 1]
        for cells, tries_hard in ((several, False), (last, True)):
            wrong = [
                cell
                for cell in cells
                if not self._prover.same(
                    back.cells[cell], guesses[cell][0].following, back.path, tries_hard=tries_hard
                )
            ]
            for cell in wrong:
                del guesses[cell][0]
            if wrong:
                return True
        return False

    def _ranked_options(
        self,
        head: SymbolicState,
        second_ends: list[SymbolicState],
        loop: UncountedLoop | None,
        cell: Cell,
    ) -> list[Carried]:
        """The source variables that the cell may hold, the likeliest first.

        A variable is likely if, on the sample inputs, it equals the cell after the second round.
        """
        self._machine.state = head
        on_entry = self._machine.read(cell)
        if not loop:
            return []
        options = list(self._options(head, on_entry, loop))
        if not options:
            options = list(self._recoded_options(head, second_ends, loop, cell))
        if len(options) == 1:
            return options
        samples = self._prover.sampler.of
        held = [samples(end.cells[cell]) for end in second_ends if cell in end.cells]
        # The cell holds no source variable, but each round may write the same value to it again.
        if not options:
            value = head.cells[cell]
            is_written = any(end.cells.get(cell) != value for end in second_ends)
            return [Carried(value, value, value)] if is_written and samples(value) in held else []
        firsts = [each.first for each in loop.carried]
        in_second_round = starting_from(firsts, loop.carried, self._algebra)
        return sorted(
            options, key=lambda option: samples(in_second_round(option.following)) not in held
        )

    def _options(self, head: SymbolicState, value: Value, loop: UncountedLoop) -> Iterator[Carried]:
        """The loop's variables, plain or in Montgomery form, that equal `value` at the head."""
        algebra, sampler = self._algebra, self._prover.sampler
        for carried in loop.carried:
            if carried.current == carried.first:
                continue
            is_element = bounds_of(carried.current) == (0, algebra.field.size - 1)
            factors = [1]
            if is_element and self._machine.factor != 1:
                factors = [self._machine.factor, 1]
            for factor in factors:
                scaled = Carried(*(algebra.scaled(each, factor) for each in carried))
                is_likely = sampler.agree(value, scaled.first, head.path)
                if is_likely and self._prover.same(value, scaled.first, head.path):
                    yield scaled

    def _recoded_options(
        self, head: SymbolicState, second_ends: list[SymbolicState], loop: UncountedLoop, cell: Cell
    ) -> Iterator[Carried]:
        """The source variables with two values that the cell may hold in another encoding.

        For example, the source's status is `ok` or `alarm`, and the ROM may keep any two constants
        in the cell for those. Both ways to assign the constants are tried.
        """
        algebra = self._algebra
        constants: set[int] = set()
        for state in (head, *second_ends):
            if cell not in state.cells or not (cases := algebra.cases(state.cells[cell])):
                return
            constants.update(cases)
        if len(constants) != 2:
            return
        for carried in loop.carried:
            low, high = bounds_of(carried.current) or (0, 0)
            if carried.current == carried.first or high != low + 1:
                continue
            for codes in permutations(sorted(constants)):
                tests = [algebra.greater(value, low) for value in carried]
                recoded = Carried(*(algebra.choice(test, *codes) for test in tests))
                if self._prover.same(head.cells[cell], recoded.first, head.path):
                    yield recoded

    def _ends_alike(self, loop: UncountedLoop | None, trial: _Round) -> bool:
        """Whether the ROM goes round again exactly when the source does."""
        if loop is None:
            return True
        stops = self._algebra.negation(loop.continues)
        if not all(self._prover.implies(back.path, loop.continues) for back in trial.repeats):
            return False
        return all(self._prover.implies(state.path, stops) for state in trial.exits)

    def _conclude(self, head: SymbolicState, trial: _Round) -> None:
        """Records the effects of a proved loop for the analyses of secrets and timing.

        Where a symbol stands for a cell, the value that a round stores in the cell is added to the
        symbol's `sources`. The symbol is then secret if that value is. The time of a round, and
        each branch on the way out, become suspects: possible leaks, which `timing.py` judges.
        """
        algebra, explorer = self._algebra, self._explorer
        for back in trial.repeats:
            for cell, value in trial.start.cells.items():
                if isinstance(value, Symbol) and value is not head.cells[cell]:
                    value.sources.append(back.cells[cell])
            time = self._prover.simplified(back.varying_cycles, back.path)
            address = self._machine.position(head)[-1]
            explorer.suspects.append(Suspect(Aspect.CYCLES, address, time, (back.path,)))
            explorer.survivors.append(back.path)
        earlier_rounds: Value = algebra.symbol(None)  # their time, which is unknown
        for state in trial.exits:
            state.written = state.written.union(*(back.written for back in trial.repeats))
            for address, before, condition in state.forks.after(len(head.forks)):
                paths = algebra.both(condition, before), algebra.unless(before, condition)
                explorer.suspects += [Suspect(each, address, condition, paths) for each in Aspect]
            parts = state.varying_cycles, head.varying_cycles, earlier_rounds
            state.varying_cycles = algebra.sum([(part, 1) for part in parts], INTEGERS)
