"""Integers as users write and read them."""

import re
from collections.abc import Mapping

from . import limits
from .errors import UserError
from .spans import Span

_INTEGER = re.compile(
    r"0[xX](?P<hex>[0-9a-fA-F_]+)|0[bB](?P<binary>[01_]+)|(?P<decimal>[0-9][0-9_]*)"
)
_DECIMAL_CHUNK = 600  # int() may be set to refuse longer decimal strings


def parse_integer(text: str, span: Span | None = None, subject: str | None = None) -> int:
    """A decimal, `0x` or `0b` number; `_` may group its digits.

    An error quotes the text, unless `subject` says what to call it.
    """
    match = _INTEGER.fullmatch(text)
    digits = match[match.lastgroup or 0].replace("_", "") if match else ""
    if not match or not digits:
        subject = subject or f"`{text[:70]}`"
        raise UserError(f"{subject} is not a number", span, _number_hint(text))
    digits = digits.lstrip("0") or "0"
    if len(digits) > limits.CONSTANT_BITS:
        raise constant_too_large(span)
    if match["decimal"]:
        return within_limit(_decimal(digits), span)
    return within_limit(int(digits, 16 if match["hex"] else 2), span)


def within_limit(value: int, span: Span | None) -> int:
    """The value itself, unless it is too wide for a constant, which is an error."""
    if value.bit_length() > limits.CONSTANT_BITS:
        raise constant_too_large(span)
    return value


def checked_power(base: int, exponent: int, span: Span | None) -> int:
    """`base ** exponent`, refused before it is computed if it would pass the limit."""
    if (abs(base).bit_length() - 1) * exponent > limits.CONSTANT_BITS:
        raise constant_too_large(span)
    return within_limit(base**exponent, span)


def constant_too_large(span: Span | None) -> UserError:
    return UserError(
        f"this constant is wider than the limit of {limits.CONSTANT_BITS:,} bits",
        span,
        "use a smaller number",
    )


def brief(value: int) -> str:
    """A number short enough for a message."""
    if value.bit_length() <= 40:
        return str(value)
    if value.bit_length() <= 64:
        return hex(value)
    digits = hex(value)
    return f"{digits[:12]}...{digits[-8:]} ({value.bit_length()} bits)"


def _decimal(digits: str) -> int:
    value = 0
    for start in range(0, len(digits), _DECIMAL_CHUNK):
        chunk = digits[start : start + _DECIMAL_CHUNK]
        value = value * 10 ** len(chunk) + int(chunk)
    return value


def _number_hint(text: str) -> str:
    if re.fullmatch(r"\d+([.,]\d+[eE][+-]?|[eE]\+)\d+", text):
        return "a spreadsheet has rounded it; store the column as text, or write 0x numbers"
    if re.fullmatch(r"[0-9a-fA-F]+", text):
        return "hexadecimal numbers start with 0x"
    return "write a whole number in decimal, or in hexadecimal with 0x"


def assignments(values: Mapping[str, int]) -> str:
    """Named values as the command line takes them, such as `x=0x5 y=0x7`."""
    return " ".join(f"{name}={value:#x}" for name, value in values.items())
