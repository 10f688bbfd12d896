"""Lists what there is to prove in a source.

A *subject* is a routine together with one shape or curve that it is written for. A routine that is
`on` two shapes gives two subjects.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ..diagnostics import Source, UserError
from . import syntax as s
from . import tree as t
from .context import Settings
from .curves import make_curve, shape_named
from .frontend import USUAL_SHAPE, Program, main_module, require_known_domains
from .generic import generic_geometry
from .geometry import Geometry
from .modules import Loader, Module
from .parser import parse_file

Checked = tuple[t.Routine, Geometry]


@dataclass(frozen=True)
class Subject:
    """A routine for one shape or curve, which can be checked generically or on a curve."""

    declaration: s.Routine
    shape: s.Shape
    curves: list[s.Curve]
    """The curves to try: the one that the routine is written for, or else those of its shape.

    The user's own curves come first, and the shape's default before the other built-in ones.
    """
    domain: str
    """The name of the shape or the curve that the routine is taken to be written for."""
    _geometry: Callable[[s.Shape | s.Curve], Geometry]

    @property
    def names_curve(self) -> bool:
        """Whether the routine is written for one curve, and not for a shape."""
        return self.domain != self.shape.name.text

    def generic(self) -> Checked:
        """The routine, checked on the generic curve of its shape."""
        return self.on(self.shape)

    def concrete(self) -> Checked | None:
        """The routine, checked on the first curve that takes it; None if the shape has no curve."""
        errors: list[UserError] = []
        for curve in self.curves:
            try:
                return self.on(curve)
            except UserError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return None

    def on(self, where: s.Shape | s.Curve) -> Checked:
        geometry = self._geometry(where)
        return geometry.routine(self.declaration), geometry


def load_subjects(source: str | Source) -> Iterator[Subject]:
    """The subjects of a path, a library module or a text. Each is checked only on demand."""
    loader = Loader()
    main = _parsed(source, loader) if isinstance(source, Source) else main_module(loader, source)
    yield from subjects_of(loader, main)


def subjects_of(loader: Loader, main: Module) -> Iterator[Subject]:
    """The subjects of the module `main`, which the loader has read."""
    modules = loader.beginning_with(main)
    for module in modules:
        require_known_domains(module)
    geometry = _geometries(modules, {})
    own_curves = [curve for module in modules for curve in module.own(s.Curve)]
    anywhere = [curve.shape.text for curve in own_curves] or [USUAL_SHAPE]
    for routine in main.own(s.Routine):
        for domain in dict.fromkeys([name.text for name in routine.domain] or anywhere):
            curve = None if main.find(s.Shape, domain) else main.find(s.Curve, domain)
            shape = shape_named(main, curve.shape if curve else s.Name(routine.span, domain))
            curves = [curve] if curve else _curves_of(shape, main, own_curves)
            yield Subject(routine, shape, curves, domain, geometry)


def subjects_reached(programs: Sequence[Program]) -> Iterator[Subject]:
    """The programs of one build and the formulas that they call, with that build's parameters."""
    curve = programs[0].curve
    context = curve.context
    geometry = _geometries(context.modules, context.settings)
    for span in dict.fromkeys(r.span for each in programs for r in t.reached(each.written)):
        if (module := context.module_at(span)) in module.prelude:
            continue  # an operation of the language
        routine = next(r for r in module.own(s.Routine) if r.span == span)
        domain = curve.name if any(on.text == curve.name for on in routine.domain) else curve.shape
        yield Subject(routine, context.shape, [curve.declaration], domain, geometry)


def _geometries(
    modules: Sequence[Module], settings: Settings
) -> Callable[[s.Shape | s.Curve], Geometry]:
    @cache
    def geometry(where: s.Shape | s.Curve) -> Geometry:
        if isinstance(where, s.Shape):
            return generic_geometry(where, modules, settings)
        return make_curve(where, modules, settings).geometry

    return geometry


def _curves_of(shape: s.Shape, main: Module, own: list[s.Curve]) -> list[s.Curve]:
    """The curves of a shape: the user's `own` first, and the shape's default before the others."""
    default = shape.property("default")
    usual = default.span.text if default else None
    curves = [curve for curve in main.visible(s.Curve) if curve.shape.text == shape.name.text]
    if main.find(s.Shape, shape.name.text) in main.own(s.Shape):  # it may hide a built-in one
        curves = [curve for curve in curves if curve in own]
    return sorted(curves, key=lambda curve: (curve not in own, curve.name.text != usual))


def _parsed(source: Source, loader: Loader) -> Module:
    """The module of a text that is in no file, and so can use only the library."""
    items = parse_file(source)
    uses = [loader.library(item.name, item.span) for item in items if isinstance(item, s.Use)]
    declarations = [item for item in items if not isinstance(item, s.Use)]
    return Module(source, declarations, uses, loader.prelude)
