"""Chooses a bank for every register and every read of a constant, with CP-SAT.

Any choice is correct, because an operand in the wrong bank can be copied to the right one.
The solver looks for the choice that needs the cheapest set of copies.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from ortools.sat.python import cp_model

from ..machine.code import Node, Register
from .code import ConstantRead, Copy, Jump, Source, Squarings, Step
from .machine import InstructionSet

_EFFORT = 1.0
"""In the solver's deterministic units, so that the result does not depend on the computer."""
_PATIENCE = 30
_THRIFT = 0.1
"""The effort to spend on using fewer slots."""
_HEAVIEST = 10**9

Choice = dict[str, Any]
"""For each bank that is open to something, the literal which says that it lies there."""
Reads = Mapping[tuple[Node, Register], Hashable]
"""Reads with one key find the same value, so one copy can serve them all."""


@dataclass(frozen=True)
class BankAssignment:
    of: dict[Source, str]
    wanted: dict[Node, tuple[str, ...]]
    """Where each instruction needs its slots to be."""


def choose_banks(
    machine: InstructionSet,
    prices: Mapping[Node, float],
    lasting: set[Copy],
    reads: Reads,
    registers: Sequence[Register],
    crowds: Sequence[Sequence[Register]],
    rooms: Mapping[str, int],
    saves_slots: bool,
) -> BankAssignment | None:
    """`prices` has the cost of a copy at each node. A `Copy` goes if its ends share a bank, unless
    it is `lasting`. In each bank, any one of the `crowds` and the constants must fit in its room.
    With `saves_slots`, it prefers of the cheapest choices one that uses few slots.
    """
    model = _Model(machine, registers, reads)
    for node, price in prices.items():
        if isinstance(node, Copy) and node in lasting:
            model.add_lasting(node, min(round(2 * price), _HEAVIEST))
        else:
            model.add(node, min(round(2 * price), _HEAVIEST))
    model.limit(crowds, rooms)
    banks = model.solve()
    if banks and saves_slots:
        return model.with_fewer_slots(crowds) or banks
    return banks


