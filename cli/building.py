"""The commands that write a build folder, and the one that reads its words back."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from click import argument, command, option

from .. import api
from ..assembler.formats import format_named
from . import options
from .options import examples, pairs
from .printing import print_rom
from .progress import build_display


@command(
    epilog=examples(
        "build hamburg_ladder -t microecc16 -c p256 -o rom",
        "build examples/ladder.uc -t dualfield -O s -f coe -f vhdl",
        "build examples/ladder.uc -t dualfield --routine xDBLADD --pin P.X=A0",
        "build ld_ladder -t picoblaze-d82 -c b163 -p datapath.digit=16",
        "build examples/power.uc -t kummer-a1-w34 --schedule power.json",
    )
)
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
@option(
    "--wipe/--no-wipe",
    default=None,
    help="Clear data memory on every exit.",
    show_default="programs with a secret do",
)
@option("--any-curve", is_flag=True, help="Keep all that depends on the curve in data memory.")
@option("--keep-formulas", is_flag=True, help="Search for no cheaper formulas.")
@options.parameters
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
@option(
    "--inputs",
    multiple=True,
    metavar="[ENTRY=]FILE",
    help="Test the program on these jobs too.",
)
@options.max_cycles
@options.as_json
def build(
    output: Path | None,
    formats: Sequence[str],
    name: str | None,
    depfile: Path | None,
    dump: Sequence[str],
    as_json: bool,
    **as_in_api: Any,
) -> None:
    """Compile, assemble, self-check, and write a build folder.

    SOURCE is a .uc file, or a library program.
    """
    for kind in formats:
        format_named(kind)  # refuses a wrong one now, and not after a long build

    def print_ir(text: str) -> None:
        print(text, file=sys.stderr if as_json else sys.stdout)

    dumps = dict.fromkeys(dump, print_ir)
    with build_display() as (progress, test_progress):
        rom = api.build(dump=dumps, progress=progress, test_progress=test_progress, **as_in_api)
    is_alone = len(rom.entries) == 1
    folder = output or Path("build", rom.name if is_alone else Path(as_in_api["source"]).stem)
    rom.save(folder, formats, name=name, depfile=depfile)
    print_rom(rom, folder, as_json)


@command(
    epilog=examples(
        "asm examples/on_curve.asm -t microecc16 -f mif",
        "asm examples/hello.psm -t kcpsm6 -o hello",
        "asm rom/program.asm -t rom -o by_hand",
    )
)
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
    rom = api.asm(file, **as_in_api)
    folder = output or Path("build", file.stem)
    rom.save(folder, formats, name=name, depfile=depfile)
    print_rom(rom, folder, as_json)


@command(epilog=examples("disasm rom", "disasm rom/program.mem -t microecc16"))
@argument("path", type=Path)
@options.optional_target
@options.overrides
def disasm(**as_in_api: Any) -> None:
    """Print assembly that assembles to the same words.

    PATH is a build folder, or a memory file of instructions.
    """
    print(api.disasm(**as_in_api), end="")
