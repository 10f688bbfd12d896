"""Runs an image, bit for bit and cycle for cycle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

from ..isa import CoprocessorTarget, Entry, Image, KummerTarget, Location, PicoblazeTarget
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
    """Each family is imported when it is needed, so that a command starts without the others."""
    if isinstance(image.target, CoprocessorTarget):
        from .picoblaze.coprocessor import CoprocessorCore

        return CoprocessorCore(image)
    if isinstance(image.target, PicoblazeTarget):
        from .picoblaze.core import PicoblazeCore

        return PicoblazeCore(image)
    if isinstance(image.target, KummerTarget):
        from .kummer.core import KummerCore

        return KummerCore(image)
    from .microecc.core import MicroeccCore

    return MicroeccCore(image)


def follower_for(image: Image, peripheral: Peripheral | None = None) -> Follower:
    """With a new core. Only a PicoBlaze alone has a use for the peripheral."""
    if isinstance(image.target, CoprocessorTarget):
        from .picoblaze.follower import CoprocessorFollower

        return CoprocessorFollower(image)
    if isinstance(image.target, PicoblazeTarget):
        from .picoblaze.follower import PicoblazeFollower

        return PicoblazeFollower(image, peripheral)
    if isinstance(image.target, KummerTarget):
        from .kummer.follower import KummerFollower

        return KummerFollower(image)
    from .microecc.follower import MicroeccFollower

    return MicroeccFollower(image)


def probe_for(image: Image) -> Probe:
    if isinstance(image.target, CoprocessorTarget):
        from .picoblaze.coprocessor_probe import CoprocessorProbe

        return CoprocessorProbe(image)
    if isinstance(image.target, PicoblazeTarget):
        from .picoblaze.probe import PicoblazeProbe

        return PicoblazeProbe(image)
    if isinstance(image.target, KummerTarget):
        from .kummer.probe import KummerProbe

        return KummerProbe(image)
    from .microecc.probe import MicroeccProbe

    return MicroeccProbe(image)
