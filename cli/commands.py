"""The commands: each reads its arguments, calls `ucurve.api`, and reports."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from click import Context, Group, argument, group, option, version_option

from .. import api
from ..assembler.formats import format_named
from . import INTERRUPTED, options
from .convert import convert
from .explore import explore
from .faults import faults
from .hardware import cosim, rtl
from .importing import import_formula
from .leakage import leakage
from .options import pairs
from .progress import search_display
from .prove import prove
from .report import report
from .reporting import report_list, report_rom
from .run import run
from .verify import verify

_LISTS = ("targets", "programs", "curves", "formats")


class _Commands(Group):
    def list_commands(self, ctx: Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would make it status 1, which means a failed check
            print("interrupted", file=sys.stderr)
            sys.exit(INTERRUPTED)


@group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@version_option(package_name="ucurve", message="ucurve %(version)s", help="Print the version.")
def app() -> None:
    """Turn elliptic-curve formulas into checked microcode for FPGA sequencers."""


@app.command(epilog="Example: ucurve build hamburg_ladder -t microecc16 -c p256 -o rom")
@argument("source")
@options.target
@options.curve
@options.output
@option(
    "-O",
    "level",
    default="2",
    show_default=True,
    metavar="0|1|2|s",
    help="As written, quick, fewest cycles, or fewest words.",
)
@options.formats
@options.name
@options.depfile
@option("--program", multiple=True, metavar="NAME", help="A program to build.", show_default="all")
@option("--routine", multiple=True, metavar="FORMULA", help="A formula, as an entry of its own.")
@option("--end", metavar="return|stop", help="How a routine ends.", show_default="return")
@option("--origin", type=options.integer, default=0, metavar="ADDRESS", help="Of the first word.")
@option(
    "--pin",
    "pins",
    multiple=True,
    metavar="PORT=PLACE",
    help="Put an input or output there.",
    callback=lambda _, __, values: pairs(values, "--pin P.X=A3"),
)
@option("--reserve", multiple=True, metavar="PLACES", help="Leave these alone, as in A0..A7,B3.")
@option("--reserve-levels", default=0, metavar="N", help="Leave so many return levels to callers.")
@option("--wipe", is_flag=True, help="Clear the secrets from data memory on every exit.")
@option("--any-curve", is_flag=True, help="Keep all that depends on the curve in data memory.")
@option("-D", "--define", "defines", multiple=True, metavar="NAME=VALUE", help="Set a `param`.")
@options.overrides
@option("--dump", multiple=True, metavar="PASS", help="Print the compiler's IR after this pass.")
@option("--schedule", metavar="FILE", help="Take the schedule from this file, or save it there.")
@option("--locked", is_flag=True, help="Fail if the schedule is missing or stale.")
@option("--reschedule", is_flag=True, help="Search for a schedule even if one is stored.")
@option(
    "--effort",
    default=1.0,
    show_default=True,
    metavar="N",
    help="How long to search for a schedule, in units of work.",
)
@options.max_cycles
@options.as_json
def build(
    output: Path | None,
    formats: Sequence[str],
    name: str | None,
    depfile: Path | None,
    defines: Sequence[str],
    dump: Sequence[str],
    as_json: bool,
    **as_in_api: Any,
) -> None:
    """Compile, assemble, self-check, and write a build folder.

    SOURCE is a .uc file, or a library program.
    """
    for kind in formats:
        format_named(kind)
    with search_display() as progress:
        rom = api.build(
            parameters=pairs(defines, "-D w=5"),
            dump=dict.fromkeys(
                dump, lambda text: print(text, file=sys.stderr if as_json else None)
            ),
            progress=progress,
            **as_in_api,
        )
    is_alone = len(rom.entries) == 1
    folder = output or Path("build", rom.name if is_alone else Path(as_in_api["source"]).stem)
    rom.save(folder, formats, name=name, depfile=depfile)
    report_rom(rom, folder, as_json)


@app.command(epilog="Example: ucurve asm uart.psm -t kcpsm6 --template ROM_form.v -o rom")
@argument("file", type=Path)
@options.target
@options.curve
@options.output
@options.formats
@options.name
@options.depfile
@option(
    "--template",
    "templates",
    multiple=True,
    metavar="FILE",
    help="Fill in a PicoBlaze ROM_form template.",
)
@options.overrides
@options.as_json
def asm(
    file: Path,
    output: Path | None,
    formats: Sequence[str],
    name: str | None,
    depfile: Path | None,
    as_json: bool,
    **as_in_api: Any,
) -> None:
    """Assemble, and write a build folder."""
    rom, folder = api.asm(file, **as_in_api), output or Path("build", file.stem)
    rom.save(folder, formats, name=name, depfile=depfile)
    report_rom(rom, folder, as_json)


@app.command(epilog="Example: ucurve disasm rom/program.mem -t microecc16")
@argument("path", type=Path)
@options.optional_target
@options.overrides
def disasm(**as_in_api: Any) -> None:
    """Print assembly that assembles to the same words.

    PATH is a build folder, or a memory file of instructions.
    """
    print(api.disasm(**as_in_api), end="")


app.add_command(run)
app.add_command(convert)
app.add_command(rtl)
app.add_command(cosim)
app.add_command(verify)
app.add_command(prove)
app.add_command(import_formula)
app.add_command(faults)
app.add_command(leakage)
app.add_command(explore)
app.add_command(report)


@app.command("list")
@argument("kind", required=False, metavar=f"[{'|'.join(_LISTS)}]")
@options.as_json
def list_builtin(kind: str | None, as_json: bool) -> None:
    """List what is built in: one kind, or all four."""
    for each in [kind] if kind else _LISTS:
        report_list(each, api.available(each), as_json)


@app.command(epilog="Example: ucurve show microecc16 > mycore.toml")
@argument("name")
def show(name: str) -> None:
    """Print the source of something built in, to copy and edit.

    NAME is a target, program, curve, shape or formula.
    """
    print(api.show(name), end="")
