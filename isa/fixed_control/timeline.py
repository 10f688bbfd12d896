"""Works out the timeline of a command: what each of its words does, and when.

A timeline is a list of `Leg`s, one for each run of a routine. Each leg has a `Pass`, which has a
`Tick` for each word that is issued. Runs that have the same surroundings and begin in the same
state share one `Pass`, as most rounds of a loop do.

A timeline does not depend on data, so it serves every job. The simulator carries out its actions on
numbers, and the validator on symbolic terms.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from ...diagnostics import plural
from ..refusals import Fault
from ..sequential.pipeline import Action, PipelineState, actions_of
from .bundles import Stall
from .target import FixedControlTarget


class Tick(NamedTuple):
    """One issue of a word."""

    address: int
    cycles: int
    """The cycles of the word, with any stall, and with the controller's delay before it."""
    actions: tuple[Action, ...] = ()
    key_round: int | None = None
    """Which key bit decides whether the word's slots are swapped, as an offset from `Leg.round`.

    0 is that round's bit, 1 is the next round's, and None means that the key swaps none of them.
    """
    reads_host: bool = False
    """Whether the word uses a field that the host drives. The actions take that field to be 0."""
    fault: str = ""
    """The rule that the word breaks, if any. Nothing runs after such a word."""


class _State(NamedTuple):
    """The state of the units and of the stall logic, which one pass leaves to the next."""

    timing: PipelineState
    stall: Stall


@dataclass(frozen=True, eq=False)
class Pass:
    """One run through a routine."""

    ticks: tuple[Tick, ...]
    cycles: int
    after: _State


class Leg(NamedTuple):
    """A pass in its place on a route."""

    run: Pass
    round: int
    """The number of the latest round that has taken a key bit; -1 before the first."""
    is_loop: bool
    takes_key: bool
    """Whether this pass takes the key's next bit."""


class _Context(NamedTuple):
    """All that a pass depends on beside its `_State`. Passes are cached by these two."""

    routine: str
    delay: int
    """The cycles that the controller takes before the first word."""
    following: str | None
    """The next routine; None at the end of the command."""
    touches_loop: bool
    """Whether this pass or the next is a round of a loop."""


class _Issued(NamedTuple):
    """One issue of a word, before the units' timing has been applied to it."""

    address: int
    word: int
    cycles: int


def swapped_action(action: Action, target: FixedControlTarget) -> Action:
    """The action as it is while the key's bit is 1."""
    operands = (
        each if isinstance(each, int) else target.swapped.get(each, each)
        for each in action.operands
    )
    return replace(action, operands=tuple(operands))


