"""Runs jobs on a Verilog core and on the simulator, and compares them as they go."""

import re
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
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
"""None has a bit that is x or z."""
_RECORD = re.compile(r"(step|command|wrotek?|sent|read|finished|unfinished)((?: [0-9a-fxzXZ]+)+)")
_LOOKAHEAD = 1000
"""How many lines of other kinds may come before one that is due."""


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
    """The core starts with empty memories, and gets all through its host port.

    The results end with the first error, since the two may then be in different states.
    """
    core, host = core_for(image), Host(image)
    cycles = core.constant_cycles(entry)
    chosen = simulators.choose(simulator, cycles and cycles * len(jobs)).with_prefix(design.prefix)
    chosen = chosen.dumping() if waves else chosen
    with tempfile.TemporaryDirectory(prefix="ucurve-") as name:
        folder = Path(name)
        blanks = {
            f"{design.prefix}{name}.mem": b"0\n" * len(m.words)
            for name, m in image.memories.items()
        }
        for name, content in {**design.files, **blanks}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        with (folder / (design.prefix + JOBS)).open("w") as script:
            script.writelines(host.loading())
            for inputs in jobs:
                script.writelines(host.job(entry, inputs, max_cycles, interrupts))
                for location in results_of(entry).values():
                    script.writelines(host.transfers("R", location))
        with simulators.running(chosen, folder) as lines:
            comparison = _Comparison(image, core, host, _Records(lines))
            for inputs in jobs:
                yield (result := comparison.run(entry, inputs, max_cycles, interrupts))
                if result.status == "error":
                    break
            if waves:
                deque(lines, maxlen=0)  # the dump is whole once the bench has ended
                copy_in_real_time(folder, waves, image.target.half_period_ps)


class _Records:
    """The bench's lines. Each kind has an order of its own."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.remarks = deque[str](maxlen=3)
        self._lines = lines
        self._waiting = defaultdict[str, deque[Numbers]](deque)

    def take(self, kind: str) -> Numbers | None:
        """None if there is no more of that kind in this run."""
        waiting = self._waiting
        while not waiting[kind]:
            has_ended = kind != "read" and (waiting["finished"] or waiting["unfinished"])
            if has_ended or len(waiting[STEP]) > _LOOKAHEAD or not (line := next(self._lines, "")):
                return None
            if not (match := _RECORD.fullmatch(line.strip())):
                self.remarks.append(printable(line.strip()[:200]))
            elif match[1] != "sent":  # its step shows the same
                texts = match[2].split()
                waiting[match[1]].append(
                    [None if re.search("[xzXZ]", t) else int(t, 16) for t in texts]
                )
        return waiting[kind].popleft()

    def left_over(self) -> str | None:
        return next((kind for kind, waiting in self._waiting.items() if waiting), None)


class _Difference(Exception):
    def __init__(self, what: str, simulator: str, verilog: str) -> None:
        super().__init__(
            f"the Verilog differs in {what}\n  simulator: {simulator}\n  Verilog:   {verilog}"
        )


class _Comparison:
    def __init__(self, image: Image, core: Core, host: Host, records: _Records) -> None:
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
        place = {"address": event.address} if event.kind == STEP else {}
        self._last = event if event.address >= 0 else self._last._replace(cycle=event.cycle)
        what = "this instruction" if event.address >= 0 else "the port write after this instruction"
        self._compare(what, {"cycle": event.cycle, **place, **event.writes}, event.kind)

    def _compare(self, what: str, expected: Mapping[str, int | None], kind: str) -> None:
        found = self._records.take(kind)
        if found is None:
            nothing = "; ".join(["no such thing", *self._records.remarks])
            raise _Difference(what, _shown(list(expected), list(expected.values())), nothing)
        pairs = zip(expected.values(), found, strict=False)
        if len(found) != len(expected) or any(a is not None and a != b for a, b in pairs):
            sides = (_shown(list(expected), side) for side in (list(expected.values()), found))
            raise _Difference(what, *sides)

    def _compare_memory(self, what: str, location: Location) -> None:
        lanes = self._host.lanes(location)
        read = [(self._records.take("read") or [None])[0] for _ in lanes]
        parts = [
            None if n is None else n << low for n, (_, low, _) in zip(read, lanes, strict=True)
        ]
        found = None if None in parts else sum(filter(None, parts))
        if (expected := self._core.peek(location)) not in (None, found):
            sides = (_shown(["value"], [side]) for side in (expected, found))
            raise _Difference(f"{what}, as the host reads it", *sides)


class _PortWrites(ScheduledInterrupts):
    def __init__(self, interrupts: Sequence[int], listener: Listener) -> None:
        super().__init__(interrupts)
        self._listener = listener

    def write(self, port: int, value: int, cycle: int) -> None:
        self._listener(Executed(cycle, -1, {"port": port, "value": value}, kind="wrote"))

    def write_constant(self, port: int, value: int, cycle: int) -> None:
        self._listener(Executed(cycle, -1, {"port": port, "value": value}, kind="wrotek"))


def _shown(names: Sequence[str], numbers: Numbers) -> str:
    def text(name: str, number: int | None) -> str:
        if number is None:
            return f"{name} undefined"
        is_count = name in ("cycle", "cycles", "address")
        return f"{name} {number:,}" if is_count else f"{name} = {number:#x}"

    return ", ".join(map(text, [*names, *["extra"] * len(numbers)], numbers))
