"""Follows a loop of the ROM whose length is not known, by one round that stands for all.

Each cell that a round changes is guessed to hold one of the variables of a loop of the source,
or else anything at all. The guess must hold on entry, and a round must preserve it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING

from ..symbolic.terms import Symbol, Value, bounds_of
from .invariants import Carried, starting_from
from .machine import Cell, SymbolicState, unchanged
from .merging import Aspect, Suspect
from .source import OpenLoop

if TYPE_CHECKING:
    from .explorer import Explorer

_MOST_GUESSES = 40


class Induction:
    def __init__(self, explorer: Explorer, loops: Sequence[OpenLoop] | None) -> None:
        self._explorer = explorer
        self._machine = explorer.machine
        self._algebra = explorer.machine.algebra
        self._prover = explorer.machine.prover
        self._loops = loops

    def is_due(self, head: SymbolicState) -> bool:
        """Whether the source, on this path, has come to one of its open loops."""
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
            self._machine.state, self._machine.address = head, self._machine.position(head)[-1]
            self._machine.doubt("the loop that begins here matches no loop of the source")
        exits = self._attempt(head, None)
        reason = "the rounds of this loop do not end alike"
        if exits == []:
            reason = "the loop that begins here never ends"
        return exits or self._explorer.give_up(head, reason)

    def _remaining(self, head: SymbolicState) -> list[tuple[int, OpenLoop]]:
        return [pair for pair in enumerate(self._loops or ()) if pair[0] not in head.loops_done]

    def _reached(self, head: SymbolicState) -> list[tuple[int, OpenLoop]]:
        decided = self._algebra.decided
        return [pair for pair in self._remaining(head) if decided(pair[1].reached, head.path)]

    def _attempt(self, head: SymbolicState, loop: OpenLoop | None) -> list[SymbolicState] | None:
        explorer = self._explorer
        notes = self._machine.doubts, explorer.suspects, explorer.survivors, explorer.obstacles
        sizes = list(map(len, notes))
        guesses: dict[Cell, list[Carried]] = {}
        refine, second_ends = self._machine.refine, None
        for _ in range(_MOST_GUESSES):
            start = self._generalised(head, guesses)
            # The first round only shows which cells change, and would match nothing.
            self._machine.refine = refine if guesses else unchanged
            states = explorer.explore(explorer.stepped(start.copy()), head.rank)
            self._machine.refine = refine
            exits = [state for state in states if state.has_ended or state.rank != head.rank]
            backs = explorer.merged([s for s in states if not s.has_ended and s.rank == head.rank])
            is_round = all(back.control == head.control for back in backs)
            second_ends = second_ends or backs
            options = partial(self._ranked_options, head, second_ends, loop)
            is_revised = is_round and any(
                self._revise(guesses, start, back, options) for back in backs
            )
            if is_round and not is_revised and self._ends_alike(loop, backs, exits):
                return self._concluded(head, start, backs, exits)
            for note, size in zip(notes, sizes, strict=True):
                del note[size:]
            if not is_revised:
                break
        return None

    def _generalised(
        self, head: SymbolicState, guesses: dict[Cell, list[Carried]]
    ) -> SymbolicState:
        start = head.copy()
        start.varying_cycles = 0
        start.opcodes = start.addresses = None, object()
        for cell, options in guesses.items():
            anything = self._machine.leftover
            start.cells[cell] = options[0].current if options else anything(head.cells[cell])
        return start

    def _revise(
        self,
        guesses: dict[Cell, list[Carried]],
        start: SymbolicState,
        back: SymbolicState,
        options_for: Callable[[Cell], list[Carried]],
    ) -> bool:
        """Says whether the round has refuted a guess."""
        changed = [cell for cell, value in start.cells.items() if back.cells.get(cell) != value]
        if fresh := [cell for cell in changed if cell not in guesses]:
            guesses |= {cell: options_for(cell) for cell in fresh}
            return True
        # A wrong choice among several may be what makes the others fail.
        for is_sure in (False, True):
            wrong = [
                options
                for cell, options in guesses.items()
                if options
                and (len(options) == 1) == is_sure
                and not self._prover.same(
                    back.cells[cell], options[0].following, back.path, is_sure
                )
            ]
            for options in wrong:
                del options[0]
            if wrong:
                return True
        return False

    def _ranked_options(
        self,
        head: SymbolicState,
        second_ends: list[SymbolicState],
        loop: OpenLoop | None,
        cell: Cell,
    ) -> list[Carried]:
        """What the cell may hold, the likeliest first by its value after the second round."""
        options, samples = list(self._options(head, cell, loop)), self._prover.sampler.of
        if loop and not options:
            options = list(self._recoded_options(head, second_ends, loop, cell))
        if not loop or len(options) == 1:
            return options
        held = [samples(end.cells[cell]) for end in second_ends if cell in end.cells]
        if not options:  # each round may compute the same value anew
            value = head.cells[cell]
            is_written = any(end.cells.get(cell) != value for end in second_ends)
            return [Carried(value, value, value)] if is_written and samples(value) in held else []
        firsts = [each.first for each in loop.carried]
        in_second_round = starting_from(firsts, loop.carried, self._algebra)
        return sorted(
            options, key=lambda option: samples(in_second_round(option.following)) not in held
        )

    def _options(self, head: SymbolicState, cell: Cell, loop: OpenLoop | None) -> Iterator[Carried]:
        algebra, sampler = self._algebra, self._prover.sampler
        self._machine.state = head
        value = self._machine.read(cell)
        for carried in (c for c in loop.carried if c.current != c.first) if loop else ():
            is_element = bounds_of(carried.current) == (0, algebra.field.size - 1)
            for factor in dict.fromkeys([self._machine.factor, 1] if is_element else [1]):
                scaled = Carried(*(algebra.scaled(value, factor) for value in carried))
                is_likely = sampler.agree(value, scaled.first, head.path)
                if is_likely and self._prover.same(value, scaled.first, head.path):
                    yield scaled

    def _recoded_options(
        self, head: SymbolicState, second_ends: list[SymbolicState], loop: OpenLoop, cell: Cell
    ) -> Iterator[Carried]:
        """A variable with two values, such as the status, may be held as two other constants."""
        algebra, constants = self._algebra, set[int]()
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

    def _ends_alike(
        self, loop: OpenLoop | None, backs: list[SymbolicState], exits: list[SymbolicState]
    ) -> bool:
        if loop is None:
            return True
        stops, implies = self._algebra.negation(loop.continues), self._prover.implies
        return all(implies(back.path, loop.continues) for back in backs) and all(
            implies(state.path, stops) for state in exits
        )

    def _concluded(
        self,
        head: SymbolicState,
        start: SymbolicState,
        backs: list[SymbolicState],
        exits: list[SymbolicState],
    ) -> list[SymbolicState]:
        """Notes what the rounds pass on, and what could make their time or number secret."""
        algebra, explorer = self._algebra, self._explorer
        for back in backs:
            for cell, value in start.cells.items():
                if isinstance(value, Symbol) and value is not head.cells[cell]:
                    value.sources.append(back.cells[cell])
            time = self._prover.simplified(back.varying_cycles, back.path)
            address = self._machine.position(head)[-1]
            explorer.suspects.append(Suspect(Aspect.CYCLES, address, time, (back.path,)))
            explorer.survivors.append(back.path)
        rounds: Value = algebra.symbol(None)
        for state in exits:
            state.written = state.written.union(*(back.written for back in backs))
            for address, before, condition in state.forks.after(len(head.forks)):
                paths = algebra.both(condition, before), algebra.unless(before, condition)
                explorer.suspects += [Suspect(each, address, condition, paths) for each in Aspect]
            parts = state.varying_cycles, head.varying_cycles, rounds
            state.varying_cycles = algebra.sum([(part, 1) for part in parts], None)
        return exits
