"""The passes that all families share, and the choice of the back end that takes over."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..diagnostics import Source, UserError, limits
from ..fields import Field
from ..isa import CoprocessorTarget, KummerTarget, PicoblazeTarget, Port, Target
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
from .microecc.backend import MicroeccBackend
from .picoblaze.backend import CoprocessorBackend
from .printing import ir_text
from .ranges import Range
from .secrecy import infer_secrecy


def passes_for(target: Target) -> tuple[str, ...]:
    backends = {"microecc": MicroeccBackend, "kummer": KummerBackend}
    return ("lower", "integers", *backends.get(target.family, CoprocessorBackend).PASSES)


def compile_programs(
    programs: Sequence[Program],
    target: Target,
    level: Level,
    file_name: Callable[[Source], str],
    scheduling: Scheduling,
    observe: Observer | None = None,
) -> Compiled:
    """One ROM, with an entry for each. `file_name` says what the assembly calls a source file."""
    routines, curve = [program.routine for program in programs], programs[0].curve
    backend = _backend(target, curve, level, scheduling)
    traits = backend.traits
    interfaces = [_interface(routine, curve.field, traits, file_name) for routine in routines]
    inputs = [port for interface in interfaces for port in interface.inputs]

    def generate(traits: Traits) -> Compiled:
        main = _analysed(routines, curve.field, traits, inputs, observe or ignore)
        return backend.generate(main, interfaces, observe or ignore)

    with limits.deep_recursion():
        try:
            return generate(traits)
        except LaneCrossing as crossing:
            (reason,), compiled = crossing.diagnostics, generate(replace(traits, lanes=1))
            message = f"{reason.message}, so all lanes run on one cluster"
            warning = replace(reason, message=message, severity="warning")
            return replace(compiled, warnings=[warning, *compiled.warnings])


def _backend(target: Target, curve: Curve, level: Level, scheduling: Scheduling) -> Backend:
    if isinstance(target, CoprocessorTarget):
        return CoprocessorBackend(target, curve.field, curve.field_span, level)
    if isinstance(target, PicoblazeTarget):
        message = f"target {target.name} has no field arithmetic to compile for"
        hint = "it is a controller alone, for `ucurve asm`; picoblaze-d82 has a datapath"
        raise UserError(message, hint=hint)
    if isinstance(target, KummerTarget):
        return KummerBackend(target, curve.field, curve.field_span, level, scheduling)
    return MicroeccBackend(target, curve.field, curve.field_span, level)


def _analysed(
    routines: list[t.Routine], field: Field, traits: Traits, inputs: list[Port], observe: Observer
) -> Function:
    """The passes that can refuse a program. They run once, so every level refuses the same."""
    main = lower(routines, field, traits)
    pairs = list(zip(main.inputs, inputs, strict=True))
    infer_secrecy(main, [value for value, port in pairs if port.secret])
    observe("lower", partial(ir_text, main))
    ranges = [Range(0, port.loadable_count(field, traits.slot_bits) - 1) for port in inputs]
    main = legalise_integers(remove_dead_code(main, keep_field_work=True), field, traits, ranges)
    observe("integers", partial(ir_text, main))
    return main


def _interface(
    routine: t.Routine, field: Field, traits: Traits, file_name: Callable[[Source], str]
) -> Interface:
    inputs = list(_ports(routine.inputs, field, traits, routine.rejects and traits.can_branch))
    outputs = list(_ports(routine.outputs, field, traits, checked=False))
    return Interface(routine.name, routine.span, inputs, outputs, file_name)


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
