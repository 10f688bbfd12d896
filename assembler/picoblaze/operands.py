"""Picks an instruction's form by its operands, and gives their values."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...diagnostics import UserError, did_you_mean
from ...isa.picoblaze.instructions import (
    CONDITIONS,
    OperandField,
    PicoblazeForm,
    PicoblazeInstruction,
    patterns,
)
from ...isa.picoblaze.target import PicoblazeTarget
from ..problems import map_all
from . import literals, pblazide
from .lines import Token
from .names import Names, default_register, in_scope

_TAKES_LISTS = {"OUTPUTK": 0, "LOAD&RETURN": 1}
"""The position of the operand that may be a string or a table, by mnemonic.

The instruction is then repeated for each byte.
"""
_BLANK_WITHIN = re.compile(r'[^\s(]\s+[^\s)"]')
_HALVES = {"upper": 8, "lower": 0}
"""The lowest bit of each half of an address, as in `label'upper`."""


class Operands:
    """Turns a mnemonic and its operands into instructions, by the names that hold there."""

    def __init__(self, target: PicoblazeTarget, names: Names) -> None:
        self._target = target
        self._names = names
        self.scope = ""
        """The scope of the statement whose operands are being read."""
        self._forms: defaultdict[str, list[PicoblazeForm]] = defaultdict(list)
        for form in target.patterns:
            self._forms[form.mnemonic].append(form)

    def word_count(self, mnemonic: str, operands: Sequence[Token]) -> int:
        _, items = self._list_in(mnemonic, operands)
        return len(items) if items else 1

    def _list_in(self, mnemonic: str, operands: Sequence[Token]) -> tuple[int, list[int]]:
        """The position at which a string or a table may stand, and its bytes if one does."""
        position = _TAKES_LISTS.get(mnemonic, len(operands))
        if position >= len(operands):
            return position, []
        return position, self._names.lists.get(operands[position].text, [])

    def instructions(
        self, mnemonic: Token, operands: Sequence[Token], directives: Sequence[str]
    ) -> list[PicoblazeInstruction]:
        """The instruction on a line; or one for each byte, if an operand is a string or a table."""
        name = mnemonic.text.upper()
        if name not in self._forms:
            raise self._unknown(mnemonic, directives)
        form, operands = self._form(mnemonic, operands)
        position, items = self._list_in(name, operands)

        def value(index: int) -> int:
            is_list = items and index == position
            return 0 if is_list else self._value(name, form.roles[index], operands[index])

        values = map_all(value, range(len(operands)))
        if not items:
            return [PicoblazeInstruction(form, tuple(values))]
        return [
            PicoblazeInstruction(form, (*values[:position], n, *values[position + 1 :]))
            for n in items
        ]

    def address(self, token: Token) -> int:
        """The address that a label or a number gives. A label hides a number that looks alike."""
        text, labels = token.text, self._names.labels
        address = labels.get(in_scope(text, self.scope))
        # A word such as `face` is valid hexadecimal, but more likely a missing label. So letters
        # alone count as a number only if there are three, as in any address.
        is_word = text.isalpha() and len(text) != literals.hexadecimal_digits(12)
        if address is None and not is_word:
            address = literals.number(token, 12)
        if address is None:
            known = [label.removeprefix(self.scope) or label for label in labels]
            hint = did_you_mean(
                text, known if text[:1] == "." else labels, literals.number_hint(12)
            )
            raise UserError(f"`{text[:60]}` is neither a label nor an address", token.span, hint)
        return address_below(1 << self._target.address_bits, address, token)

    def _form(
        self, mnemonic: Token, operands: Sequence[Token]
    ) -> tuple[PicoblazeForm, Sequence[Token]]:
        """The instruction's form, and the operands that follow its keyword.

        A keyword is a fixed first operand, such as the condition in `JUMP NZ, loop`.
        """
        forms = self._forms[mnemonic.text.upper()]
        first = operands[0].text.upper() if operands else None
        if keyed := [form for form in forms if first and form.keyword == first]:
            fitting, rest = keyed, operands[1:]
        else:
            fitting, rest = [form for form in forms if not form.keyword], operands
        is_whole = all(token.text and not _BLANK_WITHIN.search(token.text) for token in rest)
        if not fitting or len(fitting[0].roles) != len(rest) or not is_whole:
            raise _misuse(mnemonic, operands, forms)
        # Of two forms, the first has a constant as its second operand, and the other a register.
        if len(fitting) > 1 and self._is_by_register(fitting[1].roles[1], rest[1]):
            return fitting[1], rest
        return fitting[0], rest

    def _is_by_register(self, role: OperandField, token: Token) -> bool:
        if role is OperandField.POINTER:
            return token.text.startswith("(") or self._names.is_register(token.text)
        return self._names.is_register(token.text)

    def _value(self, mnemonic: str, role: OperandField, token: Token) -> int:
        if role is OperandField.ADDRESS:
            return self.address(token)
        if mnemonic == "STAR" and role is OperandField.X:
            if (number := default_register(token.text)) is None:
                hint = "the names from NAMEREG belong to the active bank"
                raise UserError("STAR's first operand must be one of s0 to sF", token.span, hint)
            return number
        if role.is_register:
            return self._names.register(_unbracketed(role, token))
        value = self._constant(role, token)
        if value >> (bits := self._target.width(role)):
            hint = f"the largest is {(1 << bits) - 1:02X}"
            raise UserError(f"{value:02X} is too large for this operand", token.span, hint)
        return value

    def _constant(self, role: OperandField, token: Token) -> int:
        """The value of a constant's name, half of an address, or a number. `~` inverts it."""
        text, names = token.text, self._names
        if text.startswith("~") and text[1:2].strip("~ "):
            return self._constant(role, token.part(1)) ^ 0xFF
        if text in names.constants:
            return names.constants[text]
        label, _, half = text.partition("'")
        if half in _HALVES:
            return (self.address(token.part(0, len(label))) >> _HALVES[half]) & 0xFF
        if (value := literals.number(token, role.width)) is not None:
            return value
        hint = did_you_mean(text, names.for_data, literals.number_hint(role.width))
        if re.fullmatch(r"(0x)?[0-9A-Fa-f]+('.)?", text):
            hint = literals.number_hint(role.width)
        elif text in names.lists:
            hint = "a string or a table can be the data only of OUTPUTK and LOAD&RETURN"
        raise UserError(f"`{text[:60]}` is neither a number nor a known name", token.span, hint)

    def _unknown(self, mnemonic: Token, directives: Sequence[str]) -> UserError:
        name = mnemonic.text.upper()
        on_kcpsm6 = {form.mnemonic for form in patterns("kcpsm6")}
        hint = did_you_mean(name, [*self._forms, *directives], "a label needs a colon after it")
        if name in (*on_kcpsm6, "STRING", "TABLE"):
            hint = "KCPSM6 has it: assemble with -t kcpsm6"
        elif name in pblazide.MNEMONICS:
            hint = f"Xilinx's spelling is `{pblazide.MNEMONICS[name]}`. If this file is "
            hint += "pBlazIDE's, its numbers are decimal: write 10 as 0A"
        elif re.match(r"[\w&@]+[(,]", name):
            hint = "a blank must follow the mnemonic"
        message = f"target {self._target.name} has no instruction `{mnemonic.text[:60]}`"
        return UserError(message, mnemonic.span, hint)


