"""The entry to the front end: takes what the user names, and gives checked programs.

It reads the source and all that it uses, chooses a curve, applies the `-D` settings, and checks the
wanted routines for that curve. What they do not reach is parsed, but never checked.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from .. import programs
from ..diagnostics import Source, Span, UserError, did_you_mean, limits, listed
from ..files import NO_OVERLAY, Overlay
from ..programs.curve_names import STANDARD_NAMES, prelude_name
from . import extensions
from . import syntax as s
from . import tree as t
from .curves import Curve, make_curve
from .interpreter import Interpreter, Outcome
from .modules import Loader, Module, prelude
from .parser import parse_expression
from .points import require_no_point_arithmetic
from .randomness import without_unread_randomness
from .types import INTEGER, leaves

USUAL_SHAPE = "weierstrass"


@dataclass(frozen=True)
class Program:
    """A program or a formula, checked for one curve."""

    routine: t.Routine
    """The routine as a machine runs it."""
    written: t.Routine
    """The routine as the source has it, with its contract.

    It differs from `routine` only over GF(p^2), where a machine works on pairs of coefficients; see
    `extensions.py`.
    """
    curve: Curve
    sources: list[Source]
    parameters: dict[str, str]
    """The text of each `param` that the program reads."""
    on_other_curves: Sequence[Callable[[], list["Program"]]]
    """For each built-in curve of this shape, a function that checks the same routines on it.

    `--any-curve` uses these to find the curves that can share one ROM.
    """
    uses: Mapping[tuple[Source, str], Source]
    """The file that each `use` of a path led to."""

    def run(self, inputs: Mapping[str, int], max_iterations: int = limits.OPERATIONS) -> Outcome:
        """Interprets the source. Over GF(p^2), each element is passed as its two coefficients."""
        field, written = self.curve.geometry.field, self.written
        with limits.room_for_nesting(written.span):
            job = self.as_written(written.inputs, inputs)
            outcome = Interpreter(field, max_iterations).run(written, job, field.size)
        return self.outcome_on_machine(outcome)

    def as_written(
        self, ports: Sequence[t.Parameter], values: Mapping[str, int]
    ) -> Mapping[str, int]:
        """Converts a machine's values for these ports of `written` to the source's own form."""
        extension = self.curve.extension
        return extensions.joined(ports, values, extension) if extension else values

    def on_machine(self, ports: Sequence[t.Parameter], values: Mapping[str, int]) -> dict[str, int]:
        """The inverse of `as_written`."""
        extension = self.curve.extension
        return extensions.split(ports, values, extension) if extension else dict(values)

    def outcome_on_machine(self, outcome: Outcome) -> Outcome:
        """An outcome of `written`, with its outputs as a machine gives them."""
        if outcome.status != "ok":
            return outcome
        return Outcome("ok", self.on_machine(self.written.outputs, outcome.outputs))


def load_programs(
    source: str | Path,
    curve: str | Path | None = None,
    programs: Sequence[str] = (),
    routines: Sequence[str] = (),
    parameters: Mapping[str, object] | None = None,
    overlay: Overlay = NO_OVERLAY,
) -> list[Program]:
    """Checks programs, and the formulas named in `routines`, for a machine to run.

    `source` is a path or a library module, and `curve` a name or a path. If nothing is named in
    `programs` or `routines`, the result has all the source's own programs.
    """
    with limits.room_for_nesting():
        loader = Loader(overlay=overlay)
        main = main_module(loader, str(source))
        if not programs and not routines:
            programs = _own_programs(main)
        wanted = [_declarations(main, name, is_program=True) for name in programs]
        wanted += [_declarations(main, name, is_program=False) for name in routines]
    return _checked(loader, main, wanted, curve, parameters, checked_routine)


def load_routine(
    source: str, curve: str | None, name: str | None, parameters: Mapping[str, object] | None
) -> Program:
    """Checks a program or a formula for the interpreter, which can run more than a machine can.

    Without a `name`, it takes the source's first program, or else its only formula.
    """
    with limits.room_for_nesting():
        loader = Loader()
        main = main_module(loader, source)
        routines = list(main.visible(s.Routine))
        name = name or _usual_routine(main)
        first = next((routine for routine in routines if routine.name.text == name), None)
        if not first:
            hint = did_you_mean(name, main.public_names(s.Routine))
            raise UserError(f"there is no program or formula `{name}`", hint=hint)
        wanted = [_declarations(main, name, first.is_program)]
    return _checked(loader, main, wanted, curve, parameters, _interpretable_routine)[0]


def _usual_routine(main: Module) -> str:
    """The name of the source's first program, or else of its only formula."""
    own = main.own(s.Routine)
    for routine in own:
        if routine.is_program:
            return routine.name.text
    names, start = (
        list(dict.fromkeys(routine.name.text for routine in own)),
        Span(main.source, 0, 0),
    )
    if not names:
        raise UserError("this source has no program or formula", start, "add one")
    if len(names) > 1:
        hint = f"choose one with --entry: {listed(names)}"
        raise UserError("this source has several formulas and no program", start, hint)
    return names[0]


