"""The commands: each reads its arguments, calls `ucurve.api`, and reports."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from .. import api
from ..assembler.formats import format_named
from ..diagnostics import UserError, limits, plural
from . import options
from .options import pairs
from .progress import search_display
from .reporting import report_job, report_list, report_rom

_LISTS = ("targets", "programs", "curves", "formats")
_OVERRIDE = "-p cycles.add=40"

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ucurve {version('ucurve')}")
        raise Exit


@app.callback()
def ucurve(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn elliptic-curve formulas into checked microcode for FPGA sequencers."""


@app.command(epilog="Example: ucurve build hamburg_ladder -t microecc16 -c p256 -o rom")
def build(
    source: Annotated[str, Argument(help="A .uc file, or a library program.")],
    target: options.Target,
    curve: options.Curve = None,
    output: options.Output = None,
    level: Annotated[
        str,
        Option("-O", metavar="0|1|2|s", help="As written, quick, fewest cycles, or fewest words."),
    ] = "2",
    formats: options.Formats = None,
    program: Annotated[
        list[str] | None, Option(metavar="NAME", help="The program, if the source has several.")
    ] = None,
    defines: Annotated[
        list[str] | None, Option("-D", "--define", metavar="NAME=VALUE", help="Set a `param`.")
    ] = None,
    overrides: options.Overrides = None,
    dump: Annotated[
        list[str] | None, Option(metavar="PASS", help="Print the compiler's IR after this pass.")
    ] = None,
    schedule: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Take the schedule from this file, or search and save it there."
        ),
    ] = None,
    locked: Annotated[
        bool, Option("--locked", help="Fail if the schedule is missing or stale.")
    ] = False,
    reschedule: Annotated[
        bool, Option("--reschedule", help="Search for a schedule even if one is stored.")
    ] = False,
    effort: Annotated[
        float, Option(metavar="N", help="How long to search for a schedule, in units of work.")
    ] = 1,
    max_cycles: options.MaxCycles = limits.MAX_CYCLES,
    as_json: options.Json = False,
) -> None:
    """Compile, assemble, self-check, and write a build folder."""
    if len(set(program or ())) > 1:
        raise UserError("a ROM holds one program", hint="build each into a folder of its own")
    for name in formats or ():
        format_named(name)
    with search_display() as progress:
        rom = api.build(
            source,
            target,
            curve=curve,
            program=program[0] if program else None,
            level=level,
            parameters=pairs(defines, "-D w=5"),
            overrides=pairs(overrides, _OVERRIDE),
            max_cycles=max_cycles,
            dump=dict.fromkeys(
                dump or (), lambda text: print(text, file=sys.stderr if as_json else None)
            ),
            schedule=schedule,
            locked=locked,
            reschedule=reschedule,
            effort=effort,
            progress=progress,
        )
    folder = output or Path("build", rom.name)
    rom.save(folder, formats or ())
    report_rom(rom, folder, as_json)


@app.command(epilog="Example: ucurve asm power.asm -t microecc16 -o rom")
def asm(
    file: Annotated[Path, Argument(help="An assembly file.")],
    target: options.Target,
    curve: options.Curve = None,
    output: options.Output = None,
    formats: options.Formats = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Assemble, and write a build folder."""
    rom = api.asm(file, target, curve=curve, overrides=pairs(overrides, _OVERRIDE))
    folder = output or Path("build", file.stem)
    rom.save(folder, formats or ())
    report_rom(rom, folder, as_json)


@app.command(epilog="Example: ucurve disasm rom/program.mem -t microecc16")
def disasm(
    path: Annotated[Path, Argument(help="A build folder, or a $readmemh file of instructions.")],
    target: options.OptionalTarget = None,
    overrides: options.Overrides = None,
) -> None:
    """Print assembly that assembles to the same words."""
    print(api.disasm(path, target, overrides=pairs(overrides, _OVERRIDE)), end="")


@app.command(epilog="Example: ucurve run rom k=0x1f")
def run(
    folder: Annotated[Path, Argument(metavar="DIR", help="A build folder.")],
    values: Annotated[
        list[str] | None, Argument(metavar="[NAME=VALUE]...", help="Inputs, and expected outputs.")
    ] = None,
    inputs: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines or CSV, with a job in each row.")
    ] = None,
    entry: Annotated[
        str | None, Option(metavar="NAME", help="Where to start.", show_default="the first entry")
    ] = None,
    max_cycles: options.MaxCycles = limits.MAX_CYCLES,
    as_json: options.Json = False,
) -> None:
    """Simulate the memory files of a build folder."""
    rom, total, failed = api.load(folder), 0, 0
    for job in rom.run_jobs(inputs, pairs(values, "k=0x1f"), entry=entry, max_cycles=max_cycles):
        report_job(job, as_json)
        total, failed = total + 1, failed + (not job.passed)
    if inputs:
        print(
            f"{plural(total, 'job')}: {total - failed:,} passed, {failed:,} failed", file=sys.stderr
        )
    raise Exit(int(failed > 0))


@app.command("list")
def list_builtin(
    kind: Annotated[
        str | None, Argument(metavar=f"[{'|'.join(_LISTS)}]", help="All four if left out.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List what is built in."""
    for each in [kind] if kind else _LISTS:
        report_list(each, api.available(each), as_json)


@app.command(epilog="Example: ucurve show microecc16 > mycore.toml")
def show(
    name: Annotated[str, Argument(help="A target, program, curve, shape or formula.")],
) -> None:
    """Print the source of something built in, to copy and edit."""
    print(api.show(name), end="")
