"""Maps a ROM's addresses to its labels and source lines, and back."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from ...assembler.disassembly import ListingRow
from ...diagnostics import Source, UserError, did_you_mean, listed, printable
from ...isa import CoprocessorTarget, Image, Origin, PicoblazeTarget
from ...simulator.tracing import Executed
from ..outline import RoutineOutline, routines_in

_COMMAND_WIDTH = 18
"""The columns for the command that a coprocessor's instruction gives to the datapath."""


class CodeMap:
    """Translates between a ROM's addresses and the lines, files and routines of its source."""

    def __init__(
        self, image: Image, rows: Mapping[int, ListingRow], sources: Mapping[str, Source]
    ) -> None:
        self.image = image
        self.rows = rows
        self._sources = sources
        self._is_hexadecimal = isinstance(image.target, PicoblazeTarget)
        self._depth = len(image.program.words) if self._is_hexadecimal else 1 << 62
        """The address at which a second controller's program begins.

        Only a PicoBlaze target can have a second controller. On others, no address is this high.
        """
        named = (name.origin for names in image.names.values() for name in names)
        self._files = sorted({origin.file for origin in (*image.origins.values(), *named)})
        self._short = _short_names(self._files)
        self.is_compiled = bool(image.names) or any(f.endswith(".uc") for f in self._files)
        self.variables = {image.target.name_of(at): name for name, at in image.variables.items()}
        """A name for each place that hand-written assembly has named."""
        has_commands = isinstance(image.target, CoprocessorTarget)
        self.instruction_width = max(len(row.text) for row in rows.values())
        if has_commands:
            self.instruction_width += _COMMAND_WIDTH
        self.origin_width = max(map(len, map(self.origin_text, image.origins.values())), default=0)
        self._only_commands = self.is_compiled and has_commands
        """Whether only the instructions that send the datapath a command count as a line's code."""

    def address_text(self, address: int) -> str:
        """Formats an address.

        A PicoBlaze's is hexadecimal, with a prime for the second controller.
        """
        if not self._is_hexadecimal:
            return str(address)
        controller, offset = divmod(address, self._depth)
        return f"{offset:03X}" + "'" * controller

    def address_in(self, text: str) -> int:
        """Parses an address as `address_text` formats it, and requires an instruction there."""
        digits = text.removesuffix("'")
        is_hexadecimal = self._is_hexadecimal or digits.lower().startswith("0x")
        try:
            address = int(digits, 16 if is_hexadecimal else 10)
            if text.endswith("'"):
                address += self._depth
        except ValueError:
            address = -1
        if address not in self.rows:
            first, last = self.address_text(min(self.rows)), self.address_text(max(self.rows))
            message = f"there is no instruction at `{text[:40]}`"
            raise UserError(message, hint=f"the addresses run from {first} to {last}")
        return address

    def instruction(self, address: int, command: str = "") -> str:
        text = self.rows[address].text if address in self.rows else "(no instruction was put here)"
        return f"{text}  ({command})" if command else text

    def line_of(self, step: Executed) -> Origin | None:
        """The source line whose work a step does, if any.

        In a compiled coprocessor program, only the instructions that give a command count.
        """
        is_idle = self._only_commands and not step.command
        return None if is_idle else self.image.origins.get(step.address)

    def addresses_of(self, origin: Origin) -> set[int]:
        """The addresses of the instructions that do a line's work."""
        origins = self.image.origins
        return {at for at in origins if origins[at] == origin and self._does_work(at)}

    def lines_with_code(self, file: str) -> list[int]:
        """The lines of a file that have an instruction, or give a name its value."""
        origins = [origin for at, origin in self.image.origins.items() if self._does_work(at)]
        origins += [name.origin for names in self.image.names.values() for name in names]
        return sorted({origin.line for origin in origins if origin.file == file})

    def origin_text(self, origin: Origin | None) -> str:
        if not origin:
            return ""
        return printable(f"{self._short.get(origin.file, origin.file)}:{origin.line}")

    def file_named(self, text: str) -> str:
        """The source file that the user means.

        Any end of its path will do, in any letter case, as long as it fits only one file.
        """
        wanted = "/" + text.replace("\\", "/").removeprefix("./")
        found = [file for file in self._files if f"/{file}".endswith(wanted)]
        found = found or [f for f in self._files if f"/{f}".lower().endswith(wanted.lower())]
        found = found or [f for f in self._files if self._short[f] == PurePosixPath(wanted).name]
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(f"`{text}` is ambiguous", hint=f"it may be {listed(found)}")
        hint = did_you_mean(text, self._short.values())
        raise UserError(f"no code comes from `{text[:80]}`", hint=hint)

    def source_lines(self, file: str, numbers: Iterable[int]) -> dict[int, str]:
        """The text of each of these lines that the file has, by its number."""
        source = self._sources.get(file)
        if not source:
            return {}
        count = len(source.line_starts)
        if source.text.endswith("\n"):
            count -= 1
        return {n: printable(source.line_text(n).expandtabs(4)) for n in numbers if 0 < n <= count}

    def routine_at(self, origin: Origin | None) -> str | None:
        for name, routine in self.routines.items():
            if origin and origin.file == routine.start.file and origin.line in routine.lines:
                return name
        return None

    @cached_property
    def routines(self) -> dict[str, RoutineOutline]:
        """The formulas and programs of the files that have code."""
        files = [file for file in self._files if self.is_compiled and file in self._sources]
        return dict(pair for file in files for pair in routines_in(file, self._sources[file].text))

    def _does_work(self, address: int) -> bool:
        return not self._only_commands or self.instruction(address).startswith("OUTPUT")


def _short_names(files: Sequence[str]) -> dict[str, str]:
    """How to show each file: by its bare name, or by its path if another file has that name."""
    names = [PurePosixPath(file).name for file in files]
    return {
        file: name if names.count(name) == 1 else file
        for file, name in zip(files, names, strict=True)
    }
