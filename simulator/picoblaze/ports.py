"""A controller's ports during one job.

An INPUT gets the job's values if the job has any for that port, and otherwise asks the peripheral.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, repeat

from ...diagnostics import UserError
from .peripheral import Peripheral

_NAME = re.compile(r"(in|out)_[0-9a-f]{2}|outk_[0-9a-f]", re.I)


def port_name(written: str) -> str | None:
    """`in_0A`, `out_0A` or `outk_A`, if `written` is one of these in any letter case."""
    if not _NAME.fullmatch(written):
        return None
    kind, number = written.split("_")
    return f"{kind.lower()}_{number.upper()}"


def fed_values(inputs: Mapping[str, int | Sequence[int]]) -> dict[int, Sequence[int]]:
    """The values that each port's INPUTs get in turn, by its number. The last value repeats."""
    return {
        int(name[-2:], 16): [given] if isinstance(given, int) else given
        for name, given in inputs.items()
    }


class Ports:
    """The ports during one job. They feed its inputs, and remember its outputs."""

    def __init__(self, inputs: Mapping[str, int | Sequence[int]], peripheral: Peripheral) -> None:
        self._peripheral = peripheral
        self._fed = {
            port: chain(values, repeat(values[-1])) for port, values in fed_values(inputs).items()
        }
        self._written: dict[int, int] = {}
        self._constants: dict[int, int] = {}

    @property
    def outputs(self) -> dict[str, int]:
        """The last value that each port was given."""
        written = {f"out_{port:02X}": value for port, value in sorted(self._written.items())}
        constants = {f"outk_{port:X}": value for port, value in sorted(self._constants.items())}
        return written | constants

    def read(self, port: int, cycle: int) -> int:
        if port in self._fed:
            return next(self._fed[port])
        value = self._peripheral.read(port, cycle)
        if not isinstance(value, int) or not 0 <= value <= 0xFF:
            message = f"in cycle {cycle:,}, the peripheral gave {value!r} for port {port:02X}"
            raise UserError(message, hint="`read` must give an integer from 0 to 255")
        return value

    def write(self, port: int, value: int, cycle: int) -> None:
        self._written[port] = value
        self._peripheral.write(port, value, cycle)

    def write_constant(self, port: int, value: int, cycle: int) -> None:
        self._constants[port] = value
        self._peripheral.write_constant(port, value, cycle)
