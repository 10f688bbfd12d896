"""What a name that the user types stands for, and its value now."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ...diagnostics import UserError, did_you_mean, listed
from ...isa import Entry, Origin
from ...simulator.following import Follower, Observer
from ...simulator.tracing import Executed
from .code import CodeMap
from .values import Key, Known, VariableWatcher


class Subjects(NamedTuple):
    """What the user asked to see or to watch."""

    keys: list[Key]
    """Variables of the source, each with its scope. Their values may move from place to place."""
    places: Mapping[str, str]
    """Names that stand for one fixed place, each with that place."""


class Shown(NamedTuple):
    """One value as the debugger shows it. `stored`, `place` and `origin` are as in `Known`."""

    name: str
    value: int | None
    """The value, or None if there is none yet."""
    stored: int | None = None
    place: str | None = None
    origin: Origin | None = None
    cycle: int | None = None
    """The cycle of the instruction that gave the value, or None if it was there at the start."""
    is_held: bool = True
    """Whether the place still holds the value."""
    if_scaled: int | None = None
    """The value that the word would stand for in Montgomery form.

    It is set only for a place of which nothing says whether it holds that form.
    """


class Lookup(Observer):
    """Resolves the user's names, and remembers which instruction last wrote each place."""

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
        # Compiled code reuses an input's place, so an input is followed as a source variable.
        if code.is_compiled:
            ports = [port for port in ports if port in entry.outputs]
        places = image.variables | {port.name: port.location for port in ports if port.location}
        formatted = {name: image.target.name_of(place) for name, place in places.items()}
        self._variables = {name: at for name, at in formatted.items() if at in follower.widths}
        self._encodings = {port.name: port.encoding for port in ports}
        self._places = {place.lower(): place for place in follower.widths}
        self._writers: dict[str, Executed] = {}
        self.has_ended = False

    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        self._writers, self.has_ended = {}, False

    def after(self, step: Executed) -> None:
        self._writers |= dict.fromkeys(step.writes, step)

    def find(self, text: str, scope: str) -> Subjects:
        """Resolves a name that the user typed.

        `scope` is the formula or program in which the run stands. Other scopes are searched if it
        has no such name.
        """
        text = "".join(text.split())
        variables = {name: self._variables[name] for name in _parts(text, self._variables)}
        if variables and (self.has_ended or not self._code.is_compiled):
            return Subjects([], variables)
        scopes, wanted = self._scopes_for(text, scope, is_output=bool(variables))
        searched = scopes if self._code.is_compiled else [self._entry.name]
        for owner in searched:
            if names := _parts(wanted, self._names.get(owner, ())):
                return Subjects([(owner, name) for name in names], {})
        # The name is an output port that the ROM's debug names do not mention.
        if variables:
            return Subjects([(self._entry.name, name) for name in variables], {})
        place = self._places.get(text.lower().removeprefix("$"))
        if place and (place == text or not any(self._declares(each, wanted) for each in scopes)):
            return Subjects([], {place: place})
        raise self._unknown(wanted, scopes)

    def in_scope(self, scope: str) -> Subjects:
        """The names of a scope that have a value. For assembly, these are all its variables."""
        if not self._code.is_compiled:
            return Subjects([], self._variables)
        return Subjects(sorted(key for key in self._values.known if key[0] == scope), {})

    def in_use(self) -> Subjects:
        """The places that have a value, less the words of a controller's memory not yet written."""
        target = self._follower.image.target
        slots = set(map(target.name_of, target.usable_slots()))
        places: dict[str, str] = {}
        for place in self._follower.widths:
            is_of_interest = place in slots or place in self._writers or "[" not in place
            if is_of_interest and self._follower.peek(place) is not None:
                places[place] = place
        return Subjects([], places)

    def names_in(self, place: str, scope: str) -> list[str]:
        """The names whose values a place holds now, with the most recent first."""
        names: list[str] = []
        for lanes in self._values.known.values():
            for known in lanes:
                if known.place == place and self._values.is_held(known):
                    names.append(_qualified(known.key, scope))
        names.reverse()
        if not self._code.is_compiled:
            names += [name for name, at in self._variables.items() if at == place]
        return names

    def show(self, subjects: Subjects, scope: str) -> list[Shown]:
        """The subjects' present values. A variable that is computed in lanes has one for each."""
        found: list[Shown] = []
        for key in subjects.keys:
            name = _qualified(key, scope)
            lanes = self._values.known.get(key)
            if lanes:
                found += [self._in_lane(name, known) for known in lanes]
            else:
                found.append(Shown(name, None))
        return found + [self._in_place(name, place) for name, place in subjects.places.items()]

    def state(self, subjects: Subjects) -> object:
        """A snapshot of the subjects' values, which a watch compares with the previous one."""
        lanes = [
            [known.value for known in self._values.known.get(key, ())] for key in subjects.keys
        ]
        return lanes, list(map(self._follower.peek, subjects.places.values()))

    def _in_lane(self, name: str, known: Known) -> Shown:
        is_held = self._values.is_held(known)
        return Shown(
            name, known.value, known.stored, known.place, known.origin, known.cycle, is_held
        )

    def _in_place(self, name: str, place: str) -> Shown:
        stored, writer = self._follower.peek(place), self._writers.get(place)
        origin = writer and self._code.image.origins.get(writer.address)
        shown = Shown(name, stored, stored, place, origin, writer and writer.cycle)
        is_element = self._follower.widths[place] > 1 and place != "key"
        if stored is None or not is_element or self._encodings.get(name) == "plain":
            return shown
        plain = self._values.unscaled(stored)
        if name in self._encodings:
            return shown._replace(value=plain)
        return shown._replace(if_scaled=plain)

    def _scopes_for(self, text: str, scope: str, is_output: bool) -> tuple[list[str], str]:
        """The scopes to search, in order, and the name to find there.

        `f.x` means `x` in the scope `f`, if there is such a scope and `f` is no variable of the
        current one. `is_output` keeps the search to the current scope and the entry.
        """
        first, _, rest = text.partition(".")
        if self._declares(scope, text):
            return [scope], text
        if rest and (first in self._names or first in self._code.routines):
            return [first], rest
        recent = [owner for owner, _ in reversed(self._values.known)]
        others = [] if is_output else [*recent, *self._names, *self._code.routines]
        return [scope, self._entry.name, *others], text

    def _declares(self, scope: str, name: str) -> bool:
        routine = self._code.routines.get(scope)
        return bool(routine and _base_name(name) in routine.variables)

    def _unknown(self, name: str, scopes: list[str]) -> UserError:
        """The error for a name that has no value, with the reason if the source has that name."""
        for scope in scopes:
            what, routine = f"`{name[:60]}` of `{scope}`", self._code.routines.get(scope)
            if parts := _parts(_base_name(name), self._names.get(scope, ())):
                return UserError(f"no place ever holds {what}", hint=f"it has {listed(parts, 8)}")
            if routine and _base_name(name) in routine.constants:
                return UserError(f"{what} is folded at build time", hint="`list` shows its line")
            if self._declares(scope, name):
                message = f"{what} is optimised away: it never reaches a place"
                return UserError(
                    message, hint="a build with --keep-formulas or -O 0 keeps more names"
                )
        names = [*(each for own in self._names.values() for each in own), *self._variables]
        otherwise = "`info names` and `info places` list what there is"
        hint = did_you_mean(name, {*names, *map(_base_name, names)}, otherwise)
        return UserError(f"there is no name or place `{name[:60]}`", hint=hint)


def _base_name(name: str) -> str:
    """The variable that a name is part of: `P` for `P.X` or `P[0]`."""
    return re.split(r"[.\[]", name)[0]


def _parts(whole: str, names: Iterable[str]) -> list[str]:
    """The names that are `whole` or parts of it, in their natural order."""
    found = [name for name in names if name == whole or name.startswith((f"{whole}.", f"{whole}["))]
    return sorted(found, key=_natural_order)


def _natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key in which indexes count as numbers, and X, Y and Z precede other coordinates."""
    key: list[tuple[int, str]] = []
    for part in re.findall(r"\w+", name):
        if part.isdecimal():
            key.append((int(part), ""))
        elif part.upper() in ("X", "Y", "Z"):
            key.append((-1, part))
        else:
            key.append((0, part))
    return key


def _qualified(key: Key, scope: str) -> str:
    """A name as it is shown in `scope`: with its own scope in front, if that is another."""
    owner, name = key
    return name if owner == scope else f"{owner}.{name}"
