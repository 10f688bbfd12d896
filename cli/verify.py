"""The command that judges a build folder's words."""

import gc
import json
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from click import argument, command

from .. import api
from ..api.evidence import save_evidence
from ..api.verifying import CHECKS, Verdict, Verification
from ..diagnostics import UserError, assignments, listed, printable
from . import options
from .options import examples

_KEYS = ("entry", "check", "holds", "reason", "address", "place")
_ANSWERS = {True: "yes", False: "NO", None: "undecided"}


@command(epilog=examples("verify rom", "verify rom --json"))
@argument("folder", type=Path, metavar="DIR")
@options.max_cycles
@options.as_json
def verify(folder: Path, max_cycles: int, as_json: bool) -> None:
    """Prove the words equal to the source, and decide constant time.

    The status is 1 unless they are equivalent to their source, if there is one, and no secret can
    change their cycles.
    """
    gc.disable()  # the terms live until the end, and looking them over takes a fifth of the time
    rom = api.load(folder)
    result = rom.verify(max_cycles=max_cycles)
    record = _record(result)
    if as_json:
        print(json.dumps(record))
    else:
        print("\n".join(_lines(result)))
    if result.edits:
        print(f"note: edited since the build: {listed(result.edits)}", file=sys.stderr)
    try:
        save_evidence(rom._image, rom._made, "verify", record)
    except UserError as error:
        print(str(error).replace("error", "warning", 1), file=sys.stderr)
    sys.exit(int(not result.passed))


def _record(result: Verification) -> dict[str, Any]:
    verdicts = [
        {
            **{key: getattr(v, key) for key in _KEYS},
            "witness": [{name: hex(value) for name, value in job.items()} for job in v.witness],
        }
        for v in result.verdicts
    ]
    return {check: getattr(result, check) for check in CHECKS} | {"verdicts": verdicts}


def _lines(result: Verification) -> Iterator[str]:
    for entry, verdicts in groupby(result.verdicts, lambda verdict: verdict.entry):
        yield printable(entry)
        for verdict in verdicts:
            answer = ": ".join(filter(None, [_ANSWERS[verdict.holds], printable(verdict.reason)]))
            yield f"  {verdict.check.replace('_', ' '):<20}{answer}"
            yield from (f"    {line}" for line in _details(verdict))


def _details(verdict: Verdict) -> Iterator[str]:
    if verdict.place:
        yield f"at {verdict.place}" + f": {verdict.line}" * bool(verdict.line)
    for number, job in enumerate(verdict.witness):
        first = verdict.witness[0] if number else {}
        values = assignments({name: job[name] for name in job if job[name] != first.get(name)})
        yield f"{'and with' if number else 'with'} {values or 'no inputs'}"
