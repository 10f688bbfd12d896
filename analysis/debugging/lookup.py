"""What a name that the user types stands for, and its value now."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ...diagnostics import UserError, did_you_mean, listed
from ...isa import Entry, Origin
from ...simulator.following import Follower, Observer
from ...simulator.tracing import Executed
from .code import CodeMap
from .values import Key, VariableWatcher


class Subjects(NamedTuple):
    """Names of the source, and names that stand for places."""

    keys: list[Key]
    places: Mapping[str, str]


class Shown(NamedTuple):
    name: str
    value: int | None
    """None has no value yet."""
    stored: int | None = None
    place: str | None = None
    origin: Origin | None = None
    cycle: int | None = None
    """Of the instruction that gave it. Without one, it was there at the start."""
    is_held: bool = True
    if_scaled: int | None = None
    """What it would stand for, where nothing says whether it is in Montgomery form."""


class Lookup(Observer):
    def __init__(
        self, follower: Follower, code: CodeMap, values: VariableWatcher, entry: Entry
    ) -> None:
        self._follower, self._code, self._values = follower, code, values
        image, self._entry = follower.image, entry
        keys = [(name.scope, name.name) for names in image.names.values() for name in names]
        inputs = [(entry.name, port.name) for port in entry.inputs]
        self._names: dict[str, set[str]] = {}
        for scope, name in (*keys, *inputs):
            self._names.setdefault(scope, set()).add(name)
        ports = [port for port in (*entry.inputs, *entry.outputs) if port.location]
        ports = [p for p in ports if p in entry.outputs] if code.is_compiled else ports
        places = image.variables | {port.name: port.location for port in ports if port.location}
        spelt = {name: image.target.name_of(place) for name, place in places.items()}
        self._variables = {name: at for name, at in spelt.items() if at in follower.widths}
        self._encodings = {port.name: port.encoding for port in ports}
        self._places = {place.lower(): place for place in follower.widths}
        self._writers: dict[str, Executed] = {}
        self.has_ended = False

    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        self._writers, self.has_ended = {}, False

    def after(self, step: Executed) -> None:
        self._writers |= dict.fromkeys(step.writes, step)

    def find(self, text: str, scope: str) -> Subjects:
        """`scope` is the formula or program at hand. Others are searched if it has no such name."""
        text = "".join(text.split())
        variables = {name: self._variables[name] for name in _parts(text, self._variables)}
        if variables and (self.has_ended or not self._code.is_compiled):
            return Subjects([], variables)
        scopes, wanted = self._scopes_for(text, scope, is_output=bool(variables))
        for its in scopes if self._code.is_compiled else [self._entry.name]:
            if names := _parts(wanted, self._names.get(its, ())):
                return Subjects([(its, name) for name in names], {})
        if variables:  # an output that has no name until the host reads it
            return Subjects([(self._entry.name, name) for name in variables], {})
        place = self._places.get(text.lower().removeprefix("$"))
        if place and (place == text or not any(self._declares(its, wanted) for its in scopes)):
            return Subjects([], {place: place})
        raise self._unknown(wanted, scopes)

    def in_scope(self, scope: str) -> Subjects:
        if not self._code.is_compiled:
            return Subjects([], self._variables)
        return Subjects(sorted(key for key in self._values.known if key[0] == scope), {})

    def in_use(self) -> Subjects:
        """The places that have a value, but for a controller's memory that nothing has written."""
        target = self._follower.image.target
        slots = set(map(target.name_of, target.usable_slots()))
        return Subjects(
            [],
            {
                place: place
                for place in self._follower.widths
                if self._follower.peek(place) is not None
                if place in slots or place in self._writers or "[" not in place
            },
        )

    def names_in(self, place: str, scope: str) -> list[str]:
        held = (k for lanes in self._values.known.values() for k in lanes if k.place == place)
        names = [_qualified(known.key, scope) for known in held if self._values.is_held(known)]
        variables = {} if self._code.is_compiled else self._variables
        return [*names[::-1], *(name for name, at in variables.items() if at == place)]

    def show(self, subjects: Subjects, scope: str) -> list[Shown]:
        found: list[Shown] = []
        for key in subjects.keys:
            name, lanes = _qualified(key, scope), self._values.known.get(key, [])
            found += [Shown(name, *known[1:], self._values.is_held(known)) for known in lanes]
            found += [] if lanes else [Shown(name, None)]
        return found + [self._in_place(name, place) for name, place in subjects.places.items()]

    def state(self, subjects: Subjects) -> object:
        """It changes when their values do."""
        lanes = [
            [known.value for known in self._values.known.get(key, ())] for key in subjects.keys
        ]
        return lanes, list(map(self._follower.peek, subjects.places.values()))

    def _in_place(self, name: str, place: str) -> Shown:
        stored, writer = self._follower.peek(place), self._writers.get(place)
        origin = writer and self._code.image.origins.get(writer.address)
        shown = Shown(name, stored, stored, place, origin, writer and writer.cycle)
        is_element = self._follower.widths[place] > 1 and place != "key"
        if stored is None or not is_element or self._encodings.get(name) == "plain":
            return shown
        plain = self._values.unscaled(stored)
        return (
            shown._replace(value=plain)
            if name in self._encodings
            else shown._replace(if_scaled=plain)
        )

    def _scopes_for(self, text: str, scope: str, is_output: bool) -> tuple[list[str], str]:
        """Where to look, in order, and for what."""
        first, _, rest = text.partition(".")
        if self._declares(scope, text):
            return [scope], text
        if rest and (first in self._names or first in self._code.routines):
            return [first], rest
        recent = [its for its, _ in reversed(self._values.known)]
        others = [] if is_output else [*recent, *self._names, *self._code.routines]
        return [scope, self._entry.name, *others], text

    def _declares(self, scope: str, name: str) -> bool:
        routine = self._code.routines.get(scope)
        return bool(routine and _whole(name) in routine.variables)

    def _unknown(self, name: str, scopes: list[str]) -> UserError:
        for scope in scopes:
            what, routine = f"`{name[:60]}` of `{scope}`", self._code.routines.get(scope)
            if parts := _parts(_whole(name), self._names.get(scope, ())):
                return UserError(f"no place ever holds {what}", hint=f"it has {listed(parts, 8)}")
            if routine and _whole(name) in routine.constants:
                return UserError(f"{what} is folded at build time", hint="`list` shows its line")
            if self._declares(scope, name):
                message = f"{what} is optimised away: it never reaches a place"
                return UserError(
                    message, hint="a build with --keep-formulas or -O 0 keeps more names"
                )
        names = [*(each for own in self._names.values() for each in own), *self._variables]
        otherwise = "`info names` and `info places` list what there is"
        hint = did_you_mean(name, {*names, *map(_whole, names)}, otherwise)
        return UserError(f"there is no name or place `{name[:60]}`", hint=hint)


def _whole(name: str) -> str:
    return re.split(r"[.\[]", name)[0]


def _parts(whole: str, names: Iterable[str]) -> list[str]:
    found = [name for name in names if name == whole or name.startswith((f"{whole}.", f"{whole}["))]
    return sorted(found, key=_natural_order)


def _natural_order(name: str) -> list[tuple[int, str]]:
    """Indexes count as numbers, and coordinates come as X, Y, Z and then the others."""
    return [
        (int(part), "") if part.isdecimal() else (-(part.upper() in ("X", "Y", "Z")), part)
        for part in re.findall(r"\w+", name)
    ]


def _qualified(key: Key, scope: str) -> str:
    return key[1] if key[0] == scope else ".".join(key)
