"""Hints for syntax errors whose line cannot be rewritten: what was probably meant."""

import re
from collections.abc import Collection, Sequence

from lark import Lark

from ..diagnostics import Span, did_you_mean
from ..diagnostics.parsing import Located
from .notation import SYMBOLS

DECLARATIONS = ("formula", "program", "curve", "shape", "coordinates", "const", "param", "use")
_STATEMENTS = ("for", "while", "if", "else", "reject", "check", "leaky", "ordered", "const")


def reserved_words(parser: Lark) -> list[str]:
    """The words of the grammar, which cannot be names."""
    texts = (terminal.pattern.value for terminal in parser.terminals)
    return [text for text in texts if text.isalpha()]


def advice(
    span: Span, expected: set[str], open_brackets: Sequence[Located], reserved: Collection[str]
) -> str | None:
    """A hint for the unexpected text at `span`, if there is one.

    `expected` has the names of the grammar's terminals that could stand there, such as "RBRACE".
    """
    found, before = SYMBOLS.get(span.text, span.text), span.before(80)
    if hint := _for_foreign_notation(found, before, expected):
        return hint
    last_word = re.search(r"(\w*)[ \t]*\Z", before)
    word_before = last_word[1] if last_word else ""
    is_assigned = span.after(80).lstrip().startswith(("=", ","))
    if found in DECLARATIONS and open_brackets and "RBRACE" in expected and not is_assigned:
        return _still_open(open_brackets[-1])
    if found in reserved and "NAME" in expected:
        return f"`{found}` is a reserved word; choose another name"
    if found == "=" and word_before in reserved:
        return f"`{word_before}` is a reserved word; choose another name"
    if found == "=" and "LBRACE" in expected:
        return "equality is written `==`"
    if "FORMULA" in expected and "NAME" not in expected:
        return did_you_mean(found, DECLARATIONS)
    if "COLON" in expected and open_brackets and open_brackets[0] == "(":
        return "an input or an output is written with its type, as in `x: field`"
    if found.isalnum() and "NAME" not in expected and word_before:
        return _missing_operator(word_before, expected)
    if open_brackets:
        bracket, is_at_end = open_brackets[-1], not found
        if is_at_end or (bracket != "{" and span.line > bracket.span.line):
            return _still_open(bracket)
    if found == "(" and "STAR" in expected:
        return _missing_operator("", expected)
    return None


def _for_foreign_notation(found: str, before: str, expected: set[str]) -> str | None:
    """A hint for an operator, a comment or a number that is written as in Python or C."""
    if found == "*" and before.endswith("*"):
        return "a power is written `^`"
    if found in ("/", "//") and "NAME" in expected:
        return "a comment starts with `#`"
    starts_line = not before.rpartition("\n")[2].strip()
    if found in ("+", "-", "*", "/") and "NAME" in expected and starts_line:
        return "to continue an expression on a new line, put it in parentheses"
    if found in ("<", ">") and before.endswith(found):
        return "shift right with a slice, as in k[3..256], and left with a product, as in k * 2^3"
    if found.isdigit() and re.search(r"[0-9]\.\Z", before):
        return "numbers are whole; write a fraction such as 5/2"
    if found in ("&", "|", "!"):
        return "conditions are combined with `and`, `or`, `xor` and `not`"
    return None


def head_for_statements(first: Span) -> str:
    """A hint for statements outside any formula, which suggests a formula's head for them.

    `first` is the start of the statements. The suggested inputs are the names that the statements
    read before they assign them, and the output is the last new name that they assign.
    """
    text = re.sub(r"(#|//).*", "", first.source.text[first.start : first.start + 20_000])
    inputs: dict[str, None] = {}
    assigned: dict[str, None] = {}
    for statement in re.split(r"[\n;]|\s[0-9]+[.:]\s", text):
        sides = re.split("=|\N{LEFTWARDS ARROW}", statement, maxsplit=1)
        if len(sides) == 2:
            read = re.findall(r"\b[A-Za-z_][A-Za-z0-9_]*\b(?!\()", sides[1])
            inputs |= {name: None for name in read if name not in assigned}
            assigned |= dict.fromkeys(re.findall(r"[A-Za-z_][A-Za-z0-9_]*", sides[0]))
    parameters = ", ".join(f"{name}: field" for name in list(inputs)[:12])
    output = next(reversed(assigned), "r")
    return (
        f"begin with a head that names the inputs and outputs, such as "
        f"`formula f({parameters}) -> ({output}: field) {{`, and end with `}}`"
    )


def _still_open(bracket: Located) -> str:
    return f"the `{bracket}` on line {bracket.span.line} is still open"


def _missing_operator(word_before: str, expected: set[str]) -> str | None:
    if "STAR" in expected:
        return "is an operator missing? A product is written with `*`"
    if "EQUAL" in expected:
        return did_you_mean(word_before, _STATEMENTS, "expected `=` here")
    return None
