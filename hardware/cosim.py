"""Co-simulation: runs jobs on a Verilog core and on the simulator, and compares them in lockstep.

The test bench prints a record for each instruction, with its cycle and what it wrote. Each event of
the simulator is checked against the next record of its kind, so the first difference is reported at
the instruction that caused it.
"""

import re
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import IO, Any

from ..diagnostics import printable
from ..isa import Entry, Image, Location
from ..simulator import Core, Result, core_for
from ..simulator.picoblaze.core import PicoblazeCore
from ..simulator.picoblaze.peripheral import ScheduledInterrupts
from ..simulator.tracing import STEP, Executed, Listener
from . import simulators
from .design import Design
from .dumps import copy_in_real_time
from .host import JOBS, Host, results_of

Numbers = list[int | None]
"""The numbers of one record. A number is None if it has a bit that is x or z."""
_RECORD = re.compile(r"(step|command|wrotek?|sent|read|finished|unfinished)((?: [0-9a-fxzXZ]+)+)")
_LOOKAHEAD = 1000
"""How many `step` records `take` reads ahead before it decides that a record is missing."""

_NO_ADDRESS = -1
"""The address of an event that is a port write, and no instruction."""


def cosimulate(
    image: Image,
    design: Design,
    entry: Entry,
    jobs: Sequence[Mapping[str, Any]],
    max_cycles: int,
    simulator: str | None,
    interrupts: Sequence[int],
    waves: IO[bytes] | None = None,
) -> Iterator[Result]:
    """Yields each job's result. A difference between the two runs is a result with an error.

    The core starts with empty memories, and is loaded through its host port. The results end with
    the first error, since the two may then be in different states. `waves` gets the bench's value
    change dump.
    """
    core, host = core_for(image), Host(image)
    cycles = core.constant_cycles(entry)
    chosen = simulators.choose(simulator, cycles and cycles * len(jobs)).with_prefix(design.prefix)
    if waves:
        chosen = chosen.dumping()
    with tempfile.TemporaryDirectory(prefix="ucurve-") as name:
        folder = Path(name)
        _write_blank_core(image, design, folder)
        with (folder / (design.prefix + JOBS)).open("w") as script:
            script.writelines(host.loading())
            for inputs in jobs:
                script.writelines(host.job(entry, inputs, max_cycles, interrupts))
                for location in results_of(entry).values():
                    script.writelines(host.transfers("R", location))
        with simulators.running(chosen, folder) as lines:
            comparison = _Comparison(image, core, host, _BenchRecords(lines))
            for inputs in jobs:
                result = comparison.run(entry, inputs, max_cycles, interrupts)
                yield result
                if result.status == "error":
                    break
            if waves:
                for _ in lines:  # the dump is whole only once the bench has ended
                    pass
                copy_in_real_time(folder, waves, image.target.half_period_ps)


def _write_blank_core(image: Image, design: Design, folder: Path) -> None:
    """Writes the design's files, with memory files that hold only zeros."""
    files = dict(design.files)
    for name, memory in image.memories.items():
        files[f"{design.prefix}{name}.mem"] = b"0\n" * len(memory.words)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


class _BenchRecords:
    """The records that the bench prints, in a queue for each kind.

    The bench and the simulator agree on the order within a kind, but not between kinds.
    """

    def __init__(self, lines: Iterator[str]) -> None:
        self.remarks = deque[str](maxlen=3)
        """The last lines that were no records, which may explain a failure."""
        self._lines = lines
        self._waiting = defaultdict[str, deque[Numbers]](deque)

    def take(self, kind: str) -> Numbers | None:
        """The next record of a kind, or None if this run has no more."""
        waiting = self._waiting
        while not waiting[kind]:
            # The host's reads are all that follows the end of a run.
            has_ended = kind != "read" and (waiting["finished"] or waiting["unfinished"])
            if has_ended or len(waiting[STEP]) > _LOOKAHEAD:
                return None
            line = next(self._lines, "")
            if not line:
                return None
            self._enqueue(line.strip())
        return waiting[kind].popleft()

    def _enqueue(self, line: str) -> None:
        match = _RECORD.fullmatch(line)
        if not match:
            self.remarks.append(printable(line[:200]))
            return
        kind, texts = match[1], match[2].split()
        if kind != "sent":  # the instruction's `step` record has that value too
            numbers = [None if re.search("[xzXZ]", text) else int(text, 16) for text in texts]
            self._waiting[kind].append(numbers)

    def left_over(self) -> str | None:
        """A kind of which a record has been read and not taken, if there is one."""
        return next((kind for kind, waiting in self._waiting.items() if waiting), None)


