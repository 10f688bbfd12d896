"""The checker's errors that it can act on, beyond showing them."""

from ..diagnostics import Span, UserError
from .types import Type


class UnknownName(UserError):
    """No mistake in an earlier statement can be its cause, so it is always shown."""


class NotConstant(UserError):
    """A value is needed at build time. Unrolling a loop helps, if that makes `names` constants."""

    def __init__(self, message: str, span: Span, hint: str, names: set[str]) -> None:
        super().__init__(message, span, hint)
        self.names = names


class Mismatch(UserError):
    """Two types meet. That may show which type a variable needs that began as a literal."""

    def __init__(self, message: str, span: Span, hint: str, types: tuple[Type, Type]) -> None:
        super().__init__(message, span, hint)
        self.types = types


class UnsuitableCurve(UserError):
    """A `requires` is false on this curve, so another curve may do."""
