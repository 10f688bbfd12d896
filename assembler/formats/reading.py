"""Reads a memory file in any format that has a reader."""

from pathlib import Path

from ...diagnostics import Source, Span, UserError, limits, listed
from ...files import read_source
from . import FORMATS, Format, imported
from .contents import FileContents
from .detection import detect, marked_format


def read_file(
    path: Path, kind: Format | None, width: int | None, prefers_hex: bool = False
) -> tuple[Format, FileContents]:
    """Reads a memory file, and gives its format and its contents.

    Without `kind`, the content decides the format. The width stays None if nothing states it.
    """
    if kind and not kind.reader:
        readable = listed(name for name, other in FORMATS.items() if other.reader)
        raise UserError(f"ucurve cannot read {kind.name}", hint=f"it reads {readable}")
    if width is not None:
        limits.require_memory(1, width)
    is_raw = kind is not None and kind.name == "bin"
    source = Source(str(path), "", path) if is_raw else read_source(path, limits.DATA_BYTES)
    options = dict(kind.chosen if kind else {})
    only_width = kind.only_width if kind else None
    contents = FileContents(source, width or only_width, options.pop("depth", 0))
    if kind is None:
        kind = FORMATS[detect(contents, prefers_hex)]
        if kind.name == "bin" and path.suffix.lower() != kind.suffix:
            contents.warn(f"{path} is not text, so it is read as raw bytes", None)
        if "order" in kind.options and (width or 0) > 8:
            hint = f"if the top byte comes first, use --from {kind.name}:order=big"
            contents.warn("the bytes of each word are read lowest first", None, hint)
    elif not is_raw:
        _require_format(contents, kind)
    assert kind.reader
    imported(kind.reader)(contents, **options)
    if not contents.words:
        raise UserError("there are no words in this file", Span(source, 0, 0), "check the path")
    if contents.given_depth:
        contents.deepen()
    contents.width = width or contents.width
    return kind, contents


def _require_format(contents: FileContents, kind: Format) -> None:
    """Refuses a file whose header shows another format than the one that the user named."""
    marked = marked_format(contents)
    if marked not in (None, "ihex" if kind.name == "quartus-hex" else kind.name):
        what = "Intel HEX" if marked == "ihex" else marked
        message = f"{contents.source.name} is {what}, not {kind.name}"
        raise UserError(message, hint="leave out --from")
