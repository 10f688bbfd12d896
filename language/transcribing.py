"""Transcribes an expression of a paper, of Python or of C into this language's operators."""

import re
import unicodedata

_WORD_OPERATORS = ("and", "or", "xor", "not")
_KEYWORDS = {*_WORD_OPERATORS, "if", "else", "in", "for", "while", "reject", "check", "leaky"}
_KEYWORDS |= {"const", "param", "requires", "ensures", "accepts", "given", "lanes", "mod", "on"}
_KEYWORDS |= {"formula", "program", "secret", "random", "wiping", "use", "curve", "ordered"}
_BRACKETS = r"\((?:[^()]|\([^()]*\))*\)"
_SIMPLE = rf"(?:\w+(?:\.\w+|\[[^\[\]]*\])*|{_BRACKETS})"
"""One operand: a name or a number with any members and indexes, or a text in parentheses."""
SUPERSCRIPTS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(
    rf"0[xXbB]\w+|[0-9][0-9_]*|[A-Za-z_][A-Za-z0-9_₀-₉]*|[{SUPERSCRIPTS}]+|\s+|\.\.|//|."
)

_OPERATORS = [
    (r"\*\*", "^"),
    (r"\s*\\(?:cdot|times)\b\s*", " * "),
    (r"\^\{(\w+)\}", r"^\1"),
    (r"\^\{([^{}]*)\}", r"^(\1)"),
    (r"_\{(\w+)\}", r"_\1"),
    (r"\s*(?:\^\^|\bXOR\b|\N{CIRCLED PLUS})\s*", " xor "),
    (r"\s*(?:&&|\bAND\b|\N{LOGICAL AND})\s*", " and "),
    (r"\s*(?:\|\||\bOR\b|\N{LOGICAL OR})\s*", " or "),
    (r"(?:!(?!=)|\bNOT\b|\N{NOT SIGN})\s*", "not "),
    (r"<>", "!="),
    (r"(?<=\w)['\N{PRIME}]", "_"),
    (r"\s*(?:\(\s*mod\s+p\s*\)|\bmod\s+p)$", ""),
    (r"^(.+?)\s*(?:\(\s*mod\s+(\w+)\s*\)|\bmod\s+(\w+))$", r"(\1) % \2\3"),
    (rf"(?:^|(?<=[(,]))\s*\(({_SIMPLE})\s*>>\s*([^()]+?)\)\s*&\s*1\b", r"\1[\2]"),
    (rf"^({_SIMPLE})\s*>>\s*({_SIMPLE})\s*&\s*1$", r"\1[\2]"),
    (rf"(?:^|(?<=\())({_SIMPLE})\s*&\s*1(?=$|\))", r"scalar(\1)[0]"),
    (rf"(?:^|(?<=\())1\s*<<\s*({_SIMPLE})(?=$|\))", r"2^\1"),
    (rf"(?:^|(?<=\())({_SIMPLE})\s*<<\s*({_SIMPLE})(?=$|\))", r"\1 * 2^\2"),
    (r"^([^,]+?)\s+if\s+(.+?)\s+else\s+([^,]+)$", r"select(\2, \1, \3)"),
    (r"^([^,?]+?)\s*\?\s*([^?:]+?)\s*:\s*([^,?:]+)$", r"select(\1, \2, \3)"),
    (rf"^({_SIMPLE})\s*&\s*(?![0-9])({_SIMPLE})$", r"\1 and \2"),
    (rf"^({_SIMPLE})\s*\|\s*(?![0-9])({_SIMPLE})$", r"\1 or \2"),
    (r"\(([^():]+?)\s*:\s*([^():]+?)\s*:\s*([^():]+?)\)", r"(\1, \2, \3)"),
    (r"\.(?:inverse|inv)\(\)", "^-1"),
    (r"\.square\(\)", "^2"),
]
"""Patterns with their replacements, which are applied in this order."""


class Ambiguous(Exception):
    """A text that has no single rewriting. The exception's message is the hint."""


def transcribed(expression: str) -> str:
    """The expression as this language writes it. Raises `Ambiguous` if it has two readings."""
    if "\N{INFINITY}" in expression:
        raise Ambiguous("the point at infinity has no name: test a coordinate, as in `P.Z == 0`")
    text = re.sub(r"[\u0391-\u03c9]", _greek_name, expression.strip())
    for pattern, replacement in _OPERATORS:
        text = re.sub(pattern, replacement, text)
    return _with_products(text.strip())


def grouped(expression: str) -> str:
    """The expression, in parentheses unless it is one operand already."""
    is_operand = re.fullmatch(rf"{_SIMPLE}|\w+{_BRACKETS}|\[[^\[\]]*\]", expression)
    return expression if is_operand else f"({expression})"


def split_at_commas(text: str) -> list[str]:
    """The parts between the commas that are outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        if character in "([":
            depth += 1
        elif character in ")]":
            depth -= 1
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _greek_name(letter: re.Match[str]) -> str:
    """A Greek letter's name, such as `lambda`, with blanks to part it from other factors."""
    name = unicodedata.name(letter[0], "").rpartition(" ")[2].lower().replace("lamda", "lambda")
    if letter[0].isupper():
        name = name.title()
    before, after = letter.string[: letter.start()], letter.string[letter.end() :]
    if before[-1:].isalnum():
        name = f" {name}"
    return f"{name} " if after[:1].isalpha() else name


def _with_products(text: str) -> str:
    """Writes `*` between factors that only stand side by side."""
    pieces: list[str] = []
    previous = ""
    dividing = [False]  # for each open bracket, whether the last operator in it was `/`
    for token in _TOKEN.findall(text):
        if token.isspace():
            pieces.append(token)
            continue
        if _are_factors(previous, token):
            if dividing[-1]:
                raise Ambiguous("a product is written with `*`; put parentheses round the divisor")
            pieces[-1] = " * " if pieces[-1].isspace() else f"{pieces[-1]}*"
        if token in ("(", "["):
            dividing.append(False)
        elif token in (")", "]") and len(dividing) > 1:
            dividing.pop()
        elif token in ("/", "//", "+", "*", ",") or (token == "-" and previous not in ("^", "/")):
            dividing[-1] = token in ("/", "//")
        pieces.append(token)
        previous = token
    return "".join(pieces)


def _are_factors(first: str, second: str) -> bool:
    """Whether two neighbouring tokens end one factor and begin the next."""
    if not first or first in _KEYWORDS or second in _KEYWORDS:
        return False
    ends_factor = first[-1].isalnum() or first[-1] in "_)]"
    if second == "(":  # after a name, that is a call
        return ends_factor and not first[0].isalpha() and first[0] != "_"
    # A number after a name is no factor: `X1 2` is probably X1 squared, as pasted from a PDF.
    if second[0].isdigit():
        return first in (")", "]") and second[0] not in SUPERSCRIPTS
    is_hexadecimal = first.isdigit() and re.fullmatch(r"[0-9a-fA-F]{3,}h?", second)
    return ends_factor and (second[0].isalpha() or second[0] == "_") and not is_hexadecimal
