"""What each slot of data memory is for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..analysis.profiling.activity import TimedOperation
from ..analysis.profiling.profile import Profile
from ..isa import Entry, Image, Location
from ..isa.names import ACCUMULATOR, FLAG
from ..simulator import probe_for
from ..simulator.probing import Storage

_HOMELESS = {location.memory: location for location in (ACCUMULATOR, FLAG)}
"""What has names, and no address."""


class MemoryMapCell(NamedTuple):
    name: str
    location: Location | None
    role: str
    uses: list[str]
    """The ports that live there."""
    value: int | None
    """What the image puts there."""


class Slots:
    def __init__(self, image: Image) -> None:
        self._image = image
        self._probe = probe = probe_for(image)
        self._locations = {probe.place_at(each): each for each in image.target.all_slots()}
        self._reserved = self._locations.keys() - map(probe.place_at, image.target.usable_slots())
        self._uses = defaultdict[Storage, dict[tuple[str, str], None]](dict)
        for role, name, location in _ports(image):
            self._uses[probe.place_at(location)][role, name] = None

    def name_of(self, place: Storage) -> str:
        location = self._locations.get(place)
        return self._image.target.name_of(location) if location else str(place)

    def in_order(self, places: Iterable[Storage]) -> list[Storage]:
        return sorted(filter(self._is_slot, places), key=lambda p: (p.memory, p.number or 0))

    def is_constant(self, place: Storage) -> bool:
        return place in self._probe.presets and place not in self._uses

    def names_at_start(self, entry: Entry, place: Storage) -> list[str]:
        location = self._locations.get(place)
        inputs = [port.name for port in entry.inputs if location and port.location == location]
        return inputs or self._variables_at([location])

    def names_made_by(self, operation: TimedOperation, place: Storage | None = None) -> list[str]:
        """The innermost formula's first. Without `place`, those of all its results."""
        places = [place] if place else operation.writes
        results = [self._locations.get(each, _HOMELESS.get(each.memory)) for each in places]
        compiled = self._image.names.get(operation.stored_by, ())
        names = [each.name for each in compiled if each.place in results and each.when != "before"]
        return list(dict.fromkeys(names + self._variables_at(results)))

    def memory_map(self, profiles: Sequence[Profile]) -> dict[str, list[MemoryMapCell]]:
        written = {place for profile in profiles for place in profile.written}
        read = {place for profile in profiles for place in profile.read}
        probe, banks = self._probe, defaultdict[str, list[MemoryMapCell]](list)
        for place in self.in_order({*self._locations, *written, *read}):
            uses, is_preset = self._uses.get(place, {}), place in probe.presets
            roles = {
                "reserved": place in self._reserved,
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
            texts = texts or [f"{role} {name}" for name in self._variables_at([location])]
            bank = "registers" if place.number is None else place.memory
            banks[bank].append(MemoryMapCell(self.name_of(place), location, role, texts, value))
        return banks

    def _is_slot(self, place: Storage) -> bool:
        """Besides those of data memory, a register that is as wide: the accumulator, or s0."""
        is_register = place.number is None or not self._locations
        is_wide = self._probe.width(place) == self._image.target.slot_bits
        return place in self._locations or (is_register and is_wide)

    def _variables_at(self, locations: Sequence[Location | None]) -> list[str]:
        return [name for name, location in self._image.variables.items() if location in locations]


def _ports(image: Image) -> Iterator[tuple[str, str, Location]]:
    for entry in image.entries:
        for role, ports in (("input", entry.inputs), ("output", entry.outputs)):
            yield from ((role, port.name, port.location) for port in ports if port.location)
        if entry.status:
            yield "status", "", entry.status
