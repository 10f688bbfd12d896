"""The `convert` workflow, and the reading of a memory file for `disasm`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..assembler.formats import FORMATS, Format, format_named
from ..diagnostics import UserError, limits, plural, printable
from ..isa import Memory
from .names import StrPath
from .replacing import replace_file

if TYPE_CHECKING:
    from ..assembler.formats.contents import Contents

_ONLY_PADDED = "memh", "coe"
"""The formats in which the width changes nothing but the number of leading zeros."""


class Conversion(NamedTuple):
    from_format: str
    to_format: str
    width: int
    depth: int
    """Of the file that was read."""
    warnings: list[str]


def convert(
    file: StrPath,
    output: StrPath,
    *,
    from_format: str | None = None,
    to_format: str | None = None,
    width: int | None = None,
) -> Conversion:
    """Write a memory file again in another format. `output` is written whole, or not at all.

    By default, the content of `file` and the suffix of `output` tell the formats.
    """
    from ..assembler.formats.reading import read_file

    path, destination = Path(file), Path(output)
    stated = None if from_format is None else format_named(from_format)
    wanted = _format_of(destination) if to_format is None else format_named(to_format)
    if wanted.holds == "image":
        hint = f"give -f {wanted.name} to `ucurve build` or `ucurve asm`"
        raise UserError(f"{wanted.name} needs entries and ports, which only a build has", hint=hint)
    _require_replaceable(destination, path)
    found, contents = read_file(path, stated, wanted.only_width if width is None else width)
    width = contents.width or _shown_width(contents, wanted)
    if wanted.only_width not in (None, width):
        raise UserError(f"{wanted.description} is for words of {wanted.only_width} bits")
    limits.require_memory(len(contents.words), width)
    memory = Memory(width, [word or 0 for word in contents.words])
    _replace(destination, wanted.of_memory(destination.name.partition(".")[0], memory))
    warnings = list(map(str, contents.warnings))
    return Conversion(found.name, wanted.name, width, len(memory.words), warnings)


def read_instructions(path: Path, program: Memory) -> tuple[dict[int, int], str]:
    """The words by address, and any warnings as lines of comment."""
    from ..assembler.formats.reading import read_file

    _, contents = read_file(path, None, program.width, prefers_hex=True)
    depth = len(program.words)
    if any(contents.words[depth:]):
        hint = "check that the file belongs to this memory and this target"
        raise UserError(f"{path} has words beyond the memory's {depth}", hint=hint)
    words = {at: word for at, word in enumerate(contents.words[:depth]) if word is not None}
    if not words:
        raise UserError(f"there are no words in {path}", hint="check the path")
    return words, "".join(f"; warning: {printable(w.message)}\n" for w in contents.warnings)


def _format_of(path: Path) -> Format:
    matches = [kind for kind in FORMATS.values() if path.name.lower().endswith(kind.suffix)]
    if not matches:
        hint = "give --to; `ucurve list formats` shows the choices"
        if path.suffix.lower() == ".hex":
            hint = (
                "give --to quartus-hex (addresses count words), ihex (bytes) or memh (bare words)"
            )
        raise UserError(f"the name {path} does not say which format to write", hint=hint)
    return max(matches, key=lambda kind: len(kind.suffix))


def _shown_width(contents: "Contents", wanted: Format) -> int:
    """For a file that states no width: what its digits hold."""
    needed = max(word or 0 for word in contents.words).bit_length()
    width = max(1, needed, *contents.sizes)
    if wanted.name not in _ONLY_PADDED:
        message = f"{contents.source.name} does not state its width"
        hint = f"give --width; the widest word needs {plural(needed, 'bit')}"
        if contents.sizes.keys() != {width}:
            raise UserError(f"{message}, and its digits do not show it", hint=hint)
        contents.warn(f"{message}; its digits hold {width} bits, so that is written", None, hint)
    return width


def _require_replaceable(destination: Path, source: Path) -> None:
    if not os.path.isdir(destination.parent):
        raise UserError(
            f"cannot write {destination}: there is no such folder", hint="make it first"
        )
    if not os.path.exists(destination):
        return
    if not os.path.isfile(destination):
        raise UserError(f"{destination} is not a plain file", hint="name the file to write")
    if os.path.exists(source) and os.path.samefile(source, destination):
        raise UserError(f"{destination} is the file that is being read", hint="choose another name")


def _replace(destination: Path, pieces: Iterable[bytes]) -> None:
    content = bytearray()
    for piece in pieces:
        content += piece
        if len(content) > limits.DATA_BYTES:
            most = limits.DATA_BYTES // limits.MEGABYTE
            raise UserError(f"{destination} would pass the limit of {most} MB")
    replace_file(destination, content)
