"""What came of one job."""

from dataclasses import dataclass
from typing import Literal

from ..isa import Origin

StatusName = Literal["ok", "rejected", "alarm", "error"]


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
