"""The `build` workflow: compile, assemble, and check the result against the source."""

import os
from collections.abc import Callable, Mapping

from ..diagnostics import InternalError, Source, UserError, did_you_mean, limits
from .manifest import Recipe, curve_record
from .rom import ASSEMBLY, Rom, StrPath
from .sources import folder_names
from .targets import find_target


def build(
    source: StrPath,
    target: StrPath,
    *,
    curve: StrPath | None = None,
    program: str | None = None,
    level: int | str = 2,
    parameters: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    max_cycles: int = limits.MAX_CYCLES,
    dump: Mapping[str, Callable[[str], object]] | None = None,
) -> Rom:
    """Compile a `.uc` file or a library program. Nothing is written until `save`.

    `level`, `parameters` and `overrides` are `-O`, `-D` and `-p`. `dump` maps the names of passes
    to functions that take their output.
    """
    # Imported here, so that `asm` and `run` start without them.
    from ..assembler.microecc.assembly import Assembly
    from ..compiler import PASSES, compile_program
    from ..language import load_program
    from .selfcheck import check_against_source

    chosen, listeners = str(level).lower(), dump or {}
    if chosen not in ("0", "1", "2", "s"):
        raise UserError(f"unknown optimisation level `{level}`", hint="choose from 0, 1, 2, s")
    for name in sorted(listeners.keys() - set(PASSES)):
        raise UserError(f"unknown pass `{name}`", hint=did_you_mean(name, PASSES))

    def observe(name: str, text: Callable[[], str]) -> None:
        if name in listeners:
            listeners[name](text())

    machine = find_target(target, overrides)
    curve_name = None if curve is None else os.fspath(curve)
    checked = load_program(os.fspath(source), curve_name, program, parameters)
    names, main = folder_names(checked.sources), checked.sources[0]
    compiled = compile_program(
        checked,
        machine,
        chosen,
        lambda file: names.get(file, names[main]),
        observe if dump else None,
    )
    try:
        image = Assembly(machine).assemble(Source(ASSEMBLY, compiled.assembly))
    except UserError as error:
        raise InternalError(f"the assembler refused the compiler's output:\n{error}") from None
    warnings = [*checked.warnings, *check_against_source(image, checked, compiled, max_cycles)]
    recipe = Recipe(
        curve_record(checked.curve.name, checked.curve.numbers), checked.parameters, chosen
    )
    sources = {name: file for file, name in names.items()}
    read_from = [file.path for file in checked.sources if file.path]
    return Rom(image, recipe, sources, compiled.assembly, list(map(str, warnings)), read_from)
