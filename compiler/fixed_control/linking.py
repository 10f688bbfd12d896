"""Gives a slot to each value that passes between routines, the same for every command.

An endpoint is a port of a command, or a parameter or result of a routine. If a program passes a
value from one endpoint to another, the two must have the same slot, since no code runs between
routines. A routine has one set of words for all commands, so the links of all routes count
together. Each group of linked endpoints is called a variable.

The host's ports and the swaps that the key controls fix the slots of some variables, and the rest
are coloured greedily. A last check refuses a program in which a value would be overwritten or
wrongly swapped.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from networkx.utils import UnionFind

from ...diagnostics import Span, UserError
from ...isa import KEY, FixedControlTarget
from ...isa.fixed_control.target import KEPT
from ...isa.sequential.instructions import Slot
from .ports import HostPort
from .routes import CommandRoute, Endpoint, PassedValue


@dataclass(eq=False)
class SharedVariable:
    """A group of endpoints that must have one slot."""

    slot: Slot | None = None
    is_plain: bool = False
    """Whether the variable is a port that the host has as a plain number, and not in Montgomery
    form. The routines that read or write it must then convert it."""
    is_persistent: bool = False
    """Whether the variable must last from one command to a later one: a `KEPT` port."""
    is_masked: bool = False
    """Whether the variable is a `random` input, or is computed from one. The formula search must
    then not rewrite the arithmetic on it, since that could cancel the mask."""
    port: HostPort | None = None
    conflicts: set["SharedVariable"] = field(default_factory=set["SharedVariable"])
    """The variables that are live at the same time, on some route."""


class Linkage:
    """The variables of all the routes, with their slots.

    `free` are the slots that a variable may take if no port or swap fixes its slot.
    """

    def __init__(
        self,
        routes: Sequence[CommandRoute],
        ports: Sequence[HostPort],
        free: Sequence[Slot],
        target: FixedControlTarget,
    ) -> None:
        self._routes = routes
        self._target = target
        self._groups = UnionFind()
        self._variables: dict[object, SharedVariable] = {}
        for route in routes:
            for link in route.links:
                self._groups.union(link.one, link.other)
        for port in ports:
            if port.place == KEPT:  # all commands mean the same variable by this name
                self._groups.union(port.end, port.port.name)
        for port in ports:
            self._bind_port(port)
        for route in routes:
            self._find_conflicts(route)
            self._follow_masks(route)
        for route in routes:
            for one, other, span in route.swaps:
                self._pair_for_swap(self.variable(one), self.variable(other), span)
        self._colour([slot for slot in free if slot not in target.swapped])
        for route in routes:
            self._refuse_overwriting(route)
            self._refuse_writing_other_outputs(route)
            self._refuse_stray_swaps(route)

    def variable(self, end: Endpoint) -> SharedVariable:
        return self._variables.setdefault(self._groups[end], SharedVariable())

    def slot_of(self, end: Endpoint) -> Slot:
        slot = self.variable(end).slot
        assert slot
        return slot

    @property
    def slots(self) -> set[Slot]:
        return {each.slot for each in self._variables.values() if each.slot}

    def preserved_by(self, routine: str) -> set[Slot]:
        """The slots whose values must outlast the routine."""
        variables = {each for each in self._variables.values() if each.is_persistent}
        for route in self._routes:
            for step, visit in enumerate(route.routines):
                if visit.routine == routine:
                    lasting = (v for v in route.values if v.first < step < v.last)
                    variables.update(self.variable(value.made_at) for value in lasting)
        return {each.slot for each in variables if each.slot}

    def _bind_port(self, host: HostPort) -> None:
        """Gives a port's variable its place and its form. Refuses two ports that disagree."""
        variable = self.variable(host.end)
        earlier = variable.port
        if earlier and (earlier.is_plain != host.is_plain or _clash(earlier.place, host.place)):
            message = f"{_described(host)} and {_described(earlier)} would have to share a slot"
            hint = "a routine has one set of words; pass one of them through another routine"
            raise UserError(message, host.span, hint)
        if earlier is None or earlier.place == KEPT:
            variable.port, variable.is_plain = host, host.is_plain
        if host.place == KEPT:
            variable.is_persistent = True
        elif host.place != KEY:
            variable.slot = self._target.general_slot(host.place, "")
        variable.is_masked |= host.port.random

    def _in_slots(self, route: CommandRoute) -> Iterator[tuple[PassedValue, SharedVariable]]:
        """A route's values with their variables, except the key, which lies in the key register.

        Refuses a route on which anything reads the key as a value.
        """
        for value in route.values:
            variable = self.variable(value.made_at)
            if not (variable.port and variable.port.place == KEY):
                yield value, variable
            elif value.needed_by:
                message = (
                    f"`{value.name}` lies in the key register, which {value.needed_by} cannot read"
                )
                raise UserError(message, route.span, "the key only steers the swaps")

    def _find_conflicts(self, route: CommandRoute) -> None:
        """Notes which variables are live together.

        A routine's results conflict with its arguments too. The routine can then write a result
        while it still needs an argument, without a copy.
        """
        for (one, first), (other, second) in combinations(self._in_slots(route), 2):
            if first is not second and one.first <= other.last and other.first <= one.last:
                first.conflicts.add(second)
                second.conflicts.add(first)

    def _follow_masks(self, route: CommandRoute) -> None:
        """Marks the results of each routine that has a masked argument as masked too.

        The marking stops at a routine that is a loop, and skips the variables that a loop writes.
        That matches `formulas/protection.py`, which follows a mask only through straight-line code.
        """
        for step, visit in enumerate(route.routines):
            parameters = (
                link.other for link in route.links if link.other.is_parameter_of(visit.routine)
            )
            if not visit.is_loop and any(self.variable(end).is_masked for end in parameters):
                for value in route.values:
                    if value.first == step and not self._is_carried(value.made_at):
                        self.variable(value.made_at).is_masked = True

    def _is_carried(self, end: Endpoint) -> bool:
        """Whether a loop of any route writes the endpoint's variable."""
        for route in self._routes:
            for value in route.values:
                is_made_in_loop = not value.is_input and route.routines[value.first].is_loop
                if is_made_in_loop and self._groups[value.made_at] == self._groups[end]:
                    return True
        return False

    def _pair_for_swap(self, one: SharedVariable, other: SharedVariable, span: Span) -> None:
        """Puts two variables into one of the pairs of slots that trade addresses on a key bit."""
        partners = self._target.swapped
        taken = {each.slot for each in self._variables.values()}
        if not one.slot and not other.slot:
            one.slot = next((s for s in partners if not taken & {s, partners[s]}), None)
            if one.slot is None:
                hint = f"it swaps {len(partners) // 2} pairs of slots"
                raise UserError("the key cannot swap so many values", span, hint)
        if not one.slot:
            one, other = other, one
        assert one.slot
        other.slot = other.slot or partners.get(one.slot)
        if other.slot is None or partners.get(one.slot) != other.slot:
            hint = "let a routine copy the value before the loop, and another after it"
            raise UserError(f"the key cannot swap what must lie in {one.slot} here", span, hint)

    def _colour(self, free: Sequence[Slot]) -> None:
        """Gives each remaining variable the first free slot that no conflicting one has."""
        for route in self._routes:
            for value, variable in self._in_slots(route):
                if variable.slot:
                    continue
                others = [
                    each
                    for each in self._variables.values()
                    if variable.is_persistent or each.is_persistent or each in variable.conflicts
                ]
                taken = {each.slot for each in others}
                variable.slot = next((slot for slot in free if slot not in taken), None)
                if variable.slot is None:
                    message = f"no slot is left to pass `{value.name}` between routines"
                    raise UserError(message, route.span, "pass fewer values, or raise `data.slots`")

    def _refuse_overwriting(self, route: CommandRoute) -> None:
        """Refuses a routine that writes a slot while that holds another value which is needed."""
        for (one, first), (other, second) in combinations(self._in_slots(route), 2):
            are_made_together = not one.is_input and one.first == other.first
            is_made_meanwhile = one.first < other.first < one.last
            if first.slot == second.slot and (are_made_together or is_made_meanwhile):
                writer = route.routines[other.first].routine
                message = (
                    f"`{writer}` puts `{other.name}` in {first.slot}, which holds `{one.name}`"
                    f" for {one.needed_by or 'another command'}"
                )
                hint = "a routine's results have fixed slots; let an earlier routine copy the value"
                raise UserError(message, route.span, hint)

    def _refuse_writing_other_outputs(self, route: CommandRoute) -> None:
        """Refuses a routine that writes a slot which its command must leave as it is."""
        for value, variable in self._in_slots(route):
            if not value.is_input and variable.slot in self._target.kept_by(route.command):
                writer = route.routines[value.first].routine
                message = f"`{writer}` writes {variable.slot}, which `{route.command}` must keep"
                raise UserError(message, route.span, "another command has its output there")

    def _refuse_stray_swaps(self, route: CommandRoute) -> None:
        """Refuses a value that the controller would swap, although the source does not swap it.

        Such a value lies in one of the swapped slots while the routine that takes the key's bits
        runs.
        """
        key = self._target.key
        paired = {self.variable(end) for swap in route.swaps for end in (swap.one, swap.other)}
        for value, variable in self._in_slots(route):
            visits = route.routines[max(0, value.first) : value.last + 1]
            meets_key = key and any(visit.routine == key.acts_in for visit in visits)
            partner = self._target.swapped.get(variable.slot) if variable.slot else None
            if meets_key and partner and variable not in paired:
                message = f"the key would swap `{value.name}` in {variable.slot} with {partner}"
                raise UserError(message, route.span, "swap it in the source too, or copy it first")


def _clash(one: str, other: str) -> bool:
    """Whether two ports' places differ. `KEPT` goes with any place."""
    return KEPT not in (one, other) and one.upper() != other.upper()


def _described(host: HostPort) -> str:
    return f"`{host.port.name}` of `{host.end.owner}`"
