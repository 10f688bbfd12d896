"""Tells the radix of a file that does not state it, or says that it cannot be told."""

import re
from math import ceil

from ...diagnostics import UserError
from .contents import FileContents, tokens


def radix_of(contents: FileContents, words: str, may_be_decimal: bool, hint: str) -> int:
    """The radix, 2 or 16, that the digits and the lengths of the words show.

    `words` holds nothing but the file's words, between blanks. If they could be read in two ways,
    the error has the `hint`.
    """
    if re.search(r"[a-fA-F]" if may_be_decimal else r"[2-9a-fA-F]", words):
        return 16
    words, width = words.replace("_", ""), contents.width
    is_binary = not re.search(r"[2-9]", words)
    longest = max((len(token[0]) for token in tokens(words)), default=0)
    # With only the digits 0 and 1, the words' lengths may show the radix, if the width is known.
    if is_binary and width and width > 1:
        hex_digits = ceil(width / 4)
        overflows_as_hex = re.search(rf"1\S{{{hex_digits}}}", words)
        if longest == width or (overflows_as_hex and not may_be_decimal):
            return 2
        if longest == hex_digits and not may_be_decimal:
            return 16
    if not re.search(r"[1-9]\S", words):  # single digits mean the same in any radix
        return 16
    radices: list[str] = []
    if is_binary:
        radices.append("binary")
    if may_be_decimal:
        radices.append("decimal")
    message = f"{contents.source.name} is ambiguous: its words may be {', '.join(radices)}"
    raise UserError(f"{message} or hexadecimal", hint=hint)
