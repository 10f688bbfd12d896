"""What each slot of data memory is for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...analysis.profiling.activity import Operation
from ...analysis.profiling.profile import Profile
from ...isa import Image, Location
from ...simulator import probe_for
from ...simulator.probing import Place


class Cell(NamedTuple):
    name: str
    location: Location | None
    role: str
    uses: list[str]
    """The ports that live there."""
    value: int | None
    """What the image puts there."""


class Slots:
    """Flags, the key register and a coprocessor's controllers have no slots."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._probe = probe = probe_for(image)
        self._locations = {probe.place_at(each): each for each in image.target.usable_slots()}
        self._inputs = defaultdict[Place, list[str]](list)
        self._uses = defaultdict[Place, dict[tuple[str, str], None]](dict)
        for role, name, location in _ports(image):
            self._locations.setdefault(place := probe.place_at(location), location)
            self._uses[place][role, name] = None
            if role == "input" and name not in self._inputs[place]:
                self._inputs[place].append(name)

    def name_of(self, place: Place) -> str:
        location = self._locations.get(place)
        return self._image.target.name_of(location) if location else str(place)

    def in_order(self, places: Iterable[Place]) -> list[Place]:
        bits = self._image.target.slot_bits
        slots = (place for place in places if self._probe.width(place) == bits)
        return sorted(slots, key=lambda place: (place.memory, place.number or 0))

    def is_constant(self, place: Place) -> bool:
        return place in self._probe.presets and place not in self._uses

    def inputs_at(self, place: Place) -> list[str]:
        return self._inputs.get(place, [])

    def names_made_by(self, operation: Operation, place: Place | None = None) -> list[str]:
        return []

    def memory_map(self, profiles: Sequence[Profile]) -> dict[str, list[Cell]]:
        written = {place for profile in profiles for place in profile.written}
        read = {place for profile in profiles for place in profile.read}
        probe, banks = self._probe, defaultdict[str, list[Cell]](list)
        for place in self.in_order({*self._locations, *probe.settings, *written, *read}):
            uses, is_preset = self._uses.get(place, {}), place in probe.presets
            roles = {
                "setup": place in probe.settings,
                "working": place in written,
                "constant": is_preset,
                "free": True,
            }
            role = next(iter([*(role for role, _ in uses), *filter(roles.get, roles)]))
            location, value = (
                self._locations.get(place),
                probe.inspect(place) if is_preset else None,
            )
            texts = [f"{role} {name}".strip() for role, name in uses]
            bank = "registers" if place.number is None else place.memory
            banks[bank].append(Cell(self.name_of(place), location, role, texts, value))
        return banks


def _ports(image: Image) -> Iterator[tuple[str, str, Location]]:
    for entry in image.entries:
        for role, ports in (("input", entry.inputs), ("output", entry.outputs)):
            yield from ((role, port.name, port.location) for port in ports if port.location)
        if entry.status:
            yield "status", "", entry.status
