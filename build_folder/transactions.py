"""Writes and reads a folder of files atomically, and spares the user's (see `files/outputs.py`).

A write is a transaction. The new files are first staged in a hidden folder, and renaming that
folder commits them. Until the rename, the old build is untouched. After it, the files are moved
into place; if that is interrupted, the next command that uses the folder completes the move.

Writers hold the folder's lock. A reader takes the lock only if it finds that a write overlapped its
read or is unfinished. So reading, or a rebuild that changes nothing, needs no permission to write.
"""

import json
import os
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..diagnostics import UserError, listed
from ..files.outputs import (
    Disposal,
    action_for,
    backup_name,
    backup_notice,
    digest,
    digest_of,
    is_same_file,
    recorded_digests,
)
from ..files.writing import LOCK, explaining_failure, locked, move_into_place
from . import manifest
from .names import is_inside

T = TypeVar("T")

CHECKSUMS = "checksums.txt"
"""The `Ledger` file of a folder that `ucurve rtl` writes. A build folder's is its manifest."""
_STAGING = ".ucurve-staging"
_READY = ".ucurve-ready"
"""The staging folder's name once the transaction is committed."""
_STALE = ".stale"
"""The staged file that lists the files to delete."""
USER_WRITTEN = "edited"
"""The ledger's mark, in place of a digest, of a user's file that no build may delete."""


class Ledger(NamedTuple):
    """The file in which a kind of folder lists what ucurve wrote there, with the digests."""

    name: str
    read: Callable[[Path], dict[str, str]]
    """A function from the folder to the digests that its ledger lists, by file name."""
    text: Callable[[dict[str, str]], bytes]
    """A function from such digests to the ledger's content."""


class FolderUpdate(NamedTuple):
    """The files that one command puts in a folder, and how to treat those that are there."""

    files: Mapping[str, bytes]
    ledger: Ledger
    originals: Collection[Path] = ()
    """The user's own files, which are never written, even if `files` has one under their name."""
    loaded: Collection[Path] = ()
    """The files that `files` were made from. If the user has edited one, and it would be written
    back unchanged, the ledger marks it `USER_WRITTEN`."""
    retained: Collection[str] = ()
    """Earlier files that stay although they are not written again."""
    backed_up: Mapping[str, str] = {}
    """Earlier files that get a backup although they are unedited, with what a notice calls each."""


class _Plan(NamedTuple):
    """The changes that bring a folder up to date."""

    files: dict[str, bytes]
    """The files that change, and the backups."""
    stale: list[str]
    """The unedited files of an earlier build that the new one lacks, which are deleted."""
    notices: list[str]


def write_folder(folder: Path, update: Callable[[], FolderUpdate]) -> list[str]:
    """Bring a folder up to date in one transaction. Returns notices of backups.

    `update` may look at the folder, so it is called again once the lock is held.
    """
    with explaining_failure(folder, hint="choose another folder with -o"):
        plan = read_whole(folder, lambda: _plan(folder, update()))
        # A writer that was killed leaves these behind, and they are cleared under the lock.
        has_leftovers = (folder / _STAGING).exists() or (folder / LOCK).exists()
        if not (plan.files or plan.stale or has_leftovers):
            return []
        with locked(folder):
            _finish_move(folder)
            shutil.rmtree(folder / _STAGING, ignore_errors=True)
            plan = _plan(folder, update())
            if plan.files or plan.stale:
                _carry_out(folder, plan)
        return plan.notices


def read_whole(folder: Path, read: Callable[[], T]) -> T:
    """Call `read` so that it sees one whole build, and not parts of two.

    The first attempt takes no lock. If a writer was at work meanwhile, `read` runs again, locked.
    """
    if (before := _snapshot(folder)) is not None:
        try:
            result = read()
        except (UserError, OSError):
            if _snapshot(folder) == before:
                raise
        else:
            if _snapshot(folder) == before:
                return result
    hint = "a build there is under way or was cut short; let it end, or build again"
    with explaining_failure(folder, hint), locked(folder):
        _finish_move(folder)
        return read()


