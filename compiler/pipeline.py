"""The way into the compiler: chooses the back end, and hands it the entries."""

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
    return ("lower", "integers", *_backend_class(target).PASSES)


def traits_for(target: Target, curve: Curve) -> Traits:
    """What the target can do in the curve's field, with nothing reserved."""
    return _backend_class(target)(target, curve, Request(target)).traits


def compile_programs(programs: Sequence[Program], request: Request) -> Compiled:
    """One ROM, with an entry for each."""
    if request.routines_return and not all(program.routine.is_program for program in programs):
        request = _with_a_caller(request)
    try:
        return _compiled(programs, request)
    except ScalarProduct:
        with suppress(UserError):
            return _compiled(programs, replace(request, counts_in_field=True))
        raise
    except Overflow as error:
        notes: list[str] = []
        if len(programs) > 1:
            notes.append(f"the ROM has {len(programs)} entries; --program NAME builds one alone")
        if request.wiping:
            notes.append(
                "wiping takes a word or two for each slot in use; --no-wipe leaves the secrets"
            )
        error.diagnostics = [replace(d, notes=(*d.notes, *notes)) for d in error.diagnostics]
        raise


def _compiled(programs: Sequence[Program], request: Request) -> Compiled:
    with limits.room_for_nesting():
        if request.any_curve:
            from .any_curve import compile_for_any_curve

            return compile_for_any_curve(programs, request)
        if isinstance(request.target, FixedControlTarget):
            controlled = _backend_class(request.target)(request.target, programs[0].curve, request)
            return controlled.compile(programs)
        request = replace(request, second_modulus=second_modulus_for(programs, request.target))
        backend: Backend = _backend_class(request.target)(
            request.target, programs[0].curve, request
        )

        def generate(traits: Traits) -> Compiled:
            return backend.generate(*analyse(programs, traits, request), request.observe)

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


def _backend_class(target: Target) -> Any:
    if not has_part(target, "backend"):
        message = f"target {target.name} has no field arithmetic to compile for"
        hint = "it is a controller alone, for `ucurve asm`; picoblaze-d82 has a datapath"
        raise UserError(message, hint=hint)
    return part_for(target, "backend")
