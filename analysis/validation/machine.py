"""The base of all symbolic machines: a state whose cells hold terms, and a step to the next.

Each engine's subclass gives its instructions their meaning. If a step needs the truth of a
condition that the path does not decide, it raises `Undecided`, and the explorer forks. Any error
that a machine cannot rule out, such as a read of unwritten memory, is recorded as an open
obligation. While one is open, equivalence is not proved.

To *refine* a result is to replace it by an equal term that makes later proofs easier: usually the
source's own term for the same value, which `matching.py` finds.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...isa import Entry, Image, Location, Port, Status
from ..symbolic.prover import Prover
from ..symbolic.remainders import as_remainder
from ..symbolic.serial import Horner
from ..symbolic.terms import Condition, Decision, LinearTerm, Term, Value, has_few_values
from .forks import NO_FORKS, Forks

Cell = Any
"""The key of a slot, a register or a flag."""
History = tuple[Any, Hashable] | None
"""A linked list, which states can share: the earlier history, and the latest item."""
Refine = Callable[[Value, Condition, int, Sequence[Value]], Value]
"""A function that refines a result, given also its path, its address and its operands."""


def unchanged(value: Value, *_: object) -> Value:
    """The `Refine` that refines nothing."""
    return value


def items_of(history: History) -> list[Hashable]:
    """The items of a history, the earliest first."""
    items: list[Hashable] = []
    while history:
        history, latest = history
        items.append(latest)
    return items[::-1]


def unique_history() -> History:
    """A history that equals no other, which stands for one that is not known."""
    return None, object()


class OpenObligation(NamedTuple):
    """Something that may go wrong on `path`, and that was not proved impossible."""

    address: int
    reason: str
    path: Condition


class Undecided(Exception):
    """A step needs the truth of a condition. It has changed nothing yet."""

    def __init__(self, condition: Decision) -> None:
        self.condition = condition


class CannotFollow(Exception):
    """The analysis cannot follow the machine any further."""


@dataclass(slots=True)
class SymbolicState:
    """A machine's state, for all the jobs whose inputs meet `path`."""

    control: Any
    """The program counters, the stacks, and all else that states must share to be merged."""
    cells: dict[Cell, Value]
    """The value in each cell. A cell that is missing may hold anything."""
    path: Condition = 1
    """The path condition."""
    forks: Forks = NO_FORKS
    has_ended: bool = False
    cycles: int = 0
    varying_cycles: Value = 0
    """The cycles to add to `cycles`, as a term. Merging arms of unequal length adds to it."""
    opcodes: History = None
    """The operations that have run, as an observer would see them."""
    addresses: History = None
    """The program and data addresses that have been used."""
    rank: tuple[int, ...] = ()
    """The place in the order of exploration. A state waits while another has a lower rank."""
    counted: frozenset[int] = frozenset()
    """The heads of the loops that have tested a counter in this round."""
    loops_done: frozenset[int] = frozenset()
    """The numbers of the source's uncounted loops that the run has been through."""

    last_address: int = 0
    """The address of the latest instruction."""
    passed: Condition = 1
    """A part of the path condition that the explorer has set aside, to keep `path` small.

    The whole path condition is `path and passed`. See `_DEEPEST_PATH` in `explorer.py`.
    """
    written: frozenset[Cell] = frozenset()
    """The cells that any merged path may have written, even those that the merge dropped."""

    def copy(self) -> SymbolicState:
        return replace(self, cells=dict(self.cells))


@dataclass(slots=True)
class _Join:
    """The context of a merged value, in which it is refined when it is first read."""

    refine: Refine
    path: Condition
    address: int
    refined: Value | None = None


