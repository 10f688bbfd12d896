"""Reading and writing users' files.

`reading.py` turns a file into text, however it was saved, and refuses one that is too large.
`writing.py` replaces a file atomically and locks a folder. `outputs.py` decides whether a file may
be replaced at all, so that no command loses a user's work. `documents.py` reads our versioned JSON.
"""

import os

from .reading import NO_OVERLAY, Overlay, open_text, read_bytes, read_source

StrPath = str | os.PathLike[str]

__all__ = ["NO_OVERLAY", "Overlay", "StrPath", "open_text", "read_bytes", "read_source"]
