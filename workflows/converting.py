"""The `convert` workflow, and the reading of a memory file for `disasm`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..assembler.formats import FORMATS, Format, format_named
from ..assembler.formats.strict_memh import read_memh
from ..build_folder.earlier_build import earlier_manifest
from ..build_folder.manifest import NAME, Manifest, MemoryRecord
from ..build_folder.transactions import read_whole
from ..diagnostics import UserError, limits, plural, printable
from ..files import StrPath, read_source
from ..files.outputs import OutputFile, OutputKind, digest_of
from ..isa import Memory

if TYPE_CHECKING:
    from ..assembler.formats.contents import FileContents

_ONLY_PADDED = "memh", "coe"
"""The formats in which the width changes nothing but the number of leading zeros."""
_MEMORY_FILE = OutputKind("memory file", b"", "choose another name")
"""The kind of file that `convert` writes.

Any bytes may be a memory file, so an unknown file in the way is backed up, and not refused.
"""


class Conversion(NamedTuple):
    """What `convert` has read and written."""

    from_format: str
    to_format: str
    width: int
    depth: int
    """The number of words in the file that was read."""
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
    path, destination = Path(file), Path(output)
    stated = None if from_format is None else format_named(from_format)
    wanted = _format_of(destination) if to_format is None else format_named(to_format)
    if wanted.holds in ("image", "build"):
        hint = f"give -f {wanted.name} to `ucurve build` or `ucurve asm`"
        raise UserError(f"{wanted.name} needs entries and ports, which only a build has", hint=hint)
    if not destination.parent.is_dir():
        message = f"cannot write {destination}: there is no such folder"
        raise UserError(message, hint="make it first")
    notices: list[str] = []
    target = OutputFile(destination, _MEMORY_FILE, [path], notices.append)
    if width is None:
        width = wanted.only_width
    found, contents, built = _read(path, stated, width)
    width = contents.width or _shown_width(contents, wanted, built)
    if wanted.only_width not in (None, width):
        raise UserError(f"{wanted.description} is for words of {wanted.only_width} bits")
    limits.require_memory(len(contents.words), width)
    memory = Memory(width, [word or 0 for word in contents.words])
    pieces = wanted.of_memory(destination.name.partition(".")[0], memory)
    target.write(_joined(pieces, destination))
    warnings = [*map(str, contents.warnings), *notices]
    return Conversion(found.name, wanted.name, width, len(memory.words), warnings)


def read_instructions(path: Path, program: Memory) -> tuple[dict[int, int], str]:
    """Read a file for a program memory: its words by address, and warnings as comment lines."""
    _, contents, _ = _read(path, None, program.width, prefers_hex=True)
    depth = len(program.words)
    if any(contents.words[depth:]):
        hint = "check that the file belongs to this memory and this target"
        raise UserError(f"{path} has words beyond the memory's {depth}", hint=hint)
    words = {at: word for at, word in enumerate(contents.words[:depth]) if word is not None}
    if not words:
        raise UserError(f"there are no words in {path}", hint="check the path")
    return words, "".join(f"; warning: {printable(w.message)}\n" for w in contents.warnings)


def _read(
    path: Path, stated: Format | None, width: int | None, prefers_hex: bool = False
) -> tuple[Format, "FileContents", MemoryRecord | None]:
    """Read a memory file: its format, its contents, and what a manifest beside it says of it."""
    from ..assembler.formats.reading import read_file

    def read() -> tuple[Format, "FileContents", MemoryRecord | None]:
        found, contents = read_file(path, stated, width, prefers_hex)
        record = earlier_manifest(path.parent)
        built = record and _memory_built_as(path.name, record)
        if record and built and contents.width in (None, built.width):
            _require_whole(contents, built)
            if stated is None:
                _require_right_guess(path, found, contents, record, built)
        return found, contents, built

    return read_whole(path.parent, read)


def _memory_built_as(name: str, record: Manifest) -> MemoryRecord | None:
    """The memory behind a file of a build: `program.coe` has the same as `program.mem`."""
    if name not in record.files:
        return None
    twin = name.partition(".")[0] + ".mem"
    return next((memory for memory in record.memories.values() if memory.file == twin), None)


def _require_whole(contents: "FileContents", built: MemoryRecord) -> None:
    """Refuse a file that ends before the last address that the build has defined."""
    last = max((last for _, last in built.defined), default=0)
    if len(contents.words) <= last:
        message = f"the file ends after {plural(len(contents.words), 'word')}"
        reason = f"the {NAME} beside it says that the memory is in use up to address {last}"
        raise contents.error(f"{message}, but {reason}", None, "it is cut short; build again")


def _require_right_guess(
    path: Path, found: Format, contents: "FileContents", record: Manifest, built: MemoryRecord
) -> None:
    """Refuse a build's file whose detected format gives other words than the build's `.mem` has.

    A file does not show the options that it was written with, such as its order of bytes, so
    detection may misread it. The check is skipped if either file has been edited.
    """
    twin = path.with_name(built.file)
    if any(digest_of(file) != record.files.get(file.name) for file in (path, twin)):
        return
    words = read_memh(read_source(twin, limits.DATA_BYTES), built.width, built.depth)
    for address, word in enumerate(contents.words[: built.depth]):
        if (word or 0) != words[address]:
            message = f"read as plain {found.name}, {path} differs from {twin} at address {address}"
            raise UserError(message, hint="give --from the options that -f had, such as `order`")


def _format_of(path: Path) -> Format:
    """The format whose suffix ends the file's name. The longest suffix wins."""
    matches = [kind for kind in FORMATS.values() if path.name.lower().endswith(kind.suffix)]
    if not matches:
        hint = "give --to; `ucurve list formats` shows the choices"
        if path.suffix.lower() == ".hex":
            hint = (
                "give --to quartus-hex (addresses count words), ihex (bytes) or memh (bare words)"
            )
        raise UserError(f"the name {path} does not say which format to write", hint=hint)
    return max(matches, key=lambda kind: len(kind.suffix))


def _shown_width(contents: "FileContents", wanted: Format, built: MemoryRecord | None) -> int:
    """The width of a file that states none, as far as its digits show it."""
    needed = max(word or 0 for word in contents.words).bit_length()
    width = max(1, needed, *contents.sizes)
    if wanted.name in _ONLY_PADDED or (built and built.width == width):
        return width
    message = f"{contents.source.name} does not state its width"
    if built:
        conflict = f"its digits hold {width} bits, but the {NAME} beside it says {built.width}"
        raise UserError(f"{message}; {conflict}", hint=f"give --width {built.width}")
    hint = f"give --width; the widest word needs {plural(needed, 'bit')}"
    if contents.sizes.keys() != {width}:
        raise UserError(f"{message}, and its digits do not show it", hint=hint)
    contents.warn(f"{message}; its digits hold {width} bits, so that is written", None, hint)
    return width


def _joined(pieces: Iterable[bytes], destination: Path) -> bytearray:
    """Join the pieces of an output, unless they pass the size limit."""
    content = bytearray()
    for piece in pieces:
        content += piece
        if len(content) > limits.DATA_BYTES:
            most = limits.DATA_BYTES // limits.MEGABYTE
            raise UserError(f"{destination} would pass the limit of {most} MB")
    return content
