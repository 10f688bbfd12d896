"""`ucurve eval`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from click import argument, command, option

from .. import api
from ..diagnostics import printable
from . import options
from .job_printing import JobPrinter
from .options import examples, pairs
from .status import exit_with_verdict

if TYPE_CHECKING:
    from ..language.explaining import Assignment


@command(
    "eval",
    epilog=examples(
        "eval hamburg_ladder k=5",
        "eval x25519 --entry xDBL P.X=9 P.Z=1 --trace",
        "eval hamburg_ladder --inputs examples/p256_keys.csv",
    ),
)
@argument("source")
@argument("values", nargs=-1, metavar="[NAME=VALUE]...")
@option(
    "--entry",
    "--program",
    "--routine",
    metavar="NAME",
    help="The program or formula to run.",
    show_default="the first program, or the only formula",
)
@options.curve
@options.parameters
@options.inputs
@option("--trace", is_flag=True, help="Print each assignment.")
@options.as_bytes
@options.as_json
def evaluate(
    source: str,
    values: Sequence[str],
    entry: str | None,
    curve: str | None,
    parameters: Mapping[str, str],
    inputs: Path | None,
    trace: bool,
    as_bytes: bool,
    as_json: bool,
) -> None:
    """Run a source in the interpreter, with no ROM.

    SOURCE is a .uc file or a library module. Each NAME=VALUE is an input, or an expected output.
    What breaks its contract runs all the same, with a warning.
    """
    listener = _print_as_json if as_json else _print_assignment
    jobs = api.evaluate(
        source,
        pairs(values, "k=0x1f"),
        file=inputs,
        entry=entry,
        curve=curve,
        parameters=parameters,
        trace=listener if trace else None,
    )
    printer = JobPrinter(as_json, as_bytes, has_rom=False)
    exit_with_verdict(printer.print_all(jobs, sums_up=inputs is not None))


def _print_assignment(step: Assignment) -> None:
    place = f"{Path(step.span.source.name).name}:{step.span.line}"
    value = str(step.value) if step.value < 10 else hex(step.value)
    print(printable(f"{place:<24} {'  ' * step.depth}{step.name} = {value}"))


def _print_as_json(step: Assignment) -> None:
    source = f"{step.span.source.name}:{step.span.line}"
    record = {"source": source, "routine": step.routine, "name": step.name}
    print(json.dumps(record | {"value": hex(step.value)}))
