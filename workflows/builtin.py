"""What is built in: its names, and its source to copy and edit."""

import os
import re
from collections.abc import Callable, Mapping

from .. import programs
from ..assembler.formats import FORMATS
from ..diagnostics import UserError, did_you_mean, listed
from ..files import StrPath, read_source
from ..isa import builtin_target, builtin_targets, load_target
from ..isa.catalogue import whole_text
from ..programs.curve_names import STANDARD_NAMES, prelude_name
from .targets import find_target

# The library is laid out regularly, so this finds a declaration with the comment above it.
_DECLARATION = re.compile(
    r"^(?:#.*\n)*(?:wiping(?:\(.*\))? )?(?P<kind>curve|shape|coordinates|formula|program) "
    r"(?P<name>\w+)(?s:.*?)(?:^\}|\{\})\n",
    re.M,
)


def available(kind: str) -> dict[str, str]:
    """The built-in `targets`, `programs`, `curves` or `formats`, each with a description."""
    kinds: dict[str, Callable[[], dict[str, str]]] = {
        "targets": lambda: {name: load_target(name).description for name in builtin_targets()},
        "programs": _programs,
        "curves": _curves,
        "formats": lambda: {name: f"{f.description} ({f.suffix})" for name, f in FORMATS.items()},
    }
    if kind not in kinds:
        raise UserError(f"there is no list of `{kind}`", hint=did_you_mean(kind, kinds))
    return kinds[kind]()


def show(
    name: StrPath, *, whole: bool = False, overrides: Mapping[str, object] | None = None
) -> str:
    """The source of a target, a library module, or a curve, shape, coordinate system or formula.

    A target file or a build folder gives its target with all that it inherits. With `whole` or
    `overrides`, so does a built-in target.
    """
    name, modules = os.fspath(name), programs.library_modules()
    is_path = name.lower().endswith(".toml") or os.path.exists(name)
    if whole or overrides or (is_path and name not in (*builtin_targets(), *modules)):
        return whole_text(find_target(name, overrides))
    if name in builtin_targets():
        return builtin_target(name).text
    if name in modules:
        return read_source(modules[name]).text
    texts = [read_source(path).text for path in [*programs.prelude_files(), *modules.values()]]
    declarations = [match for text in texts for match in _DECLARATION.finditer(text)]
    for known_as in (name, prelude_name(name)):
        if found := [match[0] for match in declarations if match["name"] == known_as]:
            return "\n".join(found)
    known = [*builtin_targets(), *modules, *(match["name"] for match in declarations)]
    hint = did_you_mean(name, known, "`ucurve list` shows what there is")
    raise UserError(f"nothing built in is called `{name}`", hint=hint)


def _programs() -> dict[str, str]:
    """The library modules that have a program, each with the comment on its first line."""
    texts = {name: read_source(path).text for name, path in programs.library_modules().items()}
    return {
        name: text.partition("\n")[0].strip("# .")
        for name, text in texts.items()
        if any(match["kind"] == "program" for match in _DECLARATION.finditer(text))
    }


def _curves() -> dict[str, str]:
    texts = "".join(read_source(path).text for path in programs.prelude_files())
    curves = re.findall(r"^curve (\w+) on (\w+) \{\s*field = (.*)", texts, re.M)
    return {name: _curve_description(name, shape, field) for name, shape, field in curves}


def _curve_description(name: str, shape: str, field: str) -> str:
    if digits := re.fullmatch(r"GF\((0x\w+)\)", field):
        field = f"GF(p) of {int(digits[1], 16).bit_length()} bits"
    if others := [other for other in STANDARD_NAMES[name] if not other.startswith("ansi")]:
        return f"{shape}, {field}; also {listed(others)}"
    return f"{shape}, {field}"
