"""Runs a ROM's entries on unknown inputs, beside their source if there is one."""

from collections.abc import Collection, Iterator, Sequence
from functools import reduce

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
from .source import SourceMeaning, meaning_of

_ANY_FIELD = PrimeField(3)
"""For an image that names none. Its arithmetic is then opaque."""


def machine_for(image: Image) -> SymbolicMachine:
    prover = Prover(Algebra(image.field or _ANY_FIELD))
    return part_for(image.target, "validator")(image, prover)


def ends_of(machine: SymbolicMachine, entry: Entry, job: Job) -> list[SymbolicState]:
    """One job. It has a single end, unless it reads what an earlier job has left."""
    return Explorer(machine, entry.address, None).ends(entry, job)


class SymbolicRun:
    """All the jobs of an entry: those within its types or, with `oversized`, all others."""

    def __init__(
        self,
        image: Image,
        entry: Entry,
        routine: t.Routine | None,
        unsteady: Collection[Cell],
        oversized: bool = False,
    ) -> None:
        self.entry = entry
        self.machine = machine = machine_for(image)
        self.prover, self.algebra = machine.prover, machine.algebra
        machine.constants = {c: v for c, v in machine.initial.items() if c not in unsteady}
        self.symbols: dict[str, Symbol] = {}
        inputs, path = self._inputs(image, oversized)
        self.meaning: SourceMeaning | None = None
        try:
            self.meaning = routine and meaning_of(routine, inputs, machine)
        except UserError:
            machine.doubts.append(
                OpenObligation(entry.address, "the source is too long to follow", 0)
            )
        if self.meaning:
            scalars = {p.name: self.symbols[p.name] for p in entry.inputs if p.type == "scalar"}
            machine.refine = Matcher(self.prover, self.meaning, [*scalars.values()], machine)
        loops = self.meaning.loops if self.meaning else [] if oversized else None
        self.explorer = Explorer(machine, entry.address, loops, prunes=oversized)
        self.ends = self.explorer.ends(entry, inputs, path)

    def examples(self, path: Condition, usual: Job) -> Iterator[Job]:
        """Jobs that may take the path, made from a usual one."""
        found = self.prover.integers.example(path, self.symbols.values()) or {}
        given = {name: found[symbol] for name, symbol in self.symbols.items() if symbol in found}
        scalars = {port.name for port in self.entry.inputs if port.type != "field"}
        yield {**usual, **given}
        if not scalars.issuperset(given):
            yield {**usual, **{name: given[name] for name in scalars & given.keys()}}

    def _inputs(self, image: Image, oversized: bool) -> tuple[dict[str, Value], Condition]:
        algebra, inputs, excesses = self.algebra, dict[str, Value](), list[Condition]()
        for port in {port.name: port for port in self.entry.inputs}.values():
            usual = port.value_count(image.field)
            count = port.loadable_count(image.field, image.target.slot_bits) if oversized else usual
            self.symbols[port.name] = symbol = algebra.symbol((0, count - 1), secret=port.secret)
            inputs[port.name] = algebra.holds(symbol) if count == 2 else symbol
            excesses.append(algebra.greater(symbol, usual - 1))
        return inputs, reduce(algebra.either, excesses, 0) if oversized else 1


def runs_of(
    image: Image, routines: Sequence[t.Routine | None]
) -> list[tuple[SymbolicRun, SymbolicRun]]:
    """For each entry, on inputs within their types and beyond them.

    Memory is loaded once, so a cell counts as a constant only if no run of any entry changes it.
    """
    machine = machine_for(image)
    unsteady = machine.foreseen_writes()
    while True:
        runs = [
            (
                SymbolicRun(image, entry, routine, unsteady),
                SymbolicRun(image, entry, None, unsteady, True),
            )
            for entry, routine in zip(image.entries, routines, strict=True)
        ]
        changed = {cell for pair in runs for run in pair for cell in run.machine.changed()}
        if (changed - unsteady).isdisjoint(machine.initial):
            return runs
        unsteady |= changed
