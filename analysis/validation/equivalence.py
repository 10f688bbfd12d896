"""Whether an entry computes what its source says, for every input that a host may load."""

from collections.abc import Iterator, Sequence
from itertools import islice, repeat

from ...isa import Entry, Status
from ...language import tree as t
from ...language.types import BIT, FIELD, Residue, Scalar, flatten, leaves
from .differences import Comparer
from .findings import Finding, Job
from .machine import OpenObligation, SymbolicState
from .runs import SymbolicRun
from .source import names_of

_DOUBTS_TRIED = 4


def interface_flaw(entry: Entry, routine: t.Routine, can_reject: bool) -> str | None:
    """The ports say where the values go, but the source says which there are."""
    for ports, parameters in ((entry.inputs, routine.inputs), (entry.outputs, routine.outputs)):
        wanted = {name: (p, type) for p in parameters for name, type in leaves(p.type, p.name)}
        for name in sorted(wanted.keys() ^ {port.name for port in ports}):
            return f"only the {'source' if name in wanted else 'ROM'} has the port `{name}`"
        for port in ports:
            parameter, type = wanted[port.name]
            if isinstance(type, Residue):
                type = Scalar((type.modulus - 1).bit_length())
            if type != {"field": FIELD, "bit": BIT, "scalar": Scalar(port.bits)}[port.type]:
                return f"`{port.name}` has another type in the source"
            if parameter.secret and not port.secret:
                return f"`{port.name}` is secret only in the source"
            defaults = flatten(parameter.default) if parameter.default is not None else repeat(None)
            if port.default != dict(zip(names_of([parameter]), defaults, strict=False))[port.name]:
                return f"`{port.name}` has another default in the source"
            if parameter.byte_order not in (None, port.byte_order) and port.byte_count > 1:
                return f"`{port.name}` has another byte order in the source"
            if port.random != parameter.random:
                return f"`{port.name}` is random on one side only"
    unchecked = [port.name for port in entry.inputs if not port.checked]
    if unchecked and can_reject and routine.is_program and routine.rejects:
        return f"only the source rejects a value of `{unchecked[0]}` beyond its type"
    return None


def equivalence(
    run: SymbolicRun, oversized: SymbolicRun, comparer: Comparer, usual: Sequence[Job]
) -> Finding:
    """A doubt becomes a difference only with a job that shows one."""
    if flaws := run.machine.flaws() or oversized.machine.flaws():
        return Finding(False, flaws[0])
    doubts = [
        (each, d) for each in (run, oversized) for d in islice(doubts_about(each), _DOUBTS_TRIED)
    ]
    for each, doubt in doubts:
        for job in each.examples(doubt.path, next(iter(usual), dict.fromkeys(run.symbols, 0))):
            if difference := comparer.difference(run.entry, job):
                return difference
    for _, doubt in doubts:
        return comparer.unfinished.get(run.entry) or Finding(None, doubt.reason, doubt.address)
    return Finding(True)


def doubts_about(run: SymbolicRun) -> Iterator[OpenObligation]:
    machine = run.machine
    yield from list(machine.doubts)
    for end in _grouped(run):
        machine.state, machine.address, known = end, end.last_address, len(machine.doubts)
        yield from _unproved(run, end)
        yield from machine.doubts[known:]


def _grouped(run: SymbolicRun) -> list[SymbolicState]:
    """The ends, with one for all that reject alike: there may be one for each round's checks."""
    groups: dict[object, SymbolicState] = {}
    status = run.entry.status and run.machine.cell_at(run.entry.status)
    for end in run.ends:
        rejects = run.entry.status and end.cells.get(status) == Status.REJECTED
        group = groups.setdefault(end.control if rejects else id(end), end.copy())
        group.path = run.algebra.either(end.path, group.path)
    return list(groups.values())


def _unproved(run: SymbolicRun, end: SymbolicState) -> Iterator[OpenObligation]:
    machine, prover, meaning = run.machine, run.prover, run.meaning
    status = machine.status(run.entry)
    if not prover.same(status, meaning.status if meaning else Status.REJECTED, end.path, True):
        reason = "the source's" if meaning else "`rejected` for an input beyond its type"
        yield OpenObligation(
            end.last_address, f"the status is not shown to be {reason}", prover.obstacle
        )
        return
    machine.check_end(run.entry, is_ok := run.algebra.equal(status, Status.OK))
    end = machine.state = end.copy()
    end.path = run.algebra.both(is_ok, end.path)
    for port in run.entry.outputs if meaning and end.path else ():
        assert meaning
        if not prover.same(machine.output(port), meaning.outputs[port.name], end.path, True):
            reason = f"the output `{port.name}` is not shown to be the source's"
            yield OpenObligation(end.last_address, reason, prover.obstacle)
