"""Conditions, as decision diagrams: two with the same truth table are the same object."""

from collections.abc import Hashable
from typing import Any, TypeVar

from .terms import Condition, Decision, Term, depth_of

T = TypeVar("T", bound=Term)


class Logic:
    def __init__(self) -> None:
        self.made: list[Term] = []
        """Every term, by its number."""
        self._known: dict[Hashable, Any] = {}
        self._decided: dict[tuple[Condition, Condition, Condition], Condition] = {}

    def holds(self, atom: Term) -> Condition:
        """The condition that a term which is 0 or 1 is 1."""
        return self._node(atom, 1, 0)

    def negation(self, a: Condition) -> Condition:
        return self.either_way(a, 0, 1)

    def both(self, a: Condition, b: Condition) -> Condition:
        return self.either_way(a, b, 0)

    def either(self, a: Condition, b: Condition) -> Condition:
        return self.either_way(a, 1, b)

    def unless(self, a: Condition, b: Condition) -> Condition:
        return self.either_way(b, 0, a)

    def differ(self, a: Condition, b: Condition) -> Condition:
        return self.either_way(a, self.negation(b), b)

    def decided(self, condition: Condition, path: Condition) -> bool | None:
        """Its truth, if that follows from `path` without a look into the atoms."""
        if not isinstance(condition, Decision):
            return bool(condition)
        narrowed = self.both(condition, path)
        return True if narrowed == path else None if narrowed else False

    def either_way(self, test: Condition, if_set: Condition, if_clear: Condition) -> Condition:
        if not isinstance(test, Decision):
            return if_set if test else if_clear
        if if_set == if_clear:
            return if_set
        if if_set == 1 and if_clear == 0:
            return test
        operands = test, if_set, if_clear
        if (result := self._decided.get(operands)) is None:
            atom = test.atom
            for other in (if_set, if_clear):
                if isinstance(other, Decision) and other.atom.number > atom.number:
                    atom = other.atom
            (t1, t0), (s1, s0), (c1, c0) = [_halves(operand, atom) for operand in operands]
            result = self._node(atom, self.either_way(t1, s1, c1), self.either_way(t0, s0, c0))
            self._decided[operands] = result
        return result

    def _node(self, atom: Term, if_set: Condition, if_clear: Condition) -> Condition:
        if if_set == if_clear:
            return if_set
        key = Decision, atom, if_set, if_clear
        if found := self._known.get(key):
            return found
        default = if_clear.default if isinstance(if_clear, Decision) else if_clear
        depth = 1 + max(depth_of(if_set), depth_of(if_clear))
        return self._new(key, Decision((0, 1), atom, if_set, if_clear, default, depth))

    def _new(self, key: Hashable, term: T) -> T:
        term.number = len(self.made)
        self.made.append(term)
        self._known[key] = term
        return term


def _halves(condition: Condition, atom: Term) -> tuple[Condition, Condition]:
    if isinstance(condition, Decision) and condition.atom is atom:
        return condition.if_set, condition.if_clear
    return condition, condition
