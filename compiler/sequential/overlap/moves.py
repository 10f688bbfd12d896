"""A pipeline automaton: the quickest words that lead from one operation's start to the next.

The search only chooses the order of the starts. This module fills in what must come between two
starts: stores of earlier results, and words that wait. Such a sequence of words is a transition,
also called a move.

A state says what the units are doing and which results wait to be stored, but not to which
operations the results belong. So there are few states, and each transition is found once, by
Dijkstra's algorithm, and then looked up. The machine's timing rules come from `isa`.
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
    """The result of an operation that has been started, and not yet stored."""

    store: Opcode
    depth: int
    """The result's position in its unit's shift register of results: 0 for the latest start's."""


class AutomatonState(NamedTuple):
    """The state of the core, as far as it decides which words can be issued next."""

    timing: PipelineState
    stall: Stall = Stall.NONE
    late_bits: int | None = None
    """The value that the next word's late fields must have, or None if any will do.

    Late fields are those that a unit reads in the cycle after its start (`bundles.late_fields`).
    The compiler holds them steady until the unit finishes, in case it reads them again.
    """
    unstored: tuple[Unstored, ...] = ()
    """The results that wait to be stored, the earliest start first."""


class WordPattern(NamedTuple):
    """A word without its operands."""

    opcode: Opcode | None = None
    """The word's start, or its instruction that needs no unit."""
    store: Opcode | None = None
    """The instruction that will store the result of that start. It is None for a dummy: a start
    that is issued only because its stall lets time pass, and whose result is never stored."""
    stored: tuple[int, ...] = ()
    """The results that the word stores, by their positions in the state's `unstored`."""
    other_bits: int = 0
    """The word's control bits that belong to none of its instructions."""


class IssuedWord(NamedTuple):
    """A word as it is issued in some state."""

    word: WordPattern
    stores: tuple[Opcode, ...]
    wait: int
    """The cycles for which an interlock holds the word back."""
    cycles: int
    """The word's cycles, with the wait."""
    after: int
    """The number of the next state."""


class Transition(NamedTuple):
    """Some words, and the state that they lead to."""

    words: tuple[IssuedWord, ...]
    cycles: int
    after: int
    still_unstored: tuple[int, ...]
    """The positions of the results that waited before these words, and still wait."""
    idle_words: int = 0
    """How many idle words must follow, if these are the last words of a block."""


class _Rank(NamedTuple):
    """The sort key of transitions: fewest cycles, then words, then results left unstored."""

    cycles: int
    words: int
    unstored: int


def _rank_of(move: Transition) -> _Rank:
    return _Rank(move.cycles, len(move.words), len(move.still_unstored))


