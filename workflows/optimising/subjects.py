"""Chooses the formulas to optimise, and finds out what their contracts leave free."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec import structs

from ...analysis.contracts.domains import Unsupported
from ...analysis.contracts.sampling import InputSampler
from ...analysis.contracts.scalings import free_scalings
from ...compiler.backend import Traits
from ...compiler.formulas.circuit import Circuit
from ...compiler.formulas.extraction import FormulaCircuit, arithmetic_of, protected_spans
from ...compiler.formulas.factors import without_common_factors
from ...compiler.formulas.protection import cancels_an_input
from ...compiler.formulas.task import Freedom
from ...diagnostics import Span, UserError
from ...language import Curve, Program, load_programs
from ...language import syntax as s
from ...language import tree as t
from ...language.frontend import main_module
from ...language.geometry import Geometry
from ...language.modules import Loader
from ...language.types import Point, flatten

_FEWEST_GATES, _MOST_GATES = 3, 400
_LARGE_FIELD = 1 << 48
"""The least size of a field in which values at a sample do not agree by chance."""
_DRAWS = 20
"""The most attempts to draw inputs that meet a formula's `requires`."""


@dataclass(frozen=True, eq=False)
class OptimisableFormula:
    """A formula that the search may replace, with what its contract leaves free."""

    routine: t.Routine
    declaration: s.Routine
    written: FormulaCircuit
    freedoms: tuple[Freedom, ...]
    """The ways in which its outputs may be rescaled."""
    reduced: Circuit
    """The written circuit, with any common factor of a freedom's outputs divided out.

    For example, the projective point (X*T, Y*T, Z*T) becomes (X, Y, Z).
    """
    point: tuple[int, ...] | None
    """Sample input values that meet the `requires` and lie on the curve.

    A search that may assume the `requires` need only be right on such inputs. It is None if the
    search may assume nothing.
    """

    @property
    def is_reduced(self) -> bool:
        return self.reduced != self.written.circuit


def entries_of(
    source: str,
    curve: str | None,
    programs: Sequence[str],
    routines: Sequence[str],
    parameters: Mapping[str, object],
) -> list[Program]:
    """The entries to optimise for: those that are named, or else the source's programs.

    A source without programs has its formulas as entries, but for those that only contracts use.
    """
    own = main_module(Loader(), source).own(s.Routine)
    if programs or routines or any(each.is_program for each in own):
        return load_programs(source, curve, programs, routines, parameters)
    if not own:
        raise UserError(f"{source} has no formula and no program to optimise")
    (first,) = load_programs(source, curve, (), [own[0].name.text], parameters)
    names = dict.fromkeys(each.name.text for each in own if first.curve.context.suits(each))
    entries = load_programs(source, curve, (), list(names), parameters)
    in_contracts = {each.span for entry in entries for each in _in_contract(entry.routine)}
    roots = [each.routine for each in entries if each.routine.span not in in_contracts]
    wanted = {each.span for root in roots for each in t.reached(root)}
    return [each for each in entries if each.routine.span in wanted]


def all_routines(entries: Sequence[Program]) -> list[t.Routine]:
    """The entries, and all else in their source that works on their curve."""
    context = entries[0].curve.context
    routines = {entry.routine.span: entry.routine for entry in entries}
    for declaration in context.modules[0].own(s.Routine):
        if declaration.span not in routines and context.suits(declaration):
            with suppress(UserError):
                routines[declaration.span] = context.routine(declaration, declaration.name)
    return list(routines.values())


def has_dormant_protection(entries: Sequence[Program]) -> bool:
    """Whether a `check`, `ordered` or `reject` is in code that this curve or these `param`s skip.

    Such a statement protects against faults or leakage, and may depend on the exact form of a
    formula. Skipped code is not analysed, so which formulas those are is unknown.
    """
    for routine in {each for root in all_routines(entries) for each in t.reached(root)}:
        declaration = _declaration_of(routine, entries[0].curve)
        if _count_protections(declaration.body) > _count_protections(routine.body):
            return True
    return False


def _declaration_of(routine: t.Routine, curve: Curve) -> s.Routine:
    """The syntax that a checked routine comes from."""
    own = curve.context.module_at(routine.span).own(s.Routine)
    return next(each for each in own if each.span == routine.span)


