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
        """Those of the active bank."""
        return self.banks[self.bank]


@dataclass(frozen=True)
class Result:
    status: StatusName
    outputs: dict[str, int]
    """Empty unless the status is `ok`."""
    cycles: int
    error: str | None = None
    """With the status `error`: the rule that was broken, at `address`, which came from `origin`."""
    address: int | None = None
    origin: Origin | None = None
    controller: ControllerState | None = None
    delivered_at: int | None = None
    """On a system of datapaths: the cycle by which the host has this result, from the first job."""
    reason: str | None = field(default=None, compare=False)
    """With `rejected` or `alarm`: the line and condition in the source, or the input to blame."""
    ports: Sequence[Port] = field(default=(), compare=False, repr=False)
    """Those of the outputs."""

    @property
    def output_bytes(self) -> dict[str, bytes]:
        """The outputs as the curve's standards write them."""
        ports = {port.name: port for port in self.ports}
        return {
            name: ports[name].to_bytes(value) if ports else bytes([value])  # a PicoBlaze has none
            for name, value in self.outputs.items()
        }
