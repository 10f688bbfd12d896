"""Reads a formula with its shape and its coordinate system, and checks their names."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...diagnostics import Source, Span, UserError, did_you_mean
from ...files import read_source
from ...language import syntax as s
from .expressions import mentioned, names_in, substituted
from .layout import FormulaPaths, flat_formula, is_op3, locate, operation_named, steps_of_flat
from .operations import OPERATIONS, PointOperation
from .parsing import Equation, Statements, assignment, equation, lines, statements
from .standard import StandardSystem, systems_named

LAWS = {"negation": ("negate", "1"), "doubling": ("double", "1"), "addition": ("add", "12")}
"""Each with its name in the language, and the indexes of the points that it takes."""

_MAPS = ("toweierstrass", "fromweierstrass", "a0", "a1", "a2", "a3", "a4", "a6", "ysquared")
_SHAPE = ("name", "parameter", "coordinate", "satisfying", "neutral", *LAWS, *_MAPS)
_CONVERSIONS = ("neutral", "toaffine", "tosystem", "homogweight")
_SYSTEM = ("name", "parameter", "assume", "variable", "satisfying", *_CONVERSIONS)
_FORMULA = ("source", "coords", "appliesto", "unified", "parameter", "assume", "compute")


@dataclass(frozen=True, eq=False)
class DatabaseShape:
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
class DatabaseSystem:
    folder: str
    title: str
    shape: DatabaseShape
    parameters: list[str]
    assumptions: list[Equation]
    variables: list[str]
    relations: list[Equation]

    def parts(self, points: dict[str, int]) -> dict[str, tuple[str, str]]:
        """The point and the variable that a name such as X1 stands for."""
        return {f"{v}{i}": (point, v) for point, i in points.items() for v in self.variables}


@dataclass(frozen=True, eq=False)
class DatabaseFormula:
    name: str
    source: Source
    credit: str
    system: DatabaseSystem
    kind: str
    operation: PointOperation
    parameters: list[str]
    """The system's too, but not the shape's."""
    assumptions: list[Equation]
    steps: list[s.Constant]
    is_flat: bool
    """It is in the database's format, but from outside its tree."""


class DatabaseReader:
    """Reads each shape and system once."""

    def __init__(self) -> None:
        self._shapes: dict[Path | str, DatabaseShape] = {}
        self._systems: dict[Path | str, DatabaseSystem] = {}
        self._steps: dict[str, Equation] = {}

    def readings(self, path: Path) -> list[DatabaseFormula]:
        """One; or, if its `coords` line suits several shapes, one for each, the likeliest first."""
        if not (flat := flat_formula(path)):
            source, where = read_source(path), locate(path)
            file = statements(read_source(where.formula) if is_op3(path) else source, _FORMULA)
            system = self._system_at(where)
            return [self._formula(where.formula.name, file, source, system, where.operation)]
        file, kind = statements(read_source(flat), _FORMULA), operation_named(flat)
        source = file.source if (steps := steps_of_flat(path)) == flat else read_source(steps)
        found: list[DatabaseFormula] = []
        errors: list[UserError] = []
        for standard in systems_named(file.after["coords"][-1]):
            try:
                found.append(self._formula(flat.name, file, source, self._standard(standard), kind))
            except UserError as error:  # such as a parameter that this shape lacks
                errors.append(error)
        if not found:
            raise max(
                errors, key=lambda error: (span := error.diagnostics[0].span) and span.start or 0
            )
        return found

    def _system_at(self, where: FormulaPaths) -> DatabaseSystem:
        if where.coordinates not in self._shapes:
            source = read_source(where.coordinates)
            self._shapes[where.coordinates] = _shape(source, where.shape, where.is_binary)
        if where.variables not in self._systems:
            source, shape = read_source(where.variables), self._shapes[where.coordinates]
            self._systems[where.variables] = _system(source, where.system, shape)
        return self._systems[where.variables]

    def _standard(self, standard: StandardSystem) -> DatabaseSystem:
        shape, system, coordinates, variables = standard
        if shape not in self._shapes:
            self._shapes[shape] = _shape(coordinates, shape, is_binary=False)
        if (key := f"{shape}/{system}") not in self._systems:
            self._systems[key] = _system(variables, system, self._shapes[shape])
        return self._systems[key]

    def _formula(
        self, name: str, file: Statements, source: Source, system: DatabaseSystem, kind: str
    ) -> DatabaseFormula:
        """`source` has the steps. It is either `file`'s own, or an `.op3`."""
        written = file.after["compute"] if source is file.source else _op3_lines(source)
        steps = [assignment(line, self._steps) for line in written]
        operation = OPERATIONS[kind]
        assigned = {step.name.text for step in steps}
        if kind == "diffadd" and not assigned & system.parts(operation.outputs).keys():
            operation = replace(operation, outputs={"R": 4})  # as the pyecsca mirror has it
        parameters = _parameters(file, system.shape, system.parameters)
        assumptions = [*system.assumptions, *file.equations("assume")]
        known = {*system.shape.parameters, *parameters, *system.parts(operation.inputs)}
        _require_known(assumptions, known)
        _require_flow(source, steps, known, system.parts(operation.outputs))
        heading = name, source, file.text("source"), system, kind
        return DatabaseFormula(
            *heading, operation, parameters, assumptions, steps, bool(file.after["coords"])
        )


def _shape(source: Source, folder: str, is_binary: bool) -> DatabaseShape:
    file = statements(source, _SHAPE)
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
    heading = folder, file.text("name") or folder, is_binary
    return DatabaseShape(*heading, parameters, coordinates, equations, laws, neutral)


def _system(source: Source, folder: str, shape: DatabaseShape) -> DatabaseSystem:
    file = statements(source, _SYSTEM)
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
    title = file.text("name") or f"{folder} coordinates"
    return DatabaseSystem(folder, title, shape, parameters, assumptions, variables, relations)


def _op3_lines(source: Source) -> list[Span]:
    for line in lines(source):
        if line.text.lower().startswith("error:"):
            hint = "the database failed to generate this file; take the formula file"
            raise UserError("this file has an `error:` line in place of a step", line, hint)
    return list(lines(source))


def _texts(file: Statements, keyword: str) -> list[str]:
    return [name.text for name in file.names(keyword)]


def _parameters(file: Statements, shape: DatabaseShape, earlier: list[str]) -> list[str]:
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
