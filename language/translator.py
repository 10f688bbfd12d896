"""Translates checked routines to Python, for tests that run them a thousand times.

The result is some ten times as fast as the interpreter, which remains the language's definition.
The text is made of generated names and of integers, and has nothing of the source's text.
"""

from collections.abc import Callable, Sequence
from typing import Any

from gmpy2 import mpz, powmod  # pyright: ignore[reportAttributeAccessIssue]

from ..diagnostics import limits
from ..fields import PrimeField
from . import tree as t
from .interpreter import Arithmetic, Interpreter, Rejected
from .tree import Operator
from .types import FIELD, Residue, assemble, filled, flatten, leaves

Function = Callable[..., tuple[Any, ...]]

_DEEPEST = 16
"""The deepest nesting of blocks that is translated. Python's compiler refuses much more."""

_ANY_TYPE = {
    Operator.ADD: "{} + {}",
    Operator.SUBTRACT: "{} - {}",
    Operator.MULTIPLY: "{} * {}",
    Operator.REMAINDER: "{} % {}",
    Operator.EQUAL: "1 if {} == {} else 0",
    Operator.GREATER: "1 if {} > {} else 0",
    Operator.NOT: "1 - {}",
    Operator.AND: "{} & {}",
    Operator.OR: "{} | {}",
    Operator.XOR: "{} ^ {}",
    Operator.CONVERT: "int({})",
    Operator.SELECT: "{1} if {0} else {2}",
    Operator.MEMBER: "{}[{}]",
}
_ANY_FIELD = {
    Operator.ADD: "add({}, {})",
    Operator.SUBTRACT: "subtract({}, {})",
    Operator.MULTIPLY: "multiply({}, {})",
    Operator.POWER: "power({}, {})",
    Operator.CONVERT: "element({})",
}
_PRIME_FIELD = _ANY_FIELD | {
    Operator.ADD: "({} + {}) % p",
    Operator.SUBTRACT: "({} - {}) % p",
    Operator.MULTIPLY: "{} * {} % p",
}
_SUMS = {Operator.ADD, Operator.SUBTRACT}
_REDUCING = {*_SUMS, Operator.MULTIPLY}


class Translator(Interpreter):
    """An interpreter that translates each routine when it is first called.

    In a prime field, the elements that `call` gives may be gmpy2's integers.
    """

    def __init__(self, arithmetic: Arithmetic, max_iterations: int = limits.OPERATIONS) -> None:
        super().__init__(arithmetic, max_iterations)
        self.poles = 0
        """The number of times that translated code has inverted zero.

        Such an inversion does not stop the run, so the tests of contracts watch this count to
        notice it.
        """
        self._functions: dict[t.Routine, Function] = {}
        self._modulus = mpz(arithmetic.modulus) if isinstance(arithmetic, PrimeField) else None

    def call(self, routine: t.Routine, arguments: Sequence[Any]) -> tuple[Any, ...]:
        return self._function(routine)(*arguments)

    def _function(self, routine: t.Routine) -> Function:
        if routine not in self._functions:
            self._functions[routine] = self._translated(routine)
        return self._functions[routine]

    def _translated(self, routine: t.Routine) -> Function:
        writer = _Writer(self._modulus is not None, self._function)
        text = writer.function(routine)
        if writer.deepest > _DEEPEST:
            return lambda *arguments: Interpreter.call(self, routine, arguments)
        arithmetic = self._arithmetic
        names = writer.constants | {
            "p": self._modulus,
            "add": arithmetic.add,
            "subtract": arithmetic.subtract,
            "multiply": arithmetic.multiply,
            "element": arithmetic.element,
            "power": self._power,
            "apply": self._apply,
            "check": self._check,
            "spend": self._spend,
            "count": t.count,
            "replaced": self._replaced,
            "Rejected": Rejected,
        }
        exec(text, names)
        return names["routine"]

    def _power(self, base: Any, exponent: int) -> Any:
        if exponent < 0 and base == 0:
            self.poles += 1
        elif self._modulus:
            return powmod(base, exponent, self._modulus)
        return self._arithmetic.power(base, exponent)


