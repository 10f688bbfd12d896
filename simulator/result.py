"""What came of one job."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..diagnostics import brief
from ..isa import Origin, Port, Status
from ..isa.refusals import Fault

StatusName = Literal["ok", "rejected", "alarm", "error"]
_NAMES: dict[int, StatusName] = {
    Status.OK: "ok",
    Status.REJECTED: "rejected",
    Status.ALARM: "alarm",
}


def status_name(code: int) -> StatusName:
    """The name of a status that a program has stored. Raises `Fault` for an unknown one."""
    if code not in _NAMES:
        raise Fault(f"the status is {brief(code)}, which is none of OK, REJECTED and ALARM")
    return _NAMES[code]


@dataclass(frozen=True)
class ControllerState:
    """A PicoBlaze at the end of a run."""

    address: int
    banks: tuple[bytes, ...]
    bank: int
    zero: bool
    carry: bool
    interrupts_enabled: bool
    scratchpad: bytes

    @property
    def registers(self) -> bytes:
        """The registers of the active bank."""
        return self.banks[self.bank]


@dataclass(frozen=True)
class Result:
    """The status, the outputs and the cycles of one job."""

    status: StatusName
    outputs: dict[str, int]
    """The outputs by name. There are none unless the status is `ok`."""
    cycles: int
    error: str | None = None
    """The rule that was broken, if the status is `error`. `address` and `origin` say where."""
    address: int | None = None
    origin: Origin | None = None
    controller: ControllerState | None = None
    delivered_at: int | None = None
    """The cycle by which a system's host has this result, counted from its first job."""
    reason: str | None = field(default=None, compare=False)
    """The cause of `rejected` or `alarm`: a line and condition in the source, or an input."""
    ports: Sequence[Port] = field(default=(), compare=False, repr=False)
    """The ports of the outputs."""

    @property
    def output_bytes(self) -> dict[str, bytes]:
        """The outputs as the curve's standards write them."""
        if not self.ports:  # a PicoBlaze declares none, and each of its outputs is a byte
            return {name: bytes([value]) for name, value in self.outputs.items()}
        ports = {port.name: port for port in self.ports}
        return {name: ports[name].to_bytes(value) for name, value in self.outputs.items()}
