"""Converts a merged table to a typed target, and rewords msgspec's errors for its author."""

import re
from typing import Any, TypeVar, get_type_hints

import msgspec
import msgspec.inspect

from ..diagnostics import did_you_mean
from .description import Conflict, Description, Section
from .sequential.sections import Definition
from .toml_text import Table

T = TypeVar("T", bound=Description)


def converted(table: Table, target_class: type[T]) -> T:
    """The target with these values. Raises `Conflict` at a key that is unknown, missing or bad."""
    try:
        return msgspec.convert(table, target_class)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
    key = _key_at(path.rstrip("`"), table, target_class)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        raise _unknown_key(key, unknown[1], target_class)
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        full_key = f"{key}.{missing[1]}".lstrip(".")
        hint = "add it, or extend a built-in target"
        raise Conflict(f"`{full_key}` is missing", hint, key or full_key)
    problem = problem.replace(" | null", "")  # which TOML does not have
    hint = "`ucurve show` prints a built-in target as an example"
    raise Conflict(f"bad value for `{key}`: {problem[0].lower()}{problem[1:]}", hint, key)


def keys_of(section: type[Section], prefix: str = "") -> list[str]:
    """The dotted keys of a table and of the tables inside it, each with `prefix` before it."""
    return _keys_in(msgspec.inspect.type_info(section), prefix)


def _keys_in(info: Any, prefix: str) -> list[str]:
    keys: list[str] = []
    for field in getattr(info, "fields", ()):
        key = prefix + field.encode_name
        keys += [key, *_keys_in(field.type, key + ".")]
    return keys


def _unknown_key(table_key: str, name: str, target_class: type[Description]) -> Conflict:
    """The conflict for an unknown name in a table. The hint prefers that name in another table."""
    if table_key.startswith("instructions."):
        known = keys_of(Definition, f"{table_key}.")
    else:
        known = keys_of(target_class)
    full_key = f"{table_key}.{name}".lstrip(".")
    elsewhere = [key for key in known if key.rpartition(".")[2] == name]
    hint = f"did you mean `{elsewhere[0]}`?" if elsewhere else did_you_mean(full_key, known)
    return Conflict(f"unknown key `{full_key}`", hint, full_key)


def _key_at(path: str, table: Table, target_class: type[Description]) -> str:
    """The dotted key behind the path in one of msgspec's errors.

    Such a path has `[...]` for an entry of a dictionary. Converting the entries one by one shows
    which of them is meant.
    """
    name, is_entry, rest = path.partition("[...]")
    if is_entry and name in table:
        table_type = get_type_hints(target_class, include_extras=True)[name]
        for entry, value in table[name].items():
            try:
                msgspec.convert({entry: value}, table_type)
            except msgspec.ValidationError:
                path = f"{name}.{entry}{rest}"
                break
    return path.partition("[")[0]
