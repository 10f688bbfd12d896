"""The checks of `verify`, in the order in which they are made. They run in a child process."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...analysis.validation.findings import Finding
from ...build_folder.describing import describe
from ...build_folder.edits import EditedWord, assembly_in, edited_words, is_assembly_edited
from ...build_folder.provenance import Provenance
from ...diagnostics import limits
from ...isa import Entry, Image
from ...simulator import core_for

if TYPE_CHECKING:
    from ...analysis.validation.verdicts import Verdicts


class SourceFacts(NamedTuple):
    """What the folder's sources and assembly say. This is sent before the first question."""

    with_contract: Sequence[str] = ()
    """The names of the entries that have an `ensures`."""
    wiping: Sequence[str] = ()
    """The names of the entries that are declared `wiping`."""
    edited: Sequence[EditedWord] = ()
    """The words of the ROM that differ from what the folder's assembly gives."""


class Question(NamedTuple):
    """One check of one entry. It is sent when the work on it begins."""

    entry: Entry
    check: str


def run_checks(
    image: Image, provenance: Provenance, max_cycles: int
) -> Iterator[SourceFacts | Question | Finding]:
    """Run all checks. Each finding answers the question before it.

    The long test of `ensures` comes last, so that a time limit cuts that short, and not the proofs.
    """
    from ...analysis.validation.verdicts import Verdicts
    from .claims import Claims

    programs, assembled = provenance.programs(image.entries), assembly_in(image, provenance)
    edited = list(edited_words(image, assembled)) if assembled else []
    routines = [program.routine for program in programs or ()]
    yield SourceFacts(
        [program.written.name for program in programs or () if program.written.has_promise],
        [routine.name for routine in routines if routine.wipes],
        edited,
    )

    # The manifest is not compared with assembly that has been edited. Nor is it if the words of a
    # compiled ROM were edited: the editor may have moved the ports too, and the proof of
    # equivalence checks those.
    if is_assembly_edited(image, provenance) or (edited and programs is not None):
        assembled = None
    manifest = provenance.manifest or describe(image, provenance.recipe, core_for(image))
    claims = Claims(manifest, image, programs, assembled)
    judge = Verdicts(image, programs, max_cycles)
    for entry in image.entries:
        yield Question(entry, "manifest")
        with limits.room_for_nesting():
            flaw = next(claims.flaws(entry), None)
        yield Finding(False, flaw) if flaw else judge.footprint(entry, claims.promise(entry))
    for entry in image.entries:
        yield Question(entry, "equivalent")
        yield judge.equivalent(entry)
    for entry in image.entries:
        yield from _timing(judge, entry)
    for entry in image.entries:
        yield Question(entry, "wiped")
        yield judge.wiped(entry)
    for entry in image.entries:
        yield Question(entry, "ensures")
        yield judge.ensures(entry)


def _timing(judge: "Verdicts", entry: Entry) -> Iterator[Question | Finding]:
    """Run the checks of constant time.

    `constant_cycles` also fails if `constant_rejection` does. So it is answered last, unless the
    accepted jobs already differ in their cycles.
    """
    from ...analysis.validation.merging import Aspect

    yield Question(entry, "constant_opcodes")
    accepted = judge.timing(entry)
    yield accepted[Aspect.OPCODES]
    yield Question(entry, "constant_addresses")
    yield accepted[Aspect.ADDRESSES]

    cycles = accepted[Aspect.CYCLES]
    if cycles.holds is False:
        yield Question(entry, "constant_cycles")
        yield cycles
    yield Question(entry, "constant_rejection")
    rejection = judge.rejection(entry)
    yield rejection
    if cycles.holds is not False:
        yield Question(entry, "constant_cycles")
        yield rejection if rejection.holds is False else cycles
