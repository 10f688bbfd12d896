"""What came of one job."""

from dataclasses import dataclass
from typing import Literal

from ..isa import Origin

StatusName = Literal["ok", "rejected", "alarm", "error"]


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
