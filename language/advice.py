"""Hints for syntax errors: what was probably meant."""

import re

from ..diagnostics import Span, did_you_mean
from .layout import Layout

_DECLARATIONS = ("formula", "program", "curve", "shape", "coordinates", "const", "param", "use")
_STATEMENTS = ("for", "while", "if", "else", "reject", "check", "leaky", "ordered")
_MODIFIERS = ("secret", "random", "lanes", "wiping")
_RESERVED = {*_DECLARATIONS, *_STATEMENTS, *_MODIFIERS, "on", "in", "requires", "ensures"}


def advice(layout: Layout, span: Span, expected: set[str]) -> str | None:
    """For the unexpected text at `span`. `expected` are the terminals that could stand there."""
    text, found = span.source.text, span.text
    before = text[max(0, span.start - 80) : span.start]
    word_before = re.search(r"(\w*)[ \t]*\Z", before)
    if found == "*" and before.endswith("*"):
        return "a power is written `^`"
    if found in ("/", "//") and "NAME" in expected:
        return "a comment starts with `#`"
    if found in ("+", "-", "*", "/") and "NAME" in expected and not before.rsplit("\n")[-1].strip():
        return "to continue an expression on a new line, put it in parentheses"
    if found in ("+", "-", "*", "/", "^") and text.startswith("=", span.end):
        return f"write it out, as in `r = r {found} x`"
    if found in ("&", "|", "!"):
        return "conditions are combined with `and`, `or`, `xor` and `not`"
    if found in _RESERVED and "NAME" in expected:
        return f"`{found}` is a reserved word; choose another name"
    if found == "=" and word_before and word_before[1] in _RESERVED:
        return f"`{word_before[1]}` is a reserved word; choose another name"
    if found == "=" and "LBRACE" in expected:
        return "equality is written `==`"
    if "FORMULA" in expected and "NAME" not in expected:
        return did_you_mean(found, _DECLARATIONS)
    if found.isalnum() and "NAME" not in expected and word_before and word_before[1]:
        return _missing_operator(word_before[1], expected)
    for bracket in layout.open_brackets[-1:]:
        if not found or (bracket != "{" and "\n" in text[bracket.start_pos : span.start]):
            return f"the `{bracket}` on line {bracket.line} is still open"
    return None


def _missing_operator(word_before: str, expected: set[str]) -> str | None:
    if "STAR" in expected:
        return "is an operator missing? A product is written with `*`"
    if "EQUAL" in expected:
        return did_you_mean(word_before, (*_STATEMENTS, "const"), "expected `=` here")
    return None
