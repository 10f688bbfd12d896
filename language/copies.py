"""Loads programs from a build folder's copies of their files, and reads no other file.

The library and the prelude come from the copies too, so a ROM is judged by the sources that it was
built from, whatever has changed since.
"""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..diagnostics import Source, Span, UserError, limits
from . import syntax as s
from .curves import make_curve
from .frontend import Program, checked_routine, parameter_settings, with_machine_forms
from .modules import Loader, Module, prelude
from .parser import parse_file

_REBUILD = "restore the folder's sources, or build again"


def programs_from_copies(
    copies: Mapping[str, Source],
    uses: Mapping[str, Mapping[str, str]],
    root: str,
    main_file: str,
    curve: tuple[str, str],
    names: Sequence[str],
    parameters: Mapping[str, str],
) -> list[Program]:
    """Checks the programs and formulas called `names`, and leaves out any other name.

    `copies` are keyed by paths that begin with `root`. `uses` gives, for each copy, the copy that
    each of its `use`s of a path stands for. `curve` is the file that declares the curve, and its
    name.
    """
    with limits.room_for_nesting():
        loader = _CopyLoader(copies, uses, root)
        curve_file, curve_name = curve
        main, home = loader.file(Path(main_file)), loader.file(Path(curve_file))
        if not (declaration := home.find(s.Curve, curve_name)):
            raise UserError(f"the curve `{curve_name}` is gone", Span(home.source, 0, 0), _REBUILD)
        modules = loader.beginning_with(main)
        chosen = make_curve(declaration, modules, parameter_settings(modules, parameters))
        found = [[r for r in main.visible(s.Routine) if r.name.text == name] for name in names]
        routines = [checked_routine(main, each, chosen) for each in found if each]
        pairs = with_machine_forms(routines, chosen)
    return [
        Program(routine, written, chosen, sources=[], parameters={}, on_other_curves=[], uses={})
        for routine, written in pairs
    ]


def shape_in_copies(copies: Mapping[str, Source], file: str, curve: str) -> str:
    """The name of the shape on which a copied file declares a curve."""
    declarations = parse_file(copies[file]) if file in copies else []
    for declaration in declarations:
        if isinstance(declaration, s.Curve) and declaration.name.text == curve:
            return declaration.shape.text
    raise UserError(f"the curve `{curve}` is gone", hint=_REBUILD)


class _CopyLoader(Loader):
    """A loader whose files are the copies. It parses their prelude only if that differs."""

    def __init__(
        self, copies: Mapping[str, Source], uses: Mapping[str, Mapping[str, str]], root: str
    ) -> None:
        self._copies = copies
        self._stands_for = uses
        self._library = f"{root}/library"
        own = sorted(name for name in copies if name.startswith(f"{self._library}/prelude/"))
        is_usual = [copies[name].text for name in own] == [m.source.text for m in prelude()]
        super().__init__(None if is_usual else [])
        self._prelude_files: dict[str, Module] = {}
        if not is_usual:
            self.read_prelude(map(Path, own))
        self._prelude_files = dict(zip(own, self.prelude, strict=True))

    def library(self, name: str, wanted_at: Span | None = None) -> Module:
        return self.file(Path(f"{self._library}/{name}.uc"), wanted_at)

    def file(self, path: Path, wanted_at: Span | None = None) -> Module:
        name = posixpath.normpath(path.as_posix())
        return self._prelude_files.get(name) or super().file(Path(name), wanted_at)

    def _parse(self, source: Source) -> Module:
        return replace(super()._parse(source), is_copy=True)

    def _path_of(self, use: s.Use, user: Source) -> Path:
        copy = self._stands_for.get(user.name, {}).get(use.name)
        return Path(copy) if copy else super()._path_of(use, user)

    def _read(self, path: Path, wanted_at: Span | None) -> Source:
        if (name := path.as_posix()) not in self._copies:
            raise UserError(f"the build folder has no {name}", wanted_at, _REBUILD)
        return Source(name, self._copies[name].text)
