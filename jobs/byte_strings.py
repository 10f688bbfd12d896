"""Values as the standards publish them: strings of bytes, in each port's own order."""

import re

from ..diagnostics import Span, UserError, plural
from ..isa import Port

PREFIX = "bytes:"
_SHORTEST_BYTE_STRING = 16
"""The size in bytes from which a port is long enough for a standard's test vector.

On such a port, a text of exactly two digits for each byte may be a byte string that lacks its
prefix.
"""
_SHORTEST_DECIMAL_LOOKALIKE = 24
"""The size in bytes from which such a text is refused even if it reads as an ordinary decimal.

On a shorter port, a text of only decimal digits is refused only if it starts with 0.
"""


def bytes_in(text: str, name: str, span: Span | None) -> bytes | None:
    """The bytes that a text gives after `bytes:`, or None if it lacks that prefix."""
    if not text.lower().startswith(PREFIX):
        return None
    try:
        return bytes.fromhex(re.sub(r"[\s:_]", "", text[len(PREFIX) :]))
    except ValueError:
        hint = "write two hexadecimal digits for each byte, with no 0x, as in bytes:09ff00"
        raise UserError(f"the value of `{name}` is not a string of bytes", span, hint) from None


def number_of(data: bytes, port: Port, span: Span | None) -> int:
    """The number that a string of bytes stands for, in the port's byte order.

    A string of another length is refused, since it has most likely been cut or mixed up.
    """
    if len(data) != port.byte_count:
        message = f"`{port.name}` takes {plural(port.byte_count, 'byte')}, not {len(data):,}"
        hint = f"give all of them, {port.known_byte_order}-endian; or give a number, with 0x"
        raise UserError(message, span, hint)
    return int.from_bytes(data, port.known_byte_order)


def refuse_bare_hexadecimal(text: str, port: Port, span: Span | None) -> None:
    """Refuse digits that seem to be a string of bytes, copied from a standard without `bytes:`.

    The same digits mean another number as a decimal, and on a little-endian port after `0x`.
    """
    if not _looks_like_bytes(text, port):
        return
    problem = "ambiguous" if text.isdigit() else "not a number"
    order = f"{port.known_byte_order}-endian"
    raise UserError(
        f"the value of `{port.name}` is {problem}",
        span,
        f"if it is copied from a standard, put `{PREFIX}` before it: `{port.name}` is {order}. "
        "Only a number whose highest digit comes first takes 0x",
    )


def _looks_like_bytes(text: str, port: Port) -> bool:
    if not re.fullmatch(r"[0-9a-fA-F]+", text):
        return False
    fills_port = len(text) == 2 * port.byte_count and port.byte_count >= _SHORTEST_BYTE_STRING
    if text.isdigit():
        is_unlikely_decimal = text.startswith("0") or port.byte_count >= _SHORTEST_DECIMAL_LOOKALIKE
        return fills_port and is_unlikely_decimal
    if fills_port:
        return True
    is_binary = text[:2] in ("0b", "0B")
    return port.byte_order == "little" and not is_binary
