"""Makes jobs that a program's `accepts` covers.

Random inputs are never a valid signature, so random jobs alone would only see a verifier reject.
"""

from contextlib import suppress
from random import Random
from typing import Any

from ...diagnostics import UserError
from ...language import tree as t
from ...language.tree import Operator
from ...language.types import GROUP, assemble, flatten, leaves, value_count
from .breaches import by_name, leaf_types, meets_requires
from .domains import Meaningless, Unsupported
from .evaluator import NotAPoint
from .field_evaluator import Instance, Refused
from .multiples import Multiples, QuickEvaluator
from .points import names_of

_EVALUATION_FAILURES = (Meaningless, NotAPoint, Refused, Unsupported, UserError)


class Acceptance:
    """The `accepts` claims of one program.

    A claim such as `r == ...`, with only inputs on its left, is a definition: it is met by setting
    those inputs.
    """

    def __init__(self, routine: t.Routine, multiples: Multiples) -> None:
        self._routine = routine
        self._multiples = multiples
        self._ports = routine.inputs + routine.ghosts
        self._types = leaf_types(self._ports)
        self.definitions = list(filter(None, map(_definition, routine.accepts)))

    def covers(self, instance: Instance) -> bool:
        """Whether the program must accept the job."""
        claims = self._routine.accepts
        if not claims:
            return False
        evaluator = QuickEvaluator(self._multiples, instance)
        try:
            return all(evaluator.holds(claim, dict(instance.variables)) for claim in claims)
        except _EVALUATION_FAILURES:
            return False

    def made_acceptable(self, instance: Instance) -> Instance | None:
        """The job with its inputs set as the definitions say, if that is a legal job."""
        values = by_name(self._ports, instance.variables)
        with suppress(*_EVALUATION_FAILURES):
            for names, expression in self.definitions:
                values.update(zip(names, self._parts_of(expression, values), strict=True))
            return self._legal_instance(values)
        return None

    def with_flipped_bit(self, instance: Instance, random: Random) -> Instance | None:
        """The job with one bit of one input flipped, if that is a legal job."""
        values = by_name(self._ports, instance.variables)
        name = random.choice(list(by_name(self._routine.inputs, instance.variables)))
        values[name] ^= 1 << random.randrange((self._value_count(name) - 1).bit_length())
        with suppress(*_EVALUATION_FAILURES):
            return self._legal_instance(values)
        return None

    def _parts_of(self, expression: t.Expression, values: dict[str, int]) -> list[Any]:
        """Evaluates an expression on these inputs, and flattens the result."""
        instance = self._instance(values)
        evaluator = QuickEvaluator(self._multiples, instance)
        value = evaluator.evaluate(expression, dict(instance.variables))
        if expression.type is GROUP:
            value = evaluator.coordinates(value)
            if value is None:  # no input can hold the point at infinity
                raise Meaningless
        return flatten(value)

    def _legal_instance(self, values: dict[str, int]) -> Instance | None:
        """The instance with these inputs, if they are in range and meet `requires`."""
        for name, value in values.items():
            if type(value) is not int or not 0 <= value < self._value_count(name):
                return None
        instance = self._instance(values)
        is_allowed = meets_requires(self._routine, QuickEvaluator(self._multiples, instance))
        return instance if is_allowed else None

    def _value_count(self, name: str) -> int:
        return value_count(self._types[name], self._multiples.geometry.field.size)

    def _instance(self, values: dict[str, int]) -> Instance:
        parts = iter(values.values())
        return Instance((), {port.name: assemble(port.type, parts) for port in self._ports})


def _definition(claim: t.Expression) -> tuple[list[str], t.Expression] | None:
    """The inputs that a claim defines and the expression for them, if it is a definition."""
    if not isinstance(claim, t.Apply) or claim.operator is not Operator.EQUAL:
        return None
    left, right = claim.operands
    if isinstance(left, t.Apply) and left.operator is Operator.LIFT:
        left = left.operands[0]
        if len(list(leaves(left.type))) != 2:  # other coordinates have a scale to choose
            return None
    names = names_of(left)
    if names and t.names_in(left).isdisjoint(t.names_in(right)):
        return names, right
    return None
