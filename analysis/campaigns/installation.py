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
    "compiler",
    "diagnostics",
    "fields",
    "hardware",
    "isa",
    "language",
    "programs",
    "simulator",
)
_SUFFIXES = (".py", ".lark", ".uc", ".toml", ".json", ".v", ".vh")


class Installation(NamedTuple):
    code: str
    """A digest of ucurve's files. Its version number stays the same between releases."""
    or_tools: str

    def difference_from(self, expected: "Installation") -> str:
        if self.code != expected.code:
            return f"another ucurve: its code is {self.code[:12]}, and not {expected.code[:12]}"
        return f"another OR-Tools: {self.or_tools}, and not {expected.or_tools}"


@cache
def this_installation() -> Installation:
    """Found once: a process goes on with the code that it has loaded, even after an upgrade."""
    try:
        or_tools = version("ortools")
    except PackageNotFoundError:
        or_tools = "none"
    return Installation(code_digest(_ROOT), or_tools)


def code_digest(root: Path) -> str:
    """The same for a checkout and an installed copy, whatever their line ends."""
    paths = (path for package in _PACKAGES for path in (root / package).rglob("*"))
    files = {path.relative_to(root).as_posix(): path for path in paths if path.suffix in _SUFFIXES}
    digest = sha256()
    for name in sorted(files):
        content = files[name].read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name} {len(content)}\n".encode() + content)
    return digest.hexdigest()
