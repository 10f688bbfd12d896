"""Assembles PSM for the coprocessor.

The file is the first controller's program. Everything else is in comments: a line that begins with
`;@1` belongs to the second controller, and one such as `;@.input` is a declaration.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...diagnostics import Source, Span, UserError, did_you_mean, limits
from ...isa import CoprocessorTarget, Image
from ...isa.picoblaze.text import DECLARATION, SECOND
from ..declarations import Declarations
from ..parser import parse_line
from .assembly import PicoblazeAssembly
from .registers import Registers

if TYPE_CHECKING:
    from ...language import Curve


class CoprocessorAssembly(Declarations[Registers]):
    def __init__(self, target: CoprocessorTarget, curve: Curve | None) -> None:
        super().__init__(Registers(target), curve)
        self._controllers = [PicoblazeAssembly(target), PicoblazeAssembly(target, prefix=SECOND)]
        self.time = self._controllers[0].time

    @property
    def sources(self) -> list[Source]:
        by_path = {each.path: each for part in self._controllers for each in part.sources}
        return list(by_path.values())

    def assemble(self, source: Source) -> Image[CoprocessorTarget]:
        target = self._data.target
        first, second = self._assemble_controllers(source)
        if second.program.written and len(target.programs) == 1:
            raise self._no_second_controller()
        self._read_declarations()
        memories = target.blank_memories()
        memories.update(zip(target.programs, (first.program, second.program), strict=False))
        self._data.lay_out(memories)
        depth = target.program.depth  # the second program is numbered after the first
        return Image(
            target,
            target.field,
            memories,
            entries=[entry.finish(self._data) for entry in self._entries],
            labels=first.labels,
            origins=first.origins | {depth + at: origin for at, origin in second.origins.items()},
            names=first.names | {depth + at: names for at, names in second.names.items()},
            variables=first.variables | self._variables_placed(),
        )

    def _assemble_controllers(self, source: Source) -> list[Image]:
        """The image of each controller's program. The errors of both are raised together."""
        images: list[Image] = []
        errors: list[UserError] = []
        for controller in self._controllers:
            try:
                images.append(controller.assemble(source))
            except UserError as error:
                errors.append(error)
            self.warnings += controller.warnings
        if errors:
            raise UserError.of_all(errors)
        return images

    def _no_second_controller(self) -> UserError:
        source = next(each for each in self.sources if SECOND in each.text)
        start = source.text.index(SECOND)
        span = Span(source, start, start + len(SECOND))
        hint = "leave out these lines, or set `controller.count` to 2"
        return UserError(f"target {self._target.name} has no second controller", span, hint)

    def _read_declarations(self) -> None:
        """Handles the directives of ucurve's own language, which stand in comments."""
        with limits.room_for_nesting():
            for source in self._controllers[0].sources:
                for line in re.finditer(rf"^[ \t]*{DECLARATION}(\..*)", source.text, re.M):
                    with self._problems.caught():
                        self._declare(Span(source, *line.span(1)))
            self._finish_waiting()

    def _declare(self, line: Span) -> None:
        statement = parse_line(line)
        if statement.keyword not in self._directives:
            hint = did_you_mean(statement.keyword, self._directives.keys() - {"="})
            raise UserError("this directive cannot stand in a PSM source", statement.span, hint)
        if statement.keyword == ".entry":
            if (address := self._controllers[0].address_after(line)) is None:
                hint = "put `.entry` just before its first instruction"
                raise UserError("no instruction follows this entry", statement.span, hint)
            self._address = address
        self._directives[statement.keyword](statement, self._file)
