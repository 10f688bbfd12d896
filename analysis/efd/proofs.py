"""Proves the text that `ucurve import` prints, and reports in the database's own terms."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from ...diagnostics import Source, Span, UserError, limits
from ...language import syntax as s
from ...language import tree as t
from ...language.geometry import Geometry
from ...language.parser import parse_file
from ...language.subjects import Subject, load_subjects
from ...language.types import BIT, GROUP
from ..contracts import Breach
from ..contracts.domains import Unsupported
from ..contracts.trials import Trials
from ..proving import Proof, prove_subject
from .costs import cost_of
from .reading import DatabaseFormula, DatabaseReader
from .translation import Translation, translate

Value = TypeVar("Value")
_NAME = re.compile(r"\w+(?:\.\w+)?")


class DatabaseProver:
    """Formulas of one system have the same declarations before them, which it checks once."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._reader = DatabaseReader()
        self._subjects: dict[tuple[str, str], Subject] = {}

    def prove(self, path: Path) -> Proof:
        try:
            with limits.room_for_nesting():
                return self._proof(self.formula(path), str(path))
        except UserError as error:
            return Proof(str(path), "unreadable", str(path), reason=str(error))

    def formula(self, path: Path) -> DatabaseFormula:
        """If its coordinates suit several shapes, it is read for the first on which it is right."""
        readings = self._reader.readings(path)
        for reading in readings if len(readings) > 1 else ():
            with suppress(UserError, Unsupported):
                trials = Trials(*self._subject(translate(reading)).generic())
                if not trials.at_random(1) and trials.passes:
                    return reading
        return readings[0]

    def _proof(self, formula: DatabaseFormula, file: str) -> Proof:
        translation = translate(formula)
        try:
            subject = self._subject(translation)
            checked = subject.generic()
        except UserError as error:
            raise translation.relocated(error) from None
        proof = prove_subject(subject, file, self._timeout)
        breach, adds = (
            proof.counterexample,
            formula.kind == "addition" and proof.verdict == "proved",
        )
        return replace(
            proof,
            formula=file,
            cost=cost_of(formula),
            doubles=_doubles(*checked) if adds else None,
            degenerate=[_renamed(zero, translation) for zero in proof.degenerate],
            reason=proof.reason and _reworded(proof.reason, translation),
            witness=None,
            counterexample=breach and _in_own_terms(breach, translation),
        )

    def _subject(self, translation: Translation) -> Subject:
        declarations, formula = translation.parts
        if (key := (declarations.text, translation.shape)) not in self._subjects:
            *_, self._subjects[key] = load_subjects(Source("", translation.text))
        [routine] = parse_file(formula)
        assert isinstance(routine, s.Routine)
        return replace(self._subjects[key], declaration=routine)


def _doubles(addition: t.Routine, geometry: Geometry) -> bool | None:
    """A proved addition is right wherever it is defined, so one pair of equal points decides."""
    span, points = addition.span, (t.Variable(p.span, p.type, p.name) for p in addition.inputs[:2])
    elements = tuple(t.Apply(span, GROUP, t.Operator.LIFT, (point,)) for point in points)
    equal = t.Apply(span, BIT, t.Operator.EQUAL, elements)
    trials = Trials(structs.replace(addition, requires=(equal, *addition.requires)), geometry)
    return False if trials.at_random(1) else bool(trials.passes) or None


def _in_own_terms(breach: Breach, translation: Translation) -> Breach:
    def keyed(values: Mapping[str, Value]) -> dict[str, Value]:
        return {_renamed(name, translation): value for name, value in values.items()}

    return replace(
        breach,
        span=_last_step(breach, translation),
        problem=_reworded(breach.problem, translation),
        wrong=[_renamed(name, translation) for name in breach.wrong],
        inputs=keyed(breach.inputs),
        outputs=keyed(breach.outputs),
        differences=keyed(breach.differences),
    )


def _last_step(breach: Breach, translation: Translation) -> Span:
    """That writes a wrong coordinate, or else a wrong point."""
    for starts in ([f"{n.upper()} =" for n in breach.differences], [f"{n}." for n in breach.wrong]):
        for line in reversed(translation.formula):
            if line.origin and line.text.lstrip().startswith(tuple(starts)):
                return line.origin
    return translation.origin(breach.span)


def _renamed(text: str, translation: Translation) -> str:
    return _NAME.sub(lambda name: translation.originals.get(name[0], name[0]), text)


def _reworded(message: str, translation: Translation) -> str:
    message = message.replace("`ensures ", "`")
    return re.sub("`.*?`", lambda quoted: _renamed(quoted[0], translation), message)
