"""Parses a text and finds all its syntax errors, by going on after each statement that has one.

After an error, a new parser takes over at the next statement. That parser must first be brought
into the blocks that are still open. So for each of those it is fed a *stand-in*: a dummy head such
as `formula f()` or `if 1`, and the block's `{`. The tree of such a parse is never used.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

from lark import Lark, UnexpectedToken

from ..diagnostics import Source, Span, UserError, limits
from ..diagnostics.parsing import Located, failure_span, located, syntax_error, tokens_of
from .advice import DECLARATIONS, advice, head_for_statements, reserved_words
from .layout import CONTEXTUAL_KEYWORDS, CONTINUES_A_LINE, Layout, with_given
from .notation import StepNumbers, with_plain_symbols
from .rewriting import rewritten_line

# Recovery gives up beyond these, where the text is unlikely to be a source at all.
_MOST_ERRORS = 100
_LONGEST_STATEMENT = 10_000  # tokens

_ROUTINE_HEAD = "formula f()"
_STATEMENT_HEAD = "if 1"
_HEADS = {"curve": "curve c on s", "shape": "shape s() in c", "coordinates": "coordinates c()"}
_TOP_LEVEL_ONLY = set(DECLARATIONS) - {"const", "param"}
_CONTINUATIONS = {*CONTINUES_A_LINE, *CONTEXTUAL_KEYWORDS} - {"}"}


class _OpenBlock(NamedTuple):
    head: str
    """The dummy text that stands before the `{` when a new parser reopens this block."""
    brace: Located
    is_imagined: bool = False
    """Whether the block is only assumed, around statements that are outside any formula."""


class RecoveringParser:
    """Parses one text from the grammar's rule `start`, with panic-mode error recovery."""

    def __init__(self, parser: Lark, source: Source, start: str, explains: bool = True) -> None:
        self._parser = parser
        self._source = source
        self._start = start
        self._explains = explains
        """False for a trial parse, which only finds out whether there is an error."""
        self._steps = StepNumbers()
        plain = with_plain_symbols(tokens_of(parser, source.whole()), partial(_terminal, parser))
        self._unread = with_given(self._steps.dropped_from(plain))
        self._put_back: deque[Located] = deque()
        """The tokens that must be read again after an error. They come before `_unread`."""
        self._statement: deque[Located] = deque()
        """The tokens that have been read since the last statement ended."""
        self._blocks: list[_OpenBlock] = []
        self._layout = Layout()
        self._errors: list[UserError] = []

    def parse(self) -> Any:
        """The syntax tree. Raises one error that has all the text's diagnostics."""
        tree = None
        while len(self._errors) < _MOST_ERRORS:
            try:
                tree = self._parse_the_rest()
                break
            except limits.PastLimit:
                raise
            except (UnexpectedToken, UserError) as failure:
                if not self._explains:
                    raise UserError("syntax error") from None
                if not self._recover(failure):
                    break
        if errors := self._steps.errors + self._errors:
            raise UserError.of_all(sorted(errors, key=lambda error: _place(error).start))
        return tree

    def _parse_the_rest(self) -> Any:
        state = self._parser.parse_interactive(start=self._start)
        self._layout = Layout()
        stand_ins = list(self._stand_ins())
        for count, token in enumerate(self._layout.significant(chain(stand_ins, self._read()))):
            state.feed_token(token)
            if count >= len(stand_ins) and (token.type == "_NEWLINE" or token.value in "{}"):
                self._end_statement(token)
        return state.feed_eof()

    def _stand_ins(self) -> Iterator[Located]:
        """The tokens that bring a new parser into the blocks that are still open."""
        for block in self._blocks:
            for token in tokens_of(self._parser, Source("", block.head).whole()):
                yield located(token.type, token.value, block.brace.span)
            yield block.brace

    def _read(self) -> Iterator[Located]:
        while token := self._next():
            self._statement.append(token)
            yield token

    def _next(self) -> Located | None:
        return self._put_back.popleft() if self._put_back else next(self._unread, None)

    def _end_statement(self, last: Located) -> None:
        """Notes that the parser has accepted a statement or a block's head, up to `last`."""
        self._follow_brace(last, _first_word(self._statement))
        while self._statement.popleft() is not last:
            pass

    def _follow_brace(self, token: Located, first_word: str) -> None:
        """Opens or closes a block if the token is a brace. `first_word` begins its statement."""
        if token.value == "{":
            is_in_body = self._start == "statements" or any(
                block.head == _ROUTINE_HEAD for block in self._blocks
            )
            head = _STATEMENT_HEAD if is_in_body else _HEADS.get(first_word, _ROUTINE_HEAD)
            self._blocks.append(_OpenBlock(head, token))
        elif token.value == "}" and self._blocks:
            self._blocks.pop()

    def _recover(self, failure: UnexpectedToken | UserError) -> bool:
        """Records an error, and skips to where parsing can go on. False if it cannot."""
        span = self._span_of(failure)
        statement = [token for token in self._statement if token.type != "_NEWLINE"]
        self._put_back.extendleft(reversed(self._statement))
        self._statement.clear()
        first = statement[0] if statement else None
        is_at_end = not span.text
        # The text ends, or a new declaration begins, while blocks are open. That is one error for a
        # missing `}`, unless the block was only imagined. Parsing goes on at the top level.
        if self._blocks and (is_at_end or _begins_declaration(first, span)):
            could_close = isinstance(failure, UnexpectedToken) and "RBRACE" in failure.expected
            if not (self._blocks[-1].is_imagined and could_close):
                self._errors.append(self._explained(failure, span))
            self._blocks.clear()
            return not is_at_end
        if first and self._start == "file" and not self._blocks and _is_statement(first):
            self._imagine_block(first)
            return True
        self._errors.append(self._explained(failure, span))
        return not is_at_end and self._start != "expression" and self._skip_statement(span)

    def _imagine_block(self, first: Located) -> None:
        """Reports statements outside any formula, and reads on as if they were inside one."""
        if first.value != "def":
            message = "a statement belongs in a `formula` or a `program`"
            self._errors.append(UserError(message, first.span, head_for_statements(first.span)))
        brace = located("LBRACE", "{", first.span)
        self._blocks.append(_OpenBlock(_ROUTINE_HEAD, brace, is_imagined=True))

    def _skip_statement(self, error: Span) -> bool:
        """Skips the faulty line and those that continue it. False if no statement follows."""
        first_word, previous, depth = _first_word(self._put_back), "", 0
        starts_line = False
        for _ in range(_LONGEST_STATEMENT):
            if not (token := self._next()):
                return False
            if token.value == "\n":
                starts_line = True
                continue
            if starts_line and previous and token.span.start >= error.start:
                is_open = depth > 0 or previous == ","
                is_continued = token.value in _CONTINUATIONS and previous != "{"
                if token.value == "else":
                    is_continued = previous == "}"
                if not is_continued and (not is_open or _begins_statement(token)):
                    self._put_back.appendleft(token)
                    return True
            self._follow_brace(token, first_word)
            if token.value in ("(", "["):
                depth += 1
            elif token.value in (")", "]"):
                depth -= 1
            elif token.value in ("{", "}"):
                depth = 0
            previous, starts_line = token.value, False
        return False

    def _span_of(self, failure: UnexpectedToken | UserError) -> Span:
        if isinstance(failure, UserError):
            return _place(failure)
        return failure_span(failure, self._source.whole())

    def _explained(self, failure: UnexpectedToken | UserError, span: Span) -> UserError:
        """The error for a failure, with the best hint: a rewritten line, or else some advice."""
        brackets = self._layout.open_brackets
        continues = bool(brackets) and brackets[-1] != "{" and brackets[-1].span.line < span.line
        is_in_a_block = any(not block.is_imagined for block in self._blocks)
        rewriting = None
        if self._start != "expression" and not continues:
            rewriting = rewritten_line(span, self._accepts, is_in_a_block)
        if isinstance(failure, UserError):
            first = failure.diagnostics[0]
            return UserError(first.message, span, rewriting or first.hint)

        def hint(span: Span, expected: set[str]) -> str | None:
            reserved = reserved_words(self._parser)
            return rewriting or advice(span, expected, brackets, reserved)

        return syntax_error(failure, self._parser, self._source.whole(), hint)

    def _accepts(self, line: str) -> bool:
        """Whether a rewritten line parses once its braces are balanced, and so may be shown."""
        if line.startswith("}"):
            line = f"{_STATEMENT_HEAD} {{ {line}"
        line += "\n" + "}" * (line.count("{") - line.count("}"))
        is_clause = line.startswith(("requires", "ensures"))
        texts = {"statements": line, "file": f"{_ROUTINE_HEAD} {line} {{}}" if is_clause else line}
        for start, text in texts.items():
            try:
                RecoveringParser(self._parser, Source("", text), start, explains=False).parse()
            except UserError:
                continue
            return True
        return False


