"""Runs a ROM's entries on unknown inputs, beside their source if there is one.

It takes an image and the entries' routines, and gives two symbolic runs for each entry. One has the
inputs within their types, and the other has all else that a host can load. Every proof in this
folder is a question about these runs.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import chain
from typing import NamedTuple

from ...diagnostics import UserError
from ...fields import PrimeField
from ...isa import Entry, Image
from ...isa.engines import part_for
from ...language import tree as t
from ..symbolic.algebra import Algebra
from ..symbolic.prover import Prover
from ..symbolic.terms import Condition, Symbol, Value
from .explorer import Explorer
from .findings import Job
from .machine import Cell, OpenObligation, SymbolicMachine, SymbolicState
from .matching import Matcher
from .source import SourceMeaning, UncountedLoop, meaning_of

_ANY_FIELD = PrimeField(3)
"""The field for an image that names none. The ALU's results are then opaque."""


def machine_for(image: Image) -> SymbolicMachine:
    """A symbolic machine for the image's engine, with an algebra and a prover of its own."""
    prover = Prover(Algebra(image.field or _ANY_FIELD))
    return part_for(image.target, "validator")(image, prover)


def ends_of(machine: SymbolicMachine, entry: Entry, job: Job) -> list[SymbolicState]:
    """The final states of one job. There is one, unless it reads what an earlier job has left."""
    return Explorer(machine, entry.address, None).ends(entry, job)


class SymbolicRun:
    """One symbolic run, which stands for many jobs of an entry at once.

    The run covers the jobs whose inputs all lie within their types. With `oversized`, it covers
    instead the jobs with an input that fits its port but exceeds its type, such as a field element
    of p or more. `mutable` are the cells that some job may change, so that their initial values
    cannot be relied on.
    """

    def __init__(
        self,
        image: Image,
        entry: Entry,
        routine: t.Routine | None,
        mutable: Collection[Cell],
        oversized: bool = False,
    ) -> None:
        self.entry = entry
        self.machine = machine = machine_for(image)
        self.prover, self.algebra = machine.prover, machine.algebra
        machine.constants = {c: v for c, v in machine.initial.items() if c not in mutable}
        self.symbols: dict[str, Symbol] = {}
        """The unknown for each input, by the port's name."""
        inputs, path = self._inputs(image, oversized)
        self.meaning: SourceMeaning | None = None
        """What the source computes from those unknowns, if there is a source to follow."""
        if routine:
            try:
                self.meaning = meaning_of(routine, inputs, machine)
            except UserError:
                reason = "the source is too long to follow"
                machine.obligations.append(OpenObligation(entry.address, reason, 0))

        loops: list[UncountedLoop] | None = None
        if self.meaning:
            scalars = {p.name: self.symbols[p.name] for p in entry.inputs if p.type == "scalar"}
            machine.refine = Matcher(self.prover, self.meaning, [*scalars.values()], machine)
            loops = self.meaning.loops
        elif oversized:
            loops = []  # such a job is to be rejected, so any uncounted loop is an obligation
        self.explorer = Explorer(machine, entry.address, loops, prunes=oversized)
        self.ends = self.explorer.ends(entry, inputs, path)

    def examples(self, path: Condition, usual: Job) -> Iterator[Job]:
        """Jobs that may take the path: the usual job, with the solver's values for some inputs.

        The solver knows nothing of field products, so its field elements are often useless. A
        second job therefore takes only its scalars and bits.
        """
        found = self.prover.integers.example(path, self.symbols.values()) or {}
        given = {name: found[symbol] for name, symbol in self.symbols.items() if symbol in found}
        scalars = {port.name for port in self.entry.inputs if port.type != "field"}
        yield {**usual, **given}
        if not scalars.issuperset(given):
            yield {**usual, **{name: given[name] for name in scalars & given.keys()}}

    def _inputs(self, image: Image, oversized: bool) -> tuple[dict[str, Value], Condition]:
        """Makes the symbols. Gives the value of each input, and the condition on them all."""
        algebra = self.algebra
        inputs: dict[str, Value] = {}
        excesses: list[Condition] = []
        for port in {port.name: port for port in self.entry.inputs}.values():
            usual = port.value_count(image.field)
            count = port.loadable_count(image.field, image.target.slot_bits) if oversized else usual
            self.symbols[port.name] = symbol = algebra.symbol((0, count - 1), secret=port.secret)
            inputs[port.name] = algebra.holds(symbol) if count == 2 else symbol
            excesses.append(algebra.greater(symbol, usual - 1))
        if oversized:
            return inputs, reduce(algebra.either, excesses, 0)
        return inputs, 1


class EntryRuns(NamedTuple):
    """The two runs that together cover every job of an entry."""

    in_range: SymbolicRun
    """The jobs whose inputs all lie within their types."""
    oversized: SymbolicRun
    """The jobs with an input beyond its type."""


def runs_of(image: Image, routines: Sequence[t.Routine | None]) -> list[EntryRuns]:
    """The runs of each entry.

    Memory is loaded once, so a cell counts as a constant only if no run of any entry changes it.
    All entries run again until that holds.
    """
    machine = machine_for(image)
    mutable = machine.foreseen_writes()
    while True:
        runs = [
            EntryRuns(
                SymbolicRun(image, entry, routine, mutable),
                SymbolicRun(image, entry, None, mutable, oversized=True),
            )
            for entry, routine in zip(image.entries, routines, strict=True)
        ]
        changed: set[Cell] = set()
        for run in chain.from_iterable(runs):
            changed |= run.machine.changed()
        if (changed - mutable).isdisjoint(machine.initial):
            return runs
        mutable |= changed
