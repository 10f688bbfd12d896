"""The `verify` workflow: it has the checks made within its limits, and gathers their verdicts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..analysis.validation.findings import Finding
from ..diagnostics import UserError, limits, printable
from ..isa import Entry
from .checking import Question, Sources, run_checks
from .contents import Contents
from .edits import edited_sources
from .evidence import save_evidence

DEFAULT_TIMEOUT = 600
"""In seconds, for a whole ROM."""
MEMORY_LIMIT = 4096 * limits.MEGABYTE
CHECKS = (
    "equivalent",
    "ensures",
    "constant_cycles",
    "constant_opcodes",
    "constant_addresses",
    "constant_rejection",
    "wiped",
    "manifest",
)
_VERDICT_KEYS = ("entry", "check", "holds", "reason", "address", "place")

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Verdict:
    entry: str
    check: str
    holds: bool | None
    """None is undecided."""
    reason: str
    address: int | None
    place: str | None
    """The address as the listing writes it, and the `file:line` behind it."""
    line: str
    witness: Sequence[Mapping[str, int]]
    """Jobs that show a failure: one, two to compare, or two to run in turn."""
    fails: bool
    """Whether this answer keeps the ROM from passing."""


@dataclass(frozen=True)
class Verification:
    """A check is False if it is for any entry, and else None if any is undecided."""

    equivalent: bool | None
    ensures: bool | None
    constant_cycles: bool | None
    constant_opcodes: bool | None
    constant_addresses: bool | None
    passed: bool
    verdicts: Sequence[Verdict]
    edits: Sequence[str]
    """The words that differ from the folder's assembly, and the sources changed since the build."""
    constant_rejection: bool | None
    wiped: bool | None
    manifest: bool | None


def verify(
    contents: Contents, max_cycles: int, timeout: float | None, progress: Progress | None
) -> Verification:
    if timeout is not None and not timeout > 0:
        raise UserError(f"the timeout cannot be {timeout:g}", hint="give a number of seconds")
    sources, findings = _findings(contents, max_cycles, timeout, progress)
    verdicts = [
        _verdict(contents, sources, Question(entry, check), findings[Question(entry, check)])
        for entry in contents.image.entries
        for check in CHECKS
    ]
    counted = [v for v in verdicts if v.check != "ensures" or v.entry in sources.with_contract]
    overall = {c: _overall([v.holds for v in counted if v.check == c]) for c in CHECKS}
    edits = [
        _place(contents, address) if is_instruction else f"word {address} of {memory}"
        for memory, address, is_instruction in sources.edited
    ]
    edits += map(printable, edited_sources(contents.made))
    passed = not any(verdict.fails for verdict in verdicts)
    result = Verification(**overall, passed=passed, verdicts=verdicts, edits=edits)
    if problem := save_evidence(contents, "verify", verification_record(result)):
        contents.warnings.append(f"warning: {problem}")
    return result


def verification_record(result: Verification) -> dict[str, Any]:
    verdicts = [
        {
            **{key: getattr(v, key) for key in _VERDICT_KEYS},
            "witness": [{name: hex(value) for name, value in job.items()} for job in v.witness],
            "fails": v.fails,
        }
        for v in result.verdicts
    ]
    return {check: getattr(result, check) for check in CHECKS} | {"verdicts": verdicts}


def _findings(
    contents: Contents, max_cycles: int, timeout: float | None, progress: Progress | None
) -> tuple[Sources, dict[Question, Finding]]:
    """One for every question. Those that a limit leaves open are undecided."""
    from .supervising import Stopped, supervised

    questions = [Question(entry, check) for entry in contents.image.entries for check in CHECKS]
    made = contents.made._replace(templates=None)  # a function, which does not pickle
    work = partial(run_checks, contents.image, made, max_cycles)
    sources, findings, asked = Sources(), dict[Question, Finding](), list[Question]()
    try:
        with closing(supervised(work, timeout, MEMORY_LIMIT)) as items:
            for item in items:
                if isinstance(item, Sources):
                    sources = item
                elif isinstance(item, Finding):
                    findings[asked[-1]] = item
                else:
                    if progress:
                        doing = f"{item.entry.name}: {item.check.replace('_', ' ')}"
                        progress(doing, len(asked), len(questions))
                    asked.append(item)
    except Stopped as reason:
        for question in questions:
            when = "during" if question in asked else "before"
            findings.setdefault(question, Finding(None, f"{reason} {when} this check"))
    return sources, findings


def _verdict(contents: Contents, sources: Sources, question: Question, finding: Finding) -> Verdict:
    (entry, check), (holds, reason, address, witness) = question, finding
    edited = sources.edited
    is_one_instruction = len(edited) == 1 and edited[0].is_instruction
    if check == "equivalent" and address is not None and is_one_instruction:
        address = edited[0].address
    place, line = None, ""
    if address is not None:
        place = _place(contents, address)
        line = contents.made.excerpt(contents.image.origins.get(address))

    if check in ("ensures", "constant_rejection"):
        fails = holds is False
    else:
        fails = not holds and _is_required(contents, sources, entry, check)
    if check == "wiped" and not holds and not fails:
        reason = f"it does not claim to wipe, and {reason}"
    return Verdict(entry.name, check, holds, reason, address, place, line, witness, fails)


def _is_required(contents: Contents, sources: Sources, entry: Entry, check: str) -> bool:
    """Whether only a proof lets the ROM pass."""
    recipe = contents.made.recipe
    if check == "equivalent":
        return recipe.source is not None
    if check == "wiped":
        return entry.name in recipe.wiping or entry.name in sources.wiping
    return check in ("constant_cycles", "manifest")


def _place(contents: Contents, address: int) -> str:
    return contents.disassembly.place(address, contents.image.origins.get(address))


def _overall(verdicts: Sequence[bool | None]) -> bool | None:
    if False in verdicts:
        return False
    return None if None in verdicts or not verdicts else True