@cache
def _terminal(parser: Lark, text: str) -> str:
    """The name of the grammar's terminal for a text, such as STAR for `*`."""
    return next(tokens_of(parser, Source("", text).whole())).type


def _place(error: UserError) -> Span:
    span = error.diagnostics[0].span
    assert span
    return span


def _first_word(tokens: Iterable[Located]) -> str:
    return next((token.value for token in tokens if token.type != "_NEWLINE"), "")


def _rest_of_line(token: Located) -> str:
    span = token.span
    return span.source.line_text(span.line)[span.column - 1 :].partition("#")[0]


def _begins_declaration(first: Located | None, error: Span) -> bool:
    """Whether the error is a declaration within a block, so that a `}` is missing before it."""
    if first is None or first.span != error or first.value not in _TOP_LEVEL_ONLY:
        return False
    return not _rest_of_line(first).removeprefix(first.value).lstrip().startswith(("=", ","))


def _is_statement(first: Located) -> bool:
    """Whether a line outside all blocks is meant as a statement, or as a function of Python's."""
    if first.value in DECLARATIONS:
        return False
    return first.value == "def" or (_assigns(first) and "{" not in _rest_of_line(first))


def _begins_statement(token: Located) -> bool:
    """Whether a line is a new statement, although a bracket before it is still open."""
    is_keyword = token.value in ("}", "if", "for", "while", "reject", "check", *DECLARATIONS)
    return is_keyword or (_assigns(token) and ":" not in _rest_of_line(token))


def _assigns(first: Located) -> bool:
    """Whether the line from this token on has an assignment sign."""
    line = _rest_of_line(first)
    for comparison in ("==", "!=", "<=", ">="):
        line = line.replace(comparison, "")
    return "=" in line or "\N{LEFTWARDS ARROW}" in line
