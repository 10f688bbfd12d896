"""Chooses the order in which a block's operations start, and the style of each start.

`Moves` turns that choice into words. List scheduling gives a first order, and simulated annealing
improves it. The budget counts trials and not seconds, so the result is the same everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from ...scheduling.annealing import Precedence, accepts, moved
from ..code import Style
from .bounds import lower_bound, tails_of
from .moves import Moves, Transition
from .problem import OverlapProblem

_HOT, _COLD = 3.0, 0.4
"""The annealer's first and last temperature, in cycles."""
_FIRST_PENALTY, _LAST_PENALTY = 1.0, 4.0
"""The cost, in cycles, of each word beyond the room, at the first and at the last trial. It starts
low, so that the search can pass through schedules that do not fit."""
_PRICE_OF_A_WORD = 0.01
"""The cost of any word, in cycles, so that the shorter of two equally fast schedules wins."""
_RESTYLING_SHARE = 0.2
"""The share of the trials that change a style, and not the order."""
_WIDEST_CHOICE = 16
"""How many of the most urgent operations the list scheduler compares."""

Cursor = tuple[int, tuple[int, ...]]
"""A point in a schedule: a state of `Moves`, and the operation to which each of that state's
unstored results belongs."""
_BLOCK_START: Cursor = (0, ())


class OverlapSchedule(NamedTuple):
    """The order in which a block's operations start, and the words that it comes to."""

    order: Sequence[int]
    styles: Sequence[Style]
    """The style of each operation, by its number; and last, that of the block's end."""
    moves: Sequence[Transition]
    """A transition for each step of the order, and one to the block's end."""
    cycles: int
    """The block's cycles, with any padding."""
    excess: int
    """The words beyond the block's room."""


class Stuck(Exception):
    """No words can start the operation `op`, or store its result."""

    def __init__(self, op: int) -> None:
        self.op = op


def best_schedule(
    problem: OverlapProblem, moves: Moves, trials: int, styles: Sequence[Style] | None = None
) -> OverlapSchedule:
    """The best schedule that so many trials find.

    The result is never worse than starting the operations in their given order with `styles`, which
    has a style for each operation and one for the block's end.
    """
    count = len(problem.opcodes)
    search = _Search(problem, moves)
    plain = [Style()] * (count + 1)
    as_numbered = search.candidate(list(range(count)), list(styles or plain))
    as_listed = search.candidate(search.list_order(), plain)
    return search.anneal(min(as_numbered, as_listed, key=search.rank), trials)


def schedule_in_order(problem: OverlapProblem, moves: Moves) -> OverlapSchedule:
    """The schedule that starts the operations as they are numbered."""
    search, count = _Search(problem, moves), len(problem.opcodes)
    return search.schedule(search.candidate(list(range(count)), [Style()] * (count + 1)))


@dataclass(slots=True)
class _Candidate:
    """A schedule with the cursor before each step, so that a change can be replayed from there.

    A step is one position in `order`, with the transition that starts the operation there. One more
    step, the last, leads to the block's end.
    """

    order: list[int]
    styles: list[Style]
    cursors: list[Cursor]
    moves: list[Transition]
    cycles: int
    words: int


