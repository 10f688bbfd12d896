"""Gives a verdict on each formula of a source: first by tests, and then by a proof."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

from msgspec import structs

from ...diagnostics import Source, UserError, limits, plural
from ...language import tree as t
from ...language.geometry import Geometry
from ...language.subjects import Checked, Subject, load_subjects
from ...language.types import FIELD
from ..contracts import Breach, ContractTest, SourceRunner
from ..contracts.domains import Unsupported
from ..contracts.sampling import integer_cases
from ..contracts.trials import Trials
from .costs import cost_of
from .residues import in_its_own_field

if TYPE_CHECKING:
    from .identities import Reservations

Verdict = Literal["proved", "refuted", "unknown", "unreadable", "tested", "skipped"]
_FEW_INPUTS, _MANY_INPUTS = 2, 24
"""How many random inputs are tried before a proof, and at most where there is no proof."""
_SCALAR_EDGES, _ELEMENT_EDGES = 5, 60
"""How many inputs are tried with edge values for their scalars, and for their elements."""
_ENOUGH_WORK = 2_000
"""The budget, in rounds and calls, for further tests of what cannot be proved."""
_NO_INPUT = "no input was found that meets its `requires` and is not rejected"

Progress = Callable[[str, int, int], object]
"""A callback that is told what is being tested, how many jobs are done, and of how many."""


@dataclass(frozen=True)
class Proof:
    """The verdict on one formula or program, with its evidence.

    `tested` is for what depends on a long scalar, and `skipped` for what has no `ensures`.
    """

    formula: str
    """The routine's name, or the file's if none of it can be read."""
    verdict: Verdict
    file: str
    on: str | None = None
    """The name of the shape, if the verdict is for all its curves; else the name of the curve."""
    cost: dict[str, int] | None = None
    degenerate: list[str] = field(default_factory=list[str])
    """Polynomials in the inputs. The proof says nothing of inputs at which one is zero."""
    reason: str | None = None
    """Why the formula is not proved; or, if it is, what else the proof leaves out."""
    counterexample: Breach | None = None
    witness: Breach | None = None
    """A counterexample on a curve that has a name, so that `ucurve eval` can show it."""
    doubles: bool | None = None
    """Whether an addition of the Explicit-Formulas Database is also right for equal points."""


def prove_source(
    source: str | Source, timeout: float, progress: Progress | None = None
) -> Iterator[Proof]:
    """The verdict on each routine of a source, which is a path, a library module or a text.

    Each routine gets `timeout` seconds.
    """
    name = source.name if isinstance(source, Source) else source
    try:
        with limits.room_for_nesting():
            subjects = list(load_subjects(source))
    except UserError as error:
        yield Proof(name, "unreadable", name, reason=str(error))
        return
    for subject in subjects:
        yield prove_subject(subject, name, timeout, progress)


def prove_subject(
    subject: Subject, file: str, timeout: float, progress: Progress | None = None
) -> Proof:
    """The verdict on one routine of the named file, within `timeout` seconds."""
    with limits.room_for_nesting(subject.declaration.span):
        return _Attempt(subject, file, timeout, progress or (lambda *_: None)).result()


class _Attempt:
    """The tests and the proof of one routine, under one deadline."""

    def __init__(self, subject: Subject, file: str, timeout: float, progress: Progress) -> None:
        self._subject = subject
        self._progress = progress
        self._proof = Proof(subject.declaration.name.text, "unknown", file, subject.domain)
        self._timeout = timeout
        self._deadline = monotonic() + timeout

    def result(self) -> Proof:
        try:
            contract = self._subject.declaration.contract
            if not (contract.ensures or contract.accepts):
                return self._with("skipped", reason="it has no `ensures`")
            routine, geometry = self._checked()
            self._proof = replace(self._proof, on=geometry.name)
            if routine.is_program and (verdict := self._on_the_usual_jobs(routine, geometry)):
                return verdict
            routine, geometry = in_its_own_field(routine, geometry)
            if _depends_on_scalar(routine):
                return self._tested(routine, geometry)
            return self._proved(routine, geometry)
        except UserError as error:
            return self._with("unreadable", reason=str(error))
        except Unsupported as reason:
            return self._with("unknown", reason=str(reason))

    def _checked(self) -> Checked:
        """The type-checked routine and its geometry.

        The generic curve is preferred. A concrete curve is used if the routine names one, does not
        check on the generic curve, or can only be tested.
        """
        subject = self._subject
        if subject.names_curve and (concrete := subject.concrete()):
            return concrete
        try:
            generic = subject.generic()
        except UserError:
            if concrete := subject.concrete():
                return concrete
            raise
        routine, _ = generic
        if _depends_on_scalar(routine) and (concrete := subject.concrete()):
            return concrete
        return generic

    def _on_the_usual_jobs(self, routine: t.Routine, geometry: Geometry) -> Proof | None:
        """Tests a program on the same jobs as `build` does.

        Gives None if the program passes and may still be provable, or if it has no concrete curve.
        """
        concrete = None if geometry.is_generic else (routine, geometry)
        with suppress(UserError):  # no curve suits it
            concrete = concrete or self._subject.concrete()
        if not concrete:
            return None
        test, remark = ContractTest(*concrete), ""
        try:
            if breach := test.first_breach(SourceRunner(*concrete), self._report):
                return replace(self._refuted(breach), on=concrete[1].name)
        except Unsupported as time_limit:
            if not test.passes:
                raise
            remark = f", until {time_limit}"
        if not _depends_on_scalar(in_its_own_field(routine, geometry)[0]):
            return None
        if not test.passes:
            raise Unsupported(test.obstacle or _NO_INPUT)
        return self._only_tested(routine, test.passes, remark)

    def _report(self, done: int, jobs: int) -> None:
        self._progress(f"testing {self._proof.formula}", done, jobs)
        if done:
            self._check_deadline()

    def _tested(self, routine: t.Routine, geometry: Geometry) -> Proof:
        """The verdict on a routine that can only be tested."""
        trials = Trials(routine, geometry, check_deadline=self._check_deadline)
        breach = trials.at_random(_FEW_INPUTS) or _more_trials(trials)
        # A formula may fail on degenerate inputs, but a program may not.
        excuses = not routine.is_program
        if breach := breach or trials.at_edges(_SCALAR_EDGES, excuses, odd_scalars=True):
            return self._refuted(breach)
        _require_passes(trials)
        return self._only_tested(routine, trials.passes)

    def _only_tested(self, routine: t.Routine, passes: int, remark: str = "") -> Proof:
        cause = "a scalar" if integer_cases(routine) is None else "the number of an element"
        reason = f"it depends on {cause}; {plural(passes, 'input')} passed{remark}"
        return self._with("tested", reason=reason)

    def _proved(self, routine: t.Routine, geometry: Geometry) -> Proof:
        """The verdict of an attempt at a proof.

        A branch on the parameters, as in `if a == 0`, adds a case with one more `requires`.
        """
        degenerate: list[str] = []
        notes: list[str] = []
        cases = [routine]
        for case in cases:  # the list grows while it is read
            trials = Trials(case, geometry, check_deadline=self._check_deadline)
            breach = trials.at_random(_FEW_INPUTS)
            if case is routine and trials.example:
                self._proof = replace(self._proof, cost=cost_of(case, geometry, trials.example))
            if breach:
                return self._refuted(breach)
            # A branch that no curve over the field of the tests takes still needs its proof.
            if case is routine or trials.example:
                _require_passes(trials)
            try:
                reservations = self._establish(case, geometry, may_be_empty=not trials.example)
            except Unsupported as reason:
                self._check_deadline()
                if breach := _more_trials(trials):
                    return self._refuted(breach)
                if trials.passes:
                    raise
                raise _open_case(case.requires[-1], "no input was found, and no proof") from reason
            if breach := _try_branches(trials, reservations.branches):
                return self._refuted(breach)
            degenerate += reservations.degenerate
            notes += _notes(reservations)
            for equation in dict.fromkeys(reservations.special_curves):
                if equation in case.requires:
                    raise _open_case(equation, "the parameters could not be solved for")
                cases.append(structs.replace(case, requires=(*case.requires, equation)))
        reason = "; ".join(dict.fromkeys(notes)) or None
        return self._with("proved", degenerate=list(dict.fromkeys(degenerate)), reason=reason)

    def _establish(
        self, routine: t.Routine, geometry: Geometry, may_be_empty: bool
    ) -> Reservations:
        started = monotonic()
        from .identities import establish  # sympy is slow to import, and a wrong formula needs none

        self._deadline += monotonic() - started
        return establish(
            routine, geometry, integer_cases(routine) or (), self._check_deadline, may_be_empty
        )

    def _check_deadline(self) -> None:
        if monotonic() >= self._deadline:
            raise Unsupported(f"the time limit of {self._timeout:g} s was reached")

    def _refuted(self, breach: Breach) -> Proof:
        witness = self._on_a_named_curve(breach)
        return self._with("refuted", reason=breach.problem, counterexample=breach, witness=witness)

    def _on_a_named_curve(self, breach: Breach) -> Breach | None:
        """A counterexample on one of the source's curves: this one if it is, or else a new one."""
        if any(curve.name.text == breach.curve for curve in self._subject.curves):
            return breach
        for curve in self._subject.curves:
            with suppress(UserError, Unsupported):
                trials = Trials(*self._subject.on(curve), check_deadline=self._check_deadline)
                if witness := trials.at_random(_FEW_INPUTS):
                    return witness
        return None

    def _with(self, verdict: Verdict, **more: Any) -> Proof:
        return replace(self._proof, verdict=verdict, **more)


