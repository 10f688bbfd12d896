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
    """The current value of each variable of one routine, whose name is `scope`.

    A value is an operand or a nested tuple of operands. Its parts are those operands in a flat
    list.
    """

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
        """Sets the variables from one flat list of all their parts."""
        remaining = iter(parts)
        for variable in variables:
            self.set(variable, assemble(variable.type, remaining))

    def read(self, variable: t.Variable) -> Any:
        """The value that an expression reads, whatever its type: a scalar may be read as wider."""
        known = self._values.get(variable.name)
        return known[1] if known else zero(variable.type)

    def is_set(self, variable: Declared) -> bool:
        """Whether a variable has a value.

        A value that is left over from an earlier variable with the same name but another type does
        not count.
        """
        return variable.name in self._values and self._values[variable.name][0] == variable.type

    def value(self, variable: Declared) -> Any:
        """A variable's value, or zeros if it is unset. The checker ensures that none is read."""
        return self._values[variable.name][1] if self.is_set(variable) else zero(variable.type)

    def parts(self, variables: Sequence[Declared]) -> list[Operand]:
        """The parts of all these variables, in one flat list."""
        return flatten(tuple(self.value(variable) for variable in variables))

    def assign(self, place: t.Place, before: Any, after: Any, recent: Sequence[Op]) -> None:
        """Changes the whole variable of a place from `before` to `after`, and names the new parts.

        `recent` are the operations of the assignment.
        """
        self.set(place.variable, after)
        parts = leaves(place.variable.type, place.variable.name)
        for (name, type), old, new in zip(parts, flatten(before), flatten(after), strict=True):
            if not place.indexes or new is not old:
                self._note_part(name, type, new, place.span, recent)

    def note(
        self, variables: Sequence[Declared], parts: Sequence[Operand], span: Span | None
    ) -> None:
        """Tells the debugger that `parts` hold these variables from here on.

        `span` is the place in the source that gives the names. It is None for an entry's inputs,
        whose names hold from the operations that define them.
        """
        recent = () if span else self._builder.ops
        names = [(leaf, span or v.span) for v in variables for leaf in leaves(v.type, v.name)]
        for ((name, type), at), part in zip(names, parts, strict=True):
            self._note_part(name, type, part, at, recent)

    def note_current(self, variables: Sequence[t.Variable], span: Span) -> None:
        """Tells the debugger of the values that the variables have now."""
        self.note(variables, self.parts(variables), span)

    def _note_part(
        self, name: str, type: types.Type, part: Operand, span: Span, recent: Sequence[Op]
    ) -> None:
        if not _is_user_name(name):
            return
        binding = Binding(self._scope, name, span)
        if isinstance(type, types.Residue) and self._modulus(type.modulus).radix != 1:
            binding = binding._replace(modulus=type.modulus)
        self._builder.name(part, (binding,), recent)


def fresh(variables: Sequence[Declared]) -> list[Value]:
    """A new value for each part of the variables, to be the parameters of a block."""
    return [Value(ir_type(type), name) for v in variables for name, type in leaves(v.type, v.name)]


def named(operand: Operand, name: str) -> Operand:
    """Gives the operand, after naming it if it is a value without a name."""
    if isinstance(operand, Value) and operand.name is None and _is_user_name(name):
        operand.name = name
    return operand


def _is_user_name(name: str) -> bool:
    """Whether the user wrote a name. Those that the checker invents have a space."""
    return " " not in name


def _part_names(variable: Declared) -> list[str]:
    return [name for name, _ in leaves(variable.type, variable.name)]
