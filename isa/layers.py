"""A target as a stack of layers: the files that extend one another, then the `-p` overrides."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import starmap
from pathlib import Path
from typing import Any

from ..diagnostics import Source, Span, UserError

Table = dict[str, Any]

FAMILIES = Path(__file__).parent / "targets" / "families"
_MARKS = ("published", "assumed")
_KEY = r"""[\w"'. -]+?"""
_HEADER_OR_KEY = re.compile(rf"^[ \t]*(?:\[(?P<table>{_KEY})\]|(?P<key>{_KEY})[ \t]*=)", re.M)


@dataclass(frozen=True)
class Layer:
    source: Source
    table: Table

    @staticmethod
    def of_file(source: Source) -> "Layer":
        try:
            table = tomllib.loads(source.text.encode(errors="replace").decode())
        except (ValueError, RecursionError) as error:
            raise _toml_error(source, str(error)) from None
        if isinstance(rules := table.get("rules"), dict):  # "field.add" is the same as field.add
            table["rules"] = reduce(overlay, starmap(_nested, leaves(rules)), {})
        return Layer(source, table)

    @staticmethod
    def of_override(key: str, value: object) -> "Layer":
        table = _nested(key, _read_value(value) if isinstance(value, str) else value)
        return Layer(Source("-p", f"{key}={value}"), table)

    @staticmethod
    def of_values(source: Source, values: Mapping[str, object]) -> "Layer":
        """`values` are by their dotted keys."""
        return Layer(source, reduce(overlay, starmap(_nested, values.items()), {}))

    @cached_property
    def keys(self) -> list[str]:
        return [key for key, _ in leaves(self.table)]

    def sets(self, key: str) -> bool:
        return any(is_within(leaf, key) for leaf in self.keys)

    def span_of(self, key: str) -> Span:
        """The line that sets `key`, or else the nearest table around it."""
        best, best_length, table = Span(self.source, 0, 0), 0, ""
        for match in _HEADER_OR_KEY.finditer(self.source.text):
            group = match.lastgroup or 0
            name = re.sub(r"""["' ]""", "", match[group])
            if group == "table":
                table = name + "."
            else:
                name = table + name
            length = len(key) if is_within(name, key) else len(name) * is_within(key, name)
            if length > best_length:
                best, best_length = Span(self.source, *match.span(group)), length
        return best


def _nested(key: str, value: Any) -> Table:
    for part in reversed(key.split(".")):
        value = {part.strip(): value}
    return value


def is_within(key: str, table: str) -> bool:
    return key == table or key.startswith(table + ".")


def leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def merge(layers: Sequence[Layer]) -> Table:
    """Lay each layer over the ones before. A changed value loses the source that it had."""
    merged: Table = {}
    for layer in layers:
        own_marks = {key for mark in _MARKS for key in _marks(layer.table, mark)}
        stale = own_marks | set(layer.keys)
        inherited = {mark: _marks_by_value(merged, mark) for mark in _MARKS}
        merged = overlay(merged, layer.table)
        for mark in _MARKS:
            if isinstance(merged.get(mark, {}), dict):
                kept = {
                    key: source
                    for key, source in inherited[mark].items()
                    if not any(is_within(key, changed) for changed in stale)
                }
                merged[mark] = kept | _marks(layer.table, mark)
    return merged | {
        mark: _marks_by_value(merged, mark) for mark in _MARKS if isinstance(merged[mark], dict)
    }


def values_in(layers: Sequence[Layer]) -> dict[str, Any]:
    """By their dotted keys. Unlike `merge`, it does not follow their sources."""
    return dict(leaves(reduce(overlay, (layer.table for layer in layers), {})))


def locate(layers: Sequence[Layer], keys: Sequence[str], within: Span | None = None) -> Span:
    """Where the most recent of `keys` was set. `within` is a part of the text that it was given."""
    for layer in reversed(layers):
        if spans := [layer.span_of(key) for key in keys if layer.sets(key)]:
            span = max(spans, key=lambda span: span.start)
            if within and (start := layer.source.text.find(within.source.text, span.start)) >= 0:
                return Span(layer.source, start + within.start, start + within.end)
            return span
    return layers[-1].span_of(keys[0])


@cache
def family_layer(family: str) -> Layer:
    """What the files of a family need not say. It lies below all their layers."""
    path = FAMILIES / f"{family}.toml"
    text = path.read_text("utf-8") if path.is_file() else ""
    return Layer.of_file(Source(path.name, text, path))


def without(table: Table, base: Table) -> Table:
    """What must be laid over `base` to give `table`."""
    rest: Table = {}
    for name, value in table.items():
        if name not in base:
            rest[name] = value
        elif value != base[name]:
            both_tables = isinstance(value, dict) and isinstance(base[name], dict)
            rest[name] = without(value, base[name]) if both_tables else value
    return rest


def _marks(table: Table, mark: str) -> Table:
    marks = table.get(mark)
    return dict(leaves(marks)) if isinstance(marks, dict) else {}


def _marks_by_value(table: Table, mark: str) -> Table:
    """The marks of one kind, with a table's mark handed to each value that has no nearer one."""
    kinds = {key: kind for kind in reversed(_MARKS) for key in _marks(table, kind)}
    sources, spread = _marks(table, mark), {}
    for key, _ in leaves({name: value for name, value in table.items() if name not in _MARKS}):
        nearest = key
        while nearest and nearest not in kinds:
            nearest = nearest.rpartition(".")[0]
        if nearest and kinds[nearest] == mark:
            spread[key] = sources[nearest]
    return spread


def overlay(base: Table, top: Table) -> Table:
    merged = dict(base)
    spellings = {name.lower(): name for name in base}
    for written, value in top.items():
        name = spellings.get(written.lower(), written)
        below = merged.get(name)
        both_tables = isinstance(below, dict) and isinstance(value, dict)
        merged[name] = overlay(below, value) if both_tables else value  # pyright: ignore[reportArgumentType]
    return merged


def _read_value(text: str) -> object:
    """A TOML value; anything else is a string that needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def _toml_error(source: Source, message: str) -> UserError:
    place = re.search(r" \(at (?:line (\d+), column (\d+)|end of document)\)", message)
    start = len(source.text.rstrip())
    if place and place[1]:
        start = source.line_starts[int(place[1]) - 1] + int(place[2]) - 1
    return UserError(
        f"this is not TOML: {message[: place.start()] if place else message}",
        Span(source, start, start + 1),
        'set each key once, and put text and bit ranges in quotes, as in opcode = "30:27"',
    )
