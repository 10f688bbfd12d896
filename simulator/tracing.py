"""What a simulator tells of a run, to whoever follows it instruction by instruction."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

STEP = "step"
"""An instruction has run."""
COMMAND = "command"
"""The coprocessor's datapath has taken one."""


class Executed(NamedTuple):
    """A core gives the first three and the kind. A `Follower` fills in the rest."""

    cycle: int
    address: int
    writes: Mapping[str, int | None]
    """By the names of the places. None comes from memory that was never written."""
    settled: int = 0
    """The first cycle in which the hardware holds all that it wrote."""
    calls: tuple[int, ...] = ()
    """The addresses of the calls that led to it, the outermost first."""
    command: str = ""
    """What it makes the coprocessor's datapath do."""
    is_last_visit: bool = False
    """Whether the address is known not to come again."""
    kind: str = STEP


Listener = Callable[[Executed], None]
