"""A rule: a few instructions on named values. How one is read from a target file, and judged."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ....diagnostics import Source, Span, did_you_mean
from ....fields import PrimeField
from ....isa import SequentialTarget
from ....isa.description import Conflict
from ....isa.refusals import Fault
from ....isa.sequential.alu import ModularAlu
from ....isa.sequential.definitions import NAME, number_in
from ....isa.sequential.equivalence import compare
from ....isa.sequential.expressions import (
    Expression,
    constant,
    evaluated,
    substituted,
    variable,
    variables_in,
)
from ....isa.sequential.instructions import Opcode, Role
from ....isa.sequential.meaning import TAKEN
from ....isa.sequential.samples import samples
from .goals import Goal, in_register

_DOMAIN = "what suits "
_SAMPLES, _QUICK_SAMPLES = 200, 12

Argument = str | int
"""The name of a value, or a constant."""


class RuleStep(NamedTuple):
    opcode: Opcode | None
    """None is a copy, which allocation may remove. It takes a result and a source."""
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, eq=False)
class Rule:
    steps: tuple[RuleStep, ...]

    @cached_property
    def immediates(self) -> dict[str, int]:
        """The inputs that must be constants, each with the highest value that fits."""
        limits: dict[str, int] = {}
        for opcode, arguments in self.steps:
            for operand, argument in zip(
                opcode.operands if opcode else (), arguments, strict=False
            ):
                if operand.role is Role.IMMEDIATE and isinstance(argument, str):
                    limits[argument] = min(
                        limits.get(argument, operand.values[-1]), operand.values[-1]
                    )
        return limits

    def takes(self, constants: Mapping[str, int]) -> bool:
        """Whether it applies, if just these inputs are constants."""
        return all(0 <= constants.get(name, -1) <= most for name, most in self.immediates.items())

    @property
    def opcodes(self) -> list[Opcode]:
        return [step.opcode for step in self.steps if step.opcode]


class Flaw(NamedTuple):
    """Why a rule is not accepted. Without `inputs`, it is only that no proof was found."""

    inputs: Mapping[str, int] | None = None
    what: str = ""


class Claim:
    """The claim that a rule reaches a goal."""

    def __init__(self, rule: Rule, goal: Goal, target: SequentialTarget, unit: ModularAlu) -> None:
        self._unit = unit
        self._ring = PrimeField(goal.modulus) if goal.modulus else unit.field
        self._radix = target.radix(self._ring)
        inputs = {each.detail: each for each in goal.inputs}
        narrowed = {
            name: variable(name, min(most, inputs[name].high))
            for name, most in rule.immediates.items()
        }
        values, requirements = _run(rule, inputs | narrowed, target, unit)
        expected = substituted([expression for _, expression in goal.expected], narrowed)
        self._pairs = [
            (name, goal.seen_in(values[name]), wanted)
            for (name, _), wanted in zip(goal.expected, expected, strict=True)
        ]
        self._pairs += [(f"{_DOMAIN}{name}", bit, constant(1)) for name, bit in requirements]
        self._roots = [side for _, *sides in self._pairs for side in sides]

    def is_plausible(self) -> bool:
        return self._sampled(_QUICK_SAMPLES) is None

    def flaw(self) -> Flaw | None:
        if all(found is wanted for _, found, wanted in self._pairs):
            return None
        if flaw := self._sampled(_QUICK_SAMPLES):
            return flaw
        for _, found, wanted in self._pairs:
            verdict = compare(found, wanted, self._ring, self._radix)
            if not verdict.is_proved:
                return self._sampled(_SAMPLES) or self._on(verdict.suspect or {}) or Flaw()
        return None

    def _sampled(self, count: int) -> Flaw | None:
        variables = sorted(variables_in(self._roots), key=lambda each: each.detail)
        every = samples(variables, self._ring.size, _SAMPLES)
        return next(filter(None, map(self._on, islice(every, count))), None)

    def _on(self, inputs: Mapping[str, int]) -> Flaw | None:
        try:
            results = evaluated(self._roots, inputs, self._unit)
        except Fault as fault:
            return Flaw(inputs, str(fault))
        for (name, _, _), found, wanted in zip(
            self._pairs, results[::2], results[1::2], strict=True
        ):
            if found != wanted and name.startswith(_DOMAIN):
                opcode = name.removeprefix(_DOMAIN)
                return Flaw(
                    inputs, f"{opcode} gets an operand beyond the modulus or its `requires`"
                )
            if found != wanted:
                return Flaw(inputs, f"{name} is {found:#x}, and should be {wanted:#x}")
        return None


def _run(
    rule: Rule, inputs: Mapping[str, Expression], target: SequentialTarget, unit: ModularAlu
) -> tuple[dict[str, Expression], list[tuple[str, Expression]]]:
    """What each name holds at the end, and what the instructions require on the way."""
    values, set_up = dict(inputs), {name: constant(x) for name, x in unit.set_up.items()}
    for name, bits in target.registers.items():
        values[in_register(name)] = variable(in_register(name), (1 << bits) - 1)
    requirements: list[tuple[str, Expression]] = []

    def value_of(argument: Argument) -> Expression:
        return constant(argument) if isinstance(argument, int) else values[argument]

    for opcode, arguments in rule.steps:
        if opcode is None:
            values[str(arguments[0])] = value_of(arguments[1])
            continue
        given = {
            each.name: argument for each, argument in zip(opcode.operands, arguments, strict=True)
        }
        meaning = opcode.meaning
        read = {name: value_of(given.get(name, in_register(name))) for name in meaning.reads}
        roots = [meaning.domain, *meaning.results.values()]
        domain, *results = substituted(roots, read | set_up)
        requirements.append((opcode.name, domain))
        for name, result in zip(meaning.results, results, strict=True):
            values[name if name == TAKEN else str(given.get(name, in_register(name)))] = result
    return values, requirements


def read_rule(
    text: str, key: str, inputs: list[str], target: SequentialTarget
) -> tuple[Rule, set[str]]:
    """The rule that a target file gives at `key`, and the names that it writes."""
    source, steps, written = Source(key, text), list[RuleStep](), set[str]()
    opcodes = {name.upper(): opcode for name, opcode in target.operations.items()}

    def refuse(message: str, hint: str | None, match: re.Match[str]) -> Conflict:
        return Conflict(message, hint, key, within=Span(source, *match.span()))

    for line in re.finditer(r"[^;\s][^;\n]*", text):
        word = re.compile(r"[^,\s]+")
        mnemonic = word.search(text, *line.span()) or line
        parts = list(
            re.compile(r"[^,\s](?:[^,]*[^,\s])?").finditer(text, mnemonic.end(), line.end())
        )
        opcode = opcodes.get(mnemonic[0].upper())
        if opcode is None and mnemonic[0].upper() != "MOV":
            hint = did_you_mean(mnemonic[0].upper(), opcodes, 'to drop a rule, set it to "none"')
            raise refuse(f"the core has no instruction `{mnemonic[0][:40]}`", hint, mnemonic)
        if opcode and (opcode.control or opcode.uses_stream):
            raise refuse("a rule cannot jump, or talk to the host", None, mnemonic)
        roles = [(True, False, Role.SLOT), (False, True, Role.SLOT)]
        if opcode:
            roles = [(o in opcode.results, o in opcode.sources, o.role) for o in opcode.operands]
        if len(parts) != len(roles):
            usage = opcode.usage if opcode else "result, source"
            raise refuse(f"{mnemonic[0]} takes {len(roles)} operands", f"they are {usage}", line)
        arguments = [_argument(part[0], key, target) for part in parts]
        for part, argument, (is_written, is_read, role) in zip(
            parts, arguments, roles, strict=True
        ):
            if is_written and (isinstance(argument, int) or argument in inputs):
                raise refuse(f"a rule cannot overwrite `{part[0]}`", "copy it with MOV first", part)
            known = inputs if role is Role.IMMEDIATE else [*inputs, *written]
            if isinstance(argument, str) and argument not in known and (is_read or not is_written):
                hint = f"the inputs are {', '.join(inputs) or 'none'}; a constant is written #1"
                raise refuse(f"`{argument}` has no value here", hint, part)
        written.update(str(a) for a, role in zip(arguments, roles, strict=True) if role[0])
        for operand, argument in zip(opcode.operands if opcode else (), arguments, strict=False):
            most = operand.values[-1] if operand.values else (1 << target.slot_bits) - 1
            if isinstance(argument, int) and not 0 <= argument <= most:
                raise refuse(f"a constant does not fit the operand `{operand.name}`", None, line)
        written.update(map(in_register, opcode.registers_written if opcode else ()))
        steps.append(RuleStep(opcode, tuple(arguments)))
    return Rule(tuple(steps)), written


def _argument(text: str, key: str, target: SequentialTarget) -> Argument:
    if (slot := target.slot_named(text)) and slot in target.fixed_values:
        return target.fixed_values[slot]
    if NAME.fullmatch(text):
        return text
    return number_in(text.removeprefix("#"), key, target.named_numbers)
