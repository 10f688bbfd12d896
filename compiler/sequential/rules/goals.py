"""The operations that the compiler needs, and what a rule for each must compute.

The inputs are x, y and z, and c is a condition. The result is r, and a swap's second is s.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ....fields import Field
from ....isa import SequentialTarget
from ....isa.sequential.expressions import (
    Expression,
    Tolerance,
    WordOperator,
    apply,
    constant,
    negation,
    nonzero,
    truncated,
    variable,
)
from ....isa.sequential.meaning import TAKEN
from ...ir import Kind
from ...operations import BIT, BOOLEAN, EQUAL, GREATER, NONZERO, UNREDUCED, fixed_bit, position_of

Pattern = str | int | tuple[Kind, "Pattern", "Pattern"]
"""An input, a constant, or an operation of the IR on two patterns."""

_PRODUCT: Pattern = Kind.MUL, "x", "y"
ARITHMETIC: dict[str, Pattern] = {
    "field.add": (Kind.ADD, "x", "y"),
    "field.sub": (Kind.SUB, "x", "y"),
    "field.mul": _PRODUCT,
    "field.square": (Kind.MUL, "x", "x"),
    "field.double": (Kind.ADD, "x", "x"),
    "field.negate": (Kind.SUB, 0, "x"),
    "field.muladd": (Kind.ADD, _PRODUCT, "z"),
    "field.mulsub": (Kind.SUB, _PRODUCT, "z"),
    "field.submul": (Kind.SUB, "z", _PRODUCT),
    "field.addmul": (Kind.MUL, (Kind.ADD, "x", "y"), "z"),
    "integer.add": (Kind.ADD, "x", "y"),
    "integer.sub": (Kind.SUB, "x", "y"),
    "integer.mul": _PRODUCT,
    "integer.xor": (Kind.WORD_XOR, "x", "y"),
    "integer.double": (Kind.ADD, "x", "x"),
    "integer.increment": (Kind.ADD, "x", 1),
    "integer.decrement": (Kind.SUB, "x", 1),
}
CONVERT = "field.convert"
"""A product whose x may be any number that fits a slot, even beyond the modulus. With y = R^2, it
converts such a number to Montgomery form."""

_IN_FIELD = {
    Kind.ADD: WordOperator.SUM,
    Kind.SUB: WordOperator.DIFFERENCE,
    Kind.MUL: WordOperator.PRODUCT,
}
_ON_INTEGERS = {
    Kind.ADD: WordOperator.ADD,
    Kind.SUB: WordOperator.SUBTRACT,
    Kind.MUL: WordOperator.MULTIPLY,
    Kind.WORD_XOR: WordOperator.XOR,
}


def in_register(name: str) -> str:
    """The name in rules of one of the core's own registers: `[flag]` for the register `flag`.

    For a flag, this is also the name of the form of a condition that lies in it.
    """
    return f"[{name}]"


def is_flag(form: str) -> bool:
    return form.startswith("[")


class Goal(NamedTuple):
    """The specification of an operation: its inputs, and the expression for each result."""

    name: str
    inputs: tuple[Expression, ...]
    """Variables, whose bounds are those for which a rule must be right."""
    expected: tuple[tuple[str, Expression], ...]
    """What each result must be. A result is r, s, a flag, or `TAKEN`."""
    carrier: str = BOOLEAN
    """How the result r encodes a condition: by being nonzero (`NONZERO`), or in its bit 0. With
    `BOOLEAN`, which also serves goals that are no test, all of r must be as expected."""
    modulus: int | None = None
    """The modulus of the goal's arithmetic, or None for the field's own."""

    def seen_in(self, result: Expression) -> Expression:
        """The part of a rule's result that must be as expected."""
        if self.carrier == NONZERO:
            return nonzero(result)
        if self.carrier == fixed_bit(0):
            return apply(WordOperator.BIT, result, constant(0))
        return result


