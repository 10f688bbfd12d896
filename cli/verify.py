"""The command that judges a build folder's words."""

import json
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from click import FloatRange, argument, command, option

from .. import api
from ..diagnostics import assignments, limits, listed, printable
from ..workflows.verifying import (
    DEFAULT_TIMEOUT,
    MEMORY_LIMIT,
    Verdict,
    Verification,
    verification_record,
)
from . import options
from .options import examples
from .printing import print_warnings
from .progress import checks_display
from .status import exit_with_verdict

_ANSWERS = {True: "yes", False: "NO", None: "undecided"}
_GIGABYTES = MEMORY_LIMIT // (1024 * limits.MEGABYTE)


@command(epilog=examples("verify rom", "verify rom --timeout 60 --json"))
@argument("folder", type=Path, metavar="DIR")
@option(
    "--timeout",
    type=FloatRange(min=0, min_open=True),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help=f"Leave the open checks undecided after this, or at {_GIGABYTES} GB of memory.",
)
@options.max_cycles
@options.as_json
def verify(folder: Path, timeout: float, max_cycles: int, as_json: bool) -> None:
    """Prove the words equal to the source, and decide constant time.

    The status is 1 unless they are equivalent to their source, if there is one, no secret can
    change their cycles, the manifest is true, and the entries that claim to wipe do so.
    """
    rom = api.load(folder)
    with checks_display() as progress:
        result = rom.verify(max_cycles=max_cycles, timeout=timeout, progress=progress)
    if as_json:
        print(json.dumps(verification_record(result)))
    else:
        print("\n".join(_lines(result)))
    if result.edits:
        print(f"note: edited since the build: {listed(result.edits)}", file=sys.stderr)
    print_warnings(rom.warnings)
    exit_with_verdict(result.passed)


def _lines(result: Verification) -> Iterator[str]:
    for entry, verdicts in groupby(result.verdicts, lambda verdict: verdict.entry):
        yield printable(entry)
        for verdict in verdicts:
            answer = ": ".join(filter(None, [_ANSWERS[verdict.holds], printable(verdict.reason)]))
            yield f"  {verdict.check.replace('_', ' '):<20}{answer}"
            yield from (f"    {line}" for line in _details(verdict))


def _details(verdict: Verdict) -> Iterator[str]:
    """The lines for a verdict's place, and for its witnesses: the inputs that demonstrate it.

    A later witness shows only the inputs in which it differs from the first.
    """
    if verdict.place:
        yield f"at {verdict.place}: {verdict.line}" if verdict.line else f"at {verdict.place}"
    for number, job in enumerate(verdict.witness):
        first = verdict.witness[0] if number else {}
        values = assignments({name: job[name] for name in job if job[name] != first.get(name)})
        yield f"{'and with' if number else 'with'} {values or 'no inputs'}"
