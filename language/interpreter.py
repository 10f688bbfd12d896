"""The reference semantics of the language: a tree-walking interpreter for checked routines.

It takes a routine and its inputs, and gives the outputs and a status. It shares no lowering with
the compiler, so the self-check and the validator can judge a ROM by it. The checker folds constants
with it, and the analyses subclass it to run on symbolic values.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, Protocol

from ..diagnostics import Span, UserError, brief, limits
from ..fields import PrimeField, QuadraticField
from . import tree as t
from .tree import Operator
from .types import FIELD, Residue, assemble, filled, flatten, leaves, value_count

Variables = dict[str, Any]
_Binary = Callable[[Any, Any], Any]

_ON_INTEGERS: dict[Operator, _Binary] = {
    Operator.ADD: operator.add,
    Operator.SUBTRACT: operator.sub,
    Operator.MULTIPLY: operator.mul,
    Operator.REMAINDER: operator.mod,
    Operator.EQUAL: lambda a, b: int(a == b),
    Operator.GREATER: lambda a, b: int(a > b),
    Operator.AND: operator.and_,
    Operator.OR: operator.or_,
    Operator.XOR: operator.xor,
}


_ON_RESIDUES: dict[Operator, Callable[..., int]] = {
    Operator.ADD: PrimeField.add,
    Operator.SUBTRACT: PrimeField.subtract,
    Operator.MULTIPLY: PrimeField.multiply,
    Operator.POWER: PrimeField.power,
    Operator.CONVERT: lambda ring, integer, _: ring.element(integer),
}


class Arithmetic(Protocol):
    """The operations on field elements. Integers and bits are always Python's."""

    def element(self, integer: int) -> Any: ...
    def add(self, a: Any, b: Any) -> Any: ...
    def subtract(self, a: Any, b: Any) -> Any: ...
    def multiply(self, a: Any, b: Any) -> Any: ...
    def power(self, a: Any, exponent: int) -> Any: ...


@dataclass(frozen=True)
class Outcome:
    """How a run ended. It has outputs only if its status is `ok`."""

    status: Literal["ok", "rejected", "alarm"]
    outputs: dict[str, int]


class Rejected(Exception):
    """A `reject` has stopped the run."""


