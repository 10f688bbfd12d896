"""Bank assignment: chooses a bank for every register and every read of a constant, with CP-SAT.

Any choice that fits the banks is correct, because an operand in the wrong bank can be copied to the
right one. The solver looks for the choice that needs the cheapest set of copies.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from ortools.sat.python import cp_model

from ..machine.code import Node, Register
from .code import Constant, ConstantRead, Copy, Jump, Source, Squarings, Step
from .machine import InstructionSet
from .pressure import Pressure

_EFFORT = 1.0
"""The solver's budget, in deterministic units so that no result depends on the computer."""
_PATIENCE = 30
"""If the solver finds no choice within `_EFFORT`, it gets this many times as much to find any."""
_THRIFT = 0.1
"""The solver's budget for a second search, for an equally cheap choice that uses fewer slots."""
_HEAVIEST = 10**9
"""The highest price of a copy, which keeps the objective within the solver's integers."""

Choice = dict[str, Any]
"""A choice of bank: for each possible bank, the literal which says that it is chosen."""
Reads = Mapping[tuple[Node, Register], Hashable]
"""Maps a read, which is a node and a register, to a key. Reads that have the same key get the same
value, so one copy to another bank can serve them all."""


@dataclass(frozen=True)
class BankAssignment:
    of: dict[Source, str]
    """The bank of each register and of each read of a constant."""
    wanted: dict[Node, tuple[str, ...]]
    """The banks in which each instruction needs its operands. An operand that lies in another bank
    must be copied. Instructions that can take their operands from any banks are left out."""


def choose_banks(
    machine: InstructionSet,
    pressure: Pressure,
    reads: Reads,
    rooms: Mapping[str, int],
    saves_slots: bool,
) -> BankAssignment | None:
    """The choice with the cheapest copies that the solver finds, or None if it finds none.

    `rooms` has the number of free slots in each bank. At every point of the code, the bank's live
    registers and its constants must fit in those slots. With `saves_slots`, a choice that uses
    fewer slots is preferred among the cheapest.
    """
    model = _Model(machine, list(pressure.groups.leader), reads)
    for node, price in pressure.prices.items():
        # The solver needs integers. Doubling keeps the prices to the nearest half.
        weight = min(round(2 * price), _HEAVIEST)
        if (
            isinstance(node, Copy)
            and isinstance(node.source, Register)
            and not pressure.removes(node)
        ):
            model.add_unavoidable_copy(node, weight)
        else:
            model.add(node, weight)
    live_sets = pressure.largest_live_sets()
    model.limit(live_sets, rooms)
    banks = model.solve()
    if banks and saves_slots:
        return model.with_fewer_slots(live_sets) or banks
    return banks


