"""Orders the operations of a basic block so that few loads, repeated tests and copies are needed.

This is a beam search. A state is the set of operations that are done, with what the accumulator and
the flag then hold. Sets of operations are bit masks, which keeps the inner loop fast.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from heapq import nsmallest
from typing import NamedTuple

from .accumulator import AccumulatorOperation, AccumulatorState, ResidentFinder, expand
from .code import Byte, Cell, Source

_LOOKAHEAD = 32
"""How many operations, from the first that is not yet done, may be chosen next. The limit bounds
the search, and also keeps live ranges short."""
_PRICE_OF_A_LIVE_VALUE = 0.001
"""The cost of a live value at each step, in commands. It favours orders with few registers."""


class _State(NamedTuple):
    """A prefix of an order."""

    cost: float
    done: int
    """The operations in the prefix, as a mask."""
    held: AccumulatorState
    alive: int
    """How many more values are live than at the block's start."""
    history: tuple[int, _State] | None
    """The last operation of the prefix, and the state before it."""


class Orderer:
    """Orders blocks. It caches its answers, since most candidates have the same blocks."""

    def __init__(self) -> None:
        self._known: dict[Hashable, list[int]] = {}

    def ordered(
        self,
        operations: Sequence[AccumulatorOperation],
        held: AccumulatorState,
        replaces: Mapping[Cell, Cell],
        resident: ResidentFinder | None,
        width: int,
    ) -> list[AccumulatorOperation]:
        """The best order that a beam of this `width` finds, from the state `held`.

        `replaces` maps a result to the register to which it is copied at the block's end, such as a
        loop variable. If the result is made before the last read of that register's old value, the
        two cannot be coalesced, and the search charges for the copy.
        """
        replaced = [replaces.get(each.result) if each.result else None for each in operations]
        key = _pattern([*held, *operations, *replaced]), resident is None, width
        if key not in self._known:
            self._known[key] = _best_order(_Search(operations, replaced, resident), held, width)
        return [operations[index] for index in self._known[key]]


def _pattern(things: Iterable[AccumulatorOperation | Source | None]) -> Hashable:
    """A key for the cache, which is equal for blocks that differ only in their registers' names.

    Each register, counter and operation is replaced by a number, in the order of first appearance.
    """
    numbers: dict[object, int] = {None: 0}

    def described(thing: object) -> Hashable:
        if isinstance(thing, Byte):
            return thing.number, described(thing.counter)
        number = numbers.setdefault(thing, len(numbers))
        if not isinstance(thing, AccumulatorOperation):
            return number
        parts = thing.accumulator, thing.source, thing.result, thing.condition
        return number, thing.opcode, thing.is_ordered, *map(described, parts)

    return tuple(map(described, things))


def _best_order(search: _Search, held: AccumulatorState, width: int) -> list[int]:
    beam = [_State(cost=0, done=0, held=held, alive=0, history=None)]
    for _ in range(search.length):
        cheapest: dict[tuple[int, AccumulatorState], _State] = {}
        for earlier in beam:
            for state in search.successors(earlier):
                key = state.done, state.held
                known = cheapest.get(key)
                if known is None or state.cost < known.cost:
                    cheapest[key] = state
        beam = nsmallest(width, cheapest.values(), key=lambda state: state.cost)
    order: list[int] = []
    state = beam[0]
    while state.history:
        index, state = state.history
        order.append(index)
    return order[::-1]


class _Search:
    """The dependences of a block's operations, and the moves of the search."""

    def __init__(
        self,
        operations: Sequence[AccumulatorOperation],
        replaced: Sequence[Cell | None],
        resident: ResidentFinder | None,
    ) -> None:
        self.length = len(operations)
        self._operations = operations
        self._expand = cache(lambda operation, held: expand(operation, held, resident))
        self._needs: list[int] = []
        """The mask of the operations that must come before each operation."""
        readers = defaultdict[Source | None, int](int)
        producers: dict[Source | None, int] = {}
        last_ordered = 0
        for index, operation in enumerate(operations):
            needs = last_ordered if operation.is_ordered else 0
            for source in operation.reads:
                needs |= producers.get(source, 0)
                readers[source] |= 1 << index
            self._needs.append(needs)
            producers[operation.result] = 1 << index
            if operation.is_ordered:
                last_ordered = 1 << index
        self._readers_of_operands = [
            [readers[source] for source in operation.reads if isinstance(source, Cell)]
            for operation in operations
        ]
        """For each operation, the mask of the readers of each register that it reads."""
        self._readers_of_replaced = [readers[register] for register in replaced]
        """For each operation, the mask of the readers of the old value that its result replaces."""

    def successors(self, state: _State) -> Iterator[_State]:
        """The states that one more operation leads to.

        An operation's own command is free, since every order has it. Each further command, such as
        a load, a repeated test or a copy, costs 1.
        """
        waiting = ~state.done
        first = (waiting & -waiting).bit_length() - 1  # the lowest bit that is set
        for index, needs in enumerate(self._needs[first : first + _LOOKAHEAD], first):
            if needs & waiting or not waiting >> index & 1:
                continue
            done = state.done | 1 << index
            steps, held = self._expand(self._operations[index], state.held)
            copies = 1 if self._readers_of_replaced[index] & ~done else 0
            alive = state.alive + 1
            for readers in self._readers_of_operands[index]:
                if not readers & ~done:  # that was the operand's last read
                    alive -= 1
            cost = state.cost + len(steps) - 1 + copies + _PRICE_OF_A_LIVE_VALUE * alive
            yield _State(cost, done, held, alive, (index, state))
