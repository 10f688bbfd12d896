"""The cycles, areas and clocks that the papers report for their machines.

`published.toml` holds the figures, and a sweep shows them beside our own.
"""

from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

AreaUnit = Literal["LUTs", "flip-flops", "slices", "DSPs", "BRAMs"]


class _Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Paper(_Record, frozen=True):
    authors: str
    title: str


class PublishedImplementation(_Record, frozen=True):
    """A machine on one family of devices. What the paper does not give is left out."""

    area: dict[AreaUnit, int] = {}
    mhz: float | None = None


class PublishedMachine(_Record, frozen=True):
    """A machine as its paper reports it."""

    paper: str
    """A key of `Published.papers`."""
    source: str
    """The table or passage of the paper that has the figures."""
    devices: dict[str, PublishedImplementation]
    """The figures by family of device. The built-in target has the clock of the first."""
    datapaths: int = 1
    """The number of datapaths that the areas include."""
    cycles: dict[str, int] = {}
    """The cycles of one scalar multiplication, by curve, or by field if the curve is not known."""


class Published(_Record, frozen=True):
    papers: dict[str, Paper]
    machines: dict[str, PublishedMachine]
    """The machines, by the name of the built-in target that models each."""


@cache
def published() -> Published:
    text = files("ucurve.sweeps").joinpath("published.toml").read_bytes()
    return msgspec.toml.decode(text, type=Published)
