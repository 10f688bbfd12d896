"""Reads and checks a whole `.uc` file, where a build checks only what its programs reach."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .. import programs
from ..diagnostics import UserError, limits
from ..language import syntax as s
from ..language import tree as t
from ..language.curves import make_curve
from ..language.failures import UnsuitableCurve
from ..language.frontend import named_curve
from ..language.geometry import Geometry
from ..language.modules import Loader, Module
from ..language.subjects import Subject, subjects_of
from .project import Project


@dataclass(frozen=True, eq=False)
class CheckedRoutine:
    """A routine that has been checked without errors, and the curve that it was checked on."""

    subject: Subject
    curve: s.Curve
    routine: t.Routine
    geometry: Geometry


@dataclass
class CheckedFile:
    module: Module | None = None
    """The parsed file, or None if it or a file that it uses cannot be parsed."""
    routines: list[CheckedRoutine] = field(default_factory=list[CheckedRoutine])
    """The routines that have no errors, once for each shape that they are written for."""
    errors: list[UserError] = field(default_factory=list[UserError])


def parsed(path: Path, project: Project) -> Module:
    return Loader(overlay=project.unsaved).file(path)


def check_file(path: Path, project: Project) -> CheckedFile:
    checked, loader = CheckedFile(), Loader(overlay=project.unsaved)
    with limits.room_for_nesting():
        try:
            checked.module = main = loader.file(path)
            if path.resolve() in (file.resolve() for file in programs.prelude_files()):
                return checked  # the language gives its formulas names that no source has
            wanted = project.settings_for(path).curve
            preferred = named_curve(loader, main, wanted, None) if wanted else None
            for curve in main.own(s.Curve):
                make_curve(curve, loader.beginning_with(main), {})
            for subject in subjects_of(loader, main):
                try:
                    if routine := _on_a_suitable_curve(subject, preferred):
                        checked.routines.append(routine)
                except UserError as error:
                    checked.errors.append(error)
            checked.errors += _errors_of_constants(main, checked.routines)
        except UserError as error:
            checked.errors.append(error)
    return checked


def _on_a_suitable_curve(subject: Subject, preferred: s.Curve | None) -> CheckedRoutine | None:
    """Checks a routine on the first curve that meets its `requires`; None if there is no curve."""
    refusals: list[UserError] = []
    for curve in sorted(subject.curves, key=lambda curve: curve is not preferred):
        try:
            return CheckedRoutine(subject, curve, *subject.on(curve))
        except UnsuitableCurve as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    return None


def _errors_of_constants(main: Module, routines: list[CheckedRoutine]) -> Iterator[UserError]:
    """The errors of the constants that have no value on any of the curves of these routines."""
    geometries = list(dict.fromkeys(each.geometry for each in routines))
    for constant in main.own(s.Constant):
        errors: list[UserError] = []
        for geometry in geometries:
            try:
                geometry.context.constant(constant.name)
            except UserError as error:
                errors.append(error)
        if errors and len(errors) == len(geometries):
            yield errors[0]
