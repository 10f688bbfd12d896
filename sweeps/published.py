"""The papers' own results, from `published.toml`. Whatever quotes one takes it from here."""

from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct

FieldKind = Literal["prime", "binary"]
AreaUnit = Literal["LUTs", "flip-flops", "slices", "DSPs", "BRAMs"]


class _Record(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Paper(_Record, frozen=True):
    authors: str
    title: str


class _Quoted(_Record, frozen=True):
    paper: str
    """A key of `Published.papers`."""
    source: str
    """Where in that paper."""


class PublishedImplementation(_Record, frozen=True):
    """A machine on one family of devices. What the paper does not give is left out."""

    area: dict[AreaUnit, int] = {}
    mhz: float | None = None
    most_mhz: float | None = None
    """The highest possible clock, if the paper runs the machine at a lower one."""
    part: str | None = None


class PublishedMachine(_Quoted, frozen=True):
    design: str
    devices: dict[str, PublishedImplementation]
    """The first is the device whose clock the built-in target has."""
    datapaths: int = 1
    """How many the areas are for."""
    cycles: dict[str, int] = {}
    """Of one scalar multiplication, by curve; by field if the curve is not known."""
    step_cycles: dict[str, int] = {}
    inversion_cycles: dict[str, int] = {}
    words_below: int | None = None


class Bus(_Quoted, frozen=True):
    saturating_datapaths: int
    least_cycles: int
    """For each result, however many datapaths there are."""


class Method(_Record, frozen=True):
    products_a_bit: dict[FieldKind, float]
    """A square counts as 0.8."""
    milliseconds: dict[FieldKind, dict[int, float]]
    """By the bits of the scalar."""
    gates: int


class DualField(_Quoted, frozen=True):
    process: str
    mhz: dict[FieldKind, float]
    recoding_percent: tuple[float, float]
    products_and_squares: dict[str, dict[FieldKind, tuple[int, int]]]
    """Of each point formula."""
    methods: dict[str, Method]


class Overhead(_Record, frozen=True):
    """In percent."""

    code: float
    ram: float
    cycles: float | None = None


class Protections(_Quoted, frozen=True):
    overheads: dict[str, dict[Literal["counter", "steps", "ends", "all", "add_always"], Overhead]]
    """`all` is the counter, a check in every step, and going on with a random key."""


class Published(_Record, frozen=True):
    papers: dict[str, Paper]
    machines: dict[str, PublishedMachine]
    """By the name of the built-in target. They say nothing of a target that changes a value."""
    bus: Bus
    dual_field: DualField
    protections: Protections


@cache
def published() -> Published:
    text = files("ucurve.sweeps").joinpath("published.toml").read_bytes()
    return msgspec.toml.decode(text, type=Published)
