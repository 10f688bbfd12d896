"""Names the source files within a build folder, without any path of the computer that built it."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from itertools import chain, count
from pathlib import Path, PurePosixPath

from ..diagnostics import Source, printable
from ..programs import library_name

FOLDER = "sources"
SCHEDULE = f"{FOLDER}/schedule.json"


def folder_names(sources: Iterable[Source]) -> dict[Source, str]:
    """The name of each source's copy in a build folder.

    The user's files keep their places relative to the first, so that the copies build too.
    """
    paths = {source: source.path for source in sources if source.path}
    own = {source: path for source, path in paths.items() if not library_name(path)}
    home = next(iter(own.values()), Path()).parent
    relative = {source: _as_written(path, home) for source, path in own.items()}
    # If a path climbs with `../`, put the copies under as many levels of `main/`, so that none
    # lands outside the folder.
    depth = max((path.count("../") for path in relative.values()), default=0)
    names: dict[Source, str] = {}
    for source, path in paths.items():
        name = library_name(path) or posixpath.normpath("main/" * depth + relative[source])
        portable = PurePosixPath(FOLDER, re.sub(r"[:\\]", "_", printable(name)))
        names[source] = _unused_name(portable, names.values())
    return names


def _unused_name(wanted: PurePosixPath, used: Iterable[str]) -> str:
    """The wanted name, with a number if another has it. Some file systems ignore case."""
    taken = {name.lower() for name in used}
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    return next(str(name) for name in chain([wanted], numbered) if str(name).lower() not in taken)


def detours(
    uses: Mapping[tuple[Source, str], Source], names: Mapping[Source, str]
) -> dict[str, dict[str, str]]:
    """The table for `SourceRecord.uses`: the `use` paths that would not find the right copy.

    An absolute path is an example: it leads to the original file, and not to the copy.
    """
    found: dict[str, dict[str, str]] = {}
    for (user, path), used in uses.items():
        direct = posixpath.join(posixpath.dirname(names[user]), path.replace("\\", "/"))
        if posixpath.normpath(direct) != names[used]:
            found.setdefault(names[user], {})[path] = names[used]
    return found


def _as_written(path: Path, home: Path) -> str:
    """The path that led from `home` to a file, or its bare name if it was named some other way."""
    if not path.is_relative_to(home) or path.is_absolute() != home.is_absolute():
        return path.name
    return posixpath.normpath(path.relative_to(home).as_posix())


def content(source: Source) -> bytes:
    """The bytes of a source's copy."""
    return source.text.encode(errors="surrogateescape")
