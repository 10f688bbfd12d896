"""Turns what a routine assumes into equations, whose solutions are the inputs that it may get.

This is symbolic execution: the claims are evaluated on terms in which the inputs are unknowns, and
each equality that must hold gives a term that must be zero. The result is those terms, with a plan
for solving them in any domain.

An assumption that is no equation is left out. That can only let in more inputs, so a proof stays
sound; a test checks each `requires` again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from ...diagnostics import UserError
from ...language import tree as t
from ...language.geometry import POINT, Geometry
from ...language.interpreter import Variables
from ...language.tree import Operator
from ...language.types import FIELD, GROUP, Type, assemble, leaves
from .domains import Domain, Meaningless, Unsupported
from .evaluator import Evaluator, NotAPoint, points_in
from .field_evaluator import Instance, Stored
from .solving import Step, plan, solve
from .terms import ContractTerm, Terms
from .valuation import Valuation

_REDRAWS = 12
"""How often the free unknowns of an equation are drawn, in search of some that give it a root."""


@dataclass(frozen=True)
class SolvedRequires:
    """A routine's assumptions as equations, with a plan for solving them."""

    instance: Instance
    """The inputs, as terms."""
    zeros: list[ContractTerm]
    """The terms that must be zero."""
    steps: list[Step]

    def solved(self, domain: Domain, checked: bool = True) -> Instance:
        """Makes one attempt at inputs in the domain, and raises `Meaningless` if it fails.

        With `checked`, the solution is tested against all the equations, also those that the plan
        left out.
        """
        value = Valuation(domain)
        solve(self.steps, value, _REDRAWS if checked else 1)
        if checked and not all(domain.is_zero(value(zero)) for zero in self.zeros):
            raise Meaningless
        terms = self.instance
        return Instance(
            value(terms.parameters),
            {name: value(each) for name, each in terms.variables.items()},
            {Stored(at.type, value(at.members)): value(e) for at, e in terms.elements.items()},
            {element: value(at) for element, at in terms.sums.items()},
        )


def assumptions(
    routine: t.Routine,
    geometry: Geometry,
    given: Mapping[str, int],
    for_proof: bool = False,
    aim: t.Apply | None = None,
) -> SolvedRequires | None:
    """Collects the equations that the routine's inputs must meet, and plans their solution.

    `given` has a value for every bit and scalar, and may have some for field elements. The result
    is None if those values break `requires`. `aim` is a comparison, in the body or in `ensures`,
    that is to come out equal.
    """
    terms = Terms()
    parameters = tuple(map(terms.free, geometry.parameters))
    variables = _input_terms(routine, given, terms)
    inputs = terms.unknowns[len(parameters) :]
    collector = _EquationCollector(geometry, terms, Instance(parameters, variables), for_proof)
    try:
        if not all(collector.assume(claim) for claim in (*geometry.conditions, *routine.requires)):
            return None
        collector.assume_points(routine)
    except (Meaningless, NotAPoint):
        raise Unsupported("its contract assumes an exceptional point") from None
    if terms.unknowns:
        collector.assume_accepted(routine)
    if aim:
        collector.aim_at(aim, routine)
    # The collector adds unknowns of its own, such as the affine coordinates of a projective input.
    auxiliary = terms.unknowns[len(parameters) + len(inputs) :]
    zeros = [zero for zero in dict.fromkeys(collector.zeros) if not terms.is_zero(zero)]
    # The curve's parameters are solved for first, from the equations that mention nothing else.
    of_curve = [zero for zero in zeros if zero.degrees and zero.degrees.keys() <= set(parameters)]
    of_inputs = [zero for zero in zeros if not zero.degrees.keys() <= set(parameters)]
    steps = plan(of_curve, parameters[::-1]) + plan(of_inputs, inputs + auxiliary[::-1])
    return SolvedRequires(collector.instance, zeros, steps)


def _input_terms(routine: t.Routine, given: Mapping[str, int], terms: Terms) -> Variables:
    """The routine's inputs, with an unknown for each simple part that is not given."""

    def term_for(name: str, type: Type) -> Any:
        if name not in given:
            return terms.free(name)
        return terms.constant(given[name]) if type is FIELD else given[name]

    return {
        p.name: assemble(p.type, (term_for(name, type) for name, type in leaves(p.type, p.name)))
        for p in routine.inputs + routine.ghosts
    }


class _Undecided(Exception):
    """Evaluation needs the value of a bit that depends on unknowns, and cannot go on."""


