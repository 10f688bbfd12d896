"""Reads the debug names that the compiler puts in a `;@names` comment after an instruction.

Each says which place holds a variable of the source at that instruction.
"""

from functools import cached_property

from ..diagnostics import Span
from ..isa import DebugName, Location, Origin
from ..isa.description import Description
from ..isa.names import MARKER, nameable_places, read_names


class NameReader:
    def __init__(self, target: Description) -> None:
        self._target = target

    def after(self, instruction: Span, origin: Origin) -> tuple[DebugName, ...]:
        """The names in the rest of an instruction's line."""
        text = instruction.source.text
        line_end = text.find("\n", instruction.end)
        if line_end < 0:
            line_end = len(text)
        marker = text.find(MARKER, instruction.end, line_end)
        if marker < 0:
            return ()
        span = Span(instruction.source, marker + len(MARKER), line_end)
        return tuple(read_names(span.text, self._places, origin, span))

    @cached_property
    def _places(self) -> dict[str, Location]:
        return nameable_places(self._target)
