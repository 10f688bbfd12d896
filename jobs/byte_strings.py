"""Values as the standards publish them: strings of bytes, in each port's own order."""

import re

from ..diagnostics import Span, UserError, plural
from ..isa import Port

PREFIX = "bytes:"
_SHORTEST_IN_DOUBT = 16
"""In bytes. A shorter value is more likely a plain number."""


def bytes_in(text: str, name: str, span: Span | None) -> bytes | None:
    """The bytes after `bytes:`, or None if the text does not begin so."""
    if not text.lower().startswith(PREFIX):
        return None
    try:
        return bytes.fromhex(re.sub(r"[\s:_]", "", text[len(PREFIX) :]))
    except ValueError:
        hint = "write two hexadecimal digits for each byte, with no 0x, as in bytes:09ff00"
        raise UserError(f"the value of `{name}` is not a string of bytes", span, hint) from None


def number_of(data: bytes, port: Port, span: Span | None) -> int:
    """A string of another length is refused, since it has most likely been cut or mixed up."""
    if len(data) != port.byte_count:
        message = f"`{port.name}` takes {plural(port.byte_count, 'byte')}, not {len(data):,}"
        hint = f"give all of them, {port.known_byte_order}-endian; or give a number, with 0x"
        raise UserError(message, span, hint)
    return int.from_bytes(data, port.known_byte_order)


def refuse_bare_hexadecimal(text: str, port: Port, span: Span | None) -> None:
    """Digits that are copied from a standard mean another number after `0x`, or as a decimal."""
    is_whole = len(text) == 2 * port.byte_count and port.byte_count >= _SHORTEST_IN_DOUBT
    if not re.fullmatch(r"[0-9a-fA-F]+", text) or text[:2] in ("0b", "0B") and not is_whole:
        return
    if text.isdigit() and not (is_whole and (text.startswith("0") or port.byte_count >= 24)):
        return
    if not is_whole and port.byte_order != "little":
        return
    order = f"{port.known_byte_order}-endian"
    raise UserError(
        f"the value of `{port.name}` is {'ambiguous' if text.isdigit() else 'not a number'}",
        span,
        f"if it is copied from a standard, put `{PREFIX}` before it: `{port.name}` is {order}. "
        "Only a number whose highest digit comes first takes 0x",
    )
