"""What the global names of a set of modules mean on one curve.

A declaration is checked when it is first used, and only once. So checking is recursive: an
expression names a formula, whose body has expressions. The checkers ask the abstract `Context`,
and `curve_context.py` closes the loop by handing each declaration to its checker.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from ..diagnostics import Span, UserError, did_you_mean, limits, listed
from ..fields import Field
from . import syntax as s
from . import tree as t
from .failures import UnknownName
from .modules import Module
from .points import BuildTimeInterpreter, CurvePoints
from .types import BIT, FIELD, INTEGER, Point, Tuple, Type
from .values import ValueBuilder

SIMPLE_TYPES: dict[str, Type] = {"field": FIELD, "bit": BIT, "scalar": INTEGER}
BUILT_IN_TYPES = (*SIMPLE_TYPES, "mod")

Checked = TypeVar("Checked")
OnShapes = TypeVar("OnShapes", s.Routine, s.Coordinates)
"""A declaration that may be written `on` certain shapes or curves."""

Settings = Mapping[str, s.Expression]
"""The values that `-D` gives the parameters."""


class Context(ABC):
    """Finds the constants, routines and types that names stand for, and caches them."""

    def __init__(
        self,
        modules: Sequence[Module],
        curve_name: str,
        shape: s.Shape,
        field: Field,
        settings: Settings,
    ) -> None:
        """`modules` begins with the main module."""
        self.curve_name = curve_name
        self.shape = shape
        self.values = ValueBuilder(field, lambda: BuildTimeInterpreter(field, self.points))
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
        """The error of each wrong declaration, so that it too is checked only once."""
        self._in_progress: list[s.Node] = []

    @abstractmethod
    def points(self) -> CurvePoints:
        """The curve's points and their group law."""

    @abstractmethod
    def evaluate(self, node: s.Expression) -> t.Expression:
        """Checks an expression that must be known at build time, and gives its value."""

    @abstractmethod
    def coordinates_of(self, point: t.Expression) -> dict[str, t.Expression]:
        """The stored coordinates of a point, and those that its system derives from them."""

    @abstractmethod
    def specialised(self, field: Field, *constants: tuple[str, Type, int]) -> Context:
        """A separate context over `field`, in which the curve's constants are only `p` and these.

        Some operations, such as `sqrt`, are formulas in the prelude that read constants which the
        checker must compute. Each constant is given as its name, its type and its value.
        """

    @abstractmethod
    def _check_routine(self, node: s.Routine) -> t.Routine: ...

    def call_of_prelude(self, name: str, span: Span, *arguments: t.Expression) -> t.Expression:
        """The result of calling the prelude's formula of that name, which has a single output."""
        found = (module.find(s.Routine, name) for module in self.modules[0].prelude)
        node = next(filter(None, found))
        routine = self.routine(node, node.name)
        call = t.Call(span, Tuple((routine.outputs[0].type,)), routine, arguments)
        return self.values.member(span, call, 0)

    def module_at(self, span: Span) -> Module:
        """The module whose names a span sees. A `-D` setting sees those of the main module."""
        return self._by_source.get(span.source, self.modules[0])

    def suits(self, declaration: s.Routine | s.Coordinates) -> bool:
        """Whether a declaration is written for this curve, for its shape, or for any curve."""
        names = {name.text for name in declaration.domain}
        return not names or self.curve_name in names or self.shape.name.text in names

    def constant(self, name: s.Name) -> t.Expression | None:
        """The value of a `const`, a `param` or a curve's constant; None for any other name."""
        node = self.module_at(name.span).find(s.Constant, name.text)
        # In `const a = 2 * a`, the second `a` is the curve's.
        if node is None or (node in self._in_progress and name.text in self.curve_constants):
            return self.curve_constants.get(name.text)
        if node not in self._constants:
            written = self._setting(node) if node.is_parameter else node.value
            self._constants[node] = self._guarded(node, name, lambda: self.evaluate(written))
            if node.is_parameter:
                self.parameters[name.text] = self._constants[node]
        return self._constants[node]

    def _setting(self, parameter: s.Constant) -> s.Expression:
        """The expression that `-D` gives a `param`, or else its default."""
        given = self.settings.get(parameter.name.text)
        if isinstance(given, s.Name) and given.text not in self.constant_names(given.span):
            known, place = self.constant_names(given.span), parameter.name.span
            hint = did_you_mean(given.text, known, f"see its declaration, at {place}")
            raise UserError(f"`{parameter.name.text}` cannot be `{given.text}`", given.span, hint)
        return given or parameter.value

    def constant_names(self, span: Span) -> list[str]:
        """The names of the constants that are visible at a span."""
        return [*self.curve_constants, *self.module_at(span).names(s.Constant)]

    def routine(self, node: s.Routine, wanted_by: s.Name) -> t.Routine:
        """The checked form of a routine. A recursion is blamed on the name `wanted_by`."""
        if node not in self._routines:
            self._routines[node] = self._guarded(node, wanted_by, lambda: self._check_routine(node))
        return self._routines[node]

    def declares_routine(self, name: s.Name) -> bool:
        return name.text in self.module_at(name.span).names(s.Routine)

    def routine_named(self, name: s.Name, builtins: Iterable[str]) -> t.Routine:
        """The routine that a call names. The hint for an unknown name may suggest `builtins`."""
        return self.routine(self._find(s.Routine, name, "formula", builtins), name)

    def point_type(self) -> Point:
        """The coordinates in which the shape's equation, laws and generators are written."""
        return self.point_type_named(self.shape.coordinates)

    def point_type_named(self, name: s.Name) -> Point:
        system = self._find(s.Coordinates, name, "type", BUILT_IN_TYPES)
        if not system.stored:
            raise UserError(f"`{name.text}` stores nothing", system.span, "name its coordinates")
        return Point(system)

    def _find(
        self, kind: type[OnShapes], name: s.Name, noun: str, builtins: Iterable[str]
    ) -> OnShapes:
        """The declaration of that name which suits the curve. An error calls it a `noun`."""
        module = self.module_at(name.span)
        if found := module.find(kind, name.text, self.suits):
            return found
        others = [other for other in module.visible(kind) if other.name.text == name.text]
        if not others:
            hint = did_you_mean(name.text, [*module.public_names(kind), *builtins])
            raise UnknownName(f"unknown {noun} `{name.text}`", name.span, hint)
        raise UserError(
            f"`{name.text}` is not defined on curve `{self.curve_name}` ({self.shape.name.text})",
            name.span,
            f"it is defined on {listed(on.text for other in others for on in other.domain)}",
        )

    def _guarded(self, node: s.Node, name: s.Name, check: Callable[[], Checked]) -> Checked:
        """Runs the check of a declaration, unless that is recursive, too deep or known to fail."""
        if node in self._in_progress:
            hint = "nothing may refer to itself, directly or not; write repetition as a loop"
            raise UserError(f"`{name.text}` depends on itself", name.span, hint)
        if len(self._in_progress) >= limits.NESTING:
            raise limits.too_deep(name.span)
        if node in self._failures:
            raise self._failures[node]
        self._in_progress.append(node)
        try:
            with limits.room_for_nesting(node.span):
                return check()
        except UserError as error:
            self._failures[node] = error
            raise
        finally:
            self._in_progress.pop()
