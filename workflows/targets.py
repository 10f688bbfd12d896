"""What `-t` may name: a built-in target, a target file, or a build folder."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..build_folder.loading import read_manifest
from ..diagnostics import Source
from ..files import NO_OVERLAY, Overlay, StrPath
from ..isa import Target, builtin_targets, load_target, restore_target


def find_target(
    name: StrPath | Target, overrides: Mapping[str, object] | None, overlay: Overlay = NO_OVERLAY
) -> Target:
    """The target that `-t` names, with the overrides of `-p`. A `Target` needs no file."""
    if isinstance(name, Target):
        return restore_target(name.table(), Source(name.name, ""), overrides)
    if os.fspath(name) not in builtin_targets() and os.path.isdir(name):
        manifest, source = read_manifest(Path(name))
        return restore_target(manifest.target, source, overrides)
    return load_target(os.fspath(name), overrides, overlay)
