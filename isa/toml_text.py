"""Reads TOML, and finds the place in the text at which a key is set.

tomli gives the values and the syntax errors, but forgets where a value stood. So the positions
come from a second parse, by tree-sitter, which only an error message or an editor asks for.
"""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import tomli

from ..diagnostics import Source, Span, UserError

if TYPE_CHECKING:
    from tree_sitter import Node

Table = dict[str, Any]

_HINT = 'set each key once, and put text and bit ranges in quotes, as in opcode = "30:27"'


class KeyPosition(NamedTuple):
    """The place of one `key = value`, or of one table's header."""

    key: str
    """The whole dotted key, from the top of the file and without quotes."""
    key_span: Span
    value_span: Span
    """The value after the `=`; or the whole table that a header begins."""


def read_table(source: Source) -> Table:
    """Parses a TOML file. A time of day is refused, since it is a bit range without its quotes."""
    try:
        table = tomli.loads(source.text.encode(errors="replace").decode())
    except tomli.TOMLDecodeError as error:
        raise _not_toml(source, error.msg, _offset_of(error, source)) from None
    except (ValueError, RecursionError) as error:  # too many digits, or too deep a nesting
        raise _not_toml(source, str(error), len(source.text.rstrip())) from None
    for key, time in _times_of_day(table):
        span = span_in_value(source, key_positions(source), key, f"{time:%H:%M}")
        raise UserError(f"TOML reads the value of `{key}` as a time of day", span, _HINT)
    return table


def read_value(text: str) -> object:
    """Parses one TOML value. Any other text, and a bit range such as 15:11, stays a string."""
    try:
        table = tomli.loads(f"value = {text}")
    except (ValueError, RecursionError):
        return text
    if any(_times_of_day(table)):
        return text
    return table["value"]


def is_within(key: str, table: str) -> bool:
    """Whether a dotted key names `table` itself, or something inside that table."""
    return key == table or key.startswith(table + ".")


def key_positions(source: Source) -> list[KeyPosition]:
    """The position of every key of a TOML file, in the order of the text.

    tree-sitter's grammar is that of TOML 1.0, and what only 1.1 allows ends up in error nodes. A
    key is therefore known by the tokens beside it, and not by the kind of node that holds it.
    """
    positions: list[KeyPosition] = []
    header: KeyPosition | None = None
    open_values: list[KeyPosition] = []  # the inline tables and arrays around the current key
    for node in _key_nodes(source):
        span = _span(node, source)
        name = _key_name(span)
        if name is None:
            continue
        while open_values and open_values[-1].value_span.end <= span.start:
            open_values.pop()
        before, after = node.prev_sibling, node.next_sibling
        if after and after.type == "=" and after.next_sibling:
            owner = open_values[-1] if open_values else header
            key = f"{owner.key}.{name}" if owner else name
            position = KeyPosition(key, span, _span(after.next_sibling, source))
            positions.append(position)
            open_values.append(position)
        elif before and before.type in ("[", "[[") and node.parent:
            header = KeyPosition(name, span, _span(node.parent, source))
            positions.append(header)
    return positions


def nearest_position(positions: Sequence[KeyPosition], key: str) -> KeyPosition | None:
    """The first position that sets `key` or a part of it, or else the innermost table around it."""
    for position in positions:
        if is_within(position.key, key):
            return position
    around = [position for position in positions if is_within(key, position.key)]
    return max(around, key=lambda position: len(position.key), default=None)


def span_in_value(
    source: Source, positions: Sequence[KeyPosition], key: str, text: str
) -> Span | None:
    """The first place of `text` that begins within the value of `key`.

    If the key has no position, the whole source is searched.
    """
    position = nearest_position(positions, key)
    value = position.value_span if position else source.whole()
    start = source.text.find(text, value.start)
    if not value.start <= start < value.end:
        return None
    return Span(source, start, start + len(text))


def _span(node: Node, source: Source) -> Span:
    return Span(source, node.start_byte, node.end_byte)


def _key_nodes(source: Source) -> Iterator[Node]:
    """The nodes of the syntax tree that are whole keys, in the order of the text."""
    import tree_sitter_toml  # here, so that a target without errors loads without them
    from tree_sitter import Language, Parser

    # With one byte for each character, tree-sitter's offsets are also those of the text.
    text = source.text.encode("ascii", errors="replace")
    pending = [Parser(Language(tree_sitter_toml.language())).parse(text).root_node]
    while pending:
        node = pending.pop()
        if node.type in ("bare_key", "quoted_key", "dotted_key"):
            yield node
        else:
            pending += reversed(node.children)


def _key_name(written: Span) -> str | None:
    """A key as tomli reads it: without its quotes, its escapes and the blanks around its dots."""
    try:
        nested = tomli.loads(f"{written.text} = 0")
    except (ValueError, RecursionError):  # within an error node, other text may pass for a key
        return None
    names: list[str] = []
    while isinstance(nested, dict) and nested:
        name, nested = nested.popitem()
        names.append(name)
    return ".".join(names)


def _times_of_day(table: Table) -> Iterator[tuple[str, datetime.time]]:
    """Each time of day in a table, at any depth, with its dotted key."""
    pending = list(reversed(table.items()))
    while pending:
        key, value = pending.pop()
        if isinstance(value, datetime.time):
            yield key, value
        elif isinstance(value, dict):
            pending += [(f"{key}.{name}", inner) for name, inner in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value)]


def _offset_of(error: tomli.TOMLDecodeError, source: Source) -> int:
    """The place of a syntax error. One at the end of the file goes after the last visible text."""
    if error.pos >= len(error.doc):
        return len(source.text.rstrip())
    # `error.pos` counts in a copy of the text in which "\r\n" has become "\n".
    return source.line_starts[error.lineno - 1] + error.colno - 1


def _not_toml(source: Source, reason: str, offset: int) -> UserError:
    return UserError(f"this is not TOML: {reason}", Span(source, offset, offset + 1), _HINT)