def address_below(limit: int, address: int, token: Token) -> int:
    """Gives back the address if it lies below `limit`, and raises `UserError` if not."""
    if address >= limit:
        hint = f"the last is {limit - 1:03X}"
        raise UserError(f"there is no address {address:03X}", token.span, hint)
    return address


def _unbracketed(role: OperandField, token: Token) -> Token:
    """A register's name without the brackets that its role wants."""
    if role is OperandField.POINTER and not {"(", ")"} & set(token.text):  # as opbasm takes it
        return token
    opens, closes = role.notation.startswith("("), role.notation.endswith(")")
    if (opens and not token.text.startswith("(")) or (closes and not token.text.endswith(")")):
        pair = "(sY)" if role is OperandField.POINTER else "(sX, sY)"
        raise UserError("a bracket is missing", token.span, f"write {pair}")
    return token.part(1 if opens else 0, -1 if closes else None)


def _misuse(
    mnemonic: Token, operands: Sequence[Token], forms: Sequence[PicoblazeForm]
) -> UserError:
    """The error for operands that fit none of a mnemonic's forms."""
    usages = [form.usage for form in forms if form.keyword not in CONDITIONS[1:]]
    message, hint = f"wrong operands for {forms[0].mnemonic}", f"write {', or '.join(usages)}"
    if any(form.keyword in CONDITIONS for form in forms):
        hint += "; the conditions are Z, NZ, C and NC"
    place = (operands[0].span.to(operands[-1].span)) if operands else mnemonic.span
    if unseparated := [token for token in operands if _BLANK_WITHIN.search(token.text)]:
        message, place = "a comma is missing", unseparated[0].span
    return UserError(message, place, hint)