class SymbolicMachine(ABC):
    """Runs the instructions of an image on terms, one step of `state` at a time."""

    factor = 1
    """The factor by which the code scales field elements: Montgomery's radix, or 1."""

    def __init__(self, image: Image, prover: Prover) -> None:
        self.image = image
        self.prover = prover
        self.algebra = prover.algebra
        self.initial = self._initial_cells()
        """The values that the image puts in data memory."""
        self.constants = dict(self.initial)
        """The cells that hold their initial value at the start of every job."""
        self.refine: Refine = unchanged
        self.written: set[Cell] = set()
        """The cells that have been written on any path."""
        self.filled: set[Cell] = set()
        """The cells to which a value other than 0 has been written."""
        self.obligations: list[OpenObligation] = []
        self.steered_addresses: list[tuple[int, Condition]] = []
        """The instructions whose operands' addresses depend on a condition, with no branch."""
        self.address = 0
        """The address of the instruction that is running."""
        self.has_asked = False
        """Whether this step has branched on a symbolic condition, and not just on constants."""
        self.skipped_steps = 0
        """The steps that were taken in bulk, which count towards the explorer's limit."""
        self.state = SymbolicState(None, {})
        self._horner = Horner(prover)
        self._joins: dict[Value, _Join] = {}
        """The merged values whose refinement is put off until they are read."""

    @abstractmethod
    def _initial_cells(self) -> dict[Cell, int]: ...

    @abstractmethod
    def cell_at(self, location: Location) -> Cell: ...

    @abstractmethod
    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> SymbolicState:
        """The state in which the host leaves the machine."""

    @abstractmethod
    def step(self) -> None:
        """Advances `state`."""

    @abstractmethod
    def position(self, state: SymbolicState) -> tuple[int, ...]:
        """The addresses of the calls that are under way, and of the next instruction."""

    @abstractmethod
    def successors(self, address: int) -> tuple[Iterable[int], Iterable[int]]:
        """The addresses at which the same routine may go on, and those that are called."""

    def has_multiplier(self, modulus: int) -> bool:
        """Whether an instruction can multiply modulo that number."""
        return False

    def foreseen_writes(self) -> set[Cell]:
        """The cells that some job is known to write before any run, such as the input ports."""
        ports = [port for entry in self.image.entries for port in entry.inputs]
        return {self.cell_at(port.location) for port in ports if port.location}

    def changed(self) -> set[Cell]:
        """The cells in which the runs so far may have left something new for the next job."""
        return self.written

    def flaws(self) -> list[str]:
        """The errors in the ROM's fixed data or interface, such as a wrong modulus for the ALU."""
        return []

    def check_end(self, entry: Entry, is_ok: Condition) -> None:
        """Notes obligations for whatever else a host or a caller relies on when a job ends."""
        if entry.returns and not self.has_returned:
            self.note_obligation("the routine stops the core, and does not return")

    @property
    def has_returned(self) -> bool:
        return False

    def status(self, entry: Entry) -> Value:
        """The status that the host reads from the current state."""
        if not entry.status:
            return int(Status.OK)
        status = self.read(self.cell_at(entry.status))
        if isinstance(status, LinearTerm):
            # The status may be a checksum in which all has cancelled but some choices of constants.
            # Rebuilding the sum turns those into one choice.
            return self.algebra.rebuilt(status, lambda part: part)
        return status

    def output(self, port: Port) -> Value:
        """The value of an output in the current state, as the source would have it."""
        assert port.location
        return self.decoded(port, self.read(self.cell_at(port.location)))

    def encoded(self, port: Port, value: Value) -> Value:
        """What the host stores in a port for this value."""
        return self.algebra.scaled(value, self.image.encoded(port, 1))

    def decoded(self, port: Port, value: Value) -> Value:
        """The value that the contents of a port stand for."""
        return self.algebra.scaled(value, self.image.encoded(port, 1, -1))

    def read(self, cell: Cell) -> Value:
        """The value in a cell. A cell that the state lacks holds what an earlier job has left."""
        cells = self.state.cells
        if cell not in cells:
            if cell not in self.initial:
                self.note_obligation(
                    f"it reads {self.name_of(cell)}, which may never have been written"
                )
            cells[cell] = self.leftover()
        value = cells[cell]
        join = self._joins.get(value)
        if not join or not self.algebra.decided(join.path, self.state.path):
            return value
        if join.refined is None:
            join.refined = join.refine(value, join.path, join.address, ())
        return join.refined

    def refined_earlier(self, value: Value, path: Condition) -> Value:
        """The refined form of a merged value, if a read has already made one; else the value."""
        join = self._joins.get(value)
        if join and join.refined is not None and self.algebra.decided(join.path, path):
            return join.refined
        return value

    def join(self, cell: Cell, value: Value) -> None:
        """Stores the merged value of two paths.

        Most merged values are never read, so the slow refinement waits for the first read.
        """
        value = self._recognised(value)
        has_better_form = value in self.algebra.preferred or value in self.algebra.cuts
        if not isinstance(value, Term) or has_few_values(value) or has_better_form:
            self.state.cells[cell] = self.result(value)
            return
        self.state.cells[cell] = value
        path = self.algebra.on_integers(self.state.path)
        self._joins[value] = _Join(self.refine, path, self.address)

    def write(self, cell: Cell, value: Value) -> None:
        self.written.add(cell)
        if value != 0:
            self.filled.add(cell)
        if cell not in self.state.written:
            self.state.written |= {cell}
        self.state.cells[cell] = value

    def leftover(self, *sources: Value) -> Term:
        """A fresh symbol for unknown contents of a slot.

        The symbol is secret if one of its `sources` is. Without `sources`, it stands for what an
        earlier job has left, which counts as a secret.
        """
        bounds = 0, (1 << self.image.target.slot_bits) - 1
        return self.algebra.symbol(bounds, *sources, secret=not sources)

    def name_of(self, cell: Cell) -> str:
        return str(cell)

    def result(self, value: Value, *operands: Value) -> Value:
        """The best term for a value that the current instruction has made from the operands."""
        value = self._recognised(value)
        return self.refine(value, self.state.path, self.address, operands)

    def _recognised(self, value: Value) -> Value:
        """Rewrites a conditional subtraction as a remainder, and a serial product as a product."""
        value = as_remainder(value, self.state.path, self.prover)
        return self._horner.recognised(value, self.state.path) if self.algebra.rings else value

    def decide(self, condition: Condition) -> bool:
        """The truth of a condition. Raises `Undecided` if the current path allows both answers."""
        if not isinstance(condition, Decision):
            return bool(condition)
        self.has_asked = True
        if (truth := self.algebra.decided(condition, self.state.path)) is None:
            raise Undecided(condition)
        return truth

    def note_obligation(self, reason: str, when: Condition = 1) -> bool:
        """Notes an open obligation unless `when` is impossible here, and says whether it did."""
        path = self.algebra.both(when, self.state.path)
        if self.prover.is_impossible(path):
            return False
        self.obligations.append(OpenObligation(self.address, reason, path))
        return True

    def spend(self, cycles: int, opcode: Hashable, data_addresses: Hashable = None) -> None:
        """Records what an observer sees of the current instruction."""
        state = self.state
        state.cycles += cycles
        state.last_address = self.address
        state.opcodes = state.opcodes, opcode
        state.addresses = state.addresses, (self.address, data_addresses)
