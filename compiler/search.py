"""Looks for the best plan: changes one answer at a time, for as long as that helps."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from .backend import CodeCandidate, Compiled, Level, Observer, Traits, ignore, rewrites_in
from .ir import Function, Kind, Timing
from .plan import Late, Plan, Preset

_MOST_DRAFTS = 150
_MOST_WORDS_DRAFTED = 25_000
_MOST_WORDS_DRAFTED_IF_FREE = 100_000
"""Where words have no price, drafts grow until they fill the ROM."""
_MOST_FINISHED, _MOST_FINISHED_UNTIL_IT_FITS = 4, 16
_HOPELESS = 2
"""No search saves code that is so many times too long, even when it is made to be small."""
_CLEAR_LOSS = 1.003
"""An answer that is this much worse is not tried again when other answers have changed."""

Score = Callable[[CodeCandidate], tuple[float, ...]]


def _by_time(word_price: float, draft: CodeCandidate) -> tuple[float, ...]:
    return draft.excess, draft.cycles * (1 + word_price) ** min(draft.words, 1 << 16), draft.words


def _by_size(draft: CodeCandidate) -> tuple[float, ...]:
    return draft.excess, draft.words, draft.cycles


@dataclass(frozen=True, eq=False)
class Attempt:
    plan: Plan
    draft: CodeCandidate


def best_code(
    main: Function,
    level: Level,
    traits: Traits,
    draft: Callable[[Plan, Observer], CodeCandidate],
    observe: Observer,
) -> Compiled:
    best = _best_attempt(level, traits, lambda plan: draft(plan, ignore))
    if observe is not ignore and (finish := draft(best.plan, observe).finish):
        finish()
    varies = any(
        op.kind is Kind.REPEAT or (op.kind is Kind.IF and op.detail is not Timing.BALANCED)
        for op in main.walk()
    )
    period, bound = best.draft.loop or (None, None)
    return Compiled(
        best.draft.assembly,
        best.draft.cycles,
        is_balanced=not varies,
        operations=best.draft.operations,
        period=period,
        lower_bound=bound,
        rewrites=rewrites_in(best.plan),
    )


def _best_attempt(level: Level, traits: Traits, make: Callable[[Plan], CodeCandidate]) -> Attempt:
    """The best finished code. If nothing fits, raises the error of what came closest."""
    word_price, room = traits.word_price, traits.words
    search = _Search(make, _MOST_WORDS_DRAFTED if word_price else _MOST_WORDS_DRAFTED_IF_FREE)
    score = _by_size if level == "s" else partial(_by_time, word_price)
    searches = level in ("2", "s")
    start = search.attempt(Plan(Preset.PLAIN if level == "0" else Preset.FAST))
    if start.draft.is_hopeless and start.draft.why_not:
        raise start.draft.why_not
    if not searches and not (finished := _finished(start)).draft.excess:
        return finished
    if level == "s" or (level != "0" and start.draft.excess and start.plan.asked):
        start = min(start, search.attempt(Plan(Preset.SMALL)), key=lambda a: score(a.draft))
        if start.draft.words > _HOPELESS * room and start.draft.why_not:
            raise start.draft.why_not
    search.climb(start, score, until_it_fits=not searches)
    best = search.finish(score)
    if best.draft.excess:  # the copies that allocation adds were the last straw
        search.climb(min(search.attempts, key=lambda a: _by_size(a.draft)), _by_size)
        best = min(best, search.finish(_by_size), key=lambda attempt: attempt.draft.excess)
    if best.draft.why_not:
        raise best.draft.why_not
    return best


def _finished(attempt: Attempt) -> Attempt:
    finish = attempt.draft.finish
    return Attempt(attempt.plan, finish()) if finish else attempt


class _Search:
    """Its budget counts work and not seconds, so that a build gives the same ROM everywhere."""

    def __init__(self, make: Callable[[Plan], CodeCandidate], most_words: int) -> None:
        self._make = make
        self._most_words = most_words
        self._tried: dict[object, Attempt] = {}
        self._words_drafted = 0

    @property
    def attempts(self) -> list[Attempt]:
        return list(self._tried.values())

    def attempt(self, plan: Plan) -> Attempt:
        key = plan.preset, frozenset(plan.answers.items())
        if key not in self._tried:
            self._tried[key] = Attempt(plan, self._make(plan))
            self._words_drafted += self._tried[key].draft.words
        return self._tried[key]

    def climb(self, best: Attempt, score: Score, until_it_fits: bool = False) -> None:
        settled: set[Hashable] = set()
        losers: set[Hashable] = set()
        improved = False
        while self._has_budget() and (best.draft.excess or not until_it_fits):
            unsettled = [each for each in best.plan.asked if each not in settled]
            question = min(unsettled, key=lambda each: isinstance(each, Late), default=None)
            if question is None:
                if not improved:
                    return
                settled, improved = set(), False
                continue
            settled.add(question)
            start = best
            answer, options = start.plan.asked[question]
            for option in options:
                if option != answer and (question, option) not in losers:
                    other = self.attempt(start.plan.but(question, option))
                    best = min(best, other, key=lambda attempt: score(attempt.draft))
                    (excess, cost, _), (_, other_cost, _) = score(start.draft), score(other.draft)
                    if not excess and other_cost > _CLEAR_LOSS * cost:
                        losers.add((question, option))
            improved |= best is not start

    def finish(self, score: Score) -> Attempt:
        ranked = sorted(self.attempts, key=lambda attempt: score(attempt.draft))
        distinct = {(a.draft.words, a.draft.cycles): a for a in reversed(ranked)}
        best = _finished(ranked[0])
        for count, attempt in enumerate([a for a in ranked if a in distinct.values()][1:], 1):
            if count >= (_MOST_FINISHED_UNTIL_IT_FITS if best.draft.excess else _MOST_FINISHED):
                break
            if score(attempt.draft) < score(best.draft):
                best = min(best, _finished(attempt), key=lambda a: score(a.draft))
        return best

    def _has_budget(self) -> bool:
        return len(self._tried) < _MOST_DRAFTS and self._words_drafted < self._most_words
