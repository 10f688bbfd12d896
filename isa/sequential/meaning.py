"""Checks an instruction's `does`, and turns it into expressions over the values that it reads.

In a target file, `does` defines an instruction by a few statements of the `.uc` language, on
integers. They are run by symbolic execution: a loop is unrolled, and an `if` becomes a selection.
So the resulting `Meaning` has no order of steps and no temporaries, only an expression for each
result.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from ...diagnostics import Source, Span, UserError, did_you_mean, limits
from ...language import syntax as s
from ...language.parser import parse_expression, parse_statements
from .expressions import (
    IN_FIELD,
    Expression,
    Tolerance,
    WordOperator,
    apply,
    constant,
    negation,
    parts_of,
    truncated,
    variables_in,
)
from .generation import FIELD_SIZE, SET_UP, function_of

TAKEN, SENT, LEGAL, RECEIVED = "(taken)", "(sent)", "(legal)", "(received)"
"""The names of three special results, and of the variable for what `receive()` gives. Their
brackets keep them apart from the user's names."""

_MOST_STEPS = 20_000
_ARITHMETIC = {"+": WordOperator.ADD, "-": WordOperator.SUBTRACT, "*": WordOperator.MULTIPLY}
_BITWISE = {"and": WordOperator.AND, "or": WordOperator.OR, "xor": WordOperator.XOR}
_FIELD_FUNCTIONS = {name: operator for operator, name in IN_FIELD.items()}


class Control(StrEnum):
    """The ways in which an instruction can change the flow of control."""

    JUMP = "jump"
    CALL = "call"
    RETURN = "return"
    STOP = "stop"


@dataclass(frozen=True, eq=False)
class Meaning:
    """What an instruction does: its results, as expressions over the values that it reads."""

    results: Mapping[str, Expression]
    """The new value of each operand or register that is written. Beside those, `TAKEN` says whether
    `control` acts, `SENT` is what goes to the host, and `LEGAL` says whether the operands meet
    the instruction's `requires`."""
    control: Control | None = None
    target: str | None = None
    """The operand that says where the instruction jumps."""

    @cached_property
    def reads(self) -> list[str]:
        """The variables that the results depend on, except the moduli that the ALU supplies."""
        names = (each.detail for each in variables_in(self.results.values()))
        return [name for name in names if name not in SET_UP]

    @cached_property
    def writes(self) -> list[str]:
        """The operands and registers that get a new value."""
        return [name for name in self.results if name not in (TAKEN, SENT, LEGAL)]

    @cached_property
    def parts(self) -> list[Expression]:
        """The results and all their subexpressions, each after its operands."""
        return parts_of(self.results.values())

    @cached_property
    def operators(self) -> set[WordOperator]:
        return {part.operator for part in self.parts}

    @cached_property
    def uses_field(self) -> bool:
        """Whether the instruction does modular arithmetic, or reads a modulus from the ALU."""
        return any(part.operator in IN_FIELD or part.detail in SET_UP for part in self.parts)

    @cached_property
    def moduli(self) -> list[Expression]:
        """The third arguments that are given to `sum`, `difference` and `product`."""
        operations = (part for part in self.parts if part.operator in IN_FIELD)
        return [part.operands[2] for part in operations if part.detail.names_modulus]

    @cached_property
    def domain(self) -> Expression:
        """The condition on the operands under which the compiler may rely on the instruction.

        The `requires` must hold, and each modular operation must have as many operands below the
        modulus as its `Tolerance` demands. On larger operands, cores give different results.
        """
        domain = self.results.get(LEGAL, constant(1))
        for part in self.parts:
            if part.operator not in IN_FIELD:
                continue
            a, b, size = part.operands
            below = [apply(WordOperator.GREATER, size, operand) for operand in (a, b)]
            if needed := part.detail.reduced_operands:
                enough = apply(WordOperator.AND if needed == 2 else WordOperator.OR, *below)
                domain = apply(WordOperator.AND, domain, enough)
        return domain

    @property
    def is_conditional(self) -> bool:
        return TAKEN in self.results and self.results[TAKEN].value is None

    @cached_property
    def function(self) -> Callable[..., tuple[int, ...]]:
        """A Python function from a `ModularAlu` and the values of `reads` to those of `results`."""
        return function_of(list(self.results.values()), self.reads)


