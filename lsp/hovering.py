"""Describes a name in a `.uc` file: its type, its range or value, and whether it is secret."""

import re
from contextlib import suppress
from functools import cache

from ..compiler.inspection import Knowledge, inspect
from ..compiler.pipeline import traits_for
from ..diagnostics import Span, UserError, brief, limits
from ..isa import load_target
from ..language import syntax as s
from ..language import tree as t
from ..language.curves import Curve
from ..language.frontend import with_machine_forms
from ..language.points import require_no_point_arithmetic
from ..language.types import BIT, FIELD, INTEGER, Residue, Scalar, Type, flatten, leaves
from .checking import CheckedRoutine
from .document import code_block
from .symbols import Occurrence

_WIDEST_TARGET = "ecc576"
"""The target for which the compiler's analyses run, chosen because most programs fit it.

A value's range and its secrecy do not depend on the target.
"""
_LONGEST_DECLARATION = 2_000
_HEAD = re.compile(r"(?:#[^\n]*|[^{])*")


class Describer:
    """Describes the names in one version of a file, with the compiler's analyses run on demand."""

    def __init__(self, routines: list[CheckedRoutine]) -> None:
        self._routines = routines
        self._knowledge = cache(self._knowledge)

    def describe(self, occurrence: Occurrence) -> str | None:
        """Markdown for a name, or None if nothing is known of it."""
        symbol = occurrence.symbol
        own = [each for each in self._routines if each.subject.declaration is occurrence.owner]
        if symbol.kind in ("variable", "coordinate"):
            return self._variable(occurrence, own[0]) if own else None
        parts = [code_block(declaration_text(each)) for each in symbol.declarations]
        if symbol.kind == "of the curve" or isinstance(symbol.declarations[0], s.Constant):
            parts += _constant(s.Name(occurrence.span, symbol.name), own or self._routines)
        return "\n\n".join(parts) or None

    def _variable(self, occurrence: Occurrence, checked: CheckedRoutine) -> str | None:
        span = occurrence.whole
        if not (node := typed_nodes(checked.routine).get(span)):
            return None
        type = node.type
        # This use may have lost the scalar's width, so take the variable's own type.
        if isinstance(node, t.Variable) and type == INTEGER:
            type = variables_of(checked.routine).get(node.name, type)
        lines = [code_block(f"{span.one_line.strip('()')}: {type}")]
        if isinstance(node, t.Constant):
            return "\n\n".join([*lines, f"{_value(node)}, public"])
        knowledge, has_program = self._known_at(span, checked)
        facts = [_range(type, knowledge, checked)]
        if has_program and knowledge and knowledge.secret_input:
            facts.append(f"**secret**, through `{knowledge.secret_input}`")
        elif has_program:
            facts.append("public")
        elif isinstance(node, t.Parameter) and node.secret:
            facts.append("**secret**")
        elif not checked.routine.is_program:
            facts.append("secret only if a caller passes a secret")
        return "\n\n".join([*lines, "; ".join(filter(None, facts))])

    def _known_at(self, span: Span, checked: CheckedRoutine) -> tuple[Knowledge | None, bool]:
        """The facts about the value at a span, and whether they come from analysing a program.

        Only a program says which inputs are secret. If no program reaches the span, the facts come
        from analysing its routine alone.
        """
        fellows = [each for each in self._routines if each.geometry is checked.geometry]
        programs = tuple(each for each in fellows if each.routine.is_program)
        if programs and (knowledge := self._knowledge(*programs).get(span)):
            return knowledge, True
        knowledge = self._knowledge(checked).get(span)
        return knowledge, bool(knowledge) and checked.routine.is_program

    def _knowledge(self, *entries: CheckedRoutine) -> dict[Span, Knowledge]:
        """The compiler's facts for each span that the entries reach; none if they cannot run."""
        routines, geometry = [each.routine for each in entries], entries[0].geometry
        if any(map(_has_input_without_width, routines)):
            return {}
        with suppress(UserError), limits.room_for_nesting():
            for routine in routines:
                require_no_point_arithmetic(routine)
            curve = Curve.of(entries[0].curve, geometry.context)
            forms = [form for form, _ in with_machine_forms(routines, curve)]
            return inspect(forms, curve.field, traits_for(load_target(_WIDEST_TARGET), curve))
        return {}


