"""The quickest words that lead from one start of an operation to the next.

A state says what the units are doing and which results wait to be stored, but not whose they are.
There are few, so each move is searched once and then looked up, as in an automaton-based pipeline
model. The machine's rules come from `isa`.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from heapq import heappop, heappush
from itertools import combinations, count
from typing import NamedTuple

from ....isa import FixedControlTarget
from ....isa.fixed_control.bundles import Stall, Stay
from ....isa.fixed_control.text import IDLE
from ....isa.refusals import Fault
from ....isa.sequential.instructions import Opcode
from ....isa.sequential.meaning import Meaning
from ....isa.sequential.pipeline import PipelineState
from ..code import Style
from ..machine import InstructionSet
from .problem import Room


class Unstored(NamedTuple):
    store: Opcode
    depth: int
    """The cell of its unit that holds it."""


class AutomatonState(NamedTuple):
    timing: PipelineState
    stall: Stall = Stall.NONE
    late_bits: int | None = None
    """What the late fields must hold. A unit is said to take them once, but they are kept steady
    for as long as it works, in case it looks again."""
    unstored: tuple[Unstored, ...] = ()
    """The earliest start first."""


class WordPattern(NamedTuple):
    """A word without its operands."""

    opcode: Opcode | None = None
    """What it starts, or an instruction that needs no unit."""
    store: Opcode | None = None
    """What will store the result of that start. Without one, the start is a dummy."""
    stored: tuple[int, ...] = ()
    """The positions among the state's `unstored` of the results that it stores."""
    other_bits: int = 0


class Placed(NamedTuple):
    """A word as it is issued in some state."""

    word: WordPattern
    stores: tuple[Opcode, ...]
    wait: int
    cycles: int
    """With the wait."""
    after: int
    """The number of the next state."""


class Transition(NamedTuple):
    words: tuple[Placed, ...]
    cycles: int
    after: int
    kept: tuple[int, ...]
    """The positions of the results that were waiting before it, and still are."""
    idle_words: int = 0
    """After a block's last words: how many idle ones must follow."""


