"""Whether an entry computes what its source says, for every input that a host may load."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ...isa import Entry, Status
from ...language import tree as t
from ...language.types import BIT, FIELD, Scalar, leaves
from .differences import Comparer
from .findings import Finding, Job
from .machine import Doubt, State
from .runs import Run

_DOUBTS_TRIED = 4


def interface_flaw(entry: Entry, routine: t.Routine) -> str | None:
    """The ports say where the values go, but the source says which there are."""
    for ports, parameters in ((entry.inputs, routine.inputs), (entry.outputs, routine.outputs)):
        wanted = {name: (p, type) for p in parameters for name, type in leaves(p.type, p.name)}
        for name in sorted(wanted.keys() ^ {port.name for port in ports}):
            return f"only the {'source' if name in wanted else 'ROM'} has the port `{name}`"
        for port in ports:
            parameter, type = wanted[port.name]
            if type != {"field": FIELD, "bit": BIT, "scalar": Scalar(port.bits)}[port.type]:
                return f"`{port.name}` has another type in the source"
            if parameter.secret and not port.secret:
                return f"`{port.name}` is secret only in the source"
    return None


def equivalence(run: Run, oversized: Run, comparer: Comparer, usual: Sequence[Job]) -> Finding:
    """A doubt becomes a difference only with a job that shows one."""
    if flaws := run.machine.flaws():
        return Finding(False, flaws[0])
    doubts = [(each, d) for each in (run, oversized) for d in islice(_doubts(each), _DOUBTS_TRIED)]
    for each, doubt in doubts:
        for job in each.examples(doubt.path, next(iter(usual), dict.fromkeys(run.symbols, 0))):
            if difference := comparer.difference(run.entry, job):
                return difference
    for _, doubt in doubts:
        return Finding(None, doubt.reason, doubt.address)
    return Finding(True)


def _doubts(run: Run) -> Iterator[Doubt]:
    yield from run.machine.doubts
    for end in run.ends:
        run.machine.state, run.machine.address, run.machine.doubts = end, end.last_address, []
        yield from _unproved(run, end)
        yield from run.machine.doubts


def _unproved(run: Run, end: State) -> Iterator[Doubt]:
    machine, prover, meaning = run.machine, run.prover, run.meaning
    status = machine.status(run.entry)
    if not prover.same(status, meaning.status if meaning else Status.REJECTED, end.path, True):
        reason = "the source's" if meaning else "`rejected` for an input beyond its type"
        yield Doubt(end.last_address, f"the status is not shown to be {reason}", prover.obstacle)
        return
    end = machine.state = end.copy()
    end.path = run.algebra.both(run.algebra.equal(status, Status.OK), end.path)
    for port in run.entry.outputs if meaning and end.path else ():
        assert meaning
        if not prover.same(machine.output(port), meaning.outputs[port.name], end.path, True):
            reason = f"the output `{port.name}` is not shown to be the source's"
            yield Doubt(end.last_address, reason, prover.obstacle)
