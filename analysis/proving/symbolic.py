"""Runs a routine on generic inputs, and shows that each `ensures` is an identity."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from ...language import tree as t
from ...language.geometry import Geometry
from ...language.interpreter import Variables
from ...language.tree import Operator
from ..contracts.assumptions import assumptions
from ..contracts.breaches import malformed
from ..contracts.domains import Meaningless, Unsupported
from ..contracts.evaluator import Evaluator
from ..contracts.running import Instance, Refused
from .degenerate import described_zeros
from .functions import Function, Functions
from .polynomials import OutOfSymbols


@dataclass
class Reservations:
    """What a proof leaves open."""

    degenerate: list[str] = field(default_factory=list[str])
    """Polynomials that must not be zero."""
    branches: list[t.Apply] = field(default_factory=list[t.Apply])
    """Equations between inputs that were taken to be false, as they are for nearly all."""
    special_curves: list[t.Expression] = field(default_factory=list[t.Expression])
    """Equations between parameters that were taken to be false."""


def establish(
    routine: t.Routine,
    geometry: Geometry,
    cases: Iterable[Mapping[str, int]],
    pause: Callable[[], object],
) -> Reservations:
    """For each of the cases of its bits and scalars. Raises `Unsupported` if that fails."""
    reservations, is_shown = Reservations(), False
    for case in cases:
        if assumed := assumptions(routine, geometry, case, for_proof=True):
            for symbols in count(10, 5):
                domain = Functions(geometry, symbols, pause)
                try:
                    prover = _Prover(geometry, domain, assumed.solved(domain, checked=False))
                    is_shown |= prover.show(routine, reservations)
                    break
                except OutOfSymbols:
                    continue
                except (Meaningless, Refused):
                    raise Unsupported("its contract has no meaning for generic inputs") from None
    if not is_shown:
        raise Unsupported("no generic input meets its `requires`")
    return reservations


class _Prover(Evaluator):
    def __init__(self, geometry: Geometry, domain: Functions, instance: Instance) -> None:
        super().__init__(geometry, domain, instance)
        self._functions = domain
        self._unequal: list[t.Apply] = []
        self._stated: set[t.Expression | None] = set()
        """Equations that are rejected or denied outright, so that no other path is left."""
        self._differences = 0
        self._in_contract = False

    def show(self, routine: t.Routine, reservations: Reservations) -> bool:
        """False if it rejects all these inputs."""
        try:
            variables = self.outcome(routine)
        except Refused:
            if self._unequal:
                raise Unsupported("it rejects generic inputs") from None
            return False
        self._in_contract = True
        for claim in routine.ensures:
            if not self.holds(claim, variables):
                text = " ".join(claim.span.text.split())
                raise Unsupported(f"`{text}` passed the tests, but no identity was found")
        for output in malformed(routine, self, variables):
            raise Unsupported(f"`{output.name}` was not shown to be well formed")
        self._stated.update(map(_denied, routine.ensures))
        for node in dict.fromkeys(self._unequal):
            if not t.names_in(node):
                reservations.special_curves.append(node)
            elif node not in self._stated:
                reservations.branches.append(node)
        reservations.degenerate = list(
            dict.fromkeys(reservations.degenerate + self._zeros(routine))
        )
        return True

    def _zeros(self, routine: t.Routine) -> list[str]:
        """Apart from those that the shape rules out."""
        domain = self._functions
        describe = partial(described_zeros, domain, routine, self.geometry, self.instance)
        zeros = describe(domain.assumed_nonzero)
        denied = [e for e in map(_denied, self.geometry.conditions) if isinstance(e, t.Apply)]
        sides = [[self.evaluate(side, {}) for side in equation.operands] for equation in denied]
        excluded = describe([domain.subtract(*s) for s in sides if isinstance(s[0], Function)])
        return [zero for zero in zeros if zero not in excluded]

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        if node.operator is Operator.POWER and b < 0:
            self._functions.assumed_nonzero.append(a)
        differences, nonzero = self._differences, len(self._functions.assumed_nonzero)
        result = super()._apply(node, a, b, *rest)
        if node.operator is Operator.EQUAL and self._differences > differences:
            self._unequal.append(node)
            if not t.names_in(node):  # that case gets a proof of its own
                del self._functions.assumed_nonzero[nonzero:]
        return result

    def _all_equal(self, pairs: Iterable[tuple[Function, Function]]) -> int:
        for a, b in pairs:
            if not self.domain.is_zero(difference := self.domain.subtract(a, b)):
                self._functions.assumed_nonzero.append(difference)
                self._differences += bool(difference.factors)
                return 0
        return 1

    def call(self, routine: t.Routine, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """Where a law or a specification divides by zero is no fault of the formula's."""
        before = len(self._functions.assumed_nonzero)
        results = super().call(routine, arguments)
        if self._in_contract:
            del self._functions.assumed_nonzero[before:]
        return results

    def _execute(self, block: t.Block, variables: Variables) -> None:
        self._stated |= {each.condition for each in block if isinstance(each, t.Reject)}
        super()._execute(block, variables)


def _denied(claim: t.Expression) -> t.Expression | None:
    is_negation = isinstance(claim, t.Apply) and claim.operator is Operator.NOT
    return claim.operands[0] if isinstance(claim, t.Apply) and is_negation else None
