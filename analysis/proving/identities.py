"""Runs a routine on generic inputs, and shows that each `ensures` is an identity.

The `requires` are solved first, so the inputs are rational functions of free symbols and of roots.
An equation that is no identity is taken to be false, as it is for nearly all inputs. Each such
step, and each division, is recorded in the `Reservations` that come with the proof.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

from msgspec import structs

from ...language import tree as t
from ...language.geometry import Geometry
from ...language.interpreter import Variables
from ...language.tree import Operator
from ..contracts.assumptions import SolvedRequires, assumptions
from ..contracts.breaches import malformed
from ..contracts.domains import Meaningless, Unsupported
from ..contracts.evaluator import Evaluator, points_in
from ..contracts.field_evaluator import Instance, Refused, Stored
from ..contracts.kummer import Coordinates
from .degenerate import described_zeros
from .functions import Functions, RationalFunction
from .polynomials import OutOfSymbols


@dataclass
class Reservations:
    """The cases that a proof does not cover, or in which it says little."""

    degenerate: list[str] = field(default_factory=list[str])
    """Polynomials that must not be zero."""
    branches: list[t.Apply] = field(default_factory=list[t.Apply])
    """Equations between inputs that were taken to be false, as they are for nearly all."""
    special_curves: list[t.Expression] = field(default_factory=list[t.Expression])
    """Equations between parameters that were taken to be false."""
    infinite: list[str] = field(default_factory=list[str])
    """Outputs that came out at infinity, and that no claim treats as points."""


def establish(
    routine: t.Routine,
    geometry: Geometry,
    cases: Iterable[Mapping[str, int]],
    check_deadline: Callable[[], object],
    may_be_empty: bool = False,
) -> Reservations:
    """Proves the routine's contract for each of the cases of its bits and small scalars.

    Raises `Unsupported` if that fails. With `may_be_empty`, it is enough to show that no input is
    allowed and accepted.
    """
    reservations = Reservations()
    is_shown = False
    for case in cases:
        assumed = assumptions(routine, geometry, case, for_proof=True)
        if not assumed:
            continue
        # A sympy ring has a fixed number of symbols, so a proof that needs more starts again.
        for symbols in count(10, 5):
            new_prover = partial(_new_prover, geometry, symbols, check_deadline)
            try:
                prover = new_prover(assumed)
                if not (may_be_empty and prover.contradicts(routine)):
                    is_shown |= prover.show(routine, reservations)
                reservations.degenerate += prover.zeros(routine)
                if divisions := _divisions(routine.requires):
                    unsolved = new_prover(replace(assumed, steps=[]))
                    reservations.degenerate += unsolved.poles_of(divisions, routine)
                break
            except OutOfSymbols:
                continue
            except (Meaningless, Refused):
                raise Unsupported("its contract has no meaning for generic inputs") from None
    if not is_shown and not may_be_empty:
        raise Unsupported("no generic input meets its `requires`")
    return reservations


def _new_prover(
    geometry: Geometry, symbols: int, check_deadline: Callable[[], object], assumed: SolvedRequires
) -> "_Prover":
    domain = Functions(geometry, symbols, check_deadline)
    return _Prover(geometry, domain, assumed.solved(domain, checked=False))


class _Prover(Evaluator):
    """Evaluates a routine and its contract on rational functions, and notes what it assumes."""

    def __init__(self, geometry: Geometry, domain: Functions, instance: Instance) -> None:
        super().__init__(geometry, domain, instance)
        self._functions = domain
        self._unequal: list[t.Apply] = []
        """The equations that were taken to be false, since they are no identities."""
        self._stated: set[t.Expression | None] = set()
        """The equations that a `reject` tests, or that an `ensures` negates.

        Taking such an equation to be false skips no branch that would need a proof.
        """
        self._differences = 0
        """How many comparisons have failed by a difference that is no constant."""
        self._denominators: list[RationalFunction] = []

    def contradicts(self, routine: t.Routine) -> bool:
        """Whether an assumption on the curve's parameters is definitely false.

        A failure does not count if it rests on an equation that was only taken to be false because
        it is no identity.
        """
        for claim in _conjuncts((*self.geometry.conditions, *routine.requires)):
            before = self._differences
            if not t.names_in(claim) and not self.holds(claim, {}) and self._differences == before:
                return True
        self._unequal.clear()
        return False

    def poles_of(self, divisions: Iterable[t.Expression], routine: t.Routine) -> list[str]:
        """The polynomials at whose zeros the divisions in a `requires` divide by zero.

        The language defines 1/0 as 0, so the `requires` may hold at those zeros. The solved
        equations do not cover such inputs, which must therefore be listed as degenerate.
        """
        for division in divisions:
            # A division that reads a temporary is evaluated as part of the enclosing `Let`.
            if t.names_in(division) <= self.instance.variables.keys():
                self.evaluate(division, dict(self.instance.variables))
        self._functions.assumed_nonzero = list(self._denominators)
        # With the inputs removed, no factor is left out as the scale of an input point.
        return self.zeros(structs.replace(routine, inputs=(), ghosts=()))

    def show(self, routine: t.Routine, reservations: Reservations) -> bool:
        """Proves the `ensures`, and adds to the reservations. Raises `Unsupported` if that fails.

        Gives False if the routine rejects all these inputs.
        """
        try:
            variables = self.outcome(routine)
        except Refused:
            if not self._stated.issuperset(self._unequal):
                raise Unsupported("it rejects generic inputs") from None
            return False
        for claim in routine.ensures:
            if not self.holds(claim, variables):
                text = claim.span.one_line
                raise Unsupported(f"`{text}` passed the tests, but no identity was found")
        for output in malformed(routine, self, variables):
            raise Unsupported(f"`{output.name}` was not shown to be well formed")
        self._stated.update(map(_denied, routine.ensures))
        for node in dict.fromkeys(self._unequal):
            if not t.names_in(node):
                reservations.special_curves.append(node)
            elif node not in self._stated:
                reservations.branches.append(node)
        reservations.infinite += self._infinite(routine, variables)
        return True

    def zeros(self, routine: t.Routine) -> list[str]:
        """The polynomials assumed not to be zero, but for those that the shape excludes."""
        domain = self._functions
        describe = partial(described_zeros, domain, routine, self.geometry, self.instance)
        zeros = describe(domain.assumed_nonzero)
        denied = [e for e in map(_denied, self.geometry.conditions) if isinstance(e, t.Apply)]
        sides = [[self.evaluate(side, {}) for side in equation.operands] for equation in denied]
        excluded = describe(
            [domain.subtract(*s) for s in sides if isinstance(s[0], RationalFunction)]
        )
        return [zero for zero in zeros if zero not in excluded]

    def _infinite(self, routine: t.Routine, variables: Variables) -> Iterator[str]:
        """The names of the outputs for `Reservations.infinite`."""
        nodes = (n for claim in routine.ensures for n in t.parts(claim) if isinstance(n, t.Apply))
        lifted = {name for n in nodes if n.operator is Operator.LIFT for name in t.names_in(n)}
        for output in routine.outputs:
            points = points_in(output.type, variables[output.name])
            if output.name not in lifted and not all(map(self._is_finite_or_plain, points)):
                yield output.name

    def _is_finite_or_plain(self, point: Stored) -> bool:
        """Whether a point is finite, or is only a vector that has no relation to the curve."""
        is_plain = not point.type or not self.geometry.system(point.type).relations
        return is_plain or self._is_finite(point)

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        if node.operator is Operator.POWER and b < 0:
            self._functions.assumed_nonzero.append(a)
            self._denominators.append(a)
        differences, nonzero = self._differences, len(self._functions.assumed_nonzero)
        result = super()._apply(node, a, b, *rest)
        if node.operator is Operator.EQUAL and self._differences > differences:
            self._unequal.append(node)
            # An equation between parameters is no degenerate case: the curves that meet it get a
            # proof of their own.
            if not t.names_in(node):
                del self._functions.assumed_nonzero[nonzero:]
        return result

    def _all_equal(self, pairs: Iterable[tuple[RationalFunction, RationalFunction]]) -> int:
        for a, b in pairs:
            if not self.domain.is_zero(difference := self.domain.subtract(a, b)):
                self._functions.assumed_nonzero.append(difference)
                if difference.factors:
                    self._differences += 1
                return 0
        return 1

    def _law(self, name: str, *points: Coordinates) -> Coordinates:
        """Applies a group law, without recording its divisions as degenerate cases.

        Those divisions belong to the specification, and not to the formula that is being proved.
        """
        before = len(self._functions.assumed_nonzero)
        result = super()._law(name, *points)
        del self._functions.assumed_nonzero[before:]
        return result

    def _execute(self, block: t.Block, variables: Variables) -> None:
        self._stated |= {each.condition for each in block if isinstance(each, t.Reject)}
        super()._execute(block, variables)


def _conjuncts(claims: Iterable[t.Expression]) -> Iterator[t.Expression]:
    for claim in claims:
        yield from t.joined_by(Operator.AND, claim)


def _divisions(claims: Iterable[t.Expression]) -> list[t.Expression]:
    """The parts of the claims that may divide, among them all calls."""
    return [node for claim in claims for node in t.parts(claim) if _may_divide(node)]


def _may_divide(node: t.Expression) -> bool:
    match node:
        case t.Apply(operator=Operator.POWER, operands=(_, exponent)):
            return not isinstance(exponent, t.Constant) or exponent.value < 0
        case t.Let():
            # The first binding reads no temporary, so its divisions can be evaluated alone.
            later_values = [binding.value for binding in node.bindings[1:]]
            return bool(_divisions([*later_values, node.body]))
    return isinstance(node, t.Call | t.Lanes)


def _denied(claim: t.Expression) -> t.Expression | None:
    """The operand of a claim that is a negation, and None for any other claim."""
    if isinstance(claim, t.Apply) and claim.operator is Operator.NOT:
        return claim.operands[0]
    return None
