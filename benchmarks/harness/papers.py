"""The published results that only the manual quotes, read from `papers.toml`."""

from pathlib import Path
from typing import Literal

import msgspec

FieldKind = Literal["prime", "binary"]
Protection = Literal["counter", "steps", "ends", "all", "add_always"]
"""`all` is the counter, a check in every step, and going on with a random key."""


class _Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class MicroEccProgram(_Record, frozen=True):
    """The parts of the MicroECC paper's program. Cycles are given by curve."""

    step_cycles: dict[str, int]
    inversion_cycles: dict[str, int]
    words_below: int


class Method(_Record, frozen=True):
    """One of the scalar multiplications that Wei et al. compare."""

    products_a_bit: dict[FieldKind, float]
    """The products for each bit of the scalar, with a square counted as 0.8."""
    milliseconds: dict[FieldKind, dict[int, float]]
    """The time of a multiplication, by the bits of the scalar."""
    gates: int


class DualField(_Record, frozen=True):
    """The processor of Wei et al."""

    process: str
    mhz: dict[FieldKind, float]
    recoding_percent: tuple[float, float]
    products_and_squares: dict[str, dict[FieldKind, tuple[int, int]]]
    """The cost of each point formula."""
    methods: dict[str, Method]


class Overhead(_Record, frozen=True):
    """What a protection of Lucas and Tisserand adds, in percent."""

    code: float
    ram: float
    cycles: float | None = None


class Papers(_Record, frozen=True):
    microecc: dict[str, MicroEccProgram]
    dual_field: DualField
    overheads: dict[str, dict[Protection, Overhead]]


PAPERS = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=Papers)
