"""The local names of a routine, and the definite-assignment analysis of its variables."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..diagnostics import Span, UserError
from . import tree as t
from .types import Compound, Point, Type

Path = tuple[int, ...]
"""The indexes that lead from a variable to one of its members."""


@dataclass
class Scope:
    """What is known of the local names at one point of a body."""

    bound: dict[str, t.Expression] = field(default_factory=dict[str, t.Expression])
    """Names that cannot be assigned: constants and loop variables."""
    types: dict[str, Type] = field(default_factory=dict[str, Type])
    """The type of each variable."""
    assigned: set[tuple[str, Path]] = field(default_factory=set[tuple[str, Path]])
    """The variables and members that surely have a value here. () is a whole variable."""
    partly_assigned: set[str] = field(default_factory=set[str])
    """Names that only some paths to here have assigned."""
    conflicts: dict[str, tuple[Type, Type]] = field(default_factory=dict[str, tuple[Type, Type]])
    """The names that two paths have assigned with different types, and those types."""

    def copy(self) -> Scope:
        return Scope(
            dict(self.bound),
            dict(self.types),
            set(self.assigned),
            set(self.partly_assigned),
            dict(self.conflicts),
        )

    def keep_only(self, names: set[str]) -> None:
        """Forgets all other variables."""
        self.types = {name: type for name, type in self.types.items() if name in names}
        self.assigned = {(name, path) for name, path in self.assigned if name in names}

    def holds(self, name: str, path: Path = ()) -> bool:
        """Whether a variable, or its member at `path`, is assigned on every path to here."""
        if any((name, path[:length]) in self.assigned for length in range(len(path) + 1)):
            return True
        type = self._type_at(name, path)
        if not isinstance(type, Compound) or not type.members:
            return False
        return all(self.holds(name, (*path, index)) for index in range(len(type.members)))

    def require(self, name: str, path: Path, span: Span) -> None:
        """Refuses a read of a variable or a member that may have no value."""
        if not self.holds(name, path):
            hint = "assign it on every path that leads here"
            raise UserError(f"`{self.first_gap(name, path)}` may have no value here", span, hint)

    def first_gap(self, name: str, path: Path = ()) -> str:
        """The name to report for a missing value.

        For a point of which only some coordinates are missing, that is the first of those, as in
        `P.Z`. Otherwise it is the variable's name.
        """
        type = self.types[name]
        if isinstance(type, Point) and len(path) <= 1:
            indexes = path or range(len(type.members))
            gaps = [index for index in indexes if not self.holds(name, (index,))]
            if len(gaps) < len(type.members):
                return f"{name}.{type.system.stored[gaps[0]].text}"
        return name

    def join(self, first: Scope, second: Scope) -> None:
        """Merges the scopes at the ends of two paths from here, such as the arms of an `if`.

        A variable counts as assigned afterwards only if both paths have assigned it, with one type.
        """
        self.partly_assigned |= first.partly_assigned | second.partly_assigned
        self.conflicts |= first.conflicts | second.conflicts
        for name in [*first.types, *second.types]:
            if first.types.get(name) == second.types.get(name):
                self.types[name] = first.types[name]
            else:
                self.partly_assigned.add(name)
                if name in first.types and name in second.types:
                    self.conflicts[name] = first.types[name], second.types[name]
        self.assigned = {
            (name, path)
            for name, path in first.assigned | second.assigned
            if name in self.types and first.holds(name, path) and second.holds(name, path)
        }

    def _type_at(self, name: str, path: Path) -> Type:
        type = self.types[name]
        for index in path:
            assert isinstance(type, Compound)
            type = type.members[index]
        return type


def place_of(value: t.Expression) -> t.Place | None:
    """The variable, or the member of one, that an expression names."""
    if isinstance(value, t.Variable):
        return t.Place(value.span, value.type, value)
    if isinstance(value, t.Apply) and value.operator is t.Operator.MEMBER:
        whole, index = value.operands
        if place := place_of(whole):
            return t.Place(value.span, value.type, place.variable, (*place.indexes, index))
    return None


def constant_path(place: t.Place) -> Path:
    """The indexes up to the first that is not known at build time."""
    path: list[int] = []
    for index in place.indexes:
        if not isinstance(index, t.Constant):
            break
        path.append(index.value)
    return tuple(path)
