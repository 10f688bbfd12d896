"""Copies checked routines with other types in them."""

from functools import cache
from typing import Any

from msgspec.structs import replace

from . import tree as t
from .types import Array, Compound, Point, Tuple, Type


class Retyper:
    """Copies routines, each of them once, with their simple types replaced.

    A subclass says what becomes of simple types, of their values and of operations.
    """

    def __init__(self) -> None:
        self.routine = cache(self.routine)

    def routine(self, old: t.Routine) -> t.Routine:
        new = replace(old, **self._parts(old, "inputs", "outputs", "ghosts", "body"))
        new = replace(new, **self._parts(old, "requires", "ensures", "accepts"))
        calls = (node for node in t.descendants(new.body) if isinstance(node, t.Call | t.Lanes))
        callees = tuple(dict.fromkeys(call.routine for call in calls))
        depth = 1 + max((callee.depth for callee in callees), default=0)
        return replace(new, callees=callees, depth=depth)

    def _simple_type(self, type: Type) -> Type:
        raise NotImplementedError

    def _simple_value(self, type: Type, value: int) -> Any:
        return value

    def _operation(self, node: t.Apply) -> t.Expression | None:
        """The new form of an operation, or None if only its types change."""
        return None

    def _type(self, type: Type) -> Type:
        match type:
            case Point():
                return Point(type.system, self._simple_type(type.coordinate))
            case Array():
                return Array(self._type(type.member), type.length)
            case Tuple():
                return Tuple(tuple(map(self._type, type.members)))
            case _:
                return self._simple_type(type)

    def _value(self, type: Type, value: Any) -> Any:
        if isinstance(type, Compound):
            return tuple(map(self._value, type.members, value))
        return self._simple_value(type, value)

    def _rewritten(self, item: Any) -> Any:
        """The copy of any part of a routine: a node, a list or tuple of them, or a plain value."""
        match item:
            case t.Routine():
                return self.routine(item)
            case t.Constant():
                value = self._value(item.type, item.value)
                return t.Constant(item.span, self._type(item.type), value)
            case t.Parameter():
                default = None if item.default is None else self._value(item.type, item.default)
                return replace(item, type=self._type(item.type), default=default)
            case t.Apply() if (operation := self._operation(item)) is not None:
                return operation
            case t.Node():
                return replace(item, **self._parts(item, *item.__struct_fields__))
            case list():
                return [self._rewritten(each) for each in item]
            case tuple():
                return tuple(self._rewritten(each) for each in item)
            case _:
                return item

    def _parts(self, node: t.Node, *names: str) -> dict[str, Any]:
        """The copies of the named fields of a node."""
        parts: dict[str, Any] = {}
        for name in names:
            if name == "type":
                parts[name] = self._type(getattr(node, name))
            elif name != "span":
                parts[name] = self._rewritten(getattr(node, name))
        return parts
