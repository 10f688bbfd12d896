"""The files that an editor works on, and the target and curve that it has been told to use."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from ..diagnostics import Source, Span, UserError
from ..files import read_source
from ..isa import builtin_targets

SETTINGS_FILE = "ucurve.toml"


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The values that `build` takes as `-t` and `-c`. An empty one is not set."""

    target: str = ""
    curve: str = ""

    def seen_from(self, folder: Path) -> "Settings":
        """The settings with their paths taken as relative to a folder."""
        is_file = self.target and self.target.lower() not in builtin_targets()
        target = str(folder / self.target) if is_file else self.target
        curve = str(folder / self.curve) if Path(self.curve).suffix else self.curve
        return Settings(target, curve)


@dataclass(frozen=True)
class Project:
    """The folders of a workspace, with the editor's unsaved texts and its settings."""

    roots: tuple[Path, ...] = ()
    unsaved: Mapping[str, str] = field(default_factory=dict[str, str])
    """The text of each open file, by its POSIX path."""
    from_editor: Settings = field(default_factory=Settings)

    def read(self, path: Path) -> Source:
        return read_source(path, overlay=self.unsaved)

    def with_texts(self, texts: Mapping[Path, str]) -> "Project":
        """The project as it would be if these files had these texts."""
        changed = {path.as_posix(): text for path, text in texts.items()}
        return replace(self, unsaved={**self.unsaved, **changed})

    def settings_for(self, path: Path) -> Settings:
        """The settings of the nearest `ucurve.toml`, with the editor's for what that leaves out."""
        editor = self.from_editor.seen_from(self.roots[0] if self.roots else path.parent)
        for folder in path.parents:
            file = folder / SETTINGS_FILE
            if file.as_posix() in self.unsaved or os.path.isfile(file):
                own = settings_in(self.read(file)).seen_from(folder)
                return Settings(own.target or editor.target, own.curve or editor.curve)
        return editor

    def files(self, suffix: str) -> Iterator[Path]:
        """The open files and the project's, but not the copies in build folders."""
        found = {Path(name) for name in self.unsaved}
        for root in self.roots:
            for parent, folders, names in os.walk(root):
                if "manifest.json" in names and "sources" in folders:
                    folders.remove("sources")
                folders[:] = [name for name in folders if not name.startswith(".")]
                found |= {Path(parent, name) for name in names}
        return (path for path in sorted(found) if path.suffix.lower() == suffix)


def settings_in(source: Source) -> Settings:
    """Parses a `ucurve.toml`."""
    try:
        return msgspec.toml.decode(source.text.encode(errors="replace"), type=Settings)
    except msgspec.DecodeError as error:
        hint = 'write target = "microecc16", and if you like curve = "p256"'
        raise UserError(f"{SETTINGS_FILE}: {error}", Span(source, 0, 0), hint) from None
