"""What a simulator tells of a run, to whoever follows it instruction by instruction."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

STEP = "step"
"""The kind of event in which an instruction has run."""
COMMAND = "command"
"""The kind of event in which the coprocessor's datapath has taken a command."""


class Executed(NamedTuple):
    """An event of a run.

    A core gives `cycle`, `address`, `writes` and `kind`. A `Follower` fills in the rest.
    """

    cycle: int
    address: int
    writes: Mapping[str, int | None]
    """The new values, by their places' names. None comes from memory that was never written."""
    settled: int = 0
    """The first cycle in which the hardware holds all that the instruction wrote."""
    calls: tuple[int, ...] = ()
    """The addresses of the calls that led to the instruction, the outermost first."""
    command: str = ""
    """The command that the instruction gives to the coprocessor's datapath."""
    is_last_visit: bool = False
    """Whether the address is known not to come again."""
    kind: str = STEP


Listener = Callable[[Executed], None]
