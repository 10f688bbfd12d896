"""The command that proves formulas."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from click import argument, command, option

from .. import api
from ..diagnostics import UserError, printable
from ..workflows.proving import TIMEOUT, proof_record
from . import options
from .options import examples
from .progress import checks_display
from .status import FAILED, REFUSED

if TYPE_CHECKING:
    from ..analysis.proving import Proof

_STATUS = {"refuted": FAILED, "unknown": FAILED, "unreadable": REFUSED}
_REMARKS = {"tested": "is tested, not proved", "skipped": "is skipped"}
"""The verdicts that say nothing of a proof, and so go to standard error."""


@command(epilog=examples("prove examples/ladder.uc", "prove coz examples/efd --json", "prove rom"))
@argument("paths", nargs=-1, required=True, metavar="PATH...")
@option(
    "--timeout",
    type=float,
    default=TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="For each formula; after that its verdict is `unknown`.",
)
@options.as_json
def prove(paths: Sequence[str], timeout: float, as_json: bool) -> None:
    """Prove that formulas meet their contracts.

    PATH is a .uc file, a library module, a file of the Explicit-Formulas Database, a folder of
    these, or a build folder.
    """
    verdicts = Counter[str]()
    with checks_display() as progress:
        for proof in api.prove(paths, timeout=timeout, jobs=None, progress=progress):
            verdicts[proof.verdict] += 1
            _report(proof, as_json, names_file=proof.file not in paths or len(paths) > 1)
    if verdicts.keys() <= {"skipped"}:
        hint = "give a formula a contract, as in `ensures R == 2*P`"
        raise UserError("there is nothing to prove", hint=hint)
    if verdicts.total() > 1 and not as_json:
        print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    sys.exit(max(_STATUS.get(verdict, 0) for verdict in verdicts))


def _report(proof: Proof, as_json: bool, names_file: bool) -> None:
    title = proof.formula
    if names_file and proof.file != proof.formula:
        title = f"{proof.file}: {title}"
    if proof.on:
        title += f" on {proof.on}"
    if proof.verdict in _REMARKS:
        remark = f"note: {title} {_REMARKS[proof.verdict]}: {proof.reason}"
        print(printable(remark), file=sys.stderr)
        return
    lines = [json.dumps(proof_record(proof))] if as_json else _lines(proof, title)
    print(*map(printable, lines), sep="\n", flush=True)
    if proof.verdict == "unreadable":
        print(proof.reason, file=sys.stderr)


def _lines(proof: Proof, title: str) -> list[str]:
    from ..analysis.proving.costs import cost_text  # which the prover has loaded by now

    heading = f"{title}: {proof.verdict}"
    if cost := cost_text(proof.cost or {}):
        heading += f", {cost}"
    details = [proof.reason] if proof.reason and proof.verdict != "unreadable" else []
    if breach := proof.counterexample:
        details = [f"{breach.span}: {breach.problem}", *breach.notes()]
    if proof.witness and (proof.file.lower().endswith(".uc") or proof.file.isidentifier()):
        from ..workflows.eval_lines import eval_line

        line = eval_line(proof.file, proof.witness, proof.witness.curve, {})
        details.append(f"to see each step: {line}")
    if proof.degenerate:
        cases = ", or ".join(f"{each} = 0" for each in proof.degenerate)
        details.append(f"except where {cases}")
    if proof.doubles:
        details.append("it also doubles")
    return [heading, *(f"  {detail}" for detail in details)]