class _Writer:
    """Writes one routine as a Python function, with a line for each operation.

    Variables are called v0, v1 and so on, constants c0, and temporaries t0.
    """

    def __init__(self, is_prime_field: bool, function_of: Callable[[t.Routine], Function]) -> None:
        self.constants: dict[str, Any] = {}
        self.deepest = 0
        self._is_prime_field = is_prime_field
        self._in_field = _PRIME_FIELD if is_prime_field else _ANY_FIELD
        self._function_of = function_of
        self._variables: dict[str, str] = {}
        self._lines: list[str] = []
        self._depth = 0

    def function(self, routine: t.Routine) -> str:
        inputs = [self._variable(parameter.name) for parameter in routine.inputs]
        self._block(routine.body)
        results = _tuple([self._variable(parameter.name) for parameter in routine.outputs])
        unset = [f" {name} = None" for name in self._variables.values() if name not in inputs]
        head = f"def routine({', '.join(inputs)}):"
        return "\n".join([head, *unset, *self._lines, f" return {results}"])

    def _block(self, block: t.Block, first: str = "pass") -> None:
        self._depth += 1
        self.deepest = max(self.deepest, self._depth)
        self._line(first)
        for statement in block:
            self._statement(statement)
        self._depth -= 1

    def _statement(self, node: t.Statement) -> None:
        match node:
            case t.Assign():
                self._assign(node)
            case t.Swap():
                self._swap(node)
            case t.If():
                self._line(f"if {self._expression(node.condition)}:")
                self._block(node.then)
                self._line("else:")
                self._block(node.otherwise)
            case t.For():
                start, stop = self._expression(node.start), self._expression(node.stop)
                index, step = self._variable(node.variable.name), self._constant(node.step)
                self._line(f"for {index} in count({start}, {stop}, {step}):")
                self._block(node.body, f"spend({self._constant(node.span)})")
            case t.While():
                self._line("while True:")
                self._depth += 1
                self._line(f"if not {self._expression(node.condition)}: break")
                self._depth -= 1
                self._block(node.body, f"spend({self._constant(node.span)})")
            case t.Reject():
                self._line(f"if {self._expression(node.condition)}: raise Rejected")
            case t.Check():
                self._line(f"check({self._expression(node.condition)})")
            case t.Ordered():
                for statement in node.body:
                    self._statement(statement)

    def _assign(self, node: t.Assign) -> None:
        """Writes an assignment, which finds all its values and indexes before it stores any."""
        if isinstance(node.value, t.Apply) and node.value.operator is Operator.GATHER:
            values = [self._snapshot(operand) for operand in node.value.operands]
        else:
            whole = self._snapshot(node.value)
            values = [f"{whole}[{index}]" for index in range(len(node.places))]
        paths = [self._path(place) for place in node.places]
        for place, path, value in zip(node.places, paths, values, strict=True):
            self._store(place, path, value)

    def _swap(self, node: t.Swap) -> None:
        places = [(place, self._path(place)) for place in (node.first, node.second)]
        self._line(f"if {self._expression(node.condition)}:")
        self._depth += 1
        values: list[str] = []
        for place, path in places:
            indexes = "".join(f"[{index}]" for index in path)
            values.append(self._temporary(self._variable(place.variable.name) + indexes))
        for (place, path), value in zip(places, reversed(values), strict=True):
            self._store(place, path, value)
        self._depth -= 1

    def _path(self, place: t.Place) -> list[str]:
        return [self._snapshot(index) for index in place.indexes]

    def _store(self, place: t.Place, path: list[str], value: str) -> None:
        name = self._variable(place.variable.name)
        if path:
            zeros = self._constant(filled(place.variable.type, lambda _: 0))
            value = f"replaced({name} or {zeros}, {_tuple(path)}, {value})"
        self._line(f"{name} = {value}")

    def _snapshot(self, node: t.Expression) -> str:
        """The name of an expression's value, in a form that no later assignment changes."""
        name = self._expression(node)
        return self._temporary(name) if name.startswith("v") else name

    def _expression(self, node: t.Expression) -> str:
        """Writes the lines that compute an expression, and gives the name of its value."""
        match node:
            case t.Variable():
                return self._variable(node.name)
            case t.Constant():
                return self._literal(node)
            case t.Let():
                for binding in node.bindings:
                    value = self._expression(binding.value)
                    self._line(f"{self._variable(binding.variable.name)} = {value}")
                return self._snapshot(node.body)
            case t.Call() | t.Lanes():
                return self._call(node)
            case t.Apply():
                return self._temporary(self._operation(node))
        raise AssertionError(f"the checker left a number at {node.span}")

    def _call(self, node: t.Call | t.Lanes) -> str:
        arguments = _tuple([self._expression(argument) for argument in node.arguments])
        callee = self._constant(self._function_of(node.routine))
        # Calls are counted against the limit only if the callee makes calls itself, since only
        # nested calls can multiply the work.
        if node.routine.callees:
            self._line(f"spend({self._constant(node.span)})")
        if isinstance(node, t.Call):
            return self._temporary(f"{callee}{arguments}")
        return self._temporary(f"tuple(zip(*map({callee}, *{arguments})))")

    def _operation(self, node: t.Apply) -> str:
        """Writes the lines for the operands, and gives the Python text of the operation on them."""
        operator = node.operator
        reduces = self._is_prime_field and node.type is FIELD and operator in _REDUCING
        name_of = self._unreduced if reduces else self._expression
        operands = [name_of(operand) for operand in node.operands]
        if operator is Operator.GATHER:
            return _tuple(operands)
        if operator is Operator.POWER and node.type is FIELD and _is_two(node.operands[1]):
            operator, operands = Operator.MULTIPLY, [operands[0], operands[0]]
        if node.type is FIELD and operator in self._in_field:
            return self._in_field[operator].format(*operands)
        is_modular = isinstance(node.type, Residue) and operator in {*_REDUCING, Operator.CONVERT}
        if operator in _ANY_TYPE and not is_modular:
            return _ANY_TYPE[operator].format(*operands)
        interpreted = f"apply({self._constant(node)}, {', '.join(operands)})"
        if operator is Operator.BIT:  # the interpreter reports a negative position
            return "{0} >> {1} & 1 if {1} >= 0 else {2}".format(*operands, interpreted)
        return interpreted

    def _unreduced(self, node: t.Expression) -> str:
        """Like `_expression`, but a sum or a difference is not reduced modulo p.

        The operation that uses the value reduces its own result, so the slow `%` is needed only
        once.
        """
        if not (isinstance(node, t.Apply) and node.type is FIELD and node.operator in _SUMS):
            return self._expression(node)
        operands = [self._unreduced(operand) for operand in node.operands]
        return self._temporary(_ANY_TYPE[node.operator].format(*operands))

    def _literal(self, node: t.Constant) -> str:
        if node.type is not FIELD and type(node.value) is int:
            return f"({node.value:#x})"
        if not self._is_prime_field:
            return self._constant(node.value)
        parts = zip(leaves(node.type), flatten(node.value), strict=True)
        values = [mpz(value) if of is FIELD else value for (_, of), value in parts]
        return self._constant(assemble(node.type, values))

    def _variable(self, name: str) -> str:
        return self._variables.setdefault(name, f"v{len(self._variables)}")

    def _constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def _temporary(self, value: str) -> str:
        name = f"t{len(self._lines)}"
        self._line(f"{name} = {value}")
        return name

    def _line(self, text: str) -> None:
        self._lines.append(" " * self._depth + text)


def _tuple(names: Sequence[str]) -> str:
    return f"({''.join(f'{name}, ' for name in names)})"


def _is_two(node: t.Expression) -> bool:
    return isinstance(node, t.Constant) and node.value == 2
