"""Writes a database's shape, its coordinate system and an example curve as `.uc` declarations."""

from collections.abc import Mapping

from ...language import syntax as s
from .examples import Example
from .expressions import mentioned
from .reading import LAWS, DatabaseShape, DatabaseSystem
from .writing import Printer, WrittenLine, comment, fresh, indented, renamed, statement

_POINTS = {"1": "P", "2": "Q"}
"""The name of the point behind each index in a law, as in x1 and x2."""


def shape_lines(shape: DatabaseShape, name: str, printer: Printer) -> list[WrittenLine]:
    """The declarations of a shape and of its `affine` coordinates."""
    affine = affine_names(shape, printer)
    stored = [fresh(part.upper(), [*printer.names.values(), *affine.values()]) for part in affine]
    parameters = ", ".join(printer.names[parameter] for parameter in shape.parameters)
    body: list[WrittenLine] = []
    for line in shape.equations:
        body += statement("equation:", printer.knowing(affine).equation(line), line.span)
    if shape.neutral:
        neutral = ", ".join(map(printer.value, shape.neutral))
        body.append(WrittenLine(f"neutral: ({neutral})", shape.neutral[0].span))
    for law, indexes in LAWS.values():
        inputs = ", ".join(f"{_POINTS[index]}: affine" for index in indexes)
        parts = {part + i: f"{_POINTS[i]}.{affine[part]}" for part in affine for i in indexes}
        body += [WrittenLine(), WrittenLine(f"formula {law}({inputs}) -> (R: affine) {{")]
        for part, value in zip(stored, shape.laws[law], strict=True):
            text = printer.knowing(parts).value(value)
            body += indented(statement(f"R.{part} =", text, value.span, depth=2))
        body.append(WrittenLine("}"))
    return [
        *comment(shape.title),
        WrittenLine(f"shape {name}({parameters}) in affine"),
        WrittenLine(f"    requires p {'== 2' if shape.is_binary else '> 3'}"),
        WrittenLine("{"),
        *indented(body),
        WrittenLine("}"),
        WrittenLine(),
        WrittenLine(f"coordinates affine({', '.join(stored)}) on {name} {{"),
        *indented(WrittenLine(f"{x} = {X}") for x, X in zip(affine.values(), stored, strict=True)),
        WrittenLine("}"),
    ]


def affine_names(shape: DatabaseShape, printer: Printer) -> dict[str, str]:
    """The language's name for each of the shape's coordinates."""
    return renamed(shape.coordinates, printer.names.values())


def system_lines(
    system: DatabaseSystem, name: str, on: str, stored: Mapping[str, str], printer: Printer
) -> list[WrittenLine]:
    """The declaration of a coordinate system on the shape `on`. `stored` renames its variables.

    A relation such as `x = X/Z`, which gives an affine coordinate from known names, is written as
    the definition of that coordinate. Any other is written as an equation.
    """
    affine = affine_names(system.shape, printer)
    printer = printer.knowing({**affine, **stored})
    undefined = set(affine)
    body: list[WrittenLine] = []
    for line in system.relations:
        left = line.left.text if isinstance(line.left, s.Name) else None
        if left in undefined and undefined.isdisjoint(mentioned(line.right)):
            undefined.remove(left)
            text = f"{affine[left]} = {printer.value(line.right)}"
        else:
            text = printer.equation(line)
        body.append(WrittenLine(text, line.span))
    heading = f"coordinates {name}({', '.join(stored.values())}) on {on} {{"
    return [*comment(system.title), WrittenLine(heading), *indented(body), WrittenLine("}")]


def example_lines(example: Example, on: str, printer: Printer) -> list[WrittenLine]:
    """The declaration of an example curve on the shape `on`."""
    values = {name: hex(value) for name, value in example.drawn.items()}
    values |= {name: printer.value(value) for name, value in example.derived.items()}
    body = [f"{printer.names[name]} = {value}" for name, value in values.items()]
    return [
        *comment("An example that meets the assumptions. NOT FOR CRYPTOGRAPHIC USE."),
        WrittenLine(f"curve example on {on} {{"),
        *indented(map(WrittenLine, [f"field = {example.field}", *body])),
        WrittenLine("}"),
    ]
