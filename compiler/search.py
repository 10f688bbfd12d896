"""The search for the best plan, by hill climbing.

It takes a back end's function from a `Plan` to a code candidate, and gives the best finished code.
Starting from a preset, it changes one answer at a time for as long as that helps. Candidates are
compared by cheap estimates, and only the best few are finished, since allocation is costly.

The budget counts work and not seconds, so that a build gives the same ROM everywhere.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from .backend import CodeCandidate, Compiled, Level, Observer, Traits, ignore, rewrites_in
from .ir import Function, Kind, Timing
from .plan import Late, Plan, Preset

_MOST_CANDIDATES = 150
_MOST_WORDS = 25_000
"""The budget for the words of all candidates together."""
_MOST_WORDS_IF_FREE = 100_000
"""The larger budget where words have no price, since candidates then grow to fill the ROM."""
_MOST_FINISHED = 4
"""The most candidates to finish. The next limit applies as long as none of them fits."""
_MOST_FINISHED_UNTIL_IT_FITS = 16
_HOPELESS = 2
"""The search gives up if the code is this many times too long even with the preset SMALL."""
_CLEAR_LOSS = 1.003
"""An answer that multiplies the cost by more than this is not tried again in later sweeps."""


@dataclass(frozen=True, eq=False)
class _Attempt:
    plan: Plan
    candidate: CodeCandidate

    def finished(self) -> "_Attempt":
        finish = self.candidate.finish
        return _Attempt(self.plan, finish()) if finish else self


class _Score(NamedTuple):
    """The rank of an attempt. Lower is better, and fitting matters most."""

    excess: int
    cost: float
    tie_break: float


_Objective = Callable[[_Attempt], _Score]


def _by_time(word_price: float, attempt: _Attempt) -> _Score:
    """Ranks by cycles, where each further word must save the share `word_price` of the run time."""
    code = attempt.candidate
    penalty = (1 + word_price) ** min(code.words, 1 << 16)  # capped, lest the float overflow
    return _Score(code.excess, code.cycles * penalty, code.words)


def _by_size(attempt: _Attempt) -> _Score:
    code = attempt.candidate
    return _Score(code.excess, code.words, code.cycles)


def best_code(
    main: Function,
    level: Level,
    traits: Traits,
    generate: Callable[[Plan, Observer], CodeCandidate],
    observe: Observer,
) -> Compiled:
    """The best code that `generate` gives under the plans that the level allows."""
    best = _best_attempt(level, traits, lambda plan: generate(plan, ignore))
    if observe is not ignore:  # the observer sees the winning plan alone, in a run of its own
        _Attempt(best.plan, generate(best.plan, observe)).finished()
    code = best.candidate
    period, lower_bound = code.loop or (None, None)
    return Compiled(
        code.assembly,
        code.cycles,
        is_balanced=not _time_may_vary(main),
        operations=code.operations,
        period=period,
        lower_bound=lower_bound,
        rewrites=rewrites_in(best.plan),
    )


def _time_may_vary(main: Function) -> bool:
    return any(
        op.kind is Kind.REPEAT or (op.kind is Kind.IF and op.detail is not Timing.BALANCED)
        for op in main.walk()
    )


def _best_attempt(
    level: Level, traits: Traits, generate: Callable[[Plan], CodeCandidate]
) -> _Attempt:
    """The best finished code. If nothing fits, raises the error of what came closest.

    Levels 0 and 1 search only if their preset does not fit, and only until something does.
    """
    search = _Search(generate, _MOST_WORDS if traits.word_price else _MOST_WORDS_IF_FREE)
    score = _by_size if level == "s" else partial(_by_time, traits.word_price)
    takes_first_fit = level not in ("2", "s")

    start = search.attempt(Plan(Preset.PLAIN if level == "0" else Preset.FAST))
    if start.candidate.is_hopeless and start.candidate.why_not:
        raise start.candidate.why_not
    if takes_first_fit:
        finished = start.finished()
        if not finished.candidate.excess:
            return finished
    if level == "s" or (level != "0" and start.candidate.excess and start.plan.asked):
        start = min(start, search.attempt(Plan(Preset.SMALL)), key=score)
        if start.candidate.words > _HOPELESS * traits.words and start.candidate.why_not:
            raise start.candidate.why_not

    search.climb(start, score, until_it_fits=takes_first_fit)
    best = search.finish(score)
    # The estimates leave out the copies that allocation adds, so the code may only just fail to
    # fit. Search again, for the smallest code.
    if best.candidate.excess:
        search.climb(min(search.attempts, key=_by_size), _by_size)
        best = min(best, search.finish(_by_size), key=lambda attempt: attempt.candidate.excess)
    if best.candidate.why_not:
        raise best.candidate.why_not
    return best


class _Search:
    """The attempts of one build so far, and what is left of its budget."""

    def __init__(self, generate: Callable[[Plan], CodeCandidate], most_words: int) -> None:
        self._generate = generate
        self._words_left = most_words
        self._tried: dict[object, _Attempt] = {}

    @property
    def attempts(self) -> list[_Attempt]:
        return list(self._tried.values())

    def attempt(self, plan: Plan) -> _Attempt:
        """Generates the candidate for a plan, unless an equal plan has been tried."""
        key = plan.preset, frozenset(plan.answers.items())
        if key not in self._tried:
            self._tried[key] = _Attempt(plan, self._generate(plan))
            self._words_left -= self._tried[key].candidate.words
        return self._tried[key]

    def climb(self, best: _Attempt, score: _Objective, until_it_fits: bool = False) -> None:
        """Tries the other answers to each question in turn, until a whole sweep gains nothing."""
        settled: set[Hashable] = set()
        losers: set[Hashable] = set()
        sweep_has_gained = False
        while self._has_budget() and (best.candidate.excess or not until_it_fits):
            question = _next_question(best.plan, settled)
            if question is None:
                if not sweep_has_gained:
                    return
                settled.clear()
                sweep_has_gained = False
                continue
            settled.add(question)
            winner = self._best_answer(best, question, score, losers)
            if winner is not best:
                best = winner
                sweep_has_gained = True

    def _best_answer(
        self, start: _Attempt, question: Hashable, score: _Objective, losers: set[Hashable]
    ) -> _Attempt:
        """Tries the other answers to one question, and gives the best attempt, perhaps `start`.

        Answers in `losers` are skipped, and those that turn out clearly worse are added to it.
        """
        best, before = start, score(start)
        answer, options = start.plan.asked[question]
        for option in options:
            if option == answer or (question, option) in losers:
                continue
            other = self.attempt(start.plan.but(question, option))
            best = min(best, other, key=score)
            if not before.excess and score(other).cost > _CLEAR_LOSS * before.cost:
                losers.add((question, option))
        return best

    def finish(self, score: _Objective) -> _Attempt:
        """Finishes the few attempts with the best estimates, and gives the best result."""
        # Attempts with the same size and time are most likely the same code.
        distinct: dict[tuple[int, float], _Attempt] = {}
        for attempt in sorted(self.attempts, key=score):
            distinct.setdefault((attempt.candidate.words, attempt.candidate.cycles), attempt)
        first, *others = distinct.values()
        best = first.finished()
        for count, attempt in enumerate(others, 1):
            limit = _MOST_FINISHED_UNTIL_IT_FITS if best.candidate.excess else _MOST_FINISHED
            if count >= limit:
                break
            if score(attempt) < score(best):  # finishing never improves on the estimate
                best = min(best, attempt.finished(), key=score)
        return best

    def _has_budget(self) -> bool:
        return len(self._tried) < _MOST_CANDIDATES and self._words_left > 0


def _next_question(plan: Plan, settled: set[Hashable]) -> Hashable | None:
    """The first question of the plan that is not settled. `Late` questions come last."""
    unsettled = [question for question in plan.asked if question not in settled]
    early = [question for question in unsettled if not isinstance(question, Late)]
    return next(iter(early or unsettled), None)
