"""The `verify` workflow: the words against the source, and constant time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..diagnostics import printable
from .contents import Contents
from .edits import edited_sources, edited_words
from .evidence import save_evidence

DEFAULT_TIMEOUT = 600
"""In seconds, for a whole ROM."""
CHECKS = ("equivalent", "ensures", "constant_cycles", "constant_opcodes", "constant_addresses")
_VERDICT_KEYS = ("entry", "check", "holds", "reason", "address", "place")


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
    """Jobs that show a failure: one, or two to compare."""


@dataclass(frozen=True)
class Verification:
    """Each of the five is False if it is for any entry, and else None if any is undecided."""

    equivalent: bool | None
    ensures: bool | None
    constant_cycles: bool | None
    constant_opcodes: bool | None
    constant_addresses: bool | None
    passed: bool
    verdicts: Sequence[Verdict]
    edits: Sequence[str]
    """The words that differ from the folder's assembly, and the sources changed since the build."""


def verify(
    contents: Contents,
    max_cycles: int,
    timeout: float | None,
    progress: Callable[[str, int, int], None] | None,
) -> Verification:
    from ..analysis.validation.verdicts import Verdicts

    image, made = contents.image, contents.made
    programs, edited = made.programs(image.entries), list(edited_words(image, made))
    judge, verdicts = Verdicts(image, programs, max_cycles), list[Verdict]()
    only_edit = edited[0].address if len(edited) == 1 and edited[0].is_instruction else None

    def place(address: int) -> str:
        return contents.disassembly.place(address, image.origins.get(address))

    def located(address: int | None) -> tuple[int | None, str | None, str]:
        if address is None:
            return None, None, ""
        return address, place(address), made.excerpt(image.origins.get(address))

    for entry in image.entries:
        findings = judge.equivalent(entry), judge.ensures(entry), *judge.timing(entry).values()
        for check, (holds, reason, address, witness) in zip(CHECKS, findings, strict=True):
            if check == "equivalent" and None not in (address, only_edit):
                address = only_edit
            verdicts.append(Verdict(entry.name, check, holds, reason, *located(address), witness))
    has_contract = {program.routine.name for program in programs or () if program.routine.ensures}
    counted = [v for v in verdicts if v.check != "ensures" or v.entry in has_contract]
    equivalent, ensures, cycles, opcodes, addresses = (
        _overall([v.holds for v in counted if v.check == check]) for check in CHECKS
    )
    passed = bool(cycles and (equivalent or programs is None) and ensures is not False)
    edits = [place(at) if is_code else f"word {at} of {name}" for name, at, is_code in edited]
    edits += map(printable, edited_sources(made))
    summary = equivalent, ensures, cycles, opcodes, addresses
    result = Verification(*summary, passed, verdicts, edits)
    if problem := save_evidence(contents, "verify", verification_record(result)):
        contents.warnings.append(f"warning: {problem}")
    return result


def verification_record(result: Verification) -> dict[str, Any]:
    verdicts = [
        {
            **{key: getattr(v, key) for key in _VERDICT_KEYS},
            "witness": [{name: hex(value) for name, value in job.items()} for job in v.witness],
        }
        for v in result.verdicts
    ]
    return {check: getattr(result, check) for check in CHECKS} | {"verdicts": verdicts}


def _overall(verdicts: Sequence[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts or not verdicts else True
