"""A core whose routines lie at fixed addresses, and whose commands follow fixed routes."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from ..description import Conflict
from ..memory import KEY, Location
from ..sequential.instructions import Opcode, Slot
from ..sequential.pipeline import Pipeline
from ..sequential.sections import Number
from ..sequential.target import SequentialTarget
from .bundles import Issuing
from .sections import (
    Bundles,
    CommandSection,
    ControllerKeySection,
    ControllerSection,
    Repeat,
    RoutineRoom,
)

KEPT = "kept"
"""The place of a port whose value stays inside the core, for a later command to read.

The host never touches such a value, so the compiler chooses its slot.
"""


class Visit(NamedTuple):
    """One item of a route."""

    routine: str
    rounds: int
    is_loop: bool


class FixedControlTarget(SequentialTarget, frozen=True, kw_only=True, dict=True):
    """A sequential core, with the routines, the commands and the key of its controller."""

    ENGINE = "fixed_control"
    HAS_STREAMS = False
    HAS_FIXED_TIMING = True

    routines: dict[str, RoutineRoom]
    commands: dict[str, CommandSection]
    controller: ControllerSection = ControllerSection()
    bundles: Bundles | UnsetType = UNSET

    # Words

    @property
    def has_bundles(self) -> bool:
        return self.bundles is not UNSET

    @cached_property
    def issuing(self) -> Issuing:
        return Issuing(self, self.bundles or Bundles())

    def pipeline_for(self, is_cautious: bool) -> Pipeline:
        return Pipeline(self.units, self.issuing.rules.starts_on_edge, is_cautious)

    def cycles_alone(self, start: Opcode) -> int:
        return self.issuing.rules.stalls.get(start.name) or super().cycles_alone(start)

    # Routines and routes

    @property
    def can_branch(self) -> bool:
        return False

    @property
    def can_wipe(self) -> bool:
        return False

    def addresses_of(self, routine: str) -> list[int]:
        """The addresses of a routine's words, in the order in which they run."""
        stretches = self.routines[routine].words
        return [address for first, last in stretches for address in range(first, last + 1)]

    def route_of(self, command: str) -> list[Visit]:
        visits: list[Visit] = []
        for item in self.commands[command].route:
            if isinstance(item, Repeat):
                visits.append(Visit(item.repeat, item.rounds, is_loop=True))
            else:
                visits.append(Visit(item, 1, is_loop=False))
        return visits

    def start_of(self, command: str) -> int:
        """The address of the first word that a command runs."""
        return self.addresses_of(self.route_of(command)[0].routine)[0]

    def commands_through(self, routine: str) -> list[str]:
        """The commands whose routes visit a routine."""
        return [
            command
            for command in self.commands
            if any(visit.routine == routine for visit in self.route_of(command))
        ]

    # The key

    @property
    def key(self) -> ControllerKeySection | None:
        return self.controller.key or None

    @cached_property
    def swapped(self) -> dict[Slot, Slot]:
        """The partner of each slot that the key swaps.

        While the key's bit is 1, an operand that names such a slot gets the partner instead.
        """
        partners: dict[Slot, Slot] = {}
        if self.key is None:
            return partners
        for names in self.key.swaps:
            one, other = (self.general_slot(name, "controller.key.swaps") for name in names)
            if one == other or one in partners or other in partners:
                hint = "a slot has one partner"
                raise Conflict(f"{one} or {other} is named twice", hint, "controller.key.swaps")
            partners |= {one: other, other: one}
        return partners

    def key_position(self, rounds_before: int) -> int:
        """The position of the key's bit for the round that follows `rounds_before` others.

        The register rotates, so -1 gives the bit that a full turn takes last.
        """
        assert self.key
        if self.key.first == "top":
            return (-1 - rounds_before) % self.key.bits
        return rounds_before % self.key.bits

    def key_rounds(self, command: str) -> int:
        """How many of the key's bits the command takes."""
        assert self.key
        visits = self.route_of(command)
        return sum(visit.rounds for visit in visits if visit.routine == self.key.acts_in)

    def key_place(self, bits: int) -> Location:
        """The place of a scalar of that many bits: the key register's end that is read first."""
        assert self.key
        return Location(KEY, self.key.bits - bits if self.key.first == "top" else 0, bits)

    @cached_property
    def register_bits(self) -> dict[str, int]:
        bits = self.registers | dict.fromkeys(self.pipeline.cells, self.slot_bits)
        return bits | {KEY: self.key.bits} if self.key else bits

    def holds(self, location: Location) -> bool:
        if location.memory != KEY:
            return super().holds(location)
        end = location.address + location.words
        return self.key is not None and 0 <= location.address < end <= self.key.bits

    def name_of(self, location: Location) -> str:
        return f"{KEY}[{location.address}]" if location.memory == KEY else super().name_of(location)

    # The host

    @cached_property
    def host_constants(self) -> dict[Slot, int]:
        return dict(self._constants_in(self.controller.constants, "controller.constants"))

    def constants_of(self, command: str) -> dict[Slot, int]:
        """What the host loads just before that command, beside its inputs."""
        key = f"commands.{command}.constants"
        return dict(self._constants_in(self.commands[command].constants, key))

    def kept_by(self, command: str) -> list[Slot]:
        """The slots that a command must not change, since a later one needs what they hold."""
        key = f"commands.{command}.keeps"
        return [self.general_slot(name, key) for name in self.commands[command].keeps]

    @cached_property
    def host_slots(self) -> frozenset[Slot]:
        """The slots that the host writes or reads for any command."""
        slots = set(self.host_constants)
        for name, command in self.commands.items():
            slots.update(self.constants_of(name), self.kept_by(name))
            for side, ports in (("inputs", command.inputs), ("outputs", command.outputs)):
                for port, place in ports.items():
                    is_key = place == KEY and side == "inputs" and self.key is not None
                    if place != KEPT and not is_key:
                        slots.add(self.general_slot(place, f"commands.{name}.{side}.{port}"))
        return frozenset(slots)

    def place_of_port(self, ports: Mapping[str, str], name: str) -> str | None:
        """The place that a command's `inputs` or `outputs` give to a port, if any.

        A variable that is `KEPT` covers its parts too, such as `P.X` and `T[0]`.
        """
        whole = name.partition(".")[0].partition("[")[0]
        if name not in ports and ports.get(whole) == KEPT:
            return KEPT
        return ports.get(name)

    def general_slot(self, name: str, key: str) -> Slot:
        """The slot of that name. Raises `Conflict` at `key` unless programs may use the slot."""
        slot = self.slot_named(name)
        if slot is None or slot not in self.general_slots:
            hint = f"name one such as {self.general_slots[-1]}"
            raise Conflict(f"`{name[:50]}` is no free slot of data memory", hint, key)
        return slot

    def _constants_in(self, table: Mapping[str, Number], key: str) -> Iterator[tuple[Slot, int]]:
        for name, text in table.items():
            value = self.slot_value(text, f"{key}.{name}")
            yield self.general_slot(name, f"{key}.{name}"), value
