"""The target file of a PicoBlaze controller."""

from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta

from ...fields import Field
from ..description import Conflict, Description, Section
from ..memory import PROGRAM, Location, Memory
from .instructions import (
    WORD_BITS,
    Controller,
    OperandField,
    PicoblazeForm,
    PicoblazeInstruction,
    patterns,
)

CLOCKS = 2
"""The cycles that every instruction takes."""


class PicoblazeProgramSection(Section, frozen=True):
    depth: Literal[128, 256, 512, 1024, 2048, 4096]


class CoreSection(Section, frozen=True):
    """The `controller` table. `interrupt_vector` and `hwbuild` are KCPSM6's generics."""

    kind: Controller
    scratchpad: Literal[64, 128, 256]
    interrupt_vector: Annotated[int, Meta(ge=0, le=0xFFF)]
    hwbuild: Annotated[int, Meta(ge=0, le=0xFF)]


class PicoblazeTarget(Description, frozen=True, kw_only=True, dict=True):
    """A KCPSM3 or a KCPSM6 with its program memory, and no datapath."""

    ENGINE = "picoblaze"
    ASSEMBLY = "program.psm"

    program: PicoblazeProgramSection
    controller: CoreSection

    @property
    def is_kcpsm6(self) -> bool:
        return self.controller.kind == "kcpsm6"

    @property
    def address_bits(self) -> int:
        return 12 if self.is_kcpsm6 else 10

    @property
    def return_levels(self) -> int:
        return 30 if self.is_kcpsm6 else 31

    @property
    def slot_bits(self) -> int:
        return 8

    def blank_memories(self) -> dict[str, Memory]:
        return {PROGRAM: Memory(WORD_BITS, [0] * self.program.depth)}

    def holds(self, location: Location) -> bool:
        return False

    def name_of(self, location: Location) -> str:
        return f"s{location.address:X}"

    def field_violation(self, field: Field) -> str | None:
        return "has no field arithmetic: it is a controller alone, for `ucurve asm`"

    @cached_property
    def patterns(self) -> dict[PicoblazeForm, int]:
        return patterns(self.controller.kind)

    def width(self, role: OperandField) -> int:
        """The bits that the controller gives an operand."""
        if role is OperandField.ADDRESS:
            return self.address_bits
        return 6 if role is OperandField.CELL and not self.is_kcpsm6 else role.width

    def encode(self, instruction: PicoblazeInstruction) -> int:
        word = self.patterns[instruction.form]
        for role, value in zip(instruction.form.roles, instruction.operands, strict=True):
            word |= value << role.low
        return word

    def decode(self, word: int) -> PicoblazeInstruction | None:
        for fixed, forms in self._forms.items():
            if form := forms.get(word & fixed):
                numbers = [(word & self._mask(role)) >> role.low for role in form.roles]
                return PicoblazeInstruction(form, tuple(numbers))
        return None

    def _mask(self, role: OperandField) -> int:
        return ((1 << self.width(role)) - 1) << role.low

    @cached_property
    def _forms(self) -> dict[int, dict[int, PicoblazeForm]]:
        """The forms, by the mask of their non-operand bits, and then by those bits' values."""
        forms: dict[int, dict[int, PicoblazeForm]] = {}
        for form, pattern in self.patterns.items():
            operands = sum(self._mask(role) for role in form.roles)
            forms.setdefault(~operands, {})[pattern] = form
        return forms

    def validate(self) -> None:
        """Raises `Conflict` if the values cannot describe one machine."""
        core = self.controller
        limits_of_kcpsm3 = {
            "program.depth": self.program.depth <= 1024,
            "controller.scratchpad": core.scratchpad == 64,
            "controller.interrupt_vector": core.interrupt_vector == 0x3FF,
            "controller.hwbuild": core.hwbuild == 0,
        }
        for key, is_met in limits_of_kcpsm3.items():
            if not is_met and not self.is_kcpsm6:
                hint = "it has 1,024 words, 64 bytes of scratchpad and no generics; use kcpsm6"
                raise Conflict(f"KCPSM3 cannot have this `{key}`", hint, key, "controller.kind")
