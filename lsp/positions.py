"""Converts between spans and the protocol's places, whose columns usually count UTF-16 units."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from ..diagnostics import Source, Span


def path_of(uri: str) -> Path:
    """The path of a URI. A text that has never been saved gets a name in the current folder."""
    return Path(os.path.abspath(to_fs_path(uri) or quote(uri, safe="")))


class Positions:
    """Converts places, in the encoding of columns that the editor has chosen."""

    def __init__(self, codec: PositionCodec, open_uris: Sequence[str]) -> None:
        self._codec = codec
        self._uris = {os.path.realpath(path_of(uri)): uri for uri in open_uris}
        """The URI of each open file, by its real path.

        An editor recognises a file only by the URI exactly as the editor itself wrote it.
        """

    def offset(self, source: Source, position: types.Position) -> int:
        if position.line >= len(source.line_starts):
            return len(source.text)
        line, units = source.line_text(position.line + 1), 0
        for column, character in enumerate(line):
            if units >= position.character:
                return source.line_starts[position.line] + column
            units += self._codec.client_num_units(character)
        return source.line_starts[position.line] + len(line)

    def range(self, span: Span) -> types.Range:
        return types.Range(
            self._position(span.source, span.start), self._position(span.source, span.end)
        )

    def location(self, span: Span) -> types.Location:
        assert span.source.path
        path = os.path.realpath(span.source.path)
        return types.Location(self._uris.get(path) or Path(path).as_uri(), self.range(span))

    def _position(self, source: Source, offset: int) -> types.Position:
        place = Span(source, offset, offset)
        before = place.before(place.column - 1)
        return types.Position(place.line - 1, self._codec.client_num_units(before))
