"""The passes that all families share, and the choice of the back end that takes over."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from ..diagnostics import Source, UserError, limits
from ..fields import Field
from ..isa import CoprocessorTarget, KummerTarget, PicoblazeTarget, Port, Target
from ..isa.microecc.target import MicroeccTarget
from ..language import Curve, Program
from ..language import tree as t
from ..language.interpreter import value_count
from ..language.types import BIT, FIELD, flatten, leaves
from .backend import Backend, Compiled, Interface, LaneCrossing, Level, Observer, Traits, ignore
from .deadcode import remove_dead_code
from .integers import legalise_integers
from .ir import Function
from .kummer.backend import KummerBackend
from .kummer.schedule import Scheduling
from .lower import lower
from .microecc.backend import MicroeccBackend, Version
from .picoblaze.backend import CoprocessorBackend
from .placement import Placement
from .printing import ir_text
from .ranges import Range
from .secrecy import infer_secrecy
from .tree_survey import checks_inputs


def passes_for(target: Target) -> tuple[str, ...]:
    backends = {"microecc": MicroeccBackend, "kummer": KummerBackend}
    return ("lower", "integers", *backends.get(target.family, CoprocessorBackend).PASSES)


@dataclass(frozen=True)
class Request:
    """How to compile. `file_name` says what the assembly calls each source file."""

    target: Target
    level: Level
    file_name: Callable[[Source], str]
    scheduling: Scheduling
    placement: Placement
    routines_return: bool
    wipes: bool
    any_curve: bool
    observe: Observer = ignore


def compile_programs(programs: Sequence[Program], request: Request) -> Compiled:
    """One ROM, with an entry for each."""
    if request.routines_return and not all(program.routine.is_program for program in programs):
        request = _with_a_caller(request)
    with limits.deep_recursion():
        if request.any_curve:
            return _for_any_curve(programs, request)
        backend = _backend(programs[0].curve, request)

        def generate(traits: Traits) -> Compiled:
            return backend.generate(*_analysed(programs, traits, request), request.observe)

        try:
            return generate(backend.traits)
        except LaneCrossing as crossing:
            (reason,), compiled = crossing.diagnostics, generate(replace(backend.traits, lanes=1))
            message = f"{reason.message}, so all lanes run on one cluster"
            warning = replace(reason, message=message, severity="warning")
            return replace(compiled, warnings=[warning, *compiled.warnings])


def _with_a_caller(request: Request) -> Request:
    """The call of a routine takes a return level."""
    target, levels = request.target, request.placement.levels + 1
    if levels > target.return_levels:
        hint = "use --end stop" + ", or reserve fewer levels" * bool(request.placement.levels)
        raise UserError(f"{target.name} has no return level left to call a routine with", hint=hint)
    return replace(request, placement=replace(request.placement, levels=levels))


def _backend(curve: Curve, request: Request) -> Backend:
    target, field, span = request.target, curve.field, curve.field_span
    if isinstance(target, CoprocessorTarget):
        return CoprocessorBackend(target, field, span, request.level, request.placement)
    if isinstance(target, PicoblazeTarget):
        message = f"target {target.name} has no field arithmetic to compile for"
        hint = "it is a controller alone, for `ucurve asm`; picoblaze-d82 has a datapath"
        raise UserError(message, hint=hint)
    if isinstance(target, KummerTarget):
        return KummerBackend(
            target, field, span, request.level, request.placement, request.scheduling
        )
    return MicroeccBackend(target, field, span, request.level, request.placement)


def _for_any_curve(programs: Sequence[Program], request: Request) -> Compiled:
    """Whichever of the curves that it serves is asked for, the search is the same."""
    if not isinstance(target := request.target, MicroeccTarget):
        hint = "only the MicroECC family keeps its field in data memory"
        raise UserError(f"a program for {request.target.name} serves one curve", hint=hint)

    def version(programs: Sequence[Program], request: Request) -> tuple[MicroeccBackend, Version]:
        curve = programs[0].curve
        settings = request.level, request.placement, True
        backend = MicroeccBackend(target, curve.field, curve.field_span, *settings)
        return backend, backend.version(*_analysed(programs, backend.traits, request))

    (backend, own), curve = version(programs, request), programs[0].curve
    served, difference = list[tuple[Curve, Version]](), None
    for check in programs[0].on_other_curves:
        try:
            others = check()
            _, other = version(others, replace(request, observe=ignore))
        except UserError:
            continue  # the source or the target does not take that curve
        if span := backend.difference(own, other):
            difference = difference or (span, others[0].curve.name)
        else:
            is_own = others[0].curve.numbers == curve.numbers
            served.append((curve, own) if is_own else (others[0].curve, other))
    served.sort(key=lambda pair: -pair[0].field.size)
    served += [(curve, own)] * all(version is not own for _, version in served)
    if len(served) == 1:
        span, name = difference or (programs[0].routine.span, None)
        why = f"this compiles differently for `{name}`" if name else "no built-in curve suits it"
        hint = "leave out --any-curve, or let the code depend on the curve's constants alone"
        raise UserError(
            f"the program cannot serve a curve beside `{curve.name}`: {why}", span, hint
        )
    index = next(number for number, (_, version) in enumerate(served) if version is own)
    compiled = backend.generate_for_all([version for _, version in served], index, request.observe)
    return replace(compiled, curves=[curve.name for curve, _ in reversed(served)])


def _analysed(
    programs: Sequence[Program], traits: Traits, request: Request
) -> tuple[Function, list[Interface]]:
    """The passes that can refuse a program. They run once, so every level refuses the same."""
    routines, field = [program.routine for program in programs], programs[0].curve.field
    unpinned = [_interface(routine, field, traits, request) for routine in routines]
    interfaces = request.placement.pinned(unpinned, request.target)
    inputs = [port for interface in interfaces for port in interface.inputs]
    ranges = [Range(0, port.loadable_count(field, traits.slot_bits) - 1) for port in inputs]

    def analysed(shares: bool) -> Function:
        main = lower(routines, field, traits, shares)
        pairs = zip(main.inputs, inputs, strict=True)
        infer_secrecy(main, [value for value, port in pairs if port.secret])
        lowered = ir_text(main) if request.observe is not ignore else ""
        main = legalise_integers(remove_dead_code(main, True), field, traits, ranges)
        request.observe("lower", lambda: lowered)
        request.observe("integers", partial(ir_text, main))
        return main

    if len(routines) > 1 and traits.can_branch:
        with suppress(UserError):  # a subroutine is analysed for all its callers at once
            return analysed(shares=True), interfaces
    return analysed(shares=False), interfaces


def _interface(routine: t.Routine, field: Field, traits: Traits, request: Request) -> Interface:
    """Every input of a formula counts as secret."""
    inputs = list(_ports(routine.inputs, field, traits, checks_inputs(routine, traits)))
    outputs = list(_ports(routine.outputs, field, traits, checked=False))
    if is_routine := not routine.is_program:
        inputs = [replace(port, secret=True) for port in inputs]
    wipes = (request.wipes or routine.wipes) and any(port.secret for port in inputs)
    flags = is_routine, is_routine and request.routines_return, wipes
    return Interface(routine.name, routine.span, inputs, outputs, request.file_name, *flags)


def _ports(
    parameters: tuple[t.Parameter, ...], field: Field, traits: Traits, checked: bool
) -> Iterator[Port]:
    slot_bits = traits.slot_bits
    for parameter in parameters:
        parts = list(leaves(parameter.type, parameter.name))
        defaults = [None] * len(parts) if parameter.default is None else flatten(parameter.default)
        for (name, type), default in zip(parts, defaults, strict=True):
            bits = (value_count(type, field.size) - 1).bit_length()
            if bits > slot_bits:
                message = f"`{name}` has {bits} bits, and a slot of {traits.name} holds {slot_bits}"
                raise UserError(message, parameter.span, "split it into narrower scalars")
            kind = "field" if type is FIELD else "bit" if type is BIT else "scalar"
            secret, random = parameter.secret, parameter.random
            yield Port(name, kind, bits, None, "plain", secret, random, checked, default)
