"""Writes a folder so that nothing is lost, even if the write is cut short.

The new files are first gathered in a hidden folder. Renaming that folder is the point of no
return: before it the old build is untouched, and after it any command completes the move.
"""

import json
import os
import shutil
from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import UserError, limits, listed, read_source
from ..fields import Field
from . import manifest
from .names import is_inside
from .replacing import holds
from .sources import FOLDER as SOURCES

_STAGING = ".ucurve-staging"
_READY = ".ucurve-ready"
_STALE = ".stale"
_USERS = "edited"
"""Stands for the digest of a file that the user wrote, so that no later build deletes it."""


class Ledger(NamedTuple):
    """The file in which a kind of folder lists what ucurve wrote there, with the digests."""

    name: str
    read: Callable[[Path], dict[str, str]]
    text: Callable[[dict[str, str]], bytes]
    is_source: Callable[[str], bool]
    """Whether an edited file of that name must be kept."""
    outlasts: Callable[[str], bool] = lambda _: False
    """Whether a file stays although it is not written again."""


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def write_folder(
    folder: Path,
    files: Mapping[str, bytes],
    inputs: Collection[Path],
    ledger: Ledger,
    precious: Collection[str] = (),
) -> list[str]:
    """Returns notices. `inputs` are files that this build read; it leaves them as they are.

    It keeps a copy of the `precious` files, as it does of edited ones. A file that would not
    change is not touched, and neither is the folder if none would.
    """
    with _writing(folder):
        finish_interrupted(folder)
        earlier = ledger.read(folder)
        protected = {os.path.realpath(path) for path in inputs}
        digests = {name: digest(content) for name, content in files.items()}
        files = dict(files)
        for name in digests:
            found = _digest_of(folder / name)
            is_users_copy = found == digests[name] and earlier.get(name, _USERS) == _USERS
            if is_users_copy or os.path.realpath(folder / name) in protected:
                del files[name]
                digests[name] = found if found and found == earlier.get(name) else _USERS
        digests |= {
            name: known
            for name, known in earlier.items()
            if ledger.outlasts(name) and name not in digests and (folder / name).is_file()
        }
        files[ledger.name] = ledger.text(dict(sorted(digests.items())))
        as_if_edited = {name: _USERS for name in precious if name in earlier}
        backups = _backups(folder, files, earlier | as_if_edited, ledger)
        stale = [
            name
            for name, known in earlier.items()
            if name not in {*files, *digests}
            and _digest_of(folder / name) == known
            and os.path.realpath(folder / name) not in protected
        ]
        changed = {name: new for name, new in files.items() if not holds(folder / name, new)}
        shutil.rmtree(folder / _STAGING, ignore_errors=True)
        if not changed and not stale:
            return []
        _stage(folder, {**changed, **backups, _STALE: json.dumps(stale).encode()})
    try:
        os.replace(folder / _STAGING, folder / _READY)
        finish_interrupted(folder)
    finally:
        finish_interrupted(folder)  # again, in case Ctrl-C cut the first move short
    return [
        f"{'a faster schedule' if name.startswith(tuple(precious)) else 'an edited file'} "
        f"was about to be replaced; it is kept as {folder / name}"
        for name in backups
    ]


def finish_interrupted(folder: Path) -> None:
    ready = folder / _READY
    if not ready.is_dir():
        return
    if (ready / _STALE).exists():
        for name in filter(is_inside, json.loads((ready / _STALE).read_bytes())):
            (folder / name).unlink(missing_ok=True)
        (ready / _STALE).unlink()
    files = [path for path in ready.rglob("*") if path.is_file()]
    for path in sorted(files, key=lambda path: path.name == manifest.NAME):
        destination = folder / path.relative_to(ready)
        destination.parent.mkdir(parents=True, exist_ok=True)
        os.replace(path, destination)
    shutil.rmtree(ready)


@contextmanager
def _writing(folder: Path) -> Generator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot write {error.filename or folder}: {error.strerror}"
        raise UserError(message, hint="choose another folder with -o") from None


def _stage(folder: Path, files: Mapping[str, bytes]) -> None:
    staging = folder / _STAGING
    try:
        for name, content in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise


def files_written(folder: Path) -> dict[str, str]:
    """What an earlier build wrote here."""
    if not (record := _earlier_manifest(folder)):
        return {}
    known = {name: checksum for name, checksum in record.files.items() if is_inside(name)}
    return known | {manifest.NAME: digest((folder / manifest.NAME).read_bytes())}


def changed_since_built(folder: Path) -> list[str]:
    """The memory files and the copies of sources that are no longer as a build wrote them."""
    if not (record := _earlier_manifest(folder)):
        return []
    memories = {memory.file for memory in record.memories.values()}
    return [
        name
        for name, known in files_written(folder).items()
        if name in memories or name.startswith(f"{SOURCES}/")
        if known not in (_USERS, _digest_of(folder / name))
    ]


def templates_written(folder: Path) -> list[str]:
    """The filled templates that earlier builds left here."""
    with _writing(folder):
        finish_interrupted(folder)
        names = record.templates if (record := _earlier_manifest(folder)) else []
        return [name for name in names if is_inside(name) and (folder / name).is_file()]


def recipe_of(folder: Path) -> manifest.Recipe:
    return earlier.recipe if (earlier := _earlier_manifest(folder)) else manifest.Recipe()


def curve_built_for(folder: Path, field: Field | None) -> manifest.CurveRecord | None:
    """That of an earlier build here, if it was in this field."""
    earlier = _earlier_manifest(folder)
    is_alike = (
        earlier and earlier.field and field and int(earlier.field.modulus, 16) == field.modulus
    )
    return earlier.curve if earlier and is_alike else None


def _earlier_manifest(folder: Path) -> manifest.Manifest | None:
    try:
        return manifest.parse(read_source(folder / manifest.NAME, limits.DATA_BYTES))
    except UserError:
        return None


def _backups(
    folder: Path, files: Mapping[str, bytes], earlier: Mapping[str, str], ledger: Ledger
) -> dict[str, bytes]:
    """Copies of the hand-edited sources that this build replaces. Others' files stop it."""
    backups: dict[str, bytes] = {}
    foreign: list[str] = []
    for name, content in files.items():
        path = folder / name
        blockers = [p for p in (folder / part for part in Path(name).parents) if p.is_file()]
        if blockers or path.is_dir():
            foreign.append(str(blockers[0] if blockers else path))
        elif (found := _digest_of(path)) in (None, digest(content), earlier.get(name)):
            continue
        elif name not in earlier:
            foreign.append(str(path))
        elif ledger.is_source(name):
            spares = (f"{name}.{number}.bak" for number in count(1))
            spare = next(s for s in spares if _digest_of(folder / s) in (None, found))
            backups[spare] = path.read_bytes()
    if foreign:
        raise UserError(
            f"the build would overwrite what ucurve did not write: {listed(sorted(set(foreign)))}",
            hint="move that away, or choose another folder with -o",
        )
    return backups


def _digest_of(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.is_file() else None
