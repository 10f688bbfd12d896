"""Scheduling after allocation: turns whole operations into the words that start and store them.

It takes a listing, or one basic block of it, and gives the same with the units' timing made
explicit: starts, stores, and words that wait. Each allocated block is audited.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....isa.sequential.instructions import Opcode, Role
from ..code import ConstantRead, Source, Step, Style
from ..lines import Listing, WordLine
from ..slots import Allocation
from .audit import audit_words
from .bounds import lower_bound
from .effort import Effort
from .moves import IssuedWord, Moves
from .problem import Access, OverlapProblem, Predecessors, Room, dependences_of
from .search import OverlapSchedule, Stuck, best_schedule, schedule_in_order


class Packed(NamedTuple):
    """The words of one basic block."""

    lines: list[WordLine]
    cycles: int
    excess: int
    """The words beyond the block's room."""
    idle_words: int
    """How many idle words must follow the lines. `cycles` counts them, and any padding."""
    problem: OverlapProblem


class LoopTime(NamedTuple):
    """The cycles of one round of a loop, and a lower bound on them."""

    cycles: int
    lower_bound: int


def other_places(opcode: Opcode, is_ordered: bool) -> Access:
    """What an instruction reads and writes beside its slots.

    The host's stream and the order of `ordered` steps count as places, which keeps their users in
    order.
    """
    writes: list[Hashable] = list(opcode.registers_written)
    if opcode.uses_stream:
        writes.append("(stream)")
    if is_ordered:
        writes.append("(order)")
    return Access(opcode.registers_read, writes)


def packed_listing(
    listing: Listing, moves: Moves, allocation: Allocation | None, effort: Effort | None
) -> tuple[Listing, LoopTime | None]:
    """The listing with every block packed, and the time of its hottest loop.

    Only loops whose body is a single basic block are considered, and only after allocation. Without
    an `effort` nothing overlaps.
    """
    parts = list(_basic_blocks(listing))
    blocks = [part for part in parts if isinstance(part, list)]
    budgets = iter(effort.shared([(len(b), b[0].frequency) for b in blocks]) if effort else ())
    packed: Listing = []
    hottest, loop = 0.0, None
    for position, part in enumerate(parts):
        if not isinstance(part, list):
            packed.append(part)
            continue
        trials = next(budgets, None)
        if part[0].is_balanced or trials is None:
            # Each operation is packed alone. The arms of a balanced branch have different
            # dependences, so overlapping would give them different timing.
            for line in part:
                packed += packed_block([line], moves, allocation, None, Room()).lines
            continue
        block = packed_block(part, moves, allocation, trials, Room())
        packed += block.lines
        label, jump = parts[position - 1], parts[position + 1]
        if not isinstance(jump, WordLine) or jump.target != label:
            continue  # the block is no loop
        if allocation and jump.frequency * block.cycles > hottest:
            opcode, hottest = jump.step.opcode, jump.frequency * block.cycles
            back = moves.cycles_of(opcode) + opcode.taken_cycles
            loop = LoopTime(block.cycles + back, lower_bound(block.problem, moves) + back)
    return packed, loop


def _basic_blocks(listing: Listing) -> Iterator[list[WordLine] | WordLine | str]:
    """Splits a listing into labels, control instructions, and the basic blocks between them."""
    block: list[WordLine] = []
    for line in listing:
        if isinstance(line, str) or line.step.opcode.control:
            if block:
                yield block
            block = []
            yield line
            continue
        if block and line.is_balanced != block[0].is_balanced:
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def problem_of(
    lines: Sequence[WordLine], allocation: Allocation | None, room: Room
) -> OverlapProblem:
    """The problem for a block. Its dependences are by slot, or before allocation by register."""
    dependences = dependences_of([_access(line.step, allocation) for line in lines])
    return OverlapProblem([line.step.opcode for line in lines], dependences, room)


