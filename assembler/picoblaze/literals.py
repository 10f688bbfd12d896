"""Numbers, tables and strings as PSM writes them, and what KCPSM6 predefines."""

import os
import re
from datetime import UTC, datetime

from ...diagnostics import Source, UserError
from ..problems import map_all
from .lines import Token

_NUMBER = re.compile(r"(?:0[xX])?(?P<hex>[0-9A-Fa-f]+)|(?P<d>[0-9]+)'d|(?P<b>[01]+)'b")
_RADICES = {"hex": 16, "d": 10, "b": 2}
_TABLE = re.compile(r"\[(?P<items>[^\]]*)\]\s*(?P<radix>'[db])?")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CONTROL_CODES = {"NUL": 0, "BEL": 7, "BS": 8, "HT": 9, "LF": 0x0A, "VT": 0x0B, "CR": 0x0D}
_CONTROL_CODES |= {"ESC": 0x1B, "DEL": 0x7F, "DCS": 0x90, "ST": 0x9C}


def number(token: Token, bits: int, radix: str = "") -> int | None:
    """The value of a number or a character; None if the token is neither, and may be a name.

    `radix` is the suffix of the table that the token stands in. Xilinx's assemblers want an exact
    number of digits; this one, like opbasm, takes any.
    """
    if re.fullmatch('"."', token.text):
        return string(token)[0]
    if not (match := _NUMBER.fullmatch(token.text + radix)):
        return None
    if re.fullmatch("0b[01]+", token.text) and len(token.text) != hexadecimal_digits(bits):
        hint = f"write {token.text[2:40]}'b for a binary number, or 0x{token.text[1:40]}"
        raise UserError("this may be binary or hexadecimal", token.span, hint)
    assert match.lastgroup
    digits = match[match.lastgroup].lstrip("0")[:30] or "0"  # 30 are too many for any operand
    value = int(digits, _RADICES[match.lastgroup])
    if value >> bits:
        largest = (1 << bits) - 1
        hint = f"the largest is {largest:X}, which is {largest} in decimal"
        if token.text.isdigit() and not radix:
            hint += f"; a decimal number is written {token.text[:20]}'d"
        raise UserError(f"this does not fit {bits} bits", token.span, hint)
    return value


def literal(token: Token, bits: int, radix: str = "") -> int:
    """The value of a number or a character, in a place where no name may stand."""
    if (value := number(token, bits, radix)) is None:
        raise UserError("expected a number", token.span, number_hint(bits))
    return value


def hexadecimal_digits(bits: int) -> int:
    return (bits + 3) // 4


def number_hint(bits: int) -> str:
    return f"write a number like {10:0{hexadecimal_digits(bits)}X}, 0xA, 10'd or 1010'b"


def table(token: Token) -> list[int]:
    """The bytes of a table such as `[3F,06]`."""
    if not (match := _TABLE.fullmatch(token.text)):
        raise UserError("expected a table", token.span, "write [3F,06], [5,10]'d or [00000101]'b")
    items = [token.part(*m.span(1)) for m in re.finditer(r"(?<=[\[,])([^,\]]*)", token.text)]
    if len(items) > 1 and not items[-1].text:  # after a trailing comma
        items.pop()
    return map_all(lambda item: literal(item, 8, match["radix"] or ""), items)


def string(token: Token) -> list[int]:
    """The bytes of a string in quotes."""
    if not re.fullmatch('".+"', token.text):
        raise UserError("expected a string", token.span, 'write at least one character, as in "ok"')
    if odd := re.search(r"[^\t -~]", token.text):
        span = Token(odd[0], token.source, token.start + odd.start()).span
        raise UserError("this character is not printable ASCII", span, "put its code in a TABLE")
    return list(token.text[1:-1].encode())


def from_environment(token: Token) -> Token:
    """The value of the environment variable that `%PSM_name` names; any other token as it is."""
    if not token.text.startswith("%"):
        return token
    name = token.text.strip("%")
    if not name.upper().startswith("PSM_"):
        raise UserError("this variable's name must begin with PSM_", token.span, "rename it")
    # As on Windows, letter case does not matter; but the exact name is preferred.
    keys = [key for key in sorted(os.environ) if key.upper() == name.upper()]
    if not keys:
        hint = "set it to the value as you would write it here"
        raise UserError(f"the environment variable {name} is not set", token.span, hint)
    text = os.environ[name if name in keys else keys[0]].strip()
    return Token(text, Source(f"%{name}", text), 0)


def build_time() -> datetime:
    """The time for timestamps: SOURCE_DATE_EPOCH, in UTC, or else the clock's."""
    if not (epoch := os.environ.get("SOURCE_DATE_EPOCH", "").strip()):
        return datetime.now()
    try:
        return datetime.fromtimestamp(int(epoch), UTC)
    except (ValueError, OverflowError, OSError):
        hint = "give the seconds since 1970, or unset it"
        raise UserError(
            f"SOURCE_DATE_EPOCH is `{epoch[:40]}`, which is no time", hint=hint
        ) from None


def date_parts(time: datetime) -> tuple[str, str, str]:
    """The day, the month and the year, in English whatever the locale."""
    return f"{time.day:02}", _MONTHS[time.month - 1], f"{time.year}"


def predefined(time: datetime) -> tuple[dict[str, int], dict[str, list[int]]]:
    """The constants and the strings that KCPSM6 predefines."""
    clock = {"hours": time.hour, "minutes": time.minute, "seconds": time.second}
    date = {"year": time.year % 100, "month": time.month, "day": time.day}
    constants = _CONTROL_CODES | {f"timestamp_{name}": value for name, value in clock.items()}
    constants |= {f"datestamp_{name}": value for name, value in date.items()}
    texts = {
        "timestamp$": f"{time:%H:%M:%S}",
        "datestamp$": " ".join(date_parts(time)),
        "KCPSM6_version$": "v2.70",
    }
    return constants, {name: list(text.encode()) for name, text in texts.items()}
