"""Remembers what the formula search has found, so that a rebuild need not search again.

Each result has a file, named by a digest of the task and of the search's own code. A cached result
goes through the same checks as a new one, and a build gives the same ROM without the cache.
"""

import os
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from ...compiler import formulas
from ...compiler.formulas.annealing import search
from ...compiler.formulas.task import Found, SearchTask
from ...files.writing import write_atomically


def remembered_search(task: SearchTask) -> list[Found]:
    """The result of a formula search: from the cache, or else searched for and stored."""
    folder = Path(os.environ.get("UCURVE_CACHE") or user_cache_path("ucurve")) / "formulas"
    path = folder / f"{sha256(_code_digest() + repr(task).encode()).hexdigest()}.json"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=list[Found])
    found = search(task)
    with suppress(OSError):  # a cache that cannot be written only costs time
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, msgspec.json.encode(found))
    return found


@cache
def _code_digest() -> bytes:
    files = sorted(Path(formulas.__file__).parent.glob("*.py"))
    return sha256(b"".join(file.read_bytes() for file in files)).digest()