def whole_build(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """Decorate a function of a build folder, so that it runs through `read_whole`."""

    @wraps(read)
    def reading(folder: Path) -> T:
        return read_whole(folder, lambda: read(folder))

    return reading


def _snapshot(folder: Path) -> list[object] | None:
    """A value that changes when a ledger or `.mem` file does; None while files are being moved."""
    was_moving = os.path.isdir(folder / _READY)
    state: list[object] = []
    for path in sorted([folder / manifest.NAME, folder / CHECKSUMS, *folder.glob("*.mem")]):
        with suppress(OSError):
            status = path.stat()
            state.append((path, status.st_ino, status.st_mtime_ns))
    if was_moving or os.path.isdir(folder / _READY):
        return None
    return state


def _plan(folder: Path, update: FolderUpdate) -> _Plan:
    """Decide which files to write, to back up and to delete. Nothing is changed yet."""
    ledger = update.ledger
    earlier = ledger.read(folder)
    files = dict(update.files)
    digests = {name: earlier[name] for name in update.retained if name in earlier}
    for name, content in update.files.items():
        path = folder / name
        found, new = digest_of(path), digest(content)
        known = earlier.get(name, USER_WRITTEN)
        # A user's file that already has the new content must not be listed as ucurve's, or a
        # later build could delete it.
        is_users_copy = found == new and (known == USER_WRITTEN or _is_among(path, update.loaded))
        if is_users_copy or _is_among(path, update.originals):
            del files[name]
            digests[name] = known if found == known else USER_WRITTEN
        else:
            digests[name] = new
    files[ledger.name] = ledger.text(dict(sorted(digests.items())))

    stale = [
        name
        for name, known in earlier.items()
        if name not in files and name not in digests
        if digest_of(folder / name) == known and not _is_among(folder / name, update.originals)
    ]
    changes, notices = _changes(folder, files, earlier, update.backed_up)
    return _Plan(changes, stale, notices)


def _changes(
    folder: Path,
    files: Mapping[str, bytes],
    earlier: Mapping[str, str],
    backed_up: Mapping[str, str],
) -> tuple[dict[str, bytes], list[str]]:
    """What to write, the backups first, and a notice for each backup."""
    backups: dict[str, bytes] = {}
    changed: dict[str, bytes] = {}
    notices: list[str] = []
    foreign: set[str] = set()
    # A file that ucurve wrote here as an `OutputFile` is not in the ledger. It is not the user's
    # own either, so it gets a backup instead of stopping the build.
    single_outputs = recorded_digests(folder)
    for name, content in files.items():
        path = folder / name
        if obstacle := _obstacle(folder, name):
            foreign.add(str(obstacle))
            continue
        action = action_for(
            digest_of(path), digest(content), earlier.get(name), is_same_kind=name in single_outputs
        )
        if action is Disposal.LEAVE:
            continue
        if action is Disposal.REFUSE:
            foreign.add(str(path))
        elif action is Disposal.BACK_UP or name in backed_up:
            backup = backup_name(path)
            if not backup.exists():
                backups[backup.relative_to(folder).as_posix()] = path.read_bytes()
            if name in backed_up:
                notices.append(
                    f"{backed_up[name]} was about to be replaced; it is kept as {backup}"
                )
            else:
                notices.append(backup_notice(path, backup))
        changed[name] = content
    if foreign:
        raise UserError(
            f"the build would overwrite what ucurve did not write: {listed(sorted(foreign))}",
            hint="move that away, or choose another folder with -o",
        )
    return backups | changed, notices


def _obstacle(folder: Path, name: str) -> Path | None:
    """A file where `name` needs a folder, or a folder where it needs the file."""
    for parent in Path(name).parents:
        if (folder / parent).is_file():
            return folder / parent
    return folder / name if (folder / name).is_dir() else None


def _is_among(path: Path, others: Collection[Path]) -> bool:
    return any(is_same_file(path, other) for other in others)


def _carry_out(folder: Path, plan: _Plan) -> None:
    """Stage the changes, commit them, and move them into place."""
    staging = folder / _STAGING
    try:
        for name, content in {**plan.files, _STALE: json.dumps(plan.stale).encode()}.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
        os.replace(staging, folder / _READY)
        _finish_move(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        _finish_move(folder)  # again, in case Ctrl-C cut the first move short


def _finish_move(folder: Path) -> None:
    """Move the files of a committed transaction into place. The caller must hold the lock.

    The backups move first, and the manifest last.
    """
    ready = folder / _READY
    if not ready.is_dir():
        return
    if (ready / _STALE).exists():
        for name in filter(is_inside, json.loads((ready / _STALE).read_bytes())):
            (folder / name).unlink(missing_ok=True)
        (ready / _STALE).unlink()
    files = [path for path in ready.rglob("*") if path.is_file()]
    for path in sorted(files, key=lambda path: (path.suffix != ".bak", path.name == manifest.NAME)):
        destination = folder / path.relative_to(ready)
        destination.parent.mkdir(parents=True, exist_ok=True)
        move_into_place(path, destination)
    shutil.rmtree(ready)
