"""Builds checked expressions: folds constants, and converts values to the types they must have."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count

from msgspec.structs import replace

from ..diagnostics import Span, UserError, brief, limits, parse_integer, plural
from ..fields import BinaryField, Field, square_root
from . import tree as t
from .chains import ChainBuilder
from .failures import Mismatch, NotConstant
from .interpreter import Interpreter
from .numbers import known
from .tree import Expression, Operator
from .types import (
    BIT,
    FIELD,
    GROUP,
    INTEGER,
    NUMBER,
    Array,
    Compound,
    Point,
    Residue,
    Scalar,
    Tuple,
    Type,
)

_RING_OPERATORS = (Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY)


class ValueBuilder:
    """Makes the nodes of checked expressions for one field, folded where they are constant."""

    def __init__(self, field: Field, new_interpreter: Callable[[], Interpreter]) -> None:
        self.field = field
        self._new_interpreter = new_interpreter
        self._temporaries = count(1)
        self.refuses_multiples = True
        """Whether `refuse_multiple` is in force. It is not for the sources in a build folder."""

    def apply(
        self, span: Span, type: Type, operator: Operator, *operands: Expression
    ) -> Expression:
        """An operation, folded if its operands are constants and no group element is involved."""
        node = t.Apply(span, type, operator, operands)
        speaks_of_group = type is GROUP or any(operand.type is GROUP for operand in operands)
        if speaks_of_group or not all(isinstance(operand, t.Constant) for operand in operands):
            return node
        return self.fold(node)

    def fold(self, expression: Expression) -> t.Constant:
        """The constant that an expression without variables evaluates to."""
        value = self._new_interpreter().constant(expression)
        return t.Constant(expression.span, expression.type, value)

    def named(self, expression: Expression) -> Expression:
        """The value of a `const`. On a generic curve, an override may leave the value symbolic."""
        return self.fold(expression)

    def root(self, span: Span, square: Expression) -> Expression:
        """The square root of a constant."""
        root = square_root(self.field, self.fold(square).value)
        if root is None:
            hint = "it is not a square in this curve's field; choose another curve"
            raise UserError("this constant has no square root", square.span, hint)
        return t.Constant(span, FIELD, root)

    def gather(self, span: Span, type: Compound, members: Sequence[Expression]) -> Expression:
        """A compound value from its members."""
        return self.apply(span, type, Operator.GATHER, *members)

    def member(self, span: Span, whole: Expression, index: int) -> Expression:
        assert isinstance(whole.type, Compound)
        if has_numbers(whole) and isinstance(whole, t.Apply):
            is_constant = all(isinstance(each, t.Constant | t.Number) for each in whole.operands)
            if whole.operator is Operator.GATHER and is_constant:
                return whole.operands[index]
            return self.member(span, self.settle(whole), index)
        type = whole.type.members[index]
        return self.apply(span, type, Operator.MEMBER, whole, integer(span, index))

    def sharing(self, value: Expression, build: Callable[[Expression], Expression]) -> Expression:
        """The expression `build(value)`, in which `value` is evaluated only once."""
        if isinstance(value, t.Constant | t.Variable):
            return build(value)
        variable = self.temporary(value)
        body = build(variable)
        return t.Let(value.span, body.type, (t.Binding(value.span, variable, value),), body)

    def temporary(self, value: Expression) -> t.Variable:
        """A new variable to hold `value`. No name in a source has a space, so none clashes."""
        return t.Variable(value.span, value.type, f"value {next(self._temporaries)}")

    def below(self, value: Expression, limit: int, type: Type) -> Expression:
        """An integer as a value of `type`, with a check that it lies in [0, limit)."""
        return self.apply(value.span, type, Operator.BELOW, value, integer(value.span, limit))

    def settle(self, value: Expression) -> Expression:
        """The value with its untyped literals made field elements, which is their default."""
        return self.coerce(value, settled(value.type))

    def residues(self, modulus: Expression) -> Residue:
        """The type `mod[modulus]`."""
        number = self.constant_integer(modulus, "a modulus")
        if number % 2 == 0 or not 3 <= number < 1 << limits.FIELD_BITS:
            hint = f"it must be odd, and lie between 3 and 2^{limits.FIELD_BITS}; `%` takes any"
            raise UserError(f"`mod` cannot take the modulus {brief(number)}", modulus.span, hint)
        return Residue(number, modulus.span.one_line)

    def constant_integer(self, value: Expression, what: str) -> int:
        """The value of an integer that must be known at build time. An error calls it `what`."""
        if isinstance(value, t.Number):
            return known(value.integer)
        if isinstance(value, t.Constant) and isinstance(value.type, Scalar):
            return value.value
        hint = "use a literal, or a `const` or `param` that holds an integer"
        message = f"{what} must be an integer known at build time"
        raise NotConstant(message, value.span, hint, t.names_in(value))

    def refuse_multiple(self, factor: Expression) -> None:
        """Refuses a decimal factor other than 0 and 1 in GF(2^m), where it has two readings.

        A paper's 3x is x + x + x, but the literal 3 is the polynomial z + 1.
        """
        if not (self.refuses_multiples and isinstance(self.field, BinaryField)):
            return
        if not isinstance(factor, t.Number) or factor.element in (0, 1):
            return
        digits = factor.span.text.strip("(-) ")
        if digits.isdigit():
            number = parse_integer(digits, factor.span)
            raise UserError(
                f"in GF(2^m), the factor {digits[:40]} may be a count or a bit pattern",
                factor.span,
                f"write {number % 2} for the count, as a paper means it, since x + x is 0; "
                f"or {hex(number)[:42]} for the pattern",
            )

    def coerce(self, value: Expression, type: Type) -> Expression:
        """The value as one of that type. Raises `Mismatch` if there is no implicit conversion."""
        have = value.type
        if have == type:
            return value
        if isinstance(value, t.Number) and not isinstance(type, Compound) and type is not GROUP:
            return self._coerce_number(value, type)
        if has_numbers(value) and isinstance(value, t.Apply):
            if value.operator is Operator.SELECT:
                return self._coerce_selection(value, type)
            if value.operator in _RING_OPERATORS:
                return self._coerce_arithmetic(value, type)
        if isinstance(type, Scalar) and have is BIT:
            return self.coerce(self.apply(value.span, Scalar(1), Operator.CONVERT, value), type)
        if isinstance(type, Scalar) and isinstance(have, Scalar):
            if type.width is None or (have.width is not None and have.width <= type.width):
                return replace(value, type=type)
            return self.below(value, 1 << type.width, type)
        if isinstance(type, Compound) and _may_become(have, type):
            return self._coerce_members(value, type)
        raise mismatch(value, type)

    def _coerce_number(self, number: t.Number, type: Type) -> Expression:
        span = number.span
        if type is FIELD:
            return t.Constant(span, FIELD, known(number.element))
        if isinstance(type, Residue):
            if isinstance(number.integer, UserError) and isinstance(number.element, int):
                hint = f"divide a residue, as in mod(1, {type.text}) / 2"
                raise UserError("beside a residue, literals are integers", span, hint)
            return t.Constant(span, type, known(number.integer) % type.modulus)
        whole = integer(span, known(number.integer))
        return self.below(whole, 2, BIT) if type is BIT else self.coerce(whole, type)

    def _coerce_selection(self, selection: t.Apply, type: Type) -> Expression:
        """Passes a type on to the literals that a selection chooses between."""
        condition, *choices = selection.operands
        choices = [self.coerce(choice, type) for choice in choices]
        return self.apply(selection.span, type, Operator.SELECT, condition, *choices)

    def _coerce_arithmetic(self, last: t.Apply, type: Type) -> Expression:
        """Passes a type on to the literals of a chain such as `select(c, 1, 2) * 3 + 4`."""
        ring = type if type is FIELD or isinstance(type, Residue) else INTEGER
        links: list[t.Apply] = []
        first: Expression = last
        while isinstance(first, t.Apply) and first.type is NUMBER:
            if first.operator not in _RING_OPERATORS:
                break
            if ring is FIELD and first.operator is Operator.MULTIPLY:
                for factor in first.operands:
                    self.refuse_multiple(factor)
            links.append(first)
            first = first.operands[0]

        def typed(link: t.Apply, left: Expression) -> Expression:
            right = self.coerce(link.operands[1], ring)
            return self.apply(link.span, ring, link.operator, left, right)

        chain = ChainBuilder(self.coerce(first, ring), self.temporary)
        for link in reversed(links):
            chain.extend(partial(typed, link))
        return self.coerce(chain.result(), type)

    def _coerce_members(self, value: Expression, type: Compound) -> Expression:
        assert isinstance(value.type, Compound)
        if value.type.members == type.members:
            return replace(value, type=type)
        span = value.span

        def from_members(members: Iterable[Expression]) -> Expression:
            pairs = zip(members, type.members, strict=True)
            return self.gather(span, type, [self.coerce(*pair) for pair in pairs])

        if isinstance(value, t.Apply) and value.operator is Operator.GATHER:
            return from_members(value.operands)
        indexes = range(len(type.members))
        return self.sharing(value, lambda v: from_members(self.member(span, v, i) for i in indexes))


def integer(span: Span, value: int) -> t.Constant:
    return t.Constant(span, INTEGER, value)


def has_numbers(value: Expression) -> bool:
    """Whether a value has literals that have no type yet."""
    return settled(value.type) != value.type


def settled(type: Type) -> Type:
    """The type with `field` in place of each `number`, which is the type of an untyped literal."""
    match type:
        case Tuple():
            return Tuple(tuple(map(settled, type.members)))
        case Array():
            return Array(settled(type.member), type.length)
        case _:
            return FIELD if type is NUMBER else type


def common_type(first: Type, second: Type) -> Type:
    """The type that two values must share to be compared, chosen from, or listed together."""
    if first == second or second is NUMBER:
        return first
    if first is NUMBER:
        return second
    if isinstance(first, Scalar) and isinstance(second, Scalar):
        return Scalar(max(first.width, second.width)) if first.width and second.width else INTEGER
    if isinstance(first, Tuple) and isinstance(second, Tuple) and _may_become(first, second):
        return Tuple(tuple(map(common_type, first.members, second.members)))
    if isinstance(first, Array) and isinstance(second, Array):
        return Array(common_type(first.member, second.member), first.length)
    return second if first is BIT or isinstance(first, Tuple) else first


def _may_become(have: Type, want: Compound) -> bool:
    """Whether a value converts to a compound type member by member."""
    same_kind = isinstance(have, Tuple) or (isinstance(have, Array) and isinstance(want, Array))
    return same_kind and isinstance(have, Compound) and len(have.members) == len(want.members)


def described(type: Type) -> str:
    """A type as a noun phrase for a message, such as "a field element"."""
    match type:
        case Point():
            return f"a point in `{type}` coordinates"
        case Tuple():
            return plural(len(type.members), "value")
        case Array():
            return f"an array `{type}`"
        case Scalar():
            return "a scalar"
        case Residue():
            return f"a value modulo {type.text}"
        case _:
            return "a field element" if type is FIELD else f"a {type}"


def mismatch(value: Expression, want: Type) -> UserError:
    """The error for a value of the wrong type, with a hint on how to convert it."""
    have = value.type
    if isinstance(want, Point):
        stored = ", ".join(name.text for name in want.system.stored)
        hint = f"`{want}` stores ({stored}); write those coordinates as a tuple"
    elif isinstance(have, Point) and isinstance(want, Tuple):
        hint = f"to make a point of a tuple, give the variable a type, as in `P: {have} = ...`"
    elif isinstance(have, Point) and not isinstance(want, Compound):
        hint = f"take one coordinate, such as `.{have.system.stored[0].text}`"
    elif isinstance(want, Residue) and not isinstance(have, Compound):
        hint = f"convert it with mod(..., {want.text})"
        if have is FIELD:  # a literal that has become an element is reduced modulo p already
            hint += f"; but convert each literal by itself, as in mod(-1, {want.text})"
    elif isinstance(have, Residue) and want is FIELD:
        hint = (
            f"a variable that starts as a literal is a field element, unless you declare it "
            f"`: mod[{have.text}]`; to go on modulo p instead, convert with field(...)"
        )
    elif isinstance(have, Residue) and isinstance(want, Scalar):
        hint = "convert it with scalar(...)"
    elif want is FIELD and (have is BIT or isinstance(have, Scalar)):
        hint = "convert it with field(...); to keep a variable an integer, declare it `: scalar`"
    elif have is FIELD and isinstance(want, Scalar):
        hint = "convert it with scalar(...); to keep a variable an integer, declare it `: scalar`"
    elif want is BIT:
        hint = "compare it with something; to keep a variable a bit, declare it `: bit`"
    else:
        hint = f"the type here is `{want}`"
    message = f"expected {described(want)}, found {described(have)}"
    return Mismatch(message, value.span, hint, (have, want))
