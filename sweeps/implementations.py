"""The area and the clock of a machine, and where each comes from. Nothing here is estimated."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

from ..diagnostics import UserError, did_you_mean
from ..hardware.synthesis import DEVICE
from ..isa import Target, builtin_targets, load_target
from ..isa.description import MeasuredArea, hardware_in
from .area_files import StoredArea
from .published import PublishedMachine, published

Kind = Literal["published", "synthesised", "given", "assumed"]
"""The origin of a figure: a paper, Yosys, the user's target, or a clock that was not measured."""

_CLOCK = "clock_mhz"


class Scale(NamedTuple):
    """What an area is measured in. Only areas on the same scale can be compared."""

    device: str
    unit: str
    tool: str | None = None


class Area(NamedTuple):
    scale: Scale
    size: float
    kind: Kind
    source: str
    flip_flops: int | None = None
    dsps: int | None = None
    brams: int | None = None

    def times(self, datapaths: int | None) -> "Area":
        """The area of so many cores side by side, without the bus, which nobody has measured."""
        if datapaths is None:
            return self
        counts = (self.flip_flops, self.dsps, self.brams)
        scaled = [None if count is None else count * datapaths for count in counts]
        source = f"one core times the datapaths, without the bus; {self.source}"
        return Area(self.scale, self.size * datapaths, self.kind, source, *scaled)


class Clock(NamedTuple):
    mhz: float
    kind: Kind
    source: str


class Implementation(NamedTuple):
    """A machine on one FPGA device: its area, if that is known, and its clock."""

    device: str | None
    area: Area | None
    clock: Clock


def paper_machine(target: Target) -> PublishedMachine | None:
    """The paper's machine that the target models, under whatever name it goes."""
    hardware = _hardware(target)
    for builtin in _builtin():
        if builtin.name in published().machines and _hardware(builtin) == hardware:
            return published().machines[builtin.name]
    return None


def implementations_of(
    target: Target, synthesised: StoredArea | None, datapaths: int | None
) -> Iterator[Implementation]:
    """All known figures for a target, the most trusted first: the user's, Yosys's, a paper's."""
    if isinstance(own := target.area, MeasuredArea):
        size = int(own.size) if own.size.is_integer() else own.size
        area = Area(Scale(own.device, own.unit), size, "given", f"the target, for {own.device}")
        yield Implementation(own.device, area.times(datapaths), _clock_of(target))
    if synthesised:
        source = f"our Verilog, by {synthesised.tool} for {DEVICE}, before placement"
        counts = synthesised.flip_flops, synthesised.dsps, synthesised.brams
        area = Area(
            Scale(DEVICE, "LUTs", synthesised.tool),
            synthesised.luts,
            "synthesised",
            source,
            *counts,
        )
        yield Implementation(DEVICE, area.times(datapaths), _clock_of(target))
    if machine := paper_machine(target):
        yield from _published(target, machine, datapaths)


def require_device(name: str, targets: Iterable[Target]) -> None:
    known = {DEVICE, *(device for m in published().machines.values() for device in m.devices)}
    known |= {target.area.device for target in targets if isinstance(target.area, MeasuredArea)}
    if not any(_is_called(device, name) for device in known):
        raise UserError(f"there are no figures for `{name}`", hint=did_you_mean(name, known))


def chosen_among(
    candidates: Sequence[tuple[Target, list[Implementation]]], device: str | None
) -> list[Implementation]:
    """Choose one implementation for each point of a sweep, so that most can be compared.

    The choice is the one on `device`, if that is given, and on the scale that most points share.
    """
    points_on_scale = Counter(each.area.scale for _, own in candidates for each in own if each.area)

    def comparable_points(implementation: Implementation) -> int:
        return points_on_scale[implementation.area.scale] if implementation.area else 0

    chosen: list[Implementation] = []
    for target, implementations in candidates:
        if device:
            implementations = [each for each in implementations if _is_called(each.device, device)]
        if implementations:
            chosen.append(max(implementations, key=comparable_points))
        else:
            chosen.append(Implementation(None, None, _clock_of(target)))
    return chosen


def _published(
    target: Target, machine: PublishedMachine, datapaths: int | None
) -> Iterator[Implementation]:
    for device, figures in machine.devices.items():
        source, counts = f"{published().papers[machine.paper].authors}, {device}", figures.area
        unit = "LUTs" if "LUTs" in counts else "slices"
        area, clock = None, _clock_of(target)
        if unit in counts and machine.datapaths == (datapaths or 1):
            besides = counts.get("flip-flops"), counts.get("DSPs"), counts.get("BRAMs")
            area = Area(Scale(device, unit), counts[unit], "published", source, *besides)
        if figures.mhz and clock.kind != "given":
            clock = Clock(figures.mhz, "published", source)
        yield Implementation(device, area, clock)


def _clock_of(target: Target) -> Clock:
    """The target's `clock_mhz`, for a circuit that no paper has timed.

    The clock counts as assumed if the target says so, or if it is a built-in target's published
    clock, since that was measured on another circuit. Otherwise it counts as given by the user.
    """
    mhz, what = target.clock_mhz, f"the target's {_CLOCK}"
    if source := target.assumed.get(_CLOCK):
        return Clock(mhz, "assumed", f"{what} ({source})")
    source = target.published.get(_CLOCK)
    if source and any((t.clock_mhz, t.published.get(_CLOCK)) == (mhz, source) for t in _builtin()):
        return Clock(mhz, "assumed", f"{what}, which is that of another circuit ({source})")
    return Clock(mhz, "given", what)


def _is_called(device: str | None, name: str) -> bool:
    """Compare the names of devices by letters and digits alone, so `virtex5` is Virtex-5."""
    one, other = ("".join(filter(str.isalnum, text.lower())) for text in (device or "", name))
    return one == other


@cache
def _builtin() -> list[Target]:
    return list(map(load_target, builtin_targets()))


def _hardware(target: Target) -> Mapping[str, Any]:
    return hardware_in(target.table())
