"""The file that tells Make or Ninja what a build read."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..diagnostics import UserError, printable
from ..files.outputs import Notify, OutputFile, OutputKind

_HINT = "give --depfile a name of its own, such as rom.d"
_DEPFILE = OutputKind("depfile", rb"\A(?:[^\s:]|\\[ :])*manifest\.json [^\n]*: ?\\?\n", _HINT)
_INEXPRESSIBLE = re.compile(r"[\x00-\x1f;=|\\]|^~|[ &)]\Z|^\.[A-Z_]+\Z")
"""Make has no escape for these, or sees a home folder, a group, an archive or a special target."""


def write_depfile(
    path: Path,
    targets: Sequence[Path],
    inputs: Sequence[Path],
    other_outputs: Iterable[Path],
    notify: Notify,
) -> None:
    _require_free(path, inputs, [*targets, *other_outputs])
    made = set(map(os.path.realpath, targets))
    # A build may read its own manifest, which Make would take for a cycle; and a pipe has no age.
    needed = [p for p in inputs if os.path.isfile(p) and os.path.realpath(p) not in made]
    rule = " \\\n  ".join([" ".join(map(_target, targets)) + ":", *map(_escaped, needed)])
    empty_rules = "".join(f"{_target(each)}:\n" for each in needed)
    output = OutputFile(path, _DEPFILE, notify=notify)
    output.write(os.fsencode(f"{rule}\n\n{empty_rules}"), makes_folder=True)


def _require_free(path: Path, inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """The build's outputs need not exist yet, and the depfile may not take a folder's name."""
    place = _place(path)
    for verb, files in (("reads", inputs), ("writes", outputs)):
        for file in files:
            if place.is_relative_to(other := _place(file)) or other.is_relative_to(place):
                message = f"the depfile {path} would be in the way of {file}"
                raise UserError(f"{message}, which the build {verb}", hint=_HINT)


def _place(path: Path) -> Path:
    """In lower case, since some file systems ignore it."""
    return Path(os.path.realpath(path).lower())


def _escaped(path: Path) -> str:
    name = path.as_posix()
    if found := _INEXPRESSIBLE.search(name):
        message = f"Make cannot express the `{printable(found[0])}` in {printable(name)}"
        raise UserError(message, hint="rename it, or leave out --depfile")
    return re.sub(r"[ #:*?\[]", r"\\\g<0>", name).replace("$", "$$")


def _target(path: Path) -> str:
    """Only before the colon does `%` make a pattern."""
    return _escaped(path).replace("%", r"\%")
