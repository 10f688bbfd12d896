"""Checks a whole formula or program: its signature, its contract and its body."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..diagnostics import Span, UserError, brief, limits
from . import syntax as s
from . import tree as t
from .context import Context
from .expressions import ExpressionChecker
from .failures import UnsuitableCurve
from .findings import Findings
from .modules import declared_twice
from .scope import Scope
from .statements import StatementChecker
from .types import BIT, FIELD, INTEGER, Array, Type, leaves

_MOST_READINGS = 5
"""How often a body may be checked, with better guesses each time; see `findings.py`."""
_COORDINATE = re.compile(r"(\w+(?:\[\w+\])*)\.[A-Za-z_]")
"""A coordinate of a named point, as in `G.x` or `T[1].y`."""


def check_routine(node: s.Routine, context: Context) -> t.Routine:
    _require_distinct(node)
    inputs = tuple(
        replace(_parameter(p, node, context, is_input=True), default_point=point)
        for p, point in zip(node.inputs, _default_points(node.inputs), strict=True)
    )
    outputs = tuple(_parameter(p, node, context, is_input=False) for p in node.outputs)
    ghosts = tuple(_parameter(p, node, context, is_input=False) for p in node.ghosts)
    contract = _checked_contract(node, context, inputs + ghosts, outputs)
    checker, body = _checked_body(node, context, inputs, outputs)
    callees = tuple(dict.fromkeys(checker.calls.callees))
    depth = 1 + max((callee.depth for callee in callees), default=0)
    if depth > limits.NESTING:
        raise limits.too_deep(node.span)
    wipes = context.values.fold(context.values.coerce(context.evaluate(node.wipes), BIT))
    return t.Routine(
        span=node.span,
        name=node.name.text,
        inputs=inputs,
        outputs=outputs,
        ghosts=ghosts,
        requires=contract.requires,
        ensures=contract.ensures,
        accepts=contract.accepts,
        body=body,
        callees=callees,
        rejects=checker.rejects or any(callee.rejects for callee in callees),
        depth=depth,
        is_program=node.is_program,
        wipes=bool(wipes.value),
    )


class _Contract(NamedTuple):
    requires: tuple[t.Expression, ...]
    ensures: tuple[t.Expression, ...]
    accepts: tuple[t.Expression, ...]


def _checked_contract(
    node: s.Routine,
    context: Context,
    known_on_entry: tuple[t.Parameter, ...],
    outputs: tuple[t.Parameter, ...],
) -> _Contract:
    before = ExpressionChecker(context, _scope_of(known_on_entry), in_contract=True)
    after = ExpressionChecker(context, _scope_of(known_on_entry + outputs), in_contract=True)
    olds = {
        each.name: t.Variable(each.span, each.type, t.old(each.name)) for each in known_on_entry
    }
    after.on_entry = ExpressionChecker(context, Scope({**olds}), in_contract=True)
    requires = tuple(_claim(claim, before, node.name.text) for claim in node.contract.requires)
    ensures = tuple(_claim(claim, after, node.name.text) for claim in node.contract.ensures)
    accepts = tuple(before.typed(claim, BIT) for claim in node.contract.accepts)
    if accepts and not node.is_program:
        hint = "a formula's callers are tested instead; say what it needs with `requires`"
        raise UserError("only a program has `accepts`", accepts[0].span, hint)
    return _Contract(requires, ensures, accepts)


def _checked_body(
    node: s.Routine,
    context: Context,
    inputs: tuple[t.Parameter, ...],
    outputs: tuple[t.Parameter, ...],
) -> tuple[StatementChecker, t.Block]:
    """Checks a body, and gives it with the checker that read it.

    A variable that begins as a literal is a field element, unless only another type will do. So a
    body that has errors is read again, with the types that those errors point to.
    """
    readings: list[Findings] = []
    guesses: dict[str, Type] = {}
    for _ in range(_MOST_READINGS):
        findings = Findings(guesses)
        readings.append(findings)
        checker = StatementChecker(context, _scope_of(inputs), findings)
        body = _declared_outputs(node, outputs, checker) + checker.block(node.body)
        for output in outputs:
            if not checker.scope.holds(output.name) and not findings.errors:
                message = f"the output `{checker.scope.first_gap(output.name)}` may have no value"
                raise UserError(message, output.span, "assign it on every path through the body")
        if not findings.errors:
            return checker, body
        if not findings.better_guesses:
            break
        guesses = guesses | findings.better_guesses
    raise min(readings, key=lambda reading: len(reading.errors)).failure()


def _declared_outputs(
    node: s.Routine, outputs: tuple[t.Parameter, ...], checker: StatementChecker
) -> t.Block:
    """Declares the outputs, and gives the statements that fill the arrays among them with zeros."""
    zeroing: t.Block = []
    for written, output in zip(node.outputs, outputs, strict=True):
        if output.name not in checker.scope.types:
            variable = checker.declare(written.name, output.type)
            if isinstance(output.type, Array):
                zeroing.append(checker.zero(variable))
        elif checker.scope.types[output.name] != output.type:
            hint = "an output that updates an input keeps its type"
            raise UserError(f"`{output.name}` has two types", output.span, hint)
    return zeroing


def _require_distinct(node: s.Routine) -> None:
    """Refuses a name that two parameters share, unless a formula updates an input in place."""
    groups = [node.inputs + node.outputs] if node.is_program else [node.inputs, node.outputs]
    for group in groups:
        seen: dict[str, s.Name] = {}
        for parameter in group + node.ghosts:
            if (first := seen.setdefault(parameter.name.text, parameter.name)) != parameter.name:
                raise declared_twice(parameter.name, first)


def _parameter(
    node: s.Parameter, owner: s.Routine, context: Context, is_input: bool
) -> t.Parameter:
    checker = ExpressionChecker(context, Scope())
    type = checker.resolve_type(node.type)
    if (node.modifier or node.default) and not (owner.is_program and is_input):
        what = f"`{node.modifier}`" if node.modifier else "a default"
        hint = "remove it; secrecy is inferred from the program's inputs"
        raise UserError(f"only an input of a program can have {what}", node.span, hint)
    if node.modifier and node.default:
        hint = "a default would be stored in the build folder; give the value with each job"
        raise UserError("a secret has no default", node.default.span, hint)
    if owner.is_program and any(part == INTEGER for _, part in leaves(type)):
        hint = "give it one, as in scalar[256]"
        raise UserError("a program's scalar needs a width", node.type.span, hint)
    default = None
    if node.default:
        value = context.values.coerce(checker.constant(node.default), type)
        default = context.values.fold(value).value
    return t.Parameter(
        node.span,
        node.name.text,
        type,
        secret=node.modifier is not None,
        random=node.modifier == "random",
        default=default,
        byte_order=node.byte_order,
    )


def _default_points(nodes: list[s.Parameter]) -> Iterator[tuple[str, int] | None]:
    """For each input, the point that its default comes from, and which use of that point it is.

    In `x = G.x, y = G.y, u = G.x, v = G.y`, x and y get ("G", 1), and u and v get ("G", 2). An
    input whose default is no coordinate gets None.
    """
    uses = Counter[str]()
    for node in nodes:
        text = "".join(node.default.span.text.split()) if node.default else ""
        uses[text] += 1
        point = _COORDINATE.search(text)
        yield (point[1], uses[text]) if point else None


def _claim(node: s.Expression, checker: ExpressionChecker, owner: str) -> t.Expression:
    """Checks a claim of a contract. Raises `UnsuitableCurve` if it folds to false."""
    checker.globals_read.clear()
    claim, context = checker.typed(node, BIT), checker.context
    if not isinstance(claim, t.Constant) or claim.value:
        return claim
    names = sorted(checker.globals_read)
    settings = [name for name in names if name in context.parameters]
    meaning = f": {claim.span.comment}" if claim.span.comment else ""
    values = _values(claim.span, [name for name in names if name not in settings], context)
    notes = [f"on {context.curve_name}, {values}"] if values else []
    if not settings:
        message = f"curve `{context.curve_name}` does not meet the contract of `{owner}`"
        hint = "choose another curve, or other parameters"
    else:
        chosen = " with ".join(f"`{x} = {context.parameters[x].span.text}`" for x in settings)
        message = (
            f"{chosen} does not meet the contract of `{owner}` on curve `{context.curve_name}`"
        )
        hint = "use -D to choose a value that meets it"
    raise UnsuitableCurve(message + meaning, claim.span, hint, notes)


def _values(claim: Span, names: list[str], context: Context) -> str:
    """The constants that a claim reads, such as `a = -3, p = 1019`."""
    texts: list[str] = []
    for name in names:
        constant = context.constant(s.Name(claim, name))
        if isinstance(constant, t.Constant) and isinstance(value := constant.value, int):
            p = context.values.field.characteristic
            if constant.type is FIELD and 0 < p - value < min(p // 2, 1 << 32):  # a small negative
                value -= p
            texts.append(f"{name} = {brief(value)}")
    return ", ".join(texts)


def _scope_of(parameters: tuple[t.Parameter, ...]) -> Scope:
    types = {parameter.name: parameter.type for parameter in parameters}
    return Scope(types=types, assigned={(name, ()) for name in types})