@dataclass(frozen=True, eq=False)
class _Condition:
    """A bit that depends on unknowns, with the equations that follow from each of its values.

    The terms in `if_set` are zero if the bit is 1, and those in `if_clear` if it is 0. For example,
    `a == b` has a - b in `if_set`, and nothing in `if_clear`. Any attempt to branch on the bit
    raises `_Undecided`.
    """

    if_set: tuple[ContractTerm, ...] = ()
    if_clear: tuple[ContractTerm, ...] = ()

    def __bool__(self, *_: object) -> NoReturn:
        raise _Undecided

    __eq__ = __ne__ = __bool__


def _condition(bit: _Condition | int) -> _Condition:
    """The bit as a `_Condition`. A known bit implies no equations."""
    return bit if isinstance(bit, _Condition) else _Condition()


class _EquationCollector(Evaluator):
    """An evaluator on terms, which collects in `zeros` the equations that it is told to assume."""

    def __init__(
        self, geometry: Geometry, terms: Terms, instance: Instance, for_proof: bool
    ) -> None:
        super().__init__(geometry, terms, instance)
        self.zeros: list[ContractTerm] = []
        self._for_proof = for_proof
        self._in_body = False
        """Whether `assume_accepted` is running the body, which it does only up to a loop."""
        self._aim: t.Apply | None = None
        """The comparison that `aim_at` is looking for."""

    def assume(self, claim: t.Expression) -> bool:
        """Adds a claim's equations, and returns False if the claim cannot hold."""
        return all(map(self._assume_conjunct, t.joined_by(Operator.AND, claim)))

    def _assume_conjunct(self, claim: t.Expression) -> bool:
        variables = dict(self.instance.variables)
        with suppress(_Undecided, NotAPoint):
            match claim:
                case t.Apply(operator=Operator.EQUAL, operands=(a, b)) if a.type is GROUP:
                    return self._identify(self.evaluate(a, variables), self.evaluate(b, variables))
            return self._assume_bit(self.evaluate(claim, variables))
        return True

    def assume_points(self, routine: t.Routine) -> None:
        """Assumes that the points among the inputs are on the curve.

        These are the inputs of a point's type, and those that `ensures` computes with. A Kummer
        surface's type also serves for plain vectors, so there only the latter count.
        """
        geometry = self.geometry
        variables = self.on_exit(routine, [None] * len(routine.outputs))
        for each in routine.inputs + routine.ghosts:
            for point in points_in(each.type, self.instance.variables[each.name]):
                if point.type and geometry.system(point.type).relations and not geometry.is_kummer:
                    self.element(point)
        known = variables.keys() - {output.name for output in routine.outputs}
        for claim in routine.ensures:
            for point in _points_computed_with(claim):
                if t.names_in(point) <= known:
                    with suppress(_Undecided):
                        self.element(self.evaluate(point, variables))

    def assume_accepted(self, routine: t.Routine) -> None:
        """Assumes that the inputs pass each `reject` before the body's first branch or loop."""
        if routine.rejects:
            self._in_body = True
            with suppress(_Undecided, Unsupported, UserError):
                self.outcome(routine)

    def aim_at(self, comparison: t.Apply, routine: t.Routine) -> None:
        """Assumes that a comparison comes out equal, so that a test can reach a rare branch.

        The body runs along its generic path until it reaches the comparison. On that path, two
        elements are equal only if they are the same term.
        """
        self._aim, self._in_body = comparison, False
        with suppress(_Undecided, Unsupported, UserError, NotAPoint, Meaningless):
            variables = self.outcome(routine)
            for claim in routine.ensures:
                self.evaluate(claim, variables)

    def _assume_bit(self, bit: Any) -> bool:
        """Adds the equations that a set bit implies, and returns False if the bit is clear."""
        self.zeros += _condition(bit).if_set
        return isinstance(bit, _Condition) or bool(bit)

    def _identify(self, a: Any, b: Any) -> bool:
        """Assumes that two points are equal, and returns False if they cannot be.

        If one point is an input with no group element recorded yet, it gets the other's element.
        """
        elements = self.instance.elements
        if self.geometry.is_kummer and all(type(p) is Stored and p not in elements for p in (a, b)):
            self._assume_proportional(a, self._read(b) or ())
            return True
        for point, other in ((a, b), (b, a)):
            if isinstance(point, Stored) and point not in elements:
                element = self.element(other)
                if point not in elements and element is not None:
                    elements[point] = element
                    self._assume_stands_for(point, element)
                    return True
        return self._assume_bit(self._same_element(a, b))

    def _assume_stands_for(self, point: Stored, element: Any) -> None:
        """Assumes that a point's coordinates are those of a group element."""
        if not self.geometry.is_kummer:
            self._assume_bit(self._matches(point, element))
            return
        try:
            self._assume_proportional(point, self._group.coordinates(element))
        except Unsupported:
            self.instance.sums[element] = self._read(point) or ()

    def _assume_proportional(self, point: Stored, coordinates: tuple[Any, ...]) -> None:
        """Assumes that a Kummer point is these coordinates times an unknown factor."""
        scale = self.domain.free("scale")
        pairs = zip(self._read(point) or (), coordinates, strict=True)
        self._assume_bit(self._all_equal((a, self.domain.multiply(scale, b)) for a, b in pairs))

    def _recover(self, point: Stored) -> Any:
        """Gives an input point its element, and assumes that the element is on the curve."""
        geometry = self.geometry
        if geometry.is_kummer:
            return self._on_surface(point)
        element = point.members
        if point.type != geometry.point_type:
            first = point.members[0]
            name = first.operands[0].split(".")[0] if first.operation == "unknown" else "point"
            element = tuple(self.domain.free(f"{name}.{each}") for each in geometry.coordinates)
            first_new = len(self.zeros)
            self._assume_stands_for(point, element)
            element = self._solvable_element(point, element, first_new)
        self._assume_on_curve(element)
        return element

    def _solvable_element(self, point: Stored, element: Any, first_new: int) -> Any:
        """The element to use for a point, given the equations from `first_new` on that tie the two.

        Usually it is `element`, and the point's members are solved from it one at a time. That
        fails for members such as y + x and y - x. Then the element is computed from the members
        instead, and the equations that mention `element` are dropped.
        """
        new = self.zeros[first_new:]
        derived = self.derived(point)
        defining = [zero for zero in new if not zero.degrees.keys().isdisjoint(element)]
        is_free = all(member.operation == "unknown" for member in point.members)
        is_whole = len(derived) == len(defining) == len(element)
        if not (is_free and is_whole) or len(plan(defining, point.members)) == len(defining):
            return element
        self.zeros[first_new:] = [zero for zero in new if zero not in defining]
        return tuple(derived.values())

    def _on_surface(self, point: Stored) -> Any:
        """The element of an input point of a Kummer surface.

        A proof treats the points as arbitrary vectors. A test must be able to add the points, which
        on a Kummer surface needs their difference. So a test makes the later points multiples of
        the first, and every sum is then a multiple too.
        """
        sums, coordinates = self.instance.sums, self._read(point) or ()
        if sums and not self._for_proof and any(member.degrees for member in point.members):
            element = self._group.multiply(4 ** len(self.instance.elements) + 1, next(iter(sums)))
            self._assume_stands_for(point, element)
            return element
        if not self._for_proof:
            self._assume_on_curve(coordinates)
        return self._group.generator(coordinates)

    def _assume_on_curve(self, coordinates: tuple[Any, ...]) -> None:
        for equation in self.geometry.equations:
            self._assume_bit(self.evaluate(equation, {POINT: coordinates}))

    def _all_equal(self, pairs: Iterable[tuple[Any, Any]]) -> Any:
        zeros = tuple(self.domain.subtract(a, b) for a, b in pairs)
        return _Condition(zeros) if zeros else 1

    def _all(self, claims: Iterable[Any]) -> Any:
        return _Condition(tuple(zero for claim in claims for zero in _condition(claim).if_set))

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        if node.operator is Operator.GATHER or _Condition not in (type(a), type(b)):
            result = super()._apply(node, a, b, *rest)
            if node is self._aim:
                self._assume_bit(result)
                raise _Undecided
            if self._aim and node.operator is Operator.EQUAL and type(result) is _Condition:
                return int(all(map(self.domain.is_zero, result.if_set)))  # the generic path
            return result
        first, second = _condition(a), _condition(b)
        match node.operator:
            case Operator.NOT:
                return _Condition(first.if_clear, first.if_set)
            case Operator.AND:
                return _Condition(if_set=first.if_set + second.if_set)
            case Operator.OR:
                return _Condition(if_clear=first.if_clear + second.if_clear)
        raise _Undecided

    def _reject(self, condition: Any) -> None:
        if not isinstance(condition, _Condition) and condition:
            raise _Undecided
        self.zeros += _condition(condition).if_clear

    def _check(self, condition: Any) -> None:
        self._assume_bit(condition)

    def _iterate(self, loop: t.For | t.While, variables: Variables) -> None:
        if self._in_body:
            raise _Undecided
        super()._iterate(loop, variables)


def _points_computed_with(claim: t.Expression) -> Iterator[t.Expression]:
    """The points that a claim adds or multiplies.

    `lift(x)` is left out, as it exists for every x.
    """
    for node in t.parts(claim):
        if isinstance(node, t.Apply) and node.type is GROUP:
            for operand in node.operands:
                match operand:
                    case t.Apply(operator=Operator.LIFT, operands=(of,)) if of.type is not FIELD:
                        yield operand
