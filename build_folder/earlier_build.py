"""What an earlier build left in a folder, by its manifest."""

from pathlib import Path

from ..diagnostics import UserError, limits
from ..fields import Field
from ..files import read_source
from ..files.outputs import digest, digest_of
from . import manifest
from .names import is_inside
from .sources import FOLDER as SOURCES
from .transactions import USER_WRITTEN


def files_written(folder: Path) -> dict[str, str]:
    """The digest of each file that an earlier build wrote in the folder, by the file's name."""
    record = earlier_manifest(folder)
    if not record:
        return {}
    digests = {name: checksum for name, checksum in record.files.items() if is_inside(name)}
    text = (folder / manifest.NAME).read_bytes()
    unsealed = text.replace(record.checksum.encode(), b"")
    is_unedited = not record.checksum or record.checksum == digest(unsealed)
    digests[manifest.NAME] = digest(text) if is_unedited else USER_WRITTEN
    return digests


def sealed(record: manifest.Manifest) -> bytes:
    """The manifest's text, with its own checksum filled in.

    The checksum is that of the text with an empty `checksum`. By it, `files_written` can tell that
    the manifest was edited.
    """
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
        if known not in (USER_WRITTEN, digest_of(folder / name))
    ]


def templates_written(folder: Path) -> list[str]:
    """The PicoBlaze ROM_form templates that earlier builds filled in and left in the folder."""
    record = earlier_manifest(folder)
    if not record:
        return []
    return [name for name in record.templates if is_inside(name) and (folder / name).is_file()]


def recipe_of(folder: Path) -> manifest.Recipe:
    """The recipe of the folder's build, or an empty one if it has no build."""
    record = earlier_manifest(folder)
    return record.recipe if record else manifest.Recipe()


def curve_built_for(folder: Path, field: Field | None) -> manifest.CurveRecord | None:
    """The curve of the folder's build, if that build works in `field`."""
    record = earlier_manifest(folder)
    if record and record.field and field and int(record.field.modulus, 16) == field.modulus:
        return record.curve
    return None


def earlier_manifest(folder: Path) -> manifest.Manifest | None:
    """The folder's manifest, or None if it is missing or cannot be read."""
    try:
        return manifest.parse(read_source(folder / manifest.NAME, limits.DATA_BYTES))
    except UserError:
        return None
