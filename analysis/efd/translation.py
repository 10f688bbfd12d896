"""Translates a formula of the database to a `.uc` text.

The text has the formula with the contract of its operation. The library's shape, coordinates and
curves are used where they fit, and the rest is declared before the formula. Names that the language
reserves are changed. Each line remembers the database's line that it came from, so that errors and
counterexamples can point there.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...diagnostics import Source, Span, UserError
from ...language import syntax as s
from .assumptions import sort_assumptions
from .builtin import builtin_shape, builtin_system
from .declarations import affine_names, example_lines, shape_lines, system_lines
from .examples import example_curve, meets
from .expressions import mentioned
from .reading import DatabaseFormula
from .writing import Printer, WrittenLine, comment, fresh, indented, renamed, statement

_CURVE_NAMES = ("p", "n", "G", "field")
_POINT_NAMES = ("P", "Q", "D", "R", "S")
_TYPES_AND_FUNCTIONS = ("field", "scalar", "bit", "bits", "select", "lift", "sqrt", "old", "cswap")
_HEAD = re.compile(r"^(?:curve|shape|const|formula) \w+|^coordinates .* on \w+", re.M)
"""The start of a declaration, with enough of it to tell that declaration from any other."""
_DATABASE = "the Explicit-Formulas Database of Daniel J. Bernstein and Tanja Lange"


@dataclass(frozen=True)
class Translation:
    """The `.uc` text of one formula, in its parts."""

    source: Source
    """The database's file."""
    shape: str
    """The name that the curve shape has in the text."""
    credit: list[WrittenLine]
    """The comment at the top of the text, which says where the formula comes from."""
    blocks: list[list[WrittenLine]]
    """The declarations that come before the formula."""
    formula: list[WrittenLine]
    originals: dict[str, str]
    """The database's name for each name in the text, such as X1 for `P.X`."""

    @property
    def declarations(self) -> list[WrittenLine]:
        return [line for block in self.blocks for line in (WrittenLine(), *block)]

    @property
    def text(self) -> str:
        return _text(self._lines)

    @property
    def parts(self) -> tuple[Source, Source]:
        """The declarations and the formula as two sources, with the whole text's line numbers."""
        first = 1 + len(self.credit)
        declarations = Source("", _text(self.declarations), first_line=first)
        return declarations, Source("", _text(self.formula), None, first + len(self.declarations))

    def origin(self, span: Span | None) -> Span:
        """The database's line for a place in the text, or else the start of the database's file."""
        lines = self._lines
        start_of_file = Span(self.source, 0, 0)
        if not span or span.source.path or not 1 <= span.line <= len(lines):
            return start_of_file
        return lines[span.line - 1].origin or start_of_file

    def relocated(self, error: UserError) -> UserError:
        """An error in the text, moved to the database's line."""
        found = error.diagnostics[0]
        return UserError(found.message, self.origin(found.span), found.hint)

    @property
    def _lines(self) -> list[WrittenLine]:
        return [*self.credit, *self.declarations, *self.formula]


