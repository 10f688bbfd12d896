"""Decides whether an entry computes what its source says, for every input that a host may load.

The ports must agree with the source's parameters. Then, at each end of the symbolic runs, the
status must be the source's, and so must the outputs if it is `ok`. A job with an input beyond its
type must be rejected. The proof is complete when no obligation is left open.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, repeat

from ...isa import Entry, Port, Status
from ...language import tree as t
from ...language.types import BIT, FIELD, Residue, Scalar, Type, flatten, leaves
from .differences import Comparer
from .findings import Finding, Job
from .machine import OpenObligation, SymbolicState
from .runs import EntryRuns, SymbolicRun
from .source import names_of

_OBLIGATIONS_TRIED = 4
"""For how many open obligations of each run a counterexample is sought."""


def interface_flaw(entry: Entry, routine: t.Routine, can_reject: bool) -> str | None:
    """The first difference between the entry's ports and the routine's parameters, if any.

    The proof takes each value's place from the ROM's ports. This check makes sure that those ports
    have the names, types and attributes that the source declares.
    """
    for ports, parameters in ((entry.inputs, routine.inputs), (entry.outputs, routine.outputs)):
        wanted = {name: (p, type) for p in parameters for name, type in leaves(p.type, p.name)}
        if unmatched := wanted.keys() ^ {port.name for port in ports}:
            name = min(unmatched)
            return f"only the {'source' if name in wanted else 'ROM'} has the port `{name}`"
        for port in ports:
            if flaw := _port_flaw(port, *wanted[port.name]):
                return flaw
    unchecked = [port.name for port in entry.inputs if not port.checked]
    if unchecked and can_reject and routine.is_program and routine.rejects:
        return f"only the source rejects a value of `{unchecked[0]}` beyond its type"
    return None


def _port_flaw(port: Port, parameter: t.Parameter, type: Type) -> str | None:
    """How a port differs from its part of a parameter, which has this type."""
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
    return None


def equivalence(runs: EntryRuns, comparer: Comparer, usual: Sequence[Job]) -> Finding:
    """The verdict on an entry's runs. `usual` are jobs that it accepts.

    An open obligation leaves the entry undecided, unless a job on its path shows a difference.
    """
    for run in runs:
        if flaws := run.machine.flaws():
            return Finding(False, flaws[0])
    unproved: list[tuple[SymbolicRun, OpenObligation]] = []
    for run in runs:
        unproved += [(run, each) for each in islice(open_obligations(run), _OBLIGATIONS_TRIED)]
    if not unproved:
        return Finding(True)

    entry = runs.in_range.entry
    base = usual[0] if usual else dict.fromkeys(runs.in_range.symbols, 0)
    for run, obligation in unproved:
        for job in run.examples(obligation.path, base):
            if difference := comparer.difference(entry, job):
                return difference
    _, first = unproved[0]
    return comparer.unfinished.get(entry) or Finding(None, first.reason, first.address)


def open_obligations(run: SymbolicRun) -> Iterator[OpenObligation]:
    """The obligations that a run leaves open: those on its way, and then those at its ends."""
    machine = run.machine
    yield from list(machine.obligations)
    for end in _grouped(run):
        machine.state = end
        machine.address = end.last_address
        known = len(machine.obligations)
        yield from _unproved(run, end)
        yield from machine.obligations[known:]


def _grouped(run: SymbolicRun) -> list[SymbolicState]:
    """The run's ends, where the rejecting ends with the same `control` are combined.

    A loop that can reject in each round has an end for every round, and one check covers them all.
    """
    groups: dict[object, SymbolicState] = {}
    status = run.entry.status and run.machine.cell_at(run.entry.status)
    for end in run.ends:
        rejects = run.entry.status and end.cells.get(status) == Status.REJECTED
        group = groups.setdefault(end.control if rejects else id(end), end.copy())
        group.path = run.algebra.either(end.path, group.path)
    return list(groups.values())


def _unproved(run: SymbolicRun, end: SymbolicState) -> Iterator[OpenObligation]:
    """Open obligations for the status and the outputs at one end that are not proved right.

    A run with no source, such as the run on oversized inputs, must end with `rejected`.
    """
    machine, prover, meaning = run.machine, run.prover, run.meaning
    status = machine.status(run.entry)
    if not prover.same(
        status, meaning.status if meaning else Status.REJECTED, end.path, tries_hard=True
    ):
        wanted = "the source's" if meaning else "`rejected` for an input beyond its type"
        reason = f"the status is not shown to be {wanted}"
        yield OpenObligation(end.last_address, reason, prover.failed_case)
        return
    is_ok = run.algebra.equal(status, Status.OK)
    machine.check_end(run.entry, is_ok)
    end = machine.state = end.copy()
    end.path = run.algebra.both(is_ok, end.path)
    if not meaning or not end.path:
        return
    for port in run.entry.outputs:
        if not prover.same(
            machine.output(port), meaning.outputs[port.name], end.path, tries_hard=True
        ):
            reason = f"the output `{port.name}` is not shown to be the source's"
            yield OpenObligation(end.last_address, reason, prover.failed_case)
