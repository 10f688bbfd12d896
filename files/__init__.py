"""Reading and writing users' files, so that every command treats them alike and loses none.

Start with `outputs.py`, which decides whether a file may be replaced at all. `writing.py` replaces
a file atomically and locks a folder. `reading.py` turns a file into text, however it was saved, and
refuses one that is too large. `documents.py` reads our versioned JSON, and `parser_tables.py`
caches the tables of our parsers.
"""

import os

from .reading import NO_OVERLAY, Overlay, open_text, read_bytes, read_source

StrPath = str | os.PathLike[str]

__all__ = ["NO_OVERLAY", "Overlay", "StrPath", "open_text", "read_bytes", "read_source"]
