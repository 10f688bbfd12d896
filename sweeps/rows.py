"""Joins each build's cycles to the area and the clock of its machine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from .area_files import StoredArea
from .builds import Built, EntryTiming, Failure
from .grid import Variant
from .implementations import Implementation, chosen_among, implementations_of, paper_machine
from .points import DesignPoint, with_fronts


@dataclass(frozen=True)
class Figures:
    """The synthesised areas at hand, and which figures the user wants beside the cycles."""

    synthesised: Mapping[str, StoredArea]
    """The areas from Yosys, by circuit."""
    not_synthesised: Mapping[str, str]
    """Why Yosys gave none, by circuit."""
    only_synthesised: bool
    device: str | None
    published_cycles: bool


def points_of(
    outcomes: Sequence[tuple[Variant, Built | Failure]],
    datapaths: Sequence[int | None],
    figures: Figures,
) -> list[DesignPoint]:
    """The rows of a sweep.

    A build gives a point for each of its timings. A failed build gives a point with the error for
    each number of datapaths.
    """
    builds = [outcome for _, outcome in outcomes if isinstance(outcome, Built)]
    candidates = [
        (built.target, _implementations(built, timing.datapaths, figures))
        for built in builds
        for timing in built.timings
    ]
    # The choice looks at all points together. It has one result for each timing, in their order.
    chosen = iter(chosen_among(candidates, figures.device))

    def points(variant: Variant, outcome: Built | Failure) -> Iterator[DesignPoint]:
        if isinstance(outcome, Failure):
            status = "refused" if outcome.error else "error"
            for count in datapaths:
                yield replace(_point(variant, count), status=status, error=outcome.message)
        else:
            for timing in outcome.timings:
                point = _timed(_point(variant, timing.datapaths), outcome, timing)
                yield _with_figures(point, outcome, next(chosen), figures)

    return with_fronts([point for outcome in outcomes for point in points(*outcome)])


def _implementations(built: Built, datapaths: int | None, figures: Figures) -> list[Implementation]:
    stored = built.circuit and figures.synthesised.get(built.circuit.digest)
    found = implementations_of(built.target, stored, datapaths)
    if figures.only_synthesised:
        return [each for each in found if each.area and each.area.kind == "synthesised"]
    return list(found)


def _point(variant: Variant, datapaths: int | None) -> DesignPoint:
    return DesignPoint(
        source=variant.source,
        target=variant.target.name,
        curve=variant.curve,
        overrides=variant.overrides,
        parameters=variant.parameters,
        datapaths=datapaths,
        status="ok",
    )


def _timed(point: DesignPoint, built: Built, timing: EntryTiming) -> DesignPoint:
    return replace(
        point,
        entry=timing.entry,
        curve=built.curve,
        status="refused" if timing.error else "ok",
        error=timing.error,
        warnings=built.warnings,
        words=built.words,
        cycles=timing.cycles,
        cycles_vary=timing.varies,
    )


def _with_figures(
    point: DesignPoint, built: Built, implementation: Implementation, figures: Figures
) -> DesignPoint:
    if point.error:
        return point
    device, area, clock = implementation
    wants_paper = figures.published_cycles and point.datapaths is None
    point = replace(
        point,
        published_cycles=_published_cycles(built) if wants_paper else None,
        clock_mhz=clock.mhz,
        clock_kind=clock.kind,
        clock_source=clock.source,
        microseconds=point.cycles and point.cycles / clock.mhz,
        device=device,
    )
    if area is None:
        return replace(point, area_source=_why_no_area(built, device, figures))
    return replace(
        point,
        area=area.size,
        area_unit=area.scale.unit,
        area_kind=area.kind,
        area_source=area.source,
        tool=area.scale.tool,
        flip_flops=area.flip_flops,
        dsps=area.dsps,
        brams=area.brams,
    )


def _published_cycles(built: Built) -> int | None:
    """The paper's cycles for the build's curve, or for its field if the paper names no curve."""
    cycles = machine.cycles if (machine := paper_machine(built.target)) else {}
    return cycles.get(built.curve or "", cycles.get(f"GF(2^{built.field_bits})"))


def _why_no_area(built: Built, device: str | None, figures: Figures) -> str:
    if built.circuit and built.circuit.digest in figures.not_synthesised:
        return figures.not_synthesised[built.circuit.digest]
    machine, reason = paper_machine(built.target), "there is no figure for exactly this machine"
    if machine and device and machine.devices[device].area:
        reason = f"the published area is that of {machine.datapaths} datapaths"
    elif figures.device:
        reason += f" on {figures.device}"
    if built.why_no_circuit and figures.only_synthesised:
        return built.why_no_circuit
    if built.why_no_circuit:
        return f"{reason}, and {built.why_no_circuit}"
    return f"{reason}; --synthesise FILE asks Yosys"