@dataclass(frozen=True)
class MeaningVocabulary:
    """What the statements of one instruction may name."""

    stores: Mapping[str, Expression]
    """What can be assigned: the operands in data memory, and the core's registers."""
    values: Mapping[str, Expression]
    """What cannot be assigned: immediates, the moduli `p` and `p2`, and a slot's `width`."""
    received: Expression | None = None
    """The variable for `receive()`, as wide as a slot. None in a constant expression."""
    reduced_factors: int = 0
    """How many operands of a product must be below the modulus."""


def read_meaning(does: Source, requires: Source | None, vocabulary: MeaningVocabulary) -> Meaning:
    """The meaning of an instruction. Raises `UserError` at a mistake in `does` or `requires`."""
    reader = _Reader(vocabulary)
    with limits.room_for_nesting(does.whole()):
        results = {LEGAL: reader.bit(parse_expression(requires))} if requires else {}
        reader.block(parse_statements(does), constant(1))
    if reader.unread:
        name, span = next(iter(reader.unread.items()))
        hint = did_you_mean(name, vocabulary.stores, "if it is a flag, declare it in `registers`")
        raise UserError(f"`{name}` is no operand or register, and nothing reads it", span, hint)
    for name, before in vocabulary.stores.items():
        if name in reader.assigned:
            results[name] = truncated(reader.names[name], before.high.bit_length())
    return Meaning(results | reader.effects, reader.control, reader.target)


def read_number(text: Source, names: Mapping[str, int]) -> int:
    """The value of a constant expression, such as `2^255 - 19`."""
    values = {name: constant(value) for name, value in names.items()}
    with limits.room_for_nesting(text.whole()):
        return _Reader(MeaningVocabulary({}, values)).number(parse_expression(text))


