"""What may be typed at a place in a `.uc` file.

The text is seldom well formed while it is typed. So the place is judged by the text before it, and
the names come from the last version that could be read.
"""

import re
from collections.abc import Iterator, Mapping

from .. import programs
from ..language import syntax as s
from ..language.calls import BUILT_IN_FUNCTIONS
from ..language.context import BUILT_IN_TYPES
from ..language.modules import Module
from ..language.parser import keywords
from ..language.types import Array, Point, Type
from .document import Completion

_ROUTINE = re.compile(r"\b(?:formula|program)\s+(\w+)")
_DECLARED = re.compile(r"(\w+)\s*:\s*(\w+)")
_ASSIGNED = re.compile(
    r"(?:^|[{;.])[ \t(]*([A-Za-z_][\w, ]*?)[ )]*(?:=(?!=)|←)|\bfor\s+(\w+)", re.M
)

Variables = Mapping[str, Mapping[str, Type]]
"""The types of each routine's variables, from when it was last free of errors."""


def choices(before: str, module: Module, variables: Variables) -> Iterator[Completion]:
    """The completions after the text `before`."""
    line = before.rpartition("\n")[2]
    if "#" in line:
        return
    line = re.sub(r"\w*$", "", line[-200:])
    heads = list(_ROUTINE.finditer(before))
    routine = re.sub("#.*", "", before[heads[-1].end() :]) if heads else ""
    types = variables.get(heads[-1][1], {}) if heads else {}
    if re.search(r"\buse\s+library\.$", line):
        yield from (Completion(name, "Module") for name in programs.library_modules())
    elif base := re.search(r"(\w+)(?:\[[^\]]*\])*\.$", line):
        yield from _coordinates(base[1], routine, types, module)
    elif re.search(r"\bon\s+(?:\w+\s*,\s*)*$", line):
        for name in [*module.public_names(s.Shape), *module.public_names(s.Curve)]:
            yield Completion(name, "Struct")
    elif re.search(r"[A-Za-z_]\w*\s*:\s*$", line):
        for name in [*BUILT_IN_TYPES, *module.public_names(s.Coordinates)]:
            yield Completion(name, "Struct")
    else:
        yield from _values(routine, types, module)


def _coordinates(
    name: str, routine: str, types: Mapping[str, Type], module: Module
) -> Iterator[Completion]:
    """The completions after `name.`. `routine` is the text of the routine so far."""
    type = types.get(name)
    while isinstance(type, Array):
        type = type.member
    written = dict(_DECLARED.findall(routine)).get(name, "affine" if name == "G" else "")
    systems = [each for each in module.visible(s.Coordinates) if each.name.text == written]
    if systems:
        system = systems[0]
    elif isinstance(type, Point):
        system = type.system
    else:
        return
    for stored in system.stored:
        yield Completion(stored.text, "Field", "stored")
    for definition in system.definitions:
        yield Completion(definition.name.text, "Field", definition.value.span.one_line)


def _values(routine: str, types: Mapping[str, Type], module: Module) -> Iterator[Completion]:
    """The completions where a value or a statement may begin."""
    declared = dict(_DECLARED.findall(routine))
    assigned: list[str] = []
    for targets, loop_variable in _ASSIGNED.findall(routine):
        assigned += re.findall(r"\w+", targets or loop_variable)
    for name in [*declared, *assigned]:
        if name != "const":
            yield Completion(name, "Variable", str(types.get(name) or declared.get(name, "")))
    yield from (Completion(name, "Constant") for name in module.public_names(s.Constant))
    for name in _names_of_the_curve(routine, module):
        yield Completion(name, "Constant", "of the curve")
    for each in module.visible(s.Routine):
        if not each.name.text.startswith("_"):
            inputs = ", ".join(f"{p.name.text}: {p.type.name.text}" for p in each.inputs)
            yield Completion(each.name.text, "Function", f"({inputs})")
    yield from (Completion(name, "Function", "built in") for name in BUILT_IN_FUNCTIONS)
    yield from (Completion(word, "Keyword") for word in keywords())


def _names_of_the_curve(routine: str, module: Module) -> Iterator[str]:
    """The constants of the curve or the shape that a routine's text is written `on`."""
    domain = re.search(r"\bon\s+(\w+)", routine)
    name = domain[1] if domain else "weierstrass"
    yield "p"
    for curve in module.visible(s.Curve):
        if name in (curve.name.text, curve.shape.text):
            yield from (d.name.text for d in curve.definitions if d.name.text != "field")
            name = curve.shape.text
            break
    for shape in module.visible(s.Shape):
        if shape.name.text == name:
            yield from (item.name.text for item in shape.items if isinstance(item, s.Constant))
