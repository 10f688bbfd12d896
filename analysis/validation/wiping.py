"""Decides whether an entry leaves anything that depends on a secret where the host can read it.

The status may stay, and so may the outputs if it is `ok`. Every other place that the entry loads or
writes must follow from the status and the job's public inputs. What an earlier job left in such a
place counts as a secret.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce

from ...isa import KummerTarget, Location, Status
from ..symbolic.terms import Condition, Symbol, Term, Value
from .exits import PublicView, exits_with
from .findings import Finding, Job
from .kummer.taint import tainted_places
from .leftover_search import Leftover, LeftoverSearch
from .machine import Cell, SymbolicState
from .runs import EntryRuns, SymbolicRun
from .witnesses import examples_on

_UNTOUCHED = -1
"""Stands for the contents of a place that a run has left alone. No place holds this number."""


def wiped(
    runs: EntryRuns,
    all_runs: Iterable[SymbolicRun],
    usual: Sequence[Job],
    caveat: Finding | None,
) -> Finding:
    """The verdict on an entry's runs.

    `all_runs` are those of the whole ROM, and `usual` are jobs that the entry accepts. A `caveat`
    says why the runs may not stand for all jobs, and rules out a proof.
    """
    run = runs.in_range
    image, entry = run.machine.image, run.entry
    if isinstance(image.target, KummerTarget):
        places = [] if caveat else tainted_places(image, entry)
        leftovers = [Leftover(place, Status.OK, run.ends[0].last_address) for place in places]
    elif not caveat and not any(map(_meets_a_secret, runs)):
        return Finding(True, "it reads no secret")
    else:
        leftovers = list(_leftovers(runs, _places_to_judge(runs, all_runs)))
        caveat = caveat or next(filter(None, map(_other_way_out, runs)), None)
    if not leftovers and not caveat:
        return Finding(True)

    search = LeftoverSearch(image, entry, leftovers)
    if shown := search.finding(usual):
        return shown
    if not leftovers:
        assert caveat
        return caveat
    when = f"when the status is `{leftovers[0].status.name.lower()}`"
    reason = f"{when}, {search.name_of(leftovers[0].place)} is not shown to be wiped"
    return Finding(None, reason, leftovers[0].address)


def _meets_a_secret(run: SymbolicRun) -> bool:
    """Whether the run has a secret input, or reads what an earlier job has left."""
    # The one secret symbol without bounds stands for what a product leaves in the ALU's scratch.
    return any(isinstance(t, Symbol) and t.secret and t.bounds for t in run.algebra.all_terms)


def _places_to_judge(runs: EntryRuns, all_runs: Iterable[SymbolicRun]) -> list[Location]:
    """The places that the entry may write, but for the status and for those that are always 0."""
    machine, entry = runs.in_range.machine, runs.in_range.entry
    target = machine.image.target
    outputs = [port.location for port in entry.outputs if port.location]
    written = {cell for run in runs for cell in run.machine.written}
    filled = {cell for run in all_runs for cell in run.machine.filled}
    places: list[Location] = []
    for place in target.all_slots():
        cell = machine.cell_at(place)
        initial = machine.image.memories[place.memory].read(place.address, place.words)
        is_blank = initial == 0 and cell not in filled
        if place != entry.status and (cell in written or place in outputs) and not is_blank:
            places.append(place)
    # The simulator can show a leftover only in a usable place, so these come first.
    usable = set(target.usable_slots())
    return sorted(places, key=lambda place: place not in usable)


def _leftovers(runs: EntryRuns, places: Sequence[Location]) -> Iterator[Leftover]:
    """The first place that is not proved to be wiped, for each run and status."""
    outputs = {port.location for port in runs.in_range.entry.outputs}
    holding_data = {place for place in places if place in outputs or _may_hold_data(runs, place)}
    for run in runs:
        view, unknown = PublicView(run), run.algebra.symbol(None, secret=True)
        for status in Status:
            ends = list(exits_with(run, status))
            for place in places:
                if status is Status.OK and place in outputs:
                    continue
                untouched = unknown if place in holding_data else _UNTOUCHED
                contents = _contents(ends, run.machine.cell_at(place), unknown, untouched)
                if paths := view.secret_dependence(contents):
                    end = next(end for end in ends if run.algebra.both(end.path, paths[0]))
                    examples = partial(examples_on, run, paths)
                    yield Leftover(place, status, end.last_address, examples)
                    break


def _may_hold_data(runs: EntryRuns, place: Location) -> bool:
    """Whether some job leaves a value in the place that is not a constant.

    If so, a later job that does not write the place exposes that value.
    """
    cell = runs.in_range.machine.cell_at(place)
    return any(
        cell in end.written and (cell not in end.cells or isinstance(end.cells[cell], Term))
        for run in runs
        for end in run.ends
    )


def _contents(
    ends: Sequence[SymbolicState], cell: Cell, unknown: Value, untouched: Value
) -> Iterator[tuple[Value, Condition]]:
    """What the cell holds at each end, with that end's path.

    `untouched` stands in if the run has not written the cell, and `unknown` if a merge has lost the
    cell's value.
    """
    for end in ends:
        if cell in end.written:
            # A state lacks the cells that only some of its merged paths have written.
            yield end.cells.get(cell, unknown), end.path
        else:
            yield untouched, end.path


def _other_way_out(run: SymbolicRun) -> Finding | None:
    """A caveat if a secret may leave as the status itself, or in the output stream."""
    algebra, machine = run.algebra, run.machine
    for end in run.ends:
        machine.state = end.copy()
        machine.address = end.last_address
        known = len(machine.obligations)
        status = machine.status(run.entry)
        is_code = reduce(algebra.either, [algebra.equal(status, int(code)) for code in Status])
        machine.note_obligation(
            "the status is not shown to be one of its codes", algebra.negation(is_code)
        )
        if machine.image.target.HAS_STREAMS:
            machine.check_end(run.entry, algebra.equal(status, int(Status.OK)))
        obligations = machine.obligations[known:]
        del machine.obligations[known:]  # the proof of equivalence reads the same list
        if obligations:
            return Finding(None, obligations[0].reason, obligations[0].address)
    return None
