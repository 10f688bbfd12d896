"""What a node of a cluster must have in common with the computer that asks it for work."""

from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

_ROOT = Path(__file__).parent.parent.parent
_PACKAGES = (
    "analysis",
    "api",
    "assembler",
    "build_folder",
    "compiler",
    "diagnostics",
    "fields",
    "files",
    "graphs",
    "hardware",
    "isa",
    "jobs",
    "language",
    "programs",
    "report",
    "simulator",
    "sweeps",
    "workflows",
)
"""Every package but the front ends, `cli` and `lsp`, which no worker runs."""
_SUFFIXES = (".py", ".lark", ".uc", ".toml", ".json", ".v", ".vh")


class Installation(NamedTuple):
    """The software on which a chunk's result depends."""

    code: str
    """A digest of ucurve's files. The version number would not show changes between releases."""
    or_tools: str
    """The version of OR-Tools."""

    def difference_from(self, expected: "Installation") -> str:
        if self.code != expected.code:
            return f"another ucurve: its code is {self.code[:12]}, and not {expected.code[:12]}"
        return f"another OR-Tools: {self.or_tools}, and not {expected.or_tools}"


@cache
def this_installation() -> Installation:
    """The installation that this process runs.

    It is found once, because a process keeps the code that it has loaded, even after an upgrade.
    """
    try:
        or_tools = version("ortools")
    except PackageNotFoundError:
        or_tools = "none"
    return Installation(code_digest(_ROOT), or_tools)


def code_digest(root: Path) -> str:
    """A digest of the code and data under `root`.

    A checkout and an installed copy have the same digest, whatever their line ends.
    """
    files: dict[str, Path] = {}
    for package in _PACKAGES:
        for path in (root / package).rglob("*"):
            if path.suffix in _SUFFIXES:
                files[path.relative_to(root).as_posix()] = path
    digest = sha256()
    for name in sorted(files):
        content = files[name].read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name} {len(content)}\n".encode() + content)
    return digest.hexdigest()
