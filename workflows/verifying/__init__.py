"""The `verify` workflow: it has the checks made within its limits, and gathers their verdicts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...analysis.validation.findings import Finding
from ...build_folder.contents import RomContents
from ...build_folder.edits import edited_sources
from ...build_folder.evidence import save_evidence
from ...diagnostics import UserError, limits, printable
from ...isa import Entry
from .checking import Question, Sources, run_checks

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
    contents: RomContents, max_cycles: int, timeout: float | None, progress: Progress | None
) -> Verification:
    if timeout is not None and not timeout > 0:
        raise UserError(f"the timeout cannot be {timeout:g}", hint="give a number of seconds")
    answers = _answers(contents, max_cycles, timeout, progress)
    sources = answers.sources
    verdicts = [_verdict(contents, answers, question) for question in answers.questions]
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


class _Answers:
    """What the checks have found so far."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.questions = [Question(entry, check) for entry in entries for check in CHECKS]
        self.sources = Sources()
        self.findings: dict[Question, Finding] = {}
        self.cut_short: set[Question] = set()
        self._asked: list[Question] = []

    def take(self, item: Sources | Question | Finding) -> None:
        if isinstance(item, Sources):
            self.sources = item
        elif isinstance(item, Question):
            self._asked.append(item)
        else:
            self.findings[self._asked[-1]] = item

    def report(self, progress: Progress) -> None:
        doing = "reading the sources"
        if self._asked:
            entry, check = self._asked[-1]
            doing = f"{entry.name}: {check.replace('_', ' ')}"
        progress(doing, max(len(self._asked) - 1, 0), len(self.questions))

    def give_up(self, reason: str) -> None:
        self.cut_short = set(self.questions) - self.findings.keys()
        for question in self.cut_short:
            when = "during" if question in self._asked else "before"
            self.findings[question] = Finding(None, f"{reason} {when} this check")


def _answers(
    contents: RomContents, max_cycles: int, timeout: float | None, progress: Progress | None
) -> _Answers:
    from ..supervising import Stopped, supervised

    made = contents.made._replace(templates=None)  # a function, which does not pickle
    work = partial(run_checks, contents.image, made, max_cycles)
    answers = _Answers(contents.image.entries)
    try:
        with closing(supervised(work, timeout, MEMORY_LIMIT)) as items:
            for item in items:
                if item is not None:
                    answers.take(item)
                if progress:
                    answers.report(progress)
    except Stopped as reason:
        answers.give_up(str(reason))
    return answers


def _verdict(contents: RomContents, answers: _Answers, question: Question) -> Verdict:
    (entry, check), (holds, reason, address, witness) = question, answers.findings[question]
    sources, edited = answers.sources, answers.sources.edited
    is_one_instruction = len(edited) == 1 and edited[0].is_instruction
    if check == "equivalent" and address is not None and is_one_instruction:
        address = edited[0].address
    place, line = None, ""
    if address is not None:
        place = _place(contents, address)
        line = contents.made.excerpt(contents.image.origins.get(address))

    if check in ("ensures", "constant_rejection"):
        fails = holds is False or question in answers.cut_short
    else:
        fails = not holds and _is_required(contents, sources, entry, check)
    if check == "wiped" and not holds and not fails and question not in answers.cut_short:
        reason = f"it does not claim to wipe, and {reason}"
    return Verdict(entry.name, check, holds, reason, address, place, line, witness, fails)


def _is_required(contents: RomContents, sources: Sources, entry: Entry, check: str) -> bool:
    """Whether only a proof lets the ROM pass."""
    recipe = contents.made.recipe
    if check == "equivalent":
        return recipe.source is not None
    if check == "wiped":
        return entry.name in recipe.wiping or entry.name in sources.wiping
    return check in ("constant_cycles", "manifest")


def _place(contents: RomContents, address: int) -> str:
    return contents.disassembly.place(address, contents.image.origins.get(address))


def _overall(verdicts: Sequence[bool | None]) -> bool | None:
    if False in verdicts:
        return False
    return None if None in verdicts or not verdicts else True
