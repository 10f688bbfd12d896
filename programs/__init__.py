"""The library of `.uc` programs, and the functions that find its files.

A source reaches a module here with `use library.NAME`. The files in `prelude/` declare the shapes,
coordinates and curves, and are in scope everywhere. `schedules/` has stored schedules for Kummer
programs.
"""

from pathlib import Path

FOLDER = Path(__file__).parent


def library_modules() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.uc"))}


def prelude_files() -> list[Path]:
    return sorted(FOLDER.glob("prelude/*.uc"))


def schedule_files() -> list[Path]:
    return sorted(FOLDER.glob("schedules/*.json"))


def library_name(path: Path) -> str | None:
    """The name of a library file in messages and build folders; None for any other file."""
    if not path.is_relative_to(FOLDER):
        return None
    return f"library/{path.relative_to(FOLDER).as_posix()}"
