"""Makes the parsers of our grammars, and caches their tables on disk."""

import os
import sys
from contextlib import suppress
from functools import partial
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any
from zlib import crc32

from lark import Lark, Token, Transformer
from lark import __version__ as lark_version

from .writing import move_into_place, temporary_beside


def lalr_parser(grammar: Path, starts: list[str], builder: Transformer[Token, Any]) -> Lark:
    """The parser for a grammar file, whose results `builder` makes.

    Its tables take longer to make than a small build, so they are cached beside the bytecode.
    """
    text = grammar.read_text("utf-8")
    make = partial(Lark, text, start=starts, parser="lalr", lexer="basic", transformer=builder)
    bytecode = Path(cache_from_source(grammar))
    checksum = crc32(f"{text}{starts}{lark_version}".encode())
    tables = bytecode.with_suffix(f".{checksum:x}.tables")
    if tables.is_file():
        return make(cache=str(tables))
    if sys.dont_write_bytecode:
        return make()
    with suppress(OSError):  # the installation may be read-only
        tables.parent.mkdir(parents=True, exist_ok=True)
        if os.access(tables.parent, os.W_OK):  # Lark would log its failure, and not raise it
            with temporary_beside(tables) as temporary:
                parser = make(cache=str(temporary))
                move_into_place(temporary, tables)
                return parser
    return make()
