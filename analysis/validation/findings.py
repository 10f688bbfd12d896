"""The answer to one question about one entry."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Job = Mapping[str, int]


class Finding(NamedTuple):
    holds: bool | None
    """None is undecided."""
    reason: str = ""
    address: int | None = None
    witness: Sequence[Job] = ()
    """Inputs on which the simulator shows it."""
