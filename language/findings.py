"""Collects the errors of one routine's body, so that a user sees them all at once.

The errors also drive a simple type inference. After `count = 0`, the variable may be a field
element, a bit, a scalar or a residue. The checker guesses `field`. If `k[count]` then fails for
want of a scalar, that error gives a better guess, and `routines.py` checks the body again. Each
such check of the body is a *reading*.
"""

from dataclasses import dataclass, field

from ..diagnostics import UserError, limits
from . import syntax as s
from .failures import Mismatch, NotConstant, UnknownName, UnsuitableCurve
from .types import BIT, FIELD, INTEGER, Residue, Scalar, Type

_MOST_ERRORS = 50
_MOST_FAILURES = 500
"""A limit on all the errors, including the follow-on errors that are not shown."""


@dataclass
class Findings:
    """The errors of one reading of a body, and what they reveal of its variables' types."""

    guesses: dict[str, Type]
    """The types that an earlier reading found for variables that begin as a literal."""
    errors: list[UserError] = field(default_factory=list[UserError])
    literals: dict[str, Type] = field(default_factory=dict[str, Type])
    """The variables that began as a literal, and the type that each was given."""
    better_guesses: dict[str, Type] = field(default_factory=dict[str, Type])
    """The types that this reading's errors suggest for such variables, for the next reading."""
    suspects: set[str] = field(default_factory=set[str])
    """The variables whose types are made up, since the statements that assign them are faulty.

    An error in a statement that names one of these may be a follow-on error, and is not shown.
    """
    _failures: int = 0

    def type_for_literal(self, name: str) -> Type:
        """The type of a new variable whose first value is a literal: a guess, or else `field`."""
        self.literals[name] = self.guesses.get(name, FIELD)
        return self.literals[name]

    def add(self, error: UserError, statement: s.Node) -> None:
        """Records an error, unless it may follow from an earlier one."""
        if isinstance(error, limits.PastLimit):
            raise error
        uses = [node for node in s.expressions_in(statement) if isinstance(node, s.Name)]
        names = {use.text for use in uses}
        if isinstance(error, Mismatch):
            for use in uses:
                self._learn(use, error)
        is_certain = isinstance(error, UnknownName) or not names & self.suspects
        if is_certain and not any(_repeats(error, earlier) for earlier in self.errors):
            self.errors.append(error)
        self._failures += 1
        if len(self.errors) >= _MOST_ERRORS or self._failures >= _MOST_FAILURES:
            raise limits.PastLimit.of_all(self.errors or [error])

    def needs_constant(self, name: str, since: int) -> bool:
        """Whether one of `errors[since:]` needs that variable to be known at build time."""
        return any(isinstance(e, NotConstant) and name in e.names for e in self.errors[since:])

    def also_needs(self, bounds: set[str], name: str, since: int) -> None:
        """Adds the variables of a loop's `bounds` to the errors that need its counter's value.

        `name` is the counter. The loop cannot be unrolled while its bounds are variables, but
        unrolling an outer loop may make them constants. The added names tell that outer loop to
        try.
        """
        for error in self.errors[since:]:
            if isinstance(error, NotConstant) and name in error.names:
                error.names |= bounds

    def failure(self) -> UserError:
        """All the errors as one; or only the first, if that says that the curve is unsuitable."""
        first = self.errors[0]
        if len(self.errors) == 1 or isinstance(first, UnsuitableCurve):
            return first
        return UserError.of_all(self.errors)

    def _learn(self, use: s.Name, error: Mismatch) -> None:
        """Improves the guess for a variable that began as a literal, from a mismatch at a use.

        A guess only ever moves from `field` to `bit`, and from either to a scalar or a residue.
        """
        name, place = use.text, error.diagnostics[0].span
        found, expected = error.types
        current = self.literals.get(name)
        if current not in (FIELD, BIT) or not place or place.source is not use.span.source:
            return
        # The variable may be on either side of the mismatch: within the value that was found, or
        # the source of the type that was expected. `other` is the type on the opposite side.
        is_blamed = place.start <= use.span.start < place.end
        if is_blamed and current == found:
            other = expected
        elif current == expected and (not is_blamed or place == use.span):
            other = found
        else:
            return
        if isinstance(other, Scalar):
            self.better_guesses[name] = INTEGER
        elif isinstance(other, Residue):
            self.better_guesses[name] = other
        elif other is BIT:
            self.better_guesses.setdefault(name, BIT)


def _repeats(error: UserError, earlier: UserError) -> bool:
    """Whether an error adds nothing to an earlier one.

    An unknown name is reported once, however often it is used. The exception is an error with
    another hint, as when each hint shows its own line rewritten.
    """
    new, old = error.diagnostics[0], earlier.diagnostics[0]
    if isinstance(error, UnknownName):
        return (new.message, new.hint) == (old.message, old.hint)
    return new == old
