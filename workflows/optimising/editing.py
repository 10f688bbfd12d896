"""Edits the text of a source. All that is not replaced stays as it is, comments too."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...diagnostics import Source, Span, UserError
from ...language import syntax as s
from ...language.parser import parse_file

_BRACE_OR_COMMENT = re.compile(r"#[^\n]*|[{}]")


class Replacement(NamedTuple):
    """A new body for a formula."""

    declaration: s.Routine
    requires: Sequence[str]
    """Claims to add to its contract."""
    body: Sequence[str]

    def text(self, name: str | None = None) -> str:
        """The new declaration, under its own name or another."""
        head = _head(self.declaration, name or self.declaration.name.text).rstrip().split("\n")
        if self.requires:
            ensures = (n for n, line in enumerate(head) if line.split()[:1] == ["ensures"])
            head.insert(next(ensures, len(head)), f"    requires {', '.join(self.requires)}")
        return "\n".join([*head, "{", *(f"    {line}" for line in self.body), "}"])


def renamed(declaration: s.Routine, name: str) -> str:
    """A formula's text as it is written, under another name."""
    return _head(declaration, name) + _braces(declaration).text


def edited(
    main: Source, replacements: Iterable[Replacement], settings: Mapping[str, str], folder: Path
) -> str:
    """The text of `main` with the replacements, for a file in `folder`.

    The source's own `param`s take the `settings`, and its `use`s get paths that lead from `folder`.
    """
    edits: list[tuple[int, int, str]] = []
    added: list[str] = []
    for each in replacements:
        if each.declaration.span.source is main:
            edits.append((each.declaration.span.start, _braces(each.declaration).end, each.text()))
        else:
            origin = f"# This hides the `{each.declaration.name.text}` of a file that is used."
            added.append(f"\n{origin}\n{each.text()}\n")
    for item in parse_file(main):
        if isinstance(item, s.Use) and not item.from_library and main.path:
            path = _path_from(folder, main.path.parent / item.name.replace("\\", "/"))
            if '"' in path or not path.isprintable():
                message = (
                    f"no `use` can name this file from {folder}: its path has a quote or a line end"
                )
                raise UserError(message, item.span, "rename the folder that has it")
            edits.append((item.span.start, item.span.end, f'"{path}"'))
        elif isinstance(item, s.Constant) and item.is_parameter and item.name.text in settings:
            edits.append((item.value.span.start, item.value.span.end, settings[item.name.text]))
    text = main.text
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text.rstrip("\n") + "\n" + "".join(added)


def _path_from(folder: Path, file: Path) -> str:
    file, folder = file.resolve(), folder.resolve()
    if file.anchor != folder.anchor:  # no relative path leads to another drive
        return file.as_posix()
    return Path(os.path.relpath(file, folder)).as_posix()


def _head(declaration: s.Routine, name: str) -> str:
    """A formula's text up to its body."""
    text = declaration.span.source.text
    return f"formula {name}{text[declaration.name.span.end : _braces(declaration).start]}"


def _braces(declaration: s.Routine) -> Span:
    """The span of a formula's body, with its braces."""
    source = declaration.span.source
    opened: list[int] = []
    for match in _BRACE_OR_COMMENT.finditer(source.text, declaration.span.end):
        if match[0] == "{":
            opened.append(match.start())
        elif match[0] == "}":
            start = opened.pop()
            if not opened:
                return Span(source, start, match.end())
    raise AssertionError("the parser took a formula without a body")
