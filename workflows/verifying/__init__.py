"""The `verify` workflow: decides what a host may rely on in a ROM, whoever wrote its words.

The main check is translation validation: a proof that the words compute what the source says. Start
with `checking.py`, which has the checks in their order; `claims.py` has those of the manifest. They
run in a child process, within limits of time and memory. This module gathers their findings, and
decides which of them keep the ROM from passing.
"""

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
from .checking import Question, SourceFacts, run_checks

DEFAULT_TIMEOUT = 600
"""The seconds that the checks of a whole ROM get by default."""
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
class VerifyOptions:
    """The limits of the checks."""

    max_cycles: int = limits.MAX_CYCLES
    timeout: float | None = DEFAULT_TIMEOUT
    """The seconds after which the unfinished checks count as undecided; None is no limit."""


@dataclass(frozen=True)
class Verdict:
    """The answer of one check for one entry."""

    entry: str
    check: str
    holds: bool | None
    """Whether the property holds; None if that is undecided."""
    reason: str
    address: int | None
    place: str | None
    """The address as the listing writes it, and the `file:line` behind it."""
    line: str
    """The text of that source line."""
    witness: Sequence[Mapping[str, int]]
    """The jobs that show a failure: one job, two jobs to compare, or two to run in turn."""
    fails: bool
    """Whether this answer keeps the ROM from passing."""


@dataclass(frozen=True)
class Verification:
    """The answers for a whole ROM.

    A check is False if it is False for any entry, and otherwise None if any entry is undecided.
    """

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
    contents: RomContents, options: VerifyOptions, progress: Progress | None
) -> Verification:
    """Run all checks, and save the verdicts in the ROM's build folder if it has one."""
    timeout = options.timeout
    if timeout is not None and not timeout > 0:
        raise UserError(f"the timeout cannot be {timeout:g}", hint="give a number of seconds")
    answers = _answers(contents, options, progress)
    sources = answers.sources
    verdicts = [_verdict(contents, answers, question) for question in answers.questions]
    by_check: dict[str, list[bool | None]] = {check: [] for check in CHECKS}
    for verdict in verdicts:
        if verdict.check != "ensures" or verdict.entry in sources.with_contract:
            by_check[verdict.check].append(verdict.holds)
    overall = {check: _overall(holds) for check, holds in by_check.items()}
    edits = [
        _place(contents, address) if is_instruction else f"word {address} of {memory}"
        for memory, address, is_instruction in sources.edited
    ]
    edits += map(printable, edited_sources(contents.provenance))
    passed = not any(verdict.fails for verdict in verdicts)
    result = Verification(**overall, passed=passed, verdicts=verdicts, edits=edits)
    if problem := save_evidence(contents, "verify", verification_record(result)):
        contents.warnings.append(f"warning: {problem}")
    return result


def verification_record(result: Verification) -> dict[str, Any]:
    """A verification as `--json` prints it, and as the evidence stores it."""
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
        self.sources = SourceFacts()
        self.findings: dict[Question, Finding] = {}
        self.cut_short: set[Question] = set()
        """The questions that had no answer when the child process was stopped."""
        self._asked: list[Question] = []

    def take(self, item: SourceFacts | Question | Finding) -> None:
        """Take one item from the child process. A finding answers the last question."""
        if isinstance(item, SourceFacts):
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
        """Leave every question that has no answer yet undecided."""
        self.cut_short = set(self.questions) - self.findings.keys()
        for question in self.cut_short:
            when = "during" if question in self._asked else "before"
            self.findings[question] = Finding(None, f"{reason} {when} this check")


def _answers(contents: RomContents, options: VerifyOptions, progress: Progress | None) -> _Answers:
    """Run the checks in a child process, until they end or reach a limit."""
    from ..supervising import Stopped, supervised

    provenance = contents.provenance._replace(templates=None)  # a function, which does not pickle
    work = partial(run_checks, contents.image, provenance, options.max_cycles)
    answers = _Answers(contents.image.entries)
    try:
        with closing(supervised(work, options.timeout, MEMORY_LIMIT)) as items:
            for item in items:
                if item is not None:
                    answers.take(item)
                if progress:
                    answers.report(progress)
    except Stopped as reason:
        answers.give_up(str(reason))
    return answers


def _verdict(contents: RomContents, answers: _Answers, question: Question) -> Verdict:
    """A question's finding, with its place in the source and whether it fails the ROM."""
    entry, check = question
    holds, reason, address, witness = answers.findings[question]
    sources, edited = answers.sources, answers.sources.edited
    is_one_instruction = len(edited) == 1 and edited[0].is_instruction
    if check == "equivalent" and address is not None and is_one_instruction:
        address = edited[0].address  # the one edit is the cause, wherever the difference shows
    place, line = None, ""
    if address is not None:
        place = _place(contents, address)
        line = contents.provenance.excerpt(contents.image.origins.get(address))

    # These two checks may end undecided without failing the ROM, but they must run to their end.
    if check in ("ensures", "constant_rejection"):
        fails = holds is False or question in answers.cut_short
    else:
        fails = not holds and _is_required(contents, sources, entry, check)
    if check == "wiped" and not holds and not fails and question not in answers.cut_short:
        reason = f"it does not claim to wipe, and {reason}"
    return Verdict(entry.name, check, holds, reason, address, place, line, witness, fails)


def _is_required(contents: RomContents, sources: SourceFacts, entry: Entry, check: str) -> bool:
    """Whether the ROM passes only if this check holds, so that undecided is not enough."""
    recipe = contents.provenance.recipe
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
