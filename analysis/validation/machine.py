"""What the families share as machines on terms: a state, and a step from one to the next."""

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
"""A slot, a register or a flag."""
History = tuple[Any, Hashable] | None
"""All that went before, and the latest."""
Refine = Callable[[Value, Condition, int, Sequence[Value]], Value]
"""Gives a value that equals a result on a path. It is also told the address and the operands."""


def unchanged(value: Value, *_: object) -> Value:
    return value


def items_of(history: History) -> list[Hashable]:
    """The earliest first."""
    items: list[Hashable] = []
    while history:
        history, latest = history
        items.append(latest)
    return items[::-1]


class OpenObligation(NamedTuple):
    """Something that may happen on `path`, after which the results cannot be vouched for."""

    address: int
    reason: str
    path: Condition


class Undecided(Exception):
    """A step needs the truth of a condition. It has changed nothing yet."""

    def __init__(self, condition: Decision) -> None:
        self.condition = condition


class Lost(Exception):
    """The analysis cannot follow the machine any further."""


@dataclass(slots=True)
class SymbolicState:
    control: Any
    """The program counters, the stacks, and all else that states must share to be merged."""
    cells: dict[Cell, Value]
    path: Condition = 1
    forks: Forks = NO_FORKS
    has_ended: bool = False
    cycles: int = 0
    varying_cycles: Value = 0
    opcodes: History = None
    addresses: History = None
    rank: tuple[int, ...] = ()
    """A state waits while another has a lower one."""
    counted: frozenset[int] = frozenset()
    """The heads of the loops that have tested a counter in this round."""
    loops_done: frozenset[int] = frozenset()
    """The numbers of the source's open loops that it has been through."""

    last_address: int = 0
    passed: Condition = 1
    """More of the path: the tests of products that earlier rounds have passed."""
    written: frozenset[Cell] = frozenset()
    """The cells that one of its paths may have written, even if a merge has dropped them."""

    def copy(self) -> SymbolicState:
        return replace(self, cells=dict(self.cells))


@dataclass(slots=True)
class _Join:
    """What it takes to refine a value later."""

    refine: Refine
    path: Condition
    address: int
    refined: Value | None = None


