"""Makes the script that the *guard*, `ucurve_guard.v`, follows.

The guard is a small sequencer between the bus and the core's host port. The host never gives an
address in the core, so it cannot read a secret. Every access comes from this script instead, a ROM
with one step in each *row*. A *lane* is one 32-bit part of a memory word (see `host.py`).
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from ...isa import Entry, Image, KummerTarget, Location, Port
from ...isa.bus import loading_order, signature
from ...isa.memory import KEY
from ..host import LANE_BITS, WORD_SHIFT, Host
from ..macros import Macros, flag, index_bits, literal

SCRIPT = "guard.mem"
_NEXT_WORD = 1 << WORD_SHIFT
"""The distance between the host addresses of two neighbouring words."""
_MOST_REPEATS = (1 << 15) - 1


class RowKind(IntEnum):
    """The opcode of a row. `ucurve_guard.v` says what each does."""

    FILL = 0
    CHOOSE = 1
    GOTO = 2
    INPUT = 3
    START = 4
    WAIT = 5
    STATUS = 6
    ZERO = 7
    FINISH = 8
    OUTPUT = 9
    END = 10


class ScriptRow(NamedTuple):
    kind: RowKind
    address: int = 0
    value: int = 0
    repeats: int = 0
    """How many of the following words the row also applies to."""

    def __str__(self) -> str:
        """The row as a word of the guard's memory, in hexadecimal."""
        return f"{self.kind << 68 | self.repeats << 53 | self.address << 32 | self.value:018x}"


def script_of(image: Image) -> list[ScriptRow]:
    """The whole script of an image.

    It restores data memory, waits for the host to choose an entry, and jumps through a table to the
    rows of that entry's job.
    """
    host = Host(image)
    jobs = [_merged(_job(host, entry)) for entry in image.entries]
    rows = [*_merged(_restoring(host, image)), ScriptRow(RowKind.CHOOSE, value=len(jobs))]
    first_row = len(rows) + len(jobs)
    for job in jobs:
        rows.append(ScriptRow(RowKind.GOTO, value=first_row))
        first_row += len(job)
    return rows + [row for job in jobs for row in job]


def settings(image: Image, script: list[ScriptRow]) -> Macros:
    """The macros that fit the guard to a script."""
    macros: Macros = {
        "SCRIPT_FILE": f'"{SCRIPT}"',
        "SCRIPT_ROWS": len(script),
        "ROW_BITS": index_bits(len(script)),
        "SIGNATURE": literal(32, signature(image)),
    }
    if image.target.HAS_STREAMS:
        macros["STREAMS"] = flag(True)
    return macros


def _restoring(host: Host, image: Image) -> Iterator[ScriptRow]:
    """The rows that restore every word of data, whether or not a program should have changed it."""
    target = image.target
    data = {name: m.words for name, m in image.memories.items() if name not in target.programs}
    if isinstance(target, KummerTarget):
        data[KEY] = [0] * target.key.bits
    for memory, words in data.items():
        for word, run in groupby(range(len(words)), key=words.__getitem__):
            first, *others = run
            for address, low, _ in host.lanes(Location(memory, first, 1)):
                yield ScriptRow(RowKind.FILL, address, (word >> low) % (1 << LANE_BITS))
            # The host port still holds the upper lanes, so lane 0 is enough for an equal word.
            for other in others:
                lowest = host.lanes(Location(memory, other, 1))[-1]
                yield ScriptRow(RowKind.FILL, lowest.address, word % (1 << LANE_BITS))


def _job(host: Host, entry: Entry) -> Iterator[ScriptRow]:
    """The rows that take an entry's inputs, run it, check its status and give its outputs."""
    yield from _transfers(host, RowKind.INPUT, loading_order(entry))
    yield ScriptRow(RowKind.START, value=entry.address)
    yield ScriptRow(RowKind.WAIT)
    if entry.status:
        for address, low, _ in sorted(host.lanes(entry.status)):
            yield ScriptRow(RowKind.STATUS if low == 0 else RowKind.ZERO, address)
    yield ScriptRow(RowKind.FINISH)
    yield from _transfers(host, RowKind.OUTPUT, entry.outputs)
    yield ScriptRow(RowKind.END)


def _transfers(host: Host, kind: RowKind, ports: Iterable[Port]) -> Iterator[ScriptRow]:
    for port in ports:
        assert port.location
        yield from (ScriptRow(kind, lane.address) for lane in host.lanes(port.location))


def _merged(rows: Iterable[ScriptRow]) -> list[ScriptRow]:
    """Run-length encodes rows: a row that does the same to the next word joins the previous row."""
    merged: list[ScriptRow] = []
    for row in rows:
        if merged and _continues(merged[-1], row):
            merged[-1] = merged[-1]._replace(repeats=merged[-1].repeats + 1)
        else:
            merged.append(row)
    return merged


def _continues(last: ScriptRow, row: ScriptRow) -> bool:
    following = ScriptRow(last.kind, last.address + (last.repeats + 1) * _NEXT_WORD, last.value)
    return row == following and last.repeats < _MOST_REPEATS
