"""Runs a coprocessor's jobs quickly, by replaying recordings of its controllers' commands.

The controllers are PicoBlaze processors, which send commands to the field datapath. All that they
learn of a job's data is the datapath's flag. So between two reads of a flag that depends on the
data, they send the same commands for every job. Such a *segment* is recorded once, without data.

The segments are the edges of a graph, whose nodes are states of the controllers. Equal states
share a node, so the graph stays small even if a program branches on every bit of a key.

Errors are left to the stepwise simulator, `Interleaving`. It takes over at the start of a segment
that raises a `Fault`, reads a register that was never written, or comes near the limit of cycles.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from ...isa import CoprocessorTarget, Entry, Image
from ...isa.picoblaze.commands import ACCUMULATOR, Command, CommandOpcode, flag_of, operation
from ...isa.picoblaze.coprocessor import DATA
from ...isa.picoblaze.target import CLOCKS
from ...isa.refusals import Fault
from .datapath import CoprocessorDatapath
from .interleaving import Interleaving
from .unknowns import PausedRun, UnknownDatapath, UnknownFlagRead

_LONGEST_SEGMENT = 20_000
"""The most cycles in one segment."""
_MOST_BYTES = 32 << 20
"""The memory that the recordings may take, roughly, before they are dropped."""
_BYTES_PER_COMMAND, _BYTES_PER_SEGMENT = 8, 4096

_Action = tuple[Callable[[int, int, int], int], int, int, CommandOpcode | None]
"""A command's operation, its source and destination indices, and its opcode if it sets the flag.

