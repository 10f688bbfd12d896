"""Finds what each name in a `.uc` file refers to, from its syntax alone.

So definitions and renaming work in a file that has type errors, and in arms that no build takes.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..diagnostics import Span
from ..language import syntax as s
from ..language.modules import Module

Kind = Literal["variable", "global", "coordinate", "of the curve"]
"""The kinds of symbol.

- `variable`: a port, a variable or a constant within a routine.
- `global`: a declaration at the top level of a file.
- `coordinate`: a name after a dot, or in a `coordinates` declaration.
- `of the curve`: a constant that a curve or a shape defines, such as `p` or `a`. Any name that is
  found nowhere else is taken to be one.
"""


@dataclass(frozen=True)
class SourceSymbol:
    """The thing that a name refers to."""

    kind: Kind
    name: str
    declared_at: tuple[Span, ...] = ()
    """The places of the name in its declarations.

    A formula may be declared once for each shape. The tuple is empty if the declaration cannot be
    found without knowing the curve.
    """
    declarations: tuple[s.Declaration, ...] = ()

    def is_same(self, other: "SourceSymbol") -> bool:
        """Whether both are declared at one place, even if they come from two readings of a file."""
        return not set(map(place_of, self.declared_at)).isdisjoint(map(place_of, other.declared_at))


class Occurrence(NamedTuple):
    """A name in the text, with the symbol that it refers to."""

    span: Span
    symbol: SourceSymbol
    owner: s.Declaration
    """The declaration that the name stands in."""
    whole: Span
    """The expression that the name ends: `P.X` for the `X`."""


def place_of(span: Span) -> tuple[str, int]:
    return os.path.realpath(span.source.path or span.source.name), span.start


def occurrences_in(module: Module) -> list[Occurrence]:
    """All the names in a module that refer to a symbol, in the order of the text."""
    found: list[Occurrence] = []
    for declaration in module.declarations:
        found += _Resolver(module, declaration).occurrences()
    return sorted(found, key=lambda occurrence: occurrence.span.start)


class _Resolver:
    """Resolves the names in one top-level declaration."""

    def __init__(self, module: Module, owner: s.Declaration) -> None:
        self._module = module
        self._owner = owner
        self._locals: dict[str, SourceSymbol] = {}
        self._found: list[Occurrence] = []

    def occurrences(self) -> list[Occurrence]:
        node = self._owner
        self._global(node.name, type(node))
        match node:
            case s.Constant():
                self._expressions([node.value, *node.alternatives])
            case s.Routine():
                self._routine(node)
            case s.Curve():
                self._global(node.shape, s.Shape)
                self._definitions(node.definitions, "of the curve")
            case s.Coordinates():
                self._domain(node.domain)
                for name in node.stored:
                    self._declare(name, "coordinate")
                self._definitions(node.definitions, "coordinate")
                self._expressions(node.relations)
            case s.Shape():
                self._shape(node)
        return self._found

    def _shape(self, node: s.Shape) -> None:
        self._global(node.coordinates, s.Coordinates)
        for name in node.parameters:
            self._declare(name, "of the curve")
        self._expressions(node.contract.requires)
        for item in node.items:
            if isinstance(item, s.Constant):
                self._definitions([item], "of the curve")
            elif isinstance(item, s.Routine):
                outer = dict(self._locals)
                self._routine(item)
                self._locals = outer
            elif item.name.text == "default" and isinstance(item.value, s.Name):
                self._global(item.value, s.Curve)
            else:
                self._expressions([item.value])

    def _definitions(self, definitions: Sequence[s.Constant], kind: Kind) -> None:
        for definition in definitions:
            self._expressions([definition.value])
            self._declare(definition.name, kind)

    def _routine(self, node: s.Routine) -> None:
        self._expressions([node.wipes])
        self._domain(node.domain)
        parameters = [*node.inputs, *node.outputs, *node.ghosts]
        for parameter in parameters:  # their types and defaults see no local name
            self._type(parameter.type)
            self._expressions([parameter.default] if parameter.default else [])
        for parameter in [*node.inputs, *node.ghosts]:
            self._declare(parameter.name)
        self._expressions([*node.contract.requires, *node.contract.accepts])
        for parameter in node.outputs:
            self._declare(parameter.name)
        self._expressions(node.contract.ensures)
        for ghost in node.ghosts:
            self._locals.pop(ghost.name.text, None)
        self._block(node.body)

    def _block(self, block: Sequence[s.Statement]) -> None:
        for node in block:
            match node:
                case s.Assign():
                    self._expressions([node.value])
                    for target in node.targets:
                        if isinstance(target, s.Name):
                            self._declare(target)
                        else:
                            self._expressions([target])
                case s.Declare():
                    self._type(node.type)
                    self._expressions([node.value] if node.value else [])
                    self._declare(node.name)
                case s.Constant():
                    self._definitions([node], "variable")
                case s.If():
                    self._expressions([node.condition])
                    self._block([*node.then, *node.otherwise])
                case s.For():
                    self._expressions([node.sequence])
                    self._declare(node.variable)
                    self._block(node.body)
                    self._locals.pop(node.variable.text, None)
                case s.While() | s.Ordered():
                    self._expressions(s.children(node))
                    self._block(node.body)
                case _:
                    self._expressions(s.children(node))

    def _type(self, node: s.Type) -> None:
        self._global(node.name, s.Coordinates)
        self._expressions(node.sizes)

    def _domain(self, names: Sequence[s.Name]) -> None:
        for name in names:
            if not self._global(name, s.Shape):
                self._global(name, s.Curve)

    def _expressions(self, roots: Iterable[s.Node]) -> None:
        for root in roots:
            for node in (root, *s.expressions_in(root)):
                self._resolve(node)

    def _resolve(self, node: s.Node) -> None:
        if isinstance(node, s.Call):
            self._global(node.callee, s.Routine)
        elif isinstance(node, s.Attribute):
            self._add(node.name, SourceSymbol("coordinate", node.name.text), node.span)
        elif isinstance(node, s.Name) and node.text in self._locals:
            self._add(node, self._locals[node.text])
        elif isinstance(node, s.Name) and not self._global(node, s.Constant):
            self._add(node, SourceSymbol("of the curve", node.text))

    def _declare(self, name: s.Name, kind: Kind = "variable") -> None:
        """Records a name as a local one. A name that is local already stays the same symbol."""
        symbol = self._locals.setdefault(name.text, SourceSymbol(kind, name.text, (_bare(name),)))
        self._add(name, symbol)

    def _global(self, name: s.Name, kind: type[s.Declaration]) -> bool:
        """Records a name as that of a declaration of this kind. False if there is none."""
        for scope in self._module.scopes:
            named = (each for module in scope for each in module.by_name.get(name.text, ()))
            if found := tuple(each for each in named if isinstance(each, kind)):
                places = tuple(each.name.span for each in found)
                self._add(name, SourceSymbol("global", name.text, places, found))
                return True
        return False

    def _add(self, name: s.Name, symbol: SourceSymbol, whole: Span | None = None) -> None:
        self._found.append(Occurrence(_bare(name), symbol, self._owner, whole or name.span))


def _bare(name: s.Name) -> Span:
    """A name's place, without any parentheses around it."""
    text = name.span.text
    word = text.strip("() \t\n")
    start = name.span.start + text.index(word)
    return Span(name.span.source, start, start + len(word))
