"""What a simulator tells of a run, to whoever follows it instruction by instruction."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

STEP = "step"
"""An instruction has run."""
COMMAND = "command"
"""The coprocessor's datapath has taken one."""


class Event(NamedTuple):
    kind: str
    cycle: int
    address: int
    values: Mapping[str, int | None]
    """What it leaves behind. None was never given a value."""


Listener = Callable[[Event], None]
