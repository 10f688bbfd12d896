"""Finds the curves that one program can serve, and compiles it for them all."""

from collections.abc import Sequence
from dataclasses import replace

from ..diagnostics import UserError
from ..isa import SequentialTarget
from ..language import Curve, Program
from .backend import Compiled, ignore
from .entries import analyse
from .request import Request
from .residues.choice import second_modulus_for
from .sequential.backend import SequentialBackend, Version


def compile_for_any_curve(programs: Sequence[Program], request: Request) -> Compiled:
    """Whichever of the curves that it serves is asked for, the search is the same."""
    target = request.target
    if not isinstance(target, SequentialTarget) or target.modulus or not target.data.preloaded:
        hint = "only a sequential core that takes any field, and preloads its data, serves several"
        raise UserError(f"a program for {request.target.name} serves one curve", hint=hint)

    def version(programs: Sequence[Program], request: Request) -> tuple[SequentialBackend, Version]:
        request = replace(request, second_modulus=second_modulus_for(programs, target))
        backend = SequentialBackend(target, programs[0].curve, request)
        return backend, backend.version(*analyse(programs, backend.traits, request))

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
