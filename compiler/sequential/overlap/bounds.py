"""Lower bounds on the cycles and the words of a block, which no schedule can beat.

An operation's head is the longest path from the block's start to its own start. Its tail is the
longest path from there to the block's end.
"""

from collections import Counter
from functools import partial

from ....isa.sequential.instructions import Opcode
from ...scheduling.queues import queue_bound
from .moves import Moves
from .problem import OverlapProblem

_MOST_QUEUED = 256
"""How many operations the bound for a group of units takes in. Any subset gives a valid bound, and
the time grows with the square of its size."""


def lower_bound(problem: OverlapProblem, moves: Moves) -> int:
    """A bound on the cycles, from the critical path, the units, and the words to issue.

    The operations that can use the same units queue for them, which gives a bound for each such
    group. Without bundles, each start and each store takes a word of its own. And a routine that is
    padded to a fixed length always runs all its words.
    """
    heads, tails = _heads_of(problem, moves), tails_of(problem, moves)
    critical_path = max((head + tail for head, tail in zip(heads, tails, strict=True)), default=0)
    bounds: list[float] = [critical_path]
    groups: dict[frozenset[str], list[tuple[float, float]]] = {}
    for opcode, head, tail in zip(problem.opcodes, heads, tails, strict=True):
        if units := frozenset(start.starts for start, _ in opcode.pairs):
            groups.setdefault(units, []).append((head, tail))
    for units, jobs in groups.items():
        interval = min(moves.pipeline.intervals[name] for name in units)
        bounds.append(queue_bound(jobs[:_MOST_QUEUED], partial(_delay, len(units), interval)))
    if not moves.machine.target.has_bundles:
        bounds.append(sum(_issue_cycles(opcode, moves) for opcode in problem.opcodes))
    if problem.room.is_padded and problem.room.words:
        opcodes = list(moves.machine.target.instruction_set.values())
        if moves.idle:
            opcodes.append(moves.idle)
        bounds.append(problem.room.words * min(map(moves.cycles_of, opcodes)))
    return int(max(bounds))


def fewest_words(problem: OverlapProblem, moves: Moves) -> int:
    """A bound on the words: one for each start and each store, and the idle ones at the end."""
    if not problem.opcodes:
        return 0
    stores_by_unit = Counter[str]()
    for opcode in problem.opcodes:
        if opcode.pairs:
            _, store = opcode.pairs[0]
            stores_by_unit[store.stores] += 1
    if moves.machine.target.has_bundles:  # the stores of different units may share a word
        stores = max(stores_by_unit.values(), default=0)
    else:
        stores = stores_by_unit.total()
    return len(problem.opcodes) + stores + problem.room.idle_words


def tails_of(problem: OverlapProblem, moves: Moves) -> list[int]:
    """The longest path from each operation's start to the block's end."""
    tails: list[int] = []
    for opcode in problem.opcodes:
        last = [store for _, store in opcode.pairs] or [opcode]
        margin = min(moves.margin_of(each, problem.room) for each in last)
        tails.append(_latency(opcode, moves) + margin)
    for op in reversed(range(len(tails))):
        for earlier in problem.dependences[op].follows:
            tails[earlier] = max(tails[earlier], _lag(problem, earlier, op, moves) + tails[op])
    return tails


def _heads_of(problem: OverlapProblem, moves: Moves) -> list[int]:
    """The longest path from the block's start to each operation's start."""
    heads: list[int] = []
    for op, dependences in enumerate(problem.dependences):
        starts = (heads[each] + _lag(problem, each, op, moves) for each in dependences.follows)
        heads.append(max(starts, default=0))
    return heads


def _lag(problem: OverlapProblem, earlier: int, later: int, moves: Moves) -> int:
    """The fewest cycles from the start of one operation to that of another which follows it."""
    if earlier in problem.dependences[later].needs:
        return _latency(problem.opcodes[earlier], moves)
    return 0


def _latency(opcode: Opcode, moves: Moves) -> int:
    """The fewest cycles from an operation's start until another can read its result."""
    latencies = (
        max(moves.pipeline.units[start.starts].latency, moves.cycles_of(start))
        + moves.cycles_of(store)
        for start, store in opcode.pairs
    )
    return min(latencies, default=moves.cycles_of(opcode))


def _issue_cycles(opcode: Opcode, moves: Moves) -> int:
    """The fewest cycles that an operation's own words take."""
    pairs = (moves.cycles_of(start) + moves.cycles_of(store) for start, store in opcode.pairs)
    return min(pairs, default=moves.cycles_of(opcode))


def _delay(units: int, interval: int, ahead: int) -> int:
    """The fewest cycles that an operation waits in the queue for a group of units.

    The group has so many `units`, each of which can start once per `interval`, and `ahead` other
    operations start first.
    """
    return ahead // units * interval
