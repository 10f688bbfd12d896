"""Where the user wants things: the origin, the ports' places, and what the code must not use."""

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
    origin: int = 0
    reserved: frozenset[Location] = frozenset()
    levels: int = 0
    """Of the return stack, that its caller is using."""
    pins: Mapping[str, Location] = field(default_factory=dict[str, Location])
    """By the name of a port, which may follow its entry's and a dot."""

    @staticmethod
    def read(
        target: Target,
        origin: int,
        pins: Mapping[str, object],
        reserved: Sequence[str],
        levels: int,
    ) -> "Placement":
        depth = target.program.depth
        if not 0 <= origin < depth:
            hint = f"addresses run from 0 to {depth - 1}"
            raise UserError(f"the origin {origin} is outside the program", hint=hint)
        if not 0 <= levels <= target.return_levels:
            hint = f"{target.name} has {target.return_levels}"
            raise UserError(f"{levels} return levels cannot be reserved", hint=hint)
        slots, parts = target.usable_slots(), re.findall(r"[^,\s]+", ",".join(reserved))
        places = [*slots, *target.other_reservable()]
        taken = frozenset(place for part in parts for place in _range(target, places, part))
        located = {name: _place(target, slots, str(place)) for name, place in pins.items()}
        for name, place in located.items():
            if any(target.overlap(place, other) for other in taken):
                message = f"`{name}` is pinned to {target.name_of(place)}, which is reserved"
                raise UserError(
                    message, hint="leave it out of --reserve; a pinned slot is kept anyway"
                )
        return Placement(origin, taken, levels, located)

    def pinned(self, interfaces: Sequence[Interface], target: Target) -> list[Interface]:
        """An output that updates an input has its name, and so its pin."""
        names = [n for each in interfaces for port in each.ports for n in _names(each, port)]
        for name in self.pins.keys() - set(names):
            hint = did_you_mean(name, names, f"the ports are {listed(dict.fromkeys(names[1::2]))}")
            raise UserError(f"there is no input or output `{name}` to pin", hint=hint)

        def placed(interface: Interface, ports: Sequence[Port], what: str) -> list[Port]:
            found: list[Port] = []
            for port in ports:
                pin = next((self.pins[n] for n in _names(interface, port) if n in self.pins), None)
                if other := next((p for p in found if pin and p.location == pin), None):
                    assert pin
                    raise UserError(
                        f"the {what}s `{other.name}` and `{port.name}` of `{interface.name}` are "
                        f"both pinned to {target.name_of(pin)}",
                        hint="move one of them; only an input and an output can share a place",
                    )
                found.append(replace(port, location=pin))
            return found

        return [
            replace(i, inputs=placed(i, i.inputs, "input"), outputs=placed(i, i.outputs, "output"))
            for i in interfaces
        ]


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
    return f"{interface.name}.{port.name}", port.name


def _place(target: Target, places: Sequence[Location], text: str) -> Location:
    names = {target.name_of(place).lower(): place for place in places}
    if found := names.get(text.strip().lower()):
        return found
    hint = f"choose from {listed(_runs(target, places))}"
    raise UserError(f"`{text[:40]}` is no place that a program may use on {target.name}", hint=hint)


def _range(target: Target, places: Sequence[Location], text: str) -> Sequence[Location]:
    start, _, end = text.partition("..")
    first, last = (_place(target, places, name) for name in (start, end or start))
    if first.memory != last.memory or first > last:
        raise UserError(f"`{text}` is no range", hint="it must run upwards within one memory")
    return [place for place in places if first <= place <= last]


def _runs(target: Target, places: Sequence[Location]) -> Iterator[str]:
    def beside(place: Location, side: int) -> bool:
        return place._replace(address=place.address + side * place.words) in known

    known = set(places)
    firsts, lasts = ([p for p in places if not beside(p, side)] for side in (-1, 1))
    for first, last in zip(firsts, lasts, strict=True):
        yield f"{target.name_of(first)} to {target.name_of(last)}"
