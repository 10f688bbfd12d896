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
from ...language.types import FIELD, GROUP, Tuple, flatten, leaves
from .domains import Meaningless, Unsupported
from .evaluator import Evaluator, NotAPoint, points_in
from .field_evaluator import Instance, Stored


@dataclass(frozen=True)
class Breach:
    """A counterexample."""

    routine: str
    span: Span
    """The claim that is false, or the output that is no point."""
    problem: str
    wrong: list[str]
    """The outputs to blame."""
    curve: str
    inputs: dict[str, int]
    """With those of `given`, and the parameters of a generic curve."""
    outputs: dict[str, int]
    differences: dict[str, tuple[int, int]]
    """What was found and what was expected, where the claim is an equation."""
    is_degenerate: bool
    """Zero was inverted, or an inequality failed. A right formula may do so on rare inputs."""

    def notes(self) -> list[str]:
        return [
            f"on {self.curve}, with {assignments(self.inputs) or 'no inputs'}",
            *([f"it gives {assignments(self.outputs)}"] if self.outputs else []),
            *self.wrong_values(),
        ]

    def wrong_values(self) -> list[str]:
        return [f"{name} is {a:#x}, not {b:#x}" for name, (a, b) in self.differences.items()]

    def error(self, job_file: Path | None = None, line: int | None = None) -> "BrokenContract":
        """`job_file` and `line` are where the job stands, if it is the user's."""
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
    for output in routine.outputs:
        if not all(map(evaluator.is_well_formed, points_in(output.type, variables[output.name]))):
            yield output


def judge(routine: t.Routine, evaluator: Evaluator, variables: Variables) -> Breach | None:
    """`variables` are those of `ensures`, as numbers."""
    outputs = [output.name for output in routine.outputs]
    failed = next((c for c in routine.ensures if not evaluator.holds(c, variables)), None)
    differences: dict[str, tuple[int, int]] = {}
    ill = malformed(routine, evaluator, variables)
    if failed:
        span, read = failed.span, t.names_in(failed)
        with suppress(NotAPoint, Meaningless, Unsupported):
            differences, read = _differences(failed, evaluator, variables, set(outputs))
        wrong = [name for name in outputs if name in read]
        problem = f"`ensures {span.one_line}` is false"
        if wrong:
            problem += f", so {' or '.join(f'`{name}`' for name in wrong)} is wrong"
        problem += "".join(
            f"; it is not a well-formed `{o.type}`" for o in ill if [o.name] == wrong
        )
    elif output := next(ill, None):
        span, wrong = output.span, [output.name]
        problem = f"`{output.name}` is not a well-formed `{output.type}`"
    else:
        return None
    geometry, instance = evaluator.geometry, evaluator.instance
    inputs = dict(zip(geometry.parameters, instance.parameters, strict=True))
    inputs |= _shown(routine.inputs + routine.ghosts, instance.variables, geometry.field)
    curve = geometry.name + f" over {_described(geometry.field)}" * geometry.is_generic
    is_degenerate = evaluator.poles > 0 or bool(failed and _is_inequality(failed))
    results = _shown(routine.outputs, variables, geometry.field)
    return Breach(
        routine.name, span, problem, wrong, curve, inputs, results, differences, is_degenerate
    )


def refusal(routine: t.Routine, geometry: Geometry, instance: Instance) -> Breach:
    """The breach of a program that does not accept a job which its `accepts` covers."""
    inputs = _shown(routine.inputs + routine.ghosts, instance.variables, geometry.field)
    span = routine.accepts[0].span
    problem = "it gives no result for a job that meets its `accepts`"
    return Breach(routine.name, span, problem, [], geometry.name, inputs, {}, {}, False)


def by_name(parameters: Iterable[t.Parameter], variables: Variables) -> dict[str, Any]:
    """The simple parts, as in `P.X`."""
    return {
        name: part
        for p in parameters
        for (name, _), part in zip(leaves(p.type, p.name), flatten(variables[p.name]), strict=True)
    }


def _shown(parameters: Sequence[t.Parameter], variables: Variables, field: Field) -> dict[str, Any]:
    """The simple parts as a job gives them, which in GF(p^2) is by their coefficients."""
    values = by_name(parameters, variables)
    return split(parameters, values, field) if isinstance(field, QuadraticField) else values


def _is_inequality(claim: t.Expression) -> bool:
    match claim:
        case t.Apply(operator=Operator.NOT, operands=(t.Apply(operator=Operator.EQUAL),)):
            return True
        case t.Apply(operator=Operator.AND):
            return any(map(_is_inequality, claim.operands))
        case t.Apply(operator=Operator.OR):
            return all(map(_is_inequality, claim.operands))
    return False


def _differences(
    claim: t.Expression, evaluator: Evaluator, variables: Variables, outputs: set[str]
) -> tuple[dict[str, tuple[int, int]], set[str]]:
    """The parts in which an equation's sides differ, and the variables behind them."""
    if not isinstance(claim, t.Apply) or claim.operator is not Operator.EQUAL:
        return {}, t.names_in(claim)
    found, expected = sorted(claim.operands, key=lambda side: not t.names_in(side) & outputs)
    have, want = (_parts(side, evaluator, variables) for side in (found, expected))
    if isinstance(found, t.Apply) and found.operator is Operator.LIFT:
        found = found.operands[0]
    sources = dict.fromkeys(have, found)
    if isinstance(found, t.Apply) and isinstance(found.type, Tuple) and len(have) > 1:
        is_listed = found.operator is Operator.GATHER and len(found.operands) == len(have)
        sources = dict(zip(have, found.operands, strict=True)) if is_listed else sources
    keys = [key for key in have if have[key] != want.get(key, have[key])]
    differences = {
        _label(sources[key], key * (sources[key] is found)): (have[key], want[key])
        for key in keys
        if isinstance(have[key], int) and isinstance(want[key], int)
    }
    read = {name for key in keys for name in t.names_in(sources[key])}
    return differences, read | t.names_in(expected if keys else claim)


def _label(whole: t.Expression, part: str) -> str:
    text = whole.span.one_line
    return (
        f"({text}){part}"
        if part and not re.fullmatch(r"\w+(\(.*\)|\[.*\])?", text)
        else text + part
    )


def _parts(side: t.Expression, evaluator: Evaluator, variables: Variables) -> dict[str, Any]:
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


def _described(field: Field) -> str:
    if not isinstance(field, BinaryField):
        return f"GF({field.size:#x})"
    powers = [f"z^{i}" for i in range(field.bits, 1, -1) if field.modulus >> i & 1]
    return f"GF(2^{field.bits}, {' + '.join(powers)}{' + z' * (field.modulus >> 1 & 1)} + 1)"
