"""What the user asks of the compiler."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..diagnostics import Source
from ..isa import Target
from .backend import Level, Observer, ignore
from .kummer.schedule import Scheduling
from .placement import Placement


@dataclass(frozen=True)
class Request:
    """How to compile. `file_name` says what the assembly calls each source file."""

    target: Target
    level: Level
    file_name: Callable[[Source], str]
    scheduling: Scheduling
    placement: Placement
    routines_return: bool
    wiping: Collection[str]
    """The entries that clear data memory on every exit."""
    any_curve: bool
    observe: Observer = ignore
    counts_in_field: bool = False
    """Integers use the field's instructions, even if they have some of their own."""
