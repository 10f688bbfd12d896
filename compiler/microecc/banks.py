"""Chooses a bank for every register and every read of a constant, with CP-SAT.

Any choice is correct, because an operand in the wrong bank can be copied to the right one.
The solver looks for the choice that needs the cheapest set of copies.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ortools.sat.python import cp_model

from ...isa.microecc.instructions import Opcode
from .code import Constant, Copy, Node, Register, Source, Squarings, Step
from .machine import BANK_TRIPLES, Machine

_EFFORT = 1.0
"""In the solver's deterministic units, so that the result does not depend on the computer."""
_PATIENCE = 30
_HEAVIEST = 10**9


@dataclass(frozen=True)
class Banks:
    of: dict[Source, int]
    wanted: dict[Node, tuple[int, ...]]
    """Where each instruction needs its result and operands to be."""


def choose_banks(
    machine: Machine,
    prices: Mapping[Node, float],
    registers: Sequence[Register],
    crowds: Sequence[Sequence[Register]],
    rooms: Sequence[int],
) -> Banks | None:
    """`prices` has the cost of a copy at each node. A `Copy` in it goes if its ends share a bank.

    In each bank, any one of the `crowds` and the constants must fit in its room.
    """
    model = _Model(machine, registers)
    for node, price in prices.items():
        model.add(node, min(round(2 * price), _HEAVIEST))
    model.limit(crowds, rooms)
    return model.solve()


class _Model:
    def __init__(self, machine: Machine, registers: Sequence[Register]) -> None:
        self._machine = machine
        self._model: Any = cp_model.CpModel()
        self._bank: dict[Source, Any] = {register: self._new() for register in registers}
        for register in registers:
            if register.pin:
                self._model.add(self._bank[register] == register.pin.bank)
        self._holds: dict[int, tuple[Any, Any]] = {}
        self._wanted: dict[Node, list[Any]] = {}
        self._costs: list[Any] = []

    def add(self, node: Node, price: int) -> None:
        match node:
            case Step(result=Register() as result):
                wanted = self._want(node, (result, *node.sources), price)
                self._obey_bank_rule(node.opcode, wanted)
            case Squarings():
                result, source = self._want(node, (node.result, node.source), price)
                self._model.add(result != source if node.count % 2 else result == source)
            case Step():
                for source in node.sources:
                    self._bank_of(source)
            case Copy(source=Register()):
                self._pay_unless_equal(self._bank[node.result], self._bank_of(node.source), price)
            case Copy():
                self._bank_of(node.source)

    def limit(self, crowds: Sequence[Sequence[Register]], rooms: Sequence[int]) -> None:
        for crowd in crowds:
            if len(crowd) + len(self._holds) > min(rooms):
                in_b = sum(self._bank[register] for register in crowd)
                for bank, values in enumerate((len(crowd) - in_b, in_b)):
                    constants = sum(holds[bank] for holds in self._holds.values())
                    self._model.add(values + constants <= rooms[bank])

    def solve(self) -> Banks | None:
        self._model.minimize(cp_model.LinearExpr.sum(self._costs))
        solver = cp_model.CpSolver()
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
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return None
        return Banks(
            {source: solver.value(bank) for source, bank in self._bank.items()},
            {node: tuple(map(solver.value, banks)) for node, banks in self._wanted.items()},
        )

    def _new(self) -> Any:
        return self._model.new_bool_var("")

    def _bank_of(self, source: Source) -> Any:
        if isinstance(source, Constant) and source not in self._bank:
            self._bank[source] = bank = self._new()
            if source.value:  # both banks hold zero anyway
                if source.value not in self._holds:
                    self._holds[source.value] = self._new(), self._new()
                self._model.add_implication(~bank, self._holds[source.value][0])
                self._model.add_implication(bank, self._holds[source.value][1])
        return self._bank[source]

    def _want(self, node: Node, operands: Sequence[Source], price: int) -> list[Any]:
        self._wanted[node] = []
        for operand in operands:
            bank = self._bank_of(operand)
            if isinstance(operand, Register):
                self._pay_unless_equal(bank, bank := self._new(), price)
            self._wanted[node].append(bank)
        return self._wanted[node]

    def _pay_unless_equal(self, first: Any, second: Any, price: int) -> None:
        differ = self._new()
        self._model.add_bool_or(first, ~second, differ)
        self._model.add_bool_or(~first, second, differ)
        self._costs.append(price * differ)

    def _obey_bank_rule(self, opcode: Opcode, banks: Sequence[Any]) -> None:
        for triple in BANK_TRIPLES:
            if not self._machine.permits(opcode, triple):
                pairs = zip(banks, triple, strict=True)
                self._model.add_bool_or([~bank if value else bank for bank, value in pairs])
