"""Collects the words that a format's reader finds in a file, and checks each as it is added."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...diagnostics import Diagnostic, Source, Span, UserError, brief, limits, parse_integer, plural

Token = re.Match[str]

_TOKEN = re.compile(r"\S+")


class _Radix(NamedTuple):
    name: str
    digit_bits: int
    """The bits of a word's width that each digit shows; 0 if the digits show no width."""
    pattern: re.Pattern[str]


_RADICES = {
    2: _Radix("binary", 1, re.compile(r"([01][01_]*)")),
    8: _Radix("octal", 0, re.compile(r"([0-7][0-7_]*)")),
    10: _Radix("decimal", 0, re.compile(r"\+?([0-9][0-9_]*)")),
    16: _Radix("hexadecimal", 4, re.compile(r"(?:0[xX])?([0-9a-fA-F][0-9a-fA-F_]*)")),
}
_ALIKE_BY_CHANCE = 8
"""Up to this many words without leading zeros may have the same length by chance.

In a longer file, equal lengths show a fixed width, and a shorter last word is an error.
"""


def blanked(text: str, comment: re.Pattern[str]) -> str:
    """The text with blanks in place of its comments, so that all else keeps its offset."""
    return comment.sub(lambda match: " " * len(match[0]), text)


def tokens(text: str, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """The runs of characters other than blanks, between two offsets."""
    return _TOKEN.finditer(text, start, len(text) if end is None else end)


class FileContents:
    """The words of a file while a reader adds them, with the checks that all formats share."""

    def __init__(self, source: Source, width: int | None, given_depth: int = 0) -> None:
        self.source = source
        self.width = width
        """The bits of a word, as the user or the file states them."""
        self.given_depth = given_depth
        """The depth that the user gave, or 0."""
        self.words: list[int | None] = []
        """The words by address, with None where the file gives nothing."""
        self.address = 0
        """The address of the next word."""
        self.sizes = Counter[int]()
        """How many words are written with each width, in bits, as their digits show it.

        The hexadecimal word `00FF` counts under 16. Decimal and octal words count under 0.
        """
        self._warnings: dict[str, Diagnostic] = {}
        self._depth: int | None = None
        """The depth that the file declares."""
        self._is_padded = False
        """Whether any word has a leading zero."""
        self._last: tuple[Token, int] | None = None
        """The latest word's token, and the width that its digits show."""
        self._filled = 0
        """The number of words that ranges have filled, which is limited to bound the work."""
        self._ranges: list[range | None] = []
        """The range that last gave the word at each address. Empty until there is a range."""

    @property
    def warnings(self) -> list[Diagnostic]:
        return list(self._warnings.values())

    def span(self, token: Token | None) -> Span:
        """The place of a token; without one, the end of the file."""
        if token:
            return Span(self.source, *token.span())
        end = len(self.source.text.rstrip())
        return Span(self.source, end, end)

    def error(self, message: str, token: Token | None, hint: str | None = None) -> UserError:
        return UserError(message, self.span(token), hint)

    def warn(self, message: str, token: Token | None, hint: str | None = None) -> None:
        """Adds a warning, unless the same was given at an earlier place."""
        if message not in self._warnings:
            span = self.span(token) if token else None
            self._warnings[message] = Diagnostic(message, span, hint, severity="warning")

    def declare_width(self, width: int, token: Token | None) -> None:
        limits.require_memory(1, width, self.span(token))
        if self.width and self.width < width:
            message = f"this file's words have {width} bits, which is wider than {self.width}"
            raise self.error(message, token, "check the width, and that it is the right file")
        if self.width and self.width > width:
            self.warn(f"words of {plural(width, 'bit')} are widened to {self.width}", token)
        self.width = width

    def declare_depth(self, depth: int, token: Token) -> None:
        self.require_room(depth, token)
        self._depth = depth
        self.words = [None] * depth

    def require_room(self, depth: int, token: Token) -> None:
        """Refuses a depth far beyond the file's size, so that a short file cannot fill memory."""
        limits.require_memory(depth, self.width or 1, self.span(token))
        if depth - len(self.source.text) > limits.BLANK_WORDS:
            message = f"this leaves more than the limit of {limits.BLANK_WORDS:,} words unlisted"
            raise self.error(message, token, limits.FAR_ADDRESS_HINT)

    def number(self, token: Token, radix: int, text: str | None = None) -> int:
        """The number in a token, or in `text`, which is a part of that token."""
        return self._parsed(token, radix, token[0] if text is None else text)[0]

    def word(self, token: Token, radix: int, text: str | None = None) -> int:
        """The word in a token, which must fit. A negative decimal is in two's complement."""
        text = token[0] if text is None else text
        if radix == 10 and text.startswith("-"):
            return self._negated(self.number(token, radix, text[1:]), token)
        value, digits = self._parsed(token, radix, text)
        size = len(digits) * _RADICES[radix].digit_bits
        self.sizes[size] += 1
        self._last = token, size
        self._is_padded = self._is_padded or (digits[0] == "0" and len(digits) > 1)
        return self.fitted(value, token)

    def fitted(self, value: int, token: Token) -> int:
        """Gives back the value if it fits the width, and raises `UserError` if not."""
        if self.width and value >> self.width:
            message = f"this word is wider than {plural(self.width, 'bit')}"
            hint = "check the width and the format"
            raise self.error(f"{message}: it needs {value.bit_length()}", token, hint)
        return value

    def add(self, value: int | None, token: Token) -> None:
        """Puts a word at the current address, and moves on to the next."""
        address, words = self.address, self.words
        self.address += 1
        if address == len(words) and address < limits.MEMORY_WORDS and self._depth is None:
            words.append(value)
            return
        self._extend_to(address, token)
        self._require_free(address, value, range(address, address + 1), token)
        words[address] = value
        if address < len(self._ranges):
            self._ranges[address] = None

    def fill(self, last: int, pattern: list[int], token: Token) -> None:
        """Repeats `pattern` from the current address up to the address `last`."""
        self._extend_to(last, token)
        count = last + 1 - self.address
        self._filled += count
        if self._filled > 4 * limits.MEMORY_WORDS:
            raise self.error("the ranges cover the memory too many times over", token)
        repeats, rest = divmod(count, len(pattern))
        words, addresses = pattern * repeats + pattern[:rest], range(self.address, last + 1)
        earlier = self.words[self.address : last + 1]
        if earlier != words and earlier.count(None) < count:
            for address, word in zip(addresses, words, strict=True):
                self._require_free(address, word, addresses, token)
        self.words[self.address : last + 1] = words
        self._ranges += [None] * (len(self.words) - len(self._ranges))
        self._ranges[self.address : last + 1] = [addresses] * count

    def deepen(self) -> None:
        """Extends the words to the depth that the user gave."""
        limits.require_memory(self.given_depth, self.width or 1)
        if len(self.words) > self.given_depth:
            message = f"{self.source.name} has {plural(len(self.words), 'word')}"
            raise UserError(f"{message}, which is more than the depth of {self.given_depth:,}")
        self.words += [None] * (self.given_depth - len(self.words))

    def require_whole_last_word(self) -> None:
        """Looks for a sign that a file without an end mark is cut short: a short last word."""
        if not self._last or len(self.sizes) != 2:
            return
        token, size = self._last
        is_short = size < max(self.sizes) and self.sizes[size] == 1
        if is_short and token.end() == len(self.source.text):
            message = "the last word is shorter than the others: the file may be cut short"
            if self._is_padded or self.sizes.total() > _ALIKE_BY_CHANCE:
                raise self.error(message, token, "if it is whole, end it with a line break")
            self.warn(message, token)

    def _require_free(self, address: int, word: int | None, entry: range, token: Token) -> None:
        """Refuses a second, different word for an address.

        `entry` has all the addresses that the file is now giving. It may override a wider range
        that contains it, as `5 : FF;` does after `[0..255] : 0;`.
        """
        if self.words[address] in (None, word):
            return
        wider = self._ranges[address] if address < len(self._ranges) else None
        if wider and wider != entry and entry[0] in wider and entry[-1] in wider:
            return
        message = f"address {address:#x} is given twice, with different words"
        raise self.error(message, token, "keep one of them")

    def _parsed(self, token: Token, radix: int, text: str) -> tuple[int, str]:
        """The value of a number, and its digits."""
        name, _, pattern = _RADICES[radix]
        if not (match := pattern.fullmatch(text)):
            hint = "check the format, and that any remark is marked as a comment"
            raise self.error(f"`{token[0][:40]}` is not a {name} number", token, hint)
        digits = match[1].replace("_", "")
        if radix == 10 and len(digits) > 100:
            return parse_integer(digits, self.span(token)), digits
        return int(digits, radix), digits

    def _negated(self, value: int, token: Token) -> int:
        if not self.width:
            raise self.error("a negative word needs a width", token, "give --width")
        if value > 1 << (self.width - 1):
            message = f"this word is wider than {plural(self.width, 'bit')}"
            raise self.error(message, token, "check the width and the format")
        return -value % (1 << self.width)

    def _extend_to(self, address: int, token: Token) -> None:
        if address < len(self.words):
            return
        if self._depth is not None:
            message = f"address {brief(address)} lies beyond the depth of {self._depth:,}"
            raise self.error(message, token, "correct the header, or drop the word")
        self.require_room(address + 1, token)
        self.words += [None] * (address + 1 - len(self.words))
