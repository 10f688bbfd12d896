"""A source's names: which are allowed, and what each stands for."""

import re
from datetime import datetime

from ...diagnostics import Span, UserError, did_you_mean
from ...isa.picoblaze.instructions import REGISTERS
from .lines import Token
from .literals import predefined

_DEFAULT_REGISTER = re.compile("[sS][0-9A-Fa-f]")
_DEFAULT_NAMES = [f"s{number:X}" for number in range(REGISTERS)]


def default_register(text: str) -> int | None:
    return int(text[1], 16) if _DEFAULT_REGISTER.fullmatch(text) else None


def objection_to(name: str, is_label: bool, is_kcpsm6: bool) -> str | None:
    if not re.fullmatch(r"\w+", name, re.ASCII):
        return "may have only letters, digits and `_`"
    if default_register(name) is not None:
        return "looks like a register"
    numbers = ".{1,4}" if is_kcpsm6 else "..|[0-3].." if is_label else ".."
    if re.fullmatch("[0-9A-Fa-f]+", name) and re.fullmatch(numbers, name):
        return "looks like a hexadecimal number"
    return None


class Names:
    """Constants, labels and lists hold everywhere; a register's name from its NAMEREG on."""

    def __init__(self, is_kcpsm6: bool, time: datetime) -> None:
        self.constants, self.lists = predefined(time) if is_kcpsm6 else ({}, {})
        self.labels: dict[str, int] = {}
        self.renamed: dict[str, set[int]] = {}
        """The registers that each NAMEREG name has stood for."""
        self._is_kcpsm6 = is_kcpsm6
        self._registers = list(_DEFAULT_NAMES)
        self._defined_at: dict[tuple[str, str], Span] = {}

    def add_constant(self, name: Token) -> None:
        """Its value follows, if that can be read; the name is known either way."""
        self._claim(name, "constant", self.constants, "constant")

    def add_label(self, name: Token) -> None:
        self._claim(name, "label", self.labels, "label", *["constant"] * self._is_kcpsm6)

    def add_list(self, name: Token, suffix: str) -> None:
        if not re.fullmatch(rf"\w+\{suffix}", name.text, re.ASCII):
            hint = f"use letters, digits and `_`, as in name{suffix}"
            raise UserError(f"this name must end in `{suffix}`", name.span, hint)
        self._require_new(name, "list")
        self._defined_at["list", name.text], self.lists[name.text] = name.span, [0]

    def rename(self, old: Token, new: Token) -> None:
        number = self.register(old)
        if self._is_kcpsm6 and default_register(new.text) == number:
            self._registers[number] = _DEFAULT_NAMES[number]
            return
        if new.text in self._registers:
            hint = "choose another, or rename that register first"
            raise UserError(f"a register is already called `{new.text}`", new.span, hint)
        if default_register(new.text) is None:  # even if it is refused, so that one error is enough
            self._registers[number] = new.text
            self.renamed.setdefault(new.text, set()).add(number)
        self._require_allowed(new, is_label=False)
        self._require_new(new, "constant", *["label"] * self._is_kcpsm6)

    def is_register(self, text: str) -> bool:
        return text in self._registers or default_register(text) is not None

    def register(self, token: Token) -> int:
        if token.text in self._registers:
            return self._registers.index(token.text)
        if (number := default_register(token.text)) is None:
            hint = did_you_mean(
                token.text, self._registers, "they are s0 to sF; NAMEREG renames one"
            )
            raise UserError(f"`{token.text[:60]}` is not a register", token.span, hint)
        if (name := self._registers[number]) != _DEFAULT_NAMES[number]:
            hint = f"since its NAMEREG it is called `{name}`"
            raise UserError(f"`{token.text}` has been renamed", token.span, hint)
        return number

    @property
    def for_data(self) -> list[str]:
        return [*self.constants, *self._registers]

    def _claim(self, name: Token, kind: str, table: dict[str, int], *rivals: str) -> None:
        self._require_new(name, *rivals)
        table[name.text], self._defined_at[kind, name.text] = 0, name.span
        self._require_allowed(name, is_label=kind == "label")

    def _require_allowed(self, name: Token, is_label: bool) -> None:
        if reason := objection_to(name.text, is_label, self._is_kcpsm6):
            raise UserError(f"the name `{name.text[:60]}` {reason}", name.span, "choose another")

    def _require_new(self, name: Token, *kinds: str) -> None:
        tables = {"constant": self.constants, "label": self.labels, "list": self.lists}
        for kind in kinds:
            if name.text in tables[kind]:
                first = self._defined_at.get((kind, name.text))
                hint = f"the {kind} is at {first}" if first else "KCPSM6 predefines it"
                raise UserError(f"`{name.text}` is defined twice", name.span, f"{hint}; rename one")
