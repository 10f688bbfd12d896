"""The kinds of error that the checker can act on, beyond showing them."""

from ..diagnostics import Span, UserError
from .types import Type


class UnknownName(UserError):
    """A name that is not declared. No earlier mistake can cause that, so it is always shown."""


class NotConstant(UserError):
    """A value that is needed at build time, but depends on the variables `names`.

    Unrolling a loop helps, if that makes those variables constants.
    """

    def __init__(self, message: str, span: Span, hint: str, names: set[str]) -> None:
        super().__init__(message, span, hint)
        self.names = names


class Mismatch(UserError):
    """A value of the wrong type. `types` are the one found and the one expected.

    `findings.py` uses the two types to infer the type of a variable whose first value is a literal.
    """

    def __init__(self, message: str, span: Span, hint: str, types: tuple[Type, Type]) -> None:
        super().__init__(message, span, hint)
        self.types = types


class UnsuitableCurve(UserError):
    """A `requires` that is false on this curve, so that another curve may do."""