class _Model:
    def __init__(
        self, machine: InstructionSet, registers: Sequence[Register], reads: Reads
    ) -> None:
        self._machine = machine
        self._banks = machine.target.data.banks
        self._reads = reads
        self._model: Any = cp_model.CpModel()
        self._solver: Any = cp_model.CpSolver()
        self._bank: dict[Source, Choice] = {each: self._choice(self._banks) for each in registers}
        for register in registers:
            if register.pin:
                self._model.add_bool_or(self._bank[register][register.pin.bank])
        self._holds: dict[int, Choice] = {}
        self._wanted: dict[Node, list[Choice]] = {}
        self._differs: dict[Hashable, Any] = {}
        self._costs: list[Any] = []

    def add(self, node: Node, price: int) -> None:
        machine = self._machine
        match node:
            case Step():
                # No copy may follow a jump, or come between a flag and its reader.
                is_rigid = isinstance(node, Jump) and bool(node.opcode.results)
                is_rigid |= bool(node.opcode.registers_read) and not machine.copies_keep_flags
                self._obey(node, node.slots, machine.permitted(node.opcode), price, is_rigid)
            case Squarings():
                assert machine.squaring
                _, a, b = machine.squaring
                permitted = {(a, b), (b, a)} if node.count % 2 else {(a, a), (b, b)}
                self._obey(node, (node.result, node.source), permitted, price, False)
            case Copy(source=Register()):
                self._pay_unless_equal(self._bank[node.result], self._bank_of(node.source), price)
            case Copy():
                self._bank_of(node.source)

    def add_lasting(self, copy: Copy, price: int) -> None:
        """Charges for a second instruction if no single one goes between the copy's banks."""
        machine, result, source = self._machine, self._bank[copy.result], self._bank_of(copy.source)
        pairs = [p for p in product(result, source) if not machine.ways_between(machine.copies, *p)]
        if pairs:
            self._costs.append(price * (detour := self._new()))
            for to, start in pairs:
                self._model.add_bool_or(~result[to], ~source[start], detour)

    def limit(self, crowds: Sequence[Sequence[Register]], rooms: Mapping[str, int]) -> None:
        for crowd in crowds:
            if len(crowd) + len(self._holds) > min(rooms.values()):
                for bank, room in rooms.items():
                    values = [self._bank[register][bank] for register in crowd]
                    constants = [holds[bank] for holds in self._holds.values() if bank in holds]
                    self._model.add(sum(values + constants) <= room)

    def solve(self) -> BankAssignment | None:
        self._model.minimize(cp_model.LinearExpr.sum(self._costs))
        solver = self._solver
        solver.parameters.num_workers = 1
        solver.parameters.max_deterministic_time = _EFFORT
        solver.parameters.optimize_with_core = True
        solver.parameters.linearization_level = 0
        solver.parameters.catch_sigint_signal = False
        status = solver.solve(self._model)
        if status == cp_model.UNKNOWN:  # too large to optimise, so take the first choice that fits
            solver.parameters.optimize_with_core = False
            solver.parameters.stop_after_first_solution = True
            solver.parameters.max_deterministic_time = _EFFORT * _PATIENCE
            status = solver.solve(self._model)
        return self._solution(status)

    def with_fewer_slots(self, crowds: Sequence[Sequence[Register]]) -> BankAssignment | None:
        """Goes on from the choice that `solve` has made."""
        model, solver, most = self._model, self._solver, max(map(len, crowds))
        model.add(cp_model.LinearExpr.sum(self._costs) <= round(solver.objective_value))
        for index, value in enumerate(solver.response_proto.solution):
            model.add_hint(model.get_int_var_from_proto_index(index), value)
        peaks: list[Any] = []
        before = 0
        for bank in self._banks:
            counts = [sum(self._bank[register][bank] for register in crowd) for crowd in crowds]
            peaks.append(peak := model.new_int_var(0, most, ""))
            before += max(map(solver.value, counts))
            for count in counts:
                model.add(count <= peak)
        if before == most:
            return None
        model.add(sum(peaks) < before)
        model.minimize(sum(peaks))
        solver.parameters.max_deterministic_time = _THRIFT
        return self._solution(solver.solve(model))

    def _solution(self, status: object) -> BankAssignment | None:
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return None

        def chosen(choice: Choice) -> str:
            return next(
                bank for bank, literal in choice.items() if self._solver.boolean_value(literal)
            )

        return BankAssignment(
            {source: chosen(choice) for source, choice in self._bank.items()},
            {node: tuple(map(chosen, choices)) for node, choices in self._wanted.items()},
        )

    def _new(self) -> Any:
        return self._model.new_bool_var("")

    def _choice(self, banks: str) -> Choice:
        if len(banks) == 2:
            return {banks[0]: ~(second := self._new()), banks[1]: second}
        choice = {bank: self._new() for bank in banks}
        self._model.add_exactly_one(choice.values())
        return choice

    def _bank_of(self, source: Source) -> Choice:
        if isinstance(source, ConstantRead) and source not in self._bank:
            machine, value = self._machine, source.value
            self._bank[source] = choice = self._choice(machine.banks_of(value))
            if costly := [bank for bank in choice if machine.needs_slot(value, bank)]:
                if value not in self._holds:
                    self._holds[value] = {bank: self._new() for bank in costly}
                for bank in costly:
                    self._model.add_implication(choice[bank], self._holds[value][bank])
        return self._bank[source]

    def _obey(
        self,
        node: Node,
        slots: Sequence[Source],
        permitted: set[tuple[str, ...]],
        price: int,
        is_rigid: bool,
    ) -> None:
        wanted = [self._bank_of(slot) for slot in slots]
        if permitted.issuperset(product(*wanted)):
            return
        written = list(node.written()) if isinstance(node, Step | Squarings) else []
        for position, slot in enumerate(slots):
            if isinstance(slot, Register) and not is_rigid:
                wanted[position] = self._choice(self._banks)
                key = None if slot in written else self._reads.get((node, slot))
                self._pay_unless_equal(self._bank[slot], wanted[position], price, key)
        self._wanted[node] = wanted
        for banks in product(*wanted):
            if banks not in permitted:
                self._model.add_bool_or([~w[bank] for w, bank in zip(wanted, banks, strict=True)])

    def _pay_unless_equal(
        self, first: Choice, second: Choice, price: int, key: Hashable = None
    ) -> None:
        """Only once for each `key`."""
        if key is None or key not in self._differs:
            self._differs[key] = self._new()
            self._costs.append(price * self._differs[key])
        for bank, literal in first.items():
            self._model.add_bool_or(~literal, second[bank], self._differs[key])