class _Model:
    """The CP-SAT model. Its objective is the price of the copies that a choice leaves."""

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
        self._holds: dict[Constant, Choice] = {}
        """The literals which say that a constant takes a slot of a bank, by constant and bank."""
        self._wanted: dict[Node, list[Choice]] = {}
        """The bank in which each instruction is to find each of its operands. This is a separate
        choice from the bank in which the operand lies, and a copy is charged if the two differ."""
        self._differs: dict[Hashable, Any] = {}
        """The literal which says that a read needs a copy, by the key of the read."""
        self._costs: list[Any] = []

    def add(self, node: Node, price: int) -> None:
        """Adds a node's constraints. `price` is the cost of one copy at that place in the code."""
        machine = self._machine
        match node:
            case Step():
                # Some instructions cannot be helped by copies. A copy after a jump would be
                # skipped, and one before a flag's reader may overwrite the flag.
                jumps_and_writes = isinstance(node, Jump) and node.opcode.results
                reads_fragile_flag = node.opcode.registers_read and not machine.copies_keep_flags
                is_rigid = bool(jumps_and_writes or reads_fragile_flag)
                self._obey_bank_rule(
                    node, node.slots, machine.permitted(node.opcode), price, is_rigid
                )
            case Squarings():
                assert machine.squaring
                # Each squaring takes the value from one of these banks to the other, so an odd
                # count changes its bank. The two may be the same bank.
                _, a, b = machine.squaring
                permitted = {(a, b), (b, a)} if node.count % 2 else {(a, a), (b, b)}
                self._obey_bank_rule(node, (node.result, node.source), permitted, price, False)
            case Copy(source=Register()):
                self._pay_unless_equal(self._bank[node.result], self._bank_of(node.source), price)
            case Copy():
                self._bank_of(node.source)  # the constant needs a bank, but any will do

    def add_unavoidable_copy(self, copy: Copy, price: int) -> None:
        """Adds a copy that coalescing cannot remove, even if its ends are in one bank.

        The copy itself is not charged, since every choice has it. But if no instruction copies from
        the source's bank to the result's, the detour through another bank costs `price`.
        """
        machine, result, source = self._machine, self._bank[copy.result], self._bank_of(copy.source)
        pairs = [
            p for p in product(result, source) if not machine.idioms_between(machine.copies, *p)
        ]
        if pairs:
            detour = self._new_literal()
            self._costs.append(price * detour)
            for to, start in pairs:
                self._model.add_bool_or(~result[to], ~source[start], detour)

    def limit(self, live_sets: Sequence[Sequence[Register]], rooms: Mapping[str, int]) -> None:
        """Makes each live set, with the constants, fit the free slots of the banks.

        A live set that would fit even the smallest bank needs no constraint.
        """
        for live_set in live_sets:
            if len(live_set) + len(self._holds) > min(rooms.values()):
                for bank, room in rooms.items():
                    values = [self._bank[register][bank] for register in live_set]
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

    def with_fewer_slots(self, live_sets: Sequence[Sequence[Register]]) -> BankAssignment | None:
        """A choice as cheap as that of `solve` that uses fewer slots, if one is found."""
        model, solver, fewest_possible = self._model, self._solver, max(map(len, live_sets))
        model.add(cp_model.LinearExpr.sum(self._costs) <= round(solver.objective_value))
        for index, value in enumerate(solver.response_proto.solution):
            model.add_hint(model.get_int_var_from_proto_index(index), value)
        peaks: list[Any] = []
        slots_used = 0
        for bank in self._banks:
            counts = [
                sum(self._bank[register][bank] for register in live_set) for live_set in live_sets
            ]
            peak = model.new_int_var(0, fewest_possible, "")
            peaks.append(peak)
            slots_used += max(map(solver.value, counts))
            for count in counts:
                model.add(count <= peak)
        if slots_used == fewest_possible:
            return None
        model.add(sum(peaks) < slots_used)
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

    def _new_literal(self) -> Any:
        return self._model.new_bool_var("")

    def _choice(self, banks: str) -> Choice:
        """New literals for a choice of exactly one of these banks."""
        if len(banks) == 2:
            is_second = self._new_literal()
            return {banks[0]: ~is_second, banks[1]: is_second}
        choice = {bank: self._new_literal() for bank in banks}
        self._model.add_exactly_one(choice.values())
        return choice

    def _bank_of(self, source: Source) -> Choice:
        """The choice of a source's bank.

        For a read of a constant, the literals are made at the first call. All reads of one value
        from one bank share a slot, which `_holds` counts.
        """
        if isinstance(source, ConstantRead) and source not in self._bank:
            machine, value = self._machine, source.value
            self._bank[source] = choice = self._choice(machine.banks_of(value))
            if costly := [bank for bank in choice if machine.needs_slot(value, bank)]:
                if value not in self._holds:
                    self._holds[value] = {bank: self._new_literal() for bank in costly}
                for bank in costly:
                    self._model.add_implication(choice[bank], self._holds[value][bank])
        return self._bank[source]

    def _obey_bank_rule(
        self,
        node: Node,
        slots: Sequence[Source],
        permitted: set[tuple[str, ...]],
        price: int,
        is_rigid: bool,
    ) -> None:
        """Requires the banks of an instruction's operands, `slots`, to be one of `permitted`.

        A register may lie in another bank for the price of a copy. If the instruction `is_rigid`,
        no copy can be put beside it, so its registers themselves must obey the rule.
        """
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
        """Charges `price` if two choices of bank differ, since a copy is then needed.

        Calls with the same `key` stand for reads that share one copy, and are charged only once. A
        call without a key is always charged on its own.
        """
        if key is None or key not in self._differs:
            self._differs[key] = self._new_literal()
            self._costs.append(price * self._differs[key])
        for bank, literal in first.items():
            self._model.add_bool_or(~literal, second[bank], self._differs[key])
