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
    """Proves formulas of the database.

    The formulas of one coordinate system share their declarations, which are checked only once.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._reader = DatabaseReader()
        self._subjects: dict[tuple[str, str], Subject] = {}

    def prove(self, path: Path) -> Proof:
        try:
            with limits.room_for_nesting(Source(str(path), "").whole()):
                return self._proof(self.formula(path), str(path))
        except UserError as error:
            return Proof(str(path), "unreadable", str(path), reason=str(error))

    def formula(self, path: Path) -> DatabaseFormula:
        """Reads a formula.

        If its coordinates suit several shapes, the first on which it passes a test is taken.
        """
        readings = self._reader.readings(path)
        if len(readings) == 1:
            return readings[0]
        for reading in readings:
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
        breach = proof.counterexample
        is_proved_addition = formula.kind == "addition" and proof.verdict == "proved"
        return replace(
            proof,
            formula=file,
            cost=cost_of(formula),
            doubles=_doubles(*checked) if is_proved_addition else None,
            degenerate=[_renamed(zero, translation) for zero in proof.degenerate],
            reason=proof.reason and _reworded(proof.reason, translation),
            witness=None,
            counterexample=breach and _in_own_terms(breach, translation),
        )

    def _subject(self, translation: Translation) -> Subject:
        """The translated formula as the prover takes it.

        The first formula with these declarations is loaded whole. For a later one, only the formula
        is parsed, and it takes the place of the first in a copy of that subject.
        """
        declarations, formula = translation.parts
        key = declarations.text, translation.shape
        if key not in self._subjects:
            *_, last = load_subjects(Source("", translation.text))
            self._subjects[key] = last
        [routine] = parse_file(formula)
        assert isinstance(routine, s.Routine)
        return replace(self._subjects[key], declaration=routine)


def _doubles(addition: t.Routine, geometry: Geometry) -> bool | None:
    """Whether a proved addition formula also works when its two inputs are the same point.

    The formula is right wherever it is defined, so one test on a pair of equal points decides. The
    result is None if no such pair was found.
    """
    span = addition.span
    points = (t.Variable(p.span, p.type, p.name) for p in addition.inputs[:2])
    elements = tuple(t.Apply(span, GROUP, t.Operator.LIFT, (point,)) for point in points)
    equal = t.Apply(span, BIT, t.Operator.EQUAL, elements)
    trials = Trials(structs.replace(addition, requires=(equal, *addition.requires)), geometry)
    if trials.at_random(1):
        return False
    return True if trials.passes else None


def _in_own_terms(breach: Breach, translation: Translation) -> Breach:
    """The counterexample with the database's names, and with its place in the database's file."""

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
    """The database's line to blame for a counterexample.

    That is the last step that assigns a wrong coordinate. If there is none, it is the last step
    that assigns any coordinate of a wrong point.
    """
    coordinates = tuple(f"{name.upper()} =" for name in breach.differences)
    points = tuple(f"{name}." for name in breach.wrong)
    for prefixes in (coordinates, points):
        for line in reversed(translation.formula):
            if line.origin and line.text.lstrip().startswith(prefixes):
                return line.origin
    return translation.origin(breach.span)


def _renamed(text: str, translation: Translation) -> str:
    """The text with the database's name in place of each translated one."""
    return _NAME.sub(lambda name: translation.originals.get(name[0], name[0]), text)


def _reworded(message: str, translation: Translation) -> str:
    """The prover's message with the database's names in its quotations, and without `ensures`."""
    message = message.replace("`ensures ", "`")
    return re.sub("`.*?`", lambda quoted: _renamed(quoted[0], translation), message)
