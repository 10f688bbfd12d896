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
"""The database's group laws, each with its name in the language and the indexes of its inputs.

Each character is an index: "12" says that the law reads x1, y1, x2 and y2.
"""

# The keywords that each kind of file may have. Several are accepted, and then ignored.
_MAPS = ("toweierstrass", "fromweierstrass", "a0", "a1", "a2", "a3", "a4", "a6", "ysquared")
_SHAPE = ("name", "parameter", "coordinate", "satisfying", "neutral", *LAWS, *_MAPS)
_CONVERSIONS = ("neutral", "toaffine", "tosystem", "homogweight")
_SYSTEM = ("name", "parameter", "assume", "variable", "satisfying", *_CONVERSIONS)
_FORMULA = ("source", "coords", "appliesto", "unified", "parameter", "assume", "compute")


@dataclass(frozen=True, eq=False)
class DatabaseShape:
    """A shape of curves, from a `coordinates` file."""

    folder: str
    title: str
    is_binary: bool
    parameters: list[str]
    coordinates: list[str]
    equations: list[Equation]
    laws: dict[str, list[s.Expression]]
    """An expression for each coordinate of each law's result, by the law's name in the language."""
    neutral: list[s.Expression] | None


@dataclass(frozen=True, eq=False)
class DatabaseSystem:
    """A coordinate system, from a `variables` file."""

    folder: str
    title: str
    shape: DatabaseShape
    parameters: list[str]
    assumptions: list[Equation]
    variables: list[str]
    relations: list[Equation]

    def parts(self, points: dict[str, int]) -> dict[str, tuple[str, str]]:
        """The point and the variable behind each indexed name: {"P": 1} gives X1 as ("P", "X")."""
        return {f"{v}{i}": (point, v) for point, i in points.items() for v in self.variables}


@dataclass(frozen=True, eq=False)
class DatabaseFormula:
    """A formula whose names have been checked."""

    name: str
    source: Source
    credit: str
    """The text of the `source` lines, which say who published the formula."""
    system: DatabaseSystem
    kind: str
    """The formula's key in `OPERATIONS`, such as "doubling"."""
    operation: PointOperation
    parameters: list[str]
    """The parameters of the formula and of its system, but not those of its shape."""
    assumptions: list[Equation]
    steps: list[s.Constant]
    is_flat: bool
    """Whether the formula comes from outside the database's tree."""


class DatabaseReader:
    """Reads formulas, and reads each of their shapes and systems only once."""

    def __init__(self) -> None:
        self._shapes: dict[Path | str, DatabaseShape] = {}
        self._systems: dict[Path | str, DatabaseSystem] = {}
        self._steps: dict[str, Equation] = {}

    def readings(self, path: Path) -> list[DatabaseFormula]:
        """The ways to read a formula, with the likeliest first.

        There is only one, unless the formula is flat and its `coords` line suits several shapes.
        """
        if flat := flat_formula(path):
            return self._flat_readings(path, flat)
        source, where = read_source(path), locate(path)
        file = statements(read_source(where.formula) if is_op3(path) else source, _FORMULA)
        system = self._system_at(where)
        return [self._formula(where.formula.name, file, source, system, where.operation)]

    def _flat_readings(self, path: Path, flat: Path) -> list[DatabaseFormula]:
        file = statements(read_source(flat), _FORMULA)
        kind = operation_named(flat)
        steps = steps_of_flat(path)
        source = file.source if steps == flat else read_source(steps)
        found: list[DatabaseFormula] = []
        errors: list[UserError] = []
        for standard in systems_named(file.after["coords"][-1]):
            try:
                found.append(self._formula(flat.name, file, source, self._standard(standard), kind))
            except UserError as error:  # such as a parameter that this shape lacks
                errors.append(error)
        if not found:
            raise max(errors, key=_position)  # the reading that got furthest is the likeliest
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
        """Reads and checks a formula.

        `file` has the lines of the formula's own file. `source` is where the steps are: in that
        same file, or in an `.op3`.
        """
        written = file.after["compute"] if source is file.source else _op3_lines(source)
        steps = [assignment(line, self._steps) for line in written]
        operation = OPERATIONS[kind]
        assigned = {step.name.text for step in steps}
        if kind == "diffadd" and not assigned & system.parts(operation.outputs).keys():
            # pyecsca's copy of the database gives this output the index 4, and not 5.
            operation = replace(operation, outputs={"R": 4})
        parameters = _parameters(file, system.shape, system.parameters)
        assumptions = [*system.assumptions, *file.equations("assume")]
        known = {*system.shape.parameters, *parameters, *system.parts(operation.inputs)}
        _require_known(assumptions, known)
        _require_assigned_before_use(source, steps, known, system.parts(operation.outputs))
        return DatabaseFormula(
            name=name,
            source=source,
            credit=file.text("source"),
            system=system,
            kind=kind,
            operation=operation,
            parameters=parameters,
            assumptions=assumptions,
            steps=steps,
            is_flat=bool(file.after["coords"]),
        )


