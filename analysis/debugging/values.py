"""Tracks the values of the source's variables during a run.

The compiler leaves *debug names* in the ROM. Each says that, just before or after an instruction, a
place holds the value of a variable.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...fields import PrimeField
from ...isa import DebugName, Entry, Location, Origin
from ...isa.names import place_name
from ...simulator.following import Follower, Observer
from ...simulator.tracing import Executed

Key = tuple[str, str]
"""A variable: the name of its formula or program, and that of a single value, such as `R.X`."""


class Known(NamedTuple):
    """A value that a variable of the source has taken."""

    key: Key
    value: int
    stored: int
    """The value as the machine stores it, which may be in Montgomery form."""
    place: str | None
    """The place that got the value. A constant has none."""
    origin: Origin | None
    cycle: int | None
    """The cycle that gave the value. An input has no cycle, and no origin."""


class VariableWatcher(Observer):
    """Records the values of the source's variables.

    In a run's list of observers, the watcher must come before any observer that reads from it.
    """

    def __init__(self, follower: Follower) -> None:
        self.known: dict[Key, list[Known]] = {}
        """The latest values of each variable, with the most recently assigned variable last.

        There is one value, or one for each lane if the Kummer clusters compute it side by side.
        """
        self.fresh: list[Known] = []
        """The values that the latest call of `begin`, `before` or `after` has recorded."""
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
        """Takes a word out of Montgomery form.

        The result is None if the machine has no such form.
        """
        field = self._image.field
        return field.multiply(stored, self._unscale) if field and self._unscale else None

    def is_held(self, known: Known) -> bool:
        """Whether the value's place still holds it."""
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
        """Reads the values of these names, each of which comes with its formatted place."""
        self.fresh = []
        lanes: dict[Key, list[Known]] = {}
        for name, formatted in names:
            place = formatted and self._follower.place_behind(formatted)
            stored = self._follower.peek(place) if place else name.place
            # An "ahead" name belongs to the next iteration of a software-pipelined loop, and on the
            # last visit there is no next iteration.
            if not isinstance(stored, int) or (name.when == "ahead" and step.is_last_visit):
                continue
            key = name.scope, name.name
            known = Known(key, self._decoded(name, stored), stored, place, name.origin, step.cycle)
            self.fresh.append(known)
            lanes.setdefault(key, []).append(known)
        for key, values in lanes.items():
            self.known.pop(key, None)  # so that the name moves to the end
            self.known[key] = values

    def _decoded(self, name: DebugName, stored: int) -> int:
        """The value that a stored word stands for."""
        if name.modulus:
            ring = PrimeField(name.modulus)
            return ring.multiply(stored, ring.power(self._image.target.radix(ring), -1))
        plain = self.unscaled(stored) if name.encoding == "montgomery" else None
        return stored if plain is None else plain
