"""The `verify` workflow: the words against the source, and constant time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..assembler import Disassembly, assembly_for
from ..diagnostics import UserError, printable, read_source
from ..isa import Image
from .folder import digest, files_written
from .provenance import Provenance
from .sources import content

CHECKS = ("equivalent", "ensures", "constant_cycles", "constant_opcodes", "constant_addresses")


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
    digest: str


def verify(image: Image, made: Provenance, listing: Disassembly, max_cycles: int) -> Verification:
    from ..analysis.validation.verdicts import Verdicts

    programs, recipe = made.programs(image.entries), made.recipe
    judge, verdicts = Verdicts(image, programs, max_cycles), list[Verdict]()
    edited = list(_edited_words(image, made))
    in_code = [address for _, address, is_code in edited if is_code]

    def place(address: int) -> str:
        return listing.place(address, image.origins.get(address))

    for entry in image.entries:
        findings = judge.equivalent(entry), judge.ensures(entry), *judge.timing(entry).values()
        for check, (holds, reason, address, witness) in zip(CHECKS, findings, strict=True):
            if check == "equivalent" and address is not None and len(edited) == len(in_code) == 1:
                (address,) = in_code
            origin = None if address is None else image.origins.get(address)
            where = None if address is None else place(address)
            line = made.excerpt(origin)
            verdicts.append(
                Verdict(entry.name, check, holds, reason, address, where, line, witness)
            )
    has_contract = {program.routine.name for program in programs or () if program.routine.ensures}
    counted = [v for v in verdicts if v.check != "ensures" or v.entry in has_contract]
    equivalent, ensures, cycles, opcodes, addresses = (
        _overall([v.holds for v in counted if v.check == check]) for check in CHECKS
    )
    passed = bool(cycles and (equivalent or not recipe.source) and ensures is not False)
    edits = [place(at) if is_code else f"word {at} of {name}" for name, at, is_code in edited]
    built = files_written(made.folder) if made.folder and programs else {}
    edits += [
        printable(name)
        for name, source in made.sources.items()
        if name in built and digest(content(source)) != built[name]
    ]
    summary = equivalent, ensures, cycles, opcodes, addresses
    return Verification(*summary, passed, verdicts, edits, image.digest)


def _overall(verdicts: Sequence[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts or not verdicts else True


def _edited_words(image: Image, made: Provenance) -> Iterator[tuple[str, int, bool]]:
    """Each one's memory and address, and whether it is an instruction. No verdict rests on it."""
    if not made.folder:
        return
    target = image.target
    with suppress(UserError):
        original = assembly_for(target).assemble(read_source(made.folder / target.ASSEMBLY))
        for name, memory in image.memories.items():
            is_code = name in target.programs
            first = target.programs.index(name) * len(memory.words) if is_code else 0
            pairs = enumerate(zip(memory.words, original.memories[name].words, strict=True), first)
            yield from ((name, address, is_code) for address, (a, b) in pairs if a != b)
