"""The answer to one question about one entry."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Job = Mapping[str, int]
"""A value for each input of an entry, by the port's name."""


class Finding(NamedTuple):
    """A verdict on a claim, with the reason and the instruction that it concerns."""

    holds: bool | None
    """True if the claim holds, False if it is refuted, and None if it is undecided."""
    reason: str = ""
    address: int | None = None
    witness: Sequence[Job] = ()
    """Jobs on which the simulator shows what the reason says."""
