"""Finds a hardware loop counter: a branch that steps what it tests, and a way to set that."""

from functools import cache
from typing import NamedTuple

from ...isa.sequential.instructions import Opcode, Operand, Role
from ...isa.sequential.meaning import TAKEN, Control
from .machine import InstructionSet

_MOST_ROUNDS = 1 << 16


class LoopCounter(NamedTuple):
    branch: Opcode
    setter: Opcode | None
    """None if the branch counts in a slot."""
    start: int
    """What to give the setter, or to put into the slot."""


class Counters:
    def __init__(self, machine: InstructionSet) -> None:
        self._machine = machine
        jumps = (opcode for opcode in machine.cycles if opcode.control is Control.JUMP)
        self._branches = sorted(filter(_counts, jumps), key=machine.cycles.__getitem__)
        self.for_rounds = cache(self.for_rounds)

    def for_rounds(self, rounds: int) -> LoopCounter | None:
        """Each likely start is tried by running the instructions, so nothing needs a proof."""
        machine = self._machine
        for branch in self._branches if rounds <= _MOST_ROUNDS else ():
            (cell,) = branch.meaning.writes
            size = 1 << machine.target.registers.get(cell, machine.target.slot_bits)
            setters = [None] if branch.results else [o for o in machine.cycles if _sets(o, cell)]
            for setter in setters:
                limit = _limit(setter.operands[0]) if setter else None
                for start in (n % size for k in (0, -1, 1) for n in (rounds + k, -rounds - k)):
                    if start < (limit or machine.traits.integer_modulus):
                        first = setter.exact.function(machine.unit, start)[0] if setter else start
                        if self._runs(branch, first, rounds):
                            return LoopCounter(branch, setter, start)
        return None

    def _runs(self, branch: Opcode, count: int, rounds: int) -> bool:
        (cell,), meaning = branch.meaning.writes, branch.exact
        for left in reversed(range(rounds)):
            values = meaning.function(self._machine.unit, count)
            results = dict(zip(meaning.results, values, strict=True))
            if bool(results[TAKEN]) != (left > 0):
                return False
            count = results[cell]
        return True


def _counts(branch: Opcode) -> bool:
    meaning = branch.meaning
    return meaning.is_conditional and len(meaning.results) == 2 and meaning.reads == meaning.writes


def _sets(opcode: Opcode, register: str) -> bool:
    names = [operand.name for operand in opcode.operands]
    return len(names) == 1 and ([*opcode.meaning.results], opcode.meaning.reads) == (
        [register],
        names,
    )


def _limit(operand: Operand) -> int | None:
    return operand.values.stop if operand.role is Role.IMMEDIATE else None
