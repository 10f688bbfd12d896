"""Joins the lookup of global names in `context.py` to the checkers of their declarations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..fields import Field
from . import syntax as s
from . import tree as t
from .context import Context, Settings
from .expressions import ExpressionChecker
from .laws import ShapeLaws
from .modules import Module
from .routines import check_routine
from .scope import Scope
from .types import FIELD, INTEGER, Point, Type


class CurveContext(Context):
    """The checker for a set of modules on one curve."""

    def __init__(
        self,
        modules: Sequence[Module],
        curve_name: str,
        shape: s.Shape,
        field: Field,
        settings: Settings,
    ) -> None:
        super().__init__(modules, curve_name, shape, field, settings)
        self._laws = ShapeLaws(self, field)
        self._specialised: dict[object, CurveContext] = {}

    def points(self) -> ShapeLaws:
        return self._laws

    def evaluate(self, node: s.Expression) -> t.Expression:
        return ExpressionChecker(self, Scope()).constant(node)

    def coordinates_of(self, point: t.Expression) -> dict[str, t.Expression]:
        assert isinstance(point.type, Point)
        system, scope = point.type.system, Scope()
        for index, name in enumerate(system.stored):
            scope.bound[name.text] = self.values.member(point.span, point, index)
        checker = ExpressionChecker(self, scope)
        for node in system.definitions:
            check = partial(checker.typed, node.value, FIELD)
            scope.bound[node.name.text] = self._guarded(system, node.name, check)
        return scope.bound

    def specialised(self, field: Field, *constants: tuple[str, Type, int]) -> CurveContext:
        key = field, constants
        if key not in self._specialised:
            context = CurveContext(self.modules, self.curve_name, self.shape, field, self.settings)
            for name, type, value in (("p", INTEGER, field.characteristic), *constants):
                context.curve_constants[name] = t.Constant(self.shape.span, type, value)
            self._specialised[key] = context
        return self._specialised[key]

    def _check_routine(self, node: s.Routine) -> t.Routine:
        return check_routine(node, self)