def _depends_on_scalar(routine: t.Routine) -> bool:
    """Whether a routine is beyond a proof by identities.

    That holds if the routine takes a scalar with many values, has an `accepts`, or reads a field
    element as an integer or by its coefficients. For example, a square root at run time reads its
    two roots as integers, to choose the smaller.
    """
    if integer_cases(routine) is None or routine.accepts:
        return True
    called = t.called_at_run_time(routine)
    of_the_language = [each.body for each in called if each.name.startswith("_")]
    for node in t.descendants([routine.ensures, of_the_language]):
        if not isinstance(node, t.Apply):
            continue
        if node.operator is t.Operator.CONVERT and node.operands[0].type is FIELD:
            return True
    nodes = t.descendants([routine.ensures, *(each.body for each in called)])
    return any(isinstance(n, t.Apply) and n.operator is t.Operator.COEFFICIENT for n in nodes)


def _open_case(equation: t.Expression, problem: str) -> Unsupported:
    """The error for a branch on the curve's parameters that could not be proved."""
    return Unsupported(f"for the branch on `{equation.span.one_line}`, {problem}")


def _notes(reservations: Reservations) -> Iterator[str]:
    if reservations.branches:
        yield "only the generic path is proved; special inputs are tested"
    for name in reservations.infinite:
        yield f"`{name}` is at infinity for generic inputs, so a claim on it may be only 0 == 0"


def _more_trials(trials: Trials) -> Breach | None:
    """Tries as many more random inputs as the budget of work allows."""
    affordable = _ENOUGH_WORK * trials.passes // (trials.work + 1)
    count = min(_MANY_INPUTS, affordable) - trials.passes
    return trials.at_random(count) if count > 0 else None


def _try_branches(trials: Trials, comparisons: Sequence[t.Apply]) -> Breach | None:
    """Tests the branches that the proof has left out, with inputs aimed at their comparisons."""
    for comparison in dict.fromkeys(comparisons):
        if breach := trials.at_edges(_MANY_INPUTS // 2, aim=comparison):
            return breach
    return trials.at_edges(_ELEMENT_EDGES, odd_elements=True) if comparisons else None


def _require_passes(trials: Trials) -> None:
    if not trials.passes:
        raise Unsupported(_NO_INPUT)
