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

_UNADDRESSED = {location.memory: location for location in (ACCUMULATOR, FLAG)}
"""The places that can hold a named value, but have no address."""


class MemoryMapCell(NamedTuple):
    name: str
    location: Location | None
    role: str
    uses: list[str]
    """The ports that live there."""
    value: int | None
    """The value that the image puts there."""


class Slots:
    """The slots of an image's data memory, with their names and their roles."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._probe = probe = probe_for(image)
        self._locations = {probe.place_at(each): each for each in image.target.all_slots()}
        self._reserved = self._locations.keys() - map(probe.place_at, image.target.usable_slots())
        self._uses = defaultdict[Storage, dict[tuple[str, str], None]](dict)
        """The role and the name of each port at a place, as an ordered set."""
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
        """The names of what a place holds when the entry starts."""
        location = self._locations.get(place)
        inputs = [port.name for port in entry.inputs if location and port.location == location]
        return inputs or self._variables_at([location])

    def names_made_by(self, operation: TimedOperation, place: Storage | None = None) -> list[str]:
        """The source's names for what an operation writes to `place`, or by default anywhere.

        The innermost formula's name comes first.
        """
        places = [place] if place else operation.writes
        results = [self._locations.get(each, _UNADDRESSED.get(each.memory)) for each in places]
        compiled = self._image.names.get(operation.stored_by, ())
        names = [each.name for each in compiled if each.place in results and each.when != "before"]
        return list(dict.fromkeys(names + self._variables_at(results)))

    def memory_map(self, profiles: Sequence[Profile]) -> dict[str, list[MemoryMapCell]]:
        """The cells of each bank. The profiled runs tell which are working slots."""
        written = {place for profile in profiles for place in profile.written}
        read = {place for profile in profiles for place in profile.read}
        banks = defaultdict[str, list[MemoryMapCell]](list)
        for place in self.in_order({*self._locations, *written, *read}):
            bank = "registers" if place.number is None else place.memory
            banks[bank].append(self._cell(place, is_written=place in written))
        return banks

    def _cell(self, place: Storage, is_written: bool) -> MemoryMapCell:
        location, role = self._locations.get(place), self._role(place, is_written)
        uses = [f"{port_role} {name}".strip() for port_role, name in self._uses.get(place, {})]
        if not uses:
            uses = [f"{role} {name}" for name in self._variables_at([location])]
        value = self._probe.inspect(place) if place in self._probe.presets else None
        return MemoryMapCell(self.name_of(place), location, role, uses, value)

    def _role(self, place: Storage, is_written: bool) -> str:
        if place in self._uses:
            first_role, _ = next(iter(self._uses[place]))
            return first_role
        if place in self._reserved:
            return "reserved"
        if is_written:
            return "working"
        return "constant" if place in self._probe.presets else "free"

    def _is_slot(self, place: Storage) -> bool:
        """Whether a place is a slot of data memory, or a register as wide, such as s0."""
        is_register = place.number is None or not self._locations
        is_wide = self._probe.width(place) == self._image.target.slot_bits
        return place in self._locations or (is_register and is_wide)

    def _variables_at(self, locations: Sequence[Location | None]) -> list[str]:
        return [name for name, location in self._image.variables.items() if location in locations]


def _ports(image: Image) -> Iterator[tuple[str, str, Location]]:
    """The role, the name and the location of every port and status that has a location."""
    for entry in image.entries:
        for role, ports in (("input", entry.inputs), ("output", entry.outputs)):
            yield from ((role, port.name, port.location) for port in ports if port.location)
        if entry.status:
            yield "status", "", entry.status
