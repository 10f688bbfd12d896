"""Writes a single file whole or not at all, and only if it would change."""

import os
import shutil
from pathlib import Path

from ..diagnostics import UserError


def holds(path: Path, content: bytes | bytearray) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def replace_file(path: Path, content: bytes | bytearray, makes_folder: bool = False) -> None:
    try:
        final = Path(os.path.realpath(path))
        if holds(final, content):
            return
        if makes_folder:
            final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".ucurve-{os.urandom(6).hex()}")
        stream = draft.open("xb")
        try:
            with stream:
                stream.write(content)
            if final.exists():
                shutil.copymode(final, draft)
            os.replace(draft, final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}", hint="check its folder") from None
