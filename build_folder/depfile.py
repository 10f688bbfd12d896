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
"""What Make cannot escape, or takes for a home folder, group, archive or special target."""


def write_depfile(
    path: Path,
    targets: Sequence[Path],
    inputs: Sequence[Path],
    other_outputs: Iterable[Path],
    notify: Notify,
) -> None:
    """Write the rule that `targets` depend on `inputs`.

    Each input also gets an empty rule, so that Make builds again if the input is deleted, and does
    not stop. `other_outputs` are the build's further files, whose names the depfile may not take.
    """
    _require_free(path, inputs, [*targets, *other_outputs])
    own_files = set(map(os.path.realpath, targets))
    # Leave out an input that is also a target, such as the manifest, which Make would take for a
    # cycle. Leave out pipes too, since their times say nothing about their content.
    needed = [p for p in inputs if os.path.isfile(p) and os.path.realpath(p) not in own_files]
    rule = " \\\n  ".join([" ".join(map(_target, targets)) + ":", *map(_escaped, needed)])
    empty_rules = "".join(f"{_target(each)}:\n" for each in needed)
    output = OutputFile(path, _DEPFILE, notify=notify)
    output.write(os.fsencode(f"{rule}\n\n{empty_rules}"), makes_folder=True)


def _require_free(path: Path, inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse a depfile whose path is, contains or lies under that of a file of the build.

    Paths are compared, and not files, because the outputs need not exist yet.
    """
    place = _canonical(path)
    for verb, files in (("reads", inputs), ("writes", outputs)):
        for file in files:
            other = _canonical(file)
            if place.is_relative_to(other) or other.is_relative_to(place):
                message = f"the depfile {path} would be in the way of {file}"
                raise UserError(f"{message}, which the build {verb}", hint=_HINT)


def _canonical(path: Path) -> Path:
    """The real path in lower case, since some file systems ignore case."""
    return Path(os.path.realpath(path).lower())


def _escaped(path: Path) -> str:
    name = path.as_posix()
    if found := _INEXPRESSIBLE.search(name):
        message = f"Make cannot express the `{printable(found[0])}` in {printable(name)}"
        raise UserError(message, hint="rename it, or leave out --depfile")
    return re.sub(r"[ #:*?\[]", r"\\\g<0>", name).replace("$", "$$")


def _target(path: Path) -> str:
    """A path escaped as a rule's target, where `%` would make a pattern."""
    return _escaped(path).replace("%", r"\%")
