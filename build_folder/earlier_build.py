"""What an earlier build left in a folder, by its manifest."""

from pathlib import Path

from ..diagnostics import UserError, limits
from ..fields import Field
from ..files import read_source
from ..files.outputs import digest, digest_of
from . import manifest
from .names import is_inside
from .sources import FOLDER as SOURCES
from .transactions import USERS


def files_written(folder: Path) -> dict[str, str]:
    """What an earlier build wrote here."""
    if not (record := earlier_manifest(folder)):
        return {}
    known = {name: checksum for name, checksum in record.files.items() if is_inside(name)}
    text = (folder / manifest.NAME).read_bytes()
    is_unedited = record.checksum in ("", digest(text.replace(record.checksum.encode(), b"")))
    return known | {manifest.NAME: digest(text) if is_unedited else USERS}


def sealed(record: manifest.Manifest) -> bytes:
    """The manifest's text, with the checksum by which `files_written` sees an edit of it."""
    record.checksum = ""
    record.checksum = digest(record.text())
    return record.text()


def changed_since_built(folder: Path) -> list[str]:
    """The memory files and the copies of sources that are no longer as a build wrote them."""
    if not (record := earlier_manifest(folder)):
        return []
    memories = {memory.file for memory in record.memories.values()}
    return [
        name
        for name, known in files_written(folder).items()
        if name in memories or name.startswith(f"{SOURCES}/")
        if known not in (USERS, digest_of(folder / name))
    ]


def templates_written(folder: Path) -> list[str]:
    """The filled templates that earlier builds left here."""
    names = record.templates if (record := earlier_manifest(folder)) else []
    return [name for name in names if is_inside(name) and (folder / name).is_file()]


def recipe_of(folder: Path) -> manifest.Recipe:
    return earlier.recipe if (earlier := earlier_manifest(folder)) else manifest.Recipe()


def curve_built_for(folder: Path, field: Field | None) -> manifest.CurveRecord | None:
    """The curve of an earlier build here, if it was in this field."""
    earlier = earlier_manifest(folder)
    is_alike = (
        earlier and earlier.field and field and int(earlier.field.modulus, 16) == field.modulus
    )
    return earlier.curve if earlier and is_alike else None


def earlier_manifest(folder: Path) -> manifest.Manifest | None:
    try:
        return manifest.parse(read_source(folder / manifest.NAME, limits.DATA_BYTES))
    except UserError:
        return None