def _checked(
    loader: Loader,
    main: Module,
    wanted: list[list[s.Routine]],
    curve: str | Path | None,
    parameters: Mapping[str, object] | None,
    check: Callable[[Module, list[s.Routine], Curve], t.Routine],
) -> list[Program]:
    """Chooses the curve, and checks the wanted routines for it.

    A routine may be declared several times, for different shapes. `wanted` has the list of those
    declarations for each routine, and `check` picks and checks the one that suits the curve.
    """
    with limits.room_for_nesting():
        if curve:
            declaration = named_curve(loader, main, str(curve), None)
        else:
            declaration = _default_curve(loader, main, wanted[0][0].domain)
        modules = loader.beginning_with(main)
        for module in modules:
            require_known_domains(module)
        settings = parameter_settings(modules, parameters or {})
    sources = [module.source for module in [*modules, *prelude()]]
    built_in = [curve for module in prelude() for curve in module.own(s.Curve)]

    def on(declaration: s.Curve) -> list[Program]:
        with limits.room_for_nesting(wanted[0][0].span):
            chosen = make_curve(declaration, modules, settings)
            checked = [check(main, candidates, chosen) for candidates in wanted]
            pairs = with_machine_forms(checked, chosen)
        context, shape = chosen.context, declaration.shape.text
        used = {name: value.span.text for name, value in sorted(context.parameters.items())}
        others = [partial(on, other) for other in built_in if other.shape.text == shape]
        return [
            Program(routine, written, chosen, sources, used, others, loader.uses)
            for routine, written in pairs
        ]

    return on(declaration)


def load_program(source: str | Path, curve: str | Path | None = None) -> Program:
    """The first program of a source."""
    return load_programs(source, curve)[0]


def load_curve(curve: str | Path, wanted_at: Span | None = None) -> Curve:
    """The built-in curve of that name, or the curve in the file at that path."""
    with limits.room_for_nesting():
        loader = Loader()
        declaration = named_curve(loader, prelude()[0], str(curve), wanted_at)
        return make_curve(declaration, loader.modules or prelude(), {})


def main_module(loader: Loader, source: str) -> Module:
    """Loads a file, or else the library module of that name."""
    library = programs.library_modules()
    if source.lower().endswith((".asm", ".psm")):
        raise UserError(f"{source} is assembly", hint="use `ucurve asm`")
    if source in library and not os.path.isfile(source):
        return loader.library(source)
    if os.path.exists(source) or not source.isidentifier():
        return loader.file(Path(source))
    hint = did_you_mean(source, library, "`ucurve list programs` shows the library")
    raise UserError(f"`{source}` is neither a file nor a library program", hint=hint)


def _own_programs(main: Module) -> list[str]:
    names = list(dict.fromkeys(r.name.text for r in main.own(s.Routine) if r.is_program))
    if not names:
        hint = "add one, such as: program main(x: field) -> (r: field) { r = x^2 }"
        if formulas := main.own(s.Routine):
            hint = f"to build a formula on its own, add --routine {formulas[-1].name.text}"
        raise UserError("this source has no `program` to build", Span(main.source, 0, 0), hint)
    return names


def _declarations(main: Module, name: str, is_program: bool) -> list[s.Routine]:
    """The declarations of a program or a formula: one, or one for each shape."""
    own, visible = main.own(s.Routine), list(main.visible(s.Routine))
    for routines in (own, visible):
        if found := [r for r in routines if r.is_program == is_program and r.name.text == name]:
            return found
    public = (r for r in visible if not r.name.text.startswith("_"))
    known = dict.fromkeys(r.name.text for r in public if r.is_program == is_program)
    hint = did_you_mean(name, known) if known else "this source has none"
    if any(routine.name.text == name for routine in visible):
        hint = "it is a formula; use --routine" if is_program else "it is a program; use --program"
    raise UserError(f"there is no {'program' if is_program else 'formula'} `{name}`", hint=hint)


def _interpretable_routine(main: Module, candidates: list[s.Routine], curve: Curve) -> t.Routine:
    name = candidates[0].name
    if not (node := main.find(s.Routine, name.text, curve.context.suits)):
        domains = listed(on.text for candidate in candidates for on in candidate.domain)
        message = f"`{name.text}` does not work on curve `{curve.name}` ({curve.shape})"
        raise UserError(message, name.span, f"it is written for {domains}; choose one with -c")
    return without_unread_randomness(curve.context.routine(node, node.name))


def checked_routine(main: Module, candidates: list[s.Routine], curve: Curve) -> t.Routine:
    """Checks the candidate that suits the curve, and refuses it if no machine can run it."""
    routine = _interpretable_routine(main, candidates, curve)
    for port in (*routine.inputs, *routine.outputs):
        if any(part == INTEGER for _, part in leaves(port.type)):
            hint = "give it one, as in scalar[256]"
            raise UserError("a routine's scalar needs a width", port.span, hint)
    require_no_point_arithmetic(routine)
    return routine


