"""What a run has computed under each of the source's names."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...fields import PrimeField
from ...isa import DebugName, Entry, Location, Origin
from ...isa.names import place_name
from ...simulator.following import Follower, Observer
from ...simulator.tracing import Executed

Key = tuple[str, str]
"""A formula or program, and a simple name in it."""


class Known(NamedTuple):
    key: Key
    value: int
    stored: int
    place: str | None
    """A constant has none."""
    origin: Origin | None
    cycle: int | None
    """An input has neither."""


class VariableWatcher(Observer):
    """It must come before the observers that ask it."""

    def __init__(self, follower: Follower) -> None:
        self.known: dict[Key, list[Known]] = {}
        """The last of each name, in each lane; the most recent name comes last."""
        self.fresh: list[Known] = []
        """What has just been named, before or after an instruction."""
        self._follower = follower
        image = self._image = follower.image
        field, self._unscale = image.field, None
        if field and follower.is_montgomery:
            self._unscale = field.power(image.target.radix(field), -1)
        self._before: dict[int, list[tuple[DebugName, str | None]]] = {}
        self._after: dict[int, list[tuple[DebugName, str | None]]] = {}
        for address, names in image.names.items():
            for name in names:
                place = name.place
                text = place_name(image.target, place) if isinstance(place, Location) else None
                table = self._before if name.when == "before" else self._after
                table.setdefault(address, []).append((name, text))

    def unscaled(self, stored: int) -> int | None:
        """Out of the Montgomery domain, if the machine has one."""
        field = self._image.field
        return field.multiply(stored, self._unscale) if field and self._unscale else None

    def is_held(self, known: Known) -> bool:
        return known.place is not None and self._follower.peek(known.place) == known.stored

    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        self.fresh, target = [], self._image.target
        for port in entry.inputs:
            value, place = inputs[port.name], port.location and target.name_of(port.location)
            stored, key = self._image.encoded(port, value), (entry.name, port.name)
            self.fresh.append(Known(key, value, stored, place, None, None))
        self.known = {known.key: [known] for known in self.fresh}

    def before(self, step: Executed) -> None:
        self._learn(self._before.get(step.address, ()), step)

    def after(self, step: Executed) -> None:
        self._learn(self._after.get(step.address, ()), step)

    def _learn(self, names: Sequence[tuple[DebugName, str | None]], step: Executed) -> None:
        self.fresh, lanes = [], dict[Key, list[Known]]()
        for name, spelt in names:
            place = spelt and self._follower.place_behind(spelt)
            stored = self._follower.peek(place) if place else name.place
            if not isinstance(stored, int) or (name.when == "ahead" and step.is_last_visit):
                continue
            plain = self.unscaled(stored) if name.encoding == "montgomery" else None
            if name.modulus:
                ring = PrimeField(name.modulus)
                plain = ring.multiply(stored, ring.power(self._image.target.radix(ring), -1))
            key, value = (name.scope, name.name), stored if plain is None else plain
            self.fresh.append(known := Known(key, value, stored, place, name.origin, step.cycle))
            lanes.setdefault(key, []).append(known)
        for key, each in lanes.items():
            self.known.pop(key, None)
            self.known[key] = each
