"""What `schedules.py` still calls."""

from pathlib import Path

from .outputs import update_file


def replace_file(path: Path, content: bytes, makes_folder: bool = False) -> None:
    update_file(path, lambda: content)
