"""Conditions, as reduced ordered binary decision diagrams (BDDs).

The variables of a diagram, its atoms, are terms that are 0 or 1, such as bits and comparisons. Two
conditions with the same truth table over their atoms are the same object. Nothing here looks into
an atom: that `x > 5` implies `x > 3` is for the prover to find.
"""

from collections.abc import Hashable
from typing import Any, TypeVar

from .terms import Condition, Decision, Term, depth_of

T = TypeVar("T", bound=Term)


class Logic:
    """Makes conditions, and owns the table in which all terms are hash-consed."""

    def __init__(self) -> None:
        self.all_terms: list[Term] = []
        """Every term, by its number."""
        self._known: dict[Hashable, Any] = {}
        """The unique table: each term, by the key of its normal form."""
        self._computed: dict[tuple[Condition, Condition, Condition], Condition] = {}
        """The results of `if_then_else`, by its operands."""

    def holds(self, atom: Term) -> Condition:
        """The condition that a term which is 0 or 1 is 1."""
        return self._node(atom, 1, 0)

    def negation(self, a: Condition) -> Condition:
        return self.if_then_else(a, 0, 1)

    def both(self, a: Condition, b: Condition) -> Condition:
        return self.if_then_else(a, b, 0)

    def either(self, a: Condition, b: Condition) -> Condition:
        return self.if_then_else(a, 1, b)

    def unless(self, a: Condition, b: Condition) -> Condition:
        """The condition `a and not b`."""
        return self.if_then_else(b, 0, a)

    def differ(self, a: Condition, b: Condition) -> Condition:
        """The condition `a xor b`."""
        return self.if_then_else(a, self.negation(b), b)

    def decided(self, condition: Condition, path: Condition) -> bool | None:
        """True if the path implies the condition, False if it excludes it, and otherwise None.

        Only the diagrams are compared. The solver is not asked.
        """
        if not isinstance(condition, Decision):
            return bool(condition)
        narrowed = self.both(condition, path)
        if narrowed == path:
            return True
        if not narrowed:
            return False
        return None

    def if_then_else(self, test: Condition, if_set: Condition, if_clear: Condition) -> Condition:
        """Shannon's expansion on the latest atom, from which all connectives are built."""
        if not isinstance(test, Decision):
            return if_set if test else if_clear
        if if_set == if_clear:
            return if_set
        if if_set == 1 and if_clear == 0:
            return test
        operands = test, if_set, if_clear
        if (result := self._computed.get(operands)) is None:
            atom = test.atom
            for other in (if_set, if_clear):
                if isinstance(other, Decision) and other.atom.number > atom.number:
                    atom = other.atom
            test_1, test_0 = _cofactors(test, atom)
            set_1, set_0 = _cofactors(if_set, atom)
            clear_1, clear_0 = _cofactors(if_clear, atom)
            high = self.if_then_else(test_1, set_1, clear_1)
            low = self.if_then_else(test_0, set_0, clear_0)
            result = self._node(atom, high, low)
            self._computed[operands] = result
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
        """Numbers a term that is not yet known, and enters it under the key."""
        term.number = len(self.all_terms)
        self.all_terms.append(term)
        self._known[key] = term
        return term


def _cofactors(condition: Condition, atom: Term) -> tuple[Condition, Condition]:
    """The condition where the atom is 1, and where it is 0. No later atom may occur in it."""
    if isinstance(condition, Decision) and condition.atom is atom:
        return condition.if_set, condition.if_clear
    return condition, condition
