"""The library, written in the language. The prelude is in scope everywhere."""

from pathlib import Path

FOLDER = Path(__file__).parent


def library_modules() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.uc"))}


def prelude_files() -> list[Path]:
    return sorted(FOLDER.glob("prelude/*.uc"))
