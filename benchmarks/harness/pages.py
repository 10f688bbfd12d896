"""The marked regions of the README and the manual."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .pieces import ROOT, Piece

_MARKER = re.compile(r"<!-- bench: (\S+) -->")
_REGION = re.compile(_MARKER.pattern + r"((?:(?!<!--).)*)<!-- end -->", re.S)
_START_OF_A_LINE = re.compile(r"^[ >]*(?:[-*+] |\d+\. )?<!-- bench: (\S+) -->.", re.M)


def all_pages() -> list[Path]:
    others = (page for folder in ("docs", "examples") for page in (ROOT / folder).rglob("*.md"))
    return [ROOT / "README.md", *sorted(others)]


def filled(page: str, name: str, text: str) -> str:
    def region(match: re.Match[str]) -> str:
        if match[1] != name:
            return match[0]
        is_block = match[2].startswith("\n")
        if "\n" in text and not is_block:
            raise ValueError(f"`{name}` has several lines, so its marker needs a line of its own")
        edge = "\n" if is_block else ""
        return f"<!-- bench: {name} -->{edge}{text}{edge}<!-- end -->"

    return _REGION.sub(region, page)


def update(pages: Sequence[Path], name: str, text: str, *, write: bool) -> list[Path]:
    """Put a piece's text into the pages, and return the pages that had another."""
    changed: list[Path] = []
    for page in pages:
        old = page.read_text("utf-8")
        if (new := filled(old, name, text)) != old:
            changed.append(page)
            if write:
                page.write_text(new, "utf-8", newline="\n")
    return changed


def mismatches(pages: Sequence[Path], pieces: Sequence[Piece]) -> Iterator[str]:
    """Markers that are malformed or have no piece, and pieces that no page shows."""
    names = {piece.name for piece in pieces if not piece.file}
    texts = {page: page.read_text("utf-8") for page in pages}
    for page, text in texts.items():
        for marker in _MARKER.finditer(text):
            line = text.count("\n", 0, marker.start()) + 1
            if marker[1] not in names:
                yield f"{page}:{line}: no benchmark gives `{marker[1]}`"
            if not _REGION.match(text, marker.start()):
                yield f"{page}:{line}: `{marker[1]}` has no <!-- end -->"
        for name in _START_OF_A_LINE.findall(text):
            yield f"{page}: `{name}` begins a line of text, which Markdown would take for HTML"
    for piece in pieces:
        sign = piece.file.name if piece.file else f"<!-- bench: {piece.name} -->"
        if not any(sign in text for text in texts.values()):
            yield f"no page shows `{piece.name}`"
