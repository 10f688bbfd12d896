"""Runs an image, bit for bit and cycle for cycle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

from ..isa import Entry, Image, Location
from ..isa.engines import part_for
from .picoblaze.peripheral import Peripheral
from .result import Result
from .tracing import Listener

if TYPE_CHECKING:
    from .following import Follower
    from .probing import Probe

__all__ = ["Core", "Peripheral", "Result", "core_for", "follower_for", "probe_for"]


class Core(Protocol):
    """Its data memory lasts from one job to the next, as block RAM does."""

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, Any],
        max_cycles: int,
        listener: Listener | None = None,
    ) -> Result: ...

    def peek(self, location: Location) -> int | None:
        """What data memory holds there, as the host would read it."""

    def constant_cycles(self, entry: Entry) -> int | None:
        """What every run takes unless it rejects, if that can be shown to be one number."""

    def certain_error(self, entry: Entry) -> Result | None:
        """An error that every run meets, where the words alone show one."""

    def clobbered(self, entry: Entry) -> list[Location]:
        """The slots that a run may change."""
        ...


def core_for(image: Image) -> Core:
    return part_for(image.target, "core")(image)


def follower_for(image: Image, peripheral: Peripheral | None = None) -> Follower:
    """With a new core. Only a PicoBlaze alone has a use for the peripheral."""
    follower = part_for(image.target, "follower")(image)
    follower.attach(peripheral)
    return follower


def probe_for(image: Image) -> Probe:
    return part_for(image.target, "probe")(image)
