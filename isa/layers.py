"""A target as a stack of layers: the files that extend one another, then the `-p` overrides.

Merging the layers gives the one table that describes the machine. The layers are kept beside it,
so that a message about a value can point at the file or the option that set that value last.

The tables `published` and `assumed` hold citations: where the value of a key comes from.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from ..diagnostics import Source, Span
from .toml_text import (
    KeyPosition,
    Table,
    is_within,
    key_positions,
    nearest_position,
    read_table,
    read_value,
    span_in_value,
)

FAMILIES = Path(__file__).parent / "targets" / "families"
_CITATION_TABLES = ("published", "assumed")


@dataclass(frozen=True)
class Layer:
    """The values that one file or one option sets."""

    source: Source
    table: Table
    kind: Literal["file", "option", "stored"]
    """What the source is: a TOML file, one `key=value` option, or a table stored in a build folder.

    Only the first two kinds have text in which a key can be found for an error message.
    """

    @staticmethod
    def of_file(source: Source) -> Layer:
        table = read_table(source)
        if isinstance(rules := table.get("rules"), dict):  # "field.add" is the same as field.add
            table["rules"] = nested_table(leaves(rules))
        return Layer(source, table, "file")

    @staticmethod
    def of_override(key: str, value: object) -> Layer:
        """The layer of `-p key=value`. A value that is given as text is read as TOML."""
        source = Source("-p", f"{key}={value}")
        if isinstance(value, str):
            value = read_value(value)
        return Layer(source, nested_table([(key, value)]), "option")

    @cached_property
    def keys(self) -> list[str]:
        """The dotted keys of all its values."""
        return [key for key, _ in leaves(self.table)]

    def sets(self, key: str) -> bool:
        """Whether the layer gives a value to `key`, or to anything inside that table."""
        return any(is_within(leaf, key) for leaf in self.keys)

    def span_of(self, key: str) -> Span:
        """The place of `key`; or else of the nearest table around it; or else the very start."""
        position = nearest_position(self.positions, key)
        return position.key_span if position else Span(self.source, 0, 0)

    @cached_property
    def positions(self) -> list[KeyPosition]:
        """The places of the keys in the source, which is parsed for them on first use."""
        source = self.source
        if self.kind == "stored":
            return []
        if self.kind == "file":
            return key_positions(source)
        key = source.text.partition("=")[0]
        value_span = Span(source, len(key) + 1, len(source.text))
        return [KeyPosition(".".join(_names_in(key)), Span(source, 0, len(key)), value_span)]


@cache
def family_layer(family: str) -> Layer:
    """The defaults of a family of targets, which lie below all other layers."""
    path = FAMILIES / f"{family}.toml"
    text = path.read_text("utf-8") if path.is_file() else ""
    return Layer.of_file(Source(path.name, text, path))


def locate(layers: Sequence[Layer], keys: Sequence[str], within: Span | None = None) -> Span:
    """The place of whichever of `keys` was set last.

    If the key's value is a string, `within` may be a span in that string, and the result is then
    narrowed to that part. If the source spells the string differently, with escapes for instance,
    the result stays the place of the key.
    """
    for layer in reversed(layers):
        set_here = [key for key in keys if layer.sets(key)]
        if not set_here:
            continue
        last = max(set_here, key=lambda key: layer.span_of(key).start)
        if within:
            string = span_in_value(layer.source, layer.positions, last, within.source.text)
            if string:
                return Span(layer.source, string.start + within.start, string.start + within.end)
        return layer.span_of(last)
    return layers[-1].span_of(keys[0])


def merge(layers: Sequence[Layer]) -> Table:
    """Lays each layer over the ones before. A value that changes loses the citation that it had."""
    merged: Table = {}
    for layer in layers:
        merged = _with_layer(merged, layer)
    citations = {
        kind: _citations_by_value(merged, kind)
        for kind in _CITATION_TABLES
        if isinstance(merged[kind], dict)
    }
    return merged | citations


def _with_layer(below: Table, layer: Layer) -> Table:
    """`below` with a layer laid over it. A value that is set or cited loses its old citation."""
    changed = set(layer.keys)
    for kind in _CITATION_TABLES:
        changed.update(_citations(layer.table, kind))
    merged = overlay(below, layer.table)
    for kind in _CITATION_TABLES:
        if not isinstance(merged.get(kind, {}), dict):
            continue  # the loader reports the wrong type
        still_true = {
            key: citation
            for key, citation in _citations_by_value(below, kind).items()
            if not any(is_within(key, each) for each in changed)
        }
        merged[kind] = still_true | _citations(layer.table, kind)
    return merged


def _citations(table: Table, kind: str) -> Table:
    """The citations of one kind as they are written, by dotted key."""
    citations = table.get(kind)
    return dict(leaves(citations)) if isinstance(citations, dict) else {}


def _citations_by_value(table: Table, kind: str) -> Table:
    """The citations of one kind (`published` or `assumed`), by the dotted key of each single value.

    A value takes the citation of its own key, or else that of the nearest table around it. So a
    citation of `cycles` covers `cycles.add`, unless `cycles.add` has its own, of either kind.
    """
    kind_of = {key: each for each in reversed(_CITATION_TABLES) for key in _citations(table, each)}
    written = _citations(table, kind)
    values = {name: value for name, value in table.items() if name not in _CITATION_TABLES}
    by_value: Table = {}
    for key, _ in leaves(values):
        nearest = key
        while nearest and nearest not in kind_of:
            nearest = nearest.rpartition(".")[0]
        if nearest and kind_of[nearest] == kind:
            by_value[key] = written[nearest]
    return by_value


def values_in(layers: Sequence[Layer]) -> dict[str, Any]:
    """The values of a stack of layers, by dotted key, with the citations as they are written."""
    table: Table = {}
    for layer in layers:
        table = overlay(table, layer.table)
    return dict(leaves(table))


def leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values in nested tables, each with its dotted key. An empty table counts as a value."""
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def nested_table(values: Iterable[tuple[str, Any]]) -> Table:
    """The nested tables that hold values with dotted keys: the inverse of `leaves`."""
    table: Table = {}
    for key, value in values:
        for name in reversed(_names_in(key)):
            value = {name: value}
        table = overlay(table, value)
    return table


def _names_in(key: str) -> list[str]:
    return [name.strip() for name in key.split(".")]


def overlay(base: Table, top: Table) -> Table:
    """`base` with the values of `top`, table by table. Names match whatever their case."""
    merged = dict(base)
    names_in_base = {name.lower(): name for name in base}
    for written, value in top.items():
        name = names_in_base.get(written.lower(), written)
        below = merged.get(name)
        if isinstance(below, dict) and isinstance(value, dict):
            merged[name] = overlay(below, value)
        else:
            merged[name] = value
    return merged


def without(table: Table, base: Table) -> Table:
    """The values that must be laid over `base` to give `table`."""
    rest: Table = {}
    for name, value in table.items():
        if name in base and value == base[name]:
            continue
        if isinstance(value, dict) and isinstance(base.get(name), dict):
            rest[name] = without(value, base[name])
        else:
            rest[name] = value
    return rest
