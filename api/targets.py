"""What `-t` may name: a built-in target, a target file, or a build folder."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..isa import Target, builtin_targets, load_target
from .manifest import saved_target
from .rom import StrPath, read_manifest


def find_target(name: StrPath, overrides: Mapping[str, object] | None) -> Target:
    if os.fspath(name) not in builtin_targets() and os.path.isdir(name):
        return saved_target(*read_manifest(Path(name)), overrides)
    return load_target(os.fspath(name), overrides)
