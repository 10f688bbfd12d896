"""Runs a command's timeline on numbers.

A timeline is a list of *legs*, each one pass through a routine, and a leg is a list of *ticks*,
each the issue of one word. A leg that is a round of a loop is compiled into one Python function.

A controller with a key register takes one bit of the key in each round. While that bit is 1, the
round's words address the other slot of each pair in `target.swapped`, which is a ladder's swap.
"""

from collections.abc import Callable

from ...isa import KEY, Entry, FixedControlTarget, Image, Location, Port
from ...isa.fixed_control.timeline import Leg, Pass, Tick, Timelines, swapped_action, ticks_of
from ...isa.refusals import Fault
from ...isa.sequential.instructions import Slot
from ...isa.sequential.pipeline import Action
from ..fetching import still_running
from ..result import Result
from ..sequential.blocks import Cells, SequentialBlockWriter
from ..sequential.datapath import SequentialDatapath
from ..tracing import Executed, Listener

KeyBits = tuple[int, int]
"""The key's bits of this round and of the next."""


class FixedControlCore(SequentialDatapath):
    """A datapath under a fixed controller. An entry runs the controller's command of its name."""

    def __init__(self, image: Image[FixedControlTarget]) -> None:
        super().__init__(image)
        self._target = image.target
        self._timelines = Timelines(image.target, image.program.words)
        self._legs: list[Leg] = []
        self._leg = self._tick = 0
        """The numbers of the next leg, and of the next tick in it."""
        self.is_swapping = False
        """Whether the word that was traced last is in a round whose key bit is 1."""

    def constant_cycles(self, entry: Entry) -> int | None:
        if self.certain_error(entry):
            return None
        return sum(leg.run.cycles for leg in self._timelines.of(entry.name))

    def certain_error(self, entry: Entry) -> Result | None:
        legs = self._timelines.of(entry.name)
        last = legs[-1].run.ticks[-1]
        if not last.fault:
            return None
        cycles = sum(leg.run.cycles for leg in legs)
        origin = self._image.origins.get(last.address)
        return Result("error", {}, cycles, last.fault, last.address, origin)

    def clobbered(self, entry: Entry) -> list[Location]:
        target = self._target
        slots = set(target.constants_of(entry.name))
        for tick in ticks_of(self._timelines.of(entry.name)):
            written = [c for action in tick.actions for c in action.written if isinstance(c, Slot)]
            slots.update(written)
            if tick.key_round is not None:  # the key may send each write to the slot's partner
                slots.update(target.swapped.get(slot, slot) for slot in written)
        return [target.location(slot) for slot in sorted(slots)]

    def peek(self, location: Location) -> int | None:
        if location.memory == KEY:
            return ((self.held(KEY) or 0) >> location.address) % (1 << location.words)
        return super().peek(location)

    @property
    def has_ended(self) -> bool:
        return self._leg == len(self._legs)

    def _begin(self, entry: Entry) -> None:
        self._legs, self._leg, self._tick = self._timelines.of(entry.name), 0, 0
        for slot, value in self._target.constants_of(entry.name).items():
            self.store(slot, value)
        if self._target.key:
            self.store(KEY, 0)

    def _load_port(self, port: Port, value: int) -> None:
        if port.location and port.location.memory == KEY:
            self.store(KEY, (self.held(KEY) or 0) | (value << port.location.address))
        else:
            super()._load_port(port, value)

    def _execute(self, max_cycles: int) -> None:
        self._run_until(max_cycles + 1)
        if self._cycles > max_cycles:
            raise still_running(max_cycles)

    def _run_until(self, cycle: int) -> None:
        """Runs every word that is issued before that cycle."""
        while not self.has_ended and self._cycles < cycle:
            leg = self._legs[self._leg]
            is_whole = self._tick == 0 and self._cycles + leg.run.cycles <= cycle
            if leg.is_loop and is_whole and self._run_compiled(leg):
                continue
            self._carry_out_tick()

    def _run_compiled(self, leg: Leg) -> bool:
        """Runs a whole leg as compiled code. Returns False, with nothing changed, at a fault."""
        bits = self._key_bits(leg)
        if (leg.run, bits) not in self._compiled:
            self._compiled[leg.run, bits] = self._compile(leg.run, bits)
        function = self._compiled[leg.run, bits]
        if function is None:
            return False
        try:
            function(self._cells)
        except Fault:
            return False
        self._cycles += leg.run.cycles
        self._leg += 1
        return True

    def _compile(self, run: Pass, bits: KeyBits) -> Callable[[Cells], int] | None:
        if run.ticks[-1].fault:
            return None
        writer = SequentialBlockWriter(self._alu, self._index)
        for tick in run.ticks:
            for action in self._actions_of(tick, bits):
                writer.add(action)
        return writer.function()

    def _trace(self, max_cycles: int, listener: Listener) -> None:
        while not self.has_ended:
            began, actions, leg = self._cycles, self._next_actions(), self._legs[self._leg]
            self.is_swapping = leg.takes_key and self._key_bits(leg)[0] == 1
            self._carry_out_tick()
            if self._cycles > max_cycles:
                raise still_running(max_cycles)
            writes = {str(cell): self.held(cell) for action in actions for cell in action.written}
            listener(Executed(began, self._address, writes))

    def _next_tick(self) -> Tick:
        return self._legs[self._leg].run.ticks[self._tick]

    def _next_actions(self) -> list[Action]:
        return self._actions_of(self._next_tick(), self._key_bits(self._legs[self._leg]))

    def _carry_out_tick(self) -> None:
        tick = self._next_tick()
        self._address = tick.address
        if tick.fault:
            raise Fault(tick.fault)
        for action in self._next_actions():
            self._carry_out(action, self._alu.unit(), self._cells)
        self._pass_tick()

    def _pass_tick(self) -> None:
        """Spends the next tick's cycles, and goes on to the tick after it."""
        self._cycles += self._next_tick().cycles
        self._tick += 1
        if self._tick == len(self._legs[self._leg].run.ticks):
            self._leg, self._tick = self._leg + 1, 0

    def _key_bits(self, leg: Leg) -> KeyBits:
        if not self._target.key:
            return 0, 0
        key, position = self.held(KEY) or 0, self._target.key_position
        return (key >> position(leg.round)) & 1, (key >> position(leg.round + 1)) & 1

    def _actions_of(self, tick: Tick, bits: KeyBits) -> list[Action]:
        """A tick's actions, with their slots swapped if the key's bit says so."""
        if tick.key_round is not None and bits[tick.key_round]:
            return [swapped_action(action, self._target) for action in tick.actions]
        return list(tick.actions)

    def _reconfigure(self) -> None:
        super()._reconfigure()
        self._compiled: dict[tuple[Pass, KeyBits], Callable[[Cells], int] | None] = {}