class _Difference(Exception):
    def __init__(self, what: str, simulator: str, verilog: str) -> None:
        super().__init__(
            f"the Verilog differs in {what}\n  simulator: {simulator}\n  Verilog:   {verilog}"
        )


class _Comparison:
    """Runs jobs on the simulator, and checks each of its events against the bench's records."""

    def __init__(self, image: Image, core: Core, host: Host, records: _BenchRecords) -> None:
        self._image = image
        self._core = core
        self._host = host
        self._records = records
        self._last = Executed(0, 0, {})

    def run(
        self, entry: Entry, inputs: Mapping[str, Any], max_cycles: int, interrupts: Sequence[int]
    ) -> Result:
        if isinstance(self._core, PicoblazeCore):
            self._core.peripheral = _PortWrites(interrupts, self._event)
        try:
            result = self._core.run(entry, inputs, max_cycles, self._event)
            if result.status != "error":
                self._compare("the end of the run", {"cycles": result.cycles}, "finished")
                if kind := self._records.left_over():
                    raise _Difference("the end of the run", "nothing more", f"another `{kind}`")
                for what, location in results_of(entry).items():
                    self._compare_memory(what, location)
        except _Difference as difference:
            cycle, address = self._last.cycle, self._last.address
            origin = self._image.origins.get(address)
            return Result("error", {}, cycle, str(difference), address, origin)
        return result

    def _event(self, event: Executed) -> None:
        if event.address == _NO_ADDRESS:
            what = "the port write after this instruction"
            self._last = self._last._replace(cycle=event.cycle)
        else:
            what = "this instruction"
            self._last = event
        place = {"address": event.address} if event.kind == STEP else {}
        self._compare(what, {"cycle": event.cycle, **place, **event.writes}, event.kind)

    def _compare(self, what: str, expected: Mapping[str, int | None], kind: str) -> None:
        """Checks the next record of a kind. An expected value of None matches anything."""
        found = self._records.take(kind)
        names, values = list(expected), list(expected.values())
        if found is None:
            nothing = "; ".join(["no such thing", *self._records.remarks])
            raise _Difference(what, _shown(names, values), nothing)
        pairs = zip(values, found, strict=False)
        if len(found) != len(values) or any(a is not None and a != b for a, b in pairs):
            raise _Difference(what, _shown(names, values), _shown(names, found))

    def _compare_memory(self, what: str, location: Location) -> None:
        found = self._read_by_host(location)
        expected = self._core.peek(location)
        if expected is not None and expected != found:
            simulator, verilog = _shown(["value"], [expected]), _shown(["value"], [found])
            raise _Difference(f"{what}, as the host reads it", simulator, verilog)

    def _read_by_host(self, location: Location) -> int | None:
        """The value that the bench read from a location, or None if any lane is undefined."""
        lanes = self._host.lanes(location)
        records = [self._records.take("read") for _ in lanes]
        value = 0
        for lane, record in zip(lanes, records, strict=True):
            if not record or record[0] is None:
                return None
            value += record[0] << lane.low_bit
        return value


class _PortWrites(ScheduledInterrupts):
    """A PicoBlaze's peripheral that reports each write to a port as an event."""

    def __init__(self, interrupts: Sequence[int], listener: Listener) -> None:
        super().__init__(interrupts)
        self._listener = listener

    def write(self, port: int, value: int, cycle: int) -> None:
        self._listener(Executed(cycle, _NO_ADDRESS, {"port": port, "value": value}, kind="wrote"))

    def write_constant(self, port: int, value: int, cycle: int) -> None:
        self._listener(Executed(cycle, _NO_ADDRESS, {"port": port, "value": value}, kind="wrotek"))


def _shown(names: Sequence[str], numbers: Numbers) -> str:
    """Formats numbers with their names. Any beyond the names are called `extra`."""

    def text(name: str, number: int | None) -> str:
        if number is None:
            return f"{name} undefined"
        is_count = name in ("cycle", "cycles", "address")
        return f"{name} {number:,}" if is_count else f"{name} = {number:#x}"

    return ", ".join(map(text, chain(names, repeat("extra")), numbers))
