"""Finds a target by name or path, and loads it."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
import msgspec.inspect

from ..diagnostics import Source, UserError, did_you_mean, limits, listed
from ..files import NO_OVERLAY, Overlay, read_source
from .description import FORMAT, Conflict, hardware_in
from .fixed_control.target import FixedControlTarget
from .kummer.target import KummerTarget
from .layers import Layer, family_layer, locate, merge, overlay
from .picoblaze.coprocessor import CoprocessorTarget
from .picoblaze.target import PicoblazeTarget
from .sequential.sections import Definition
from .sequential.target import SequentialTarget
from .toml_text import Table
from .widening import derived_layer

Target = SequentialTarget | KummerTarget | PicoblazeTarget

_FAMILIES: dict[str, type[Target]] = {
    "sequential": SequentialTarget,
    "microecc": SequentialTarget,
    "kummer": KummerTarget,
    "picoblaze": PicoblazeTarget,
}
_FOLDER = Path(__file__).parent / "targets"


def builtin_targets() -> list[str]:
    names = (path.stem for path in _FOLDER.glob("*.toml"))
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(4), name))


def builtin_target(name: str) -> Source:
    path = _FOLDER / f"{name}.toml"
    return Source(path.name, read_source(path).text, path)


def load_target(
    name: str | Path, overrides: Mapping[str, object] | None = None, unsaved: Overlay = NO_OVERLAY
) -> Target:
    """Load a built-in target or a file. `overrides` maps dotted keys to values."""
    files = _with_ancestors(_find(str(name), Path(), unsaved), unsaved)
    assert files[-1].source.path
    own = {"name": files[-1].source.path.stem, "description": ""}
    files[-1] = replace(files[-1], table=own | files[-1].table)
    return _resolve(files, overrides or {})


def whole_text(target: Target) -> str:
    """A file that describes the same machine and extends nothing."""
    from tomli_w import dumps

    table = overlay(family_layer(target.family).table, merge(target.layers[1:]))
    table = {"format": FORMAT, "family": target.family} | _without_nulls(table)
    return dumps(
        {key: value for key, value in table.items() if value != {}}, multiline_strings=True
    )


def _without_nulls(table: Table) -> Table:
    """A manifest has a null for a key that was left out. TOML has no such value."""
    return {
        key: _without_nulls(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }


def restore_target(
    table: Table, source: Source, overrides: Mapping[str, object] | None = None
) -> Target:
    """Load a target that was saved whole, as in a build folder."""
    return _resolve([Layer(source, table, "stored")], overrides or {})


def _find(name: str, folder: Path, unsaved: Overlay) -> Source:
    """Reads the built-in target of that name, or else the file at that path from `folder`."""
    if name.lower() in builtin_targets():
        return builtin_target(name.lower())
    if os.path.exists(folder / name) or Path(name).suffix:
        return read_source(folder / name, overlay=unsaved)
    choices = f"choose from {listed(builtin_targets())}, or give the path of a .toml file"
    hint = did_you_mean(name, builtin_targets(), choices)
    raise UserError(f"unknown target `{name}`", hint=hint)


def _with_ancestors(source: Source, unsaved: Overlay) -> list[Layer]:
    """The layers of a file and of all that it extends, the most distant ancestor first."""
    layers = [Layer.of_file(source)]
    while True:
        layer = layers[0]
        _check_format(layer)
        parent = layer.table.pop("extends", None)
        if parent is None:
            return layers
        if not isinstance(parent, str):
            hint = 'write extends = "microecc16"'
            raise UserError("`extends` must name a target", layer.span_of("extends"), hint)
        if len(layers) > limits.INCLUDE_DEPTH:
            message = f"targets extend one another more than {limits.INCLUDE_DEPTH} deep"
            hint = "check whether a file extends itself"
            raise UserError(message, layer.span_of("extends"), hint)
        layers.insert(0, Layer.of_file(_find_parent(parent, layer, unsaved)))


def _find_parent(name: str, child: Layer, unsaved: Overlay) -> Source:
    """Reads the target that `child` extends. An error points at its `extends`."""
    assert child.source.path
    try:
        return _find(name, child.source.path.parent, unsaved)
    except UserError as error:
        span = child.span_of("extends")  # only now, since it costs a parse
        error.diagnostics = [replace(each, span=span) for each in error.diagnostics]
        raise


def _check_format(layer: Layer) -> None:
    if layer.table.get("format", FORMAT) != FORMAT:
        raise UserError(
            f"this target file is not in format {FORMAT}",
            layer.span_of("format"),
            f"write format = {FORMAT}; a later format needs a later ucurve",
        )


def _resolve(files: list[Layer], overrides: Mapping[str, object]) -> Target:
    options = [Layer.of_override(key, value) for key, value in overrides.items()]
    layers = files + options
    table = merge(layers)
    measured = [merge(layers[: n + 1]) for n, layer in enumerate(layers) if layer.sets("area")]
    if measured and hardware_in(measured[-1]) != hardware_in(table):
        del table["area"]  # it is the area of another machine
    family = _FAMILIES.get(str(table.get("family")))
    if family is None:
        hint = f'begin with extends = "microecc16", or set family to one of: {listed(_FAMILIES)}'
        raise UserError("the target has no known `family`", locate(layers, ["family"]), hint)
    if family is PicoblazeTarget and "datapath" in table:
        family = CoprocessorTarget
    if family is SequentialTarget and "commands" in table:
        family = FixedControlTarget
    base = family_layer(table["family"])
    layers.insert(0, base)
    try:
        target = _convert(overlay(base.table, table), family)
        completed = _with_derived(target, files, options)
        if len(completed) > len(files) + len(options):
            layers = [base, *completed]
            # An area that was dropped above stays out.
            table = {key: value for key, value in merge(completed).items() if key in table}
            target = _convert(overlay(base.table, table), family)
        target.validate()
    except Conflict as conflict:
        span = locate(layers, conflict.keys, conflict.within)
        raise UserError(str(conflict), span, conflict.hint) from None
    target.layers.extend(layers)
    return target


def _with_derived(target: Target, files: list[Layer], options: list[Layer]) -> list[Layer]:
    """The layers, with what follows from a new width after each file or set of options."""
    layers = files[:1]
    for step in filter(None, [*([file] for file in files[1:]), options]):
        derived = derived_layer(target, layers, step)
        layers += [*step, derived] if derived else step
    return layers


def _convert(table: Table, family: type[Target]) -> Target:
    try:
        return msgspec.convert(table, family)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
    key = _key_at(path.rstrip("`"), table, family)
    field = re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", problem)
    if not field:
        problem = problem.replace(" | null", "")  # which TOML does not have
        hint = "`ucurve show` prints a built-in target as an example"
        raise Conflict(f"bad value for `{key}`: {problem[0].lower()}{problem[1:]}", hint, key)
    full = f"{key}.{field[2]}".lstrip(".")
    if field[1] == "missing required":
        raise Conflict(f"`{full}` is missing", "add it, or extend a built-in target", key or full)
    known = _known_keys(msgspec.inspect.type_info(family), "")
    if key.startswith("instructions."):
        known = _known_keys(msgspec.inspect.type_info(Definition), f"{key}.")
    moved = [name for name in known if name.rpartition(".")[2] == field[2]]
    hint = f"did you mean `{moved[0]}`?" if moved else did_you_mean(full, known)
    raise Conflict(f"unknown key `{full}`", hint, full)


def _key_at(path: str, table: Table, family: type[Target]) -> str:
    """The key behind one of msgspec's paths, which leave out the names of a table's entries."""
    name, is_entry, rest = path.partition("[...]")
    if is_entry and name in table:
        for entry, value in table[name].items():
            try:
                msgspec.convert({entry: value}, get_type_hints(family, include_extras=True)[name])
            except msgspec.ValidationError:
                path = f"{name}.{entry}{rest}"
                break
    return re.sub(r"\[.*", "", path)


def known_keys(target: Target | None) -> list[str]:
    """The dotted keys that the files of its family may have."""
    family = type(target) if target else SequentialTarget
    keys = _known_keys(msgspec.inspect.type_info(family), "")
    for name in getattr(target, "instructions", ()):
        keys += _known_keys(msgspec.inspect.type_info(Definition), f"instructions.{name}.")
    return keys


def _known_keys(info: Any, prefix: str) -> list[str]:
    keys: list[str] = []
    for field in getattr(info, "fields", ()):
        key = prefix + field.encode_name
        keys += [key, *_known_keys(field.type, key + ".")]
    return keys
