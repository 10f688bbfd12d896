"""What `run` attaches to a PicoBlaze: it prints each write as it comes, and raises interrupts."""

import sys
from collections.abc import Sequence

from ..diagnostics import listed
from ..simulator.picoblaze.peripheral import ScheduledInterrupts


class PortMonitor(ScheduledInterrupts):
    """The peripheral that prints a PicoBlaze's writes, and reads 0 from ports without a value.

    A program may write for ever, so each write is printed as it comes. With `--json`, the monitor
    therefore begins the job's object, with the key `writes`, and `JobPrinter` finishes it. With
    `--trace` too, the writes are held until the job ends, so that no trace line splits the object.
    """

    def __init__(self, interrupts: Sequence[int], as_json: bool, is_traced: bool = False) -> None:
        super().__init__(interrupts)
        self._waiting: list[str] = []
        self._is_traced = is_traced
        self._as_json = as_json
        self._start_job()

    def read(self, port: int, cycle: int) -> int:
        self._unfed.add(port)
        return 0

    def write(self, port: int, value: int, cycle: int) -> None:
        self._print(f"out_{port:02X}", value, cycle)

    def write_constant(self, port: int, value: int, cycle: int) -> None:
        self._print(f"outk_{port:X}", value, cycle)

    def end_job(self) -> str:
        """End a job, and return the JSON text that must come before the job's other keys."""
        if self._unfed:
            names = listed(f"in_{port:02X}" for port in sorted(self._unfed))
            print(f"note: these ports were given no value, and read as 0: {names}", file=sys.stderr)
        end_of_writes = "], " if self._has_written else '{"writes": [], '
        opening = "".join(self._waiting) + end_of_writes
        self._waiting.clear()
        self._start_job()
        return opening

    def _start_job(self) -> None:
        self._unfed: set[int] = set()
        self._has_written = False
        self.rewind()

    def _print(self, name: str, value: int, cycle: int) -> None:
        if self._as_json:
            before = ", " if self._has_written else '{"writes": ['
            text = f'{before}{{"cycle": {cycle}, "port": "{name}", "value": "{value:#x}"}}'
            if self._is_traced:
                self._waiting.append(text)
            else:
                sys.stdout.write(text)
        elif not self._is_traced:
            character = f"  '{chr(value)}'" if 0x20 <= value < 0x7F else ""
            sys.stdout.write(f"cycle {cycle}: {name} = 0x{value:02X}{character}\n")
        self._has_written = True