class _Search:
    def __init__(self, problem: OverlapProblem, moves: Moves) -> None:
        self._problem = problem
        self._moves = moves
        self._opcodes = problem.opcodes
        self._needs = [each.needs for each in problem.dependences]
        self._room = problem.room
        self._idle_cycles = moves.cycles_of(moves.idle) if moves.idle else 0

    def candidate(self, order: list[int], styles: list[Style]) -> _Candidate:
        """Runs an order through the automaton."""
        cursors = [_BLOCK_START]
        moves: list[Transition] = []
        for op in order:
            move, cursor = self._step(cursors[-1], op, styles[op])
            moves.append(move)
            cursors.append(cursor)
        moves.append(self._end(cursors[-1], styles[-1]))
        cycles, words = sum(m.cycles for m in moves), sum(len(m.words) for m in moves)
        return _Candidate(order, styles, cursors, moves, cycles, words)

    def list_order(self) -> list[int]:
        """An order by list scheduling.

        Of the ready operations, the one that can start soonest is taken. A tie goes to the one with
        the longest tail, which is the longest path from it to the block's end.
        """
        dependences, tails = self._problem.dependences, tails_of(self._problem, self._moves)
        waiting = [len(each.follows) for each in dependences]
        followers: list[list[int]] = [[] for _ in dependences]
        for op, each in enumerate(dependences):
            for earlier in each.follows:
                followers[earlier].append(op)
        ready = [op for op, count in enumerate(waiting) if not count]
        order: list[int] = []
        cursor = _BLOCK_START

        def delay(op: int) -> int:
            move, _ = self._step(cursor, op, Style())
            start = move.words[-1]
            return move.cycles - start.cycles + start.wait

        while ready:
            ready.sort(key=lambda op: (-tails[op], op))
            op = min(ready[:_WIDEST_CHOICE], key=delay)
            order.append(op)
            ready.remove(op)
            _, cursor = self._step(cursor, op, Style())
            for later in followers[op]:
                waiting[later] -= 1
                if not waiting[later]:
                    ready.append(later)
        return order

    def anneal(self, current: _Candidate, trials: int) -> OverlapSchedule:
        """Simulated annealing from `current`, which it changes. Gives the best schedule seen.

        A trial moves one operation, or changes one style. This is the scheduler's inner loop, so it
        keeps its state in local variables.
        """
        draw, best = Random(0).random, self.schedule(current)
        precedence = Precedence([each.follows for each in self._problem.dependences])
        styles, count = self._moves.styles, len(current.order)
        bound = lower_bound(self._problem, self._moves) if trials else 0
        for trial in range(trials):
            if not best.excess and best.cycles <= bound:
                break
            order, new_styles = current.order, current.styles
            if len(styles) > 1 and draw() < _RESTYLING_SHARE:
                first = last = int(draw() * (count + 1))
                restyled = order[first] if first < count else count  # or the block's end
                new_styles = new_styles[:]
                new_styles[restyled] = styles[int(draw() * len(styles))]
            else:
                step = int(draw() * count)
                destination = precedence.random_step(order, step, draw)
                if destination == step:
                    continue
                order = moved(order, step, destination)
                first, last = sorted((step, destination))
            cursors, moves, cycles, words = self._replay(current, order, new_styles, first, last)

            progress = trial / trials
            penalty = _FIRST_PENALTY + (_LAST_PENALTY - _FIRST_PENALTY) * progress
            reaches_end = first + len(moves) > count
            end = moves[-1] if reaches_end else current.moves[-1]
            rise = self._cost(cycles, words, end, penalty)
            rise -= self._cost(current.cycles, current.words, current.moves[-1], penalty)
            if accepts(rise, _HOT + (_COLD - _HOT) * progress, draw):
                current.order, current.styles = order, new_styles
                current.cycles, current.words = cycles, words
                current.cursors[first : first + len(cursors)] = cursors
                current.moves[first : first + len(moves)] = moves
                if self.rank(current) < (best.excess, best.cycles):
                    best = self.schedule(current)
        return best

    def rank(self, candidate: _Candidate) -> tuple[int, int]:
        """The words beyond the room, and then the cycles. Less is better."""
        cycles, excess = self._measured(candidate.cycles, candidate.words, candidate.moves[-1])
        return excess, cycles

    def schedule(self, candidate: _Candidate) -> OverlapSchedule:
        excess, cycles = self.rank(candidate)
        return OverlapSchedule(
            candidate.order, candidate.styles, candidate.moves[:], cycles, excess
        )

    def _replay(
        self, old: _Candidate, order: list[int], styles: list[Style], first: int, last: int
    ) -> tuple[list[Cursor], list[Transition], int, int]:
        """Evaluates a new order or new styles that differ from `old` in steps `first` to `last`.

        The steps are redone from `first` on. Once a step after `last` has its old cursor, the rest
        of the schedule is unchanged, so the replay stops there. Gives the cursors and moves of the
        redone steps, and the cycles and words of the whole block.
        """
        cursor, cycles, words = old.cursors[first], old.cycles, old.words
        cursors: list[Cursor] = []
        moves: list[Transition] = []
        for step in range(first, len(order) + 1):
            if step > last and cursor == old.cursors[step]:
                break
            cursors.append(cursor)
            if step == len(order):
                move = self._end(cursor, styles[-1])
            else:
                move, cursor = self._step(cursor, order[step], styles[order[step]])
            moves.append(move)
            cycles += move.cycles - old.moves[step].cycles
            words += len(move.words) - len(old.moves[step].words)
        return cursors, moves, cycles, words

    def _step(self, cursor: Cursor, op: int, style: Style) -> tuple[Transition, Cursor]:
        """The words that start an operation from a cursor, and the cursor after them."""
        state, unstored = cursor
        needs, opcode = self._needs[op], self._opcodes[op]
        needed = 0
        for position, earlier in enumerate(unstored):
            if earlier in needs:
                needed |= 1 << position
        move = self._moves.to_start(state, opcode, needed, style)
        if move is None:
            raise Stuck(op)
        still_unstored = [unstored[position] for position in move.still_unstored]
        if opcode.pairs:
            still_unstored.append(op)
        return move, (move.after, tuple(still_unstored))

    def _end(self, cursor: Cursor, style: Style) -> Transition:
        move = self._moves.to_end(cursor[0], self._room, style)
        if move is None:
            raise Stuck(len(self._opcodes) - 1)
        return move

    def _measured(self, cycles: int, words: int, end: Transition) -> tuple[int, int]:
        """The cycles with the idle words at the end, and the words beyond the room."""
        room = self._room
        if room.words is None:
            return cycles, 0
        idle = end.idle_words if self._opcodes else 0
        if room.is_padded:
            idle = max(idle, room.words - words)
        return cycles + idle * self._idle_cycles, max(0, words + idle - room.words)

    def _cost(self, cycles: int, words: int, end: Transition, penalty: float) -> float:
        cycles, excess = self._measured(cycles, words, end)
        return cycles + penalty * excess + _PRICE_OF_A_WORD * words
