"""Renames a name of a `.uc` file in all the project's files, unless that changes any meaning."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..diagnostics import Source, Span, UserError
from ..language.calls import BUILT_IN_FUNCTIONS
from ..language.context import BUILT_IN_TYPES
from ..language.parser import keywords, token_pattern
from ..programs import library_name
from .checking import parsed
from .project import Project
from .symbols import Occurrence, SourceSymbol, occurrences_in


def places_to_rename(
    symbol: SourceSymbol, path: Path, new_name: str, project: Project
) -> list[Span]:
    """Every occurrence of a symbol. Raises `UserError` if the new name would capture another."""
    _require_renamable(symbol, new_name)
    files = {path: occurrences_in(parsed(path, project))}
    if symbol.kind == "global":
        homes = {span.source.path for span in symbol.declared_at if span.source.path}
        for other in sorted({*project.files(".uc"), *homes} - {path}):
            files |= _if_it_may_use(symbol.name, other, project)
    occurrences = [each for found in files.values() for each in found]
    spans = [each.span for each in occurrences if each.symbol.is_same(symbol)]
    renamed = project.with_texts(edited_texts(spans, new_name))
    for file, before in files.items():
        if _bindings(before) != _bindings(occurrences_in(parsed(file, renamed))):
            raise UserError(f"`{new_name}` already means something else in {file.name}")
    return spans


def edited_texts(spans: list[Span], new_text: str) -> dict[Path, str]:
    """The text of each file that has some of the spans, with `new_text` in their place."""
    by_file = defaultdict[Source, list[Span]](list)
    for span in spans:
        by_file[span.source].append(span)
    texts: dict[Path, str] = {}
    for source, own in by_file.items():
        text = source.text
        for span in sorted(own, key=lambda span: -span.start):
            text = text[: span.start] + new_text + text[span.end :]
        assert source.path
        texts[source.path] = text
    return texts


def _require_renamable(symbol: SourceSymbol, new_name: str) -> None:
    if symbol.kind in ("coordinate", "of the curve"):
        raise UserError("the names of a curve and of its coordinates cannot be renamed")
    if any(span.source.path and library_name(span.source.path) for span in symbol.declared_at):
        raise UserError(f"`{symbol.name}` belongs to the library")
    if not re.fullmatch(token_pattern("NAME"), new_name):
        raise UserError("a name has letters, digits and `_`, and does not begin with a digit")
    built_in = (*BUILT_IN_FUNCTIONS, *BUILT_IN_TYPES) if symbol.kind == "global" else ()
    if new_name in (*keywords(), *built_in):
        raise UserError(f"`{new_name}` is a word of the language")


def _if_it_may_use(name: str, path: Path, project: Project) -> dict[Path, list[Occurrence]]:
    """The occurrences in a file by its path, or nothing if its text lacks the name."""
    text = ""
    with suppress(UserError):
        text = project.read(path).text
    if name not in text:
        return {}
    try:
        return {path: occurrences_in(parsed(path, project))}
    except UserError:
        raise UserError(f"{path.name} may use `{name}`, and has errors; mend them first") from None


def _bindings(occurrences: list[Occurrence]) -> list[object]:
    """A list that shows which occurrences share a symbol, whatever the symbols are called.

    Each occurrence is represented by the number of its symbol's first occurrence. If a renaming
    changes the list, the new name has captured, or been captured by, another.
    """
    first_uses: dict[object, int] = {}
    return [
        (each.symbol.kind, len(each.symbol.declared_at), first_uses.setdefault(each.symbol, number))
        for number, each in enumerate(occurrences)
    ]
