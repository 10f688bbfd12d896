"""The front half of the compiler: takes checked programs, and gives the IR of one ROM.

It lowers the programs, follows their secrets and bounds their integers, and describes the ports of
each entry. These steps can refuse a program. They run once, before any optimisation, so every level
refuses the same programs.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from ..diagnostics import UserError
from ..fields import Field
from ..isa import Port
from ..language import Program
from ..language import tree as t
from ..language.types import BIT, FIELD, Type, flatten, leaves, value_count
from . import operations
from .backend import Interface, Traits, ignore
from .deadcode import remove_dead_code
from .integers import legalise_integers
from .ir import Function
from .lowering import checks_inputs, lower
from .printing import ir_text
from .ranges import Interval
from .rejections import check_rejections
from .request import Request
from .residues.reduction import reduce_integers
from .secrecy import infer_secrecy


def analyse(
    programs: Sequence[Program], traits: Traits, request: Request
) -> tuple[Function, list[Interface]]:
    """Runs the passes `lower` and `integers`. Gives the IR, and the interface of each entry."""
    routines = [program.routine for program in programs]
    field = programs[0].curve.field
    unpinned = [interface_of(routine, field, traits, request) for routine in routines]
    interfaces = request.placement.pinned(unpinned, request.target)
    inputs = [port for interface in interfaces for port in interface.inputs]
    ranges = [Interval(0, port.loadable_count(field, traits.slot_bits) - 1) for port in inputs]

    def analysed(shares: bool) -> Function:
        main = lower(routines, field, traits, shares)
        pairs = zip(main.inputs, inputs, strict=True)
        secrets = infer_secrecy(main, [value for value, port in pairs if port.secret])
        check_rejections(main, secrets)
        # The text is made now, because `bounded` destroys its input. It is reported only
        # afterwards, so that the observer sees nothing of an attempt that fails.
        lowered = ir_text(main) if request.observe is not ignore else ""
        main = bounded(main, field, traits, ranges)
        request.observe("lower", lambda: lowered)
        request.observe("integers", partial(ir_text, main))
        return main

    if len(routines) > 1 and operations.CALL in traits.operations:
        # A shared subroutine is analysed for all its callers at once, which is less precise. If
        # that refuses the program, each entry gets a copy of its own.
        with suppress(UserError):
            return analysed(shares=True), interfaces
    return analysed(shares=False), interfaces


def bounded(main: Function, field: Field, traits: Traits, inputs: Sequence[Interval]) -> Function:
    """The pass `integers`, for inputs in these ranges."""
    main = remove_dead_code(main, keep_field_work=True)
    main = reduce_integers(main, field, traits, inputs)
    return legalise_integers(main, field, traits, inputs)


def interface_of(routine: t.Routine, field: Field, traits: Traits, request: Request) -> Interface:
    """The interface of an entry, before pinning. Every input of a formula counts as secret."""
    is_routine = not routine.is_program
    inputs = list(_ports(routine.inputs, field, traits, checks_inputs(routine, traits)))
    outputs = list(_ports(routine.outputs, field, traits, checked=False))
    if is_routine:
        inputs = [replace(port, secret=True) for port in inputs]
    return Interface(
        routine.name,
        routine.span,
        inputs,
        outputs,
        request.file_name,
        is_routine=is_routine,
        returns=is_routine and request.routines_return,
        wipes=routine.name in request.wiping,
    )


def _ports(
    parameters: tuple[t.Parameter, ...], field: Field, traits: Traits, checked: bool
) -> Iterator[Port]:
    """Yields a port for each simple part of the parameters, such as a point's coordinate."""
    slot_bits = traits.slot_bits
    for parameter in parameters:
        parts = list(leaves(parameter.type, parameter.name))
        defaults = [None] * len(parts) if parameter.default is None else flatten(parameter.default)
        for (name, type), default in zip(parts, defaults, strict=True):
            bits = (value_count(type, field.size) - 1).bit_length()
            if bits > slot_bits:
                message = f"`{name}` has {bits} bits, and a slot of {traits.name} holds {slot_bits}"
                raise UserError(message, parameter.span, "split it into narrower scalars")
            secret, random = parameter.secret, parameter.random
            port = Port(name, _kind_of(type), bits, None, "plain", secret, random, checked, default)
            yield replace(port, byte_order=parameter.byte_order)


def _kind_of(type: Type) -> Literal["field", "bit", "scalar"]:
    if type is FIELD:
        return "field"
    return "bit" if type is BIT else "scalar"