def _has_input_without_width(routine: t.Routine) -> bool:
    return any(type == INTEGER for input in routine.inputs for _, type in leaves(input.type))


Typed = t.Expression | t.Place | t.Parameter


def typed_nodes(routine: t.Routine) -> dict[Span, Typed]:
    """The checked node at each span. Of several that share a span, the innermost is taken."""
    ports = [*routine.inputs, *routine.outputs, *routine.ghosts]
    roots = [routine.requires, routine.ensures, routine.accepts, routine.body]
    nodes: dict[Span, Typed] = {}
    for node in t.descendants(roots):
        is_named = not isinstance(node, t.Apply) or node.operator is t.Operator.MEMBER
        if isinstance(node, Typed) and is_named and not _is_invented(node):
            # `P.X` is checked as a member access whose index is a constant with the same span. That
            # constant must not replace the access.
            is_index = isinstance(node, t.Constant) and node.span in nodes
            if not is_index:
                nodes[node.span] = node
    return nodes | {port.span: port for port in ports}


def variables_of(routine: t.Routine) -> dict[str, Type]:
    """The type of each port and variable of a routine."""
    places = (node for node in t.descendants(routine.body) if isinstance(node, t.Place))
    types = {place.variable.name: place.variable.type for place in places}
    return types | {port.name: port.type for port in (*routine.inputs, *routine.outputs)}


def _is_invented(node: Typed) -> bool:
    """Whether a node is a temporary that the checker has added. Those have a space in the name."""
    return isinstance(node, t.Variable) and " " in node.name.removeprefix(t.old(""))


def declaration_text(declaration: s.Declaration) -> str:
    """A declaration with the comment above it, and without a routine's body."""
    span = declaration.span
    source, first = span.source, span.line
    while source.line_text(first - 1).startswith("#"):
        first -= 1
    start = source.line_starts[first - source.first_line]
    rest = source.text[span.start : span.start + _LONGEST_DECLARATION]
    if isinstance(declaration, s.Constant):
        rest = span.text + span.after(200).partition("\n")[0]
    elif isinstance(declaration, s.Routine | s.Shape) and (head := _HEAD.match(rest)):
        rest = head[0]
    else:
        body, brace, _ = rest.partition("}")
        rest = body + brace
    return (source.text[start : span.start] + rest).strip()[:_LONGEST_DECLARATION]


def _constant(name: s.Name, routines: list[CheckedRoutine]) -> list[str]:
    """Paragraphs with a constant's type and value, on the first curve where it has one."""
    for checked in routines:
        context = checked.geometry.context
        with suppress(UserError), limits.room_for_nesting():
            value = context.constant(name)
            if isinstance(value, t.Number) and isinstance(value.integer, int):
                return [f"the literal {brief(value.integer)}; public"]
            if value and isinstance(value := context.values.settle(value), t.Constant):
                curve = checked.curve.name.text
                return [
                    code_block(f"{name.text}: {value.type}"),
                    f"on {curve}, {_value(value)}; public",
                ]
    return []


def _value(constant: t.Constant) -> str:
    numbers = flatten(constant.value)
    if len(numbers) > 4:
        return f"{len(numbers):,} constants"
    return ", ".join(map(brief, numbers))


def _range(type: Type, knowledge: Knowledge | None, checked: CheckedRoutine) -> str:
    """The values that a variable can take, such as `0 to 2^256 - 1`; empty if unknown."""
    if type is FIELD:
        return f"0 to {_bound(checked.geometry.field.size - 1)}"
    if isinstance(type, Residue):
        return f"0 to {type.text} - 1"
    if isinstance(type, Scalar) and knowledge and knowledge.bounds:
        return f"{_bound(knowledge.bounds.low)} to {_bound(knowledge.bounds.high)}"
    if isinstance(type, Scalar) and type.width:
        return f"0 to {_bound((1 << type.width) - 1)}"
    return "0 to 1" if type is BIT else ""


def _bound(number: int) -> str:
    if number >= 1 << 32 and (number + 1).bit_count() == 1:
        return f"2^{number.bit_length()} - 1"
    return brief(number)