class Interpreter:
    """Runs routines on numbers.

    A subclass may work on other values, by overriding the steps that look at them.
    """

    def __init__(self, arithmetic: Arithmetic, max_iterations: int = limits.OPERATIONS) -> None:
        self._arithmetic = arithmetic
        self.max_iterations = max_iterations
        self.iterations = 0
        """The number of rounds of loops and of calls so far."""
        self._alarm = False
        self._on_others = _ON_INTEGERS | {Operator.MEMBER: self._member}
        self._on_field: dict[Operator, _Binary] = {
            Operator.ADD: arithmetic.add,
            Operator.SUBTRACT: arithmetic.subtract,
            Operator.MULTIPLY: arithmetic.multiply,
            Operator.POWER: arithmetic.power,
            Operator.MEMBER: self._member,
        }

    def restart(self) -> None:
        self.iterations, self._alarm = 0, False

    def run(self, program: t.Routine, inputs: Mapping[str, int], field_size: int) -> Outcome:
        """Runs a program. Inputs and outputs are named by their simple parts, as in `P.X`."""
        self.restart()
        arguments = []
        for parameter in program.inputs:
            parts = list(leaves(parameter.type, parameter.name))
            if any(inputs[name] >= value_count(type, field_size) for name, type in parts):
                return Outcome("rejected", {})
            arguments.append(assemble(parameter.type, (inputs[name] for name, _ in parts)))
        try:
            results = self.call(program, arguments)
        except Rejected:
            return Outcome("rejected", {})
        if self._alarm:
            return Outcome("alarm", {})
        names = [name for out in program.outputs for name, _ in leaves(out.type, out.name)]
        return Outcome("ok", dict(zip(names, flatten(results), strict=True)))

    def call(self, routine: t.Routine, arguments: Sequence[Any]) -> tuple[Any, ...]:
        variables = {p.name: value for p, value in zip(routine.inputs, arguments, strict=True)}
        self._execute(routine.body, variables)
        return tuple(variables[output.name] for output in routine.outputs)

    def constant(self, expression: t.Expression) -> Any:
        """The value of an expression that has no variables."""
        try:
            value = self.evaluate(expression, {})
        except Rejected:
            value = None
        if value is None or self._alarm:
            hint = "a formula that runs at build time must pass its `reject`s and `check`s"
            raise UserError("this constant has no value", expression.span, hint)
        return value

    def evaluate(self, expression: t.Expression, variables: Variables) -> Any:
        # Most of a self-check is spent here, and `match` takes several times as long as `is`.
        if type(expression) is t.Variable:
            return variables[expression.name]
        if type(expression) is t.Constant:
            return expression.value
        if type(expression) is t.Apply:
            if len(operands := expression.operands) == 2:
                first = self.evaluate(operands[0], variables)
                return self._apply(expression, first, self.evaluate(operands[1], variables))
            return self._apply(expression, *[self.evaluate(each, variables) for each in operands])
        match expression:
            case t.Let():
                for binding in expression.bindings:
                    variables[binding.variable.name] = self.evaluate(binding.value, variables)
                return self.evaluate(expression.body, variables)
            case t.Call():
                values = [self.evaluate(argument, variables) for argument in expression.arguments]
                self._spend(expression.span)
                return self.call(expression.routine, values)
            case t.Lanes():
                values = [self.evaluate(argument, variables) for argument in expression.arguments]
                self._spend(expression.span)
                results = [
                    self.call(expression.routine, lane) for lane in zip(*values, strict=True)
                ]
                return tuple(zip(*results, strict=True))
        raise AssertionError(f"the checker left a number at {expression.span}")

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        """The result of an operation, from the values of its operands."""
        if type(node.type) is Residue and node.operator in _ON_RESIDUES:
            return _ON_RESIDUES[node.operator](PrimeField(node.type.modulus), a, b)
        binaries = self._on_field if node.type is FIELD else self._on_others
        if binary := binaries.get(node.operator):
            return binary(a, b)
        match node.operator:
            case Operator.GATHER:
                return (a, b, *rest)[: len(node.operands)]
            case Operator.NOT:
                return 1 - a
            case Operator.BIT:
                return a >> _position(b, node.span) & 1
            case Operator.SLICE:
                return (a >> _position(b, node.span)) % (1 << rest[0])
            case Operator.BELOW:
                if not 0 <= a < b:
                    hint = f"it must lie between 0 and {brief(b - 1)}"
                    raise UserError(f"{brief(a)} is out of range here", node.span, hint)
                return a
            case Operator.CONVERT:
                return self._arithmetic.element(a) if node.type is FIELD else a
            case Operator.SELECT:
                return self._select(a, b, rest[0])
            case Operator.COEFFICIENT:
                return self._coefficient(a, b)
        raise AssertionError(f"{node.operator} outside a contract at {node.span}")

    def _coefficient(self, element: Any, index: int) -> Any:
        assert isinstance(self._arithmetic, QuadraticField)
        return self._arithmetic.coefficients(element)[index]

    def _execute(self, block: t.Block, variables: Variables) -> None:
        for statement in block:
            match statement:
                case t.Assign():
                    self._assign(statement, variables)
                case t.Swap():
                    self._swap(statement, variables)
                case t.If():
                    self._if(statement, variables)
                case t.For():
                    self._for(statement, variables)
                case t.While():
                    self._while(statement, variables)
                case t.Reject():
                    self._reject(self.evaluate(statement.condition, variables))
                case t.Check():
                    self._check(self.evaluate(statement.condition, variables))
                case t.Ordered():
                    self._execute(statement.body, variables)

    def _assign(self, node: t.Assign, variables: Variables) -> None:
        values = self.evaluate(node.value, variables)
        if len(values) == 1 and not node.places[0].indexes:  # by far the commonest
            self._store(node.places[0], [], values[0], variables)
            return
        paths = [self._indexes(place, variables) for place in node.places]
        for place, path, value in zip(node.places, paths, values, strict=True):
            self._store(place, path, value, variables)

    def _if(self, node: t.If, variables: Variables) -> None:
        taken = self.evaluate(node.condition, variables)
        self._execute(node.then if taken else node.otherwise, variables)

    def _for(self, loop: t.For, variables: Variables) -> None:
        start, stop = self.evaluate(loop.start, variables), self.evaluate(loop.stop, variables)
        self._count(loop, start, stop, variables)

    def _count(self, loop: t.For, start: Any, stop: Any, variables: Variables) -> None:
        for index in t.count(start, stop, loop.step):
            variables[loop.variable.name] = index
            self._iterate(loop, variables)

    def _while(self, loop: t.While, variables: Variables) -> None:
        while self.evaluate(loop.condition, variables):
            self._iterate(loop, variables)

    def _reject(self, condition: Any) -> None:
        if condition:
            raise Rejected

    def _check(self, condition: Any) -> None:
        self._alarm = self._alarm or not condition

    def _iterate(self, loop: t.For | t.While, variables: Variables) -> None:
        self._spend(loop.span)
        self._execute(loop.body, variables)

    def _spend(self, span: Span) -> None:
        """Counts a round or a call, and stops a run that has had too many."""
        self.iterations += 1
        if self.iterations > self.max_iterations:
            message = f"more than the limit of {self.max_iterations:,} rounds and calls"
            raise limits.PastLimit(f"{message} ran at build time", span, "check the loops' bounds")

    def _swap(self, swap: t.Swap, variables: Variables) -> None:
        places = [(place, self._indexes(place, variables)) for place in (swap.first, swap.second)]
        condition = self.evaluate(swap.condition, variables)
        values = [
            reduce(self._member, path, variables[place.variable.name]) for place, path in places
        ]
        for (place, path), own, other in zip(places, values, values[::-1], strict=True):
            self._store(place, path, self._select(condition, other, own), variables)

    def _select(self, condition: Any, if_set: Any, if_clear: Any) -> Any:
        return if_set if condition else if_clear

    def _member(self, whole: Any, index: Any) -> Any:
        return whole[index]

    def _store(self, place: t.Place, path: list[Any], value: Any, variables: Variables) -> None:
        """Stores a value in a place, whose indexes have the values `path`."""
        variable = place.variable
        if path:
            whole = variables.get(variable.name) or filled(variable.type, lambda _: 0)
            value = self._replaced(whole, path, value)
        variables[variable.name] = value

    def _replaced(self, whole: Any, path: list[Any], value: Any) -> Any:
        """A copy of a compound value, with another value in the member that `path` leads to."""
        if not path:
            return value
        index, *rest = path
        return (*whole[:index], self._replaced(whole[index], rest, value), *whole[index + 1 :])

    def _indexes(self, place: t.Place, variables: Variables) -> list[Any]:
        return [self.evaluate(index, variables) for index in place.indexes]


def _position(position: int, span: Span) -> int:
    if position < 0:
        raise UserError("the position of a bit is negative", span, "bits count up from 0")
    return position
