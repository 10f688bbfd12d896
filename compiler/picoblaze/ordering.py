"""Orders a run of operations so that few loads, repeated tests and copies are needed.

This is a beam search over the sets of operations that are done. They are masks of bits.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from heapq import nsmallest
from typing import NamedTuple

from .accumulator import AccumulatorOperation, AccumulatorState, Keeper, spelt
from .code import Byte, Cell, Source

_LOOKAHEAD = 32
"""How far beyond the first waiting operation it looks, which also keeps lifetimes short."""
_PRICE_OF_A_LIVE_VALUE = 0.001


class _State(NamedTuple):
    cost: float
    done: int
    held: AccumulatorState
    alive: int
    history: tuple[int, _State] | None


class Orderer:
    """It remembers its answers, since most drafts of a ROM have the same runs in them."""

    def __init__(self) -> None:
        self._known: dict[Hashable, list[int]] = {}

    def ordered(
        self,
        operations: Sequence[AccumulatorOperation],
        held: AccumulatorState,
        replaces: Mapping[Cell, Cell],
        resident: Keeper | None,
        width: int,
    ) -> list[AccumulatorOperation]:
        """`replaces` maps a result to the value whose register it must have by the run's end."""
        replaced = [each.result and replaces.get(each.result) for each in operations]
        key = _pattern([*held, *operations, *replaced]), resident is None, width
        if key not in self._known:
            self._known[key] = _best_order(_Search(operations, replaced, resident), held, width)
        return [operations[index] for index in self._known[key]]


def _pattern(things: Iterable[AccumulatorOperation | Source | None]) -> Hashable:
    """All that the search can tell of them, with a number in place of each identity."""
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
    beam = [_State(0, 0, held, 0, None)]
    for _ in range(search.length):
        best: dict[tuple[int, AccumulatorState], _State] = {}
        for state in (later for earlier in beam for later in search.successors(earlier)):
            known = best.get(key := (state.done, state.held))
            best[key] = known if known and known.cost <= state.cost else state
        beam = nsmallest(width, best.values(), key=lambda state: state.cost)
    order, history = list[int](), beam[0].history
    while history:
        order.append(history[0])
        history = history[1].history
    return order[::-1]


class _Search:
    def __init__(
        self,
        operations: Sequence[AccumulatorOperation],
        replaced: Sequence[Cell | None],
        resident: Keeper | None,
    ) -> None:
        self.length = len(operations)
        self._operations = operations
        self._spelt = cache(lambda operation, held: spelt(operation, held, resident))
        self._needs: list[int] = []
        readers = defaultdict[Source | None, int](int)
        makers, last_ordered = dict[Source | None, int](), 0
        for index, operation in enumerate(operations):
            needs = last_ordered * operation.is_ordered
            for source in operation.reads:
                needs |= makers.get(source, 0)
                readers[source] |= 1 << index
            self._needs.append(needs)
            makers[operation.result] = 1 << index
            last_ordered = 1 << index if operation.is_ordered else last_ordered
        self._readers_of_operands = [
            [readers[source] for source in operation.reads if isinstance(source, Cell)]
            for operation in operations
        ]
        self._readers_of_replaced = [readers[register] for register in replaced]

    def successors(self, state: _State) -> Iterator[_State]:
        waiting = ~state.done
        first = (waiting & -waiting).bit_length() - 1
        for index, needs in enumerate(self._needs[first : first + _LOOKAHEAD], first):
            if needs & waiting or not waiting >> index & 1:
                continue
            done = state.done | 1 << index
            steps, held = self._spelt(self._operations[index], state.held)
            needs_copy = bool(self._readers_of_replaced[index] & ~done)
            ended = sum(not readers & ~done for readers in self._readers_of_operands[index])
            alive = state.alive + 1 - ended
            cost = state.cost + len(steps) - 1 + needs_copy + _PRICE_OF_A_LIVE_VALUE * alive
            yield _State(cost, done, held, alive, (index, state))
