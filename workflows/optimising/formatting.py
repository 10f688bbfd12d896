"""Writes a circuit as the body of a formula, in a form that compiles to the same operations."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import count, product
from random import Random

from ...compiler.formulas.circuit import Circuit, CircuitNode
from ...compiler.formulas.fingerprints import small_fraction
from ...fields import Field
from ...language import tree as t
from ...language.types import leaves
from .subjects import OptimisableFormula

_LONGEST_OPERAND = 24
"""A value with one use is written into that use, if its text is no longer than this."""
_FEW = 27
"""The bound on what counts as a small number.

A small number is written in digits, even if a curve's parameter happens to equal it. Small numbers
are also tried as offsets from a multiple of a parameter, as in `3*b - 2`.
"""
_OFFSETS = sorted(range(-_FEW, _FEW + 1), key=abs)
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
"""The precedence of an expression, from the loosest to the tightest."""


def constant_text(element: int, field: Field, named: Mapping[str, int]) -> str:
    """The plainest text for a field element: a name, a small fraction, `3*b - 2`, or its digits."""
    if element == 0:
        return "0"
    for name, value in named.items():
        if element == value and _FEW < value < field.size - _FEW:
            return name
    if fraction := small_fraction(element, field, max(24, field.bits // 2 - 12)):
        return str(fraction)
    offsets = (0, 1) if field.characteristic == 2 else _OFFSETS
    for offset, (name, value) in product(offsets, named.items()):
        rest = field.subtract(element, field.element(offset))
        if fraction := small_fraction(field.multiply(rest, field.power(value, -1)), field):
            numerator, denominator = fraction.as_integer_ratio()
            text = {1: name, -1: f"-{name}"}.get(numerator, f"{numerator}*{name}")
            if denominator != 1:
                text += f"/{denominator}"
            if offset > 0:
                text += f" + {offset}"
            elif offset < 0:
                text += f" - {-offset}"
            return text
    return hex(element)


def simple_names(ports: Collection[t.Parameter]) -> list[str]:
    """The names of the single values in some ports, such as `P.X` and `P.Z` for a point."""
    return [name for port in ports for name, _ in leaves(port.type, port.name)]


def body_lines(
    formula: OptimisableFormula, circuit: Circuit, field: Field, named: Mapping[str, int]
) -> list[str]:
    """The statements that compute a circuit. `named` has the curve's constants in scope."""
    return _BodyFormatter(formula, circuit, field, named).lines()