class _Reader:
    """Runs statements symbolically, and keeps an expression for each name."""

    def __init__(self, vocabulary: MeaningVocabulary) -> None:
        self._vocabulary = vocabulary
        self._steps = 0
        self.names = {**vocabulary.values, **vocabulary.stores}
        """The value of each name at the current statement."""
        self.assigned: set[str] = set()
        self.unread: dict[str, Span] = {}
        """Temporaries that nothing reads: most likely misspelt operands or undeclared registers."""
        self._read: set[str] = set()
        self.effects: dict[str, Expression] = {}
        """The results `TAKEN` and `SENT`, where there are such."""
        self.control: Control | None = None
        self.target: str | None = None
        self._may_receive = True

    def block(self, statements: Sequence[s.Statement], when: Expression) -> None:
        """Runs statements. `when` is the path condition: the bit that says whether they run."""
        for statement in statements:
            match statement:
                case s.Assign():
                    self._assign(statement)
                case s.If():
                    self._if(statement, when)
                case s.For():
                    self._for(statement, when)
                case s.CallStatement(call=s.Call() as call):
                    self._effect(call, when)
                case _:
                    hint = "it has assignments, `if`, `for`, and calls such as jump(to)"
                    raise UserError("an instruction cannot do this", statement.span, hint)

    def _assign(self, statement: s.Assign) -> None:
        given = statement.value
        nodes = given.items if isinstance(given, s.Tuple) else [given]
        if len(nodes) != len(statement.targets):
            raise UserError("each name needs one value", statement.span)
        values = [self._value(node) for node in nodes]
        for target, node, value in zip(statement.targets, nodes, values, strict=True):
            if not isinstance(target, s.Name) or target.text in self._vocabulary.values:
                hint = "assign to an operand, to one of `registers`, or to a new name"
                raise UserError("this cannot be assigned to", target.span, hint)
            store = self._vocabulary.stores.get(target.text)
            if store and store.is_bit:
                _require_bit(value, node.span)
            self.names[target.text] = value
            self.assigned.add(target.text)
            if not store and target.text not in self._read:
                self.unread.setdefault(target.text, target.span)

    def _if(self, statement: s.If, when: Expression) -> None:
        """Runs both arms, and selects between their values.

        A temporary that only one arm defines is unknown afterwards.
        """
        condition = self.bit(statement.condition)
        if condition.value is not None:
            self.block(statement.then if condition.value else statement.otherwise, when)
            return
        before = dict(self.names)
        could_receive = self._may_receive
        self._may_receive = False
        self.block(statement.then, apply(WordOperator.AND, when, condition))
        if_set = self.names
        self.names = before
        self.block(statement.otherwise, apply(WordOperator.AND, when, negation(condition)))
        self._may_receive = could_receive
        self.names = {
            name: apply(WordOperator.SELECT, condition, if_set[name], if_clear)
            for name, if_clear in self.names.items()
            if name in if_set
        }

    def _for(self, statement: s.For, when: Expression) -> None:
        if not isinstance(rounds := statement.sequence, s.Range):
            raise UserError("expected a range", rounds.span, "write `for i in 0..15`")
        if statement.variable.text in {*self._vocabulary.stores, *self._vocabulary.values}:
            raise UserError("this name is taken", statement.variable.span, "choose another")
        for index in range(self.number(rounds.start), self.number(rounds.stop)):
            self._count(statement.span)
            self.names[statement.variable.text] = constant(index)
            self.block(statement.body, when)

    def _effect(self, call: s.Call, when: Expression) -> None:
        """Records a call that stands as a statement: a `send`, or a change of control."""
        name = call.callee.text
        if name == "send":
            if SENT in self.effects or when.value != 1:
                raise UserError("an instruction sends once, and outside any `if`", call.span)
            (value,) = self._arguments(call, 1)
            self.effects[SENT] = truncated(value, self._vocabulary.values["width"].low)
            return
        if name not in list(Control):
            hint = did_you_mean(name, [*Control, "send"])
            raise UserError(f"`{name}` is no action", call.callee.span, hint)
        if self.control:
            raise UserError("an instruction jumps, calls, returns or stops only once", call.span)
        self.control = Control(name)
        self.effects[TAKEN] = when
        if self.control in (Control.RETURN, Control.STOP):
            self._arguments(call, 0)
            return
        match call.arguments:
            case [s.Name(text=target)] if target in self._vocabulary.stores:
                self.target = target
            case _:
                hint = "name the operand that holds the address; no jump is computed"
                raise UserError(f"`{name}` takes one operand", call.span, hint)

    def bit(self, node: s.Expression) -> Expression:
        return _require_bit(self._value(node), node.span)

    def number(self, node: s.Expression) -> int:
        if (value := self._value(node).value) is None:
            raise UserError("this must be a constant", node.span)
        return value

    def _value(self, node: s.Expression) -> Expression:
        self._count(node.span)
        value = self._evaluated(node)
        if value.magnitude_bits > limits.CONSTANT_BITS:
            raise UserError(f"this may have more than {limits.CONSTANT_BITS:,} bits", node.span)
        return value

    def _count(self, span: Span) -> None:
        """Counts one step against the limit, so that no description takes for ever to load."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            message = f"one instruction's meaning takes more than {_MOST_STEPS:,} steps"
            raise UserError(message, span, "use the operators on whole numbers, not on each bit")

    def _evaluated(self, node: s.Expression) -> Expression:
        match node:
            case s.Number():
                return constant(node.value)
            case s.Name(text=name) if name in self.names:
                self._read.add(name)
                self.unread.pop(name, None)
                return self.names[name]
            case s.Name(text=name):
                raise UserError(f"unknown name `{name}`", node.span, did_you_mean(name, self.names))
            case s.Unary(operator="-"):
                return apply(WordOperator.SUBTRACT, constant(0), self._value(node.operand))
            case s.Unary():
                hint = "`not` is for one bit; 2^width - 1 - a inverts all of a"
                return negation(_require_bit(self._value(node.operand), node.operand.span, hint))
            case s.Binary():
                return self._binary(node)
            case s.Index(index=s.Range() as bits):
                width = self.number(bits.stop) - self.number(bits.start)
                if not 0 < width <= limits.CONSTANT_BITS:
                    raise UserError("this is no range of bits", bits.span, "a[0..8] is a low byte")
                lowest = self._power_of_two(bits.start)
                return truncated(apply(WordOperator.DIVIDE, self._value(node.base), lowest), width)
            case s.Index():
                return apply(
                    WordOperator.BIT, self._value(node.base), self._at_least(0, node.index)
                )
            case s.Call():
                return self._call(node)
            case _:
                raise UserError("an instruction works on integers alone", node.span)

    def _binary(self, node: s.Binary) -> Expression:
        symbol = node.operator
        if symbol == "^":
            return self._power(node)
        if symbol == "/":
            raise UserError(
                "an instruction cannot divide in the field", node.span, "`//` rounds down"
            )
        if symbol in _BITWISE:
            return apply(
                _BITWISE[symbol], self._at_least(0, node.left), self._at_least(0, node.right)
            )
        if symbol in ("//", "%"):
            operator = WordOperator.DIVIDE if symbol == "//" else WordOperator.REMAINDER
            return apply(operator, self._value(node.left), self._at_least(1, node.right))
        a, b = self._value(node.left), self._value(node.right)
        if symbol in _ARITHMETIC:
            return apply(_ARITHMETIC[symbol], a, b)
        # The expressions have only `==` and `>`, of which the other comparisons are made.
        if symbol in ("<", ">="):
            a, b = b, a
        comparison = apply(
            WordOperator.EQUAL if symbol in ("==", "!=") else WordOperator.GREATER, a, b
        )
        return negation(comparison) if symbol in ("!=", "<=", ">=") else comparison

    def _power(self, node: s.Binary) -> Expression:
        base = self._value(node.left)
        if base.value == 2:
            return self._power_of_two(node.right)
        if self._value(node.right).value is None:
            raise UserError(
                "this exponent must be a constant",
                node.right.span,
                "`^` is a power; there is also `xor`",
            )
        power = constant(1)
        for _ in range(self._at_least(0, node.right).low):
            self._count(node.span)
            power = apply(WordOperator.MULTIPLY, power, base)
            if power.magnitude_bits > limits.CONSTANT_BITS:
                break  # the caller refuses it
        return power

    def _power_of_two(self, node: s.Expression) -> Expression:
        exponent = self._at_least(0, node)
        if exponent.high >= limits.CONSTANT_BITS:
            raise UserError("this exponent may be too large", node.span, "limit it, as in b % 256")
        return apply(WordOperator.POWER_OF_TWO, exponent)

    def _at_least(self, least: int, node: s.Expression) -> Expression:
        """The value of a node, whose bounds must show that it is never below `least`."""
        value = self._value(node)
        if value.low < least:
            hint = "a remainder is never negative, as in (a - b) % 2^width" if least == 0 else None
            raise UserError(f"this may be less than {least}", node.span, hint)
        return value

    def _call(self, call: s.Call) -> Expression:
        name, vocabulary = call.callee.text, self._vocabulary
        if name == "select":
            condition, if_set, if_clear = self._arguments(call, 3)
            _require_bit(condition, call.arguments[0].span)
            return apply(WordOperator.SELECT, condition, if_set, if_clear)
        if vocabulary.received is None:  # a constant expression may call only `select`
            raise UserError("this must be a constant", call.span)
        if name == "receive":
            if not self._may_receive:
                raise UserError("an instruction receives once, and outside any `if`", call.span)
            self._arguments(call, 0)
            self._may_receive = False
            return vocabulary.received
        if name not in _FIELD_FUNCTIONS:
            hint = did_you_mean(name, ["select", "receive", *_FIELD_FUNCTIONS])
            raise UserError(f"unknown function `{name}`", call.callee.span, hint)
        # The received value is as wide as a slot, so its upper bound is that of any slot.
        return self._field_operation(call, slot_highest=vocabulary.received.high)

    def _field_operation(self, call: s.Call, slot_highest: int) -> Expression:
        """A `sum`, `difference` or `product`, whose modulus is the field's unless it names one."""
        name = call.callee.text
        names_modulus = len(call.arguments) == 3
        operands = self._arguments(call, 3 if names_modulus else 2)
        for operand, node in zip(operands[:2], call.arguments[:2], strict=True):
            if not operand.is_below(slot_highest + 1):
                raise UserError("this may not fit a slot", node.span, "add % 2^width")
        if not names_modulus:
            operands.append(self.names[FIELD_SIZE])
        reduced = self._vocabulary.reduced_factors if name == "product" else 2
        tolerance = Tolerance(reduced, slot_highest, names_modulus)
        return apply(_FIELD_FUNCTIONS[name], *operands, detail=tolerance)

    def _arguments(self, call: s.Call, count: int) -> list[Expression]:
        if len(call.arguments) != count:
            message = f"`{call.callee.text}` takes {count}, and not {len(call.arguments)} arguments"
            raise UserError(message, call.span)
        return [self._value(each) for each in call.arguments]


def _require_bit(value: Expression, span: Span, hint: str | None = None) -> Expression:
    if not value.is_bit:
        hint = hint or "compare it, as in a != 0, or take one of its bits, as in a[0]"
        raise UserError("this is a number, where a bit is wanted", span, hint)
    return value
