"""What the names of a set of modules mean on one curve. Each is checked when it is first used."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from ..diagnostics import Span, UserError, did_you_mean, limits, listed
from ..fields import Field
from . import syntax as s
from . import tree as t
from .expressions import ExpressionChecker
from .failures import UnknownName
from .modules import Module
from .points import BuildTimeInterpreter
from .routines import check_routine
from .scope import Scope
from .types import BIT, FIELD, INTEGER, Array, Point, Scalar, Tuple, Type, size_of
from .values import ValueBuilder

if TYPE_CHECKING:
    from .geometry import Geometry

_SIMPLE_TYPES: dict[str, Type] = {"field": FIELD, "bit": BIT, "scalar": INTEGER}
BUILT_IN_TYPES = (*_SIMPLE_TYPES, "mod")

Checked = TypeVar("Checked")
OnShapes = TypeVar("OnShapes", s.Routine, s.Coordinates)

Settings = Mapping[str, s.Expression]
"""What `-D` gives the parameters."""


class CurveContext:
    def __init__(
        self,
        modules: Sequence[Module],
        curve_name: str,
        shape: s.Shape,
        field: Field,
        settings: Settings,
    ) -> None:
        self.curve_name = curve_name
        self.shape = shape
        self.values = ValueBuilder(
            field, lambda: BuildTimeInterpreter(field, lambda: self.geometry)
        )
        self.values.refuses_multiples = not modules[0].is_copy
        self.curve_constants: dict[str, t.Expression] = {}
        self.parameters: dict[str, t.Expression] = {}
        """The value of each `param` that has been read."""
        self.modules = modules
        self.settings = settings
        self._by_source = {module.source: module for module in [*modules, *modules[0].prelude]}
        self._constants: dict[s.Constant, t.Expression] = {}
        self._routines: dict[s.Routine, t.Routine] = {}
        self._failures: dict[s.Node, UserError] = {}
        """A wrong declaration is checked once too, however many statements use it."""
        self._in_progress: list[s.Node] = []
        self._specialised: dict[object, CurveContext] = {}

    @cached_property
    def geometry(self) -> "Geometry":
        from .geometry import Geometry  # which needs this module

        return Geometry(self, self.values.field)

    def specialised(self, field: Field, *constants: tuple[str, Type, int]) -> "CurveContext":
        """A context for the formulas of the prelude that need these constants."""
        if (key := (field, constants)) not in self._specialised:
            context = CurveContext(self.modules, self.curve_name, self.shape, field, self.settings)
            for name, type, value in (("p", INTEGER, field.characteristic), *constants):
                context.curve_constants[name] = t.Constant(self.shape.span, type, value)
            self._specialised[key] = context
        return self._specialised[key]

    def call_of_prelude(self, name: str, span: Span, *arguments: t.Expression) -> t.Expression:
        """The one output of a formula that defines an operation of the language."""
        found = (module.find(s.Routine, name) for module in self.modules[0].prelude)
        node = next(filter(None, found))
        routine = self.routine(node, node.name)
        call = t.Call(span, Tuple((routine.outputs[0].type,)), routine, arguments)
        return self.values.member(span, call, 0)

    def module_at(self, span: Span) -> Module:
        return self._by_source.get(span.source, self.modules[0])

    def suits(self, declaration: s.Routine | s.Coordinates) -> bool:
        names = {name.text for name in declaration.domain}
        return not names or bool(names & {self.curve_name, self.shape.name.text})

    def evaluate(self, node: s.Expression) -> t.Expression:
        return ExpressionChecker(self, Scope()).constant(node)

    def constant(self, name: s.Name) -> t.Expression | None:
        node = self.module_at(name.span).find(s.Constant, name.text)
        if node is None or (node in self._in_progress and name.text in self.curve_constants):
            return self.curve_constants.get(name.text)
        if node not in self._constants:
            written = self._setting(node) if node.is_parameter else node.value
            self._constants[node] = self._once(node, name, lambda: self.evaluate(written))
            if node.is_parameter:
                self.parameters[name.text] = self._constants[node]
        return self._constants[node]

    def _setting(self, parameter: s.Constant) -> s.Expression:
        given = self.settings.get(parameter.name.text)
        if isinstance(given, s.Name) and given.text not in self.constant_names(given.span):
            known, place = self.constant_names(given.span), parameter.name.span
            hint = did_you_mean(given.text, known, f"see its declaration, at {place}")
            raise UserError(f"`{parameter.name.text}` cannot be `{given.text}`", given.span, hint)
        return given or parameter.value

    def constant_names(self, span: Span) -> list[str]:
        return [*self.curve_constants, *self.module_at(span).names(s.Constant)]

    def routine(self, node: s.Routine, wanted_by: s.Name) -> t.Routine:
        if node not in self._routines:
            self._routines[node] = self._once(node, wanted_by, lambda: check_routine(node, self))
        return self._routines[node]

    def declares_routine(self, name: s.Name) -> bool:
        return name.text in self.module_at(name.span).names(s.Routine)

    def routine_named(self, name: s.Name, builtins: Iterable[str]) -> t.Routine:
        return self.routine(self._find(s.Routine, name, "formula", builtins), name)

    def resolve_type(self, node: s.Type, checker: ExpressionChecker) -> Type:
        name, sizes = node.name, node.sizes
        if name.text == "mod" and name.text not in self.module_at(name.span).names(s.Coordinates):
            if not sizes:
                raise UserError("`mod` needs a modulus", node.span, "write it as in mod[n]")
            type, sizes = self.values.residues(checker.check(sizes[0])), sizes[1:]
        else:
            type = _SIMPLE_TYPES.get(name.text) or self._point(name)
        for written in sizes:
            size = checker.integer(written, "a width or a length")
            is_width = type == INTEGER
            most = limits.CONSTANT_BITS if is_width else limits.OPERATIONS // size_of(type)
            if not 1 <= size <= most:
                hint = f"it must lie between 1 and the limit of {most:,}"
                raise UserError("this size is out of range", written.span, hint)
            type = Scalar(size) if is_width else Array(type, size)
        return type

    def point_type(self) -> Point:
        """The coordinates in which the shape's equation, laws and generators are written."""
        return self._point(self.shape.coordinates)

    def coordinates_of(self, point: t.Expression) -> dict[str, t.Expression]:
        """The stored coordinates of a point, and those that its system derives from them."""
        assert isinstance(point.type, Point)
        system = point.type.system
        stored = enumerate(system.stored)
        scope = Scope({name.text: self.values.member(point.span, point, i) for i, name in stored})
        checker = ExpressionChecker(self, scope)
        for node in system.definitions:
            scope.bound[node.name.text] = self._once(
                system, node.name, lambda node=node: checker.typed(node.value, FIELD)
            )
        return scope.bound

    def _point(self, name: s.Name) -> Point:
        system = self._find(s.Coordinates, name, "type", BUILT_IN_TYPES)
        if not system.stored:
            raise UserError(f"`{name.text}` stores nothing", system.span, "name its coordinates")
        return Point(system)

    def _find(self, kind: type[OnShapes], name: s.Name, noun: str, more: Iterable[str]) -> OnShapes:
        module = self.module_at(name.span)
        if found := module.find(kind, name.text, self.suits):
            return found
        others = [other for other in module.visible(kind) if other.name.text == name.text]
        if not others:
            hint = did_you_mean(name.text, [*module.public_names(kind), *more])
            raise UnknownName(f"unknown {noun} `{name.text}`", name.span, hint)
        raise UserError(
            f"`{name.text}` is not defined on curve `{self.curve_name}` ({self.shape.name.text})",
            name.span,
            f"it is defined on {listed(on.text for other in others for on in other.domain)}",
        )

    def _once(self, node: s.Node, name: s.Name, check: Callable[[], Checked]) -> Checked:
        if node in self._in_progress:
            hint = "nothing may refer to itself, directly or not; write repetition as a loop"
            raise UserError(f"`{name.text}` depends on itself", name.span, hint)
        if len(self._in_progress) >= limits.NESTING:
            raise limits.too_deep(name.span)
        if node in self._failures:
            raise self._failures[node]
        self._in_progress.append(node)
        try:
            return check()
        except UserError as error:
            self._failures[node] = error
            raise
        finally:
            self._in_progress.pop()
