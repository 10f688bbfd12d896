"""What contracts are evaluated over: numbers, terms or rational functions."""

from collections.abc import Sequence
from typing import Any, Protocol

from ...language.interpreter import Arithmetic


class Meaningless(Exception):
    """The contract says nothing about these inputs, as when an equation for them has no root."""


class Unsupported(Exception):
    """The contract is beyond what can be evaluated. The message says why."""


class Domain(Arithmetic, Protocol):
    """The arithmetic of field elements, with the roots and unknowns that contracts need besides."""

    def constant(self, value: Any) -> Any:
        """Converts a constant as the checker left it. On a generic curve it may be a fraction."""

    def is_zero(self, a: Any) -> bool: ...
    def square_root(self, a: Any, name: str) -> Any:
        """A square root of `a`, and the same one each time."""

    def free(self, name: str) -> Any:
        """An element about which nothing is assumed."""

    def root(self, coefficients: Sequence[Any], name: str, extend: bool = False) -> Any:
        """Any root of a polynomial, whose constant term comes first.

        With `extend`, a root from a larger field will do.
        """
