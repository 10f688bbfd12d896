"""A rule: a few instructions on named values, which together carry out one operation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ....isa.sequential.instructions import Opcode, Operand, Role

Argument = str | int
"""The name of a value, or a constant."""


class RuleStep(NamedTuple):
    """One instruction of a rule, with an argument for each of its operands."""

    opcode: Opcode | None
    """The instruction; or None for a copy, whose arguments are a result and a source."""
    arguments: tuple[Argument, ...]

    @property
    def operands(self) -> Iterable[tuple[Operand, Argument]]:
        """Each operand of the instruction, with its argument. A copy has none."""
        if self.opcode is None:
            return ()
        return zip(self.opcode.operands, self.arguments, strict=True)


@dataclass(frozen=True, eq=False)
class Rule:
    steps: tuple[RuleStep, ...]

    @cached_property
    def immediates(self) -> dict[str, int]:
        """The inputs that must be constants, each with the highest value that fits."""
        limits: dict[str, int] = {}
        for step in self.steps:
            for operand, argument in step.operands:
                if operand.role is Role.IMMEDIATE and isinstance(argument, str):
                    highest = operand.values[-1]
                    limits[argument] = min(limits.get(argument, highest), highest)
        return limits

    def takes(self, constants: Mapping[str, int]) -> bool:
        """Whether the rule can be used if `constants` are its only constant inputs.

        Each input that the rule uses as an immediate must be among them, and must fit its field.
        """
        return all(
            name in constants and 0 <= constants[name] <= highest
            for name, highest in self.immediates.items()
        )

    @property
    def opcodes(self) -> list[Opcode]:
        return [step.opcode for step in self.steps if step.opcode]
