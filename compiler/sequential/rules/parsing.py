"""Reads one of the `rules` of a target file: instructions, parted by semicolons or new lines."""

import re
from typing import NamedTuple

from ....diagnostics import Source, Span, did_you_mean
from ....isa import SequentialTarget
from ....isa.description import Conflict
from ....isa.sequential.definitions import NAME
from ....isa.sequential.embedded import number_in
from ....isa.sequential.instructions import Opcode, Role
from .goals import in_register
from .rule import Argument, Rule, RuleStep

_INSTRUCTION = re.compile(r"[^;\s][^;\n]*")
_MNEMONIC = re.compile(r"[^,\s]+")
_OPERAND = re.compile(r"[^,\s](?:[^,]*[^,\s])?")
"""The text between two commas, without the space around it."""


class ParsedRule(NamedTuple):
    rule: Rule
    written: set[str]
    """The names that the rule writes, with those of the core's registers."""


def read_rule(text: str, key: str, inputs: list[str], target: SequentialTarget) -> ParsedRule:
    """Parses the rule that a target file gives at `key`. Raises `Conflict` at a mistake."""
    parser = _Parser(text, key, inputs, target)
    steps = tuple(parser.step(line) for line in _INSTRUCTION.finditer(text))
    return ParsedRule(Rule(steps), parser.written)


class _Use(NamedTuple):
    """What an instruction does with one of its operands."""

    is_written: bool
    is_read: bool
    role: Role


class _Parser:
    def __init__(self, text: str, key: str, inputs: list[str], target: SequentialTarget) -> None:
        self.written: set[str] = set()
        self._text = text
        self._source = Source(key, text)
        self._key = key
        self._inputs = inputs
        self._target = target
        self._opcodes = {name.upper(): opcode for name, opcode in target.operations.items()}

    def step(self, line: re.Match[str]) -> RuleStep:
        """Parses the next instruction, and notes what it writes."""
        mnemonic = _MNEMONIC.search(self._text, *line.span()) or line
        parts = list(_OPERAND.finditer(self._text, mnemonic.end(), line.end()))
        opcode = self._opcode(mnemonic)
        uses = _uses_of(opcode)
        if len(parts) != len(uses):
            usage = opcode.usage if opcode else "result, source"
            message = f"{mnemonic[0]} takes {len(uses)} operands"
            raise self._error(message, f"they are {usage}", line)
        step = RuleStep(opcode, tuple(self._argument(part[0]) for part in parts))
        for part, argument, use in zip(parts, step.arguments, uses, strict=True):
            self._check_use(part, argument, use)
        self._check_constants(step, line)

        for argument, use in zip(step.arguments, uses, strict=True):
            if use.is_written:
                self.written.add(str(argument))
        if opcode:
            self.written.update(map(in_register, opcode.registers_written))
        return step

    def _opcode(self, mnemonic: re.Match[str]) -> Opcode | None:
        """The instruction that a mnemonic names. MOV gives None, unless the core has its own."""
        name = mnemonic[0].upper()
        opcode = self._opcodes.get(name)
        if opcode is None and name != "MOV":
            hint = did_you_mean(name, self._opcodes, 'to drop a rule, set it to "none"')
            raise self._error(f"the core has no instruction `{mnemonic[0][:40]}`", hint, mnemonic)
        if opcode and (opcode.control or opcode.uses_stream):
            raise self._error("a rule cannot jump, or talk to the host", None, mnemonic)
        return opcode

    def _argument(self, text: str) -> Argument:
        target = self._target
        slot = target.slot_named(text)
        if slot and slot in target.fixed_values:
            return target.fixed_values[slot]
        if NAME.fullmatch(text):
            return text
        return number_in(text.removeprefix("#"), self._key, target.named_numbers)

    def _check_use(self, part: re.Match[str], argument: Argument, use: _Use) -> None:
        """Refuses to overwrite an input or a constant, and to read a name that has no value."""
        inputs = self._inputs
        if use.is_written and (isinstance(argument, int) or argument in inputs):
            message = f"a rule cannot overwrite `{part[0]}`"
            raise self._error(message, "copy it with MOV first", part)
        known = inputs if use.role is Role.IMMEDIATE else [*inputs, *self.written]
        needs_value = use.is_read or not use.is_written
        if needs_value and isinstance(argument, str) and argument not in known:
            hint = f"the inputs are {', '.join(inputs) or 'none'}; a constant is written #1"
            raise self._error(f"`{argument}` has no value here", hint, part)

    def _check_constants(self, step: RuleStep, line: re.Match[str]) -> None:
        for operand, argument in step.operands:
            highest = operand.values[-1] if operand.values else (1 << self._target.slot_bits) - 1
            if isinstance(argument, int) and not 0 <= argument <= highest:
                message = f"a constant does not fit the operand `{operand.name}`"
                raise self._error(message, None, line)

    def _error(self, message: str, hint: str | None, match: re.Match[str]) -> Conflict:
        return Conflict(message, hint, self._key, within=Span(self._source, *match.span()))


def _uses_of(opcode: Opcode | None) -> list[_Use]:
    if opcode is None:  # a copy: its result, and its source
        return [
            _Use(is_written=True, is_read=False, role=Role.SLOT),
            _Use(is_written=False, is_read=True, role=Role.SLOT),
        ]
    return [
        _Use(each in opcode.results, each in opcode.sources, each.role) for each in opcode.operands
    ]
