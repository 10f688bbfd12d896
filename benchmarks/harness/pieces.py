"""The pieces that benchmarks give, and their kinds."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ucurve.files.writing import move_into_place

ROOT = Path(__file__).resolve().parents[2]
KINDS = ("exact", "picture", "timed", "routed")
"""The kinds of piece, in the order in which they run."""


class Unavailable(Exception):
    """A tool or a data set is missing, so a piece stays as it is."""


@dataclass
class Options:
    jobs: int = 1
    """The processes for work that is not timed."""
    quick: bool = False
    """Whether timed pieces are only being tried out."""


options = Options()


@dataclass(frozen=True)
class Piece:
    name: str
    kind: str
    make: Callable[[], str]
    file: Path | None = None
    """The file that a picture piece writes. Such a piece has no marker in a page."""


def exact(function: Callable[[], str]) -> Piece:
    """Text that is the same on any computer."""
    return Piece(name_of(function), "exact", function)


def routed(function: Callable[[], str]) -> Piece:
    """Text that needs place and route."""
    return Piece(name_of(function), "routed", function)


def picture(file: str) -> Callable[[Callable[[Path], object]], Piece]:
    """A piece that is a file of the clone. The function writes it to the path that it is given.

    No test compares a picture, since its bytes depend on fonts and libraries.
    """

    def decorate(function: Callable[[Path], object]) -> Piece:
        def make() -> str:
            staged, final = ROOT / "build" / "bench" / Path(file).name, ROOT / file
            for path in (staged, final):
                path.parent.mkdir(parents=True, exist_ok=True)
            function(staged)
            move_into_place(staged, final)
            return file

        return Piece(name_of(function), "picture", make, ROOT / file)

    return decorate


def all_pieces() -> list[Piece]:
    names = [module.name for module in pkgutil.iter_modules([str(ROOT / "benchmarks")])]
    modules = [import_module(f"benchmarks.{name}") for name in names if name != "__main__"]
    found = {v.name: v for m in modules for v in vars(m).values() if isinstance(v, Piece)}
    return sorted(found.values(), key=lambda piece: KINDS.index(piece.kind))


def name_of(function: Callable[..., object]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
