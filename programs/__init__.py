"""The library, written in the language. The prelude is in scope everywhere."""

from pathlib import Path

FOLDER = Path(__file__).parent


def library_modules() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.uc"))}


def prelude_files() -> list[Path]:
    return sorted(FOLDER.glob("prelude/*.uc"))


def schedule_files() -> list[Path]:
    return sorted(FOLDER.glob("schedules/*.json"))


def library_name(path: Path) -> str | None:
    """How a file of the library is called in messages and build folders."""
    if not path.is_relative_to(FOLDER):
        return None
    return f"library/{path.relative_to(FOLDER).as_posix()}"
