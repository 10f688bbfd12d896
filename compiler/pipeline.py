"""The way into the compiler: chooses the back end, and hands it the analysed entries.

Two failures get a second attempt here. A product of scalars is tried with the field's instructions,
and a program whose lanes cross is tried on a single lane.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..diagnostics import UserError, limits
from ..isa import FixedControlTarget, Target
from ..isa.engines import has_part, part_for
from ..language import Curve, Program
from .backend import Backend, Compiled, LaneCrossing, ScalarProduct, Traits
from .entries import analyse
from .overflow import Overflow
from .request import Request
from .residues.choice import second_modulus_for


def passes_for(target: Target) -> tuple[str, ...]:
    """The names of the passes that run for a target, in order, as `--dump` takes them."""
    return ("lower", "integers", *_backend_class(target).PASSES)


def traits_for(target: Target, curve: Curve) -> Traits:
    """What the target can do in the curve's field, with nothing reserved."""
    return _backend_class(target)(target, curve, Request(target)).traits


def compile_programs(programs: Sequence[Program], request: Request) -> Compiled:
    """Compiles one ROM, with an entry for each program."""
    if request.routines_return and not all(program.routine.is_program for program in programs):
        request = _with_a_caller(request)
    try:
        return _compiled(programs, request)
    except ScalarProduct:
        with suppress(UserError):  # if this fails too, the first error says more
            return _compiled(programs, replace(request, counts_in_field=True))
        raise
    except Overflow as error:
        notes = _ways_to_shrink(programs, request)
        error.diagnostics = [replace(d, notes=(*d.notes, *notes)) for d in error.diagnostics]
        raise


def _ways_to_shrink(programs: Sequence[Program], request: Request) -> list[str]:
    """Notes on the options that would make a ROM smaller."""
    notes: list[str] = []
    if len(programs) > 1:
        notes.append(f"the ROM has {len(programs)} entries; --program NAME builds one alone")
    if request.wiping:
        notes.append(
            "wiping takes a word or two for each slot in use; --no-wipe leaves the secrets"
        )
    return notes


def _compiled(programs: Sequence[Program], request: Request) -> Compiled:
    target, curve = request.target, programs[0].curve
    with limits.room_for_nesting(programs[0].routine.span):
        if request.any_curve:
            from .any_curve import compile_for_any_curve  # it loads the sequential back end

            return compile_for_any_curve(programs, request)
        if isinstance(target, FixedControlTarget):
            return _backend_class(target)(target, curve, request).compile(programs)
        request = replace(request, second_modulus=second_modulus_for(programs, target))
        return _generated(_backend_class(target)(target, curve, request), programs, request)


def _generated(backend: Backend, programs: Sequence[Program], request: Request) -> Compiled:
    """Analyses the programs and generates their code, on a single lane if their lanes cross."""

    def generate(traits: Traits) -> Compiled:
        main, interfaces = analyse(programs, traits, request)
        return backend.generate(main, interfaces, request.observe)

    try:
        return generate(backend.traits)
    except LaneCrossing as crossing:
        (reason,) = crossing.diagnostics
        compiled = generate(replace(backend.traits, lanes=1))
        message = f"{reason.message}, so all lanes run on one cluster"
        warning = replace(reason, message=message, severity="warning")
        return replace(compiled, warnings=[warning, *compiled.warnings])


def _with_a_caller(request: Request) -> Request:
    """The request with one more return level reserved, for the call of a routine."""
    target, levels = request.target, request.placement.levels + 1
    if levels > target.return_levels:
        hint = "use --end stop"
        if request.placement.levels:
            hint += ", or reserve fewer levels"
        raise UserError(f"{target.name} has no return level left to call a routine with", hint=hint)
    return replace(request, placement=replace(request.placement, levels=levels))


def _backend_class(target: Target) -> Any:
    if not has_part(target, "backend"):
        message = f"target {target.name} has no field arithmetic to compile for"
        hint = "it is a controller alone, for `ucurve asm`; picoblaze-d82 has a datapath"
        raise UserError(message, hint=hint)
    return part_for(target, "backend")
