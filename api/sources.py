"""Names the source files within a build folder, without any path of the computer that built it."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ..diagnostics import Source, printable
from ..programs import library_name

FOLDER = "sources"


def folder_names(sources: Iterable[Source]) -> dict[Source, str]:
    """Files in or below the first one's folder keep their relative places; others lie beside it."""
    paths = {source: Path(os.path.abspath(source.path)) for source in sources if source.path}
    own = [path for path in paths.values() if not library_name(path)]
    near = [path for path in own if path.is_relative_to(own[0].parent)]
    names: dict[Source, str] = {}
    for source, path in paths.items():
        relative = path.relative_to(own[0].parent).as_posix() if path in near else path.name
        name = PurePosixPath(
            FOLDER, printable(library_name(path) or relative).replace(":", "_").replace("\\", "_")
        )
        taken, number = {other.lower() for other in names.values()}, 1
        unique = str(name)
        while unique.lower() in taken:
            number += 1
            unique = str(name.with_stem(f"{name.stem}-{number}"))
        names[source] = unique
    return names


def content(source: Source) -> bytes:
    return source.text.encode(errors="surrogateescape")
