"""The user's placement of code and data: the origin, the ports' pins, and reserved places."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ..diagnostics import UserError, did_you_mean, listed
from ..isa import Location, Port, Target
from .backend import Interface

Place = TypeVar("Place")


@dataclass(frozen=True)
class Placement:
    """The user's constraints on where code and data go."""

    origin: int = 0
    """The address of the first word."""
    reserved: frozenset[Location] = frozenset()
    """The places that the code must not use."""
    levels: int = 0
    """How many levels of the return stack the code's caller is using."""
    pins: Mapping[str, Location] = field(default_factory=dict[str, Location])
    """The place of each pinned port, by `port` or by `entry.port`."""

    @staticmethod
    def read(
        target: Target,
        origin: int,
        pins: Mapping[str, object],
        reserved: Sequence[str],
        levels: int,
    ) -> "Placement":
        """Parses the user's options, and checks them against the target."""
        depth = target.program.depth
        if not 0 <= origin < depth:
            hint = f"addresses run from 0 to {depth - 1}"
            raise UserError(f"the origin {origin} is outside the program", hint=hint)
        if not 0 <= levels <= target.return_levels:
            hint = f"{target.name} has {target.return_levels}"
            raise UserError(f"{levels} return levels cannot be reserved", hint=hint)
        slots = target.usable_slots()
        parts = re.findall(r"[^,\s]+", ",".join(reserved))
        places = [*slots, *target.other_reservable()]
        taken = frozenset(place for part in parts for place in _range(target, places, part))
        located = {name: _place(target, slots, str(place)) for name, place in pins.items()}
        for name, place in located.items():
            if any(target.overlap(place, other) for other in taken):
                message = f"`{name}` is pinned to {target.name_of(place)}, which is reserved"
                hint = "leave it out of --reserve; a pinned slot is kept anyway"
                raise UserError(message, hint=hint)
        return Placement(origin, taken, levels, located)

    def pinned(self, interfaces: Sequence[Interface], target: Target) -> list[Interface]:
        """The interfaces with a place for each pinned port.

        An output that updates an input has the input's name, and so its pin.
        """
        self._check_pin_names(interfaces)
        return [
            replace(
                interface,
                inputs=self._pinned_ports(interface, interface.inputs, "input", target),
                outputs=self._pinned_ports(interface, interface.outputs, "output", target),
            )
            for interface in interfaces
        ]

    def _check_pin_names(self, interfaces: Sequence[Interface]) -> None:
        names: list[str] = []
        for interface in interfaces:
            for port in interface.ports:
                names += _names(interface, port)
        for name in self.pins.keys() - set(names):
            ports = dict.fromkeys(port.name for each in interfaces for port in each.ports)
            hint = did_you_mean(name, names, f"the ports are {listed(ports)}")
            raise UserError(f"there is no input or output `{name}` to pin", hint=hint)

    def _pinned_ports(
        self, interface: Interface, ports: Sequence[Port], direction: str, target: Target
    ) -> list[Port]:
        """An entry's inputs or outputs with their pins. No two of them may have the same."""
        placed: list[Port] = []
        for port in ports:
            pin = next((self.pins[n] for n in _names(interface, port) if n in self.pins), None)
            for other in placed:
                if pin and other.location == pin:
                    raise UserError(
                        f"the {direction}s `{other.name}` and `{port.name}` of `{interface.name}` "
                        f"are both pinned to {target.name_of(pin)}",
                        hint="move one of them; only an input and an output can share a place",
                    )
            placed.append(replace(port, location=pin))
        return placed


def standard_places(interface: Interface, places: Sequence[Place]) -> dict[str, Place]:
    """The place of each of a program's ports that is not pinned, by its name.

    A host is written against these, so they follow from the signature alone: the inputs in order,
    and then the outputs. If that would take over half of `places`, the outputs reuse the inputs'.
    A routine has none, since its callers know its ports by name and would pay for the copies.
    """
    if interface.is_routine:
        return {}
    inputs = [port.name for port in interface.inputs if not port.location]
    outputs = [port.name for port in interface.outputs if not port.location]
    found = dict(zip(inputs, places, strict=False))
    fresh = [name for name in outputs if name not in found]
    if 2 * (len(inputs) + len(fresh)) <= len(places):
        left = places[len(inputs) :]
    else:
        updated = [found[name] for name in outputs if name in found]
        left = [place for place in places if place not in updated]
    return found | dict(zip(fresh, left, strict=False))


def _names(interface: Interface, port: Port) -> tuple[str, str]:
    """The names by which a pin can refer to a port, the more specific first."""
    return f"{interface.name}.{port.name}", port.name


def _place(target: Target, places: Sequence[Location], text: str) -> Location:
    """Parses the name of one of the places."""
    names = {target.name_of(place).lower(): place for place in places}
    if found := names.get(text.strip().lower()):
        return found
    hint = f"choose from {listed(_runs(target, places))}"
    raise UserError(f"`{text[:40]}` is no place that a program may use on {target.name}", hint=hint)


def _range(target: Target, places: Sequence[Location], text: str) -> Sequence[Location]:
    """Parses `first..last` or a single name, and gives the places that it covers."""
    start, _, end = text.partition("..")
    first, last = (_place(target, places, name) for name in (start, end or start))
    if first.memory != last.memory or first > last:
        raise UserError(f"`{text}` is no range", hint="it must run upwards within one memory")
    return [place for place in places if first <= place <= last]


def _runs(target: Target, places: Sequence[Location]) -> Iterator[str]:
    """Yields a description of each run of neighbouring places."""
    known = set(places)

    def has_neighbour(place: Location, direction: int) -> bool:
        return place._replace(address=place.address + direction * place.words) in known

    firsts = [place for place in places if not has_neighbour(place, -1)]
    lasts = [place for place in places if not has_neighbour(place, 1)]
    for first, last in zip(firsts, lasts, strict=True):
        yield f"{target.name_of(first)} to {target.name_of(last)}"
