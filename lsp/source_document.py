"""An open `.uc` file."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ..diagnostics import Source, Span, UserError
from ..language import syntax as s
from ..language.modules import Module, prelude
from ..language.types import Point, Type
from . import completing
from .checking import check_file
from .document import Completion, Document
from .hovering import Describer, typed_nodes, variables_of
from .project import Project
from .renaming import places_to_rename
from .symbols import Occurrence, occurrences_in

_USE = re.compile(r'^[ \t]*use\b[^\n#]*?(?:"[^"\n]*"|library\.\w+)', re.M)


class SourceDocument(Document):
    """One version of a `.uc` file. Completion falls back on the `earlier` one's names."""

    def __init__(self, path: Path, project: Project, earlier: "SourceDocument | None") -> None:
        self.path = path
        self.project = project
        self.checked = checked = check_file(path, project)
        self.source = checked.module.source if checked.module else project.read(path)
        self.diagnostics = list(dict.fromkeys(d for e in checked.errors for d in e.diagnostics))
        empty = Module(Source("", ""), [], [], prelude())
        fallback = earlier._last_module if earlier else empty
        self._last_module: Module = checked.module or fallback
        self._variables: dict[str, dict[str, Type]] = dict(earlier._variables) if earlier else {}
        for each in checked.routines:
            self._variables[each.routine.name] = variables_of(each.routine)

    def definitions(self, offset: int) -> list[Span]:
        if module := self.checked.module:
            uses = zip(_USE.finditer(self.source.text), module.uses, strict=False)
            for line, used in uses:
                if line.start() <= offset <= line.end():
                    return [Span(used.source, 0, 0)]
        if not (occurrence := self._occurrence_at(offset)):
            return []
        return list(occurrence.symbol.declared_at) or self._on_the_curve(occurrence)

    def hover(self, offset: int) -> tuple[Span, str] | None:
        if not (occurrence := self._occurrence_at(offset)):
            return None
        text = self._describer.describe(occurrence)
        return (occurrence.span, text) if text else None

    def choices(self, offset: int) -> Iterable[Completion]:
        return completing.choices(self.source.text[:offset], self._last_module, self._variables)

    def renaming(self, offset: int, new_name: str) -> list[Span]:
        if not self.checked.module:
            raise UserError("mend the file's syntax errors first")
        if not (occurrence := self._occurrence_at(offset)):
            raise UserError("there is no name here that can be renamed")
        return places_to_rename(occurrence.symbol, self.path, new_name, self.project)

    @cached_property
    def _occurrences(self) -> list[Occurrence]:
        return occurrences_in(self.checked.module) if self.checked.module else []

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self.checked.routines)

    def _occurrence_at(self, offset: int) -> Occurrence | None:
        return next((x for x in self._occurrences if x.span.start <= offset <= x.span.end), None)

    def _on_the_curve(self, occurrence: Occurrence) -> list[Span]:
        """The declarations of a coordinate or a curve's constant, from the checked routines."""
        name, routines = occurrence.symbol.name, self.checked.routines
        own = [each for each in routines if each.subject.declaration is occurrence.owner]
        names: list[s.Name] = []
        for checked in own or routines[:1]:
            if occurrence.symbol.kind == "of the curve":
                items = [*checked.curve.definitions, *checked.subject.shape.items]
                names += [item.name for item in items if isinstance(item, s.Constant)]
                if name == "p":  # which a curve declares through its field
                    name = "field"
                continue
            whole = occurrence.whole
            base = Span(whole.source, whole.start, occurrence.span.start - 1)
            node = typed_nodes(checked.routine).get(base)
            if node and isinstance(node.type, Point):
                system = node.type.system
                names += [*system.stored, *(each.name for each in system.definitions)]
        return [each.span for each in names if each.text == name]