def _position(error: UserError) -> int:
    span = error.diagnostics[0].span
    return span.start if span else 0


def _shape(source: Source, folder: str, is_binary: bool) -> DatabaseShape:
    file = statements(source, _SHAPE)
    file.require("coordinate", "satisfying", *LAWS)
    _require_distinct([*file.names("parameter"), *file.names("coordinate")])
    parameters, coordinates = _texts(file, "parameter"), _texts(file, "coordinate")
    equations = file.equations("satisfying")
    _require_known(equations, [*parameters, *coordinates])

    def point(keyword: str, indexes: str) -> list[s.Expression]:
        """The expressions that the lines with this keyword give for the coordinates."""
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
    title = file.text("name") or folder
    return DatabaseShape(
        folder, title, is_binary, parameters, coordinates, equations, laws, neutral
    )


def _system(source: Source, folder: str, shape: DatabaseShape) -> DatabaseSystem:
    file = statements(source, _SYSTEM)
    file.require("variable", "satisfying")
    parameters, variables = _parameters(file, shape, []), _texts(file, "variable")
    constants = [*shape.parameters, *parameters]
    _require_distinct(file.names("variable"), [*constants, *shape.coordinates])
    assumptions = file.equations("assume")
    _require_known(assumptions, constants)

    relations = _relations(file, known=[*constants, *shape.coordinates, *variables])
    for name in file.names("variable"):
        if name.text not in mentioned(*relations):
            hint = "check the names on those lines"
            raise UserError(f"no `satisfying` line says what `{name.text}` is", name.span, hint)
    title = file.text("name") or f"{folder} coordinates"
    return DatabaseSystem(folder, title, shape, parameters, assumptions, variables, relations)


def _relations(file: Statements, known: list[str]) -> list[Equation]:
    """A system's `satisfying` lines.

    A line that defines a new name is substituted into the rest.
    """
    relations: list[Equation] = []
    auxiliary: dict[str, s.Expression] = {}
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
    return relations


def _op3_lines(source: Source) -> list[Span]:
    for line in lines(source):
        if line.text.lower().startswith("error:"):
            hint = "the database failed to generate this file; take the formula file"
            raise UserError("this file has an `error:` line in place of a step", line, hint)
    return list(lines(source))


def _texts(file: Statements, keyword: str) -> list[str]:
    return [name.text for name in file.names(keyword)]


def _parameters(file: Statements, shape: DatabaseShape, earlier: list[str]) -> list[str]:
    """The `earlier` parameters and those of this file, without the shape's."""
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


def _require_assigned_before_use(
    source: Source, steps: list[s.Constant], given: set[str], outputs: Iterable[str]
) -> None:
    """Requires that no step reads a name that has no value yet, and that each output gets one."""
    assigned = set(given)
    for step in steps:
        if not mentioned(step.value) <= assigned:
            # The step may come from the cache, so parse it again for spans in this file.
            _require_known([equation(step.span).right], assigned)
        assigned.add(step.name.text)
    for name in outputs:
        if name not in assigned:
            place = steps[-1].span if steps else Span(source, 0, 0)
            hint = "check that the file is complete, and in the folder of its operation"
            raise UserError(f"the output `{name}` is never computed", place, hint)
