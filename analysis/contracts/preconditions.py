"""Checks a user's job against what a program's contract assumes."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from ...diagnostics import UserError, limits, listed
from ...language import Program
from ...language import tree as t
from ...language.types import assemble, leaves
from .domains import Meaningless, Unsupported
from .evaluator import NotAPoint
from .field_evaluator import Instance, Refused
from .multiples import Multiples, QuickEvaluator
from .points import input_points

_UNDECIDED = (Meaningless, Unsupported, UserError)


class Preconditions:
    """The assumptions of one program: its `requires`, and that its input points are on the curve.

    A claim that mentions a `given`, or that cannot be evaluated, is not checked.
    """

    def __init__(self, program: Program) -> None:
        routine, geometry = program.written, program.curve.geometry
        self._program = program
        self._routine = routine
        self._multiples = Multiples(geometry)
        ghosts = {ghost.name for ghost in routine.ghosts}
        self._claims = [claim for claim in routine.requires if not t.names_in(claim) & ghosts]
        has_contract = routine.requires or routine.ensures
        points = input_points(routine, geometry) if has_contract else []
        self._points = [point for point in points if not point.is_lifted]
        expressions = [*self._claims, *(point.element for point in self._points)]
        read = {name for expression in expressions for name in t.names_in(expression)}
        self._inputs = [parameter for parameter in routine.inputs if parameter.name in read]
        self._names = [name for p in self._inputs for name, _ in leaves(p.type, p.name)]
        # The jobs of a file often differ only in inputs that no claim reads, such as their keys.
        self._broken_by = lru_cache(maxsize=1)(self._broken_by)

    def broken_by(self, inputs: Mapping[str, int]) -> str | None:
        """Says which assumption a job breaks, if any. The text shows none of the job's values."""
        values = self._program.as_written(self._inputs, inputs)
        return self._broken_by(tuple(values[name] for name in self._names))

    def _broken_by(self, values: tuple[int, ...]) -> str | None:
        remaining = iter(values)
        variables = {p.name: assemble(p.type, remaining) for p in self._inputs}
        evaluator = QuickEvaluator(self._multiples, Instance((), variables))
        with limits.room_for_nesting():
            return self._point_off_curve(evaluator) or self._false_claim(evaluator)

    def _point_off_curve(self, evaluator: QuickEvaluator) -> str | None:
        variables = evaluator.instance.variables
        for point in self._points:
            try:
                evaluator.element(evaluator.evaluate(point.element, dict(variables)))
            except NotAPoint:
                return (
                    f"{point.element.span}: the point ({listed(point.names)}) is not on "
                    f"{evaluator.geometry.name}, as the contract of `{self._routine.name}` assumes"
                )
            except _UNDECIDED:
                continue
        return None

    def _false_claim(self, evaluator: QuickEvaluator) -> str | None:
        for claim in self._claims:
            with suppress(Refused, *_UNDECIDED):
                if not evaluator.holds(claim, dict(evaluator.instance.variables)):
                    broken = f"{claim.span}: the job breaks `requires {claim.span.one_line}`"
                    return f"{broken}: {claim.span.comment}" if claim.span.comment else broken
        return None