def packed_block(
    lines: Sequence[WordLine],
    moves: Moves,
    allocation: Allocation | None,
    trials: int | None,
    room: Room,
) -> Packed:
    """Schedules one block. If `trials` is None, each operation is stored before the next starts."""
    problem = problem_of(lines, allocation, room)
    try:
        if trials is None:
            schedule = schedule_in_order(replace(problem, dependences=_chain(len(lines))), moves)
        else:
            styles = [line.step.style for line in lines]
            schedule = best_schedule(problem, moves, trials, [*styles, Style()])
    except Stuck as stuck:
        step = lines[stuck.op].step
        remedy = 'an instruction that does nothing, with does = "", or an `interlocked` unit'
        what = f"wait for the result of {step.opcode.name}"
        raise moves.machine.lacks(what, step.span, remedy) from None
    words = list(_words_of(schedule, lines, moves))
    if allocation and lines:
        audit_words(lines, words, allocation, moves.machine)
    idle_words = schedule.moves[-1].idle_words if lines else 0
    return Packed(words, schedule.cycles, schedule.excess, idle_words, problem)


def _chain(length: int) -> list[Predecessors]:
    """The dependences by which each operation needs the one before it."""
    chain: list[Predecessors] = []
    previous = frozenset[int]()
    for op in range(length):
        chain.append(Predecessors(previous, previous))
        previous = frozenset([op])
    return chain


def _access(step: Step, allocation: Allocation | None) -> Access:
    def places(sources: Sequence[Source | int]) -> Iterator[Hashable]:
        for source in sources:
            assert not isinstance(source, int)
            if allocation:
                yield from allocation.possible_slots(source)
            else:
                yield source

    others = other_places(step.opcode, step.is_ordered)
    return Access([*places(step.read()), *others.reads], [*places(step.written()), *others.writes])


def _words_of(
    schedule: OverlapSchedule, lines: Sequence[WordLine], moves: Moves
) -> Iterator[WordLine]:
    """Gives a schedule's words their operands.

    Each transition but the last ends with the start of the next operation in the schedule's order.
    Its other words store earlier results, or wait.
    """
    unstored: list[WordLine] = []
    for step, move in enumerate(schedule.moves):
        for number, issued in enumerate(move.words, 1):
            is_start = step < len(lines) and number == len(move.words)
            line = lines[schedule.order[min(step, len(lines) - 1)]]
            if is_start:
                yield _start(line, issued)
                if issued.word.store:
                    unstored.append(line)
            elif issued.stores:
                yield _stores([unstored[at] for at in issued.word.stored], issued)
                unstored = [e for at, e in enumerate(unstored) if at not in issued.word.stored]
            else:
                yield _wait(unstored[0] if unstored else line, issued, moves)


def _start(line: WordLine, issued: IssuedWord) -> WordLine:
    """The word that starts an operation. The result, its first operand, is left to the store."""
    start = issued.word.opcode
    assert start
    line = replace(line, duration=issued.cycles, other_bits=issued.word.other_bits)
    if not issued.word.store:
        return line
    step = Step(start, line.step.operands[1:], line.step.span)
    return replace(line, step=step, after=(), computes=line.step)


def _stores(lines: Sequence[WordLine], issued: IssuedWord) -> WordLine:
    """The word that stores the results of these operations."""
    first, *others = (
        Step(store, line.step.operands[:1], line.step.span)
        for line, store in zip(lines, issued.stores, strict=True)
    )
    return WordLine(
        first,
        lines[0].frequency,
        is_padding=lines[0].is_padding,
        is_balanced=lines[0].is_balanced,
        after=tuple(named for line in lines for named in line.after),
        parallel=tuple(others),
        other_bits=issued.word.other_bits,
        duration=issued.cycles,
    )


def _wait(line: WordLine, issued: IssuedWord, moves: Moves) -> WordLine:
    """An idle word, or a dummy operation on zeros. It belongs to the line that it waits for."""
    opcode = issued.word.opcode or moves.idle
    assert opcode
    operands = tuple(ConstantRead(0) if each.role is Role.SLOT else 0 for each in opcode.operands)
    return WordLine(
        Step(opcode, operands, line.step.span),
        line.frequency,
        is_padding=True,
        is_balanced=line.is_balanced,
        other_bits=issued.word.other_bits,
        duration=issued.cycles,
    )
