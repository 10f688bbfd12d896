"""What the server asks of an open file, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..diagnostics import Diagnostic, Source, Span

ChoiceKind = Literal["Variable", "Constant", "Function", "Struct", "Field", "Keyword", "Module"]
"""The kinds of completion, as the protocol names them."""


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
        """The places where the name at an offset is declared."""

    @abstractmethod
    def hover(self, offset: int) -> tuple[Span, str] | None:
        """The name at an offset, and Markdown that describes it."""

    @abstractmethod
    def choices(self, offset: int) -> Iterable[Completion]:
        """The completions at an offset."""

    @abstractmethod
    def renaming(self, offset: int, new_name: str) -> list[Span]:
        """The spans, in any file, that must become `new_name`. Raises `UserError` if unsafe."""


def code_block(text: str, language: str = "ucurve") -> str:
    """Markdown that shows a user's text as it is."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text}\n{fence}"
