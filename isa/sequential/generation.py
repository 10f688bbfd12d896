"""Compiles expressions to Python, so that a simulator need not walk their trees.

No text of the user's gets into the code: only numbers, and names that are made here.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .expressions import IN_FIELD, Expression, WordOperator, parts_of

FIELD_SIZE = "p"
"""The variable that stands for the number of the field's elements."""
SECOND_MODULUS = "(second modulus)"
"""The variable that stands for `p2`, if the ALU reads that from data memory."""
SET_UP = {FIELD_SIZE: "size", SECOND_MODULUS: "second_modulus"}
"""The variables whose values the ALU supplies, each with its attribute of `ModularAlu`."""

_DEEPEST = 16
"""How deeply the blocks may nest, which Python limits. Deeper selections compute both arms."""
_TEMPLATES = {
    WordOperator.ADD: "{} + {}",
    WordOperator.SUBTRACT: "{} - {}",
    WordOperator.MULTIPLY: "{} * {}",
    WordOperator.DIVIDE: "{} // {}",
    WordOperator.REMAINDER: "{} % {}",
    WordOperator.POWER_OF_TWO: "1 << {}",
    WordOperator.BIT: "{} >> {} & 1",
    WordOperator.AND: "{} & {}",
    WordOperator.OR: "{} | {}",
    WordOperator.XOR: "{} ^ {}",
    WordOperator.NOT: "not {}",
    WordOperator.EQUAL: "{} == {}",
    WordOperator.GREATER: "{} > {}",
}

Scope = tuple[tuple[Expression, int], ...]
"""The branch of the generated code that a line stands in; () is the top level.

Each item is a SELECT around the line, the outermost first, with the index of the operand that is
being computed: 1 for the `if`, and 2 for the `else`.
"""


def function_of(
    roots: Sequence[Expression], names: Sequence[str]
) -> Callable[..., tuple[int, ...]]:
    """A function from a `ModularAlu` and the variables of these names to the roots' values."""
    parameters = {name: f"x{number}" for number, name in enumerate(names)}
    lines, results = statements(roots, parameters, "unit", "v")
    returned = "".join(f"{result}, " for result in results)
    return defined(["unit", *parameters.values()], [*lines, f"return ({returned})"], {})


def defined(parameters: Sequence[str], lines: Sequence[str], known: dict[str, Any]) -> Any:
    """Compiles a function with these parameters and lines, whose global names are `known`."""
    body = "".join(f"\n    {line}" for line in lines)
    exec(f"def generated({', '.join(parameters)}):{body}", known)
    return known["generated"]


def statements(
    roots: Sequence[Expression], variables: Mapping[str, str], unit: str, prefix: str
) -> tuple[list[str], list[str]]:
    """The lines of Python that compute the roots, and the Python text of each root's value.

    `variables` gives the Python text for each variable's name, and `unit` that for the
    `ModularAlu`. New local names begin with `prefix`. A value that only one arm of a selection
    needs is computed inside that arm.
    """
    parts = parts_of(roots)
    texts: dict[Expression, str] = {}
    for number, part in enumerate(parts):
        if part.operator is WordOperator.CONSTANT:
            texts[part] = f"({part.low:#x})"
        elif part.detail in SET_UP:
            texts[part] = f"{unit}.{SET_UP[part.detail]}"
        elif part.operator is WordOperator.VARIABLE:
            texts[part] = variables[part.detail]
        else:
            texts[part] = f"{prefix}{number}"
    scopes = _scopes(roots, parts)
    members: dict[Scope, list[Expression]] = {}
    for part in parts:
        if part.operands:
            members.setdefault(scopes[part], []).append(part)

    def block(scope: Scope) -> list[str]:
        lines: list[str] = []
        for part in members.get(scope, ()):
            operands = [texts[each] for each in part.operands]
            if part.operator is not WordOperator.SELECT:
                lines.append(f"{texts[part]} = {_text(part, operands, unit)}")
                continue
            for head, arm in ((f"if {operands[0]}:", 1), ("else:", 2)):
                inner = [*block((*scope, (part, arm))), f"{texts[part]} = {operands[arm]}"]
                lines += [head, *(f"    {line}" for line in inner)]
        return lines

    return block(()), [texts[root] for root in roots]


def _scopes(roots: Sequence[Expression], parts: Sequence[Expression]) -> dict[Expression, Scope]:
    """The innermost scope that holds all the uses of each part."""
    scopes: dict[Expression, Scope] = dict.fromkeys(roots, ())
    for part in reversed(parts):
        for number, operand in enumerate(part.operands):
            scope = scopes[part]
            if part.operator is WordOperator.SELECT and number > 0 and len(scope) < _DEEPEST:
                scope = (*scope, (part, number))
            other = scopes.get(operand, scope)  # that of the uses so far
            # The common prefix of the two scopes is the innermost scope that contains both.
            while scope != other[: len(scope)]:
                scope = scope[:-1]
            scopes[operand] = scope
    return scopes


def _text(part: Expression, operands: Sequence[str], unit: str) -> str:
    """The Python for one operation. A division by a power of two becomes a shift or a mask."""
    if part.operator in IN_FIELD:
        if part.detail.names_modulus:
            unit = f"{unit}.modulo({operands[2]})"
        return f"{unit}.{IN_FIELD[part.operator]}({operands[0]}, {operands[1]})"
    divisor = part.operands[-1].value
    if divisor and divisor.bit_count() == 1:
        if part.operator is WordOperator.REMAINDER:
            return f"{operands[0]} & {divisor - 1:#x}"
        if part.operator is WordOperator.DIVIDE:
            return f"{operands[0]} >> {divisor.bit_length() - 1}"
    return _TEMPLATES[part.operator].format(*operands)
