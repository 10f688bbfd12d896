"""The jobs that a program's `accepts` covers, which chance would never find for a verifier."""

from contextlib import suppress
from random import Random
from typing import Any

from ...diagnostics import UserError
from ...language import tree as t
from ...language.tree import Operator
from ...language.types import GROUP, assemble, flatten, leaves, value_count
from .breaches import by_name, meets_requires
from .domains import Meaningless, Unsupported
from .evaluator import NotAPoint
from .field_evaluator import Instance, Refused
from .multiples import Multiples, QuickEvaluator
from .points import names_of

_NOT_EVALUATED = (Meaningless, NotAPoint, Refused, Unsupported, UserError)


class Acceptance:
    """A claim such as `r == ...`, with inputs alone on its left, is met by setting them."""

    def __init__(self, routine: t.Routine, multiples: Multiples) -> None:
        self._routine = routine
        self._multiples = multiples
        self._ports = routine.inputs + routine.ghosts
        self._types = dict(leaf for port in self._ports for leaf in leaves(port.type, port.name))
        self.definitions = [each for claim in routine.accepts if (each := _definition(claim))]

    def covers(self, instance: Instance) -> bool:
        """Whether the program must accept the job."""
        evaluator, claims = QuickEvaluator(self._multiples, instance), self._routine.accepts
        with suppress(*_NOT_EVALUATED):
            held = (evaluator.holds(claim, dict(instance.variables)) for claim in claims)
            return bool(claims) and all(held)
        return False

    def made_to_fit(self, instance: Instance) -> Instance | None:
        """The job with the inputs that the definitions give it."""
        values = by_name(self._ports, instance.variables)
        with suppress(*_NOT_EVALUATED):
            for names, expression in self.definitions:
                values.update(zip(names, self._parts_of(expression, values), strict=True))
            return self._job(values)
        return None

    def spoilt(self, instance: Instance, random: Random) -> Instance | None:
        """The job with one bit of one input changed."""
        values = by_name(self._ports, instance.variables)
        name = random.choice(list(by_name(self._routine.inputs, instance.variables)))
        values[name] ^= 1 << random.randrange((self._count(name) - 1).bit_length())
        with suppress(*_NOT_EVALUATED):
            return self._job(values)
        return None

    def _parts_of(self, expression: t.Expression, values: dict[str, int]) -> list[Any]:
        instance = self._instance(values)
        evaluator = QuickEvaluator(self._multiples, instance)
        value = evaluator.evaluate(expression, dict(instance.variables))
        if expression.type is GROUP and (value := evaluator.coordinates(value)) is None:
            raise Meaningless
        return flatten(value)

    def _job(self, values: dict[str, int]) -> Instance | None:
        if not all(type(x) is int and 0 <= x < self._count(name) for name, x in values.items()):
            return None
        instance = self._instance(values)
        is_allowed = meets_requires(self._routine, QuickEvaluator(self._multiples, instance))
        return instance if is_allowed else None

    def _count(self, name: str) -> int:
        return value_count(self._types[name], self._multiples.geometry.field.size)

    def _instance(self, values: dict[str, int]) -> Instance:
        parts = iter(values.values())
        return Instance((), {port.name: assemble(port.type, parts) for port in self._ports})


def _definition(claim: t.Expression) -> tuple[list[str], t.Expression] | None:
    """The inputs that the claim sets, and their value."""
    if not isinstance(claim, t.Apply) or claim.operator is not Operator.EQUAL:
        return None
    left, right = claim.operands
    if isinstance(left, t.Apply) and left.operator is Operator.LIFT:
        left = left.operands[0]
        if len(list(leaves(left.type))) != 2:  # other coordinates have a scale to choose
            return None
    names = names_of(left)
    return (names, right) if names and t.names_in(left).isdisjoint(t.names_in(right)) else None
