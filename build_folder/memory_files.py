"""The memory files of a build folder."""

from collections.abc import Callable, Sequence

from ..assembler.formats import Format, format_named
from ..diagnostics import UserError
from ..isa import PROGRAM, Image
from .names import prefix_of


def memory_files(
    image: Image,
    formats: Sequence[str],
    name: str | None = None,
    of_build: Callable[[Format], dict[str, bytes]] | None = None,
) -> dict[str, bytes]:
    """The memories as `memh` and in each of `formats`, by file name.

    `name` is the build's `--name`. `of_build` writes the formats that need more than the image.
    """
    wanted = [formats] if isinstance(formats, str) else formats
    files: dict[str, bytes] = {}
    for kind in map(format_named, ("memh", *wanted)):
        kind = kind.with_default_prefix(name)
        written = of_build(kind) if of_build and kind.holds == "build" else _files(image, kind)
        for unprefixed, content in written.items():
            file = prefix_of(name) + unprefixed
            if files.setdefault(file, content) != content:
                message = f"{file} would be written twice, with different options"
                raise UserError(message, hint="make the other file with `ucurve convert`")
    return files


def _files(image: Image, kind: Format) -> dict[str, bytes]:
    """The files of one format: one for the whole image, or one for each memory that suits it."""
    if kind.holds == "image":
        return {PROGRAM + kind.suffix: b"".join(kind.of_image(image))}
    suited = {name: m for name, m in image.memories.items() if kind.only_width in (None, m.width)}
    if not suited:
        message = f"{kind.description} is for words of {kind.only_width} bits"
        raise UserError(f"{message}, and {image.target.name} has none", hint="choose another -f")
    return {
        name + kind.suffix: b"".join(
            kind.of_memory(name, memory, name not in image.target.programs)
        )
        for name, memory in suited.items()
    }
