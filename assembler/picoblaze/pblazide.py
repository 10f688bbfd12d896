"""Recognises the dialect of pBlazIDE, and says how Xilinx's assembler writes each line of it.

It is not assembled as it stands. Its numbers are decimal, so `LOAD s0, 10` means one thing there
and another here, and a file that is half converted would give wrong words without any error.
"""

import re
from collections.abc import Iterator, Sequence

from ...diagnostics import UserError
from .lines import PsmStatement
from .names import default_register

MNEMONICS = {
    "IN": "INPUT",
    "OUT": "OUTPUT",
    "ADDC": "ADDCY",
    "SUBC": "SUBCY",
    "COMP": "COMPARE",
    "RET": "RETURN",
    "RETI": "RETURNI",
    "EINT": "ENABLE INTERRUPT",
    "DINT": "DISABLE INTERRUPT",
    "ORG": "ADDRESS",
}
_DEFINITION = re.compile(r"(EQU|DSIN|DSOUT|DSIO)\s+(\S+)", re.I)
_NUMBER = re.compile(r"\$(?P<x>[0-9A-Fa-f]{1,8})|%(?P<b>[01]{1,16})|(?P<d>[0-9]{1,8})")
_RADICES = {"x": 16, "b": 2, "d": 10}
_TAKE_ADDRESSES = ("ADDRESS", "JUMP", "CALL")
_TAKE_POINTERS = ("INPUT", "OUTPUT", "FETCH", "STORE")


def is_pblazide(statements: Sequence[PsmStatement]) -> bool:
    """Whether a program has pBlazIDE's definitions or its `$` numbers.

    A mnemonic alone does not show the dialect, since anyone may write `RET` by mistake.
    """
    return any(
        _definition(statement)
        or any(operand.text.startswith("$") for operand in statement.operands)
        for statement in statements
    )


def dialect_errors(statements: Sequence[PsmStatement]) -> Iterator[UserError]:
    """An error for each line that Xilinx's assembler would refuse, or read otherwise."""
    definitions = filter(None, map(_definition, statements))
    registers = {name for name, value in definitions if default_register(value) is not None}
    for statement in statements:
        if not statement.mnemonic:
            continue
        if definition := _definition(statement):
            name, value = definition
            if name in registers:
                line = f"NAMEREG {value}, {name}"
            else:
                line = f"CONSTANT {name}, {_hexadecimal(value, 2)}"
        else:
            line = _instruction(statement, registers)
        written = f"{statement.keyword} {', '.join(each.text for each in statement.operands)}"
        if line != written.strip():
            message = "this is pBlazIDE's dialect, whose numbers are decimal"
            yield UserError(message, statement.mnemonic.span, f"Xilinx's spelling is `{line}`")


def _definition(statement: PsmStatement) -> tuple[str, str] | None:
    """The name and the value of a line such as `keys DSIN 4`."""
    first = statement.operands[0].text if statement.operands else ""
    if statement.mnemonic and (found := _DEFINITION.fullmatch(first)):
        return statement.mnemonic.text, found[2]
    if statement.label and (found := _DEFINITION.fullmatch(f"{statement.keyword} {first}")):
        return statement.label.text, found[2]
    return None


def _instruction(statement: PsmStatement, registers: set[str]) -> str:
    """An instruction's line as Xilinx writes it. `registers` are the names given to registers."""
    mnemonic = MNEMONICS.get(statement.keyword, statement.keyword)
    digits = 3 if mnemonic in _TAKE_ADDRESSES else 2
    operands = [_hexadecimal(operand.text, digits) for operand in statement.operands]
    if mnemonic in _TAKE_POINTERS and len(operands) == 2:
        is_register = operands[1] in registers or default_register(operands[1]) is not None
        if is_register:
            operands[1] = f"({operands[1]})"
    return f"{mnemonic} {', '.join(operands)}".strip()


def _hexadecimal(text: str, digits: int) -> str:
    """A number as Xilinx writes it; anything else as it is."""
    if not (number := _NUMBER.fullmatch(text)):
        return text
    assert number.lastgroup
    return f"{int(number[number.lastgroup], _RADICES[number.lastgroup]):0{digits}X}"
