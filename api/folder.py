"""Writes a folder so that nothing is lost, even if the write is cut short.

The new files are first gathered in a hidden folder. Renaming that folder is the point of no
return: before it the old build is untouched, and after it any command completes the move.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Collection, Mapping
from hashlib import sha256
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..diagnostics import UserError, limits, listed, read_source
from . import manifest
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


def build_ledger(make_manifest: Callable[[dict[str, str]], bytes]) -> Ledger:
    """One folder may gather the filled templates of several PicoBlazes."""

    def is_source(name: str) -> bool:
        is_text = name.endswith((".asm", ".psm")) or name.startswith(f"{SOURCES}/")
        return is_text or _is_filled_template(name)

    return Ledger(manifest.NAME, files_written, make_manifest, is_source, _is_filled_template)


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def is_inside(name: str) -> bool:
    """Whether a name from a manifest or a `.loc` stays within the folder."""
    path = PurePosixPath(name)
    return (
        bool(path.parts)
        and not path.is_absolute()
        and ".." not in path.parts
        and not {"\\", ":", "\0"} & set(name)
    )


def write_folder(
    folder: Path,
    files: Mapping[str, bytes],
    inputs: Collection[Path],
    ledger: Ledger,
    precious: Collection[str] = (),
) -> list[str]:
    """Returns notices. `inputs` are files that this build read; it leaves them as they are.

    It keeps a copy of the `precious` files, as it does of edited ones.
    """
    try:
        finish_interrupted(folder)
        earlier = ledger.read(folder)
        protected = {os.path.realpath(path) for path in inputs}
        digests = {name: digest(content) for name, content in files.items()}
        files = dict(files)
        for name in digests:
            found = _digest_of(folder / name)
            is_users_copy = found == digests[name] and name not in earlier
            if is_users_copy or os.path.realpath(folder / name) in protected:
                del files[name]
                digests[name] = found if found and found == earlier.get(name) else _USERS
        digests |= {
            name: known
            for name, known in earlier.items()
            if ledger.outlasts(name) and name not in digests and (folder / name).is_file()
        }
        files[ledger.name] = ledger.text(digests)
        as_if_edited = {name: _USERS for name in precious if name in earlier}
        backups = _backups(folder, files, earlier | as_if_edited, ledger)
        stale = [
            name
            for name, known in earlier.items()
            if name not in {*files, *digests}
            and _digest_of(folder / name) == known
            and os.path.realpath(folder / name) not in protected
        ]
        _stage(folder, {**files, **backups, _STALE: json.dumps(stale).encode()})
    except OSError as error:
        message = f"cannot write {error.filename or folder}: {error.strerror}"
        raise UserError(message, hint="choose another folder with -o") from None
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


def _stage(folder: Path, files: Mapping[str, bytes]) -> None:
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        for name, content in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise


def files_written(folder: Path) -> dict[str, str]:
    """What an earlier build wrote here."""
    path = folder / manifest.NAME
    if not path.exists():
        return {}
    try:
        files = manifest.parse(read_source(path, limits.DATA_BYTES)).files
    except UserError:
        return {}
    known = {name: checksum for name, checksum in files.items() if is_inside(name)}
    return known | {manifest.NAME: digest(path.read_bytes())}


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


def _is_filled_template(name: str) -> bool:
    return not re.match(rf"{SOURCES}/|(manifest|(program|data)(_\w)?)\.", name)


def _digest_of(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.is_file() else None
