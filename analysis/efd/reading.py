"""Reads a formula with its shape and its coordinate system, and checks their names."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...diagnostics import Source, Span, UserError, did_you_mean, read_source
from ...language import syntax as s
from .expressions import mentioned, names_in, substituted
from .layout import Location, is_op3, locate
from .operations import OPERATIONS, Operation
from .parsing import Equation, Statements, assignment, equation, lines, statements

LAWS = {"negation": ("negate", "1"), "doubling": ("double", "1"), "addition": ("add", "12")}
"""Each with its name in the language, and the indexes of the points that it takes."""

_MAPS = ("toweierstrass", "fromweierstrass", "a0", "a1", "a2", "a3", "a4", "a6", "ysquared")
_SHAPE = ("name", "parameter", "coordinate", "satisfying", "neutral", *LAWS, *_MAPS)
_CONVERSIONS = ("neutral", "toaffine", "tosystem", "homogweight")
_SYSTEM = ("name", "parameter", "assume", "variable", "satisfying", *_CONVERSIONS)
_FORMULA = ("source", "appliesto", "unified", "parameter", "assume", "compute")


@dataclass(frozen=True, eq=False)
class Shape:
    folder: str
    title: str
    is_binary: bool
    parameters: list[str]
    coordinates: list[str]
    equations: list[Equation]
    laws: dict[str, list[s.Expression]]
    """An expression for each coordinate."""
    neutral: list[s.Expression] | None


@dataclass(frozen=True, eq=False)
class System:
    folder: str
    title: str
    shape: Shape
    parameters: list[str]
    assumptions: list[Equation]
    variables: list[str]
    relations: list[Equation]

    def parts(self, points: dict[str, int]) -> dict[str, tuple[str, str]]:
        """The point and the variable that a name such as X1 stands for."""
        return {f"{v}{i}": (point, v) for point, i in points.items() for v in self.variables}


@dataclass(frozen=True, eq=False)
class Formula:
    name: str
    source: Source
    credit: str
    system: System
    kind: str
    operation: Operation
    parameters: list[str]
    """The system's too, but not the shape's."""
    assumptions: list[Equation]
    steps: list[s.Constant]


class Reader:
    """Reads each shape and system once."""

    def __init__(self) -> None:
        self._shapes: dict[Path, Shape] = {}
        self._systems: dict[Path, System] = {}
        self._steps: dict[str, Equation] = {}

    def formula(self, path: Path) -> Formula:
        source, where = read_source(path), locate(path)
        if where.coordinates not in self._shapes:
            self._shapes[where.coordinates] = _shape(where)
        if where.variables not in self._systems:
            self._systems[where.variables] = _system(where, self._shapes[where.coordinates])
        system = self._systems[where.variables]
        file = statements(read_source(where.formula) if is_op3(path) else source, _FORMULA)
        written = _op3_lines(source) if is_op3(path) else file.after["compute"]
        steps = [assignment(line, self._steps) for line in written]

        operation = OPERATIONS[where.operation]
        assigned = {step.name.text for step in steps}
        if where.operation == "diffadd" and not assigned & system.parts(operation.outputs).keys():
            operation = replace(operation, outputs={"R": 4})  # as the pyecsca mirror has it
        parameters = _parameters(file, system.shape, system.parameters)
        assumptions = [*system.assumptions, *file.equations("assume")]
        known = {*system.shape.parameters, *parameters, *system.parts(operation.inputs)}
        _require_known(assumptions, known)
        _require_flow(source, steps, known, system.parts(operation.outputs))
        heading = where.formula.name, source, file.text("source"), system, where.operation
        return Formula(*heading, operation, parameters, assumptions, steps)


def _shape(where: Location) -> Shape:
    file = statements(read_source(where.coordinates), _SHAPE)
    file.require("coordinate", "satisfying", *LAWS)
    _require_distinct([*file.names("parameter"), *file.names("coordinate")])
    parameters, coordinates = _texts(file, "parameter"), _texts(file, "coordinate")
    equations = file.equations("satisfying")
    _require_known(equations, [*parameters, *coordinates])

    def point(keyword: str, indexes: str) -> list[s.Expression]:
        given = [assignment(line, {}) for line in file.after[keyword]]
        _require_known((line.name for line in given), coordinates)
        _require_distinct(line.name for line in given)
        values = {line.name.text: line.value for line in given}
        for name in coordinates:
            if name not in values:
                hint = "it needs a line for each coordinate"
                raise UserError(f"`{keyword}` does not give `{name}`", given[0].span, hint)
        inputs = [name + index for index in indexes for name in coordinates]
        _require_known(values.values(), [*parameters, *inputs])
        return [values[name] for name in coordinates]

    laws = {law: point(keyword, indexes) for keyword, (law, indexes) in LAWS.items()}
    neutral = point("neutral", "") if file.after["neutral"] else None
    heading = where.shape, file.text("name") or where.shape, where.is_binary
    return Shape(*heading, parameters, coordinates, equations, laws, neutral)


def _system(where: Location, shape: Shape) -> System:
    file = statements(read_source(where.variables), _SYSTEM)
    file.require("variable", "satisfying")
    parameters, variables = _parameters(file, shape, []), _texts(file, "variable")
    constants = [*shape.parameters, *parameters]
    _require_distinct(file.names("variable"), [*constants, *shape.coordinates])
    assumptions = file.equations("assume")
    _require_known(assumptions, constants)

    known = [*constants, *shape.coordinates, *variables]
    relations, auxiliary = list[Equation](), dict[str, s.Expression]()
    for line in file.equations("satisfying"):
        if isinstance(line.left, s.Name) and line.left.text not in [*known, *auxiliary]:
            auxiliary[line.left.text] = substituted(line.right, auxiliary)
        else:
            relations.append(line)
    relations = [
        Equation(line.span, substituted(line.left, auxiliary), substituted(line.right, auxiliary))
        for line in relations
    ]
    _require_known([*relations, *auxiliary.values()], known)
    for name in file.names("variable"):
        if name.text not in mentioned(*relations):
            hint = "check the names on those lines"
            raise UserError(f"no `satisfying` line says what `{name.text}` is", name.span, hint)
    title = file.text("name") or f"{where.system} coordinates"
    return System(where.system, title, shape, parameters, assumptions, variables, relations)


def _op3_lines(source: Source) -> list[Span]:
    for line in lines(source):
        if line.text.lower().startswith("error:"):
            hint = "the database failed to generate this file; take the formula file"
            raise UserError("this file has an `error:` line in place of a step", line, hint)
    return list(lines(source))


def _texts(file: Statements, keyword: str) -> list[str]:
    return [name.text for name in file.names(keyword)]


def _parameters(file: Statements, shape: Shape, earlier: list[str]) -> list[str]:
    declared = dict.fromkeys([*earlier, *_texts(file, "parameter")])
    return [name for name in declared if name not in shape.parameters]


def _require_distinct(names: Iterable[s.Name], taken: Iterable[str] = ()) -> None:
    seen = set(taken)
    for name in names:
        if name.text in seen:
            raise UserError(f"`{name.text}` is declared twice", name.span, "rename one of them")
        seen.add(name.text)


def _require_known(nodes: Iterable[s.Expression | Equation], known: Collection[str]) -> None:
    for name in names_in(*nodes):
        if name.text not in known:
            otherwise = "it is not declared, nor computed before this line"
            hint = did_you_mean(name.text, known, otherwise)
            raise UserError(f"unknown name `{name.text[:80]}`", name.span, hint)


def _require_flow(
    source: Source, steps: list[s.Constant], given: set[str], outputs: Iterable[str]
) -> None:
    assigned = set(given)
    for step in steps:
        if not mentioned(step.value) <= assigned:
            _require_known([equation(step.span).right], assigned)  # with this file's spans
        assigned.add(step.name.text)
    for name in outputs:
        if name not in assigned:
            place = steps[-1].span if steps else Span(source, 0, 0)
            hint = "check that the file is complete, and in the folder of its operation"
            raise UserError(f"the output `{name}` is never computed", place, hint)
