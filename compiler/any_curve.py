"""`--any-curve`: compiles one program that serves several curves, with other data for each.

The source is checked and analysed once for each built-in curve. A curve is served if its version
of the IR differs from that of the requested curve in nothing but data. The back end then compiles
all those versions together.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..diagnostics import Span, UserError
from ..isa import SequentialTarget
from ..language import Curve, Program
from .backend import Compiled, ignore
from .entries import analyse
from .request import Request
from .residues.choice import second_modulus_for
from .sequential.backend import SequentialBackend, Version


class _Served(NamedTuple):
    curve: Curve
    version: Version


class _Mismatch(NamedTuple):
    """A place at which the code for another curve differs from that for the requested one."""

    span: Span
    curve_name: str


def compile_for_any_curve(programs: Sequence[Program], request: Request) -> Compiled:
    """Compiles the programs for all curves that can share their code.

    The built-in curves are ordered by size, so the search for a plan runs the same way whichever of
    them is requested.
    """
    target = request.target
    if not isinstance(target, SequentialTarget) or target.modulus or not target.data.preloaded:
        hint = "only a sequential core that takes any field, and preloads its data, serves several"
        raise UserError(f"a program for {request.target.name} serves one curve", hint=hint)

    backend, own_version = _analysed(programs, target, request)
    own = _Served(programs[0].curve, own_version)
    served: list[_Served] = []
    mismatch: _Mismatch | None = None
    for check_on_other_curve in programs[0].on_other_curves:
        try:
            others = check_on_other_curve()
            _, version = _analysed(others, target, replace(request, observe=ignore))
        except UserError:
            continue  # the source or the target does not take that curve
        curve = others[0].curve
        if span := backend.difference(own.version, version):
            mismatch = mismatch or _Mismatch(span, curve.name)
        elif curve.numbers == own.curve.numbers:
            served.append(own)
        else:
            served.append(_Served(curve, version))
    served.sort(key=lambda each: -each.curve.field.size)
    if not any(each is own for each in served):
        served.append(own)
    if len(served) == 1:
        raise _serves_no_other(programs[0], mismatch)

    own_index = next(index for index, each in enumerate(served) if each is own)
    versions = [each.version for each in served]
    compiled = backend.generate_for_all(versions, own_index, request.observe)
    return replace(compiled, curves=[each.curve.name for each in reversed(served)])


def _analysed(
    programs: Sequence[Program], target: SequentialTarget, request: Request
) -> tuple[SequentialBackend, Version]:
    """The back end for the programs' curve, and their version of the IR."""
    request = replace(request, second_modulus=second_modulus_for(programs, target))
    backend = SequentialBackend(target, programs[0].curve, request)
    return backend, backend.version(*analyse(programs, backend.traits, request))


def _serves_no_other(program: Program, mismatch: _Mismatch | None) -> UserError:
    if mismatch:
        span, why = mismatch.span, f"this compiles differently for `{mismatch.curve_name}`"
    else:
        span, why = program.routine.span, "no built-in curve suits it"
    message = f"the program cannot serve a curve beside `{program.curve.name}`: {why}"
    hint = "leave out --any-curve, or let the code depend on the curve's constants alone"
    return UserError(message, span, hint)
