"""The program as a SystemVerilog `case`, to replace the ROM's module in a core's RTL."""

import re
from collections.abc import Callable, Iterator
from math import ceil
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import structs

from ...diagnostics import UserError
from ...isa import Image, Origin
from ...isa.description import Conflict, Description, RomModule
from ..disassembly import Disassembly
from .keywords import SYSTEMVERILOG
from .rendering import quoted, rendered

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,79}")
_DIRECTIVES = re.compile("verilator|synopsys|synthesis|pragma|translate_", re.IGNORECASE)
_REQUIRED = ("name", "clock", "address", "data")
_LONGEST_LINE = 100


class _Word(NamedTuple):
    address: int
    digits: str
    comment: str


def write(
    image: Image, disassembly: Disassembly, source_line: Callable[[Origin], str]
) -> dict[str, bytes]:
    """The one file, by its name, which is that of its module."""
    target, memory = image.target, image.program
    if len(target.programs) > 1:
        message = f"sv-case writes one ROM, and {target.name} has {len(target.programs)}"
        raise UserError(message, hint="-f logic-rom writes a `case` for each")
    module = _checked_module(target)
    text = rendered(
        "case.sv",
        module=module,
        target=quoted(target.name),
        width=memory.width,
        address_bits=max(1, (len(memory.words) - 1).bit_length()),
        filler=f"{memory.filler:x}",
        words=_words(image, disassembly, source_line),
    )
    return {f"{module.name}.sv": b"".join(text)}


def _checked_module(target: Description) -> RomModule:
    """The target's `rom_module`, whose names must be distinct identifiers of SystemVerilog."""
    module = target.rom_module or RomModule()
    seen: set[str] = set()
    for key, name in structs.asdict(module).items():
        if key == "reset_level" or not (name or key in _REQUIRED):
            continue
        problem = None
        if not _IDENTIFIER.fullmatch(name):
            problem = "is no identifier"
        elif name in SYSTEMVERILOG:
            problem = "is a keyword of SystemVerilog"
        elif name in seen:
            problem = "names something else too"
        if problem:
            hint = "give it a name of its own, of letters, digits and `_`"
            raise target.error_for(Conflict(f"`{name[:50]}` {problem}", hint, f"rom_module.{key}"))
        seen.add(name)
    return module


def _words(
    image: Image, disassembly: Disassembly, source_line: Callable[[Origin], str]
) -> Iterator[_Word]:
    """The words that need an arm of the `case`: all but the filler, which is its `default`."""
    memory, rows = image.program, disassembly.rows()
    digits = ceil(memory.width / 4)
    for address, word in enumerate(memory.words):
        if word == memory.filler:
            continue
        comment = " ".join(rows[address].text.split()) if address in rows else ""
        if origin := image.origins.get(address):
            line = source_line(origin).strip()[:_LONGEST_LINE]
            comment = f"{comment:<28} {PurePosixPath(origin.file).name}:{origin.line}  {line}"
        yield _Word(address, f"{word:0{digits}x}", _as_comment(comment))


def _as_comment(text: str) -> str:
    """Text that is safe in a comment: it stays on its line, and is no tool's directive."""
    text = re.sub(r"[^ -~]|[\\`]", "?", text).replace("/*", "/ *").replace("*/", "* /")
    return _DIRECTIVES.sub(lambda word: f"{word[0][0]}-{word[0][1:]}", text).rstrip()