def _text(lines: list[WrittenLine]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def joined_text(translations: Sequence[Translation]) -> str:
    """Joins formulas into one text, in which each shared declaration appears once."""
    declared: dict[str, tuple[str, Source]] = {}
    texts: list[str] = []
    for each in translations:
        # The formula's first line is blank, and is dropped so that the credit stands right above.
        for block in [*each.blocks, [*each.credit, *each.formula[1:]]]:
            text = _text(block)
            heads = _HEAD.findall(text)
            for head in heads:
                earlier, source = declared.setdefault(head, (text, each.source))
                if earlier != text:
                    message = f"{source.name} and {each.source.name} differ on `{head}`"
                    raise UserError(message, hint="import them separately")
            if text not in texts:
                texts.append(text)
    return "\n".join(texts)


def translate(formula: DatabaseFormula) -> Translation:
    return _Translator(formula).translation()


class _Translator:
    """Chooses the language's names for one formula, and then writes it."""

    def __init__(self, formula: DatabaseFormula) -> None:
        self._formula, self._operation = formula, formula.operation
        self._system = system = formula.system
        self._shape = shape = system.shape
        self._assumptions = sort_assumptions(formula)
        self._builtin = builtin = builtin_shape(shape)

        reserved = [*_CURVE_NAMES, *_POINT_NAMES]
        names = builtin.parameters if builtin else renamed(shape.parameters, reserved)
        names = names | renamed(formula.parameters, [*reserved, *names.values()])
        self._printer = Printer(names, shape.is_binary)
        shown = [*shape.parameters, *system.parameters]
        self._shared_printer = Printer({name: names[name] for name in shown}, shape.is_binary)
        """The printer for the declarations, which do not see the formula's own parameters."""
        taken = [
            *self._shared_printer.names.values(),
            *affine_names(shape, self._shared_printer).values(),
        ]
        self._stored = renamed(system.variables, taken)
        """The language's name for each variable of the coordinate system, such as X or Z."""
        self._inputs = self._ports(self._operation.inputs)
        self._outputs = self._ports(self._operation.outputs)

        self._name = fresh(formula.name, _TYPES_AND_FUNCTIONS)
        prefix = "efd_binary_" if shape.is_binary else "efd_"
        self._shape_name = builtin.name if builtin else fresh(prefix + shape.folder, ())
        systems = [c.name.text for c in builtin.systems()] if builtin else ["affine"]
        own_type = fresh(re.sub(r"-\d+$", "", system.folder), [*systems, *_TYPES_AND_FUNCTIONS])
        self._system_name = builtin_system(system) or own_type

    def translation(self) -> Translation:
        assumptions, system = self._assumptions, self._system
        claims = [*system.relations, *assumptions.restrictions, *assumptions.conditions]
        shared = assumptions.needed_by(claims)
        if unsolved := mentioned(*system.relations).intersection(assumptions.free):
            place = next(line.span for line in system.relations if mentioned(line) & unsolved)
            hint = "an `assume` line must give it, or its square, from the curve's parameters"
            raise UserError(f"the parameter `{min(unsolved)}` has no value", place, hint)
        # A constant that a declaration or a `requires` needs must be declared before the formula.
        outer = [d for d in assumptions.definitions if d.name.text in shared]
        inner = [d for d in assumptions.definitions if d.name.text not in shared]
        domain, curve = self._curve()

        parts: list[list[WrittenLine]] = []
        if not self._builtin:
            parts.append(shape_lines(self._shape, self._shape_name, self._shared_printer))
        parts += [curve, self._constants(outer)]
        if not builtin_system(system):
            parts.append(
                system_lines(
                    system, self._system_name, self._shape_name, self._stored, self._shared_printer
                )
            )
        body = indented([*self._constants(inner), *self._steps()])
        formula = [WrittenLine(), *self._heading(domain), WrittenLine("{"), *body, WrittenLine("}")]
        return Translation(
            source=self._formula.source,
            shape=self._shape_name,
            credit=self._credit(),
            blocks=[part for part in parts if part],
            formula=formula,
            originals=self._originals(),
        )

    def _originals(self) -> dict[str, str]:
        names = {**self._printer.names, **self._inputs, **self._outputs}
        for point, index in (self._operation.inputs | self._operation.outputs).items():
            affine = affine_names(self._shape, self._shared_printer).items()
            names |= {f"{part}{index}": f"{point}.{translated}" for part, translated in affine}
            names[f"P{index}"] = point
        return {translated: name for name, translated in names.items()}

    def _ports(self, points: dict[str, int]) -> dict[str, str]:
        """The language's name, such as `P.X`, for each of the database's, such as X1."""
        parts = self._system.parts(points).items()
        return {name: f"{point}.{self._stored[variable]}" for name, (point, variable) in parts}

    def _credit(self) -> list[WrittenLine]:
        formula, shape = self._formula, self._shape
        over = " over binary fields" if shape.is_binary else ""
        lines = comment(
            f"{formula.name}: {formula.kind} in {self._system.title}, on {shape.title}{over}."
        )
        if not formula.is_flat:
            lines += comment(f"From {_DATABASE}.")
        if formula.credit:
            lines += comment(f"Source: {formula.credit}")
        return [
            *lines,
            WrittenLine(f"# To compile it: ucurve build FILE -t TARGET --routine {self._name}"),
        ]

    def _curve(self) -> tuple[str, list[WrittenLine]]:
        """The text after the formula's `on`, and the lines that declare an example curve.

        There are no such lines if a built-in curve meets the formula's assumptions.
        """
        if self._builtin:
            parameters = self._builtin.parameters.items()
            for rank, curve in enumerate(self._builtin.curves()):
                values = {name: curve.numbers[builtin] for name, builtin in parameters}
                if meets(self._assumptions, values, curve.field):
                    if rank == 0:  # the shape's default need not be named
                        return self._shape_name, []
                    return f"{curve.name}, {self._shape_name}", []
        if example := example_curve(self._shape, self._assumptions):
            return self._shape_name, example_lines(example, self._shape_name, self._shared_printer)
        return self._shape_name, comment(
            "No example meets the assumptions. Choose a curve with -c."
        )

    def _heading(self, domain: str) -> list[WrittenLine]:
        """The formula's signature and its contract."""
        operation, assumptions = self._operation, self._assumptions
        inputs = [f"{point}: {self._system_name}" for point in operation.inputs]
        inputs += [f"{self._printer.names[name]}: field" for name in assumptions.free]
        outputs = [f"{point}: {self._system_name}" for point in operation.outputs]
        printer = self._printer.knowing(self._inputs)
        clauses = [WrittenLine(f"requires {claim}") for claim in operation.requires]
        for line in (*assumptions.restrictions, *assumptions.conditions):
            clauses.append(WrittenLine(f"requires {printer.equation(line)}", line.span))
        ensures = list(operation.ensures)
        # A scaling formula makes Z equal to 1, or ZZ and ZZZ in a system that has those.
        if self._formula.kind == "scaling":
            ensures += [f"R.{self._stored[v]} == 1" for v in self._stored if not v.strip("Z")]
        clauses.append(WrittenLine(f"ensures {', '.join(ensures)}"))
        signature = f"{self._name}({', '.join(inputs)}) -> ({', '.join(outputs)})"
        return [WrittenLine(f"formula {signature} on {domain}"), *indented(clauses)]

    def _constants(self, definitions: list[s.Constant]) -> list[WrittenLine]:
        names, value = self._printer.names, self._printer.value
        return [
            WrittenLine(f"const {names[d.name.text]} = {value(d.value)}", d.span)
            for d in definitions
        ]

    def _steps(self) -> list[WrittenLine]:
        """The formula's body.

        A step that assigns to an input or a parameter gets a new variable, which the later steps
        read instead.
        """
        steps, operation, constants = self._formula.steps, self._operation, self._printer.names
        temporaries = [step.name.text for step in steps if step.name.text not in self._outputs]
        taken = [*operation.inputs, *operation.outputs, *constants.values()]
        targets = renamed(temporaries, taken) | self._outputs
        names = {**constants, **self._inputs}
        # The printer shares `names`, and so sees each change that the loop makes.
        printer = Printer(names, self._shape.is_binary)
        lines: list[WrittenLine] = []
        for step in steps:
            target = targets[step.name.text]
            lines += statement(f"{target} =", printer.value(step.value), step.span)
            names[step.name.text] = target
        return lines
