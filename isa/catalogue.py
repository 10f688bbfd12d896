"""Finds a target by name or path, and loads it.

A target is made from layers: its family's defaults, the files that it extends, its own file, the
user's overrides, and the values that follow from a change of width. This module gathers them,
merges them into a typed target, and turns any `Conflict` into an error with a place.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..diagnostics import Source, UserError, did_you_mean, limits, listed
from ..files import NO_OVERLAY, Overlay, read_source
from .description import FORMAT, Conflict, hardware_in
from .fixed_control.checks import check_controller
from .fixed_control.target import FixedControlTarget
from .kummer.target import KummerTarget
from .layers import Layer, family_layer, locate, merge, overlay
from .picoblaze.coprocessor import CoprocessorTarget
from .picoblaze.target import PicoblazeTarget
from .schema import converted, keys_of
from .sequential.checks import check_target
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
    """The names of the built-in targets, with the numbers in them sorted by value."""

    def padded(name: str) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(4), name)

    return sorted((path.stem for path in _FOLDER.glob("*.toml")), key=padded)


def builtin_target(name: str) -> Source:
    """The text of a built-in target's file."""
    path = _FOLDER / f"{name}.toml"
    return Source(path.name, read_source(path).text, path)


def load_target(
    name: str | Path, overrides: Mapping[str, object] | None = None, unsaved: Overlay = NO_OVERLAY
) -> Target:
    """Loads a built-in target or a file. `overrides` maps dotted keys to values."""
    files = _with_ancestors(_find(str(name), Path(), unsaved), unsaved)
    assert files[-1].source.path
    # A target does not inherit the name or the description of the one that it extends.
    own = {"name": files[-1].source.path.stem, "description": ""}
    files[-1] = replace(files[-1], table=own | files[-1].table)
    return _resolve(files, overrides or {})


def whole_text(target: Target) -> str:
    """The text of a target file that describes the same machine and extends nothing."""
    from tomli_w import dumps

    table = overlay(family_layer(target.family).table, merge(target.layers[1:]))
    table = {"format": FORMAT, "family": target.family} | _without_nulls(table)
    table = {key: value for key, value in table.items() if value != {}}
    return dumps(table, multiline_strings=True)


def _without_nulls(table: Table) -> Table:
    """Drops the nulls, which a manifest has for keys that were left out, and which TOML lacks."""
    return {
        key: _without_nulls(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }


def restore_target(
    table: Table, source: Source, overrides: Mapping[str, object] | None = None
) -> Target:
    """Loads a target that was saved whole, as in a build folder."""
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
    """Merges the layers into a target, and checks it. An error points at the layer to blame."""
    options = [Layer.of_override(key, value) for key, value in overrides.items()]
    stated = files + options
    table = merge(stated)
    if _has_stale_area(stated, table):
        del table["area"]
    target_class = _class_for(table, stated)
    defaults = family_layer(table["family"])
    layers = [defaults, *stated]
    try:
        target = converted(overlay(defaults.table, table), target_class)
        # Deriving latencies needs a typed target, which tells what each latency is for. So the
        # table is converted once as it is stated, and again if any values were derived.
        completed = _with_derived(target, files, options)
        if len(completed) > len(stated):
            layers = [defaults, *completed]
            # An area that was dropped above stays out.
            table = {key: value for key, value in merge(completed).items() if key in table}
            target = converted(overlay(defaults.table, table), target_class)
        _check(target)
    except Conflict as conflict:
        span = locate(layers, conflict.keys, conflict.within)
        raise UserError(str(conflict), span, conflict.hint) from None
    target.layers.extend(layers)
    return target


def _check(target: Target) -> None:
    """Raises `Conflict` if the values cannot describe one machine."""
    if isinstance(target, SequentialTarget):
        check_target(target)
    else:
        target.validate()
    if isinstance(target, FixedControlTarget):
        check_controller(target)


def _has_stale_area(layers: list[Layer], table: Table) -> bool:
    """Whether a layer changes the hardware after the last layer that gave the measured `area`.

    The area was then measured on another machine, and must be dropped.
    """
    for last in reversed(range(len(layers))):
        if layers[last].sets("area"):
            return hardware_in(merge(layers[: last + 1])) != hardware_in(table)
    return False


def _class_for(table: Table, layers: list[Layer]) -> type[Target]:
    """The class of a target, which its `family` and the presence of certain tables decide."""
    target_class = _FAMILIES.get(str(table.get("family")))
    if target_class is None:
        hint = f'begin with extends = "microecc16", or set family to one of: {listed(_FAMILIES)}'
        raise UserError("the target has no known `family`", locate(layers, ["family"]), hint)
    if target_class is PicoblazeTarget and "datapath" in table:
        return CoprocessorTarget
    if target_class is SequentialTarget and "commands" in table:
        return FixedControlTarget
    return target_class


def _with_derived(target: Target, files: list[Layer], options: list[Layer]) -> list[Layer]:
    """The layers, with a layer of derived values after each step that changes the element width.

    Each file that extends another is a step, and all the `-p` options together are the last step.
    `widening.py` derives the values.
    """
    steps = [[file] for file in files[1:]]
    if options:
        steps.append(options)
    layers = files[:1]
    for step in steps:
        derived = derived_layer(target, layers, step)
        layers += step
        if derived:
            layers.append(derived)
    return layers


def known_keys(target: Target | None) -> list[str]:
    """The dotted keys that a file for this target may have; without one, for a sequential core."""
    keys = keys_of(type(target) if target else SequentialTarget)
    for name in getattr(target, "instructions", ()):
        keys += keys_of(Definition, f"instructions.{name}.")
    return keys
