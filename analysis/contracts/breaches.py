"""Judges one run by its `ensures`, and says what went wrong."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...diagnostics import Span, UserError, assignments
from ...fields import BinaryField, Field, QuadraticField
from ...language import tree as t
from ...language.extensions import split
from ...language.geometry import Geometry
from ...language.interpreter import Variables
from ...language.tree import Operator
from ...language.types import FIELD, GROUP, Tuple, Type, flatten, leaves
from .domains import Meaningless, Unsupported
from .evaluator import Evaluator, NotAPoint, points_in
from .field_evaluator import Instance, Stored


@dataclass(frozen=True)
class Breach:
    """A counterexample to a contract."""

    routine: str
    span: Span
    """The claim that is false, or the output that is no point."""
    problem: str
    wrong: list[str]
    """The outputs to blame."""
    curve: str
    inputs: dict[str, int]
    """The inputs, including the `given` values and the parameters of a generic curve."""
    outputs: dict[str, int]
    differences: dict[str, tuple[int, int]]
    """What was found and what was expected, where the claim is an equation."""
    is_degenerate: bool
    """Whether zero was inverted, or an inequality failed.

    Either may happen to a correct formula on rare inputs.
    """

    def notes(self) -> list[str]:
        """The lines that show the counterexample under an error message."""
        lines = [f"on {self.curve}, with {assignments(self.inputs) or 'no inputs'}"]
        if self.outputs:
            lines.append(f"it gives {assignments(self.outputs)}")
        return lines + self.wrong_values()

    def wrong_values(self) -> list[str]:
        return [f"{name} is {a:#x}, not {b:#x}" for name, (a, b) in self.differences.items()]

    def error(self, job_file: Path | None = None, line: int | None = None) -> "BrokenContract":
        """The breach as an error.

        `job_file` and `line` say where the job is, if it is the user's.
        """
        return BrokenContract(self, job_file, line)


class BrokenContract(UserError):
    def __init__(self, breach: Breach, job_file: Path | None, line: int | None) -> None:
        message = f"`{breach.routine}` breaks its contract: {breach.problem}"
        notes = [f"in the job at {job_file}:{line}"] if job_file else []
        super().__init__(
            message, breach.span, "correct the code, or its contract", notes + breach.notes()
        )
        self.breach = breach
        self.job_file = job_file and str(job_file)


def meets_requires(routine: t.Routine, evaluator: Evaluator) -> bool:
    claims = (*evaluator.geometry.conditions, *routine.requires)
    return all(evaluator.holds(claim, dict(evaluator.instance.variables)) for claim in claims)


def malformed(
    routine: t.Routine, evaluator: Evaluator, variables: Variables
) -> Iterator[t.Parameter]:
    """The outputs that have a point whose coordinates disagree with each other."""
    for output in routine.outputs:
        if not all(map(evaluator.is_well_formed, points_in(output.type, variables[output.name]))):
            yield output


def judge(routine: t.Routine, evaluator: Evaluator, variables: Variables) -> Breach | None:
    """Finds the first false `ensures` of a run, or else its first malformed output.

    `variables` are the numbers that `ensures` sees.
    """
    failed = next((c for c in routine.ensures if not evaluator.holds(c, variables)), None)
    differences: dict[str, tuple[int, int]] = {}
    if failed:
        span, read = failed.span, t.names_in(failed)
        outputs = [output.name for output in routine.outputs]
        with suppress(NotAPoint, Meaningless, Unsupported):
            differences, read = _differences(failed, evaluator, variables, set(outputs))
        wrong = [name for name in outputs if name in read]
        problem = f"`ensures {span.one_line}` is false"
        if wrong:
            problem += f", so {' or '.join(f'`{name}`' for name in wrong)} is wrong"
        for output in malformed(routine, evaluator, variables):
            if wrong == [output.name]:
                problem += f"; it is not a well-formed `{output.type}`"
    elif output := next(malformed(routine, evaluator, variables), None):
        span, wrong = output.span, [output.name]
        problem = f"`{output.name}` is not a well-formed `{output.type}`"
    else:
        return None
    geometry, instance = evaluator.geometry, evaluator.instance
    inputs = dict(zip(geometry.parameters, instance.parameters, strict=True))
    inputs |= _shown(routine.inputs + routine.ghosts, instance.variables, geometry.field)
    curve = geometry.name
    if geometry.is_generic:
        curve += f" over {_field_name(geometry.field)}"
    return Breach(
        routine=routine.name,
        span=span,
        problem=problem,
        wrong=wrong,
        curve=curve,
        inputs=inputs,
        outputs=_shown(routine.outputs, variables, geometry.field),
        differences=differences,
        is_degenerate=evaluator.poles > 0 or bool(failed and _is_inequality(failed)),
    )


def refusal(routine: t.Routine, geometry: Geometry, instance: Instance) -> Breach:
    """The breach of a program that does not accept a job which its `accepts` covers."""
    return Breach(
        routine=routine.name,
        span=routine.accepts[0].span,
        problem="it gives no result for a job that meets its `accepts`",
        wrong=[],
        curve=geometry.name,
        inputs=_shown(routine.inputs + routine.ghosts, instance.variables, geometry.field),
        outputs={},
        differences={},
        is_degenerate=False,
    )


def by_name(parameters: Iterable[t.Parameter], variables: Variables) -> dict[str, Any]:
    """The values of the parameters' simple parts, by names such as `P.X`."""
    return {
        name: part
        for p in parameters
        for (name, _), part in zip(leaves(p.type, p.name), flatten(variables[p.name]), strict=True)
    }