class _BodyFormatter:
    """Formats a circuit's gates as expressions, and names those that are shared or long."""

    def __init__(
        self, formula: OptimisableFormula, circuit: Circuit, field: Field, named: Mapping[str, int]
    ) -> None:
        routine = formula.routine
        self._circuit = circuit
        self._field = field
        self._named = named
        self._inputs = simple_names(routine.inputs)
        self._outputs = simple_names(routine.outputs)
        self._taken = {*named, *(port.name for port in routine.inputs + routine.outputs)}
        input_names = {port.name for port in routine.inputs}
        self._updates_an_input = any(port.name in input_names for port in routine.outputs)
        self._old_names = _surviving_names(formula, circuit, field)
        self._reserved = set(self._old_names.values())
        """The source's names that will be used again, and that a numbered name must avoid."""
        self._expressions: dict[int, tuple[str, int]] = {}
        """The text that stands for each node so far, with its precedence."""
        self._constants: list[str] = []

    def lines(self) -> list[str]:
        circuit, uses = self._circuit, self._uses()
        lines: list[str] = []
        unassigned = dict(zip(self._outputs, circuit.outputs, strict=True))
        for number, node in enumerate(circuit.nodes):
            self._expressions[number] = self._text(number)
            text, _ = self._expressions[number]
            if not node.is_gate or not (uses[number] or number in circuit.outputs):
                continue
            outputs = [name for name, output in unassigned.items() if output == number]
            # An output that is also an input is assigned last, when nothing reads the input.
            if outputs and not self._updates_an_input:
                name = outputs[0]
                del unassigned[name]
            elif outputs or uses[number] > 1 or len(text) > _LONGEST_OPERAND:
                name = self._fresh(self._old_names.get(number), "t")
            else:
                continue
            lines.append(f"{name} = {text}")
            self._expressions[number] = name, _ATOM
        if unassigned:
            values = [self._expressions[number][0] for number in unassigned.values()]
            lines.append(f"{', '.join(unassigned)} = {', '.join(values)}")
        return self._constants + lines

    def _uses(self) -> Counter[int]:
        """How often the texts of the live gates mention each node."""
        circuit, uses = self._circuit, Counter[int]()
        for number in reversed(range(len(circuit.nodes))):
            if circuit.nodes[number].is_gate and (uses[number] or number in circuit.outputs):
                uses.update(self._operands(number))
        return uses

    def _operands(self, number: int) -> list[int]:
        """The nodes that a gate's text mentions."""
        operation, left, right = self._circuit.nodes[number]
        if multiple := self._multiple(number):
            return [multiple[1]]
        return [left] if operation == "mul" and left == right else [left, right]

    def _multiple(self, number: int) -> tuple[int, int] | None:
        """(2, x) if a gate is x + x, or (3, x) if it is x + (x + x); otherwise None.

        Such a gate is written `2*x` or `3*x`, which the compiler expands to the same additions.
        """
        nodes = self._circuit.nodes
        operation, left, right = nodes[number]
        if operation != "add" or self._field.characteristic <= 3:
            return None
        if left == right:
            factor = 2
        elif nodes[right] == CircuitNode("add", left, left):
            factor = 3
        else:
            return None
        base = nodes[left]
        # If x is itself a constant times y, the compiler would fold `2*(c*y)` into `(2*c)*y`, which
        # is not this circuit. So the sum is written out.
        has_constant = base.operation == "mul" and any(
            nodes[each].operation == "constant" for each in (base.left, base.right)
        )
        if has_constant or self._multiple(left):
            return None
        return factor, left

    def _text(self, number: int) -> tuple[str, int]:
        """A node's expression, and its precedence."""
        operation, left, right = self._circuit.nodes[number]
        if operation == "input":
            return self._inputs[left], _ATOM
        if operation == "constant":
            return self._constant(left), _ATOM
        if multiple := self._multiple(number):
            return f"{multiple[0]}*{self._operand(multiple[1], _POWER)}", _PRODUCT
        if operation == "mul" and left == right:
            return f"{self._operand(left, _ATOM)}^2", _POWER
        if operation == "mul":
            if self._circuit.nodes[right].operation == "constant":
                left, right = right, left
            return f"{self._operand(left, _PRODUCT)} * {self._operand(right, _POWER)}", _PRODUCT
        if operation == "sub" and self._expressions[left][0] == "0":
            return f"-{self._operand(right, _POWER)}", _SUM
        sign = "+" if operation == "add" else "-"
        return f"{self._operand(left, _SUM)} {sign} {self._operand(right, _PRODUCT)}", _SUM

    def _operand(self, number: int, least: int) -> str:
        """A node's text, in brackets if its precedence is below `least`."""
        text, precedence = self._expressions[number]
        return text if precedence >= least else f"({text})"

    def _constant(self, element: int) -> str:
        """A constant as an operand. One that is no plain number or name gets a `const`."""
        text = constant_text(element, self._field, self._named)
        if text.isdecimal() or text.isidentifier():
            return text
        name = self._fresh(None, "c")
        self._constants.append(f"const {name} = {text}")
        return name

    def _fresh(self, wish: str | None, stem: str) -> str:
        """An unused name: `wish` if that is free, or else `stem` with a number."""
        if not wish or wish in self._taken:
            numbered = (f"{stem}{number}" for number in count(1))
            wish = next(n for n in numbered if n not in self._taken and n not in self._reserved)
        self._taken.add(wish)
        return wish


def _surviving_names(formula: OptimisableFormula, circuit: Circuit, field: Field) -> dict[int, str]:
    """The source's variable name for each node that computes a value the source also computed.

    The values are compared on one sample input. A false match only gives a misleading name.
    """
    written, names, _ = formula.written
    random = Random(0)
    point = formula.point or [random.randrange(field.size) for _ in range(circuit.inputs)]
    old = written.values(field, point)
    by_value = {old[number]: name for number, name in names.items() if name.isidentifier()}
    new = enumerate(circuit.values(field, point))
    return {number: by_value[value] for number, value in new if value in by_value}
