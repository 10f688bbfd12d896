"""Turns what a routine assumes into equations, whose solutions are the inputs that it may get.

An assumption that is no equation is left out. That can only let in more inputs, so a proof stays
sound; a test looks at each `requires` again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, NoReturn

from ...diagnostics import UserError
from ...language import tree as t
from ...language.geometry import POINT, Geometry
from ...language.interpreter import Variables
from ...language.tree import Operator
from ...language.types import FIELD, GROUP, assemble, leaves
from .domains import Domain, Meaningless, Unsupported
from .evaluator import Evaluator, NotAPoint, points_in
from .field_evaluator import Instance, Stored
from .solving import Step, plan, solve
from .terms import ContractTerm, Terms
from .valuation import Valuation

_REDRAWS = 12


@dataclass(frozen=True)
class SolvedRequires:
    instance: Instance
    """Made of terms."""
    zeros: list[ContractTerm]
    steps: list[Step]

    def solved(self, domain: Domain, checked: bool = True) -> Instance:
        """Raises `Meaningless` if this attempt fails."""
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
    """`given` has every bit and scalar, and any field elements. None if they break `requires`.

    `aim` is a comparison in the body or in `ensures` that is to come out equal.
    """
    terms = Terms()
    parameters = tuple(map(terms.free, geometry.parameters))

    def part(name: str, is_element: bool) -> Any:
        if name not in given:
            return terms.free(name)
        return terms.constant(given[name]) if is_element else given[name]

    variables = {
        p.name: assemble(p.type, (part(name, of is FIELD) for name, of in leaves(p.type, p.name)))
        for p in routine.inputs + routine.ghosts
    }
    inputs = terms.unknowns[len(parameters) :]
    tracer = _Tracer(geometry, terms, Instance(parameters, variables), for_proof)
    try:
        if not all(tracer.assume(claim) for claim in (*geometry.conditions, *routine.requires)):
            return None
        tracer.assume_points(routine)
    except (Meaningless, NotAPoint):
        raise Unsupported("its contract assumes an exceptional point") from None
    if terms.unknowns:
        tracer.assume_accepted(routine)
    if aim:
        tracer.aim_at(aim, routine)
    hidden = terms.unknowns[len(parameters) + len(inputs) :]
    zeros = [zero for zero in dict.fromkeys(tracer.zeros) if not terms.is_zero(zero)]
    of_curve = [zero for zero in zeros if zero.degrees and zero.degrees.keys() <= set(parameters)]
    of_inputs = [zero for zero in zeros if not zero.degrees.keys() <= set(parameters)]
    steps = plan(of_curve, parameters[::-1]) + plan(of_inputs, inputs + hidden[::-1])
    return SolvedRequires(tracer.instance, zeros, steps)


class _Undecided(Exception):
    pass


@dataclass(frozen=True, eq=False)
class _Condition:
    """A bit that depends on unknowns, and the terms that are zero if it is set, or clear."""

    if_set: tuple[ContractTerm, ...] = ()
    if_clear: tuple[ContractTerm, ...] = ()

    def __bool__(self, *_: object) -> NoReturn:
        raise _Undecided

    __eq__ = __ne__ = __bool__


def _condition(bit: _Condition | int) -> _Condition:
    return bit if isinstance(bit, _Condition) else _Condition()


class _Tracer(Evaluator):
    def __init__(
        self, geometry: Geometry, terms: Terms, instance: Instance, for_proof: bool
    ) -> None:
        super().__init__(geometry, terms, instance)
        self.zeros: list[ContractTerm] = []
        self._for_proof = for_proof
        self._in_body = False
        self._aim: t.Apply | None = None

    def assume(self, claim: t.Expression) -> bool:
        """False if it cannot hold."""
        variables = dict(self.instance.variables)
        with suppress(_Undecided, NotAPoint):
            match claim:
                case t.Apply(operator=Operator.AND):
                    return all(map(self.assume, claim.operands))
                case t.Apply(operator=Operator.EQUAL, operands=(a, b)) if a.type is GROUP:
                    return self._identify(self.evaluate(a, variables), self.evaluate(b, variables))
            return self._note(self.evaluate(claim, variables))
        return True

    def assume_points(self, routine: t.Routine) -> None:
        """Inputs of a point's type are on the curve, and so is what `ensures` computes with.

        A Kummer surface's type also serves for plain vectors, so there only the second holds.
        """
        geometry, entry = self.geometry, self.on_exit(routine, [None] * len(routine.outputs))
        for each in routine.inputs + routine.ghosts:
            for point in points_in(each.type, self.instance.variables[each.name]):
                if point.type and geometry.system(point.type).relations and not geometry.is_kummer:
                    self.element(point)
        known = entry.keys() - {output.name for output in routine.outputs}
        for point in (point for claim in routine.ensures for point in _operands(claim)):
            if t.names_in(point) <= known:
                with suppress(_Undecided):
                    self.element(self.evaluate(point, entry))

    def assume_accepted(self, routine: t.Routine) -> None:
        """Learn from the `reject`s that every run meets, up to the first branch or loop."""
        if routine.rejects:
            self._in_body = True
            with suppress(_Undecided, Unsupported, UserError):
                self.outcome(routine)

    def aim_at(self, comparison: t.Apply, routine: t.Routine) -> None:
        """Follow the generic path as far as the comparison."""
        self._aim, self._in_body = comparison, False
        with suppress(_Undecided, Unsupported, UserError, NotAPoint, Meaningless):
            variables = self.outcome(routine)
            for claim in routine.ensures:
                self.evaluate(claim, variables)

    def _note(self, bit: Any) -> bool:
        self.zeros += _condition(bit).if_set
        return isinstance(bit, _Condition) or bool(bit)

    def _identify(self, a: Any, b: Any) -> bool:
        """An input that has no element yet takes the other side's."""
        elements = self.instance.elements
        if self.geometry.is_kummer and all(type(p) is Stored and p not in elements for p in (a, b)):
            self._scale(a, self._read(b) or ())
            return True
        for point, other in ((a, b), (b, a)):
            if isinstance(point, Stored) and point not in elements:
                element = self.element(other)
                if point not in elements and element is not None:
                    elements[point] = element
                    self._place(point, element)
                    return True
        return self._note(self._same_element(a, b))

    def _place(self, point: Stored, element: Any) -> None:
        if not self.geometry.is_kummer:
            self._note(self._matches(point, element))
            return
        try:
            self._scale(point, self._group.coordinates(element))
        except Unsupported:
            self.instance.sums[element] = self._read(point) or ()

    def _scale(self, point: Stored, coordinates: tuple[Any, ...]) -> None:
        scale = self.domain.free("scale")
        pairs = zip(self._read(point) or (), coordinates, strict=True)
        self._note(self._all_equal((a, self.domain.multiply(scale, b)) for a, b in pairs))

    def _recover(self, point: Stored) -> Any:
        geometry = self.geometry
        if geometry.is_kummer:
            return self._on_surface(point)
        element = point.members
        if point.type != geometry.point_type:
            first = point.members[0]
            name = first.operands[0].split(".")[0] if first.operation == "unknown" else "point"
            element = tuple(self.domain.free(f"{name}.{each}") for each in geometry.coordinates)
            known = len(self.zeros)
            self._place(point, element)
            element = self._untangled(point, element, known)
        self._on_curve(element)
        return element

    def _untangled(self, point: Stored, element: Any, known: int) -> Any:
        """The element; or what the members define, if they cannot be found from it one by one.

        That is so for y + x and y - x. The equations after the `known` ones place the point.
        """
        placing, defined = self.zeros[known:], self.derived(point)
        defining = [zero for zero in placing if not zero.degrees.keys().isdisjoint(element)]
        is_free = all(member.operation == "unknown" for member in point.members)
        is_whole = len(defined) == len(defining) == len(element)
        if not (is_free and is_whole) or len(plan(defining, point.members)) == len(defining):
            return element
        self.zeros[known:] = [zero for zero in placing if zero not in defining]
        return tuple(defined.values())

    def _on_surface(self, point: Stored) -> Any:
        """A proof treats the points as any vectors. A test needs their true sums, so it takes
        multiples of the first."""
        sums, coordinates = self.instance.sums, self._read(point) or ()
        if sums and not self._for_proof and any(member.degrees for member in point.members):
            element = self._group.multiply(4 ** len(self.instance.elements) + 1, next(iter(sums)))
            self._place(point, element)
            return element
        if not self._for_proof:
            self._on_curve(coordinates)
        return self._group.generator(coordinates)

    def _on_curve(self, coordinates: tuple[Any, ...]) -> None:
        for equation in self.geometry.equations:
            self._note(self.evaluate(equation, {POINT: coordinates}))

    def _all_equal(self, pairs: Iterable[tuple[Any, Any]]) -> Any:
        zeros = tuple(self.domain.subtract(a, b) for a, b in pairs)
        return _Condition(zeros) if zeros else 1

    def _all(self, claims: Iterable[Any]) -> Any:
        return _Condition(reduce(tuple.__add__, (_condition(c).if_set for c in claims), ()))

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        if node.operator is Operator.GATHER or _Condition not in (type(a), type(b)):
            result = super()._apply(node, a, b, *rest)
            if node is self._aim:
                self._note(result)
                raise _Undecided
            is_generic = (
                self._aim and node.operator is Operator.EQUAL and type(result) is _Condition
            )
            return int(all(map(self.domain.is_zero, result.if_set))) if is_generic else result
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
        self._note(condition)

    def _iterate(self, loop: t.For | t.While, variables: Variables) -> None:
        if self._in_body:
            raise _Undecided
        super()._iterate(loop, variables)


def _operands(claim: t.Expression) -> Iterator[t.Expression]:
    """The points that it adds or multiplies, apart from `lift(x)`, which has every x."""
    for node in t.parts(claim):
        if isinstance(node, t.Apply) and node.type is GROUP:
            for operand in node.operands:
                match operand:
                    case t.Apply(operator=Operator.LIFT, operands=(of,)) if of.type is not FIELD:
                        yield operand
