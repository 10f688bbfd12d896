"""Orders a run of operations so that few loads, repeated tests and copies are needed.

This is a beam search over the sets of operations that are done. They are masks of bits.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from heapq import nsmallest
from typing import NamedTuple

from .accumulator import Held, Operation, Resident, spelt
from .code import Register, Source

_LOOKAHEAD = 32
"""How far beyond the first waiting operation it looks, which also keeps lifetimes short."""
_PRICE_OF_A_LIVE_VALUE = 0.001


class _State(NamedTuple):
    cost: float
    done: int
    held: Held
    alive: int
    history: tuple[Operation, _State] | None


def best_order(
    operations: Sequence[Operation],
    held: Held,
    replaces: Mapping[Register, Register],
    resident: Resident,
    width: int,
) -> list[Operation]:
    """`replaces` maps a result to the value whose register it must have by the end of the run."""
    search = _Search(operations, replaces, resident)
    beam = [_State(0, 0, held, 0, None)]
    for _ in operations:
        best: dict[tuple[int, Held], _State] = {}
        for state in (later for earlier in beam for later in search.successors(earlier)):
            known = best.get(key := (state.done, state.held))
            best[key] = known if known and known.cost <= state.cost else state
        beam = nsmallest(width, best.values(), key=lambda state: state.cost)
    order, history = list[Operation](), beam[0].history
    while history:
        order.append(history[0])
        history = history[1].history
    return order[::-1]


class _Search:
    def __init__(
        self,
        operations: Sequence[Operation],
        replaces: Mapping[Register, Register],
        resident: Resident,
    ) -> None:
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
            [readers[source] for source in operation.reads if isinstance(source, Register)]
            for operation in operations
        ]
        self._readers_of_replaced = [
            readers[operation.result and replaces.get(operation.result)] for operation in operations
        ]

    def successors(self, state: _State) -> Iterator[_State]:
        first = (~state.done & state.done + 1).bit_length() - 1
        for index in range(first, min(first + _LOOKAHEAD, len(self._operations))):
            if state.done >> index & 1 or self._needs[index] & ~state.done:
                continue
            operation, done = self._operations[index], state.done | 1 << index
            steps, held = self._spelt(operation, state.held)
            needs_copy = bool(self._readers_of_replaced[index] & ~done)
            ended = sum(not readers & ~done for readers in self._readers_of_operands[index])
            alive = state.alive + 1 - ended
            cost = state.cost + len(steps) - 1 + needs_copy + _PRICE_OF_A_LIVE_VALUE * alive
            yield _State(cost, done, held, alive, (operation, state))
