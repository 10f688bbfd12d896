"""The decisions that trade words against cycles.

A pass that has such a choice does not make it, but asks a `Plan`. For example, `unroll.py` asks the
question ("unroll", the loop's span), with the possible factors as options. The plan records each
question with its options, so that `search.py` can try other answers without knowing any pass.
"""

from collections.abc import Hashable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

Option = TypeVar("Option")


class Preset(Enum):
    """The usual answers, from which a plan starts."""

    PLAIN = auto()
    """The code stays as the source is written."""
    FAST = auto()
    SMALL = auto()


class Late(NamedTuple):
    """Wraps a question that the search tries last, since its gain depends on the other answers."""

    question: Hashable


class Plan:
    """A preset, and the `answers` that depart from it. A question is any hashable value."""

    def __init__(self, preset: Preset, answers: Mapping[Hashable, Any] | None = None) -> None:
        self.preset = preset
        self.answers = dict(answers or {})
        self.asked: dict[Hashable, tuple[Any, Sequence[Any]]] = {}
        """The answer given to each question, and the options that it had."""

    @property
    def optimises(self) -> bool:
        return self.preset is not Preset.PLAIN

    def choose(
        self,
        question: Hashable,
        options: Sequence[Option],
        *,
        plain: Option,
        fast: Option,
        small: Option,
    ) -> Option:
        """Answers a question with one of the options, and records it.

        `plain`, `fast` and `small` are the answers of the presets. An answer that is no option
        gives way to the first option.
        """
        usual = {Preset.PLAIN: plain, Preset.FAST: fast, Preset.SMALL: small}[self.preset]
        answer = self.answers.get(question, usual)
        if answer not in options:
            answer = options[0]
        self.asked[question] = answer, options
        return answer

    def adopt(self, other: "Plan") -> bool:
        """Whether this plan would give every answer that `other` gave. If so, it records them."""
        agrees = self.preset is other.preset and all(
            self.answers.get(question) == other.answers.get(question) for question in other.asked
        )
        if agrees:
            self.asked |= other.asked
        return agrees

    def but(self, question: Hashable, answer: Any) -> "Plan":
        """A new plan that differs from this one in one answer."""
        return Plan(self.preset, self.answers | {question: answer})