def _count_protections(block: Sequence[s.Statement | t.Statement]) -> int:
    """Count the `check`s, `ordered`s and `reject`s in a block, as written or as checked."""
    count = 0
    for node in block:
        if isinstance(node, s.Check | s.Ordered | s.Reject | t.Check | t.Ordered | t.Reject):
            count += 1
        elif isinstance(node, s.If | t.If):
            count += _count_protections([*node.then, *node.otherwise])
        elif isinstance(node, s.For | s.While | t.For | t.While):
            count += _count_protections(node.body)
    return count


def relied_on(routine: t.Routine) -> set[Span]:
    """The spans of the formulas that a routine calls, in its body or contract, directly or not."""
    return {each.span for each in (*t.reached(routine), *_in_contract(routine))} - {routine.span}


def _in_contract(routine: t.Routine) -> list[t.Routine]:
    """The formulas that a routine's contract calls, directly or not."""
    nodes = (node for claim in routine.requires + routine.ensures for node in t.parts(claim))
    return [each for node in nodes if isinstance(node, t.Call) for each in t.reached(node.routine)]


def formulas_of(
    entries: Sequence[Program], traits: Traits
) -> tuple[list[OptimisableFormula], list[str]]:
    """The formulas that can be replaced, and remarks on others that the entries use.

    A formula from another file is replaced by declaring one of the same name in the source. That
    redirects only the source's own calls, so such a formula counts only if the source calls it.
    """
    curve, main = entries[0].curve, entries[0].sources[0]
    if curve.extension:
        hint = "a build at -O 2 searches their coefficients' arithmetic by itself"
        raise UserError("formulas over GF(p^2) cannot be written anew", curve.field_span, hint)
    protected = protected_spans(all_routines(entries), curve.field, traits)
    formulas: list[OptimisableFormula] = []
    remarks: list[str] = []

    def leave(routine: t.Routine, reason: str) -> None:
        remarks.append(f"`{routine.name}` is left as it is: {reason}")

    pending = [entry.routine for entry in entries]
    # The list grows during the loop: if a routine is not one circuit, its callees are tried.
    for routine in pending:
        written = None if routine.is_program else arithmetic_of(routine, curve.field, traits)
        if written is None:
            if routine.span.source is main:
                known = {each.span for each in pending}
                pending += [callee for callee in routine.callees if callee.span not in known]
            if not routine.is_program and any(routine is entry.routine for entry in entries):
                leave(routine, "it is not just sums and products")
        elif written.spans & protected or cancels_an_input(written.circuit, curve.field):
            leave(routine, "a protection may depend on its form")
        elif len(written.circuit.gates) > _MOST_GATES:
            leave(routine, f"it has over {_MOST_GATES} operations")
        elif len(written.circuit.gates) >= _FEWEST_GATES:
            declaration = _declaration_of(routine, curve)
            formulas.append(_formula(routine, declaration, written, curve.geometry))
    return formulas, remarks


def _formula(
    routine: t.Routine, declaration: s.Routine, written: FormulaCircuit, geometry: Geometry
) -> OptimisableFormula:
    freedoms = tuple(Freedom(tuple(each.items())) for each in free_scalings(routine, geometry))
    reduced = without_common_factors(written.circuit, geometry.field, freedoms)
    return OptimisableFormula(
        routine, declaration, written, freedoms, reduced, _point(routine, geometry)
    )


def _point(routine: t.Routine, geometry: Geometry) -> tuple[int, ...] | None:
    """Random inputs that meet what a formula assumes; None if the search may assume nothing."""
    has_points = any(isinstance(port.type, Point) for port in routine.inputs)
    # Points count as lying on the curve only if the formula has a contract. A formula without one
    # may be meant to test whether a point is on the curve.
    assumes = routine.requires or (has_points and routine.ensures)
    if geometry.field.size < _LARGE_FIELD or not assumes:
        return None
    sampler = InputSampler(structs.replace(routine, ensures=()), geometry)
    with suppress(Unsupported):
        for _ in range(_DRAWS):
            if instance := sampler.draw():
                values = tuple(instance.variables[port.name] for port in routine.inputs)
                return tuple(map(int, flatten(values)))
    return None
