"""What `-t` may name: a built-in target, a target file, or a build folder."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..diagnostics import Source
from ..isa import Target, builtin_targets, load_target, restore_target
from .loading import read_manifest
from .manifest import saved_target
from .names import StrPath


def find_target(name: StrPath | Target, overrides: Mapping[str, object] | None) -> Target:
    """A target that is loaded already needs no file, so it can go to another computer."""
    if isinstance(name, Target):
        return restore_target(name.table(), Source(name.name, ""), overrides)
    if os.fspath(name) not in builtin_targets() and os.path.isdir(name):
        return saved_target(*read_manifest(Path(name)), overrides)
    return load_target(os.fspath(name), overrides)
