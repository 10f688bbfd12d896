"""Cycles that no order and no packing of a block's operations can beat."""

from collections import Counter
from functools import partial

from ....isa.sequential.instructions import Opcode
from ...scheduling.queues import queue_bound
from .moves import Moves
from .problem import OverlapProblem

_MOST_QUEUED = 256
"""Of one kind of operation. Any subset gives a valid bound, and the time grows with its square."""


def lower_bound(problem: OverlapProblem, moves: Moves) -> int:
    """From the longest path, each group of units, and the words that must be issued."""
    heads, rests = _heads_of(problem, moves), rests_of(problem, moves)
    bounds: list[float] = [0, *map(sum, zip(heads, rests, strict=True))]
    groups: dict[frozenset[str], list[tuple[float, float]]] = {}
    for opcode, head, rest in zip(problem.opcodes, heads, rests, strict=True):
        if units := frozenset(start.starts for start, _ in opcode.pairs):
            groups.setdefault(units, []).append((head, rest))
    for units, jobs in groups.items():
        interval = min(moves.pipeline.intervals[name] for name in units)
        bounds.append(queue_bound(jobs[:_MOST_QUEUED], partial(_delay, len(units), interval)))
    if not moves.machine.target.has_bundles:
        bounds.append(sum(_issue_cycles(opcode, moves) for opcode in problem.opcodes))
    if problem.room.is_padded and problem.room.words:
        opcodes = [*moves.machine.target.instruction_set.values(), *filter(None, [moves.idle])]
        bounds.append(problem.room.words * min(map(moves.cycles_of, opcodes)))
    return int(max(bounds))


def fewest_words(problem: OverlapProblem, moves: Moves) -> int:
    """Every start takes a word. In a bundle, the stores of different units may share one."""
    stores = Counter(opcode.pairs[0][1].stores for opcode in problem.opcodes if opcode.pairs)
    has_bundles = moves.machine.target.has_bundles
    words = len(problem.opcodes) + (
        max(stores.values(), default=0) if has_bundles else stores.total()
    )
    return words + problem.room.idle_words if words else 0


def rests_of(problem: OverlapProblem, moves: Moves) -> list[int]:
    """The longest path from each operation's start to the block's end."""
    rests: list[int] = []
    for opcode in problem.opcodes:
        last = [store for _, store in opcode.pairs] or [opcode]
        margin = min(moves.margin_of(each, problem.room) for each in last)
        rests.append(_latency(opcode, moves) + margin)
    for op in reversed(range(len(rests))):
        for earlier in problem.dependences[op].follows:
            rests[earlier] = max(rests[earlier], _lag(problem, earlier, op, moves) + rests[op])
    return rests


def _heads_of(problem: OverlapProblem, moves: Moves) -> list[int]:
    heads: list[int] = []
    for op, dependences in enumerate(problem.dependences):
        starts = (heads[each] + _lag(problem, each, op, moves) for each in dependences.follows)
        heads.append(max(starts, default=0))
    return heads


def _lag(problem: OverlapProblem, earlier: int, later: int, moves: Moves) -> int:
    if earlier in problem.dependences[later].needs:
        return _latency(problem.opcodes[earlier], moves)
    return 0


def _latency(opcode: Opcode, moves: Moves) -> int:
    """From an operation's start until another can read its result."""
    latencies = (
        max(moves.pipeline.units[start.starts].latency, moves.cycles_of(start))
        + moves.cycles_of(store)
        for start, store in opcode.pairs
    )
    return min(latencies, default=moves.cycles_of(opcode))


def _issue_cycles(opcode: Opcode, moves: Moves) -> int:
    pairs = (moves.cycles_of(start) + moves.cycles_of(store) for start, store in opcode.pairs)
    return min(pairs, default=moves.cycles_of(opcode))


def _delay(units: int, interval: int, ahead: int) -> int:
    return ahead // units * interval