def with_machine_forms(
    routines: Sequence[t.Routine], curve: Curve
) -> list[tuple[t.Routine, t.Routine]]:
    """Each routine as a machine runs it, and as it is written."""
    lowered = routines
    if curve.extension:
        lowered = extensions.on_coefficients(routines, curve.context, curve.extension)
    return list(zip(lowered, routines, strict=True))


def _default_curve(loader: Loader, main: Module, domain: Sequence[s.Name]) -> s.Curve:
    """The curve to use if the user names none. `domain` has the names after the routine's `on`.

    That is the one curve of the user's sources that suits the domain, or else the shape's default.
    """
    require_known_domains(main)
    names = [name.text for name in domain]
    for scope in ([main], main.all_used):
        curves = [curve for module in scope for curve in module.own(s.Curve)]
        suitable = [c for c in curves if not names or {c.name.text, c.shape.text} & set(names)]
        if len(suitable) == 1:
            return suitable[0]
        if suitable:
            hint = f"choose one with -c: {listed(curve.name.text for curve in suitable)}"
            raise UserError("several curves suit the program", suitable[1].span, hint)
    name = names[0] if names else USUAL_SHAPE
    shape = main.find(s.Shape, name)
    wanted_at = None
    if shape:
        default = shape.property("default")
        if not isinstance(default, s.Name):
            hint = "declare one, or choose one with -c"
            raise UserError(f"shape `{name}` has no default curve", shape.span, hint)
        name, wanted_at = default.text, default.span
    # This name comes from a source, so a declaration wins even over a file that has the same name.
    return main.find(s.Curve, name) or named_curve(loader, main, name, wanted_at)


def named_curve(loader: Loader, main: Module, name: str, wanted_at: Span | None) -> s.Curve:
    """A curve of the user's sources, else a file, else a built-in curve by any of its names."""
    for spelling in (name, name.lower().replace("-", ""), prelude_name(name) or name):
        if curve := main.find(s.Curve, spelling):
            is_built_in = any(module.source is curve.span.source for module in prelude())
            if not (is_built_in and os.path.isfile(name)):
                return curve
    if not os.path.exists(name) and not Path(name).suffix:
        known = main.names(s.Curve)
        choices = f"choose from {listed(known)}, or give the path of a .uc file"
        hint = did_you_mean(name, chain(known, *STANDARD_NAMES.values()), choices)
        raise UserError(f"unknown curve `{name}`", wanted_at, hint)
    module = loader.file(Path(name), wanted_at)
    curves = module.own(s.Curve)
    if len(curves) != 1:
        span = curves[1].span if curves else Span(module.source, 0, 0)
        hint = "to choose among several, `use` the file and give -c the curve's name"
        raise UserError("a curve file must declare exactly one curve", span, hint)
    return curves[0]


def require_known_domains(module: Module) -> None:
    """Refuses a declaration that is `on` an unknown shape or curve."""
    known = {*module.names(s.Shape), *module.names(s.Curve)}
    for declaration in [*module.own(s.Routine), *module.own(s.Coordinates)]:
        for name in declaration.domain:
            if name.text not in known:
                hint = did_you_mean(name.text, known)
                raise UserError(f"unknown shape `{name.text}`", name.span, hint)


def parameter_settings(
    modules: Sequence[Module], given: Mapping[str, object]
) -> dict[str, s.Expression]:
    """Parses the values of `-D`, each of which must belong to a declared `param`."""
    declared = [c.name.text for module in modules for c in module.own(s.Constant) if c.is_parameter]
    for name in given:
        if name not in declared:
            hint = did_you_mean(name, declared) if declared else "the source declares no `param`"
            raise UserError(f"unknown parameter `{name}`", hint=hint)
    texts = parameter_texts(given).items()
    return {name: parse_expression(Source(f"-D {name}", text)) for name, text in texts}


def alternative_settings(program: Program) -> list[dict[str, str]]:
    """The values of `param`s to try, one set after another, if a program does not fit its target.

    `param w = 4 else 3 else 2` gives first w = 3, and then w = 2. All such parameters step
    together, and one whose values have run out keeps its last. A parameter that the user set is
    left alone.
    """
    context = program.curve.context
    unset = program.parameters.keys() - context.settings
    options: dict[str, list[str]] = {}
    for module in context.modules:
        for constant in module.own(s.Constant):
            if constant.alternatives and constant.name.text in unset:
                options[constant.name.text] = [value.span.text for value in constant.alternatives]
    attempts: list[dict[str, str]] = []
    for turn in range(max(map(len, options.values()), default=0)):
        attempt = {name: texts[min(turn, len(texts) - 1)] for name, texts in options.items()}
        if attempt not in attempts:
            attempts.append(attempt)
    return attempts


def parameter_texts(given: Mapping[str, object]) -> dict[str, str]:
    """The values as source text, with large integers in hexadecimal."""
    return {
        name: hex(value) if type(value) is int and value >= 1 << 64 else str(value)
        for name, value in given.items()
    }
