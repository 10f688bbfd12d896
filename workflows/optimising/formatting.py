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
"""A value with one user is written into it, if its text is no longer than this."""
_FEW = 27
"""A number up to this equals a named constant by chance, or is a likely offset from one."""
_OFFSETS = sorted(range(-_FEW, _FEW + 1), key=abs)
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
"""How tightly a text binds."""


def constant_text(element: int, field: Field, named: Mapping[str, int]) -> str:
    """A small fraction; or a named constant, as in `3*b - 2`; or else the number itself."""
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
            return f"{text} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else text
    return hex(element)


def simple_names(ports: Collection[t.Parameter]) -> list[str]:
    return [name for port in ports for name, _ in leaves(port.type, port.name)]


def body_lines(
    formula: OptimisableFormula, circuit: Circuit, field: Field, named: Mapping[str, int]
) -> list[str]:
    """`named` are the curve's constants that the body can see."""
    return _Speller(formula, circuit, field, named).lines()


class _Speller:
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
        self._updates = bool({p.name for p in routine.inputs} & {p.name for p in routine.outputs})
        self._old_names = _surviving_names(formula, circuit, field)
        self._reserved = set(self._old_names.values())
        self._texts: dict[int, tuple[str, int]] = {}
        self._constants: list[str] = []

    def lines(self) -> list[str]:
        circuit, lines = self._circuit, list[str]()
        uses = Counter[int]()
        for number in reversed(range(len(circuit.nodes))):
            if circuit.nodes[number].is_gate and (uses[number] or number in circuit.outputs):
                uses.update(self._operands(number))
        unassigned = dict(zip(self._outputs, circuit.outputs, strict=True))
        for number, node in enumerate(circuit.nodes):
            self._texts[number] = self._text(number)
            text, _ = self._texts[number]
            if not node.is_gate or not (uses[number] or number in circuit.outputs):
                continue
            outputs = [name for name, output in unassigned.items() if output == number]
            if outputs and not self._updates:  # an input must stay as it is until all is made
                name = outputs[0]
                del unassigned[name]
            elif uses[number] + len(outputs) > 1 or len(text) > _LONGEST_OPERAND or outputs:
                name = self._fresh(self._old_names.get(number), "t")
            else:
                continue
            lines.append(f"{name} = {text}")
            self._texts[number] = name, _ATOM
        if unassigned:
            values = [self._texts[number][0] for number in unassigned.values()]
            lines.append(f"{', '.join(unassigned)} = {', '.join(values)}")
        return self._constants + lines

    def _operands(self, number: int) -> list[int]:
        """The nodes that a gate's text mentions."""
        operation, left, right = self._circuit.nodes[number]
        if multiple := self._multiple(number):
            return [multiple[1]]
        return [left] if operation == "mul" and left == right else [left, right]

    def _multiple(self, number: int) -> tuple[int, int] | None:
        """x + x and 2x + x as a factor and x. The compiler makes the same sums of those again."""
        nodes = self._circuit.nodes
        operation, left, right = nodes[number]
        if operation != "add" or self._field.characteristic <= 3:
            return None
        factor = (
            2 if left == right else 3 if nodes[right] == CircuitNode("add", left, left) else None
        )
        base = nodes[left]
        # The compiler would fold two constants into one, and multiply by that.
        has_constant = base.operation == "mul" and any(
            nodes[each].operation == "constant" for each in (base.left, base.right)
        )
        if factor is None or has_constant or self._multiple(left):
            return None
        return factor, left

    def _text(self, number: int) -> tuple[str, int]:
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
        if operation == "sub" and self._texts[left][0] == "0":
            return f"-{self._operand(right, _POWER)}", _SUM
        sign = "+" if operation == "add" else "-"
        return f"{self._operand(left, _SUM)} {sign} {self._operand(right, _PRODUCT)}", _SUM

    def _operand(self, number: int, least: int) -> str:
        text, binding = self._texts[number]
        return text if binding >= least else f"({text})"

    def _constant(self, element: int) -> str:
        text = constant_text(element, self._field, self._named)
        if text.isdecimal() or text.isidentifier():
            return text
        name = self._fresh(None, "c")
        self._constants.append(f"const {name} = {text}")
        return name

    def _fresh(self, wish: str | None, stem: str) -> str:
        if not wish or wish in self._taken:
            numbered = (f"{stem}{number}" for number in count(1))
            wish = next(n for n in numbered if n not in self._taken and n not in self._reserved)
        self._taken.add(wish)
        return wish


def _surviving_names(formula: OptimisableFormula, circuit: Circuit, field: Field) -> dict[int, str]:
    """The source's names for the nodes whose values it had too, as far as one sample shows."""
    random, (written, names, _) = Random(0), formula.written
    point = formula.point or [random.randrange(field.size) for _ in range(circuit.inputs)]
    old = written.values(field, point)
    by_value = {old[number]: name for number, name in names.items() if name.isidentifier()}
    new = enumerate(circuit.values(field, point))
    return {number: by_value[value] for number, value in new if value in by_value}