class Timelines:
    """The timelines of the commands of one ROM, each worked out once."""

    def __init__(self, target: FixedControlTarget, words: Sequence[int]) -> None:
        self._target = target
        self._words = words
        self._issuing = target.issuing
        self.of = cache(self.of)
        self._pass = cache(self._pass)

    def of(self, command: str) -> list[Leg]:
        """The legs of a command, in order. If a word breaks a rule, the list ends at that word."""
        target = self._target
        visits = [visit for visit in target.route_of(command) for _ in range(visit.rounds)]
        state = _State(target.pipeline.settled, Stall.NONE)
        key_round = -1
        legs: list[Leg] = []
        for visit, following in zip(visits, [*visits[1:], None], strict=True):
            delay = target.routines[visit.routine].cycles
            if not legs:
                delay += target.commands[command].cycles
            if self._takes_key(visit.routine):
                key_round += 1
            touches_loop = visit.is_loop or (following is not None and following.is_loop)
            next_routine = following.routine if following else None
            context = _Context(visit.routine, delay, next_routine, touches_loop)
            run = self._pass(context, state)
            legs.append(Leg(run, key_round, visit.is_loop, self._takes_key(visit.routine)))
            if run.ticks[-1].fault:
                break
            state = run.after
        return legs

    def _takes_key(self, routine: str | None) -> bool:
        return self._target.key is not None and routine == self._target.key.acts_in

    def _pass(self, context: _Context, state: _State) -> Pass:
        """Runs a routine once from `state`: finds the issues of its words, then what each does."""
        issued, stall, broken = self._issues(context, state.stall)
        timing = self._target.pipeline.later(state.timing, context.delay)
        following = [*(each.word for each in issued[1:]), self._word_after(context)]
        ticks: list[Tick] = []
        left = sum(each.cycles for each in issued)
        for each, next_word in zip(issued, following, strict=False):
            try:
                tick, timing = self._tick(context, each, next_word, left, timing)
            except Fault as fault:
                broken = Tick(each.address, 0, fault=str(fault))
                break
            ticks.append(tick)
            left -= each.cycles
        if broken:
            ticks.append(broken)
        ticks[0] = ticks[0]._replace(cycles=ticks[0].cycles + context.delay)
        return Pass(tuple(ticks), sum(tick.cycles for tick in ticks), _State(timing, stall))

    def _word_after(self, context: _Context) -> int:
        """The word in the cycle after a pass: the next routine's first, or 0 during a delay."""
        if not context.following or self._target.routines[context.following].cycles:
            return 0
        return self._words[self._target.addresses_of(context.following)[0]]

    def _issues(self, context: _Context, stall: Stall) -> tuple[list[_Issued], Stall, Tick | None]:
        """The routine's words as they are issued, the stall after them, and any fault."""
        target = self._target
        issued: list[_Issued] = []
        addresses = target.addresses_of(context.routine)
        idle_words = target.routines[context.routine].idle_words
        for position, address in enumerate(addresses):
            word = self._words[address]
            try:
                opcodes = [each.opcode for each in self._issuing.instructions_in(word)]
                must_be_idle = position >= len(addresses) - idle_words
                if must_be_idle and any(opcode.meaning.writes for opcode in opcodes):
                    last = plural(idle_words, "word")
                    raise Fault(f"the last {last} of `{context.routine}` must be idle")
                cycles = target.cycles_of(opcodes)
                stay = self._issuing.stay(word, opcodes, stall, cycles)
            except Fault as fault:
                return issued, stall, Tick(address, 0, fault=str(fault))
            issued += [_Issued(address, word, cycles) for cycles in stay.cycles]
            stall = stay.stall
            if any(opcode.control for opcode in opcodes):
                break
        if stall is not Stall.NONE and (context.touches_loop or not context.following):
            what = "a word that stalls" if stall is Stall.STALLED else "a mixed word"
            reason = f"`{context.routine}` ends with {what}, where the controller turns"
            return issued[:-1], stall, Tick(issued[-1].address, 0, fault=reason)
        return issued, stall, None

    def _tick(
        self, context: _Context, issued: _Issued, next_word: int, left: int, timing: PipelineState
    ) -> tuple[Tick, PipelineState]:
        """Issues one word, which begins `left` cycles before the end of its pass."""
        target, issuing, word = self._target, self._issuing, issued.word
        ending, unknown = target.controller.ending, 0
        if not context.following and left <= ending.cycles:
            unknown = issuing.mask_of(ending.unknown)
            word &= ~(issuing.mask_of(ending.cleared) | unknown)
        instructions = issuing.instructions_in(issuing.as_taken(word, issued.cycles, next_word))
        opcodes = [each.opcode for each in instructions]
        issue = target.pipeline.issue(timing, opcodes, issued.cycles)
        actions = tuple(actions_of(instructions, issue))
        encodings = [target.words.encodings[action.opcode.name] for action in actions]
        reads_host = any(unknown & each.operand_mask for each in encodings)
        can_swap = any(slot in target.swapped for action in actions for slot in action.slots)
        key_round = self._key_round(context, left) if can_swap else None
        tick = Tick(issued.address, issue.wait + issued.cycles, actions, key_round, reads_host)
        return tick, issue.timing

    def _key_round(self, context: _Context, left: int) -> int | None:
        """The `key_round` of a word that begins `left` cycles before the end of its pass.

        The controller runs ahead of the core. So in the last `acts_early` cycles of a pass, slots
        are swapped only if the next routine takes the key; and in the last `changes_early` cycles,
        the next round's bit applies already.
        """
        key = self._target.key
        assert key
        if left > key.acts_early:
            return 0 if self._takes_key(context.routine) else None
        if not self._takes_key(context.following):
            return None
        return 1 if left <= key.changes_early else 0


def ticks_of(legs: Sequence[Leg]) -> Iterator[Tick]:
    """The ticks of each distinct pass, once, however many rounds share it."""
    return (tick for run in dict.fromkeys(leg.run for leg in legs) for tick in run.ticks)
