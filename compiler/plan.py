"""The decisions that trade words against cycles. Passes ask; the search tries other answers."""

from collections.abc import Hashable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

Option = TypeVar("Option")


class Preset(Enum):
    PLAIN = auto()
    """As the source is written."""
    FAST = auto()
    SMALL = auto()


class Late(NamedTuple):
    """A question to settle after the others, since its gain shows only with their answers."""

    question: Hashable


class Plan:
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
        usual = {Preset.PLAIN: plain, Preset.FAST: fast, Preset.SMALL: small}[self.preset]
        answer = self.answers.get(question, usual)
        answer = answer if answer in options else options[0]
        self.asked[question] = answer, options
        return answer

    def adopt(self, other: "Plan") -> bool:
        """Take over the questions put to `other`, if this plan would have answered them alike."""
        agrees = self.preset is other.preset and all(
            self.answers.get(question) == other.answers.get(question) for question in other.asked
        )
        self.asked |= other.asked if agrees else {}
        return agrees

    def but(self, question: Hashable, answer: Any) -> "Plan":
        return Plan(self.preset, self.answers | {question: answer})
