"""Runs a command of a fixed controller on terms, word by word along its timeline.

In the hardware, a key bit swaps the addresses of some pairs of slots, and no values move. This
model keeps the addresses fixed, and swaps the values conditionally instead. It does so whenever a
word is about to use a pair under a different key bit than before. A round then has the same terms
as the source's `cswap`, ladder step and `cswap`.
"""

from collections.abc import Iterable, Mapping

from ....isa import KEY, Entry, FixedControlTarget, Image, Location
from ....isa.fixed_control.timeline import Leg, Tick, Timelines
from ....isa.refusals import Fault
from ....isa.sequential.instructions import Slot
from ....isa.sequential.target import slot_at
from ...symbolic.prover import Prover
from ...symbolic.terms import Condition, Value, is_below
from ..machine import Cell, SymbolicState
from ..sequential.datapath import DatapathMachine
from .host import interface_flaws


class FixedControlMachine(DatapathMachine):
    """Runs a command. A step is one pass through a routine, and a state's `control` counts them."""

    def __init__(self, image: Image[FixedControlTarget], prover: Prover) -> None:
        super().__init__(image, prover)
        self._controlled = image.target
        self._timelines = Timelines(image.target, image.program.words)
        self._entry = image.entries[0]
        self._key: dict[int, tuple[Value, int]] = {}
        """The input that each bit of the key register comes from, and its position there."""
        self._traded: dict[Slot, Condition] = {}
        """For each pair, by its lower slot: the condition under which its values are now swapped.
        """

    def cell_at(self, location: Location) -> Cell:
        return KEY if location.memory == KEY else slot_at(location)

    def flaws(self) -> list[str]:
        return list(interface_flaws(self.image, self._entry, self.written))

    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> SymbolicState:
        self._entry, self._key, self._traded = entry, {}, {}
        self.state = SymbolicState(0, {**self.constants})
        for slot, value in self._controlled.constants_of(entry.name).items():
            self.state.cells[slot] = value
        for port in entry.inputs:
            assert port.location
            memory, lowest, bits = port.location
            if memory == KEY:
                self._key |= {lowest + n: (inputs[port.name], n) for n in range(bits)}
            else:
                self.state.cells[slot_at(port.location)] = self.encoded(port, inputs[port.name])
        return self.state

    def position(self, state: SymbolicState) -> tuple[int, ...]:
        return (self._entry.address,)

    def successors(self, address: int) -> tuple[Iterable[int], Iterable[int]]:
        return (), ()

    def step(self) -> None:
        legs = self._timelines.of(self._entry.name)
        leg = legs[self.state.control]
        for tick in leg.run.ticks:
            self._carry_out(tick, leg)
        self.state.control += 1
        if self.state.control == len(legs):
            self.state.has_ended = True
            for slot in list(self._traded):
                self._trade_if(slot, 0)

    def _carry_out(self, tick: Tick, leg: Leg) -> None:
        """Runs the actions of one word of the timeline."""
        self.address = tick.address
        bit: Condition = 0
        if tick.fault:
            raise Fault(tick.fault)
        if tick.reads_host:
            raise Fault("in a command's last cycles, the host decides an operand of this word")
        if tick.key_round is not None:
            bit = self._key_bit(leg.round + tick.key_round)
            if not isinstance(bit, int) and not self.steered_addresses:
                self.steered_addresses.append((tick.address, bit))
        for action in tick.actions:
            for slot in action.slots:
                if slot in self._controlled.swapped:
                    self._trade_if(slot, bit)
            cells = {name: action.operand(name) for name in action.opcode.meaning.reads}
            operands = {
                name: c if isinstance(c, int) else self.read(c) for name, c in cells.items()
            }
            self._commit(action, operands, self._results(action, operands))
        self.spend(tick.cycles, tick.address, bit)

    def _key_bit(self, rounds_before: int) -> Condition:
        """The key bit that steers a round. The bits that no input fills are 0."""
        source = self._key.get(self._controlled.key_position(rounds_before))
        return self.algebra.bit(*source) if source else 0

    def _trade_if(self, slot: Slot, condition: Condition) -> None:
        """Makes the slot and its partner hold one another's values where the condition holds."""
        low, high = sorted((slot, self._controlled.swapped[slot]))
        earlier = self._traded.get(low, 0)
        if earlier != condition:
            self._swap(low, high, earlier)
            self._swap(low, high, condition)
            self._traded[low] = condition

    def _swap(self, one: Slot, other: Slot, condition: Condition) -> None:
        """Swaps two cells where the condition holds.

        If the condition is not constant and one cell has no value, both are left without a value.
        """
        if condition == 0:
            return
        cells = self.state.cells
        if self.written & {one, other}:
            self.written |= {one, other}
        a, b = cells.pop(one, None), cells.pop(other, None)
        if condition == 1:
            cells |= {slot: value for slot, value in ((one, b), (other, a)) if value is not None}
        elif a is not None and b is not None:
            cells[one], cells[other] = self._chosen(condition, b, a), self._chosen(condition, a, b)

    def _chosen(self, condition: Condition, if_set: Value, if_clear: Value) -> Value:
        """A choice. Elements are chosen outside Montgomery form, which gives the source's term."""
        algebra, arms = self.algebra, (if_set, if_clear)
        if all(is_below(arm, algebra.field.size) for arm in arms):
            plain = (algebra.scaled(arm, algebra.inverse(self.factor)) for arm in arms)
            value = algebra.scaled(algebra.choice(condition, *plain), self.factor)
        else:
            value = algebra.choice(condition, *arms)
        return self.result(value, value)
