"""The checks of `verify`, in the order in which they are made. They run in a child process."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...analysis.validation.findings import Finding
from ...build_folder.edits import EditedWord, assembly_in, edited_words, is_assembly_edited
from ...build_folder.manifest import describe
from ...build_folder.provenance import Provenance
from ...diagnostics import limits
from ...isa import Entry, Image
from ...simulator import core_for

if TYPE_CHECKING:
    from ...analysis.validation.verdicts import Verdicts


class Sources(NamedTuple):
    """What the folder's sources and assembly say. It comes before the first answer."""

    with_contract: Sequence[str] = ()
    """The names of the entries that have an `ensures`."""
    wiping: Sequence[str] = ()
    edited: Sequence[EditedWord] = ()


class Question(NamedTuple):
    """It is announced when the work on it begins."""

    entry: Entry
    check: str


def run_checks(
    image: Image, made: Provenance, max_cycles: int
) -> Iterator[Sources | Question | Finding]:
    """Each finding answers the question before it. The long test of `ensures` comes last."""
    from ...analysis.validation.verdicts import Verdicts
    from .claims import Claims

    programs, assembled = made.programs(image.entries), assembly_in(image, made)
    edited = list(edited_words(image, assembled)) if assembled else []
    routines = [program.routine for program in programs or ()]
    yield Sources(
        [program.written.name for program in programs or () if program.written.has_promise],
        [routine.name for routine in routines if routine.wipes],
        edited,
    )

    # With a source, whoever rewrites the words may also move the ports: the proof judges that.
    if is_assembly_edited(image, made) or (edited and programs is not None):
        assembled = None
    manifest = made.manifest or describe(image, made.recipe, core_for(image), {}, None)
    claims, judge = (
        Claims(manifest, image, programs, assembled),
        Verdicts(image, programs, max_cycles),
    )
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
    """The cycles are constant only if the rejected jobs are not shown to differ either."""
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
    yield (rejection := judge.rejection(entry))
    if cycles.holds is not False:
        yield Question(entry, "constant_cycles")
        yield rejection if rejection.holds is False else cycles
