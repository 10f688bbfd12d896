"""`ucurve debug`."""

import codecs
import sys
from collections.abc import Sequence
from io import BufferedReader, TextIOWrapper
from pathlib import Path

from click import argument, command

from ..build_folder.loading import load_contents
from . import options
from .options import examples, pairs


@command(epilog=examples("debug rom k=0x1f", "debug rom k=5 --max-cycles 100000"))
@argument("folder", type=Path, metavar="DIR")
@argument("values", nargs=-1, metavar="[NAME=VALUE]...")
@options.entry
@options.interrupts
@options.max_cycles
def debug(
    folder: Path,
    values: Sequence[str],
    entry: str | None,
    interrupts: Sequence[int],
    max_cycles: int,
) -> None:
    """Step through a job, and print values by their source names.

    Commands come from the keyboard or a pipe; `help` lists them.
    """
    from ..workflows.watching import Watched
    from .prompt import Prompt

    if isinstance(sys.stdin, TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding=_encoding_of(sys.stdin), errors="replace", newline=None)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # so that errors come in their places
    watched = Watched(load_contents(folder), entry, max_cycles, interrupts)
    debugger, judge = watched.debugger(pairs(values, "k=0x1f"))
    sys.exit(Prompt(debugger, judge).session())


def _encoding_of(script: TextIOWrapper) -> str:
    """The encoding of piped commands: UTF-16 if they start with its byte order mark."""
    start = script.buffer.peek(2)[:2] if isinstance(script.buffer, BufferedReader) else b""
    return "utf-16" if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8"
