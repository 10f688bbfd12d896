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
    """The number of a register that is written `s0` to `sF`; None for any other text."""
    return int(text[1], 16) if _DEFAULT_REGISTER.fullmatch(text) else None


def in_scope(label: str, scope: str) -> str:
    """A label's full name: `.loop` after the label `main` is `main.loop`."""
    return scope + label if label.startswith(".") else label


def is_xilinx_label(name: str, is_kcpsm6: bool) -> bool:
    """Whether Xilinx's own assembler, which is stricter than this one, takes a label."""
    numbers = "[0-9A-F]{1,4}" if is_kcpsm6 else "[0-3]?[0-9A-F]{2}"
    is_reserved = re.fullmatch(f"{numbers}|S[0-9A-F]", name.upper())
    return bool(re.fullmatch(r"\w+", name, re.ASCII)) and not is_reserved


class Names:
    """The symbol table. A NAMEREG holds from its line on, and all other names everywhere.

    A name is added with a placeholder, and the assembler gives it its value afterwards. So a faulty
    definition gives one error, and not another at each use. A list is a string or a table.
    """

    def __init__(self, is_kcpsm6: bool, time: datetime) -> None:
        self.constants, self.lists = predefined(time)
        self.labels: dict[str, int] = {}
        self.renamed: dict[str, set[int]] = {}
        """The registers that each NAMEREG name has stood for."""
        self._is_kcpsm6 = is_kcpsm6
        self._registers = list(_DEFAULT_NAMES)
        self._defined_at: dict[tuple[str, str], Span] = {}

    def add_constant(self, name: Token) -> None:
        # KCPSM3.EXE predefines nothing, so its programs may have a CR of their own.
        if self._is_kcpsm6 or ("constant", name.text) in self._defined_at:
            self._require_new(name, "constant")
        self.constants[name.text] = 0
        self._defined_at["constant", name.text] = name.span
        _require_valid_name(name, r"\w+")
        numbers = "[0-9A-Fa-f]{1,3}" if self._is_kcpsm6 else "[0-9A-Fa-f]{2}"
        if re.fullmatch(numbers, name.text):
            message = f"the name `{name.text}` looks like a hexadecimal number"
            raise UserError(message, name.span, "choose another")

    def add_label(self, written: Token, scope: str) -> None:
        name = in_scope(written.text, scope)
        if first := self._defined_at.get(("label", name)):
            hint = f"the label is at {first}; rename one"
            raise UserError(f"`{written.text}` is defined twice", written.span, hint)
        self.labels[name] = 0
        self._defined_at["label", name] = written.span
        _require_valid_name(written, r"[\w.]*\w")

    def add_list(self, name: Token, suffix: str) -> None:
        if not re.fullmatch(rf"\w+\{suffix}", name.text, re.ASCII):
            hint = f"use letters, digits and `_`, as in name{suffix}"
            raise UserError(f"this name must end in `{suffix}`", name.span, hint)
        self._require_new(name, "list")
        self.lists[name.text] = [0]
        self._defined_at["list", name.text] = name.span

    def rename(self, old: Token, new: Token) -> None:
        """Carries out a NAMEREG."""
        number = self.register(old)
        if default_register(new.text) == number:
            self._registers[number] = _DEFAULT_NAMES[number]
            return
        if new.text in self._registers:
            hint = "choose another, or rename that register first"
            raise UserError(f"a register is already called `{new.text}`", new.span, hint)
        # Rename before the name is checked, so that a bad name gives no further error at each use.
        if default_register(new.text) is None:
            self._registers[number] = new.text
            self.renamed.setdefault(new.text, set()).add(number)
        _require_valid_name(new, r"\w+")
        if self._is_kcpsm6 or ("constant", new.text) in self._defined_at:
            self._require_new(new, "constant")

    def is_register(self, text: str) -> bool:
        return text in self._registers or default_register(text) is not None

    def register(self, token: Token) -> int:
        """The number of the register that now has this name."""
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
        """The names that may stand for a byte."""
        return [*self.constants, *self._registers]

    def _require_new(self, name: Token, kind: str) -> None:
        if name.text in (self.constants if kind == "constant" else self.lists):
            first = self._defined_at.get((kind, name.text))
            hint = f"the {kind} is at {first}" if first else "KCPSM6 predefines it"
            raise UserError(f"`{name.text}` is defined twice", name.span, f"{hint}; rename one")


def _require_valid_name(name: Token, pattern: str) -> None:
    if not re.fullmatch(pattern, name.text, re.ASCII):
        reason = "may have only letters, digits and `_`"
    elif default_register(name.text) is not None:
        reason = "looks like a register"
    else:
        return
    raise UserError(f"the name `{name.text[:60]}` {reason}", name.span, "choose another")