class Goals:
    """The goals of one target in one field."""

    def __init__(self, target: SequentialTarget, field: Field) -> None:
        self._target = target
        self._size = field.size
        self.word = (1 << target.slot_bits) - 1
        """The greatest number that a slot holds."""
        self.element = field.size - 1
        """The greatest element of the field."""
        self.arithmetic = cache(self.arithmetic)

    def arithmetic(self, name: str, modulus: int | None = None) -> Goal:
        """The goal for `CONVERT` or a name in `ARITHMETIC`.

        With a `modulus`, an operation of the field works on residues instead.
        """
        in_field, size = name.startswith("field."), modulus or self._size
        variables: dict[str, Expression] = {}

        def expression(pattern: Pattern) -> Expression:
            if isinstance(pattern, int):
                return constant(pattern)
            if isinstance(pattern, str):
                is_wide = not in_field or (name, pattern) == (CONVERT, "x")
                high = self.word if is_wide else size - 1
                return variables.setdefault(pattern, variable(pattern, high))
            kind, a, b = pattern[0], expression(pattern[1]), expression(pattern[2])
            if in_field:
                # The goal is the exact operation, which requires no operand to be reduced.
                ideal = Tolerance(0, self.word, names_modulus=bool(modulus))
                return apply(_IN_FIELD[kind], a, b, constant(size), detail=ideal)
            return truncated(apply(_ON_INTEGERS[kind], a, b), self._target.slot_bits)

        result = expression(_PRODUCT if name == CONVERT else ARITHMETIC[name])
        inputs, expected = tuple(variables.values()), (("r", result),)
        if modulus:  # a target's own `rules` are for the field
            return Goal(f"{name} on residues", inputs, expected, modulus=modulus)
        return Goal(name, inputs, expected)

    def copy(self, high: int) -> Goal:
        """The goal of copying any x up to `high`."""
        x = variable("x", high)
        return Goal("copy", (x,), (("r", x),))

    def zero(self, high: int | None) -> Goal:
        """The goal of making 0 from any x up to `high`; or from no input, if `high` is None."""
        inputs = () if high is None else (variable("x", high),)
        return Goal("zero", inputs, (("r", constant(0)),))

    def condition(self, form: str, name: str = "x") -> tuple[tuple[Expression, ...], Expression]:
        """The inputs of a condition in that form, and the expression for its value, 0 or 1.

        `name` is the name of the first input.
        """
        if is_flag(form):
            return (), variable(form, 1)
        x, y = variable(name, 1 if form == BOOLEAN else self.word), variable("y", self.word)
        if form == EQUAL:
            return (x, y), apply(WordOperator.EQUAL, x, y)
        if form == GREATER:
            return (x, y), apply(WordOperator.GREATER, x, y)
        if form == BIT:
            y = variable("y", self._target.slot_bits - 1)
            return (x, y), apply(WordOperator.BIT, x, y)
        if (position := position_of(form)) is not None:
            return (x,), apply(WordOperator.BIT, x, constant(position))
        if form == UNREDUCED:
            return (x,), apply(WordOperator.GREATER, x, constant(self.element))
        return (x,), nonzero(x)

    def test(self, form: str, carrier: str, truth: bool) -> Goal:
        """The goal of turning a condition into the form `carrier`; negated, unless `truth`."""
        inputs, bit = self.condition(form)
        expected = bit if truth else negation(bit)
        if is_flag(carrier):
            return Goal(form, inputs, ((carrier, expected),))
        return Goal(form, inputs, (("r", expected),), carrier)

    def branch(self, form: str, truth: bool) -> Goal:
        """The goal of jumping just when a condition equals `truth`."""
        inputs, bit = self.condition(form)
        return Goal("branch", inputs, ((TAKEN, bit if truth else negation(bit)),))

    def always(self) -> Goal:
        """The goal of jumping unconditionally."""
        return Goal("jump", (), ((TAKEN, constant(1)),))

    def choice(self, name: str, carrier: str, high: int) -> Goal:
        """The goal for `select` or `swap`, on values up to `high`.

        `select` gives x if c holds, and else y. `swap` gives y and x if c holds, and else x and y.
        """
        inputs, bit = self.condition(carrier, "c")
        x, y = variable("x", high), variable("y", high)
        chosen, other = apply(WordOperator.SELECT, bit, x, y), apply(WordOperator.SELECT, bit, y, x)
        expected: Mapping[str, Expression] = {"r": chosen}
        if name == "swap":
            expected = {"r": other, "s": chosen}
        return Goal(name, (*inputs, x, y), tuple(expected.items()))