def leaf_types(parameters: Iterable[t.Parameter]) -> dict[str, Type]:
    """The types of the parameters' simple parts, by names such as `P.X`."""
    return {name: type for p in parameters for name, type in leaves(p.type, p.name)}


def _shown(parameters: Sequence[t.Parameter], variables: Variables, field: Field) -> dict[str, Any]:
    """The simple parts as a job gives them, which in GF(p^2) is by their coefficients."""
    values = by_name(parameters, variables)
    return split(parameters, values, field) if isinstance(field, QuadraticField) else values


def _is_inequality(claim: t.Expression) -> bool:
    if len(conjuncts := list(t.joined_by(Operator.AND, claim))) > 1:
        return any(map(_is_inequality, conjuncts))
    if len(disjuncts := list(t.joined_by(Operator.OR, claim))) > 1:
        return all(map(_is_inequality, disjuncts))
    match claim:
        case t.Apply(operator=Operator.NOT, operands=(t.Apply(operator=Operator.EQUAL),)):
            return True
    return False


def _differences(
    claim: t.Expression, evaluator: Evaluator, variables: Variables, outputs: set[str]
) -> tuple[dict[str, tuple[int, int]], set[str]]:
    """The parts in which an equation's sides differ, and the variables that those parts read."""
    if not isinstance(claim, t.Apply) or claim.operator is not Operator.EQUAL:
        return {}, t.names_in(claim)
    # The side that reads an output is what was found, and the other is what was expected.
    found, expected = claim.operands
    if t.names_in(expected) & outputs and not t.names_in(found) & outputs:
        found, expected = expected, found
    have = _shown_parts(found, evaluator, variables)
    want = _shown_parts(expected, evaluator, variables)
    differing = [part for part in have if part in want and have[part] != want[part]]
    if not differing:
        return {}, t.names_in(claim)

    if isinstance(found, t.Apply) and found.operator is Operator.LIFT:
        found = found.operands[0]
    members = _written_members(found, list(have))
    differences: dict[str, tuple[int, int]] = {}
    read = set(t.names_in(expected))
    for part in differing:
        read |= t.names_in(members.get(part, found))
        if isinstance(have[part], int) and isinstance(want[part], int):
            label = members[part].span.one_line if members else _label(found, part)
            differences[label] = have[part], want[part]
    return differences, read


def _written_members(side: t.Expression, parts: list[str]) -> dict[str, t.Expression]:
    """The expression for each part, if the side is a tuple that lists them, as `(x, y)` does."""
    match side:
        case t.Apply(operator=Operator.GATHER, type=Tuple()) if (
            len(side.operands) == len(parts) > 1
        ):
            return dict(zip(parts, side.operands, strict=True))
    return {}


def _label(whole: t.Expression, part: str) -> str:
    """The name for a part of an expression, such as `R.x` or `(P + Q).x`."""
    text = whole.span.one_line
    if part and not re.fullmatch(r"\w+(\(.*\)|\[.*\])?", text):
        return f"({text}){part}"
    return text + part


def _shown_parts(side: t.Expression, evaluator: Evaluator, variables: Variables) -> dict[str, Any]:
    """The simple parts of a side's value, with an element of GF(p^2) as its two coefficients."""
    parts, field = _whole_parts(side, evaluator, variables), evaluator.geometry.field
    if not isinstance(field, QuadraticField):
        return parts
    types, shown = dict(leaves(side.type)), dict[str, Any]()
    for name, part in parts.items():
        if types.get(name, FIELD) is FIELD and isinstance(part, int):
            shown[f"{name}[0]"], shown[f"{name}[1]"] = field.coefficients(part)
        else:
            shown[name] = part
    return shown


def _whole_parts(side: t.Expression, evaluator: Evaluator, variables: Variables) -> dict[str, Any]:
    """The simple parts of a side's value, by suffixes such as `.x`.

    The coordinates of a Kummer point are divided by the first, because their scale is free.
    """
    value, domain = evaluator.evaluate(side, variables), evaluator.domain
    if side.type is not GROUP:
        return dict(zip((name for name, _ in leaves(side.type)), flatten(value), strict=True))
    if isinstance(value, Stored):
        parts = evaluator.derived(value)
    else:
        parts = dict(zip(evaluator.geometry.coordinates, evaluator.coordinates(value) or ()))  # noqa: B905
    if evaluator.geometry.is_kummer:
        (first, scale), *rest = parts.items()
        inverse = domain.power(scale, -1)
        return {f" ({name}/{first})": domain.multiply(part, inverse) for name, part in rest}
    return {f".{name}": part for name, part in parts.items()}


def _field_name(field: Field) -> str:
    if not isinstance(field, BinaryField):
        return f"GF({field.size:#x})"
    terms = [f"z^{i}" for i in range(field.bits, 1, -1) if field.modulus >> i & 1]
    if field.modulus & 0b10:
        terms.append("z")
    return f"GF(2^{field.bits}, {' + '.join(terms)} + 1)"
