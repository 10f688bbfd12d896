"""What the server asks of an open file, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..diagnostics import Diagnostic, Source, Span

ChoiceKind = Literal["Variable", "Constant", "Function", "Struct", "Field", "Keyword", "Module"]
"""The protocol's names."""


class Completion(NamedTuple):
    """One item of a completion list."""

    label: str
    kind: ChoiceKind
    detail: str = ""


class Document(ABC):
    """One version of a file. Places in it are offsets into its text."""

    source: Source
    diagnostics: list[Diagnostic]

    @abstractmethod
    def definitions(self, offset: int) -> list[Span]:
        """Where the name at that place is declared."""

    @abstractmethod
    def hover(self, offset: int) -> tuple[Span, str] | None:
        """The name at that place, and Markdown that describes it."""

    @abstractmethod
    def choices(self, offset: int) -> Iterable[Completion]:
        """What may be typed at that place."""

    @abstractmethod
    def renaming(self, offset: int, new_name: str) -> list[Span]:
        """All that must become `new_name`, in any file. Raises `UserError` if that is not safe."""


def code_block(text: str, language: str = "ucurve") -> str:
    """Markdown that shows a user's text as it is."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text}\n{fence}"
