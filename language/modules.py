"""Loads source files with all that they use, and finds declarations by name."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from .. import programs
from ..diagnostics import Source, Span, UserError, did_you_mean, limits
from ..files import NO_OVERLAY, Overlay, read_source
from . import syntax as s
from .parser import parse_file

D = TypeVar("D", bound=s.Declaration)


@dataclass(eq=False)
class Module:
    """A parsed source file, with the modules that it uses."""

    source: Source
    declarations: list[s.Declaration]
    uses: list[Module]
    prelude: list[Module]
    is_copy: bool = False
    """Whether the file is a build folder's copy of a source.

    A copy has been built already, so `ValueBuilder.refuse_multiple` is not applied to it.
    """

    @cached_property
    def by_name(self) -> dict[str, list[s.Declaration]]:
        table: dict[str, list[s.Declaration]] = {}
        for declaration in self.declarations:
            table.setdefault(declaration.name.text, []).append(declaration)
        return table

    @cached_property
    def all_used(self) -> list[Module]:
        """The modules that this one uses, directly or not."""
        return list(dict.fromkeys(each for use in self.uses for each in (use, *use.all_used)))

    @cached_property
    def scopes(self) -> list[list[Module]]:
        """The module, then all that it uses, then the prelude. An earlier scope hides a later."""
        return [[self], self.all_used, self.prelude]

    def own(self, kind: type[D]) -> list[D]:
        """The declarations of one kind in this file."""
        return [declaration for declaration in self.declarations if isinstance(declaration, kind)]

    def visible(self, kind: type[D]) -> Iterator[D]:
        """The declarations of one kind in all its scopes, the nearest first."""
        for scope in self.scopes:
            for module in scope:
                yield from module.own(kind)

    def names(self, kind: type[s.Declaration]) -> list[str]:
        return [declaration.name.text for declaration in self.visible(kind)]

    def public_names(self, kind: type[s.Declaration]) -> list[str]:
        """The visible names that are fit to suggest: all that do not begin with `_`."""
        return [name for name in self.names(kind) if not name.startswith("_")]

    def find(self, kind: type[D], name: str, suits: Callable[[D], bool] = bool) -> D | None:
        """The declaration of that kind and name for which `suits` is true, from the nearest scope.

        Two such declarations in one scope are an error.
        """
        for scope in self.scopes:
            named = (found for module in scope for found in module.by_name.get(name, ()))
            match [found for found in named if isinstance(found, kind) and suits(found)]:
                case [only]:
                    return only
                case [first, second, *_]:
                    raise declared_twice(second.name, first.name)
        return None


def declared_twice(name: s.Name, first: s.Name) -> UserError:
    hint = f"the first is at {first.span}; rename one of them"
    return UserError(f"`{name.text}` is declared twice", name.span, hint)


@cache
def prelude() -> list[Module]:
    """The modules that are in scope everywhere."""
    return Loader([]).read_prelude(programs.prelude_files())


class Loader:
    """Reads and parses source files, each of them once."""

    def __init__(self, in_scope: list[Module] | None = None, overlay: Overlay = NO_OVERLAY) -> None:
        """`in_scope` replaces the prelude, and `overlay` has the texts of unsaved files."""
        self._overlay = overlay
        self.prelude = prelude() if in_scope is None else in_scope
        self.uses: dict[tuple[Source, str], Source] = {}
        """The file that each `use` of a path led to."""
        self._loaded: dict[str, Module] = {}
        self._loading: list[str] = []

    @property
    def modules(self) -> list[Module]:
        return list(self._loaded.values())

    def beginning_with(self, main: Module) -> list[Module]:
        """The loaded modules, with `main` first."""
        return [main, *(module for module in self.modules if module is not main)]

    def read_prelude(self, paths: Iterable[Path]) -> list[Module]:
        """Loads files as the prelude, which does not count among the loaded modules."""
        self.prelude += [self.file(path) for path in paths]
        self._loaded.clear()
        return self.prelude

    def library(self, name: str, wanted_at: Span | None = None) -> Module:
        modules = programs.library_modules()
        if name not in modules:
            raise UserError(f"the library has no `{name}`", wanted_at, did_you_mean(name, modules))
        return self.file(modules[name], wanted_at)

    def file(self, path: Path, wanted_at: Span | None = None) -> Module:
        source = self._read(path, wanted_at)
        identity = os.path.realpath(path)
        if identity in self._loading:
            hint = "move what the files share into a third one"
            raise UserError(f"{path} uses itself, directly or not", wanted_at, hint)
        if len(self._loading) > limits.INCLUDE_DEPTH:
            message = f"`use` is nested deeper than the limit of {limits.INCLUDE_DEPTH} files"
            raise UserError(message, wanted_at, "use the files side by side")
        if identity not in self._loaded:
            self._loading.append(identity)
            self._loaded[identity] = self._parse(
                Source(programs.library_name(path) or source.name, source.text, path)
            )
            self._loading.pop()
        return self._loaded[identity]

    def _read(self, path: Path, wanted_at: Span | None) -> Source:
        return read_source(path, wanted_at=wanted_at, overlay=self._overlay)

    def _path_of(self, use: s.Use, user: Source) -> Path:
        """The path that a `use` in the file `user` names."""
        assert user.path
        return user.path.parent / use.name.replace("\\", "/")

    def _parse(self, source: Source) -> Module:
        module = Module(source, [], [], self.prelude)
        for item in parse_file(source):
            if not isinstance(item, s.Use):
                module.declarations.append(item)
            elif item.from_library:
                module.uses.append(self.library(item.name, item.span))
            else:
                module.uses.append(self.file(self._path_of(item, source), item.span))
                self.uses[source, item.name] = module.uses[-1].source
        return module