class SymbolicMachine(ABC):
    """`constants` are the cells that hold their initial value at the start of every job."""

    factor = 1
    """What the compiled code multiplies field elements by."""

    def __init__(self, image: Image, prover: Prover) -> None:
        self.image = image
        self.prover = prover
        self.algebra = prover.algebra
        self.initial = self._initial_cells()
        self.constants = dict(self.initial)
        self.refine: Refine = unchanged
        self.written: set[Cell] = set()
        self.filled: set[Cell] = set()
        """The cells that have been given anything but 0."""
        self.doubts: list[OpenObligation] = []
        self.steered_addresses: list[tuple[int, Condition]] = []
        """The instructions whose operands' addresses depend on a condition, with no branch."""
        self.address = 0
        """Of the instruction that is running."""
        self.has_asked = False
        """Whether it has needed the truth of a condition that is no constant."""
        self.skipped_steps = 0
        """Those that it has taken many at a time."""
        self.state = SymbolicState(None, {})
        self._horner = Horner(prover)
        self._joins: dict[Value, _Join] = {}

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
        """Where the same routine may go on, and what the instruction calls."""

    def has_multiplier(self, modulus: int) -> bool:
        """Whether an instruction can multiply modulo that number."""
        return False

    def foreseen_writes(self) -> set[Cell]:
        """Cells that are no constants, as can be seen without a run."""
        ports = [port for entry in self.image.entries for port in entry.inputs]
        return {self.cell_at(port.location) for port in ports if port.location}

    def changed(self) -> set[Cell]:
        """The cells in which the runs so far may have left something new for the next job."""
        return self.written

    def flaws(self) -> list[str]:
        """What is wrong with the data that sets up the arithmetic."""
        return []

    def check_end(self, entry: Entry, is_ok: Condition) -> None:
        """Doubts what else a host or a caller may rely on."""
        if entry.returns and not self.has_returned:
            self.doubt("the routine stops the core, and does not return")

    @property
    def has_returned(self) -> bool:
        return False

    def status(self, entry: Entry) -> Value:
        if not entry.status:
            return int(Status.OK)
        status = self.read(self.cell_at(entry.status))
        if isinstance(
            status, LinearTerm
        ):  # a checksum may have cancelled but for choices of constants
            return self.algebra.rebuilt(status, lambda part: part)
        return status

    def output(self, port: Port) -> Value:
        assert port.location
        return self.decoded(port, self.read(self.cell_at(port.location)))

    def encoded(self, port: Port, value: Value) -> Value:
        return self.algebra.scaled(value, self.image.encoded(port, 1))

    def decoded(self, port: Port, value: Value) -> Value:
        return self.algebra.scaled(value, self.image.encoded(port, 1, -1))

    def read(self, cell: Cell) -> Value:
        cells = self.state.cells
        if cell not in cells:
            if cell not in self.initial:
                self.doubt(f"it reads {self.name_of(cell)}, which may never have been written")
            cells[cell] = self.leftover()
        value = cells[cell]
        join = self._joins.get(value)
        if not join or not self.algebra.decided(join.path, self.state.path):
            return value
        if join.refined is None:
            join.refined = join.refine(value, join.path, join.address, ())
        return join.refined

    def refined_earlier(self, value: Value, path: Condition) -> Value:
        """The better form of a joined value, if some run has read it; else the value."""
        join = self._joins.get(value)
        if join and join.refined is not None and self.algebra.decided(join.path, path):
            return join.refined
        return value

    def join(self, cell: Cell, value: Value) -> None:
        """Stores what two paths have left. It is refined if it is read, as most such are not."""
        value = self._recognised(value)
        has_better_form = value in self.algebra.preferred or value in self.algebra.cuts
        if not isinstance(value, Term) or has_few_values(value) or has_better_form:
            self.state.cells[cell] = self.result(value)
            return
        self.state.cells[cell], path = value, self.algebra.on_integers(self.state.path)
        self._joins[value] = _Join(self.refine, path, self.address)

    def write(self, cell: Cell, value: Value) -> None:
        self.written.add(cell)
        if value != 0:
            self.filled.add(cell)
        if cell not in self.state.written:
            self.state.written |= {cell}
        self.state.cells[cell] = value

    def leftover(self, *sources: Value) -> Term:
        """Any value. Without `sources` it is an earlier job's, and so may be a secret."""
        bounds = 0, (1 << self.image.target.slot_bits) - 1
        return self.algebra.symbol(bounds, *sources, secret=not sources)

    def name_of(self, cell: Cell) -> str:
        return str(cell)

    def result(self, value: Value, *operands: Value) -> Value:
        value = self._recognised(value)
        return self.refine(value, self.state.path, self.address, operands)

    def _recognised(self, value: Value) -> Value:
        """A conditional subtraction as a remainder, and the last of many as a product."""
        value = as_remainder(value, self.state.path, self.prover)
        return self._horner.recognised(value, self.state.path) if self.algebra.rings else value

    def decide(self, condition: Condition) -> bool:
        if not isinstance(condition, Decision):
            return bool(condition)
        self.has_asked = True
        if (truth := self.algebra.decided(condition, self.state.path)) is None:
            raise Undecided(condition)
        return truth

    def doubt(self, reason: str, when: Condition = 1) -> bool:
        """Notes it, unless it cannot happen."""
        path = self.algebra.both(when, self.state.path)
        if is_possible := not self.prover.is_impossible(path):
            self.doubts.append(OpenObligation(self.address, reason, path))
        return is_possible

    def spend(self, cycles: int, opcode: Hashable, data_addresses: Hashable = None) -> None:
        state = self.state
        state.cycles, state.last_address = state.cycles + cycles, self.address
        state.opcodes = state.opcodes, opcode
        state.addresses = state.addresses, (self.address, data_addresses)