It is a plain tuple, since those are the quickest to unpack.
"""


@dataclass(eq=False)
class _Node:
    """A state of the controllers at which segments begin and end."""

    run: PausedRun
    """The state of the first run that came here. Later runs differ only in their cycle count."""
    segments: dict[int | None, "_Segment | None"] = field(default_factory=dict)
    """The segments from here, by the flag that their first instruction reads.

    The key is None for a segment that begins with no such read. The value is None for one that
    raises a `Fault`.
    """


class _Segment(NamedTuple):
    """The commands that the controllers give from one node to the next."""

    actions: list[_Action]
    inputs: set[int]
    """The registers that the segment reads before it writes them."""
    cycles: int
    end: _Node
    read: UnknownFlagRead | None
    """The read of the flag before which the segment ends, or None if it ends otherwise."""
    last_cycles: int | None
    """The cycles from the last instruction's start to the run's end, or None if the run goes on."""


class _Recorder(UnknownDatapath):
    """A datapath that notes its commands, and computes nothing."""

    def __init__(self, image: Image[CoprocessorTarget]) -> None:
        super().__init__(image.target, image.memories[DATA])
        self.commands: list[Command] = []

    def outcome(self, command: Command) -> tuple[None, None]:
        self.commands.append(command)
        return None, None


class Replayer:
    """Runs jobs from recordings.

    Values are held in spread form (`fields/spread.py`), in which a product in GF(2^m) is much
    quicker.
    """

    def __init__(
        self,
        image: Image[CoprocessorTarget],
        interleaving: Interleaving,
        datapath: CoprocessorDatapath,
    ) -> None:
        self._interleaving = interleaving
        self._datapath = datapath
        self._recorder = _Recorder(image)
        self._form = image.target.field.spread_form
        self._bytes = [self._form.spread(byte) for byte in range(0x100)]
        self._action = cache(self._action)
        self._nodes: dict[object, _Node] = {}
        self._size = 0

    def run(self, entry: Entry, max_cycles: int) -> int:
        """Does what `Interleaving.run` does, and leaves the same state."""
        interleaving, datapath, form = self._interleaving, self._datapath, self._form
        interleaving.begin(self._recorder, entry)
        datapath.reset()
        # The values are the registers, and then the 256 constants that a BYTE command can load.
        values: list[Any] = [None if v is None else form.spread(v) for v in datapath.registers]
        values += self._bytes

        node = self._node(entry)
        cycle = flag = earlier_flag = 0
        read = last_cycles = None
        while last_cycles is None:
            answer = None
            if read:
                answer = earlier_flag if read.is_earlier else flag
            if answer not in node.segments:
                node.segments[answer] = self._record(entry, node, read, answer, max_cycles - cycle)
            segment = node.segments[answer]
            if not segment or any(values[register] is None for register in segment.inputs):
                break
            if cycle + segment.cycles + (segment.last_cycles or CLOCKS) > max_cycles:
                break
            flag, earlier_flag = _replay(segment.actions, values, flag, earlier_flag)
            node, read, last_cycles = segment.end, segment.read, segment.last_cycles
            cycle += segment.cycles

        # The stepwise simulator gets the state that it would have reached by itself.
        interleaving.attach(datapath)
        node.run.restore(interleaving, datapath)
        datapath.postpone(cycle - interleaving.cycle)
        interleaving.cycle = cycle
        datapath.flag, datapath.earlier_flag = flag, earlier_flag
        registers = values[: len(datapath.registers)]
        datapath.registers[:] = [None if v is None else form.gather(v) for v in registers]
        if last_cycles is None:
            return interleaving.finish(datapath, entry, cycle, max_cycles)
        return cycle + last_cycles

    def _record(
        self,
        entry: Entry,
        node: _Node,
        read: UnknownFlagRead | None,
        answer: int | None,
        cycles_left: int,
    ) -> _Segment | None:
        """Records the segment that starts at `node`, or returns None if it raises a `Fault`.

        If the segment begins with `read`, `answer` is the flag that is read.
        """
        interleaving, recorder, start = self._interleaving, self._recorder, node.run.cycle
        node.run.restore(interleaving, recorder)
        recorder.commands = []
        if read and answer is not None:
            recorder.answer(answer, read.is_earlier)
        length = min(_LONGEST_SEGMENT, max(1, cycles_left))
        cycles = range(start, start + length, interleaving.stride)
        following = cycles[-1] + interleaving.stride
        next_read = end = None
        try:
            end = interleaving.advance(recorder, entry, cycles) or recorder.stop_before(following)
            if end is None:
                interleaving.cycle = following
        except UnknownFlagRead as unknown:
            next_read = unknown.with_traceback(None)
        except Fault:
            return None

        self._size += _BYTES_PER_SEGMENT + _BYTES_PER_COMMAND * len(recorder.commands)
        if self._size > _MOST_BYTES:
            self._nodes, self._size = {}, 0
        return _Segment(
            actions=[self._action(command) for command in recorder.commands],
            inputs=_inputs_of(recorder.commands),
            cycles=interleaving.cycle - start,
            end=self._node(entry),
            read=next_read,
            last_cycles=None if end is None else end - interleaving.cycle,
        )

    def _node(self, entry: Entry) -> _Node:
        """The node for the present state of the controllers and the recorder, made if it is new."""
        interleaving, recorder = self._interleaving, self._recorder
        busy_for = max(0, recorder.free_at - interleaving.cycle)
        stops_in = None if recorder.stops_at is None else recorder.stops_at - interleaving.cycle
        # Times in the key are relative, so that every round of a loop comes to the same node.
        key = (
            (entry.returns, interleaving.cycle % CLOCKS, interleaving.idle),
            (recorder.running, recorder.flag, recorder.earlier_flag, busy_for, stops_in),
            *(controller.future for controller in interleaving.controllers),
        )
        if key not in self._nodes:
            self._nodes[key] = _Node(PausedRun.of(interleaving, recorder))
        return self._nodes[key]

    def _action(self, command: Command) -> _Action:
        opcode, source, destination, tests, _ = command
        if opcode is CommandOpcode.BYTE:
            source += len(self._datapath.registers)
        return operation(opcode, self._form), source, destination, opcode if tests else None


def _inputs_of(commands: list[Command]) -> set[int]:
    """The registers that the commands read before they write them."""
    inputs, written = set[int](), set[int]()
    for command in dict.fromkeys(commands):  # a repeated command adds nothing
        inputs.update(register for register in command.reads if register not in written)
        written.update((ACCUMULATOR, command.destination))
    return inputs


def _replay(
    actions: list[_Action], values: list[int], flag: int, earlier_flag: int
) -> tuple[int, int]:
    """Carries out commands on `values`. Returns the flag after and before the last command."""
    accumulator = values[ACCUMULATOR]
    for operate, source, destination, tested in actions:
        result = operate(accumulator, values[source], flag)
        earlier_flag = flag
        if tested:
            flag = flag_of(tested, accumulator, values[source], result)
        accumulator = values[ACCUMULATOR] = values[destination] = result
    return flag, earlier_flag
