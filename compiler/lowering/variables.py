"""The values that a routine's variables have at one point, and their names for the debugger."""

from collections.abc import Callable, Sequence
from typing import Any

from ...diagnostics import Span
from ...language import tree as t
from ...language import types
from ...language.types import assemble, flatten, leaves
from ..building import Builder
from ..ir import Binding, Modulus, Op, Operand, Value
from .values import ir_type, zero

Declared = t.Variable | t.Parameter


class Variables:
    """`scope` is the routine's name."""

    def __init__(self, builder: Builder, scope: str, modulus: Callable[[int], Modulus]) -> None:
        self._modulus = modulus
        self._builder = builder
        self._scope = scope
        self._values: dict[str, tuple[types.Type, Any]] = {}

    def copy(self) -> "Variables":
        twin = Variables(self._builder, self._scope, self._modulus)
        twin._values = dict(self._values)
        return twin

    def set(self, variable: Declared, value: Any) -> None:
        self._values[variable.name] = variable.type, value
        for name, part in zip(_part_names(variable), flatten(value), strict=True):
            named(part, name)

    def bind(self, variables: Sequence[Declared], parts: Sequence[Operand]) -> None:
        remaining = iter(parts)
        for variable in variables:
            self.set(variable, assemble(variable.type, remaining))

    def read(self, variable: t.Variable) -> Any:
        """An expression may read a scalar as a wider one, so here the type does not count."""
        known = self._values.get(variable.name)
        return known[1] if known else zero(variable.type)

    def is_set(self, variable: Declared) -> bool:
        """The name may be unset, or left over from a dead variable of another type."""
        return variable.name in self._values and self._values[variable.name][0] == variable.type

    def value(self, variable: Declared) -> Any:
        """The checker has shown that the zeros which stand in for an unset one are never read."""
        return self._values[variable.name][1] if self.is_set(variable) else zero(variable.type)

    def parts(self, variables: Sequence[Declared]) -> list[Operand]:
        return flatten(tuple(self.value(variable) for variable in variables))

    def assign(self, place: t.Place, before: Any, after: Any, made_by: Sequence[Op]) -> None:
        """Its whole variable was `before`. `made_by` are the statement's operations."""
        self.set(place.variable, after)
        parts = leaves(place.variable.type, place.variable.name)
        for leaf, old, new in zip(parts, flatten(before), flatten(after), strict=True):
            if not (place.indexes and new is old):
                self._note_part(*leaf, new, place.span, made_by)

    def note(
        self, variables: Sequence[Declared], parts: Sequence[Operand], span: Span | None
    ) -> None:
        """From here on the parts have those names: at `span`; or as inputs, from their making."""
        names = [(leaf, span or v.span) for v in variables for leaf in leaves(v.type, v.name)]
        for (leaf, at), part in zip(names, parts, strict=True):
            self._note_part(*leaf, part, at, made_by=() if span else self._builder.ops)

    def note_current(self, variables: Sequence[t.Variable], span: Span) -> None:
        self.note(variables, self.parts(variables), span)

    def _note_part(
        self, name: str, type: types.Type, part: Operand, span: Span, made_by: Sequence[Op]
    ) -> None:
        if not _is_users(name):
            return
        binding = Binding(self._scope, name, span)
        if isinstance(type, types.Residue) and self._modulus(type.modulus).radix != 1:
            binding = binding._replace(modulus=type.modulus)
        self._builder.name(part, (binding,), made_by)


def fresh(variables: Sequence[Declared]) -> list[Value]:
    return [Value(ir_type(type), name) for v in variables for name, type in leaves(v.type, v.name)]


def named(operand: Operand, name: str) -> Operand:
    if isinstance(operand, Value) and operand.name is None and _is_users(name):
        operand.name = name
    return operand


def _is_users(name: str) -> bool:
    """The names that the checker invents have a space, and mean nothing to the user."""
    return " " not in name


def _part_names(variable: Declared) -> list[str]:
    return [name for name, _ in leaves(variable.type, variable.name)]
