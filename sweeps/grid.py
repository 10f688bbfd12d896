"""Lists the builds of a sweep: every combination of source, target and settings.

Each combination is a *variant*, and the list of all of them is the *grid*. The user's sources and
targets are read here, before any build, because a worker may run on another computer.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from math import prod
from pathlib import Path

from ..diagnostics import UserError, listed
from ..files import StrPath
from ..isa import Target, builtin_targets
from ..language.frontend import main_module
from ..language.modules import Loader
from ..programs import library_name
from ..programs.curve_names import prelude_name
from ..workflows.targets import find_target
from .choices import MOST_POINTS, choices_of, too_many_points
from .options import SweepOptions

Settings = dict[str, object]


@dataclass(frozen=True)
class Variant:
    """What one build is made from."""

    source: str
    target: Target
    """The target before the overrides."""
    curve: str | None
    overrides: Settings
    """One value for each key of the target that `-p` sets."""
    parameters: Settings
    """One value for each `param` that `-D` sets."""


@dataclass(frozen=True)
class Grid:
    variants: list[Variant]
    copies: dict[str, str]
    """The user's sources by their paths, for workers that do not share the user's disk."""


def grid_of(options: SweepOptions) -> Grid:
    """The variants in the order asked: sources change slowest, and the last parameter fastest."""
    if not options.sources or not options.targets:
        raise UserError("a sweep needs a source and a target")
    machines: list[tuple[Target, str | None]] = []
    for given in options.targets:
        machines += _machines(os.fspath(given), options.curve)
    pairs = [pair for given in options.sources for pair in _paired(os.fspath(given), machines)]
    overrides, parameters = _choices(options.overrides), _choices(options.parameters)
    settings_count = prod(len(values) for values in (*overrides.values(), *parameters.values()))
    size = len(pairs) * settings_count * options.points_per_build
    if size > MOST_POINTS:
        raise too_many_points(f"this sweep has {size:,} points, which is more")
    variants = [
        Variant(_portable(source), target, curve and _portable(curve), *settings)
        for source, target, curve in pairs
        for settings in product(_combinations(overrides), _combinations(parameters))
    ]
    return Grid(variants, _copies(variants))


def _choices(settings: Mapping[str, object]) -> dict[str, list[object]]:
    return {name: choices_of(name, given) for name, given in settings.items()}


def _machines(given: str, curve: StrPath | None) -> list[tuple[Target, str | None]]:
    """The targets and curves that `TARGET[@CURVE]` stands for. The target may be a pattern."""
    name, own_curve = _split(given, "kummer-a1-w34@gaudry_schost")
    names = [name]
    if set(name) & set("*?[") and not os.path.exists(name):
        files = sorted(map(str, Path(name).parent.glob(Path(name).name.replace("**", "*"))))
        names = _matching(builtin_targets(), name) or [f for f in files if f.endswith(".toml")]
        if not names:
            hint = "`ucurve list targets` shows the built-in ones"
            raise UserError(f"no target or .toml file matches `{name}`", hint=hint)
    chosen = own_curve or (None if curve is None else os.fspath(curve))
    return [(find_target(each, None), chosen) for each in names]


def _paired(
    given: str, machines: Sequence[tuple[Target, str | None]]
) -> list[tuple[str, Target, str | None]]:
    """The source of `SOURCE[@PATTERN]`, with each of the machines that the pattern picks."""
    source, pattern = _split(given, "kummer_ladder@kummer-a1-*")
    names = list(dict.fromkeys(target.name for target, _ in machines))
    if not (wanted := _matching(names, pattern or "*")):
        hint = f"after a source, `@` picks among those of -t: {listed(names)}"
        raise UserError(f"no target of this sweep matches `{pattern}`", hint=hint)
    return [(source, target, curve) for target, curve in machines if target.name in wanted]


def _split(given: str, example: str) -> tuple[str, str | None]:
    """Split a text at its `@`, into the part before and the part after, if any.

    A path may contain an `@` too. So the split is after the longest prefix that exists on disk, or
    failing that at the first `@`.
    """
    if "@" not in given or os.path.exists(given):
        return given, None
    places = [place for place, character in enumerate(given) if character == "@"]
    place = max((each for each in places if os.path.exists(given[:each])), default=places[0])
    if place in (0, len(given) - 1):
        raise UserError(f"`{given}` lacks a name beside its `@`", hint=f"write it like {example}")
    return given[:place], given[place + 1 :]


def _matching(names: Sequence[str], pattern: str) -> list[str]:
    return [name for name in names if fnmatchcase(name.lower(), pattern.lower())]


def _combinations(choices: Mapping[str, list[object]]) -> Iterator[Settings]:
    return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


def _portable(name: str) -> str:
    """A file's name in a form that is taken for a path even by a worker that lacks the file.

    The form has forward slashes, and starts with `./` if it could be mistaken for a built-in name.
    """
    if not os.path.isfile(name):
        return name
    path = Path(name).as_posix()
    return f"./{path}" if path.isidentifier() or prelude_name(path) else path


def _copies(variants: Sequence[Variant]) -> dict[str, str]:
    """The texts of the user's sources, by path. One that cannot be read or parsed is refused."""
    copies: dict[str, str] = {}
    for source, curve in dict.fromkeys((variant.source, variant.curve) for variant in variants):
        loader = Loader()
        main_module(loader, source)
        if curve and (os.path.isfile(curve) or Path(curve).suffix):
            loader.file(Path(curve))
        for module in loader.modules:
            path = module.source.path
            if path and not library_name(path):
                copies[path.as_posix()] = module.source.text
    return copies
