"""Syntax highlighting for editors and documents, with the grammar's and the checker's words."""

from collections.abc import Iterable
from typing import Any

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text

from .calls import BUILT_IN_FUNCTIONS
from .context import BUILT_IN_TYPES
from .notation import SYMBOLS
from .parser import keywords, token_pattern


def _any_of(words: Iterable[str]) -> str:
    return rf"\b(?:{'|'.join(words)})\b"


_NAME = token_pattern("NAME")
_RULES = [
    ("#.*", "comment.line.number-sign", Comment.Single),
    (token_pattern("STRING"), "string.quoted.double", String.Double),
    (_any_of(keywords()), "keyword.control", Keyword),
    (_any_of(BUILT_IN_FUNCTIONS) + r"(?=\()", "support.function", Name.Builtin),
    (_any_of(BUILT_IN_TYPES), "storage.type", Keyword.Type),
    (_NAME + r"(?=\()", "entity.name.function", Name.Function),
    (_NAME, "variable.other", Name),
    (f"{token_pattern('NUMBER')}|{token_pattern('SUPERSCRIPT')}", "constant.numeric", Number),
    (rf"\.\.|[-+*/%^=!<>{''.join(SYMBOLS)}]", "keyword.operator", Operator),
    (r"[(){}\[\],.:;]", "punctuation", Punctuation),
]
"""A pattern, its TextMate scope, and its Pygments token. The first that matches counts."""


class UcurveLexer(RegexLexer):
    """The Pygments lexer for `.uc` files."""

    name = "ucurve"
    aliases = ["ucurve"]
    filenames = ["*.uc"]
    tokens = {"root": [(r"\s+", Text.Whitespace), *((rule, token) for rule, _, token in _RULES)]}

    @staticmethod
    def analyse_text(text: str) -> float:
        """How likely a text is ours, since UnrealScript and ucode files also end in `.uc`."""
        return 0.8 if ": field" in text else 0.0


def textmate_grammar() -> dict[str, Any]:
    patterns = [{"match": rule, "name": f"{scope}.ucurve"} for rule, scope, _ in _RULES]
    return {"name": "ucurve", "scopeName": "source.ucurve", "patterns": patterns}