class Moves:
    """The automaton of one machine. States go by their numbers, and a block begins in state 0."""

    def __init__(self, machine: InstructionSet) -> None:
        self.machine = machine
        self._target = target = machine.target
        self.pipeline = target.pipeline_for(is_cautious=True)
        self._issuing = None
        self.ending_mask = 0
        """The bits of a word that have no effect in a command's last cycles, because the controller
        clears them or the host drives them (`controller.ending`)."""
        if isinstance(target, FixedControlTarget):
            self._issuing, ending = target.issuing, target.controller.ending
            self.ending_mask = target.issuing.mask_of([*ending.cleared, *ending.unknown])
        self.idle = self._idle_opcode()
        """The instruction that does nothing, if the core has one."""
        self.states = [AutomatonState(self.pipeline.settled)]
        self._numbers = {self.states[0]: 0}
        self._waits = cache(self._waits)
        self._starts = cache(self._starts)
        self.to_start = cache(self.to_start)
        self.to_end = cache(self.to_end)

    @property
    def styles(self) -> list[Style]:
        """The styles that make a difference on this core."""
        if not self._issuing or not self._issuing.rules.stalls:
            return [Style()]
        return [Style(is_brief, spends) for is_brief in (False, True) for spends in (False, True)]

    def cycles_of(self, opcode: Opcode) -> int:
        """The cycles of a word that holds just this instruction, and does not stall."""
        return self.machine.unit.cycles(opcode)

    def to_start(self, state: int, opcode: Opcode, needed: int, style: Style) -> Transition | None:
        """The quickest words that end by starting an operation, or None if there are none.

        `needed` is a bit mask of the positions in the state's `unstored` whose results must be
        stored before the start. It is an integer and not a set because the search builds one in
        every step, as part of the cache's key. If the start cannot be brief as `style` asks, it may
        stall.
        """
        best: Transition | None = None
        best_rank = _Rank(0, 0, 0)
        for move in self._reachable(state, style):
            if best and move.cycles > best_rank.cycles:
                break
            if any(needed >> position & 1 for position in move.still_unstored):
                continue
            for start in self._starts(move.after, opcode, style.is_brief):
                # What counts is when the operation begins, and not how long its own word stays.
                rank = _rank_of(move)._replace(cycles=move.cycles + start.wait)
                is_better = best is None or rank < best_rank
                # `to_end` rules out a state whose results can never all be stored.
                if is_better and self.to_end(start.after, Room(), Style()):
                    best, best_rank = _extended(move, start), rank
        if best is None and style.is_brief:
            return self.to_start(state, opcode, needed, style._replace(is_brief=False))
        return best

    def to_end(self, state: int, room: Room, style: Style) -> Transition | None:
        """The quickest words that store all results and reach a state where a block may begin."""
        for move in self._reachable(state, style):
            if self._is_settled(self.states[move.after]):
                return move._replace(idle_words=self._idle_words_after(move.words, room))
        return None

    def _is_settled(self, state: AutomatonState) -> bool:
        """Whether another block can begin in a state."""
        ages = zip(self.pipeline.units.values(), state.timing.ages, strict=True)
        are_free = all(unit.interlocked or not each for unit, each in ages)
        is_between_words = state.stall is Stall.NONE and state.late_bits is None
        return are_free and is_between_words and not state.unstored and not state.timing.started

    def _idle_words_after(self, words: Sequence[IssuedWord], room: Room) -> int:
        """How many idle words must follow a block's last words, to meet the demands of `room`.

        `words` are those after the block's last start. That start is not known here, so it is
        assumed to use the bits of `ending_mask`, and to need the longer margin after it.
        """
        needed = max(room.idle_words, room.ending_words) - len(words)
        for distance, issued in enumerate(reversed(words)):
            for opcode in filter(None, (issued.word.opcode, *issued.stores)):
                needed = max(needed, self.margin_of(opcode, room) - distance)
        return max(0, needed)

    def margin_of(self, opcode: Opcode, room: Room) -> int:
        """How many words must follow this instruction before its routine ends.

        Every instruction must come before the routine's idle words. One that uses the bits of
        `ending_mask` must also come before the words in which those have no effect.
        """
        encoding = self._target.words.encodings[opcode.name]
        if (encoding.pattern | encoding.operand_mask) & self.ending_mask:
            return max(room.idle_words, room.ending_words)
        return room.idle_words

    # The search

    def _reachable(self, state: int, style: Style) -> Iterator[Transition]:
        """The transitions from a state that only store and wait, in the order of `_Rank`."""
        nothing = Transition((), 0, state, tuple(range(len(self.states[state].unstored))))
        serials = count()  # among equals, the first found comes first
        queue = [(_rank_of(nothing), next(serials), nothing)]
        seen: set[tuple[int, tuple[int, ...]]] = set()
        while queue:
            _, _, move = heappop(queue)
            if (move.after, move.still_unstored) in seen:
                continue
            seen.add((move.after, move.still_unstored))
            yield move
            for issued in self._waits(move.after):
                is_dummy = issued.word.opcode is not None
                if not (is_dummy and style.spends_words):
                    longer = _extended(move, issued)
                    heappush(queue, (_rank_of(longer), next(serials), longer))

    def _waits(self, state: int) -> list[IssuedWord]:
        """The legal words that start no operation of the program.

        These are stores, an idle word, and a dummy start with the shortest stall.
        """
        positions = range(len(self.states[state].unstored))
        sizes = range(1, len(positions) + 1) if self._target.has_bundles else [1]
        words = [
            WordPattern(stored=each) for size in sizes for each in combinations(positions, size)
        ]
        if self.idle:
            words.append(WordPattern())
        waits = [issued for word in words if (issued := self._issue(state, word))]
        stalls = self._issuing.rules.stalls if self._issuing else {}
        shortest = [name for name in stalls if stalls[name] == min(stalls.values())]
        for name in shortest:
            if dummy := self._issue(state, WordPattern(self._target.instruction_set[name])):
                return [*waits, dummy]
        return waits

    def _starts(self, state: int, opcode: Opcode, is_brief: bool) -> list[IssuedWord]:
        """The legal words that begin an operation, on any of its units.

        Of a start that can stall, only the words that avoid the stall are given if `is_brief`, and
        otherwise only those that stall.
        """
        if not opcode.pairs:
            issued = self._issue(state, WordPattern(opcode))
            return [issued] if issued else []
        found: list[IssuedWord] = []
        for start, store in opcode.pairs:
            stall = self._issuing.rules.stalls.get(start.name) if self._issuing else None
            other_bits = [0]
            if stall and is_brief:
                other_bits += self._idle_bits_of(start)
            for bits in other_bits:
                issued = self._issue(state, WordPattern(start, store, other_bits=bits))
                if issued and (not stall or is_brief == (issued.cycles < stall)):
                    found.append(issued)
        return found

    def _idle_bits_of(self, start: Opcode) -> list[int]:
        """A control bit that keeps this start from stalling, and adds no instruction to its word.

        A start stalls only if its word has no other control bit. The result is a list with the
        bit's mask, or an empty list if no bit will do.
        """
        words = self._target.words
        own = words.encodings[start.name]
        for field in self._target.word_fields.values():
            if field.width == 1 and not field.mask & (own.fixed_mask | own.operand_mask):
                decoded = words.decode_bundle(own.pattern | field.mask)
                if [each.opcode for each in decoded] == [start]:
                    return [field.mask]
        return []

    # One word

    def _issue(self, number: int, word: WordPattern) -> IssuedWord | None:
        """Issues a word in state `number`. Gives None if it breaks a rule, or loses a result."""
        state = self.states[number]
        stores = tuple(state.unstored[position].store for position in word.stored)
        opcodes = [word.opcode, *stores] if word.opcode else list(stores)
        starts = word.opcode.starts if word.opcode else ""
        if starts and not self.pipeline.is_free(state.timing, starts):
            return None
        try:
            word, stay, late_bits = self._stay(state, word, opcodes)
            wait, timing, unstored = self._advance(state, word, opcodes, stay)
        except Fault:
            return None
        # A start that stays for one cycle takes its late fields from the next word.
        takes_late_fields = starts and stay.cycles == (1,)
        if not self.pipeline.is_working(timing) and not takes_late_fields:
            late_bits = None
        after = AutomatonState(timing, stay.stall, late_bits, unstored)
        if after not in self._numbers:
            self._numbers[after] = len(self.states)
            self.states.append(after)
        return IssuedWord(word, stores, wait, wait + sum(stay.cycles), self._numbers[after])

    def _stay(
        self, state: AutomatonState, word: WordPattern, opcodes: list[Opcode]
    ) -> tuple[WordPattern, Stay, int | None]:
        """Finds how long a word stays, that is, for how many cycles it is issued.

        Gives the word with the late fields that a working unit needs, its `Stay`, and the value of
        its late fields. Raises `Fault` if its instructions cannot share a word, or need other late
        fields than the working unit does.
        """
        if not self._issuing or not self._target.has_bundles:
            opcode = next(iter(opcodes), self.idle)
            assert opcode
            return word, Stay((self.cycles_of(opcode),), Stall.NONE), None
        bits, late_mask = word.other_bits, self._issuing.late_mask
        decided = operand_bits = 0  # the masks of what the instructions so far occupy
        for opcode in opcodes:
            encoding = self._target.words.encodings[opcode.name]
            disagreement = (encoding.pattern ^ bits) & encoding.fixed_mask & decided
            if disagreement or encoding.operand_mask & operand_bits:
                raise Fault("the instructions cannot share a word")
            bits |= encoding.pattern
            decided |= encoding.fixed_mask
            operand_bits |= encoding.operand_mask
        if state.late_bits is not None:
            if (bits ^ state.late_bits) & late_mask & decided:
                raise Fault("a unit that is working needs other late fields")
            word = word._replace(other_bits=word.other_bits | state.late_bits & ~decided)
            bits |= state.late_bits
        stay = self._issuing.stay(bits, opcodes, state.stall, self._target.dispatch_cycles)
        late_bits = bits & late_mask if late_mask else None
        return word, stay, late_bits

    def _advance(
        self, state: AutomatonState, word: WordPattern, opcodes: list[Opcode], stay: Stay
    ) -> tuple[int, PipelineState, tuple[Unstored, ...]]:
        """Steps the pipeline over a word.

        Gives the word's wait, and the timing and the unstored results after it. Raises `Fault` if a
        result would be lost.
        """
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
    """A result's new place, after a start on `unit` has moved `shifted` results one cell on."""
    if result.store.stores != unit:
        return result
    if result.depth >= shifted:
        raise Fault("a result is overwritten")
    return result._replace(depth=result.depth + 1)


def _extended(move: Transition, issued: IssuedWord) -> Transition:
    """A transition with one more word."""
    still_unstored = tuple(
        each for at, each in enumerate(move.still_unstored) if at not in issued.word.stored
    )
    return Transition(
        (*move.words, issued), move.cycles + issued.cycles, issued.after, still_unstored
    )
