"""What the user asks of the compiler."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from ..diagnostics import Source
from ..fields import Field
from ..isa import Target
from .backend import Interface, Level, Observer, Traits, ignore
from .formulas.optimiser import FormulaOptimiser, Searcher
from .kummer.schedule import Scheduling
from .placement import Placement


@dataclass(frozen=True)
class Request:
    """The target and the options of one compilation."""

    target: Target
    level: Level = "1"
    file_name: Callable[[Source], str] = attrgetter("name")
    """Gives the name by which the assembly refers to a source file."""
    scheduling: Scheduling = field(default_factory=Scheduling)
    placement: Placement = field(default_factory=Placement)
    routines_return: bool = False
    """Whether a formula that is an entry ends by returning to a caller."""
    wiping: Collection[str] = ()
    """The entries that clear data memory on every exit."""
    any_curve: bool = False
    search: Searcher | None = None
    """The formula search. Without it, formulas stay as they are written."""
    observe: Observer = ignore
    second_modulus: int = 3
    """The modulus for a target that stores one beside the field's. The compiler sets it."""
    counts_in_field: bool = False
    """Whether integers use the field's instructions, even if they have some of their own."""

    def optimiser(
        self, field: Field, traits: Traits, interfaces: Sequence[Interface], for_size: bool = True
    ) -> FormulaOptimiser | None:
        """The pass `formulas` for these entries, or None if this request runs no formula search.

        If `for_size` is false, the search minimises cycles even at -O s.
        """
        if self.search is None or self.level not in ("2", "s"):
            return None
        inputs = [port for interface in interfaces for port in interface.inputs]
        masks = [number for number, port in enumerate(inputs) if port.random]
        return FormulaOptimiser(field, traits, self.search, for_size and self.level == "s", masks)