class Moves:
    """States go by their numbers. 0 is that in which a block begins."""

    def __init__(self, machine: InstructionSet) -> None:
        self.machine = machine
        self._target = target = machine.target
        self.pipeline = target.pipeline_for(is_cautious=True)
        self._issuing = None
        self.ending_mask = 0
        if isinstance(target, FixedControlTarget):
            self._issuing, ending = target.issuing, target.controller.ending
            self.ending_mask = target.issuing.mask_of([*ending.cleared, *ending.unknown])
        self.idle = self._idle_opcode()
        self.states = [AutomatonState(self.pipeline.settled)]
        self._numbers = {self.states[0]: 0}
        self._waits = cache(self._waits)
        self._starts = cache(self._starts)
        self.to_start = cache(self.to_start)
        self.to_end = cache(self.to_end)

    @property
    def styles(self) -> list[Style]:
        """Those that make a difference on this core."""
        if not self._issuing or not self._issuing.rules.stalls:
            return [Style()]
        return [Style(is_brief, spends) for is_brief in (False, True) for spends in (False, True)]

    def cycles_of(self, opcode: Opcode) -> int:
        """Of a word that holds just that instruction, and does not stall."""
        return self.machine.unit.cycles(opcode)

    def to_start(self, state: int, opcode: Opcode, needed: int, style: Style) -> Transition | None:
        """`needed` has a bit for each unstored result that must be stored first."""
        best, best_rank = None, (0, 0, 0)
        for move in self._reachable(state, style):
            if best and move.cycles > best_rank[0]:
                break
            if any(needed >> position & 1 for position in move.kept):
                continue
            for last in self._starts(move.after, opcode, style.is_brief):
                rank = move.cycles + last.wait, len(move.words), len(move.kept)
                if (not best or rank < best_rank) and self.to_end(last.after, Room(), Style()):
                    best, best_rank = _extended(move, last), rank
        if best is None and style.is_brief:
            return self.to_start(state, opcode, needed, style._replace(is_brief=False))
        return best

    def to_end(self, state: int, room: Room, style: Style) -> Transition | None:
        """Stores all results, and waits until the next block can take the units to be free."""
        for move in self._reachable(state, style):
            if self._is_settled(self.states[move.after]):
                return move._replace(idle_words=self._idle_words_after(move.words, room))
        return None

    def _is_settled(self, state: AutomatonState) -> bool:
        ages = zip(self.pipeline.units.values(), state.timing.ages, strict=True)
        are_free = all(unit.interlocked or not each for unit, each in ages)
        is_between_words = state.stall is Stall.NONE and state.late_bits is None
        return are_free and is_between_words and not state.unstored and not state.timing.started

    def _idle_words_after(self, words: Sequence[Placed], room: Room) -> int:
        """The word before these, which starts the last operation, is taken to need all fields."""
        needed = max(room.idle_words, room.ending_words) - len(words)
        for distance, placed in enumerate(reversed(words)):
            for opcode in filter(None, (placed.word.opcode, *placed.stores)):
                needed = max(needed, self.margin_of(opcode, room) - distance)
        return max(0, needed)

    def margin_of(self, opcode: Opcode, room: Room) -> int:
        """How many words must follow this instruction in its routine."""
        encoding = self._target.words.encodings[opcode.name]
        if (encoding.pattern | encoding.operand_mask) & self.ending_mask:
            return max(room.idle_words, room.ending_words)
        return room.idle_words

    # The search

    def _reachable(self, state: int, style: Style) -> Iterator[Transition]:
        """What stores and waits lead to, the quickest and then the shortest first."""
        kept = tuple(range(len(self.states[state].unstored)))
        numbers = count()
        queue = [(0, 0, len(kept), next(numbers), Transition((), 0, state, kept))]
        seen: set[tuple[int, tuple[int, ...]]] = set()
        while queue:
            move = heappop(queue)[-1]
            if (move.after, move.kept) in seen:
                continue
            seen.add((move.after, move.kept))
            yield move
            for placed in self._waits(move.after):
                if not (placed.word.opcode and style.spends_words):
                    longer = _extended(move, placed)
                    rank = longer.cycles, len(longer.words), len(longer.kept)
                    heappush(queue, (*rank, next(numbers), longer))

    def _waits(self, state: int) -> list[Placed]:
        """The legal words that start nothing of the program's."""
        positions = range(len(self.states[state].unstored))
        sizes = range(1, len(positions) + 1) if self._target.has_bundles else [1]
        words = [
            WordPattern(stored=each) for size in sizes for each in combinations(positions, size)
        ]
        if self.idle:
            words.append(WordPattern())
        waits = [placed for word in words if (placed := self._placed(state, word))]
        stalls = self._issuing.rules.stalls if self._issuing else {}
        for name in (name for name in stalls if stalls[name] == min(stalls.values())):
            if dummy := self._placed(state, WordPattern(self._target.instruction_set[name])):
                return [*waits, dummy]
        return waits

    def _starts(self, state: int, opcode: Opcode, is_brief: bool) -> list[Placed]:
        """The legal words that begin the operation, on any of its units."""
        if not opcode.pairs:
            return list(filter(None, [self._placed(state, WordPattern(opcode))]))
        found: list[Placed] = []
        for start, store in opcode.pairs:
            stall = self._issuing.rules.stalls.get(start.name) if self._issuing else None
            for bits in [0, *self._idle_bits_of(start)] if stall and is_brief else [0]:
                placed = self._placed(state, WordPattern(start, store, other_bits=bits))
                if placed and (not stall or is_brief == (placed.cycles < stall)):
                    found.append(placed)
        return found

    def _idle_bits_of(self, start: Opcode) -> list[int]:
        """Any control bit that does nothing beside this start, and so only keeps it brief."""
        words = self._target.words
        own = words.encodings[start.name]
        for field in self._target.word_fields.values():
            if field.width == 1 and not field.mask & (own.fixed_mask | own.operand_mask):
                spelt = words.decode_bundle(own.pattern | field.mask)
                if [each.opcode for each in spelt] == [start]:
                    return [field.mask]
        return []

    # One word

    def _placed(self, number: int, word: WordPattern) -> Placed | None:
        """None if the word breaks a rule, or loses a result."""
        state = self.states[number]
        stores = tuple(state.unstored[position].store for position in word.stored)
        opcodes = [*filter(None, [word.opcode]), *stores]
        starts = word.opcode.starts if word.opcode else ""
        if starts and not self.pipeline.is_free(state.timing, starts):
            return None
        try:
            word, stay, late_bits = self._stay(state, word, opcodes)
            wait, timing, unstored = self._issued(state, word, opcodes, stay)
        except Fault:
            return None
        if not self.pipeline.is_working(timing) and not (starts and stay.cycles == (1,)):
            late_bits = None
        after = AutomatonState(timing, stay.stall, late_bits, unstored)
        if after not in self._numbers:
            self._numbers[after] = len(self.states)
            self.states.append(after)
        return Placed(word, stores, wait, wait + sum(stay.cycles), self._numbers[after])

    def _stay(
        self, state: AutomatonState, word: WordPattern, opcodes: list[Opcode]
    ) -> tuple[WordPattern, Stay, int | None]:
        """The word with any late bits that it must carry, its cycles, and those for the next."""
        if not self._issuing or not self._target.has_bundles:
            opcode = next(iter(opcodes), self.idle)
            assert opcode
            return word, Stay((self.cycles_of(opcode),), Stall.NONE), None
        bits, decided, fields, late_mask = word.other_bits, 0, 0, self._issuing.late_mask
        for encoding in (self._target.words.encodings[opcode.name] for opcode in opcodes):
            if (
                encoding.operand_mask & fields
                or (encoding.pattern ^ bits) & encoding.fixed_mask & decided
            ):
                raise Fault("the instructions cannot share a word")
            bits, decided = bits | encoding.pattern, decided | encoding.fixed_mask
            fields |= encoding.operand_mask
        if state.late_bits is not None:
            if (bits ^ state.late_bits) & late_mask & decided:
                raise Fault("a unit that is working needs other late fields")
            word = word._replace(other_bits=word.other_bits | state.late_bits & ~decided)
            bits |= state.late_bits
        stay = self._issuing.stay(bits, opcodes, state.stall, self._target.dispatch_cycles)
        return word, stay, bits & late_mask if late_mask else None

    def _issued(
        self, state: AutomatonState, word: WordPattern, opcodes: list[Opcode], stay: Stay
    ) -> tuple[int, PipelineState, tuple[Unstored, ...]]:
        """The word's wait, and the timing and the unstored results after it."""
        timing, unstored, wait = state.timing, list(state.unstored), 0
        for cycles in stay.cycles:
            issue = self.pipeline.issue(timing, opcodes, cycles)
            timing, wait, depths = issue.timing, wait + issue.wait, list(issue.depths)
            shifted = depths.pop(0) if word.opcode else None
            if word.opcode and word.opcode.starts and shifted is not None:
                unstored = [_after_start(each, word.opcode.starts, shifted) for each in unstored]
            if depths != [unstored[position].depth for position in word.stored]:
                raise Fault("a store gets another result")
        left = [each for position, each in enumerate(unstored) if position not in word.stored]
        if word.store:
            left.append(Unstored(word.store, 0))
        if not all(self.pipeline.can_deliver(timing, e.store.stores, e.depth) for e in left):
            raise Fault("a result is lost")
        return wait, timing, tuple(left)

    def _idle_opcode(self) -> Opcode | None:
        """The quickest instruction that does nothing."""
        if self._target.has_bundles:
            return Opcode(IDLE, (), Meaning({}), Meaning({}), 0, 0)
        idle = [each for each in self._target.instruction_set.values() if not each.meaning.results]
        return min(idle, key=self.cycles_of, default=None)


def _after_start(result: Unstored, unit: str, shifted: int) -> Unstored:
    if result.store.stores != unit:
        return result
    if result.depth >= shifted:
        raise Fault("a result is overwritten")
    return result._replace(depth=result.depth + 1)


def _extended(move: Transition, placed: Placed) -> Transition:
    kept = tuple(each for at, each in enumerate(move.kept) if at not in placed.word.stored)
    return Transition((*move.words, placed), move.cycles + placed.cycles, placed.after, kept)
