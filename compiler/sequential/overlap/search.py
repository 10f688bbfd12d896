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
from .bounds import lower_bound, rests_of
from .moves import Moves, Transition
from .problem import OverlapProblem

_HOT, _COLD = 3.0, 0.4
"""Temperatures, in cycles."""
_FIRST_PENALTY, _LAST_PENALTY = 1.0, 4.0
"""What a word too many counts as, in cycles. It starts low, so that the search can pass through."""
_PRICE_OF_A_WORD = 0.01
_RESTYLING_SHARE = 0.2
_WIDEST_CHOICE = 16
"""How many of the most urgent operations the list scheduler compares."""

Cursor = tuple[int, tuple[int, ...]]
"""A state of `Moves`, and the operations whose results are unstored in it."""


class OverlapSchedule(NamedTuple):
    order: Sequence[int]
    styles: Sequence[Style]
    """By operation. The last is that of the block's end."""
    moves: Sequence[Transition]
    """One for each step of the order, and one to the block's end."""
    cycles: int
    """With any padding."""
    excess: int
    """The words beyond the block's room."""


class Stuck(Exception):
    """No words can start an operation, or store its result."""


def best_schedule(
    problem: OverlapProblem, moves: Moves, trials: int, styles: Sequence[Style] | None = None
) -> OverlapSchedule:
    """It is never worse than the operations as they are numbered, in these `styles`."""
    count = len(problem.opcodes)
    search = _Search(problem, moves)
    plain = [Style()] * (count + 1)
    starts = [search.trail(list(range(count)), list(styles or plain))]
    starts.append(search.trail(search.list_order(), plain))
    return search.anneal(min(starts, key=search.rank), trials)


def schedule_in_order(problem: OverlapProblem, moves: Moves) -> OverlapSchedule:
    search, count = _Search(problem, moves), len(problem.opcodes)
    return search.schedule(search.trail(list(range(count)), [Style()] * (count + 1)))


@dataclass(slots=True)
class _Trail:
    """A candidate, with the cursor before each of its steps. The last step is the block's end."""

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

    def trail(self, order: list[int], styles: list[Style]) -> _Trail:
        cursors, moves = list[Cursor]([(0, ())]), list[Transition]()
        for op in order:
            move, cursor = self._step(cursors[-1], op, styles[op])
            moves.append(move)
            cursors.append(cursor)
        moves.append(self._end(cursors[-1], styles[-1]))
        cycles, words = sum(m.cycles for m in moves), sum(len(m.words) for m in moves)
        return _Trail(order, styles, cursors, moves, cycles, words)

    def list_order(self) -> list[int]:
        """Always the operation that can start first; of equals, that with the longest way to go."""
        dependences, rests = self._problem.dependences, rests_of(self._problem, self._moves)
        waiting = [len(each.follows) for each in dependences]
        followers: list[list[int]] = [[] for _ in dependences]
        for op, each in enumerate(dependences):
            for earlier in each.follows:
                followers[earlier].append(op)
        ready = [op for op, count in enumerate(waiting) if not count]
        order, cursor = list[int](), (0, ())

        def delay(op: int) -> int:
            move, _ = self._step(cursor, op, Style())
            return move.cycles - move.words[-1].cycles + move.words[-1].wait

        while ready:
            ready.sort(key=lambda op: (-rests[op], op))
            order.append(op := min(ready[:_WIDEST_CHOICE], key=delay))
            ready.remove(op)
            _, cursor = self._step(cursor, op, Style())
            for later in followers[op]:
                waiting[later] -= 1
                if not waiting[later]:
                    ready.append(later)
        return order

    def anneal(self, current: _Trail, trials: int) -> OverlapSchedule:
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
                new_styles = new_styles[:]
                new_styles[order[first] if first < count else count] = styles[
                    int(draw() * len(styles))
                ]
            else:
                step = int(draw() * count)
                destination = precedence.random_step(order, step, draw)
                if destination == step:
                    continue
                order = moved(order, step, destination)
                first, last = sorted((step, destination))
            cursors, moves, cycles, words = self._replayed(current, order, new_styles, first, last)

            share = trial / trials
            penalty = _FIRST_PENALTY + (_LAST_PENALTY - _FIRST_PENALTY) * share
            end = moves[-1] if first + len(moves) > count else current.moves[-1]
            rise = self._cost(cycles, words, end, penalty)
            rise -= self._cost(current.cycles, current.words, current.moves[-1], penalty)
            if accepts(rise, _HOT + (_COLD - _HOT) * share, draw):
                current.order, current.styles = order, new_styles
                current.cycles, current.words = cycles, words
                current.cursors[first : first + len(cursors)] = cursors
                current.moves[first : first + len(moves)] = moves
                if self.rank(current) < (best.excess, best.cycles):
                    best = self.schedule(current)
        return best

    def rank(self, trail: _Trail) -> tuple[int, int]:
        cycles, excess = self._measured(trail.cycles, trail.words, trail.moves[-1])
        return excess, cycles

    def schedule(self, trail: _Trail) -> OverlapSchedule:
        excess, cycles = self.rank(trail)
        return OverlapSchedule(trail.order, trail.styles, trail.moves[:], cycles, excess)

    def _replayed(
        self, old: _Trail, order: list[int], styles: list[Style], first: int, last: int
    ) -> tuple[list[Cursor], list[Transition], int, int]:
        """The steps from `first` on, until they meet the old ones again after `last`.

        It gives their cursors and moves, and the cycles and words of the whole.
        """
        cursor, cycles, words = old.cursors[first], old.cycles, old.words
        cursors, moves = list[Cursor](), list[Transition]()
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
        (state, unstored), needs, opcode = cursor, self._needs[op], self._opcodes[op]
        needed = 0
        for position, earlier in enumerate(unstored):
            if earlier in needs:
                needed |= 1 << position
        move = self._moves.to_start(state, opcode, needed, style)
        if move is None:
            raise Stuck(op)
        kept = [unstored[position] for position in move.kept]
        if opcode.pairs:
            kept.append(op)
        return move, (move.after, tuple(kept))

    def _end(self, cursor: Cursor, style: Style) -> Transition:
        move = self._moves.to_end(cursor[0], self._room, style)
        if move is None:
            raise Stuck(len(self._opcodes) - 1)
        return move

    def _measured(self, cycles: int, words: int, end: Transition) -> tuple[int, int]:
        """The cycles with the idle words at the end, and the words beyond the room."""
        room, idle = self._room, end.idle_words if self._opcodes else 0
        if room.words is None:
            return cycles, 0
        if room.is_padded:
            idle = max(idle, room.words - words)
        return cycles + idle * self._idle_cycles, max(0, words + idle - room.words)

    def _cost(self, cycles: int, words: int, end: Transition, penalty: float) -> float:
        cycles, excess = self._measured(cycles, words, end)
        return cycles + penalty * excess + _PRICE_OF_A_WORD * words
